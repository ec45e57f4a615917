#include "repl/preview/parameters.h"

#include "lang/ir/apply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A session's parameters have no places of their own, so these go by their order. Those of `main` are first.
static const Parameter *facts_of(const Script *script, int parameter) {
    return &script->program->parameters.items[parameter];
}

// False for one that a dial could not hold exactly.
static bool describe(const Binding *binding, const Parameter *facts, Dial *dial) {
    const Port *port = &facts->value;
    if (port->kind == PORT_NOTHING) return false;
    dial->kind = port->kind == PORT_COLOUR   ? DIAL_COLOUR
                 : port->kind == PORT_VECTOR ? DIAL_VECTOR
                 : port->kind == PORT_STRING ? DIAL_STRING
                                             : DIAL_NUMBER;
    dial->rows = dial->kind == DIAL_VECTOR   ? port->rows
                 : dial->kind == DIAL_COLOUR ? 3
                                             : dial->kind == DIAL_NUMBER;
    dial->columns = dial->kind == DIAL_VECTOR ? port->columns : 1;
    dial->real = port->real || dial->kind == DIAL_VECTOR, dial->wide = port->wide;
    dial->ranged = facts->ranged, dial->least = facts->least, dial->most = facts->most;
    if (dial->kind == DIAL_STRING) {
        size_t size = strlen(port->part[0].s) + 1;
        if (size > DIAL_TEXT) return false;
        memcpy(dial->initial.text, port->part[0].s, size);
    }
    for (int k = 0; k < dial->rows * dial->columns; k++) {
        Scalar part = port->part[k];
        double value = dial->initial.part[k] = dial->wide   ? part.d
                                               : dial->real ? (double)part.f
                                                            : (double)part.i;
        if (!isfinite(value) || (!dial->real && fabs(value) >= INT32_MAX)) return false;
    }
    bool binary = facts->ranged
                      ? facts->least == 0 && facts->most == 1
                      : expr_is_truth(binding->value) && (port->part[0].i == 0 || port->part[0].i == 1);
    if (dial->kind == DIAL_NUMBER && !dial->real && binary) dial->kind = DIAL_SWITCH;
    dial->value = dial->initial;
    dial_guess_ends(dial);
    return true;
}

static bool set(const Script *script, vplang_instance *instance, const Dial *dial, const DialValue *given,
                vplang_error **failure, Error *error) {
    Port port = facts_of(script, dial->parameter)->value;
    if (dial->kind == DIAL_STRING) port.part[0].s = given->text;
    for (int k = 0; k < dial->rows * dial->columns; k++)
        port.part[k] = dial->wide   ? (Scalar){.d = given->part[k]}
                       : dial->real ? scalar_float((float)given->part[k])
                                    : scalar_int((int64_t)given->part[k]);
    vplang_value *value = value_of_port(&port);
    bool done = value ? vplang_set(instance, script->entry->inputs.count + dial->parameter, value, failure) ==
                            VPLANG_OK
                      : error_set(error, "out of memory");
    vplang_value_release(value);
    return done;
}

bool parameters_find(const Script *script, vplang_instance *instance, Dials *dials, vplang_error **failure,
                     Error *error) {
    const BindingList *parameters = &script->entry->parameters;
    if (!(dials->items = calloc((size_t)parameters->count + 1, sizeof *dials->items)))
        return error_set(error, "out of memory");
    for (int k = 0; k < parameters->count; k++) {
        Dial dial = {.name = parameters->items[k].name, .parameter = k};
        if (!describe(&parameters->items[k], facts_of(script, k), &dial)) continue;
        if (!set(script, instance, &dial, &dial.value, failure, error)) return false;
        dials->items[dials->count++] = dial;
    }
    if (vplang_prepare(instance, failure) != VPLANG_OK) return false;
    for (int k = dials->count - 1; k >= 0; k--) {
        Dial *dial = &dials->items[k];
        dial->compiled = vplang_is_constant(instance, script->entry->inputs.count + dial->parameter);
        if (dial->kind <= DIAL_SWITCH && !dial->compiled) dials->chosen = k;
    }
    return true;
}

bool parameters_set(const Script *script, vplang_instance *instance, const Dials *dials,
                    const DialValue *values, vplang_error **failure, Error *error) {
    for (int k = 0; k < dials->count; k++)
        if (!set(script, instance, &dials->items[k], &values[k], failure, error)) return false;
    return vplang_prepare(instance, failure) == VPLANG_OK;
}
