// A caller posts its work in a slot with the number of helpers that it wants. Helpers join and take items
// with atomic operations alone, and the caller waits only for those that joined, so a sleeping helper delays
// nobody.
//
// The items are cut into a share for each thread. A thread starts on the same share in every call, so one
// pass finds the rows of the pass before in its core's cache. Cores differ in speed, so a thread that has
// finished steals the back half of the longest share:
//
//     items      0 1 2 3 | 4 5 6 7 | 8 9 10 11
//     thread     A A A A | B B A C | C C C  C           B is slow
#include "rt/device/pool.h"

#include "rt/thread.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// A call that finds every slot taken runs alone.
enum { SLOTS = 8, LINE_BYTES = 64 };

// Longer than the gap between a frame's kernels, and short beside a codec's time for a frame.
static const double spin_seconds = 100e-6;

// A slot's `helpers` counts those still wanted in its upper half, and those at work in the lower.
static const uint64_t one_wanted = (uint64_t)1 << 32, working_mask = 0xffffffffU;

typedef struct {
    uint32_t next, end;
} ItemRange;

typedef struct {
    alignas(LINE_BYTES) _Atomic ItemRange left;
    atomic_bool owned;
} Share;

typedef struct {
    alignas(LINE_BYTES) atomic_uint_least64_t helpers;
    atomic_bool taken;
    // Set before any helper is wanted.
    PoolThreadWork work;
    void *context;
    int share_count;
    Share *shares;
} WorkSlot;

struct PoolItems {
    Share *own, *shares;
    int share_count;
};

// Threads asleep until some condition holds.
typedef struct {
    pthread_cond_t signal;
    atomic_int count;
} Sleepers;

struct Pool {
    WorkSlot slots[SLOTS];
    int threads;
    bool crowded; // more threads than cores: spinning would hold up the thread that is waited for
    pthread_mutex_t lock;
    Sleepers helpers_asleep, callers_asleep;
    atomic_bool closing;
    atomic_int helpers_tried, helpers_running;
    int helper_count;
    pthread_t *helpers;
    Share shares[]; // for each slot and thread
};

Pool *pool_create(int threads, Error *error) {
    if (threads < 1) threads = 1;
    Pool *pool = aligned_alloc(alignof(Pool), sizeof *pool + SLOTS * (size_t)threads * sizeof(Share));
    pthread_t *helpers = calloc((size_t)threads, sizeof *helpers);
    if (!pool || !helpers) {
        free(pool);
        free(helpers);
        error_set(error, "out of memory");
        return NULL;
    }
    memset(pool, 0, sizeof *pool);
    for (int k = 0; k < SLOTS; k++) pool->slots[k].shares = pool->shares + (ptrdiff_t)k * threads;
    pool->threads = threads;
    pool->helpers = helpers;
    pool->crowded = threads > 1 && threads > thread_available_cores();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->helpers_asleep.signal, NULL);
    pthread_cond_init(&pool->callers_asleep.signal, NULL);
    return pool;
}

int pool_threads(const Pool *pool) {
    return pool->threads;
}

