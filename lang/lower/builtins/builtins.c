#include "lang/lower/builtins/builtins.h"

#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/wholes.h"
#include "lang/lower/builtins/formulas.h"
#include "lang/lower/builtins/geometry.h"
#include "lang/lower/builtins/rows.h"
#include "lang/lower/builtins/topics.h"
#include "lang/lower/builtins/words.h"
#include "lang/lower/clips.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <limits.h>
#include <string.h>

enum {
    REDUCES = 1,           // given one image or array, it folds the cells with its `op`
    AVERAGES = 2,          // and divides by their count
    NO_WHOLES = 4,         // it is not applied cell by cell to an image or an array
    READS_CELLS = 8,       // of an image or an array that it is given
    GIVES_NUMBERS = 16,    // applied to an image, it makes an array
    KEEPS_FLOATS = 32,     // a vector's components stay floats, however large they are
    LOWERS_ARGUMENTS = 64, // `lower` gets only their syntax
    GIVES_NOTHING = 128,
};

typedef struct Builtin Builtin;
struct Builtin {
    const char *name, *parameters;
    int least, most; // arguments
    // `each` works on numbers, and on other values component by component; `lower` takes them as they are.
    // A function with neither only reduces.
    Formula *each;
    Value (*lower)(Lowerer *l, const BuiltinCall *call);
    Op op;
    unsigned flags;
    const char *help;
};

static Instr *keeping_type(Builder *b, Op op, Instr *const *args, int count) {
    Instr *result = count == 1 ? build_op1(b, op, args[0]) : args[0];
    for (int k = 1; k < count; k++) result = build_promoted(b, op, result, args[k]);
    return result;
}

static Instr *on_floats(Builder *b, Op op, Instr *const *args, int count) {
    if (op == OP_TO_FLOAT || op == OP_TO_DOUBLE)
        return build_as(b, op == OP_TO_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE, args[0]);
    Instr *first = args[count - 1]->type == TYPE_DOUBLE ? args[0] : build_as_real(b, args[0]);
    return count == 1 ? build_op1(b, op, first) : build_promoted(b, op, first, args[1]);
}

static Instr *to_integer(Builder *b, Op op, Instr *const *args, int count) {
    (void)count;
    return build_as_int(b,
                        args[0]->type == TYPE_INT || op == OP_TO_INT ? args[0] : build_op1(b, op, args[0]));
}

// Adding a half before rounding down would be wrong where the sum itself rounds.
static Instr *round_half_up(Builder *b, Op op, Instr *const *args, int count) {
    if (args[0]->type == TYPE_INT) return args[0];
    Instr *floored = on_floats(b, op, args, count), *fraction = build_promoted(b, OP_SUB, args[0], floored);
    Instr *up = build_promoted(b, OP_LE, build_float(b, 0.5F), fraction);
    return build_promoted(b, OP_ADD, build_as_int(b, floored), up);
}

static Instr *clamp(Builder *b, Op op, Instr *const *args, int count) {
    return build_promoted(b, op, build_promoted(b, OP_MAX, args[0], args[1]), args[count - 1]);
}

static Instr *mix(Builder *b, Op op, Instr *const *args, int count) {
    Instr *distance = build_promoted(b, OP_SUB, args[1], args[0]);
    return build_promoted(b, op, args[0], build_promoted(b, OP_MUL, distance, args[count - 1]));
}

static bool all_numbers(Lowerer *l, const Value *args, int count, Span span) {
    for (int k = 0; k < count; k++)
        if (!value_expect(l, args[k], KIND_NUMBER, span)) return false;
    return true;
}

static Value rgb(Lowerer *l, const BuiltinCall *call) {
    const Value *args = call->args;
    if (!all_numbers(l, args, call->count, call->span)) return no_value;
    return value_colour(l, args[0].part[0], args[1].part[0], args[2].part[0]);
}

