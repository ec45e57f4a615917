#include "repl/preview/controls.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 100, FEWEST_INTEGERS = 10 };

void control_guess_ends(Control *control) {
    if (control->ranged) return;
    double reach = 0, lowest = INFINITY;
    for (int k = 0; k < control->rows * control->columns; k++)
        reach = fmax(reach, 2 * fabs(control->initial.part[k])),
        lowest = fmin(lowest, control->initial.part[k]);
    reach = !control->real ? fmax(reach, FEWEST_INTEGERS) : reach > 0 ? reach : 1;
    control->least = lowest > 0 ? 0 : -reach, control->most = reach;
}

void control_clamp(Control *control) {
    for (int k = 0; k < control->rows * control->columns; k++) {
        double value = control->value.part[k];
        if (!isfinite(value)) value = control->initial.part[k];
        if (control->ranged) value = fmin(fmax(value, control->least), control->most);
        if (!control->real) value = fmin(fmax(round(value), -0x1p53), 0x1p53);
        control->value.part[k] = control->real && !control->wide ? (double)(float)value : value;
    }
}

// A power of ten: up to a hundredth of the range, or a hundredth to a tenth of the first value.
static double step_of(const Control *control) {
    double scale =
        control->ranged ? (control->most - control->least) * 10 / STEPS : fabs(control->initial.part[0]);
    return !control->real ? 1 : scale == 0 ? 0.1 : pow(10, floor(log10(scale * 1.001)) - 1);
}

void control_turn(Control *control, int direction) {
    double *value = control->value.part, initial = control->initial.part[0], step = step_of(control);
    if (!direction) control->value = control->initial;
    if (direction && control->kind == CONTROL_SWITCH) *value = direction > 0;
    if (!direction || control->kind != CONTROL_NUMBER) return;
    double steps = round((*value - initial) / step) + direction;
    *value = fabs(initial + steps * step) < step / 1000 ? 0 : initial + steps * step;
    control_clamp(control);
}

bool control_values_equal(const ControlValue *a, const ControlValue *b) {
    for (int k = 0; k < CONTROL_PARTS; k++)
        if (a->part[k] != b->part[k]) return false;
    return strcmp(a->text, b->text) == 0;
}

// The text decides the type that --set gives: a float needs its point, also when it only rounds to a whole.
static void add_number(const Control *control, double value, Text *out) {
    if (!control->real) {
        text_format(out, "%.0f", value);
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", control->wide ? DBL_DIG : FLT_DIG, value);
    text_format(out, control->wide ? "double(%s%s)" : "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
}

void control_describe(const Control *control, Text *out) {
    const double *part = control->value.part;
    text_format(out, "%s=", control->name);
    if (control->kind == CONTROL_STRING) {
        text_add(out, control->value.text);
    } else if (control->kind == CONTROL_COLOUR && !control->real &&
               fmin(fmin(part[0], part[1]), part[2]) >= 0 &&
               fmax(fmax(part[0], part[1]), part[2]) <= UINT8_MAX) {
        text_format(out, "#%02x%02x%02x", (unsigned)part[0], (unsigned)part[1], (unsigned)part[2]);
    } else if (control->rows == 1) {
        add_number(control, part[0], out);
    } else {
        if (control->kind == CONTROL_COLOUR)
            text_add(out, "rgb");
        else
            text_format(out, "%s%d", control->columns > 1 ? "mat" : "vec", control->rows);
        for (int k = 0; k < control->rows * control->columns; k++)
            text_add(out, k ? "," : "("), add_number(control, part[k], out);
        text_add(out, ")");
    }
}

static bool is_successor(const Control *control, const Control *old) {
    return strcmp(control->name, old->name) == 0 && control->rows == old->rows &&
           control->columns == old->columns && control->real == old->real &&
           control_values_equal(&control->initial, &old->initial);
}

bool controls_carry(const Controls *from, Controls *to) {
    bool changed = false;
    for (int n = 0; n < from->count; n++)
        for (int k = 0; k < to->count; k++) {
            Control *control = &to->items[k];
            if (!is_successor(control, &from->items[n])) continue;
            ControlValue before = control->value;
            control->value = from->items[n].value;
            control_clamp(control);
            changed |= !control_values_equal(&before, &control->value);
            if (n == from->chosen) to->chosen = k;
        }
    return changed;
}
