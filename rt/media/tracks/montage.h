// Makes the files of an edit look like one input on the output's clock, whose first frame is at 0. It has the
// followed input's streams, under their own numbers, and then those that only other files have. The files'
// sound tracks pair up by their order, and so do their text subtitles.
#ifndef VPI_RT_MEDIA_TRACKS_MONTAGE_H
#define VPI_RT_MEDIA_TRACKS_MONTAGE_H

#include "rt/media/write/encoder.h"

typedef struct Montage Montage;

// Of the plan's edit, before the first read from its source. Notes each timed track that cannot follow.
Montage *montage_open(const EncoderPlan *plan, Error *error);
// Only its streams and chapters are set. A stream with AVDISCARD_ALL gives no packets: it could not follow,
// or the caller has set that.
AVFormatContext *montage_format(const Montage *montage);
// What a sound track's packets are, as opposed to what it was; NULL for other streams.
const AVCodecParameters *montage_sound(const Montage *montage, int stream);
bool montage_met_damage(const Montage *montage, int stream);
bool montage_is_endless(const Montage *montage);
// Makes the output's time the followed input's. False unless it is all one part of that, at its own speed.
bool montage_input_time(const Montage *montage, double *seconds);
// Before the first read: sound before this time is not wanted.
void montage_skip(Montage *montage, double seconds);
// Gives packets in the order of their times, and then an empty one.
bool montage_read(Montage *montage, AVPacket *packet, Error *error);
void montage_close(Montage *montage);

#endif
