// A costly value that depends on one byte and on nothing else that varies is computed for all 256 bytes
// before its block, by the same operations, and then looked up. So is a byte that comes of a look-up in an
// array, and what a loop makes of a byte. A table of constants is made here and now.
//
//     p@img { p.G = 255 * pow(p.G / 255.0, g); }    ->    for k < 256: table[k] = 255 * pow(k / 255.0, g);
//                                                         p@img { p.G = table[p.G]; }
#include "lang/pass/passes.h"

#include "lang/ir/apply.h"
#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"

// A vector holds a quarter as many floats as bytes, so less work on those is worth a CPU's look-up of bytes.
enum { WORTH_A_BYTE_TABLE = 7 };
enum { WORTH_A_TABLE = 45, CHEAPER_THAN_A_LOOK_UP = 8, MAX_DEPTH = 200, MOST_REPEATED = 4000 };

typedef struct {
    Instr *byte; // the one varying value that it follows from
    int cost, depth;
    bool constant; // it needs nothing from outside the block
    bool floats;   // some of its work is on floats
    bool stored;   // to a byte
    bool gathers;  // it reads an array
    bool wanted;   // by something that does not follow from the same byte
    int variants;  // how many wanted floats are cheap changes of it, itself included
} ByteOrigin;

typedef struct {
    Var *table;
    Instr *value, *byte; // in the loop that fills it, which for constants is not in the program
    Range bytes;
} Tabled;

typedef struct {
    Program *program;
    Instr *block;
    ByteOrigin *origins;
    SideTable places;  // among those, from 1, of each instruction that has been traced
    SideTable written; // the set of variables that the block writes
    SideTable copies;  // of values, in the last loop that needed them to fill a table
    VECTOR(Tabled) made;
    int repeated; // instructions, for all the block's tables
} Tabulator;

static ByteOrigin *origin_of(const Tabulator *t, const Instr *value) {
    int place = side_get(&t->places, value);
    return place ? &t->origins[place - 1] : NULL;
}

static ByteOrigin trace(const Tabulator *t, Instr *instr) {
    bool gathers = instr->op == OP_LOAD && instr->flags & FLAG_SAFE && ir_index_count(instr) == 1 &&
                   !side_get(&t->written, instr->from);
    ByteOrigin origin = {.constant = !gathers, .gathers = gathers, .floats = instr->type == TYPE_FLOAT};
    bool single =
        (ir_is(instr, IS_PURE) || gathers) && instr->type != TYPE_DOUBLE && instr->type != TYPE_STRING;
    for (int k = 0; k < instr->count && single; k++) {
        const ByteOrigin *from = origin_of(t, instr->args[k]);
        if (!ir_within(instr->args[k], t->block)) {
            origin.constant &= instr->args[k]->op == OP_CONST;
            continue;
        }
        single = from && from->byte && (!origin.byte || origin.byte == from->byte) && from->depth < MAX_DEPTH;
        if (!single) break;
        origin.byte = from->byte;
        origin.constant &= from->constant, origin.gathers |= from->gathers, origin.floats |= from->floats;
        if (from->cost > origin.cost) origin.cost = from->cost;
        if (from->depth > origin.depth) origin.depth = from->depth;
    }
    origin.cost += op_info[instr->op].cost;
    origin.depth++;
    if (single && origin.byte) return origin;
    origin = (ByteOrigin){.byte = instr->type == TYPE_INT && range_fits(instr->range, 0, 255) ? instr : NULL,
                          .constant = true};
    for (int k = 0; k < instr->count; k++)
        if (origin_of(t, instr->args[k])) origin_of(t, instr->args[k])->wanted = true;
    if (instr->op == OP_STORE && instr->var->cell == CELL_BYTE && origin_of(t, ir_stored_value(instr)))
        origin_of(t, ir_stored_value(instr))->stored = true;
    return origin;
}

static Instr *repeat(Tabulator *t, Builder *b, Instr *value, const Instr *byte) {
    if (value == byte) return side_get_instr(&t->copies, byte);
    if (!ir_within(value, t->block)) return value;
    Instr *copy = side_get_instr(&t->copies, value);
    if (copy && copy->parent == b->region) return copy;
    Instr *args[3] = {0};
    t->repeated++;
    for (int k = 0; k < value->count; k++) args[k] = repeat(t, b, value->args[k], byte);
    if (value->op != OP_LOAD)
        return side_put_instr(&t->copies, value, build_op3(b, value->op, args[0], args[1], args[2]));
    return side_put_instr(&t->copies, value, build_load(b, value->from, args[0], 1, &args[1]));
}

