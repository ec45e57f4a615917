// The library's context, as a job's options ask for it.
#ifndef VPI_RT_JOB_CONTEXT_H
#define VPI_RT_JOB_CONTEXT_H

#include "rt/job/job.h"

// The profiler is borrowed, and may be NULL.
vplang_context *job_context_create(const JobOptions *options, Notes notes, Profiler *profiler, Error *error);
// Follows the options' tier, threads and placement, and keeps all values. No program may be alive.
bool job_context_adjust(vplang_context *context, const JobOptions *options, Error *error);
// Waits for the GPU if the options need it.
bool job_context_require_gpu(const vplang_context *context, const JobOptions *options, Error *error);

#endif
