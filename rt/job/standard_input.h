// Standard input, for a module that reads lines.
#ifndef VPI_RT_JOB_STANDARD_INPUT_H
#define VPI_RT_JOB_STANDARD_INPUT_H

#include "rt/api/host.h"

// A process has one, for all of its jobs.
TickText *standard_input_lines(void);

#endif
