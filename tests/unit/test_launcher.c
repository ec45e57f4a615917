// The launcher against a driver that only remembers what it was given.
#include "rt/device/launcher.h"
#include "tests/unit/check.h"

typedef struct {
    unsigned blocks;
    int argument;
} Started;

// A graph, its node and its executable form are all one of these.
static Started graphs[1000], started;
static int made, alive, updates, plain;
static bool refusing;

static CudaResult keep(Started *into, const CudaKernelNode *node) {
    *into = (Started){node->grid[0], *(const int *)node->parameters[0]};
    return CUDA_OK;
}

static CudaResult create(CudaGraph *graph, unsigned flags) {
    (void)flags;
    *graph = (CudaGraph)&graphs[made++];
    return alive++, CUDA_OK;
}

static CudaResult add_node(CudaGraphNode *node, CudaGraph graph, const CudaGraphNode *after, size_t count,
                           const CudaKernelNode *call) {
    (void)after, (void)count;
    *node = (CudaGraphNode)graph;
    return keep((Started *)graph, call);
}

static CudaResult instantiate(CudaGraphExec *ready, CudaGraph graph, CudaGraphNode *bad, char *log,
                              size_t size) {
    (void)bad, (void)log, (void)size;
    if (refusing) return CUDA_NOT_READY;
    *ready = (CudaGraphExec)graph;
    return alive++, CUDA_OK;
}

static CudaResult update(CudaGraphExec ready, CudaGraphNode node, const CudaKernelNode *call) {
    assert_true((void *)ready == (void *)node);
    return updates++, keep((Started *)ready, call);
}

static CudaResult replay(CudaGraphExec ready, CudaStream stream) {
    (void)stream;
    started = *(Started *)ready;
    return CUDA_OK;
}

static CudaResult launch(CudaFunction function, unsigned blocks, unsigned y, unsigned z, unsigned threads,
                         unsigned threads_y, unsigned threads_z, unsigned shared, CudaStream stream,
                         void **parameters, void **extra) {
    (void)stream;
    return plain++,
           keep(&started,
                &(CudaKernelNode){
                    function, {blocks, y, z}, {threads, threads_y, threads_z}, shared, parameters, extra});
}

static CudaResult destroy(CudaGraph graph) {
    return alive -= graph != NULL, CUDA_OK;
}

static CudaResult destroy_ready(CudaGraphExec ready) {
    return destroy((CudaGraph)ready);
}

static const CudaApi api = {.cuGraphCreate = create,
                            .cuGraphAddKernelNode = add_node,
                            .cuGraphInstantiate_v2 = instantiate,
                            .cuGraphExecKernelNodeSetParams = update,
                            .cuGraphLaunch = replay,
                            .cuLaunchKernel = launch,
                            .cuGraphDestroy = destroy,
                            .cuGraphExecDestroy = destroy_ready};

// Goes round so many different calls. `updates` and `plain` are left as counts for the second half.
static void go_round(int calls) {
    enum { LAUNCHES = 4000 };
    Launcher launcher = {0};
    made = 0;
    for (int k = 0; k < LAUNCHES; k++) {
        if (k == LAUNCHES / 2) updates = plain = 0;
        int argument = k % calls / 2;
        unsigned blocks = 1 + (unsigned)(k % calls % 2);
        assert_true(launcher_run(&launcher, &api, NULL,
                                 (KernelCall){blocks, 32, &argument, sizeof argument}) == CUDA_OK);
        assert_true(started.blocks == blocks && started.argument == argument);
    }
    launcher_free(&launcher, &api);
    assert_true(alive == 0);
}

static void calls_that_come_back_are_replayed(void **state) {
    (void)state;
    for (int calls = 1; calls <= LAUNCHER_GRAPHS; calls++) {
        go_round(calls);
        assert_int_equal(updates + plain, 0);
    }
}

static void other_calls_update_a_graph(void **state) {
    (void)state;
    go_round(100);
    assert_int_equal(made, LAUNCHER_GRAPHS);
    assert_true(updates > 0 && plain == 0);
}

static void a_driver_may_refuse_graphs(void **state) {
    (void)state;
    refusing = true;
    go_round(3);
    refusing = false;
    assert_true(plain > 0 && made == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_that_come_back_are_replayed),
        cmocka_unit_test(other_calls_update_a_graph),
        cmocka_unit_test(a_driver_may_refuse_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
