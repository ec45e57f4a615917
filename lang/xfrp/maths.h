// The functions of vp that a module may call.
#ifndef VPI_LANG_XFRP_MATHS_H
#define VPI_LANG_XFRP_MATHS_H

#include "lang/xfrp/tree.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const char *name;
    int least, most; // arguments
    XfrpType result; // untyped for that of the arguments
} MathsFunction;

static const MathsFunction maths_functions[] = {
    {"abs", 1, 1, XFRP_UNTYPED},   {"min", 2, INT_MAX, XFRP_UNTYPED},  {"max", 2, INT_MAX, XFRP_UNTYPED},
    {"clamp", 3, 3, XFRP_UNTYPED}, {"mix", 3, 3, XFRP_UNTYPED},        {"floor", 1, 1, XFRP_INT},
    {"ceil", 1, 1, XFRP_INT},      {"round", 1, 1, XFRP_INT},          {"int", 1, 1, XFRP_INT},
    {"float", 1, 1, XFRP_FLOAT},   {"sqrt", 1, 1, XFRP_FLOAT},         {"pow", 2, 2, XFRP_FLOAT},
    {"exp", 1, 1, XFRP_FLOAT},     {"log", 1, 1, XFRP_FLOAT},          {"sin", 1, 1, XFRP_FLOAT},
    {"cos", 1, 1, XFRP_FLOAT},     {"tan", 1, 1, XFRP_FLOAT},          {"atan2", 2, 2, XFRP_FLOAT},
    {"hypot", 2, 2, XFRP_FLOAT},   {"random", 1, INT_MAX, XFRP_FLOAT}, {"asin", 1, 1, XFRP_FLOAT},
    {"acos", 1, 1, XFRP_FLOAT},    {"atan", 1, 2, XFRP_FLOAT},         {"sinh", 1, 1, XFRP_FLOAT},
    {"cosh", 1, 1, XFRP_FLOAT},    {"tanh", 1, 1, XFRP_FLOAT},         {"exp2", 1, 1, XFRP_FLOAT},
    {"log2", 1, 1, XFRP_FLOAT},    {"log10", 1, 1, XFRP_FLOAT},        {"radians", 1, 1, XFRP_FLOAT},
    {"degrees", 1, 1, XFRP_FLOAT}, {"step", 2, 2, XFRP_FLOAT},         {"smoothstep", 3, 3, XFRP_FLOAT},
    {"fract", 1, 1, XFRP_FLOAT},   {"mod", 2, 2, XFRP_UNTYPED},        {"sign", 1, 1, XFRP_UNTYPED},
    {"fma", 3, 3, XFRP_UNTYPED},
};

static inline const MathsFunction *maths_function(const char *name) {
    for (int k = 0; k < COUNT_OF(maths_functions); k++)
        if (strcmp(maths_functions[k].name, name) == 0) return &maths_functions[k];
    return NULL;
}

#endif
