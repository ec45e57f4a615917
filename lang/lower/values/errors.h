// Errors and limits while lowering. Only the last round's messages reach the user.
#ifndef VPI_LANG_LOWER_VALUES_ERRORS_H
#define VPI_LANG_LOWER_VALUES_ERRORS_H

#include "lang/lower/lowerer.h"

Value lower_error(Lowerer *l, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
// Where a fault at run time is shown: in the library, that is at the script's call.
Span lower_blame(const Lowerer *l, Span span);
// Under --bounds, but not in the library, whose filters count on the zeros around their arrays.
bool lower_checks_bounds(const Lowerer *l);
// Counts one more level of nesting, unless a limit is passed; the caller lowers `l->depth` again.
bool lower_enter(Lowerer *l, Span span);
extern const Value no_value;
// Stops the program with a message made of `count` numbers and strings.
void lower_fail_unless(Lowerer *l, Instr *condition, Span span, int count, Instr *const *message);
// Stops the program unless the sizes are equal.
void lower_require_same(Lowerer *l, const char *complaint, Instr *const *a, Instr *const *b, int rank,
                        Span span);

#endif
