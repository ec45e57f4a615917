// The traversals that consume streams.
#include "rt/clip/pull.h"
#include "rt/clip/traversal.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>

// For one device, and for all that frames may be dispatched to.
enum { MOST_USUAL_WORKERS = 6, MOST_WORKERS = 64, SMALL_FRAME = 1 << 18, LARGE_FRAME = 1 << 24 };

// A stream that a traversal computes, and the sink that takes its frames, if any.
typedef struct {
    Stream *stream;
    Sink *output;
} Target;

typedef struct {
    Traversal traversal;
    const Target *targets;
    int count;
    bool outermost;
    int workers; // that one device needs
    Fault fault;
} Drive;

// A worker's frame for one target. It is empty when there is nothing to put.
typedef struct {
    Frame frame;
    void *packed;
} Product;

// A silent run still brings its frames to the host, so that its time is a fair one.
static bool produce(Worker *worker, const Target *target, bool alone, Product *product) {
    const Run *run = worker->traversal->run;
    Sink *sink = target->output;
    Frame frame = {0};
    bool wanted = sink && worker->time.index >= worker->traversal->wanted.first;
    bool direct =
        alone && wanted && !run->options.silent && sink->pack_rows && target->stream->kind == STREAM_PORT;
    worker->direct = direct ? target->stream : NULL, worker->sink = sink;
    bool computed = (!wanted || !sink->pack || worker_find_origin(worker)) &&
                    worker_compute(worker, target->stream, sink ? &frame : NULL);
    product->packed = worker->product, worker->product = NULL;
    if (!computed || !wanted || product->packed || frame.dropped) return computed;
    if (run->options.silent) return frame_to_host(&worker->task->accessor, &frame);
    product->frame = frame;
    return !sink->pack ||
           (product->packed = sink->pack(sink, run->engine, &worker->task->accessor, &frame, worker->packed));
}

static void report_progress(const Drive *drive, const Worker *worker) {
    const Traversal *traversal = &drive->traversal;
    const FrameSelection *wanted = &traversal->wanted;
    int64_t length = traversal->root->length < wanted->end ? traversal->root->length : wanted->end,
            done = worker->time.index + 1 - wanted->first;
    scheduler_tick(traversal->run->scheduler);
    if (done > 0 && !traversal->run->options.silent && traversal->run->options.progress)
        traversal->run->options.progress(
            traversal->run->options.context, done,
            length > wanted->first && !length_is_endless(length) ? length - wanted->first : 0);
}

static bool produce_all(const Drive *drive, Worker *worker, Product *products) {
    for (int k = 0; k < drive->count; k++)
        if (!produce(worker, &drive->targets[k], drive->count == 1, &products[k])) return false;
    return true;
}

static void drop_products(const Drive *drive, Product *products) {
    for (int k = 0; k < drive->count; k++) {
        if (products[k].packed) drive->targets[k].output->drop(products[k].packed);
        products[k] = (Product){0};
    }
}

// A frame whose GPU fails is computed again on another, or on the CPU, unless some of it has left already.
static bool compute_frame(const Drive *drive, Worker *worker, Product *products) {
    Task *task = worker->task;
    Accessor *accessor = &task->accessor;
    const Engine *engine = task->run->engine;
    double flushed = task->flushed;
    for (bool last_try = false; !produce_all(drive, worker, products);) {
        Gpu *other = engine_working_gpu(engine);
        if (last_try || !drive->outermost || task->fault.span.source || *engine->stop ||
            !gpu_failure(accessor->gpu) || (!other && engine->place == PLACE_GPU) ||
            task->flushed != flushed || !worker_rewind(worker))
            return false;
        scheduler_note_gpu_failure(task->run->scheduler);
        drop_products(drive, products);
        task_take_back(task);
        accessor_close(accessor);
        if (other) accessor->gpu = other;
        last_try = !other;
    }
    return true;
}

