// Runs of launches on the test device, which takes a graph's calls in the most awkward order that it allows.
#include "rt/device/graphs.h"
#include "tests/device/internal.h"
#include "tests/unit/check.h"

enum { CELLS = 4, STEPS = 12 };

typedef struct {
    unsigned *to;
    const unsigned *from;
    unsigned long add;
} Args;

static const char kernels[] =
    "typedef struct { unsigned *to; const unsigned *from; unsigned long add; } Args;\n"
    "VP_KERNEL(step, Args) { *args.to = 3 * *args.from + args.add; }\n";

static Error error;
static Device *device;
static DeviceModule *module;
static DeviceQueue *queue;
static Graphs *graphs;
static unsigned *cells, wanted[CELLS];
static _Atomic uint64_t waits, other_waits;

static int set_up(void **state) {
    setenv("VPI_TEST_DEVICE_FAULTS", "delay=0", 1);
    (void)state;
    device = must(device_open(0, &error), error.message);
    module = must(device_compile(device, kernels, &error), error.message);
    queue = must(device_queue_create(device, &error), error.message);
    cells = must(device_alloc_pinned(device, sizeof wanted, &error), error.message);
    memcpy(cells, wanted, sizeof wanted);
    graphs = must(graphs_create(), "out of memory");
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    graphs_destroy(graphs);
    device_free_pinned(device, cells);
    device_queue_destroy(queue);
    device_unload(device, module);
    device_close(device);
    return 0;
}

// The seed chooses the cells that each step reads and writes.
static void run(Ticket ticket, unsigned seed, unsigned add) {
    Args args[STEPS];
    AllocationUse uses[STEPS][2];
    GraphStep steps[STEPS];
    for (unsigned k = 0; k < STEPS; k++) {
        seed = seed * 1664525 + 1013904223;
        unsigned to = seed >> 30, from = (seed >> 20) % CELLS;
        args[k] = (Args){cells + to, cells + from, add + k};
        uses[k][0] = (AllocationUse){cells + to, true}, uses[k][1] = (AllocationUse){cells + from, false};
        steps[k] = (GraphStep){{module, "step", 1, 1, &args[k], sizeof *args, 0}, uses[k], k == 7 ? 0 : 2};
        wanted[to] = 3 * wanted[from] + add + k;
    }
    assert_true(graphs_run(graphs, device, queue, ticket, steps, STEPS, &error) &&
                device_finish(queue, &error));
    assert_memory_equal(cells, wanted, sizeof wanted);
}

static void a_run_that_comes_back_is_replayed(void **state) {
    (void)state;
    for (int n = 0; n < 10; n++) run((Ticket){&waits, waits++}, 1, 0);
    assert_int_equal(device->calls[CALL_GRAPH], 1);
    assert_int_equal(device->calls[CALL_REPLAY], 8);
    assert_int_equal(device->calls[CALL_UPDATE], 0);
}

static void new_arguments_go_to_a_graph_of_the_family(void **state) {
    (void)state;
    for (unsigned n = 0; n < 100; n++) run((Ticket){&waits, waits++}, 1, n);
    assert_int_equal(device->calls[CALL_GRAPH], 16);
    assert_int_equal(device->calls[CALL_REPLAY], 98);
}

static void every_order_of_reads_and_writes_is_kept(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 200; seed++) {
        if (seed % 8 == 0) graphs_clear(graphs);
        for (int n = 0; n < 4; n++) run((Ticket){&waits, waits++}, seed, 0);
    }
    assert_true(device->calls[CALL_REPLAY] >= 200);
}

static void a_graph_waits_for_the_queue_that_runs_it(void **state) {
    (void)state;
    for (int n = 0; n < 3; n++) run((Ticket){&waits, waits}, 1, 0);
    run((Ticket){&other_waits, other_waits}, 1, 0);
    assert_int_equal(device->calls[CALL_REPLAY], 1);
    waits++;
    run((Ticket){&other_waits, other_waits}, 1, 0);
    assert_int_equal(device->calls[CALL_REPLAY], 2);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_run_that_comes_back_is_replayed),
        TEST(new_arguments_go_to_a_graph_of_the_family),
        TEST(every_order_of_reads_and_writes_is_kept),
        TEST(a_graph_waits_for_the_queue_that_runs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
