#include "lang/loop/describe.h"

#include "lang/loop/gpu/schedule.h"
#include "lang/loop/scalar/bounds.h"
#include "lang/loop/scalar/schedule.h"
#include "lang/loop/vector/schedule.h"

#include <stdlib.h>
#include <string.h>

static void describe_vectors(const Nest *nest, const char *indent, Text *out) {
    if (!nest->top) {
        text_format(out, "%snot vectorised, because of %s\n", indent, nest->obstacle);
        return;
    }
    text_format(out, "%svectorised in %d-bit lanes: %d, %d or %d at a time with NEON, AVX2 or AVX-512\n",
                indent, 8 * nest->narrowest, nest_lanes(nest, 16), nest_lanes(nest, 32),
                nest_lanes(nest, 64));
    if (nest->limit) text_format(out, "%sno narrower lanes, because of %s\n", indent, nest->limit);
    if (nest->rows > 1) text_format(out, "%sruns two rows at a time, which share their loads\n", indent);
    if (nest->subloops)
        text_format(out, "%scut into %d short loops, whose trips can overlap\n", indent, nest->subloops);
    if (nest->divergent) text_format(out, "%slanes leave a loop at different times, under a mask\n", indent);
    if (nest->transposes)
        text_format(out, "%sscans several rows at once, through transposed tiles\n", indent);
    if (nest->gathered) text_format(out, "%sgathers '%s' lane by lane\n", indent, nest->gathered->name);
    if (nest->scattered) text_format(out, "%sstores to '%s' lane by lane\n", indent, nest->scattered->name);
}

static const Nest *describe_cpu(Arena *arena, const Kernel *kernel, const SizeClass *classes,
                                const char *indent, Text *out) {
    const Nest *nest = schedule_kernel(arena, kernel, classes, TARGET_VECTORS);
    describe_vectors(nest, indent, out);
    RowRun run = schedule_one_by_one(kernel, classes, nest);
    if (run == RUN_SLIDING) text_format(out, "%ssums a strip of windows at once\n", indent);
    if (run == RUN_COUNTING) text_format(out, "%scounts in several copies of a histogram\n", indent);
    if (sums_stop_early(kernel)) text_format(out, "%sstops a sum that is past the best so far\n", indent);
    return nest;
}

static const Nest *describe_threads(const GpuSchedule *schedule, const char *indent, Text *out) {
    text_format(out, "%son a GPU, ", indent);
    tile_describe(schedule->tile, out);
    if (schedule->tile.choices > 1)
        text_format(out, "; %d schedules are worth timing", schedule->tile.choices);
    text_add(out, "\n");
    return &schedule->block;
}

void schedule_describe(const Kernel *kernel, bool for_gpu, const char *indent,
                       void (*list)(const Nest *nest, Text *out), Text *out) {
    Arena *arena = calloc(1, sizeof *arena);
    jmp_buf full;
    if (arena) arena->on_full = &full;
    if (!arena) {
        out->failed = true;
    } else if (setjmp(full) == 0) {
        int count = kernel_class_count(kernel);
        SizeClass *classes =
            memset(ARENA_ARRAY(arena, SizeClass, count), size_class_typical(), (size_t)count);
        const Nest *nest = NULL;
        if (for_gpu && kernel->parallel)
            nest =
                describe_threads(schedule_for_gpu(arena, kernel, classes, &(YuvFusion){0}, 0), indent, out);
        else
            nest = describe_cpu(arena, kernel, classes, indent, out);
        if (list) list(nest, out);
        arena_free(arena);
    } else {
        out->failed = true;
        arena_free(arena);
    }
    free(arena);
}
