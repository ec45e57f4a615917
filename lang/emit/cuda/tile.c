// The loops over a tile's parts, rows and columns.
#include "lang/emit/cuda/tile.h"

// Rows past the launch's last repeat it, so that they read nothing that it does not, and are not stored.
static void emit_row_start(Emitter *e) {
    const Instr *root = e->kernel->root;
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int down = 0; down < %d; down++) {", e->packing->tile.rows);
    if (e->packing->tile.rows > 1)
        emit_line(e, "const %s %s = row + (!down || down < rows_left ? down : rows_left - 1);",
                  value_type(e, root->loop->iv[1]), operand(root->loop->iv[1]).text);
    EACH_INSTR (instr, root->body)
        if (fixed_in_row(instr)) emit_instr(e, instr);
}

static void emit_lanes(Emitter *e, int part) {
    const Packing *packing = e->packing;
    const Instr *root = e->kernel->root, *iv = root->loop->iv[0];
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int lane = 0; lane < %d; lane++) {", packing->tile.lanes);
    emit_line(e, "const %s %s = %s;", value_type(e, iv), operand(iv).text,
              packing->overhang ? "first + lane < (int)S(0).i ? first + lane : (int)S(0).i - 1"
                                : "first + lane");
    EACH_INSTR (instr, root->body) {
        const Note *note = &packing->notes[number_of(instr)];
        if (fixed_in_row(instr) || !is_in_part(note->part, part)) continue;
        if (packing->redoes && instr->flags & FLAG_RARE)
            emit_line(e, "if (%s) again |= 1U << lane;", operand(instr->args[0]).text);
        else if (!note->paired)
            emit_instr(e, instr);
        if (note->unpaired) emit_pair_value(e, instr);
    }
    emit_line(e, "}");
}

static void emit_redo(Emitter *e) {
    const Instr *root = e->kernel->root, *iv = root->loop->iv[0];
    emit_line(e, "for (; again; again &= again - 1) {");
    emit_line(e, "const %s %s = first + vp_next_lane(again);", value_type(e, iv), operand(iv).text);
    emit_line(e, "if (%s >= (int)S(0).i) break;", operand(iv).text);
    emit_region(e, root->body);
    emit_line(e, "}");
}

void emit_tile_body(Emitter *e, const Packing *packing) {
    e->interior = !packing->overhang;
    e->packing = packing;
    if (packing->redoes) emit_line(e, "unsigned again = 0;");
    for (int part = 0; part < packing->tile.parts; part++) {
        if (packing->tile.parts > 1) emit_line(e, "if (part == %d) {", part);
        emit_strip_declarations(e, part);
        emit_row_start(e);
        emit_strip_loads(e, part);
        emit_pairs(e, part);
        emit_lanes(e, part);
        emit_strip_stores(e, part);
        emit_line(e, "}");
        if (packing->tile.parts > 1) emit_line(e, "}");
    }
    e->interior = false;
    e->packing = NULL;
    if (packing->redoes) emit_redo(e);
}
