// vpi --plugin frei0r
#ifndef VPI_SRC_FREI0R_MAKE_H
#define VPI_SRC_FREI0R_MAKE_H

#include "rt/job/job.h"

// The one file is the plug-in.
JobStatus frei0r_make(const JobOptions *options, const JobConsole *console);

#endif
