// Streams whose frames are picked from others. Each has a list of those frames, their new times, and the
// pieces of its inputs that they stand for, which the sound then follows. Of frames at 0, 1, 3 and 4 s that
// end at 5:
//
//     video.cut(4, 1)    frames 3, 2, 1    at 0, 1 and 2 s, ending at 4    one piece: 5 s back to 1 s
#include "lang/limits.h"
#include "rt/clip/timeline.h"

#include <math.h>
#include <stdlib.h>

// A position this near a whole frame is at it.
static const double frame_slack = 1e-9;

typedef struct {
    Machine *machine;
    Task *task;
    const Instr *instr;
    Stream *made;
} Editor;

static double number_at(const Editor *e, int k) {
    return e->machine->caller.values[e->instr->args[k]->id].d;
}

static bool make_room(const Editor *e, double frames) {
    Stream *made = e->made;
    if (!(frames <= LIMIT_EDITED_FRAMES))
        return error_set(e->task->accessor.error, "this stream passes the limit of %d frames",
                         LIMIT_EDITED_FRAMES);
    made->length = (int64_t)fmax(frames, 0);
    made->times = calloc((size_t)made->length + 1, sizeof *made->times);
    made->picks = calloc((size_t)made->length + 1, sizeof *made->picks);
    made->split = made->length;
    return (made->times && made->picks) || error_set(e->task->accessor.error, "out of memory");
}

// A part of a stream's time, where it goes, and how loud it is at each end.
typedef struct {
    double from, to, start, end, gain[2];
} Move;

static double between(double a, double b, double share) {
    return a + (b - a) * share;
}

static bool add_piece(Task *task, Stream *made, EditPiece piece) {
    int count = made->edit.count;
    if (count == LIMIT_EDIT_PIECES)
        return error_set(task->accessor.error, "this stream passes the limit of %d cuts", LIMIT_EDIT_PIECES);
    EditPiece *pieces = (EditPiece *)made->edit.pieces;
    if (!(count & (count - 1)) && !(pieces = realloc(pieces, (2 * (size_t)count + 1) * sizeof *pieces)))
        return error_set(task->accessor.error, "out of memory");
    int at = count;
    for (; at > 0 && pieces[at - 1].start > piece.start; at--) pieces[at] = pieces[at - 1];
    pieces[at] = piece;
    made->edit = (Edit){pieces, count + 1};
    return true;
}

static bool move_piece(Task *task, Stream *made, EditPiece piece, Move move) {
    double low = fmax(piece.start, fmin(move.from, move.to)),
           high = fmin(piece.end, fmax(move.from, move.to));
    if (high - low < 1e-6) return true;
    double place[2], gain[2], time[2];
    for (int k = 0; k < 2; k++) {
        double at = (move.from < move.to) == (k == 0) ? low : high,
               along = (at - move.from) / (move.to - move.from);
        bool endless = isinf(piece.end);
        double share = endless ? 0 : (at - piece.start) / (piece.end - piece.start);
        place[k] = endless ? at : between(piece.from, piece.to, share);
        gain[k] = between(piece.gain[0], piece.gain[1], share) * between(move.gain[0], move.gain[1], along);
        time[k] = between(move.start, move.end, along);
    }
    return add_piece(task, made,
                     (EditPiece){piece.path, place[0], place[1], time[0], time[1], {gain[0], gain[1]}});
}

static EditPiece whole_of(const Clip *clip) {
    return (EditPiece){clip->path, 0, INFINITY, 0, INFINITY, {1, 1}};
}

static bool move_sound(Task *task, Stream *made, const Stream *root, Move move) {
    bool done = !root->clip || !root->clip->path || move_piece(task, made, whole_of(root->clip), move);
    for (int k = 0; done && k < root->edit.count; k++)
        done = move_piece(task, made, root->edit.pieces[k], move);
    return done;
}

static void take_after(Stream *made, const Stream *root) {
    made->behind = root->clip ? root : root->behind;
    made->retimed = true;
}

bool edit_inherit(Task *task, const Stream *like, Stream *made) {
    const Stream *root = like->root;
    double own = (double)made->length / made->fps, theirs = 0;
    take_after(made, root);
    if (root->clip && !root->clip->index) return true;
    if (!root_duration(task, root, &theirs)) return false;
    // A frame's rounding at either rate is no other length.
    return fabs(own - theirs) > 1 / fmin(made->fps, root->fps) + TIME_SLACK ||
           move_sound(task, made, root, (Move){0, theirs, 0, theirs, {1, 1}});
}

// Between frames, time runs evenly.
static bool seconds_at(const Editor *e, const Stream *root, double position, double *seconds) {
    double next = 0, whole = floor(position);
    if (root_seconds(e->task, root, (int64_t)whole, seconds) == CLIP_FAILED ||
        (position > whole && root_seconds(e->task, root, (int64_t)whole + 1, &next) == CLIP_FAILED))
        return false;
    if (position > whole) *seconds = between(*seconds, next, position - whole);
    return true;
}

