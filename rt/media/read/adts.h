// The header that each packet of AAC has in a transport stream.
#ifndef VPI_RT_MEDIA_READ_ADTS_H
#define VPI_RT_MEDIA_READ_ADTS_H

#include "rt/media/ffmpeg.h"

#include <libavutil/intreadwrite.h>

enum { ADTS_SIZE = 7, ADTS_SAMPLES = 1024 };

// The profile, the rate and the channels in one number; 0 when the packet has no such header.
static inline int adts_form(const AVPacket *packet) {
    if (packet->size <= ADTS_SIZE || (AV_RB16(packet->data) & 0xfff6) != 0xfff0) return 0;
    return AV_RB16(packet->data + 2) & 0xfdc0;
}

// 0 for a code that means none.
static inline int adts_rate(int form) {
    static const int rates[16] = {96000, 88200, 64000, 48000, 44100, 32000, 24000,
                                  22050, 16000, 12000, 11025, 8000,  7350};
    return form ? rates[form >> 10 & 15] : 0;
}

// For one block of `size` bytes, the header included, at a variable bit rate and with no checksum.
static inline void adts_write(uint8_t *header, int form, int size) {
    header[0] = 0xff;
    header[1] = 0xf1;
    header[2] = (uint8_t)(form >> 8);
    AV_WB32(header + 3, (uint32_t)(form & 0xc0) << 24 | (uint32_t)size << 13 | 0x1ffc);
}

#endif
