// Reporting a failure to the library's caller.
#ifndef VPI_RT_API_ERROR_H
#define VPI_RT_API_ERROR_H

#include "lang/compile.h"
#include "rt/api/vplang.h"
#include "rt/eval/run.h"

// Each returns the status that it reports.
vplang_status fail_with(vplang_error **error, vplang_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
vplang_status fail_for_memory(vplang_error **error);
// Takes the failure.
vplang_status fail_as(vplang_error **error, vplang_error *failure);
vplang_status fail_with_fault(vplang_error **error, const Fault *fault);
vplang_status fail_with_script(vplang_error **error, const Script *script);

#endif
