#include "repl/preview/transport.h"

#include "rt/thread.h"

// All in seconds.
static const double late = 0.05, too_late = 0.2; // after which the clock is put back
static const double timeout = 0.3;               // of the wait for a seek, or for a new version
static const double head_start = 0.75;           // of a new version's first picture on the system compiler
static const double longest_tuning = 0.1;        // that a change waits for the next frame

static const PlaybackInfo *info_of(const Transport *t) {
    return playback_info(t->current);
}

bool transport_is_playing(const Transport *t) {
    return t->current && info_of(t)->moving && !t->paused && !t->stalled && !t->ended;
}

// The old version stands still for a moment, so that the new one has the cores and takes over its state.
static bool is_held(const Transport *t) {
    return t->candidate && thread_clock() - t->reloaded < timeout;
}

const char *transport_activity(const Transport *t) {
    if (t->candidate) return "compiling";
    return t->seeking && thread_clock() - t->asked > timeout ? "computing" : NULL;
}

static void cue(Transport *t, Cue cue) {
    cue.with_source = t->with_source;
    preview_frame_release(&t->coming);
    playback_cue(t->current, cue);
    t->asked = thread_clock(), t->tuned = 0, t->scrubbed = 0;
    t->overlapping = cue.overlaps;
    t->stalled = t->redoing = t->lagging = t->ended = false;
}

void transport_seek(Transport *t, int64_t frame) {
    const JobOptions *job = &t->workspace->options;
    if (!t->current || info_of(t)->live) return;
    int64_t frames = info_of(t)->frames, end = frames && frames < job->end_frame ? frames : job->end_frame;
    if (frame >= end && frame > t->target) frame = end - 1 > t->target ? end - 1 : t->target;
    t->target = frame < job->first_frame ? job->first_frame : frame;
    cue(t, (Cue){t->target, .overlaps = !t->paused});
    t->seeking = true;
}

void transport_scrub(Transport *t, int64_t frame) {
    t->scrubbed = frame + 1;
}

void transport_step_on(Transport *t) {
    if (!t->current) return;
    t->paused = true;
    if (t->seeking || t->stalled || t->tuned > 0) {
        transport_seek(t, t->target + 1);
        return;
    }
    if (!t->coming.result.plane[0]) playback_go_on(t->current);
    t->seeking = true, t->target++, t->asked = thread_clock();
}

void transport_pause(Transport *t, bool paused) {
    t->paused = paused;
    t->origin = thread_clock() - t->shown.time.seconds;
    if (transport_is_playing(t) && !t->seeking && !t->coming.result.plane[0]) playback_go_on(t->current);
}

void transport_tune(Transport *t) {
    if (t->tuned <= 0) t->tuned = thread_clock();
}

// While it plays, each frame reads the pointer as it begins.
void transport_point(Transport *t, const float mouse[4]) {
    bool moved = false;
    for (int k = 0; k < 4; k++) moved |= t->mouse[k] != mouse[k], t->mouse[k] = mouse[k];
    if (!t->current || !moved) return;
    playback_point(t->current, mouse);
    if (info_of(t)->reads_mouse && !transport_is_playing(t)) transport_tune(t);
}

void transport_reset(Transport *t) {
    if (!t->current || t->ended) return;
    t->target = t->workspace->options.first_frame;
    cue(t, (Cue){t->target, .resets = true, .overlaps = !t->paused});
    t->seeking = true;
}

// A change takes effect with the next frame. Only a picture that would stand for long is computed again.
static void ask_for_next(Transport *t) {
    if (!transport_is_playing(t)) return;
    if (t->tuned > 0 || t->lagging)
        cue(t, (Cue){t->target + 1, .overlaps = t->tuned <= 0});
    else
        playback_go_on(t->current);
}

static int show(Transport *t) {
    const PlaybackInfo *info = info_of(t);
    preview_frame_release(&t->shown);
    t->shown = t->coming, t->coming = (PreviewFrame){0};
    t->target = t->shown.time.index;
    double delay = thread_clock() - t->origin - t->shown.time.seconds;
    bool overdue = !t->seeking && !info->live && delay > late;
    if ((t->seeking && !t->redoing) || info->live || delay > too_late) t->origin += delay;
    t->lagging = overdue && !t->overlapping && !info->reads_mouse;
    t->seeking = t->redoing = false;
    ask_for_next(t);
    int changes = CHANGE_FRAME | (overdue ? CHANGE_LATE : 0) | (t->faulted ? CHANGE_CLEARED : 0);
    t->faulted = false;
    return changes;
}

// A seek that finds nothing has passed the end, which the length did not foretell.
static void reach_end(Transport *t) {
    int64_t first = t->workspace->options.first_frame, shown = t->shown.time.index;
    if (t->stalled || !info_of(t)->moving) return;
    if (info_of(t)->live)
        t->ended = true, t->seeking = false, t->target = shown;
    else if (t->seeking && t->target == shown && t->target == first)
        t->stalled = true, t->seeking = false;
    else if (t->seeking || !t->paused)
        transport_seek(t, t->seeking && t->paused && t->target != shown ? shown : first);
}

