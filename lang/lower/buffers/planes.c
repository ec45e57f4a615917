#include "lang/lower/buffers/planes.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/values.h"

#include <string.h>

int plane_number(Type image, const char *name) {
    const char *letters = image.yuv ? "RGBAYUV" : "RGBA",
               *letter = strlen(name) == 1 ? strchr(letters, name[0]) : NULL;
    return letter ? (int)(letter - letters) : -1;
}

// A symbol that has the variables of another.
static Symbol *view_of(Lowerer *l, const Symbol *like, Type type) {
    Symbol *view = ARENA_NEW(l->arena, Symbol);
    *view = (Symbol){.name = like->name, .type = type, .made_at = like->made_at};
    view->size[0] = like->size[0], view->size[1] = like->size[1];
    return view;
}

Symbol *plane_of(Lowerer *l, Symbol *image, int number) {
    Symbol *owner = image;
    if (number == PART_ALPHA && !image->plane[number]) {
        Type opaque = image->type;
        opaque.alpha = true;
        owner = symbol_temporary(l, image->name, opaque);
        symbol_assign(l, owner, symbol_read(l, image), l->b.span);
    }
    Type type = {.kind = KIND_ARRAY, .real = image->type.real, .bordered = true, .rank = 2};
    Symbol *plane = view_of(l, owner, type), *rule = symbol_temporary(l, image->name, type);
    plane->image = image;
    plane->is_alpha = number == PART_ALPHA;
    plane->is_native = number >= PLANE_Y;
    plane->plane[0] = plane->is_native ? owner->native[number - PLANE_Y] : owner->plane[number];
    for (int d = 0; number > PLANE_Y && d < 2; d++) plane->size[d] = owner->chroma[d];
    plane->border = rule->border, plane->part[0] = rule->part[0];
    Instr *beyond = build_int(&l->b, 255), *colour[3];
    for (int k = 0; image->border && k < 3; k++) colour[k] = build_get(&l->b, image->part[k]);
    if (image->border && !plane->is_alpha)
        beyond = plane->is_native
                     ? yuv_stored_form(l, plane, yuv_of_colour(l, image, colour, number - PLANE_Y),
                                       plane->plane[0])
                     : colour[number];
    lower_set(l, plane->part[0], type.real ? as_float(l, beyond) : beyond);
    lower_set(l, plane->border,
              image->border ? build_get(&l->b, image->border) : build_int(&l->b, BORDER_CLAMP));
    return plane;
}

void plane_note_store(Lowerer *l, const Symbol *plane) {
    Type type = plane->image->type;
    type.alpha |= plane->is_alpha;
    plane->image->written = true;
    symbol_widen(l, plane->image, type);
    if (!plane->is_alpha) yuv_note_store(l, plane->image, plane->is_native);
}

bool value_is_planar(Value value) {
    return value.type.kind == KIND_ARRAY && !value.type.rows && (value.type.rank == 2 || !value.type.rank);
}

Value picture_of_array(Lowerer *l, Value array, Span span) {
    const Symbol *from = array.symbol;
    Type type = {.kind = KIND_IMAGE, .real = true, .unclamped = true, .bordered = from->border};
    Symbol *picture = symbol_temporary(l, from->name, type);
    Instr *size[2];
    for (int d = 0; d < 2; d++) lower_set(l, picture->size[d], size[d] = build_get(&l->b, from->size[d]));
    l->b.span = span;
    symbol_fill_plane(l, picture->plane[0], from->plane[0], 2, size);
    for (int k = 1; k < 3; k++) build_transfer(&l->b, OP_COPY, picture->plane[k], picture->plane[0], 0);
    tags_inherit(l, picture, from->image);
    if (!from->border) return symbol_read(l, picture);
    // An array's own default, zeros, would darken the edges.
    Instr *rule = build_get(&l->b, from->border), *beyond = as_float(l, build_get(&l->b, from->part[0]));
    Instr *constant = number_op(l, OP_EQ, rule, build_int(&l->b, BORDER_CONSTANT));
    Instr *zeros = number_op(l, OP_AND, constant, number_op(l, OP_EQ, beyond, build_int(&l->b, 0)));
    lower_set(l, picture->border, build_op3(&l->b, OP_SELECT, zeros, build_int(&l->b, BORDER_CLAMP), rule));
    for (int k = 0; k < 3; k++) lower_set(l, picture->part[k], beyond);
    return symbol_read(l, picture);
}

Value array_of_picture(Lowerer *l, Value picture) {
    return value_detach(l, symbol_read(l, plane_of(l, picture.symbol, 1)), l->b.span);
}
