// Syntax tree to IR: names, types and inlining. All of a script's errors that need no data are found here.
#ifndef VPI_LANG_LOWER_LOWER_H
#define VPI_LANG_LOWER_LOWER_H

#include "lang/lower/held.h"
#include "lang/module.h"

// A parameter of `main` that is read when the program runs, from the one cell of an input array.
typedef struct {
    const char *name;
    bool real;
} Knob;

typedef struct {
    const Port *inputs;   // one for each input of `main`, as its files are; NULL for still, 8-bit ones
    BindingList settings; // values for parameters of `main`
    bool bounds;          // an index outside an array is an error

    // For a preview.
    const Knob *knobs; // their arrays follow the inputs of `main`
    int knob_count;
    bool gives_source; // the first image or stream among the inputs is also the last output

    // For a session.
    const Held *held; // values for parameters of `main`, and the borders of its inputs
    int held_count;
    Held *kept;          // when not NULL, takes each output of `main`; see held_read for their parts
    int64_t frame;       // FRAME and TIME outside any frame block
    float time;          //
    uint32_t heard_from; // what `main` does before this offset in its text prints nothing
} LowerOptions;

// The `main` of the module, or one made of its top-level statements; NULL when it has neither.
const Function *lower_find_main(Arena *arena, Diagnostics *diag, const Module *module);
// NULL after an error. The program is built in `into`, which must hold nothing else. With no `entry`, the
// module's functions are only checked.
Program *lower_program(Arena *into, Diagnostics *diag, const Module *module, const Function *entry,
                       const LowerOptions *options);

#endif
