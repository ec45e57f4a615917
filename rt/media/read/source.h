// What a writer may know of the reader that it follows.
#ifndef VPI_RT_MEDIA_READ_SOURCE_H
#define VPI_RT_MEDIA_READ_SOURCE_H

#include "rt/media/read/backlog.h"
#include "rt/media/read/file_list.h"
#include "rt/media/read/reader.h"

typedef struct {
    const char *path;
    const FileList *files; // empty unless it is a sequence
    bool is_video;
    bool paged, animated;                    // one image file with several pictures
    bool floats;                             // some image has them
    int plays;                               // of an animation; 0 for ever
    bool uneven;                             // its frames are known to come at irregular times
    bool dolby_vision, hdr10_plus, captions; // in the video itself, where encoding loses them
    AVRational rate, time_base;
    AVRational finest_rate;   // of an uneven video: all its frames fall on this one's
    int64_t start;            // of the earliest track, in `time_base`
    int64_t first_stamp;      // of a video's first frame, likewise
    bool edited;              // set in a writer's copy, where the tracks follow an edit
    int64_t end_frame;        // of the range that is read; 0 for all
    bool open_ended;          // see input_may_gain_streams
    const AVFrame *props;     // of the first frame; see props_extract
    enum AVColorSpace matrix; // the one that a video's YUV is read with
    Tags script_tags;         // of the first frame, as a script sees them
    bool made_yuv;            // the format in `props` is one that a script gave its output
    // For a video, and only until the first read.
    const AVFormatContext *format;
    const AVStream *stream;
    Backlog *backlog;
} MediaSource;

static inline double source_first_seconds(const MediaSource *source) {
    return (double)source->first_stamp * av_q2d(source->time_base);
}

const MediaSource *reader_source(const Reader *reader);
// The props of a frame that has been read, valid until the reader closes. Any thread may call.
const AVFrame *reader_props(Reader *reader, int64_t index);

#endif
