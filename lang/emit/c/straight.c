#include "lang/emit/c/straight.h"

#include "lang/base/integer.h"
#include "lang/emit/c/stages.h"
#include "lang/ir/range.h"

#include <stdlib.h>

enum { WIDEST_STEP = 16, FURTHEST_OFFSET = 1 << 16, LONGEST_INDEX = 8, UNROLLED_COST = 1500 };

static bool find_column(const Instr *index, Column *column, int depth) {
    *column = (Column){.step = index->op == OP_IV && !fixed_in_row(index), .exact = true};
    if (fixed_in_row(index) || index->op == OP_IV) return true;
    if (depth > LONGEST_INDEX) return false;
    if (index->op == OP_EDGE)
        return index->flags & FLAG_INTERIOR && find_column(index->args[0], column, depth + 1);
    if (index->op != OP_ADD && index->op != OP_MUL) return false;
    bool side = fixed_in_row(index->args[0]);
    const Instr *other = index->args[!side];
    if (!fixed_in_row(other) || !find_column(index->args[side], column, depth + 1)) return false;
    bool small = other->op == OP_CONST && range_fits(other->range, -FURTHEST_OFFSET, FURTHEST_OFFSET);
    if (index->op == OP_ADD) {
        column->offset += small ? (int)other->imm.i : 0;
        column->exact &= small;
        return true;
    }
    if (!small || other->imm.i < 1 || other->imm.i * column->step > WIDEST_STEP) return false;
    column->step *= (int)other->imm.i, column->offset *= (int)other->imm.i;
    return true;
}

bool straight_column(const Instr *index, Column *column) {
    return find_column(index, column, 0);
}

int straight_word(const Straight *straight, int step) {
    int bytes = step * straight->lanes;
    return bytes % 4 == 0 ? 4 : bytes % 2 == 0 ? 2 : 1;
}

int straight_ring(const Straight *straight, const Instr *value) {
    const Instr *centre = value->op == OP_NEIGHBOUR ? value->args[1] : value;
    for (int k = 0; k < straight->ring_count; k++)
        if (straight->rings[k] == centre) return k;
    return -1;
}

static bool is_access(const Instr *instr) {
    return instr->op == OP_LOAD || instr->op == OP_STORE;
}

static bool is_straight(const Kernel *kernel) {
    WalkKind kind = kernel->root->loop->kind;
    if (!kernel->parallel || (kind != WALK_PIXEL && kind != WALK_BOX)) return false;
    EACH_INSTR (instr, kernel->root->body) {
        if (ir_is(instr, IS_PURE)) continue;
        Column column;
        if (!is_access(instr) || !straight_column(instr->args[1], &column) ||
            use_of(kernel, ir_buffer(instr))->role != (instr->op == OP_LOAD ? ROLE_READ : ROLE_STORE))
            return false;
        if (instr->op == OP_STORE && !column.step) return false;
        for (int k = 2; k <= ir_index_count(instr); k++)
            if (!fixed_in_row(instr->args[k])) return false;
    }
    return true;
}

// A word is stored whole, so a buffer's stores must go through the columns of each step in order.
static bool fills_words(const Use *use) {
    Column first = {0};
    const Instr *row = NULL;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *store = use->sites.items[k];
        Column column;
        straight_column(store->args[1], &column);
        if (k == 0) first = column;
        if (column.offset == 0) row = store->args[2];
        if (!first.step || column.step != first.step || column.offset != k % first.step ||
            store->args[2] != row)
            return false;
    }
    return first.step && use->sites.count % first.step == 0;
}

// `*steps` gets bit n for each step n.
static bool can_use_words(const Kernel *kernel, unsigned *steps) {
    bool can = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    EACH_INSTR (instr, kernel->root->body) {
        Column column;
        if (!is_access(instr) || !straight_column(instr->args[1], &column) || !column.step) continue;
        *steps |= 1U << column.step;
        can &= column.exact && ir_buffer(instr)->cell == CELL_BYTE && ir_index_count(instr) == 2 &&
               ir_is_int(instr->args[0], 1);
    }
    for (int k = 0; k < kernel->uses.count && can; k++)
        can = !kernel->uses.items[k]->written || fills_words(kernel->uses.items[k]);
    return can;
}

