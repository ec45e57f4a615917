// One pass over the frames of a clock. Each of several lanes takes the next frame and computes it through all
// the recipes, so frames overlap. Lanes take turns, in frame order, only where a recipe carries variables and
// where results leave.
#ifndef VPI_RT_EVAL_PASS_H
#define VPI_RT_EVAL_PASS_H

#include "rt/eval/machine.h"

typedef struct Cursor Cursor;
typedef struct View View;

typedef struct {
    const Run *run;
    const Stream *root;
    void *feed;   // of the root's clip, if it has one
    Spool *spool; // that its frames come through, in a program that pulls frames
    Head *head;
    _Atomic int64_t first; // the frames wanted; earlier ones may be computed for their history
    int64_t end;
    double from, to;          // the same in seconds, where they are yet to be met in a pipe; otherwise NAN
    int64_t count;            // after CLIP_END; see spool_take
    Checkpoints *checkpoints; // that it starts from and adds to, or NULL
    int64_t exact;            // the first frame whose variables are those of a whole run
    bool quiet;               // leaves the recipes' prints to another pass
    pthread_mutex_t reading, lock;
    pthread_cond_t changed;
    int64_t next_ordinal, next_index;
    bool exhausted;
    int64_t turn; // the ordinal of the frame whose results may leave
    bool failed;
    Cursor *cursors;
} Pass;

struct Lane {
    Pass *pass;
    Strand *strand;
    int64_t ordinal;
    FrameTime time;
    void *packed;
    Spooled *spooled; // that has it, if a spool does
    Spool *spool;     // that one
    View *views;
    // Where a frame's conversions are stages of its blocks' pipelines.
    RowConversion *unpacking;
    Shape shape; // of the planes that it fills
    Tags tags;
    const Stream *direct; // the port that only `sink` takes, or NULL
    Sink *sink;
    void *product;   // what the sink made of it, for the lane's driver to take
    int64_t awaited; // one more than the latest ordinal for which it has waited for its turn
};

// A pass has all frames, or those that the run asks for. The first of the latter has the run's checkpoints.
typedef enum { PASS_WHOLE, PASS_SELECTED, PASS_FIRST_SELECTED } PassKind;

// Close it also after a failure.
bool pass_open(Pass *pass, Strand *strand, const Stream *root, PassKind kind);
// A quiet one that starts at this frame, in a program that pulls frames.
bool pass_open_at(Pass *pass, Strand *strand, const Stream *root, int64_t number);

// With `whole`, the recipes keep their variables for a JOIN.
void pass_close(Pass *pass, bool whole);
// Stops the lanes that wait.
void pass_fail(Pass *pass);

// Moves the lane to the next frame, whose time is then known, without computing it.
ClipStatus lane_advance(Lane *lane);
// Computes this frame of a stream on the pass's clock; the frame is borrowed until the lane advances. A
// recipe is only run, and `frame` may then be NULL.
bool lane_compute(Lane *lane, Stream *stream, Frame *frame);
// Forgets what has been computed of the frame, after a GPU has failed. False if it cannot be computed again.
bool lane_rewind(Lane *lane);
// Whether conversions may be stages. On a GPU they are kernels of their own.
bool lane_fuses(const Lane *lane);
// Makes `packed` the clip's frame that an edit's frame was picked from, if there is one. False after a
// failure.
bool lane_find_origin(Lane *lane);
// False when the pass has failed at an earlier frame.
bool lane_await_turn(Lane *lane);
void lane_end_turn(Lane *lane);
void lane_close(Lane *lane);

FrameTime lane_time(const Lane *lane);
Flow lane_take(Machine *machine, const Instr *take);
// The carried variables of a recipe after a whole pass, or NULL.
const Scalar *recipe_final(Stream *recipe);

#endif
