// Estimates a constant power, for pass_near. For x = m * 2^(8 * high + low), x^y is a polynomial in m times
// an entry for `high` and one for `low`. Each table has eight, so it fits in a register.
//
//     pow(0.375, 0.5) = sqrt(1.5) * 2^(-2 * 0.5)    ->    polynomial(0.5) * lows[5] * highs[7]
#include "lang/loop/vector/powers.h"

#include "lang/ir/apply.h"
#include "lang/loop/vector/lanes.h"

#include <math.h>

enum {
    ENTRIES = 8,
    FRACTION_BITS = 23,
    EXPONENT_BIAS = 127,
    LEAST_DEGREE = 3,
    MOST_DEGREE = 10,
    CHECKS = 256
};
// The rest of vp_near_pow_error is for rounding, and for the x that are too small for the tables.
static const double tolerance = 8e-7;

// Interpolates (1 + u)^y at Chebyshev's nodes between 0 and 1, and returns the greatest relative error.
static double fit(double y, int degree, double *terms) {
    double nodes[MOST_DEGREE + 1], worst = 0;
    for (int k = 0; k <= degree; k++) {
        nodes[k] = (1 + cos(M_PI * (k + 0.5) / (degree + 1))) / 2;
        terms[k] = pow(1 + nodes[k], y);
    }
    // Newton's divided differences, and then his form multiplied out.
    for (int order = 1; order <= degree; order++)
        for (int k = degree; k >= order; k--)
            terms[k] = (terms[k] - terms[k - 1]) / (nodes[k] - nodes[k - order]);
    for (int n = degree - 1; n >= 0; n--)
        for (int k = n; k < degree; k++) terms[k] -= nodes[n] * terms[k + 1];
    for (int n = 0; n <= CHECKS; n++) {
        double u = (double)n / CHECKS, sum = 0;
        for (int k = degree; k >= 0; k--) sum = sum * u + terms[k];
        worst = fmax(worst, fabs(sum / pow(1 + u, y) - 1));
    }
    return worst;
}

// Products of denormals are slow, and these are far below the error.
static float flushed(double value) {
    return fabs(value) < 1e-30 ? 0 : (float)value;
}

static Node *entry(const Vectoriser *v, const double *values, Node *x, int shift) {
    uint32_t *words = ARENA_ARRAY(v->nest->arena, uint32_t, 2 * ENTRIES);
    for (int k = 0; k < 2 * ENTRIES; k++) words[k] = vp_bits(flushed(values[k % ENTRIES]));
    Node table = {.kind = NODE_TABLE, .type = TYPE_INT, .imm.i = INT64_C(2) * ENTRIES, .words = words};
    return vector_op(v, VECTOR_EIGHT, LANE_U32, node_share(v->nest, table, false),
                     vector_shift(v, VECTOR_SHR_BY, LANE_U32, x, shift));
}

// The even terms of a polynomial. With the odd ones apart, the chain of operations is half as long.
static Node *every_other(const Vectoriser *v, const double *terms, int degree, Node *square) {
    int k = degree / 2 * 2;
    Node *sum = vector_float(v, flushed(terms[k]));
    while ((k -= 2) >= 0)
        sum = vector_op3(v, VECTOR_MULTIPLY_ADD, LANE_F32, sum, square, vector_float(v, flushed(terms[k])));
    return sum;
}

Node *near_power_lanes(Vectoriser *v, const Instr *power, Node *x) {
    double y = power->args[1]->imm.f, terms[MOST_DEGREE + 1], lows[ENTRIES], highs[ENTRIES];
    int degree = LEAST_DEGREE, top = (ilogbf(power->args[2]->imm.f) + EXPONENT_BIAS) / ENTRIES;
    while (fit(y, degree, terms) > tolerance && degree < MOST_DEGREE) degree++;
    for (int k = 0; k < ENTRIES; k++) {
        lows[k] = exp2(y * k);
        // The table goes round, so that three bits of the exponent are its index.
        highs[k] = exp2(y * (ENTRIES * (top - (top + ENTRIES - k) % ENTRIES) - EXPONENT_BIAS));
    }
    float least = (float)exp2(ENTRIES * (top - ENTRIES + 1) - EXPONENT_BIAS);
    x = vector_op(v, VECTOR_MAX, LANE_F32, vector_float(v, least), x);
    Node *one = vector_float(v, 1),
         *fraction = vector_bits(v, VECTOR_AND, x, vector_int(v, 4, (1 << FRACTION_BITS) - 1));
    Node *u = vector_op(v, VECTOR_SUB, LANE_F32, vector_bits(v, VECTOR_OR, fraction, one), one);
    Node *square = vector_op(v, VECTOR_MUL, LANE_F32, u, u);
    Node *sum = vector_op3(v, VECTOR_MULTIPLY_ADD, LANE_F32, every_other(v, terms + 1, degree - 1, square), u,
                           every_other(v, terms, degree, square));
    Node *scale = vector_op(v, VECTOR_MUL, LANE_F32, entry(v, lows, x, FRACTION_BITS),
                            entry(v, highs, x, FRACTION_BITS + 3));
    return vector_op(v, VECTOR_MUL, LANE_F32, sum, scale);
}
