// Builds a kernel's nest for each tile that suits it, and ranks them by cost.c. For a 3x3 blur of bytes,
//
//     a column of 1, 2 or 4 rows          each thread loads 27 bytes a pixel, or shares some between its rows
//     words of 4 or 16 pixels in a row    loads a word for four pixels, and adds two pixels at once
//     the same in 4 or 8 rows             shares the rows' sums, with each plane in a thread of its own
//
// of which the last are cheapest. The runtime may time those that come close to the best.
#include "lang/loop/gpu/schedule.h"

#include "lang/loop/differences.h"
#include "lang/loop/gpu/columns.h"
#include "lang/loop/gpu/cost.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/halos.h"
#include "lang/loop/gpu/loops.h"
#include "lang/loop/gpu/results.h"
#include "lang/loop/gpu/squares.h"
#include "lang/loop/gpu/store_sets.h"
#include "lang/loop/gpu/teams.h"
#include "lang/loop/gpu/windows.h"
#include "lang/loop/gpu/words.h"
#include "lang/loop/gpu/yuv.h"
#include "lang/loop/intervals.h"

#include <math.h>

// Bounds on the operations of a thread's iterations: before they share any, and in its nest.
enum { MOST_WORK = 100000, MOST_ROWS_WORK = 1800, MOST_NODES = 16000 };
enum { MOST_TILES = 24 };
// A thread that converts more pixels takes seconds to compile, and runs out of registers.
enum { MOST_CONVERTED = 16 };
// A schedule that costs this many times the best is not worth timing.
static const double close_ratio = 1.7;

typedef struct {
    Tile items[MOST_TILES];
    int count;
} Tiles;

static void offer(Tiles *tiles, GpuLayout layout, int columns, int rows, int store_sets) {
    tiles->items[tiles->count++] = (Tile){layout, columns, rows, store_sets, .threads = 1};
}

// Events, and results whose order can show, are put in raster order by their group. It then has one row.
static bool needs_order(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0 &&
            (use->role != ROLE_FOLD || !(use->var->type == TYPE_INT || use->var->float_sum)))
            return true;
    }
    return kernel->events.count;
}

static void offer_columns(const Thread *t, Tiles *tiles) {
    enum { MOST_ROWS = 8 };
    const Kernel *kernel = t->kernel;
    bool several = kernel->root->loop->rank > 1 && !needs_order(kernel) && !kernel->loops;
    for (int rows = 1; rows == 1 || (several && rows <= MOST_ROWS && rows * kernel->weight <= MOST_ROWS_WORK);
         rows *= 2)
        offer(tiles, LAYOUT_COLUMNS, 1, rows, 1);
}

static void offer_words(const Thread *t, int store_sets, Tiles *tiles) {
    const int heights[] = {1 + t->fusion->output.shift_y, 4, 8};
    int reach = words_reach(t);
    bool converts = t->fusion->unpacks || t->fusion->packs;
    for (int columns = 4; columns <= 16 && reach >= 0; columns *= 4)
        for (int k = 0; k < (reach ? COUNT_OF(heights) : 1); k++)
            if (t->kernel->weight * columns * heights[k] <= MOST_WORK &&
                !(converts && columns * heights[k] > MOST_CONVERTED))
                offer(tiles, LAYOUT_WORDS, columns, heights[k], k ? store_sets : 1);
}

static void offer_halos(const Thread *t, Tiles *tiles) {
    static const struct {
        int columns, rows, threads;
    } shapes[] = {{32, 32, 256}, {64, 16, 256}, {32, 16, 128}};
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        Tile tile = {LAYOUT_HALOS, shapes[k].columns, shapes[k].rows, 1, .threads = shapes[k].threads};
        if (halos_fit(t, tile)) tiles->items[tiles->count++] = tile;
    }
}

static void offer_tiles(const Thread *t, int store_sets, Tiles *tiles) {
    if (t->fusion->packs) {
        offer(tiles, LAYOUT_SQUARES, SQUARE_COLUMNS, 1 + t->fusion->output.shift_y, 1);
        if (yuv_packs_words(t)) offer_words(t, 1, tiles);
        return;
    }
    if (has_sliding_windows(t->kernel)) {
        offer(tiles, LAYOUT_WINDOWS, WINDOWS_IN_STRIP, 1, 1);
        return;
    }
    int team = teams_size(t);
    if (team > 1)
        tiles->items[tiles->count++] =
            (Tile){LAYOUT_TEAMS, GRID_WARP / team, 1, store_sets, .threads = GRID_WARP};
    offer_columns(t, tiles);
    offer_words(t, store_sets, tiles);
    offer_halos(t, tiles);
}

