// A GPU's nests as CUDA kernels, after the support code that they call.
#include "lang/emit/nest.h"

extern const char embedded_threads_h[], embedded_warps_h[], embedded_words_h[], embedded_sums_gpu_h[];

static void emit_function(Emitter *e, const char *name, const char *arguments, const Nest *nest) {
    emit_line(e, "VP_KERNEL(%s, %s) {", name, arguments);
    emit_nest_body(e, nest);
    emit_line(e, "}");
}

static void emit_schedule(Emitter *e, const GpuSchedule *schedule) {
    text_add(e->out, embedded_threads_h);
    if (schedule->tile.in_warps) text_add(e->out, embedded_warps_h);
    if (schedule->has_words) text_add(e->out, embedded_words_h);
    if (schedule->has_sums) text_add(e->out, embedded_sums_gpu_h);
    bool near = e->kernel->slot_count <= GRID_NEAR_SLOTS;
    emit_line(e, "\ntypedef struct { Grid grid; Scalar slots[%d]; } Arguments;",
              near ? e->kernel->slot_count : 1);
    emit_line(e, "#define S(k) args.%s[k]", near ? "slots" : "grid.far_slots");
    emit_function(e, "vp_block", "Arguments", &schedule->block);
    if (schedule->merge.top) emit_function(e, "vp_merge", "GridMerge", &schedule->merge);
}

static Tile emit_in_arena(Emitter *e, Arena *arena, const SizeClass *classes, int choice) {
    jmp_buf full;
    arena->on_full = &full;
    if (setjmp(full)) return arena->on_full = NULL, e->out->failed = true, (Tile){0};
    const GpuSchedule *schedule = schedule_for_gpu(arena, e->kernel, classes, choice);
    arena->on_full = NULL;
    emit_schedule(e, schedule);
    return schedule->tile;
}

Tile emit_cuda(const Kernel *kernel, const SizeClass *classes, int choice, Text *out) {
    Emitter e = emitter_start(kernel, DIALECT_CUDA, out);
    Arena arena = {0};
    Tile tile = emit_in_arena(&e, &arena, classes, choice);
    arena_free(&arena);
    return tile;
}
