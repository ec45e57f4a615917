// What every schedule has round its group of iterations:
//
//     the arguments, and any histogram or table in shared memory
//     for the thread's group, or each of its groups:
//         first, row = its corner;   results = what a part of the launch starts from
//         ... the schedule's own nodes ...
//         the warp merges its results
//     the thread block adds its histogram to the real one
#include "lang/loop/gpu/grid.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/gpu/results.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"

// The runtime gives a GPU no more columns or rows, unless the block has one dimension.
enum { LONGEST_SIDE = INT32_MAX / 2 };

// A string is only passed on.
static IrType held_as(IrType type) {
    return type == TYPE_STRING ? TYPE_INT : type;
}

static int64_t last_position(const Thread *t, int dimension) {
    const Loop *loop = t->kernel->root->loop;
    return lesser(loop->iv[dimension]->range.hi, loop->rank > 1 ? LONGEST_SIDE - 1 : INT64_MAX);
}

Node *grid_count(Thread *t, int dimension) {
    return thread_name(t, TYPE_INT, range_ints(1, last_position(t, dimension) + 1), "S(%d).i", dimension);
}

Node *grid_counter(Thread *t, int dimension, Node *value, int room) {
    return thread_assume(t, value, range_ints(0, greater(last_position(t, dimension) - room + 1, 0)));
}

// By the launch's Divisor of that number.
static Node *quotient(Thread *t, Node *number, int divisor) {
    Node *factor =
        thread_name(t, TYPE_INT, range_ints(0, UINT32_MAX), "args.grid.counts[%d].factor", divisor);
    Node *shift = thread_name(t, TYPE_INT, range_ints(0, 31), "args.grid.counts[%d].shift", divisor);
    Node model = {.text = "quotient", .type = TYPE_INT, .args = {number, factor, shift}, .cost = 3};
    model.range = range_ints(0, INT32_MAX - 1);
    return thread_call(t, CALL_PURE, model);
}

void grid_place(Thread *t, Iteration *iteration, Node *column, Node *row) {
    const Loop *loop = t->kernel->root->loop;
    *iteration_entry(iteration, loop->iv[0]) = column ? grid_counter(t, 0, column, 1) : NULL;
    for (int d = 1; d < 4 && row; d++) {
        Node *value = d < loop->rank ? row : thread_int(t, 0);
        if (d + 1 < loop->rank) {
            row = quotient(t, row, d);
            value = thread_index(t, OP_SUB, value, thread_index(t, OP_MUL, row, grid_count(t, d)));
        }
        *iteration_entry(iteration, loop->iv[d]) = grid_counter(t, d, value, 1);
    }
}

Node *grid_is_interior(Thread *t, Node *left, Node *right, Node *top, Node *bottom) {
    Node *sides[] = {left, right, top, bottom}, *inside = thread_int(t, 1);
    for (int k = 0; k < 4 && t->kernel->interior[0]; k++) {
        Node *bound = thread_name(t, TYPE_INT, range_any(), "S(%d).i", SLOT_LEFT + k);
        inside =
            thread_op(t, OP_AND, inside,
                      k % 2 ? thread_op(t, OP_LE, sides[k], bound) : thread_op(t, OP_LE, bound, sides[k]));
    }
    return inside;
}

void grid_each_set(Thread *t, void (*body)(Thread *t, void *context), void *context) {
    int store_sets = t->schedule->tile.store_sets;
    if (store_sets == 1) body(t, context);
    for (t->store_set = 0; store_sets > 1 && t->store_set < store_sets; t->store_set++) {
        node_open(t->nest, NODE_IF, thread_op(t, OP_EQ, t->set_number, thread_int(t, t->store_set)),
                  1.0 / store_sets);
        body(t, context);
        node_close(t->nest);
    }
    t->store_set = EVERY_SET;
}

