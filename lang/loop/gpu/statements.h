// Lowers a kernel's instructions to a thread's nodes, one iteration at a time.
#ifndef VPI_LANG_LOOP_GPU_STATEMENTS_H
#define VPI_LANG_LOOP_GPU_STATEMENTS_H

#include "lang/loop/gpu/thread.h"

Iteration *iteration_of_kernel(Thread *t, const Iteration *outer, bool interior);
Iteration *iteration_of_loop(Thread *t, const Iteration *outer, const Instr *block);
Node *iteration_value(Thread *t, const Iteration *iteration, const Instr *value);
static inline Node **iteration_entry(Iteration *iteration, const Instr *value) {
    return &iteration->nodes[number_of(iteration->kernel, value) - iteration->first];
}
// Does nothing for a value that the iteration has been given.
void thread_run_instr(Thread *t, Iteration *iteration, const Instr *instr);
void thread_run_region(Thread *t, Iteration *iteration, const Region *region);
Node *thread_offset(Thread *t, const Iteration *iteration, const Instr *access);
static inline bool thread_makes_store(const Thread *t, const Instr *store) {
    return t->store_set == EVERY_SET || t->set_of_store[number_of(t->kernel, store)] == t->store_set;
}
// The value of a STORE or an UPDATE, as a cell holds it.
Node *thread_cell_value(Thread *t, const Iteration *iteration, const Instr *store);

#endif
