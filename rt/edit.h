// How a stream's time is made of its inputs' times, so that sound, subtitles and chapters can follow the
// picture.
#ifndef VPI_RT_EDIT_H
#define VPI_RT_EDIT_H

// All times are in seconds, since the first frame of the input or of the output.
typedef struct {
    const char *path;  // of the input
    double from, to;   // in it; `to` is the earlier where it plays backwards
    double start, end; // in the output; another length than the input's is another speed
    double gain[2];    // at `start` and at `end`, and on a line between them
} EditPiece;

// In the order of their starts. Pieces that overlap are mixed, and where there is none it is silent.
typedef struct {
    const EditPiece *pieces;
    int count;
} Edit;

#endif
