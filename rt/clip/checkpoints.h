// The variables that a program's frame blocks carry, as they were before some frames, so that a later run
// that starts at another frame need not compute all earlier ones. It keeps the last few, and evenly spaced
// others.
#ifndef VPI_RT_CLIP_CHECKPOINTS_H
#define VPI_RT_CLIP_CHECKPOINTS_H

#include "lang/ir/ir.h"

// For the runs of one program, one at a time. It must go before their context does.
typedef struct Checkpoints Checkpoints;

// NULL when memory runs out, which as a run's checkpoints means none.
Checkpoints *checkpoints_create(void);
void checkpoints_destroy(Checkpoints *checkpoints);
// For when the program or its values change, and its variables are to start again.
void checkpoints_clear(Checkpoints *checkpoints);

// The next three let the variables go on instead.
void checkpoints_forget_after(Checkpoints *checkpoints, int64_t frame);
// Gives empty checkpoints, of `program`, the latest up to this frame of those of another program, which may
// be running. Variables are matched by name, and new ones start as the script says. Nothing is given if one
// has another type.
void checkpoints_inherit(Checkpoints *checkpoints, const Program *program, Checkpoints *from, int64_t frame);
// Whether the latest run has found an image or an array to start with another size than its checkpoint's did.
// It has then restored nothing, so its frames are wrong, and it adds no checkpoint.
bool checkpoints_misfit(Checkpoints *checkpoints);

bool checkpoints_suit(const Program *program);
// The latest frame up to this one that a traversal can start at, or 0. It lasts until the next call.
int64_t checkpoints_resume(Checkpoints *checkpoints, int64_t frame);

// The rest is for the evaluator, on any thread.
// Replaces `carried` by what the frame block had then, if anything.
void checkpoints_restore(Checkpoints *checkpoints, const Instr *frames, Scalar *carried);
// What the block carries into the frame. It counts once all blocks have given theirs, and the frame is
// sealed.
void checkpoints_keep(Checkpoints *checkpoints, int64_t frame, const Instr *frames, const Scalar *carried);
void checkpoints_seal(Checkpoints *checkpoints, int64_t frame);

#endif
