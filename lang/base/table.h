// A map from names to pointers, in an arena.
#ifndef VPI_LANG_BASE_TABLE_H
#define VPI_LANG_BASE_TABLE_H

#include "lang/base/arena.h"

typedef struct {
    const char *key; // NULL in an unused entry
    void *value;
} TableEntry;

// Zeroed is empty. Keys are not copied.
typedef struct {
    TableEntry *entries;
    int count, capacity;
} Table;

// NULL when absent.
void *table_get(const Table *table, const char *key);
void table_put(Arena *arena, Table *table, const char *key, void *value);

#endif
