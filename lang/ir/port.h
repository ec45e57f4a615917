// What a program takes from its caller, and gives back.
#ifndef VPI_LANG_IR_PORT_H
#define VPI_LANG_IR_PORT_H

#include "lang/dtype.h"
#include "lang/ir/types.h"
#include "lang/prelude/abi.h"
#include "lang/syntax/source.h"

#include <stdbool.h>

typedef enum {
    PORT_IMAGE,
    PORT_STREAM,
    PORT_ARRAY,
    PORT_LIST,
    PORT_NUMBER,
    PORT_COLOUR,
    PORT_VECTOR, // or a matrix
    PORT_STRING,
    PORT_TABLE, // as an input, its one part is the rows so far
    PORT_NOTHING
} PortKind;

// The parts of a value that are not cells: a number; a string; the components of a vector or a matrix; a
// colour's R, G, B, A and why its A goes along; or the mode of a border and then its colour.
enum { PORT_PARTS = 16, PORT_COLOUR_PARTS = 5 };

// Where `emit` adds rows.
typedef struct {
    int port; // among the program's `outputs`, or -1
    VECTOR(const char *) columns;
} RowTable;

// A value that the program takes or gives. A list has the type of its elements.
typedef struct {
    const char *name;
    Span span;
    PortKind kind, holds;
    const RowTable *table;
    bool moving;       // an image or an array for each frame
    bool real, alpha;  // floats, deep channels or float cells
    bool wide;         // a double, or cells of 64 bits
    Dtype dtype;       // of an array
    int rank;          // of an array; 0 when unknown
    int rows, columns; // of a vector; for an array, of the vector that its first dimension stands for
    bool unclamped;    // a float image or stream
    bool yuv;          // an image or a stream whose planes are Y, U and V
    bool tagged;       // its frames have tags; those of an input are then kept, even if nothing reads them
    bool shallow;      // its levels are floats only because of that
    bool coloured;     // the array's first dimension stands for a colour
    bool grey;         // the three planes of this input are one
    bool bordered;     // its border may have been set
    bool varies;       // the parts of this input are read when the program runs; others' are constants
    Scalar part[PORT_PARTS];
} Port;
typedef VECTOR(Port) PortList;

// A parameter of `main`, or of a function that is only checked.
typedef struct {
    Span declared;
    Port value; // what it has, where that is a constant; otherwise PORT_NOTHING
    bool ranged;
    double least, most;
} Parameter;

// An output of `main`. Its parts come by a RESULT, and its cells through a port.
typedef struct {
    Port type;
    int port; // among the program's `outputs`, or -1
} Result;

static inline bool port_has_cells(PortKind kind) {
    return kind <= PORT_LIST;
}
static inline bool port_is_text(PortKind kind) {
    return kind == PORT_STRING || kind == PORT_TABLE;
}
static inline int port_part_count(const Port *port) {
    if (port->kind == PORT_LIST) return 0;
    if (port_has_cells(port->kind)) return !port->bordered ? 0 : port->kind == PORT_ARRAY ? 2 : 4;
    if (port->kind == PORT_VECTOR) return port->rows * port->columns;
    return port->kind == PORT_COLOUR ? PORT_COLOUR_PARTS : port->kind != PORT_NOTHING;
}
// Whether a colour has alpha belongs to its type, so only its first three parts may vary.
static inline int port_varying_parts(const Port *port) {
    return port->kind == PORT_VECTOR ? PORT_PARTS : 3;
}
static inline IrType port_part_type(const Port *port, int part) {
    if (port_is_text(port->kind)) return TYPE_STRING;
    if (port->kind == PORT_VECTOR) return TYPE_FLOAT;
    if (!port->real || part == (port_has_cells(port->kind) ? 0 : PORT_COLOUR_PARTS - 1)) return TYPE_INT;
    return port->wide ? TYPE_DOUBLE : TYPE_FLOAT;
}

#endif
