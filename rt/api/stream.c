// Frames that the caller pushes, for an evaluator that pulls them. The run has a thread of its own and is a
// coroutine: it goes on only during vplang_step, and yields when it lacks a frame or has finished one. So its
// history is simply its variables, and the two threads never touch the instance at the same time.
#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/instance.h"
#include "rt/api/stream_state.h"
#include "rt/api/view.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INDEXED_FRAMES = 1 << 26 };

// A feed of a clip. Its frames are only numbers until their planes are needed, so that those which a
// script skips are never asked for.
typedef struct {
    Fed *fed;
    int64_t next, end;
} Reading;

// False when the run is no longer wanted.
static bool yield(Streaming *streaming, vplang_status status) {
    streaming->status = status;
    if (!streaming->instance->stop) streaming_hand_over(streaming, false);
    return !streaming->instance->stop;
}

static void *fed_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    (void)first, (void)end;
    Fed *fed = (Fed *)clip;
    if (!fed->opened) return fed->opened = true, fed;
    error_set(error,
              "the script needs a second pass over '%s', but frames that are fed can be read only once",
              fed->streaming->instance->program->ports[fed - fed->streaming->fed].name);
    return NULL;
}

static bool await_frame(Fed *fed) {
    while (!fed->waiting && !fed->ended) {
        fed->streaming->hungry = (int)(fed - fed->streaming->fed);
        if (!yield(fed->streaming, VPLANG_HUNGRY)) return false;
    }
    return true;
}

static ClipStatus fed_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    (void)accessor;
    Fed *fed = feed;
    fed->wanted = fed->taken;
    if (!await_frame(fed)) return CLIP_FAILED;
    if (!fed->waiting) return CLIP_END;
    *time = (FrameTime){.index = fed->taken++, .seconds = fed->seconds};
    if (!time->index || time->index > fed->streaming->time.index) fed->streaming->time = *time;
    *packed = fed->waiting;
    fed->waiting = NULL;
    return CLIP_FRAME;
}

static bool fed_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *packed,
                       Frame *frame) {
    (void)feed, (void)engine, (void)accessor;
    *frame = frame_share(value_frame(packed));
    return true;
}

static void fed_release(void *feed, void *packed) {
    (void)feed;
    vplang_value_release(packed);
}

static void fed_close(void *feed) {
    (void)feed;
}

static void *clip_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    Reading *reading = malloc(sizeof *reading);
    if (!reading) return error_set(error, "out of memory"), NULL;
    *reading = (Reading){(Fed *)clip, first, end < clip->frames ? end : clip->frames};
    return reading;
}

static ClipStatus clip_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    Reading *reading = feed;
    if (reading->next >= reading->end) return CLIP_END;
    int64_t *number = *packed = malloc(sizeof *number);
    if (!number) return error_set(accessor->error, "out of memory"), CLIP_FAILED;
    *number = reading->next++;
    *time = (FrameTime){.index = *number, .seconds = (double)*number / reading->fed->clip.fps};
    return CLIP_FRAME;
}

static bool clip_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *packed,
                        Frame *frame) {
    (void)engine, (void)accessor;
    Fed *fed = ((Reading *)feed)->fed;
    if (fed->wanted != *(const int64_t *)packed) vplang_value_release(fed->waiting), fed->waiting = NULL;
    fed->wanted = *(const int64_t *)packed;
    if (!await_frame(fed)) return false;
    *frame = frame_share(value_frame(fed->waiting));
    // Holding it would make the script copy it before a store.
    vplang_value_release(fed->waiting), fed->waiting = NULL;
    return true;
}

static void clip_release(void *feed, void *packed) {
    (void)feed;
    free(packed);
}

