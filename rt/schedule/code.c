#include "rt/schedule/code.h"

#include "lang/emit/emit.h"
#include "lang/loop/scalar/bounds.h"
#include "rt/jit/cache.h"
#include "rt/thread.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAUNCH_SIZES = 64, MOST_FUSIONS = 12 };

struct CodeVariant {
    CodeVariant *older;
    CodeVariant *fused; // the next for the same classes, which does other conversions
    YuvFusion fusion;
    JitCode *cpu;
    struct {
        Text text;
        Tile tile;
        GpuCode *codes[MOST_GPUS];
    } cuda[MOST_CHOICES];
    GpuTuning *tunings[LAUNCH_SIZES];
    SizeClass classes[];
};

struct CodeStore {
    pthread_mutex_t lock;
    const Engine *engine;
    int count;
    int forced; // the one schedule that tests ask for, or -1
    KernelCode codes[];
};

CodeStore *code_store_create(const Engine *engine, const Program *program) {
    int count = program->kernels.count;
    CodeStore *store = calloc(1, sizeof *store + (size_t)count * sizeof(KernelCode));
    if (!store) return NULL;
    const char *forced = thread_getenv("VPI_GPU_SCHEDULE");
    *store = (CodeStore){PTHREAD_MUTEX_INITIALIZER, engine, count,
                         forced ? (int)(strtoul(forced, NULL, 10) % INT32_MAX) : -1};
    for (int k = 0; k < count; k++) {
        KernelCode *code = &store->codes[k];
        code->store = store;
        code->kernel = program->kernels.items[k];
        Span span = code->kernel->root->span;
        int line = 0, column = 0;
        if (!engine->profiler || !span.source) continue;
        span_locate(span, &line, &column);
        // A library's name, such as <std/edges>, is not a path.
        const char *slash = span.source->name[0] == '<' ? NULL : strrchr(span.source->name, '/');
        snprintf(code->name, sizeof code->name, "%.64s:%d:%d", slash ? slash + 1 : span.source->name, line,
                 column);
    }
    return store;
}

static void free_with_fused(CodeVariant *first) {
    for (CodeVariant *variant = first, *next = NULL; variant; variant = next) {
        next = variant->fused;
        jit_release(variant->cpu);
        for (int choice = 0; choice < MOST_CHOICES; choice++) text_free(&variant->cuda[choice].text);
        for (int size = 0; size < LAUNCH_SIZES; size++) free(variant->tunings[size]);
        free(variant);
    }
}

void code_store_destroy(CodeStore *store) {
    for (int k = 0; store && k < store->count; k++)
        for (CodeVariant *variant = store->codes[k].variants, *older = NULL; variant; variant = older) {
            older = variant->older;
            free_with_fused(variant);
        }
    free(store);
}

KernelCode *code_of(CodeStore *store, const Kernel *kernel) {
    return &store->codes[kernel->id];
}

bool code_exists(KernelCode *code) {
    pthread_mutex_lock(&code->store->lock);
    bool exists = code->variants != NULL;
    pthread_mutex_unlock(&code->store->lock);
    return exists;
}

static SizeClass class_of(const KernelCode *code, const Scalar *slots, int k) {
    return k == CLASS_OF_CELLS ? (SizeClass)code->cells : size_class_of_slot(code->kernel, slots, k);
}

static CodeVariant *variant_for(KernelCode *code, const Scalar *slots) {
    int count = kernel_class_count(code->kernel);
    CodeVariant *latest = code->variants;
    bool fits = latest != NULL;
    for (int k = 0; k < count && fits; k++) fits = !(class_of(code, slots, k) & ~latest->classes[k]);
    if (fits) return latest;
    CodeVariant *wider = calloc(1, sizeof *wider + (size_t)count);
    if (!wider) return NULL;
    for (int k = 0; k < count; k++)
        wider->classes[k] = class_of(code, slots, k) | (latest ? latest->classes[k] : 0);
    wider->older = latest;
    return code->variants = wider;
}

static bool same_fusion(const YuvFusion *a, const YuvFusion *b) {
    return a->unpacks == b->unpacks && a->packs == b->packs &&
           !memcmp(a->unpacked, b->unpacked, sizeof a->unpacked) &&
           !memcmp(a->packed, b->packed, sizeof a->packed) &&
           !memcmp(&a->input, &b->input, sizeof a->input) &&
           !memcmp(&a->output, &b->output, sizeof a->output);
}