static Value sample(Lowerer *l, const BuiltinCall *call) {
    const Value *args = call->args;
    bool plane = args->type.kind == KIND_ARRAY && (args->type.rank == 2 || !args->type.rank);
    if (args->type.kind == KIND_ARRAY && !plane)
        return lower_error(l, call->span,
                           "'sample' reads an image or a 2-D array, but '%s' has %d dimension%s",
                           args->symbol->name, args->type.rank, args->type.rank == 1 ? "" : "s");
    if (!plane && !value_expect(l, args[0], KIND_IMAGE, call->span)) return no_value;
    if (call->count == 2 && args[1].type.kind == KIND_VECTOR && type_components(args[1].type) == 2)
        return image_sample(l, args->symbol, args[1].part[0], args[1].part[1]);
    if (call->count == 2 && args[1].type.kind != KIND_NONE)
        return lower_error(l, call->span, "'sample' takes a position as x and y or as a vec2, not as %s",
                           type_phrase(l, args[1].type));
    if (!all_numbers(l, args + 1, call->count - 1, call->span)) return no_value;
    return image_sample(l, args->symbol, args[1].part[0], args[2].part[0]);
}

// A float that is a whole number is the same key as that integer.
static Instr *random_key(Builder *b, Instr *number) {
    if (number->type == TYPE_INT) return number;
    Instr *floored = build_op1(b, OP_FLOOR, number), *fraction = build_promoted(b, OP_SUB, number, floored);
    Instr *digits = build_as_int(b, build_promoted(b, OP_MUL, fraction, build_float(b, 0x1p62F)));
    return build_promoted(b, OP_XOR, digits, build_as_int(b, floored));
}

static Instr *hash_keys(Builder *b, Op op, Instr *const *args, int count) {
    Instr *state = build_int(b, 0);
    for (int k = 0; k < count; k++) state = build_op2(b, op, state, random_key(b, args[k]));
    return build_op1(b, OP_UNIT, state);
}

static Value random_number(Lowerer *l, const BuiltinCall *call) {
    InstrList keys = {0};
    for (const Value *key = call->args; key < call->args + call->count; key++) {
        if (!value_expect_components(l, *key, call->span)) return no_value;
        for (int n = 0; n < type_components(key->type); n++) VECTOR_PUSH(l->arena, keys, key->part[n]);
    }
    return value_number(hash_keys(&l->b, OP_HASH, keys.items, keys.count));
}