static const FrameIndex *clip_index(Clip *clip, Error *error) {
    FrameIndex *index = &((Fed *)clip)->index;
    if (index->seconds) return index;
    if (clip->frames > MOST_INDEXED_FRAMES)
        return error_set(error, "a clip that is read out of order has at most %d frames",
                         MOST_INDEXED_FRAMES),
               NULL;
    if (!(index->seconds = malloc(((size_t)clip->frames + 1) * sizeof *index->seconds)))
        return error_set(error, "out of memory"), NULL;
    index->count = clip->frames;
    for (int64_t k = 0; k <= index->count; k++) index->seconds[k] = (double)k / clip->fps;
    return index;
}

static void end_frame(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    vplang_instance *instance = context;
    streaming_release_kept(instance->streaming);
    bool shows = instance->streaming->for_each_frame;
    for (int k = instance->program->value_count; k < instance->program->port_count; k++)
        shows |= vplang_output(instance, k) && vplang_output_type(instance, k).kind == VPLANG_STREAM;
    // A frame that is dropped gives nothing.
    bool wanted = false, given = false;
    for (int k = instance->program->value_count; k < instance->program->port_count; k++)
        if (vplang_output_type(instance, k).kind != VPLANG_TABLE)
            wanted = true, given |= vplang_output(instance, k) != NULL;
    if (!shows || (wanted && !given)) return;
    Error ignored;
    if (instance_deliver_tables(instance, instance->streaming->time, &ignored))
        yield(instance->streaming, VPLANG_OK);
    else
        instance->streaming->out_of_memory = true, instance->stop = 1;
}

static void *evaluate(void *argument) {
    Streaming *streaming = argument;
    pthread_mutex_lock(&streaming->lock);
    while (!streaming->running) pthread_cond_wait(&streaming->changed, &streaming->lock);
    pthread_mutex_unlock(&streaming->lock);
    vplang_status status = instance_evaluate(streaming->instance, &streaming->error);
    if (streaming->out_of_memory)
        vplang_error_release(streaming->error), status = fail_for_memory(&streaming->error);
    streaming->status = status == VPLANG_OK ? VPLANG_END : status;
    streaming->finished = true;
    streaming_hand_over(streaming, false);
    return NULL;
}

