// Sums of absolute differences (lang/loop/differences.c), as calls of sums_gpu.h. Where windows slide, the
// first of a thread's iterations sums all of their windows:
//
//     for (j, i) cost += abs(a[x + i, y + j] - b[i, j]);   ->   if (lane == 0) sums[0 .. 7] = strip(a, b);
//                                                               cost += sums[lane];
#include "lang/loop/gpu/windows.h"

#include "lang/loop/differences.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"

// For the cost model.
enum { USUAL_COST = 1000 };

// Sets a call's first address and stride, or its second.
static void pass_rectangle(Thread *t, const Trip *trip, const Rectangle *side, Node **args) {
    const VarNodes *place = &t->places[use_index(t->kernel, side->buffer)];
    Node *zero = thread_int(t, 0), *top = side->top ? trip_value(t, trip, side->top) : zero;
    Node *offset = thread_index(t, OP_ADD, thread_index(t, OP_MUL, top, place->strides[1]),
                                side->left ? trip_value(t, trip, side->left) : zero);
    Node model = {.text = "cell_at", .type = TYPE_BUFFER, .constant = true, .args = {place->node, offset}};
    args[0] = thread_call(t, CALL_PURE, model);
    args[1] = side->descends ? place->strides[1] : zero;
}

static Node call_for(Thread *t, const Trip *trip, const Instr *block, const DifferenceTerm *term) {
    Node call = {.cost = USUAL_COST};
    for (int k = 0; k < 2; k++) {
        pass_rectangle(t, trip, &term->sides[k], k ? call.args + 2 : call.args);
        call.args[4 + k] = trip_value(t, trip, block->args[k]);
    }
    return call;
}

// The sums are made where the block stands, as the checks before it are what keeps its loads in bounds.
static void add_from_strip(Thread *t, const Trip *trip, const DifferenceSum *part, Node *sums) {
    for (int k = 0; k < part->count && !trip->lane; k++) {
        Node call = call_for(t, trip, part->block, &part->terms[k]);
        call.text = "add_strip", call.args[6] = sums;
        thread_call(t, CALL_DONE, call);
    }
    lower_fold(t, part->terms[0].var, OP_ADD,
               thread_load(t, NULL, sums, thread_int(t, trip->lane), range_any(), false));
}

static void add_window(Thread *t, const Trip *trip, const DifferenceSum *part) {
    for (int k = 0; k < part->count; k++) {
        Node call = call_for(t, trip, part->block, &part->terms[k]);
        call.text = "differences", call.type = TYPE_INT, call.range = range_any();
        lower_fold(t, part->terms[0].var, OP_ADD, thread_call(t, CALL_DONE, call));
    }
}

bool windows_sum(Thread *t, Trip *trip, const Instr *block) {
    DifferenceSum sum, part;
    if (!sum_find(block, &sum)) return false;
    bool slides = t->window_sums && sum_slides(t->kernel, &sum);
    t->schedule->has_sums = true;
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, thread_int(t, 0), trip_value(t, trip, block->args[0])),
              1);
    for (int k = 0; sum_take_part(&sum, &part); k++) {
        if (slides)
            add_from_strip(t, trip, &part, t->window_sums[number_of(t->kernel, block) * MAX_TERMS + k]);
        else
            add_window(t, trip, &part);
    }
    node_close(t->nest);
    return true;
}

static void make_sums(Thread *t) {
    DifferenceSum sum, part;
    t->window_sums = ARENA_ARRAY(t->nest->arena, Node *, (size_t)t->count * MAX_TERMS);
    EACH_INSTR (block, t->kernel->root->body) {
        if (!sum_find(block, &sum) || !sum_slides(t->kernel, &sum)) continue;
        for (int k = 0; sum_take_part(&sum, &part); k++) {
            Node *sums = thread_array(t, CELL_LONG, WINDOWS_IN_STRIP, false);
            for (int lane = 0; lane < WINDOWS_IN_STRIP; lane++)
                thread_store(t, NULL, sums, thread_int(t, lane), thread_int(t, 0));
            t->window_sums[number_of(t->kernel, block) * MAX_TERMS + k] = sums;
        }
    }
}

void windows_run(Thread *t) {
    node_open(t->nest, NODE_IF, t->live, 1);
    make_sums(t);
    for (int lane = 0; lane < WINDOWS_IN_STRIP; lane++) {
        Node *column = thread_plus(t, t->first, lane);
        node_open(t->nest, NODE_IF, thread_op(t, OP_LT, column, grid_count(t, 0)), 1);
        Trip *trip = trip_of_kernel(t, t->inputs, false);
        trip->lane = lane;
        grid_place(t, trip, column, t->row);
        lower_region(t, trip, t->kernel->root->body);
        node_close(t->nest);
    }
    node_close(t->nest);
}
