#include "rt/job/instant.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>

enum { MOST_DIGITS = 9, TIMECODE_FIELDS = 4, DAY = 86400 };

// Digits only. Returns how many there are, or 0 for too many.
static int scan_field(const char **text, int64_t *number) {
    int digits = 0;
    for (*number = 0; isdigit((unsigned char)**text); ++*text) {
        if (++digits > MOST_DIGITS) return 0;
        *number = *number * 10 + (**text - '0');
    }
    return digits;
}

// One division, so that a time is the same double as a frame's time of the same value. Further digits than a
// nanosecond's are read, and count for nothing.
static bool scan_fraction(const char *text, int64_t whole, double *seconds) {
    double scale = 1, ticks = (double)whole;
    int digits = 0;
    for (; isdigit((unsigned char)*text); text++)
        if (++digits <= MOST_DIGITS) ticks = ticks * 10 + (*text - '0'), scale *= 10;
    *seconds = ticks / scale;
    return digits && !*text;
}

static bool scan_instant(Instant *instant, const char *text) {
    int64_t whole = 0, field;
    if (*text == '.') return scan_fraction(text + 1, 0, &instant->seconds);
    for (int count = 1; count < TIMECODE_FIELDS; count++, text++) {
        if (!scan_field(&text, &field) || (count > 1 && field >= 60)) return false;
        whole = whole * 60 + field;
        instant->seconds = (double)whole;
        if (!*text) return true;
        if (*text == '.') return scan_fraction(text + 1, whole, &instant->seconds);
        instant->drops = *text == ';' && count == TIMECODE_FIELDS - 1;
        if (*text != ':' && !instant->drops) return false;
    }
    if (!scan_field(&text, &field) || *text) return false;
    instant->timecode = true;
    instant->frame = (int)field;
    return true;
}

bool instant_parse(Instant *instant, const char *option, const char *text, Error *error) {
    *instant = (Instant){.option = option, .text = text};
    return scan_instant(instant, text) ||
           error_set(error, "%s takes seconds, [hh:]mm:ss[.fff] or a timecode hh:mm:ss:ff, not '%s'", option,
                     text);
}

// Drop-frame timecode skips the first `dropped` labels of each minute, except every tenth.
static int64_t frame_number(int64_t seconds, int frame, int rate, int dropped) {
    int64_t minutes = seconds / 60;
    return seconds * rate + frame - dropped * (minutes - minutes / 10);
}

bool instant_resolve(const Instant *instant, double fps, const char *start, double *seconds, Error *error) {
    const char *option = instant->option, *text = instant->text;
    *seconds = text ? instant->seconds : NAN;
    if (!instant->timecode) return true;
    Instant own = {0};
    if (*start && (!scan_instant(&own, start) || !own.timecode))
        return error_set(error, "%s %s: the clip's own timecode, '%s', makes no sense; give seconds", option,
                         text, start);
    int rate = (int)fmin(fmax(round(fps), 1), 1e6);
    bool drops = *start ? own.drops : instant->drops;
    if (instant->drops && !drops)
        return error_set(error, "%s %s: the clip's timecode, which starts at %s, is not drop-frame", option,
                         text, start);
    if (drops && rate % 30)
        return error_set(error, "%s %s: there is no drop-frame timecode at %g frames a second", option, text,
                         fps);
    if (instant->frame >= rate)
        return error_set(error, "%s %s: at %g frames a second, the last field goes up to %d", option, text,
                         fps, rate - 1);
    int dropped = drops ? rate / 15 : 0;
    int64_t label = (int64_t)instant->seconds;
    if (label % 60 == 0 && label % 600 != 0 && instant->frame < dropped)
        return error_set(error, "%s %s: drop-frame timecode skips it; that minute starts at frame %d", option,
                         text, dropped);
    int64_t day = frame_number(DAY, 0, rate, dropped);
    int64_t frame = frame_number(label, instant->frame, rate, dropped) -
                    frame_number((int64_t)own.seconds, own.frame, rate, dropped);
    // A recording may run past midnight.
    if (frame < -day / 2) frame += day;
    if (frame < 0)
        return error_set(error, "%s %s: it is before the clip's timecode starts, at %s", option, text, start);
    *seconds = fmax(((double)frame - 0.5) / fps, 0);
    return true;
}

bool instant_fail_empty_range(const Instant *from, const Instant *to, Error *error) {
    return error_set(error, "--to %s is not after %s%s, so the range holds no frame", to->text,
                     from->text ? "--from " : "the start", from->text ? from->text : "");
}
