// Inner loops that only sum absolute differences of bytes.
#ifndef VPI_LANG_EMIT_SUMS_SUMS_H
#define VPI_LANG_EMIT_SUMS_SUMS_H

#include "lang/emit/emitter.h"

bool is_sum_of_differences(const Instr *block);
// Returns whether the inner block is such a sum, which it then emits.
bool emit_differences(Emitter *e, const Instr *block);
// Neighbouring windows overlap almost wholly, so a strip of them is summed from the same loads, in the
// iteration of its column `first`. This is the length of a GPU's strips; 0 for a kernel without such sums.
int sliding_windows(const Kernel *kernel);
// Declares what the iterations of a strip share.
void emit_sliding_sums(Emitter *e);
// On a CPU, a row's iterations between two columns, for a kernel that has sliding windows.
void emit_sliding_run(Emitter *e, const char *from, const char *to);
// The support code, for a kernel that needs it.
void emit_sums_prelude(Emitter *e);

#endif
