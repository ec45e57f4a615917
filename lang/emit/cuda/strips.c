// A thread's neighbouring bytes are loaded and stored as whole words, 16 bytes at a time where it can. Rows
// of bytes start on 64-byte boundaries and are padded to them, and a buffer has 64 more bytes at its end.
#include "lang/emit/cuda/tile.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"

enum { HALO = 16 };
_Static_assert(HALO == 16, "words.h loads and clamps four words on each side");

// A counter plus a small constant, perhaps under a border rule.
typedef struct {
    bool known;
    int shift;
    const Instr *edge;
} Position;

static Position position_of(const Kernel *kernel, const Instr *index, int dimension) {
    const Instr *edge = NULL;
    if (index->op == OP_EDGE && !ir_within(index->args[1], kernel->root) &&
        !ir_within(index->args[2], kernel->root))
        edge = index, index = index->args[0];
    int64_t shift = 0;
    if (index->op == OP_ADD && index->args[1]->op == OP_CONST)
        shift = index->args[1]->imm.i, index = index->args[0];
    bool known = index == kernel->root->loop->iv[dimension] && shift >= -HALO && shift <= HALO;
    return known ? (Position){true, (int)shift, edge} : (Position){0};
}

static bool can_pack(const Packing *packing, const Instr *access) {
    if ((access->op != OP_LOAD && access->op != OP_STORE) || ir_buffer(access)->cell != CELL_BYTE ||
        ir_index_count(access) != 2 || !ir_is_int(access->args[0], 1) || !fixed_in_row(access->args[2]))
        return false;
    Position column = position_of(packing->kernel, access->args[1], 0);
    const Use *use = use_of(packing->kernel, ir_buffer(access));
    if (!column.known || (column.edge && !(column.edge->flags & FLAG_INTERIOR))) return false;
    return access->op == OP_LOAD
               ? use->role == ROLE_READ
               : use->role == ROLE_STORE && use->sites.count == 1 && !column.shift && !column.edge;
}

// Whether a position may take on a strip's border rule. A rule for the block's own size leaves the counter
// as it is.
static bool agrees(Position position, const Instr *edge, const Instr *count) {
    if (!position.edge) return !edge || (!position.shift && ir_same_int(edge->args[1], count));
    return edge && ir_same_int(edge->args[1], position.edge->args[1]) &&
           ir_same_int(edge->args[2], position.edge->args[2]);
}

static int strip_for(Packing *packing, const Instr *access, Position column, Position row) {
    Instr *const *counts = packing->kernel->root->args;
    const Instr *lone_row = row.known ? NULL : access->args[2];
    for (int k = 0; k < packing->strip_count; k++) {
        const Strip *strip = &packing->strips[k];
        if (strip->buffer == ir_buffer(access) && strip->lone_row == lone_row &&
            agrees(column, strip->column_edge, counts[0]) && agrees(row, strip->row_edge, counts[1]))
            return k;
    }
    if (packing->strip_count == MAX_STRIPS) return -1;
    int start = column.edge ? 0 : column.shift;
    packing->strips[packing->strip_count] = (Strip){.buffer = ir_buffer(access),
                                                    .column_edge = column.edge,
                                                    .row_edge = row.edge,
                                                    .lone_row = lone_row,
                                                    .left = start,
                                                    .right = start,
                                                    .top = row.shift,
                                                    .bottom = row.shift,
                                                    .stored = access->op == OP_STORE};
    return packing->strip_count++;
}

static void add_access(Packing *packing, const Instr *access, Position column, Position row) {
    int k = packing->line_count < MAX_LINES ? strip_for(packing, access, column, row) : -1, line = 0;
    if (k < 0) return;
    while (line < packing->line_count &&
           (packing->lines[line].strip != k || packing->lines[line].shift != row.shift))
        line++;
    if (line == packing->line_count)
        packing->lines[packing->line_count++] = (Line){access->args[2], k, row.shift};
    Strip *strip = &packing->strips[k];
    strip->left = (int)lesser(strip->left, column.shift);
    strip->right = (int)greater(strip->right, column.shift);
    strip->top = (int)lesser(strip->top, row.shift);
    strip->bottom = (int)greater(strip->bottom, row.shift);
    packing->notes[number_of(access)] =
        (Note){.packed = true, .offset = (short)column.shift, .line = (short)line};
}

// Accesses with border rules go first, so that those without can join their strips.
void strips_find(Packing *packing) {
    for (int rules = 2; rules >= 0; rules--)
        EACH_INSTR (access, packing->kernel->root->body) {
            if (!can_pack(packing, access)) continue;
            Position column = position_of(packing->kernel, access->args[1], 0),
                     row = position_of(packing->kernel, access->args[2], 1);
            if (!packing->overhang) column.edge = NULL;
            if ((column.edge != NULL) + (row.edge != NULL) == rules) add_access(packing, access, column, row);
        }
}

static Snippet line_words(const Packing *packing, const Line *line) {
    return snippet("w%d[down + %d] + %d", line->strip, line->shift - packing->strips[line->strip].top,
                   HALO / 4);
}

