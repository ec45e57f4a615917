// What the files of the GPU's scheduler share. They build the nest of one thread, with its iterations
// unrolled. Equal values are built once, so iterations that read the same cell share the load and all that
// follows from it; and what nothing uses is swept away.
#ifndef VPI_LANG_LOOP_GPU_THREAD_H
#define VPI_LANG_LOOP_GPU_THREAD_H

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/gpu/schedule.h"

// The nodes for one run of a region: of the instructions that are numbered from `first` up to `end`. Others,
// and those that it lacks, are its outer trip's.
typedef struct Trip {
    const struct Trip *outer;
    int first, end;
    bool interior; // its indexes need no border rule
    int lane;      // in a strip of windows
    Node *nodes[];
} Trip;

typedef struct {
    Node *node;       // a variable, a number that is only read, or a buffer's cells
    Node *strides[4]; // from 1
    Node *flag;       // of a result: that it was set
} VarNodes;

typedef struct {
    const Kernel *kernel;
    Nest *nest;
    GpuSchedule *schedule;
    int count;           // of the kernel's numbered values
    const int8_t *parts; // by number: the part of each store
    int part;            // whose stores are being made, or EVERY_PART
    VarNodes *places;    // by use
    Trip *inputs;
    Node *group, *live;            // the group's number, and whether the launch has it
    Node *first, *row, *rows_left; // its corner, and the launch's rows from there on
    Node *part_number;             // of the group
    Node *done, *ticks;            // the scope round the group, and the trips since it asked whether to stop
    Node *member, *slot;           // a team's place in its warp, and a thread's in its team
    int team;                      // threads in a team, or 1
    Node **window_sums;            // by the number of an inner block
} Thread;

enum { EVERY_PART = -1 };
// For the cost model: what reaching global memory is worth in instructions, and how often the interior's code
// runs and the border's.
enum { LOAD_COST = 4, STORE_COST = 4 };
#define OFTEN_INSIDE 0.9
#define OFTEN_AT_BORDER 0.1

// values.c. Scalars know their range, and so whether 32 bits hold them.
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
// Calls a function of lang/emit/cuda with the `args` of `model`. A `fixed` one reads memory that stays the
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
Node *thread_pack(Thread *t, Node *value);
Node *thread_unpack(Thread *t, IrType type, Node *bits);

// statements.c
Trip *trip_of_kernel(Thread *t, const Trip *outer, bool interior);
Trip *trip_of_loop(Thread *t, const Trip *outer, const Instr *block);
Node *trip_value(Thread *t, const Trip *trip, const Instr *value);
static inline Node **trip_entry(Trip *trip, const Instr *value) {
    return &trip->nodes[number_of(value) - trip->first];
}
// Does nothing for a value that the trip has been given.
void lower_instr(Thread *t, Trip *trip, const Instr *instr);
void lower_region(Thread *t, Trip *trip, const Region *region);
Node *lower_offset(Thread *t, const Trip *trip, const Instr *access);
// The value of a STORE or an UPDATE, as a cell holds it.
Node *lower_cell_value(Thread *t, const Trip *trip, const Instr *store);
void lower_fold(Thread *t, const Var *var, Op fold, Node *value);

// grid.c
void grid_build(Thread *t, void (*run_group)(Thread *t));
// One of the block's counts, as an int.
Node *grid_count(Thread *t, int dimension);
Node *grid_lane(Thread *t);
// Gives the trip the block's first counter, and the others from the number of a row.
void grid_place(Thread *t, Trip *trip, Node *column, Node *row);
// The counter's value where there are at least `room` more from it on.
Node *grid_counter(Thread *t, int dimension, Node *value, int room);
// Whether a rectangle is in the kernel's interior; 1 if it has none.
Node *grid_is_interior(Thread *t, Node *left, Node *right, Node *top, Node *bottom);
// Runs `body` for each part, in the groups that have it.
void grid_each_part(Thread *t, void (*body)(Thread *t, void *context), void *context);

// results.c
void results_start_group(Thread *t);
void results_end_group(Thread *t);
void results_build_merge(Thread *t);

// parts.c: fills `parts` by number, and returns how many there are.
int parts_find(Arena *arena, const Kernel *kernel, int count, int8_t *parts);

// loops.c. Marks, by number, what the trips of a loop or a thread's rows can do before the first has run, and
// returns how many loads that is; -1 if their order matters.
int early_find(const Kernel *kernel, const Region *body, bool *early);
// False, with nothing built, for a loop whose loads are best left where they are.
bool loop_ahead(Thread *t, Trip *trip, const Instr *block);
// The threads that could run each iteration together, or 1.
int teams_size(const Thread *t);
void teams_run(Thread *t);

bool columns_fold_in_warps(const Kernel *kernel);
void columns_run(Thread *t);

// halos.c: false for a kernel that has no NEIGHBOUR, or that cannot run in phases with this tile.
bool halos_fit(const Thread *t, Tile tile);
void halos_run(Thread *t);

// words.c. The rows apart that the kernel reads from one plane; 0 if a thread can only run one row, and -1 if
// the kernel gains nothing by words.
int words_reach(const Thread *t);
void words_run(Thread *t);

// pairs.c. `pairs` has, by number, the words for two columns; NULL where a value has none.
Node *pair_of_instr(Thread *t, const Trip *row, Node *const *pairs, const Instr *instr);
Node *word_op(Thread *t, VectorOp op, Node *a, Node *b);
Node *word_permute(Thread *t, Node *low, Node *high, Node *choice);

// windows.c
enum { WINDOWS_IN_STRIP = 8 }; // VP_STRIP in sums_gpu.h
bool windows_sum(Thread *t, Trip *trip, const Instr *block);
void windows_run(Thread *t);

// cost.c: sweeps the schedule's nests, and measures them.
void cost_measure(GpuSchedule *schedule);

#endif
