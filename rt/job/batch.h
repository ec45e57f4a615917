// A folder of clips to a folder of clips: one job for each, which goes on past those that fail.
#ifndef VPI_RT_JOB_BATCH_H
#define VPI_RT_JOB_BATCH_H

#include "rt/job/job.h"

// As job_run, to which it leaves any other job. A batch has one input that is a folder or a glob of clips,
// and a folder for each output.
JobStatus batch_run(const JobOptions *options, const JobConsole *console);

#endif
