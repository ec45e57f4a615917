// Inner loops that only sum absolute differences of bytes, which both processors have instructions for.
#ifndef VPI_LANG_LOOP_DIFFERENCES_H
#define VPI_LANG_LOOP_DIFFERENCES_H

#include "lang/ir/kernel.h"

enum { MAX_TERMS = 16 };

// The bytes that a load reads in the whole of the inner block. NULL stands for 0.
typedef struct {
    const Var *buffer;
    const Instr *left, *top;
    bool descends; // otherwise it reads one row again and again
} Rectangle;

typedef struct {
    const Var *var;
    Rectangle sides[2];
} DifferenceTerm;

typedef struct {
    const Instr *block;
    DifferenceTerm terms[MAX_TERMS];
    int count;
} DifferenceSum;

bool sum_find(const Instr *block, DifferenceSum *sum);
bool is_sum_of_differences(const Instr *block);
// Moves the terms of one variable from `rest` to `part`. Returns false when there are none left.
bool sum_take_part(DifferenceSum *rest, DifferenceSum *part);
// Whether each term has one side that moves with the kernel's column, which it puts first, and one that
// stays. Neighbouring windows then overlap almost wholly, so a strip of them is summed from the same loads.
bool sum_slides(const Kernel *kernel, DifferenceSum *sum);
bool has_sliding_windows(const Kernel *kernel);

#endif
