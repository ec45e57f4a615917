// Brings the tags that a script gave its output into the source that the writer follows, so that they are
// then treated as a file's would be.
#ifndef VPI_RT_MEDIA_WRITE_RELABEL_H
#define VPI_RT_MEDIA_WRITE_RELABEL_H

#include "rt/media/write/encoder.h"

// The fields of `given` that the script set, or that are not those of the source, which may be NULL. Others
// are 0. The subsampling always stays.
Tags relabel_changes(const MediaSource *source, Tags given);
// A copy of the props, which may be NULL, with the changes to transfer, primaries, fields and aspect. The
// caller frees it.
AVFrame *relabel_props(const AVFrame *props, Tags changes);
// For the plan of a video whose first picture is this. The caller frees the copy's props. False when memory
// runs out.
bool relabel_source(const EncoderPlan *plan, Tags given, int width, int height, MediaSource *copy);

#endif
