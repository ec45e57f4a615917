// Streams whose frames are read in any order, and edits of their timelines.
#ifndef VPI_LANG_LOWER_CLIPS_H
#define VPI_LANG_LOWER_CLIPS_H

#include "lang/lower/builtins/builtins.h"
#include "lang/lower/lowerer.h"

// `video[n]`.
Value clip_frame(Lowerer *l, Symbol *stream, const Expr *expr);
Value clip_method(Lowerer *l, Value base, const Expr *expr);
void clip_methods_list(void (*take)(const char *name));
Value lower_drop(Lowerer *l, const BuiltinCall *call);

// From a tuple to a tuple.
typedef Value FrameStep(Lowerer *l, Value frames, const void *context);
// The streams of the images that the step gives, for the frames of the inputs that are `walked`.
Value clip_map(Lowerer *l, Value inputs, const bool *walked, FrameStep *step, const void *context, Span span);

#endif
