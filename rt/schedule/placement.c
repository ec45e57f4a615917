// Automatic placement is a search by trial. Each plan gives every kernel a share, runs for some frames, and
// is judged by the rate of frames, so transfers, overlap and the codecs' use of the cores all count without a
// model. The kernels' own times only suggest which plans to try. For three kernels, in percent on the GPU:
//
//     0 0 0      100 100 100      0 100 100      0 70 70       whole frames
//     the CPU    the GPU          a boundary     split rows    dispatched to both
//
// Plans that fall far behind the best are dropped, and the rest are tried again for longer.
#include "rt/schedule/placement.h"

#include "rt/jit/cache.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLANS = 24, WARM_TICKS = 12, TRIAL_TICKS = 30, DRIFTS_BEFORE_SEARCH = 3 };
// Every share of the plan that dispatches whole frames. Its frames end in bursts, so its trials are longer.
enum { DISPATCHED = 101, DISPATCHED_TRIAL = 3 };
// The driver takes about this long to start, so less work than this is never worth it.
static const double worth_starting = 0.3, worth_handover = 0.02;
static const double long_trial = 0.25, watch_seconds = 0.5, trusted_seconds = 20;
// A kernel that is quicker than this on the CPU goes wherever its neighbour does.
static const double trivial = 30e-6;
static const double drift = 1.4, hopeless = 0.5, overlap = 2;
// For all on the CPU, all on the GPU, and a mixture.
static const double margins[] = {1, 1.03, 1.12};
// Dispatching frames must beat the better side by this, and is tried if the other has this part of its rate.
static const double dispatch_margin = 1.06, worth_dispatching = 0.12;
// By round: the part of the best rate that a plan needs to be tried, and how long that takes at least.
static const double close_enough[] = {0, 0.65, 0.8}, least_seconds[] = {0.03, 0.08, 0.2};

typedef enum { PHASE_CPU, PHASE_COMPILING, PHASE_TRYING, PHASE_SETTLED } Phase;

typedef struct {
    double cpu, gpu;          // seconds for a whole launch; 0 until measured
    double total;             // seconds on the CPU
    bool seen, slow, waiting; // slow: last ran on libtcc's code; waiting: for its GPU code
    int last_share, timed;    // launches on the GPU since the search began
} KernelTimes;

struct Placer {
    pthread_mutex_t lock;
    const Engine *engine;
    const Program *program;
    int count;
    bool may_use_gpu; // kept, since looking for a driver that is not there is slow
    bool automatic, framed, remembered;
    bool overlaps; // frames are dispatched
    bool asks;     // the script may give some kernel a share
    bool started;  // the GPU and the kernels' code for it are wanted
    Phase phase;
    KernelTimes *records;
    uint8_t *plans; // MOST_PLANS rows of `count` shares
    double rates[MOST_PLANS];
    int plan_count, current, best, round, drifts, heaviest;
    double cpu_total, since, phase_start;
    int ticks;
    Text key;
};

static uint8_t *plan(const Placer *placer, int index) {
    return placer->plans + (size_t)index * (size_t)placer->count;
}

static bool dispatches(const Placer *placer, int index) {
    return plan(placer, index)[0] == DISPATCHED;
}

static void enter(Placer *placer, Phase phase, int index) {
    bool bursts = dispatches(placer, index) || dispatches(placer, placer->current);
    placer->phase = phase;
    placer->current = index;
    placer->ticks = -WARM_TICKS * (bursts ? DISPATCHED_TRIAL : 1);
    placer->since = placer->phase_start = thread_clock();
}

