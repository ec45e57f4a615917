// Images and arrays in the caller's memory.
#ifndef VPI_RT_API_VIEW_H
#define VPI_RT_API_VIEW_H

#include "rt/api/handles.h"

// For that port: an image that runs read from the view, or a copy if it is on a GPU or is an array.
vplang_value *view_borrow(vplang_context *context, const vplang_port *port, const vplang_view *view,
                          vplang_error **error);
// The value as that port takes it, to release.
vplang_value *view_for_port(vplang_value *value, const vplang_port *port, vplang_error **error);
// What writes the image to the view, to free. NULL after a failure.
RowConversion *view_writer(const vplang_view *view, const Frame *frame, bool unclamped, Error *error);

#endif
