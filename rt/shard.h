// --shard: one part of a job's frames, which is the same as in a whole run.
#ifndef VPI_RT_SHARD_H
#define VPI_RT_SHARD_H

#include "rt/files.h"

// In a prepared program, a variable that passes from frame to frame without end, or NULL.
const Var *shard_carried(const Program *program);
// Narrows the run's frames to the part, or says why the job cannot be split.
bool shard_select(const JobOptions *options, const Files *files, Run *run, Error *error);

#endif
