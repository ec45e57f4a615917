// The passes that consume streams.
#include "rt/eval/pass.h"
#include "rt/eval/pull.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>

// For one device, and for all that frames may be dealt to.
enum { MOST_LANES = 6, MOST_WORKERS = 64, LARGE_FRAME = 1 << 24 };

// A stream that a pass computes, and the sink that takes its frames, if any.
typedef struct {
    Stream *stream;
    Sink *output;
} Target;

typedef struct {
    Pass pass;
    const Target *targets;
    int count;
    bool outermost;
    int lanes; // that one device needs
    Fault fault;
} Drive;

// A lane's frame for one target. It is empty when there is nothing to put.
typedef struct {
    Frame frame;
    void *packed;
} Product;

// A silent run still brings its frames to the host, so that its time is a fair one.
static bool produce(Lane *lane, const Target *target, bool alone, Product *product) {
    const Run *run = lane->pass->run;
    Sink *sink = target->output;
    Frame frame = {0};
    bool wanted = sink && lane->time.index >= lane->pass->first;
    bool direct = alone && wanted && !run->silent && sink->pack_rows && target->stream->kind == STREAM_PORT &&
                  lane_fuses(lane);
    lane->direct = direct ? target->stream : NULL, lane->sink = sink;
    bool computed = (!wanted || !sink->pack || lane_find_origin(lane)) &&
                    lane_compute(lane, target->stream, sink ? &frame : NULL);
    product->packed = lane->product, lane->product = NULL;
    if (!computed || !wanted || product->packed || frame.dropped) return computed;
    if (run->silent) return frame_to_host(&lane->strand->link, &frame);
    product->frame = frame;
    return !sink->pack ||
           (product->packed = sink->pack(sink, run->engine, &lane->strand->link, &frame, lane->packed));
}

static void report_progress(const Drive *drive, const Lane *lane) {
    const Pass *pass = &drive->pass;
    int64_t length = pass->root->length < pass->end ? pass->root->length : pass->end,
            done = lane->time.index + 1 - pass->first;
    scheduler_tick(pass->run->scheduler);
    if (done > 0 && !pass->run->silent && pass->run->progress)
        pass->run->progress(pass->run->context, done,
                            length > pass->first && !length_is_endless(length) ? length - pass->first : 0);
}

static bool produce_all(const Drive *drive, Lane *lane, Product *products) {
    for (int k = 0; k < drive->count; k++)
        if (!produce(lane, &drive->targets[k], drive->count == 1, &products[k])) return false;
    return true;
}

static void drop_products(const Drive *drive, Product *products) {
    for (int k = 0; k < drive->count; k++) {
        if (products[k].packed) drive->targets[k].output->drop(products[k].packed);
        products[k] = (Product){0};
    }
}

// A frame whose GPU fails is computed again on another, or on the CPU, unless some of it has left already.
static bool compute_frame(const Drive *drive, Lane *lane, Product *products) {
    Strand *strand = lane->strand;
    Link *link = &strand->link;
    const Engine *engine = strand->run->engine;
    double flushed = strand->flushed;
    for (bool doomed = false; !produce_all(drive, lane, products);) {
        Gpu *other = engine_working_gpu(engine);
        if (doomed || !drive->outermost || strand->fault.span.source || *engine->stop ||
            !gpu_failure(link->gpu) || (!other && engine->place == PLACE_GPU) || strand->flushed != flushed ||
            !lane_rewind(lane))
            return false;
        scheduler_note_gpu_failure(strand->run->scheduler);
        drop_products(drive, products);
        strand_take_back(strand);
        link_close(link);
        if (other) link->gpu = other;
        doomed = !other;
    }
    return true;
}

// A fault waits for its turn too, so that the first frame to fail is the one reported, after all earlier
// prints.
static bool deliver(Drive *drive, Lane *lane, bool going, Product *products) {
    Strand *strand = lane->strand;
    Fault fault = strand->fault;
    bool in_turn = lane_await_turn(lane), flushed = in_turn && (!drive->outermost || strand_flush(strand));
    // Before the sinks, which may end the run in order to go on from here with other values.
    if (going && flushed && drive->pass.checkpoints)
        checkpoints_seal(drive->pass.checkpoints, lane->time.index + 1);
    for (int k = 0; k < drive->count; k++) {
        Sink *sink = drive->targets[k].output;
        if ((products[k].frame.plane[0] || products[k].packed) && going && flushed)
            flushed = sink->put(sink, &strand->link, &products[k].frame, products[k].packed, lane->time);
        else if (products[k].packed)
            sink->drop(products[k].packed);
        products[k] = (Product){0};
    }
    if (in_turn && !(going && flushed)) drive->fault = going ? strand->fault : fault, pass_fail(&drive->pass);
    if (!going || !flushed) return false;
    if (drive->outermost) report_progress(drive, lane);
    lane_end_turn(lane);
    return true;
}

