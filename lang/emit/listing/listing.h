// The two IRs and the generated code as text for people, for --emit. Nothing reads it back.
#ifndef VPI_LANG_EMIT_LISTING_LISTING_H
#define VPI_LANG_EMIT_LISTING_LISTING_H

#include "lang/base/text.h"
#include "lang/emit/emit.h"
#include "lang/ir/ir.h"

void list_ir(const Program *program, Text *out);
// Schedules each kernel, which changes the ranges of its values; see emit.h.
void list_loops(const Program *program, Text *out);
// The same for C or CUDA, for arguments of a typical size, as one text that compiles.
void list_code(const Program *program, Dialect dialect, Text *out);

void list_op(Op op, Text *out);
void list_number(IrType type, Scalar value, Text *out);

#endif
