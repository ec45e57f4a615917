// Chooses the iterations that one thread runs.
#include "lang/emit/cuda/tile.h"

#include "lang/base/integer.h"
#include "lang/emit/sums/sums.h"

#include <string.h>

// Bounds on the operations in one iteration for 16 and for 4 lanes, and on those in a whole tile.
enum { LIGHT = 160, MIDDLING = 600, MOST_WORK = 10000 };
// Of a thread's 255 registers.
enum { MOST_HELD = 96 };

static bool can_have_lanes(const Kernel *kernel) {
    if (kernel->loops || kernel->root->loop->kind != WALK_PIXEL || kernel->weight > 4 * MIDDLING)
        return false;
    EACH_COMPILED (instr, kernel)
        if (number_of(instr) >= MAX_VALUES) return false;
    return true;
}

static bool only_stores_strips(const Packing *packing) {
    const Kernel *kernel = packing->kernel;
    if (kernel->result_count || kernel->events.count) return false;
    EACH_COMPILED (instr, kernel) {
        if (!instr->var || use_of(kernel, instr->var)->role == ROLE_PRIVATE) continue;
        if (!(instr->flags & FLAG_COVERS) || !packing->notes[number_of(instr)].packed) return false;
    }
    return true;
}

static bool has_rare_branch(const Kernel *kernel) {
    EACH_INSTR (instr, kernel->root->body)
        if (instr->flags & FLAG_RARE) return true;
    return false;
}

// More rows share more, but leave fewer threads. They must save a quarter of the loads.
static void choose_rows(Packing *packing) {
    int reach = 0, loads = 0, lines = 0;
    if (!packing->overhang || packing->kernel->root->loop->rank != 2 || has_rare_branch(packing->kernel))
        return;
    for (int k = 0; k < packing->strip_count; k++)
        reach = (int)greater(reach, packing->strips[k].bottom - packing->strips[k].top);
    packing->tile.rows = reach > 2 ? 8 : 4;
    for (int k = 0; k < packing->line_count; k++) {
        if (packing->strips[packing->lines[k].strip].stored) continue;
        loads += line_fresh_rows(packing, &packing->lines[k]);
        lines++;
    }
    if (!reach || 4 * loads > 3 * lines * packing->tile.rows) packing->tile.rows = 1;
}

// About how many words a part keeps from one row of a tile of 16 lanes to the next, at most.
static int held_pairs(const Packing *packing) {
    int rows[MAX_STRIPS] = {0}, most = 0;
    for (int k = 0; k < packing->line_count; k++) {
        int fresh = line_fresh_rows(packing, &packing->lines[k]);
        int *held = &rows[packing->strips[packing->lines[k].strip].part];
        if (fresh < packing->tile.rows) most = (int)greater(most, *held += fresh);
    }
    return 8 * most;
}

static int find_set(short *sets, int member) {
    while (sets[member] != member) member = sets[member] = sets[sets[member]];
    return member;
}

static void join_sets(short *sets, int a, int b) {
    sets[find_set(sets, a)] = (short)find_set(sets, b);
}

static bool has_data(const Instr *value) {
    return value->op == OP_STORE || (value->op != OP_CONST && value->mark & MARK_DATA);
}

// Stores that have no data in common, as a filter's planes do, go to different threads: each then holds fewer
// rows in its registers. Values without data are computed in every part.
static void find_parts(Packing *packing) {
    const Region *body = packing->kernel->root->body;
    short sets[MAX_VALUES + MAX_STRIPS], parts[COUNT_OF(sets)];
    for (int k = 0; k < COUNT_OF(sets); k++) sets[k] = (short)k, parts[k] = 0;
    EACH_INSTR (instr, body) {
        const Note *note = &packing->notes[number_of(instr)];
        if (!ir_is(instr, IS_PURE) && instr->op != OP_LOAD && !note->packed) return;
        if (note->packed) join_sets(sets, number_of(instr), MAX_VALUES + packing->lines[note->line].strip);
        for (int k = 0; k < instr->count; k++)
            if (has_data(instr->args[k])) join_sets(sets, number_of(instr), number_of(instr->args[k]));
    }
    int count = 0;
    EACH_INSTR (instr, body) {
        short *part = &parts[find_set(sets, number_of(instr))];
        if (instr->op == OP_STORE && !*part) *part = (short)++count;
    }
    packing->tile.parts = (int)greater(count, 1);
    EACH_INSTR (instr, body) {
        Note *note = &packing->notes[number_of(instr)];
        int part = parts[find_set(sets, number_of(instr))];
        note->part = (short)(!has_data(instr) ? EVERY_PART : part ? part - 1 : 0);
        if (note->packed) packing->strips[packing->lines[note->line].strip].part = note->part;
    }
}

