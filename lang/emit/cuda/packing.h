// What the shared emitter needs of a GPU thread's tile.
#ifndef VPI_LANG_EMIT_CUDA_PACKING_H
#define VPI_LANG_EMIT_CUDA_PACKING_H

#include "lang/emit/emitter.h"

// Returns whether the access goes through whole words, and then emits it for the column `lane`.
bool emit_packed_access(Emitter *e, const Instr *access);
// False, with nothing emitted, for a loop whose loads are best left where they are.
bool emit_loop_ahead(Emitter *e, const Instr *block);

#endif