typedef struct Worker {
    Drive *drive;
    int number;
    Strand strand;
    Lane lane;
    Product *products; // for each target
    pthread_t thread;
    bool started;
    atomic_bool retired;
} Worker;

// The device is chosen before the frame, so no frame waits for one that later frames are holding.
static bool do_frame(Worker *worker) {
    Drive *drive = worker->drive;
    Lane *lane = &worker->lane;
    Scheduler *scheduler = drive->pass.run->scheduler;
    if (drive->lanes > 1) scheduler_deal(scheduler, drive->lanes, &lane->strand->link);
    Link dealt = lane->strand->link;
    ClipStatus status = lane_advance(lane);
    bool going = status == CLIP_FRAME && compute_frame(drive, lane, worker->products);
    if (drive->lanes > 1) scheduler_hand_back(scheduler, &dealt);
    return status != CLIP_END && deliver(drive, lane, going, worker->products);
}

static int lanes_wanted(const Drive *drive) {
    int wanted = drive->lanes > 1 ? scheduler_lanes(drive->pass.run->scheduler, drive->lanes) : 1;
    return wanted < MOST_WORKERS ? wanted : MOST_WORKERS;
}

static void *work(void *argument) {
    Worker *worker = argument;
    while (worker->number < lanes_wanted(worker->drive) && do_frame(worker)) continue;
    lane_close(&worker->lane);
    worker->retired = true;
    return NULL;
}

// With fewer threads than were wanted, there is only less overlap.
static void hire(Worker *workers) {
    for (int k = 1, wanted = lanes_wanted(workers->drive); k < wanted; k++) {
        Worker *worker = &workers[k];
        if (worker->started && !worker->retired) continue;
        if (worker->started) pthread_join(worker->thread, NULL);
        worker->retired = false;
        worker->started = thread_start(&worker->thread, work, worker) == 0;
    }
}

// Enough to keep the CPU's threads, the bus both ways and the GPU busy at once.
static int lane_count(const Drive *drive) {
    const Run *run = drive->pass.run;
    const Stream *root = drive->pass.root;
    int threads = pool_threads(run->engine->pool);
    if (!drive->outermost || run->in_order || !run->engine->jit || threads == 1) return 1;
    if (root->width * root->height > LARGE_FRAME) return 2;
    return (threads < MOST_LANES - 2 ? threads : MOST_LANES - 2) +
           (scheduler_may_use_gpu(run->scheduler) ? 2 : 0);
}

static bool run_lanes(Drive *drive, Strand *strand) {
    drive->lanes = lane_count(drive);
    int count = drive->lanes > 1 ? MOST_WORKERS : 1;
    Worker *workers = calloc((size_t)count, sizeof *workers);
    Product *products = calloc((size_t)count * (size_t)drive->count + 1, sizeof *products);
    bool ready = workers && products;
    for (int k = 0; ready && k < count; k++) {
        Worker *worker = &workers[k];
        strand_start(&worker->strand, strand->run, strand->kept, strand->shelves);
        worker->drive = drive, worker->number = k;
        worker->products = products + (size_t)k * (size_t)drive->count;
        worker->lane = (Lane){.pass = &drive->pass, .strand = count > 1 ? &worker->strand : strand};
        worker->strand.lane = &worker->lane;
    }
    for (bool going = ready; going; going = do_frame(workers)) hire(workers);
    if (ready) lane_close(&workers->lane);
    for (int k = 1; ready && k < count; k++)
        if (workers[k].started) pthread_join(workers[k].thread, NULL);
    for (int k = 0; ready && k < count; k++) strand_end(&workers[k].strand);
    free(workers), free(products);
    Gpu *working = engine_working_gpu(strand->run->engine);
    if (drive->outermost && working && gpu_failure(strand->link.gpu))
        link_close(&strand->link), strand->link.gpu = working;
    if (drive->pass.failed) strand->fault = drive->fault;
    return ready ? !drive->pass.failed : error_set(strand->link.error, "out of memory");
}

