// What travels with the pixels from input to output: colour, HDR and projection data, metadata and chapters.
// An AVFrame named `tags` has no pixels and holds all that a frame carries; `Tags` is the part that scripts
// see.
#ifndef VPI_RT_MEDIA_TAGS_H
#define VPI_RT_MEDIA_TAGS_H

#include "lang/tags.h"
#include "rt/media/ffmpeg.h"

// As scripts see them, with what players assume in place of what the frame does not say. For RGB, the matrix
// and the range are those that a conversion uses.
Tags tags_for_script(const AVFrame *tags, int bits, bool video);
// Replaces those that tell what a YUV frame's samples mean.
Tags tags_of_samples(const AVFrame *frame, Tags file_tags);

// Gives a frame the container's side data and colour tags, where it has none of its own.
bool tags_from_stream(AVFrame *frame, const AVStream *stream, Error *error);
// For NUT, which has no other place for the stream's matrix, range, transfer and primaries.
bool tags_colours_to_metadata(AVStream *stream);
void tags_colours_from_metadata(AVStream *stream);
// The pixel aspect of a picture that a script has made from one with these tags: inverted if its size shows
// that it was turned.
AVRational tags_aspect(const AVFrame *tags, int width, int height);
// A frame with the format, size and lasting tags of `frame`, and no pixels.
AVFrame *tags_extract(const AVFrame *frame);
// Whether two image files' tags differ in nothing that is written out.
bool tags_equal(const AVFrame *a, const AVFrame *b);
// The ICC profile, if there is one and it is for grey or for RGB as asked. `tags` may be NULL.
const AVFrameSideData *tags_profile(const AVFrame *tags, bool grey);
bool tags_to_stream(AVStream *stream, const AVFrame *tags);
bool tags_to_encoder(AVCodecContext *encoder, const AVFrame *tags);

// Starts the entry that --shard and --frames add to a track, which is true of that file only.
#define PART_MANIFEST_PREFIX "vpi part "

// Leaves out the entries that describe the old encoding, and a part's manifest.
bool tags_copy_metadata(AVDictionary **to, const AVDictionary *from);

#endif
