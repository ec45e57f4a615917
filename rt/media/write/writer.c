#include "rt/media/queue.h"
#include "rt/media/samples.h"
#include "rt/media/scaler.h"
#include "rt/media/stills/image_sink.h"
#include "rt/media/threads.h"
#include "rt/media/write/clock.h"
#include "rt/media/write/relabel.h"
#include "rt/media/write/retime.h"
#include "rt/media/write/tagging.h"
#include "rt/media/write/video_sink.h"
#include "rt/path.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 16,
    MOST_GIF_RATE = 50, // browsers slow anything faster to 10 frames a second
};

struct Writer {
    char *path;
    WriterOptions options;
    EncoderPlan plan;
    Retiming retiming;
    MediaSource relabelled; // once a video has its script's tags
    ImageNaming naming;
    VideoSink *video;
    ImageSink *images;
    bool single; // it holds one picture

    AVRational input_base; // of the times that writer_put is given
    AVRational rate;
    bool resamples;
    int64_t origin; // the input's time at which the output starts
    int64_t given, sent;
    Picture *held; // when resampling: the latest, which fills the slots up to the next
    int64_t next_slot;

    PictureQueue queue;
    pthread_t threads[MOST_THREADS];
    int thread_count;
    atomic_bool discarding, interrupted;
    bool finished;

    pthread_mutex_t lock; // for the rest
    AvframePool pool;
    bool failed;
    Error error;
};

static bool fail(Writer *writer, const Error *error) {
    pthread_mutex_lock(&writer->lock);
    if (!writer->failed) writer->error = *error;
    writer->failed = true;
    pthread_mutex_unlock(&writer->lock);
    atomic_store(&writer->discarding, true);
    queue_close(&writer->queue);
    return false;
}

static bool has_not_failed(Writer *writer, Error *error) {
    pthread_mutex_lock(&writer->lock);
    bool failed = writer->failed;
    if (failed) *error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return !failed;
}

static void *run_encoder(void *argument) {
    Writer *writer = argument;
    Scaler scaler = {0};
    Error error;
    bool any = false;
    for (Picture *picture; (picture = queue_pop(&writer->queue)); picture_release(picture)) {
        if (atomic_load(&writer->discarding)) continue;
        any = true;
        if (!(writer->video ? video_sink_put(writer->video, picture, &error)
                            : image_sink_put(writer->images, picture, &scaler, &error)))
            fail(writer, &error);
    }
    scaler_free(&scaler);
    bool cut = writer->options.trimmed || atomic_load(&writer->interrupted);
    if (writer->video && any && !atomic_load(&writer->discarding) &&
        !video_sink_finish(writer->video, cut, &error))
        fail(writer, &error);
    return NULL;
}

static bool choose_timing(Writer *writer, Error *error) {
    const WriterOptions *options = &writer->options;
    const MediaSource *source = writer->plan.source;
    writer->rate = source ? source->rate : av_d2q(options->fps > 0 ? options->fps : 25, 100000);
    if (writer->rate.num <= 0 || writer->rate.den <= 0)
        return error_set(error, "%s: cannot write %g frames a second", writer->plan.name, options->fps);
    writer->input_base = source ? source->time_base : av_inv_q(writer->rate);
    if (options->retimed) writer->rate = writer->retiming.rate, writer->input_base = writer->retiming.base;

    if (options->encoder.fps) {
        writer->resamples = true;
        if (!ffmpeg_parse_rate(options->encoder.fps, &writer->rate, error)) return false;
    }
    if (!clock_choose_rate(&writer->plan, &writer->rate, error)) return false;
    if (writer->plan.format->timing == TIMING_FILLED) {
        writer->resamples = true;
        if (source && source->uneven && !options->encoder.fps)
            notes_say(&options->notes, "%s: uneven frames are repeated or dropped to make %g a second",
                      writer->plan.name, av_q2d(writer->rate));
    }
    if (writer->plan.codec_id == AV_CODEC_ID_GIF && av_q2d(writer->rate) > MOST_GIF_RATE && !options->still) {
        notes_say(&options->notes,
                  "%s: frames are dropped to reach %d a second, the most that a GIF can show",
                  writer->plan.name, MOST_GIF_RATE);
        writer->rate = (AVRational){MOST_GIF_RATE, 1};
        writer->resamples = true;
    }
    if (options->still && !options->retimed && !(source && source->is_video))
        writer->input_base = av_inv_q(writer->rate);
    return true;
}

