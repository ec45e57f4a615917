#include "rt/schedule/unpacking.h"

#include "rt/convert/rows.h"
#include "rt/thread.h"

#include <stdlib.h>

extern const char embedded_yuv_pixel_h[];

enum { BLOCK_THREADS = 256 };

GpuCode *conversion_code(const Engine *engine, Gpu *gpu) {
    GpuCode *code = gpu_request(gpu, embedded_yuv_pixel_h);
    return gpu_module(gpu, code, engine->place == PLACE_GPU) ? code : NULL;
}

bool conversion_launch(Accessor *accessor, GpuCode *code, const YuvTask *task, bool packing) {
    unsigned blocks = (unsigned)(yuv_square_count(task) - 1) / BLOCK_THREADS + 1;
    return accessor_launch(accessor, &(KernelCall){code, packing ? "vp_yuv_pack" : "vp_yuv_unpack", blocks,
                                                   BLOCK_THREADS, task, .size = sizeof *task});
}

static bool take_planes(Unpacking *unpacking, Accessor *accessor, Side side, YuvTask *task) {
    for (int k = 0; k < 3; k++) {
        Allocation *plane = &unpacking->planes[k];
        memory_give(accessor->memory, plane);
        if (!accessor_take(accessor, side, unpacking->plane_bytes, plane)) return false;
        task->plane[k] = plane->bytes;
    }
    return true;
}

// It waits, since any thread may then take a plane.
static bool convert_on_gpu(Unpacking *unpacking, Accessor *accessor) {
    double start = thread_clock();
    YuvTask task = unpacking->task;
    if (gpu_failure(accessor->gpu) || !take_planes(unpacking, accessor, SIDE_DEVICE, &task) ||
        !conversion_launch(accessor, gpu_request(accessor->gpu, embedded_yuv_pixel_h), &task, false) ||
        !accessor_finish(accessor))
        return false;
    profiler_add(accessor->profiler, "GPU", "from the codec's format", start, 0);
    return true;
}

// A card that has run out of memory takes no more work, but still gives back what it has.
static bool convert_on_cpu(Unpacking *unpacking, Accessor *accessor) {
    YuvTask task = unpacking->task;
    const Allocation *samples = buffer_allocation(accessor, unpacking->samples);
    size_t size = shape_bytes(&unpacking->samples->shape);
    Allocation fetched;
    if (!accessor_take(accessor, SIDE_HOST, size + OVERREAD, &fetched)) return false;
    for (int k = 0; k < 3; k++)
        task.native[k] = (unsigned char *)fetched.bytes + ((char *)task.native[k] - samples->bytes);
    bool done = allocation_download(accessor->memory, &fetched, samples, 0, size, accessor->error) &&
                take_planes(unpacking, accessor, SIDE_HOST, &task);
    if (done) rows_convert_yuv(&task, false, 0, task.height, rows_best_level());
    memory_give(accessor->memory, &fetched);
    return done;
}

static bool fill(Filler *filler, Accessor *accessor, int plane, Allocation *cells) {
    Unpacking *unpacking = (Unpacking *)filler;
    Accessor other = {accessor->memory, unpacking->gpu, accessor->profiler, .error = accessor->error};
    pthread_mutex_lock(&unpacking->lock);
    bool converted = unpacking->converted ||
                     convert_on_gpu(unpacking, accessor->gpu == other.gpu ? accessor : &other) ||
                     (gpu_failure(other.gpu) && convert_on_cpu(unpacking, &other));
    unpacking->converted = converted;
    if (converted) *cells = unpacking->planes[plane], unpacking->planes[plane] = (Allocation){0};
    pthread_mutex_unlock(&unpacking->lock);
    accessor_close(&other);
    return converted;
}

static void destroy(Filler *filler) {
    Unpacking *unpacking = (Unpacking *)filler;
    for (int k = 0; k < 3; k++) memory_give(unpacking->samples->memory, &unpacking->planes[k]);
    buffer_release(unpacking->samples);
    free(unpacking);
}

Unpacking *unpacking_create(Accessor *accessor, Buffer *samples, const YuvTask *task,
                            Buffer *const planes[3]) {
    Unpacking *unpacking = malloc(sizeof *unpacking);
    if (!unpacking) return error_set(accessor->error, "out of memory"), NULL;
    *unpacking = (Unpacking){{1, fill, destroy},
                             accessor->gpu,
                             buffer_share(samples),
                             *task,
                             shape_bytes(&planes[0]->shape) + OVERREAD,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int k = 0; k < 3; k++) buffer_defer(planes[k], accessor->gpu, &unpacking->filler, k);
    return unpacking;
}

Unpacking *unpacking_of(Buffer *plane, const Gpu *gpu, int *channel) {
    Filler *filler = buffer_filler(plane, channel);
    Unpacking *unpacking = (Unpacking *)filler;
    if (unpacking && unpacking->gpu == gpu && !unpacking->converted) return unpacking;
    filler_release(filler);
    return NULL;
}
