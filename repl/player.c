#include "repl/player.h"

#include "repl/playback.h"
#include "repl/repl.h"
#include "rt/media/path.h"
#include "rt/thread.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BUSY_MILLISECONDS = 2, IDLE_MILLISECONDS = 25, EVENTS_AT_ONCE = 256, SKIP_SECONDS = 5 };
// A screen that cannot keep up skips frames, but is drawn at least this often.
static const double longest_gap = 0.1;

static const char keys_help[] = "space pause       left, right one frame\n"
                                "[ ] 5 seconds     0-9 that tenth of the clip\n"
                                "w wipe; drag it   tab next parameter\n"
                                "up, down change   r reset the parameter\n"
                                "q leave\n";

typedef struct {
    Preview *preview;
    Screen *screen;
    Watcher watcher;
    Playback *current, *candidate; // a new version replaces the old one at its first frame
    Shot shot, coming;
    Bitmap picture, source;
    Text message;
    int64_t target; // the frame that is shown, or was asked for
    double origin;  // the time at which the clip began, were it played through
    double drawn;
    bool paused, seeking, fresh, dirty, wiping, helping, leaving;
    bool stalled; // by a fault, until the next seek
    double wipe, x, y;
    int dial;
} Player;

static void seek(Player *p, int64_t frame) {
    const JobOptions *job = p->preview->job;
    if (!p->current) return;
    int64_t frames = playback_reel(p->current)->frames,
            end = frames && frames < job->end_frame ? frames : job->end_frame;
    if (frame >= end && frame > p->target) frame = end - 1 > p->target ? end - 1 : p->target;
    p->target = frame < job->first_frame ? job->first_frame : frame;
    shot_release(&p->coming);
    playback_seek(p->current, p->target);
    p->seeking = true, p->stalled = false;
}

// A float moves by a hundredth to a tenth of its first value.
static void turn_dial(Player *p, int direction) {
    Reel *reel = playback_reel(p->current);
    if (!reel->dial_count) return;
    Dial *dial = &reel->dials[p->dial % reel->dial_count];
    double step = !dial->real          ? 1
                  : dial->initial == 0 ? 0.1
                                       : pow(10, floor(log10(fabs(dial->initial) * 1.001)) - 1);
    double steps = direction ? round((dial->value - dial->initial) / step) + direction : 0;
    double value = dial->initial + steps * step;
    if (dial->real || fabs(value) <= INT32_MAX) dial->value = fabs(value) < step / 1000 ? 0 : value;
    seek(p, p->target);
}

static void press_while_loaded(Player *p, int key) {
    const Reel *reel = playback_reel(p->current);
    int64_t skip = llround(SKIP_SECONDS * reel->fps);
    switch (key) {
    case KEY_RIGHT:
    case '.':
        p->paused = true;
        if (p->coming.result.plane[0] && !p->seeking)
            p->seeking = true, p->target++;
        else
            seek(p, p->target + 1);
        break;
    case KEY_LEFT:
    case ',': p->paused = true, seek(p, p->target - 1); break;
    case KEY_PAGE_DOWN:
    case ']': seek(p, p->target + skip); break;
    case KEY_PAGE_UP:
    case '[': seek(p, p->target - skip); break;
    case KEY_HOME: seek(p, 0); break;
    case KEY_UP:
    case '+':
    case '=': turn_dial(p, 1); break;
    case KEY_DOWN:
    case '-': turn_dial(p, -1); break;
    case 'r': turn_dial(p, 0); break;
    default:
        if (key >= '0' && key <= '9') seek(p, reel->frames * (key - '0') / 10);
    }
}

static void handle(Player *p, Event event) {
    p->dirty = true;
    p->leaving |= event.kind == EVENT_CLOSE || event.key == 'q' || event.key == KEY_ESCAPE;
    if (event.kind == EVENT_POINTER) p->x = event.x, p->y = event.y;
    if (event.kind == EVENT_POINTER && event.pressed)
        p->wiping = p->fresh = true, p->wipe = fmin(fmax(event.x, 0), 1);
    if (event.key == ' ') p->paused = !p->paused, p->origin = thread_clock() - p->shot.time.seconds;
    if (event.key == 'w') p->wiping = !p->wiping, p->fresh = true;
    if (event.key == '?' || event.key == 'h') p->helping = !p->helping;
    if (event.key == '\t') p->dial++;
    if (event.kind == EVENT_KEY && p->current) press_while_loaded(p, event.key);
}

