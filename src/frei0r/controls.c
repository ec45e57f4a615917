#include "src/frei0r/controls.h"

#include <frei0r.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COMPONENTS = 4 };

static HostControl describe(const vplang_port *port, int number, int type, int first, int count, bool whole) {
    HostControl control = {.port = number, .type = type, .first = first, .count = count};
    snprintf(control.name, sizeof control.name, "%s%s%.*s", port->name, whole ? "" : ".", !whole,
             &"xyzw"[first]);
    if (port->ranged && type != F0R_PARAM_BOOL)
        snprintf(control.explanation, sizeof control.explanation, "%s, from %g to %g", control.name,
                 port->least, port->most);
    else
        snprintf(control.explanation, sizeof control.explanation, "%s", control.name);
    return control;
}

// Returns how many it has written.
static int describe_all(const vplang_port *port, int number, HostControl *controls) {
    const vplang_type *type = vplang_type_of(port->usual);
    if (type->kind == VPLANG_NUMBER)
        return *controls =
                   describe(port, number, port->boolean ? F0R_PARAM_BOOL : F0R_PARAM_DOUBLE, 0, 1, true),
               1;
    if (type->kind == VPLANG_COLOUR)
        return *controls = describe(port, number, F0R_PARAM_COLOR, 0, 3, true), 1;
    if (type->kind == VPLANG_STRING)
        return *controls = describe(port, number, F0R_PARAM_STRING, 0, 0, true), 1;
    if (type->rank != 1) return 0;
    // MLT has no control for frei0r's positions.
    for (int k = 0; k < type->size[0]; k++)
        controls[k] = describe(port, number, F0R_PARAM_DOUBLE, k, 1, false);
    return (int)type->size[0];
}

HostControl *host_controls_list(const vplang_program *program, int *count) {
    int ports = 0;
    while (vplang_port_at(program, ports)) ports++;
    HostControl *controls = calloc((size_t)ports * MOST_COMPONENTS + 1, sizeof *controls);
    *count = 0;
    for (int k = 0; controls && k < ports; k++) {
        const vplang_port *port = vplang_port_at(program, k);
        if (port->role == VPLANG_PARAMETER && port->usual) *count += describe_all(port, k, controls + *count);
    }
    return controls;
}

static bool is_scaled(const vplang_port *port, const HostControl *control) {
    return port->ranged && control->type != F0R_PARAM_BOOL;
}

bool host_control_default(const vplang_program *program, const HostControl *control, Setting *setting) {
    const vplang_port *port = vplang_port_at(program, control->port);
    *setting = (Setting){0};
    for (int k = 0; k < control->count; k++) {
        double number = vplang_get_double(port->usual, control->first + k);
        setting->numbers[k] = control->type == F0R_PARAM_COLOR ? (double)(float)(number / 255)
                              : is_scaled(port, control) ? (number - port->least) / (port->most - port->least)
                                                         : number;
    }
    return control->type != F0R_PARAM_STRING || (setting->text = strdup(vplang_get_string(port->usual)));
}

static double component(const vplang_port *port, const HostControl *control, double given) {
    if (control->type == F0R_PARAM_BOOL) return given >= 0.5;
    if (control->type == F0R_PARAM_COLOR) return round(255 * given);
    if (!port->ranged) return given;
    // Curves between key frames may overshoot.
    return fmin(fmax(port->least + given * (port->most - port->least), port->least), port->most);
}

// As with --set, a whole number for an integer stays one, and any other is a float.
static vplang_value *number_for(const vplang_port *port, double number) {
    const vplang_type *usual = vplang_type_of(port->usual);
    if (!usual->real && port->ranged) number = round(number);
    if (!usual->real && number == round(number) && fabs(number) < 0x1p53)
        return vplang_integer((int64_t)number);
    return usual->cell == VPLANG_FLOAT64 ? vplang_double(number) : vplang_float((float)number);
}

bool host_controls_value(const vplang_program *program, int port, const HostControl *controls,
                         const Setting *settings, int count, vplang_value **value) {
    const vplang_port *declared = vplang_port_at(program, port);
    double numbers[MOST_COMPONENTS] = {0};
    const char *text = NULL;
    bool moved = false;
    for (int k = 0; k < count; k++) {
        const HostControl *control = &controls[k];
        if (control->port != port) continue;
        moved |= settings[k].moved, text = settings[k].text;
        for (int n = 0; n < control->count; n++)
            numbers[control->first + n] = settings[k].moved
                                              ? component(declared, control, settings[k].numbers[n])
                                              : vplang_get_double(declared->usual, control->first + n);
    }
    *value = NULL;
    if (!moved) return true;
    const vplang_type *usual = vplang_type_of(declared->usual);
    float parts[] = {(float)numbers[0], (float)numbers[1], (float)numbers[2], (float)numbers[3]};
    *value = usual->kind == VPLANG_STRING   ? vplang_string(text)
             : usual->kind == VPLANG_COLOUR ? vplang_colour(parts[0], parts[1], parts[2])
             : usual->kind == VPLANG_VECTOR ? vplang_vector(parts, (int)usual->size[0], 1)
                                            : number_for(declared, numbers[0]);
    return *value;
}
