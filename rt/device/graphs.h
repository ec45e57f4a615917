// Replays runs of launches that come back as graphs. Any thread may call.
#ifndef VPI_RT_DEVICE_GRAPHS_H
#define VPI_RT_DEVICE_GRAPHS_H

#include "rt/device/device.h"
#include "rt/device/ticket.h"

typedef struct Graphs Graphs;

// An allocation that a launch uses, by its first byte.
typedef struct {
    const void *allocation;
    bool written;
} AllocationUse;

// A launch with no `uses` may use any allocation.
typedef struct {
    DeviceCall call;
    const AllocationUse *uses;
    int use_count;
} GraphStep;

Graphs *graphs_create(void);
// No graph may be running. The modules of all that were run must still be loaded.
void graphs_clear(Graphs *graphs);
void graphs_destroy(Graphs *graphs);
// Queues up to DEVICE_GRAPH_CALLS launches, with the effect of running them in order.
bool graphs_run(Graphs *graphs, Device *device, DeviceQueue *queue, Ticket ticket, const GraphStep *steps,
                int count, Error *error);

#endif
