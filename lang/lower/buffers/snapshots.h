// Makes a block's reads see a buffer as it was when the block began, and sinks a unit's stores to one at the
// end of the iteration:
//
//     p@img { if (p.G > 9) p = <1,0>p; }    ->    old = img;
//                                                 p@img { v = old[x, y]; if (v.G > 9) v = old[x + 1, y];
//                                                         img[x, y] = v; }
//
// For each pixel, box and cell block, once its body is lowered. Where an outer block takes a snapshot of the
// same buffer, that replaces the inner one's.
#ifndef VPI_LANG_LOWER_BUFFERS_SNAPSHOTS_H
#define VPI_LANG_LOWER_BUFFERS_SNAPSHOTS_H

#include "lang/lower/lowerer.h"

void snapshots_take(Lowerer *l, OpenLoop *nest);

#endif
