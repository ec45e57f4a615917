// One run of a prepared program. The evaluator does everything that has no kernel.
#ifndef VPI_RT_EVAL_RUN_H
#define VPI_RT_EVAL_RUN_H

#include "lang/base/encoding.h"
#include "rt/clip/checkpoints.h"
#include "rt/eval/ports.h"

typedef struct {
    Span span; // its source is NULL when the fault is not the script's
    Error error;
} Fault;

// The text that a module reads its ticks from. Set `read`, and zero the rest.
typedef struct {
    // Waits for some bytes; a count of 0 is the end. False after a failure, or once `*stop` is set.
    bool (*read)(void *bytes, size_t room, size_t *count, const atomic_int *stop, Error *error);
    TextDecoder decoder;
    char bytes[1 << 16], text[TEXT_DECODER_GROWTH << 16];
    size_t undecoded, at, count;
    int64_t lines_passed;
    bool begun, ended;
} TickText;

// What the library's clients may choose about a run.
typedef struct {
    // Unless NULL, in place of the run's `result`: adds the result's line, if it has one, to what its frame
    // has printed. So it keeps its place among those lines, and its thread need not wait for its turn.
    void (*result_line)(const Port *type, const Scalar *parts, Text *out);
    // Unless NULL, `monitor` gets each frame of `monitored` after the outputs that were made from it.
    Sink *monitor;
    Clip *monitored;
    Checkpoints *checkpoints; // for its first traversal; may be NULL
    TickText *lines;
    float mouse[4]; // MOUSE; with `in_order`, a sink may change it between frames
    int64_t first_frame, end_frame;
    double from_seconds, to_seconds; // only the frames with from <= time < to; NAN when not given
    int shard, shard_count; // of a stream whose length only the run can tell: a part of those frames, from 1
    int64_t endless_stop;   // unless 0, an endless stream has only so many frames
    int64_t cache_bytes;    // for frames that are read out of order; 0 for the default
    bool silent;            // prints and writes nothing
    bool must_end;          // an endless stream is a fault, unless the range of frames has an end
    bool in_order;          // a frame is finished before the next is begun
    void *context;
    // One thread at a time calls these. `print` takes whole lines, and `progress` follows a frame's outputs;
    // it may be NULL.
    bool (*print)(void *context, const char *text, size_t length, Error *error);
    void (*progress)(void *context, int64_t done, int64_t total);
} RunOptions;

typedef struct {
    const Program *program;
    const Engine *engine;
    Scheduler *scheduler;
    const Input **inputs; // and then the parameters
    const bool *idle; // by 4 * input + plane: only a redirection gets it, so it need not be filled; or NULL
    Sink **outputs;   // by port
    // Takes the parts of a result, before its cells if it has any. Calls come in frame order.
    bool (*result)(void *receiver, int index, const Scalar *parts, FrameTime time, Error *error);
    void *receiver;
    FrameTime time;    // outside any frame block
    bool whole_totals; // the range of frames is only for the traversals that give streams
    RunOptions options;
} Run;

// False after a fault, or when the engine's `stop` was set.
bool run_program(const Run *run, Fault *fault);

#endif
