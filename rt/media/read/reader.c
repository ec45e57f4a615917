#include "rt/media/pixel_format.h"
#include "rt/media/props.h"
#include "rt/media/queue.h"
#include "rt/media/read/capture.h"
#include "rt/media/read/decoder.h"
#include "rt/media/read/image_files.h"
#include "rt/media/read/source.h"
#include "rt/media/read/upright.h"
#include "rt/media/samples.h"
#include "rt/media/stills/ffmpeg_stills.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/still_file.h"
#include "rt/media/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LOADERS = 8 };

// One thread's share. A video has one loader; the files of a sequence are dealt to several in turn.
typedef struct {
    Reader *reader;
    int number;
    pthread_t thread;
    PictureQueue queue;
    AvframePool pool;
    Upright upright;
    // Why the queue was closed.
    ReadStatus ending;
    Error error;
} Loader;

// The props of the images from `index` up to the next run.
typedef struct {
    int64_t index;
    AVFrame *props;
} PropsRun;

struct Reader {
    char *path;
    ReaderOptions options;
    ReaderInfo info;
    MediaSource source;
    FileList files;
    VideoDecoder decoder;
    StillFile *file; // when the input is one file that FFmpeg does not read
    atomic_bool noted_range;
    Orientation orientation;
    bool noted_size, noted_aspect, noted_transfer;
    Picture *first; // decoded by reader_open, to learn the size
    AVFrame *props;
    int64_t begin, end, given;

    atomic_int closing;
    Loader loaders[MOST_LOADERS];
    int loader_count, running;

    pthread_mutex_t lock; // for the runs
    PropsRun *runs;
    int run_count;
};

static StopFlags stop_flags(const Reader *reader) {
    return (StopFlags){reader->options.stop, &reader->closing};
}

static ImageFiles image_files(const Reader *reader) {
    return (ImageFiles){&reader->files, reader->source.rate, stop_flags(reader), &reader->options.notes};
}

static void count_format(Reader *reader, const StillInfo *info) {
    reader->info.deep |= info->deep;
    reader->info.alpha |= info->alpha;
    reader->source.floats |= info->floats;
}

// Takes the frame.
static Picture *image_picture(Loader *loader, AVFrame *frame, int64_t index, Error *error) {
    Reader *reader = loader->reader;
    if (!reader->options.unclamped && !reader->noted_range && samples_overflow(frame) &&
        !atomic_exchange(&reader->noted_range, true))
        notes_say(&reader->options.notes, "%s: values outside 0 to 1 are clamped",
                  reader->files.count ? reader->files.paths[index] : reader->path);
    UprightOptions options = {.orientation = upright_orientation(frame, (Orientation){0}),
                              .photograph = true};
    AVFrame *props = upright_props(frame, options.orientation);
    if (!props) return av_frame_free(&frame), media_no_memory(error), NULL;
    Picture *picture = upright_picture(&loader->upright, frame, options, error);
    if (!picture) return av_frame_free(&props), NULL;
    picture->file_props = props;
    picture->time = (FrameTime){index, ticks_to_seconds(index, av_inv_q(reader->source.rate)), index, 1};
    return picture;
}

// A file of a sequence, or a picture of the one file.
static Picture *read_image(Loader *loader, int64_t index, Error *error) {
    Reader *reader = loader->reader;
    ImageFiles files = image_files(reader);
    AVFrame *frame = reader->file
                         ? still_read(reader->file, index, &loader->pool, &reader->options.notes, error)
                         : image_files_read(&files, index, &loader->pool, error);
    Picture *picture = frame ? image_picture(loader, frame, index, error) : NULL;
    if (picture && reader->source.animated) picture->time = still_time(reader->file, index);
    return picture;
}

