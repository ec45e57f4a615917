#include "rt/media/write/retime.h"

#include <libavutil/parseutils.h>
#include <math.h>
#include <string.h>

enum { USUAL_TICKS = 60000, MOST_TICKS = 1000000, MOST_RATE_TERM = 100000 };

static const double SAME_RATE = 2e-7; // a script's float is this near
static const double ROUNDING = 0.002; // seconds; of sums of times that were stored as milliseconds

static bool is_rate(AVRational rate, double fps) {
    return fabs(av_q2d(rate) / fps - 1) < SAME_RATE;
}

static AVRational exact_rate(double fps, const MediaSource *source) {
    if (source && is_rate(source->rate, fps)) return source->rate;
    AVRational whole = {(int)lround(fps), 1};
    AVRational ntsc = av_mul_q((AVRational){(int)lround(fps * 1001), 1}, (AVRational){1, 1001});
    return is_rate(whole, fps)                         ? whole
           : ntsc.num % 125 == 0 && is_rate(ntsc, fps) ? ntsc
                                                       : av_d2q(fps, MOST_RATE_TERM);
}

// In seconds; 0 when it is not known.
static double video_length(Reader *reader) {
    const MediaSource *source = reader_source(reader);
    const AVStream *stream = source->stream;
    if (stream->duration > 0) return (double)stream->duration * av_q2d(stream->time_base);
    // Matroska's is where the track ends.
    const AVDictionaryEntry *entry = av_dict_get(stream->metadata, "DURATION", NULL, AV_DICT_IGNORE_SUFFIX);
    int64_t end;
    if (!entry || av_parse_time(&end, entry->value, 1) < 0) end = source->format->duration;
    return end > 0 ? (double)end / AV_TIME_BASE - source_first_seconds(source) : 0;
}

// A change of rate can leave the length a frame longer or shorter.
static bool keeps_timeline(const WriterOptions *options) {
    const MediaSource *source = reader_source(options->follow);
    const EditPiece *piece = options->edit.pieces;
    if (!source->is_video || options->edit.count != 1 || strcmp(piece->path, source->path) != 0 ||
        piece->start != 0 || piece->from != 0 || piece->gain[0] != 1 || piece->gain[1] != 1)
        return false;
    if (isinf(piece->to) && isinf(piece->end)) return true;
    double frame = 1 / av_q2d(source->rate), length = video_length(options->follow);
    return length > 0 && piece->to > length - 1.5 * frame &&
           fabs(piece->end - piece->to) < 1.5 * fmax(frame, 1 / options->fps);
}

bool retime_start(Retiming *retiming, const WriterOptions *options) {
    const MediaSource *source = options->follow ? reader_source(options->follow) : NULL;
    if (!(options->fps >= 1.0 / MOST_RATE_TERM && options->fps <= MOST_RATE_TERM)) return false;
    AVRational rate = exact_rate(options->fps, source), base = {1, rate.num};
    // With the input's ticks as well, tracks that are copied keep their exact offsets.
    if (source) base = av_gcd_q(base, source->time_base, MOST_TICKS, base);
    base.den *= FFMAX(USUAL_TICKS / base.den, 1);
    *retiming = (Retiming){.rate = rate, .base = base};
    if (!source) return true;

    MediaSource *moved = &retiming->source;
    *moved = *source;
    moved->edited = !keeps_timeline(options);
    moved->time_base = base;
    moved->start = moved->edited ? 0 : av_rescale_q(source->start, source->time_base, base);
    moved->first_stamp = retiming->first =
        moved->edited ? 0 : av_rescale_q(source->first_stamp, source->time_base, base);
    if (av_cmp_q(rate, source->rate) != 0) moved->finest_rate = rate;
    return true;
}

static int64_t ticks_at(const Retiming *retiming, double seconds) {
    double rate = av_q2d(retiming->rate);
    seconds = av_clipd(seconds, 0, 1e12);
    double even = round(seconds * rate) / rate;
    return llround((fabs(seconds - even) <= fmin(ROUNDING, 0.125 / rate) ? even : seconds) /
                   av_q2d(retiming->base));
}

FrameTime retime_frame(const Retiming *retiming, FrameTime time) {
    double length = time.duration > 0 ? (double)time.duration / AV_TIME_BASE : 1 / av_q2d(retiming->rate);
    int64_t start = ticks_at(retiming, time.seconds);
    time.stamp = retiming->first + start;
    time.duration = ticks_at(retiming, time.seconds + length) - start;
    return time;
}
