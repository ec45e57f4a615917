// Lowers blocks over pixels, boxes, cells, ranges and frames.
#ifndef VPI_LANG_LOWER_BLOCKS_H
#define VPI_LANG_LOWER_BLOCKS_H

#include "lang/lower/lowerer.h"

void lower_block(Lowerer *l, const Stmt *stmt);

#endif
