// Stencils that were fused (lang/pass/fuse.c) run in phases over a tile that a thread block shares. A value
// that NEIGHBOURs refer to is computed once for each cell of the tile and its halo, and kept in shared
// memory:
//
//     a = f(in[x, y]);                           for the tile and one cell around it: tile[.] = f(in[.]);
//     out[x, y] = NEIGHBOUR(-1, 0, a, ...)  ->   wait for all threads;
//               + NEIGHBOUR(1, 0, a, ...);       for the tile: out[.] = tile[. - 1] + tile[. + 1];
//
// Beyond the picture's edge, a halo holds the value of the nearest cell. In the interior a thread does
// several rows together, so that they share their loads.
#include "lang/loop/gpu/halos.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/loops.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"

enum { MOST_KEPT = 16, MOST_PHASES = 7, MOST_SHARED_BYTES = 46 << 10, ROWS_TOGETHER = 4 };

// The cells around a tile.
typedef struct {
    int left, right, top, bottom;
} Margin;

// Phases are numbered from 1, and the last runs the stores.
typedef struct {
    const Kernel *kernel;
    const Region *body;
    Tile tile;
    const Instr *kept[MOST_KEPT];
    int phases[MOST_KEPT]; // that compute them
    Node *tiles[MOST_KEPT];
    int count, last;
    Margin margins[MOST_PHASES + 1];
    uint8_t *needed; // by number, a bit for each phase
} Halos;

static bool is_inner(const Halos *halos, const Instr *value) {
    return value->op != OP_CONST && value->parent == halos->body;
}

// The place of a value among those that are kept, or -1.
static int place_of(const Halos *halos, const Instr *value) {
    int k = halos->count - 1;
    while (k >= 0 && halos->kept[k] != value) k--;
    return k;
}

static bool is_read_from_tile(const Halos *halos, const Instr *value, int phase) {
    int k = place_of(halos, value);
    return k >= 0 && halos->phases[k] < phase;
}

// A value's phase is one after those of the tiles that it reads.
static bool find_phases(Halos *halos, int8_t *phase_of) {
    halos->last = 1;
    EACH_INSTR (instr, halos->body) {
        int phase = 1;
        for (int k = 0; k < (instr->op == OP_NEIGHBOUR ? 2 : instr->count); k++)
            if (is_inner(halos, instr->args[k]))
                phase = (int)greater(phase, phase_of[number_of(halos->kernel, instr->args[k])]);
        if (instr->op == OP_NEIGHBOUR && place_of(halos, instr->args[1]) < 0) {
            if (halos->count == MOST_KEPT || phase == MOST_PHASES) return false;
            halos->kept[halos->count] = instr->args[1];
            halos->phases[halos->count++] = phase;
        }
        phase_of[number_of(halos->kernel, instr)] = (int8_t)(phase += instr->op == OP_NEIGHBOUR);
        halos->last = (int)greater(halos->last, phase);
    }
    return halos->count;
}

static Margin covering(Margin a, Margin b) {
    return (Margin){(int)greater(a.left, b.left), (int)greater(a.right, b.right), (int)greater(a.top, b.top),
                    (int)greater(a.bottom, b.bottom)};
}

static void widen(Halos *halos, int phase, const Instr *kept, int dx, int dy) {
    Margin *margin = &halos->margins[halos->phases[place_of(halos, kept)]], own = halos->margins[phase];
    *margin = covering(*margin, (Margin){own.left - dx, own.right + dx, own.top - dy, own.bottom + dy});
}

static void need(Halos *halos, int phase, const Instr *value) {
    if (is_read_from_tile(halos, value, phase)) widen(halos, phase, value, 0, 0);
    if (is_inner(halos, value)) halos->needed[number_of(halos->kernel, value)] |= (uint8_t)(1 << phase);
}

static bool is_needed(const Halos *halos, int phase, const Instr *instr) {
    return halos->needed[number_of(halos->kernel, instr)] >> phase & 1;
}

// Marks what a phase computes, and widens the earlier ones for it.
static void trace_phase(Halos *halos, int phase) {
    for (int k = 0; k < halos->count; k++)
        if (halos->phases[k] == phase) need(halos, phase, halos->kept[k]);
    for (const Instr *instr = halos->body->last; instr; instr = instr->prev) {
        if (phase == halos->last && !instr->type) need(halos, phase, instr);
        if (!is_needed(halos, phase, instr) || is_read_from_tile(halos, instr, phase)) continue;
        if (instr->op == OP_NEIGHBOUR) {
            widen(halos, phase, instr->args[1], neighbour_dx(instr), neighbour_dy(instr));
            continue;
        }
        for (const Instr *at = instr; at != instr->next; at = ir_next_nested(at, halos->body))
            for (int k = 0; k < at->count; k++) need(halos, phase, at->args[k]);
    }
}

static int width_of(const Halos *halos, Margin margin) {
    return margin.left + halos->tile.columns + margin.right;
}

