// Which frame a preview shows, and when: playing, seeking, tuning, and handing over to a new version of the
// script. It knows no screen.
#ifndef VPI_REPL_PREVIEW_TRANSPORT_H
#define VPI_REPL_PREVIEW_TRANSPORT_H

#include "repl/preview/playback.h"
#include "repl/watcher.h"

// What a step has brought, as bits.
enum {
    CHANGE_FRAME = 1, // another is to be shown
    CHANGE_LATE = 2,  // and it is overdue, so a slow screen may skip it
    CHANGE_FAULT = 4, // the messages are an error, which stands until CHANGE_CLEARED
    CHANGE_CLEARED = 8,
    CHANGE_ENDED = 16, // a live source has
};

// Set `workspace`, `watcher` (which may be NULL) and `target`, and zero the rest. The caller may read all.
typedef struct {
    Workspace *workspace;
    Watcher *watcher;
    Playback *current, *candidate; // a new version replaces the old one at its first frame
    JobStatus outcome;             // of the latest that was opened
    PreviewFrame shown, coming;
    int64_t target;   // the frame that is shown, or was asked for
    double origin;    // the time at which the clip began, were it played through
    double asked;     // when the latest cue was given
    double tuned;     // when the controls or the pointer first changed since then, or 0
    double reloaded;  // when the candidate was opened
    int64_t trial;    // the frame that it was cued at, or -1
    int64_t scrubbed; // one more than a frame that is still to be cued, or 0
    float mouse[4];
    bool paused, with_source;
    bool seeking; // the next frame is shown as soon as it comes
    bool redoing; // and it is this frame again, so the clock runs on
    bool overlapping, lagging;
    bool stale;   // the script has been saved since the candidate was opened
    bool stalled; // by a fault, until the next cue
    bool faulted; // the error that stands is the current version's own
    bool ended;   // a live source has
} Transport;

// Opens the script, or opens it again.
void transport_load(Transport *transport);
// Never waits for a frame. Adds errors and warnings to `messages`.
int transport_step(Transport *transport, Text *messages);
// Raise the workspace's stop first.
void transport_close(Transport *transport);

// Without a current version, a seek, a step and a reset do nothing; the others are remembered.
void transport_seek(Transport *transport, int64_t frame);
// As a seek, but in a quick series of them each shows a picture before the next is begun.
void transport_scrub(Transport *transport, int64_t frame);
void transport_step_on(Transport *transport);
void transport_pause(Transport *transport, bool paused);
// After a change of the controls, or of `with_source`.
void transport_tune(Transport *transport);
void transport_point(Transport *transport, const float mouse[4]);
// Forgets the script's state, and goes to the first frame.
void transport_reset(Transport *transport);

bool transport_is_playing(const Transport *transport);
// What the user is waiting for, or NULL.
const char *transport_activity(const Transport *transport);

#endif
