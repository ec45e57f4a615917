// YUV images in the caller's planes.
#ifndef VPI_RT_API_YUV_H
#define VPI_RT_API_YUV_H

#include "rt/api/handles.h"

// The value, or its RGB if that is what the port takes; to release.
vplang_value *yuv_for_port(vplang_value *value, const vplang_port *port, vplang_error **error);
// For that port: an image that runs read from the planes, or a copy where they would gain nothing by that.
vplang_value *yuv_borrow(vplang_context *context, const vplang_port *port, const vplang_view *planes,
                         int count, const vplang_tags *tags, vplang_error **error);
// Asks the instance's target for an output's planes. The conversions are to be freed, also after a failure.
bool yuv_redirect(const vplang_instance *instance, int port, const vplang_type *type, const Frame *frame,
                  Redirection *redirection, Error *error);

#endif
