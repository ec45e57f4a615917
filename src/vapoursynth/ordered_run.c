// Requests are served in the order that they came, by whichever of them VapourSynth has called: it steps the
// run toward the oldest, and when the run wants a frame that it lacks, asks for that and returns. So no
// worker waits, and no two requests pull the run back and forth.
#include "src/vapoursynth/ordered_run.h"

#include "src/vapoursynth/vs_frames.h"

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

struct OrderedRun {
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

OrderedRun *ordered_run_create(const Filter *filter, const VsFrame *first, vplang_value *const *firsts,
                               ErrorText *message) {
    OrderedRun *ordered = malloc(sizeof *ordered);
    if (!ordered) return error_text_set(message, "out of memory"), NULL;
    *ordered = (OrderedRun){filter,          first,
                            firsts,          filter_instance(filter, message),
                            .next = NOWHERE, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (ordered->instance) return ordered;
    free(ordered);
    return NULL;
}

void ordered_run_destroy(OrderedRun *ordered) {
    if (!ordered) return;
    vplang_instance_release(ordered->instance);
    for (int k = 0; k < RECENT; k++) result_release(&ordered->recent[k]);
    free(ordered);
}

static bool start_at(OrderedRun *ordered, int number, ErrorText *message) {
    vplang_error *error = NULL;
    ordered->start = ordered->next = number;
    return filter_rewind(ordered->filter, ordered->instance, ordered->firsts, message) &&
           (vplang_seek(ordered->instance, number, &error) == VPLANG_OK || error_text_take(message, error));
}

// Takes the frame.
static bool feed(OrderedRun *ordered, int clip, const VsFrame *frame, ErrorText *message) {
    vplang_error *error = NULL;
    ordered->fed[clip] = vplang_wanted(ordered->instance);
    vplang_value *image = vs_frame_to_image(ordered->filter, frame, message);
    bool fed = image && (vplang_feed(ordered->instance, clip, image, 0, &error) == VPLANG_OK ||
                         error_text_take(message, error));
    vplang_value_release(image);
    ordered->filter->vs->freeFrame(frame);
    return fed;
}

static int64_t number_of(const FrameResult *result) {
    return result->outputs[0] ? vplang_type_of(result->outputs[0])->frame : NOWHERE;
}

// The result is borrowed.
static const FrameResult *keep_result(OrderedRun *ordered) {
    FrameResult result = result_of(ordered->filter, ordered->instance);
    int64_t number = number_of(&result);
    if (number == NOWHERE) return result_release(&result), NULL;
    FrameResult *kept = &ordered->recent[number % RECENT];
    result_release(kept);
    *kept = result, ordered->next = number + 1;
    return kept;
}

bool ordered_run_begin(OrderedRun *ordered, FrameResult *result, int64_t *frames, double *fps,
                       ErrorText *message) {
    const Filter *filter = ordered->filter;
    vplang_error *error = NULL;
    vplang_status status = VPLANG_OK;
    int clip = 0;
    if (!start_at(ordered, 0, message)) return false;
    while ((status = vplang_step(ordered->instance, &clip, &error)) == VPLANG_HUNGRY) {
        const VsFrame *frame = filter->vs->getFrame((int)vplang_wanted(ordered->instance),
                                                    filter->clips[clip], message->text, sizeof message->text);
        if (!frame || !feed(ordered, clip, frame, message)) return false;
    }
    if (status < 0) return error_text_take(message, error);
    const FrameResult *kept = status == VPLANG_OK ? keep_result(ordered) : NULL;
    if (!kept || number_of(kept)) return error_text_no_frame(message, 0);
    *result = result_share(kept);
    *frames = vplang_output_length(ordered->instance, filter->first_output, fps);
    return true;
}

// Gives the result, or else the failure, to all who wait for that frame.
static void answer(OrderedRun *ordered, int64_t number, const FrameResult *result, const ErrorText *failure) {
    pthread_mutex_lock(&ordered->lock);
    for (Request *request = ordered->oldest; request; request = request->later) {
        if (request->done || request->number != number) continue;
        request->done = true;
        if (result)
            request->result = result_share(result);
        else
            request->failure = *failure;
    }
    pthread_mutex_unlock(&ordered->lock);
}

// The frame to work toward; NOWHERE once the request has its answer.
static int find_goal(OrderedRun *ordered, const Request *request) {
    pthread_mutex_lock(&ordered->lock);
    const Request *goal = ordered->oldest;
    while (goal && goal->done) goal = goal->later;
    int number = request->done || !goal ? NOWHERE : goal->number;
    pthread_mutex_unlock(&ordered->lock);
    return number;
}

static void request_frames(const Filter *filter, int clip, int64_t first, int64_t last,
                           VsFrameContext *context) {
    for (int k = filter_clamp(filter, clip, first); k <= filter_clamp(filter, clip, last); k++)
        filter->vs->requestFrameFilter(k, filter->clips[clip], context);
}

// A run that has far to go asks for several frames at once, so that they are made in parallel.
static void request_wanted(const OrderedRun *ordered, int clip, int goal, VsFrameContext *context) {
    const Filter *filter = ordered->filter;
    int64_t wanted = vplang_wanted(ordered->instance), last = wanted;
    if (wanted == ordered->fed[clip] + 1 && !filter->reach.indexes && wanted < goal)
        last = goal < wanted + filter->threads ? goal : wanted + filter->threads;
    request_frames(filter, clip, wanted, last, context);
}

typedef enum { ADVANCED, WAITING, FAILED } StepStatus;

static StepStatus feed_wanted(OrderedRun *ordered, int clip, int goal, const Request *request,
                              VsFrameContext *context, ErrorText *message) {
    const Filter *filter = ordered->filter;
    int wanted = (int)vplang_wanted(ordered->instance);
    const VsFrame *frame = filter->vs->getFrameFilter(wanted, filter->clips[clip], context);
    if (!frame) return request_wanted(ordered, clip, goal, context), WAITING;
    // A request would otherwise hold every frame that it has fed.
    if (wanted != filter_clamp(filter, 0, request->number))
        filter->vs->releaseFrameEarly(filter->clips[clip], wanted, context);
    return feed(ordered, clip, frame, message) ? ADVANCED : FAILED;
}

static StepStatus advance(OrderedRun *ordered, int goal, const Request *request, VsFrameContext *context,
                          ErrorText *message) {
    const Filter *filter = ordered->filter;
    const FrameResult *kept = &ordered->recent[goal % RECENT];
    if (number_of(kept) == goal) return answer(ordered, goal, kept, NULL), ADVANCED;
    if (atomic_exchange(&ordered->input_failed, false)) ordered->next = NOWHERE;
    bool near = ordered->next != NOWHERE && goal >= ordered->next &&
                goal - ordered->next - RECENT / 2 <= filter->reach.before;
    if (!near && !start_at(ordered, goal, message)) return FAILED;
    vplang_error *error = NULL;
    int clip = 0;
    vplang_status status = vplang_step(ordered->instance, &clip, &error);
    if (status == VPLANG_HUNGRY) return feed_wanted(ordered, clip, goal, request, context, message);
    if (status < 0) return error_text_take(message, error), FAILED;
    kept = status == VPLANG_OK ? keep_result(ordered) : NULL;
    if (kept) answer(ordered, number_of(kept), kept, NULL);
    return kept && number_of(kept) <= goal ? ADVANCED : (error_text_no_frame(message, goal), FAILED);
}

// False when it has asked for more frames.
static bool serve(OrderedRun *ordered, const Request *request, VsFrameContext *context) {
    for (int goal = 0; (goal = find_goal(ordered, request)) != NOWHERE;) {
        ErrorText message;
        StepStatus status = advance(ordered, goal, request, context, &message);
        if (status == WAITING) return false;
        if (status == ADVANCED) continue;
        // A frame on the way may have failed, which the goal need not depend on.
        if (ordered->start == goal) answer(ordered, goal, NULL, &message);
        ordered->next = NOWHERE;
    }
    return true;
}

static Request *enlist(OrderedRun *ordered, int number) {
    Request *request = calloc(1, sizeof *request), **link = &ordered->oldest;
    if (!request) return NULL;
    request->number = number;
    pthread_mutex_lock(&ordered->lock);
    while (*link) link = &(*link)->later;
    *link = request;
    pthread_mutex_unlock(&ordered->lock);
    return request;
}

static void dismiss(OrderedRun *ordered, Request *request) {
    pthread_mutex_lock(&ordered->lock);
    Request **link = &ordered->oldest;
    while (*link && *link != request) link = &(*link)->later;
    if (*link) *link = request->later;
    pthread_mutex_unlock(&ordered->lock);
    if (request) result_release(&request->result);
    free(request);
}

static const VsFrame *make_frame(const OrderedRun *ordered, Request *request, VsFrameContext *context) {
    const Filter *filter = ordered->filter;
    if (!request->result.outputs[0]) return NULL;
    if (filter->reach.retimes)
        return vs_frame_of_result(filter, &request->result, (SourceFrame){ordered->first, ordered->firsts[0]},
                                  &request->failure);
    const VsFrame *own =
        filter->vs->getFrameFilter(filter_clamp(filter, 0, request->number), filter->clips[0], context);
    bool needs_image = filter->source.format.family == VS_YUV;
    vplang_value *image = needs_image ? vs_frame_to_image(filter, own, &request->failure) : NULL;
    const VsFrame *frame =
        image || !needs_image
            ? vs_frame_of_result(filter, &request->result, (SourceFrame){own, image}, &request->failure)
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

const VsFrame *ordered_run_get_frame(OrderedRun *ordered, int number, int reason, void **state,
                                     VsFrameContext *context) {
    const Filter *filter = ordered->filter;
    if (reason == VS_ERROR) ordered->input_failed = true;
    if (reason == VS_ERROR) return dismiss(ordered, *state), NULL;
    if (reason == VS_INITIAL && !(*state = enlist(ordered, number)))
        return filter->vs->setFilterError("vp.Run: out of memory", context), NULL;
    if (reason == VS_INITIAL && !filter->reach.retimes)
        return request_neighbours(filter, number, context), NULL;
    Request *request = *state;
    if (!serve(ordered, request, context)) return NULL;
    const VsFrame *frame = make_frame(ordered, request, context);
    if (!frame) filter->vs->setFilterError(request->failure.text, context);
    dismiss(ordered, request);
    *state = NULL;
    return frame;
}
