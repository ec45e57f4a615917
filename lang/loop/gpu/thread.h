// The state of the GPU's scheduler, which builds the nest of one thread, with its iterations unrolled. Equal
// values are built once, so iterations that read the same cell share the load and all that follows from it;
// and what nothing uses is swept away.
#ifndef VPI_LANG_LOOP_GPU_THREAD_H
#define VPI_LANG_LOOP_GPU_THREAD_H

#include "lang/loop/gpu/schedule.h"

// The nodes for one run of a region: of the instructions that are numbered from `first` up to `end`. Others,
// and those that it lacks, are its outer iteration's.
typedef struct Iteration {
    const Kernel *kernel;
    const struct Iteration *outer;
    int first, end;
    bool interior; // its indexes need no border rule
    int window;    // its place in a strip of them
    Node *nodes[];
} Iteration;

typedef struct {
    Node *node;       // a variable, a number that is only read, or a buffer's cells
    Node *strides[4]; // from 1
    Node *flag;       // of a result: that it was set
    Node *stored;     // a variable that takes the buffer's stores, or NULL
} VarNodes;

typedef struct {
    const Kernel *kernel;
    Nest *nest;
    GpuSchedule *schedule;
    const YuvFusion *fusion;
    int count;                  // of the kernel's numbered values
    const int8_t *set_of_store; // by number
    int store_set;              // whose stores are being made, or EVERY_SET
    VarNodes *places;           // by use
    Iteration *inputs;
    Node *group, *live;            // the group's number, and whether the launch has it
    Node *first, *row, *rows_left; // its corner, and the launch's rows from there on
    Node *set_number;              // of the group
    Node *done, *ticks;            // the scope round the group, and the trips since it asked whether to stop
    Node *team_number, *member;    // a team's place in its warp, and a thread's in its team
    int team;                      // threads in a team, or 1
    Node **window_sums;            // by the number of an inner block
} Thread;

enum { EVERY_SET = -1 };
// For the cost model: what reaching global memory is worth in instructions, and how often the interior's code
// runs and the border's.
enum { LOAD_COST = 4, STORE_COST = 4 };
#define OFTEN_INSIDE 0.9
#define OFTEN_AT_BORDER 0.1

#endif
