// Making values.
#ifndef VPI_RT_API_VALUE_H
#define VPI_RT_API_VALUE_H

#include "rt/api/handles.h"

// It shares the planes and copies a string. `frame` and `parts` may be NULL.
vplang_value *value_create(vplang_context *context, const Port *port, const Frame *frame,
                           const Scalar *parts);

// Fills in what a YUV image's frame says of itself.
void value_describe_yuv(const Frame *frame, vplang_type *type);

#endif
