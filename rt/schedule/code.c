#include "rt/schedule/code.h"

#include "rt/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Variant {
    Variant *older;
    JitCode *cpu;
    GpuCode *gpu;
    Tile tile;
    SizeClass classes[];
};

struct CodeStore {
    pthread_mutex_t lock;
    const Engine *engine;
    int count;
    KernelCode codes[];
};

CodeStore *code_store_create(const Engine *engine, const Program *program) {
    int count = program->kernels.count;
    CodeStore *store = calloc(1, sizeof *store + (size_t)count * sizeof(KernelCode));
    if (!store) return NULL;
    *store = (CodeStore){PTHREAD_MUTEX_INITIALIZER, engine, count};
    for (int k = 0; k < count; k++) {
        KernelCode *code = &store->codes[k];
        code->store = store;
        code->kernel = program->kernels.items[k];
        Span span = code->kernel->root->span;
        int line = 0, column = 0;
        if (!engine->ledger || !span.source) continue;
        span_locate(span, &line, &column);
        const char *slash = strrchr(span.source->name, '/');
        snprintf(code->name, sizeof code->name, "%.64s:%d:%d", slash ? slash + 1 : span.source->name, line,
                 column);
    }
    return store;
}

void code_store_destroy(CodeStore *store) {
    for (int k = 0; store && k < store->count; k++)
        for (Variant *variant = store->codes[k].variants, *older = NULL; variant; variant = older) {
            older = variant->older;
            jit_release(variant->cpu);
            free(variant);
        }
    free(store);
}

KernelCode *code_of(CodeStore *store, const Kernel *kernel) {
    return &store->codes[kernel->id];
}

static SizeClass class_of(const KernelCode *code, const Scalar *slots, int k) {
    return k == CLASS_OF_CELLS ? (SizeClass)code->cells : size_class_of_slot(code->kernel, slots, k);
}

static Variant *variant_for(KernelCode *code, const Scalar *slots) {
    int count = kernel_class_count(code->kernel);
    Variant *latest = code->variants;
    bool fits = latest != NULL;
    for (int k = 0; k < count && fits; k++) fits = !(class_of(code, slots, k) & ~latest->classes[k]);
    if (fits) return latest;
    Variant *wider = calloc(1, sizeof *wider + (size_t)count);
    if (!wider) return NULL;
    for (int k = 0; k < count; k++)
        wider->classes[k] = class_of(code, slots, k) | (latest ? latest->classes[k] : 0);
    wider->older = latest;
    return code->variants = wider;
}

static bool write_text(KernelCode *code, Variant *variant, Dialect dialect, Text *text) {
    if (!variant) return false;
    emit_prelude(text);
    Tile tile = emit_kernel(code->kernel, dialect, variant->classes, text);
    if (dialect == DIALECT_CUDA)
        variant->tile = tile;
    else
        code->grain = tile.lanes;
    return !text->failed;
}

JitCode *code_for_cpu(KernelCode *code, const Scalar *slots, const atomic_int *stop, Error *error) {
    const Engine *engine = code->store->engine;
    pthread_mutex_lock(&code->store->lock);
    Variant *variant = variant_for(code, slots);
    if (!variant || !variant->cpu) {
        double start = thread_clock();
        Text text = {0};
        if (write_text(code, variant, DIALECT_C, &text))
            variant->cpu = jit_compile(engine->jit, text_string(&text), stop, error);
        else
            error_set(error, "out of memory");
        code->stops_early = variant && emit_stops_early(code->kernel);
        text_free(&text);
        ledger_add(engine->ledger, "compile", "CPU code", start, 0);
    }
    JitCode *compiled = variant ? variant->cpu : NULL;
    pthread_mutex_unlock(&code->store->lock);
    return compiled;
}

JitCode *code_after(KernelCode *code, JitCode *jit, const Scalar *slots, const atomic_int *stop,
                    int64_t beyond) {
    if (!beyond) return jit;
    code->cells |= intervals_wider_cells(beyond);
    // The old code is still right, only slow.
    JitCode *wider = code_for_cpu(code, slots, stop, &(Error){0});
    return wider ? wider : jit;
}

GpuKernel code_for_gpu(KernelCode *code, const Scalar *slots, CodeNeed need) {
    const Engine *engine = code->store->engine;
    pthread_mutex_lock(&code->store->lock);
    Variant *variant = variant_for(code, slots);
    if (!variant || !variant->gpu) {
        Text text = {0};
        if (write_text(code, variant, DIALECT_CUDA, &text))
            variant->gpu = gpu_request(engine->gpu, text_string(&text));
        else
            gpu_fail(engine->gpu, &(Error){"out of memory"});
        text_free(&text);
    }
    GpuKernel kernel = variant ? (GpuKernel){variant->gpu, variant->tile} : (GpuKernel){0};
    pthread_mutex_unlock(&code->store->lock);
    bool usable = need == CODE_PROMISED || gpu_module(engine->gpu, kernel.code, false);
    if (!usable && need == CODE_AWAITED) {
        double start = thread_clock();
        usable = gpu_module(engine->gpu, kernel.code, true);
        ledger_add(engine->ledger, "compile", "GPU code, and the driver's start", start, 0);
    }
    if (!usable || gpu_failure(engine->gpu)) kernel.code = NULL;
    return kernel;
}
