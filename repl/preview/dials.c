#include "repl/preview/dials.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 100, FEWEST_INTEGERS = 10 };

void dial_guess_ends(Dial *dial) {
    if (dial->ranged) return;
    double reach = 0, lowest = INFINITY;
    for (int k = 0; k < dial->rows * dial->columns; k++)
        reach = fmax(reach, 2 * fabs(dial->initial.part[k])), lowest = fmin(lowest, dial->initial.part[k]);
    reach = !dial->real ? fmax(reach, FEWEST_INTEGERS) : reach > 0 ? reach : 1;
    dial->least = lowest > 0 ? 0 : -reach, dial->most = reach;
}

void dial_clamp(Dial *dial) {
    for (int k = 0; k < dial->rows * dial->columns; k++) {
        double value = dial->value.part[k];
        if (!isfinite(value)) value = dial->initial.part[k];
        if (dial->ranged) value = fmin(fmax(value, dial->least), dial->most);
        if (!dial->real) value = fmin(fmax(round(value), -0x1p53), 0x1p53);
        dial->value.part[k] = dial->real && !dial->wide ? (double)(float)value : value;
    }
}

// A power of ten: up to a hundredth of the range, or a hundredth to a tenth of the first value.
static double step_of(const Dial *dial) {
    double scale = dial->ranged ? (dial->most - dial->least) * 10 / STEPS : fabs(dial->initial.part[0]);
    return !dial->real ? 1 : scale == 0 ? 0.1 : pow(10, floor(log10(scale * 1.001)) - 1);
}

void dial_turn(Dial *dial, int direction) {
    double *value = dial->value.part, initial = dial->initial.part[0], step = step_of(dial);
    if (!direction) dial->value = dial->initial;
    if (direction && dial->kind == DIAL_SWITCH) *value = direction > 0;
    if (!direction || dial->kind != DIAL_NUMBER) return;
    double steps = round((*value - initial) / step) + direction;
    *value = fabs(initial + steps * step) < step / 1000 ? 0 : initial + steps * step;
    dial_clamp(dial);
}

bool dial_values_equal(const DialValue *a, const DialValue *b) {
    for (int k = 0; k < DIAL_PARTS; k++)
        if (a->part[k] != b->part[k]) return false;
    return strcmp(a->text, b->text) == 0;
}

static void add_number(const Dial *dial, double value, Text *out) {
    text_format(out, dial->real ? "%g" : "%.0f", value);
    if (dial->real && value == round(value) && fabs(value) < 1e6) text_add(out, ".0");
}

void dial_describe(const Dial *dial, Text *out) {
    const double *part = dial->value.part;
    text_format(out, "%s=", dial->name);
    if (dial->kind == DIAL_STRING) {
        text_add(out, dial->value.text);
    } else if (dial->kind == DIAL_COLOUR && !dial->real && fmin(fmin(part[0], part[1]), part[2]) >= 0 &&
               fmax(fmax(part[0], part[1]), part[2]) <= UINT8_MAX) {
        text_format(out, "#%02x%02x%02x", (unsigned)part[0], (unsigned)part[1], (unsigned)part[2]);
    } else if (dial->rows == 1) {
        add_number(dial, part[0], out);
    } else {
        if (dial->kind == DIAL_COLOUR)
            text_add(out, "rgb");
        else
            text_format(out, "%s%d", dial->columns > 1 ? "mat" : "vec", dial->rows);
        for (int k = 0; k < dial->rows * dial->columns; k++)
            text_add(out, k ? "," : "("), add_number(dial, part[k], out);
        text_add(out, ")");
    }
}

static bool is_successor(const Dial *dial, const Dial *old) {
    return strcmp(dial->name, old->name) == 0 && dial->rows == old->rows && dial->columns == old->columns &&
           dial->real == old->real && dial_values_equal(&dial->initial, &old->initial);
}

bool dials_carry(const Dials *from, Dials *to) {
    bool changed = false;
    for (int n = 0; n < from->count; n++)
        for (int k = 0; k < to->count; k++) {
            Dial *dial = &to->items[k];
            if (!is_successor(dial, &from->items[n])) continue;
            DialValue before = dial->value;
            dial->value = from->items[n].value;
            dial_clamp(dial);
            changed |= !dial_values_equal(&before, &dial->value);
            if (n == from->chosen) to->chosen = k;
        }
    return changed;
}
