// Loads. Those whose column is linear read a window of one row, which neighbouring loads share:
//
//     <-1,0>p.G + <0,0>p.G + <1,0>p.G
//
// in 16-bit lanes has six parts, all of them halves of the two vectors at columns x - 1 and x + 1. Outside
// the interior, the window is the row itself where it fits, and otherwise a copy with the border rule
// applied. Any other load is a gather.
#include "lang/loop/vectoriser.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/ir/range.h"

enum { WIDEST_WINDOW = 64, LONGEST_STRIDE = 8, FURTHEST_PARTNER = 256 };

// How a load meets the ends of its row.
typedef struct {
    LaneForm column;
    const Instr *size;   // NULL when it stays inside
    const Instr *border; // NULL for zeros
} Run;

struct Window {
    const Instr *load; // the first
    Run run;           // with the least offset
    int64_t last;
};

static bool is_safe(const Instr *load) {
    return load->flags & (FLAG_SAFE | FLAG_COVERS);
}

static bool is_written(const Vectoriser *v, const Instr *load) {
    return use_of(v->kernel, ir_buffer(load))->written;
}

static bool find_run(Vectoriser *v, const Instr *load, Run *run) {
    const Instr *column = load->args[1];
    Guard guard = address_guard(v, load, false);
    *run = (Run){.size = guard.size};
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

static bool same_rows(const Instr *a, const Instr *b) {
    bool same = ir_buffer(a) == ir_buffer(b) && ir_index_count(a) == ir_index_count(b);
    for (int k = 2; same && k <= ir_index_count(a); k++) same = ir_same_int(a->args[k], b->args[k]);
    return same;
}

// A window never starts before a cell that is certain to be there.
static bool joins(Window *window, const Instr *load, const Run *run) {
    int64_t offset = run->column.offset, *first = &window->run.column.offset;
    if (!same_rows(window->load, load) || !forms_parallel(&window->run.column, &run->column) ||
        window->run.size != run->size || window->run.border != run->border ||
        greater(window->last, offset) - lesser(*first, offset) >= WIDEST_WINDOW)
        return false;
    if (is_safe(load) != is_safe(window->load) ||
        (!is_safe(load) && (offset < *first || load->parent != window->load->parent)))
        return false;
    *first = lesser(*first, offset), window->last = greater(window->last, offset);
    return true;
}

// The index less a constant, under a border rule that clamps, or under none. NULL under any other.
static const Instr *base_of(const Instr *column, int64_t *offset) {
    bool ruled = column->op == OP_EDGE;
    if (ruled && !intervals_edge_clamps(column)) return NULL;
    const Instr *at = ruled ? column->args[0] : column;
    bool shifted = at->op == OP_ADD && at->args[1]->op == OP_CONST && at->range.lo > INT64_MIN;
    *offset = shifted ? at->args[1]->imm.i : 0;
    return shifted ? at->args[0] : at;
}

static bool same_rule(const Instr *a, const Instr *b) {
    return a->op == OP_EDGE ? b->op == OP_EDGE && a->args[1] == b->args[1] : b->op != OP_EDGE;
}

// As for `x / 2`: a column that is worked out from positions alone tends to move slowly along one row.
static bool stays_near(const Vectoriser *v, const Instr *load) {
    const Instr *column = load->args[1];
    return v->nest->narrowest == 4 && address_in_one_row(v, load) && variation_of(v, column) == VARYING &&
           !(column->mark & MARK_DATA);
}

// Such a guard can be worked out as soon as the indexes can.
static bool only_tests_indexes(const Vectoriser *v, const Instr *load, const Instr *test) {
    if (test->op == OP_CONST || !ir_within(test, v->kernel->root)) return true;
    if (test->op == OP_AND)
        return only_tests_indexes(v, load, test->args[0]) && only_tests_indexes(v, load, test->args[1]);
    bool own = false;
    for (int k = 1; test->op == OP_INSIDE && k <= ir_index_count(load); k++)
        own |= test->args[0] == load->args[k];
    return own && (test->args[1]->op == OP_CONST || !ir_within(test->args[1], v->kernel->root));
}

static bool may_pair(const Vectoriser *v, const Instr *load) {
    return load->op == OP_LOAD && variation_of(v, load) == VARYING && is_safe(load) && !is_written(v, load) &&
           !fact_of(v, load)->window && !fact_of(v, load)->partner && !stays_near(v, load) &&
           variation_of(v, load->args[1]) != UNIFORM && ir_within(load->args[1], v->kernel->root) &&
           only_tests_indexes(v, load, load->args[0]);
}

// A gather of bytes brings the next three too, and one of words can bring the next one.
static const Instr *find_partner(const Vectoriser *v, const Instr *load) {
    int64_t own = 0, other = 0, reach = load->from->cell == CELL_BYTE ? 3 : 1;
    const Instr *base = base_of(load->args[1], &own), *at = load->prev;
    for (int steps = 0; base && at && steps < FURTHEST_PARTNER; at = at->prev, steps++)
        if (may_pair(v, at) && same_rows(at, load) && base_of(at->args[1], &other) == base &&
            same_rule(at->args[1], load->args[1]) && own > other && own - other <= reach &&
            (reach == 1 || (at->args[0]->range.lo > 0 && load->args[0]->range.lo > 0)) &&
            (reach > 1 || !fact_of(v, at)->follower))
            return at;
    return NULL;
}

void loads_plan(Vectoriser *v) {
    VECTOR(Window *) windows = {0};
    EACH_COMPILED (load, v->kernel) {
        Run run;
        if ((load->op != OP_LOAD && load->op != OP_UPDATE) || variation_of(v, load) == UNIFORM) continue;
        Fact *fact = fact_of(v, load);
        if (!find_run(v, load, &run)) {
            if (may_pair(v, load) && (fact->partner = find_partner(v, load)))
                fact_of(v, fact->partner)->follower = load;
            continue;
        }
        for (int k = windows.count - 1; k >= 0 && k >= windows.count - FURTHEST_PARTNER && !fact->window; k--)
            if (joins(windows.items[k], load, &run)) fact->window = windows.items[k];
        if (fact->window) continue;
        *(fact->window = ARENA_NEW(v->nest->arena, Window)) = (Window){load, run, run.column.offset};
        VECTOR_PUSH(v->nest->arena, windows, fact->window);
    }
}

static Node *read_memory(Vectoriser *v, const Instr *load, Node model) {
    return is_written(v, load) ? node_append(v->nest, model) : node_share(v->nest, model, !is_safe(load));
}

Node *load_scalar(Vectoriser *v, const Instr *load) {
    Node *guard = address_guard(v, load, true).uniform;
    Node model = {.kind = NODE_READ, .type = load->type, .imm.i = cell_bytes(load->from->cell), .count = 1};
    model.args[0] = address_of_row(v, load, 0, guard);
    Node *cell = read_memory(v, load, model);
    return guard
               ? node_scalar(v->nest, OP_SELECT, guard, cell, node_number(v->nest, load->type, scalar_int(0)))
               : cell;
}

// A row that is outside the buffer can be a row of zeros instead, which saves masking each vector.
static Node *zero_row(const Vectoriser *v, const Instr *load) {
    enum { MOST_CELLS = 1 << 14, SPARE_CELLS = 1024 };
    const Run *run = &fact_of(v, load)->window->run;
    if (v->nest->target != TARGET_VECTORS || run->border || !is_safe(load) ||
        load->args[1]->range.hi > MOST_CELLS)
        return NULL;
    return node_share(v->nest,
                      (Node){.kind = NODE_TABLE, .type = TYPE_INT, .imm.i = MOST_CELLS + SPARE_CELLS}, false);
}

// The address of a window's cell `from`, counted from its first.
static Node *window_address(Vectoriser *v, const Instr *load, Node *guard, int64_t from) {
    Nest *nest = v->nest;
    const Window *window = fact_of(v, load)->window;
    LaneForm column = window->run.column;
    int size = cell_bytes(ir_buffer(load)->cell);
    Node *zeros = guard ? zero_row(v, load) : NULL, *row = address_of_row(v, load, 1, zeros ? NULL : guard);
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
    return node_scalar(nest, OP_ADD, read_memory(v, load, padded), node_int(nest, from * size), NULL);
}

// Loads the elements of `*filled` bytes in which the part's cells lie.
static Node *window_word(Vectoriser *v, const Instr *load, int bytes, int part, int *filled, int *field) {
    static const VectorOp wider[] = {[1] = VECTOR_LOAD, [2] = VECTOR_LOAD_HALF, [4] = VECTOR_LOAD_QUARTER};
    static const VectorOp sparser[] = {[2] = VECTOR_LOAD_2ND, [4] = VECTOR_LOAD_4TH, [8] = VECTOR_LOAD_8TH};
    Run run;
    find_run(v, load, &run);
    int size = cell_bytes(ir_buffer(load)->cell), turns = bytes / v->nest->narrowest;
    int stride = (int)run.column.step * turns * size;
    int64_t cell =
        run.column.offset - fact_of(v, load)->window->run.column.offset + run.column.step * (part % turns);
    *filled = (int)lesser(stride, bytes);
    *field = (int)(cell % (*filled / size));
    Node *guard = address_guard(v, load, true).uniform, *at = window_address(v, load, guard, cell - *field);
    VectorOp op = stride <= bytes ? wider[bytes / stride] : sparser[stride / bytes];
    LaneType type = op == VECTOR_LOAD ? LANE_U32 : lane_type(bytes, false);
    Node *word = read_memory(v, load, vector_model(op, type, part / turns, &at));
    if (!guard || zero_row(v, load)) return word;
    Node *allowed = node_scalar(v->nest, OP_SUB, node_int(v->nest, 0), guard, NULL);
    return vector_bits(v, VECTOR_AND, word, vector_splat(v, 4, allowed));
}

Node *load_word(Vectoriser *v, const Instr *load, int bytes, int part, int *field) {
    int filled = 0;
    return fact_of(v, load)->waits && bytes <= 4 ? window_word(v, load, bytes, part, &filled, field) : NULL;
}

bool load_slides(Vectoriser *v, const Instr *load, const Instr *like, int64_t *offset) {
    Run run, other;
    if (load->op != OP_LOAD || !fact_of(v, load)->window || !fact_of(v, load)->waits ||
        !find_run(v, load, &run) || !find_run(v, like, &other))
        return false;
    *offset = run.column.offset;
    return run.column.step == 1 && forms_parallel(&run.column, &other.column);
}

static bool needs_running_lanes(const Vectoriser *v, const Instr *load) {
    return !fact_of(v, load)->waits && !is_safe(load) && v->mask;
}

static bool is_look_up(const Vectoriser *v, const Instr *load) {
    const Var *table = ir_buffer(load);
    return table->table && table->cell == CELL_BYTE && v->nest->narrowest == 1 &&
           load->args[0]->range.lo > 0 && range_fits(load->args[1]->range, 0, TABLE_CELLS - 1) &&
           !is_written(v, load);
}

static Node *look_up(Vectoriser *v, const Instr *load, int part) {
    enum { ROWS = 16 };
    Node arranged = {.kind = NODE_CALL, .type = TYPE_INT, .text = "shuffles", .imm.i = ROWS, .count = 1};
    arranged.args[0] = address_of_row(v, load, 1, NULL);
    return vector_op(v, VECTOR_LOOK_UP, LANE_U8, node_share(v->nest, arranged, false),
                     value_lanes(v, load->args[1], 1, part));
}

static Node *gather(Vectoriser *v, const Instr *load, int part, bool near) {
    Node *mask = address_mask(v, load, needs_running_lanes(v, load), part);
    Node *args[] = {address_of_row(v, load, 0, address_guard(v, load, true).uniform),
                    vector_bits(v, VECTOR_AND, address_offsets(v, load, part), mask)};
    LaneType type = ir_buffer(load)->cell == CELL_BYTE ? LANE_U8 : LANE_U32;
    if (!near) v->gathered = ir_buffer(load);
    bool table = ir_buffer(load)->table && type == LANE_U32 && variation_of(v, load->args[1]) != UNIFORM &&
                 range_fits(load->args[1]->range, 0, TABLE_CELLS - 1);
    VectorOp op = near ? VECTOR_GATHER_NEAR : table ? VECTOR_GATHER_TABLE : VECTOR_GATHER;
    Node *word = read_memory(v, load, vector_model(op, type, 0, args));
    return vector_bits(v, VECTOR_AND, word, mask);
}

// Of two words in a row, the first's guard fails at column -1, and the pair then starts at the second.
static Node *gather_pair(Vectoriser *v, const Instr *first, const Instr *second, bool wants_second,
                         int part) {
    Node *masks[] = {address_mask(v, first, false, part), address_mask(v, second, false, part)};
    Node *next = address_offsets(v, second, part), *start = address_offsets(v, first, part), *pairs[2];
    if (masks[0])
        start = vector_op3(v, VECTOR_SELECT, LANE_U32, masks[0], start,
                           vector_bits(v, VECTOR_AND, next, masks[1]));
    Node *one = address_guard(v, first, true).uniform, *other = address_guard(v, second, true).uniform;
    Node *row =
        address_of_row(v, first, 0, one && other ? node_scalar(v->nest, OP_OR, one, other, NULL) : NULL);
    for (int k = 0; k < 2; k++) {
        Node *args[] = {row, vector_field(v, start, 8, 8, LANE_U32, k)};
        pairs[k] = read_memory(v, first, vector_model(VECTOR_GATHER_PAIRS, LANE_U64, 0, args));
    }
    v->gathered = first->from;
    Node *word = vector_bits(v, VECTOR_OR, vector_field(v, pairs[0], 8, 8, LANE_U32, 0),
                             vector_shift(v, VECTOR_SHL_BY, LANE_U64, pairs[1], 32));
    if (!wants_second) return vector_bits(v, VECTOR_AND, word, masks[0]);
    Node *after = vector_bits(v, VECTOR_OR, vector_field(v, pairs[0], 8, 8, LANE_U32, 1),
                              vector_bits(v, VECTOR_WITHOUT, pairs[1], vector_int(v, 8, UINT32_MAX)));
    if (masks[0] || first->args[1]->op == OP_EDGE)
        after = vector_op3(v, VECTOR_SELECT, LANE_U32, vector_op(v, VECTOR_EQ, LANE_U32, start, next), word,
                           after);
    return vector_bits(v, VECTOR_AND, after, masks[1]);
}

static Node *gathered(Vectoriser *v, const Instr *load, int part) {
    const Instr *partner = fact_of(v, load)->partner, *follower = fact_of(v, load)->follower;
    bool bytes = ir_buffer(load)->cell == CELL_BYTE;
    if (!bytes && load->op == OP_LOAD && (partner || follower))
        return gather_pair(v, partner ? partner : load, partner ? load : follower, partner, part);
    Node *word = gather(v, partner ? partner : load, part, stays_near(v, load));
    if (partner) {
        Node *ahead = vector_op(v, VECTOR_SUB, LANE_U32, value_lanes(v, load->args[1], 4, part),
                                value_lanes(v, partner->args[1], 4, part));
        word = vector_op(v, VECTOR_SHR, LANE_U32, word, vector_shift(v, VECTOR_SHL_BY, LANE_U32, ahead, 3));
    }
    return bytes ? vector_field(v, word, 4, 4, LANE_U8, 0) : word;
}

static bool has_window(const Vectoriser *v, const Instr *load) {
    return fact_of(v, load)->window && !needs_running_lanes(v, load);
}

int load_bytes(const Vectoriser *v, const Instr *load, int bytes) {
    if (is_look_up(v, load)) return 1;
    return has_window(v, load) && ir_buffer(load)->cell == CELL_BYTE ? (int)lesser(bytes, 4) : 4;
}

Node *load_lanes(Vectoriser *v, const Instr *load, int bytes, int part) {
    CellType cell = ir_buffer(load)->cell;
    if (fact_of(v, load)->tile) return transpose_load(v, load, part);
    if (is_look_up(v, load)) return look_up(v, load, part);
    if (!has_window(v, load)) return gathered(v, load, part);
    int filled = 0, field = 0;
    Node *word = window_word(v, load, bytes, part, &filled, &field);
    return cell == CELL_BYTE ? vector_field(v, word, bytes, filled, LANE_U8, field) : word;
}

void load_visit(Vectoriser *v, const Instr *load) {
    if ((fact_of(v, load)->waits = !is_written(v, load) && (is_safe(load) || !v->mask))) return;
    int bytes = lane_bytes(type_of(v, load));
    Parts own = {0}, parts = {0};
    Supply loaded = supply_of(&own, load_bytes(v, load, bytes), false, load->range);
    for (int k = 0; k < part_count(v, loaded.bytes); k++) own.part[k] = load_lanes(v, load, loaded.bytes, k);
    for (int k = 0; k < part_count(v, bytes); k++) parts.part[k] = lanes_convert(v, &loaded, bytes, k);
    value_define(v, load, &parts);
}