// A fault waits for its turn too, so that the first frame to fail is the one reported, after all earlier
// prints.
static bool deliver(Drive *drive, Worker *worker, bool going, Product *products) {
    Task *task = worker->task;
    Fault fault = task->fault;
    bool in_turn = worker_await_turn(worker), flushed = in_turn && (!drive->outermost || task_flush(task));
    // Before the sinks, which may end the run in order to go on from here with other values.
    if (going && flushed && drive->traversal.checkpoints)
        checkpoints_seal(drive->traversal.checkpoints, worker->time.index + 1);
    for (int k = 0; k < drive->count; k++) {
        Sink *sink = drive->targets[k].output;
        if ((products[k].frame.plane[0] || products[k].packed) && going && flushed)
            flushed = sink->put(sink, &task->accessor, &products[k].frame, products[k].packed, worker->time);
        else if (products[k].packed)
            sink->drop(products[k].packed);
        products[k] = (Product){0};
    }
    if (in_turn && !(going && flushed))
        drive->fault = going ? task->fault : fault, traversal_fail(&drive->traversal);
    if (!going || !flushed) return false;
    if (drive->outermost) report_progress(drive, worker);
    worker_end_turn(worker);
    return true;
}

typedef struct WorkerThread {
    Drive *drive;
    int number;
    Task task;
    Worker worker;
    Product *products; // for each target
    pthread_t handle;
    bool started;
    atomic_bool finished;
} WorkerThread;

static int workers_wanted(const Drive *drive) {
    int wanted = drive->workers > 1 ? scheduler_workers(drive->traversal.run->scheduler, drive->workers) : 1;
    return wanted < MOST_WORKERS ? wanted : MOST_WORKERS;
}

// The device is chosen before the frame, so no frame waits for one that later frames are holding.
static bool do_frame(WorkerThread *thread) {
    Drive *drive = thread->drive;
    Worker *worker = &thread->worker;
    Scheduler *scheduler = drive->traversal.run->scheduler;
    if (drive->workers > 1) scheduler_acquire_device(scheduler, drive->workers, &worker->task->accessor);
    Accessor acquired = worker->task->accessor;
    ClipStatus status = worker_advance(worker);
    bool going = status == CLIP_FRAME && compute_frame(drive, worker, thread->products);
    // Queues share a few channels to the card, and delay each other there. One that waits its turn needs
    // none.
    if (going && workers_wanted(drive) > drive->workers && accessor_finish(&worker->task->accessor))
        accessor_close(&worker->task->accessor);
    if (drive->workers > 1) scheduler_release_device(scheduler, &acquired);
    return status != CLIP_END && deliver(drive, worker, going, thread->products);
}

static void *work(void *argument) {
    WorkerThread *thread = argument;
    while (thread->number < workers_wanted(thread->drive) && do_frame(thread)) continue;
    worker_close(&thread->worker);
    thread->finished = true;
    return NULL;
}

// With fewer threads than were wanted, there is only less overlap.
static void start_workers(WorkerThread *threads) {
    const Stream *root = threads->drive->traversal.root;
    int64_t frames =
        root->kind == STREAM_BLANK || (root->clip && root->clip->counted) ? root->length : INT64_MAX;
    for (int k = 1, wanted = workers_wanted(threads->drive); k < wanted && k < frames; k++) {
        WorkerThread *thread = &threads[k];
        if (thread->started && !thread->finished) continue;
        if (thread->started) pthread_join(thread->handle, NULL);
        thread->finished = false;
        thread->started = thread_start(&thread->handle, work, thread) == 0;
    }
}

// Its frames must take turns for nearly all their work, and passing the turn to another thread costs more
// than overlapping the rest saves.
static bool is_small_simulation(const Drive *drive) {
    const Stream *root = drive->traversal.root;
    if (root->kind != STREAM_BLANK || root->width * root->height > SMALL_FRAME) return false;
    for (int k = 0; k < drive->count; k++)
        for (const Stream *at = drive->targets[k].stream; at && at != root; at = at->base) {
            const VarList *carried = at->kind == STREAM_RECIPE ? &at->frames->loop->carried : NULL;
            for (int n = 0; carried && n < carried->count; n++)
                if (carried->items[n]->type == TYPE_BUFFER && !carried->items[n]->history) return true;
        }
    return false;
}

