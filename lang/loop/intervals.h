// Bounds a kernel's values and variables.
#ifndef VPI_LANG_LOOP_INTERVALS_H
#define VPI_LANG_LOOP_INTERVALS_H

#include "lang/ir/kernel.h"

// How large a number is, roughly. Code is made for the classes of its arguments rather than for their values.
// The classes of several values combine by `|`.
typedef uint8_t SizeClass;

SizeClass size_class(IrType type, Scalar value);
// Of one of a launch's first arguments. That of a border rule tells which rule it is. The interior's bounds
// need none, so theirs tell other things.
SizeClass size_class_of_slot(const Kernel *kernel, const Scalar *slots, int slot);
enum { CLASS_OF_STRIDES = SLOT_LEFT, CLASS_OF_SCRATCH, CLASS_OF_CELLS };
// Set in the first two when a buffer lacks the strides of the one that it is `like`, and when the scratch
// memory is not small.
enum { CLASS_UNUSUAL = 128 };
bool intervals_scratch_is_small(const Kernel *kernel, const Scalar *slots);
// For listings, which know no sizes: that of an image's side, and of the rule `clamp`.
static inline SizeClass size_class_typical(void) {
    return size_class(TYPE_INT, (Scalar){.i = 4096});
}
// The counts and the inputs have classes; they are the first slots.
static inline int kernel_class_count(const Kernel *kernel) {
    return FIXED_SLOTS + kernel->inputs.count;
}

// Integers have 64 bits, but those that cannot be bounded are nearly always small. A speculative analysis
// takes them to be: floats that are truncated, and variables that may grow without end. Code that is made
// from it must check each.
enum { SPECULATED_FLOAT = 1 << 24, SPECULATED_INT = 1 << 30 };
typedef enum { SPECULATE_NOTHING, SPECULATE_NUMBERS, SPECULATE_CELLS } Speculation;

// So are the cells of most arrays of integers. Code that finds a larger one leaves its bits, less the least
// that it speculated, in the chunk's `beyond`, with its own class in the low byte. That gives a wider class.
Range intervals_speculated_cells(SizeClass cells);
SizeClass intervals_wider_cells(int64_t beyond);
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
