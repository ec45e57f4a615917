// Gives each iteration of a scan a team of a warp's threads. loops.c shares the scan's loop among them.
//
//     lane                        0 1 2 3 4 5 6 7   8 9 ...
//     its row, in teams of 8      0 0 0 0 0 0 0 0   1 1
//     its column, in teams of 4   0 1 2 3 4 5 6 7   0 1
#include "lang/loop/gpu/teams.h"

#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/loops.h"
#include "lang/loop/gpu/values.h"

// Teams past the end repeat the last iteration.
void teams_run(Thread *t) {
    Tile tile = t->schedule->tile;
    t->team = GRID_WARP / tile.columns;
    bool along = t->team == TEAM_ALONG;
    Node *lane = thread_lane(t), *period = thread_int(t, along ? t->team : tile.columns);
    t->team_number = thread_op(t, along ? OP_DIV : OP_MOD, lane, period);
    t->member = thread_op(t, along ? OP_MOD : OP_DIV, lane, period);
    t->set_number = thread_op(t, OP_MOD, t->group, thread_int(t, tile.store_sets));
    Node *warp = thread_op(t, OP_DIV, t->group, thread_int(t, tile.store_sets));
    Node *column =
        thread_index(t, OP_ADD, t->first, thread_index(t, OP_MUL, warp, thread_int(t, tile.columns)));
    Node *last = thread_plus(t, thread_natural(t, "args.grid.end"), -1);
    grid_each_set(t, grid_run_iteration,
                  thread_op(t, OP_MIN, thread_index(t, OP_ADD, column, t->team_number), last));
}
