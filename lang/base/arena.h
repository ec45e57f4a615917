// Memory that lives as long as one compilation. One thread at a time may use an arena.
#ifndef VPI_LANG_BASE_ARENA_H
#define VPI_LANG_BASE_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct ArenaPage ArenaPage;

// A zeroed Arena is empty. Allocation never returns NULL: it jumps to `on_full`, which the owner sets first.
typedef struct {
    ArenaPage *pages;
    size_t total;
    jmp_buf *on_full;
    const atomic_int *stop; // may be NULL; once it is raised, an allocation jumps there too
} Arena;

// Zero-filled and aligned for any type.
void *arena_alloc(Arena *arena, size_t count, size_t size);
char *arena_copy(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *arena, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
// Returns `items`, or a larger copy of it, with room for element `count`.
void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), (size_t)(count), sizeof(Type)))

// A growing array in an arena; zeroed is empty.
#define VECTOR(Type)         \
    struct {                 \
        Type *items;         \
        int count, capacity; \
    }
#define VECTOR_PUSH(arena, vector, item)                                                                     \
    do {                                                                                                     \
        (vector).items =                                                                                     \
            arena_grow((arena), (vector).items, (vector).count, &(vector).capacity, sizeof *(vector).items); \
        (vector).items[(vector).count] = (item);                                                             \
        (vector).count++;                                                                                    \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
