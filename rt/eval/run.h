// One run of a prepared program. The evaluator does everything that has no kernel.
#ifndef VPI_RT_EVAL_RUN_H
#define VPI_RT_EVAL_RUN_H

#include "rt/eval/inlet.h"
#include "rt/eval/outlet.h"

typedef struct {
    Span span; // its source is NULL when the fault is not the script's
    Error error;
} Fault;

typedef struct {
    const Program *program;
    const Engine *engine;
    Scheduler *scheduler;
    Inlet **inputs;  // loaded
    Outlet *outputs; // open, except those that take a stream's frames
    int64_t first_frame, end_frame;
    bool silent; // prints and writes nothing
    void *context;
    // One thread at a time calls these. `print` takes whole lines.
    bool (*print)(void *context, const char *text, size_t length, Error *error);
    void (*progress)(void *context, int64_t done, int64_t total);
} Run;

// False after a fault, or when the engine's `stop` was set.
bool run_program(const Run *run, Fault *fault);

#endif
