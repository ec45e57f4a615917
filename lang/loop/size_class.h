// The rough sizes of a launch's arguments, which choose among the versions of a kernel's code.
#ifndef VPI_LANG_LOOP_SIZE_CLASS_H
#define VPI_LANG_LOOP_SIZE_CLASS_H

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
bool size_class_scratch_is_small(const Kernel *kernel, const Scalar *slots);
// For listings, which know no sizes: that of an image's side, and of the rule `clamp`.
static inline SizeClass size_class_typical(void) {
    return size_class(TYPE_INT, (Scalar){.i = 4096});
}
// The counts and the inputs have classes; they are the first slots.
static inline int kernel_class_count(const Kernel *kernel) {
    return FIXED_SLOTS + kernel->inputs.count;
}

// The values that a class of numbers stands for, and one of border rules.
Range size_class_range(SizeClass bits);
Range size_class_rule_range(SizeClass bits);

// Code may speculate that the cells of arrays of integers are small. Code that finds a larger one leaves its
// bits, less the least that it speculated, in the chunk's `beyond`, with its own class in the low byte. That
// gives a wider class.
Range size_class_cell_range(SizeClass cells);
SizeClass size_class_wider_cells(int64_t beyond);

#endif
