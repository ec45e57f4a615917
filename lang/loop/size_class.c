#include "lang/loop/size_class.h"

#include "lang/ir/range.h"

#include <math.h>

// A class has one bit for each of these bounds that the value passes, and one for a negative sign.
static const int64_t class_bounds[] = {255, 8191, 131071, 16777215, INT32_MAX};
enum { CLASS_NEGATIVE = 128 };

SizeClass size_class(IrType type, Scalar value) {
    if (type != TYPE_INT && type != TYPE_FLOAT) return 0;
    double number = type == TYPE_INT ? (double)value.i : (double)value.f;
    unsigned bits = number < 0 ? CLASS_NEGATIVE : 0;
    for (int k = 0; k < COUNT_OF(class_bounds); k++)
        bits |= (unsigned)!(fabs(number) <= (double)class_bounds[k]) << k;
    return (SizeClass)bits;
}

static bool strides_differ(const Kernel *kernel, const Scalar *slots) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        for (int d = SLOT_STRIDES; use->like && d < SLOT_CELLS; d++)
            if (slots[use->slot + d].i != slots[use->like->slot + d].i) return true;
    }
    return false;
}

bool size_class_scratch_is_small(const Kernel *kernel, const Scalar *slots) {
    int64_t bytes = 0;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use_needs_scratch(use)) bytes += slots[use->slot + SLOT_CELLS].i * cell_bytes(use->var->cell);
    }
    return bytes <= SMALL_SCRATCH;
}

SizeClass size_class_of_slot(const Kernel *kernel, const Scalar *slots, int slot) {
    if (slot < SLOT_LEFT) return size_class(TYPE_INT, slots[slot]);
    if (slot == CLASS_OF_STRIDES) return strides_differ(kernel, slots) ? CLASS_UNUSUAL : 0;
    if (slot == CLASS_OF_SCRATCH) return size_class_scratch_is_small(kernel, slots) ? 0 : CLASS_UNUSUAL;
    if (slot < FIXED_SLOTS) return 0;
    const Instr *input = kernel->inputs.items[slot - FIXED_SLOTS];
    Scalar value = slots[slot];
    if (!(input->flags & FLAG_RULE))
        return size_class(input->type, value) | kernel->least_classes[slot - FIXED_SLOTS];
    return (SizeClass)(value.i >= 0 && value.i <= BORDER_CONSTANT ? 1 << value.i : CLASS_NEGATIVE);
}

// The product of two small cells fits 32 bits, and so does the sum of many medium ones.
// CELLS_SAMPLES is for 16-bit pictures, whose products then fit 32 bits.
enum { CELLS_SIGNED = 2, CELLS_MEDIUM = 4, CELLS_LARGE = 8, CELLS_SAMPLES = 16 };
enum { SMALL_CELL = 1 << 14, MEDIUM_CELL = 1 << 22 };

Range size_class_cell_range(SizeClass cells) {
    if (cells & CELLS_LARGE) return range_ints(INT32_MIN, INT32_MAX);
    if (cells & CELLS_MEDIUM || (cells & CELLS_SAMPLES && cells & CELLS_SIGNED))
        return range_ints(-MEDIUM_CELL, MEDIUM_CELL - 1);
    if (cells & CELLS_SAMPLES) return range_ints(0, UINT16_MAX);
    return range_ints(cells & CELLS_SIGNED ? -SMALL_CELL : 0, SMALL_CELL - 1);
}

SizeClass size_class_wider_cells(int64_t beyond) {
    bool negative = beyond > INT32_MAX;
    if (beyond & CELLS_MEDIUM || (!negative && beyond >= MEDIUM_CELL)) return CELLS_LARGE;
    if (beyond & (CELLS_SIGNED | CELLS_SAMPLES)) return CELLS_MEDIUM;
    return negative ? CELLS_SIGNED : beyond <= UINT16_MAX ? CELLS_SAMPLES : CELLS_MEDIUM;
}

Range size_class_rule_range(SizeClass bits) {
    if (!bits || bits & CLASS_NEGATIVE) return range_any();
    return range_ints(__builtin_ctz(bits), 31 - __builtin_clz(bits));
}

Range size_class_range(SizeClass bits) {
    for (int k = 0; k < COUNT_OF(class_bounds); k++) {
        int64_t most = class_bounds[k], least = bits & CLASS_NEGATIVE ? -most : 0;
        if (!(bits >> k & 1)) return (Range){least, most, (float)least, (float)most, false};
    }
    return range_any();
}
