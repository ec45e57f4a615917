// A kernel as C or CUDA text. Emitting uses the IR's scratch fields, so one thread at a time may emit from a
// program; others may run it meanwhile.
#ifndef VPI_LANG_EMIT_EMIT_H
#define VPI_LANG_EMIT_EMIT_H

#include "lang/base/text.h"
#include "lang/loop/intervals.h"

typedef enum { DIALECT_C, DIALECT_CUDA } Dialect;

// A GPU's group is `lanes` neighbouring iterations in each of `rows` rows, and does one of the `parts` of
// their work. Unless one thread runs several lanes, a small launch may give it fewer rows: one, or for a
// thread block a multiple of four.
typedef struct {
    int lanes, rows, parts;
    int threads;   // that run a group: one, a warp or a thread block
    bool in_warps; // a thread block must be whole warps
} Tile;

// C defines `vp_kernel(slots, chunk)`. CUDA defines `vp_block`, which takes a Grid and then the slots, and,
// where there are results, `vp_merge`. The text stands after emit_prelude's. Returns a GPU's group, or the
// most lanes that a CPU's trip has.
Tile emit_kernel(const Kernel *kernel, Dialect dialect, const SizeClass *classes, Text *out);
void emit_prelude(Text *out);
// For the kernel that was emitted last: whether its C gives up on sums that are past an arg-min's best.
bool emit_stops_early(const Kernel *kernel);

// The histogram that a GPU's thread blocks count apart when it has at most GRID_SHARED_CELLS, or NULL.
const Use *emit_counting_use(const Kernel *kernel);

#endif
