// One run of a kernel's instructions, as nodes. In the interior, with `x` and `y` given by the schedule,
//
//     %15 = edge (add x -1) width 0                s31 = add s20 -1
//     %16 = load img 1 %15 y               ->      s33 = add s31 s32      s32 is y times the stride
//     fold sum add %16                             s34 = load 1 s9 s33
//                                                  set s12 (add (get s12) s34)
#include "lang/loop/gpu/statements.h"

#include "lang/ir/range.h"
#include "lang/loop/differences.h"
#include "lang/loop/gpu/loops.h"
#include "lang/loop/gpu/values.h"
#include "lang/loop/gpu/yuv.h"

// For the cost model, where a count is not known.
enum { USUAL_TRIPS = 16 };

static Iteration *new_iteration(Thread *t, const Iteration *outer, int first, int end) {
    Iteration *iteration =
        arena_alloc(t->nest->arena, 1, sizeof *iteration + (size_t)(end - first) * sizeof(Node *));
    iteration->kernel = t->kernel, iteration->outer = outer, iteration->first = first, iteration->end = end;
    if (outer) iteration->interior = outer->interior, iteration->window = outer->window;
    return iteration;
}

Iteration *iteration_of_kernel(Thread *t, const Iteration *outer, bool interior) {
    Iteration *iteration = new_iteration(t, outer, 0, t->count);
    iteration->interior = interior;
    return iteration;
}

Iteration *iteration_of_loop(Thread *t, const Iteration *outer, const Instr *block) {
    const Instr *after = ir_next_after(block, t->kernel->root->body);
    return new_iteration(t, outer, number_of(t->kernel, block),
                         after ? number_of(t->kernel, after) : t->count);
}

static Node *find(const Iteration *iteration, const Instr *value) {
    for (int number = number_of(iteration->kernel, value); iteration; iteration = iteration->outer)
        if (number >= iteration->first && number < iteration->end &&
            iteration->nodes[number - iteration->first])
            return iteration->nodes[number - iteration->first];
    return NULL;
}

Node *iteration_value(Thread *t, const Iteration *iteration, const Instr *value) {
    bool is_number = value->op == OP_CONST && value->type != TYPE_STRING;
    return is_number ? node_number(t->nest, value->type, value->imm) : find(iteration, value);
}

static Node *run_pure(Thread *t, const Iteration *iteration, const Instr *instr) {
    Node *args[3] = {0};
    for (int k = 0; k < instr->count; k++) args[k] = iteration_value(t, iteration, instr->args[k]);
    if (instr->op == OP_NEIGHBOUR) return args[2];
    if (iteration->interior && instr->flags & FLAG_INTERIOR)
        return instr->op == OP_INSIDE ? thread_int(t, 1) : thread_assume(t, args[0], instr->range);
    return thread_pure(t, instr->op, args[0], args[1], args[2]);
}

// Every buffer has fewer cells than an int counts.
Node *thread_offset(Thread *t, const Iteration *iteration, const Instr *access) {
    const VarNodes *place = &t->places[use_index(t->kernel, ir_buffer(access))];
    Node *offset = thread_int(t, 0);
    for (int d = ir_index_count(access) - 1; d >= 0; d--) {
        Node *index = iteration_value(t, iteration, access->args[1 + d]);
        offset =
            thread_index(t, OP_ADD, offset, d ? thread_index(t, OP_MUL, index, place->strides[d]) : index);
    }
    return offset;
}

static Node *as_type(Thread *t, Node *value, IrType type) {
    if (value->type == type) return value;
    return thread_op(t, type == TYPE_DOUBLE ? OP_TO_DOUBLE : OP_TO_FLOAT, value, NULL);
}

Node *thread_cell_value(Thread *t, const Iteration *iteration, const Instr *store) {
    CellType cell = store->var->cell;
    Node *value = as_type(t, iteration_value(t, iteration, ir_stored_value(store)), cell_value_type(cell));
    if (cell == CELL_BYTE && !range_fits(thread_range(value), 0, UINT8_MAX))
        return thread_op(t, OP_AND, value, thread_int(t, UINT8_MAX));
    bool wraps = cell == CELL_INT && !range_fits(thread_range(value), INT32_MIN, INT32_MAX);
    return wraps ? thread_op(t, OP_WRAP, value, NULL) : value;
}

