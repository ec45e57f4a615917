// A GPU's nests as CUDA kernels, after the support code that they call.
#include "lang/emit/nest.h"

extern const char embedded_threads_h[], embedded_warps_h[], embedded_words_h[], embedded_sums_gpu_h[];
extern const char embedded_yuv_pixel_h[], embedded_samples_h[];

static void emit_task(Emitter *e, const char *name, YuvLayout layout) {
    emit_line(e, "const YuvTask %s = vp_laid_out(args.%s, %d, %d, %d, %d, %d, %d);", name, name,
              layout.shift_x, layout.shift_y, layout.fields, layout.sample_type, layout.deep,
              layout.origin_deep);
}

static void emit_schedule(Emitter *e, const GpuSchedule *schedule, const YuvFusion *fusion) {
    bool converts = fusion->unpacks || fusion->packs;
    text_add(e->out, embedded_threads_h);
    if (schedule->tile.in_warps) text_add(e->out, embedded_warps_h);
    if (schedule->has_words || converts) text_add(e->out, embedded_words_h);
    if (schedule->has_sums) text_add(e->out, embedded_sums_gpu_h);
    if (converts) text_format(e->out, "#define VP_FUSES_YUV\n%s%s", embedded_yuv_pixel_h, embedded_samples_h);
    bool near = e->kernel->slot_count <= GRID_NEAR_SLOTS;
    emit_line(e, "\ntypedef struct { Grid grid; Scalar slots[%d];%s%s } Arguments;",
              near ? e->kernel->slot_count : 1, fusion->unpacks ? " YuvTask input;" : "",
              fusion->packs ? " YuvTask output;" : "");
    emit_line(e, "#define S(k) args.%s[k]", near ? "slots" : "grid.far_slots");
    emit_line(e, "VP_KERNEL(vp_block, Arguments) {");
    if (fusion->unpacks) emit_task(e, "input", fusion->input);
    if (fusion->packs) emit_task(e, "output", fusion->output);
    emit_nest_body(e, &schedule->block);
    emit_line(e, "}");
    if (!schedule->merge.top) return;
    emit_line(e, "VP_KERNEL(vp_merge, GridMerge) {");
    emit_nest_body(e, &schedule->merge);
    emit_line(e, "}");
}

static Tile emit_in_arena(Emitter *e, Arena *arena, const SizeClass *classes, const YuvFusion *fusion,
                          int choice) {
    jmp_buf full;
    arena->on_full = &full;
    if (setjmp(full)) return arena->on_full = NULL, e->out->failed = true, (Tile){0};
    const GpuSchedule *schedule = schedule_for_gpu(arena, e->kernel, classes, fusion, choice);
    arena->on_full = NULL;
    emit_schedule(e, schedule, fusion);
    return schedule->tile;
}

Tile emit_cuda(const Kernel *kernel, const SizeClass *classes, const YuvFusion *fusion, int choice,
               Text *out) {
    Emitter e = emitter_start(kernel, DIALECT_CUDA, out);
    Arena arena = {0};
    Tile tile = emit_in_arena(&e, &arena, classes, fusion, choice);
    arena_free(&arena);
    return tile;
}
