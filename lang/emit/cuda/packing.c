// On a GPU, a thread's neighbouring bytes are loaded and stored as whole words, 16 bytes at a time where it
// can. Rows of bytes start on 64-byte boundaries and are padded to them, so the words stay inside the buffer.
#include "lang/emit/cuda/packing.h"

#include "lang/ir/apply.h"

enum { HALO = 16, MAX_STRIPS = 48 };

// The bytes of one row of one buffer that a group touches: from `lo` before its start to `hi` after its end.
typedef struct {
    const Var *buffer;
    const Instr *row, *width; // `width` is set where reads are clamped to it
    int lo, hi;
    bool stored;
} Strip;

struct Packing {
    Strip strips[MAX_STRIPS];
    int count;
    bool overhang;
};

static bool is_steady(const Instr *value) {
    return value->op == OP_CONST || !(value->mark & MARK_VARIES);
}

// Whether the access always happens, at a small constant offset from the block's own column.
static bool column_offset(const Emitter *e, const Packing *packing, const Instr *access, int *offset) {
    const Instr *root = e->kernel->root;
    if ((access->op != OP_LOAD && access->op != OP_STORE) || access->parent != root->body ||
        ir_buffer(access)->cell != CELL_BYTE || ir_index_count(access) != 2 ||
        !ir_is_int(access->args[0], 1) || !is_steady(access->args[2]))
        return false;
    const Instr *column = access->args[1];
    if (column->op == OP_EDGE && column->flags & FLAG_INTERIOR &&
        (!packing->overhang || ir_is_int(column->args[2], BORDER_CLAMP)))
        column = column->args[0];
    bool shifted = column->op == OP_ADD && column->args[1]->op == OP_CONST;
    int64_t shift = shifted ? column->args[1]->imm.i : 0;
    if ((shifted ? column->args[0] : column) != root->loop->iv[0] || shift < -HALO || shift > HALO)
        return false;
    *offset = (int)shift;
    const Use *use = use_of(e->kernel, ir_buffer(access));
    return access->op == OP_LOAD ? use->role == ROLE_READ
                                 : use->role == ROLE_STORE && use->sites.count == 1 && !shift;
}

static int strip_of(const Packing *packing, const Instr *access) {
    int k = 0;
    while (k < packing->count &&
           (packing->strips[k].buffer != ir_buffer(access) || packing->strips[k].row != access->args[2]))
        k++;
    return k;
}

static void find_strips(const Emitter *e, Packing *packing) {
    EACH_INSTR (instr, e->kernel->root->body) {
        int offset = 0, k = column_offset(e, packing, instr, &offset) ? strip_of(packing, instr) : MAX_STRIPS;
        if (k == MAX_STRIPS) continue;
        Strip *strip = &packing->strips[k];
        if (k == packing->count)
            *strip = (Strip){ir_buffer(instr), instr->args[2], NULL, offset, offset, instr->op == OP_STORE};
        packing->count += k == packing->count;
        if (packing->overhang && instr->args[1]->op == OP_EDGE) strip->width = instr->args[1]->args[1];
        if (offset < strip->lo) strip->lo = offset;
        if (offset > strip->hi) strip->hi = offset;
    }
}

bool emit_packed_access(Emitter *e, const Instr *access) {
    int offset = 0,
        k = column_offset(e, e->packing, access, &offset) ? strip_of(e->packing, access) : MAX_STRIPS;
    if (k >= e->packing->count) return false;
    if (access->op == OP_LOAD)
        emit_line(e, "int %s = w%d[(lane + %d) / 4] >> (lane + %d) %% 4 * 8 & 255;", operand(access).text, k,
                  HALO + offset, HALO + offset);
    else
        emit_line(e, "w%d[(lane + %d) / 4] |= (unsigned)%s << lane %% 4 * 8;", k, HALO,
                  operand(access->args[3]).text);
    return true;
}

