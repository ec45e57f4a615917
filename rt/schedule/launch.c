// What a launch owns, which buffers it has, and which of their rows it touches.
#include "rt/schedule/launch.h"

#include "lang/base/integer.h"

#include <stdlib.h>

void launch_free(Launch *launch) {
    if (launch->unpacking) filler_release(&launch->unpacking->filler);
    buffer_release(launch->stand_in);
    free(launch->slots);
}

Buffer *launch_buffer(const Launch *launch, const Use *use) {
    Buffer *buffer = launch->buffers[use->slot].p;
    return buffer ? buffer : launch->stand_in;
}

Reach launch_reach(const Launch *launch, const Use *use) {
    const RowReach *rows = &use->rows;
    if (!rows->holds || !launch_derived(launch, rows->holds) || launch_derived(launch, rows->scale) < 1 ||
        (rows->count && launch_derived(launch, rows->count) != launch_buffer(launch, use)->shape.size[1]))
        return (Reach){0};
    return (Reach){launch_derived(launch, rows->scale), launch_derived(launch, rows->divisor),
                   launch_derived(launch, rows->lo), launch_derived(launch, rows->hi),
                   rows->border ? (int)launch_derived(launch, rows->border) : BORDER_CLAMP};
}

bool launch_covers(const Launch *launch, const Use *use) {
    const Shape *shape = &launch_buffer(launch, use)->shape;
    for (int d = 0; d < 4; d++)
        if (!use->covered[d] || launch_derived(launch, use->covered[d]) < shape->size[d]) return false;
    return !shape_is_empty(shape);
}

Reach launch_split_reach(const Launch *launch, const Use *use) {
    if (!launch->splitting || use->role == ROLE_SCATTER || launch->kernel->root->loop->rank != 2 ||
        launch_buffer(launch, use)->shape.rank != 2)
        return (Reach){0};
    Reach reach = launch_reach(launch, use);
    return reach.border == BORDER_MIRROR || reach.border == BORDER_WRAP ? (Reach){0} : reach;
}

// A read beyond the edge lands on the nearest row, so a reader always has one.
int64_t launch_rows_before(const Launch *launch, const Use *use, int64_t position) {
    int64_t rows = launch_buffer(launch, use)->shape.rows;
    Reach reach = launch_split_reach(launch, use);
    if (!reach.scale) return rows;
    if (use->written) return launch_rows_from(launch, use, position);
    return clamped(reach_last(reach, position / launch->width - 1) + 1, 1, rows);
}

int64_t launch_rows_from(const Launch *launch, const Use *use, int64_t position) {
    int64_t rows = launch_buffer(launch, use)->shape.rows;
    Reach reach = launch_split_reach(launch, use);
    return reach.scale ? clamped(reach_first(reach, position / launch->width), 0, rows - !use->written) : 0;
}