static bool same_function(const Tabulator *t, const Instr *a, const Instr *a_byte, const Instr *b,
                          const Instr *b_byte, int *steps) {
    if (a == a_byte || b == b_byte) return a == a_byte && b == b_byte;
    if (a == b) return true;
    if (a->op != b->op ||
        (!ir_is(a, IS_PURE) && !(a->op == OP_LOAD && a->from == b->from && ir_within(a, t->block))) ||
        a->count != b->count || ++*steps > MAX_DEPTH)
        return false;
    for (int k = 0; k < a->count; k++)
        if (!same_function(t, a->args[k], a_byte, b->args[k], b_byte, steps)) return false;
    return true;
}

// Moves the instructions that make a table out of the loops around them, as far as their arguments allow.
static void hoist(Instr *allocation, Instr *loop) {
    for (Instr *outer = loop->parent->owner; outer; outer = outer->parent->owner) {
        EACH_INSTR (instr, loop->body)
            for (int k = 0; k < instr->count; k++)
                if (ir_within(instr->args[k], outer) && !ir_within(instr->args[k], loop)) return;
        if (!outer->loop) continue;
        ir_remove(allocation), ir_insert(outer->parent, outer, allocation);
        ir_remove(loop), ir_insert(outer->parent, outer, loop);
    }
}

static const Scalar *evaluate(Arena *arena, const Instr *loop, const Instr *value) {
    Scalar *cells = ARENA_ARRAY(arena, Scalar, TABLE_CELLS);
    for (int byte = 0; byte < TABLE_CELLS; byte++) {
        // The loop is not kept, so its values can stand in its own instructions.
        EACH_INSTR (instr, loop->body) {
            Scalar args[3];
            for (int k = 0; k < 3; k++) {
                const Instr *argument = instr->args[k < instr->count ? k : instr->count - 1];
                args[k] = argument->op == OP_IV ? scalar_int(byte) : argument->imm;
            }
            instr->imm = op_apply(instr->op, instr->args[0]->type, args[0], args[1], args[2]);
        }
        cells[byte] = value->op == OP_IV ? scalar_int(byte) : value->imm;
    }
    return cells;
}

static Range range_of_cells(IrType type, const Scalar *cells) {
    Instr cell = {.op = OP_CONST, .type = type, .imm = cells[0]};
    Range range = range_of_instr(&cell);
    for (int k = 1; k < TABLE_CELLS; k++)
        cell.imm = cells[k], range = range_union(range, range_of_instr(&cell));
    return range;
}

// The operations were simplified for the values that the byte can have, and are not safe for others.
static void stand_in_for(Tabulator *t, Builder *b, Instr *byte, const Instr *loop) {
    Instr *index = loop->loop->iv[0];
    if (byte->range.lo > 0) index = build_op2(b, OP_MAX, index, build_int(b, byte->range.lo));
    if (byte->range.hi < UINT8_MAX) index = build_op2(b, OP_MIN, index, build_int(b, byte->range.hi));
    side_put_instr(&t->copies, byte, index);
}

static Var *make_table(Tabulator *t, Instr *value, const ByteOrigin *origin) {
    Instr *byte = origin->byte;
    for (int k = 0, steps = 0; k < t->made.count; k++, steps = 0)
        if (range_equal(byte->range, t->made.items[k].bytes) &&
            same_function(t, value, byte, t->made.items[k].value, t->made.items[k].byte, &steps))
            return t->made.items[k].table;
    Var *table = ir_var(t->program, "table", TYPE_BUFFER, cell_for_value(value));
    Builder b = builder_before(t->program, t->block);
    Instr *size[2] = {build_int(&b, TABLE_CELLS), build_int(&b, 1)};
    Instr *allocation = build_new(&b, table, 2, size);
    allocation->flags |= FLAG_BARE;
    Instr *loop = build_block(&b, WALK_FOR, 1, size, NULL);
    b = builder_in(&b, loop->body);
    stand_in_for(t, &b, byte, loop);
    Tabled made = {table, repeat(t, &b, value, byte), side_get_instr(&t->copies, byte), byte->range};
    VECTOR_PUSH(t->program->arena, t->made, made);
    ByteTable *known = ARENA_NEW(t->program->arena, ByteTable);
    table->table = known;
    if (origin->constant) {
        known->cells = evaluate(t->program->arena, loop, made.value);
        known->range = range_of_cells(value->type, known->cells);
        ir_remove(allocation), ir_remove(loop);
        return table;
    }
    known->range = value->range;
    build_store(&b, table, NULL, 1, loop->loop->iv, made.value);
    if (!origin->gathers) hoist(allocation, loop);
    return table;
}