// An output has one set of props, which are those of the first frame.
static void note_changes(Reader *reader, const AVFrame *frame, int64_t index) {
    const AVFrame *first = reader->props;
    const char *name = reader->decoder.input.name;
    AVRational was = av_mul_q(first->sample_aspect_ratio, (AVRational){first->width, first->height});
    AVRational now = av_mul_q(frame->sample_aspect_ratio, (AVRational){frame->width, frame->height});
    if (reader->orientation.transpose) now = av_inv_q(now);
    if (!reader->noted_aspect && was.num > 0 && now.num > 0 && now.den > 0 &&
        fabs(av_q2d(now) / av_q2d(was) - 1) > 0.01) {
        reader->noted_aspect = true;
        notes_say(&reader->options.notes,
                  "%s: the shape changes to %d:%d at frame %lld; frames are shown as %d:%d", name, now.num,
                  now.den, (long long)index, was.num, was.den);
    }
    bool hdr = format_is_hdr(frame->color_trc) || format_is_hdr(first->color_trc);
    if (!reader->noted_transfer && hdr && frame->color_trc != first->color_trc) {
        reader->noted_transfer = true;
        notes_say(&reader->options.notes, "%s: the transfer changes at frame %lld; frames keep the tag %s",
                  name, (long long)index, av_color_transfer_name(first->color_trc));
    }
}

// Takes the frame.
static Picture *video_picture(Reader *reader, AVFrame *frame, FrameTime time, Error *error) {
    // Some codecs say it on the first frame only.
    reader->orientation = upright_orientation(frame, reader->orientation);
    UprightOptions options = {reader->orientation, reader->info.width, reader->info.height, false,
                              reader->options.native};
    int width = options.orientation.transpose ? frame->height : frame->width;
    int height = options.orientation.transpose ? frame->width : frame->height;
    if (options.width && (width != options.width || height != options.height) && !reader->noted_size) {
        reader->noted_size = true;
        notes_say(
            &reader->options.notes, "%s: the size changes to %dx%d at frame %lld; frames are scaled to %dx%d",
            reader->decoder.input.name, width, height, (long long)time.index, options.width, options.height);
    }
    note_changes(reader, frame, time.index);
    Picture *picture = upright_picture(&reader->loaders[0].upright, frame, options, error);
    if (picture) picture->time = time;
    return picture;
}

static ReadStatus produce(Loader *loader, int64_t index, Picture **picture) {
    Reader *reader = loader->reader;
    if (index == 0) {
        *picture = reader->first;
        reader->first = NULL;
        return READ_PICTURE;
    }
    if (!reader->source.is_video) {
        const Error *shortfall =
            reader->file && !reader->info.still ? &still_info(reader->file)->shortfall : NULL;
        if (index >= reader->info.frames && shortfall && shortfall->message[0])
            return loader->error = *shortfall, READ_CUT_SHORT;
        if (index >= reader->info.frames) return READ_END;
        *picture = read_image(loader, index, &loader->error);
        if (*picture) return READ_PICTURE;
        if (index == reader->begin || stop_requested(stop_flags(reader))) return READ_FAILED;
        error_set(&loader->error, "%s; only %lld of %lld images could be read", loader->error.message,
                  (long long)index, (long long)reader->info.frames);
        return READ_CUT_SHORT;
    }
    AVFrame *frame;
    FrameTime time;
    ReadStatus status =
        index == reader->begin
            ? decoder_skip_to(&reader->decoder, reader->options.packets, index, &frame, &time, &loader->error)
            : decoder_next(&reader->decoder, &frame, &time, &loader->error);
    if (status != READ_PICTURE) return status;
    *picture = video_picture(reader, frame, time, &loader->error);
    return *picture ? READ_PICTURE : READ_FAILED;
}

static void *run_loader(void *argument) {
    Loader *loader = argument;
    Reader *reader = loader->reader;
    ReadStatus status = READ_PICTURE;
    for (int64_t done = loader->number; done < reader->end - reader->begin; done += reader->loader_count) {
        Picture *picture = NULL;
        status = produce(loader, reader->begin + done, &picture);
        if (status != READ_PICTURE) break;
        if (reader->begin + done + 1 == reader->end) decoder_read_past(&reader->decoder, picture->time.stamp);
        if (!queue_push(&loader->queue, picture)) break;
    }
    loader->ending = status == READ_PICTURE ? READ_END : status;
    queue_close(&loader->queue);
    return NULL;
}

