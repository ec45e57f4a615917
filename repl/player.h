// The preview: playing, its keys, and reloading.
#ifndef VPI_REPL_PLAYER_H
#define VPI_REPL_PLAYER_H

#include "repl/screen.h"

typedef struct {
    const JobOptions *job;
    const JobConsole *console;
    Interrupts *interrupts;
    PictureMode pictures;
    const char *title;
    int64_t position; // where it starts
    bool watch, prints;
} Preview;

// Returns when the user leaves, or on a signal.
JobStatus player_run(Preview *preview);

#endif
