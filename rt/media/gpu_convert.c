#include "rt/media/gpu_convert.h"

#include "rt/media/resident.h"
#include "rt/thread.h"

#include <stdlib.h>

// A picture's planes, one after another, in device memory and on their way through pinned memory.
typedef struct DeviceCopy {
    PictureBytes bytes;
    Allocation pinned;
    Gpu *gpu;
    Buffer *samples;
    void *native[4];
    Unpacking *unpacking; // that stands for its RGB, or NULL
} DeviceCopy;

static void find_planes(Accessor *accessor, DeviceCopy *copy) {
    copy->gpu = accessor->gpu;
    for (int k = 0; k < 4; k++)
        copy->native[k] = buffer_allocation(accessor, copy->samples)->bytes + copy->bytes.offset[k];
}

static bool allocate_copy(Accessor *accessor, const Picture *picture, int rows, DeviceCopy *copy) {
    copy->bytes = picture_bytes(picture, rows);
    if (!(copy->samples = buffer_on_device(accessor, copy->bytes.size))) return false;
    find_planes(accessor, copy);
    return accessor_take(accessor, SIDE_PINNED, copy->bytes.size, &copy->pinned);
}

static bool upload(Accessor *accessor, const Picture *picture, const DeviceCopy *copy) {
    picture_copy(picture, &copy->bytes, copy->pinned.bytes, false);
    return accessor_upload(accessor, copy->native[0], copy->pinned.bytes, copy->bytes.size);
}

static bool download(Accessor *accessor, const Picture *picture, const DeviceCopy *copy) {
    if (!accessor_download(accessor, copy->pinned.bytes, copy->native[0], copy->bytes.size)) return false;
    picture_copy(picture, &copy->bytes, copy->pinned.bytes, true);
    return true;
}

// No work on it may be queued.
static void release_copy(DeviceCopy *copy) {
    if (copy->samples) memory_give(copy->samples->memory, &copy->pinned);
    if (copy->unpacking) filler_release(&copy->unpacking->filler);
    buffer_release(copy->samples);
    *copy = (DeviceCopy){0};
}

// Moves what is kept with the picture into `copy`, and what was there to the picture.
static void swap_upload(const Picture *picture, DeviceCopy *copy) {
    DeviceCopy *left = copy->samples ? malloc(sizeof *left) : NULL;
    if (left)
        *left = *copy;
    else
        release_copy(copy);
    DeviceCopy *kept = atomic_exchange(&((Picture *)picture)->uploaded, left);
    *copy = kept ? *kept : (DeviceCopy){0};
    free(kept);
}

// Leaves the copy with its picture if all `went_well`, and frees whatever is then left over.
static void keep_upload(const Picture *picture, DeviceCopy *copy, bool went_well) {
    if (picture && went_well) swap_upload(picture, copy);
    release_copy(copy);
}

bool gpu_forget_upload(Picture *picture) {
    DeviceCopy copy = {0};
    swap_upload(picture, &copy);
    bool converted = copy.unpacking && copy.unpacking->converted;
    release_copy(&copy);
    return converted;
}

// Sets `native` to the picture's planes on the accessor's GPU: where they are already, or else uploaded.
static bool reach_picture(Accessor *accessor, const Picture *picture, int rows, DeviceCopy *copy) {
    swap_upload(picture, copy);
    if (copy->gpu == accessor->gpu && copy->bytes.rows >= rows) return true;
    release_copy(copy);
    if (!(copy->samples = buffer_share(resident_samples(picture->frame, accessor->gpu, copy->bytes.offset))))
        return resident_fetch(picture->frame, accessor->error) &&
               allocate_copy(accessor, picture, rows, copy) && upload(accessor, picture, copy);
    copy->bytes.rows = rows;
    find_planes(accessor, copy);
    return true;
}

// RGB would cross the bus no smaller than the planes do.
static bool suits_gpu(const Accessor *accessor, const Picture *picture) {
    return gpu_is_ready(accessor->gpu) && picture_is_yuv(picture);
}

