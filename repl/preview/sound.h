// A preview's sound, decoded on a thread of its own. The picture gives the clock: sound that is early waits,
// and sound that is late is skipped.
#ifndef VPI_REPL_PREVIEW_SOUND_H
#define VPI_REPL_PREVIEW_SOUND_H

#include "rt/edit.h"
#include "rt/error.h"

typedef struct {
    Edit edit; // what is heard; the main track of each file. Its paths must outlast the sound
    bool running;
    double origin; // the thread_clock at which time 0 is shown
    double limit;  // the time at which the picture stops, unless more of it comes
} Playhead;

typedef struct Sound Sound;

// After sdl_load. Opens no device until there is something to hear. NULL without memory or a thread.
Sound *sound_open(Notes notes);
// Never waits for the decoder.
void sound_follow(Sound *sound, const Playhead *playhead);
// NULL is ignored.
void sound_close(Sound *sound);

#endif
