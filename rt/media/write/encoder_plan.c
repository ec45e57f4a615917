// Chooses the codec and the pixel format of an output.
#include "rt/media/props.h"
#include "rt/media/stills/still_plan.h"
#include "rt/media/write/tagging.h"

#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>

static bool is_always_lossless(const AVCodec *codec) {
    const AVCodecDescriptor *kind = libav.avcodec_descriptor_get(codec->id);
    return kind && (kind->props & AV_CODEC_PROP_LOSSLESS) && !(kind->props & AV_CODEC_PROP_LOSSY) &&
           codec->id != AV_CODEC_ID_WRAPPED_AVFRAME && codec->id != AV_CODEC_ID_GIF;
}

static bool is_png_file(const EncoderPlan *plan) {
    return !plan->format->muxer && plan->codec_id == AV_CODEC_ID_PNG;
}

// Whether what must be kept exact is a script's Y, U and V, rather than its R, G and B.
static bool keeps_planes(const EncoderPlan *plan) {
    return plan->options->yuv && plan->format->muxer && !ffmpeg_listed(plan->format->muxer, "gif,apng,webp");
}

static const char *planes_name(const EncoderPlan *plan) {
    return keeps_planes(plan) ? "YUV" : "RGB";
}

static bool choose_named_codec(EncoderPlan *plan, const AVCodec *usual, Error *error) {
    const char *name = plan->options->encoder.codec;
    const AVCodecDescriptor *kind =
        libav.avcodec_descriptor_get_by_name(strcmp(name, "h265") == 0 ? "hevc" : name);
    plan->codec = libav.avcodec_find_encoder_by_name(name);
    if (!plan->codec && kind) plan->codec = libav.avcodec_find_encoder(kind->id);
    if (!plan->codec || plan->codec->type != AVMEDIA_TYPE_VIDEO)
        return error_set(error, "--codec %s: this FFmpeg has no such video encoder (see `ffmpeg -encoders`)",
                         name);
    if (usual && usual->id == plan->codec->id) return true;
    const AVOutputFormat *muxer =
        plan->format->sound_encoders ? libav.av_guess_format(plan->format->muxer, NULL, NULL) : NULL;
    if (muxer && libav.avformat_query_codec(muxer, plan->codec->id, FF_COMPLIANCE_NORMAL) != 0) return true;
    return error_set(error, "%s: this kind of file cannot hold %s", plan->name, name);
}

// The encoder must lose nothing that raw frames would keep.
static bool wants_tagged_encoder(const EncoderPlan *plan) {
    const EncoderOptions *wanted = &plan->options->encoder;
    if (!plan->format->tagged_encoder || !encoder_find(plan->format->tagged_encoder) ||
        !encoder_follows_yuv(plan) || wanted->codec || wanted->pix_fmt || wanted->lossless ||
        plan->options->alpha)
        return false;
    const AVFrame *props = plan->source->props;
    return tagging_is_needed(plan->source) && format_depth(props->format) <= 10 && props->width % 2 == 0 &&
           props->height % 2 == 0;
}

static bool choose_codec(EncoderPlan *plan, Error *error) {
    const EncoderOptions *wanted = &plan->options->encoder;
    const OutputFormat *format = plan->format;
    const char *names =
        plan->options->alpha && format->alpha_encoders ? format->alpha_encoders : format->encoders;
    // These two belong to the usual encoder, so asking for them is asking for it.
    if (wanted->crf || wanted->preset) names = format->encoders;
    if (wanted->lossless) names = format->lossless_encoders;
    if (wanted->lossless && keeps_planes(plan) && ffmpeg_listed(format->muxer, "mp4,mov,mpegts,yuv4mpegpipe"))
        names = format->encoders;
    if (wants_tagged_encoder(plan)) {
        names = format->tagged_encoder;
        plan->settings = format->tagged_options;
    }
    if (!names)
        return error_set(error, "%s: this kind of file cannot keep exact %s; use .mkv%s with --lossless",
                         plan->name, planes_name(plan), keeps_planes(plan) ? "" : " or .png");
    plan->codec = encoder_find(names);
    if (wanted->codec && !choose_named_codec(plan, plan->codec, error)) return false;
    if (!plan->codec)
        return error_set(error, "%s: this FFmpeg has no encoder for it (%s)", plan->name, names);
    plan->codec_id = plan->codec->id;
    if (!wanted->lossless) return true;
    if (plan->codec_id == AV_CODEC_ID_H264 && !keeps_planes(plan) && encoder_find("libx264rgb"))
        plan->codec = encoder_find("libx264rgb");
    if (wanted->crf) return error_set(error, "--lossless and --crf cannot be used together");
    if (is_always_lossless(plan->codec) || encoder_has_lossless_mode(plan->codec)) return true;
    return (keeps_planes(plan) && plan->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME) ||
           error_set(error, "--lossless: %s cannot keep exact %s", plan->codec->name, planes_name(plan));
}

