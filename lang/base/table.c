#include "lang/base/table.h"

#include <stdint.h>
#include <string.h>

static TableEntry *find(const Table *table, const char *key) {
    uint32_t hash = 2166136261U;
    for (const char *c = key; *c; c++) hash = (hash ^ (uint8_t)*c) * 16777619U;
    for (;; hash++) {
        TableEntry *entry = &table->entries[hash & (uint32_t)(table->capacity - 1)];
        if (!entry->key || strcmp(entry->key, key) == 0) return entry;
    }
}

void *table_get(const Table *table, const char *key) {
    return table->count ? find(table, key)->value : NULL;
}

void table_put(Arena *arena, Table *table, const char *key, void *value) {
    if (2 * table->count >= table->capacity) {
        Table larger = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 8};
        larger.entries = ARENA_ARRAY(arena, TableEntry, larger.capacity);
        for (int i = 0; i < table->capacity; i++)
            if (table->entries[i].key) *find(&larger, table->entries[i].key) = table->entries[i];
        *table = larger;
    }
    TableEntry *entry = find(table, key);
    table->count += !entry->key;
    *entry = (TableEntry){key, value};
}
