// Makes decoded frames into pictures: upright, with known colours, in a format that the row loops read.
#ifndef VPI_RT_MEDIA_READ_UPRIGHT_H
#define VPI_RT_MEDIA_READ_UPRIGHT_H

#include "rt/media/scaler.h"

// What must be done to stored pixels to show them: first the swap of the axes, then the flips.
typedef struct {
    bool transpose, flip_x, flip_y;
} Orientation;

// Zeroed is ready. It holds recycled memory, for one thread.
typedef struct {
    Scaler scaler, coloured;
    AvframePool smoothed, turned;
} Upright;

// From the display matrix or the EXIF tag; `otherwise` when the frame has neither.
Orientation upright_orientation(const AVFrame *frame, Orientation otherwise);
// The props of the frame as it is once upright, for props.h.
AVFrame *upright_props(const AVFrame *frame, Orientation orientation);

typedef struct {
    Orientation orientation;
    int width, height; // of the result; 0 for the frame's own
    bool photograph;   // interpolate chroma as image viewers do, rather than keep it intact for an encoder
    bool native;       // see ReaderOptions
} UprightOptions;

// Takes the frame, also on failure.
Picture *upright_picture(Upright *upright, AVFrame *frame, UprightOptions options, Error *error);
void upright_free(Upright *upright);

#endif