static const Builtin builtins[] = {
    {"abs", "x", 1, 1, keeping_type, NULL, OP_ABS, 0, "The magnitude of x."},
    {"min", "a, b, ...", 1, INT_MAX, keeping_type, NULL, OP_MIN, REDUCES,
     "The smallest of the values, or of the cells of one image or array. A NaN after the first is ignored."},
    {"max", "a, b, ...", 1, INT_MAX, keeping_type, NULL, OP_MAX, REDUCES,
     "The largest of the values, or of the cells of one image or array. A NaN after the first is ignored."},
    {"sum", "whole", 1, 1, NULL, NULL, OP_ADD, REDUCES, "The sum of the cells of an image or an array."},
    {"mean", "whole", 1, 1, NULL, NULL, OP_ADD, REDUCES | AVERAGES,
     "The mean of the cells of an image or an array."},
    {"clamp", "x, low, high", 3, 3, clamp, NULL, OP_MIN, 0, "x, held between low and high."},
    {"mix", "a, b, t", 3, 3, mix, NULL, OP_ADD, 0, "The blend that is a at t = 0 and b at t = 1."},
    {"floor", "x", 1, 1, to_integer, NULL, OP_FLOOR, KEEPS_FLOATS,
     "The largest integer that is not above x."},
    {"ceil", "x", 1, 1, to_integer, NULL, OP_CEIL, KEEPS_FLOATS, "The smallest integer that is not below x."},
    {"round", "x", 1, 1, round_half_up, NULL, OP_FLOOR, 0, "The nearest integer; halves go up."},
    {"int", "x", 1, 1, to_integer, NULL, OP_TO_INT, 0, "x as an integer, cut toward zero."},
    {"float", "x", 1, 1, on_floats, NULL, OP_TO_FLOAT, 0, "x as a float."},
    {"double", "x", 1, 1, on_floats, NULL, OP_TO_DOUBLE, 0, "x as a 64-bit float."},
    {"sqrt", "x", 1, 1, on_floats, NULL, OP_SQRT, 0, "The square root of x."},
    {"pow", "x, y", 2, 2, on_floats, NULL, OP_POW, 0, "x to the power y."},
    {"exp", "x", 1, 1, on_floats, NULL, OP_EXP, 0, "e to the power x."},
    {"log", "x", 1, 1, on_floats, NULL, OP_LOG, 0, "The natural logarithm of x."},
    {"sin", "radians", 1, 1, on_floats, NULL, OP_SIN, 0, "The sine of an angle."},
    {"cos", "radians", 1, 1, on_floats, NULL, OP_COS, 0, "The cosine of an angle."},
    {"tan", "radians", 1, 1, on_floats, NULL, OP_TAN, 0, "The tangent of an angle."},
    {"atan2", "y, x", 2, 2, on_floats, NULL, OP_ATAN2, 0,
     "The angle of the point (x, y) in radians, from -PI to PI."},
    {"hypot", "x, y", 2, 2, on_floats, NULL, OP_HYPOT, 0, "The distance from the origin to (x, y)."},
    {"asin", "x", 1, 1, formula_arc, NULL, OP_SIN, 0, "The angle whose sine is x, in radians."},
    {"acos", "x", 1, 1, formula_arc, NULL, OP_COS, 0, "The angle whose cosine is x, in radians."},
    {"atan", "y, x = 1", 1, 2, formula_atan, NULL, OP_ATAN2, 0,
     "The angle whose tangent is y / x, in radians."},
    {"sinh", "x", 1, 1, formula_hyperbolic, NULL, OP_SIN, 0, "The hyperbolic sine of x."},
    {"cosh", "x", 1, 1, formula_hyperbolic, NULL, OP_COS, 0, "The hyperbolic cosine of x."},
    {"tanh", "x", 1, 1, formula_tanh, NULL, OP_EXP, 0, "The hyperbolic tangent of x."},
    {"exp2", "x", 1, 1, formula_exp2, NULL, OP_POW, 0, "2 to the power x."},
    {"log2", "x", 1, 1, formula_log2, NULL, OP_LOG, 0, "The logarithm of x to base 2."},
    {"log10", "x", 1, 1, formula_log10, NULL, OP_LOG, 0, "The logarithm of x to base 10."},
    {"radians", "degrees", 1, 1, formula_angle, NULL, OP_MUL, 0, "An angle in radians."},
    {"degrees", "radians", 1, 1, formula_angle, NULL, OP_DIV, 0, "An angle in degrees."},
    {"step", "edge, x", 2, 2, formula_step, NULL, OP_LT, 0,
     "0.0 where x is below the edge, and otherwise 1.0."},
    {"smoothstep", "low, high, x", 3, 3, formula_smoothstep, NULL, OP_DIV, 0,
     "A smooth rise from 0 at low to 1 at high."},
    {"fract", "x", 1, 1, formula_fract, NULL, OP_FLOOR, 0, "x - floor(x)."},
    {"mod", "x, y", 2, 2, formula_mod, NULL, OP_MOD, 0, "x - y * floor(x / y), which has the sign of y."},
    {"sign", "x", 1, 1, formula_sign, NULL, OP_LT, 0, "The sign of x: -1, 0 or 1."},
    {"fma", "a, b, c", 3, 3, formula_fma, NULL, OP_ADD, 0, "a * b + c, rounded twice."},
    {"vec2", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A vector of 2 floats, from numbers, colours and vectors. One number fills it."},
    {"vec3", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A vector of 3 floats, from numbers, colours and vectors. One number fills it."},
    {"vec4", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A vector of 4 floats, from numbers, colours and vectors. One number fills it."},
    {"mat2", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A 2x2 matrix, column by column. One number fills the diagonal."},
    {"mat3", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A 3x3 matrix, column by column. One number fills the diagonal."},
    {"mat4", "components...", 1, INT_MAX, NULL, geometry_construct, OP_CONST, GIVES_NUMBERS,
     "A 4x4 matrix, column by column. One number fills the diagonal."},
    {"dot", "a, b", 2, 2, NULL, geometry_dot, OP_CONST, GIVES_NUMBERS,
     "The sum of the products of the components."},
    {"cross", "a, b", 2, 2, NULL, geometry_cross, OP_CONST, 0, "The cross product of two vec3s."},
    {"length", "v", 1, 1, NULL, geometry_length, OP_CONST, GIVES_NUMBERS, "The length of a vector."},
    {"distance", "a, b", 2, 2, NULL, geometry_distance, OP_CONST, GIVES_NUMBERS, "The length of a - b."},
    {"normalize", "v", 1, 1, NULL, geometry_normalize, OP_CONST, 0, "The vector over its length."},
    {"reflect", "ray, normal", 2, 2, NULL, geometry_reflect, OP_CONST, 0,
     "The ray, mirrored in a surface with this unit normal."},
    {"refract", "ray, normal, ratio", 3, 3, NULL, geometry_refract, OP_CONST, 0,
     "The unit ray, bent by this ratio of refractive indexes; 0 where it is wholly reflected."},
    {"transpose", "m", 1, 1, NULL, geometry_transpose, OP_CONST, 0, "The matrix with its rows as columns."},
    {"determinant", "m", 1, 1, NULL, geometry_determinant, OP_CONST, 0, "The determinant of a matrix."},
    {"inverse", "m", 1, 1, NULL, geometry_inverse, OP_CONST, 0, "The inverse of a matrix."},
    {"rgb", "r, g, b", 3, 3, NULL, rgb, OP_CONST, 0, "The colour with these channels, each from 0 to 255."},
    {"sample", "img, x, y", 2, 3, NULL, sample, OP_CONST, NO_WHOLES | READS_CELLS,
     "A bilinear read of an image or a 2-D array; whole numbers are pixel centres. A vec2 may stand for x "
     "and y."},
    {"random", "key, ...", 1, INT_MAX, hash_keys, random_number, OP_HASH, 0,
     "A float from 0 up to 1 that depends only on the keys, as in random(p.x, p.y, FRAME)."},
    {"print", "values...", 0, INT_MAX, NULL, words_lower_print, OP_CONST, NO_WHOLES | GIVES_NOTHING,
     "Writes the values as one line, with spaces between."},
    {"format", "text, values...", 1, INT_MAX, NULL, words_lower_format, OP_CONST, NO_WHOLES,
     "A string with the values in it, by printf's %d %x %f %e %g and %s."},
    {"emit", "table, name = value, ...", 2, INT_MAX, NULL, rows_lower_emit, OP_CONST,
     NO_WHOLES | GIVES_NOTHING | LOWERS_ARGUMENTS, "Adds a row to a table."},
    {"drop", "", 0, 0, NULL, lower_drop, OP_CONST, NO_WHOLES | GIVES_NOTHING,
     "Leaves this frame out of the output. The others keep their times."},
    {"fail", "values...", 1, INT_MAX, NULL, words_lower_fail, OP_CONST, NO_WHOLES | GIVES_NOTHING,
     "Stops the script, with the values as its message."},
};

static const Builtin *find(const char *name) {
    for (int k = 0; k < COUNT_OF(builtins); k++)
        if (strcmp(builtins[k].name, name) == 0) return &builtins[k];
    return NULL;
}

bool builtin_exists(const char *name) {
    return find(name) != NULL;
}

static bool reduces(const Builtin *builtin, int count) {
    return count == 1 && builtin->flags & REDUCES;
}

bool builtin_reads_cells(const Expr *call) {
    const Builtin *builtin = find(call->name);
    return builtin && (builtin->flags & READS_CELLS || reduces(builtin, call->items.count));
}

bool builtin_gives_nothing(const char *name) {
    const Builtin *builtin = find(name);
    return builtin && builtin->flags & GIVES_NOTHING;
}

bool builtin_topic(int index, Topic *topic) {
    if (index >= COUNT_OF(builtins)) return false;
    *topic = (Topic){builtins[index].name, builtins[index].parameters, builtins[index].help};
    return true;
}

void builtin_suggest(Suggestion *suggestion) {
    for (int k = 0; k < COUNT_OF(builtins); k++) suggestion_offer(suggestion, builtins[k].name);
}

Instr *build_builtin(Builder *b, const char *name, Instr *const *args, int count) {
    const Builtin *builtin = find(name);
    return builtin->each(b, builtin->op, args, count);
}

static Value apply_to_components(Lowerer *l, const Builtin *builtin, const BuiltinCall *call) {
    Type type = values_agree(l, call->name, call->args, call->count, call->span);
    if (type.kind == KIND_NONE) return no_value;
    if (builtin->op == OP_TO_DOUBLE && type.kind != KIND_NUMBER)
        return lower_error(l, call->span, "'double' takes a number; the components of %s are floats",
                           type_phrase(l, type));
    bool stays_float = type.kind == KIND_VECTOR && builtin->flags & KEEPS_FLOATS;
    Instr **numbers = ARENA_ARRAY(l->arena, Instr *, call->count), *result[MOST_PARTS] = {0};
    for (int n = 0; n < type_components(type); n++) {
        for (int k = 0; k < call->count; k++) numbers[k] = value_component(&call->args[k], n);
        result[n] = (stays_float ? on_floats : builtin->each)(&l->b, builtin->op, numbers, call->count);
    }
    return value_of_components(l, type, result);
}

static Value apply(Lowerer *l, const Whole *whole, const Value *args) {
    const Expr *call = whole->expr;
    const Builtin *builtin = find(call->name);
    const BuiltinCall given = {call->name, args, whole->count, call->span, call};
    if (builtin->lower) return builtin->lower(l, &given);
    for (int k = 0; k < given.count; k++)
        if (!value_expect_components(l, args[k], call->items.items[k]->span)) return no_value;
    return apply_to_components(l, builtin, &given);
}

static Value reduce(Lowerer *l, const Builtin *builtin, const Value *value, Span span) {
    if (value_is_whole(*value)) return whole_reduce(l, value, builtin->op, builtin->flags & AVERAGES, span);
    if (value->type.kind == KIND_NONE) return no_value;
    return lower_error(l, span,
                       "'%s' is called as %s(%s), but is given 1 argument, which is no image or array",
                       builtin->name, builtin->name, builtin->parameters);
}

Value lower_builtin(Lowerer *l, const Expr *call) {
    const Builtin *builtin = find(call->name);
    int count = call->items.count;
    Value *args = ARENA_ARRAY(l->arena, Value, count);
    bool maths = !(builtin->flags & NO_WHOLES), wholes = false;
    for (int k = 0; k < count && !(builtin->flags & LOWERS_ARGUMENTS); k++) {
        args[k] = (maths ? lower_operand : lower_expr)(l, call->items.items[k]);
        wholes |= maths && value_is_whole(args[k]);
        for (int later = k + 1; later < count && maths && value_is_whole(args[k]); later++)
            whole_protect(l, &args[k], call->items.items[later]);
    }
    if (count < builtin->least || count > builtin->most)
        return lower_error(l, call->span, "'%s' is called as %s(%s), but is given %d argument%s", call->name,
                           call->name, builtin->parameters, count, count == 1 ? "" : "s");
    if (reduces(builtin, count)) return reduce(l, builtin, args, call->span);
    const Whole whole = {apply, call,       args,
                         count, call->span, .gives_numbers = builtin->flags & GIVES_NUMBERS};
    return wholes ? whole_defer(l, whole) : apply(l, &whole, args);
}