// A job is like an earlier one when its kernels, its threads and its first launch's size are.
static void recall(Placer *placer, int64_t iterations) {
    text_format(&placer->key, "%d threads, %lld iterations", pool_threads(placer->engine->pool),
                (long long)iterations);
    for (int k = 0; k < placer->count; k++) {
        const Kernel *kernel = placer->program->kernels.items[k];
        Span span = kernel->root->span;
        text_format(&placer->key, "\n%u %d %lld", span.offset, kernel->slot_count, (long long)kernel->weight);
        if (k == 0 && span.source) text_format(&placer->key, "\n%.4000s", span.source->text);
    }
    size_t size = 0;
    uint8_t *shares = cache_get("placement", text_string(&placer->key), &size);
    placer->remembered = shares && size == (size_t)placer->count;
    for (int k = 0; placer->remembered && k < placer->count; k++) {
        plan(placer, 0)[k] = shares[k] <= DISPATCHED ? shares[k] : 0;
        placer->started |= shares[k] != 0;
    }
    free(shares);
    // Tests cannot count on the plan that a trial picks.
    if (thread_getenv("VPI_DEAL_FRAMES") && !placer->asks) {
        memset(plan(placer, 0), DISPATCHED, (size_t)placer->count);
        placer->remembered = placer->started = true;
    }
    enter(placer, placer->remembered ? PHASE_SETTLED : PHASE_CPU, 0);
}

Placer *placer_create(const Engine *engine, const Program *program) {
    Placer *placer = calloc(1, sizeof *placer);
    if (!placer) return NULL;
    *placer = (Placer){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .engine = engine,
                       .program = program,
                       .count = program->kernels.count,
                       .plan_count = 1};
    placer->records = calloc((size_t)placer->count + 1, sizeof *placer->records);
    placer->plans = calloc((size_t)placer->count + 1, MOST_PLANS + 1);
    if (!placer->records || !placer->plans) return placer_destroy(placer), NULL;
    placer->may_use_gpu = engine_may_find_gpu(engine);
    placer->automatic =
        placer->may_use_gpu && engine->place == PLACE_AUTO && engine->split < 0 && placer->count;
    for (int k = 0; k < placer->count; k++) {
        const Instr *root = program->kernels.items[k]->root;
        placer->asks |= root->op == OP_BLOCK && !ir_is_int(root->args[BLOCK_SHARE], -1) &&
                        !ir_is_int(root->args[BLOCK_SHARE], 0);
    }
    return placer;
}

void placer_destroy(Placer *placer) {
    if (!placer) return;
    text_free(&placer->key);
    free(placer->records), free(placer->plans), free(placer);
}

bool placer_may_use_gpu(const Placer *placer) {
    return placer->may_use_gpu;
}

static void add_plan(Placer *placer, const uint8_t *shares) {
    for (int k = 0; k < placer->plan_count; k++)
        if (memcmp(plan(placer, k), shares, (size_t)placer->count) == 0) return;
    if (placer->plan_count < MOST_PLANS)
        memmove(plan(placer, placer->plan_count++), shares, (size_t)placer->count);
}

static uint8_t *spare_plan(Placer *placer) {
    return plan(placer, placer->plan_count);
}

static bool matters(const Placer *placer, int k) {
    return placer->records[k].seen && placer->records[k].cpu >= trivial;
}

// The GPU takes the kernels from `first` to `last`; or, with a `gain`, those among them that it runs so many
// times faster.
static void propose(Placer *placer, int first, int last, double gain) {
    uint8_t *shares = spare_plan(placer);
    for (int k = 0, share = 0; k < placer->count; k++) {
        const KernelTimes *record = &placer->records[k];
        if (k < first || k > last)
            share = 0;
        else if (matters(placer, k) || k == first)
            share = record->cpu >= gain * record->gpu ? 100 : 0;
        shares[k] = record->seen ? (uint8_t)share : 0;
    }
    add_plan(placer, shares);
}

// Both sides finish together when each has rows in proportion to its speed.
static void propose_split(Placer *placer, double bias) {
    uint8_t *shares = spare_plan(placer);
    for (int k = 0; k < placer->count; k++) {
        const KernelTimes *record = &placer->records[k];
        double share = matters(placer, k) && record->gpu > 0
                           ? 100 * record->cpu / (record->cpu + bias * record->gpu)
                           : 100;
        shares[k] = !record->seen ? 0 : share > 96 ? 100 : (uint8_t)share;
    }
    add_plan(placer, shares);
}

static void propose_mixtures(Placer *placer) {
    int last = placer->count - 1, heaviest = placer->heaviest;
    if (placer->overlaps && !placer->asks)
        add_plan(placer, memset(spare_plan(placer), DISPATCHED, (size_t)placer->count));
    propose(placer, heaviest, heaviest, 0);
    propose(placer, heaviest, last, 0);
    propose(placer, 0, heaviest, 0);
    propose(placer, 0, last, 1);
    propose(placer, 0, last, 4);
    propose_split(placer, 1);
    propose_split(placer, 3);
}

