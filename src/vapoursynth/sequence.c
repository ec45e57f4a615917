// Requests are served in the order that they came, by whichever of them VapourSynth has called: it steps the
// run toward the oldest, and when the run wants a frame that it lacks, asks for that and returns. So no
// worker waits, and no two requests pull the run back and forth.
#include "src/vapoursynth/sequence.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { RECENT = 8, MOST_REQUESTED = 32, NOWHERE = -1 };

typedef struct Request {
    struct Request *later;
    int number;
    bool done;
    FrameResult result; // none after a failure
    ErrorText failure;
} Request;

struct Sequence {
    const Filter *filter;
    const VsFrame *first;
    vplang_value *const *firsts;
    vplang_instance *instance;
    int64_t start,
        next; // the run's first frame, and the one that it will give; NOWHERE when it must start again
    int64_t fed[MOST_CLIPS];    // the latest frame of each clip
    FrameResult recent[RECENT]; // for requests that come a little out of order
    pthread_mutex_t lock;       // for the list and what is in it
    Request *oldest;
    atomic_bool input_failed; // a frame that the run may be waiting for has failed
};

Sequence *sequence_create(const Filter *filter, const VsFrame *first, vplang_value *const *firsts,
                          ErrorText *message) {
    Sequence *sequence = malloc(sizeof *sequence);
    if (!sequence) return fail(message, "out of memory"), NULL;
    *sequence = (Sequence){filter,          first,
                           firsts,          filter_instance(filter, message),
                           .next = NOWHERE, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (sequence->instance) return sequence;
    free(sequence);
    return NULL;
}

void sequence_destroy(Sequence *sequence) {
    if (!sequence) return;
    vplang_instance_release(sequence->instance);
    for (int k = 0; k < RECENT; k++) result_release(&sequence->recent[k]);
    free(sequence);
}

static bool start_at(Sequence *sequence, int number, ErrorText *message) {
    vplang_error *error = NULL;
    sequence->start = sequence->next = number;
    return filter_rewind(sequence->filter, sequence->instance, sequence->firsts, message) &&
           (vplang_seek(sequence->instance, number, &error) == VPLANG_OK || filter_fail(message, error));
}

// Takes the frame.
static bool feed(Sequence *sequence, int clip, const VsFrame *frame, ErrorText *message) {
    vplang_error *error = NULL;
    sequence->fed[clip] = vplang_wanted(sequence->instance);
    vplang_value *image = frame_to_image(sequence->filter, frame, message);
    bool fed = image && (vplang_feed(sequence->instance, clip, image, 0, &error) == VPLANG_OK ||
                         filter_fail(message, error));
    vplang_value_release(image);
    sequence->filter->vs->freeFrame(frame);
    return fed;
}

static int64_t number_of(const FrameResult *result) {
    return result->outputs[0] ? vplang_type_of(result->outputs[0])->frame : NOWHERE;
}

// The result is borrowed.
static const FrameResult *keep_result(Sequence *sequence) {
    FrameResult result = result_of(sequence->filter, sequence->instance);
    int64_t number = number_of(&result);
    if (number == NOWHERE) return result_release(&result), NULL;
    FrameResult *kept = &sequence->recent[number % RECENT];
    result_release(kept);
    *kept = result, sequence->next = number + 1;
    return kept;
}

bool sequence_begin(Sequence *sequence, FrameResult *result, int64_t *frames, double *fps,
                    ErrorText *message) {
    const Filter *filter = sequence->filter;
    vplang_error *error = NULL;
    vplang_status status = VPLANG_OK;
    int clip = 0;
    if (!start_at(sequence, 0, message)) return false;
    while ((status = vplang_step(sequence->instance, &clip, &error)) == VPLANG_HUNGRY) {
        const VsFrame *frame = filter->vs->getFrame((int)vplang_wanted(sequence->instance),
                                                    filter->clips[clip], message->text, sizeof message->text);
        if (!frame || !feed(sequence, clip, frame, message)) return false;
    }
    if (status < 0) return filter_fail(message, error);
    const FrameResult *kept = status == VPLANG_OK ? keep_result(sequence) : NULL;
    if (!kept || number_of(kept)) return fail_for_drop(message, 0);
    *result = result_share(kept);
    *frames = vplang_output_length(sequence->instance, filter->first_output, fps);
    return true;
}

// Gives the result, or else the failure, to all who wait for that frame.
static void answer(Sequence *sequence, int64_t number, const FrameResult *result, const ErrorText *failure) {
    pthread_mutex_lock(&sequence->lock);
    for (Request *request = sequence->oldest; request; request = request->later) {
        if (request->done || request->number != number) continue;
        request->done = true;
        if (result)
            request->result = result_share(result);
        else
            request->failure = *failure;
    }
    pthread_mutex_unlock(&sequence->lock);
}

// The frame to work toward; NOWHERE once the request has its answer.
static int find_goal(Sequence *sequence, const Request *request) {
    pthread_mutex_lock(&sequence->lock);
    const Request *goal = sequence->oldest;
    while (goal && goal->done) goal = goal->later;
    int number = request->done || !goal ? NOWHERE : goal->number;
    pthread_mutex_unlock(&sequence->lock);
    return number;
}

static void request_frames(const Filter *filter, int clip, int64_t first, int64_t last,
                           VsFrameContext *context) {
    for (int k = filter_clamp(filter, clip, first); k <= filter_clamp(filter, clip, last); k++)
        filter->vs->requestFrameFilter(k, filter->clips[clip], context);
}

// A run that has far to go asks for several frames at once, so that they are made in parallel.
static void request_wanted(const Sequence *sequence, int clip, int goal, VsFrameContext *context) {
    const Filter *filter = sequence->filter;
    int64_t wanted = vplang_wanted(sequence->instance), last = wanted;
    if (wanted == sequence->fed[clip] + 1 && !filter->reach.indexes && wanted < goal)
        last = goal < wanted + filter->threads ? goal : wanted + filter->threads;
    request_frames(filter, clip, wanted, last, context);
}

typedef enum { ADVANCED, WAITING, FAILED } StepStatus;

static StepStatus feed_wanted(Sequence *sequence, int clip, int goal, const Request *request,
                              VsFrameContext *context, ErrorText *message) {
    const Filter *filter = sequence->filter;
    int wanted = (int)vplang_wanted(sequence->instance);
    const VsFrame *frame = filter->vs->getFrameFilter(wanted, filter->clips[clip], context);
    if (!frame) return request_wanted(sequence, clip, goal, context), WAITING;
    // A request would otherwise hold every frame that it has fed.
    if (wanted != filter_clamp(filter, 0, request->number))
        filter->vs->releaseFrameEarly(filter->clips[clip], wanted, context);
    return feed(sequence, clip, frame, message) ? ADVANCED : FAILED;
}

static StepStatus advance(Sequence *sequence, int goal, const Request *request, VsFrameContext *context,
                          ErrorText *message) {
    const Filter *filter = sequence->filter;
    const FrameResult *kept = &sequence->recent[goal % RECENT];
    if (number_of(kept) == goal) return answer(sequence, goal, kept, NULL), ADVANCED;
    if (atomic_exchange(&sequence->input_failed, false)) sequence->next = NOWHERE;
    bool near = sequence->next != NOWHERE && goal >= sequence->next &&
                goal - sequence->next - RECENT / 2 <= filter->reach.before;
    if (!near && !start_at(sequence, goal, message)) return FAILED;
    vplang_error *error = NULL;
    int clip = 0;
    vplang_status status = vplang_step(sequence->instance, &clip, &error);
    if (status == VPLANG_HUNGRY) return feed_wanted(sequence, clip, goal, request, context, message);
    if (status < 0) return filter_fail(message, error), FAILED;
    kept = status == VPLANG_OK ? keep_result(sequence) : NULL;
    if (kept) answer(sequence, number_of(kept), kept, NULL);
    return kept && number_of(kept) <= goal ? ADVANCED : (fail_for_drop(message, goal), FAILED);
}

// False when it has asked for more frames.
static bool serve(Sequence *sequence, const Request *request, VsFrameContext *context) {
    for (int goal = 0; (goal = find_goal(sequence, request)) != NOWHERE;) {
        ErrorText message;
        StepStatus progress = advance(sequence, goal, request, context, &message);
        if (progress == WAITING) return false;
        if (progress == ADVANCED) continue;
        // A frame on the way may have failed, which the goal need not depend on.
        if (sequence->start == goal) answer(sequence, goal, NULL, &message);
        sequence->next = NOWHERE;
    }
    return true;
}

static Request *enlist(Sequence *sequence, int number) {
    Request *request = calloc(1, sizeof *request), **link = &sequence->oldest;
    if (!request) return NULL;
    request->number = number;
    pthread_mutex_lock(&sequence->lock);
    while (*link) link = &(*link)->later;
    *link = request;
    pthread_mutex_unlock(&sequence->lock);
    return request;
}

static void dismiss(Sequence *sequence, Request *request) {
    pthread_mutex_lock(&sequence->lock);
    Request **link = &sequence->oldest;
    while (*link && *link != request) link = &(*link)->later;
    if (*link) *link = request->later;
    pthread_mutex_unlock(&sequence->lock);
    if (request) result_release(&request->result);
    free(request);
}

static const VsFrame *make_frame(const Sequence *sequence, Request *request, VsFrameContext *context) {
    const Filter *filter = sequence->filter;
    if (!request->result.outputs[0]) return NULL;
    if (filter->reach.retimes)
        return frame_of_result(filter, &request->result, (SourceFrame){sequence->first, sequence->firsts[0]},
                               &request->failure);
    const VsFrame *own =
        filter->vs->getFrameFilter(filter_clamp(filter, 0, request->number), filter->clips[0], context);
    bool needs_image = filter->source.format.family == VS_YUV;
    vplang_value *image = needs_image ? frame_to_image(filter, own, &request->failure) : NULL;
    const VsFrame *frame =
        image || !needs_image
            ? frame_of_result(filter, &request->result, (SourceFrame){own, image}, &request->failure)
            : NULL;
    vplang_value_release(image);
    filter->vs->freeFrame(own);
    return frame;
}

// Those that a run starting here would need; a recurrence has no such bound, and is most likely near already.
static void request_neighbours(const Filter *filter, int number, VsFrameContext *context) {
    int64_t before = filter->reach.before <= MOST_REQUESTED ? filter->reach.before : 0;
    int64_t after = filter->reach.after <= MOST_REQUESTED ? filter->reach.after : 0;
    for (int clip = 0; clip < filter->clip_count; clip++)
        request_frames(filter, clip, number - before, number + after, context);
}

const VsFrame *sequence_get_frame(Sequence *sequence, int number, int reason, void **state,
                                  VsFrameContext *context) {
    const Filter *filter = sequence->filter;
    if (reason == VS_ERROR) sequence->input_failed = true;
    if (reason == VS_ERROR) return dismiss(sequence, *state), NULL;
    if (reason == VS_INITIAL && !(*state = enlist(sequence, number)))
        return filter->vs->setFilterError("vp.Run: out of memory", context), NULL;
    if (reason == VS_INITIAL && !filter->reach.retimes)
        return request_neighbours(filter, number, context), NULL;
    Request *request = *state;
    if (!serve(sequence, request, context)) return NULL;
    const VsFrame *frame = make_frame(sequence, request, context);
    if (!frame) filter->vs->setFilterError(request->failure.text, context);
    dismiss(sequence, request);
    *state = NULL;
    return frame;
}