// Enough to keep the CPU's threads, the bus both ways and the GPU busy at once.
static int worker_count(const Drive *drive) {
    const Run *run = drive->traversal.run;
    const Stream *root = drive->traversal.root;
    int threads = pool_threads(run->engine->pool);
    if (!drive->outermost || run->options.in_order || !run->engine->jit || threads == 1) return 1;
    if (is_small_simulation(drive)) return 1;
    if (root->width * root->height > LARGE_FRAME) return 2;
    return (threads < MOST_USUAL_WORKERS - 2 ? threads : MOST_USUAL_WORKERS - 2) +
           (scheduler_may_use_gpu(run->scheduler) ? 2 : 0);
}

static bool run_workers(Drive *drive, Task *task) {
    drive->workers = worker_count(drive);
    int count = drive->workers > 1 ? MOST_WORKERS : 1;
    WorkerThread *threads = calloc((size_t)count, sizeof *threads);
    Product *products = calloc((size_t)count * (size_t)drive->count + 1, sizeof *products);
    bool ready = threads && products;
    for (int k = 0; ready && k < count; k++) {
        WorkerThread *thread = &threads[k];
        task_start(&thread->task, task->run, task->kept, task->caches);
        thread->drive = drive, thread->number = k;
        thread->products = products + (size_t)k * (size_t)drive->count;
        thread->worker = (Worker){.traversal = &drive->traversal, .task = count > 1 ? &thread->task : task};
        thread->task.worker = &thread->worker;
    }
    for (bool going = ready; going; going = do_frame(threads)) start_workers(threads);
    if (ready) worker_close(&threads->worker);
    for (int k = 1; ready && k < count; k++)
        if (threads[k].started) pthread_join(threads[k].handle, NULL);
    for (int k = 0; ready && k < count; k++) task_end(&threads[k].task);
    free(threads), free(products);
    Gpu *working = engine_working_gpu(task->run->engine);
    if (drive->outermost && working && gpu_failure(task->accessor.gpu))
        accessor_close(&task->accessor), task->accessor.gpu = working;
    if (drive->traversal.failed) task->fault = drive->fault;
    return ready ? !drive->traversal.failed : error_set(task->accessor.error, "out of memory");
}

static bool open_outputs(Drive *drive, Task *task) {
    const Traversal *traversal = &drive->traversal;
    const FrameSelection *wanted = &traversal->wanted;
    const Stream *root = traversal->root;
    SinkStart start = {.feed = traversal->feed,
                       .fps = root->fps,
                       .frames = root->length,
                       .trimmed = wanted->first > 0 || wanted->end < INT64_MAX || !isnan(wanted->to),
                       .still = wanted->end - wanted->first == 1 ||
                                (traversal->feed ? root->clip->still : root->length == 1),
                       .retimed = root->retimed,
                       .edit = root->edit};
    Spool *spool = root->behind ? pull_spool(task, root->behind) : NULL;
    Head *head = spool ? spool_lead(spool, 0, &start.feed, task->accessor.error) : NULL;
    bool opened = !root->behind || head;
    for (int k = 0; opened && k < drive->count && !traversal->run->options.silent; k++) {
        Sink *sink = drive->targets[k].output;
        opened = !sink || !sink->start || sink->start(sink, &start, task->accessor.error);
    }
    if (head) spool_leave(spool, head);
    return opened;
}

// A recipe whose JOIN is still to come was ordered so that any traversal over its clock may run it.
static int add_unjoined(const Machine *machine, const Stream *root, Target *targets) {
    int count = 0;
    for (int k = 0; k < machine->program->vars.count; k++) {
        const Var *var = machine->program->vars.items[k];
        Stream *stream = var->type == TYPE_STREAM ? machine->caller.vars[k].p : NULL;
        if (!stream || stream->owner != machine || stream->root != root || recipe_final(stream)) continue;
        if (targets) targets[count] = (Target){stream, NULL};
        count++;
    }
    return count;
}

// Where frames are put out, the monitor keeps to the traversal that does so.
static bool is_monitored(const Machine *machine, const Stream *root, int output_count) {
    const Run *run = machine->task->run;
    return run->options.monitor && !machine->worker && root->clip == run->options.monitored &&
           (output_count || !ir_contains(run->program->top, OP_DRAIN));
}

