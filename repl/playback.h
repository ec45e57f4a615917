// One version of a script, computing frames for a preview on a thread and an engine of its own. So a new
// version can be tried while the last good one goes on. Only one thread may call.
#ifndef VPI_REPL_PLAYBACK_H
#define VPI_REPL_PLAYBACK_H

#include "repl/watcher.h"
#include "rt/eval/frame.h"
#include "rt/job.h"

enum { MOST_DIALS = 32 };

// A parameter of `main` that can change without a recompile.
typedef struct {
    const char *name;
    bool real;
    double initial, value;
} Dial;

typedef struct {
    Frame result, source; // on the host; the source may be empty
    FrameTime time;
} Shot;

typedef enum { SHOT_READY, SHOT_PENDING, SHOT_ENDED, SHOT_FAILED } ShotStatus;

typedef struct {
    bool moving;
    int64_t frames; // an estimate, or 0
    double fps;
    Dial dials[MOST_DIALS]; // the caller may change their values, for the next seek
    int dial_count;
} Reel;

typedef struct Playback Playback;

// Adds errors and warnings to `messages`, and the script's imports to the `watcher` unless that is NULL.
// What the script prints goes to the console if it `prints`.
Playback *playback_open(const JobOptions *options, const JobConsole *console, bool prints, Watcher *watcher,
                        Text *messages, JobStatus *status);
// Release its shots first. NULL is ignored.
void playback_close(Playback *playback);
Reel *playback_reel(Playback *playback);
// Starts over at this frame.
void playback_seek(Playback *playback, int64_t frame);
// Never waits. A failure adds its cause to `messages`, once; after that the playback has ended.
ShotStatus playback_take(Playback *playback, Shot *shot, Text *messages);
void shot_release(Shot *shot);

#endif
