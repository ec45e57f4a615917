#include "rt/media/stills/image_sink.h"

#include "rt/media/scaler.h"
#include "rt/media/stills/palette.h"
#include "rt/media/stills/png_file.h"
#include "rt/media/tags.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct ImageSink {
    const char *path;
    ImageNaming naming;
    const EncoderPlan *plan;
    OutputFile file;
    OutputSet set;
    bool made_folder;
    atomic_llong count;
};

static const char *source_file(const ImageSink *sink, int64_t index) {
    const Source *source = sink->plan->source;
    return source->files->count ? source->files->paths[FFMIN(index, source->files->count - 1)] : source->path;
}

// Checked before any work, so that a batch does not fail at its last file.
static bool check_folder_names(const ImageSink *sink, const char *folder, Error *error) {
    for (int64_t i = 0; i < FFMAX(sink->plan->source->files->count, 1); i++) {
        const char *input = source_file(sink, i);
        Path path;
        if (!path_format(&path, "%s%s", folder, path_base(input)))
            return error_set(error, "%s: %s", sink->path, strerror(errno));
        if (path_same_file(path.text, input))
            return error_set(error, "%s: it is also the input; write to another folder", path.text);
        const OutputFormat *format = formats_find(path.text, false, error);
        if (!format || (format->muxer && strcmp(format->muxer, "gif") != 0))
            return error_set(error,
                             "%s: cannot write this kind of image; give a numbered name such as %s%%04d.png",
                             path.text, folder);
    }
    return true;
}

static bool open_target(ImageSink *sink, Error *error) {
    const char *path = sink->path;
    if (sink->naming == IMAGES_ONE) return output_open(&sink->file, path, sink->plan->options->stop, error);
    Path folder;
    bool numbered = sink->naming == IMAGES_NUMBERED;
    if (!(numbered ? path_format(&folder, "%.*s", path_folder_length(path), path)
                   : path_format(&folder, "%s%s", path, *path_base(path) ? "/" : "")))
        return error_set(error, "%s: %s", path, strerror(errno));
    if (!numbered && !check_folder_names(sink, folder.text, error)) return false;
    sink->made_folder = !numbered && mkdir(path, 0777) == 0;
    return output_set_open(&sink->set, folder.text, path, error);
}

ImageSink *image_sink_open(const char *path, ImageNaming naming, const EncoderPlan *plan, Error *error) {
    ImageSink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        media_no_memory(error);
        return NULL;
    }
    sink->path = path;
    sink->naming = naming;
    sink->plan = plan;
    if (open_target(sink, error)) return sink;
    image_sink_close(sink, WRITE_DISCARD, error);
    return NULL;
}

static bool attach_profile(AVFrame *frame, const AVFrame *tags) {
    const AVFrameSideData *profile = tags_profile(tags, format_is_grey(frame->format));
    return !profile || ffmpeg_add_frame_data(frame, profile->type, profile->data, profile->size);
}

static bool encode(const EncoderPlan *plan, OutputFile *file, AVFrame *frame, const AVFrame *tags,
                   Error *error) {
    EncoderSetup setup = {
        .shape = frame_shape(frame), .tags = tags, .rate = {25, 1}, .time_base = {1, 25}, .threads = 1};
    AVCodecContext *encoder = encoder_open(plan, &setup, error);
    if (!encoder) return false;
    encoder_label(encoder, frame);
    frame->pts = 0;
    AVPacket *packet = libav.av_packet_alloc();
    int status =
        packet && attach_profile(frame, tags) ? libav.avcodec_send_frame(encoder, frame) : AVERROR(ENOMEM);
    if (status >= 0) status = libav.avcodec_send_frame(encoder, NULL);
    if (status >= 0) status = libav.avcodec_receive_packet(encoder, packet);
    bool ok = status >= 0 ? output_write(file, packet->data, (size_t)packet->size, error)
                          : ffmpeg_fail(error, file->name, "cannot encode", status);
    // The one thing that FFmpeg's GIF muxer adds to a single picture.
    if (ok && plan->codec_id == AV_CODEC_ID_GIF) ok = output_write(file, ";", 1, error);
    libav.av_packet_free(&packet);
    libav.avcodec_free_context(&encoder);
    return ok;
}

