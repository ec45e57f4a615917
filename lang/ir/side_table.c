#include "lang/ir/side_table.h"

enum { FIRST_CAPACITY = 8 };

static SideEntry *entry_for(const SideTable *table, const void *key) {
    uint64_t mask = (uint64_t)table->capacity - 1, hash = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15);
    uint64_t at = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32 & mask;
    while (table->entries[at].key && table->entries[at].key != key) at = (at + 1) & mask;
    return &table->entries[at];
}

static void grow(SideTable *table) {
    SideTable old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->entries = ARENA_ARRAY(table->arena, SideEntry, table->capacity);
    for (int k = 0; k < old.capacity; k++)
        if (old.entries[k].key) *entry_for(table, old.entries[k].key) = old.entries[k];
}

int side_get(const SideTable *table, const void *key) {
    return key && table->count ? entry_for(table, key)->value : 0;
}

static SideEntry *claim_entry(SideTable *table, const void *key) {
    if (4 * table->count >= 3 * table->capacity) grow(table);
    SideEntry *entry = entry_for(table, key);
    table->count += !entry->key;
    entry->key = key;
    return entry;
}

void side_put(SideTable *table, const void *key, int value) {
    claim_entry(table, key)->value = value;
}

Instr *side_get_instr(const SideTable *table, const void *key) {
    return key && table->count ? entry_for(table, key)->instr : NULL;
}

Instr *side_put_instr(SideTable *table, const void *key, Instr *instr) {
    return claim_entry(table, key)->instr = instr;
}

bool side_add(SideTable *table, const void *key) {
    if (side_get(table, key)) return false;
    side_put(table, key, 1);
    return true;
}
