// The contract of device.h. It is linked once with the test device, and once with CUDA, where it is skipped
// without a GPU.
#include "rt/device/device.h"
#include "tests/unit/check.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 64, BLOCKS = 5, COUNT = 4 * THREADS * BLOCKS, BYTES = COUNT * sizeof(int), EXIT_SKIP = 77 };

#define SHARED_TYPES            \
    typedef struct {            \
        void *to;               \
        const void *from;       \
        unsigned add;           \
    } Args;                     \
    typedef struct {            \
        double real;            \
        long long sum, least;   \
        unsigned long long any; \
        int most, tickets;      \
        unsigned all;           \
        float unfused;          \
    } Totals;
SHARED_TYPES
#define QUOTE(...) #__VA_ARGS__
#define EXPAND(...) QUOTE(__VA_ARGS__)

static const char kernels[] = EXPAND(SHARED_TYPES) //
    "static unsigned place(void) { return blockIdx.x * blockDim.x + threadIdx.x; }\n"
    "VP_KERNEL(add, Args) {\n"
    "    uint4 v = ((const uint4 *)args.from)[place()];\n"
    "    v.x += args.add, v.y += args.add, v.z += args.add, v.w += args.add;\n"
    "    ((uint4 *)args.to)[place()] = v;\n"
    "}\n"
    "VP_KERNEL(gather, Args) {\n"
    "    static const int signs[2] = {1, -1};\n"
    "    Totals *t = (Totals *)args.to;\n"
    "    int i = place(), local[3] = {i, i, i};\n"
    "    atomicAdd(&t->real, 0.5 * local[i % 3]);\n"
    "    atomicAdd(&t->sum, -((long long)i << 32));\n"
    "    atomicMin(&t->least, (long long)i * signs[i % 2]);\n"
    "    atomicMax(&t->most, i * signs[i % 2]);\n"
    "    atomicOr(&t->any, 1ULL << i % 41);\n"
    "    atomicAnd(&t->all, ~(1U << i % 8));\n"
    "    float x = 1 + 0x1p-12f * args.add;\n"
    "    if (atomicAdd(&t->tickets, 1) == gridDim.x * blockDim.x - 1) t->unfused = x * x - 0x1.002p0f;\n"
    "}\n";

static Error error;
static Device *device;
static DeviceModule *module;
static DeviceQueue *queue;
static unsigned *pinned, *memory, *other;

static void succeeds(bool result) {
    if (!result) fail_msg("%s", error.message);
}

static int set_up(void **state) {
    (void)state;
    module = must(device_compile(device, kernels, &error), error.message);
    queue = must(device_queue_create(device, &error), error.message);
    pinned = must(device_alloc_pinned(device, BYTES, &error), error.message);
    memory = must(device_alloc(device, BYTES, &error), error.message);
    other = must(device_alloc(device, BYTES, &error), error.message);
    for (unsigned i = 0; i < COUNT; i++) pinned[i] = i;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    device_queue_destroy(queue);
    device_free(device, memory);
    device_free(device, other);
    device_free_pinned(device, pinned);
    device_unload(device, module);
    return 0;
}

static bool add(DeviceQueue *in, void *to, const void *from, unsigned amount, Error *cause) {
    return device_launch(
        in, &(DeviceCall){module, "add", BLOCKS, THREADS, &(Args){to, from, amount}, sizeof(Args), 0}, cause);
}

static void fetch(const void *from) {
    succeeds(device_download(queue, pinned, from, BYTES, &error) && device_finish(queue, &error));
}

static void work_runs_in_order(void **state) {
    (void)state;
    assert_true(device_may_exist());
    assert_true(device_info(device)->name[0] && device_info(device)->processors > 0);
    assert_int_equal((uintptr_t)memory % 256, 0);
    succeeds(device_upload(queue, memory, pinned, BYTES, &error));
    succeeds(add(queue, memory, memory, 10, &error) && add(queue, memory, memory, 100, &error));
    succeeds(add(queue, other, memory, 0, &error));
    fetch(other);
    for (unsigned i = 0; i < COUNT; i++) assert_int_equal(pinned[i], i + 110);
}

static void a_graph_keeps_its_edges_and_takes_new_arguments(void **state) {
    (void)state;
    Args args[] = {{memory, pinned, 1}, {other, memory, 10}, {memory, other, 100}};
    DeviceCall calls[3];
    for (int k = 0; k < 3; k++)
        calls[k] = (DeviceCall){module, "add", BLOCKS, THREADS, &args[k], sizeof(Args), (uint64_t)k};
    DeviceGraph *graph = must(device_graph_create(device, calls, 3, &error), error.message);
    succeeds(device_graph_launch(queue, graph, &error));
    args[0] = (Args){memory, memory, 1000};
    succeeds(device_graph_update(graph, 0, &calls[0], &error) && device_graph_launch(queue, graph, &error));
    fetch(memory);
    for (unsigned i = 0; i < COUNT; i++) assert_int_equal(pinned[i], i + 1221);
    device_graph_destroy(graph);
}

