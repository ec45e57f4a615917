// Stencils that were fused (lang/pass/fuse.c) run in stages over a tile that a thread block shares. A value
// that NEIGHBOURs refer to is computed once for each cell of the tile and its halo, and kept in shared
// memory:
//
//     a = f(in[x, y]);                           for the tile and one cell around it: tile[.] = f(in[.]);
//     out[x, y] = NEIGHBOUR(-1, 0, a, ...)  ->   wait for all threads;
//               + NEIGHBOUR(1, 0, a, ...);       for the tile: out[.] = tile[. - 1] + tile[. + 1];
//
// Beyond the picture's edge, a halo holds the value of the nearest cell. In the interior a thread does four
// rows together, so that they share their loads.
#include "lang/emit/cuda/tile.h"

#include "lang/base/integer.h"

#include <string.h>

enum { ROWS_TOGETHER = 4, MOST_SHARED_BYTES = 40 << 10 };

static bool is_inner(const Halos *halos, const Instr *value) {
    return value->op != OP_CONST && value->parent == halos->body;
}

// The stage that stores the value to a tile, or 0.
static int keeper(const Halos *halos, const Instr *value) {
    for (int k = 0; k < halos->count; k++)
        if (halos->kept[k] == value) return halos->stages[k];
    return 0;
}

static bool is_read_from_tile(const Halos *halos, const Instr *value, int stage) {
    return keeper(halos, value) && keeper(halos, value) < stage;
}

// A value's stage is one after those of the tiles that it reads.
static bool find_stages(Halos *halos) {
    int8_t stage_of[MAX_VALUES] = {0};
    halos->last = 1;
    EACH_INSTR (instr, halos->body) {
        int stage = 1;
        for (int k = 0; k < (instr->op == OP_NEIGHBOUR ? 2 : instr->count); k++)
            if (is_inner(halos, instr->args[k]))
                stage = (int)greater(stage, stage_of[number_of(instr->args[k])]);
        if (instr->op == OP_NEIGHBOUR && !keeper(halos, instr->args[1])) {
            if (halos->count == MAX_KEPT || stage == MAX_STAGES) return false;
            halos->kept[halos->count] = instr->args[1];
            halos->stages[halos->count++] = stage;
        }
        stage_of[number_of(instr)] = (int8_t)(stage += instr->op == OP_NEIGHBOUR);
        halos->last = (int)greater(halos->last, stage);
    }
    return halos->count;
}

static void widen(Halos *halos, int stage, const Instr *kept, int dx, int dy) {
    Margin *margin = &halos->margins[keeper(halos, kept)], own = halos->margins[stage];
    *margin =
        (Margin){(int)greater(margin->left, own.left - dx), (int)greater(margin->right, own.right + dx),
                 (int)greater(margin->top, own.top - dy), (int)greater(margin->bottom, own.bottom + dy)};
}

static void need(Halos *halos, int stage, const Instr *value) {
    if (is_read_from_tile(halos, value, stage)) widen(halos, stage, value, 0, 0);
    if (is_inner(halos, value)) halos->needed[number_of(value)] |= (uint8_t)(1 << stage);
}

// Marks what a stage computes, and widens the earlier ones for it.
static void trace_stage(Halos *halos, int stage) {
    for (int k = 0; k < halos->count; k++)
        if (halos->stages[k] == stage) need(halos, stage, halos->kept[k]);
    for (const Instr *instr = halos->body->last; instr; instr = instr->prev) {
        if (stage == halos->last && !instr->type) need(halos, stage, instr);
        if (!(halos->needed[number_of(instr)] >> stage & 1) || is_read_from_tile(halos, instr, stage))
            continue;
        if (instr->op == OP_NEIGHBOUR) {
            widen(halos, stage, instr->args[1], neighbour_dx(instr), neighbour_dy(instr));
            continue;
        }
        for (const Instr *at = instr; at != instr->next; at = ir_next_nested(at, halos->body))
            for (int k = 0; k < at->count; k++) need(halos, stage, at->args[k]);
    }
}

static int width_of(Margin margin) {
    return margin.left + HALO_TILE + margin.right;
}

