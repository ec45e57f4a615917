#include "rt/media/write/clock.h"

#include <libavutil/parseutils.h>
#include <libavutil/timecode.h>
#include <math.h>

enum {
    MOST_SLOT_RATE = 120,
    MOST_TICKS = 1000000, // a second; containers count them in 32 bits
};

static bool has_slots(const EncoderPlan *plan) {
    return plan->format->timing == TIMING_SPARSE || plan->format->timing == TIMING_FILLED ||
           plan->codec_id == AV_CODEC_ID_MPEG1VIDEO || plan->codec_id == AV_CODEC_ID_MPEG2VIDEO;
}

// The lowest that is a multiple of `wanted`, so that motion stays even; else the lowest that drops nothing.
static AVRational nearest_allowed(const char *list, AVRational wanted) {
    AVRational best = {0, 1};
    for (char text[32]; ffmpeg_list_next(&list, text, sizeof text);) {
        AVRational rate;
        if (av_parse_video_rate(&rate, text) < 0) continue;
        double ratio = av_q2d(av_div_q(rate, wanted));
        if (ratio > 0.5 && fabs(ratio / round(ratio) - 1) < 1e-4) return rate;
        if (av_cmp_q(best, wanted) < 0) best = rate;
    }
    return best;
}

bool clock_choose_rate(const EncoderPlan *plan, AVRational *rate, Error *error) {
    const MediaSource *source = plan->source;
    const char *asked = plan->options->encoder.fps;
    // The mean rate of a video that pauses has too few slots for the rest of it.
    if (!asked && source && source->uneven && has_slots(plan)) {
        if (av_q2d(source->finest_rate) <= MOST_SLOT_RATE)
            *rate = source->finest_rate;
        else if (av_q2d(*rate) < 23)
            *rate = (AVRational){60, 1};
    }
    if (!plan->format->rates) return true;
    AVRational allowed = nearest_allowed(plan->format->rates, *rate);
    if (fabs(av_q2d(allowed) / av_q2d(*rate) - 1) >= 1e-4) {
        if (asked)
            return error_set(error, "%s: --fps %s: this kind of file has only the rates %s", plan->name,
                             asked, plan->format->rates);
        notes_say(&plan->options->notes,
                  "%s: frames are %s to reach %g a second, since this kind of file cannot have %g",
                  plan->name, av_cmp_q(allowed, *rate) > 0 ? "repeated" : "dropped", av_q2d(allowed),
                  av_q2d(*rate));
    }
    *rate = allowed;
    return true;
}

int64_t clock_origin(const EncoderPlan *plan, AVRational rate, int64_t first, int64_t sound) {
    if (sound >= first) return first;
    if (!has_slots(plan)) return sound;
    // The first frame must fall on a slot. A codec's priming is not worth an extra one.
    AVRational base = plan->source->time_base, slot = av_inv_q(rate);
    if (av_compare_ts(first - sound, base, 1, (AVRational){1, 20}) <= 0) return first;
    return first - av_rescale_q(av_rescale_q_rnd(first - sound, base, slot, AV_ROUND_UP), slot, base);
}

// Matroska stores 24000/1001 frames a second as 0, 42, 83, 125 ms. Copied as they are, editors would see a
// variable rate, so the output gets a clock that has both the input's ticks and whole frames.
static void undo_rounding(OutputClock *clock) {
    const MediaSource *source = clock->plan->source;
    AVRational period = av_inv_q(clock->rate), ticks = av_div_q(period, clock->base);
    if (!source || source->uneven || ticks.den == 1 || av_q2d(ticks) < 4) return;
    AVRational finer = av_gcd_q(period, clock->base, MOST_TICKS, (AVRational){0, 1});
    if (!finer.num) return;
    clock->period = av_rescale_q(1, period, finer);
    clock->slack = av_rescale_q(1, clock->base, finer);
    clock->base = finer;
}

