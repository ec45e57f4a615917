// Runs a program on the frames that a frei0r host gives, one at a time. A host has no way to hear of a
// failure, so each is written to standard error, and over the picture that it leaves unchanged.
#ifndef VPI_SRC_FREI0R_EFFECT_H
#define VPI_SRC_FREI0R_EFFECT_H

#include "src/frei0r/script.h"

typedef struct Effect Effect;

// NULL when memory runs out.
Effect *effect_create(int width, int height);
void effect_destroy(Effect *effect);
// Borrowed; for the effect's programs.
vplang_context *effect_context(const Effect *effect);

// Takes the program or the error, or neither, in place of the last. A failure shows on every frame.
void effect_load(Effect *effect, vplang_program *program, vplang_error *error, int most_inputs);
// Takes the value; NULL is the default. History is kept where the script allows.
void effect_set(Effect *effect, int port, vplang_value *value);
// The pixels are RGBA. `out` may be one of `in`, and `seconds` is NAN if the host cannot tell.
void effect_run(Effect *effect, double seconds, const uint32_t *const in[MOST_INPUTS], uint32_t *out);

#endif
