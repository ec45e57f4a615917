// Sums of absolute differences in a CPU's code.
#ifndef VPI_LANG_EMIT_SUMS_SUMS_H
#define VPI_LANG_EMIT_SUMS_SUMS_H

#include "lang/emit/emitter.h"
#include "lang/loop/differences.h"

// Returns whether the inner block is such a sum, which it then emits.
bool emit_differences(Emitter *e, const Instr *block);
// A row's iterations between two columns, for a kernel that has sliding windows. A strip of them is summed in
// the iteration of its column `first`.
void emit_sliding_run(Emitter *e, const char *from, const char *to);
// The support code, for a kernel that needs it.
void emit_sums_prelude(Emitter *e);

#endif
