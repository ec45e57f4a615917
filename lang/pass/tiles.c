// Distributes a block over tiles, so that vectors run along the picture's rows whatever a tile's width is.
// Each walk over the tile becomes a block over its columns, and what lies between stays a block over tiles:
//
//     for tx, ty:                         for x, ty:  for j: column[x, ty] += a[x, m * ty + j]
//         s = 0                           for tx, ty: s = 0
//         for i, j: s += a[X, Y]     ->               for i: s += column[n * tx + i, ty]
//         v = s / (n * m)                             kept[tx, ty] = s / (n * m)
//         for i, j: b[X, Y] = v           for x, ty:  for j: b[x, m * ty + j] = kept[x / n, ty]
//
// where X is n * tx + i, and Y is m * ty + j.
#include "lang/pass/passes.h"

#include "lang/base/integer.h"
#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"
#include "lang/limits.h"

enum { MOST_INSTRS = 1000 };

// An instruction of the box's own body has the number of its stretch, from 1, or one of these. A stretch ends
// at a walk that needs one of its values.
enum { POSITIONAL = -1, WALK = -2 };

typedef struct {
    Instr *value;
    Var *array;
} KeptValue;

typedef struct {
    Program *program;
    Instr *box, *size[2];
    SideTable stretch_numbers;
    SideTable own;       // the set of instructions that began in the box's own body
    InstrList stretches; // their new blocks
    VECTOR(KeptValue) kept;
} Tiling;

// A new block, and what stands there for the old counters.
typedef struct {
    Builder b;
    Instr *tile[2];
    const Instr *walk;
    Instr *column, *row;
    int stretch;
    InstrList old, made;
} NewBlock;

static int stretch_of(const Tiling *t, const Instr *instr) {
    return side_get(&t->stretch_numbers, instr);
}

static bool is_multiple(const Tiling *t, const Instr *value, int d) {
    for (int k = 0; value->op == OP_MUL && k < 2; k++)
        if (value->args[k] == t->box->loop->iv[d] && ir_same_int(value->args[!k], t->size[d])) return true;
    return false;
}

// It holds after the value has been moved too.
static bool is_from_box(const Tiling *t, const Instr *value) {
    return side_get(&t->own, value);
}

// For the walk's own column or row: the tile's corner. `origin` gets where the first tile starts, if not at
// 0.
static Instr *corner_of(const Tiling *t, const Instr *walk, const Instr *index, int d, Instr **origin) {
    if (index->op != OP_ADD || (index->args[0] != walk->loop->iv[d] && index->args[1] != walk->loop->iv[d]))
        return NULL;
    Instr *corner = index->args[index->args[0] == walk->loop->iv[d]];
    if (is_multiple(t, corner, d)) return corner;
    for (int k = 0; corner->op == OP_ADD && k < 2; k++) {
        Instr *start = corner->args[!k];
        if (!is_multiple(t, corner->args[k], d) || ir_within(start, t->box) || is_from_box(t, start))
            continue;
        if (origin) *origin = start;
        return corner;
    }
    return NULL;
}

static Instr *top_of(const Tiling *t, Instr *instr) {
    while (instr->parent != t->box->body) instr = instr->parent->owner;
    return instr;
}

static bool is_in_a_stretch(const Tiling *t, const Instr *value) {
    return value->parent == t->box->body && stretch_of(t, value) >= 0;
}

static bool fits_a_cell(const Instr *value) {
    return value->type == TYPE_FLOAT ||
           (value->type == TYPE_INT && range_fits(value->range, INT32_MIN, INT32_MAX));
}

static Range range_with(Op op, Range a, Range b) {
    return range_of_op(op, TYPE_INT, a, b, range_any());
}

// What a column, or with `columns` that many of them, adds to a total.
static Range range_of_terms(const Tiling *t, const Instr *fold, int64_t columns) {
    int64_t rows = lesser(t->size[1]->range.hi, LIMIT_IMAGE_SIDE);
    Range term = fold->args[0]->range;
    return fold->fold == OP_ADD ? range_with(OP_MUL, term, range_ints(0, rows * columns)) : term;
}

