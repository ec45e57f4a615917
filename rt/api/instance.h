// Running an instance.
#ifndef VPI_RT_API_INSTANCE_H
#define VPI_RT_API_INSTANCE_H

#include "rt/api/handles.h"

void instance_forget_outputs(vplang_instance *instance);
// Makes outputs of the rows that have been added to tables since the last time.
bool instance_deliver_tables(vplang_instance *instance, FrameTime time, Error *error);
// For a prepared instance.
vplang_status instance_evaluate(vplang_instance *instance, vplang_error **error);

#endif
