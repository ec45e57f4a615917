#include "rt/media/stills/image_write.h"

#include "rt/media/props.h"
#include "rt/media/samples.h"
#include "rt/media/stills/dpx_header.h"
#include "rt/media/stills/exr_file.h"
#include "rt/media/stills/ffmpeg_stills.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/npy_file.h"
#include "rt/media/stills/palette.h"
#include "rt/media/stills/pfm_file.h"
#include "rt/media/stills/png_file.h"
#include "rt/media/stills/still_plan.h"
#include "rt/media/stills/vips_write.h"
#include "rt/media/write/relabel.h"
#include "rt/media/write/tagging.h"

static bool attach_profile(AVFrame *frame, const AVFrame *props) {
    const AVFrameSideData *profile = props_profile(props, format_is_grey(frame->format));
    return !profile || ffmpeg_add_frame_data(frame, profile->type, profile->data, profile->size);
}

// Adds what FFmpeg's encoders leave out.
static bool write_packet(enum AVCodecID codec, OutputFile *file, AVPacket *packet, const AVFrame *props,
                         Error *error) {
    Bytes bytes = {packet->data, (size_t)packet->size};
    if (codec == AV_CODEC_ID_EXR) return exr_file_write(file, bytes, props, error);
    if (codec == AV_CODEC_ID_DPX) return dpx_header_write(file, bytes, props, error);
    if (codec == AV_CODEC_ID_BMP) ffmpeg_stills_label_bmp(packet, props);
    return output_write(file, bytes.data, bytes.size, error) &&
           (codec != AV_CODEC_ID_GIF || output_write(file, ";", 1, error));
}

static bool encode(const EncoderPlan *plan, OutputFile *file, AVFrame *frame, const AVFrame *props,
                   Error *error) {
    EncoderSetup setup = {
        .shape = avframe_shape(frame), .props = props, .rate = {25, 1}, .time_base = {1, 25}, .threads = 1};
    AVCodecContext *encoder = encoder_open(plan, &setup, error);
    if (!encoder) return false;
    encoder_label(encoder, frame);
    frame->pts = 0;
    AVPacket *packet = libav.av_packet_alloc();
    int status =
        packet && attach_profile(frame, props) ? libav.avcodec_send_frame(encoder, frame) : AVERROR(ENOMEM);
    if (status >= 0) status = libav.avcodec_send_frame(encoder, NULL);
    if (status >= 0) status = libav.avcodec_receive_packet(encoder, packet);
    bool ok = status >= 0 ? write_packet(plan->codec_id, file, packet, props, error)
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
    if (plan->still_format) return plan->still_format->holds & STILL_HAS_GREY ? grey : AV_PIX_FMT_NONE;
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
static bool store(EncoderPlan *plan, AVFrame **frame, const AVFrame *props, Scaler *scaler, Error *error) {
    bool rgb = !format_is_yuv((*frame)->format);
    enum AVPixelFormat grey = rgb && metadata_is_grey(props) ? grey_format(plan) : AV_PIX_FMT_NONE;
    if (grey != AV_PIX_FMT_NONE && samples_look_grey(*frame)) {
        plan->stored = grey;
        plan->packed = grey == AV_PIX_FMT_GRAYF32
                           ? grey
                           : format_interleaved(true, format_has_alpha(grey), format_depth(grey) > 8);
    }
    if (rgb && !format_is_yuv(plan->packed) && !samples_convert(&scaler->pool, frame, plan->packed, error))
        return false;
    if (plan->codec_id == AV_CODEC_ID_EXR) {
        // The repeats of a frame share its pixels.
        if (av_frame_make_writable(*frame) < 0) return media_no_memory(error);
        samples_premultiply(*frame, metadata_of(props)->premultiplied);
    }
    if (plan->stored == AV_PIX_FMT_PAL8) return reduce_to_palette(frame, error);
    return scaler_convert(scaler, frame, tagging_shape(plan, (*frame)->width, (*frame)->height), error);
}

static unsigned find_contents(ImageTarget target, const AVFrame *frame, const AVFrame *props) {
    const WriterOptions *options = target.plan->options;
    unsigned contents = still_plan_contents(props);
    if (options->encoder.pix_fmt) return contents;
    if (options->alpha && !(target.mixed && samples_look_opaque(frame))) contents |= STILL_HAS_ALPHA;
    if (options->deep && !(target.mixed && metadata_bits(props) <= 8)) contents |= STILL_HAS_DEPTH;
    return contents;
}

static bool write_with_props(ImageTarget target, Picture *picture, const AVFrame *props, Scaler *scaler,
                             Error *error) {
    EncoderPlan plan = *target.plan;
    unsigned contents = find_contents(target, picture->frame, props);
    if (!store(&plan, &picture->frame, props, scaler, error)) return false;
    AVFrame *frame = picture->frame;
    still_plan_note_losses(&plan, props, contents, target.noted);
    if (!plan.still_format) return encode(&plan, target.file, frame, props, error);
    if (plan.still_format->saver == SAVER_PNG)
        return png_file_write(target.file, frame, props, plan.still_settings.level, error);
    if (plan.still_format->saver == SAVER_PFM) return pfm_file_write(target.file, frame, error);
    if (plan.still_format->saver == SAVER_NPY) return npy_file_write(target.file, frame, error);
    return vips_write(&plan, target.file, target.pages, frame, props, error);
}

bool image_write(ImageTarget target, Picture *picture, Scaler *scaler, Error *error) {
    const WriterOptions *options = target.plan->options;
    const AVFrame *props = options->follow ? reader_props(options->follow, picture->time.index) : NULL;
    AVFrame *stripped = NULL, *relabelled = NULL;
    bool labels = tags_get(options->changes, TAGS_TRANSFER) || tags_get(options->changes, TAGS_PRIMARIES);
    bool ready = (!props || !options->encoder.strip || (props = stripped = metadata_strip(props))) &&
                 (!labels || (props = relabelled = relabel_props(props, options->changes)));
    bool ok = ready ? write_with_props(target, picture, props, scaler, error) : media_no_memory(error);
    av_frame_free(&stripped);
    av_frame_free(&relabelled);
    return ok;
}
