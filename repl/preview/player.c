#include "repl/preview/player.h"

#include "repl/preview/recorder.h"
#include "repl/preview/screen.h"
#include "repl/preview/transport.h"
#include "repl/repl.h"
#include "rt/job/context.h"
#include "rt/thread.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { BUSY_MILLISECONDS = 1, IDLE_MILLISECONDS = 5, EVENTS_AT_ONCE = 256, SKIP_SECONDS = 5 };
// In seconds. A screen that cannot keep up skips frames, but is drawn at least this often.
static const double longest_gap = 0.1, notice_seconds = 4;
static const double wheel_zoom = 1.4142135623730951, pan_step = 0.125;

static const char keys_help[] =
    "space pause    left, right one frame    [ ] 5 seconds    0-9 that tenth of the clip\n"
    "tab next parameter    up, down change it    r reset it    backspace reset the state\n"
    "z, x or the wheel zoom    f fit    shift+arrows or a drag pan    w wipe; drag it\n"
    "s save the frame    v record    m mute    q leave\n";

typedef struct {
    const Preview *preview;
    Screen *screen;
    Watcher watcher;
    Workspace workspace;
    atomic_int closing;
    Transport transport;
    Recorder recorder;
    Bitmap picture, source;
    Text message; // an error that stands
    Text notice;  // for a while
    Text log;     // what the terminal is told once it is given back
    double drawn, noticed;
    const char *activity; // as it was drawn
    bool fresh, dirty, helping, muted, leaving;
    double wipe;
    Event pointer, drag_start; // the latest, and where a drag began
} Player;

static PlaybackInfo *info_of(const Player *p) {
    return p->transport.current ? playback_info(p->transport.current) : NULL;
}

// What stands on a window goes to standard error as well, where it can be copied.
static void report(Player *p, const char *text) {
    const JobConsole *console = p->preview->console;
    if (*text && !(p->screen && p->screen->takes_terminal)) console->report(console->context, text);
}

static void notify(Player *p, const char *lead, const char *text) {
    Text line = {0};
    text_format(&line, "vpi: %s%s\n", lead, text);
    report(p, text_string(&line));
    if (p->screen->takes_terminal) text_add(&p->log, text_string(&line));
    text_free(&line), text_clear(&p->notice);
    text_format(&p->notice, "%s%s", lead, text);
    p->noticed = thread_clock(), p->dirty = true;
}

static void save_frame(Player *p) {
    Recorder still = {0};
    Error error;
    bool saved = recorder_save(&still, &p->workspace, p->preview->title, &p->transport.shown, &error);
    notify(p, saved ? "saved " : "", saved ? still.path.text : error.message);
}

static void stop_recording(Player *p) {
    Error error;
    bool kept = recorder_stop(&p->recorder, &error);
    notify(p, kept ? "recorded " : "", kept ? p->recorder.path.text : error.message);
}

static void record_frame(Player *p) {
    Error error;
    if (recorder_add(&p->recorder, &p->transport.shown, info_of(p)->live, &error)) return;
    notify(p, "", error.message);
    stop_recording(p);
}

static void start_recording(Player *p) {
    Error error;
    if (recorder_start(&p->recorder, &p->workspace, p->preview->title, &p->transport.shown, info_of(p)->fps,
                       &error))
        record_frame(p);
    else
        notify(p, "", error.message);
}

static bool is_on_picture(Event pointer) {
    return pointer.x >= 0 && pointer.x < 1 && pointer.y >= 0 && pointer.y < 1;
}

// About the pointer, if that is on the picture.
static void zoom(Player *p, double factor) {
    Viewport *view = &p->screen->viewport;
    bool points = is_on_picture(p->pointer);
    viewport_zoom(view, factor, points ? p->pointer.x : view->x, points ? p->pointer.y : view->y,
                  p->picture.width > p->picture.height ? p->picture.width : p->picture.height);
}

static void set_wiping(Player *p, bool wiping) {
    if (wiping && !p->transport.shown.source.plane[0] && !p->transport.with_source)
        transport_tune(&p->transport);
    p->transport.with_source = wiping, p->fresh = true;
}

static void turn_control(Player *p, int direction) {
    Controls *controls = &info_of(p)->controls;
    if (controls->count)
        control_turn(&controls->items[controls->chosen], direction), transport_tune(&p->transport);
}

