// The nodes of a thread's nest. Each scalar's range follows from those of its operands, so `x + 1` is an int
// for a column `x`, and `x < 0` is the number 0.
#include "lang/loop/gpu/values.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"

static Range int_range(void) {
    return range_ints(INT32_MIN, INT32_MAX - 1);
}

static Range common(Range a, Range b) {
    int64_t lo = greater(a.lo, b.lo);
    return range_ints(lo, greater(lo, lesser(a.hi, b.hi)));
}

Range thread_range(const Node *node) {
    if (node->kind != NODE_NUMBER) return node->range;
    return range_of_instr(&(Instr){.op = OP_CONST, .type = node->type, .imm = node->imm});
}

Node *thread_int(Thread *t, int64_t value) {
    return node_int(t->nest, value);
}

static Range range_of_nodes(Op op, Node *a, Node *b, Node *c) {
    Range first = thread_range(a), second = b ? thread_range(b) : first;
    if (op == OP_MUL && a == b && a->type == TYPE_INT)
        first = second = range_of_op(OP_ABS, TYPE_INT, first, first, first);
    return range_of_op(op, a->type, first, second, c ? thread_range(c) : second);
}

static bool is_shifted(const Node *node) {
    return node->kind == NODE_SCALAR && node->op == OP_ADD && node->type == TYPE_INT &&
           node->args[1]->kind == NODE_NUMBER;
}

Node *thread_pure(Thread *t, Op op, Node *a, Node *b, Node *c) {
    // So that row y + 1 of one iteration is row y of the next.
    if (op == OP_ADD && b->kind == NODE_NUMBER && is_shifted(a) && !a->imm.i)
        return thread_op(t, OP_ADD, a->args[0], thread_op(t, OP_ADD, a->args[1], b));
    if (op == OP_AND && node_is_int(a, 1) && range_fits(thread_range(b), 0, 1)) return b;
    if (op == OP_AND && node_is_int(b, 1) && range_fits(thread_range(a), 0, 1)) return a;
    Range range = range_of_nodes(op, a, b, c);
    Node *node = node_scalar(t->nest, op, a, b, c);
    if (node->kind != NODE_SCALAR || node == a || node == b || node == c) return node;
    node->range = range;
    return node->type == TYPE_INT && range.lo == range.hi ? thread_int(t, range.lo) : node;
}

Node *thread_op(Thread *t, Op op, Node *a, Node *b) {
    return thread_pure(t, op, a, b, NULL);
}

Node *thread_select(Thread *t, Node *condition, Node *yes, Node *no) {
    return yes == no ? yes : thread_pure(t, OP_SELECT, condition, yes, no);
}

static Node *narrowed(Thread *t, Node *value) {
    return range_fits(thread_range(value), INT32_MIN, INT32_MAX) ? value : thread_op(t, OP_WRAP, value, NULL);
}

// `imm` tells these from the script's own operations, which never overflow.
Node *thread_index(Thread *t, Op op, Node *a, Node *b) {
    a = narrowed(t, a), b = narrowed(t, b);
    Range range = range_of_nodes(op, a, b, NULL);
    if (range_fits(range, INT32_MIN, INT32_MAX)) return thread_op(t, op, a, b);
    Node model = {.kind = NODE_SCALAR, .type = TYPE_INT, .op = op, .imm.i = 1, .count = 2, .args = {a, b}};
    model.range = common(range, int_range());
    return node_share(t->nest, model, false);
}

Node *thread_plus(Thread *t, Node *position, int64_t shift) {
    if (is_shifted(position)) shift += position->args[1]->imm.i, position = position->args[0];
    return thread_index(t, OP_ADD, position, thread_int(t, shift));
}

Node *thread_assume(Thread *t, Node *value, Range range) {
    Range own = thread_range(value), both = common(own, range);
    if (both.lo == own.lo && both.hi == own.hi) return value;
    if (both.lo == both.hi) return thread_int(t, both.lo);
    Node model = {.kind = NODE_ASSUME, .type = TYPE_INT, .count = 1, .args = {value}, .range = both};
    return node_share(t->nest, model, true);
}

Node *thread_name(Thread *t, IrType type, Range range, const char *format, ...) {
    if (type == TYPE_INT && range.lo == range.hi) return thread_int(t, range.lo);
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(t->nest->arena, format, args);
    va_end(args);
    return node_share(t->nest, (Node){.kind = NODE_NAME, .type = type, .text = text, .range = range}, false);
}

