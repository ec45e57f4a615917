// Copies instructions, for the passes that need the same code twice.
#ifndef VPI_LANG_IR_COPY_H
#define VPI_LANG_IR_COPY_H

#include "lang/ir/build.h"
#include "lang/ir/side_table.h"

// What stands for values and for variables in a copy. Each instruction that is copied joins the values.
typedef struct {
    SideTable values, vars;
} Renaming;

static inline Renaming renaming_none(const Program *program) {
    return (Renaming){side_table(program), side_table(program)};
}

// With empty regions, for the caller to fill.
Instr *copy_shell(Builder *builder, Renaming *renaming, const Instr *old);
Instr *copy_whole(Builder *builder, Renaming *renaming, const Instr *old);
// A new variable that can hold what this one does.
Var *copy_var(Program *program, const Var *var);

#endif