static void press_while_loaded(Player *p, int key) {
    Transport *t = &p->transport;
    PlaybackInfo *info = info_of(p);
    Viewport *view = &p->screen->viewport;
    int64_t skip = llround(SKIP_SECONDS * info->fps);
    switch (key) {
    case KEY_RIGHT:
    case '.': transport_step_on(t); break;
    case KEY_LEFT:
    case ',': transport_pause(t, true), transport_seek(t, t->target - 1); break;
    case KEY_PAGE_DOWN:
    case ']': transport_seek(t, t->target + skip); break;
    case KEY_PAGE_UP:
    case '[': transport_seek(t, t->target - skip); break;
    case KEY_HOME: transport_seek(t, 0); break;
    case KEY_BACKSPACE: transport_reset(t); break;
    case KEY_UP:
    case '+':
    case '=': turn_control(p, 1); break;
    case KEY_DOWN:
    case '-': turn_control(p, -1); break;
    case 'r': turn_control(p, 0); break;
    case '\t':
        info->controls.chosen = info->controls.count ? (info->controls.chosen + 1) % info->controls.count : 0;
        break;
    case 'z': zoom(p, 2); break;
    case 'x': zoom(p, 0.5); break;
    case 'f': view->zoom = 1; break;
    case KEY_SHIFT + KEY_LEFT: view->x -= pan_step / view->zoom; break;
    case KEY_SHIFT + KEY_RIGHT: view->x += pan_step / view->zoom; break;
    case KEY_SHIFT + KEY_UP: view->y -= pan_step / view->zoom; break;
    case KEY_SHIFT + KEY_DOWN: view->y += pan_step / view->zoom; break;
    case 's': save_frame(p); break;
    case 'v': (p->recorder.recording ? stop_recording : start_recording)(p); break;
    default:
        if (key >= '0' && key <= '9') transport_seek(t, info->frames * (key - '0') / 10);
    }
}

static void press(Player *p, int key) {
    p->leaving |= key == 'q' || key == KEY_ESCAPE;
    if (key == ' ') transport_pause(&p->transport, !p->transport.paused);
    if (key == 'w') {
        p->wipe = p->screen->viewport.x;
        set_wiping(p, !p->transport.with_source);
    }
    if (key == 'm') p->muted = !p->muted;
    if (key == '?' || key == 'h') p->helping = !p->helping;
    if (info_of(p)) press_while_loaded(p, key);
}

// The left button moves a wipe that is on. Otherwise it is the script's, if that reads it; or it pans a
// zoomed picture; or it starts a wipe.
static void point(Player *p, Event event) {
    Viewport *view = &p->screen->viewport;
    bool left = event.buttons & BUTTON_LEFT, scripted = info_of(p) && info_of(p)->reads_mouse;
    bool wipes = left && (p->transport.with_source || (!scripted && view->zoom <= 1));
    bool pans = (event.buttons & BUTTON_MIDDLE) || (left && !wipes && !scripted);
    if (event.buttons != p->pointer.buttons) p->drag_start = event;
    p->pointer = event;
    if (wipes) set_wiping(p, true), p->wipe = fmin(fmax(event.x, 0), 1);
    if (pans)
        view->x += p->drag_start.x - event.x, view->y += p->drag_start.y - event.y,
            p->pointer.x = p->drag_start.x, p->pointer.y = p->drag_start.y;
    const float *before = p->transport.mouse;
    bool moves = is_on_picture(event) || event.buttons;
    transport_point(&p->transport, (float[]){moves ? (float)floor(event.x * p->picture.width) : before[0],
                                             moves ? (float)floor(event.y * p->picture.height) : before[1],
                                             left && !wipes, (event.buttons & BUTTON_RIGHT) != 0});
}

static void handle(Player *p, Event event) {
    p->dirty = true;
    switch (event.kind) {
    case EVENT_KEY: press(p, event.key); break;
    case EVENT_POINTER: point(p, event); break;
    case EVENT_WHEEL:
        if (is_on_picture(p->pointer)) zoom(p, pow(wheel_zoom, (double)event.amount));
        break;
    case EVENT_TUNED: transport_tune(&p->transport); break;
    case EVENT_SCRUB:
        transport_pause(&p->transport, true), transport_scrub(&p->transport, event.amount);
        break;
    case EVENT_CLOSE: p->leaving = true; break;
    default: break;
    }
}

static void describe_pixel(const Frame *frame, Event pointer, Text *out) {
    const Shape *shape = &frame->plane[0]->shape;
    if (!is_on_picture(pointer) || shape_is_empty(shape)) return;
    int64_t x = (int64_t)(pointer.x * (double)shape->size[0]), y = (int64_t)(pointer.y * (double)shape->rows);
    text_format(out, "  (%" PRId64 ", %" PRId64 ")", x, y);
    for (int k = 0; k < 4 && frame->plane[k]; k++)
        text_format(out, " %g", buffer_cell(frame->plane[k], x, y));
}