Snippet strip_words(const Packing *packing, const Instr *access) {
    return line_words(packing, &packing->lines[packing->notes[number_of(access)].line]);
}

bool emit_packed_access(Emitter *e, const Instr *access) {
    if (!e->packing->notes[number_of(access)].packed) return false;
    const Note *note = &e->packing->notes[number_of(access)];
    Snippet words = strip_words(e->packing, access);
    if (access->op == OP_LOAD)
        emit_line(e, "int %s = vp_strip_byte(%s, lane + %d);", operand(access).text, words.text,
                  note->offset);
    else
        emit_line(e, "(%s)[lane / 4] |= (unsigned)%s << lane %% 4 * 8;", words.text,
                  operand(access->args[3]).text);
    return true;
}

static bool is_clamped(const Strip *strip) {
    const Instr *edge = strip->column_edge;
    return edge && (ir_is_int(edge->args[2], BORDER_CLAMP) || ir_is_int(edge->args[2], BORDER_CONSTANT));
}

// The `from` and `to` of words.h.
static Snippet word_range(const Packing *packing, const Strip *strip) {
    int from = (HALO + strip->left) / 4 - HALO / 4;
    if (!from && is_clamped(strip) &&
        !ir_same_int(strip->column_edge->args[1], packing->kernel->root->args[0]))
        from = -1;
    return snippet("%d, %d", from, (HALO + strip->right + packing->tile.lanes + 3) / 4 - HALO / 4);
}

void emit_strip_declarations(Emitter *e, int part) {
    const Packing *packing = e->packing;
    for (int k = 0; k < packing->strip_count; k++) {
        const Strip *strip = &packing->strips[k];
        if (strip->part != part) continue;
        emit_line(e, "unsigned w%d[%d][%d] = {{0}};", k, packing->tile.rows + strip->bottom - strip->top,
                  (2 * HALO + packing->tile.lanes) / 4);
        if (is_clamped(strip))
            emit_line(e, "const VpClamp clamp%d = vp_clamp(first, %s, %s);", k,
                      word_range(packing, strip).text, operand(strip->column_edge->args[1]).text);
    }
}

static Snippet row_offset(const Strip *strip, const Line *line) {
    return snippet("VP_OFFSET(%s, s%d_1)", operand(line->row).text, strip->buffer->use);
}

int line_fresh_rows(const Packing *packing, const Line *line) {
    int rows = packing->tile.rows;
    for (int k = 0; k < packing->line_count; k++) {
        const Line *other = &packing->lines[k];
        if (other->strip == line->strip && other->shift > line->shift)
            rows = (int)lesser(rows, other->shift - line->shift);
    }
    return rows;
}

static void emit_line_load(Emitter *e, const Line *line) {
    const Packing *packing = e->packing;
    const Strip *strip = &packing->strips[line->strip];
    const Instr *edge = strip->column_edge;
    int lanes = packing->tile.lanes;
    Snippet range = word_range(packing, strip), call;
    Snippet row = snippet("%s, b%d, %s", line_words(packing, line).text, strip->buffer->use,
                          row_offset(strip, line).text);
    if (is_clamped(strip))
        call = snippet("clamped(%s, &clamp%d, %d, %s)", row.text, line->strip, lanes, range.text);
    else if (edge)
        call = snippet("bordered(%s, first, %s, %s, %s)", row.text, range.text, operand(edge->args[1]).text,
                       operand(edge->args[2]).text);
    else
        call = snippet("strip(%s, first, %d, %s)", row.text, lanes, range.text);
    emit_line(e, "if (down < %d) vp_load_%s;", line_fresh_rows(packing, line), call.text);
}

void emit_strip_loads(Emitter *e, int part) {
    for (int k = 0; k < e->packing->line_count; k++) {
        const Line *line = &e->packing->lines[k];
        const Strip *strip = &e->packing->strips[line->strip];
        if (!strip->stored && strip->part == part) emit_line_load(e, line);
    }
}

// Whether each byte of every strip belongs to one thread, as in a filter of single pixels.
static bool is_streaming(const Packing *packing) {
    for (int k = 0; k < packing->strip_count; k++) {
        const Strip *strip = &packing->strips[k];
        if (strip->left || strip->right || strip->top != strip->bottom || strip->column_edge ||
            strip->lone_row)
            return false;
    }
    return packing->overhang && packing->tile.lanes == 16;
}

void emit_strip_stores(Emitter *e, int part) {
    const Packing *packing = e->packing;
    for (int k = 0; k < packing->line_count; k++) {
        const Line *line = &packing->lines[k];
        const Strip *strip = &packing->strips[line->strip];
        if (!strip->stored || strip->part != part) continue;
        Snippet row = snippet("b%d + (unsigned)first + %s, %s", strip->buffer->use,
                              row_offset(strip, line).text, line_words(packing, line).text);
        if (is_streaming(packing))
            emit_line(e, "vp_store_streaming(%s);", row.text);
        else
            emit_line(e, "vp_store_strip(%s, %d, !down || down < rows_left);", row.text, packing->tile.lanes);
    }
}
