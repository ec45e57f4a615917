// The driver starts a graph of many kernels in the time of one or two launches, and runs those that share no
// memory side by side:
//
//     a = f(in); b = g(in); out = h(a, b);      f --+
//                                               g --+-- h
//
// Buffers are recycled, so the very same arguments do come back. Where only the kernels and their sizes do, a
// graph of that *family* gets the new arguments. Making a graph costs several launches of each kernel, so one
// is made only for every few runs that found none ready.
#include "rt/device/graphs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GRAPHS = 128, MOST_IN_FAMILY = 16, MISSES_FOR_A_GRAPH = 3, COUNTERS = 1024, STALE_RUNS = 4096 };

// It belongs to the queue of its ticket until that is done.
typedef struct {
    DeviceGraph *graph; // NULL for a free place
    uint64_t family, last_run;
    Ticket ticket;
    int count;
    DeviceCall *calls; // their arguments follow them
} Graph;

struct Graphs {
    pthread_mutex_t lock;
    Graph graphs[MOST_GRAPHS];
    uint8_t misses[COUNTERS]; // by family
    uint64_t runs;
};

Graphs *graphs_create(void) {
    Graphs *graphs = calloc(1, sizeof *graphs);
    if (graphs) pthread_mutex_init(&graphs->lock, NULL);
    return graphs;
}

static void empty(Graph *graph) {
    if (graph->graph) device_graph_destroy(graph->graph);
    free(graph->calls);
    graph->graph = NULL, graph->calls = NULL;
}

void graphs_clear(Graphs *graphs) {
    pthread_mutex_lock(&graphs->lock);
    for (int k = 0; k < MOST_GRAPHS; k++) empty(&graphs->graphs[k]), graphs->graphs[k] = (Graph){0};
    pthread_mutex_unlock(&graphs->lock);
}

void graphs_destroy(Graphs *graphs) {
    if (graphs) graphs_clear(graphs);
    free(graphs);
}

static uint64_t family_of(const GraphStep *steps, int count) {
    uint64_t hash = 0;
    for (int k = 0; k < count; k++) {
        const DeviceCall *call = &steps[k].call;
        hash = (hash + (uintptr_t)call->module + call->blocks) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 29;
    }
    return hash;
}

static bool same_kernel(const DeviceCall *a, const DeviceCall *b) {
    return a->module == b->module && a->kernel == b->kernel && a->blocks == b->blocks &&
           a->threads == b->threads && a->size == b->size;
}

static bool same_argument(const DeviceCall *a, const DeviceCall *b) {
    return memcmp(a->argument, b->argument, a->size) == 0;
}

static bool is_ready_for(const Graph *graph, const GraphStep *steps) {
    for (int k = 0; k < graph->count; k++)
        if (!same_kernel(&graph->calls[k], &steps[k].call) ||
            !same_argument(&graph->calls[k], &steps[k].call))
            return false;
    return true;
}

static bool can_take(const Graph *graph, const DeviceCall *calls) {
    for (int k = 0; k < graph->count; k++)
        if (!same_kernel(&graph->calls[k], &calls[k]) || graph->calls[k].after != calls[k].after)
            return false;
    return true;
}

static bool conflict(const GraphStep *a, const GraphStep *b) {
    for (int i = 0; i < a->use_count; i++)
        for (int j = 0; j < b->use_count; j++)
            if (a->uses[i].allocation == b->uses[j].allocation && (a->uses[i].written || b->uses[j].written))
                return true;
    return !a->use_count || !b->use_count;
}

// Each call names only those that it does not already follow through another.
static void find_order(const GraphStep *steps, int count, DeviceCall *calls) {
    uint64_t before[DEVICE_GRAPH_CALLS];
    for (int k = 0; k < count; k++) {
        calls[k] = steps[k].call;
        calls[k].after = before[k] = 0;
        for (int j = k - 1; j >= 0; j--) {
            if (before[k] >> j & 1 || !conflict(&steps[j], &steps[k])) continue;
            calls[k].after |= UINT64_C(1) << j;
            before[k] |= UINT64_C(1) << j | before[j];
        }
    }
}