// Whether the fold may be done for each column first, in one cell.
static bool folds_by_column(const Tiling *t, const Instr *walk, const Instr *fold) {
    if (fold->op != OP_FOLD || fold->var->type != TYPE_INT) return false;
    EACH_NESTED (other, walk->body)
        if (other != fold && (other->var == fold->var || other->from == fold->var)) return false;
    if (fold->fold == OP_MIN || fold->fold == OP_MAX)
        return fold->parent == walk->body && fits_a_cell(fold->args[0]);
    for (const Instr *at = fold->parent->owner; at != walk; at = at->parent->owner)
        if (at->loop) return false;
    return fold->fold == OP_ADD && range_fits(range_of_terms(t, fold, 1), INT32_MIN, INT32_MAX);
}

static bool is_total(const Instr *walk, const Instr *instr) {
    return (instr->op == OP_GET && !var_is_local(walk->loop, instr->from)) ||
           ((instr->op == OP_SET || instr->op == OP_FOLD) && !var_is_local(walk->loop, instr->var));
}

// The first walk gives the size of all.
static bool is_walk(Tiling *t, const Instr *walk) {
    if (walk->op != OP_BLOCK || walk->loop->kind != WALK_PIXEL) return false;
    Tiling trial = *t;
    for (int d = 0; d < 2; d++) {
        if (!trial.size[d]) trial.size[d] = walk->args[d];
        if (ir_within(walk->args[d], t->box) || !ir_same_int(trial.size[d], walk->args[d])) return false;
    }
    bool along_rows = false;
    EACH_NESTED (instr, walk->body) {
        if (is_total(walk, instr) && !folds_by_column(&trial, walk, instr)) return false;
        along_rows |= corner_of(&trial, walk, instr, 0, NULL) != NULL;
    }
    if (along_rows) *t = trial;
    return along_rows;
}

static bool is_plain(const Instr *box) {
    int size = 0;
    EACH_NESTED (instr, box->body) {
        Op op = instr->op;
        bool plain = ir_is_access(instr) || ir_is(instr, IS_PURE) || op == OP_GET || op == OP_SET ||
                     op == OP_FOLD || op == OP_IF || op == OP_SCOPE || op == OP_EXIT || op == OP_BLOCK;
        if (!plain || ++size > MOST_INSTRS || (instr->parent == box->body && ir_escapes(instr))) return false;
    }
    return true;
}

// The last instruction before this one that has its variable, other than a GET.
static Instr *last_to_touch(const Instr *top, const Var *var) {
    Instr *at = top->prev;
    while (at && (at->op == OP_GET || !ir_mentions(at, var))) at = at->prev;
    return at;
}

// Puts the start and the end of each total next to its walk, and so in one stretch.
static void gather_totals(const Instr *box) {
    for (Instr *instr = box->body->last, *previous = NULL; instr; instr = previous) {
        previous = instr->prev;
        if (instr->op != OP_SET) continue;
        Instr *user = instr->next;
        while (user && !ir_mentions(user, instr->var)) user = user->next;
        ir_remove(instr);
        ir_insert(box->body, user, instr);
    }
    for (Instr *instr = box->body->first, *next = NULL; instr; instr = next) {
        next = instr->next;
        const Instr *source = instr->op == OP_GET ? last_to_touch(instr, instr->from) : NULL;
        if (!source) continue;
        ir_remove(instr);
        ir_insert(box->body, source->next, instr);
    }
}

// Of an integer variable, just before an instruction of the box's own body.
static Range range_before(const Tiling *t, const Instr *top, const Var *var) {
    top = last_to_touch(top, var);
    if (top && top->op == OP_SET) return top->args[0]->range;
    if (!top || stretch_of(t, top) != WALK || var_is_local(top->loop, var)) return range_any();
    const Instr *fold = top->body->first;
    while (fold->var != var) fold = ir_next_nested(fold, top->body);
    return range_with(fold->fold, range_before(t, top, var),
                      range_of_terms(t, fold, lesser(t->size[0]->range.hi, LIMIT_IMAGE_SIDE)));
}

