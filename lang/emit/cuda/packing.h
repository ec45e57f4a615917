// A GPU thread's neighbouring bytes, loaded and stored as whole words.
#ifndef VPI_LANG_EMIT_CUDA_PACKING_H
#define VPI_LANG_EMIT_CUDA_PACKING_H

#include "lang/emit/emitter.h"

// Whether a group may run past the block's width, so that one copy of the body does for the borders too.
bool can_overhang(const Emitter *e, int lanes);
// Emits the body for a whole group that starts at `first`; unless it may overhang, the group is in the
// interior.
void emit_packed_group(Emitter *e, int lanes, bool overhang);
// Returns whether the access is a packed one, which it then emits.
bool emit_packed_access(Emitter *e, const Instr *access);

#endif
