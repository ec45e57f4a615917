// Where a job's time goes, for --stats and --trace. Any thread may add; a NULL profiler ignores everything.
#ifndef VPI_RT_PROFILER_H
#define VPI_RT_PROFILER_H

#include "lang/base/text.h"
#include "rt/error.h"

typedef struct Profiler Profiler;

// With a `trace` path, each entry is also written there, in the JSON that Perfetto opens.
Profiler *profiler_create(const char *trace, Error *error);
// The time from `start` (by thread_clock) until now. `place` is static text; `bytes` may be 0.
void profiler_add(Profiler *profiler, const char *place, const char *what, double start, size_t bytes);
void profiler_add_span(Profiler *profiler, const char *place, const char *what, double start, double end,
                       size_t bytes);
void profiler_report(Profiler *profiler, Text *out);
// Completes the trace, and frees the profiler whatever the result.
bool profiler_close(Profiler *profiler, Error *error);

#endif
