// What the files of the evaluator share.
#ifndef VPI_RT_EVAL_MACHINE_H
#define VPI_RT_EVAL_MACHINE_H

#include "rt/clip/spool.h"
#include "rt/eval/run.h"

typedef struct Worker Worker;
typedef struct Machine Machine;
typedef struct Stream Stream;

// The strings that variables have been given, each stored once. The threads of a run share them.
typedef struct {
    pthread_mutex_t lock;
    void *root;
    size_t bytes;
} KeptStrings;

// What a run keeps of the streams whose frames are pulled; see pull.h.
typedef struct FrameCache FrameCache;
typedef struct {
    pthread_mutex_t lock;
    FrameCache *first;
    Budget budget;
} FrameCaches;

// One thread of a run.
typedef struct {
    const Run *run;
    Accessor accessor;
    Fault fault;
    Text printed;
    Text *rows;     // for each output, or NULL before the first; they leave with what is printed
    size_t waiting; // bytes in all of those
    KeptStrings *kept;
    FrameCaches *caches;
    double flushed;
    Worker *worker; // when it works on frames beside other threads, and must wait for its turn to print
} Task;

// The variables and values of the program's top level, or of one frame block for one frame at a time.
struct Machine {
    Caller caller; // first, as the scheduler passes its address back
    Task *task;
    const Program *program;
    Worker *worker; // whose frame this is; NULL at the top level
    Stream *recipe; // that it runs; NULL at the top level
    int until;      // the OFFER at which it stops, or 0
    Frame offered;  // by that
    bool dropped;
    bool traversed; // it has made a traversal over some clock
    bool prints;    // prints and outputs take place
    int given_count;
    Scalar *given; // buffers and streams, by port and plane
    IrType *given_types;
    Tags *given_tags; // by port
    Text *strings;    // by slot
};

typedef enum { FLOW_ON, FLOW_EXIT, FLOW_FAULT } Flow;

// machine.c
void task_start(Task *task, const Run *run, KeptStrings *kept, FrameCaches *caches);
void task_end(Task *task);
// Records a fault of the script's, and returns FLOW_FAULT.
Flow task_fault(Task *task, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
Flow fault_never_made(Machine *machine, const Instr *instr, const Var *var);
// Says where the script asked, unless a fault in another frame block has its own place.
Flow fault_at(Machine *machine, const Instr *instr);
bool task_flush(Task *task);
// Forgets what has been printed since that.
void task_take_back(Task *task);
// Shares what `from` has in the variables of `live`, and all its values; with no `from`, everything is zero.
Machine *machine_create(Task *task, const Machine *from, const uint64_t *live);
void machine_destroy(Machine *machine);
void machine_forget_given(Machine *machine);
// Counted values get or lose a reference; other values pass through.
Scalar held_share(IrType type, Scalar value);
void held_release(IrType type, Scalar value);
// Takes the reference.
void machine_set(Machine *machine, const Var *var, Scalar value);

// eval.c: runs from `first` up to `end`, which is NULL for the region's end.
Flow eval_range(Machine *machine, const Instr *first, const Instr *end);
// To the region's end. The caller then calls scheduler_finish.
Flow eval_queued(Machine *machine, const Instr *first);
// The GPU may still be at work afterwards.
Flow eval_deferred(Machine *machine, const Instr *defer);

// words.c
Flow words_print(Machine *machine, const Instr *print);
Flow words_result(Machine *machine, const Instr *result, const Scalar *parts);
Flow words_fail(Machine *machine, const Instr *fail);
Flow words_draw(Machine *machine, const Instr *text);

// strings.c
Flow strings_format(Machine *machine, const Instr *format);
void strings_free(KeptStrings *kept);

// lines.c
Flow lines_scan(Machine *machine, const Instr *scan);

#endif