static void start_search(Placer *placer) {
    memset(plan(placer, 0), 0, (size_t)placer->count);
    memset(placer->rates, 0, sizeof placer->rates);
    for (int k = 0; k < placer->count; k++) placer->records[k].timed = 0;
    placer->plan_count = 1;
    placer->round = placer->best = placer->drifts = 0;
    placer->remembered = false;
    propose(placer, 0, placer->count - 1, 0);
    enter(placer, PHASE_TRYING, 0);
}

// A plan must win clearly to replace a simpler one.
static double merit(const Placer *placer, int index) {
    return placer->rates[index] /
           (dispatches(placer, index) ? dispatch_margin : margins[index < 2 ? index : 2]);
}

static bool gpu_seems_quicker(const Placer *placer) {
    double lead = 0;
    for (int k = 0; k < placer->count; k++) lead += placer->records[k].cpu - placer->records[k].gpu;
    return lead > 0;
}

// Not when the CPU's part alone takes far longer than the best plan's whole frame.
static bool is_worth_trying(const Placer *placer, int index) {
    double best = placer->rates[placer->best], seconds = 0;
    // The GPU's first trial also pays for allocating its memory and compiling its conversions.
    if (placer->round == 1 && index == 1 && gpu_seems_quicker(placer)) return true;
    if (dispatches(placer, index) && placer->round < 2 && (placer->rates[index] == 0 || placer->best == 1))
        return fmin(placer->rates[0], placer->rates[1]) >= worth_dispatching * best;
    double allowance = placer->round == 1 && index == 1 ? 3 : 1;
    if (placer->round) return allowance * placer->rates[index] >= close_enough[placer->round] * best;
    for (int k = 0; k < placer->count; k++)
        seconds += placer->records[k].cpu * (100 - plan(placer, index)[k]) / 100;
    return index < 2 || seconds * best < overlap;
}

static int next_trial(const Placer *placer, int index) {
    while (index < placer->plan_count && !is_worth_trying(placer, index)) index++;
    return index;
}

// The first round has all on the CPU, all on the GPU, and then mixtures. Later rounds try again, for longer,
// those that came close.
static void conclude_trial(Placer *placer, double rate) {
    double *kept = &placer->rates[placer->current];
    *kept = placer->round < 2 ? rate : (*kept + 2 * rate) / 3;
    if (placer->round == 0 && placer->current == 1) propose_mixtures(placer);
    for (int k = 0; k < placer->plan_count; k++)
        if (merit(placer, k) > merit(placer, placer->best)) placer->best = k;
    int next = next_trial(placer, placer->current + 1);
    if (next == placer->plan_count && ++placer->round < COUNT_OF(close_enough)) {
        next = next_trial(placer, 0);
        if (next_trial(placer, next + 1) >= placer->plan_count) next = placer->plan_count;
    }
    if (next < placer->plan_count) {
        enter(placer, PHASE_TRYING, next);
        return;
    }
    enter(placer, PHASE_SETTLED, placer->best);
    if (!placer->key.failed)
        cache_put("placement", text_string(&placer->key), plan(placer, placer->best), (size_t)placer->count);
}

static bool has_ready_gpu(const Placer *placer) {
    const Gpu *gpu = engine_working_gpu(placer->engine);
    return gpu && gpu_is_ready(gpu);
}

// Plans are compared only when no kernel waits for code, so libtcc's speed is never taken for the CPU's.
static bool code_is_final(const Placer *placer) {
    enum { TIMEOUT_SECONDS = 5 }; // there may be no compiler
    for (int k = 0; k < placer->count; k++) {
        const KernelTimes *record = &placer->records[k];
        bool in_time = thread_clock() - placer->phase_start < TIMEOUT_SECONDS;
        if (record->seen && (record->waiting || (record->slow && record->cpu >= trivial)) && in_time)
            return false;
    }
    return has_ready_gpu(placer);
}

