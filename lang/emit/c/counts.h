// Small histograms, counted in several copies on a CPU.
#ifndef VPI_LANG_EMIT_C_COUNTS_H
#define VPI_LANG_EMIT_C_COUNTS_H

#include "lang/emit/emitter.h"

// These two go round the rows of a chunk.
void emit_counts_start(Emitter *e);
void emit_counts_end(Emitter *e);
// Runs iterations from `start`, which it moves to within a few of `end`.
void emit_counting_run(Emitter *e);

#endif
