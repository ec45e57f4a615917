// Work on the samples of stills: frames in a format of format_interleaved, or of samples_float_format, whose
// values run from 0 to 1.
#ifndef VPI_RT_MEDIA_SAMPLES_H
#define VPI_RT_MEDIA_SAMPLES_H

#include "rt/media/avframe.h"

enum AVPixelFormat samples_float_format(bool alpha);
bool samples_are_float(enum AVPixelFormat format);
// The first sample of a channel in a row; a grey frame's alpha is channel 1.
void *samples_row(const AVFrame *frame, int channel, int y);

// picture_unpack and picture_pack for floats. Unpacking clamps, unless the planes are `unclamped`.
void samples_convert_rows(const AVFrame *frame, const Planes *planes, bool packing, int top, int bottom);
// Replaces the frame by one in another such format, or in grey floats. Grey is taken from green.
bool samples_convert(AvframePool *pool, AVFrame **frame, enum AVPixelFormat format, Error *error);

bool samples_look_grey(const AVFrame *frame);
// Takes any frame. Only packed RGB and those above can be found opaque if their format has alpha.
bool samples_look_opaque(const AVFrame *frame);
// Whether unpacking would clamp a float by more than rounding.
bool samples_overflow(const AVFrame *frame);

// Where alpha is 0, the colour is left alone; that is light in EXR. Premultiplying clears it, unless `glows`.
void samples_unpremultiply(AVFrame *frame);
void samples_premultiply(AVFrame *frame, bool glows);

#endif
