// Values that outlast a program, as the variables of an interactive session do.
#ifndef VPI_LANG_LOWER_HELD_H
#define VPI_LANG_LOWER_HELD_H

#include "lang/ir/ir.h"

typedef enum { HELD_NOTHING, HELD_NUMBER, HELD_COLOUR, HELD_STRING, HELD_IMAGE, HELD_ARRAY } HeldKind;

enum { HELD_PARTS = 5 };

// All of a value but its cells, which pass through a port.
typedef struct {
    const char *name;
    HeldKind kind;
    bool real, alpha, bordered;
    bool stream; // the image is one frame of a stream
    int rank;
    int port;                // among the program's outputs, or -1
    Scalar part[HELD_PARTS]; // a number, a colour, a string, or a border's mode and colour
} Held;

// A program prints the parts of what it keeps as one line between two of these, which no string can hold.
#define HELD_MARK "\xff"

// Reads what stands between two marks into one of the `count` values. A string points into the record.
void held_read(char *record, Held *kept, int count);

#endif