// A lasting fall in the rate means that the content's cost has changed. A remembered plan is also checked
// once, in a job that is long enough to pay for that.
static void watch(Placer *placer, double rate) {
    double *usual = &placer->rates[placer->best];
    if (rate > drift * *usual || placer->remembered) *usual = rate;
    placer->drifts = rate * drift < *usual ? placer->drifts + 1 : 0;
    placer->ticks = 0;
    placer->since = thread_clock();
    if (placer->drifts < DRIFTS_BEFORE_SEARCH &&
        !(placer->remembered && placer->since - placer->phase_start > trusted_seconds))
        return;
    placer->started = true;
    enter(placer, PHASE_COMPILING, placer->current);
}

static void tick(Placer *placer) {
    if (placer->phase == PHASE_CPU || !engine_working_gpu(placer->engine)) return;
    if (placer->phase == PHASE_COMPILING) {
        if (++placer->ticks > 0 && code_is_final(placer)) start_search(placer);
        return;
    }
    double now = thread_clock(), elapsed = now - placer->since;
    if (placer->phase == PHASE_TRYING && gpu_last_stall(placer->engine->gpu) > placer->phase_start) {
        enter(placer, PHASE_TRYING, placer->current);
        return;
    }
    // Frames that were under way when the plan changed are not counted, unless they are too slow to spare.
    if (placer->ticks < 0) {
        double warming = now - placer->phase_start;
        if (placer->ticks < -1 || warming > least_seconds[0] / 2) placer->ticks++;
        if (warming > long_trial / 2) placer->ticks = 0;
        placer->since = now;
        return;
    }
    double rate = ++placer->ticks / elapsed;
    if (placer->phase == PHASE_SETTLED) {
        if (placer->ticks >= TRIAL_TICKS && elapsed >= watch_seconds) watch(placer, rate);
        return;
    }
    int length = dispatches(placer, placer->current) ? DISPATCHED_TRIAL : 1;
    bool enough = (placer->ticks >= TRIAL_TICKS * length && elapsed >= least_seconds[placer->round]) ||
                  (placer->ticks >= 2 && elapsed >= long_trial * length);
    if (enough || (placer->ticks >= TRIAL_TICKS / 2 && rate < hopeless * placer->rates[placer->best]))
        conclude_trial(placer, rate);
}

void placer_tick(Placer *placer) {
    if (!placer->automatic) return;
    pthread_mutex_lock(&placer->lock);
    placer->framed = true;
    tick(placer);
    pthread_mutex_unlock(&placer->lock);
}

FramePlan placer_frame_plan(Placer *placer) {
    if (!placer->automatic) return FRAME_BY_SHARES;
    pthread_mutex_lock(&placer->lock);
    placer->overlaps = true;
    bool any = placer->asks;
    for (int k = 0; k < placer->count; k++) any |= plan(placer, placer->current)[k];
    FramePlan next = !placer->framed                                     ? FRAME_BY_SHARES
                     : !any || (!placer->asks && !has_ready_gpu(placer)) ? FRAME_TO_CPU
                     : dispatches(placer, placer->current)               ? FRAME_TO_EITHER
                                                                         : FRAME_BY_SHARES;
    pthread_mutex_unlock(&placer->lock);
    return next;
}

static KernelPlacement choose_automatically(Placer *placer, int id, int64_t iterations, bool on_cpu) {
    if (!placer->key.length) recall(placer, iterations);
    placer->records[id].seen = true;
    // Without frames, the launches of the heaviest kernel are the beat.
    if (!placer->framed && id == placer->heaviest) tick(placer);
    // Over frames the wall clock counts, since converting them may be most of the work.
    if (placer->phase == PHASE_CPU &&
        (placer->framed ? thread_clock() - placer->phase_start : placer->cpu_total) > worth_starting) {
        placer->started = true;
        enter(placer, PHASE_COMPILING, 0);
    }
    int share = plan(placer, placer->current)[id];
    return (KernelPlacement){.share = on_cpu                ? 0
                                      : share == DISPATCHED ? 100
                                                            : share,
                             .wanted = placer->started};
}

KernelPlacement placer_choose(Placer *placer, const Kernel *kernel, int64_t asked, int64_t iterations,
                              bool on_cpu) {
    const Engine *engine = placer->engine;
    int share = engine->place == PLACE_CPU   ? 0
                : engine->split >= 0         ? engine->split
                : engine->place == PLACE_GPU ? 100
                                             : (int)asked;
    KernelPlacement placement = {share > 0 ? share : 0, share > 0, true};
    if (share >= 0 ? !engine->profiler : !placer->automatic) return placement;
    pthread_mutex_lock(&placer->lock);
    if (share < 0) placement = choose_automatically(placer, kernel->id, iterations, on_cpu);
    placer->records[kernel->id].last_share = placement.share;
    pthread_mutex_unlock(&placer->lock);
    return placement;
}