static bool follows_from(const Tabulator *t, const Instr *value, Instr **byte) {
    if (!ir_within(value, t->block)) return true;
    const ByteOrigin *origin = origin_of(t, value);
    if (!origin || !origin->byte || (*byte && *byte != origin->byte)) return false;
    return *byte = origin->byte, true;
}

static Instr *set_before(const Instr *loop, const Var *var) {
    for (Instr *at = loop->prev; at && !at->body; at = at->prev)
        if (at->var == var) return at->op == OP_SET ? at : NULL;
    return NULL;
}

// The one byte from which a loop of arithmetic on variables starts, or NULL. `starts` gets the SET that gives
// each variable its first value.
static Instr *byte_of_loop(const Tabulator *t, Instr *loop, InstrList *starts) {
    enum { MOST_VARIABLES = 8 };
    Instr *byte = NULL;
    if (loop->op != OP_BLOCK || ir_is_block(loop) || loop->parent != t->block->body || ir_escapes(loop))
        return NULL;
    for (int k = 0; k < loop->count; k++)
        if (ir_within(loop->args[k], t->block)) return NULL;
    EACH_NESTED (instr, loop->body) {
        Op op = instr->op;
        Var *var = instr->var ? instr->var : instr->from;
        if (!ir_is(instr, IS_PURE) && op != OP_GET && op != OP_SET && op != OP_FOLD && op != OP_IF)
            return NULL;
        for (int k = 0; k < instr->count; k++)
            if (!ir_within(instr->args[k], loop) && !follows_from(t, instr->args[k], &byte)) return NULL;
        bool known = !var;
        for (int k = 0; k < starts->count; k++) known |= starts->items[k]->var == var;
        if (known) continue;
        Instr *start = set_before(loop, var);
        if (!start || starts->count == MOST_VARIABLES || (var->type != TYPE_INT && var->type != TYPE_FLOAT) ||
            !follows_from(t, start->args[0], &byte))
            return NULL;
        VECTOR_PUSH(t->program->arena, *starts, start);
    }
    return byte;
}

// Stores a value of the loop that fills tables, and returns it as the block looks it up.
static Instr *through_table(Builder *filling, Builder *reading, Instr *value, Instr *byte) {
    Instr *filler = filling->region->owner, *size[] = {filler->args[0], build_int(filling, 1)};
    Var *table =
        ir_var(filling->program, "table", TYPE_BUFFER, value->type == TYPE_INT ? CELL_INT : CELL_FLOAT);
    Builder before = builder_before(filling->program, filler);
    build_new(&before, table, 2, size)->flags |= FLAG_BARE;
    build_store(filling, table, NULL, 1, filler->loop->iv, value);
    Instr *load = build_load(reading, table, NULL, 1, &byte);
    load->flags |= FLAG_SAFE;
    return load;
}

// The loop moves into one over all bytes, with variables of its own. An integer takes a table for each half.
static void tabulate_loop(Tabulator *t, Instr *loop, Instr *byte, const InstrList *starts) {
    Builder b = builder_before(t->program, t->block), after = builder_after(t->program, loop);
    Instr *cells = build_int(&b, TABLE_CELLS), *filler = build_block(&b, WALK_FOR, 1, &cells, NULL);
    b = builder_in(&b, filler->body);
    stand_in_for(t, &b, byte, filler);
    SideTable own = side_table(t->program);
    for (int k = 0; k < starts->count; k++) {
        Var *var = starts->items[k]->var, *copy = ir_var(t->program, var->name, var->type, var->cell);
        side_put_var(&own, var, copy);
        build_set(&b, copy, repeat(t, &b, starts->items[k]->args[0], byte));
    }
    EACH_NESTED (instr, loop->body) {
        for (int k = 0; k < instr->count; k++)
            if (!ir_within(instr->args[k], loop)) instr->args[k] = repeat(t, &b, instr->args[k], byte);
        instr->var = side_get_var(t->program, &own, instr->var);
        instr->from = side_get_var(t->program, &own, instr->from);
    }
    ir_remove(loop), ir_insert(filler->body, NULL, loop);
    for (int k = 0; k < starts->count; k++) {
        Var *var = starts->items[k]->var;
        Instr *value = build_get(&b, side_get_var(t->program, &own, var));
        Instr *read = through_table(&b, &after, value, byte);
        if (var->type == TYPE_INT) {
            Instr *half = build_int(&b, 32),
                  *high = through_table(&b, &after, build_op2(&b, OP_SHR, value, half), byte);
            read = build_op2(&after, OP_OR, build_op2(&after, OP_SHL, high, half),
                             build_op2(&after, OP_AND, read, build_int(&b, UINT32_MAX)));
        }
        build_set(&after, var, read);
    }
}