static int cells_of(Margin margin) {
    return width_of(margin) * (margin.top + HALO_TILE + margin.bottom);
}

static bool can_stage(const Kernel *kernel) {
    if (kernel->root->loop->rank != 2 || kernel->result_count) return false;
    EACH_COMPILED (instr, kernel) {
        if (number_of(instr) >= MAX_VALUES ||
            (instr->op == OP_NEIGHBOUR && instr->parent != kernel->root->body))
            return false;
        if (!ir_is(instr, IS_PURE) && instr->op != OP_LOAD && instr->op != OP_STORE && instr->op != OP_IF)
            return false;
    }
    return true;
}

bool halos_find(const Kernel *kernel, Halos *halos) {
    memset(halos, 0, sizeof *halos);
    halos->body = kernel->root->body;
    if (!can_stage(kernel) || !find_stages(halos)) return false;
    for (int stage = halos->last; stage; stage--) trace_stage(halos, stage);
    // Other blocks are storing to the halo.
    EACH_INSTR (load, halos->body)
        if (load->op == OP_LOAD && use_of(kernel, load->from)->written &&
            halos->needed[number_of(load)] & ~(1 << halos->last))
            return false;
    int bytes = 0;
    for (int k = 0; k < halos->count; k++)
        bytes += cells_of(halos->margins[halos->stages[k]]) *
                 (is_wide(halos->kept[k]) && halos->kept[k]->type != TYPE_FLOAT ? 8 : 4);
    return bytes <= MOST_SHARED_BYTES;
}

// `across` and `down` are counted from the tile's corner.
static Snippet tile_cell(const Halos *halos, const Instr *kept, const char *across, const char *down, int dx,
                         int dy) {
    Margin margin = halos->margins[keeper(halos, kept)];
    return snippet("tile%d[(%s + %d) * %d + %s + %d]", number_of(kept), down, margin.top + dy,
                   width_of(margin), across, margin.left + dx);
}

static void emit_in_stage(Emitter *e, const Instr *instr) {
    const Halos *halos = e->halos;
    bool kept = is_read_from_tile(halos, instr, halos->emitting);
    if (!(halos->needed[number_of(instr)] >> halos->emitting & 1)) return;
    if (!kept && instr->op != OP_NEIGHBOUR) {
        emit_instr(e, instr);
        return;
    }
    Snippet cell = kept
                       ? tile_cell(halos, instr, "x", "y", 0, 0)
                       : tile_cell(halos, instr->args[1], "x", "y", neighbour_dx(instr), neighbour_dy(instr));
    const char *type = value_type(e, instr);
    emit_line(e, "%s %s = (%s)%s;", type, operand(instr).text, type, cell.text);
}

static void emit_counters(Emitter *e, const char *x, const char *y) {
    Instr *const *iv = e->kernel->root->loop->iv;
    emit_line(e, "const int x = %s, y = %s;", x, y);
    emit_line(e, "const int %s = first + x, %s = row + y;", operand(iv[0]).text, operand(iv[1]).text);
}

static void emit_keeping(Emitter *e, const Halos *halos, const char *guard, const char *down) {
    for (int k = 0; k < halos->count; k++)
        if (halos->stages[k] == halos->emitting)
            emit_line(e, "%s%s = %s;", guard, tile_cell(halos, halos->kept[k], "across", down, 0, 0).text,
                      operand(halos->kept[k]).text);
}

static void start_rows(Emitter *e) {
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int down = 0; down < %d; down++) {", ROWS_TOGETHER);
    emit_counters(e, "across", "start + down");
}