static void relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void wait_until(Pool *pool, Sleepers *sleepers, bool (*holds)(const void *), const void *subject) {
    if (holds(subject)) return;
    for (double end = thread_clock() + spin_seconds; !pool->crowded && thread_clock() < end;) {
        for (int i = 0; i < 16; i++) {
            if (holds(subject)) return;
            relax();
        }
    }
    pthread_mutex_lock(&pool->lock);
    // Counted before the last look, so that a waker sees the sleeper or the sleeper sees the change.
    atomic_fetch_add(&sleepers->count, 1);
    if (!holds(subject)) pthread_cond_wait(&sleepers->signal, &pool->lock);
    atomic_fetch_sub(&sleepers->count, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void wake(Pool *pool, Sleepers *sleepers, int wanted) {
    int asleep = atomic_load(&sleepers->count);
    if (asleep == 0) return;
    // Passing through the lock is enough to know that they are waiting, and they do not wake into it.
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (wanted >= asleep)
        pthread_cond_broadcast(&sleepers->signal);
    else
        for (int i = 0; i < wanted; i++) pthread_cond_signal(&sleepers->signal);
}

static bool needs_a_helper(const void *subject) {
    const Pool *pool = subject;
    for (int i = 0; i < SLOTS; i++)
        if (atomic_load(&pool->slots[i].helpers) >= one_wanted) return true;
    return atomic_load(&pool->closing);
}

static bool is_empty(const void *subject) {
    const WorkSlot *slot = subject;
    return atomic_load(&slot->helpers) == 0;
}

// Fills the thread's own share, which is empty. False when all are.
static bool steal(const PoolItems *items) {
    for (;;) {
        Share *victim = NULL;
        ItemRange longest = {0, 0};
        for (int k = 0; k < items->share_count; k++) {
            Share *share = &items->shares[k];
            ItemRange left = atomic_load_explicit(&share->left, memory_order_relaxed);
            if (left.end - left.next > longest.end - longest.next) victim = share, longest = left;
        }
        if (!victim) return false;
        uint32_t middle = longest.next + (longest.end - longest.next) / 2;
        if (!atomic_compare_exchange_strong(&victim->left, &longest, ((ItemRange){longest.next, middle})))
            continue;
        atomic_store(&items->own->left, ((ItemRange){middle, longest.end}));
        return true;
    }
}

bool pool_next(PoolItems *items, int64_t *item) {
    do {
        ItemRange left = atomic_load_explicit(&items->own->left, memory_order_relaxed);
        while (left.next < left.end)
            if (atomic_compare_exchange_weak(&items->own->left, &left,
                                             ((ItemRange){left.next + 1, left.end})))
                return *item = left.next, true;
    } while (steal(items));
    return false;
}

// Runs items until none is left, then asks for no more helpers.
static void drain(WorkSlot *slot, int thread, int home) {
    // There are as many shares as threads that may come.
    while (atomic_exchange(&slot->shares[home % slot->share_count].owned, true)) home++;
    slot->work(slot->context,
               &(PoolItems){&slot->shares[home % slot->share_count], slot->shares, slot->share_count},
               thread);
    if (atomic_load(&slot->helpers) >= one_wanted) atomic_fetch_and(&slot->helpers, working_mask);
}

static void help(Pool *pool, WorkSlot *slot, int home) {
    uint64_t helpers = atomic_load(&slot->helpers);
    do {
        if (helpers < one_wanted) return;
    } while (!atomic_compare_exchange_weak(&slot->helpers, &helpers, helpers - one_wanted + 1));
    // The number wanted only falls, so it gives each helper an index of its own.
    drain(slot, (int)(helpers / one_wanted), home);
    if (atomic_fetch_sub(&slot->helpers, 1) == 1) wake(pool, &pool->callers_asleep, INT32_MAX);
}

static void *run_helper(void *argument) {
    Pool *pool = argument;
    int home = atomic_fetch_add(&pool->helpers_running, 1) + 1;
    while (!atomic_load(&pool->closing)) {
        for (int i = 0; i < SLOTS; i++) help(pool, &pool->slots[i], home);
        wait_until(pool, &pool->helpers_asleep, needs_a_helper, pool);
    }
    return NULL;
}

// A thread that the system refuses is done without.
static void start_helpers(Pool *pool, int wanted) {
    if (atomic_load(&pool->helpers_tried) >= wanted) return;
    pthread_mutex_lock(&pool->lock);
    for (; atomic_load(&pool->helpers_tried) < wanted; atomic_fetch_add(&pool->helpers_tried, 1))
        if (thread_start(&pool->helpers[pool->helper_count], run_helper, pool) == 0) pool->helper_count++;
    pthread_mutex_unlock(&pool->lock);
}

static WorkSlot *claim_slot(Pool *pool, int *callers_before) {
    for (*callers_before = 0; *callers_before < SLOTS; ++*callers_before)
        if (!atomic_exchange(&pool->slots[*callers_before].taken, true)) return &pool->slots[*callers_before];
    return NULL;
}

void pool_share(Pool *pool, int64_t count, int threads, PoolThreadWork work, void *context) {
    if (threads > pool->threads) threads = pool->threads;
    if (threads > count) threads = count < 1 ? 1 : (int)count;
    int wanted = threads - 1, other_callers = 0;
    WorkSlot *slot = wanted > 0 ? claim_slot(pool, &other_callers) : NULL;
    if (!slot) {
        Share all;
        atomic_init(&all.left, ((ItemRange){0, count > 0 ? (uint32_t)count : 0}));
        work(context, &(PoolItems){.own = &all}, 0);
        return;
    }
    slot->work = work, slot->context = context, slot->share_count = threads;
    for (int k = 0; k < threads; k++) {
        ItemRange range = {(uint32_t)(count * k / threads), (uint32_t)(count * (k + 1) / threads)};
        atomic_store_explicit(&slot->shares[k].left, range, memory_order_relaxed);
        atomic_store_explicit(&slot->shares[k].owned, false, memory_order_relaxed);
    }
    atomic_store(&slot->helpers, (uint64_t)wanted * one_wanted);
    wake(pool, &pool->helpers_asleep, wanted);
    start_helpers(pool, other_callers ? pool->threads - 1 : wanted);

    drain(slot, 0, 0);
    while (!is_empty(slot)) wait_until(pool, &pool->callers_asleep, is_empty, slot);
    atomic_store(&slot->taken, false);
}

typedef struct {
    PoolItemWork work;
    void *context;
} EachItem;

static void run_each(void *context, PoolItems *items, int thread) {
    const EachItem *each = context;
    for (int64_t item; pool_next(items, &item);) each->work(each->context, item, thread);
}

void pool_run(Pool *pool, int64_t count, int threads, PoolItemWork work, void *context) {
    pool_share(pool, count, threads, run_each, &(EachItem){work, context});
}

void pool_destroy(Pool *pool) {
    if (!pool) return;
    atomic_store(&pool->closing, true);
    wake(pool, &pool->helpers_asleep, INT32_MAX);
    for (int i = 0; i < pool->helper_count; i++) pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->helpers_asleep.signal);
    pthread_cond_destroy(&pool->callers_asleep.signal);
    pthread_mutex_destroy(&pool->lock);
    free(pool->helpers);
    free(pool);
}

typedef struct {
    BandWork *work;
    void *context;
    int64_t rows, band;
} RowBands;

static void run_band(void *context, int64_t item, int thread) {
    (void)thread;
    const RowBands *bands = context;
    int64_t top = item * bands->band;
    bands->work(bands->context, top, top + bands->band < bands->rows ? top + bands->band : bands->rows);
}

void pool_run_bands(Pool *pool, int64_t rows, int64_t band, BandWork *work, void *context) {
    pool_run(pool, (rows + band - 1) / band, pool_threads(pool), run_band,
             &(RowBands){work, context, rows, band});
}
