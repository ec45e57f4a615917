// Merges the results of a kernel's threads in raster order, by the rules of results_merge in the runtime. For
// a sum, each warp does
//
//     for (apart = 1; apart < 32; apart *= 2) sum += the sum of the thread that is `apart` later;
//
// and its first thread stores that. A second kernel then merges the warps' results, a run for each thread.
#include "lang/loop/gpu/results.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/values.h"

// By a result's place among the kernel's: its value, and after that its flag.
typedef Node **Results;

static Results new_results(Thread *t) {
    return ARENA_ARRAY(t->nest->arena, Node *, t->kernel->result_count);
}

static Results variables_of_results(Thread *t) {
    Results variables = new_results(t);
    for (int k = 0; k < t->kernel->uses.count; k++) {
        int at = t->kernel->uses.items[k]->result;
        if (at >= 0) variables[at] = t->places[k].node, variables[at + 1] = t->places[k].flag;
    }
    return variables;
}

static Results values_of(Thread *t, Results variables) {
    Results values = new_results(t);
    for (int at = 0; at < t->kernel->result_count; at++) values[at] = thread_get(t, variables[at]);
    return values;
}

static Node *joined_value(Thread *t, const Use *use, Results a, Results later) {
    Node *own = a[use->result], *other = later[use->result];
    if (use->role == ROLE_FOLD && !use->late) return thread_op(t, use->fold, own, other);
    const Use *leader = use->role == ROLE_COMPANION ? use->leader : use;
    Node *set = later[leader->result + 1];
    if (use->late) {
        Node *restarts = thread_op(t, OP_AND, set, thread_int(t, LATE_NAN));
        other = thread_select(t, restarts, other, thread_op(t, use->fold, other, own));
    } else if (leader->role == ROLE_BEST) {
        Node *best = a[leader->result], *candidate = later[leader->result];
        Node *wins = thread_op(t, leader->fold, leader->greatest ? best : candidate,
                               leader->greatest ? candidate : best);
        set = thread_select(t, set, wins, thread_int(t, 0));
    }
    return thread_select(t, set, other, own);
}

static void join(Thread *t, Results variables, Results later) {
    Results own = values_of(t, variables);
    for (int k = 0; k < t->kernel->uses.count; k++) {
        const Use *use = t->kernel->uses.items[k];
        int at = use->result;
        if (at < 0) continue;
        node_set(t->nest, variables[at], joined_value(t, use, own, later));
        node_set(t->nest, variables[at + 1], thread_op(t, OP_OR, own[at + 1], later[at + 1]));
    }
}

static Node *slot_of(Thread *t, Node *record, int at) {
    Node *start = thread_op(t, OP_MUL, record, thread_int(t, t->kernel->result_count));
    return thread_op(t, OP_ADD, start, thread_int(t, at));
}

// Each thread below `end` has results.
static void merge_in_warp(Thread *t, Results variables, Node *thread, Node *end, Node *to) {
    enum { STEPS = 5 };
    _Static_assert(1 << STEPS == GRID_WARP, "a step halves the threads");
    Node *step = thread_open_for(t, (Counting){thread_int(t, 0), thread_int(t, STEPS), NULL, 1, STEPS});
    Node *apart = thread_op(t, OP_SHL, thread_int(t, 1), step);
    Results later = values_of(t, variables);
    for (int at = 0; at < t->kernel->result_count; at++)
        later[at] = thread_shuffle(t, "later", later[at], apart);
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, thread_index(t, OP_ADD, thread, apart), end), 1);
    join(t, variables, later);
    node_close(t->nest);
    node_close(t->nest);
    Node *leads = thread_op(t, OP_EQ, thread_lane(t), thread_int(t, 0));
    node_open(t->nest, NODE_IF, thread_op(t, OP_AND, leads, thread_op(t, OP_LT, thread, end)), 1);
    Node *warp = thread_op(t, OP_DIV, thread, thread_int(t, GRID_WARP));
    for (int at = 0; at < t->kernel->result_count; at++)
        thread_store(t, NULL, to, slot_of(t, warp, at), thread_to_bits(t, thread_get(t, variables[at])));
    node_close(t->nest);
}

void results_start_group(Thread *t) {
    for (int k = 0; k < t->kernel->uses.count; k++) {
        const Use *use = t->kernel->uses.items[k];
        if (use->result < 0) continue;
        Node *bits = thread_name(t, TYPE_INT, range_any(), "S(%d).i", use->slot);
        node_set(t->nest, t->places[k].node, thread_from_bits(t, t->places[k].node->type, bits));
        node_set(t->nest, t->places[k].flag, thread_int(t, 0));
    }
}

void results_end_group(Thread *t) {
    if (t->kernel->result_count)
        merge_in_warp(t, variables_of_results(t), t->group, thread_natural(t, "args.grid.groups"),
                      thread_pointer(t, CELL_LONG, false, "args.grid.results"));
}

static Results load_results(Thread *t, Results like, Node *from, Node *record) {
    Results values = new_results(t);
    for (int at = 0; at < t->kernel->result_count; at++) {
        Node *bits = thread_load(t, NULL, from, slot_of(t, record, at), range_any(), false);
        values[at] =
            thread_from_bits(t, like[at]->type, at % 2 ? thread_assume(t, bits, like[at]->range) : bits);
    }
    return values;
}

void results_build_merge(Thread *t) {
    enum { UNROLLED = 8 };
    Results like = variables_of_results(t), variables = new_results(t);
    t->nest = &t->schedule->merge;
    Node *from = thread_pointer(t, CELL_LONG, true, "args.from"), *count = thread_natural(t, "args.count");
    Node *run = thread_natural(t, "VP_THREAD"), *length = thread_int(t, GRID_MERGE_RUN);
    Node *first = thread_index(t, OP_MUL, run, length);
    Node *runs = thread_plus(t, thread_op(t, OP_DIV, thread_plus(t, count, -1), length), 1);
    Results values = load_results(t, like, from,
                                  thread_select(t, thread_op(t, OP_LT, run, runs), first, thread_int(t, 0)));
    for (int at = 0; at < t->kernel->result_count; at++)
        variables[at] = thread_variable(t, values[at], like[at]->range);
    Node *record = thread_index(t, OP_ADD, first,
                                thread_open_for(t, (Counting){thread_int(t, 1), length, NULL, UNROLLED, 1}));
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, record, count), 1);
    join(t, variables, load_results(t, like, from, record));
    node_close(t->nest);
    node_close(t->nest);
    merge_in_warp(t, variables, run, runs, thread_pointer(t, CELL_LONG, false, "args.to"));
}
