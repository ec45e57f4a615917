// Makes a block's reads see a buffer as it was when the block began. For an outermost block, once its body is
// lowered.
#ifndef VPI_LANG_LOWER_SNAPSHOTS_H
#define VPI_LANG_LOWER_SNAPSHOTS_H

#include "lang/lower/lowerer.h"

void snapshots_take(Lowerer *l, OpenLoop *nest);

#endif
