// Builds the loop IR, sharing equal values and hoisting them out of loops on the way.
//
//     loop { a = k + 1; b = x * a; c = k + 1; }    ->    a = k + 1; loop { b = x * a; }    and c is a
//
// Here `k` comes from outside the loop, and `x` from inside.
#include "lang/loop/loop.h"

#include "lang/ir/apply.h"

#include <string.h>

const VectorInfo vector_info[] = {
#define X(name, spelling, shape, types, cost) \
    {#spelling, #shape[0] == 'N' ? 0 : (int)sizeof #shape - 3, cost, #shape[sizeof #shape - 2]},
    VECTOR_OPS(X) PAIRED_OPS(X)
#undef X
};

const char *const lane_names[] = {"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32"};

static uint64_t hash(const Node *node) {
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t value = (uint64_t)node->imm.i * odd + node->kind + 32U * node->op + 4096U * node->vector_op;
    value = value * odd + node->lane + 16U * (uint64_t)node->position;
    for (int k = 0; k < node->count; k++) value = value * odd + (uint64_t)node->args[k]->id;
    for (const char *at = node->text; at && *at; at++) value = value * odd + (uint64_t)*at;
    return (value ^ value >> 32) * odd >> 32;
}

static bool same(const Node *a, const Node *b) {
    return a->kind == b->kind && a->type == b->type && a->op == b->op && a->vector_op == b->vector_op &&
           a->lane == b->lane && a->position == b->position && a->imm.i == b->imm.i &&
           (a->kind == NODE_SCALAR || (a->range.lo == b->range.lo && a->range.hi == b->range.hi)) &&
           !a->words == !b->words &&
           (!a->words || memcmp(a->words, b->words, (size_t)a->imm.i * sizeof *a->words) == 0) &&
           memcmp(a->args, b->args, sizeof a->args) == 0 &&
           (a->text && b->text ? strcmp(a->text, b->text) == 0 : a->text == b->text);
}

static Node **entry_for(const Nest *nest, const Node *node) {
    uint64_t mask = (uint64_t)nest->capacity - 1, at = hash(node) & mask;
    while (nest->table[at] && !same(nest->table[at], node)) at = (at + 1) & mask;
    return &nest->table[at];
}

static void grow(Nest *nest) {
    Node **old = nest->table;
    int capacity = nest->capacity;
    do nest->capacity = nest->capacity ? 4 * nest->capacity : 1024;
    while (2 * nest->count >= nest->capacity);
    nest->table = ARENA_ARRAY(nest->arena, Node *, nest->capacity);
    for (int k = 0; k < capacity; k++)
        if (old[k]) *entry_for(nest, old[k]) = old[k];
}

static Node *copy_of(Nest *nest, const Node *model) {
    Node *node = ARENA_NEW(nest->arena, Node);
    *node = *model;
    node->id = nest->count++;
    return node;
}

// What owns an open body joins its own only when it closes, so this comes before it.
static Node *add_to(Body *body, Node *node) {
    node->parent = body;
    *(body->last ? &body->last->next : &body->first) = node;
    return body->last = node;
}

Node *node_append(Nest *nest, Node model) {
    return add_to(nest->body, copy_of(nest, &model));
}

Node node_table(const Nest *nest, const Var *table, int spare) {
    int count = TABLE_CELLS * cell_bytes(table->cell) / 4 + spare;
    uint32_t *words = ARENA_ARRAY(nest->arena, uint32_t, count);
    for (int k = 0; k < TABLE_CELLS; k++) {
        Scalar cell = table->table->cells[k];
        if (table->cell == CELL_BYTE)
            ((uint8_t *)words)[k] = (uint8_t)cell.i;
        else
            words[k] = table->cell == CELL_INT ? (uint32_t)cell.i : vp_bits(cell.f);
    }
    return (Node){.kind = NODE_TABLE, .imm.i = count, .words = words};
}

// Leaving a branch alone would only make work, so a value moves only to leave a loop.
static Body *place_for(const Nest *nest, const Node *node) {
    int depth = 0;
    for (int k = 0; k < node->count; k++)
        if (node->args[k]->parent && node->args[k]->parent->depth > depth)
            depth = node->args[k]->parent->depth;
    Body *place = nest->body;
    for (Body *at = place; at->depth > depth; at = at->outer)
        if (at->owner->kind == NODE_LOOP || at->owner->kind == NODE_FOR) place = at->outer;
    return place;
}

Node *node_share(Nest *nest, Node model, bool fixed) {
    for (int k = 0; k < model.count; k++)
        if (model.args[k]->kind == NODE_VARIABLE) return node_append(nest, model);
    if (2 * nest->count >= nest->capacity) grow(nest);
    Node **entry = entry_for(nest, &model);
    const Body *home = *entry ? (*entry)->parent : NULL;
    if (*entry && (!home || (home->open && home->depth <= nest->body->depth))) return *entry;
    Node *node = *entry = copy_of(nest, &model);
    node->shared = true;
    return model.kind == NODE_NUMBER ? node : add_to(fixed ? nest->body : place_for(nest, node), node);
}

Node *node_number(Nest *nest, IrType type, Scalar value) {
    if (type == TYPE_FLOAT) value = scalar_float(value.f);
    return node_share(nest, (Node){.kind = NODE_NUMBER, .type = type, .imm = value}, false);
}

Node *node_int(Nest *nest, int64_t value) {
    return node_number(nest, TYPE_INT, scalar_int(value));
}

Node *node_name(Nest *nest, IrType type, const char *text) {
    return node_share(nest, (Node){.kind = NODE_NAME, .type = type, .text = text}, false);
}

static Node *simpler(Op op, Node *a, Node *b, Node *c) {
    if (op == OP_SELECT) return a->kind != NODE_NUMBER ? NULL : a->imm.i ? b : c;
    if (!b || a->type != TYPE_INT || a->kind == NODE_VARIABLE || b->kind == NODE_VARIABLE) return NULL;
    if ((op == OP_ADD || op == OP_SUB || op == OP_SHR) && node_is_int(b, 0)) return a;
    if ((op == OP_MUL || op == OP_DIV) && node_is_int(b, 1)) return a;
    if (op == OP_MUL && node_is_int(b, 0)) return b;
    return op == OP_ADD && node_is_int(a, 0) ? b : NULL;
}

// An index that is made from either of a trip's two rows, in a form in which equal ones are the same node:
// the row above the second is the first, and both have one half.
static Node *from_even_row(Nest *nest, Op op, Node *a, Node *b) {
    bool sum = a->kind == NODE_SCALAR && a->op == OP_ADD && a->args[1]->kind == NODE_NUMBER;
    if (b->kind != NODE_NUMBER || (sum ? a->args[0] : a) != nest->even_row) return NULL;
    int64_t down = sum ? a->args[1]->imm.i : 0, by = b->imm.i;
    if (op == OP_ADD && sum)
        return node_scalar(nest, op, a->args[0], node_scalar(nest, op, a->args[1], b, NULL), NULL);
    if ((op == OP_AND && by == 1) || (op == OP_MOD && by == 2 && down >= 0)) return node_int(nest, down & 1);
    bool shifts = op == OP_SHR && by > 0 && by < 64,
         divides = op == OP_DIV && by > 0 && by % 2 == 0 && down >= 0;
    if (!shifts && !divides) return NULL;
    Node *half = node_scalar(nest, OP_ADD, nest->even_row->args[0], node_int(nest, down >> 1), NULL);
    return node_scalar(nest, op, half, node_int(nest, shifts ? by - 1 : by / 2), NULL);
}

Node *node_scalar(Nest *nest, Op op, Node *a, Node *b, Node *c) {
    Node model = {.kind = NODE_SCALAR, .op = op, .count = c ? 3 : b ? 2 : 1, .args = {a, b, c}};
    const Node *last = model.args[model.count - 1], *second = model.args[model.count > 1];
    unsigned flags = op_info[op].flags;
    model.type = flags & GIVES_INT      ? TYPE_INT
                 : flags & GIVES_FLOAT  ? TYPE_FLOAT
                 : flags & GIVES_DOUBLE ? TYPE_DOUBLE
                                        : last->type;
    if (a->kind == NODE_NUMBER && second->kind == NODE_NUMBER && last->kind == NODE_NUMBER)
        return node_number(nest, model.type, op_apply(op, a->type, a->imm, second->imm, last->imm));
    Node *known = simpler(op, a, b, c);
    if (!known && b) known = from_even_row(nest, op, a, b);
    return known ? known : node_share(nest, model, false);
}

Node *node_variable(Nest *nest, Node *first_value) {
    Node *variable = node_append(
        nest, (Node){.kind = NODE_VARIABLE, .type = first_value->type, .vector = first_value->vector});
    node_set(nest, variable, first_value);
    return variable;
}

Node *node_get(Nest *nest, Node *variable) {
    return node_append(nest, (Node){.kind = NODE_GET,
                                    .type = variable->type,
                                    .vector = variable->vector,
                                    .count = 1,
                                    .args = {variable}});
}

void node_set(Nest *nest, Node *variable, Node *value) {
    node_append(nest, (Node){.kind = NODE_SET, .count = 2, .args = {variable, value}});
}

void node_exit(Nest *nest, Node *target) {
    node_append(nest, (Node){.kind = NODE_EXIT, .target = target});
}

void node_exit_if(Nest *nest, Node *condition, Node *target) {
    node_open(nest, NODE_IF, condition, 0);
    node_exit(nest, target);
    node_close(nest);
}

static Body *open_body(Nest *nest, Node *owner, double often) {
    Body *outer = nest->body, *body = ARENA_NEW(nest->arena, Body);
    *body = (Body){.outer = outer,
                   .owner = owner,
                   .depth = outer->depth + 1,
                   .open = true,
                   .weight = outer->weight * often};
    return nest->body = body;
}

Node *node_open(Nest *nest, NodeKind kind, Node *condition, double often) {
    Node *node = copy_of(nest, &(Node){.kind = kind, .count = condition != NULL, .args = {condition}});
    node->body = open_body(nest, node, often);
    return node;
}

static Node *leave_body(Nest *nest) {
    Body *body = nest->body;
    body->open = false;
    nest->body = body->outer;
    return body->owner;
}

CountedLoop node_open_counted(Nest *nest, CountedLoop counted) {
    Node *next = node_variable(nest, counted.from), *loop = node_open(nest, NODE_LOOP, NULL, 0);
    counted.counter = node_get(nest, next);
    node_exit_if(nest, node_scalar(nest, OP_LE, counted.to, counted.counter, NULL), loop);
    node_set(nest, next, node_scalar(nest, OP_ADD, counted.counter, counted.step, NULL));
    counted.head = nest->body->last;
    return counted;
}

void node_otherwise(Nest *nest, double often) {
    Node *branch = leave_body(nest);
    branch->other = open_body(nest, branch, often);
}

void node_close(Nest *nest) {
    Node *node = leave_body(nest);
    add_to(nest->body, node);
}

void node_abandon(Nest *nest) {
    leave_body(nest);
}

void node_move(Nest *nest, Node *node) {
    node->next = NULL;
    if (node->body) node->body->outer = nest->body;
    if (node->other) node->other->outer = nest->body;
    add_to(nest->body, node);
}

static void use(Node *node) {
    if (node->used) return;
    node->used = true;
    for (int k = 0; k < node->count; k++) use(node->args[k]);
}

static void find_used(const Body *body) {
    EACH_NODE(node, body) {
        if (node->type == TYPE_VOID && !node->vector) use(node);
        find_used(node->body);
        find_used(node->other);
    }
}

// A GPU's nest also drops the variables that nothing reads, and the branches and loops that are left empty.
// Returns whether it found more that is in use.
static bool find_effects(const Body *body) {
    bool more = false;
    for (Node *node = body ? body->first : NULL; node; node = node->next) {
        more |= find_effects(node->body) | find_effects(node->other);
        bool wanted = node->kind == NODE_SET       ? node->args[0]->used
                      : node->kind == NODE_COUNTER ? body->owner && body->owner->used
                                                   : node->type == TYPE_VOID && !node->vector && !node->body;
        if (!node->used && wanted) use(node), more = true;
        if (node->used && body->owner && !body->owner->used) use(body->owner), more = true;
    }
    return more;
}

double node_cost(const Node *node) {
    enum { CALL_COST = 4 };
    if (node->kind == NODE_CALL) return CALL_COST;
    if (node->kind != NODE_VECTOR) return node->kind == NODE_SCALAR || node->kind == NODE_READ ? 0.5 : 0;
    // AVX2 has no instruction for these on 64-bit lanes.
    VectorOp op = node->vector_op;
    int steps = op == VECTOR_MUL || op == VECTOR_EDGE                                          ? 8
                : op == VECTOR_TO_FLOAT || (op == VECTOR_SHR_BY && lane_is_signed(node->lane)) ? 4
                                                                                               : 1;
    return vector_info[op].cost * (lane_bytes(node->lane) == 8 ? steps : 1);
}

static double sweep(Body *body) {
    double cost = 0;
    if (!body) return 0;
    body->last = NULL;
    for (Node **link = &body->first; *link;) {
        Node *node = *link;
        if (!node->used) {
            *link = node->next;
            continue;
        }
        cost += body->weight * node_cost(node) + sweep(node->body) + sweep(node->other);
        body->last = node;
        link = &node->next;
    }
    return cost;
}

double nest_sweep(Nest *nest) {
    if (nest->target != TARGET_THREADS) find_used(nest->top);
    while (nest->target == TARGET_THREADS && find_effects(nest->top)) continue;
    return sweep(nest->top);
}

static void count_users(const Body *body, int *users) {
    EACH_NODE(node, body) {
        for (int k = 0; k < node->count; k++) users[node->args[k]->id]++;
        count_users(node->body, users);
        count_users(node->other, users);
    }
}

int *nest_count_users(const Nest *nest) {
    int *users = ARENA_ARRAY(nest->arena, int, nest->count);
    count_users(nest->top, users);
    return users;
}
