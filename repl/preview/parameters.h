// Between the parameters of a script's `main` and a preview's dials.
#ifndef VPI_REPL_PREVIEW_PARAMETERS_H
#define VPI_REPL_PREVIEW_PARAMETERS_H

#include "repl/preview/dials.h"
#include "rt/api/host.h"

// Makes a dial of each one whose value is a constant, and prepares the instance to read them as it runs. The
// script is lowered. The caller frees the items, also after a failure.
bool parameters_find(const Script *script, vplang_instance *instance, Dials *dials, vplang_error **failure,
                     Error *error);
// `values` has one for each dial. Prepares the instance again.
bool parameters_set(const Script *script, vplang_instance *instance, const Dials *dials,
                    const DialValue *values, vplang_error **failure, Error *error);

#endif
