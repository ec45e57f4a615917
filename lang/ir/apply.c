#include "lang/ir/apply.h"

#include <string.h>

bool strings_equal(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

Scalar apply_to_doubles(Op op, double a, double b) {
    switch (op) {
    case OP_ADD: return scalar_double(a + b);
    case OP_SUB: return scalar_double(a - b);
    case OP_MUL: return scalar_double(a * b);
    case OP_DIV: return scalar_double(a / b);
    case OP_MOD: return scalar_double(vp_wide_fmod(a, b));
    case OP_EQ: return scalar_int(a == b);
    case OP_NE: return scalar_int(a != b);
    case OP_LT: return scalar_int(a < b);
    case OP_LE: return scalar_int(a <= b);
    case OP_MIN: return scalar_double(b < a ? b : a);
    case OP_MAX: return scalar_double(b > a ? b : a);
    case OP_ABS: return scalar_double(vp_wide_fabs(a));
    case OP_NEGATE: return scalar_double(-a);
    case OP_TO_FLOAT: return scalar_float((float)a);
    case OP_TO_INT: return scalar_int(vp_wide_trunc(a));
    case OP_FLOOR: return scalar_double(vp_wide_ffloor(a));
    case OP_CEIL: return scalar_double(vp_wide_fceil(a));
    case OP_SQRT: return scalar_double(vp_wide_sqrt(a));
    case OP_EXP: return scalar_double(vp_wide_exp(a));
    case OP_LOG: return scalar_double(vp_wide_log(a));
    case OP_SIN: return scalar_double(vp_wide_sin(a));
    case OP_COS: return scalar_double(vp_wide_cos(a));
    case OP_TAN: return scalar_double(vp_wide_tan(a));
    case OP_POW: return scalar_double(vp_wide_pow(a, b));
    case OP_ATAN2: return scalar_double(vp_wide_atan2(a, b));
    default: return scalar_double(vp_wide_hypot(a, b));
    }
}