static bool open_sequence(Reader *reader, Error *error) {
    ImageFiles files = image_files(reader);
    StillInfo found = {0};
    if (!image_files_probe(&files, &found, error)) return false;
    count_format(reader, &found);
    reader->info.frames = reader->files.count;
    reader->first = read_image(&reader->loaders[0], 0, error);
    return reader->first != NULL;
}

static bool open_still_file(Reader *reader, Error *error) {
    const StillInfo *info = still_info(reader->file);
    MediaSource *source = &reader->source;
    count_format(reader, info);
    reader->info.frames = info->count;
    reader->info.still = info->count == 1;
    reader->info.once = info->count > 1 && reader->decoder.input.is_pipe;
    source->paged = info->count > 1 && !info->animated;
    source->animated = info->animated;
    if (info->animated) {
        source->rate = info->rate;
        source->time_base = (AVRational){1, 1000};
        source->uneven = info->uneven;
        source->plays = info->plays;
    }
    if (!(reader->first = read_image(&reader->loaders[0], 0, error))) return false;
    if (info->count == 1 && info->shortfall.message[0])
        notes_say(&reader->options.notes, "%s", info->shortfall.message);
    return true;
}

// An animated AVIF keeps its alpha as a second video.
static bool has_alpha_track(const VideoDecoder *decoder) {
    const AVFormatContext *format = decoder->input.format;
    const AVDictionaryEntry *brand = av_dict_get(format->metadata, "major_brand", NULL, 0);
    for (unsigned i = 0; brand && strcmp(brand->value, "avis") == 0 && i < format->nb_streams; i++) {
        int stored = format->streams[i]->codecpar->format;
        if (format->streams[i] != decoder->stream && stored >= 0 && format_is_grey(stored) &&
            !format_is_grey(decoder->stream->codecpar->format))
            return true;
    }
    return false;
}

// QuickTime keeps it in a track of its own.
static const char *find_timecode(const VideoDecoder *decoder) {
    const AVFormatContext *format = decoder->input.format;
    const AVDictionaryEntry *entry = av_dict_get(decoder->stream->metadata, "timecode", NULL, 0);
    if (!entry) entry = av_dict_get(format->metadata, "timecode", NULL, 0);
    for (unsigned i = 0; !entry && i < format->nb_streams; i++)
        if (format->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_DATA)
            entry = av_dict_get(format->streams[i]->metadata, "timecode", NULL, 0);
    return entry ? entry->value : "";
}

// Takes the first frame.
static bool open_video(Reader *reader, AVFrame *frame, FrameTime time, Error *error) {
    const VideoDecoder *decoder = &reader->decoder;
    MediaSource *source = &reader->source;
    source->is_video = true;
    source->rate = decoder->rate;
    double finest = av_q2d(decoder->stream->r_frame_rate), average = av_q2d(decoder->stream->avg_frame_rate);
    source->uneven = finest > (average > 0 ? average : av_q2d(source->rate)) * 1.02;
    source->finest_rate = decoder->stream->r_frame_rate;
    source->start = av_rescale_q(timeline_start(decoder->input.format, decoder->stream->index),
                                 FFMPEG_MICROSECONDS, decoder->time_base);
    source->first_stamp = time.stamp;
    source->open_ended = input_may_gain_streams(&decoder->input);
    source->hdr10_plus = av_frame_get_side_data(frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS) != NULL;
    size_t size;
    source->dolby_vision = ffmpeg_stream_data(decoder->stream, AV_PKT_DATA_DOVI_CONF, &size) != NULL;
    source->captions = av_frame_get_side_data(frame, AV_FRAME_DATA_A53_CC) != NULL;
    source->time_base = decoder->time_base;
    source->format = decoder->input.format;
    source->stream = decoder->stream;
    source->backlog = decoder->backlog;
    reader->info.once = decoder->input.is_pipe;
    reader->info.frames = decoder->frames;
    snprintf(reader->info.timecode, sizeof reader->info.timecode, "%s", find_timecode(decoder));
    reader->props = upright_props(frame, upright_orientation(frame, reader->orientation));
    if (!reader->props) {
        av_frame_free(&frame);
        return media_no_memory(error);
    }
    if (has_alpha_track(decoder))
        notes_say(&reader->options.notes, "%s: its track of alpha is not read, so the frames are opaque",
                  decoder->input.name);
    enum AVColorSpace matrix = reader->props->colorspace;
    source->matrix = matrix == AVCOL_SPC_UNSPECIFIED ? format_usual_matrix(frame->height) : matrix;
    if (format_is_yuv(frame->format) && (matrix == AVCOL_SPC_YCGCO || matrix > AVCOL_SPC_BT2020_CL))
        notes_say(&reader->options.notes, "%s: its colour matrix is not supported, and is read as BT.601",
                  decoder->input.name);
    if (format_is_yuv(frame->format) && matrix == AVCOL_SPC_BT2020_CL)
        notes_say(
            &reader->options.notes,
            "%s: BT.2020 with constant luminance is read as the non-constant kind, so strong colours are off",
            decoder->input.name);
    reader->first = video_picture(reader, frame, time, error);
    return reader->first != NULL;
}

