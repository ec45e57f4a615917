// What the files of the emitter share.
#ifndef VPI_LANG_EMIT_EMITTER_H
#define VPI_LANG_EMIT_EMITTER_H

#include "lang/emit/emit.h"

typedef struct {
    const Kernel *kernel;
    Dialect dialect;
    Text *out;
    int indent;
    bool interior;  // emitting the copy of the body that needs no borders
    bool truncates; // the kernel turns floats into integers
} Emitter;

// A short piece of generated text, passed by value.
typedef struct {
    char text[320];
} Snippet;

// Of the widest vector that a CPU has.
enum { VECTOR_BYTES = 64 };

// widths.c
const char *value_type(const Emitter *e, const Instr *value);
const char *var_type(const Use *use);
const char *cell_type(CellType cell);
bool needs_long(const Instr *value);

// emitter.c
// Starts a kernel's text.
Emitter emitter_start(const Kernel *kernel, Dialect dialect, Text *out);
Snippet snippet(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Indents by the braces that start and end the line.
void emit_line(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));

// operations.c
Snippet operand(const Emitter *e, const Instr *value);
void emit_pure(Emitter *e, const Instr *instr);
// `a fold b`, for operands of the variable's type.
Snippet fold_text(Op fold, const char *type, IrType kind, const char *a, const char *b);

// c/body.c
void emit_region(Emitter *e, const Region *region);
// Declares the inputs, strides, private arrays and variables. `S(k)` is argument k.
void emit_declarations(Emitter *e);
Snippet buffer_parameter(const Use *use);
Snippet buffer_address(const Use *use);
bool is_shared_pointer(const Use *use);

#endif
