// Bounds a kernel's values and variables.
#ifndef VPI_LANG_LOOP_INTERVALS_H
#define VPI_LANG_LOOP_INTERVALS_H

#include "lang/loop/size_class.h"

// Integers have 64 bits, but those that cannot be bounded are nearly always small. A speculative analysis
// takes them to be: floats that are truncated, and variables that may grow without end. Code that is made
// from it must check each.
enum { SPECULATED_FLOAT = 1 << 24, SPECULATED_INT = 1 << 30 };
typedef enum { SPECULATE_NOTHING, SPECULATE_NUMBERS, SPECULATE_CELLS } Speculation;

// So are the cells of most arrays of integers; see size_class_cell_range.
static inline bool intervals_speculates_load(const Instr *load) {
    return load->op == OP_LOAD && load->from->cell == CELL_INT && !load->from->table &&
           load->range.hi < INT32_MAX;
}

// Whether an EDGE moves an index that is outside to the nearer end.
bool intervals_edge_clamps(const Instr *edge);

void intervals_find(const Kernel *kernel, const SizeClass *classes, Speculation speculation);
// The most that a FOLD can add during one iteration of the kernel.
Range intervals_total_added(const Kernel *kernel, const Instr *fold);

#endif