// The format that would be ideal, whatever the encoder takes.
static enum AVPixelFormat ideal_format(const EncoderPlan *plan) {
    const WriterOptions *options = plan->options;
    const OutputFormat *format = plan->format;
    bool alpha =
        options->alpha && (format->alpha_encoders || options->encoder.codec || options->encoder.lossless);
    bool yuv_source = encoder_follows_yuv(plan);
    if (!format->muxer && plan->codec_id == AV_CODEC_ID_MJPEG) return AV_PIX_FMT_YUV444P;
    if (keeps_planes(plan)) {
        // Until writer_apply_tags, any YUV will do.
        enum AVPixelFormat own = yuv_source ? plan->source->props->format : AV_PIX_FMT_YUV420P;
        const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(own);
        // YUV4MPEG2 has no 4:4:0.
        bool half_y =
            layout->log2_chroma_h && (layout->log2_chroma_w || plan->codec_id != AV_CODEC_ID_WRAPPED_AVFRAME);
        return format_deep_enough(layout->log2_chroma_w, half_y, format_depth(own), alpha);
    }
    if (!format->muxer || options->encoder.lossless || plan->codec_id == AV_CODEC_ID_WEBP ||
        (is_always_lossless(plan->codec) && !yuv_source))
        return format_interleaved(false, alpha, options->deep);

    int shift_x = 1, shift_y = 1;
    if (format->keeps_chroma && yuv_source) {
        const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(plan->source->props->format);
        shift_x = FFMIN(layout->log2_chroma_w, 1);
        shift_y = FFMIN(layout->log2_chroma_h, shift_x);
    }
    // Few players open 10-bit H.264, so deep images alone are no reason for it.
    bool deep =
        options->deep && (format->keeps_chroma || yuv_source || (plan->source && plan->source->is_video));
    bool exact = is_always_lossless(plan->codec) || plan->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME ||
                 tags_get(options->changes, TAGS_DEPTH);
    int depth = deep && yuv_source && exact ? FFMAX(format_depth(plan->source->props->format), 10)
                : deep                      ? 10
                                            : 8;
    return format_deep_enough(shift_x, shift_y, depth, alpha);
}

// Losing colour is worst, then alpha, then depth, then the colour model, then chroma.
static int format_distance(enum AVPixelFormat format, enum AVPixelFormat ideal) {
    const AVPixFmtDescriptor *have = av_pix_fmt_desc_get(format), *want = av_pix_fmt_desc_get(ideal);
    if (have->flags & AV_PIX_FMT_FLAG_HWACCEL) return INT_MAX;
    int bits = format_depth(format) - format_depth(ideal);
    int distance = bits < 0 ? -bits * 300 : bits * 8;
    if (format_is_grey(format) || format == AV_PIX_FMT_PAL8) distance += 100000;
    if (format_has_alpha(format) != format_has_alpha(ideal))
        distance += format_has_alpha(ideal) ? 10000 : 100;
    if (format_is_yuv(format) != format_is_yuv(ideal)) distance += 3000;
    distance +=
        2 * (abs(have->log2_chroma_w - want->log2_chroma_w) + abs(have->log2_chroma_h - want->log2_chroma_h));
    return distance + !format_is_direct(format_plain(format));
}

static bool choose_named_format(EncoderPlan *plan, Error *error) {
    const char *name = plan->options->encoder.pix_fmt;
    plan->stored = av_get_pix_fmt(name);
    if (plan->stored == AV_PIX_FMT_NONE)
        return error_set(error, "--pix-fmt %s: no such pixel format (see `ffmpeg -pix_fmts`)", name);
    const enum AVPixelFormat *known = ffmpeg_pixel_formats(plan->codec);
    bool usable = !known;
    char names[1024] = "";
    for (; known && *known != AV_PIX_FMT_NONE; known++) {
        if (*known == AV_PIX_FMT_PAL8 && plan->codec_id != AV_CODEC_ID_GIF) continue;
        usable |= *known == plan->stored ||
                  (is_png_file(plan) && *known == av_pix_fmt_swap_endianness(plan->stored));
        av_strlcatf(names, sizeof names, " %s", av_get_pix_fmt_name(*known));
    }
    if (usable && !(av_pix_fmt_desc_get(plan->stored)->flags & AV_PIX_FMT_FLAG_HWACCEL)) return true;
    return error_set(error, "--pix-fmt %s: %s takes only%s", name, plan->codec->name,
                     *names ? names : " others");
}

static bool loses_samples(const EncoderPlan *plan) {
    if (!keeps_planes(plan))
        return format_is_yuv(plan->stored) || format_is_grey(plan->stored) || format_depth(plan->stored) < 8;
    if (!format_is_yuv(plan->stored)) return true;
    if (!plan->source || !plan->source->made_yuv) return false;
    enum AVPixelFormat made = plan->source->props->format;
    const AVPixFmtDescriptor *have = av_pix_fmt_desc_get(plan->stored), *want = av_pix_fmt_desc_get(made);
    return format_depth(plan->stored) < format_depth(made) || have->log2_chroma_w != want->log2_chroma_w ||
           have->log2_chroma_h != want->log2_chroma_h;
}

