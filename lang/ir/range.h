// Interval arithmetic on the IR's values.
#ifndef VPI_LANG_IR_RANGE_H
#define VPI_LANG_IR_RANGE_H

#include "lang/ir/ir.h"

#include <math.h>

// Up to this dividend, a quotient in floats truncates to that of the integers.
enum { EXACT_IN_FLOAT = 1 << 22 };

static inline Range range_any(void) {
    return (Range){INT64_MIN, INT64_MAX, -INFINITY, INFINITY, true};
}
Range range_ints(int64_t lo, int64_t hi);
Range range_union(Range a, Range b);
bool range_equal(Range a, Range b);
bool range_fits(Range range, int64_t lo, int64_t hi);
static inline bool range_is_truth(const Instr *value) {
    return value->type == TYPE_INT && range_fits(value->range, 0, 1);
}
// The smallest cell that holds a float, or an integer of at most 32 bits.
static inline CellType cell_for_value(const Instr *value) {
    return value->type == TYPE_FLOAT                ? CELL_FLOAT
           : range_fits(value->range, 0, UINT8_MAX) ? CELL_BYTE
                                                    : CELL_INT;
}
// Of a pure operation whose first argument has `type`. An integer result that might wrap is unbounded.
Range range_of_op(Op op, IrType type, Range a, Range b, Range c);
// Of a constant, a counter, a load or a pure instruction, from the `range` of its arguments.
Range range_of_instr(const Instr *instr);

#endif