static bool open_file(Reader *reader, Error *error) {
    VideoDecoder *decoder = &reader->decoder;
    Loader *loader = &reader->loaders[0];
    AVFrame *frame = NULL;
    FrameTime time;
    bool opened =
        reader->options.capture
            ? capture_open(&decoder->input, reader->path, &reader->options, stop_flags(reader), error)
            : input_open(&decoder->input, reader->path, stop_flags(reader), error) &&
                  still_open(&reader->file, &decoder->input, &reader->options.notes, error);
    if (!opened) return false;
    if (reader->file) return open_still_file(reader, error);
    decoder->offload = reader->options.offload, decoder->notes = reader->options.notes;
    decoder->input.prompt = decoder->input.is_pipe && (reader->options.prompt || reader->options.capture);
    if (!decoder_open(decoder, reader->options.threads, reader->source.rate, error) ||
        decoder_next(decoder, &frame, &time, error) != READ_PICTURE)
        return false;
    Animation animation = {.moves = !decoder->still, .alpha = true};
    bool animates = input_format_is(&decoder->input, "gif,apng");
    if (animates && !ffmpeg_stills_probe_animation(decoder, &animation, error))
        return av_frame_free(&frame), false;
    if (animation.moves) {
        reader->source.animated = animates;
        reader->source.plays = animation.plays;
        if (!open_video(reader, frame, time, error)) return false;
        reader->info.alpha = animation.alpha && format_has_alpha(reader->first->frame->format);
        reader->info.deep = format_depth(reader->first->frame->format) > 8;
        return true;
    }
    if (!ffmpeg_stills_amend(decoder, &frame, error)) return false;
    StillInfo info = ffmpeg_stills_describe(decoder, frame);
    count_format(reader, &info);
    decoder_close(decoder);
    reader->info.still = true;
    reader->info.frames = 1;
    reader->first = image_picture(loader, frame, 0, error);
    return reader->first != NULL;
}

static bool open_any(Reader *reader, Error *error) {
    MediaSource *source = &reader->source;
    *source = (MediaSource){.path = reader->path, .files = &reader->files, .rate = {25, 1}};
    if (reader->options.fps && !ffmpeg_parse_rate(reader->options.fps, &source->rate, error)) return false;
    source->time_base = av_inv_q(source->rate);
    if (!reader->options.capture &&
        !file_list_expand(&reader->files, reader->path, &reader->options.notes, error))
        return false;
    if (!(reader->files.count ? open_sequence(reader, error) : open_file(reader, error))) return false;

    if (!source->is_video) reader->props = props_extract(reader->first->file_props);
    if (!reader->props) return media_no_memory(error);
    source->props = reader->props;
    const AVFrame *frame = reader->first->frame;
    reader->info.width = frame->width;
    reader->info.height = frame->height;
    reader->info.fps = av_q2d(source->rate);
    reader->info.counted = !source->is_video;
    int bits = source->floats     ? 32
               : source->is_video ? format_depth(reader->props->format)
                                  : metadata_bits(reader->props);
    reader->info.tags = source->script_tags = props_script_tags(reader->props, bits, source->is_video);
    return true;
}