// Where the file would have kept it without --lossless.
static bool loses_alpha(const EncoderPlan *plan) {
    return keeps_planes(plan) && plan->options->alpha && plan->format->alpha_encoders &&
           !plan->options->encoder.pix_fmt && !format_has_alpha(plan->stored);
}

static bool choose_format(EncoderPlan *plan, Error *error) {
    const WriterOptions *options = plan->options;
    const enum AVPixelFormat *known = ffmpeg_pixel_formats(plan->codec);
    enum AVPixelFormat ideal = plan->stored = ideal_format(plan);
    if (options->encoder.pix_fmt) {
        if (!choose_named_format(plan, error)) return false;
    } else if (plan->codec_id == AV_CODEC_ID_GIF) {
        plan->stored = AV_PIX_FMT_PAL8;
    } else if (known) {
        for (plan->stored = *known; *known != AV_PIX_FMT_NONE; known++)
            if (format_distance(*known, ideal) < format_distance(plan->stored, ideal)) plan->stored = *known;
    }
    bool deep = format_depth(plan->stored) > 8;
    bool alpha = format_has_alpha(plan->stored), grey = format_is_grey(plan->stored);
    if (is_png_file(plan)) plan->stored = format_interleaved(grey, alpha, deep);
    plan->packed = format_plain(plan->stored);
    if (keeps_planes(plan) && (format_is_yuv(plan->packed) || grey))
        plan->packed = format_nearest_planar(plan->packed);
    if (!format_is_yuv(plan->packed) || !format_is_direct(plan->packed))
        plan->packed =
            format_interleaved(false, alpha && (options->alpha || plan->stored != AV_PIX_FMT_PAL8), deep);
    if (options->encoder.lossless && (loses_samples(plan) || loses_alpha(plan)))
        return error_set(error, "--lossless: %s in %s cannot keep exact %s%s",
                         av_get_pix_fmt_name(plan->stored), plan->codec->name, planes_name(plan),
                         loses_alpha(plan) ? " with alpha" : "");
    return true;
}

bool encoder_plan(EncoderPlan *plan, const char *name, const OutputFormat *format,
                  const WriterOptions *options, Error *error) {
    return encoder_plan_for(plan, name, format, options,
                            options->follow ? reader_source(options->follow) : NULL, error);
}

bool encoder_plan_for(EncoderPlan *plan, const char *name, const OutputFormat *format,
                      const WriterOptions *options, const MediaSource *source, Error *error) {
    *plan = (EncoderPlan){.name = name, .options = options, .source = source, .format = format};
    ffmpeg_listen();
    if (still_plan_takes(plan)) return still_plan(plan, error);
    if (!libav_load(name, error) || !choose_codec(plan, error) || !choose_format(plan, error) ||
        !tagging_read_wishes(plan, error))
        return false;
    return format->muxer ? encoder_try_options(plan, error) : still_plan_adjust(plan, error);
}

void encoder_note_losses(const EncoderPlan *plan) {
    const WriterOptions *options = plan->options;
    if (plan->source && plan->source->dolby_vision && plan->format->muxer)
        notes_say(&options->notes, "%s: the Dolby Vision metadata is dropped", plan->name);
    if (plan->source && plan->source->captions && plan->format->muxer)
        notes_say(&options->notes, "%s: the closed captions are dropped", plan->name);
    if (plan->source && plan->source->hdr10_plus && plan->format->muxer)
        notes_say(&options->notes, "%s: the HDR10+ metadata is dropped", plan->name);
    atomic_uint noted = 0;
    if (plan->source && !options->encoder.strip)
        still_plan_note_losses(
            plan, plan->source->props,
            still_plan_contents(plan->source->props) &
                (STILL_HAS_EXIF | STILL_HAS_XMP | STILL_HAS_EXR_HEADER | STILL_HAS_DPX_HEADER),
            &noted);
    if (options->encoder.pix_fmt) return;
    int depth = format_depth(plan->stored);
    if (plan->source && plan->source->is_video && depth > 8 &&
        depth < format_depth(plan->source->props->format) && plan->format->muxer)
        notes_say(&options->notes, "%s: the depth is reduced to %d bits; .mkv with --lossless can keep more",
                  plan->name, depth);
    unsigned lost = 0;
    if (options->alpha && !format_has_alpha(plan->stored)) lost |= STILL_HAS_ALPHA;
    if (options->deep && depth <= 8) lost |= STILL_HAS_DEPTH;
    bool holds_profile = plan->codec_id == AV_CODEC_ID_PNG || plan->codec_id == AV_CODEC_ID_APNG ||
                         plan->codec_id == AV_CODEC_ID_MJPEG ||
                         (plan->format->muxer && ffmpeg_listed(plan->format->muxer, "mp4,mov"));
    if (plan->source && props_profile(plan->source->props, false) && !holds_profile)
        lost |= STILL_HAS_PROFILE;
    still_plan_note_pixel_losses(plan, lost, 8);
}