void placer_code_state(Placer *placer, const Kernel *kernel, bool ready) {
    pthread_mutex_lock(&placer->lock);
    placer->records[kernel->id].waiting = !ready;
    if (!ready) placer->records[kernel->id].last_share = 0;
    pthread_mutex_unlock(&placer->lock);
}

bool placer_wants_handover(Placer *placer, int64_t asked, double elapsed, double left) {
    if (!placer->automatic || asked >= 0 || elapsed < worth_handover || left < worth_handover) return false;
    pthread_mutex_lock(&placer->lock);
    bool measuring = placer->phase >= PHASE_TRYING || placer->framed;
    pthread_mutex_unlock(&placer->lock);
    return !measuring && (left > worth_starting || has_ready_gpu(placer));
}

static void average(double *kept, double seconds, double fraction) {
    if (fraction > 0) *kept = *kept > 0 ? 0.7 * *kept + 0.3 * seconds / fraction : seconds / fraction;
}

void placer_cpu_ran(Placer *placer, const Kernel *kernel, double seconds, double fraction, bool optimised) {
    if (!placer->automatic) return;
    pthread_mutex_lock(&placer->lock);
    KernelTimes *record = &placer->records[kernel->id];
    if (record->slow && optimised) record->cpu = 0;
    record->slow = !optimised;
    average(&record->cpu, seconds, fraction);
    // libtcc's code is some 20 times slower than what will replace it.
    seconds /= optimised ? 1 : 20;
    record->total += seconds;
    placer->cpu_total += seconds;
    if (placer->phase < PHASE_TRYING && record->total > placer->records[placer->heaviest].total)
        placer->heaviest = kernel->id;
    pthread_mutex_unlock(&placer->lock);
}

// The host waits for a launch that is timed, which slows a pipeline, so only the first few are. Launches that
// are the beat must be waited for too.
bool placer_times_gpu(Placer *placer, const Kernel *kernel) {
    if (!placer->automatic) return false;
    pthread_mutex_lock(&placer->lock);
    KernelTimes *record = &placer->records[kernel->id];
    bool timed = placer->phase == PHASE_TRYING && record->timed < WARM_TICKS;
    record->timed += timed;
    timed |= !placer->framed && kernel->id == placer->heaviest;
    pthread_mutex_unlock(&placer->lock);
    return timed;
}

void placer_gpu_ran(Placer *placer, const Kernel *kernel, double seconds, double fraction) {
    if (!placer->automatic) return;
    pthread_mutex_lock(&placer->lock);
    average(&placer->records[kernel->id].gpu, seconds, fraction);
    pthread_mutex_unlock(&placer->lock);
}

void placer_report(Placer *placer, CodeStore *codes, Text *out) {
    pthread_mutex_lock(&placer->lock);
    if (placer->phase == PHASE_SETTLED)
        text_add(out,
                 placer->remembered ? "placement: remembered from an earlier job\n" : "placement: settled\n");
    for (int n = 0; placer->phase >= PHASE_TRYING && !placer->remembered && n < placer->plan_count; n++) {
        if (placer->rates[n] == 0) continue;
        text_format(out, "tried %9.1f a second with %s", placer->rates[n],
                    dispatches(placer, n) ? "whole frames to either side" : "GPU shares");
        for (int k = 0; k < placer->count && !dispatches(placer, n); k++)
            if (placer->records[k].seen) text_format(out, " %d", plan(placer, n)[k]);
        text_add(out, n == placer->best ? " (chosen)\n" : "\n");
    }
    for (int k = 0; k < placer->count; k++) {
        const Kernel *kernel = placer->program->kernels.items[k];
        if (kernel->parallel)
            text_format(out, "placed %s: %d%% on the GPU\n", code_of(codes, kernel)->name,
                        placer->records[k].last_share);
    }
    pthread_mutex_unlock(&placer->lock);
}
