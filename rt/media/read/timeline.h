// Reads an input's packets on one clock that never restarts. Recordings that were joined, and broadcasts that
// were spliced, have breaks in theirs. The video decides where a break is and how far all later packets move,
// and the program's other tracks move by the same amount, so they stay in step:
//
//   stored   video 0.0-2.0  sound 0.0-1.7 | video 0.0-2.0  sound 0.0-1.7
//   given    video 0.0-2.0  sound 0.0-1.7 | video 2.0-4.0  sound 2.0-3.7
//
// A gap in one track, while another goes on, is no break. Two readings of one file give the same times.
#ifndef VPI_RT_MEDIA_READ_TIMELINE_H
#define VPI_RT_MEDIA_READ_TIMELINE_H

#include "rt/media/ffmpeg.h"

typedef struct Timeline Timeline;

// Call it after choosing which streams to discard: it takes back those that it must see. NULL when memory
// runs out.
Timeline *timeline_create(AVFormatContext *format, int video);
// As av_read_frame. Sound and subtitles may come later than they are stored, each in its own order.
int timeline_read(Timeline *timeline, AVPacket *packet);
// After a seek, in an input that has had no break.
void timeline_reset(Timeline *timeline);
void timeline_destroy(Timeline *timeline);

// Whether the format's clock may also leap forward, as MPEG's does.
bool timeline_may_jump(const AVFormatContext *format);
// False for the streams of another program in a multiplex, which has a clock of its own.
bool timeline_covers(const AVFormatContext *format, int video, int stream);
// When the program's earliest track starts, in microseconds; at least 0.
int64_t timeline_start(const AVFormatContext *format, int video);
// Whether the stamp is there, and small enough that sums of a few cannot overflow.
bool timeline_is_stamp(int64_t stamp);

#endif
