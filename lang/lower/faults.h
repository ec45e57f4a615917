// Errors and limits while lowering, from lower.c. Only the last round's messages reach the user.
#ifndef VPI_LANG_LOWER_FAULTS_H
#define VPI_LANG_LOWER_FAULTS_H

#include "lang/lower/lowerer.h"

Value lower_fault(Lowerer *l, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
// Where a fault at run time is shown: in the library, that is at the script's call.
Span lower_blame(const Lowerer *l, Span span);
// Counts one more level of nesting, unless a limit is passed; the caller lowers `l->depth` again.
bool lower_enter(Lowerer *l, Span span);

#endif
