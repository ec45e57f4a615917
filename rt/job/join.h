// --join: the job that makes one video of the parts.
#ifndef VPI_RT_JOB_JOIN_H
#define VPI_RT_JOB_JOIN_H

#include "rt/job/job.h"

// The files are the output, the input, and one part or more.
JobStatus join_run(const JobOptions *options, const JobConsole *console);

#endif
