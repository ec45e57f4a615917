// Keeps the records of deferred work, and hands them to the evaluator.
#ifndef VPI_RT_SCHEDULE_EVENTS_H
#define VPI_RT_SCHEDULE_EVENTS_H

#include "rt/schedule/launch.h"

// Records of deferred work, in order. Zeroed is empty.
typedef struct {
    Scalar *records;
    size_t count, capacity;
    bool failed;
} EventLog;

Scalar *log_append(EventLog *log, size_t size);
bool event_replay(Caller *caller, const Kernel *kernel, const Scalar *record);
// Empties the log.
bool log_replay(const Launch *launch, EventLog *log);

#endif
