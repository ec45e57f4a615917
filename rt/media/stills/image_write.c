#include "rt/media/stills/image_write.h"

#include "rt/media/stills/dpx_header.h"
#include "rt/media/stills/exr_file.h"
#include "rt/media/stills/ffmpeg_stills.h"
#include "rt/media/stills/npy_file.h"
#include "rt/media/stills/palette.h"
#include "rt/media/stills/pfm_file.h"
#include "rt/media/stills/png_file.h"
#include "rt/media/stills/samples.h"
#include "rt/media/stills/vips_write.h"
#include "rt/media/tags.h"
#include "rt/media/write/relabel.h"
#include "rt/media/write/tagging.h"

static bool attach_profile(AVFrame *frame, const AVFrame *tags) {
    const AVFrameSideData *profile = tags_profile(tags, format_is_grey(frame->format));
    return !profile || ffmpeg_add_frame_data(frame, profile->type, profile->data, profile->size);
}

// Adds what FFmpeg's encoders leave out.
static bool write_packet(enum AVCodecID codec, OutputFile *file, AVPacket *packet, const AVFrame *tags,
                         Error *error) {
    Bytes bytes = {packet->data, (size_t)packet->size};
    if (codec == AV_CODEC_ID_EXR) return exr_file_write(file, bytes, tags, error);
    if (codec == AV_CODEC_ID_DPX) return dpx_header_write(file, bytes, tags, error);
    if (codec == AV_CODEC_ID_BMP) ffmpeg_stills_label_bmp(packet, tags);
    return output_write(file, bytes.data, bytes.size, error) &&
           (codec != AV_CODEC_ID_GIF || output_write(file, ";", 1, error));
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
    bool ok = status >= 0 ? write_packet(plan->codec_id, file, packet, tags, error)
                          : ffmpeg_fail(error, file->name, "cannot encode", status);
    libav.av_packet_free(&packet);
    libav.avcodec_free_context(&encoder);
    return ok;
}

// A format of one channel for this plan, or AV_PIX_FMT_NONE.
static enum AVPixelFormat grey_format(const EncoderPlan *plan) {
    bool alpha = format_has_alpha(plan->packed);
    enum AVPixelFormat grey = !samples_are_float(plan->packed)
                                  ? format_interleaved(true, alpha, format_depth(plan->packed) > 8)
                              : alpha ? AV_PIX_FMT_NONE
                                      : AV_PIX_FMT_GRAYF32;
    // Readers differ on the range of a grey DPX.
    if (plan->options->encoder.pix_fmt || plan->codec_id == AV_CODEC_ID_DPX) return AV_PIX_FMT_NONE;
    if (plan->still) return plan->still->holds & STILL_HAS_GREY ? grey : AV_PIX_FMT_NONE;
    for (const enum AVPixelFormat *known = ffmpeg_pixel_formats(plan->codec);
         known && *known != AV_PIX_FMT_NONE && plan->stored != AV_PIX_FMT_PAL8; known++)
        if (grey != AV_PIX_FMT_NONE && (*known == grey || *known == av_pix_fmt_swap_endianness(grey)))
            return *known;
    return AV_PIX_FMT_NONE;
}

static bool reduce_to_palette(AVFrame **frame, Error *error) {
    Palette *palette = palette_create();
    bool ok = palette ? palette_reduce(palette, frame, error) : media_no_memory(error);
    palette_destroy(palette);
    return ok;
}

// Brings the frame to the plan's stored format, which becomes grey if the input was grey and the result still
// is.
static bool store(EncoderPlan *plan, AVFrame **frame, const AVFrame *tags, Scaler *scaler, Error *error) {
    bool rgb = !format_is_yuv((*frame)->format);
    enum AVPixelFormat grey = rgb && metadata_is_grey(tags) ? grey_format(plan) : AV_PIX_FMT_NONE;
    if (grey != AV_PIX_FMT_NONE && samples_look_grey(*frame)) {
        plan->stored = grey;
        plan->packed = grey == AV_PIX_FMT_GRAYF32
                           ? grey
                           : format_interleaved(true, format_has_alpha(grey), format_depth(grey) > 8);
    }
    if (rgb && !format_is_yuv(plan->packed) && !samples_convert(&scaler->pool, frame, plan->packed, error))
        return false;
    if (plan->codec_id == AV_CODEC_ID_EXR) samples_premultiply(*frame, metadata_of(tags)->premultiplied);
    if (plan->stored == AV_PIX_FMT_PAL8) return reduce_to_palette(frame, error);
    return scaler_convert(scaler, frame, tagging_shape(plan, (*frame)->width, (*frame)->height), error);
}

static unsigned find_contents(ImageTarget target, const AVFrame *frame, const AVFrame *tags) {
    const WriterOptions *options = target.plan->options;
    unsigned contents = still_plan_contents(tags);
    if (options->encoder.pix_fmt) return contents;
    if (options->alpha && !(target.mixed && samples_look_opaque(frame))) contents |= STILL_HAS_ALPHA;
    if (options->deep && !(target.mixed && metadata_bits(tags) <= 8)) contents |= STILL_HAS_DEPTH;
    return contents;
}

static bool write_tagged(ImageTarget target, Picture *picture, const AVFrame *tags, Scaler *scaler,
                         Error *error) {
    EncoderPlan plan = *target.plan;
    unsigned contents = find_contents(target, picture->frame, tags);
    if (!store(&plan, &picture->frame, tags, scaler, error)) return false;
    AVFrame *frame = picture->frame;
    still_plan_note_losses(&plan, tags, contents, target.noted);
    if (!plan.still) return encode(&plan, target.file, frame, tags, error);
    if (plan.still->saver == SAVER_PNG)
        return png_file_write(target.file, frame, tags, plan.still_settings.level, error);
    if (plan.still->saver == SAVER_PFM) return pfm_file_write(target.file, frame, error);
    if (plan.still->saver == SAVER_NPY) return npy_file_write(target.file, frame, error);
    return vips_write(&plan, target.file, target.pages, frame, tags, error);
}

bool image_write(ImageTarget target, Picture *picture, Scaler *scaler, Error *error) {
    const WriterOptions *options = target.plan->options;
    const AVFrame *tags = options->follow ? reader_tags(options->follow, picture->time.index) : NULL;
    AVFrame *stripped = NULL, *relabelled = NULL;
    bool labels = tags_get(options->changes, TAGS_TRANSFER) || tags_get(options->changes, TAGS_PRIMARIES);
    bool ready = (!tags || !options->encoder.strip || (tags = stripped = metadata_strip(tags))) &&
                 (!labels || (tags = relabelled = relabel_tags(tags, options->changes)));
    bool ok = ready ? write_tagged(target, picture, tags, scaler, error) : media_no_memory(error);
    av_frame_free(&stripped);
    av_frame_free(&relabelled);
    return ok;
}
