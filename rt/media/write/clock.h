// When an output shows each frame: its rate, its time base, and its timecode.
#ifndef VPI_RT_MEDIA_WRITE_CLOCK_H
#define VPI_RT_MEDIA_WRITE_CLOCK_H

#include "rt/media/write/encoder.h"

// Changes the input's rate, or the user's, to one that the output can have.
bool clock_choose_rate(const EncoderPlan *plan, AVRational *rate, Error *error);
// The input's time at which the output starts, if its first frame is at `first` and its sound at `sound`.
int64_t clock_origin(const EncoderPlan *plan, AVRational rate, int64_t first, int64_t sound);

enum { CLOCK_REMEMBERED = 512 };

typedef struct {
    const EncoderPlan *plan;
    AVRational rate;
    AVRational given_base, base; // of the pictures, and of the encoder
    int64_t period, slack;       // for undoing the rounding of times; 0 for none
    int64_t count, end;          // `end` is in `base`
    int64_t first;
    bool noted;
    // Encoders do not pass durations on, so the latest are kept here.
    struct {
        int64_t stamp, duration;
    } recent[CLOCK_REMEMBERED];
} OutputClock;

void clock_start(OutputClock *clock, const EncoderPlan *plan, AVRational rate, AVRational given_base);
// The next frame's time in `base`. False when there is no room for the frame.
bool clock_place(OutputClock *clock, FrameTime time, int64_t *stamp);
// Of a frame that was placed lately, or 0.
int64_t clock_duration(const OutputClock *clock, int64_t stamp);
// Moves the metadata's timecode, if it has one, to the frame `seconds` after the input's first.
bool clock_move_timecode(const OutputClock *clock, AVDictionary **metadata, double seconds);

#endif
