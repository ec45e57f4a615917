// The part of a launch that CPU threads run.
#ifndef VPI_RT_SCHEDULE_CPU_PART_H
#define VPI_RT_SCHEDULE_CPU_PART_H

#include "rt/schedule/events.h"

// From `position` to the end.
typedef struct {
    int64_t position;
    bool beside_gpu; // the GPU runs the iterations before it at the same time, so all effects wait for
                     // cpu_conclude
    Scalar *results;
    EventLog log;
    int64_t rows_apart; // if not 0, items of this many rows scatter to other cells than the next but one
    Allocation *copies; // of scatter buffers, by thread and use
    int threads;
} CpuPart;

// Seconds of one thread for one iteration: as measured, or else a guess.
double cpu_pace(const KernelCode *code, bool optimised);
void cpu_note_pace(KernelCode *code, bool optimised, double pace);
// Counts time in libtcc's code, enough of which starts the system compiler.
void cpu_ran_slowly(KernelCode *code, JitCode *jit, double seconds);
bool cpu_prepare(const Launch *launch, const CpuPart *part);
// May stop early, at the start of a row, when the GPU should take the rest.
bool cpu_run(Launch *launch, CpuPart *part);
// Frees the part; with `keep`, its effects take place first.
bool cpu_conclude(Launch *launch, CpuPart *part, bool keep);

#endif
