#include "repl/preview/recorder.h"

#include <errno.h>
#include <math.h>
#include <string.h>

// In seconds. A longer gap in a live source is a pause.
static const double longest_gap = 1;

// A percent sign would make it a sequence.
static bool choose_name(Path *path, const char *stem, const char *extension, Error *error) {
    int length = (int)strcspn(stem, ".%");
    if (!length || *stem == '-') stem = "vpi", length = (int)strlen(stem);
    for (int number = 1; path_format(path, "%.*s-%03d.%s", length, stem, number, extension); number++)
        if (!path_exists(path->text)) return true;
    return error_set(error, "%s: %s", stem, strerror(errno));
}

static void prepare(Recorder *r, const Workspace *workspace, const PreviewFrame *frame,
                    const EncoderOptions *encoder) {
    r->type = frame->type;
    r->output = file_sink_for(r->path.text, &r->type, encoder, context_engine(workspace->context));
    r->frames = 0, r->seconds = 0;
}

static bool put(Recorder *r, const PreviewFrame *frame, FrameTime time, Error *error) {
    const Engine *engine = r->output.engine;
    Accessor accessor = engine_accessor(engine, error);
    bool done = r->output.sink.put(&r->output.sink, &accessor, &frame->result, NULL, time);
    accessor_close(&accessor);
    r->frames += done;
    return done;
}

// An array or a float image would lose its values in a PNG.
bool recorder_save(Recorder *r, const Workspace *workspace, const char *stem, const PreviewFrame *frame,
                   Error *error) {
    const char *extension = frame->type.kind == PORT_ARRAY ? "npy" : frame->type.unclamped ? "exr" : "png";
    Error ignored;
    if (!choose_name(&r->path, stem, extension, error)) return false;
    prepare(r, workspace, frame, &(EncoderOptions){0});
    if (file_sink_open(&r->output, error) && put(r, frame, (FrameTime){0}, error))
        return recorder_stop(r, error);
    file_sink_close(&r->output, WRITE_DISCARD, &ignored);
    return false;
}

bool recorder_start(Recorder *r, const Workspace *workspace, const char *stem, const PreviewFrame *frame,
                    double fps, Error *error) {
    const EncoderOptions *encoder = &workspace->options.encoder;
    if (frame->type.kind == PORT_ARRAY)
        return error_set(error, "only an image can be recorded, not an array");
    if (!choose_name(&r->path, stem, encoder->lossless || encoder->codec ? "mkv" : "mp4", error))
        return false;
    prepare(r, workspace, frame, encoder);
    r->output.options.still = false, r->output.options.retimed = true, r->output.options.fps = fps;
    return r->recording = file_sink_open(&r->output, error);
}

bool recorder_add(Recorder *r, const PreviewFrame *frame, bool live, Error *error) {
    const Port *type = &frame->type;
    if (type->kind != r->type.kind || type->real != r->type.real || type->alpha != r->type.alpha)
        return error_set(error, "%s: the picture has changed its type", r->path.text);
    double period = 1 / r->output.options.fps, gap = frame->time.seconds - r->last;
    if (r->frames && live && gap > period && gap < longest_gap)
        r->seconds += (round(gap / period) - 1) * period;
    FrameTime time = {.index = r->frames, .seconds = r->seconds, .duration = llround(1e6 * period)};
    r->seconds += period, r->last = frame->time.seconds;
    return put(r, frame, time, error);
}

bool recorder_stop(Recorder *r, Error *error) {
    Error ignored;
    r->recording = false;
    if (r->frames && file_sink_finish(&r->output, error))
        return file_sink_close(&r->output, WRITE_WHOLE, error);
    if (!r->frames) error_set(error, "%s: no frame was recorded", r->path.text);
    file_sink_close(&r->output, WRITE_DISCARD, &ignored);
    return false;
}