// Simplifying knows nothing of a total, such as that a mean of bytes is a byte.
static void narrow_ranges(const Tiling *t, Instr *top) {
    if (top->op == OP_GET && top->type == TYPE_INT) top->range = range_before(t, top, top->from);
    for (Instr *at = top; at && at != top->next; at = ir_next_nested(at, top->parent))
        if (ir_is(at, IS_PURE)) at->range = range_of_instr(at);
}

static bool needs_stretch(const Tiling *t, const Instr *walk, int stretch) {
    EACH_NESTED (instr, walk->body)
        for (int k = 0; k < instr->count; k++)
            if (is_in_a_stretch(t, instr->args[k]) && stretch_of(t, instr->args[k]) == stretch) return true;
    return false;
}

// What is inside a walk has the number of the stretch that takes its totals.
static void number_stretches(Tiling *t) {
    int stretch = 1;
    EACH_INSTR (instr, t->box->body) {
        narrow_ranges(t, instr);
        bool positional = ir_is(instr, IS_PURE), walk = is_walk(t, instr);
        for (int k = 0; k < instr->count; k++) positional &= !is_in_a_stretch(t, instr->args[k]);
        if (walk && needs_stretch(t, instr, stretch)) {
            stretch++;
            for (Instr *at = instr->prev; at && at->op == OP_SET && ir_mentions(instr, at->var);
                 at = at->prev)
                side_put(&t->stretch_numbers, at, stretch);
        }
        side_add(&t->own, instr);
        side_put(&t->stretch_numbers, instr, walk ? WALK : positional ? POSITIONAL : stretch);
        for (Instr *at = ir_next_nested(instr, t->box->body); at && at != instr->next;
             at = ir_next_nested(at, t->box->body))
            side_put(&t->stretch_numbers, at, stretch);
    }
}

static bool same_cell(const Tiling *t, Instr *a, Instr *b) {
    const Instr *first = top_of(t, a), *second = top_of(t, b);
    if (stretch_of(t, first) != WALK || stretch_of(t, second) != WALK || ir_index_count(a) < 2 ||
        ir_index_count(b) < 2)
        return false;
    for (int d = 0; d < 2; d++) {
        const Instr *corner = corner_of(t, first, a->args[1 + d], d, NULL);
        if (!corner || corner != corner_of(t, second, b->args[1 + d], d, NULL)) return false;
    }
    return true;
}

// What is written must keep to one stretch, or else each pixel of the walks to its own cell.
static bool keeps_order(const Tiling *t, Instr *write) {
    const Instr *top = top_of(t, write);
    if (stretch_of(t, top) == WALK && !ir_is_access(write) && var_is_local(top->loop, write->var))
        return true;
    EACH_NESTED (other, t->box->body) {
        if (other->var != write->var && other->from != write->var) continue;
        bool walked =
            ir_is_access(write) && (stretch_of(t, top) == WALK || stretch_of(t, top_of(t, other)) == WALK);
        if (walked ? !same_cell(t, write, other) : stretch_of(t, other) != stretch_of(t, write)) return false;
    }
    return true;
}

// Such rows are taken apart in registers, with a tile in each lane.
static bool suits_lanes(const Instr *width) {
    return width->range.hi <= 4 || ir_is_int(width, 8);
}

static bool can_distribute(Tiling *t) {
    if (t->box->args[BLOCK_SHARE]->range.lo > 0 || !is_plain(t->box)) return false;
    const Instr *first = t->box->body->first;
    while (first && !is_walk(t, first)) first = first->next;
    if (!first || ir_is_int(t->size[1], 1) || suits_lanes(t->size[0])) return false;
    gather_totals(t->box);
    number_stretches(t);
    EACH_NESTED (instr, t->box->body) {
        if (instr->var && !keeps_order(t, instr)) return false;
        bool walked = stretch_of(t, top_of(t, instr)) == WALK;
        for (int k = 0; k < instr->count; k++) {
            const Instr *value = instr->args[k];
            if (is_in_a_stretch(t, value) && (walked || stretch_of(t, value) != stretch_of(t, instr)) &&
                !fits_a_cell(value))
                return false;
        }
    }
    return true;
}

