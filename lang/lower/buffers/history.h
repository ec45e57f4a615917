// Reads other frames than the current one. What holds a Past or a Delay must keep it, at the end of its body.
#ifndef VPI_LANG_LOWER_BUFFERS_HISTORY_H
#define VPI_LANG_LOWER_BUFFERS_HISTORY_H

#include "lang/lower/lowerer.h"

// `now` is the value of the name.
Value lower_last(Lowerer *l, const Expr *expr, Value now);
Value lower_past(Lowerer *l, Symbol *container, Instr *const *at, Instr *offset, Span span);
void history_keep_pasts(Lowerer *l, OpenLoop *nest);
void history_keep_delays(Lowerer *l, const DelayList *delays);

#endif
