// Sums of absolute differences in a CPU's code.
#ifndef VPI_LANG_EMIT_C_SUMS_H
#define VPI_LANG_EMIT_C_SUMS_H

#include "lang/emit/emitter.h"

// Returns whether the inner block is such a sum, which it then emits.
bool emit_differences(Emitter *e, const Instr *block);
// For a kernel that has sliding windows: declares the arrays that take a strip's sums.
void emit_strip_arrays(Emitter *e);
// The support code, for a kernel that needs it.
void emit_sums_prelude(Emitter *e);

#endif
