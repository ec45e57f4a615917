#include "repl/heap.h"

#include <stdlib.h>
#include <string.h>

struct Piece {
    struct Piece *next;
    max_align_t bytes[];
};

void *heap_take(Heap *heap, int count, size_t size) {
    struct Piece *piece = calloc(1, sizeof *piece + (size_t)count * size);
    if (!piece) longjmp(*heap->on_full, 1);
    piece->next = heap->pieces;
    heap->pieces = piece;
    return piece->bytes;
}

const char *heap_copy(Heap *heap, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(heap_take(heap, 1, size), text, size);
}

void heap_free(Heap heap) {
    for (struct Piece *piece = heap.pieces, *next = NULL; piece; piece = next) {
        next = piece->next;
        free(piece);
    }
}
