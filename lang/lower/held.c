// Brings held values into `main`, and reports those that it leaves.
#include "lang/lower/lowerer.h"

#include <stdlib.h>
#include <string.h>

static const Held *find(const Lowerer *l, const char *name) {
    for (int k = 0; k < l->options->held_count; k++)
        if (strcmp(l->options->held[k].name, name) == 0) return &l->options->held[k];
    return NULL;
}

static int part_count(const Held *held) {
    switch (held->kind) {
    case HELD_NOTHING: return 0;
    case HELD_COLOUR: return PARTS;
    case HELD_IMAGE: return held->bordered ? 4 : 0;
    case HELD_ARRAY: return held->bordered ? 2 : 0;
    default: return 1;
    }
}

static bool part_is_float(const Held *held, int k) {
    return held->real && (held->kind >= HELD_IMAGE ? k > 0 : k != PART_CARRIES);
}

static Instr *part_value(Lowerer *l, const Held *held, int k) {
    if (held->kind == HELD_STRING) return build_string(&l->b, held->part[k].s);
    return part_is_float(held, k) ? build_float(&l->b, held->part[k].f) : build_int(&l->b, held->part[k].i);
}

bool held_parameter(Lowerer *l, const char *name, Value *value) {
    const Held *held = find(l, name);
    if (!held) return false;
    Kind kind = held->kind == HELD_NUMBER   ? KIND_NUMBER
                : held->kind == HELD_COLOUR ? KIND_COLOUR
                                            : KIND_STRING;
    *value = (Value){.type = {.kind = kind, .real = held->real, .alpha = held->alpha}};
    for (int k = 0; k < part_count(held); k++) value->part[k] = part_value(l, held, k);
    return true;
}

bool held_has_border(const Lowerer *l, const char *name) {
    const Held *held = find(l, name);
    return held && held->bordered;
}

void held_set_border(Lowerer *l, Symbol *symbol) {
    const Held *held = find(l, symbol->name);
    for (int k = 0; k < part_count(held); k++)
        lower_set(l, k ? symbol->part[k - 1] : symbol->border, part_value(l, held, k));
}

void held_keep(Lowerer *l, int index, const char *name, Value value, int port) {
    static const HeldKind kinds[KIND_NOTHING + 1] = {
        [KIND_NUMBER] = HELD_NUMBER, [KIND_COLOUR] = HELD_COLOUR, [KIND_STRING] = HELD_STRING,
        [KIND_IMAGE] = HELD_IMAGE,   [KIND_STREAM] = HELD_IMAGE,  [KIND_ARRAY] = HELD_ARRAY};
    Type type = port < 0 ? value.type : value.symbol->type;
    Held *held = &l->options->kept[index];
    *held = (Held){.name = name,
                   .kind = kinds[type.kind],
                   .real = type.real,
                   .alpha = type.alpha,
                   .bordered = port >= 0 && value.symbol->border,
                   .stream = type.kind == KIND_STREAM,
                   .rank = type.rank,
                   .port = port};
    Instr *words[PARTS + 3] = {build_string(&l->b, HELD_MARK), build_int(&l->b, index)};
    int count = 2;
    for (int k = 0; k < part_count(held); k++) {
        Instr *part =
            port < 0 ? value.part[k] : build_get(&l->b, k ? value.symbol->part[k - 1] : value.symbol->border);
        words[count++] = part_is_float(held, k) ? as_float(l, part) : part;
    }
    words[count++] = words[0];
    if (part_count(held)) build_instr(&l->b, OP_PRINT, TYPE_VOID, count, words);
}

void held_read(char *record, Held *kept, int count) {
    char *at = record;
    long index = strtol(record, &at, 10);
    if (index < 0 || index >= count) return;
    Held *held = &kept[index];
    if (held->kind == HELD_STRING) {
        at[strlen(at) - 1] = '\0';
        held->part[0].s = at + 1;
        return;
    }
    for (int k = 0; k < part_count(held); k++)
        held->part[k] =
            part_is_float(held, k) ? scalar_float(strtof(at, &at)) : scalar_int(strtoll(at, &at, 10));
}
