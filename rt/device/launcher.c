#include "rt/device/launcher.h"

#include <stdlib.h>
#include <string.h>

enum { MISSES_FOR_A_GRAPH = 8 };

struct KernelGraph {
    CudaGraph graph;
    CudaGraphNode node;
    CudaGraphExec ready;
    // What `ready` launches.
    unsigned blocks, threads;
    char argument[];
};

static void free_graph(KernelGraph *graph, const CudaApi *api) {
    if (graph->ready) api->cuGraphExecDestroy(graph->ready);
    if (graph->graph) api->cuGraphDestroy(graph->graph);
    free(graph);
}

// A launch needs no graph, so a failure here is none of the caller's.
static KernelGraph *add_graph(Launcher *launcher, const CudaApi *api, const CudaKernelNode *node,
                              size_t size) {
    KernelGraph *graph = calloc(1, sizeof *graph + size);
    if (!graph) return NULL;
    if (api->cuGraphCreate(&graph->graph, 0) == CUDA_OK &&
        api->cuGraphAddKernelNode(&graph->node, graph->graph, NULL, 0, node) == CUDA_OK &&
        api->cuGraphInstantiate_v2(&graph->ready, graph->graph, NULL, NULL, 0) == CUDA_OK)
        return launcher->graphs[launcher->count++] = graph;
    free_graph(graph, api);
    launcher->refused = true;
    return NULL;
}

static bool launches(const KernelGraph *graph, KernelCall call) {
    return graph->blocks == call.blocks && graph->threads == call.threads &&
           memcmp(graph->argument, call.argument, call.size) == 0;
}

CudaResult launcher_run_plainly(const Launcher *launcher, const CudaApi *api, CudaStream stream,
                                KernelCall call) {
    void *parameters[] = {(void *)call.argument};
    return api->cuLaunchKernel(launcher->function, call.blocks, 1, 1, call.threads, 1, 1, 0, stream,
                               parameters, NULL);
}

CudaResult launcher_run(Launcher *launcher, const CudaApi *api, CudaStream stream, KernelCall call) {
    for (int k = 0; k < launcher->count; k++)
        if (launches(launcher->graphs[k], call))
            return api->cuGraphLaunch(launcher->graphs[k]->ready, stream);
    void *parameters[] = {(void *)call.argument};
    const CudaKernelNode node = {
        launcher->function, {call.blocks, 1, 1}, {call.threads, 1, 1}, 0, parameters, NULL};
    KernelGraph *graph = NULL;
    if (++launcher->misses % MISSES_FOR_A_GRAPH == 0 && launcher->count < LAUNCHER_GRAPHS &&
        !launcher->refused)
        graph = add_graph(launcher, api, &node, call.size);
    if (!launcher->count) return launcher_run_plainly(launcher, api, stream, call);
    if (!graph) {
        // Launches of it that are still queued keep the arguments that they had.
        graph = launcher->graphs[launcher->misses % (unsigned)launcher->count];
        graph->blocks = 0;
        if (api->cuGraphExecKernelNodeSetParams(graph->ready, graph->node, &node) != CUDA_OK)
            return launcher_run_plainly(launcher, api, stream, call);
    }
    graph->blocks = call.blocks;
    graph->threads = call.threads;
    memcpy(graph->argument, call.argument, call.size);
    return api->cuGraphLaunch(graph->ready, stream);
}

void launcher_free(Launcher *launcher, const CudaApi *api) {
    while (launcher->count) free_graph(launcher->graphs[--launcher->count], api);
}