static bool fill(Graph *graph, Device *device, const DeviceCall *calls) {
    size_t size = (size_t)graph->count * sizeof *calls;
    for (int k = 0; k < graph->count; k++) size += calls[k].size;
    empty(graph);
    if (!(graph->calls = malloc(size))) return false;
    char *argument = (char *)(graph->calls + graph->count);
    for (int k = 0; k < graph->count; argument += calls[k++].size) {
        graph->calls[k] = calls[k];
        graph->calls[k].argument = memcpy(argument, calls[k].argument, calls[k].size);
    }
    Error ignored;
    return (graph->graph = device_graph_create(device, calls, graph->count, &ignored)) != NULL;
}

static bool update(Graph *graph, const DeviceCall *calls) {
    Error ignored;
    for (int k = 0; k < graph->count; k++) {
        if (same_argument(&graph->calls[k], &calls[k])) continue;
        if (!device_graph_update(graph->graph, k, &calls[k], &ignored)) return false;
        memcpy((void *)graph->calls[k].argument, calls[k].argument, calls[k].size);
    }
    return true;
}

// These two run under the lock.
static bool may_use(const Graph *graph, Ticket ticket, uint64_t family, int count) {
    return graph->family == family && graph->count == count && ticket_follows(ticket, graph->ticket) &&
           graph->graph;
}

// Sets `fresh` for a place in which a graph is to be made.
static Graph *choose(Graphs *graphs, Ticket ticket, uint64_t family, const DeviceCall *calls, int count,
                     bool *fresh) {
    Graph *alike = NULL, *spare = NULL;
    int members = 0;
    for (Graph *graph = graphs->graphs; graph < graphs->graphs + MOST_GRAPHS; graph++) {
        members += graph->family == family;
        if (may_use(graph, ticket, family, count) && (!alike || graph->last_run < alike->last_run) &&
            can_take(graph, calls))
            alike = graph;
        if (ticket_is_done(graph->ticket) && (!graph->graph || graphs->runs - graph->last_run > STALE_RUNS) &&
            (!spare || graph->last_run < spare->last_run))
            spare = graph;
    }
    uint8_t *misses = &graphs->misses[family % COUNTERS];
    *misses = (uint8_t)((*misses + 1) % MISSES_FOR_A_GRAPH);
    *fresh = !*misses && spare && members < MOST_IN_FAMILY;
    return *fresh ? spare : alike;
}

bool graphs_run(Graphs *graphs, Device *device, DeviceQueue *queue, Ticket ticket, const GraphStep *steps,
                int count, Error *error) {
    uint64_t family = family_of(steps, count);
    DeviceCall calls[DEVICE_GRAPH_CALLS];
    Graph *graph = NULL;
    pthread_mutex_lock(&graphs->lock);
    for (Graph *each = graphs->graphs; !graph && each < graphs->graphs + MOST_GRAPHS; each++)
        if (may_use(each, ticket, family, count) && is_ready_for(each, steps)) graph = each;
    bool ready = graph, fresh = false;
    if (!ready) {
        find_order(steps, count, calls);
        graph = choose(graphs, ticket, family, calls, count, &fresh);
    }
    if (graph)
        graph->family = family, graph->count = count, graph->ticket = ticket,
        graph->last_run = ++graphs->runs;
    pthread_mutex_unlock(&graphs->lock);
    // A launch needs no graph, so a failure to make one is none of the caller's.
    if (graph && (ready || (fresh ? fill(graph, device, calls) : update(graph, calls))))
        return device_graph_launch(queue, graph->graph, error);
    for (int k = 0; k < count; k++)
        if (!device_launch(queue, &calls[k], error)) return false;
    return true;
}