static bool choose_naming(const Writer *writer, ImageNaming *naming, Error *error) {
    const char *path = writer->path;
    Reader *follow = writer->options.follow;
    *naming = !path_exists(path) && path_is_numbered(path) ? IMAGES_NUMBERED : IMAGES_ONE;
    if (!path_names_folder(path)) return true;
    *naming = IMAGES_FOLDER;
    if (follow && !reader_source(follow)->is_video && !reader_source(follow)->animated) return true;
    return error_set(error, "%s: it is a folder; give a file, or a numbered name such as %s%s%%04d.png", path,
                     path, *path_base(path) ? "/" : "");
}

static bool make_plan(Writer *writer, const OutputFormat *format, const MediaSource *source, Error *error) {
    WriterOptions *options = &writer->options;
    // A folder's files are each planned as they come, with the user's settings.
    EncoderOptions settings = options->encoder;
    if (writer->naming == IMAGES_FOLDER) options->encoder = (EncoderOptions){0};
    bool planned =
        encoder_plan_for(&writer->plan, strcmp(writer->path, "-") == 0 ? "standard output" : writer->path,
                         format, options, source, error);
    options->encoder = settings;
    if (writer->naming == IMAGES_FOLDER && source && source->floats)
        writer->plan.packed = samples_float_format(options->alpha);
    return planned;
}

static bool open_sink(Writer *writer, Error *error) {
    const char *path = writer->path;
    WriterOptions *options = &writer->options;
    ImageNaming naming;
    if (!choose_naming(writer, &naming, error)) return false;
    const MediaSource *source = options->follow ? reader_source(options->follow) : NULL;
    if (options->retimed && !retime_start(&writer->retiming, options))
        return error_set(error, "%s: cannot write %g frames a second", path, options->fps);
    if (options->retimed && source) source = &writer->retiming.source;
    bool paged = source && source->paged, moves = naming == IMAGES_ONE && !options->still && !paged;
    bool apng = moves && source && source->animated && ffmpeg_listed(path_extension(path), "png");
    const OutputFormat *format = formats_choose(naming == IMAGES_FOLDER ? ".png"
                                                : apng                  ? ".apng"
                                                                        : path,
                                                options->encoder.format, moves, error);
    if (!format) return false;
    if (!output_format_makes_stills(format)) naming = IMAGES_ONE;
    bool video = format->muxer && naming == IMAGES_ONE;
    writer->single = !video && naming == IMAGES_ONE && !paged;

    writer->naming = naming;
    if (!make_plan(writer, format, source, error) || !choose_timing(writer, error)) return false;
    if (writer->single || options->still) writer->resamples = false;
    if (video)
        writer->video =
            video_sink_open(path, &writer->plan, writer->rate,
                            writer->resamples ? av_inv_q(writer->rate) : writer->input_base, error);
    else
        writer->images = image_sink_open(path, naming, &writer->plan, error);
    if (!writer->video && !writer->images) return false;
    if (video && !options->tagged) encoder_note_losses(&writer->plan);

    int wanted = video || options->still || image_sink_is_one_file(writer->images)
                     ? 1
                     : media_thread_count(options->threads, MOST_THREADS);
    for (; writer->thread_count < wanted; writer->thread_count++)
        if (!media_thread_start(&writer->threads[writer->thread_count], run_encoder, writer, error))
            return false;
    return true;
}

