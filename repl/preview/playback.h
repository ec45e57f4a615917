// One version of a script, compiled and run on a thread of its own. So the screen never waits, and a new
// version can be tried while the last good one stays. Only one thread may call.
#ifndef VPI_REPL_PREVIEW_PLAYBACK_H
#define VPI_REPL_PREVIEW_PLAYBACK_H

#include "repl/preview/controls.h"
#include "repl/preview/footage.h"
#include "rt/job/job.h"

// What the versions share. Only one of them may be opening at a time.
typedef struct {
    JobOptions options; // its `stop` is the readers', and is raised before anything is closed
    const JobConsole *console;
    bool prints; // what the script prints goes to the console
    vplang_context *context;
    Footage **footage; // for each file: the latest that was opened, or NULL
} Workspace;

typedef struct {
    Frame result, source; // on the host; the source may be empty
    Port type;            // of the result
    FrameTime time;
} PreviewFrame;

typedef enum { PREVIEW_READY, PREVIEW_PENDING, PREVIEW_ENDED, PREVIEW_FAILED } PreviewStatus;

// The rate, the length and the sound are those of the result from its first frame on.
typedef struct {
    bool moving, live, reads_mouse;
    int64_t frames; // an estimate, or 0
    double fps;
    Edit sound;
    Controls controls; // the caller may change their values, for the next cue
} PlaybackInfo;

// Where and how to start over. What the script carries from frame to frame is kept where it still fits.
typedef struct {
    int64_t frame;
    bool resets;      // it is not kept
    bool with_source; // frames have the first input too
    bool overlaps;    // several frames are computed at once, which delays the first
} Cue;

typedef struct Playback Playback;

// Returns at once; NULL when there is no memory or no thread.
Playback *playback_open(Workspace *workspace);
// NULL is ignored.
void playback_close(Playback *playback);
bool playback_is_opening(const Playback *playback);

// The rest are for when it no longer is. This adds errors and warnings to `messages`.
JobStatus playback_outcome(const Playback *playback, Text *messages);
const Script *playback_script(const Playback *playback);
PlaybackInfo *playback_info(Playback *playback);
// Before the first cue: takes over the controls of an older version, and its state before this frame.
void playback_inherit(Playback *playback, Playback *older, int64_t frame);
// Computes one frame, and abandons any other.
void playback_cue(Playback *playback, Cue cue);
// Computes the one after the frame that was taken.
void playback_go_on(Playback *playback);
// MOUSE, for the frames that are not begun.
void playback_point(Playback *playback, const float mouse[4]);
// Never waits. A failure adds its cause to `messages`, once; after that the playback has ended.
PreviewStatus playback_take(Playback *playback, PreviewFrame *frame, Text *messages);
void preview_frame_release(PreviewFrame *frame);

#endif
