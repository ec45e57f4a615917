// How long a job waits, at its end, for a compilation that it would otherwise abandon.
//
// Usually not at all. But a job that always ends before the compiler would never leave optimised code in the
// cache, so the time that abandoned attempts ran on libtcc is added up there. Once it would have paid for the
// compilation, one job waits. No compiler outlives vpi.
#ifndef VPI_RT_JIT_GRACE_H
#define VPI_RT_JIT_GRACE_H

// In seconds.
double grace_period(const char *text);
// The compilation was stopped after the job had run `ran` seconds without it, and then waited `waited`.
void grace_note_abandoned(const char *text, double ran, double waited);

#endif