static Node *run_load(Thread *t, const Iteration *iteration, const Instr *load) {
    Tile tile = t->schedule->tile;
    if (ir_index_count(load) == 2 && yuv_unpacked_channel(t, load->from) >= 0)
        return yuv_load(t, load, iteration_value(t, iteration, load->args[0]),
                        iteration_value(t, iteration, load->args[1]),
                        iteration_value(t, iteration, load->args[2]));
    Node *node = thread_load(
        t, iteration_value(t, iteration, load->args[0]), t->places[use_index(t->kernel, load->from)].node,
        thread_offset(t, iteration, load), load->range, !use_of(t->kernel, load->from)->written);
    // The more columns a thread has, the further apart in a picture its warp's cells lie.
    if (tile.layout == LAYOUT_WORDS && ir_index_count(load) > 1) node->cost = 2 * tile.columns;
    return node;
}

static void run_store(Thread *t, const Iteration *iteration, const Instr *store) {
    if (!thread_makes_store(t, store)) return;
    const VarNodes *place = &t->places[use_index(t->kernel, store->var)];
    Node *guard = iteration_value(t, iteration, store->args[0]), *cells = place->node;
    Node *offset = thread_offset(t, iteration, store), *value = thread_cell_value(t, iteration, store);
    if (place->stored) {
        node_set(t->nest, place->stored, value);
        return;
    }
    if (store->op == OP_UPDATE && use_of(t->kernel, store->var)->role == ROLE_SCATTER) {
        thread_atomic(t, store->fold, guard, cells, offset, value);
        return;
    }
    if (store->op == OP_UPDATE) {
        Range held = range_of_instr(&(Instr){.op = OP_LOAD, .from = store->var});
        value = thread_op(t, store->fold, thread_load(t, guard, cells, offset, held, false), value);
    }
    thread_store(t, guard, cells, offset, value);
}

static void run_fold(Thread *t, const Var *var, Op fold, Node *value) {
    Node *variable = t->places[use_index(t->kernel, var)].node;
    node_set(t->nest, variable, thread_op(t, fold, thread_get(t, variable), value));
}

static void run_assignment(Thread *t, const Iteration *iteration, const Instr *instr) {
    const Use *use = use_of(t->kernel, instr->var);
    const VarNodes *place = &t->places[use_index(t->kernel, instr->var)];
    Node *value = as_type(t, iteration_value(t, iteration, instr->args[0]), place->node->type);
    if (instr->op == OP_SET)
        node_set(t->nest, place->node, value);
    else if (instr->flags & FLAG_LATE)
        node_set(t->nest, place->node, thread_op(t, instr->fold, value, thread_get(t, place->node)));
    else
        run_fold(t, instr->var, instr->fold, value);
    if (use->role == ROLE_LAST || use->role == ROLE_BEST) node_set(t->nest, place->flag, thread_int(t, 1));
    if (!use->late) return;
    Node *seen = thread_select(t, thread_op(t, OP_EQ, value, value), thread_int(t, LATE_SOME),
                               thread_int(t, LATE_SOME | LATE_NAN));
    node_set(t->nest, place->flag, thread_op(t, OP_OR, thread_get(t, place->flag), seen));
}

static void run_fill(Thread *t, const Instr *instr) {
    if (instr->flags & FLAG_BARE) return;
    const Use *use = use_of(t->kernel, instr->var);
    Node *cells = use->stack_cells ? thread_int(t, use->stack_cells)
                                   : thread_name(t, TYPE_INT, range_ints(0, INT32_MAX - 1), "S(%d).i",
                                                 use->slot + SLOT_CELLS);
    Node *at = thread_open_for(t, (Counting){thread_int(t, 0), cells, .trips = USUAL_TRIPS});
    Node *value = instr->from
                      ? thread_load(t, NULL, t->places[use_index(t->kernel, instr->from)].node, at,
                                    range_of_instr(&(Instr){.op = OP_LOAD, .from = instr->from}), false)
                      : thread_int(t, 0);
    thread_store(t, NULL, t->places[use_index(t->kernel, instr->var)].node, at, value);
    node_close(t->nest);
}