static Var *new_array(const Tiling *t, Instr *block, const char *name, CellType cell) {
    Builder b = builder_before(t->program, block);
    Var *array = ir_var(t->program, name, TYPE_BUFFER, cell);
    Instr *size[2];
    for (int d = 0; d < 2; d++) size[d] = build_op2(&b, OP_MAX, block->args[d], build_int(&b, 1));
    build_new(&b, array, 2, size)->flags |= FLAG_BARE;
    return array;
}

// The clamp changes nothing, but keeps the lanes narrow.
static Instr *load_cell(Builder *b, Var *array, Instr *const *at, Range range) {
    Instr *load = build_load(b, array, NULL, 2, at);
    load->flags |= FLAG_SAFE;
    if (array->cell != CELL_INT) return load;
    return build_op2(b, OP_MIN, build_op2(b, OP_MAX, load, build_int(b, range.lo)), build_int(b, range.hi));
}

static Var *array_of(Tiling *t, Instr *value) {
    for (int k = 0; k < t->kept.count; k++)
        if (t->kept.items[k].value == value) return t->kept.items[k].array;
    Instr *block = t->stretches.items[stretch_of(t, value) - 1];
    Var *array = new_array(t, block, "a value for each tile", cell_for_value(value));
    Builder end = {.program = t->program, .region = block->body, .span = block->span};
    build_store(&end, array, NULL, 2, block->loop->iv, value);
    VECTOR_PUSH(t->program->arena, t->kept, ((KeptValue){value, array}));
    return array;
}

// What stands for the value in the new block.
static Instr *obtain(Tiling *t, NewBlock *place, Instr *value) {
    if (value->op == OP_IV && value->target == t->box)
        return value->imm.i < 2 ? place->tile[value->imm.i] : build_int(&place->b, 0);
    if (value->op == OP_IV && value->target == place->walk) {
        Instr *start = build_op2(&place->b, OP_MUL, place->tile[0], t->size[0]);
        return value->imm.i == 0   ? build_op2(&place->b, OP_SUB, place->column, start)
               : value->imm.i == 1 ? place->row
                                   : build_int(&place->b, 0);
    }
    if (!is_from_box(t, value) || stretch_of(t, value) == place->stretch) return value;
    for (int k = 0; k < place->old.count; k++)
        if (place->old.items[k] == value) return place->made.items[k];
    Instr *args[3] = {0};
    for (int k = 0; stretch_of(t, value) == POSITIONAL && k < value->count; k++)
        args[k] = obtain(t, place, value->args[k]);
    Instr *made = stretch_of(t, value) == POSITIONAL
                      ? build_op3(&place->b, value->op, args[0], args[1], args[2])
                      : load_cell(&place->b, array_of(t, value), place->tile, value->range);
    VECTOR_PUSH(t->program->arena, place->old, value);
    VECTOR_PUSH(t->program->arena, place->made, made);
    return made;
}

static void rename_arguments(Tiling *t, NewBlock *place, Instr *instr) {
    for (int k = 0; k < instr->count; k++) instr->args[k] = obtain(t, place, instr->args[k]);
}

static NewBlock open_stretch(Tiling *t) {
    Builder b = builder_before(t->program, t->box);
    Instr *block = build_block(&b, WALK_BOX, 2, t->box->args, t->box->args[BLOCK_SHARE]);
    VECTOR_PUSH(t->program->arena, t->stretches, block);
    return (NewBlock){.b = builder_in(&b, block->body),
                      .tile = {block->loop->iv[0], block->loop->iv[1]},
                      .stretch = t->stretches.count};
}

static void move_to_stretch(Tiling *t, NewBlock *place, Instr *instr) {
    rename_arguments(t, place, instr);
    for (Instr *at = ir_next_nested(instr, t->box->body); at && at != instr->next;
         at = ir_next_nested(at, t->box->body))
        rename_arguments(t, place, at);
    ir_remove(instr);
    ir_insert(place->b.region, NULL, instr);
}

