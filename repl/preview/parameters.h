// Between the parameters of a script's `main` and a preview's controls.
#ifndef VPI_REPL_PREVIEW_PARAMETERS_H
#define VPI_REPL_PREVIEW_PARAMETERS_H

#include "repl/preview/controls.h"
#include "rt/api/host.h"

// Makes a control of each one whose value is a constant, and prepares the instance to read them as it runs.
// The script is lowered. The caller frees the items, also after a failure.
bool parameters_find(const Script *script, vplang_instance *instance, Controls *controls,
                     vplang_error **failure, Error *error);
// `values` has one for each control. Prepares the instance again.
bool parameters_set(const Script *script, vplang_instance *instance, const Controls *controls,
                    const ControlValue *values, vplang_error **failure, Error *error);

#endif