// NULL when there is no room.
static CodeVariant *fused_variant_for(KernelCode *code, const Scalar *slots, const YuvFusion *fusion) {
    CodeVariant *plain = variant_for(code, slots), **link = &plain;
    size_t classes = (size_t)kernel_class_count(code->kernel);
    int count = 0;
    for (; *link && !same_fusion(&(*link)->fusion, fusion); link = &(*link)->fused) count++;
    if (!*link && plain && count <= MOST_FUSIONS && (*link = calloc(1, sizeof **link + classes))) {
        (*link)->fusion = *fusion;
        memcpy((*link)->classes, plain->classes, classes);
    }
    return *link;
}

static bool write_c(KernelCode *code, const CodeVariant *variant, Text *text) {
    if (!variant) return false;
    emit_prelude(text);
    code->grain = emit_c(code->kernel, variant->classes, text);
    return !text->failed;
}

JitCode *code_for_cpu(KernelCode *code, const Scalar *slots, const atomic_int *stop, Error *error) {
    const Engine *engine = code->store->engine;
    pthread_mutex_lock(&code->store->lock);
    CodeVariant *variant = variant_for(code, slots);
    if (!variant || !variant->cpu) {
        double start = thread_clock();
        Text text = {0};
        if (write_c(code, variant, &text))
            variant->cpu = jit_compile(engine->jit, text_string(&text), stop, error);
        else
            error_set(error, "out of memory");
        code->stops_early = variant && sums_stop_early(code->kernel);
        text_free(&text);
        profiler_add(engine->profiler, "compile", "CPU code", start, 0);
    }
    JitCode *compiled = variant ? variant->cpu : NULL;
    pthread_mutex_unlock(&code->store->lock);
    return compiled;
}

JitCode *code_after(KernelCode *code, JitCode *jit, const Scalar *slots, const atomic_int *stop,
                    int64_t beyond) {
    if (!beyond) return jit;
    code->cells |= size_class_wider_cells(beyond);
    // The old code is still right, only slow.
    JitCode *wider = code_for_cpu(code, slots, stop, &(Error){0});
    return wider ? wider : jit;
}

// These two run under the lock.
static bool write_cuda(const KernelCode *code, CodeVariant *variant, int choice) {
    int forced = code->store->forced;
    Text *text = &variant->cuda[choice].text;
    if (!text->length && !text->failed) {
        emit_prelude(text);
        variant->cuda[choice].tile =
            emit_cuda(code->kernel, variant->classes, &variant->fusion, forced < 0 ? choice : forced, text);
    }
    return !text->failed;
}

static GpuKernel requested(const KernelCode *code, Gpu *gpu, CodeVariant *variant, int choice) {
    GpuCode **compiled = &variant->cuda[choice].codes[gpu_ordinal(gpu)];
    if (!write_cuda(code, variant, choice))
        gpu_fail(gpu, &(Error){"out of memory"});
    else if (!*compiled)
        *compiled = gpu_request(gpu, text_string(&variant->cuda[choice].text));
    return (GpuKernel){*compiled, variant->cuda[choice].tile, .setting.choice = choice,
                       .fusion = &variant->fusion};
}

static const char *cache_kind(const Gpu *gpu, int size, char *kind, size_t room) {
    snprintf(kind, room, "schedule for 2^%d iterations on %s", size, device_info(gpu_device(gpu))->name);
    return kind;
}

static bool is_valid(GpuSetting setting, int choices) {
    return setting.choice >= 0 && setting.choice < choices && setting.rows >= 0 && setting.threads >= 0 &&
           setting.threads <= MOST_BLOCK_THREADS && setting.threads % GRID_WARP == 0;
}

static void tuning_recall(const Gpu *gpu, GpuTuning *tuning, int choices) {
    char kind[192];
    size_t size = 0;
    GpuSetting *kept = cache_get(cache_kind(gpu, tuning->size, kind, sizeof kind), tuning->text, &size);
    if (kept && size == sizeof *kept && is_valid(*kept, choices))
        tuning->best = *kept, tuning->settled = true;
    free(kept);
}

