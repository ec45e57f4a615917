// Serves a script that reads other frames than its own. One run goes forwards through the clip, so that its
// history is computed once, and starts again elsewhere when a request is behind it or far ahead.
#ifndef VPI_SRC_VAPOURSYNTH_ORDERED_RUN_H
#define VPI_SRC_VAPOURSYNTH_ORDERED_RUN_H

#include "src/vapoursynth/filter.h"

typedef struct OrderedRun OrderedRun;

// The clips' first frames and their images are borrowed, and must outlast it, as must the filter.
OrderedRun *ordered_run_create(const Filter *filter, const VsFrame *first, vplang_value *const *firsts,
                               ErrorText *message);
void ordered_run_destroy(OrderedRun *ordered);
// Computes frame 0 before the filter is made, waiting for whatever it needs.
bool ordered_run_begin(OrderedRun *ordered, FrameResult *result, int64_t *frames, double *fps,
                       ErrorText *message);
// As VsGetFrame. Calls may overlap only for VS_INITIAL, and not even then if the script retimes.
const VsFrame *ordered_run_get_frame(OrderedRun *ordered, int number, int reason, void **state,
                                     VsFrameContext *context);

#endif
