#include "lang/lower/buffers/snapshots.h"

#include "lang/ir/side_table.h"
#include "lang/lower/values/nests.h"

static int count_stores(const Instr *block, const Var *plane) {
    int count = 0;
    EACH_NESTED (instr, block->body) count += instr->var == plane;
    return count;
}

// When only the unit stores to a plane, one store at the end of each iteration does the same. It needs no
// branch, and if it reaches every cell, the old cells need not be copied first.
static void sink_stores(Lowerer *l, Instr *block, const Unit *unit, VarList *covered) {
    Symbol *container = unit->container;
    for (int k = 0; k < 4; k++) {
        Var *plane = container->plane[k];
        if (!unit->stores[k] || unit->stores[k] != count_stores(block, plane)) continue;
        // A vector's floats cannot stand for the integers or doubles that it leaves alone.
        if (unit->cache->part[k]->type != cell_value_type(plane->cell)) continue;
        for (Instr *instr = block->body->first, *next = NULL; instr; instr = next) {
            next = ir_next_nested(instr, block->body);
            if (instr->var == plane) ir_remove(instr);
        }
        Builder end = builder_in(&l->b, block->body);
        Instr *value = build_get(&end, unit->cache->part[k]);
        Instr *store = build_store(&end, plane, NULL, unit->rank, unit->at, value);
        if (!unit->covers || (container->type.kind == KIND_ARRAY && !container->type.rank)) continue;
        store->flags |= FLAG_COVERS;
        VECTOR_PUSH(l->arena, *covered, plane);
    }
}

// What a block does to a buffer. Only one that it stores to, and does not make afresh, needs a snapshot.
enum { STORED = 1, REMADE };

static SideTable find_writes(const Program *program, const Instr *block) {
    SideTable writes = side_table(program);
    EACH_NESTED (instr, block->body)
        if (instr->var && instr->var->type == TYPE_BUFFER && side_get(&writes, instr->var) != REMADE)
            side_put(&writes, instr->var, ir_is(instr, IS_DEFINING) ? REMADE : STORED);
    return writes;
}

static void redirect_reads(Program *program, Instr *block) {
    SideTable writes = find_writes(program, block), snapshots = side_table(program);
    Builder before = builder_before(program, block);
    for (Instr *instr = block->body->first, *next = NULL; instr; instr = next) {
        next = ir_next_nested(instr, block->body);
        Var *from = instr->from;
        if (!(instr->flags & FLAG_SNAPSHOT) || side_get(&writes, from) != STORED) continue;
        Var *snapshot = side_get_var(program, &snapshots, from);
        if (!snapshot) {
            snapshot = ir_var(program, from->name, TYPE_BUFFER, from->cell);
            side_put_var(&snapshots, from, snapshot);
            snapshot->snapshot = true;
            snapshot->unclamped = from->unclamped;
            build_transfer(&before, OP_COPY, snapshot, from, 0)->flags |= FLAG_SNAPSHOT;
        }
        instr->from = snapshot;
        if (instr->op != OP_COPY || !instr->var->snapshot) continue;
        // An inner block's snapshot is this one.
        side_put(&writes, instr->var, STORED);
        side_put_var(&snapshots, instr->var, snapshot);
        ir_remove(instr);
    }
}

void snapshots_take(Lowerer *l, OpenLoop *nest) {
    Instr *block = nest->instr;
    const OpenLoop *outer = nest_walk(nest->outer, false);
    VarList *covered = ARENA_ARRAY(l->arena, VarList, nest->units.count);
    bool escapes = ir_escapes(block);
    for (int k = 0; k < nest->units.count && !escapes; k++)
        if (!outer || nest->units.items[k]->container->made_at > outer->instr->id)
            sink_stores(l, block, nest->units.items[k], &covered[k]);
    redirect_reads(l->b.program, block);
    Builder before = builder_before(l->b.program, block);
    for (int k = 0; k < nest->units.count; k++)
        for (int n = 0; n < covered[k].count; n++)
            build_new(&before, covered[k].items[n], nest->units.items[k]->rank, block->args)->flags |=
                FLAG_BARE;
}
