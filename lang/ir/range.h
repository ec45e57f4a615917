// Interval arithmetic on the IR's values.
#ifndef VPI_LANG_IR_RANGE_H
#define VPI_LANG_IR_RANGE_H

#include "lang/ir/ir.h"

#include <math.h>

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
// Of a pure operation whose first argument has `type`. An integer result that might wrap is unbounded.
Range range_of_op(Op op, IrType type, Range a, Range b, Range c);
// Of a constant, a counter, a load or a pure instruction, from the `range` of its arguments.
Range range_of_instr(const Instr *instr);

#endif