static void find_position(Thread *t) {
    Tile tile = t->schedule->tile;
    t->set_number = t->row = thread_int(t, 0);
    if (t->kernel->root->loop->rank == 1) {
        t->first = thread_name(t, TYPE_INT, range_ints(0, last_position(t, 0)), "args.grid.first");
        if (tile.layout != LAYOUT_TEAMS) t->first = thread_op(t, OP_ADD, t->first, t->group);
        return;
    }
    Node *place = t->group, *in_set = thread_natural(t, "args.grid.groups_in_set");
    for (int k = 1; k < tile.store_sets; k++) {
        Node *past = thread_op(t, OP_LE, in_set, place);
        place = thread_select(t, past, thread_op(t, OP_SUB, place, in_set), place);
        t->set_number = thread_op(t, OP_ADD, t->set_number, past);
    }
    Node *line = quotient(t, place, 0);
    Node *before = thread_index(t, OP_MUL, line, thread_natural(t, "args.grid.groups_in_row"));
    Node *column =
        thread_index(t, OP_MUL, thread_index(t, OP_SUB, place, before), thread_int(t, tile.columns));
    t->first = grid_counter(t, 0, column, 1);
    t->row = thread_index(t, OP_ADD, thread_natural(t, "args.grid.first"),
                          thread_index(t, OP_MUL, line, thread_natural(t, "args.grid.rows")));
    t->rows_left = thread_index(t, OP_SUB, thread_natural(t, "args.grid.end"), t->row);
}

static Node *constant_table(Thread *t, const Var *var) {
    Node model = node_table(t->nest, var, 0);
    model.type = TYPE_BUFFER, model.cell = var->cell, model.constant = true;
    return node_append(t->nest, model);
}

static void place_buffer(Thread *t, const Use *use, VarNodes *place) {
    CellType cell = use->var->cell;
    if (use->stack_cells)
        place->node = thread_array(t, cell, use->stack_cells, false);
    else if (use->role == ROLE_PRIVATE)
        place->node = thread_pointer(t, cell, false, "VP_SCRATCH + S(%d).i", use->slot);
    else if (use->slot >= 0)
        place->node = thread_pointer(t, cell, !use->written, "S(%d).p", use->slot);
    for (int d = 1; d < 4; d++) {
        place->strides[d] = use->stack_cells ? thread_int(t, use_stack_stride(use, d))
                                             : thread_name(t, TYPE_INT, range_ints(0, INT32_MAX - 1),
                                                           "S(%d).i", use->slot + SLOT_STRIDES + d - 1);
    }
}

static void place_arguments(Thread *t) {
    const Kernel *kernel = t->kernel;
    t->inputs = iteration_of_kernel(t, NULL, false);
    t->places = ARENA_ARRAY(t->nest->arena, VarNodes, kernel->uses.count);
    for (int k = 0; k < kernel->inputs.count; k++) {
        const Instr *input = kernel->inputs.items[k];
        Range range = input->type == TYPE_STRING ? range_any() : input->range;
        *iteration_entry(t->inputs, input) = thread_name(t, held_as(input->type), range, "S(%d).%c",
                                                         FIXED_SLOTS + k, scalar_member(input->type));
    }
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        IrType type = held_as(use->var->type);
        VarNodes *place = &t->places[k];
        if (use->role == ROLE_ORDERED) continue;
        if (var_is_constant(use->var))
            place->node = constant_table(t, use->var);
        else if (type == TYPE_BUFFER)
            place_buffer(t, use, place);
        else if (use->role == ROLE_READ)
            place->node = thread_name(t, type, range_any(), "S(%d).%c", use->slot, scalar_member(type));
        else
            place->node = thread_variable(t, node_number(t->nest, type, (Scalar){0}),
                                          use->var->type == TYPE_STRING ? range_any() : use->range);
        if (use->result >= 0)
            place->flag = thread_variable(t, thread_int(t, 0), range_ints(0, LATE_SOME | LATE_NAN));
    }
    t->ticks = thread_variable(t, thread_int(t, 0), range_ints(0, INT16_MAX));
}

static Node *open_for_block(Thread *t, Node *count) {
    return thread_open_for(
        t, (Counting){thread_natural(t, "threadIdx.x"), count, thread_natural(t, "blockDim.x"), 1, 2});
}

