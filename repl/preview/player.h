// The preview: its keys, its status line, and the loop that joins a transport to a screen.
#ifndef VPI_REPL_PREVIEW_PLAYER_H
#define VPI_REPL_PREVIEW_PLAYER_H

#include "repl/interrupts.h"
#include "repl/terminal.h"
#include "rt/job/job.h"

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
JobStatus player_run(const Preview *preview);

#endif
