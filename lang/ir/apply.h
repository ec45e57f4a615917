// What each pure operation means. The evaluator and the constant folder both use it.
#ifndef VPI_LANG_IR_APPLY_H
#define VPI_LANG_IR_APPLY_H

#include "lang/ir/ops.h"
#include "lang/ir/types.h"
#include "lang/prelude/abi.h"
#include "lang/prelude/maths.h"

#include "lang/prelude/doubles.h"
#include "lang/prelude/integer.h"
#include "lang/prelude/near.h"

#include <stdbool.h>
#include <stdint.h>

static inline Scalar scalar_int(int64_t value) {
    return (Scalar){.i = value};
}

// The unused half is zero, so that equal floats are equal Scalars.
static inline Scalar scalar_float(float value) {
    Scalar scalar = {.i = 0};
    scalar.f = value;
    return scalar;
}

static inline Scalar scalar_double(double value) {
    return (Scalar){.d = value};
}

static inline Scalar apply_to_ints(Op op, int64_t a, int64_t b, int64_t c) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case OP_ADD: return scalar_int((int64_t)(x + y));
    case OP_SUB: return scalar_int((int64_t)(x - y));
    case OP_MUL: return scalar_int((int64_t)(x * y));
    case OP_DIV: return scalar_int(vp_div(a, b));
    case OP_MOD: return scalar_int(vp_mod(a, b));
    case OP_AND: return scalar_int(a & b);
    case OP_OR: return scalar_int(a | b);
    case OP_XOR: return scalar_int(a ^ b);
    case OP_SHL: return scalar_int((int64_t)(x << (y & 63)));
    case OP_SHR: return scalar_int(a >> (y & 63));
    case OP_EQ: return scalar_int(a == b);
    case OP_NE: return scalar_int(a != b);
    case OP_LT: return scalar_int(a < b);
    case OP_LE: return scalar_int(a <= b);
    case OP_MIN: return scalar_int(b < a ? b : a);
    case OP_MAX: return scalar_int(b > a ? b : a);
    case OP_ABS: return scalar_int(a < 0 ? (int64_t)(0 - x) : a);
    case OP_SELECT: return scalar_int(a ? b : c); // whatever the type, as all the bits are passed on
    case OP_NEIGHBOUR: return scalar_int(c);
    case OP_TO_FLOAT: return scalar_float((float)a);
    case OP_TO_DOUBLE: return scalar_double((double)a);
    case OP_WRAP: return scalar_int((int32_t)(uint32_t)x);
    case OP_HASH: return scalar_int(vp_hash((unsigned)x, b));
    case OP_UNIT: return scalar_float(vp_unit((unsigned)x));
    case OP_SPAN: return scalar_int(vp_span(a, b));
    case OP_INSIDE: return scalar_int(a >= 0 && a < b);
    default: return scalar_int(vp_edge(a, (int)b, (int)c));
    }
}

static inline Scalar apply_to_floats(Op op, float a, float b) {
    switch (op) {
    case OP_ADD: return scalar_float(a + b);
    case OP_SUB: return scalar_float(a - b);
    case OP_MUL: return scalar_float(a * b);
    case OP_DIV: return scalar_float(a / b);
    case OP_MOD: return scalar_float(vp_fmod(a, b));
    case OP_EQ: return scalar_int(a == b);
    case OP_NE: return scalar_int(a != b);
    case OP_LT: return scalar_int(a < b);
    case OP_LE: return scalar_int(a <= b);
    case OP_MIN: return scalar_float(b < a ? b : a);
    case OP_MAX: return scalar_float(b > a ? b : a);
    case OP_ABS: return scalar_float(vp_fabs(a));
    case OP_NEGATE: return scalar_float(-a);
    case OP_TO_DOUBLE: return scalar_double((double)a);
    case OP_TO_INT: return scalar_int(vp_trunc(a));
    case OP_TO_BYTE: return scalar_int(vp_byte(a));
    case OP_FLOOR: return scalar_float(vp_ffloor(a));
    case OP_CEIL: return scalar_float(vp_fceil(a));
    case OP_SQRT: return scalar_float(vp_sqrt(a));
    case OP_EXP: return scalar_float(vp_exp(a));
    case OP_LOG: return scalar_float(vp_log(a));
    case OP_SIN: return scalar_float(vp_sin(a));
    case OP_COS: return scalar_float(vp_cos(a));
    case OP_TAN: return scalar_float(vp_tan(a));
    case OP_POW: return scalar_float(vp_pow(a, b));
    case OP_NEAR_POW: return scalar_float(vp_near_pow(a, b));
    case OP_ATAN2: return scalar_float(vp_atan2(a, b));
    default: return scalar_float(vp_hypot(a, b));
    }
}

// In apply.c, so that the evaluator's loop stays small.
Scalar apply_to_doubles(Op op, double a, double b);
// NULL is the empty string.
bool strings_equal(const char *a, const char *b);

// `type` is that of the first argument.
static inline Scalar op_apply(Op op, IrType type, Scalar a, Scalar b, Scalar c) {
    if (type == TYPE_INT) return apply_to_ints(op, a.i, b.i, c.i);
    if (type == TYPE_FLOAT) return apply_to_floats(op, a.f, b.f);
    return type == TYPE_STRING ? scalar_int(strings_equal(a.s, b.s)) : apply_to_doubles(op, a.d, b.d);
}

#endif
