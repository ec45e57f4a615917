// Neighbouring pixels tend to fall in one cell of a histogram, and each addition then waits for the last. So
// they take turns at several copies of a small histogram, which are added to it at the end of the chunk.
#include "lang/emit/c/counts.h"

#include "lang/ir/range.h"

enum { COPIES = 4, MOST_CELLS = 512, MOST_HISTOGRAMS = 4, LIGHT = 60 };
// Keeps one cell's copies out of one set of the cache.
enum { PADDING = 16 };

// The cells that a small histogram's indexes can reach; 0 for any other use.
static int cells_of(const Use *use) {
    if (use->role != ROLE_SCATTER || use->fold != OP_ADD || use->var->cell != CELL_INT) return 0;
    int64_t cells = 0;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *update = use->sites.items[k];
        if (ir_index_count(update) != 1 || !range_fits(update->args[1]->range, 0, MOST_CELLS - 1)) return 0;
        if (update->args[1]->range.hi >= cells) cells = update->args[1]->range.hi + 1;
    }
    return (int)cells;
}

bool counts_apply(const Kernel *kernel) {
    // A scope's label cannot be written twice.
    if (!kernel->parallel || kernel->root->loop->kind != WALK_PIXEL || kernel->loops ||
        kernel->weight > LIGHT || kernel->events.count || ir_contains(kernel->root->body, OP_SCOPE))
        return false;
    int histograms = 0;
    for (int k = 0; k < kernel->uses.count; k++) histograms += cells_of(kernel->uses.items[k]) > 0;
    return histograms && histograms <= MOST_HISTOGRAMS;
}

void emit_counts_start(Emitter *e) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        int cells = cells_of(e->kernel->uses.items[k]);
        if (cells) emit_line(e, "unsigned counts%d[%d][%d] = {0};", k, COPIES, cells + PADDING);
    }
}

void emit_counting_run(Emitter *e) {
    emit_line(e, "for (; start + %d <= end; start += %d) {", COPIES, COPIES);
    for (int copy = 0; copy < COPIES; copy++) {
        emit_line(e, "{");
        emit_line(e, "const int %s = (int)start + %d;", operand(e->kernel->root->loop->iv[0]).text, copy);
        for (int k = 0; k < e->kernel->uses.count; k++)
            if (cells_of(e->kernel->uses.items[k]))
                emit_line(e, "int *b%d = (int *)counts%d[%d];", k, k, copy);
        emit_region(e, e->kernel->root->body);
        emit_line(e, "}");
    }
    emit_line(e, "}");
}

// A cell past the end of the array has had nothing added, since its guard was false.
void emit_counts_end(Emitter *e) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        int cells = cells_of(e->kernel->uses.items[k]);
        if (!cells) continue;
        emit_line(e, "for (int cell = 0; cell < %d; cell++) {", cells);
        emit_line(e, "unsigned sum = 0;");
        emit_line(e, "for (int copy = 0; copy < %d; copy++) sum += counts%d[copy][cell];", COPIES, k);
        emit_line(e, "if (sum) b%d[cell] = (int)((unsigned)b%d[cell] + sum);", k, k);
        emit_line(e, "}");
    }
}
