// The arguments of core.vp.Run.
#ifndef VPI_SRC_VAPOURSYNTH_ARGUMENTS_H
#define VPI_SRC_VAPOURSYNTH_ARGUMENTS_H

#include "src/vapoursynth/filter.h"

// Each fills in its part of the filter, which is to be released also after a failure.
bool arguments_take_clips(Filter *filter, const VsMap *in, ErrorText *message);
// Compiles the script in a new context with so many threads, and takes its parameters.
bool arguments_take_script(Filter *filter, const VsMap *in, int threads, ErrorText *message);
void arguments_release_script(Filter *filter);

#endif
