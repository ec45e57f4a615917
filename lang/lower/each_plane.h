// Calls a function whose first input is `(any image)` once for each plane of a YUV image.
#ifndef VPI_LANG_LOWER_EACH_PLANE_H
#define VPI_LANG_LOWER_EACH_PLANE_H

#include "lang/lower/calls.h"
#include "lang/lower/lowerer.h"

bool plane_call_applies(const Invocation *invocation);
Value plane_call(Lowerer *l, const Invocation *invocation);
// A colour that is given to such a call becomes that of its plane.
Value plane_call_argument(Lowerer *l, const Invocation *invocation, Value value);
// `.plane`, `.step` and `.luma_size`.
bool plane_call_field(Lowerer *l, const Symbol *image, const char *name, Value *value);

#endif