// Under the lock. NULL while the card is not known.
static GpuTuning *tuning_for(const KernelCode *code, const Gpu *gpu, CodeVariant *variant,
                             const Scalar *slots) {
    int size = 63 - __builtin_clzll((uint64_t)(slots[0].i * slots[1].i * slots[2].i * slots[3].i));
    GpuTuning **tuning = &variant->tunings[size];
    if (!*tuning && code->store->forced < 0 && gpu_is_ready(gpu) && (*tuning = calloc(1, sizeof **tuning))) {
        (*tuning)->variant = variant, (*tuning)->text = text_string(&variant->cuda[0].text),
        (*tuning)->size = size;
        tuning_recall(gpu, *tuning, variant->cuda[0].tile.choices);
    }
    return *tuning;
}

GpuKernel code_rival(KernelCode *code, Gpu *gpu, GpuTuning *tuning, int choice) {
    pthread_mutex_lock(&code->store->lock);
    GpuKernel kernel = requested(code, gpu, tuning->variant, choice);
    pthread_mutex_unlock(&code->store->lock);
    return kernel;
}

void code_keep_tuning(KernelCode *code, GpuTuning *tuning, GpuSetting best, const Gpu *card) {
    char kind[192];
    if (card) cache_put(cache_kind(card, tuning->size, kind, sizeof kind), tuning->text, &best, sizeof best);
    pthread_mutex_lock(&code->store->lock);
    tuning->best = best, tuning->settled = true;
    pthread_mutex_unlock(&code->store->lock);
}

static void report_tuning(const KernelCode *code, const GpuTuning *tuning, Text *out) {
    text_format(out, "%s, 2^%d iterations on the GPU: ", code->name, tuning->size);
    tile_describe(tuning->variant->cuda[tuning->best.choice].tile, out);
    if (tuning->variant->fusion.unpacks) text_add(out, "; from YUV");
    if (tuning->variant->fusion.packs) text_add(out, "; to YUV");
    text_add(out, tuning->settled ? "; timed\n" : "\n");
}

void code_report(CodeStore *store, Text *out) {
    pthread_mutex_lock(&store->lock);
    for (int k = 0; k < store->count; k++)
        for (const CodeVariant *variant = store->codes[k].variants; variant; variant = variant->older)
            for (const CodeVariant *fused = variant; fused; fused = fused->fused)
                for (int size = 0; size < LAUNCH_SIZES; size++)
                    if (fused->tunings[size]) report_tuning(&store->codes[k], fused->tunings[size], out);
    pthread_mutex_unlock(&store->lock);
}

bool code_is_forced(const KernelCode *code) {
    return code->store->forced >= 0;
}

double code_gpu_cost(KernelCode *code, const Scalar *slots, const YuvFusion *fusion) {
    pthread_mutex_lock(&code->store->lock);
    CodeVariant *variant = fused_variant_for(code, slots, fusion);
    double cost = variant && write_cuda(code, variant, 0) ? variant->cuda[0].tile.cost : INFINITY;
    pthread_mutex_unlock(&code->store->lock);
    return cost;
}

GpuKernel code_for_gpu(KernelCode *code, Gpu *gpu, const Scalar *slots, CodeNeed need) {
    return code_fused_for_gpu(code, gpu, slots, &(YuvFusion){0}, need);
}

GpuKernel code_fused_for_gpu(KernelCode *code, Gpu *gpu, const Scalar *slots, const YuvFusion *fusion,
                             CodeNeed need) {
    const Engine *engine = code->store->engine;
    GpuKernel kernel = {0};
    pthread_mutex_lock(&code->store->lock);
    CodeVariant *variant = fused_variant_for(code, slots, fusion);
    if (!variant || !write_cuda(code, variant, 0)) {
        gpu_fail(gpu, &(Error){"out of memory"});
    } else {
        GpuTuning *tuning = tuning_for(code, gpu, variant, slots);
        kernel = requested(code, gpu, variant, tuning ? tuning->best.choice : 0);
        if (tuning) kernel.setting = tuning->best, kernel.tuning = tuning->settled ? NULL : tuning;
    }
    pthread_mutex_unlock(&code->store->lock);
    bool usable = need == CODE_PROMISED || gpu_module(gpu, kernel.code, false);
    if (!usable && need == CODE_AWAITED) {
        double start = thread_clock();
        usable = gpu_module(gpu, kernel.code, true);
        profiler_add(engine->profiler, "compile", "GPU code, and the driver's start", start, 0);
    }
    if (!usable || gpu_failure(gpu)) kernel.code = NULL;
    return kernel;
}
