// Streams, and what the evaluator asks of them.
#ifndef VPI_RT_CLIP_STREAM_H
#define VPI_RT_CLIP_STREAM_H

#include "rt/eval/machine.h"

typedef enum { STREAM_CLIP, STREAM_BLANK, STREAM_RECIPE, STREAM_PORT, STREAM_REPEAT, STREAM_EDIT } StreamKind;

// A way to compute frames; it holds none. Counted, and shared between threads.
struct Stream { // NOLINT(clang-analyzer-optin.performance.Padding): grouped by use, and there are few
    StreamKind kind;
    atomic_int references;
    int depth;
    Stream *base;       // a recipe's clock, a port's recipe, or what is repeated
    const Stream *root; // the clip, the blank stream or the edit that gives the clock
    Clip *clip;
    _Atomic int64_t width, height; // of the first frame
    _Atomic Tags tags;             // likewise
    atomic_bool measured;          // those are known
    int64_t length;                // of a root; for a clip, an estimate or 0
    double fps;
    bool ordered; // its frames cannot be computed each on its own
    bool recurs;  // they depend on all earlier ones, by more than history
    // A root that a script has made from others; see edits.c.
    bool retimed;
    Stream *sources[2];   // an edit takes its frames from the first, and from `split` on from the second
    const Stream *behind; // the clip whose tags and tracks it has, or NULL
    int64_t split, *picks;
    bool fills;    // a frame that was dropped gives way to the one before
    double *times; // one more than it has frames; NULL for even ones
    Edit edit;
    int port;
    bool loops, keeps_size;
    // A recipe. The lock guards the last three.
    const Instr *frames;
    const Machine *owner; // where its JOIN runs, if it has one
    Machine *start;
    Stream *probed;     // the recipe of which this one runs only a part, and whose `start` it has
    const Instr *offer; // where that part ends
    pthread_mutex_t lock;
    Scalar *final;   // its carried variables after a whole traversal, or NULL
    int64_t printed; // the frames before this have had their prints
    bool printing;
};

// streams.c
Flow stream_make(Machine *machine, const Instr *instr);
Stream *stream_of_clip(Task *task, Clip *clip);
// The stream that an instruction reads; NULL, with a fault, when it was never made.
Stream *stream_in(Machine *machine, const Instr *instr);
void stream_release(Stream *stream);
// The stream of what a recipe's block is given.
Stream *stream_probe(Task *task, Stream *recipe, const Instr *offer);

// pull.c
Flow pull_fetch(Machine *machine, const Instr *fetch);
void frame_caches_clear(FrameCaches *caches);

// drive.c
Flow stream_join(Machine *machine, const Instr *join);
Flow stream_drain(Machine *machine, const Instr *drain);
// For a program that has no outputs and made no traversal: the monitor still gets its frames.
Flow stream_monitor(Machine *machine);

// facts.c
Flow stream_size(Machine *machine, const Instr *size);
Flow stream_frame_at(Machine *machine, const Instr *instr);

#endif
