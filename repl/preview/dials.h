// The parameters of `main`, as a preview lets the user change them. The panel includes this from C++.
#ifndef VPI_REPL_PREVIEW_DIALS_H
#define VPI_REPL_PREVIEW_DIALS_H

#include "lang/base/text.h"

enum { DIAL_PARTS = 16, DIAL_TEXT = 256 };

typedef enum { DIAL_NUMBER, DIAL_SWITCH, DIAL_COLOUR, DIAL_VECTOR, DIAL_STRING } DialKind;

typedef struct {
    double part[DIAL_PARTS];
    char text[DIAL_TEXT];
} DialValue;

typedef struct {
    const char *name;
    int parameter; // its number among those of `main`
    DialKind kind;
    int rows, columns; // of its parts
    bool real, wide;
    bool compiled; // the script needs it to be constant, so each value is compiled
    bool ranged;   // otherwise `least` and `most` are only the ends of its slider
    double least, most;
    DialValue initial, value;
} Dial;

// Zeroed is empty.
typedef struct {
    Dial *items;
    int count;
    int chosen; // for the keys
} Dials;

// Gives it a slider's ends, unless it has a range.
void dial_guess_ends(Dial *dial);
// Keeps each part to what the script can take.
void dial_clamp(Dial *dial);
// One step up or down; 0 gives back the initial value.
void dial_turn(Dial *dial, int direction);
bool dial_values_equal(const DialValue *a, const DialValue *b);
// As NAME=VALUE, which --set takes.
void dial_describe(const Dial *dial, Text *out);

// One that the user has changed keeps its value, unless the script now gives it another. Returns whether any
// of `to` changed.
bool dials_carry(const Dials *from, Dials *to);

#endif
