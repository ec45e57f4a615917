// The parameters of `main`, as a preview lets the user change them. The panel includes this from C++.
#ifndef VPI_REPL_PREVIEW_CONTROLS_H
#define VPI_REPL_PREVIEW_CONTROLS_H

#include "lang/base/text.h"

enum { CONTROL_PARTS = 16, CONTROL_TEXT = 256 };

typedef enum { CONTROL_NUMBER, CONTROL_SWITCH, CONTROL_COLOUR, CONTROL_VECTOR, CONTROL_STRING } ControlKind;

typedef struct {
    double part[CONTROL_PARTS];
    char text[CONTROL_TEXT];
} ControlValue;

typedef struct {
    const char *name;
    int parameter; // its number among those of `main`
    ControlKind kind;
    int rows, columns; // of its parts
    bool real, wide;
    bool compiled; // the script needs it to be constant, so each value is compiled
    bool ranged;   // otherwise `least` and `most` are only the ends of its slider
    double least, most;
    ControlValue initial, value;
} Control;

// Zeroed is empty.
typedef struct {
    Control *items;
    int count;
    int chosen; // for the keys
} Controls;

// Gives it a slider's ends, unless it has a range.
void control_guess_ends(Control *control);
// Keeps each part to what the script can take.
void control_clamp(Control *control);
// One step up or down; 0 gives back the initial value.
void control_turn(Control *control, int direction);
bool control_values_equal(const ControlValue *a, const ControlValue *b);
// As NAME=VALUE, which --set takes.
void control_describe(const Control *control, Text *out);

// One that the user has changed keeps its value, unless the script now gives it another. Returns whether any
// of `to` changed.
bool controls_carry(const Controls *from, Controls *to);

#endif
