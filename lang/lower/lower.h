// Syntax tree to IR: names, types and inlining. All of a script's errors that need no data are found here.
#ifndef VPI_LANG_LOWER_LOWER_H
#define VPI_LANG_LOWER_LOWER_H

#include "lang/ir/ir.h"
#include "lang/namespace.h"

typedef struct {
    const Port *inputs; // one for each input of `main`; NULL for still, 8-bit images and arrays of integers
    const Port *parameters; // one for each, with PORT_NOTHING where it is not given; or NULL
    BindingList settings;   // for parameters that are not given, in place of their defaults
    bool bounds;            // an index outside an array is an error
    bool floats;            // every image is a float image
    bool timed;             // FRAME and TIME outside any frame block are the run's, rather than 0
} LowerOptions;

// The `main` of the namespace, or one made of its top-level statements; NULL when it has neither.
const Function *lower_find_main(Arena *arena, Diagnostics *diag, const Namespace *space);
// NULL after an error. The program is built in `into`, which must hold nothing else. With no `entry`, the
// namespace's functions are only checked.
Program *lower_program(Arena *into, Diagnostics *diag, const Namespace *space, const Function *entry,
                       const LowerOptions *options);

#endif