// Those that the keys change without compiling, and any that is chosen or has been changed.
static void describe_controls(const Controls *controls, Text *out) {
    for (int k = 0; k < controls->count; k++) {
        const Control *control = &controls->items[k];
        bool chosen = k == controls->chosen;
        if (!chosen && (control->compiled || control->kind > CONTROL_SWITCH) &&
            control_values_equal(&control->value, &control->initial))
            continue;
        text_add(out, chosen ? "  [" : "  ");
        control_describe(control, out);
        text_add(out, chosen ? "]" : "");
    }
}

static void describe(const Player *p, Text *out) {
    const Transport *t = &p->transport;
    const PlaybackInfo *info = info_of(p);
    if (p->activity) text_format(out, "%s  ", p->activity);
    if (p->notice.length) text_format(out, "%s  ", text_string(&p->notice));
    if (!info) {
        text_add(out, "no picture yet");
        return;
    }
    if (p->recorder.recording) text_add(out, "recording  ");
    if (info->moving)
        text_format(out, "%s %" PRId64,
                    t->ended     ? "ended"
                    : t->paused  ? "paused"
                    : info->live ? "live"
                                 : "frame",
                    t->shown.time.index);
    if (info->moving && info->frames) text_format(out, "/%" PRId64, info->frames);
    if (!info->moving) text_format(out, "%dx%d", p->picture.width, p->picture.height);
    if (p->muted) text_add(out, "  muted");
    if (t->with_source && !p->activity && !t->seeking && !t->shown.source.plane[0])
        text_add(out, "  no input to wipe to");
    if (p->screen->viewport.zoom > 1.001) text_format(out, "  zoom %.3g", p->screen->viewport.zoom);
    describe_controls(&info->controls, out);
    bool before = t->with_source && p->pointer.x < p->wipe && t->shown.source.plane[0];
    size_t length = out->length;
    describe_pixel(before ? &t->shown.source : &t->shown.result, p->pointer, out);
    if (out->length == length) text_add(out, "  ? for keys");
}

static void paint(Player *p) {
    const PreviewFrame *frame = &p->transport.shown;
    Bitmap *picture = &p->picture;
    if (!bitmap_from_frame(picture, &frame->result) || !p->transport.with_source || !frame->source.plane[0] ||
        !bitmap_from_frame(&p->source, &frame->source))
        return;
    int columns = (int)(p->wipe * picture->width), line = picture->width / 400;
    bitmap_paste(picture, &p->source, 0, picture->width, picture->height, columns);
    for (int y = 0; line && columns >= line && y < picture->height; y++)
        memset(bitmap_at(picture, columns - line, y), 255, 3 * (size_t)line);
}

// A window waits a second for its first picture, which gives its size.
static void draw(Player *p) {
    const Transport *t = &p->transport;
    const JobOptions *job = p->preview->job;
    PlaybackInfo *info = info_of(p);
    Text status = {0};
    if (!info && !p->message.length && !p->screen->takes_terminal && thread_clock() - p->drawn < 1) return;
    if (info && p->fresh) paint(p);
    describe(p, &status);
    Scene scene = {text_string(&status),
                   p->helping ? keys_help : text_string(&p->message),
                   p->activity,
                   p->helping,
                   .paused = t->paused,
                   .recording = p->recorder.recording,
                   .frame = t->scrubbed ? t->scrubbed - 1 : t->target,
                   .first = job->first_frame};
    if (info) scene.controls = &info->controls, scene.moving = info->moving;
    if (info && info->frames) scene.end = info->frames < job->end_frame ? info->frames : job->end_frame;
    p->screen->draw(p->screen, &p->picture, p->fresh, &scene);
    text_free(&status);
    p->fresh = p->dirty = false;
    p->drawn = thread_clock();
}

static void step(Player *p) {
    Text messages = {0};
    int changes = transport_step(&p->transport, &messages);
    report(p, text_string(&messages));
    if (changes & (CHANGE_FAULT | CHANGE_CLEARED)) text_clear(&p->message), p->dirty = true;
    if (changes & CHANGE_FAULT) text_add(&p->message, text_string(&messages));
    text_free(&messages);
    p->dirty |= (changes & CHANGE_ENDED) != 0;
    if (!(changes & CHANGE_FRAME)) return;
    p->fresh = true;
    p->dirty |= !(changes & CHANGE_LATE) || thread_clock() - p->drawn > longest_gap;
    if (p->recorder.recording) record_frame(p);
}

// Until the next frame is there, the sound may run only a little past this one.
static void follow_with_sound(Player *p) {
    const Transport *t = &p->transport;
    const PlaybackInfo *info = info_of(p);
    if (!info || !p->screen->play) return;
    double limit = t->coming.result.plane[0] ? t->coming.time.seconds : t->shown.time.seconds + 1 / info->fps;
    bool running = transport_is_playing(t) && !p->muted && (!t->seeking || t->redoing);
    p->screen->play(p->screen, &(Playhead){info->sound, running, t->origin, limit + longest_gap / 2});
}

