// Adds instructions at one place in a program. Constants fold on the way.
#ifndef VPI_LANG_IR_BUILD_H
#define VPI_LANG_IR_BUILD_H

#include "lang/ir/ir.h"

typedef struct {
    Program *program;
    Region *region;
    Instr *before; // NULL for the region's end
    Span span;
} Builder;

Builder builder_before(Program *program, Instr *instr);
Builder builder_after(Program *program, Instr *instr);
// At the end of another region.
Builder builder_in(const Builder *outer, Region *region);

Instr *build_constant(Builder *builder, IrType type, Scalar value);
Instr *build_int(Builder *builder, int64_t value);
Instr *build_float(Builder *builder, float value);
Instr *build_string(Builder *builder, const char *text);

// A pure operation that is in no region yet, or the simpler value that it equals. Unused arguments are NULL.
Instr *build_detached(Builder *builder, Op op, Instr *a, Instr *b, Instr *c);
Instr *build_op1(Builder *builder, Op op, Instr *a);
Instr *build_op2(Builder *builder, Op op, Instr *a, Instr *b);
Instr *build_op3(Builder *builder, Op op, Instr *a, Instr *b, Instr *c);

Instr *build_instr(Builder *builder, Op op, IrType type, int count, Instr *const *args);
// An instruction without arguments that is about variables; either may be NULL.
Instr *build_transfer(Builder *builder, Op op, Var *var, Var *from, int64_t imm);
Instr *build_get(Builder *builder, Var *var);
Instr *build_set(Builder *builder, Var *var, Instr *value);
Instr *build_fold(Builder *builder, Var *var, Op fold, Instr *value);
Instr *build_size(Builder *builder, Var *var, int dimension);
Instr *build_new(Builder *builder, Var *var, int rank, Instr *const *size);
// A NULL guard is always true.
Instr *build_load(Builder *builder, Var *buffer, Instr *guard, int rank, Instr *const *at);
Instr *build_store(Builder *builder, Var *buffer, Instr *guard, int rank, Instr *const *at, Instr *value);

// These have empty regions, for the caller to fill.
Instr *build_if(Builder *builder, Instr *condition);
Instr *build_nest(Builder *builder, Op op);
Instr *build_block(Builder *builder, WalkKind kind, int rank, Instr *const *count, Instr *share);
// The number of the iteration, in a block of one or two dimensions.
Instr *build_raster_position(Builder *builder, const Instr *block);
Instr *build_has_iterations(Builder *builder, const Instr *block);
Instr *build_exit(Builder *builder, Instr *scope);

#endif
