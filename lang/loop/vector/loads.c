// Loads. Those whose column is linear read a window of one row, which neighbouring loads share:
//
//     <-1,0>p.G + <0,0>p.G + <1,0>p.G
//
// in 16-bit lanes has six parts, all of them halves of the two vectors at columns x - 1 and x + 1. Outside
// the interior, the window is the row itself where it fits, and otherwise a copy with the border rule
// applied. Any other load is a gather.
#include "lang/loop/vector/loads.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/gathers.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/privates.h"
#include "lang/loop/vector/transpose.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variation.h"

enum { WIDEST_WINDOW = 64, LONGEST_STRIDE = 8, OLDEST_WINDOW = 256 };

// How a load meets the ends of its row.
typedef struct {
    LaneForm column;
    const Instr *size;   // NULL when it stays inside
    const Instr *border; // NULL for zeros
} RowAccess;

struct LoadWindow {
    const Instr *load; // the first
    RowAccess run;     // with the least offset
    int64_t last;
};

static bool find_run(Vectoriser *v, const Instr *load, RowAccess *run) {
    const Instr *column = load->args[1];
    Guard guard = address_guard(v, load, false);
    *run = (RowAccess){.size = guard.size};
    if (guard.irregular || !address_in_one_row(v, load)) return false;
    if (variation_of(v, column) == VARYING && column->op == OP_EDGE && !guard.size &&
        variation_of(v, column->args[1]) == UNIFORM && variation_of(v, column->args[2]) == UNIFORM) {
        run->size = column->args[1], run->border = column->args[2];
        column = column->args[0];
    }
    if (variation_of(v, column) != LINEAR) return false;
    run->column = form_of(v, column);
    int64_t step = run->column.step;
    return step > 0 && !(step & (step - 1)) &&
           step * cell_bytes(ir_buffer(load)->cell) <= (int64_t)LONGEST_STRIDE * v->nest->narrowest;
}

// A window never starts before a cell that is certain to be there.
static bool joins(LoadWindow *window, const Instr *load, const RowAccess *run) {
    int64_t offset = run->column.offset, *first = &window->run.column.offset;
    if (!address_same_rows(window->load, load) || !forms_parallel(&window->run.column, &run->column) ||
        window->run.size != run->size || window->run.border != run->border ||
        greater(window->last, offset) - lesser(*first, offset) >= WIDEST_WINDOW)
        return false;
    if (load_is_safe(load) != load_is_safe(window->load) ||
        (!load_is_safe(load) && (offset < *first || load->parent != window->load->parent)))
        return false;
    *first = lesser(*first, offset), window->last = greater(window->last, offset);
    return true;
}

void loads_plan(Vectoriser *v) {
    VECTOR(LoadWindow *) windows = {0};
    EACH_COMPILED (load, v->kernel) {
        RowAccess run;
        if ((load->op != OP_LOAD && load->op != OP_UPDATE) || variation_of(v, load) == UNIFORM ||
            is_private_access(v, load))
            continue;
        Fact *fact = fact_of(v, load);
        if (!find_run(v, load, &run)) {
            gather_plan(v, load);
            continue;
        }
        for (int k = windows.count - 1; k >= 0 && k >= windows.count - OLDEST_WINDOW && !fact->window; k--)
            if (joins(windows.items[k], load, &run)) fact->window = windows.items[k];
        if (fact->window) continue;
        *(fact->window = ARENA_NEW(v->nest->arena, LoadWindow)) = (LoadWindow){load, run, run.column.offset};
        VECTOR_PUSH(v->nest->arena, windows, fact->window);
    }
}

Node *load_memory(Vectoriser *v, const Instr *load, Node model) {
    return load_is_written(v, load) ? node_append(v->nest, model)
                                    : node_share(v->nest, model, !load_is_safe(load));
}

Node *load_scalar(Vectoriser *v, const Instr *load) {
    Node *guard = address_guard(v, load, true).uniform;
    Node model = {.kind = NODE_READ, .type = load->type, .imm.i = cell_bytes(load->from->cell), .count = 1};
    model.args[0] = address_of_row(v, load, 0, guard);
    Node *cell = load_memory(v, load, model);
    return guard
               ? node_scalar(v->nest, OP_SELECT, guard, cell, node_number(v->nest, load->type, scalar_int(0)))
               : cell;
}

Node *load_zero_row(const Vectoriser *v, const Instr *load) {
    enum { MOST_CELLS = 1 << 14, SPARE_CELLS = 1024 };
    const LoadWindow *window = fact_of(v, load)->window;
    if (v->nest->target != TARGET_VECTORS || (window && window->run.border) || !load_is_safe(load) ||
        load->args[1]->range.hi > MOST_CELLS)
        return NULL;
    return node_share(v->nest,
                      (Node){.kind = NODE_TABLE, .type = TYPE_INT, .imm.i = MOST_CELLS + SPARE_CELLS}, false);
}

