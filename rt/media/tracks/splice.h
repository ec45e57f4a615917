// Makes a track of sound fit a container that assumes it runs on evenly. Gaps get packets of silence in the
// track's own codec, so the rest need not be encoded again. AAC that changes its form, which MP4 and Matroska
// state only once, is converted to the first form from there on.
#ifndef VPI_RT_MEDIA_TRACKS_SPLICE_H
#define VPI_RT_MEDIA_TRACKS_SPLICE_H

#include "rt/media/tracks/transcode.h"

typedef struct Splicer Splicer;

typedef enum {
    GAPS_KEPT,   // the container has a time for each packet
    GAPS_FILLED, // it has a start, and then only lengths
    GAPS_NONE,   // it has no times: the sound starts at 0, and is placed by counting
} Gaps;

// `codec` is borrowed. Packets come and go in `base`. NULL when memory runs out.
Splicer *splicer_open(AVCodecParameters *codec, AVRational base, Gaps gaps, PacketTaker *take, void *context);
// A NULL packet ends the track. Returns an FFmpeg status, as does the next.
int splicer_put(Splicer *splicer, AVPacket *packet);
// Adds silence up to a time in microseconds.
int splicer_pad(Splicer *splicer, int64_t time);
// What happened to the sound that the user should know of, as the end of a sentence; or NULL.
const char *splicer_remark(const Splicer *splicer);
void splicer_close(Splicer *splicer);

#endif
