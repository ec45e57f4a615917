// The packets of a closed group of pictures, kept so that the CPU can decode it again. One thread adds to a
// record, and others may meanwhile read the packets that it had when they were given it.
#ifndef VPI_RT_MEDIA_READ_RECORD_H
#define VPI_RT_MEDIA_READ_RECORD_H

#include "rt/media/ffmpeg.h"

typedef struct RecordedPacket {
    struct RecordedPacket *next;
    AVPacket *packet;
} RecordedPacket;

// The `data` of a reference.
typedef struct {
    AVCodecParameters *codec;
    RecordedPacket *first, *last;
    size_t bytes;
} PacketRecord;

// These two fail only when memory runs out.
AVBufferRef *record_create(const AVCodecParameters *codec);
bool record_add(AVBufferRef *record, const AVPacket *packet);
// The frame that the first `packets` give after `skipped` others, or NULL.
AVFrame *record_decode(const AVBufferRef *reference, int64_t packets, int64_t skipped);

#endif