// Lanes past the width repeat the last pixel's work, and store it in the row's padding.
bool can_overhang(const Emitter *e, int lanes) {
    Packing packing = {.overhang = true};
    if (lanes == 1 || e->kernel->result_count || e->kernel->events.count) return false;
    find_strips(e, &packing);
    EACH_COMPILED (instr, e->kernel) {
        int offset = 0;
        if (!instr->var || use_of(e->kernel, instr->var)->role == ROLE_PRIVATE) continue;
        if (!(instr->flags & FLAG_COVERS) || !column_offset(e, &packing, instr, &offset) ||
            strip_of(&packing, instr) == packing.count)
            return false;
    }
    return true;
}

static Snippet words_of(const Strip *strip) {
    int n = strip->buffer->use;
    return snippet("(b%d + %s * s%d_1 + first)", n, operand(strip->row).text, n);
}

static void emit_strip_load(Emitter *e, const Strip *strip, int k, int lanes) {
    enum { OWN = HALO / 4 };
    emit_line(e, "unsigned w%d[%d] = {0};", k, (2 * HALO + lanes) / 4);
    if (strip->stored) return;
    if (strip->width) {
        Snippet width = operand(strip->width);
        emit_line(e, "if (first < %d || first + %d > %s) {", -strip->lo, lanes + strip->hi, width.text);
        emit_line(e, "#pragma unroll");
        emit_line(e, "for (int k = %d; k < %d; k++) {", strip->lo, lanes + strip->hi);
        emit_line(e, "const int last = %s > 0 ? %s - 1 : 0, at = first + k < last ? first + k : last;",
                  width.text, width.text);
        emit_line(e, "w%d[(k + %d) / 4] |= (unsigned)%s[(at < 0 ? 0 : at) - first] << (k + %d) %% 4 * 8;", k,
                  HALO, words_of(strip).text, HALO);
        emit_line(e, "}");
        emit_line(e, "} else {");
    }
    bool whole = lanes == 16 && strip->lo <= 0 && strip->hi >= 0;
    if (whole) {
        emit_line(e, "const uint4 u%d = *(const uint4 *)%s;", k, words_of(strip).text);
        emit_line(e, "w%d[%d] = u%d.x, w%d[%d] = u%d.y, w%d[%d] = u%d.z, w%d[%d] = u%d.w;", k, OWN, k, k,
                  OWN + 1, k, k, OWN + 2, k, k, OWN + 3, k);
    }
    for (int word = (HALO + strip->lo) / 4; word <= (HALO + lanes - 1 + strip->hi) / 4; word++)
        if (!whole || word < OWN || word >= OWN + 4)
            emit_line(e, "w%d[%d] = ((const unsigned *)%s)[%d];", k, word, words_of(strip).text, word - OWN);
    if (strip->width) emit_line(e, "}");
}

static void emit_strip_store(Emitter *e, const Strip *strip, int k, int lanes) {
    enum { OWN = HALO / 4 };
    if (lanes == 16)
        emit_line(e, "*(uint4 *)%s = make_uint4(w%d[%d], w%d[%d], w%d[%d], w%d[%d]);", words_of(strip).text,
                  k, OWN, k, OWN + 1, k, OWN + 2, k, OWN + 3);
    else
        emit_line(e, "*(unsigned *)%s = w%d[%d];", words_of(strip).text, k, OWN);
}

void emit_packed_group(Emitter *e, int lanes, bool overhang) {
    const Instr *root = e->kernel->root, *iv = root->loop->iv[0];
    Packing packing = {.overhang = overhang};
    if (lanes > 1) find_strips(e, &packing);
    e->interior = !overhang;
    e->packing = &packing;
    EACH_INSTR (instr, root->body)
        if (is_steady(instr)) emit_instr(e, instr);
    for (int k = 0; k < packing.count; k++) emit_strip_load(e, &packing.strips[k], k, lanes);
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int lane = 0; lane < %d; lane++) {", lanes);
    emit_line(e, "const %s %s = %s;", value_type(e, iv), operand(iv).text,
              overhang ? "first + lane < (int)S(0).i ? first + lane : (int)S(0).i - 1" : "first + lane");
    EACH_INSTR (instr, root->body)
        if (!is_steady(instr)) emit_instr(e, instr);
    emit_line(e, "}");
    for (int k = 0; k < packing.count; k++)
        if (packing.strips[k].stored) emit_strip_store(e, &packing.strips[k], k, lanes);
    e->interior = false;
    e->packing = NULL;
}
