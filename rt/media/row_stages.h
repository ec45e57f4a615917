// A picture's conversions as stages of the CPU's fused pipelines, so that its RGB need never be whole.
#ifndef VPI_RT_MEDIA_ROW_STAGES_H
#define VPI_RT_MEDIA_ROW_STAGES_H

#include "rt/media/convert.h"

// Both give something to free, which must not outlast the pictures; or NULL, and the frame is then to be
// converted whole.
RowConversion *row_stage_unpacking(const Picture *picture, const Port *type);
RowConversion *row_stage_packing(const Frame *frame, Packing packing, Picture *picture);

#endif