static bool cut(const Editor *e) {
    Stream *made = e->made;
    const Stream *root = made->sources[0]->root;
    double from = number_at(e, 0), to = number_at(e, 1), step = number_at(e, 2), speed = number_at(e, 3),
           start = 0, end = 0;
    if (!(step >= 1e-3 && step <= 1e6) || !(speed >= 1e-3 && speed <= 1e3) || isnan(from) || isnan(to))
        return error_set(
            e->task->accessor.error,
            "a cut's ends are numbers, its step is from 0.001 to 1000000, and its speed from 0.001 to 1000");
    int64_t count = 0, furthest = (int64_t)fmin(ceil(fmax(fmax(from, to), 0)), 0x1p62);
    if (!root_count_up_to(e->task, root, furthest, &count)) return false;
    from = fmin(fmax(from, 0), (double)count), to = fmin(fmax(to, 0), (double)count);
    if (!make_room(e, ceil(fabs(to - from) / step - frame_slack)) || !seconds_at(e, root, from, &start) ||
        !seconds_at(e, root, to, &end))
        return false;
    for (int64_t k = 0; k < made->length; k++) {
        double position = from + (to < from ? -step : step) * (double)k, seconds = 0;
        if (!seconds_at(e, root, position, &seconds)) return false;
        made->picks[k] =
            (int64_t)(to < from ? ceil(position - frame_slack) - 1 : floor(position + frame_slack));
        made->times[k] = fabs(seconds - start) / speed;
    }
    made->times[made->length] = fabs(end - start) / speed;
    made->fps = root->fps * speed / step;
    return move_sound(e->task, made, root, (Move){start, end, 0, made->times[made->length], {1, 1}});
}

static bool resample(const Editor *e) {
    Stream *made = e->made;
    const Stream *root = made->sources[0]->root;
    double fps = made->fps = number_at(e, 0), duration = 0;
    made->fills = true;
    if (fps_problem(fps)) return error_set(e->task->accessor.error, "%s", fps_problem(fps));
    if (!root_duration(e->task, root, &duration) || !make_room(e, fmax(round(duration * fps), duration > 0)))
        return false;
    for (int64_t k = 0; k <= made->length; k++) {
        made->times[k] = (double)k / fps;
        if (!root_frames_before(e->task, root, made->times[k] + slack_at_rate(TIME_SLACK, root->fps),
                                &made->picks[k]))
            return false;
        made->picks[k]--;
    }
    return move_sound(e->task, made, root, (Move){0, duration, 0, duration, {1, 1}});
}

static bool join(const Editor *e) {
    Stream *made = e->made;
    const Stream *a = made->sources[0]->root, *b = made->sources[1]->root;
    double overlap = number_at(e, 0), first = 0, second = 0;
    int64_t kept = 0, more = 0;
    if (!root_duration(e->task, a, &first) || !root_duration(e->task, b, &second) ||
        !root_count(e->task, b, &more))
        return false;
    if (!(overlap >= 0 && overlap <= fmin(first, second) + TIME_SLACK))
        return error_set(e->task->accessor.error, "streams of %g s and %g s cannot overlap by %g s", first,
                         second, overlap);
    double shift = 0;
    // The second starts where a frame of the first would, so that even times stay even.
    if (!root_frames_before(e->task, a, first - overlap - TIME_SLACK, &kept) ||
        root_seconds(e->task, a, kept, &shift) == CLIP_FAILED || !make_room(e, (double)(kept + more)))
        return false;
    made->split = kept;
    for (int64_t k = 0; k <= made->length; k++) {
        made->picks[k] = k < kept ? k : k - kept;
        if (root_seconds(e->task, k < kept ? a : b, made->picks[k], &made->times[k]) == CLIP_FAILED)
            return false;
        made->times[k] += k < kept ? 0 : shift;
    }
    if (!made->behind) take_after(made, b);
    overlap = first - shift;
    return move_sound(e->task, made, a, (Move){0, shift, 0, shift, {1, 1}}) &&
           move_sound(e->task, made, a, (Move){shift, first, shift, first, {1, 0}}) &&
           move_sound(e->task, made, b, (Move){0, overlap, shift, first, {0, 1}}) &&
           move_sound(e->task, made, b, (Move){overlap, second, first, shift + second, {1, 1}});
}

bool edit_describe(Machine *machine, const Instr *edit, Stream *made) {
    const Editor e = {machine, machine->task, edit, made};
    const Stream *root = made->sources[0]->root;
    made->fps = root->fps;
    made->width = root->width;
    made->height = root->height;
    take_after(made, root);
    return edit->imm.i == EDIT_CUT ? cut(&e) : edit->imm.i == EDIT_RESAMPLE ? resample(&e) : join(&e);
}
