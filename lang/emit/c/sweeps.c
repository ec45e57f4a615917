// The text of a straight body.
#include "lang/emit/c/straight.h"

// A tile takes a whole row of 4K, since memory is read fastest in one stream.
// A run is a whole number of vectors, which spares the compiler a second and a third copy of the loop.
enum { MARGIN = 64, WIDEST_TILE = 4096, NARROWEST_TILE = 128, RING_BYTES = 96 << 10 };

typedef struct {
    Emitter *e;
    const Straight *straight;
    unsigned bit;
    bool fills;
} Sweep;

static const char *word_type(int bytes) {
    return bytes == 4 ? "unsigned" : bytes == 2 ? "unsigned short" : "unsigned char";
}

static int floor_quotient(int a, int b) {
    return a >= 0 ? a / b : -((b - 1 - a) / b);
}

static Snippet word_at(const Sweep *s, const Instr *access, int step, int word) {
    int bytes = straight_word(s->straight, step), n = ir_buffer(access)->use;
    return snippet("((%s *)(b%d + %s * s%d_1))[group * %d + %d]", word_type(bytes), n,
                   index_at(s->e, access, 1).text, n, step * s->straight->lanes / bytes, word);
}

// A ring keeps each lane's values together. The lane is -1 outside the loop over words.
static Snippet ring_at(const Sweep *s, int ring, const char *slot, int dx, int lane) {
    int lanes = s->straight->lanes, ahead = floor_quotient(lane + dx, lanes);
    Snippet x = operand(s->e->kernel->root->loop->iv[0]);
    if (lane >= 0)
        return snippet("ring%d[%s][%d][group - first_group + %d]", ring, slot, lane + dx - ahead * lanes,
                       ahead);
    return snippet("ring%d[%s][(unsigned)(%s + %d - origin) %% %d][(unsigned)(%s + %d - origin) / %d]", ring,
                   slot, x.text, dx, lanes, x.text, dx, lanes);
}

// The store that starts the words which this one goes into.
static const Instr *first_of_words(const Instr *store) {
    for (const Instr *at = store;; at = at->prev) {
        Column column;
        if (at->var == store->var && straight_column(at->args[1], &column) && !column.offset) return at;
    }
}

static bool emit_through_word(const Sweep *s, const Instr *access, int lane) {
    Column column;
    if ((access->op != OP_LOAD && access->op != OP_STORE) || lane < 0 || s->straight->word_bytes == 1 ||
        !straight_column(access->args[1], &column) || !column.step)
        return false;
    int bytes = straight_word(s->straight, column.step), at = column.step * lane + column.offset;
    int word = floor_quotient(at, bytes), shift = 8 * (at - word * bytes);
    if (access->op == OP_LOAD)
        emit_line(s->e, "%s %s = %s >> %d & 255;", value_type(s->e, access), operand(access).text,
                  word_at(s, access, column.step, word).text, shift);
    else
        emit_line(s->e, "w%d_%d |= (%s)((unsigned)%s << %d);", number_of(first_of_words(access)), word,
                  word_type(bytes), operand(access->args[3]).text, shift);
    return true;
}

static void emit_iteration(const Sweep *s, int lane) {
    EACH_INSTR (instr, s->e->kernel->root->body) {
        if (!in_sweep(s->straight, instr, s->bit) || fixed_in_row(instr)) continue;
        int ring = straight_ring(s->straight, instr);
        bool near = instr->op == OP_NEIGHBOUR;
        if (ring >= 0 && !s->fills) {
            Snippet slot = snippet("slot%d", s->straight->up + (near ? neighbour_dy(instr) : 0));
            emit_line(s->e, "%s %s = %s;", value_type(s->e, instr), operand(instr).text,
                      ring_at(s, ring, slot.text, near ? neighbour_dx(instr) : 0, lane).text);
            continue;
        }
        if (!emit_through_word(s, instr, lane)) emit_instr(s->e, instr);
        if (ring >= 0)
            emit_line(s->e, "%s = %s;", ring_at(s, ring, "slot", 0, lane).text, operand(instr).text);
    }
}