static void play(Player *p) {
    Transport *t = &p->transport;
    while (!p->leaving && !p->preview->interrupts->stop &&
           (t->current || t->candidate || p->preview->watch)) {
        if (p->preview->watch && watcher_changed(&p->watcher, IDLE_MILLISECONDS))
            transport_load(t), text_clear(&p->message);
        step(p);
        follow_with_sound(p);
        if (p->notice.length && thread_clock() - p->noticed > notice_seconds)
            text_clear(&p->notice), p->dirty = true;
        p->dirty |= p->activity != transport_activity(t) || (p->fresh && !transport_is_playing(t));
        p->activity = transport_activity(t);
        if (p->dirty) draw(p);
        bool busy = transport_is_playing(t) || t->seeking || t->candidate;
        Event event = p->screen->next(p->screen, busy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
        for (int k = 1; event.kind != EVENT_NONE; k++) {
            handle(p, event);
            event = k < EVENTS_AT_ONCE && !p->leaving ? p->screen->next(p->screen, 0) : (Event){EVENT_NONE};
        }
    }
    if (p->recorder.recording) stop_recording(p);
}

// So that what was found by eye can be used again.
static void report_controls(const Controls *controls, Text *out) {
    for (int k = 0; k < controls->count; k++) {
        if (control_values_equal(&controls->items[k].value, &controls->items[k].initial)) continue;
        text_add(out, "vpi: the preview ended with ");
        control_describe(&controls->items[k], out);
        text_add(out, "\n");
    }
}

// The first version is opened before a terminal is taken, so that wrong usage is reported plainly.
static JobStatus run(Player *p, Screen *window) {
    const Preview *preview = p->preview;
    Transport *t = &p->transport;
    if (preview->watch) watcher_add(t->watcher = &p->watcher, preview->job->script);
    transport_load(t);
    while (t->candidate && t->trial < 0 && !preview->interrupts->stop)
        poll(NULL, 0, BUSY_MILLISECONDS), step(p);
    if (preview->interrupts->stop) return JOB_INTERRUPTED;
    if (t->outcome != JOB_DONE && (t->outcome != JOB_FAULT || !preview->watch)) return t->outcome;
    p->screen =
        window ? window : screen_open_terminal(preview->console, preview->pictures, preview->interrupts);
    if (!p->screen)
        return console_note(preview->console, "a preview needs a display or a terminal"), JOB_FAULT;
    play(p);
    if (!window) p->screen->close(p->screen), text_add(&p->log, text_string(&p->message));
    if (t->current) report_controls(&info_of(p)->controls, &p->log);
    return preview->interrupts->stop                       ? JOB_INTERRUPTED
           : preview->watch || (t->current && !t->stalled) ? JOB_DONE
                                                           : JOB_FAULT;
}

// The context has no stop of its own, so that each version can be cancelled by itself.
static bool open_workspace(Player *p, Error *error) {
    Workspace *workspace = &p->workspace;
    JobOptions *options = &workspace->options;
    options->action = JOB_PREVIEW, options->stop = NULL;
    workspace->context = job_context_create(options, console_notes(workspace->console), NULL, error);
    options->stop = &p->closing;
    return workspace->context &&
           ((workspace->footage = calloc((size_t)options->file_count + 1, sizeof(Footage *))) ||
            error_set(error, "out of memory"));
}

JobStatus player_run(const Preview *preview) {
    const JobConsole *console = preview->console;
    Screen *window = screen_open_window(preview->title, console_notes(console));
    Player p = {.preview = preview,
                .workspace = {.options = *preview->job, console, preview->prints && window},
                .transport = {.workspace = &p.workspace, .target = preview->position},
                .wipe = 0.5,
                .pointer.x = NAN,
                .drawn = thread_clock()};
    Error error;
    JobStatus status =
        open_workspace(&p, &error) ? run(&p, window) : (console_note(console, error.message), JOB_FAULT);
    if (window) window->close(window);
    console->report(console->context, text_string(&p.log));
    p.closing = 1;
    transport_close(&p.transport);
    for (int k = 0; p.workspace.footage && k < preview->job->file_count; k++)
        footage_release(p.workspace.footage[k]);
    free(p.workspace.footage);
    vplang_context_release(p.workspace.context);
    bitmap_free(&p.picture), bitmap_free(&p.source);
    watcher_free(&p.watcher);
    text_free(&p.message), text_free(&p.notice), text_free(&p.log);
    return status;
}

JobStatus preview_run(const JobOptions *options, const JobConsole *console, bool watch) {
    return player_run(&(Preview){options, console, interrupts_install(CTRL_C_STAYS), terminal_default_mode(),
                                 options->script ? path_base(options->script) : "-e", options->first_frame,
                                 watch, true});
}
