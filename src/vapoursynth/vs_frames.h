// Between VapourSynth's frames, with their properties, and the library's images.
#ifndef VPI_SRC_VAPOURSYNTH_VS_FRAMES_H
#define VPI_SRC_VAPOURSYNTH_VS_FRAMES_H

#include "src/vapoursynth/filter.h"

// Whether a script can read such a clip.
bool vs_frames_check(const Filter *filter, int clip, ErrorText *message);
// The image may keep a reference to the frame.
vplang_value *vs_frame_to_image(const Filter *filter, const VsFrame *frame, ErrorText *message);
// The format that a picture is given back in.
VsFormat vs_frame_format(const Filter *filter, const vplang_value *picture, const vplang_value *source);

// A frame of the first clip, and its image. Unless the script retimes, it is the one with the result's
// number.
typedef struct {
    const VsFrame *frame;
    const vplang_value *image;
} SourceFrame;

// It has the source's properties, and shares the planes that the script left alone.
const VsFrame *vs_frame_of_result(const Filter *filter, const FrameResult *result, SourceFrame source,
                                  ErrorText *message);

// The quick way through one run, which reads and writes frames a few rows at a time. It is for a picture that
// comes out in the first clip's family, in samples that the library has.
typedef struct {
    const Filter *filter;
    const VsFrame *const *frames; // of the clips; they must outlast the run
    VsFrame *made;
    bool refused;
    ErrorText *message;
} DirectRun;

bool direct_is_possible(const Filter *filter, const vplang_value *picture);
// Gives the instance its inputs and its target.
bool direct_begin(DirectRun *direct, vplang_instance *instance);
// After the run. `result` is NULL if that failed, and then so is what this returns.
const VsFrame *direct_end(DirectRun *direct, const FrameResult *result);

#endif