static void emit_steady(const Sweep *s) {
    EACH_INSTR (instr, s->e->kernel->root->body)
        if (in_sweep(s->straight, instr, s->bit) && fixed_in_row(instr)) emit_instr(s->e, instr);
}

static void emit_stored_words(const Sweep *s, bool declare) {
    EACH_INSTR (store, s->e->kernel->root->body) {
        Column column;
        if (s->straight->word_bytes == 1 || store->op != OP_STORE || !in_sweep(s->straight, store, s->bit) ||
            !straight_column(store->args[1], &column) || column.offset)
            continue;
        int bytes = straight_word(s->straight, column.step), n = number_of(store);
        int words = column.step * s->straight->lanes / bytes;
        for (int word = 0; word < words; word++)
            if (declare) emit_line(s->e, "%s w%d_%d = 0;", word_type(bytes), n, word);
            // gcc would take two neighbouring stores for a vector, and look no further.
            else if (words == 2 && word == 0)
                emit_line(s->e,
                          "((unsigned long long *)(b%d + %s * s%d_1))[group] = w%d_0 | (unsigned long "
                          "long)w%d_1 << 32;",
                          store->var->use, index_at(s->e, store, 1).text, store->var->use, n, n);
            else if (words != 2)
                emit_line(s->e, "%s = w%d_%d;", word_at(s, store, column.step, word).text, n, word);
    }
}

// The first and the last vector overlap their neighbours, so that all between are aligned.
static void emit_vectors(const Sweep *s, int vector) {
    Emitter *e = s->e;
    int lanes = s->straight->lanes;
    e->interior = true;
    emit_line(e, "for (int next = (int)start; next < end;) {");
    emit_line(e, "const int from = end - next < %d ? (int)end - %d : next;", vector, vector);
    emit_line(e, "const int vectors = from %% %d ? 1 : (int)(end - from) / %d;", vector, vector);
    emit_line(e, "next = from + %d * vectors;", vector);
    emit_line(e, "if (next < end) next -= next %% %d;", vector);
    emit_steady(s);
    emit_line(e, "for (int n = 0; n != vectors * %d; n++) {", vector / lanes);
    emit_line(e, "const int group = from / %d + n;", lanes);
    emit_stored_words(s, true);
    for (int lane = 0; lane < lanes; lane++) {
        emit_line(e, "{");
        emit_line(e, "const int %s = group * %d + %d;", operand(e->kernel->root->loop->iv[0]).text, lanes,
                  lane);
        emit_iteration(s, lane);
        emit_line(e, "}");
    }
    emit_stored_words(s, false);
    emit_line(e, "}");
    emit_line(e, "}");
    e->interior = false;
}

// Emits the columns from `left` to `right` of `row`.
static void emit_sweep(const Sweep *s) {
    Emitter *e = s->e;
    int lanes = s->straight->lanes, vector = VECTOR_BYTES / s->straight->word_bytes * lanes;
    Snippet x = operand(e->kernel->root->loop->iv[0]);
    bool borders = false;
    EACH_INSTR (instr, e->kernel->root->body)
        borders |= in_sweep(s->straight, instr, s->bit) && instr->flags & FLAG_INTERIOR;
    emit_row_counters(e);
    emit_line(e, "long long start = left, end = right;");
    if (borders) emit_interior_bounds(e);
    emit_line(e, "start += -start & %d, end -= end & %d;", lanes - 1, lanes - 1);
    emit_line(e, "if (end - start < %d) start = end = right;", vector);
    emit_line(e, "for (int side = 0;; side++) {");
    emit_line(
        e, "for (int %s = (int)(side ? end : left), limit = (int)(side ? right : start); %s < limit; %s++) {",
        x.text, x.text, x.text);
    if (!has_row_guard(e->kernel)) emit_line(e, "VP_NOT_VECTOR;");
    emit_steady(s);
    emit_iteration(s, -1);
    emit_line(e, "}");
    emit_line(e, "if (side) break;");
    emit_vectors(s, vector);
    emit_line(e, "}");
}

