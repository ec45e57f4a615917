// What --explain and --emit show of a program that has been prepared with kernels.
#ifndef VPI_RT_JOB_LISTING_H
#define VPI_RT_JOB_LISTING_H

#include "rt/job/job.h"

void listing_write(const Program *program, JobAction action, Text *out);

#endif
