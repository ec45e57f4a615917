// Converts frames between R, G, B and Y, U, V, on the side where their planes are.
#ifndef VPI_RT_EVAL_CONVERT_H
#define VPI_RT_EVAL_CONVERT_H

#include "rt/eval/frame.h"
#include "rt/schedule/engine.h"

// The tags of a YUV frame, with the subsampling that its planes have.
Tags frame_yuv_tags(const Frame *yuv);

// The result shares the alpha and has the tags; release it also after a failure. Deep YUV gives deep RGB.
bool frame_to_rgb(const Engine *engine, Accessor *accessor, const Frame *yuv, CellType cell, bool unclamped,
                  Frame *rgb);

typedef struct {
    bool unclamped, unrounded; // the RGB, and the YUV that is made
    // Empty, or YUV whose samples are kept where they give the same RGB. It is ignored unless it is of the
    // result's form.
    Frame origin;
    bool origin_deep, origin_unclamped; // of that RGB
    bool shallow;                       // the YUV has 8 bits, however deep the RGB is
} YuvOptions;

// The planes have the cells of the RGB ones, and the subsampling of the tags.
bool frame_to_yuv(const Engine *engine, Accessor *accessor, const Frame *rgb, const YuvOptions *options,
                  Frame *yuv);

// Calls `work` for bands of rows, on all threads. Each starts at a multiple of 4.
void conversion_run(const Engine *engine, int width, int height, BandWork *work, void *context);

#endif
