// One traversal over the frames of a clock. Each of several workers takes the next frame and computes it
// through all the recipes, so frames overlap. Workers take turns, in frame order, only where a recipe carries
// variables and where results leave.
#ifndef VPI_RT_CLIP_TRAVERSAL_H
#define VPI_RT_CLIP_TRAVERSAL_H

#include "rt/clip/selection.h"

typedef struct StreamCursor StreamCursor;
typedef struct StreamState StreamState;

typedef struct {
    const Run *run;
    const Stream *root;
    void *feed;   // of the root's clip, if it has one
    Spool *spool; // that its frames come through, in a program that pulls frames
    Head *head;
    FrameSelection wanted;    // earlier frames may be computed for their history
    int64_t count;            // after CLIP_END; see spool_take
    Checkpoints *checkpoints; // that it starts from and adds to, or NULL
    int64_t exact;            // the first frame whose variables are those of a whole run
    bool quiet;               // leaves the recipes' prints to another traversal
    pthread_mutex_t reading, lock;
    pthread_cond_t changed;
    int64_t next_ordinal, next_index;
    bool exhausted;
    int64_t turn; // the ordinal of the frame whose results may leave
    bool failed;
    StreamCursor *cursors;
} Traversal;

struct Worker {
    Traversal *traversal;
    Task *task;
    int64_t ordinal;
    FrameTime time;
    void *packed;
    Spooled *spooled; // that has it, if a spool does
    Spool *spool;     // that one
    StreamState *states;
    // Where a frame's conversions are stages of its blocks' pipelines.
    RowConversion *row_conversion;
    Shape shape; // of the planes that it fills
    Tags tags;
    const Stream *direct; // the port that only `sink` takes, or NULL
    Sink *sink;
    void *product;   // what the sink made of it, for the worker's driver to take
    int64_t awaited; // one more than the latest ordinal for which it has waited for its turn
};

// A traversal has all frames, or those that the run asks for. The first of the latter has the run's
// checkpoints.
typedef enum { TRAVERSAL_WHOLE, TRAVERSAL_SELECTED, TRAVERSAL_FIRST_SELECTED } TraversalKind;

// Close it also after a failure.
bool traversal_open(Traversal *traversal, Task *task, const Stream *root, TraversalKind kind);
// A quiet one that starts at this frame, in a program that pulls frames.
bool traversal_open_at(Traversal *traversal, Task *task, const Stream *root, int64_t number);

// With `whole`, the recipes keep their variables for a JOIN.
void traversal_close(Traversal *traversal, bool whole);
// Stops the workers that wait.
void traversal_fail(Traversal *traversal);

// Moves the worker to the next frame, whose time is then known, without computing it.
ClipStatus worker_advance(Worker *worker);
// Computes this frame of a stream on the traversal's clock; the frame is borrowed until the worker advances.
// A recipe is only run, and `frame` may then be NULL.
bool worker_compute(Worker *worker, Stream *stream, Frame *frame);
// Forgets what has been computed of the frame, after a GPU has failed. False if it cannot be computed again.
bool worker_rewind(Worker *worker);
// Makes `packed` the clip's frame that an edit's frame was picked from, if there is one. False after a
// failure.
bool worker_find_origin(Worker *worker);
// False when the traversal has failed at an earlier frame.
bool worker_await_turn(Worker *worker);
void worker_end_turn(Worker *worker);
void worker_close(Worker *worker);

Flow worker_take(Machine *machine, const Instr *take);
// The carried variables of a recipe after a whole traversal, or NULL.
const Scalar *recipe_final(Stream *recipe);

#endif