static void kernels_read_pinned_memory(void **state) {
    (void)state;
    succeeds(add(queue, memory, pinned, 7, &error));
    fetch(memory);
    for (unsigned i = 0; i < COUNT; i++) assert_int_equal(pinned[i], i + 7);
}

static void atomics_and_rounding_are_exact(void **state) {
    (void)state;
    const long long n = THREADS * BLOCKS;
    Totals totals = {.all = 0xfff, .unfused = -1};
    memcpy(pinned, &totals, sizeof totals);
    succeeds(device_upload(queue, memory, pinned, BYTES, &error));
    succeeds(device_launch(
        queue, &(DeviceCall){module, "gather", BLOCKS, THREADS, &(Args){memory, NULL, 1}, sizeof(Args), 0},
        &error));
    fetch(memory);
    memcpy(&totals, pinned, sizeof totals);
    assert_true(totals.real == 0.25 * n * (n - 1));
    assert_int_equal(totals.sum, -(n * (n - 1) / 2 << 32));
    assert_int_equal(totals.least, 1 - n);
    assert_int_equal(totals.most, n - 2);
    assert_int_equal(totals.any, (1ULL << 41) - 1);
    assert_int_equal(totals.all, 0xf00);
    assert_int_equal(totals.tickets, n);
    assert_true(totals.unfused == 0);
}

static void events_time_a_queue(void **state) {
    (void)state;
    DeviceQueue *side = must(device_queue_create(device, &error), error.message);
    DeviceEvent *start = must(device_event_create(device, &error), error.message);
    DeviceEvent *end = must(device_event_create(device, &error), error.message);
    succeeds(device_event_record(side, start, &error) && device_upload(side, memory, pinned, BYTES, &error));
    for (int i = 0; i < 50; i++) succeeds(add(side, memory, memory, 1, &error));
    succeeds(device_event_record(side, end, &error) && device_finish(side, &error));
    fetch(memory);
    for (unsigned i = 0; i < COUNT; i++) assert_int_equal(pinned[i], i + 50);
    double seconds = 0;
    succeeds(device_event_seconds(start, end, &seconds, &error));
    assert_true(seconds > 0);
    device_event_destroy(start);
    device_event_destroy(end);
    device_queue_destroy(side);
}

static void *count_up(void *target) {
    Error cause;
    DeviceQueue *own = device_queue_create(device, &cause);
    bool done = own && device_upload(own, target, pinned, BYTES, &cause);
    for (int i = 0; i < 30; i++) done = done && add(own, target, target, 2, &cause);
    done = done && device_finish(own, &cause);
    device_queue_destroy(own);
    return done ? target : NULL;
}

static void any_thread_may_call(void **state) {
    (void)state;
    pthread_t threads[2];
    void *results[2];
    pthread_create(&threads[0], NULL, count_up, memory);
    pthread_create(&threads[1], NULL, count_up, other);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], &results[i]);
    for (int i = 0; i < 2; i++) {
        fetch(must(results[i], "a thread's calls failed"));
        for (int j = 0; j < COUNT; j++) assert_int_equal(pinned[j], j + 60);
    }
}

static void refusals_name_the_cause_and_do_no_harm(void **state) {
    (void)state;
    static const char large[DEVICE_ARGUMENT_BYTES + 1];
    assert_null(device_alloc(device, 2 * device_info(device)->memory, &error));
    assert_contains(error.message, "out of memory");
    assert_null(device_compile(device, "VP_KERNEL(k, int) { missing = 1; }", &error));
    assert_contains(error.message, "missing");
    assert_false(device_launch(queue, &(DeviceCall){module, "add", 1, 1, large, sizeof large, 0}, &error));
    assert_contains(error.message, "4097 bytes");
    assert_null(device_open(999, &error));
    assert_contains(error.message, "no GPU 999");
    kernels_read_pinned_memory(state);
}

int main(void) {
    device = device_open(0, &error);
    if (!device) {
        puts(error.message);
        return EXIT_SKIP;
    }
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(work_runs_in_order),
        TEST(a_graph_keeps_its_edges_and_takes_new_arguments),
        TEST(kernels_read_pinned_memory),
        TEST(atomics_and_rounding_are_exact),
        TEST(events_time_a_queue),
        TEST(any_thread_may_call),
        TEST(refusals_name_the_cause_and_do_no_harm),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    return failures;
}