static void serve_requests(Transport *t) {
    double now = thread_clock();
    if (t->scrubbed && (!t->seeking || now - t->asked > timeout)) transport_seek(t, t->scrubbed - 1);
    bool stands = now - t->tuned > longest_tuning && (t->coming.result.plane[0] || info_of(t)->live);
    if (t->tuned <= 0 || t->seeking || (transport_is_playing(t) && !stands)) return;
    bool ended = t->ended;
    cue(t, (Cue){.frame = t->target});
    t->seeking = true, t->redoing = !t->paused, t->ended = ended;
}

static int advance(Transport *t, Text *messages) {
    serve_requests(t);
    PreviewStatus status =
        t->coming.result.plane[0] ? PREVIEW_READY : playback_take(t->current, &t->coming, messages);
    if (status == PREVIEW_FAILED) return t->stalled = t->faulted = true, t->seeking = false, CHANGE_FAULT;
    bool ended = t->ended;
    if (status == PREVIEW_ENDED) reach_end(t);
    if (status != PREVIEW_READY) return t->ended && !ended ? CHANGE_ENDED : 0;
    bool due = !t->paused && (info_of(t)->live || thread_clock() >= t->origin + t->coming.time.seconds);
    return t->seeking || due ? show(t) : 0;
}

void transport_load(Transport *t) {
    t->stale = t->candidate && playback_is_opening(t->candidate);
    if (t->stale) return;
    playback_close(t->candidate);
    t->candidate = playback_open(t->workspace);
    t->reloaded = thread_clock(), t->trial = -1;
    if (!t->candidate) t->outcome = JOB_FAULT, console_note(t->workspace->console, "cannot start a thread");
}

// On two cores the system compiler would take a third of the time from the first picture, and mostly come too
// late for it.
static void postpone_compiler(const Transport *t, double seconds) {
    if (thread_available_cores() <= 2) context_postpone_compiling(t->workspace->context, seconds);
}

static int drop_candidate(Transport *t) {
    postpone_compiler(t, 0);
    playback_close(t->candidate);
    t->candidate = NULL, t->faulted = false;
    return CHANGE_FAULT;
}

static int begin_trial(Transport *t, Text *messages) {
    if (t->watcher) watcher_add_imports(t->watcher, playback_script(t->candidate));
    if (t->stale) return transport_load(t), 0;
    if ((t->outcome = playback_outcome(t->candidate, messages)) != JOB_DONE) return drop_candidate(t);
    if (t->current) playback_inherit(t->candidate, t->current, t->target);
    postpone_compiler(t, head_start);
    playback_point(t->candidate, t->mouse);
    playback_cue(t->candidate,
                 (Cue){t->trial = t->target, .with_source = t->with_source, .overlaps = !t->current});
    return 0;
}

// The old version is closed first, since the new one goes on with its decoder.
static int take_over(Transport *t, PreviewFrame frame) {
    Playback *old = t->current;
    bool tuned = old && controls_carry(&playback_info(old)->controls, &playback_info(t->candidate)->controls);
    preview_frame_release(&t->coming);
    playback_close(old);
    t->current = t->candidate, t->candidate = NULL;
    postpone_compiler(t, late);
    if (tuned) transport_tune(t);
    playback_point(t->current, t->mouse);
    t->coming = frame, t->overlapping = !old;
    t->seeking = true, t->stalled = t->redoing = false;
    return show(t) | CHANGE_CLEARED;
}

static int try_candidate(Transport *t, Text *messages) {
    if (playback_is_opening(t->candidate)) return 0;
    if (t->trial < 0) return begin_trial(t, messages);
    PreviewFrame frame = {0};
    int64_t first = t->workspace->options.first_frame;
    PreviewStatus status = playback_take(t->candidate, &frame, messages);
    if (status == PREVIEW_PENDING) return 0;
    if (status == PREVIEW_READY) return take_over(t, frame);
    if (status == PREVIEW_ENDED && t->trial > first)
        return playback_cue(t->candidate, (Cue){t->trial = first, .with_source = t->with_source}), 0;
    if (status == PREVIEW_ENDED) text_add(messages, "vpi: the script gives no frame\n");
    return drop_candidate(t);
}

int transport_step(Transport *t, Text *messages) {
    int changes = t->candidate ? try_candidate(t, messages) : 0;
    return changes || !t->current || is_held(t) ? changes : advance(t, messages);
}

void transport_close(Transport *t) {
    preview_frame_release(&t->shown), preview_frame_release(&t->coming);
    playback_close(t->candidate), playback_close(t->current);
}
