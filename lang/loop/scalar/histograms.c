// Neighbouring pixels tend to fall in one cell of a histogram, and each addition then waits for the last. So
// they take turns at several copies of a small one:
//
//     p@img { h[p.G] += 1; }    ->    p@chunk { counts[p.x % 4][p.G] += 1; }
//                                     for each cell and copy: h[cell] += counts[copy][cell];
#include "lang/loop/scalar/histograms.h"

#include "lang/ir/range.h"

enum { MOST_CELLS = 512, MOST_HISTOGRAMS = 4, LIGHT = 60 };

int histogram_cells(const Use *use) {
    if (use->role != ROLE_SCATTER || use->fold != OP_ADD || use->var->cell != CELL_INT) return 0;
    int64_t cells = 0;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *update = use->sites.items[k];
        if (ir_index_count(update) != 1 || !range_fits(update->args[1]->range, 0, MOST_CELLS - 1)) return 0;
        if (update->args[1]->range.hi >= cells) cells = update->args[1]->range.hi + 1;
    }
    return (int)cells;
}

bool histograms_take_copies(const Kernel *kernel) {
    // A scope's label cannot be written twice.
    if (!kernel->parallel || kernel->root->loop->kind != WALK_PIXEL || kernel->loops ||
        kernel->weight > LIGHT || kernel->events.count || ir_contains(kernel->root->body, OP_SCOPE))
        return false;
    int histograms = 0;
    for (int k = 0; k < kernel->uses.count; k++) histograms += histogram_cells(kernel->uses.items[k]) > 0;
    return histograms && histograms <= MOST_HISTOGRAMS;
}
