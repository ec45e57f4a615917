// Any block, with one column for each thread, so that a warp's accesses lie together. A thread of a light
// block runs several rows:
//
//     if (the whole warp is in the interior, and has all its rows) {
//         for each row: its loads;                  rows that read the same cell load it once
//         for each row: the rest, with no border rule;
//     } else {
//         for each row: the body as it is;
//     }
//
// In the first branch, neighbouring threads that scatter to one cell fold their values before one of them
// touches memory.
#include "lang/emit/cuda/tile.h"

#include "lang/ir/range.h"

// Bounds on the operations and on the loads of all of a thread's rows.
enum { MOST_ROWS = 4, MOST_WORK = 900, MOST_LOADS = 104 };

static bool folds_in_warp(const Kernel *kernel, const Instr *instr) {
    return instr->op == OP_UPDATE && use_of(kernel, instr->var)->role == ROLE_SCATTER;
}

// A thread that left early would miss the others' votes.
bool rows_fold_in_warps(const Kernel *kernel) {
    if (kernel->loops || kernel->events.count) return false;
    EACH_INSTR (instr, kernel->root->body)
        if (folds_in_warp(kernel, instr)) return true;
    return false;
}

// Results and events are put in raster order by their group, so such a group has one row.
int rows_for_thread(const Kernel *kernel) {
    Ahead ahead;
    if (kernel->root->loop->rank < 2 || kernel->result_count || kernel->loops ||
        !ahead_find(kernel, kernel->root->body, &ahead))
        return 1;
    int rows = MOST_ROWS;
    while (rows > 1 && (rows * kernel->weight > MOST_WORK || rows * ahead.loads > MOST_LOADS)) rows /= 2;
    return rows;
}

void emit_row_counters(Emitter *e, const char *row) {
    const Loop *loop = e->kernel->root->loop;
    Snippet rest = snippet("%s", row);
    for (int d = 1; d < loop->rank; d++) {
        Snippet value = rest;
        if (d + 1 < loop->rank) {
            emit_line(e, "const int over%d = vp_quotient(%s, args.grid.counts[%d]);", d, rest.text, d);
            value = snippet("%s - over%d * (int)S(%d).i", rest.text, d, d);
            rest = snippet("over%d", d);
        }
        emit_line(e, "const %s %s = %s;", value_type(e, loop->iv[d]), operand(loop->iv[d]).text, value.text);
    }
}

static void emit_warp_update(Emitter *e, const Instr *update) {
    const char *type = cell_type(update->var->cell);
    Snippet folded = fold_text(update->fold, type, cell_value_type(update->var->cell), "value", "other");
    int buffer = update->var->use;
    emit_line(e, "{");
    emit_line(e, "const int cell = %s ? (int)(&%s - b%d) : -1;", operand(update->args[0]).text,
              cell_at(e, update).text, buffer);
    emit_line(e, "%s value = (%s)%s;", type, type, operand(update->args[update->count - 1]).text);
    emit_line(e, "int leads, others = vp_run(cell, &leads);");
    emit_line(e, "if (others >= 0) {");
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int apart = 1; apart < GRID_WARP; apart *= 2) {");
    emit_line(e, "const %s other = VP_LATER(value, apart);", type);
    emit_line(e, "if (apart <= others) value = %s;", folded.text);
    emit_line(e, "}");
    emit_line(e, "}");
    emit_line(e, "if (leads && cell >= 0) %s(b%d + cell, value);", atomic_name(update->fold), buffer);
    emit_line(e, "}");
}

// A border rule on a row at a constant distance. The kernel's interior leaves these in, since a CPU works
// them out once for a row. Here they would also hide that two rows read the same cell.
static bool is_row_edge(const Kernel *kernel, const Instr *instr, int *shift) {
    if (instr->op != OP_EDGE || kernel->root->loop->rank < 2 || ir_within(instr->args[1], kernel->root))
        return false;
    const Instr *row = instr->args[0];
    *shift = 0;
    if (row->op == OP_ADD && row->args[1]->op == OP_CONST &&
        range_fits(row->args[1]->range, INT8_MIN, INT8_MAX))
        *shift = (int)row->args[1]->imm.i, row = row->args[0];
    return row == kernel->root->loop->iv[1];
}

