// Lowers blocks over pixels, boxes, cells and ranges, and tells what the open ones walk.
#ifndef VPI_LANG_LOWER_BLOCKS_H
#define VPI_LANG_LOWER_BLOCKS_H

#include "lang/lower/lowerer.h"

void lower_block(Lowerer *l, const Stmt *stmt);
// Stops the program unless the sizes are equal.
void lower_require_same(Lowerer *l, const char *complaint, Instr *const *a, Instr *const *b, int rank,
                        Span span);
bool lower_is_walked(const Lowerer *l, const Symbol *symbol);
// The innermost or the outermost pixel, box or cell block around `nest` and including it.
const OpenLoop *nest_walk(const OpenLoop *nest, bool outermost);

#endif
