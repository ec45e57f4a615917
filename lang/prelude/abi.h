// What the runtime and a kernel pass to each other. Generated code starts with this text, so it has no
// #include.
#ifndef VPI_LANG_PRELUDE_ABI_H
#define VPI_LANG_PRELUDE_ABI_H

typedef union {
    long long i;
    float f;
    double d;
    void *p;
    const char *s;
} Scalar;

// What an index outside a buffer reads.
enum { BORDER_CLAMP, BORDER_MIRROR, BORDER_WRAP, BORDER_CONSTANT };

// A rectangle of iterations for one CPU thread. A row numbers all of a block's dimensions but the first.
typedef struct Chunk {
    long long left, right, top, bottom;
    Scalar *results; // in and out: a value and a "was set" flag for each variable that leaves the kernel
    char *scratch;   // this thread's private arrays
    // Room for one more event's record, or NULL when the kernel must return.
    Scalar *(*record)(struct Chunk *chunk);
    const volatile int *stop;
    int in_order;     // iterations must not be interleaved
    int exit;         // from 1: which way out of the loop was taken
    long long beyond; // not 0 once a cell was larger than the code speculated; see lang/loop/size_class.h
} Chunk;

// For a number below 2^31, the quotient is 2 * number * factor >> 32 >> shift.
typedef struct {
    unsigned factor, shift;
} Divisor;

// A GPU launch: `groups` groups of neighbouring iterations, one for each thread.
typedef struct {
    long long first, end; // rows; in a block of one dimension, iterations
    int groups, groups_in_row, groups_in_set;
    int rows;          // in a group
    Divisor counts[3]; // by groups_in_row, and by the block's second and third counts
    Scalar *results;   // as in a Chunk, for each warp's groups
    char *scratch;
    long long scratch_bytes; // for each thread
    Scalar *events;          // a count, then records that start with their group
    long long event_room;
    const volatile int *stop;
    const Scalar *far_slots; // the arguments, when there are too many to follow this struct
} Grid;

// Each thread merges GRID_MERGE_RUN neighbouring results, and each warp those of its threads.
typedef struct {
    const Scalar *from;
    Scalar *to;
    long long count;
} GridMerge;

enum { GRID_WARP = 32, GRID_MERGE_RUN = 32, GRID_NEAR_SLOTS = 480, GRID_SHARED_CELLS = 2048 };

#endif
