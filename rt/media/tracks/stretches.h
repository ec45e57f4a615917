// An edit as its tracks play it. A fade cuts a piece in two, though the input plays on, so such pieces are
// joined: sound then has no seam there, and a chapter stays one chapter.
//
//   pieces     a 0-3 at 0-3 | a 3-4 at 3-4, fading out | b 0-1 at 3-4, fading in | b 1-4 at 4-7
//   stretches  a 0-4 at 0-4                            | b 0-4 at 3-7
#ifndef VPI_RT_MEDIA_TRACKS_STRETCHES_H
#define VPI_RT_MEDIA_TRACKS_STRETCHES_H

#include "rt/edit.h"

#include <stdbool.h>

typedef struct {
    double start, end;
    double gain[2];
    int next; // of the same stretch, or -1
} Ramp;

typedef struct {
    int file;
    double from, to, start, end; // as in EditPiece, and finite
    int ramp;                    // its first
} Stretch;

// Zeroed is empty.
typedef struct {
    Stretch *list; // in the order of their starts
    Ramp *ramps;
    char **paths; // by file
    int count, file_count;
    double end;
    bool endless; // `end` stands for a length that is not known
} Stretches;

// Copies what it needs. False when memory runs out; it must still be freed.
bool stretches_make(Stretches *stretches, Edit edit);
// Seconds of the input for each of the output; negative where it plays backwards.
double stretch_speed(const Stretch *stretch);
// Whether it plays at the input's own speed, either way, but for the rounding of times.
bool stretch_keeps_speed(const Stretch *stretch);
// Moves a span of the input's time to the output's, cut to the stretch. False when none of it is played.
bool stretch_place(const Stretch *stretch, double *start, double *end);
void stretches_free(Stretches *stretches);

#endif
