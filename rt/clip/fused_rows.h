// Queues the conversions of a worker's frame, from its clip and to its sink, with the launches of its blocks.
// The planes then need never be whole.
#ifndef VPI_RT_CLIP_FUSED_ROWS_H
#define VPI_RT_CLIP_FUSED_ROWS_H

#include "rt/clip/traversal.h"

// Whether a TAKE or a TAGS of this stream can be served so. If it can, the worker has its `row_conversion`.
bool fused_rows_can_take(Worker *worker, const Stream *stream, const Instr *take);
// Makes new planes, and queues that. Release the frame also after a failure.
bool fused_rows_unpack(const Worker *worker, Machine *machine, Frame *frame);
// Packs what the machine has given to the worker's `direct` port into its `product`, if the sink can. False
// after a failure.
bool fused_rows_pack(Worker *worker, Machine *machine);

#endif