// Threads look up different entries at once, which shared memory serves best. The copy pays only when each
// thread looks up many.
static void share_tables(Thread *t) {
    enum { MOST_TABLES = 8 };
    int count = 0;
    for (int k = 0; k < t->kernel->uses.count && count < MOST_TABLES; k++) {
        const Var *var = t->kernel->uses.items[k]->var;
        if (!var_is_constant(var)) continue;
        count++;
        Node *copy = thread_array(t, var->cell, TABLE_CELLS, true);
        Node *at = open_for_block(t, thread_int(t, TABLE_CELLS));
        thread_store(t, NULL, copy, at,
                     thread_load(t, NULL, t->places[k].node, at, var->table->range, false));
        node_close(t->nest);
        t->places[k].node = copy;
    }
    if (count) thread_barrier(t);
}

typedef struct {
    Node *real, *counts, *cells;
} Histogram;

static Histogram start_counting(Thread *t, const Use *use) {
    VarNodes *place = &t->places[use->index];
    Node *size = thread_name(t, TYPE_INT, range_any(), "S(%d).i", use->slot + SLOT_CELLS);
    Node *fits = thread_op(t, OP_LE, size, thread_int(t, GRID_SHARED_CELLS));
    Histogram histogram = {
        place->node, thread_array(t, CELL_INT, GRID_SHARED_CELLS, true),
        thread_assume(t, thread_select(t, fits, size, thread_int(t, 0)), range_ints(0, GRID_SHARED_CELLS))};
    thread_store(t, NULL, histogram.counts, open_for_block(t, histogram.cells), thread_int(t, 0));
    node_close(t->nest);
    Node *cells = thread_variable(t, histogram.real, range_any());
    node_open(t->nest, NODE_IF, histogram.cells, 1);
    node_set(t->nest, cells, histogram.counts);
    node_close(t->nest);
    place->node = thread_get(t, cells);
    thread_barrier(t);
    return histogram;
}

static void end_counting(Thread *t, Histogram histogram) {
    thread_barrier(t);
    Node *at = open_for_block(t, histogram.cells);
    Node *count = thread_load(t, NULL, histogram.counts, at, range_ints(INT32_MIN, INT32_MAX), false);
    thread_atomic(t, OP_ADD, count, histogram.real, at, count);
    node_close(t->nest);
}

static const Use *counted_use(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_SCATTER && use->fold == OP_ADD && use->var->cell == CELL_INT) return use;
    }
    return NULL;
}

static bool has_scratch(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use_needs_scratch(use)) return true;
    }
    return false;
}

void grid_build(Thread *t, void (*run_group)(Thread *t)) {
    Tile *tile = &t->schedule->tile;
    place_arguments(t);
    if (tile->layout == LAYOUT_WORDS && tile->columns == 16) share_tables(t);
    tile->counted = counted_use(t->kernel);
    Histogram histogram = tile->counted ? start_counting(t, tile->counted) : (Histogram){0};
    Node *groups = thread_natural(t, "args.grid.groups");
    t->group = thread_natural(t, tile->threads > 1 ? "blockIdx.x" : "VP_THREAD");
    // These two limit the threads, which then take several groups each. A warp leaves the loop together.
    bool repeats = tile->counted || has_scratch(t->kernel);
    if (repeats)
        t->group = thread_open_for(t, (Counting){t->group, thread_index(t, OP_ADD, groups, thread_lane(t)),
                                                 thread_natural(t, "gridDim.x * blockDim.x"), .trips = 1});
    t->live = thread_op(t, OP_LT, t->group, groups);
    results_start_group(t);
    t->done = node_open(t->nest, NODE_SCOPE, NULL, 1);
    find_position(t);
    run_group(t);
    node_close(t->nest);
    results_end_group(t);
    if (repeats) node_close(t->nest);
    if (tile->counted) end_counting(t, histogram);
}

void grid_run_iteration(Thread *t, void *column) {
    Iteration *iteration = iteration_of_kernel(t, t->inputs, false);
    grid_place(t, iteration, column, t->row);
    thread_run_region(t, iteration, t->kernel->root->body);
}
