#include "rt/media/tracks/track_plan.h"

#include "rt/media/write/container_metadata.h"

#include <libavutil/avstring.h>
#include <string.h>

enum { NAME_SIZE = 160 };

static bool copy_parameters(AVStream *to, const AVStream *from) {
    if (libav.avcodec_parameters_copy(to->codecpar, from->codecpar) < 0) return false;
    // Each container has its own codes.
    to->codecpar->codec_tag = 0;
    to->time_base = from->time_base;
    return true;
}

bool track_is_accepted(const AVFormatContext *muxer, const AVStream *from) {
    AVFormatContext *trial = NULL;
    if (libav.avformat_alloc_output_context2(&trial, muxer->oformat, NULL, NULL) < 0) return false;
    trial->strict_std_compliance = muxer->strict_std_compliance;
    AVStream *stream = libav.avformat_new_stream(trial, NULL);
    bool ok = stream && copy_parameters(stream, from) && libav.avio_open_dyn_buf(&trial->pb) >= 0 &&
              libav.avformat_write_header(trial, NULL) >= 0;
    if (trial->pb) {
        uint8_t *bytes;
        libav.avio_close_dyn_buf(trial->pb, &bytes);
        av_free(bytes);
    }
    libav.avformat_free_context(trial);
    return ok;
}

static bool muxer_is(const AVFormatContext *muxer, const char *names) {
    return muxer && ffmpeg_listed(muxer->oformat->name, names);
}

// Sound that came in an MP4 has already been playing from one.
static bool sound_is_expected(const char *codec, const EncoderPlan *plan, const AVFormatContext *muxer) {
    if (!plan->format->sound_copied || ffmpeg_listed(codec, plan->format->sound_copied)) return true;
    return muxer_is(muxer, "mp4") && ffmpeg_listed("mp4", plan->source->format->iformat->name) &&
           ffmpeg_listed(codec, "opus,flac,dts");
}

static bool can_copy(const AVStream *from, const EncoderPlan *plan, const AVFormatContext *muxer) {
    const OutputFormat *format = plan->format;
    const char *codec = libav.avcodec_get_name(from->codecpar->codec_id);
    if (from->disposition & AV_DISPOSITION_ATTACHED_PIC)
        return muxer_is(muxer, "mp4,matroska") && ffmpeg_listed(codec, "mjpeg,png") &&
               from->attached_pic.size;
    switch (from->codecpar->codec_type) {
    case AVMEDIA_TYPE_AUDIO:
        if (!format->sound_encoders || !sound_is_expected(codec, plan, muxer) ||
            from->codecpar->sample_rate <= 0)
            return false;
        // MXF takes no sound without video, so it cannot be tried.
        return format->sound_rate ? from->codecpar->sample_rate == format->sound_rate
                                  : track_is_accepted(muxer, from);
    case AVMEDIA_TYPE_SUBTITLE:
        if (muxer_is(muxer, "mpegts")) return ffmpeg_listed(codec, "dvb_subtitle,dvb_teletext");
        return format->subtitle_encoder && track_is_accepted(muxer, from);
    case AVMEDIA_TYPE_ATTACHMENT: return muxer_is(muxer, "matroska");
    default: return false;
    }
}

// Matroska keeps a cover as an attached file.
static bool attach_cover(AVStream *to, const AVStream *from) {
    const AVPacket *cover = &from->attached_pic;
    bool png = from->codecpar->codec_id == AV_CODEC_ID_PNG;
    to->disposition = 0;
    to->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    to->codecpar->extradata = av_mallocz((size_t)cover->size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!to->codecpar->extradata) return false;
    memcpy(to->codecpar->extradata, cover->data, (size_t)cover->size);
    to->codecpar->extradata_size = cover->size;
    return av_dict_set(&to->metadata, "filename", png ? "cover.png" : "cover.jpg", AV_DICT_DONT_OVERWRITE) >=
               0 &&
           av_dict_set(&to->metadata, "mimetype", png ? "image/png" : "image/jpeg", 0) >= 0;
}

// MP4 stores chapters and the timecode as tracks. They travel as chapters and as metadata.
static bool is_bookkeeping(const AVStream *stream) {
    uint32_t tag = stream->codecpar->codec_tag;
    return stream->codecpar->codec_type == AVMEDIA_TYPE_DATA &&
           (tag == MKTAG('t', 'e', 'x', 't') || tag == MKTAG('t', 'm', 'c', 'd'));
}

// Only a transport stream lets any sound change. Elsewhere, the packets of Dolby's and MPEG's codecs say
// their own layout, and players follow that if the packets have times.
static bool survives_copying(const AVStream *from, SoundChanges changes, const EncoderPlan *plan,
                             const AVFormatContext *muxer) {
    if (muxer_is(muxer, "mpegts")) return true;
    const char *codec = libav.avcodec_get_name(from->codecpar->codec_id);
    return !changes.rate && (!changes.layout || (ffmpeg_listed(codec, "ac3,eac3,mp2,mp3") &&
                                                 plan->format->timing != TIMING_SPARSE));
}