// Repeats the first and the last column beyond the edges.
static void emit_ring_margins(const Sweep *s) {
    Snippet x = operand(s->e->kernel->root->loop->iv[0]);
    for (int side = 0; side < 2; side++) {
        int reach = side ? s->straight->right : s->straight->left;
        if (!reach) continue;
        emit_line(s->e, "for (int %s = %s, n = 0; %s && n < %d; n++, %s%s) {", x.text,
                  side ? "(int)right - 1" : "0", side ? "right == S(0).i" : "left == 0", reach, x.text,
                  side ? "++" : "--");
        emit_line(s->e, "VP_NOT_VECTOR;");
        for (int k = 0; k < s->straight->ring_count; k++)
            if (in_sweep(s->straight, s->straight->rings[k], s->bit))
                emit_line(s->e, "%s = %s;", ring_at(s, k, "slot", side ? 1 : -1, -1).text,
                          ring_at(s, k, "slot", 0, -1).text);
        emit_line(s->e, "}");
    }
}

static void emit_through_rings(const Sweep *fill, const Sweep *store, int rings) {
    Emitter *e = fill->e;
    const Straight *s = fill->straight;
    int rows = s->up + s->down + 1, tile = WIDEST_TILE;
    while (tile > NARROWEST_TILE && tile * rows * rings * s->word_bytes > RING_BYTES) tile /= 2;
    emit_line(
        e, "for (int tile = (int)c->left, tile_end, last = (int)c->right; tile < last; tile = tile_end) {");
    emit_line(e, "const int origin = tile - tile %% %d - %d, first_group = origin / %d;", MARGIN, MARGIN,
              s->lanes);
    emit_line(e, "tile_end = last - origin > %d ? origin + %d : last;", MARGIN + tile, MARGIN + tile);
    for (int k = 0; k < s->ring_count; k++)
        if (in_sweep(s, s->rings[k], fill->bit))
            emit_line(e, "%s ring%d[%d][%d][%d] __attribute__((aligned(64)));", value_type(e, s->rings[k]), k,
                      rows, s->lanes, (tile + 2 * MARGIN) / s->lanes);
    emit_line(e, "const int height = (int)S(1).i, bottom = (int)c->bottom;");
    emit_line(e, "for (int y = (int)c->top, filled = y > %d ? y - %d : 0; y < bottom; y++) {", s->up, s->up);
    emit_line(e, "for (; filled <= y + %d && filled < height; filled++) {", s->down);
    emit_line(e, "const long long row = filled, slot = filled %% %d;", rows);
    emit_line(e, "const long long left = tile > %d ? tile - %d : 0;", s->left, s->left);
    emit_line(e, "const long long right = tile_end + %d < S(0).i ? tile_end + %d : S(0).i;", s->right,
              s->right);
    emit_sweep(fill);
    emit_ring_margins(fill);
    emit_line(e, "}");
    emit_line(e, "const long long row = y, left = tile, right = tile_end;");
    for (int dy = -s->up; dy <= s->down; dy++)
        emit_line(e,
                  "const long long slot%d = (y + %d < 0 ? 0 : y + %d < height ? y + %d : height - 1) %% %d;",
                  s->up + dy, dy, dy, dy, rows);
    emit_sweep(store);
    emit_line(e, "}");
    emit_line(e, "}");
}

void emit_sweeps(Emitter *e, const Straight *straight) {
    e->least_bytes = straight->word_bytes;
    for (int part = 0; part < straight->parts; part++) {
        Sweep fill = {e, straight, sweep_bit(part, true), true},
              store = {e, straight, sweep_bit(part, false), false};
        int rings = 0;
        for (int k = 0; k < straight->ring_count; k++)
            rings += in_sweep(straight, straight->rings[k], fill.bit);
        if (rings) {
            emit_through_rings(&fill, &store, rings);
            continue;
        }
        emit_line(e, "for (long long row = c->top; row < bottom; row++) {");
        emit_sweep(&store);
        emit_line(e, "}");
    }
    e->least_bytes = 0;
}
