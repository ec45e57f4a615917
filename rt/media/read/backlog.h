// The sound and subtitle packets of a piped input, on their way from its decoder to a writer. A file needs
// none, because the writer opens it a second time.
#ifndef VPI_RT_MEDIA_READ_BACKLOG_H
#define VPI_RT_MEDIA_READ_BACKLOG_H

#include "rt/media/ffmpeg.h"

typedef struct Backlog Backlog;

// Any thread may call the rest.
Backlog *backlog_create(void);
// Only one writer can have the packets; false when one has.
bool backlog_claim(Backlog *backlog);
// Unless it has been claimed by now, it keeps nothing.
void backlog_end_claims(Backlog *backlog);
// Moves the packet in, unless it is not wanted. Past a bound on memory, the oldest packets are lost.
void backlog_add(Backlog *backlog, AVPacket *packet);
// False when there is none at present.
bool backlog_take(Backlog *backlog, AVPacket *packet);
bool backlog_lost_any(Backlog *backlog);
void backlog_destroy(Backlog *backlog);

#endif
