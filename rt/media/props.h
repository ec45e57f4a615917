// What travels with the pixels from input to output: colour, HDR and projection data, and an image's
// metadata. `props`, as FFmpeg calls them, are an AVFrame that has all this and no pixels. Scripts see a part
// of it, as `Tags`.
#ifndef VPI_RT_MEDIA_PROPS_H
#define VPI_RT_MEDIA_PROPS_H

#include "lang/tags.h"
#include "rt/media/ffmpeg.h"

// As scripts see them, with what players assume in place of what the frame does not say. For RGB, the matrix
// and the range are those that a conversion uses.
Tags props_script_tags(const AVFrame *props, int bits, bool video);
// Replaces those that tell what a YUV frame's samples mean.
Tags props_sample_tags(const AVFrame *frame, Tags file_tags);

// Gives a frame the container's side data and colour tags, where it has none of its own.
bool props_from_stream(AVFrame *frame, const AVStream *stream, Error *error);
// For NUT, which has no other place for the stream's matrix, range, transfer and primaries.
bool props_colours_to_metadata(AVStream *stream);
void props_colours_from_metadata(AVStream *stream);
// The pixel aspect of a picture that a script has made from one with these props: inverted if its size shows
// that it was turned.
AVRational props_aspect(const AVFrame *props, int width, int height);
// A frame with the format, size and lasting props of `frame`, and no pixels.
AVFrame *props_extract(const AVFrame *frame);
// Whether two image files' props differ in nothing that is written out.
bool props_equal(const AVFrame *a, const AVFrame *b);
// The ICC profile, if there is one and it is for grey or for RGB as asked. `props` may be NULL.
const AVFrameSideData *props_profile(const AVFrame *props, bool grey);
bool props_to_stream(AVStream *stream, const AVFrame *props);

#endif