static int cells_of(const Halos *halos, int kept) {
    Margin margin = halos->margins[halos->phases[kept]];
    return width_of(halos, margin) * (margin.top + halos->tile.rows + margin.bottom);
}

static CellType cell_for(const Instr *value) {
    return array_cell_type(value->type != TYPE_INT, value->type == TYPE_INT
                                                        ? !range_fits(value->range, INT32_MIN, INT32_MAX)
                                                        : value->type == TYPE_DOUBLE);
}

static bool can_run_in_phases(const Kernel *kernel) {
    if (kernel->root->loop->rank != 2 || kernel->result_count) return false;
    EACH_COMPILED (instr, kernel) {
        if (instr->op == OP_NEIGHBOUR && instr->parent != kernel->root->body) return false;
        if (!ir_is(instr, IS_PURE) && instr->op != OP_LOAD && instr->op != OP_STORE && instr->op != OP_IF)
            return false;
    }
    return true;
}

static bool find_halos(const Thread *t, Tile tile, Halos *halos) {
    Arena *arena = t->nest->arena;
    *halos = (Halos){t->kernel, t->kernel->root->body, tile, .needed = ARENA_ARRAY(arena, uint8_t, t->count)};
    if (!can_run_in_phases(t->kernel) || !find_phases(halos, ARENA_ARRAY(arena, int8_t, t->count)))
        return false;
    for (int phase = halos->last; phase; phase--) trace_phase(halos, phase);
    // Other blocks are storing to the halo.
    EACH_INSTR (load, halos->body)
        if (load->op == OP_LOAD && use_of(t->kernel, load->from)->written &&
            halos->needed[number_of(t->kernel, load)] & ~(1 << halos->last))
            return false;
    int bytes = 0;
    for (int k = 0; k < halos->count; k++) bytes += cells_of(halos, k) * cell_bytes(cell_for(halos->kept[k]));
    return bytes <= MOST_SHARED_BYTES;
}

bool halos_fit(const Thread *t, Tile tile) {
    Halos halos;
    return find_halos(t, tile, &halos);
}

// One cell of a phase. Positions are counted from the tile's corner, and `down` is a constant more.
typedef struct {
    Iteration *iteration;
    int phase;
    Node *x, *y;
    int down;
} PhaseCell;

static Node *tile_index(Thread *t, const Halos *halos, int kept, PhaseCell cell, int dx, int dy) {
    Margin margin = halos->margins[halos->phases[kept]];
    int width = width_of(halos, margin);
    Node *corner = thread_index(t, OP_ADD, thread_index(t, OP_MUL, cell.y, thread_int(t, width)), cell.x);
    return thread_plus(t, corner, (cell.down + margin.top + dy) * width + margin.left + dx);
}

static void run_in_phase(Thread *t, const Halos *halos, PhaseCell cell, const Instr *instr) {
    if (!is_needed(halos, cell.phase, instr)) return;
    bool own = is_read_from_tile(halos, instr, cell.phase);
    const Instr *value = own ? instr : instr->op == OP_NEIGHBOUR ? instr->args[1] : NULL;
    if (value) {
        int kept = place_of(halos, value);
        Node *index =
            tile_index(t, halos, kept, cell, own ? 0 : neighbour_dx(instr), own ? 0 : neighbour_dy(instr));
        *iteration_entry(cell.iteration, instr) =
            thread_load(t, NULL, halos->tiles[kept], index, value->range, true);
    }
    thread_run_instr(t, cell.iteration, instr);
}

static void keep(Thread *t, const Halos *halos, PhaseCell cell, Node *guard) {
    for (int k = 0; k < halos->count; k++)
        if (halos->phases[k] == cell.phase)
            thread_store(t, guard, halos->tiles[k], tile_index(t, halos, k, cell, 0, 0),
                         iteration_value(t, cell.iteration, halos->kept[k]));
}

// Opens the loop in which the block's threads share the phase's cells, `together` rows of a column at a time.
static PhaseCell open_phase(Thread *t, const Halos *halos, int phase, int together) {
    Margin margin = halos->margins[phase];
    int width = width_of(halos, margin), more = margin.top + margin.bottom + together - 1;
    Node *rows = thread_assume(t, thread_natural(t, "args.grid.rows"), range_ints(0, halos->tile.rows));
    Node *bands = thread_op(t, OP_DIV, thread_plus(t, rows, more), thread_int(t, together));
    int items = width * ((halos->tile.rows + more) / together), threads = halos->tile.threads;
    Node *item = thread_open_for(t, (Counting){thread_natural(t, "threadIdx.x"),
                                               thread_op(t, OP_MUL, bands, thread_int(t, width)),
                                               thread_int(t, threads), 1, (double)items / threads});
    Node *band = thread_op(t, OP_DIV, item, thread_int(t, width));
    return (PhaseCell){
        .phase = phase,
        .x = thread_plus(t, thread_op(t, OP_MOD, item, thread_int(t, width)), -margin.left),
        .y = thread_plus(t, thread_index(t, OP_MUL, band, thread_int(t, together)), -margin.top)};
}

