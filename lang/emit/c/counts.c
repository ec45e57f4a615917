// Emits the copies of small histograms; see lang/loop/scalar/histograms.c.
#include "lang/emit/c/counts.h"

#include "lang/loop/scalar/histograms.h"

enum { COPIES = 4 };
// Keeps one cell's copies out of one set of the cache.
enum { PADDING = 16 };

void emit_counts_start(Emitter *e) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        int cells = histogram_cells(e->kernel->uses.items[k]);
        if (cells) emit_line(e, "unsigned counts%d[%d][%d] = {0};", k, COPIES, cells + PADDING);
    }
}

void emit_counting_run(Emitter *e) {
    emit_line(e, "for (; start + %d <= end; start += %d) {", COPIES, COPIES);
    for (int copy = 0; copy < COPIES; copy++) {
        emit_line(e, "{");
        emit_line(e, "const int %s = (int)start + %d;", operand(e, e->kernel->root->loop->iv[0]).text, copy);
        for (int k = 0; k < e->kernel->uses.count; k++)
            if (histogram_cells(e->kernel->uses.items[k]))
                emit_line(e, "int *b%d = (int *)counts%d[%d];", k, k, copy);
        emit_region(e, e->kernel->root->body);
        emit_line(e, "}");
    }
    emit_line(e, "}");
}

// A cell past the end of the array has had nothing added, since its guard was false.
void emit_counts_end(Emitter *e) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        int cells = histogram_cells(e->kernel->uses.items[k]);
        if (!cells) continue;
        emit_line(e, "for (int cell = 0; cell < %d; cell++) {", cells);
        emit_line(e, "unsigned sum = 0;");
        emit_line(e, "for (int copy = 0; copy < %d; copy++) sum += counts%d[copy][cell];", COPIES, k);
        emit_line(e, "if (sum) b%d[cell] = (int)((unsigned)b%d[cell] + sum);", k, k);
        emit_line(e, "}");
    }
}
