// Converts a sound or text subtitle track that the output cannot take as it is.
#ifndef VPI_RT_MEDIA_TRACKS_TRANSCODE_H
#define VPI_RT_MEDIA_TRACKS_TRANSCODE_H

#include "rt/media/ffmpeg.h"

#include <libswresample/swresample.h>

typedef struct Transcoder Transcoder;

// A recording loses a packet or two wherever it was cut, which is not worth a note.
enum { SOUND_LOSS_BYTES = 1 << 12 }; // in a row
#define SOUND_LOSS_REMARK "has parts that are damaged or in another codec, which are left silent"

bool sound_is_left_in(SwrContext *resampler);
// As swr_convert_frame, but it starts afresh where the sound changes its form.
int sound_resample(SwrContext *resampler, AVFrame *made, const AVFrame *frame);

// Receives each new packet, timed in the encoder's time base. Returns an FFmpeg status, as do the rest.
typedef int PacketTaker(void *context, AVPacket *packet);

typedef struct {
    const AVCodec *codec;
    const char *layouts; // as in formats.h
    int rate;            // 0 for the nearest that the codec has
    bool global_header;
} TranscodeTarget;

// NULL when the track cannot be converted. Its packets are timed in `base`.
Transcoder *transcoder_open(const AVCodecParameters *from, AVRational base, TranscodeTarget to);
// What happened to the sound that the user should know of, as the end of a sentence; or NULL.
const char *transcoder_remark(const Transcoder *transcoder);
const AVCodecContext *transcoder_encoder(const Transcoder *transcoder);
// A NULL packet ends the track. Sound from before time 0 is cut off, and a packet that does not decode is
// passed over.
int transcoder_put(Transcoder *transcoder, const AVPacket *packet, PacketTaker *take, void *context);
void transcoder_close(Transcoder *transcoder);

#endif
