#include "rt/media/tracks/stretches.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double SAME_TIME = 1e-6, ROUNDING = 0.002, LONGEST = 1e9; // seconds

double stretch_speed(const Stretch *stretch) {
    return (stretch->to - stretch->from) / (stretch->end - stretch->start);
}

bool stretch_keeps_speed(const Stretch *stretch) {
    return fabs(fabs(stretch->to - stretch->from) - (stretch->end - stretch->start)) < ROUNDING;
}

bool stretch_place(const Stretch *stretch, double *start, double *end) {
    double low = fmin(stretch->from, stretch->to), high = fmax(stretch->from, stretch->to);
    double first = fmax(*start, low), last = fmin(*end, high), speed = stretch_speed(stretch);
    // A mark has no length. Of anything else, a sliver that rounding leaves is not wanted.
    if (*start == *end ? *start < low || *start >= high : last - first < ROUNDING) return false;
    *start = stretch->start + ((speed > 0 ? first : last) - stretch->from) / speed;
    *end = stretch->start + ((speed > 0 ? last : first) - stretch->from) / speed;
    return true;
}

// -1 when memory runs out.
static int find_file(Stretches *stretches, const char *path) {
    for (int i = 0; i < stretches->file_count; i++)
        if (strcmp(stretches->paths[i], path) == 0) return i;
    stretches->paths[stretches->file_count] = strdup(path);
    return stretches->paths[stretches->file_count] ? stretches->file_count++ : -1;
}

static bool continues(const Stretch *before, const Stretch *after) {
    return before->file == after->file && fabs(before->end - after->start) < SAME_TIME &&
           fabs(before->to - after->from) < SAME_TIME &&
           fabs(stretch_speed(before) - stretch_speed(after)) < SAME_TIME;
}

static void add_stretch(Stretches *stretches, Stretch added) {
    // Few play at once, so only the latest are tried.
    enum { TRIED = 16 };
    for (int i = stretches->count - 1; i >= 0 && i >= stretches->count - TRIED; i--) {
        Stretch *before = &stretches->list[i];
        if (!continues(before, &added)) continue;
        before->to = added.to;
        before->end = added.end;
        Ramp *last = &stretches->ramps[before->ramp];
        while (last->next >= 0) last = &stretches->ramps[last->next];
        last->next = added.ramp;
        return;
    }
    stretches->list[stretches->count++] = added;
}

bool stretches_make(Stretches *stretches, Edit edit) {
    size_t room = (size_t)edit.count + 1;
    *stretches = (Stretches){.list = calloc(room, sizeof(Stretch)),
                             .ramps = calloc(room, sizeof(Ramp)),
                             .paths = (char **)calloc(room, sizeof(char *))};
    if (!stretches->list || !stretches->ramps || !stretches->paths) return false;
    for (int i = 0; i < edit.count; i++) {
        EditPiece piece = edit.pieces[i];
        if (!(piece.end > piece.start && piece.start < LONGEST && fabs(piece.from) < LONGEST)) continue;
        if (!(piece.end < LONGEST && fabs(piece.to) < LONGEST)) {
            piece.end = fmin(piece.end, LONGEST);
            piece.to = piece.from + piece.end - piece.start;
            stretches->endless |= piece.end == LONGEST;
        }
        int file = find_file(stretches, piece.path);
        if (file < 0) return false;
        stretches->ramps[i] = (Ramp){piece.start, piece.end, {piece.gain[0], piece.gain[1]}, -1};
        stretches->end = fmax(stretches->end, piece.end);
        add_stretch(stretches, (Stretch){file, piece.from, piece.to, piece.start, piece.end, i});
    }
    return true;
}

void stretches_free(Stretches *stretches) {
    for (int i = 0; i < stretches->file_count; i++) free(stretches->paths[i]);
    free((void *)stretches->paths);
    free(stretches->ramps);
    free(stretches->list);
    *stretches = (Stretches){0};
}