// Reading the host's flag is slow.
static void poll(Thread *t) {
    enum { TRIPS_FOR_A_POLL = 4096 };
    Node *ticks =
        thread_op(t, OP_AND, thread_plus(t, thread_get(t, t->ticks), 1), thread_int(t, TRIPS_FOR_A_POLL - 1));
    node_set(t->nest, t->ticks, ticks);
    node_open(t->nest, NODE_IF, thread_op(t, OP_EQ, ticks, thread_int(t, 0)), 0);
    Node flag = {.kind = NODE_NAME, .type = TYPE_INT, .text = "*args.grid.stop"};
    flag.range = range_ints(INT32_MIN, INT32_MAX);
    node_exit_if(t->nest, node_append(t->nest, flag), t->done);
    node_close(t->nest);
}

static bool is_short(const Region *region) {
    enum { SHORT = 80 };
    int cost = 0;
    EACH_NESTED (instr, region)
        if (instr->loop || (cost += op_info[instr->op].cost) > SHORT) return false;
    return true;
}

// Of a sum of differences, for the cost model.
enum { USUAL_COST = 1000 };

// Sets a call's first address and stride, or its second.
static void pass_rectangle(Thread *t, const Iteration *iteration, const Rectangle *side, Node **args) {
    const VarNodes *place = &t->places[use_index(t->kernel, side->buffer)];
    Node *zero = thread_int(t, 0), *top = side->top ? iteration_value(t, iteration, side->top) : zero;
    Node *offset = thread_index(t, OP_ADD, thread_index(t, OP_MUL, top, place->strides[1]),
                                side->left ? iteration_value(t, iteration, side->left) : zero);
    Node model = {.text = "cell_at", .type = TYPE_BUFFER, .constant = true, .args = {place->node, offset}};
    args[0] = thread_call(t, CALL_PURE, model);
    args[1] = side->descends ? place->strides[1] : zero;
}

static Node call_for(Thread *t, const Iteration *iteration, const Instr *block, const DifferenceTerm *term) {
    Node call = {.cost = USUAL_COST};
    for (int k = 0; k < 2; k++) {
        pass_rectangle(t, iteration, &term->sides[k], k ? call.args + 2 : call.args);
        call.args[4 + k] = iteration_value(t, iteration, block->args[k]);
    }
    return call;
}

// The sums are made where the block stands, as the checks before it are what keeps its loads in bounds.
static void add_from_strip(Thread *t, const Iteration *iteration, const DifferenceSum *part, Node *sums) {
    for (int k = 0; k < part->count && !iteration->window; k++) {
        Node call = call_for(t, iteration, part->block, &part->terms[k]);
        call.text = "add_strip", call.args[6] = sums;
        thread_call(t, CALL_DONE, call);
    }
    run_fold(t, part->terms[0].var, OP_ADD,
             thread_load(t, NULL, sums, thread_int(t, iteration->window), range_any(), false));
}

static void add_window(Thread *t, const Iteration *iteration, const DifferenceSum *part) {
    for (int k = 0; k < part->count; k++) {
        Node call = call_for(t, iteration, part->block, &part->terms[k]);
        call.text = "differences", call.type = TYPE_INT, call.range = range_any();
        run_fold(t, part->terms[0].var, OP_ADD, thread_call(t, CALL_DONE, call));
    }
}

static bool run_sum(Thread *t, Iteration *iteration, const Instr *block) {
    DifferenceSum sum, part;
    if (!sum_find(block, &sum)) return false;
    bool slides = t->window_sums && sum_slides(t->kernel, &sum);
    t->schedule->has_sums = true;
    node_open(t->nest, NODE_IF,
              thread_op(t, OP_LT, thread_int(t, 0), iteration_value(t, iteration, block->args[0])), 1);
    for (int k = 0; sum_take_part(&sum, &part); k++) {
        if (slides)
            add_from_strip(t, iteration, &part, t->window_sums[number_of(t->kernel, block) * MAX_TERMS + k]);
        else
            add_window(t, iteration, &part);
    }
    node_close(t->nest);
    return true;
}

