#include "lang/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_PAGE_BYTES = 1 << 10, PAGE_BYTES = 64 << 10, ARENA_LIMIT = 1 << 30 };

struct ArenaPage {
    ArenaPage *next;
    size_t used, size;
    max_align_t bytes[];
};

static _Noreturn void give_up(const Arena *arena) {
    if (!arena->on_full) abort();
    longjmp(*arena->on_full, 1);
}

static ArenaPage *add_page(Arena *arena, size_t bytes) {
    // Pages grow with the arena, so that thousands of small arenas cost little.
    size_t usual = arena->total < PAGE_BYTES ? FIRST_PAGE_BYTES + arena->total / 2 : PAGE_BYTES;
    size_t size = bytes > usual / 2 ? bytes : usual;
    ArenaPage *page = arena->total + size <= ARENA_LIMIT ? calloc(1, sizeof *page + size) : NULL;
    if (!page) give_up(arena);
    arena->total += size;
    page->size = size;
    // A page made for one large object goes second, so that the first keeps serving small ones.
    ArenaPage **link = size == bytes && arena->pages ? &arena->pages->next : &arena->pages;
    page->next = *link;
    *link = page;
    return page;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    if ((size && count > ARENA_LIMIT / size) || (arena->stop && *arena->stop)) give_up(arena);
    size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    ArenaPage *page = arena->pages;
    if (!page || page->size - page->used < bytes) page = add_page(arena, bytes);
    void *memory = (char *)page->bytes + page->used;
    page->used += bytes;
    return memory;
}

char *arena_copy(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_vformat(Arena *arena, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, args);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = arena_vformat(arena, format, args);
    va_end(args);
    return text;
}

void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    int larger = count < 4 ? 4 : 2 * count;
    void *copy = arena_alloc(arena, (size_t)larger, size);
    if (count) memcpy(copy, items, (size_t)count * size);
    *capacity = larger;
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->pages) {
        ArenaPage *page = arena->pages;
        arena->pages = page->next;
        free(page);
    }
    arena->total = 0;
}
