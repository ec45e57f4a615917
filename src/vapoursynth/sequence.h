// Serves a script that reads other frames than its own. One run goes forwards through the clip, so that its
// history is computed once, and starts again elsewhere when a request is behind it or far ahead.
#ifndef VPI_SRC_VAPOURSYNTH_SEQUENCE_H
#define VPI_SRC_VAPOURSYNTH_SEQUENCE_H

#include "src/vapoursynth/frames.h"

typedef struct Sequence Sequence;

// The clips' first frames and their images are borrowed, and must outlast it, as must the filter.
Sequence *sequence_create(const Filter *filter, const VsFrame *first, vplang_value *const *firsts,
                          ErrorText *message);
void sequence_destroy(Sequence *sequence);
// Computes frame 0 before the filter is made, waiting for whatever it needs.
bool sequence_begin(Sequence *sequence, FrameResult *result, int64_t *frames, double *fps,
                    ErrorText *message);
// As VsGetFrame. Calls may overlap only for VS_INITIAL, and not even then if the script retimes.
const VsFrame *sequence_get_frame(Sequence *sequence, int number, int reason, void **state,
                                  VsFrameContext *context);

#endif
