// core.vp.Run. A script whose frames stand alone runs on VapourSynth's threads, a frame on each. Any other
// goes through an ordered run, and spreads each frame over threads of its own.
#include "src/vapoursynth/arguments.h"
#include "src/vapoursynth/ordered_run.h"
#include "src/vapoursynth/vs_frames.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024, MOST_RATE_DENOMINATOR = 100000 };

typedef struct {
    Filter filter;
    const VsFrame *first_frames[MOST_CLIPS];
    vplang_value *firsts[MOST_CLIPS];
    OrderedRun *ordered;
    bool runs_directly;
} FilterNode;

// The instance has its inputs. A refusal by the direct run has its own message.
static bool run_frame(const Filter *filter, vplang_instance *instance, int number, const DirectRun *direct,
                      FrameResult *result, ErrorText *message) {
    vplang_error *error = NULL;
    vplang_set_time(instance, number, number / filter->fps);
    if (vplang_run(instance, &error) != VPLANG_OK)
        return direct && direct->refused ? (vplang_error_release(error), false)
                                         : error_text_take(message, error);
    *result = result_of(filter, instance);
    return (direct ? direct->made != NULL : result->outputs[0] != NULL) ||
           error_text_no_frame(message, number);
}

static bool run_on_images(const Filter *filter, vplang_value *const *images, int number, FrameResult *result,
                          ErrorText *message) {
    vplang_error *error = NULL;
    vplang_instance *instance = filter_instance(filter, message);
    bool going = instance;
    for (int k = 0; going && k < filter->clip_count; k++)
        going = vplang_set(instance, k, images[k], &error) == VPLANG_OK || error_text_take(message, error);
    going = going && run_frame(filter, instance, number, NULL, result, message);
    vplang_instance_release(instance);
    return going;
}

static const VsFrame *make_by_images(const Filter *filter, const VsFrame *const *frames, int number,
                                     ErrorText *message) {
    vplang_value *images[MOST_CLIPS] = {0};
    FrameResult result = {0};
    bool going = true;
    for (int k = 0; going && k < filter->clip_count; k++)
        going = (images[k] = vs_frame_to_image(filter, frames[k], message));
    const VsFrame *made =
        going && run_on_images(filter, images, number, &result, message)
            ? vs_frame_of_result(filter, &result, (SourceFrame){frames[0], images[0]}, message)
            : NULL;
    result_release(&result);
    for (int k = 0; k < filter->clip_count; k++) vplang_value_release(images[k]);
    return made;
}

static const VsFrame *make_directly(const Filter *filter, const VsFrame *const *frames, int number,
                                    ErrorText *message) {
    DirectRun direct = {filter, frames, .message = message};
    FrameResult result = {0};
    vplang_instance *instance = filter_instance(filter, message);
    bool done = instance && direct_begin(&direct, instance) &&
                run_frame(filter, instance, number, &direct, &result, message);
    const VsFrame *made = direct_end(&direct, done ? &result : NULL);
    result_release(&result);
    vplang_instance_release(instance);
    return made;
}

static const VsFrame *get_frame_alone(const FilterNode *node, int number, VsFrameContext *context) {
    const Filter *filter = &node->filter;
    const VsFrame *frames[MOST_CLIPS] = {0};
    ErrorText message;
    for (int k = 0; k < filter->clip_count; k++)
        frames[k] = filter->vs->getFrameFilter(filter_clamp(filter, k, number), filter->clips[k], context);
    const VsFrame *made =
        (node->runs_directly ? make_directly : make_by_images)(filter, frames, number, &message);
    if (!made) filter->vs->setFilterError(message.text, context);
    for (int k = 0; k < filter->clip_count; k++) filter->vs->freeFrame(frames[k]);
    return made;
}

static const VsFrame *get_frame(int number, int reason, void *user, void **state, VsFrameContext *context,
                                VsCore *core, const VsApi *vs) {
    (void)core;
    const FilterNode *node = user;
    const Filter *filter = &node->filter;
    if (node->ordered) return ordered_run_get_frame(node->ordered, number, reason, state, context);
    for (int k = 0; reason == VS_INITIAL && k < filter->clip_count; k++)
        vs->requestFrameFilter(filter_clamp(filter, k, number), filter->clips[k], context);
    return reason == VS_FRAMES_READY ? get_frame_alone(node, number, context) : NULL;
}

static void close_script(FilterNode *node) {
    for (int k = 0; k < MOST_CLIPS; k++) vplang_value_release(node->firsts[k]), node->firsts[k] = NULL;
    arguments_release_script(&node->filter);
}

static void destroy(void *user, VsCore *core, const VsApi *vs) {
    (void)core;
    FilterNode *node = user;
    ordered_run_destroy(node->ordered);
    close_script(node);
    for (int k = 0; k < node->filter.clip_count; k++)
        vs->freeFrame(node->first_frames[k]), vs->freeNode(node->filter.clips[k]);
    free(node);
}

static bool open_script(FilterNode *node, const VsMap *in, int threads, ErrorText *message) {
    Filter *filter = &node->filter;
    if (!arguments_take_script(filter, in, threads, message)) return false;
    for (int k = 0; k < filter->clip_count; k++) {
        const VsFrame **frame = &node->first_frames[k];
        if (!*frame &&
            !(*frame = filter->vs->getFrame(0, filter->clips[k], message->text, sizeof message->text)))
            return false;
        if (!(node->firsts[k] = vs_frame_to_image(filter, *frame, message))) return false;
    }
    return true;
}

