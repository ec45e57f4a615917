// What the files of the emitter share.
#ifndef VPI_LANG_EMIT_EMITTER_H
#define VPI_LANG_EMIT_EMITTER_H

#include "lang/emit/emit.h"

typedef struct Packing Packing;
typedef struct Halos Halos;

typedef struct {
    const Kernel *kernel;
    Dialect dialect;
    Text *out;
    int indent;
    bool interior;           // emitting the copy of the body that needs no borders
    bool truncates;          // the kernel turns floats into integers
    const Packing *packing;  // the byte accesses that go through whole words, or NULL
    const Halos *halos;      // the values that are in shared memory, or NULL
    const Instr *only_store; // of this part of a scan, or NULL for all
} Emitter;

// A short piece of generated text, passed by value.
typedef struct {
    char text[320];
} Snippet;

// Of the widest vector that a CPU has.
enum { VECTOR_BYTES = 64 };

// widths.c
const char *value_type(const Emitter *e, const Instr *value);
const char *var_type(const Var *var);
const char *cell_type(CellType cell);
bool is_wide(const Instr *value);

// operations.c
Snippet snippet(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Indents by the braces that start and end the line.
void emit_line(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));
Snippet operand(const Instr *value);
// The member of a Scalar that holds this type.
char scalar_member(IrType type);
void emit_pure(Emitter *e, const Instr *instr);
// `a fold b`, for operands of the variable's type.
Snippet fold_text(Op fold, const char *type, IrType kind, const char *a, const char *b);

Snippet cell_at(const Emitter *e, const Instr *access);
void emit_instr(Emitter *e, const Instr *instr);
void emit_region(Emitter *e, const Region *region);
void emit_block_start(Emitter *e, const Instr *block);
void emit_block_end(Emitter *e, const Instr *block);
// Declares the inputs, strides, private arrays and variables. `S(k)` is argument k.
void emit_declarations(Emitter *e);
const char *atomic_name(Op fold);
Snippet buffer_parameter(const Emitter *e, const Use *use);
Snippet buffer_address(const Use *use);
bool is_shared_pointer(const Use *use);

// c/kernel.c, cuda/kernel.c
int emit_c_kernel(Emitter *e, const SizeClass *classes);
Tile emit_cuda_kernel(Emitter *e);

#endif
