#include "rt/schedule/events.h"

#include <stdlib.h>

Scalar *log_append(EventLog *log, size_t size) {
    if (log->count + size > log->capacity) {
        size_t capacity = 2 * (log->count + size) + 256;
        Scalar *records = realloc(log->records, capacity * sizeof *records);
        if (!records) return log->failed = true, NULL;
        log->records = records;
        log->capacity = capacity;
    }
    log->count += size;
    return log->records + log->count - size;
}

bool event_replay(Caller *caller, const Kernel *kernel, const Scalar *record) {
    const Instr *defer = kernel->events.items[record[0].i];
    for (int k = 0; k < defer->count; k++) caller->values[defer->args[k]->id] = record[1 + k];
    bool outer = caller->replaying;
    caller->replaying = true;
    bool going = caller->replay(caller, defer);
    caller->replaying = outer;
    return going;
}

bool log_replay(const Launch *launch, EventLog *log) {
    bool going = true;
    for (size_t at = 0; going && at < log->count; at += (size_t)launch->kernel->record_size)
        going = event_replay(launch->caller, launch->kernel, log->records + at);
    log->count = 0;
    return going && (!log->failed || error_set(launch->caller->accessor->error,
                                               "out of memory for what a block prints, draws or appends"));
}