static bool check_outputs(const Filter *filter, const vplang_instance *instance, ErrorText *message) {
    for (int k = 0; k < filter->output_count; k++) {
        vplang_kind kind = vplang_output_type(instance, filter->first_output + k).kind;
        const char *name = vplang_port_at(filter->program, filter->first_output + k)->name;
        if (!k && kind != VPLANG_IMAGE && kind != VPLANG_STREAM)
            return error_text_set(message, "the first output, '%s', must be an image or a stream", name);
        if (k && kind != VPLANG_NUMBER && kind != VPLANG_STRING)
            return error_text_set(message,
                                  "'%s' would be a frame property, so it must be a number or a string", name);
    }
    return true;
}

// Checks the script for these clips, and finds its reach.
static bool examine(FilterNode *node, ErrorText *message) {
    Filter *filter = &node->filter;
    vplang_error *error = NULL;
    vplang_instance *instance = filter_instance(filter, message);
    bool sound = instance && filter_rewind(filter, instance, node->firsts, message) &&
                 (vplang_prepare(instance, &error) == VPLANG_OK || error_text_take(message, error)) &&
                 check_outputs(filter, instance, message);
    if (sound && *vplang_warnings(instance))
        filter->vs->logMessage(VS_WARNING, vplang_warnings(instance), filter->core);
    if (sound) filter->reach = vplang_reach_of(instance);
    vplang_instance_release(instance);
    return sound;
}

static bool is_whole(double number) {
    return fabs(round(number) - number) < 1e-7 * number;
}

// The fraction that a script's rate stands for: 60000/1001 if it may, and otherwise the simplest.
static void set_rate(VsVideoInfo *info, double fps) {
    int64_t denominator = 1;
    while (denominator < MOST_RATE_DENOMINATOR && !is_whole(fps * (double)denominator)) denominator++;
    for (int64_t parts = 1; parts <= 8 && denominator > 8 && denominator % 1001; parts++)
        if (is_whole(fps * 1.001 * (double)parts)) denominator = 1001 * parts;
    int64_t numerator = llround(fps * (double)denominator), common = numerator;
    for (int64_t other = denominator, rest = 0; other; common = other, other = rest) rest = common % other;
    info->fps_numerator = numerator / common, info->fps_denominator = denominator / common;
}

// Only the script knows its clip's size and length, so the first frame is computed now.
static bool describe(FilterNode *node, ErrorText *message) {
    Filter *filter = &node->filter;
    VsVideoInfo *made = &filter->made;
    FrameResult result = {0};
    int64_t frames = filter->source.frames;
    double fps = filter->fps;
    bool sound = node->ordered ? ordered_run_begin(node->ordered, &result, &frames, &fps, message)
                               : run_on_images(filter, node->firsts, 0, &result, message);
    if (sound && (frames < 1 || frames > INT32_MAX))
        sound = error_text_set(message, "the result must have a length, of at most %d frames", INT32_MAX);
    if (sound) {
        const vplang_type *type = vplang_type_of(result.outputs[0]);
        node->runs_directly = direct_is_possible(filter, result.outputs[0]);
        *made = filter->source;
        made->format = vs_frame_format(filter, result.outputs[0], node->firsts[0]);
        made->width = (int)type->size[0], made->height = (int)type->size[1], made->frames = (int)frames;
        // A blank stream has a timeline of its own too.
        filter->reach.retimes |= fps != filter->fps || frames != filter->source.frames;
        if (fps != filter->fps || (filter->reach.retimes && !made->fps_numerator)) set_rate(made, fps);
        const VsFrame *trial = vs_frame_of_result(
            filter, &result, (SourceFrame){node->first_frames[0], node->firsts[0]}, message);
        filter->vs->freeFrame(trial);
        sound = trial;
    }
    result_release(&result);
    return sound;
}

static bool build(FilterNode *node, const VsMap *in, ErrorText *message) {
    Filter *filter = &node->filter;
    if (!arguments_take_clips(filter, in, message) || !open_script(node, in, 1, message) ||
        !examine(node, message))
        return false;
    if (!filter->reach.alone) {
        close_script(node);
        if (!open_script(node, in, filter->threads, message) ||
            !(node->ordered = ordered_run_create(filter, node->first_frames[0], node->firsts, message)))
            return false;
    }
    return describe(node, message);
}

static void run(const VsMap *in, VsMap *out, void *user, VsCore *core, const VsApi *vs) {
    (void)user;
    FilterNode *node = calloc(1, sizeof *node);
    if (!node) {
        vs->mapSetError(out, "vp.Run: out of memory");
        return;
    }
    Filter *filter = &node->filter;
    VsCoreInfo info;
    ErrorText message;
    vs->getCoreInfo(core, &info);
    *filter = (Filter){vs, core, .threads = info.threads < MOST_THREADS ? info.threads : MOST_THREADS};
    if (!build(node, in, &message)) {
        vs->mapSetError(out, message.text);
        destroy(node, core, vs);
        return;
    }
    VsDependency dependencies[MOST_CLIPS];
    for (int k = 0; k < filter->clip_count; k++) {
        bool same = !node->ordered && filter->lengths[k] >= filter->made.frames;
        dependencies[k] = (VsDependency){filter->clips[k], same ? VS_SAME_FRAME : VS_ANY_FRAMES};
    }
    int mode = !node->ordered ? VS_PARALLEL : filter->reach.retimes ? VS_UNORDERED : VS_PARALLEL_REQUESTS;
    vs->createVideoFilter(out, "Run", &filter->made, get_frame, destroy, mode, dependencies,
                          filter->clip_count, node, core);
}

void VapourSynthPluginInit2(VsPlugin *plugin, const VsPluginApi *api) {
    api->configPlugin("org.vplang.vp", "vp", "Runs vp scripts", 1, VS_API_VERSION, 0, plugin);
    api->registerFunction("Run", "clips:vnode[];script:data;function:data:opt;any", "clip:vnode;", run, NULL,
                          plugin);
}
