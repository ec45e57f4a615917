// Dispatches whole frames to the CPU and the GPUs. Any thread may call.
#ifndef VPI_RT_SCHEDULE_DISPATCHER_H
#define VPI_RT_SCHEDULE_DISPATCHER_H

#include "rt/schedule/placement.h"

typedef struct Dispatcher Dispatcher;

// NULL when memory runs out.
Dispatcher *dispatcher_create(const Engine *engine);
void dispatcher_destroy(Dispatcher *dispatcher);
// The rest are those of scheduler.h.
void dispatcher_note_gpu_failure(Dispatcher *dispatcher);
int dispatcher_workers(const Dispatcher *dispatcher, FramePlan plan, int usual);
void dispatcher_acquire(Dispatcher *dispatcher, FramePlan plan, int usual, Accessor *accessor);
void dispatcher_release(Dispatcher *dispatcher, const Accessor *accessor);
void dispatcher_report(Dispatcher *dispatcher, Text *out);

#endif
