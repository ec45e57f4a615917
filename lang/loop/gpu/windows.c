// Sums of absolute differences (lang/loop/differences.c), which statements.c turns into calls of sums_gpu.h.
// Where windows slide, the first of a thread's iterations sums all of their windows:
//
//     for (j, i) cost += abs(a[x + i, y + j] - b[i, j]);   ->   if (window == 0) sums[0 .. 7] = strip(a, b);
//                                                               cost += sums[window];
#include "lang/loop/gpu/windows.h"

#include "lang/loop/differences.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"

static void make_sums(Thread *t) {
    DifferenceSum sum, part;
    t->window_sums = ARENA_ARRAY(t->nest->arena, Node *, (size_t)t->count * MAX_TERMS);
    EACH_INSTR (block, t->kernel->root->body) {
        if (!sum_find(block, &sum) || !sum_slides(t->kernel, &sum)) continue;
        for (int k = 0; sum_take_part(&sum, &part); k++) {
            Node *sums = thread_array(t, CELL_LONG, WINDOWS_IN_STRIP, false);
            for (int window = 0; window < WINDOWS_IN_STRIP; window++)
                thread_store(t, NULL, sums, thread_int(t, window), thread_int(t, 0));
            t->window_sums[number_of(t->kernel, block) * MAX_TERMS + k] = sums;
        }
    }
}

void windows_run(Thread *t) {
    node_open(t->nest, NODE_IF, t->live, 1);
    make_sums(t);
    for (int window = 0; window < WINDOWS_IN_STRIP; window++) {
        Node *column = thread_plus(t, t->first, window);
        node_open(t->nest, NODE_IF, thread_op(t, OP_LT, column, grid_count(t, 0)), 1);
        Iteration *iteration = iteration_of_kernel(t, t->inputs, false);
        iteration->window = window;
        grid_place(t, iteration, column, t->row);
        thread_run_region(t, iteration, t->kernel->root->body);
        node_close(t->nest);
    }
    node_close(t->nest);
}