static void emit_inside(Emitter *e, const Instr *instr) {
    int shift = 0;
    if (is_row_edge(e->kernel, instr, &shift))
        emit_line(e, "int %s = (int)%s;", operand(instr).text, operand(instr->args[0]).text);
    else
        emit_instr(e, instr);
}

static void start_rows(Emitter *e, int rows) {
    const Loop *loop = e->kernel->root->loop;
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int down = 0; down < %d; down++) {", rows);
    if (loop->rank > 1)
        emit_line(e, "const %s %s = top + down;", value_type(e, loop->iv[1]), operand(loop->iv[1]).text);
}

static void emit_interior(Emitter *e, int rows, bool in_warps) {
    const Region *body = e->kernel->root->body;
    Ahead ahead;
    e->interior = true;
    if (rows > 1) {
        ahead_find(e->kernel, body, &ahead);
        emit_ahead_arrays(e, &ahead, "now", rows);
        start_rows(e, rows);
        emit_ahead_loads(e, &ahead, "now", "down", emit_inside);
        emit_line(e, "}");
    }
    start_rows(e, rows);
    EACH_INSTR (instr, body) {
        if (in_warps && folds_in_warp(e->kernel, instr))
            emit_warp_update(e, instr);
        else if (rows == 1 || !emit_ahead_value(e, &ahead, instr, "down"))
            emit_inside(e, instr);
    }
    emit_line(e, "}");
    e->interior = false;
}

static void emit_anywhere(Emitter *e, int rows) {
    if (rows > 1) {
        emit_line(e, "#pragma unroll 1");
        emit_line(e, "for (int down = 0; down < args.grid.rows && down < rows_left; down++) {");
        emit_row_counters(e, "(row + down)");
    }
    emit_region(e, e->kernel->root->body);
    if (rows > 1) emit_line(e, "}");
}

void emit_rows(Emitter *e, int rows) {
    const Kernel *kernel = e->kernel;
    const Loop *loop = kernel->root->loop;
    bool in_warps = rows_fold_in_warps(kernel), twice = rows > 1 || in_warps || kernel->interior[0];
    emit_line(e, "const %s %s = first;", value_type(e, loop->iv[0]), operand(loop->iv[0]).text);
    emit_row_counters(e, "row");
    if (twice) {
        emit_line(e, "const int top = (int)%s;", loop->rank > 1 ? operand(loop->iv[1]).text : "0");
        emit_line(e, "int inside = live;");
        if (rows > 1)
            emit_line(e, "inside &= (args.grid.rows > 1) & (rows_left >= %d) & (top + %d <= (int)S(1).i);",
                      rows, rows);
        if (kernel->interior[0])
            emit_line(e,
                      "inside &= (first >= S(%d).i) & (first < S(%d).i) & (top >= S(%d).i) & (top + %d <= "
                      "S(%d).i);",
                      SLOT_LEFT, SLOT_RIGHT, SLOT_TOP, rows, SLOT_BOTTOM);
        EACH_INSTR (edge, kernel->root->body) {
            int shift = 0;
            if (is_row_edge(kernel, edge, &shift))
                emit_line(e, "inside &= (top >= %d) & (top + %d <= %s);", -shift, shift + rows,
                          operand(edge->args[1]).text);
        }
        emit_line(e, in_warps ? "if (!VP_VOTES(!inside)) {" : "if (VP_ALL_NEAR(inside)) {");
        emit_interior(e, rows, in_warps);
    }
    emit_line(e, twice ? "} else if (live) {" : "if (live) {");
    emit_anywhere(e, rows);
    emit_line(e, "}");
}
