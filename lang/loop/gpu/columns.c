// Any block, with one column for each thread, so that a warp's accesses lie together. A thread of a light
// block runs several rows:
//
//     if (the whole warp is in the interior, and has all its rows) {
//         for each row: its loads;                  rows that read the same cell load it once
//         for each row: the rest, with no border rule;
//     } else {
//         for each row: the body as it is;
//     }
//
// In the first branch, neighbouring threads that scatter to one cell fold their values before one of them
// touches memory.
#include "lang/loop/gpu/columns.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/loops.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"
#include "lang/loop/index/affine.h"

static bool folds_in_warp(const Kernel *kernel, const Instr *instr) {
    return instr->op == OP_UPDATE && use_of(kernel, instr->var)->role == ROLE_SCATTER;
}

// A thread that left early would miss the others' votes.
bool columns_fold_in_warps(const Kernel *kernel) {
    if (kernel->loops || kernel->events.count) return false;
    EACH_INSTR (instr, kernel->root->body)
        if (folds_in_warp(kernel, instr)) return true;
    return false;
}

static Node *about_run(Thread *t, const char *name, Node *ends) {
    Node model = {
        .text = name, .type = TYPE_INT, .range = range_ints(-1, GRID_WARP), .args = {ends}, .cost = 3};
    return thread_call(t, CALL_PURE, model);
}

static void update_by_warp(Thread *t, const Iteration *iteration, const Instr *update) {
    Node *none = thread_int(t, -1);
    Node *cell = thread_select(t, iteration_value(t, iteration, update->args[0]),
                               thread_offset(t, iteration, update), none);
    Node *ends =
        thread_call(t, CALL_DONE, (Node){.text = "run_ends", .vector = true, .args = {cell}, .cost = 4});
    Node *others = about_run(t, "run_others", ends);
    Range held = range_of_instr(&(Instr){.op = OP_LOAD, .from = update->var});
    Node *folded = thread_variable(t, thread_cell_value(t, iteration, update), held);
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, none, others), 1);
    for (int apart = 1; apart < GRID_WARP; apart *= 2) {
        Node *own = thread_get(t, folded), *other = thread_shuffle(t, "later", own, thread_int(t, apart));
        node_set(t->nest, folded,
                 thread_select(t, thread_op(t, OP_LE, thread_int(t, apart), others),
                               thread_op(t, update->fold, own, other), own));
    }
    node_close(t->nest);
    Node *acts = thread_op(t, OP_AND, about_run(t, "run_leads", ends), thread_op(t, OP_LT, none, cell));
    thread_atomic(t, update->fold, acts, t->places[use_index(t->kernel, update->var)].node, cell,
                  thread_get(t, folded));
}

// A border rule on a row at a constant distance. The kernel's interior leaves these in, since a CPU works
// them out once for a row. Here they would hide that two rows read the same cell.
static bool is_row_edge(const Kernel *kernel, const Instr *instr, int64_t *shift) {
    const Instr *root = kernel->root;
    return instr->op == OP_EDGE && root->loop->rank > 1 && !ir_within(instr->args[1], root) &&
           affine_is_near(instr->args[0], root->loop->iv[1], INT8_MAX, shift);
}

static Node *is_inside(Thread *t, Node *top, int rows) {
    Node *bottom = thread_plus(t, top, rows), *right = thread_op(t, OP_ADD, t->first, thread_int(t, 1));
    Node *inside = thread_op(t, OP_AND, t->live, grid_is_interior(t, t->first, right, top, bottom));
    if (rows > 1) {
        Node *tests[] = {thread_op(t, OP_LT, thread_int(t, 1), thread_natural(t, "args.grid.rows")),
                         thread_op(t, OP_LE, thread_int(t, rows), t->rows_left),
                         thread_op(t, OP_LE, bottom, grid_count(t, 1))};
        for (int k = 0; k < COUNT_OF(tests); k++) inside = thread_op(t, OP_AND, inside, tests[k]);
    }
    EACH_INSTR (edge, t->kernel->root->body) {
        int64_t shift = 0;
        if (!is_row_edge(t->kernel, edge, &shift)) continue;
        Node *size = iteration_value(t, t->inputs, edge->args[1]);
        inside = thread_op(t, OP_AND, inside, thread_op(t, OP_LE, thread_int(t, -shift), top));
        inside = thread_op(t, OP_AND, inside, thread_op(t, OP_LE, thread_plus(t, bottom, shift), size));
    }
    return inside;
}

