// Starting and stopping what programs are computed with.
#ifndef VPI_RT_ENGINE_H
#define VPI_RT_ENGINE_H

#include "rt/job.h"

// Stop it also after a failure.
bool engine_start(Engine *engine, const JobOptions *options, Notes notes, Error *error);
// Follows the options' tier, threads and placement, and keeps all buffers. No scheduler may be alive.
bool engine_adjust(Engine *engine, const JobOptions *options, Error *error);
// Waits for the GPU if the engine must use it.
bool engine_require_gpu(const Engine *engine, Error *error);
// Release its buffers first. A zeroed engine is ignored. False when a trace could not be completed.
bool engine_stop(Engine *engine, Error *error);

#endif
