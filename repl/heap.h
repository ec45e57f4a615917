// Like an arena, but with no page of its own, since a session may keep many thousands.
#ifndef VPI_REPL_HEAP_H
#define VPI_REPL_HEAP_H

#include <setjmp.h>
#include <stddef.h>

typedef struct {
    struct Piece *pieces;
    jmp_buf *on_full;
} Heap;

void *heap_take(Heap *heap, int count, size_t size);
const char *heap_copy(Heap *heap, const char *text);
// By value, since a heap lives in its own first piece.
void heap_free(Heap heap);

#endif