static void describe_pixel(const Frame *frame, double across, double down, Text *out) {
    const Shape *shape = &frame->plane[0]->shape;
    if (!(across >= 0 && across < 1 && down >= 0 && down < 1) || shape_is_empty(shape)) return;
    int64_t x = (int64_t)(across * (double)shape->size[0]), y = (int64_t)(down * (double)shape->rows);
    text_format(out, "  (%" PRId64 ", %" PRId64 ")", x, y);
    for (int k = 0; k < 4 && frame->plane[k]; k++)
        text_format(out, " %g", buffer_cell(frame->plane[k], x, y));
}

static void add_dial(const Dial *dial, Text *out) {
    text_format(out, dial->real ? "%s=%g" : "%s=%.0f", dial->name, dial->value);
    if (dial->real && dial->value == round(dial->value) && fabs(dial->value) < 1e6) text_add(out, ".0");
}

static void describe(const Player *p, Text *out) {
    const Reel *reel = playback_reel(p->current);
    if (reel->moving) text_format(out, "%s %" PRId64, p->paused ? "paused" : "frame", p->shot.time.index);
    if (reel->moving && reel->frames) text_format(out, "/%" PRId64, reel->frames);
    if (!reel->moving) text_format(out, "%dx%d", p->picture.width, p->picture.height);
    for (int k = 0; k < reel->dial_count; k++) {
        bool chosen = k == p->dial % reel->dial_count;
        text_add(out, chosen ? "  [" : "  ");
        add_dial(&reel->dials[k], out);
        text_add(out, chosen ? "]" : "");
    }
    bool before = p->wiping && p->x < p->wipe && p->shot.source.plane[0];
    size_t length = out->length;
    describe_pixel(before ? &p->shot.source : &p->shot.result, p->x, p->y, out);
    if (out->length == length) text_add(out, "  ? for keys");
}

static void paint(Player *p) {
    Bitmap *picture = &p->picture;
    if (!bitmap_from_frame(picture, &p->shot.result) || !p->wiping || !p->shot.source.plane[0] ||
        !bitmap_from_frame(&p->source, &p->shot.source))
        return;
    int columns = (int)(p->wipe * picture->width), line = picture->width / 400;
    bitmap_paste(picture, &p->source, 0, picture->width, picture->height, columns);
    for (int y = 0; line && columns >= line && y < picture->height; y++)
        memset(bitmap_at(picture, columns - line, y), 255, 3 * (size_t)line);
}

static void draw(Player *p) {
    Text status = {0};
    bool shown = p->shot.result.plane[0] != NULL;
    if (!shown && !p->message.length && !p->screen->takes_terminal && thread_clock() - p->drawn < 1) return;
    if (shown && p->fresh) paint(p);
    if (shown) describe(p, &status);
    p->screen->draw(p->screen, &p->picture, shown ? text_string(&status) : "no picture yet",
                    p->helping ? keys_help : text_string(&p->message));
    text_free(&status);
    p->fresh = p->dirty = false;
    p->drawn = thread_clock();
}

// What stands on a window goes to standard error as well, where it can be copied.
static void announce(Player *p, Text *text, bool stays) {
    const JobConsole *console = p->preview->console;
    if (text->length && !(p->screen && p->screen->takes_terminal))
        console->report(console->context, text_string(text));
    if (stays) text_clear(&p->message), text_add(&p->message, text_string(text));
    text_free(text);
    p->dirty = true;
}

static void show(Player *p) {
    shot_release(&p->shot);
    p->shot = p->coming;
    p->coming = (Shot){0};
    p->target = p->shot.time.index;
    double late = thread_clock() - p->origin - p->shot.time.seconds;
    if (p->seeking || late > 2 * longest_gap) p->origin += late;
    p->fresh = true;
    p->dirty |= p->seeking || late < longest_gap / 2 || thread_clock() - p->drawn > longest_gap;
    p->seeking = false;
}

// A seek that finds nothing has passed the end, which the length did not foretell.
static void reach_end(Player *p) {
    int64_t first = p->preview->job->first_frame;
    if (p->stalled || !playback_reel(p->current)->moving) return;
    if (p->seeking && p->target == p->shot.time.index && p->target == first)
        p->stalled = true;
    else if (p->seeking || !p->paused)
        seek(p, p->seeking && p->paused && p->target != p->shot.time.index ? p->shot.time.index : first);
}

static void advance(Player *p) {
    Text fault = {0};
    ShotStatus status =
        p->coming.result.plane[0] ? SHOT_READY : playback_take(p->current, &p->coming, &fault);
    if (status == SHOT_FAILED) announce(p, &fault, true), p->stalled = true, p->seeking = false;
    if (status == SHOT_ENDED) reach_end(p);
    if (status == SHOT_READY &&
        (p->seeking || (!p->paused && thread_clock() >= p->origin + p->coming.time.seconds)))
        show(p);
}

