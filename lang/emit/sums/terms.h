// What is known of a sum of differences, for the files of this folder.
#ifndef VPI_LANG_EMIT_SUMS_TERMS_H
#define VPI_LANG_EMIT_SUMS_TERMS_H

#include "lang/emit/sums/sums.h"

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
} Term;

typedef struct {
    const Instr *block;
    Term terms[MAX_TERMS];
    int count;
} Sum;

// terms.c
bool sum_find(const Instr *block, Sum *sum);
// Whether each term has one side that moves with the kernel's column, which it puts first, and one that
// stays.
bool sum_slides(const Kernel *kernel, Sum *sum);

// bounds.c: the arg-min that alone depends on the variable, and cannot improve once the variable is past it;
// or NULL. Needs the ranges of intervals_find.
const Use *sum_bound(const Kernel *kernel, const Var *var);

#endif