static void find_rings(const Kernel *kernel, Straight *s) {
    EACH_INSTR (instr, kernel->root->body) {
        if (instr->op != OP_NEIGHBOUR || fixed_in_row(instr->args[1]) || instr->args[1]->op == OP_IV)
            continue;
        if (straight_ring(s, instr) < 0 && s->ring_count < MOST_RINGS)
            s->rings[s->ring_count++] = instr->args[1];
        s->left = (int)greater(s->left, -neighbour_dx(instr));
        s->right = (int)greater(s->right, neighbour_dx(instr));
        s->up = (int)greater(s->up, -neighbour_dy(instr));
        s->down = (int)greater(s->down, neighbour_dy(instr));
    }
}

static void pass_on(const Straight *s, const Instr *value, unsigned sweeps) {
    if (value->op != OP_CONST) s->sweeps[number_of(value)] |= (uint16_t)sweeps;
}

// With `apart`, each buffer that is stored to has a part. Returns whether no two parts then share work.
static bool find_sweeps(const Kernel *kernel, Straight *s, bool apart) {
    enum { STORING = 0x5555 };
    s->parts = 0;
    EACH_INSTR (instr, kernel->root->body) s->sweeps[number_of(instr)] = 0;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!use->written) continue;
        if (s->parts == MOST_PARTS) return false;
        s->parts = apart ? s->parts + 1 : 1;
        for (int n = 0; n < use->sites.count; n++)
            pass_on(s, use->sites.items[n], sweep_bit(s->parts - 1, false));
    }
    for (const Instr *instr = kernel->root->body->last; instr; instr = instr->prev) {
        unsigned sweeps = s->sweeps[number_of(instr)], parts = (sweeps | sweeps >> 1) & STORING;
        bool index = instr->op == OP_ADD || instr->op == OP_MUL || instr->op == OP_EDGE ||
                     instr->op == OP_INSIDE || instr->op == OP_AND;
        if (parts & (parts - 1) && !fixed_in_row(instr) &&
            (instr->mark & MARK_DATA || instr->type != TYPE_INT || !index))
            return false;
        if (straight_ring(s, instr) >= 0) {
            pass_on(s, instr->op == OP_NEIGHBOUR ? instr->args[1] : instr, parts << 1);
            sweeps = instr->op == OP_NEIGHBOUR ? 0 : parts << 1;
        }
        for (int k = instr->op == OP_NEIGHBOUR ? 2 : 0; k < instr->count; k++)
            pass_on(s, instr->args[k], sweeps);
    }
    return true;
}

// As many as there are bytes in the type that most of the work has.
static int choose_lanes(const Kernel *kernel, const Straight *s) {
    int cost[5] = {0};
    EACH_INSTR (instr, kernel->root->body) {
        if (!in_sweep(s, instr, ~0U) || !ir_is(instr, IS_PURE) || fixed_in_row(instr) ||
            (instr->type == TYPE_INT && !(instr->mark & MARK_DATA)))
            continue;
        int bytes = value_bytes(instr);
        for (int k = 0; k < instr->count; k++) bytes = (int)greater(bytes, value_bytes(instr->args[k]));
        cost[bytes] += op_info[instr->op].cost;
    }
    int all = cost[1] + cost[2] + cost[4], lanes = 2 * cost[4] > all ? 4 : 3 * cost[1] < 2 * all ? 2 : 1;
    return lanes * all <= UNROLLED_COST ? lanes : 1;
}

bool straight_find(const Kernel *kernel, Straight *s) {
    enum { UNIT_STEP = 1 << 1, ODD_STEPS = 0xAAAA - UNIT_STEP };
    *s = (Straight){.lanes = 1, .word_bytes = 1};
    const Instr *last = kernel->root->body->last;
    if (!last || !is_straight(kernel)) return false;
    unsigned steps = 0;
    bool words = can_use_words(kernel, &steps);
    if (steps == UNIT_STEP ? kernel->weight >= LONG_BODY : !words) return false;
    if (!(s->sweeps = calloc((size_t)number_of(last) + 1, sizeof *s->sweeps))) return false;
    find_rings(kernel, s);
    if (!find_sweeps(kernel, s, true)) find_sweeps(kernel, s, false);
    if (words) s->lanes = steps == UNIT_STEP ? choose_lanes(kernel, s) : steps & ODD_STEPS ? 2 : 1;
    for (int step = 1; step <= WIDEST_STEP; step++)
        if (steps >> step & 1) s->word_bytes = (int)greater(s->word_bytes, straight_word(s, step));
    return true;
}
