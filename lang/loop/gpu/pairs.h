// Arithmetic on two columns in each 32-bit word.
#ifndef VPI_LANG_LOOP_GPU_PAIRS_H
#define VPI_LANG_LOOP_GPU_PAIRS_H

#include "lang/loop/gpu/thread.h"

// `pairs` has, by number, the words for two columns; NULL where a value has none.
Node *pair_of_instr(Thread *t, const Iteration *row, Node *const *pairs, const Instr *instr);
Node *word_op(Thread *t, VectorOp op, Node *a, Node *b);
Node *word_permute(Thread *t, Node *low, Node *high, Node *choice);

#endif
