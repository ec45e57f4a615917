// Where a job's time goes, for --stats and --trace. Any thread may add; a NULL ledger ignores everything.
#ifndef VPI_RT_LEDGER_H
#define VPI_RT_LEDGER_H

#include "lang/base/text.h"
#include "rt/error.h"

typedef struct Ledger Ledger;

// With a `trace` path, each entry is also written there, in the JSON that Perfetto opens.
Ledger *ledger_create(const char *trace, Error *error);
// The time from `start` (by thread_clock) until now. `place` is static text; `bytes` may be 0.
void ledger_add(Ledger *ledger, const char *place, const char *what, double start, size_t bytes);
void ledger_add_span(Ledger *ledger, const char *place, const char *what, double start, double end,
                     size_t bytes);
void ledger_report(Ledger *ledger, Text *out);
// Completes the trace, and frees the ledger whatever the result.
bool ledger_close(Ledger *ledger, Error *error);

#endif
