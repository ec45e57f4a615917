// The frames of an input's main video stream, in the order and at the times they are shown.
#ifndef VPI_RT_MEDIA_READ_DECODER_H
#define VPI_RT_MEDIA_READ_DECODER_H

#include "rt/media/read/backlog.h"
#include "rt/media/read/crop.h"
#include "rt/media/read/cuts.h"
#include "rt/media/read/reader.h"
#include "rt/media/read/sessions.h"
#include "rt/media/read/timeline.h"
#include "rt/media/read/truncation.h"

// Zeroed is closed. It must not move while it is open.
typedef struct {
    MediaInput input; // opened by the caller, closed with the decoder
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    Backlog *backlog; // for a pipe with other streams
    int threads;
    AVRational rate, time_base;
    bool untimed; // the input has no times of its own, so `rate` gives them
    bool still;
    int64_t frames; // an estimate, or 0

    Crop crop;

    // Once there are `sessions`, the codec gives the frames that it still has, and they give all later ones.
    Offload offload; // set by the caller, like `notes`
    Notes notes;
    int64_t end; // the frame at which the caller will stop, or 0
    Cuts cuts;
    Sessions *sessions;
    bool fresh;   // the codec has had no packet
    bool drained; // it has given those frames
    bool guessed; // a frame's time was not its packet's own
    bool cut_short;

    Timeline *timeline;
    int64_t second; // in the stream's ticks
    bool may_jump;  // see timeline_may_jump
    // Of the latest frame, so that times always rise.
    bool placed;
    int64_t shift, last_stamp, next_stamp;
    int64_t next_index, first_stamp;
    int64_t awaited_key, awaited_position; // after a seek, packets are skipped up to the one with both

    ReadProgress progress;
    int64_t damaged; // frames that were lost or patched up
} VideoDecoder;

// `rate` is for inputs that have none.
bool decoder_open(VideoDecoder *decoder, int threads, AVRational rate, Error *error);
// The frame is as the codec made it, with the container's props where it has none of its own.
ReadStatus decoder_next(VideoDecoder *decoder, AVFrame **result, FrameTime *time, Error *error);
// Once the first frame has been read: gives frame `index`, with a seek where that is sure to be exact.
// `cache` may be NULL.
ReadStatus decoder_skip_to(VideoDecoder *decoder, PacketCache *cache, int64_t index, AVFrame **frame,
                           FrameTime *time, Error *error);
// Forgets the packets that have been read, before a seek.
void decoder_flush(VideoDecoder *decoder);
// At the end of a range: reads on while the backlog may lack sound that belongs before `stamp`.
void decoder_read_past(VideoDecoder *decoder, int64_t stamp);
// How long a frame lasts, given what its packet says.
int64_t decoder_duration(const VideoDecoder *decoder, int64_t stored);
void decoder_close(VideoDecoder *decoder);

// That of a video, until the first read.
const VideoDecoder *reader_decoder(const Reader *reader);

#endif
