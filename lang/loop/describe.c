// What was decided for a kernel, in words.
#include "lang/loop/schedule.h"

#include <stdlib.h>
#include <string.h>

bool schedule_typical(const Kernel *kernel, void (*visit)(const Nest *nest, void *context), void *context) {
    Arena *arena = calloc(1, sizeof *arena);
    jmp_buf full;
    if (!arena) return false;
    arena->on_full = &full;
    if (setjmp(full)) return arena_free(arena), free(arena), false;
    int count = kernel_class_count(kernel);
    SizeClass *classes = memset(ARENA_ARRAY(arena, SizeClass, count), size_class_typical(), (size_t)count);
    visit(schedule_kernel(arena, kernel, classes, TARGET_VECTORS), context);
    return arena_free(arena), free(arena), true;
}

void nest_describe(const Nest *nest, const char *indent, Text *out) {
    if (!nest->top) {
        text_format(out, "%snot vectorised, because of %s\n", indent, nest->obstacle);
        return;
    }
    text_format(out, "%svectorised in %d-bit lanes: %d, %d or %d at a time with NEON, AVX2 or AVX-512\n",
                indent, 8 * nest->narrowest, nest_lanes(nest, 16), nest_lanes(nest, 32),
                nest_lanes(nest, 64));
    if (nest->limit) text_format(out, "%sno narrower lanes, because of %s\n", indent, nest->limit);
    if (nest->stages)
        text_format(out, "%scut into %d short loops, whose trips can overlap\n", indent, nest->stages);
    if (nest->divergent) text_format(out, "%slanes leave a loop at different times, under a mask\n", indent);
    if (nest->transposes)
        text_format(out, "%sscans several rows at once, through transposed tiles\n", indent);
    if (nest->gathered) text_format(out, "%sgathers '%s' lane by lane\n", indent, nest->gathered->name);
    if (nest->scattered) text_format(out, "%sstores to '%s' lane by lane\n", indent, nest->scattered->name);
}