static bool check_ending(const Machine *machine, const Stream *root) {
    const Run *run = machine->task->run;
    Error *error = machine->task->accessor.error;
    if (!length_is_endless(root->length)) return true;
    if (machine->worker) return error_set(error, "a frame block cannot gather over an endless stream");
    return !run->options.must_end || !length_is_endless(run->options.end_frame) ||
           !isnan(run->options.to_seconds) ||
           error_set(error, "the stream is endless; say where it stops, with --frames, --to or Trim");
}

// The outputs, if there are any, have this clock.
static Flow drive_clock(Machine *machine, const Stream *root, const Target *outputs, int output_count) {
    Task *task = machine->task;
    if (!check_ending(machine, root)) return FLOW_FAULT;
    Target *targets =
        calloc((size_t)add_unjoined(machine, root, NULL) + (size_t)output_count + 2, sizeof *targets);
    if (!targets) return task_fault(task, (Span){0}, "out of memory");
    Drive drive = {
        .targets = targets, .count = add_unjoined(machine, root, targets), .outermost = !machine->worker};
    for (int k = 0; k < output_count; k++) targets[drive.count++] = outputs[k];
    if (is_monitored(machine, root, output_count))
        targets[drive.count++] = (Target){(Stream *)root, task->run->options.monitor};
    bool measures = task->run->whole_totals && !output_count && ir_contains(machine->program->top, OP_DRAIN);
    TraversalKind kind = !drive.outermost || measures ? TRAVERSAL_WHOLE
                         : machine->traversed         ? TRAVERSAL_SELECTED
                                                      : TRAVERSAL_FIRST_SELECTED;
    machine->traversed = true;
    bool done = traversal_open(&drive.traversal, task, root, kind);
    if (task->run->options.endless_stop && length_is_endless(root->length))
        drive.traversal.wanted.end = task->run->options.endless_stop;
    done = done && (!drive.outermost || task_flush(task)) && open_outputs(&drive, task) &&
           run_workers(&drive, task);
    traversal_close(&drive.traversal, done);
    free(targets);
    return done ? FLOW_ON : FLOW_FAULT;
}

Flow stream_drain(Machine *machine, const Instr *drain) {
    const Run *run = machine->task->run;
    int ports = run->program->outputs.count;
    Target *targets = calloc((size_t)ports, sizeof *targets);
    if (!targets) return task_fault(machine->task, drain->span, "out of memory");
    Flow flow = FLOW_ON;
    for (int port = 0; port < ports && flow == FLOW_ON; port++) {
        int count = 0;
        for (int other = port; other < ports && (count || other == port); other++) {
            Scalar *given = &machine->given[4 * (size_t)other];
            Stream *stream = machine->given_types[4 * (size_t)other] == TYPE_STREAM ? given->p : NULL;
            if (!stream || (count && stream->root != targets[0].stream->root)) continue;
            targets[count++] = (Target){stream, run->outputs[other]};
            given->p = NULL;
        }
        if (count) flow = drive_clock(machine, targets[0].stream->root, targets, count);
        for (int k = 0; k < count; k++) stream_release(targets[k].stream);
    }
    free(targets);
    return flow;
}

Flow stream_monitor(Machine *machine) {
    const Run *run = machine->task->run;
    if (!run->options.monitor || machine->traversed || run->program->outputs.count) return FLOW_ON;
    Stream *stream = stream_of_clip(machine->task, run->options.monitored);
    Flow flow = stream ? drive_clock(machine, stream, NULL, 0) : FLOW_FAULT;
    stream_release(stream);
    return flow;
}

Flow stream_join(Machine *machine, const Instr *join) {
    Stream *recipe = machine->caller.vars[join->from->id].p;
    if (!recipe) return FLOW_ON; // its frame block was not reached
    if (!recipe_final(recipe) && drive_clock(machine, recipe->root, NULL, 0) != FLOW_ON) return FLOW_FAULT;
    // After no frames at all, the variables are as they were.
    const Scalar *final = recipe_final(recipe);
    const Loop *loop = join->target->loop;
    for (int k = 0, next = 0; final && next < loop->delivered.count; k++) {
        const Var *var = loop->carried.items[k];
        if (var != loop->delivered.items[next]) continue;
        machine_set(machine, var, held_share(var->type, final[k]));
        next++;
    }
    machine_set(machine, join->from, (Scalar){.p = NULL});
    return FLOW_ON;
}