Node *thread_natural(Thread *t, const char *text) {
    return thread_name(t, TYPE_INT, range_ints(0, INT32_MAX - 1), "%s", text);
}

Node *thread_pointer(Thread *t, CellType cell, bool constant, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(t->nest->arena, format, args);
    va_end(args);
    Node model = {.kind = NODE_NAME, .type = TYPE_BUFFER, .cell = cell, .constant = constant, .text = text};
    return node_share(t->nest, model, false);
}

Node *thread_variable(Thread *t, Node *first_value, Range range) {
    Node *variable = node_variable(t->nest, first_value);
    variable->range = range, variable->cell = first_value->cell, variable->constant = first_value->constant;
    return variable;
}

Node *thread_get(Thread *t, Node *variable) {
    Node *value = node_get(t->nest, variable);
    value->range = variable->range, value->cell = variable->cell, value->constant = variable->constant;
    return value;
}

Node *thread_call(Thread *t, CallKind kind, Node model) {
    model.kind = NODE_CALL;
    while (model.count < NODE_OPERANDS && model.args[model.count]) model.count++;
    return kind == CALL_DONE ? node_append(t->nest, model) : node_share(t->nest, model, kind == CALL_FIXED);
}

Node *thread_lane(Thread *t) {
    return thread_op(t, OP_AND, thread_natural(t, "threadIdx.x"), thread_int(t, GRID_WARP - 1));
}

Node *thread_shuffle(Thread *t, const char *name, Node *value, Node *lane) {
    Node model = {.text = name, .type = value->type, .range = thread_range(value), .args = {value, lane}};
    model.cost = 2;
    return thread_call(t, CALL_DONE, model);
}

Node *thread_array(Thread *t, CellType cell, int cells, bool in_block) {
    Node model = {.kind = NODE_ARRAY, .type = TYPE_BUFFER, .cell = cell, .imm.i = cells};
    model.in_block = in_block;
    return node_append(t->nest, model);
}

static Node access(Thread *t, NodeKind kind, Node *guard, Node *cells, Node *index, Node *value) {
    if (!guard || thread_range(guard).lo > 0) guard = thread_int(t, 1);
    return (Node){.kind = kind, .count = value ? 4 : 3, .args = {guard, cells, index, value}};
}

Node *thread_load(Thread *t, Node *guard, Node *cells, Node *index, Range range, bool shared) {
    Node model = access(t, NODE_LOAD, guard, cells, index, NULL);
    model.type = cell_value_type(cells->cell), model.range = range;
    return shared ? node_share(t->nest, model, true) : node_append(t->nest, model);
}

void thread_store(Thread *t, Node *guard, Node *cells, Node *index, Node *value) {
    node_append(t->nest, access(t, NODE_STORE, guard, cells, index, value));
}

void thread_atomic(Thread *t, Op fold, Node *guard, Node *cells, Node *index, Node *value) {
    Node model = access(t, NODE_ATOMIC, guard, cells, index, value);
    model.op = fold;
    node_append(t->nest, model);
}

void thread_barrier(Thread *t) {
    node_append(t->nest, (Node){.kind = NODE_BARRIER});
}

Node *thread_open_for(Thread *t, Counting counting) {
    Node *loop = node_open(t->nest, NODE_FOR, counting.from, counting.trips);
    loop->count = 3, loop->args[1] = counting.limit;
    loop->args[2] = counting.step ? counting.step : thread_int(t, 1);
    loop->imm.i = counting.unroll;
    Range from = thread_range(counting.from);
    Range range = range_ints(from.lo, greater(from.hi, greater(thread_range(counting.limit).hi, 1) - 1));
    return node_append(t->nest, (Node){.kind = NODE_COUNTER, .type = TYPE_INT, .range = range});
}

Node *thread_to_bits(Thread *t, Node *value) {
    if (value->type == TYPE_INT) return value;
    const char *name = value->type == TYPE_FLOAT ? "scalar_of_float" : "scalar_of_double";
    return thread_call(t, CALL_PURE,
                       (Node){.text = name, .type = TYPE_INT, .range = range_any(), .args = {value}});
}

Node *thread_from_bits(Thread *t, IrType type, Node *bits) {
    if (type == TYPE_INT) return bits;
    const char *name = type == TYPE_FLOAT ? "float_of_scalar" : "double_of_scalar";
    return thread_call(t, CALL_PURE,
                       (Node){.text = name, .type = type, .range = range_any(), .args = {bits}});
}