static bool write_image(const EncoderPlan *plan, OutputFile *file, Picture *picture, Scaler *scaler,
                        Error *error) {
    Reader *follow = plan->options->follow;
    const AVFrame *tags = follow ? reader_tags(follow, picture->time.index) : NULL;
    FrameShape shape = encoder_shape(plan, picture->frame->width, picture->frame->height);
    if (shape.format == AV_PIX_FMT_PAL8) shape.format = plan->packed;
    if (!scaler_convert(scaler, &picture->frame, shape, error)) return false;
    if (plan->stored == AV_PIX_FMT_PAL8) {
        Palette *palette = palette_create();
        bool ok = palette ? palette_reduce(palette, &picture->frame, error) : media_no_memory(error);
        palette_destroy(palette);
        if (!ok) return false;
    }
    if (plan->codec_id != AV_CODEC_ID_PNG) return encode(plan, file, picture->frame, tags, error);
    PngOptions options = {plan->png_level,
                          tags && format_is_grey(tags->format) && !plan->options->encoder.pix_fmt};
    return png_file_write(file, picture->frame, tags, options, error);
}

bool image_sink_put(ImageSink *sink, Picture *picture, Scaler *scaler, Error *error) {
    EncoderPlan plan = *sink->plan;
    if (sink->naming == IMAGES_ONE) return write_image(&plan, &sink->file, picture, scaler, error);

    Path name, shown;
    if (!(sink->naming == IMAGES_NUMBERED ? path_number(&name, sink->path, picture->time.stamp + 1)
                                          : path_format(&name, "%s", source_file(sink, picture->time.index))))
        return error_set(error, "%s: %s", sink->path, strerror(errno));
    sink->count++;
    OutputFile file;
    if (!output_set_add(&sink->set, path_base(name.text), &file, &shown, error)) return false;
    bool ok = true;
    if (sink->naming == IMAGES_FOLDER) {
        const OutputFormat *format = formats_find(shown.text, false, error);
        ok = format && encoder_plan(&plan, shown.text, format, plan.options, error);
    }
    ok = ok && write_image(&plan, &file, picture, scaler, error);
    return output_close(&file, ok ? WRITE_WHOLE : WRITE_DISCARD, &plan.options->notes, error) && ok;
}

// Whoever reads the sequence would take them for part of it.
static void note_leftovers(const ImageSink *sink, const Notes *notes) {
    FileList found;
    Error ignored;
    int64_t count = 0;
    const char *first = NULL, *last = NULL;
    file_list_expand(&found, sink->path, &(Notes){0}, &ignored);
    for (int64_t i = 0; i < found.count; i++) {
        int64_t number = path_find_number(sink->path, path_base(found.paths[i]));
        if (number >= 1 && number <= sink->count) continue;
        last = found.paths[i];
        if (count++ == 0) first = last;
    }
    if (count == 1)
        notes_say(notes, "%s: an older file is left beside the new frames: %s", sink->path, first);
    if (count > 1)
        notes_say(notes, "%s: %lld older files are left beside the new frames: %s to %s", sink->path,
                  (long long)count, first, last);
    file_list_free(&found);
}

bool image_sink_close(ImageSink *sink, WriteEnding ending, Error *error) {
    const Notes *notes = &sink->plan->options->notes;
    bool ok =
        output_close(&sink->file, ending, notes, error) && output_set_close(&sink->set, ending, notes, error);
    if (ok && ending == WRITE_WHOLE && sink->naming == IMAGES_NUMBERED) note_leftovers(sink, notes);
    if (sink->made_folder && ending == WRITE_DISCARD) rmdir(sink->path);
    free(sink);
    return ok;
}
