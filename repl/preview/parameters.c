#include "repl/preview/parameters.h"

#include "lang/ir/apply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A session's parameters have no places of their own, so these go by their order. Those of `main` are first.
static const Parameter *facts_of(const Script *script, int parameter) {
    return &script->program->parameters.items[parameter];
}

// False for one that a control could not hold exactly.
static bool describe(const Binding *binding, const Parameter *facts, Control *control) {
    const Port *port = &facts->value;
    if (port->kind == PORT_NOTHING) return false;
    control->kind = port->kind == PORT_COLOUR   ? CONTROL_COLOUR
                    : port->kind == PORT_VECTOR ? CONTROL_VECTOR
                    : port->kind == PORT_STRING ? CONTROL_STRING
                                                : CONTROL_NUMBER;
    control->rows = control->kind == CONTROL_VECTOR   ? port->rows
                    : control->kind == CONTROL_COLOUR ? 3
                                                      : control->kind == CONTROL_NUMBER;
    control->columns = control->kind == CONTROL_VECTOR ? port->columns : 1;
    control->real = port->real || control->kind == CONTROL_VECTOR, control->wide = port->wide;
    control->ranged = facts->ranged, control->least = facts->least, control->most = facts->most;
    if (control->kind == CONTROL_STRING) {
        size_t size = strlen(port->part[0].s) + 1;
        if (size > CONTROL_TEXT) return false;
        memcpy(control->initial.text, port->part[0].s, size);
    }
    for (int k = 0; k < control->rows * control->columns; k++) {
        Scalar part = port->part[k];
        double value = control->initial.part[k] = control->wide   ? part.d
                                                  : control->real ? (double)part.f
                                                                  : (double)part.i;
        if (!isfinite(value) || (!control->real && fabs(value) >= INT32_MAX)) return false;
    }
    bool binary = facts->ranged
                      ? facts->least == 0 && facts->most == 1
                      : expr_is_truth(binding->value) && (port->part[0].i == 0 || port->part[0].i == 1);
    if (control->kind == CONTROL_NUMBER && !control->real && binary) control->kind = CONTROL_SWITCH;
    control->value = control->initial;
    control_guess_ends(control);
    return true;
}

static bool set(const Script *script, vplang_instance *instance, const Control *control,
                const ControlValue *given, vplang_error **failure, Error *error) {
    Port port = facts_of(script, control->parameter)->value;
    if (control->kind == CONTROL_STRING) port.part[0].s = given->text;
    for (int k = 0; k < control->rows * control->columns; k++)
        port.part[k] = control->wide   ? (Scalar){.d = given->part[k]}
                       : control->real ? scalar_float((float)given->part[k])
                                       : scalar_int((int64_t)given->part[k]);
    vplang_value *value = value_of_port(&port);
    bool done = value ? vplang_set(instance, script->entry->inputs.count + control->parameter, value,
                                   failure) == VPLANG_OK
                      : error_set(error, "out of memory");
    vplang_value_release(value);
    return done;
}

bool parameters_find(const Script *script, vplang_instance *instance, Controls *controls,
                     vplang_error **failure, Error *error) {
    const BindingList *parameters = &script->entry->parameters;
    if (!(controls->items = calloc((size_t)parameters->count + 1, sizeof *controls->items)))
        return error_set(error, "out of memory");
    for (int k = 0; k < parameters->count; k++) {
        Control control = {.name = parameters->items[k].name, .parameter = k};
        if (!describe(&parameters->items[k], facts_of(script, k), &control)) continue;
        if (!set(script, instance, &control, &control.value, failure, error)) return false;
        controls->items[controls->count++] = control;
    }
    if (vplang_prepare(instance, failure) != VPLANG_OK) return false;
    for (int k = controls->count - 1; k >= 0; k--) {
        Control *control = &controls->items[k];
        control->compiled = vplang_is_constant(instance, script->entry->inputs.count + control->parameter);
        if (control->kind <= CONTROL_SWITCH && !control->compiled) controls->chosen = k;
    }
    return true;
}

bool parameters_set(const Script *script, vplang_instance *instance, const Controls *controls,
                    const ControlValue *values, vplang_error **failure, Error *error) {
    for (int k = 0; k < controls->count; k++)
        if (!set(script, instance, &controls->items[k], &values[k], failure, error)) return false;
    return vplang_prepare(instance, failure) == VPLANG_OK;
}