static void run_instr_inside(Thread *t, Iteration *iteration, const Instr *instr) {
    int64_t shift = 0;
    if (is_row_edge(t->kernel, instr, &shift))
        *iteration_entry(iteration, instr) = iteration_value(t, iteration, instr->args[0]);
    else
        thread_run_instr(t, iteration, instr);
}

static void run_inside(Thread *t, Node *top, int rows, bool in_warps) {
    const Instr *root = t->kernel->root;
    Iteration **iterations = ARENA_ARRAY(t->nest->arena, Iteration *, rows);
    bool *early = ARENA_ARRAY(t->nest->arena, bool, t->count);
    if (rows > 1) early_find(t->kernel, root->body, early);
    top = grid_counter(t, 1, top, rows);
    for (int down = 0; down < rows; down++) {
        grid_place(t, iterations[down] = iteration_of_kernel(t, t->inputs, true), t->first, t->row);
        *iteration_entry(iterations[down], root->loop->iv[1]) = thread_plus(t, top, down);
        EACH_INSTR (instr, root->body)
            if (early[number_of(t->kernel, instr)]) run_instr_inside(t, iterations[down], instr);
    }
    for (int down = 0; down < rows; down++)
        EACH_INSTR (instr, root->body) {
            if (in_warps && folds_in_warp(t->kernel, instr))
                update_by_warp(t, iterations[down], instr);
            else
                run_instr_inside(t, iterations[down], instr);
        }
}

static void run_anywhere(Thread *t, int rows) {
    Node *row = t->row;
    node_open(t->nest, NODE_IF, t->live, 1);
    if (rows > 1) {
        Node *count = thread_op(t, OP_MIN, thread_natural(t, "args.grid.rows"), t->rows_left);
        row = thread_index(t, OP_ADD, row,
                           thread_open_for(t, (Counting){thread_int(t, 0), count, NULL, 1, rows}));
    }
    Iteration *iteration = iteration_of_kernel(t, t->inputs, false);
    grid_place(t, iteration, t->first, row);
    thread_run_region(t, iteration, t->kernel->root->body);
    if (rows > 1) node_close(t->nest);
    node_close(t->nest);
}

// In a block of more than two dimensions, the second counter of the group's first row.
static Node *top_of_group(Thread *t) {
    if (t->kernel->root->loop->rank <= 2) return t->row;
    Iteration *iteration = iteration_of_kernel(t, t->inputs, false);
    grid_place(t, iteration, NULL, t->row);
    return *iteration_entry(iteration, t->kernel->root->loop->iv[1]);
}

void columns_run(Thread *t) {
    int rows = t->schedule->tile.rows;
    bool in_warps = columns_fold_in_warps(t->kernel);
    if (rows == 1 && !in_warps && !t->kernel->interior[0]) {
        run_anywhere(t, rows);
        return;
    }
    Node *top = top_of_group(t);
    Node vote = {
        .text = in_warps ? "all" : "all_near", .type = TYPE_INT, .range = range_ints(0, 1), .cost = 1};
    vote.args[0] = is_inside(t, top, rows);
    node_open(t->nest, NODE_IF, thread_call(t, CALL_DONE, vote), OFTEN_INSIDE);
    run_inside(t, top, rows, in_warps);
    node_otherwise(t->nest, OFTEN_AT_BORDER);
    run_anywhere(t, rows);
    node_close(t->nest);
}
