#include "lang/pass/numbering.h"

#include "lang/base/integer.h"
#include "lang/pass/algebra.h"

void numbering_open(Numbering *numbering, Region *region) {
    side_put(&numbering->depths, region, numbering->open.count);
    VECTOR_PUSH(numbering->b.program->arena, numbering->open, ((OpenRegion){region, ++numbering->clock}));
    numbering->b.region = region;
}

void numbering_close(Numbering *numbering) {
    numbering->open.count--;
    numbering->b.region = numbering->open.items[numbering->open.count - 1].region;
}

const OpenRegion *numbering_find_open(const Numbering *numbering, const Region *region) {
    int depth = side_get(&numbering->depths, region);
    bool open = depth < numbering->open.count && numbering->open.items[depth].region == region;
    return open ? &numbering->open.items[depth] : NULL;
}

static uint64_t hash(const Instr *instr, int version) {
    uint64_t value = (uint64_t)instr->op * 31 + (uint64_t)instr->imm.i + (uint64_t)version * 7;
    value = value * 0x9E3779B97F4A7C15U + (instr->from ? (uint64_t)instr->from->id : 0);
    for (int k = 0; k < instr->count; k++) value = value * 0x9E3779B97F4A7C15U + (uint64_t)instr->args[k]->id;
    return (value ^ value >> 32) * 0x9E3779B97F4A7C15U >> 32;
}

static bool same(const Instr *a, const Instr *b) {
    if (a->op != b->op || a->type != b->type || a->imm.i != b->imm.i || a->from != b->from ||
        a->count != b->count || a->flags != b->flags)
        return false;
    for (int k = 0; k < a->count; k++)
        if (a->args[k] != b->args[k]) return false;
    return true;
}

static int version_of(const Numbering *numbering, const Instr *instr) {
    return instr->from ? side_get(&numbering->versions, instr) : 0;
}

static Instr **entry_for(const Numbering *numbering, const Instr *instr) {
    int version = version_of(numbering, instr);
    uint64_t mask = (uint64_t)numbering->capacity - 1, at = hash(instr, version) & mask;
    while (numbering->entries[at] &&
           !(same(numbering->entries[at], instr) && version_of(numbering, numbering->entries[at]) == version))
        at = (at + 1) & mask;
    return &numbering->entries[at];
}

static void grow(Numbering *numbering) {
    Instr **old = numbering->entries;
    int capacity = numbering->capacity;
    numbering->capacity = capacity ? 4 * capacity : 256;
    numbering->entries = ARENA_ARRAY(numbering->b.program->arena, Instr *, numbering->capacity);
    for (int k = 0; k < capacity; k++)
        if (old[k]) *entry_for(numbering, old[k]) = old[k];
}

static int depth_of(const Numbering *numbering, const Instr *value) {
    if (value->op == OP_CONST) return 0;
    return side_get(&numbering->depths, value->op == OP_IV ? value->target->body : value->parent);
}

Instr *numbering_place(Numbering *numbering, Instr *instr, int64_t version) {
    int depth = 0;
    for (int k = 0; k < instr->count; k++) depth = (int)greater(depth, depth_of(numbering, instr->args[k]));
    bool movable = instr->op != OP_LOAD || instr->flags & FLAG_SAFE;
    for (depth++; movable && depth < numbering->open.count; depth++) {
        const OpenRegion *open = &numbering->open.items[depth];
        Instr *owner = open->region->owner;
        if (!owner->loop || version > open->opened) continue;
        ir_insert(owner->parent, owner, instr);
        return instr;
    }
    ir_insert(numbering->b.region, NULL, instr);
    return instr;
}

Instr *numbering_share(Numbering *numbering, Instr *instr, int64_t version) {
    if (instr->from) side_put(&numbering->versions, instr, (int)version);
    if (2 * numbering->count >= numbering->capacity) grow(numbering);
    Instr **entry = entry_for(numbering, instr);
    if (*entry && (instr->op == OP_CONST || numbering_find_open(numbering, (*entry)->parent))) return *entry;
    numbering->count += !*entry;
    if (instr->op != OP_CONST) numbering_place(numbering, instr, version);
    return *entry = instr;
}

static bool is_detached(const Instr *value) {
    return !value->parent && ir_is(value, IS_PURE);
}

Instr *numbering_op(Numbering *numbering, Op op, Instr *a, Instr *b, Instr *c) {
    Instr *value = build_detached(&numbering->b, op, a, b, c);
    while (is_detached(value)) {
        for (int k = 0; k < value->count; k++)
            if (value->args[k]->op == OP_CONST)
                value->args[k] = numbering_share(numbering, value->args[k], 0);
        Instr *simpler = algebra_rewrite(&numbering->b, value);
        if (!simpler) break;
        value = simpler;
    }
    return value->op == OP_CONST || is_detached(value) ? numbering_share(numbering, value, 0) : value;
}