// The last rows of a phase start early enough to be all there, and leave out those that are another thread's.
static void run_interior_phase(Thread *t, const Halos *halos, int phase) {
    Margin margin = halos->margins[phase];
    int together = ROWS_TOGETHER, excess = -(margin.top + margin.bottom) & (together - 1);
    PhaseCell cell = open_phase(t, halos, phase, together);
    Node *is_last = thread_op(t, OP_LT, thread_natural(t, "args.grid.rows"),
                              thread_plus(t, cell.y, together - margin.bottom));
    cell.y = thread_index(t, OP_SUB, cell.y, thread_op(t, OP_MUL, is_last, thread_int(t, excess)));
    Node *top = grid_counter(t, 1, thread_index(t, OP_ADD, t->row, cell.y), together);
    Iteration **iterations = ARENA_ARRAY(t->nest->arena, Iteration *, together);
    bool *early = ARENA_ARRAY(t->nest->arena, bool, t->count);
    early_find(t->kernel, halos->body, early);
    for (cell.down = 0; cell.down < together; cell.down++) {
        cell.iteration = iterations[cell.down] = iteration_of_kernel(t, t->inputs, true);
        grid_place(t, cell.iteration, thread_index(t, OP_ADD, t->first, cell.x),
                   thread_plus(t, top, cell.down));
        EACH_INSTR (instr, halos->body)
            if (early[number_of(t->kernel, instr)]) run_in_phase(t, halos, cell, instr);
    }
    for (cell.down = 0; cell.down < together; cell.down++) {
        cell.iteration = iterations[cell.down];
        EACH_INSTR (instr, halos->body) run_in_phase(t, halos, cell, instr);
        keep(t, halos, cell, cell.down < excess ? thread_op(t, OP_EQ, is_last, thread_int(t, 0)) : NULL);
    }
    node_close(t->nest);
}

static Node *nearest(Thread *t, Node *position, int dimension) {
    return thread_pure(t, OP_EDGE, position, grid_count(t, dimension), thread_int(t, BORDER_CLAMP));
}

static void run_border_phase(Thread *t, const Halos *halos, int phase) {
    PhaseCell cell = open_phase(t, halos, phase, 1), moved = cell;
    Node *column = thread_index(t, OP_ADD, t->first, cell.x), *row = thread_index(t, OP_ADD, t->row, cell.y);
    if (phase == halos->last) {
        Node *wanted = thread_op(t, OP_AND, thread_op(t, OP_LT, column, grid_count(t, 0)),
                                 thread_op(t, OP_LT, cell.y, t->rows_left));
        node_open(t->nest, NODE_IF, wanted, 1);
    } else {
        moved.x = thread_index(t, OP_SUB, column = nearest(t, column, 0), t->first);
        moved.y = thread_index(t, OP_SUB, row = nearest(t, row, 1), t->row);
    }
    grid_place(t, cell.iteration = moved.iteration = iteration_of_kernel(t, t->inputs, false), column, row);
    EACH_INSTR (instr, halos->body) run_in_phase(t, halos, moved, instr);
    keep(t, halos, cell, NULL);
    if (phase == halos->last) node_close(t->nest);
    node_close(t->nest);
}

static Node *is_inside(Thread *t, Margin all) {
    Node *rows = thread_natural(t, "args.grid.rows"), *zero = thread_int(t, 0);
    Node *left = thread_plus(t, t->first, -all.left), *top = thread_plus(t, t->row, -all.top);
    Node *right = thread_plus(t, t->first, t->schedule->tile.columns + all.right);
    Node *bottom = thread_plus(t, thread_index(t, OP_ADD, t->row, rows), all.bottom);
    Node *orders[][2] = {{zero, left},
                         {right, grid_count(t, 0)},
                         {zero, top},
                         {bottom, grid_count(t, 1)},
                         {rows, t->rows_left}};
    Node *inside = grid_is_interior(t, left, right, top, bottom);
    for (int k = 0; k < COUNT_OF(orders); k++)
        inside = thread_op(t, OP_AND, inside, thread_op(t, OP_LE, orders[k][0], orders[k][1]));
    return inside;
}

void halos_run(Thread *t) {
    Halos halos;
    Margin all = {0};
    find_halos(t, t->schedule->tile, &halos);
    for (int k = 0; k < halos.count; k++) {
        all = covering(all, halos.margins[halos.phases[k]]);
        halos.tiles[k] = thread_array(t, cell_for(halos.kept[k]), cells_of(&halos, k), true);
    }
    node_open(t->nest, NODE_IF, is_inside(t, all), OFTEN_INSIDE);
    for (int side = 0; side < 2; side++) {
        if (side) node_otherwise(t->nest, OFTEN_AT_BORDER);
        for (int phase = 1; phase <= halos.last; phase++) {
            if (phase > 1) thread_barrier(t);
            (side ? run_border_phase : run_interior_phase)(t, &halos, phase);
        }
    }
    node_close(t->nest);
}