static Streaming *streaming_of(vplang_instance *instance) {
    size_t inputs = (size_t)instance->program->input_count;
    if (!instance->streaming && (instance->streaming = calloc(1, sizeof(Streaming) + inputs * sizeof(Fed))))
        *instance->streaming = (Streaming){
            .instance = instance, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    return instance->streaming;
}

// The first frame gives the clip its type.
static vplang_status start_clip(vplang_instance *instance, int port, const vplang_value *first,
                                vplang_error **error) {
    Fed *fed = &instance->streaming->fed[port];
    *fed =
        (Fed){.clip = {fed_open, fed_next, fed_unpack, fed_release, fed_close, .width = first->type.size[0],
                       .height = first->type.size[1], .fps = instance->fps, .tags = value_frame(first)->tags,
                       .live = true, .once = true, .frame_bytes = frame_bytes(value_frame(first)) + 1},
              .input.clip = &fed->clip};
    if (instance->length) {
        Clip *own = &fed->clip;
        own->open = clip_open, own->next = clip_next, own->unpack = clip_unpack, own->release = clip_release;
        own->close = free, own->index = clip_index;
        own->frames = instance->length, own->counted = own->seeks_cheaply = true, own->once = false;
    }
    Port type = {.kind = PORT_IMAGE, .moving = true, .real = first->type.real, .alpha = first->type.alpha};
    type.yuv = first->port.yuv, type.tagged = first->port.tagged;
    type.unclamped = first->type.unclamped || (type.real && instance->program->ports[port].typed);
    vplang_value *clip = value_of_input(first->context, &type, &fed->input);
    if (!clip) return fail_for_memory(error);
    clip->on_device = first->on_device;
    vplang_status status = vplang_set(instance, port, clip, error);
    vplang_value_release(clip);
    if (status == VPLANG_OK) fed->streaming = instance->streaming;
    return status;
}

vplang_status vplang_set_rate(vplang_instance *instance, double fps, vplang_error **error) {
    if (!(fps > 0 && isfinite(fps)))
        return fail_with(error, VPLANG_MISUSE, "fps must be above 0, not %g", fps);
    instance->fps = fps;
    return VPLANG_OK;
}

vplang_status vplang_set_length(vplang_instance *instance, int64_t frames, vplang_error **error) {
    if (frames < 0 || frames > INT32_MAX)
        return fail_with(error, VPLANG_MISUSE, "a clip has from 1 to %d frames, not %lld", INT32_MAX,
                         (long long)frames);
    instance->length = frames;
    return VPLANG_OK;
}

int64_t vplang_wanted(const vplang_instance *instance) {
    const Streaming *streaming = instance->streaming;
    return streaming && streaming->status == VPLANG_HUNGRY ? streaming->fed[streaming->hungry].wanted : -1;
}

vplang_status vplang_seek(vplang_instance *instance, int64_t frame, vplang_error **error) {
    if (frame < 0) return fail_with(error, VPLANG_MISUSE, "frames are counted from 0");
    if (streaming_has_begun(instance))
        return fail_with(error, VPLANG_MISUSE, "a seek comes before the first step; reset the instance");
    for (int k = 0; k < instance->program->input_count; k++)
        if (instance->streaming && instance->streaming->fed[k].clip.once)
            return fail_with(error, VPLANG_MISUSE,
                             "'%s' has no length, so it can only be read from its start",
                             instance->program->ports[k].name);
    if (!streaming_of(instance)) return fail_for_memory(error);
    instance->run.options.first_frame = frame;
    return VPLANG_OK;
}

static bool takes_frames(const Program *program) {
    for (int k = 0; k < program->inputs.count; k++)
        if (program->inputs.items[k].kind == PORT_IMAGE && program->inputs.items[k].moving) return true;
    return false;
}

vplang_reach vplang_reach_of(const vplang_instance *instance) {
    const Program *program = instance->run.program;
    if (!program) return (vplang_reach){0};
    // A still is one frame at 25 a second, whatever clip it came from.
    bool asks = false;
    EACH_NESTED (instr, program->top)
        asks |= instr->op == OP_SIZE && instr->from->type == TYPE_STREAM && instr->imm.i >= FACT_FRAMES;
    return (vplang_reach){.alone = takes_frames(program) && !asks && !program->look_back &&
                                   !program->look_ahead && !program->indexes,
                          .before = program->look_back >= LOOK_BACK_UNKNOWN ? INT64_MAX : program->look_back,
                          .after = program->look_ahead,
                          .indexes = program->indexes,
                          .timed = ir_contains(program->top, OP_TIME),
                          .retimes = program->retimes};
}

int64_t vplang_output_length(const vplang_instance *instance, int port, double *fps) {
    const Streaming *streaming = instance->streaming;
    *fps = 0;
    if (!streaming || !vplang_output(instance, port)) return 0;
    const Output *output = &instance->outputs[port - instance->program->value_count];
    for (int k = 0; streaming->for_each_frame && k < instance->program->input_count; k++)
        if (streaming->fed[k].streaming)
            return *fps = streaming->fed[k].clip.fps, streaming->fed[k].clip.frames;
    return *fps = output->fps, output->frames;
}

static vplang_status feed(vplang_instance *instance, int port, vplang_value *image, double seconds,
                          vplang_error **error) {
    const char *name = instance->program->ports[port].name;
    if (!streaming_of(instance)) return fail_for_memory(error);
    Fed *fed = &instance->streaming->fed[port];
    if (!fed->streaming && !image) return fail_with(error, VPLANG_MISUSE, "'%s' has no frames", name);
    if (!image && fed->clip.counted)
        return fail_with(error, VPLANG_MISUSE, "'%s' ends at its length, and not before", name);
    if (!fed->streaming && !instance->length && instance->run.options.first_frame)
        return fail_with(error, VPLANG_MISUSE, "'%s' has no length, so it can only be read from its start",
                         name);
    vplang_status status = fed->streaming ? VPLANG_OK : start_clip(instance, port, image, error);
    if (status != VPLANG_OK) return status;
    if (!image) return fed->ended = true, VPLANG_OK;
    const Port *first = &instance->wanted.ports[port];
    if (fed->ended) return fail_with(error, VPLANG_MISUSE, "'%s' has ended", name);
    if (image->type.real != first->real || image->type.alpha != first->alpha)
        return fail_with(error, VPLANG_MISUSE, "each frame of '%s' must be like the first: %s, and %s alpha",
                         name, first->real ? "deep" : "8-bit", first->alpha ? "with" : "without");
    if (image->type.yuv != first->yuv)
        return fail_with(error, VPLANG_MISUSE, "each frame of '%s' must be like the first: %s", name,
                         first->yuv ? "YUV" : "RGB");
    if (image->type.unclamped && !first->unclamped)
        return fail_with(error, VPLANG_MISUSE, "this frame of '%s' is a float image, but the first was not",
                         name);
    vplang_value_release(fed->waiting);
    fed->waiting = vplang_value_retain(image), fed->seconds = seconds;
    return VPLANG_OK;
}

vplang_status vplang_feed(vplang_instance *instance, int port, vplang_value *image, double seconds,
                          vplang_error **error) {
    const vplang_program *program = instance->program;
    if (!context_is_usable(program->context, error)) return VPLANG_MISUSE;
    if (port < 0 || port >= program->input_count)
        return fail_with(error, VPLANG_MISUSE, "'%s' has no input %d", vplang_entry(program), port);
    if (image &&
        (image->type.kind != VPLANG_IMAGE || image->context != program->context || !isfinite(seconds)))
        return fail_with(error, VPLANG_MISUSE,
                         "a frame of '%s' is an image of this context, with a finite time",
                         program->ports[port].name);
    vplang_error *failure = NULL;
    if (image && !(image = view_for_port(image, &program->ports[port], &failure)))
        return fail_as(error, failure);
    vplang_status status = feed(instance, port, image, seconds, error);
    vplang_value_release(image);
    return status;
}

static vplang_status begin(vplang_instance *instance, vplang_error **error) {
    Streaming *streaming = instance->streaming;
    vplang_status status = vplang_prepare(instance, error);
    if (status != VPLANG_OK) return status;
    streaming->for_each_frame = takes_frames(instance->run.program);
    instance->run.options.progress = end_frame;
    instance->run.options.in_order = instance->run.whole_totals = true;
    int problem = thread_start(&streaming->thread, evaluate, streaming);
    if (problem) return fail_with(error, VPLANG_FAILED, "cannot start a thread: %s", strerror(problem));
    streaming->begun = true;
    return VPLANG_OK;
}

vplang_status vplang_step(vplang_instance *instance, int *hungry, vplang_error **error) {
    if (!context_is_usable(instance->program->context, error)) return VPLANG_MISUSE;
    Streaming *streaming = streaming_of(instance);
    if (!streaming) return fail_for_memory(error);
    vplang_status status = streaming->begun ? VPLANG_OK : begin(instance, error);
    if (status != VPLANG_OK) return status;
    // A frame that had to wait for a second input may have given some outputs already.
    if (streaming->status != VPLANG_HUNGRY) instance_forget_outputs(instance);
    if (streaming->finished && streaming->status < 0)
        return fail_with(error, streaming->status, "the stream has stopped; reset the instance");
    if (!streaming->finished) streaming_hand_over(streaming, true);
    if (hungry) *hungry = streaming->status == VPLANG_HUNGRY ? streaming->hungry : -1;
    if (streaming->status < 0 && error) *error = streaming->error, streaming->error = NULL;
    return streaming->status;
}