Writer *writer_open(const char *path, const WriterOptions *options, Error *error) {
    Writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        media_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&writer->lock, NULL);
    queue_init(&writer->queue, QUEUE_MOST);
    writer->options = *options;
    writer->path = strdup(path);
    bool opened = writer->path ? open_sink(writer, error) : media_no_memory(error);
    writer->options.edit = (Edit){0}; // the tracks have their own copy
    if (opened) return writer;
    writer_close(writer, WRITE_DISCARD, error);
    return NULL;
}

bool writer_apply_tags(Writer *writer, Tags tags, int width, int height, Error *error) {
    WriterOptions *options = &writer->options;
    const MediaSource *source = writer->plan.source;
    options->changes = relabel_changes(source, tags);
    if (tags_get(tags, TAGS_CHOSEN) >> TAGS_DEPTH & 1)
        options->deep = tags_get(tags, TAGS_DEPTH) > 8;
    else
        options->changes = tags_with(options->changes, TAGS_DEPTH, 0);
    if (writer->video) {
        if (!relabel_source(&writer->plan, tags, width, height, &writer->relabelled))
            return media_no_memory(error);
        if (!source)
            writer->relabelled.rate = writer->rate, writer->relabelled.time_base = writer->input_base;
        source = &writer->relabelled;
    }
    if (!make_plan(writer, writer->plan.format, source, error)) return fail(writer, error);
    if (writer->video) encoder_note_losses(&writer->plan);
    return true;
}

Picture *writer_picture(Writer *writer, int width, int height, Error *error) {
    const EncoderPlan *plan = &writer->plan;
    if (width < 1 || height < 1) {
        error_set(error, "%s: cannot write an empty picture (%dx%d)", plan->name, width, height);
        return NULL;
    }
    if (!avframe_check_size(plan->name, width, height, error)) return NULL;
    pthread_mutex_lock(&writer->lock);
    AVFrame *frame = avframe_pool_get(&writer->pool, plan->packed, width, height, error);
    pthread_mutex_unlock(&writer->lock);
    if (!frame) return NULL;
    AvframeShape shape = tagging_shape(plan, width, height);
    frame->colorspace = shape.matrix;
    frame->color_range = shape.range;
    if (shape.interlaced) ffmpeg_set_frame_fields(frame, AV_FIELD_TT);
    return picture_wrap(frame, error);
}

// Takes the picture.
static bool enqueue(Writer *writer, Picture *picture, Error *error) {
    picture->place = writer->sent++;
    return queue_push(&writer->queue, picture) || has_not_failed(writer, error);
}

static int64_t slot_at(const Writer *writer, int64_t stamp) {
    return av_rescale_q(stamp, writer->input_base, av_inv_q(writer->rate));
}

static bool repeat_held(Writer *writer, int64_t end_slot, Error *error) {
    for (; writer->next_slot < end_slot; writer->next_slot++) {
        if (writer->sent && writer->options.stop && atomic_load(writer->options.stop)) break;
        AVFrame *frame = av_frame_clone(writer->held->frame);
        Picture *copy = picture_wrap(frame, error);
        if (!copy) return media_no_memory(error);
        copy->time = (FrameTime){.index = writer->held->time.index,
                                 .seconds = writer->held->time.seconds,
                                 .stamp = writer->next_slot,
                                 .duration = 1};
        if (!enqueue(writer, copy, error)) return false;
    }
    return true;
}

// Takes the picture. Each slot shows the last picture whose own time rounds to it or to an earlier one.
static bool resample(Writer *writer, Picture *picture, Error *error) {
    int64_t slot = slot_at(writer, picture->time.stamp);
    if (!writer->held && writer->plan.format->timing != TIMING_FILLED) writer->next_slot = slot;
    bool ok = !writer->held || repeat_held(writer, slot, error);
    picture_release(writer->held);
    writer->held = picture;
    return ok;
}

