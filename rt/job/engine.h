// The library's context, as a job's options ask for it.
#ifndef VPI_RT_JOB_ENGINE_H
#define VPI_RT_JOB_ENGINE_H

#include "rt/job/job.h"

// The profiler is borrowed, and may be NULL.
vplang_context *engine_start(const JobOptions *options, Notes notes, Profiler *profiler, Error *error);
// Follows the options' tier, threads and placement, and keeps all values. No program may be alive.
bool engine_adjust(vplang_context *context, const JobOptions *options, Error *error);
// Waits for the GPU if the options need it.
bool engine_require_gpu(const vplang_context *context, const JobOptions *options, Error *error);

#endif