Reader *reader_open(const char *path, const ReaderOptions *options, Error *error) {
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        media_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&reader->lock, NULL);
    reader->options = *options;
    reader->end = INT64_MAX;
    for (int i = 0; i < MOST_LOADERS; i++) {
        reader->loaders[i].reader = reader;
        reader->loaders[i].number = i;
    }
    reader->path = strdup(path);
    if (reader->path ? open_any(reader, error) : media_no_memory(error)) return reader;
    reader_close(reader);
    return NULL;
}

const ReaderInfo *reader_info(const Reader *reader) {
    return &reader->info;
}

const MediaSource *reader_source(const Reader *reader) {
    return &reader->source;
}

const VideoDecoder *reader_decoder(const Reader *reader) {
    return &reader->decoder;
}

void reader_select(Reader *reader, int64_t first, int64_t end) {
    reader->begin = av_clip64(first, 0, INT64_MAX / 2);
    reader->end = FFMAX(end, reader->begin);
    reader->source.end_frame = reader->decoder.end = reader->end < INT64_MAX ? reader->end : 0;
}

const AVFrame *reader_props(Reader *reader, int64_t index) {
    pthread_mutex_lock(&reader->lock);
    int run = reader->run_count - 1;
    while (run >= 0 && reader->runs[run].index > index) run--;
    const AVFrame *props = run < 0 ? reader->props : reader->runs[run].props;
    pthread_mutex_unlock(&reader->lock);
    return props;
}

static bool record_props(Reader *reader, const Picture *picture) {
    if (props_equal(picture->file_props, reader_props(reader, picture->time.index))) return true;
    AVFrame *props = props_extract(picture->file_props);
    pthread_mutex_lock(&reader->lock);
    PropsRun *runs = props ? realloc(reader->runs, (size_t)(reader->run_count + 1) * sizeof *runs) : NULL;
    if (runs) {
        runs[reader->run_count++] = (PropsRun){picture->time.index, props};
        reader->runs = runs;
    }
    pthread_mutex_unlock(&reader->lock);
    if (!runs) av_frame_free(&props);
    return runs != NULL;
}

static bool start_loaders(Reader *reader, Error *error) {
    if (reader->decoder.backlog) backlog_end_claims(reader->decoder.backlog);
    reader->loader_count =
        reader->files.count > 1 ? media_thread_count(reader->options.threads, MOST_LOADERS) : 1;
    for (; reader->running < reader->loader_count; reader->running++) {
        Loader *loader = &reader->loaders[reader->running];
        queue_init(&loader->queue, reader->loader_count > 1 ? 1 : QUEUE_MOST);
        if (media_thread_start(&loader->thread, run_loader, loader, error)) continue;
        queue_destroy(&loader->queue);
        return false;
    }
    return true;
}

ReadStatus reader_next(Reader *reader, Picture **picture, Error *error) {
    *picture = NULL;
    if ((!reader->loader_count || reader->running < reader->loader_count) && !start_loaders(reader, error))
        return READ_FAILED;
    Loader *loader = &reader->loaders[reader->given % reader->loader_count];
    Picture *next = queue_pop(&loader->queue);
    if (!next) {
        if (loader->ending != READ_END) *error = loader->error;
        return loader->ending;
    }
    if (!reader->source.is_video && !record_props(reader, next)) {
        picture_release(next);
        media_no_memory(error);
        return READ_FAILED;
    }
    reader->given++;
    *picture = next;
    return READ_PICTURE;
}

void reader_close(Reader *reader) {
    if (!reader) return;
    atomic_store(&reader->closing, 1);
    for (int i = 0; i < reader->running; i++) {
        queue_close(&reader->loaders[i].queue);
        pthread_join(reader->loaders[i].thread, NULL);
        queue_destroy(&reader->loaders[i].queue);
    }
    for (int i = 0; i < MOST_LOADERS; i++) {
        avframe_pool_free(&reader->loaders[i].pool);
        upright_free(&reader->loaders[i].upright);
    }
    for (int i = 0; i < reader->run_count; i++) av_frame_free(&reader->runs[i].props);
    free(reader->runs);
    picture_release(reader->first);
    av_frame_free(&reader->props);
    still_close(reader->file);
    decoder_close(&reader->decoder);
    file_list_free(&reader->files);
    pthread_mutex_destroy(&reader->lock);
    free(reader->path);
    free(reader);
}
