// A script's parameters as a frei0r host's controls.
#ifndef VPI_SRC_FREI0R_CONTROLS_H
#define VPI_SRC_FREI0R_CONTROLS_H

#include "rt/api/vplang.h"

typedef struct {
    int port;
    int type;         // F0R_PARAM_BOOL and so on
    int first, count; // which components of the parameter it has
    char name[96], explanation[96];
} HostControl;

// As the host has it: numbers that are from 0 to 1 over a range or a channel, or a string to free.
typedef struct {
    double numbers[3];
    char *text;
    bool moved; // from its default
} Setting;

// To free; NULL when memory runs out. A matrix has no control, nor has a default that is not a constant.
HostControl *host_controls_list(const vplang_program *program, int *count);
// False when memory runs out.
bool host_control_default(const vplang_program *program, const HostControl *control, Setting *setting);
// The value that the settings give a parameter, or NULL where they leave it at its default. False when memory
// runs out.
bool host_controls_value(const vplang_program *program, int port, const HostControl *controls,
                         const Setting *settings, int count, vplang_value **value);

#endif
