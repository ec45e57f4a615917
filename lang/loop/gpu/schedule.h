// From a kernel to the loop IR of one thread of a GPU.
#ifndef VPI_LANG_LOOP_GPU_SCHEDULE_H
#define VPI_LANG_LOOP_GPU_SCHEDULE_H

#include "lang/base/text.h"
#include "lang/loop/loop.h"

typedef enum {
    LAYOUT_COLUMNS, // a thread runs one column of a few rows
    LAYOUT_WORDS,   // a thread runs neighbouring bytes, as whole words
    LAYOUT_WINDOWS, // a thread sums neighbouring windows from the same loads
    LAYOUT_TEAMS,   // a few threads share each iteration's loop
    LAYOUT_HALOS,   // a thread block runs fused stencils in phases, through shared memory
    LAYOUT_SQUARES, // a thread runs the pixels under a chroma sample, and packs them
} GpuLayout;

// A *group* is `columns` neighbouring iterations in each of `rows` rows, and makes one of their `store_sets`.
// Unless one thread runs several columns, a small launch may give it fewer rows: one, or for a thread
// block a multiple of FEWEST_TILE_ROWS.
typedef struct {
    GpuLayout layout;
    int columns, rows, store_sets;
    int threads;        // that run a group: one, a warp or a thread block
    bool in_warps;      // a thread block must be whole warps
    const Use *counted; // the histogram that thread blocks count apart, if it has at most GRID_SHARED_CELLS
    int choices;        // how many of the kernel's schedules the model cannot tell apart
    double cost;        // of an iteration, in a thread's instructions; infinite if the fusion cannot be done
} Tile;

// These are as in a YuvTask.
typedef struct {
    uint8_t shift_x, shift_y, fields, sample_type, deep, origin_deep;
} YuvLayout;

// The conversions that a kernel does itself, with their tasks as its last arguments. Zeroed is none.
typedef struct {
    const Use *unpacked[3]; // by channel: the planes for which it loads YUV; any may be NULL
    const Use *packed[3];   // those for which it stores YUV; NULL for a channel that the input passes on
    YuvLayout input, output;
    bool unpacks, packs;
} YuvFusion;

static inline bool fusion_replaces(const YuvFusion *fusion, const Use *use) {
    for (int k = 0; k < 3; k++)
        if (fusion->unpacked[k] == use || fusion->packed[k] == use) return true;
    return false;
}
// yuv.c. Whether the kernel is a frame's last stage, and could pack all that it stores.
bool fusion_can_pack(const Kernel *kernel);

enum { FEWEST_TILE_ROWS = 8, MOST_CHOICES = 4 };

typedef struct {
    Tile tile;
    Nest block; // the kernel `vp_block`, whose `args` are a Grid and then the slots
    Nest merge; // `vp_merge`, whose `args` are a GridMerge; its `top` is NULL when there are no results
    int registers, size;
    bool has_words, has_sums;
} GpuSchedule;

// The schedules of a parallel kernel are ranked by the model, and `choice` counts round them from the best.
const GpuSchedule *schedule_for_gpu(Arena *arena, const Kernel *kernel, const SizeClass *classes,
                                    const YuvFusion *fusion, int choice);
void tile_describe(Tile tile, Text *out);

#endif