static void start_nest(Nest *nest, Arena *arena) {
    *nest = (Nest){.arena = arena, .target = TARGET_THREADS, .top = ARENA_NEW(arena, Body)};
    *(nest->body = nest->top) = (Body){.open = true, .weight = 1};
}

static GpuSchedule *build(Thread t, Tile tile) {
    static void (*const runs[])(Thread *) = {
        [LAYOUT_COLUMNS] = columns_run, [LAYOUT_WORDS] = words_run, [LAYOUT_WINDOWS] = windows_run,
        [LAYOUT_TEAMS] = teams_run,     [LAYOUT_HALOS] = halos_run, [LAYOUT_SQUARES] = squares_run};
    Arena *arena = t.nest->arena;
    GpuSchedule *schedule = t.schedule = ARENA_NEW(arena, GpuSchedule);
    tile.in_warps = t.kernel->result_count || tile.layout == LAYOUT_TEAMS ||
                    (tile.layout == LAYOUT_COLUMNS && columns_fold_in_warps(t.kernel));
    schedule->tile = tile;
    start_nest(t.nest = &schedule->block, arena);
    grid_build(&t, runs[tile.layout]);
    if (t.kernel->result_count) {
        start_nest(&schedule->merge, arena);
        results_build_merge(&t);
    }
    cost_measure(schedule);
    if (!yuv_is_fused(&t)) schedule->tile.cost = INFINITY;
    return schedule;
}

const GpuSchedule *schedule_for_gpu(Arena *arena, const Kernel *kernel, const SizeClass *classes,
                                    const YuvFusion *fusion, int choice) {
    intervals_find(kernel, classes, SPECULATE_NOTHING);
    int count = kernel->values.count, built = 0, close = 1;
    int8_t *set_of_store = ARENA_ARRAY(arena, int8_t, count);
    Thread t = {kernel,         &(Nest){.arena = arena},      .fusion = fusion,
                .count = count, .set_of_store = set_of_store, .store_set = EVERY_SET,
                .team = 1};
    Tiles tiles = {0};
    offer_tiles(&t, store_sets_find(arena, kernel, count, set_of_store), &tiles);
    GpuSchedule *ranked[MOST_TILES] = {build(t, tiles.items[built++])};
    for (int k = 1; k < tiles.count; k++) {
        GpuSchedule *schedule = build(t, tiles.items[k]);
        if (schedule->size > MOST_NODES || isinf(schedule->tile.cost)) continue;
        int at = built++;
        for (; at && ranked[at - 1]->tile.cost > schedule->tile.cost; at--) ranked[at] = ranked[at - 1];
        ranked[at] = schedule;
    }
    if (built > 1 && isinf(ranked[built - 1]->tile.cost)) built--;
    while (close < built && close < MOST_CHOICES &&
           ranked[close]->tile.cost < close_ratio * ranked[0]->tile.cost)
        close++;
    GpuSchedule *chosen = ranked[choice % built];
    chosen->tile.choices = close;
    return chosen;
}

void tile_describe(Tile tile, Text *out) {
    switch (tile.layout) {
    case LAYOUT_COLUMNS: text_format(out, "a thread runs 1x%d iterations", tile.rows); break;
    case LAYOUT_WORDS:
        text_format(out, "a thread runs %dx%d pixels as words", tile.columns, tile.rows);
        break;
    case LAYOUT_WINDOWS: text_format(out, "a thread sums %d windows at once", tile.columns); break;
    case LAYOUT_TEAMS: text_format(out, "%d threads share each scan", GRID_WARP / tile.columns); break;
    case LAYOUT_SQUARES: text_format(out, "a thread runs %dx%d pixels", tile.columns, tile.rows); break;
    case LAYOUT_HALOS:
        text_format(out, "%d threads run a %dx%d tile in shared memory", tile.threads, tile.columns,
                    tile.rows);
        break;
    }
    if (tile.store_sets > 1) text_format(out, ", in %d parts", tile.store_sets);
}