static void total_by_column(const Tiling *t, NewBlock *columns, NewBlock *stretch, Instr *fold) {
    Instr *block = columns->b.region->owner;
    Var *total = fold->var, *array = new_array(t, block, total->name, CELL_INT);
    Range range = range_of_terms(t, fold, 1);
    int64_t start = fold->fold == OP_ADD ? 0 : fold->fold == OP_MIN ? range.hi : range.lo;
    fold->var = ir_var(t->program, total->name, TYPE_INT, total->cell);
    build_set(&columns->b, fold->var, build_int(&columns->b, start));
    Builder end = builder_in(&columns->b, block->body);
    build_store(&end, array, NULL, 2, block->loop->iv, build_get(&end, fold->var));

    Instr *loop = build_block(&stretch->b, WALK_FOR, 1, t->size, NULL);
    Builder b = builder_in(&stretch->b, loop->body);
    Instr *x = build_op2(&b, OP_ADD, build_op2(&b, OP_MUL, stretch->tile[0], t->size[0]), loop->loop->iv[0]);
    build_fold(&b, total, fold->fold, load_cell(&b, array, (Instr *[]){x, stretch->tile[1]}, range));
}

// The block comes before the stretch that is being filled, which takes its totals.
static void move_to_columns(Tiling *t, NewBlock *stretch, Instr *walk) {
    Builder b = builder_before(t->program, stretch->b.region->owner);
    b.span = walk->span;
    Instr *count[] = {build_op2(&b, OP_MUL, t->box->args[0], t->size[0]), t->box->args[1]};
    Instr *block = build_block(&b, WALK_PIXEL, 2, count, t->box->args[BLOCK_SHARE]), *x = block->loop->iv[0];
    NewBlock place = {.b = builder_in(&b, block->body), .walk = walk, .column = x, .stretch = WALK};
    place.tile[0] = build_op2(&place.b, OP_DIV, x, t->size[0]), place.tile[1] = block->loop->iv[1];
    Instr *rows = place.b.before = build_block(&place.b, WALK_FOR, 1, t->size + 1, NULL);
    place.row = rows->loop->iv[0];
    EACH_NESTED (instr, walk->body) {
        Instr *origin = NULL;
        if (is_total(walk, instr)) total_by_column(t, &place, stretch, instr);
        if (corner_of(t, walk, instr, 0, &origin))
            instr->args[0] = x, instr->args[1] = origin ? origin : build_int(&b, 0);
        else
            rename_arguments(t, &place, instr);
        instr->flags &= ~(unsigned)FLAG_COVERS;
    }
    ir_move_body(walk, rows->body, NULL);
}

static void distribute(Tiling *t) {
    NewBlock place = open_stretch(t);
    for (Instr *instr = t->box->body->first, *next = NULL; instr; instr = next) {
        next = instr->next;
        if (stretch_of(t, instr) == POSITIONAL) continue;
        int stretch = stretch_of(t, instr) == WALK ? stretch_of(t, instr->body->first) : stretch_of(t, instr);
        if (stretch != place.stretch) place = open_stretch(t);
        if (stretch_of(t, instr) == WALK)
            move_to_columns(t, &place, instr);
        else
            move_to_stretch(t, &place, instr);
    }
    ir_remove(t->box);
    ir_note_fused(t->program, t->box);
}

void tiles_hold(Program *program) {
    EACH_OUTSIDE_BLOCKS (box, program) {
        if (box->op != OP_BLOCK || box->loop->kind != WALK_BOX) continue;
        EACH_NESTED (instr, box->body)
            if (instr->op == OP_BLOCK && instr->loop->kind == WALK_PIXEL) instr->flags |= FLAG_ROLLED;
    }
}

bool pass_tiles(Program *program) {
    InstrList boxes = {0};
    bool held = false;
    EACH_NESTED (instr, program->top) {
        held |= (instr->flags & FLAG_ROLLED) != 0;
        instr->flags &= ~(unsigned)FLAG_ROLLED;
    }
    EACH_OUTSIDE_BLOCKS (box, program)
        if (box->op == OP_BLOCK && box->loop->kind == WALK_BOX) VECTOR_PUSH(program->arena, boxes, box);
    for (int k = 0; held && k < boxes.count; k++) {
        Tiling t = {.program = program,
                    .box = boxes.items[k],
                    .stretch_numbers = side_table(program),
                    .own = side_table(program)};
        if (can_distribute(&t)) distribute(&t);
    }
    return held;
}
