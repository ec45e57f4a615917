#include "lang/lower/buffers/bundles.h"

#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"

enum { BORDER_NOTES = 4 };

void bundle_put_item(Lowerer *l, Var *list, Instr *index, Var *item) {
    Instr *instr = build_instr(&l->b, OP_PUT, TYPE_VOID, 1, &index);
    instr->var = list, instr->from = item;
}

static Var *pick(Lowerer *l, Var *item, Var *list, Instr *index) {
    Instr *instr = build_instr(&l->b, OP_PICK, TYPE_VOID, 1, &index);
    instr->from = list;
    return instr->var = item;
}

Var *bundle_create(Lowerer *l, const char *name) {
    Var *bundle = ir_var(l->b.program, name, TYPE_BUFFER, CELL_LIST);
    build_transfer(&l->b, OP_DROP, bundle, NULL, 0);
    return bundle;
}

void bundle_put(Lowerer *l, Var *bundle, int first, Var *const *planes, int most) {
    for (int k = 0; k < most && planes[k]; k++)
        bundle_put_item(l, bundle, build_int(&l->b, first + k), planes[k]);
}

void bundle_pick(Lowerer *l, Var *const *planes, int most, Var *bundle) {
    for (int k = 0; k < most && planes[k]; k++) pick(l, planes[k], bundle, build_int(&l->b, k));
}

// The notes that are NULL are left out.
static void put_notes(Lowerer *l, Var *bundle, int item, CellType cell, Var *const *notes, int count) {
    Var *array = ir_var(l->b.program, bundle->name, TYPE_BUFFER, cell);
    build_new(&l->b, array, 1, (Instr *[]){build_int(&l->b, count)});
    for (int k = 0; k < count; k++)
        if (notes[k])
            build_store(&l->b, array, NULL, 1, (Instr *[]){build_int(&l->b, k)},
                        build_as(&l->b, cell_value_type(cell), build_get(&l->b, notes[k])));
    bundle_put_item(l, bundle, build_int(&l->b, item), array);
}

static void pick_notes(Lowerer *l, Var *bundle, int item, CellType cell, Var *const *notes, int count) {
    Var *array =
        pick(l, ir_var(l->b.program, bundle->name, TYPE_BUFFER, cell), bundle, build_int(&l->b, item));
    for (int k = 0; k < count; k++) {
        Instr *note = notes[k] ? build_load(&l->b, array, NULL, 1, (Instr *[]){build_int(&l->b, k)}) : NULL;
        if (note) note->flags |= FLAG_SAFE, lower_set(l, notes[k], build_as(&l->b, notes[k]->type, note));
    }
}

Instr *bundle_tags(Lowerer *l, Var *bundle) {
    Var *tags = ir_var(l->b.program, bundle->name, TYPE_INT, CELL_BYTE);
    pick_notes(l, bundle, BUNDLE_TAGS, CELL_LONG, &tags, 1);
    return build_get(&l->b, tags);
}

typedef void NoteMove(Lowerer *l, Var *bundle, int item, CellType cell, Var *const *notes, int count);

static void move_notes(Lowerer *l, Var *bundle, const Symbol *element, NoteMove *move) {
    Var *border[BORDER_NOTES] = {element->border, element->part[0], element->part[1], element->part[2]};
    if (element->border) move(l, bundle, BUNDLE_NOTES, CELL_DOUBLE, border, BORDER_NOTES);
    if (element->tags) move(l, bundle, BUNDLE_TAGS, CELL_LONG, &element->tags, 1);
}

Var *bundle_pack(Lowerer *l, const Symbol *element) {
    Var *bundle = bundle_create(l, element->name);
    bundle_put(l, bundle, 0, element->plane, 4);
    move_notes(l, bundle, element, put_notes);
    return bundle;
}

void bundle_unpack(Lowerer *l, Symbol *element) {
    Var *bundle = ir_var(l->b.program, element->name, TYPE_BUFFER, CELL_LIST);
    bundle_pick(l, element->plane, 4, pick(l, bundle, element->list->plane[0], element->index));
    symbol_measure(l, element);
    element->made_at = l->b.program->value_count;
    move_notes(l, bundle, element, pick_notes);
}
