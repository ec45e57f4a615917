#include "rt/device/pool.h"
#include "rt/thread.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ITEMS = 300, MAX_WORKERS = 16 };

// Plain counters, so that ThreadSanitizer sees any item or worker number that two threads share.
typedef struct {
    int workers;
    pthread_t caller;
    int runs[MAX_ITEMS];
    int items[MAX_WORKERS];
    atomic_int faults;
} Tally;

static Pool *create(int threads) {
    Error error;
    return must(pool_create(threads, &error), error.message);
}

static void count_item(void *context, int64_t item, int worker) {
    Tally *tally = context;
    bool on_caller = pthread_equal(pthread_self(), tally->caller);
    if (worker < 0 || worker >= tally->workers || on_caller != (worker == 0)) {
        tally->faults++;
        return;
    }
    tally->items[worker]++;
    tally->runs[item]++;
    if (item % 64 == 7) sched_yield();
}

static bool runs_each_once(Pool *pool, int count, int workers) {
    Tally tally = {.workers = workers, .caller = pthread_self()};
    pool_run(pool, count, workers, count_item, &tally);
    for (int item = 0; item < MAX_ITEMS; item++)
        if (tally.runs[item] != (item < count)) return false;
    return tally.faults == 0;
}

static void every_item_runs_once(void **state) {
    (void)state;
    for (int threads = 1; threads <= 8; threads *= 2) {
        Pool *pool = create(threads);
        assert_int_equal(pool_threads(pool), threads);
        for (int count = 0; count < MAX_ITEMS; count += 1 + count / 4)
            for (int workers = 1; workers <= MAX_WORKERS; workers++)
                assert_true(runs_each_once(pool, count, workers));
        pool_destroy(pool);
    }
}

// Returns only when every worker is inside at once.
static void meet(void *barrier, int64_t item, int worker) {
    (void)item;
    pthread_barrier_wait(barrier);
    if (worker) usleep(2000);
}

static void sleeping_helpers_wake_and_so_does_the_caller(void **state) {
    (void)state;
    for (int threads = 2; threads <= 5; threads += 3) {
        Pool *pool = create(threads);
        for (int round = 0; round < 12; round++) {
            int workers = 2 + round % (threads - 1);
            pthread_barrier_t barrier;
            pthread_barrier_init(&barrier, NULL, (unsigned)workers);
            pool_run(pool, workers, workers, meet, &barrier);
            pthread_barrier_destroy(&barrier);
            usleep(round % 3 * 1000);
        }
        pool_destroy(pool);
    }
}

static void *call_often(void *pool) {
    for (int round = 0; round < 300; round++)
        if (!runs_each_once(pool, round, 1 + round % 5)) return pool;
    return NULL;
}

static void many_callers_share_a_pool(void **state) {
    (void)state;
    for (int threads = 2; threads <= 4; threads += 2) {
        Pool *pool = create(threads);
        pthread_t callers[12];
        int failures = 0;
        for (int i = 0; i < 12; i++) pthread_create(&callers[i], NULL, call_often, pool);
        for (int i = 0; i < 12; i++) {
            void *failed;
            pthread_join(callers[i], &failed);
            failures += failed != NULL;
        }
        assert_int_equal(failures, 0);
        pool_destroy(pool);
    }
}

enum { ROBBED_ITEMS = 16 };

typedef struct {
    atomic_int done;
    atomic_bool caller_began;
    int64_t order[ROBBED_ITEMS]; // of the helper's items
} Robbery;

// The caller's first item lasts until all the others are done.
static void stall_or_steal(void *context, PoolItems *items, int worker) {
    Robbery *robbery = context;
    while (worker && !robbery->caller_began) sched_yield();
    for (int64_t item; pool_next(items, &item);) {
        robbery->caller_began = true;
        if (worker) robbery->order[robbery->done++] = item;
        while (!worker && robbery->done < ROBBED_ITEMS - 1) sched_yield();
    }
}

static void a_slow_thread_is_robbed_from_the_back(void **state) {
    (void)state;
    Pool *pool = create(2);
    Robbery robbery = {0};
    pool_share(pool, ROBBED_ITEMS, 2, stall_or_steal, &robbery);
    const int64_t wanted[ROBBED_ITEMS] = {8, 9, 10, 11, 12, 13, 14, 15, 4, 5, 6, 7, 2, 3, 1};
    assert_memory_equal(robbery.order, wanted, sizeof wanted);
    pool_destroy(pool);
}

static void cores_follow_the_affinity_mask(void **state) {
    (void)state;
    cpu_set_t before, one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_in_range(thread_available_cores(), 1, CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(thread_available_cores(), 1);
    sched_setaffinity(0, sizeof before, &before);
}

static void put(const char *name, const char *text) {
    FILE *file = must(fopen(scratch_path(name).text, "w"), "cannot write");
    fputs(text, file);
    fclose(file);
}

static int quota_in(const char *groups) {
    put("listing", groups);
    return thread_quota_cores(scratch_path("listing").text, scratch_path(".").text);
}

static void cores_follow_control_groups(void **state) {
    (void)state;
    const char *const folders[] = {"jobs", "jobs/one", "cpu", "cpu/old"};
    for (int k = 0; k < 4; k++) assert_int_equal(mkdir(scratch_path(folders[k]).text, 0700), 0);
    put("jobs/cpu.max", "250000 100000\n"), put("jobs/one/cpu.max", "max 100000\n");
    put("cpu/old/cpu.cfs_quota_us", "200000\n"), put("cpu/old/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_in("0::/\n"), INT_MAX);
    assert_int_equal(quota_in("0::/jobs/one\n"), 3);
    assert_int_equal(quota_in("3:cpuset:/jobs\n"), INT_MAX);
    assert_int_equal(quota_in("2:cpu,cpuacct:/old\n0::/jobs\n"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once),
        cmocka_unit_test(sleeping_helpers_wake_and_so_does_the_caller),
        cmocka_unit_test(many_callers_share_a_pool),
        cmocka_unit_test(a_slow_thread_is_robbed_from_the_back),
        cmocka_unit_test(cores_follow_the_affinity_mask),
        SCRATCH_TEST(cores_follow_control_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
