// Which small histograms a CPU counts in several copies. Both need the ranges of intervals_find.
#ifndef VPI_LANG_LOOP_SCALAR_HISTOGRAMS_H
#define VPI_LANG_LOOP_SCALAR_HISTOGRAMS_H

#include "lang/ir/kernel.h"

// The cells that a small histogram's indexes can reach; 0 for any other use.
int histogram_cells(const Use *use);
bool histograms_take_copies(const Kernel *kernel);

#endif