static void run_block(Thread *t, Iteration *outer, const Instr *block) {
    enum { UNROLLED = 8 };
    if (run_sum(t, outer, block) || loop_ahead(t, outer, block)) return;
    Iteration *iteration = iteration_of_loop(t, outer, block);
    for (int d = block->loop->rank - 1; d >= 0; d--) {
        const Instr *iv = block->loop->iv[d];
        Node *count = thread_assume(t, iteration_value(t, outer, block->args[d]),
                                    range_ints(INT64_MIN, iv->range.hi + 1));
        // Unrolled, a thread has several iterations' loads in flight.
        Counting counting = {thread_int(t, 0), count, .unroll = !d && is_short(block->body) ? UNROLLED : 0,
                             .trips = count->kind == NODE_NUMBER ? (double)count->imm.i : USUAL_TRIPS};
        *iteration_entry(iteration, iv) = thread_assume(t, thread_open_for(t, counting), iv->range);
        if (!d && (iv->range.hi >= INT32_MAX || ir_contains(block->body, OP_BLOCK))) poll(t);
    }
    thread_run_region(t, iteration, block->body);
    for (int d = 0; d < block->loop->rank; d++) node_close(t->nest);
}

// The events' memory has their count in two slots, and then records that start with their group.
static void run_event(Thread *t, const Iteration *iteration, const Instr *defer) {
    Node *slots = thread_pointer(t, CELL_LONG, false, "args.grid.events");
    Node model = {.text = "count_event", .type = TYPE_INT, .range = range_any(), .args = {slots}};
    Node *event = thread_call(t, CALL_DONE, model);
    Node *room = thread_name(t, TYPE_INT, range_any(), "args.grid.event_room");
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, event, room), 1);
    Node *start = thread_op(t, OP_MUL, event, thread_int(t, t->kernel->record_size + 1));
    for (int k = -2; k < defer->count; k++) {
        Node *value = k == -2   ? t->group
                      : k == -1 ? thread_int(t, defer->imm.i)
                                : thread_to_bits(t, iteration_value(t, iteration, defer->args[k]));
        thread_store(t, NULL, slots, thread_op(t, OP_ADD, start, thread_int(t, 3 + k)), value);
    }
    node_close(t->nest);
    EACH_INSTR (instr, defer->body)
        if (instr->op == OP_FAIL) node_exit(t->nest, t->done);
}

static void run_control(Thread *t, Iteration *iteration, const Instr *instr) {
    if (instr->op == OP_IF)
        node_open(t->nest, NODE_IF, iteration_value(t, iteration, instr->args[0]),
                  instr->flags & FLAG_RARE ? 0.1 : 1);
    else if (instr->op == OP_SCOPE)
        *iteration_entry(iteration, instr) = node_open(t->nest, NODE_SCOPE, NULL, 1);
    else
        node_open(t->nest, NODE_LOOP, NULL, USUAL_TRIPS), poll(t);
    thread_run_region(t, iteration, instr->body);
    if (instr->op == OP_IF && instr->other->first) {
        node_otherwise(t->nest, 1);
        thread_run_region(t, iteration, instr->other);
    }
    node_close(t->nest);
}

void thread_run_instr(Thread *t, Iteration *iteration, const Instr *instr) {
    if (instr->type && find(iteration, instr)) return;
    switch (instr->op) {
    case OP_GET: {
        Node *held = t->places[use_index(t->kernel, instr->from)].node;
        *iteration_entry(iteration, instr) = held->kind == NODE_VARIABLE ? thread_get(t, held) : held;
        break;
    }
    case OP_SET:
    case OP_FOLD: run_assignment(t, iteration, instr); break;
    case OP_LOAD: *iteration_entry(iteration, instr) = run_load(t, iteration, instr); break;
    case OP_STORE:
    case OP_UPDATE: run_store(t, iteration, instr); break;
    case OP_NEW:
    case OP_COPY: run_fill(t, instr); break;
    case OP_IF:
    case OP_SCOPE:
    case OP_LOOP: run_control(t, iteration, instr); break;
    case OP_EXIT: node_exit(t->nest, find(iteration, instr->target)); break;
    case OP_BLOCK: run_block(t, iteration, instr); break;
    case OP_DEFER: run_event(t, iteration, instr); break;
    default: *iteration_entry(iteration, instr) = run_pure(t, iteration, instr); break;
    }
}

void thread_run_region(Thread *t, Iteration *iteration, const Region *region) {
    EACH_INSTR (instr, region) thread_run_instr(t, iteration, instr);
}
