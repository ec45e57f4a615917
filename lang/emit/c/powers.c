// The constants with which vp_near_powers raises a strip to one power. For x = m * 2^(8 * high + low), that
// is a polynomial in m times an entry for `high` and one for `low`. Each table has eight, so it fits in a
// register.
#include "lang/emit/c/stages.h"

#include <math.h>

enum { ENTRIES = 8, EXPONENT_BIAS = 127, LEAST_DEGREE = 3, MOST_DEGREE = 10, CHECKS = 256 };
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
static void emit_constant(Emitter *e, double value) {
    text_format(e->out, " %aF,", fabs(value) < 1e-30 ? 0.0 : (double)(float)value);
}

void emit_near_powers(Emitter *e, const Instr *power, const char *from, const char *to) {
    double y = power->args[1]->imm.f, terms[MOST_DEGREE + 1];
    int degree = LEAST_DEGREE, top = (ilogbf(power->args[2]->imm.f) + EXPONENT_BIAS) / ENTRIES;
    while (fit(y, degree, terms) > tolerance && degree < MOST_DEGREE) degree++;
    int lowest = top - ENTRIES + 1;
    emit_line(e, "static const float terms%d[] = {", number_of(power));
    for (int low = 0; low < ENTRIES; low++) emit_constant(e, exp2(y * low));
    // The table of `high` goes round, so that three bits of the exponent are its index.
    for (int k = 0; k < ENTRIES; k++)
        emit_constant(e, exp2(y * (ENTRIES * (top - (top + ENTRIES - k) % ENTRIES) - EXPONENT_BIAS)));
    for (int k = 0; k <= degree; k++) emit_constant(e, terms[k]);
    emit_line(e, "};");
    emit_line(e, "vp_near_powers(%s, %s, lanes, terms%d, %d, %aF);", to, from, number_of(power), degree,
              exp2(ENTRIES * lowest - EXPONENT_BIAS));
}