static bool reach_planes(Accessor *accessor, const Frame *frame, Planes *planes) {
    for (int k = 0; k < 4 && frame->plane[k]; k++) {
        if (!buffer_to_device(accessor, frame->plane[k], planes->rows)) return false;
        planes->plane[k] = buffer_allocation(accessor, frame->plane[k])->bytes;
    }
    return true;
}

// The pictures of one conversion on the device. It must not move once `planes` points to its origin.
typedef struct {
    DeviceCopy own, earlier;
    Origin origin; // whose picture is in `earlier`
} DevicePictures;

// Gives a picture that is packed room on the device, and brings any other there, as it does the origin.
static bool reach_pictures(Accessor *accessor, const Picture *picture, bool packing, Planes *planes,
                           DevicePictures *copies) {
    Origin *origin = &copies->origin;
    *copies = (DevicePictures){.origin = planes->origin ? *planes->origin : (Origin){0}};
    if (origin->picture) origin->native = copies->earlier.native, planes->origin = origin;
    return (packing ? allocate_copy(accessor, picture, planes->rows, &copies->own)
                    : reach_picture(accessor, picture, planes->rows, &copies->own)) &&
           (!origin->picture || reach_picture(accessor, origin->picture, planes->rows, &copies->earlier));
}

bool gpu_convert(const Engine *engine, Accessor *accessor, const Frame *frame, const Picture *picture,
                 bool packing, Planes planes) {
    DevicePictures copies;
    GpuCode *code =
        planes.rows && suits_gpu(accessor, picture) ? conversion_code(engine, accessor->gpu) : NULL;
    if (!code) return false;
    double start = thread_clock();
    bool done = reach_pictures(accessor, picture, packing, &planes, &copies) &&
                reach_planes(accessor, frame, &planes);
    YuvTask task = picture_device_task(picture, copies.own.native, &planes);
    done = done && conversion_launch(accessor, code, &task, packing) &&
           (!packing || download(accessor, picture, &copies.own));
    done = accessor_finish(accessor) && done;
    keep_upload(packing ? NULL : picture, &copies.own, done);
    keep_upload(copies.origin.picture, &copies.earlier, done);
    if (done)
        profiler_add(accessor->profiler, "GPU",
                     packing ? "to the codec's format, with its transfer"
                             : "from the codec's format, with its transfer",
                     start, 0);
    return done;
}

// Where the GPU is a choice, a reader of the planes must not then wait for a compiler.
bool gpu_defer_unpacking(const Engine *engine, Accessor *accessor, const Frame *frame, const Picture *picture,
                         Planes planes) {
    DeviceCopy copy = {0};
    if (!suits_gpu(accessor, picture) ||
        (engine->place != PLACE_GPU && !conversion_code(engine, accessor->gpu)))
        return false;
    bool done = reach_picture(accessor, picture, planes.rows, &copy);
    done = accessor_finish(accessor) && done;
    YuvTask task = picture_device_task(picture, copy.native, &planes);
    if (copy.unpacking) filler_release(&copy.unpacking->filler);
    copy.unpacking = done ? unpacking_create(accessor, copy.samples, &task, frame->plane) : NULL;
    done = copy.unpacking;
    keep_upload(picture, &copy, done);
    return done;
}

bool gpu_offer_packing(Caller *caller, const Frame *frame, const Picture *picture, Planes planes,
                       bool *taken) {
    Accessor *accessor = caller->accessor;
    DevicePictures copies;
    // After a failure of the GPU, the launch may yet run on the CPU.
    bool ready = reach_pictures(accessor, picture, true, &planes, &copies);
    GpuPacking offer = {{frame->plane[0], frame->plane[1], frame->plane[2]},
                        picture_device_task(picture, copies.own.native, &planes),
                        copies.own.native[0],
                        .origin = copies.earlier.native[0]};
    bool going = !ready || (scheduler_pack(caller, &offer) &&
                            (!offer.done || download(accessor, picture, &copies.own)));
    going = accessor_finish(accessor) && going;
    release_copy(&copies.own);
    keep_upload(copies.origin.picture, &copies.earlier, ready && going);
    *taken = offer.done;
    return going;
}
