// Moves cells between a view and a frame's planes, which have the same size.
#ifndef VPI_RT_API_TRANSFER_H
#define VPI_RT_API_TRANSFER_H

#include "rt/api/handles.h"

typedef struct {
    bool giving;    // from the planes to the view
    bool unclamped; // the planes are a float image's
    // Unless 0, the view has codes from 0 to `most`, of which `scale` make one level.
    float scale, most;
    bool misfit; // is set as in cells.h
} TransferMode;

int transfer_cell_bytes(vplang_cell cell);
// In one pass, on the side where the view's memory is.
vplang_status transfer_frame(const vplang_context *context, const vplang_view *view, const Frame *frame,
                             TransferMode *mode, vplang_error **error);
// As a stage of a run's pipeline, to free. NULL when memory runs out.
RowConversion *transfer_in_rows(const vplang_view *view, const Frame *frame, TransferMode mode);
// NULL for a view that is sound.
const char *transfer_view_problem(const vplang_view *view, bool image);

#endif
