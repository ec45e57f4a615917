// An array of vectors has a plane for each component, but files and callers have them side by side.
#include "lang/lower/lowerer.h"

// With `joining`, from the planes to the numbers; otherwise back.
static void copy_cells(Lowerer *l, const Symbol *planes, const Symbol *numbers, bool joining) {
    const Symbol *from = joining ? planes : numbers, *to = joining ? numbers : planes;
    int rank = planes->type.rank;
    Instr *size[4];
    for (int d = 0; d < rank; d++) size[d] = build_get(&l->b, planes->size[d]);
    Instr *block = build_block(&l->b, WALK_CELL, rank, size, l->share), *const *iv = block->loop->iv;
    Builder b = builder_in(&l->b, block->body);
    for (int k = 0; k < planes->type.rows; k++) {
        Instr *at[] = {build_int(&b, k), iv[0], iv[1], iv[2]};
        Instr *cell = joining ? build_load(&b, planes->plane[k], NULL, rank, iv)
                              : build_load(&b, numbers->plane[0], NULL, rank + 1, at);
        build_store(&b, to->plane[joining ? 0 : k], NULL, rank + joining, joining ? at : iv, cell);
    }
    if (!from->border) return;
    lower_set(l, to->border, build_get(&l->b, from->border));
    lower_set(l, to->part[0], build_get(&l->b, from->part[0]));
}

static Symbol *create_like(Lowerer *l, const Symbol *like, Type type, Instr *const *size) {
    type.bordered = like->type.bordered;
    type.real = like->type.real, type.wide = like->type.wide, type.dtype = like->type.dtype;
    Symbol *array = symbol_temporary(l, like->name, type);
    symbol_create(l, array, type, type.rank, size, NULL, l->b.span);
    return array;
}

Symbol *array_interleave(Lowerer *l, Symbol *array, Span span) {
    int rank = array->type.rank;
    if (rank < 1 || rank > 3) {
        lower_fault(l, span,
                    "'%s' is %s, so as an output it must have one to three dimensions, and always as many",
                    array->name, type_phrase(l, array->type));
        return array;
    }
    Instr *size[4] = {build_int(&l->b, array->type.rows)};
    for (int d = 0; d < rank; d++) size[d + 1] = build_get(&l->b, array->size[d]);
    Symbol *numbers = create_like(l, array, array_type((Type){.kind = KIND_NUMBER}, rank + 1), size);
    copy_cells(l, array, numbers, true);
    return numbers;
}

Symbol *array_deinterleave(Lowerer *l, Symbol *numbers, Type element) {
    Instr *size[4] = {0};
    for (int d = 1; d < numbers->type.rank; d++) size[d - 1] = build_get(&l->b, numbers->size[d]);
    Symbol *array = create_like(l, numbers, array_type(element, numbers->type.rank - 1), size);
    copy_cells(l, array, numbers, false);
    return array;
}
