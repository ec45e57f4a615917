#include "lang/lower/builtins/formulas.h"

#include "lang/lower/values/numbers.h"

// Constants have the precision of what they meet.
static Instr *with(Builder *b, Instr *x, Op op, double y) {
    return build_promoted(b, op, x, build_literal(b, (float)y, y));
}

static Instr *from(Builder *b, double x, Op op, Instr *y) {
    return build_promoted(b, op, build_literal(b, (float)x, x), y);
}

static Instr *choice(Builder *b, Instr *condition, Instr *yes, Instr *no) {
    return build_op3(b, OP_SELECT, condition, yes, no);
}

static Instr *magnitude(Builder *b, Instr *x) {
    return build_op1(b, OP_ABS, x);
}

static Instr *with_sign_of(Builder *b, Instr *x, Instr *size) {
    return choice(b, with(b, x, OP_LT, 0), build_op1(b, OP_NEGATE, size), size);
}

Instr *formula_step(Builder *b, Op op, Instr *const *args, int count) {
    return choice(b, build_promoted(b, op, args[count - 1], args[0]), build_float(b, 0), build_float(b, 1));
}

Instr *formula_smoothstep(Builder *b, Op op, Instr *const *args, int count) {
    Instr *along = build_as_real(b, build_promoted(b, OP_SUB, args[count - 1], args[0]));
    Instr *t = build_promoted(b, op, along, build_promoted(b, OP_SUB, args[1], args[0]));
    t = with(b, with(b, t, OP_MAX, 0), OP_MIN, 1);
    Instr *square = build_op2(b, OP_MUL, t, t);
    return build_op2(b, OP_MUL, square, from(b, 3, OP_SUB, with(b, t, OP_MUL, 2)));
}

Instr *formula_fract(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = build_as_real(b, args[count - 1]);
    return build_op2(b, OP_SUB, x, build_op1(b, op, x));
}

Instr *formula_mod(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = args[0], *y = args[count - 1];
    if (x->type != TYPE_INT || y->type != TYPE_INT) {
        Instr *times = build_op1(b, OP_FLOOR, build_promoted(b, OP_DIV, x, y));
        return build_promoted(b, OP_SUB, x, build_promoted(b, OP_MUL, y, times));
    }
    Instr *rest = build_op2(b, op, x, y), *zero = build_int(b, 0);
    Instr *opposed = build_op2(b, OP_LT, build_op2(b, OP_XOR, rest, y), zero);
    opposed = build_op2(b, OP_AND, opposed, build_op2(b, OP_NE, rest, zero));
    return choice(b, opposed, build_op2(b, OP_ADD, rest, y), rest);
}

Instr *formula_sign(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = args[count - 1], *zero = build_int(b, 0), *above = build_promoted(b, op, zero, x);
    Instr *sign = build_op2(b, OP_SUB, above, build_promoted(b, op, x, zero));
    return build_as(b, x->type, sign);
}

Instr *formula_fma(Builder *b, Op op, Instr *const *args, int count) {
    return build_promoted(b, op, build_promoted(b, OP_MUL, args[0], args[1]), args[count - 1]);
}

Instr *formula_angle(Builder *b, Op op, Instr *const *args, int count) {
    return with(b, args[count - 1], op, 0.017453292519943295);
}

// The factors keep the digits that 1 - x * x would lose near 1.
Instr *formula_arc(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = build_as_real(b, args[count - 1]), *below = from(b, 1, OP_SUB, x);
    Instr *other = build_op1(b, OP_SQRT, build_op2(b, OP_MUL, below, from(b, 1, OP_ADD, x)));
    return op == OP_SIN ? build_op2(b, OP_ATAN2, x, other) : build_op2(b, OP_ATAN2, other, x);
}

Instr *formula_atan(Builder *b, Op op, Instr *const *args, int count) {
    return build_promoted(b, op, build_as_real(b, args[0]), count == 2 ? args[1] : build_float(b, 1));
}

// Taylor's series, for |x| up to 1, where the exponentials would cancel.
static Instr *small_sinh(Builder *b, Instr *x) {
    Instr *z = build_op2(b, OP_MUL, x, x), *tail = NULL;
    int last = x->type == TYPE_DOUBLE ? 19 : 9;
    double factorial = 1;
    for (int k = 2; k <= last; k++) factorial *= k;
    for (int k = last; k > 1; factorial /= k * (k - 1), k -= 2)
        tail = tail ? build_op2(b, OP_MUL, z, with(b, tail, OP_ADD, 1 / factorial))
                    : with(b, z, OP_MUL, 1 / factorial);
    return build_op2(b, OP_ADD, x, build_op2(b, OP_MUL, x, tail));
}

// Near the largest float, the exponential would overflow before it is halved, so its root is squared.
Instr *formula_hyperbolic(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = build_as_real(b, args[count - 1]), *size = magnitude(b, x),
          *huge = from(b, x->type == TYPE_DOUBLE ? 709 : 88, OP_LT, size);
    Instr *power = build_op1(b, OP_EXP, choice(b, huge, with(b, size, OP_MUL, 0.5), size));
    Instr *half = with(b, power, OP_MUL, 0.5);
    Instr *both = build_op2(b, op == OP_SIN ? OP_SUB : OP_ADD, half, from(b, 0.5, OP_DIV, power));
    Instr *result = choice(b, huge, build_op2(b, OP_MUL, half, power), both);
    if (op == OP_COS) return result;
    result = with_sign_of(b, x, result);
    Instr *small = small_sinh(b, x);
    return choice(b, with(b, size, OP_LT, 1), small, result);
}

Instr *formula_tanh(Builder *b, Op op, Instr *const *args, int count) {
    Instr *x = build_as_real(b, args[count - 1]), *size = magnitude(b, x), *sinh = small_sinh(b, x);
    Instr *cosh = build_op1(b, OP_SQRT, with(b, build_op2(b, OP_MUL, sinh, sinh), OP_ADD, 1));
    Instr *power = build_op1(b, op, with(b, size, OP_MUL, 2));
    Instr *large = with_sign_of(b, x, from(b, 1, OP_SUB, from(b, 2, OP_DIV, with(b, power, OP_ADD, 1))));
    Instr *small = build_op2(b, OP_DIV, sinh, cosh);
    return choice(b, with(b, size, OP_LT, 1), small, large);
}

Instr *formula_exp2(Builder *b, Op op, Instr *const *args, int count) {
    return from(b, 2, op, args[count - 1]);
}

// A result that is next to a whole number becomes it, so that the base's own powers come out exact.
static Instr *scaled_logarithm(Builder *b, Op op, Instr *x, double scale) {
    double unit = x->type == TYPE_DOUBLE ? 0x1p-52 : 0x1p-23;
    Instr *result = with(b, build_op1(b, op, build_as_real(b, x)), OP_MUL, scale);
    Instr *nearest = build_op1(b, OP_FLOOR, with(b, result, OP_ADD, 0.5));
    Instr *gap = magnitude(b, build_op2(b, OP_SUB, result, nearest));
    return choice(b, build_op2(b, OP_LE, gap, with(b, magnitude(b, nearest), OP_MUL, unit)), nearest, result);
}

Instr *formula_log2(Builder *b, Op op, Instr *const *args, int count) {
    return scaled_logarithm(b, op, args[count - 1], 1.4426950408889634);
}

Instr *formula_log10(Builder *b, Op op, Instr *const *args, int count) {
    return scaled_logarithm(b, op, args[count - 1], 0.4342944819032518);
}