static bool open_outputs(Drive *drive, Strand *strand) {
    const Pass *pass = &drive->pass;
    const Stream *root = pass->root;
    SinkStart start = {.feed = pass->feed,
                       .fps = root->fps,
                       .frames = root->length,
                       .trimmed = pass->first > 0 || pass->end < INT64_MAX || !isnan(pass->to),
                       .still = pass->end - pass->first == 1 ||
                                (pass->feed ? root->clip->still : root->length == 1),
                       .retimed = root->retimed,
                       .edit = root->edit};
    Spool *spool = root->behind ? pull_spool(strand, root->behind) : NULL;
    Head *head = spool ? spool_lead(spool, 0, &start.feed, strand->link.error) : NULL;
    bool opened = !root->behind || head;
    for (int k = 0; opened && k < drive->count && !pass->run->silent; k++) {
        Sink *sink = drive->targets[k].output;
        opened = !sink || !sink->start || sink->start(sink, &start, strand->link.error);
    }
    if (head) spool_leave(spool, head);
    return opened;
}

// A recipe whose JOIN is still to come was ordered so that any pass over its clock may run it.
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

// Where frames are put out, the monitor keeps to the pass that does so.
static bool is_monitored(const Machine *machine, const Stream *root, int output_count) {
    const Run *run = machine->strand->run;
    return run->monitor && !machine->lane && root->clip == run->monitored &&
           (output_count || !ir_contains(run->program->top, OP_DRAIN));
}

static bool check_ending(const Machine *machine, const Stream *root) {
    const Run *run = machine->strand->run;
    Error *error = machine->strand->link.error;
    if (!length_is_endless(root->length)) return true;
    if (machine->lane) return error_set(error, "a frame block cannot gather over an endless stream");
    return !run->must_end || !length_is_endless(run->end_frame) || !isnan(run->to_seconds) ||
           error_set(error, "the stream is endless; say where it stops, with --frames, --to or Trim");
}

// The outputs, if there are any, have this clock.
static Flow drive_clock(Machine *machine, const Stream *root, const Target *outputs, int output_count) {
    Strand *strand = machine->strand;
    if (!check_ending(machine, root)) return FLOW_FAULT;
    Target *targets =
        calloc((size_t)add_unjoined(machine, root, NULL) + (size_t)output_count + 2, sizeof *targets);
    if (!targets) return strand_fault(strand, (Span){0}, "out of memory");
    Drive drive = {
        .targets = targets, .count = add_unjoined(machine, root, targets), .outermost = !machine->lane};
    for (int k = 0; k < output_count; k++) targets[drive.count++] = outputs[k];
    if (is_monitored(machine, root, output_count))
        targets[drive.count++] = (Target){(Stream *)root, strand->run->monitor};
    bool measures =
        strand->run->whole_totals && !output_count && ir_contains(machine->program->top, OP_DRAIN);
    PassKind kind = !drive.outermost || measures ? PASS_WHOLE
                    : machine->passed            ? PASS_SELECTED
                                                 : PASS_FIRST_SELECTED;
    machine->passed = true;
    bool done = pass_open(&drive.pass, strand, root, kind);
    if (strand->run->endless_stop && length_is_endless(root->length))
        drive.pass.end = strand->run->endless_stop;
    done = done && (!drive.outermost || strand_flush(strand)) && open_outputs(&drive, strand) &&
           run_lanes(&drive, strand);
    pass_close(&drive.pass, done);
    free(targets);
    return done ? FLOW_ON : FLOW_FAULT;
}

Flow stream_drain(Machine *machine, const Instr *drain) {
    const Run *run = machine->strand->run;
    int ports = run->program->outputs.count;
    Target *targets = calloc((size_t)ports, sizeof *targets);
    if (!targets) return strand_fault(machine->strand, drain->span, "out of memory");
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
    const Run *run = machine->strand->run;
    if (!run->monitor || machine->passed || run->program->outputs.count) return FLOW_ON;
    Stream *stream = stream_of_clip(machine->strand, run->monitored);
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