void clock_start(OutputClock *clock, const EncoderPlan *plan, AVRational rate, AVRational given_base) {
    *clock = (OutputClock){.plan = plan, .rate = rate, .given_base = given_base, .base = given_base};
    bool counts_frames = has_slots(plan) || plan->format->timing == TIMING_NONE;
    if (counts_frames)
        clock->base = av_inv_q(rate);
    else if (plan->format->timing == TIMING_EXACT)
        undo_rounding(clock);
    if (plan->codec_id == AV_CODEC_ID_GIF) clock->base = (AVRational){1, 100};
    if (plan->codec_id != AV_CODEC_ID_MPEG4 || clock->base.den <= UINT16_MAX) return;
    clock->period = 0;
    if (counts_frames)
        av_reduce(&clock->base.num, &clock->base.den, clock->base.num, clock->base.den, UINT16_MAX);
    else
        clock->base = (AVRational){1, 60000};
}

// To a whole number of periods, if it is within the slack of one.
static int64_t snap(const OutputClock *clock, int64_t ticks) {
    if (!clock->period) return ticks;
    int64_t whole = av_rescale(ticks, 1, clock->period) * clock->period;
    return FFABS(whole - ticks) <= clock->slack ? whole : ticks;
}

static void note_once(OutputClock *clock, const char *message) {
    if (!clock->noted) notes_say(&clock->plan->options->notes, "%s: %s", clock->plan->name, message);
    clock->noted = true;
}

bool clock_place(OutputClock *clock, FrameTime time, int64_t *stamp) {
    int64_t start = av_rescale_q(time.stamp, clock->given_base, clock->base);
    int64_t length = av_rescale_q(time.stamp + time.duration, clock->given_base, clock->base) - start;
    if (!clock->count) clock->first = start;
    start = clock->first + snap(clock, start - clock->first);
    int64_t earliest = clock->count ? clock->recent[(clock->count - 1) % CLOCK_REMEMBERED].stamp + 1 : 0;
    if (clock->plan->format->timing == TIMING_NONE) {
        if (start != earliest)
            note_once(clock,
                      "YUV4MPEG2 shows uneven frames at an even rate; --fps would repeat or drop them to "
                      "keep time");
    } else if (has_slots(clock->plan) && start + 1 < earliest) {
        note_once(clock, "frames that come faster than its rate are dropped; --fps can raise it");
        return false;
    }
    *stamp = FFMAX(start, earliest);
    clock->end = FFMAX(start + snap(clock, length), *stamp + 1);
    clock->recent[clock->count % CLOCK_REMEMBERED].stamp = *stamp;
    clock->recent[clock->count % CLOCK_REMEMBERED].duration = clock->end - *stamp;
    clock->count++;
    return true;
}

int64_t clock_duration(const OutputClock *clock, int64_t stamp) {
    for (int64_t i = clock->count - 1; i >= 0 && i >= clock->count - CLOCK_REMEMBERED; i--)
        if (clock->recent[i % CLOCK_REMEMBERED].stamp == stamp)
            return clock->recent[i % CLOCK_REMEMBERED].duration;
    return 0;
}

bool clock_move_timecode(const OutputClock *clock, AVDictionary **metadata, double seconds) {
    const AVDictionaryEntry *entry = av_dict_get(*metadata, "timecode", NULL, 0);
    AVRational rate = clock->plan->source->rate;
    AVTimecode code;
    if (!entry || av_timecode_init_from_string(&code, rate, entry->value, NULL) < 0) return true;
    double day = 86400 * (code.flags & AV_TIMECODE_FLAG_DROPFRAME ? av_q2d(rate) : code.fps);
    double frame = fmod(code.start + round(seconds * av_q2d(rate)) + round(day), round(day));
    // At another rate, the hours, minutes and seconds stay.
    int fps = (int)FFMAX(lround(av_q2d(clock->rate)), 1);
    bool drops = (code.flags & AV_TIMECODE_FLAG_DROPFRAME) && fps % 30 == 0 && clock->rate.den == 1001;
    double scale = (drops ? av_q2d(clock->rate) : fps) * 86400 / day;
    if (av_timecode_init(&code, clock->rate, drops ? AV_TIMECODE_FLAG_DROPFRAME : 0, 0, NULL) < 0)
        return av_dict_set(metadata, "timecode", NULL, 0) >= 0;
    char text[AV_TIMECODE_STR_SIZE];
    av_timecode_make_string(&code, text, (int)fmin(floor(frame * scale + 1e-6), INT_MAX));
    return av_dict_set(metadata, "timecode", text, 0) >= 0;
}