// The operations in one iteration of an average part. A paired one does for two.
static int64_t work_of(const Packing *packing) {
    int64_t halves = 2 * packing->kernel->weight;
    EACH_INSTR (instr, packing->kernel->root->body)
        if (packing->notes[number_of(instr)].paired) halves -= op_info[instr->op].cost;
    return halves / 2 / packing->tile.parts;
}

static void start_plan(const Kernel *kernel, Packing *packing, bool overhang) {
    memset(packing, 0, sizeof *packing);
    packing->kernel = kernel;
    packing->tile = (Tile){1, 1, 1, 1, false};
    packing->overhang = overhang;
}

// With lanes, a warp's accesses lie far apart. That pays only for bytes, which then go a word at a time.
static bool gains_by_lanes(const Packing *packing) {
    EACH_COMPILED (instr, packing->kernel) {
        if (instr->op != OP_LOAD && instr->op != OP_STORE && instr->op != OP_UPDATE) continue;
        const Instr *column = instr->args[1];
        if (ir_buffer(instr)->cell != CELL_BYTE && !fixed_in_row(column) && !(column->mark & MARK_DATA))
            return false;
    }
    return packing->strip_count;
}

static void plan_lanes(const Kernel *kernel, Packing *packing) {
    Tile *tile = &packing->tile;
    start_plan(kernel, packing, false);
    if (sliding_windows(kernel)) tile->lanes = sliding_windows(kernel);
    if (!can_have_lanes(kernel)) return;
    packing->overhang = true;
    strips_find(packing);
    if (!only_stores_strips(packing)) {
        start_plan(kernel, packing, false);
        strips_find(packing);
    }
    pairs_find(packing);
    choose_rows(packing);
    if (tile->rows > 1) find_parts(packing);
    int64_t work = work_of(packing);
    if (work > MIDDLING || !gains_by_lanes(packing)) {
        start_plan(kernel, packing, false);
        return;
    }
    tile->lanes = work <= LIGHT && held_pairs(packing) <= MOST_HELD ? 16 : 4;
    while (tile->rows > 1 && work * tile->lanes * tile->rows > MOST_WORK) tile->rows /= 2;
    // A second copy of the body must not repeat a label.
    packing->redoes = packing->overhang && packing->strip_count && has_rare_branch(kernel) &&
                      !ir_contains(kernel->root->body, OP_SCOPE);
}

// Lanes compute a neighbour again, which is cheaper than shared memory only for light work on bytes.
static bool has_whole_neighbours(const Packing *packing) {
    EACH_INSTR (instr, packing->kernel->root->body)
        if (instr->op == OP_NEIGHBOUR && instr->type != TYPE_INT) return false;
    return true;
}

void tile_plan(const Kernel *kernel, Packing *packing) {
    Tile *tile = &packing->tile;
    plan_lanes(kernel, packing);
    Halos halos;
    int team = tile->lanes == 1 ? ahead_team(kernel) : 1;
    if ((tile->lanes == 1 || !has_whole_neighbours(packing)) && halos_find(kernel, &halos)) {
        start_plan(kernel, packing, false);
        packing->halos = halos;
        *tile = (Tile){HALO_TILE, HALO_TILE, 1, HALO_THREADS, false};
    } else if (team > 1) {
        *tile = (Tile){GRID_WARP / team, 1, ahead_parts(kernel), GRID_WARP, true};
    } else {
        if (tile->lanes == 1) tile->rows = rows_for_thread(kernel);
        tile->in_warps = kernel->result_count || (tile->lanes == 1 && rows_fold_in_warps(kernel));
    }
}
