// A list is one buffer of buffers. Each element is a bundle: its planes, and then small arrays of its border
// and its tags. Reading one takes it apart into a temporary, which is put back if it is stored to:
//
//     p@levels[k] { p *= 2; }    ->    t = levels[k]; p@t { p *= 2; } levels[k] = t;
#include "lang/lower/buffers/lists.h"

#include "lang/limits.h"
#include "lang/lower/buffers/bundles.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"

static Type list_type(Type element) {
    element.holds = element.kind, element.kind = KIND_LIST, element.yuv = false;
    return element;
}

static Symbol *element_at(Lowerer *l, Symbol *list, Instr *index) {
    Symbol *element = symbol_temporary(l, list->name, list_element_type(list->type));
    element->list = list, element->index = index;
    bundle_unpack(l, element);
    return element;
}

Instr *list_length(Lowerer *l, const Symbol *list) {
    return build_size(&l->b, list->plane[0], 0);
}

static void check_index(Lowerer *l, const Symbol *list, Instr *index, bool grows, Span span) {
    Builder *b = &l->b;
    Instr *length = list_length(l, list), *places = build_op2(b, OP_ADD, length, build_int(b, grows));
    Instr *message[] = {
        build_string(b, "index "), index,
        build_string(b, arena_format(l->arena, " is outside the list '%s', whose size is ", list->name)),
        length, build_string(b, "; it grows by one element at a time")};
    lower_fail_unless(l, build_op2(b, OP_INSIDE, index, places), span, COUNT_OF(message) - !grows, message);
    if (!grows) return;
    lower_fail_unless(l, build_op2(b, OP_LT, index, build_int(b, LIMIT_LIST_LENGTH)), span, 1,
                      (Instr *[]){build_string(b, "this list is too long: the limit is 65536 elements")});
}

Value list_read(Lowerer *l, Symbol *list, Instr *index, Span span) {
    if (!list->type.holds)
        return l->checking ? no_value
                           : lower_error(l, span, "the list '%s' is never given an element", list->name);
    check_index(l, list, index, false, span);
    return symbol_read(l, element_at(l, list, index));
}

static void store(Lowerer *l, Symbol *list, Instr *index, Value value, Span span) {
    Symbol *element = symbol_temporary(l, list->name, list_element_type(list->type));
    symbol_convert(l, element, value.symbol, span);
    bundle_put_item(l, list->plane[0], index, bundle_pack(l, element));
}

// Widens the list for the value, and says whether it can take it.
static bool admit(Lowerer *l, Symbol *list, Value value, Span span) {
    if (value.type.kind == KIND_NONE) return false;
    if (value.type.kind != KIND_IMAGE && value.type.kind != KIND_ARRAY)
        return lower_error(l, span, "a list holds images or arrays, not %s", type_phrase(l, value.type)),
               false;
    if (nest_walk(l->nest, false))
        return lower_error(l, span,
                           "the list '%s' cannot be changed inside a block; to store to an element, walk it, "
                           "as in p@%s[k]",
                           list->name, list->name),
               false;
    Type type = list_type(value.symbol->type);
    if (!type_fits(type, type_join(list->type, type)))
        return lower_error(l, span, "'%s' is %s, so it cannot be given %s", list->name,
                           type_phrase(l, list->type), type_phrase(l, value.type)),
               false;
    symbol_widen(l, list, type);
    return list->written = true;
}

void list_write(Lowerer *l, Symbol *list, Instr *index, Value value, Span span) {
    value = value_as_array(l, value, list->type.dtype, span);
    if (!admit(l, list, value, span)) return;
    check_index(l, list, index, true, span);
    store(l, list, index, value, span);
}

void list_take_out(Lowerer *l, Symbol *element) {
    bundle_unpack(l, element);
    bundle_put_item(l, element->list->plane[0], element->index, bundle_create(l, element->name));
}

void list_put_back(Lowerer *l, Symbol *element, Span span) {
    if (element->image) element = element->image;
    if (!element->list || !element->written) return;
    Value value = symbol_read(l, element);
    if (admit(l, element->list, value, span)) store(l, element->list, element->index, value, span);
}

Symbol *list_map(Lowerer *l, Symbol *list, SymbolStep *step, const void *context) {
    if (!list->type.holds) return list;
    Symbol *made = symbol_temporary(l, list->name, (Type){.kind = KIND_LIST});
    Instr *length = list_length(l, list), *loop = build_block(&l->b, WALK_FOR, 1, &length, NULL);
    const Builder outer = l->b;
    l->b = builder_in(&outer, loop->body);
    Symbol *element = step(l, element_at(l, list, loop->loop->iv[0]), context);
    made->type = list_type(element->type);
    bundle_put_item(l, made->plane[0], loop->loop->iv[0], bundle_pack(l, element));
    l->b = outer;
    Builder before = builder_before(outer.program, loop);
    build_transfer(&before, OP_DROP, made->plane[0], NULL, 0);
    return made;
}

static Symbol *widen_element(Lowerer *l, Symbol *element, const void *type) {
    Symbol *wider = symbol_temporary(l, element->name, list_element_type(*(const Type *)type));
    symbol_convert(l, wider, element, l->b.span);
    return wider;
}

void list_assign(Lowerer *l, Symbol *list, Symbol *from) {
    if (!type_equal(list->type, from->type)) from = list_map(l, from, widen_element, &list->type);
    build_transfer(&l->b, OP_COPY, list->plane[0], from->plane[0], 0);
}

Value list_of(Lowerer *l, Value items, Span span) {
    Symbol *list = symbol_temporary(l, "list", (Type){.kind = KIND_LIST});
    OpenLoop *nest = l->nest;
    l->nest = NULL;
    bool sound = true;
    for (int k = 0; k < items.count; k++) {
        items.items[k] = value_as_array(l, items.items[k], DTYPE_NONE, span);
        sound &= admit(l, list, items.items[k], span);
    }
    l->nest = nest;
    build_transfer(&l->b, OP_DROP, list->plane[0], NULL, 0);
    for (int k = 0; sound && k < items.count; k++) store(l, list, build_int(&l->b, k), items.items[k], span);
    return sound ? symbol_read(l, list) : no_value;
}
