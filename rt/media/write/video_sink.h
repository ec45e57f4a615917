// Encodes pictures into a container, together with the other tracks of the input that they follow.
#ifndef VPI_RT_MEDIA_WRITE_VIDEO_SINK_H
#define VPI_RT_MEDIA_WRITE_VIDEO_SINK_H

#include "rt/media/write/encoder.h"

typedef struct VideoSink VideoSink;

// `path` and `plan` are borrowed. Pictures will be timed in `time_base`, from the start of the output.
VideoSink *video_sink_open(const char *path, const EncoderPlan *plan, AVRational rate, AVRational time_base,
                           Error *error);
// Before the first picture: turns its stamp, in `base`, into the input's time at which the output starts.
bool video_sink_choose_origin(VideoSink *sink, int64_t *origin, AVRational base, Error *error);
// May change the picture, which stays the caller's.
bool video_sink_put(VideoSink *sink, Picture *picture, Error *error);
// In place of pictures, packets that are coded as `from` says, starting `seconds` into the input. Each frame
// is placed, in the order shown, to learn its times; then its packet is copied with those times.
bool video_sink_start_copy(VideoSink *sink, const AVStream *from, double seconds, Error *error);
bool video_sink_place(VideoSink *sink, FrameTime time, int64_t *start, int64_t *end);
bool video_sink_copy(VideoSink *sink, AVPacket *packet, Error *error);
// After at least one picture. When `cut`, the other tracks end with the video.
bool video_sink_finish(VideoSink *sink, bool cut, Error *error);
bool video_sink_close(VideoSink *sink, WriteEnding ending, Error *error);

#endif