// A parameter that the user has turned keeps its value, unless the script now gives it another.
static void carry_dials(const Reel *from, Reel *to) {
    for (const Dial *old = from->dials; old < from->dials + from->dial_count; old++)
        for (Dial *dial = to->dials; dial < to->dials + to->dial_count; dial++)
            if (strcmp(dial->name, old->name) == 0 && dial->real == old->real &&
                dial->initial == old->initial)
                dial->value = old->value;
}

static JobStatus load(Player *p, bool prints) {
    Preview *preview = p->preview;
    Text messages = {0};
    JobStatus status = JOB_DONE;
    playback_close(p->candidate);
    p->candidate = playback_open(preview->job, preview->console, prints, preview->watch ? &p->watcher : NULL,
                                 &messages, &status);
    announce(p, &messages, !p->candidate);
    if (p->candidate && p->current) carry_dials(playback_reel(p->current), playback_reel(p->candidate));
    if (p->candidate) playback_seek(p->candidate, preview->position = p->target);
    return status;
}

static void try_candidate(Player *p) {
    Text fault = {0};
    Shot shot = {0};
    int64_t first = p->preview->job->first_frame;
    ShotStatus status = playback_take(p->candidate, &shot, &fault);
    if (status == SHOT_PENDING) return;
    if (status == SHOT_ENDED && p->preview->position > first) {
        playback_seek(p->candidate, p->preview->position = first);
        return;
    }
    Playback *loser = p->candidate;
    if (status == SHOT_ENDED) text_add(&fault, "vpi: the script gives no frame\n");
    if (status == SHOT_READY) {
        shot_release(&p->coming);
        p->coming = shot, p->seeking = true, p->stalled = false;
        show(p);
        loser = p->current, p->current = p->candidate;
    }
    p->candidate = NULL;
    announce(p, &fault, true);
    playback_close(loser);
}

static void play(Player *p, bool prints) {
    while (!p->leaving && !p->preview->interrupts->stop &&
           (p->current || p->candidate || p->preview->watch)) {
        if (p->preview->watch && watcher_changed(&p->watcher)) load(p, prints);
        if (p->candidate) try_candidate(p);
        if (p->current) advance(p);
        if (p->dirty) draw(p);
        bool moving = p->current && playback_reel(p->current)->moving && !p->paused && !p->stalled;
        Event event = p->screen->next(p->screen, moving || p->seeking || p->candidate ? BUSY_MILLISECONDS
                                                                                      : IDLE_MILLISECONDS);
        for (int k = 1; event.kind != EVENT_NONE; k++) {
            handle(p, event);
            event = k < EVENTS_AT_ONCE && !p->leaving ? p->screen->next(p->screen, 0) : (Event){EVENT_NONE};
        }
    }
}

// So that what was found by eye can be used again.
static void report_dials(const Player *p, Text *out) {
    const Reel *reel = playback_reel(p->current);
    for (const Dial *dial = reel->dials; dial < reel->dials + reel->dial_count; dial++) {
        if (dial->value == dial->initial) continue;
        text_add(out, "vpi: the preview ended with ");
        add_dial(dial, out);
        text_add(out, "\n");
    }
}

JobStatus player_run(Preview *preview) {
    const JobConsole *console = preview->console;
    Player p = {
        .preview = preview, .target = preview->position, .wipe = 0.5, .x = -1, .drawn = thread_clock()};
    Screen *window = screen_open_window(preview->title);
    bool prints = preview->prints && window;
    if (preview->watch) watcher_add(&p.watcher, preview->job->script);
    JobStatus status = load(&p, prints);
    if (status == JOB_DONE || (status == JOB_FAULT && preview->watch)) {
        p.screen = window ? window : screen_open_terminal(console, preview->pictures, preview->interrupts);
        if (p.screen) play(&p, prints);
        bool good = p.screen && (preview->watch || (p.current && !p.stalled));
        status = preview->interrupts->stop ? JOB_INTERRUPTED : good ? JOB_DONE : JOB_FAULT;
        if (!p.screen) console->report(console->context, "vpi: a preview needs a display or a terminal\n");
    }
    if (p.screen || window) (window ? window : p.screen)->close(window ? window : p.screen);
    if (window || !p.screen) text_clear(&p.message);
    if (p.current) report_dials(&p, &p.message);
    console->report(console->context, text_string(&p.message));
    shot_release(&p.shot), shot_release(&p.coming);
    playback_close(p.candidate), playback_close(p.current);
    bitmap_free(&p.picture), bitmap_free(&p.source);
    watcher_free(&p.watcher);
    text_free(&p.message);
    return status;
}

JobStatus preview_run(const JobOptions *options, const JobConsole *console, bool watch) {
    return player_run(&(Preview){options, console, interrupts_install(), terminal_default_mode(),
                                 options->script ? path_base(options->script) : "-e", options->first_frame,
                                 watch, true});
}