// Files that are named or numbered after the input's run out when a script makes more frames.
static bool has_name(const Writer *writer, FrameTime time, Error *error) {
    if (!writer->options.retimed || !writer->options.follow || !writer->images) return true;
    int64_t count = writer->retiming.source.files->count;
    bool named = writer->naming == IMAGES_FOLDER && !writer->retiming.source.paged;
    bool numbered =
        writer->naming == IMAGES_NUMBERED && count && writer_keeps_numbers(&writer->options.encoder);
    return !(named || numbered) || time.index < FFMAX(count, 1) ||
           error_set(error,
                     "%s: the script makes more frames than there are input files to name them after; %s",
                     writer->path,
                     named ? "give a numbered name such as %04d.png" : "give --start-number a number");
}

static bool refuse_second_frame(const Writer *writer, Error *error) {
    const char *path = writer->path, *extension = path_extension(path);
    // A name without one has its format from --format.
    int stem = *extension ? (int)(extension - path - 1) : 0;
    return error_set(
        error,
        "%s: it can hold one frame, and there are more; write a sequence such as %.*s%%04d.%s or a "
        "video, or pick a frame with --frames 0:1",
        writer->plan.name, stem, path, *extension ? extension : writer->options.encoder.format);
}

static bool admit(Writer *writer, FrameTime time, Error *error) {
    if (!has_not_failed(writer, error) || !has_name(writer, time, error)) return false;
    if (writer->given++ == 0) {
        writer->origin = time.stamp;
        return !writer->video ||
               video_sink_choose_origin(writer->video, &writer->origin, writer->input_base, error);
    }
    return !writer->single || refuse_second_frame(writer, error);
}

bool writer_put(Writer *writer, Picture *picture, FrameTime time, Error *error) {
    if (writer->options.retimed)
        time = retime_frame(&writer->retiming, time);
    else if (!writer->options.follow)
        time = (FrameTime){.index = time.index, .stamp = time.index, .duration = 1};
    time.duration = FFMAX(time.duration, 1);
    if (!admit(writer, time, error)) {
        picture_release(picture);
        return fail(writer, error);
    }
    picture->time = time;
    picture->time.stamp -= writer->origin;
    return (writer->resamples ? resample(writer, picture, error) : enqueue(writer, picture, error)) ||
           fail(writer, error);
}

bool writer_finish(Writer *writer, Error *error) {
    if (writer->finished) return has_not_failed(writer, error);
    writer->finished = true;
    if (writer->options.stop && atomic_load(writer->options.stop)) atomic_store(&writer->interrupted, true);
    if (writer->held && !atomic_load(&writer->discarding)) {
        int64_t end_slot = slot_at(writer, writer->held->time.stamp + writer->held->time.duration);
        if (!repeat_held(writer, FFMAX(end_slot, writer->next_slot + !writer->sent), error))
            fail(writer, error);
    }
    queue_close(&writer->queue);
    for (int i = 0; i < writer->thread_count; i++) pthread_join(writer->threads[i], NULL);
    if (!writer->given) {
        error_set(error, "%s: there are no frames to write", writer->plan.name ? writer->plan.name : "");
        fail(writer, error);
    }
    return has_not_failed(writer, error);
}

bool writer_close(Writer *writer, WriteEnding ending, Error *error) {
    if (!writer) return true;
    if (ending == WRITE_PARTIAL && !writer->given) ending = WRITE_DISCARD;
    if (ending == WRITE_PARTIAL) atomic_store(&writer->interrupted, true);
    if (ending == WRITE_DISCARD) atomic_store(&writer->discarding, true);
    Error cause;
    bool ok = writer_finish(writer, &cause) || ending == WRITE_DISCARD;
    if (!ok) {
        *error = cause;
        ending = WRITE_DISCARD;
    }
    if (writer->video) ok = video_sink_close(writer->video, ending, error) && ok;
    if (writer->images) ok = image_sink_close(writer->images, ending, error) && ok;
    picture_release(writer->held);
    av_frame_free((AVFrame **)&writer->relabelled.props);
    queue_destroy(&writer->queue);
    avframe_pool_free(&writer->pool);
    pthread_mutex_destroy(&writer->lock);
    free(writer->path);
    free(writer);
    return ok;
}
