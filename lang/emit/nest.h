#ifndef VPI_LANG_EMIT_NEST_H
#define VPI_LANG_EMIT_NEST_H

#include "lang/emit/emitter.h"
#include "lang/loop/loop.h"

// Defines vp_kernel. The text stands after that of `iterate`, which runs iterations one by one.
void emit_nest(Emitter *e, const Nest *nest);
// The statements alone, for a GPU's kernel.
void emit_nest_body(Emitter *e, const Nest *nest);

#endif