// The last rows of a stage start early enough to be four, and leave out those that are another thread's.
static void emit_interior_stage(Emitter *e, const Halos *halos) {
    Margin margin = halos->margins[halos->emitting];
    int width = width_of(margin);
    Ahead ahead;
    ahead_find(e->kernel, halos->body, &ahead);
    EACH_INSTR (instr, halos->body) {
        bool *early = &ahead.early[number_of(instr)];
        *early &= halos->needed[number_of(instr)] >> halos->emitting & 1;
        *early &= instr->op != OP_LOAD || !is_read_from_tile(halos, instr, halos->emitting);
    }
    emit_line(e, "#pragma unroll 1");
    emit_line(e,
              "for (int item = threadIdx.x; item < %d * ((args.grid.rows + %d) / %d); item += blockDim.x) {",
              width, margin.top + margin.bottom + ROWS_TOGETHER - 1, ROWS_TOGETHER);
    emit_line(
        e, "const int across = (int)((unsigned)item %% %d) - %d, own = (int)((unsigned)item / %d) * %d - %d;",
        width, margin.left, width, ROWS_TOGETHER, margin.top);
    int excess = -(margin.top + margin.bottom) & (ROWS_TOGETHER - 1);
    emit_line(e, "const int start = own - %d * (own + %d > args.grid.rows);", excess,
              ROWS_TOGETHER - margin.bottom);
    emit_ahead_arrays(e, &ahead, "now", ROWS_TOGETHER);
    start_rows(e);
    emit_ahead_loads(e, &ahead, "now", "down", emit_in_stage);
    emit_line(e, "}");
    start_rows(e);
    EACH_INSTR (instr, halos->body)
        if (!emit_ahead_value(e, &ahead, instr, "down")) emit_in_stage(e, instr);
    emit_keeping(e, halos, "if (y >= own) ", "y");
    emit_line(e, "}");
    emit_line(e, "}");
}

static void emit_border_stage(Emitter *e, const Halos *halos) {
    Margin margin = halos->margins[halos->emitting];
    int width = width_of(margin);
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (int item = threadIdx.x; item < %d * (args.grid.rows + %d); item += blockDim.x) {",
              width, margin.top + margin.bottom);
    emit_line(e,
              "const int across = (int)((unsigned)item %% %d) - %d, down = (int)((unsigned)item / %d) - %d;",
              width, margin.left, width, margin.top);
    if (halos->emitting == halos->last)
        emit_line(e, "if (first + across >= (int)S(0).i || down >= rows_left) continue;");
    emit_counters(e, "vp_nearest(first + across, (int)S(0).i) - first",
                  "vp_nearest(row + down, (int)S(1).i) - row");
    EACH_INSTR (instr, halos->body) emit_in_stage(e, instr);
    emit_keeping(e, halos, "", "down");
    emit_line(e, "}");
}

void emit_halos(Emitter *e, Halos *halos) {
    Margin all = {0};
    for (int k = 0; k < halos->count; k++) {
        Margin one = halos->margins[halos->stages[k]];
        all = (Margin){(int)greater(all.left, one.left), (int)greater(all.right, one.right),
                       (int)greater(all.top, one.top), (int)greater(all.bottom, one.bottom)};
        emit_line(e, "__shared__ %s tile%d[%d];", value_type(e, halos->kept[k]), number_of(halos->kept[k]),
                  cells_of(one));
    }
    emit_line(e, "const int left = first - %d, right = first + %d;", all.left, HALO_TILE + all.right);
    emit_line(e, "const int top = row - %d, bottom = row + args.grid.rows + %d;", all.top, all.bottom);
    emit_line(e, "int inside = left >= 0 && right <= S(0).i && top >= 0 && bottom <= S(1).i && "
                 "args.grid.rows <= rows_left;");
    if (e->kernel->interior[0])
        emit_line(e, "inside &= left >= S(%d).i && right <= S(%d).i && top >= S(%d).i && bottom <= S(%d).i;",
                  SLOT_LEFT, SLOT_RIGHT, SLOT_TOP, SLOT_BOTTOM);
    e->halos = halos;
    for (int side = 0; side < 2; side++) {
        e->interior = !side;
        emit_line(e, side ? "} else {" : "if (inside) {");
        for (halos->emitting = 1; halos->emitting <= halos->last; halos->emitting++) {
            if (halos->emitting > 1) emit_line(e, "__syncthreads();");
            (side ? emit_border_stage : emit_interior_stage)(e, halos);
        }
    }
    emit_line(e, "}");
    e->halos = NULL;
}
