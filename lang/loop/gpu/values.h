// Builds a thread's nodes. Scalars know their range, and so whether 32 bits hold them.
#ifndef VPI_LANG_LOOP_GPU_VALUES_H
#define VPI_LANG_LOOP_GPU_VALUES_H

#include "lang/loop/gpu/thread.h"

Range thread_range(const Node *node);
Node *thread_int(Thread *t, int64_t value);
Node *thread_op(Thread *t, Op op, Node *a, Node *b);
Node *thread_select(Thread *t, Node *condition, Node *yes, Node *no);
Node *thread_pure(Thread *t, Op op, Node *a, Node *b, Node *c);
// For positions and offsets, which fit an int wherever they are used.
Node *thread_index(Thread *t, Op op, Node *a, Node *b);
Node *thread_plus(Thread *t, Node *position, int64_t shift);
// The value, which in the present body is known to lie in the range.
Node *thread_assume(Thread *t, Node *value, Range range);
Node *thread_name(Thread *t, IrType type, Range range, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
// A name for an int that is not negative.
Node *thread_natural(Thread *t, const char *text);
Node *thread_pointer(Thread *t, CellType cell, bool constant, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
Node *thread_variable(Thread *t, Node *first_value, Range range);
Node *thread_get(Thread *t, Node *variable);
// Calls a function of lang/prelude/cuda with the `args` of `model`. A `fixed` one reads memory that stays the
// same, and one that is done has effects, or gives another result each time.
typedef enum { CALL_PURE, CALL_FIXED, CALL_DONE } CallKind;
Node *thread_call(Thread *t, CallKind kind, Node model);
// What another thread of the warp holds: that of a lane with "from", or of one so many on with "later".
Node *thread_shuffle(Thread *t, const char *name, Node *value, Node *lane);
Node *thread_array(Thread *t, CellType cell, int cells, bool in_block);
// Where the cells stay the same throughout the present body, equal loads are `shared`.
Node *thread_load(Thread *t, Node *guard, Node *cells, Node *index, Range range, bool shared);
void thread_store(Thread *t, Node *guard, Node *cells, Node *index, Node *value);
void thread_atomic(Thread *t, Op fold, Node *guard, Node *cells, Node *index, Node *value);
void thread_barrier(Thread *t);
// Opens a counted loop, and returns its counter. `unroll` is left to the compiler when it is 0.
typedef struct {
    Node *from, *limit, *step;
    int unroll;
    double trips; // a guess
} Counting;
Node *thread_open_for(Thread *t, Counting counting);
// A number as the bits of a Scalar, and back.
Node *thread_to_bits(Thread *t, Node *value);
Node *thread_from_bits(Thread *t, IrType type, Node *bits);
// Its place in its warp.
Node *thread_lane(Thread *t);

#endif