// The value of which this one is a cheap change, such as a multiple.
static Instr *stem_of(const Tabulator *t, Instr *value) {
    for (int cost = 0; ir_is(value, IS_PURE) && (cost += op_info[value->op].cost) < CHEAPER_THAN_A_LOOK_UP;) {
        Instr *varying = NULL;
        for (int k = 0; k < value->count; k++) {
            if (!ir_within(value->args[k], t->block)) continue;
            if (varying && varying != value->args[k]) return value;
            varying = value->args[k];
        }
        if (!varying || varying->type != TYPE_FLOAT || origin_of(t, varying)->cost < WORTH_A_TABLE) break;
        value = varying;
    }
    return value;
}

// A curve that a matrix then takes three multiples of needs one table, not three.
static void share_stems(const Tabulator *t, const InstrList *all) {
    for (int round = 0; round < 2; round++)
        for (int k = all->count - 1; k >= 0; k--) {
            ByteOrigin *origin = &t->origins[k];
            if (!origin->wanted || origin->cost < WORTH_A_TABLE || all->items[k]->type != TYPE_FLOAT)
                continue;
            ByteOrigin *stem = origin_of(t, stem_of(t, all->items[k]));
            if (round == 0)
                stem->variants++;
            else if (stem->variants > 1)
                origin->wanted = false, stem->wanted = true;
        }
}

static bool tabulate(Program *program, Instr *block, bool loops) {
    InstrList all = {0};
    EACH_NESTED (instr, block->body) VECTOR_PUSH(program->arena, all, instr);
    Tabulator t = {.program = program,
                   .block = block,
                   .origins = ARENA_ARRAY(program->arena, ByteOrigin, all.count),
                   .places = side_table(program),
                   .written = side_table(program),
                   .copies = side_table(program)};
    for (int k = 0; k < all.count; k++)
        if (all.items[k]->var) side_add(&t.written, all.items[k]->var);
    for (int k = 0; k < all.count; k++) {
        side_put(&t.places, all.items[k], k + 1);
        t.origins[k] = trace(&t, all.items[k]);
    }
    share_stems(&t, &all);
    // From the last back, so that each table is made of operations that are still there.
    bool changed = false;
    for (int k = all.count - 1; loops && k >= 0; k--) {
        InstrList starts = {0};
        Instr *byte = byte_of_loop(&t, all.items[k], &starts);
        if (byte) tabulate_loop(&t, all.items[k], byte, &starts), changed = true;
    }
    for (int k = all.count - 1; !loops && k >= 0 && t.repeated < MOST_REPEATED; k--) {
        Instr *value = all.items[k];
        const ByteOrigin *origin = &t.origins[k];
        // A CPU looks up many bytes at once, but only in a table of bytes.
        bool cheaper =
            origin->floats && origin->stored && origin->cost >= WORTH_A_BYTE_TABLE && !program->for_gpu;
        bool narrows =
            (origin->gathers || cheaper) && value->type == TYPE_INT && range_fits(value->range, 0, UINT8_MAX);
        if (!origin->wanted || (origin->cost < WORTH_A_TABLE && !narrows)) continue;
        if (value->type == TYPE_INT && !range_fits(value->range, INT32_MIN, INT32_MAX)) continue;
        Builder here = builder_before(program, value);
        Instr *load = build_load(&here, make_table(&t, value, origin), NULL, 1, &origin->byte);
        ir_remove(load);
        value->op = OP_LOAD, value->flags = FLAG_SAFE, value->from = load->from;
        value->args = load->args, value->count = load->count;
        changed = true;
    }
    return changed;
}

bool pass_tables(Program *program, bool loops) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program)
        if (block->op == OP_BLOCK && (block->loop->kind == WALK_PIXEL || block->loop->kind == WALK_BOX) &&
            !ir_contains(block->body, OP_NEIGHBOUR))
            changed |= tabulate(program, block, loops);
    return changed;
}