// The address of a window's cell `from`, counted from its first.
static Node *window_address(Vectoriser *v, const Instr *load, Node *guard, int64_t from) {
    Nest *nest = v->nest;
    const LoadWindow *window = fact_of(v, load)->window;
    LaneForm column = window->run.column;
    int size = cell_bytes(ir_buffer(load)->cell);
    Node *zeros = guard ? load_zero_row(v, load) : NULL,
         *row = address_of_row(v, load, 1, zeros ? NULL : guard);
    if (zeros) row = node_scalar(nest, OP_SELECT, guard, row, zeros);
    if (!window->run.size) return column.offset += from, address_of_cell(v, load, row, &column);
    Node *first = node_scalar(nest, OP_ADD, value_origin(v, &column), node_int(nest, column.offset), NULL);
    Node *count =
        node_scalar(nest, OP_ADD, node_scalar(nest, OP_MUL, v->lanes, node_int(nest, column.step), NULL),
                    node_int(nest, window->last - column.offset + 1 - column.step), NULL);
    Node *border =
        window->run.border ? value_scalar(v, window->run.border) : node_int(nest, BORDER_CONSTANT + 1);
    Node padded = {
        .kind = NODE_CALL,
        .type = TYPE_INT,
        .text = "padded",
        .imm.i = (nest->unroll * column.step * size + nest->narrowest - 1) / nest->narrowest,
        .count = 6,
        .args = {row, first, count, value_scalar(v, window->run.size), border, node_int(nest, size)}};
    return node_scalar(nest, OP_ADD, load_memory(v, load, padded), node_int(nest, from * size), NULL);
}

// Loads the elements of `*filled` bytes in which the part's cells lie.
static Node *window_word(Vectoriser *v, const Instr *load, int bytes, int part, int *filled, int *field) {
    static const VectorOp wider[] = {[1] = VECTOR_LOAD, [2] = VECTOR_LOAD_HALF, [4] = VECTOR_LOAD_QUARTER};
    static const VectorOp sparser[] = {[2] = VECTOR_LOAD_2ND, [4] = VECTOR_LOAD_4TH, [8] = VECTOR_LOAD_8TH};
    RowAccess run;
    find_run(v, load, &run);
    int size = cell_bytes(ir_buffer(load)->cell), turns = bytes / v->nest->narrowest;
    int stride = (int)greater(run.column.step * turns * size, 1);
    int64_t cell =
        run.column.offset - fact_of(v, load)->window->run.column.offset + run.column.step * (part % turns);
    *filled = (int)lesser(stride, bytes);
    *field = *filled > size ? (int)(cell * size % *filled / size) : 0;
    Node *guard = address_guard(v, load, true).uniform, *at = window_address(v, load, guard, cell - *field);
    VectorOp op = stride <= bytes ? wider[bytes / stride] : sparser[stride / bytes];
    LaneType type = op == VECTOR_LOAD ? LANE_U32 : lane_type(bytes, false);
    Node *word = load_memory(v, load, vector_model(op, type, part / turns, &at));
    if (!guard || load_zero_row(v, load)) return word;
    Node *allowed = node_scalar(v->nest, OP_SUB, node_int(v->nest, 0), guard, NULL);
    return vector_bits(v, VECTOR_AND, word, vector_splat(v, 4, allowed));
}

Node *load_word(Vectoriser *v, const Instr *load, int bytes, int part, int *field) {
    int filled = 0;
    return fact_of(v, load)->waits && bytes <= 4 ? window_word(v, load, bytes, part, &filled, field) : NULL;
}

Node *load_start(Vectoriser *v, const Instr *load, int64_t step, int *cell) {
    RowAccess run;
    if (load->op != OP_LOAD || load->from->cell != CELL_BYTE || !fact_of(v, load)->window ||
        !fact_of(v, load)->waits || v->nest->target != TARGET_VECTORS || v->nest->narrowest != 4 ||
        !find_run(v, load, &run) || run.column.step != step)
        return NULL;
    Node *guard = address_guard(v, load, true).uniform;
    int64_t from = run.column.offset - fact_of(v, load)->window->run.column.offset;
    *cell = (int)(from % step);
    return guard && !load_zero_row(v, load) ? NULL : window_address(v, load, guard, from - *cell);
}

bool load_slides(Vectoriser *v, const Instr *load, const Instr *like, int64_t *offset) {
    RowAccess run, other;
    if (load->op != OP_LOAD || !fact_of(v, load)->window || !fact_of(v, load)->waits ||
        !find_run(v, load, &run) || !find_run(v, like, &other))
        return false;
    *offset = run.column.offset;
    return run.column.step == 1 && forms_parallel(&run.column, &other.column);
}

static bool has_window(const Vectoriser *v, const Instr *load) {
    return fact_of(v, load)->window && !load_needs_mask(v, load);
}

int load_bytes(Vectoriser *v, const Instr *load, int bytes) {
    if (is_private_access(v, load)) return 4;
    if (!has_window(v, load)) return gather_bytes(v, load);
    return ir_buffer(load)->cell == CELL_BYTE ? (int)lesser(bytes, 4) : 4;
}

Node *load_lanes(Vectoriser *v, const Instr *load, int bytes, int part) {
    CellType cell = ir_buffer(load)->cell;
    if (is_private_access(v, load)) return private_load(v, load, part);
    if (fact_of(v, load)->tile) return transpose_load(v, load, part);
    if (!has_window(v, load)) return gather_lanes(v, load, part);
    int filled = 0, field = 0;
    Node *word = window_word(v, load, bytes, part, &filled, &field);
    return cell == CELL_BYTE ? vector_field(v, word, bytes, filled, LANE_U8, field) : word;
}

void load_visit(Vectoriser *v, const Instr *load) {
    if ((fact_of(v, load)->waits = !load_is_written(v, load) && (load_is_safe(load) || !v->mask))) return;
    int bytes = lane_bytes(type_of(v, load));
    Parts own = {0}, parts = {0};
    LaneSource loaded = lane_source_of(&own, load_bytes(v, load, bytes), false, load->range);
    for (int k = 0; k < part_count(v, loaded.bytes); k++) own.part[k] = load_lanes(v, load, loaded.bytes, k);
    for (int k = 0; k < part_count(v, bytes); k++) parts.part[k] = lanes_convert(v, &loaded, bytes, k);
    value_define(v, load, &parts);
}