static void name_track(const AVStream *from, char track[NAME_SIZE]) {
    const char *kind = av_get_media_type_string(from->codecpar->codec_type);
    if (from->disposition & AV_DISPOSITION_ATTACHED_PIC) kind = "cover picture";
    const AVDictionaryEntry *language = av_dict_get(from->metadata, "language", NULL, 0);
    char tag[AV_FOURCC_MAX_STRING_SIZE];
    const char *codec = from->codecpar->codec_id ? libav.avcodec_get_name(from->codecpar->codec_id)
                                                 : av_fourcc_make_string(tag, from->codecpar->codec_tag);
    bool spoken = language && strcmp(language->value, "und") != 0;
    snprintf(track, NAME_SIZE, "%s track %d (%s%s%.16s)", kind ? kind : "unknown", from->index, codec,
             spoken ? ", " : "", spoken ? language->value : "");
}

void track_note_dropped(const AVStream *from, const EncoderPlan *plan, const char *path, const char *why) {
    char track[NAME_SIZE];
    name_track(from, track);
    notes_say(&plan->options->notes, "%s: %s%s%s is dropped, since %s", plan->name, track, path ? " of " : "",
              path ? path : "", why);
}

static void note_fate(const AVStream *from, const EncoderPlan *plan, const AVCodecContext *encoder,
                      const char *why) {
    char track[NAME_SIZE];
    name_track(from, track);
    const Notes *notes = &plan->options->notes;
    if (!encoder) {
        notes_say(notes, "%s: %s is dropped", plan->name, track);
        return;
    }
    const AVCodecParameters *was = from->codecpar;
    char form[96] = "", layout[64] = "";
    if (encoder->ch_layout.nb_channels != was->ch_layout.nb_channels ||
        (was->ch_layout.order != AV_CHANNEL_ORDER_UNSPEC &&
         av_channel_layout_compare(&encoder->ch_layout, &was->ch_layout)))
        av_channel_layout_describe(&encoder->ch_layout, layout, sizeof layout);
    if (*layout) av_strlcatf(form, sizeof form, " in %s", layout);
    if (encoder->sample_rate != was->sample_rate)
        av_strlcatf(form, sizeof form, " at %d Hz", encoder->sample_rate);
    notes_say(notes, "%s: %s is re-encoded as %s%s%s", plan->name, track,
              libav.avcodec_get_name(encoder->codec_id), form, why);
}

bool track_plan(TrackPlan *track, const AVStream *from, SoundChanges changes, const EncoderPlan *plan,
                AVFormatContext *muxer) {
    *track = (TrackPlan){0};
    if (is_bookkeeping(from)) return true;
    enum AVMediaType type = from->codecpar->codec_type;
    bool fits = muxer && !changes.edited && can_copy(from, plan, muxer),
         copied = fits && survives_copying(from, changes, plan, muxer);
    const char *encoders = type == AVMEDIA_TYPE_AUDIO      ? plan->format->sound_encoders
                           : type == AVMEDIA_TYPE_SUBTITLE ? plan->format->subtitle_encoder
                                                           : NULL;
    if (muxer && !copied && encoders)
        track->transcoder = transcoder_open(
            changes.edited ? changes.edited : from->codecpar, from->time_base,
            (TranscodeTarget){encoder_find(encoders), plan->format->sound_layouts, plan->format->sound_rate,
                              muxer->oformat->flags & AVFMT_GLOBALHEADER});
    const AVCodecContext *encoder = track->transcoder ? transcoder_encoder(track->transcoder) : NULL;
    if (!copied)
        note_fate(from, plan, encoder,
                  changes.edited ? " to follow the edit"
                  : fits         ? ", since its form changes midway"
                                 : " to fit this kind of file");
    if (!copied && !encoder) return true;

    AVStream *to = libav.avformat_new_stream(muxer, NULL);
    if (!to || !container_metadata_copy(&to->metadata, from->metadata)) return false;
    to->disposition = from->disposition;
    if ((from->disposition & AV_DISPOSITION_ATTACHED_PIC) && muxer_is(muxer, "matroska"))
        return attach_cover(to, from);
    if (type != AVMEDIA_TYPE_ATTACHMENT) track->to = to;
    if (!encoder) {
        if (!copy_parameters(to, from)) return false;
        // An excerpt does not begin with the encoder's priming. Opus says it again in its own header.
        if (plan->options->trimmed && to->codecpar->codec_id != AV_CODEC_ID_OPUS)
            to->codecpar->initial_padding = 0;
        return true;
    }
    to->time_base = encoder->time_base;
    return libav.avcodec_parameters_from_context(to->codecpar, encoder) >= 0;
}
