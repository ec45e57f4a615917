#include "lang/lower/fields.h"

#include "lang/limits.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/builtins/topics.h"
#include "lang/lower/clips.h"
#include "lang/lower/each_plane.h"
#include "lang/lower/expressions.h"
#include "lang/lower/properties.h"
#include "lang/lower/selections.h"
#include "lang/lower/values/channels.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

static const char *const axes[] = {"x", "y", "z", "w", NULL};
static const char *const box_fields[] = {"x", "y", "width", "height", NULL};
static const char *const *const sides = box_fields + 2;

// Those that are in no other table.
static const char *const other_members[] = {"size", "box",   "alpha", "border", "end",       "U",
                                            "yuv",  "bytes", "plane", "step",   "luma_size", NULL};

void members_list(void (*take)(const char *name)) {
    const char *const *const tables[] = {axes, box_fields, other_members};
    for (int k = 0; k < COUNT_OF(tables); k++)
        for (const char *const *name = tables[k]; *name; name++) take(*name);
    channels_list(take);
    properties_list(take);
    clip_methods_list(take);
}

static int position_in(const char *const *names, const char *name, Suggestion *suggestion) {
    for (int k = 0; names[k]; k++) {
        if (strcmp(names[k], name) == 0) return k;
        suggestion_offer(suggestion, names[k]);
    }
    return -1;
}

static Instr *size_of(Lowerer *l, Value value, int dimension) {
    if (value.type.kind == KIND_BOX) return value.part[2 + dimension];
    if (value.type.kind == KIND_STREAM) return build_size(&l->b, value.symbol->plane[0], dimension);
    Var *size = value.symbol->size[dimension];
    return size ? build_get(&l->b, size) : build_int(&l->b, 1);
}

static bool has_size(Value value) {
    return value.type.kind >= KIND_IMAGE && value.type.kind <= KIND_BOX;
}

// Floats would round the positions along a very long array. With those ruled out, indexes made from a vector
// can be computed in integers.
static void check_side(Lowerer *l, const Instr *place, Span span) {
    if (place->op != OP_IV || place->target->loop->kind != WALK_CELL) return;
    Instr *block = place->target;
    if (block->loop->short_side[place->imm.i]) return;
    block->loop->short_side[place->imm.i] = true;
    const Builder inside = l->b;
    l->b = builder_before(inside.program, block);
    Instr *message =
        build_string(&l->b, "this array is too long for a position in it to be a vector: the limit "
                            "is 1048576 cells a side; use .x and .y, which are integers");
    Instr *fits = build_op2(&l->b, OP_LE, block->args[place->imm.i], build_int(&l->b, LIMIT_VECTOR_SIDE));
    lower_fail_unless(l, fits, span, 1, &message);
    l->b = inside;
}

// As in `p.xy`. Returns whether the name is one.
static bool read_position(Lowerer *l, const Value *base, const char *name, Span span, Value *position) {
    bool box = base->type.kind == KIND_BOX;
    const Unit *unit = base->origin;
    if (!box && !unit) return false;
    int places[4],
        count = swizzle_parse(name, box || unit->container->type.kind == KIND_IMAGE ? "xy" : "xyzw", places);
    Instr *components[4] = {0};
    for (int k = 0; k < count; k++)
        components[k] = box                      ? base->part[places[k]]
                        : places[k] < unit->rank ? unit->at[places[k]]
                                                 : build_int(&l->b, 0);
    for (int k = 0; count > 1 && k < count; k++) check_side(l, components[k], span);
    if (count) *position = value_of_components(l, vector_type(count, 1), components);
    return count;
}

static Value read_swizzle(Lowerer *l, Value vector, const char *name, Span span) {
    VectorSelection selection = selection_all(l, vector.type);
    return selection_swizzle(l, &selection, name, span) ? selection_read(l, &selection, vector) : no_value;
}

Value lower_field(Lowerer *l, Value base, const char *name, Span span) {
    Kind kind = base.type.kind;
    Suggestion suggestion = {.wanted = name};
    if (kind == KIND_NONE) return no_value;
    Value position;
    int places[4];
    if (read_position(l, &base, name, span, &position)) return position;
    if (kind == KIND_VECTOR && channel_exists(name)) base = value_for_pixel(l, base);
    if (base.type.kind == KIND_VECTOR) return read_swizzle(l, base, name, span);
    if (kind == KIND_COLOUR && swizzle_parse(name, "rgba", places) > 1)
        return read_swizzle(l, value_of_components(l, vector_type(4, 1), base.part), name, span);
    if (has_size(base) && strcmp(name, "size") == 0)
        return value_of_components(l, vector_type(2, 1),
                                   (Instr *[]){size_of(l, base, 0), size_of(l, base, 1)});
    if (value_is_numeric(base)) {
        if (channel_exists(name))
            return value_number(channel_read(l, value_as(l, base, KIND_COLOUR, false), name));
        channel_suggest(&suggestion);
        if (position_in(axes, name, &suggestion) >= 0)
            return lower_error(l, span, "'.%s' is the position of a block's unit, and this is only %s", name,
                               kind_phrase(kind));
    } else if (kind == KIND_BOX) {
        int k = position_in(box_fields, name, &suggestion);
        if (k >= 0) return value_number(base.part[k]);
    } else if (has_size(base)) {
        int d = position_in(sides, name, &suggestion);
        if (d >= 0) return value_number(size_of(l, base, d));
        if (kind != KIND_ARRAY && strcmp(name, "alpha") == 0)
            return value_number(build_int(&l->b, base.symbol->type.alpha));
        if (strcmp(name, "yuv") == 0) return value_number(build_int(&l->b, base.symbol->type.yuv));
        if (kind == KIND_IMAGE && strcmp(name, "bytes") == 0)
            return value_number(build_int(&l->b, !base.symbol->type.real));
        Value property;
        if ((kind != KIND_ARRAY && property_read(l, base.symbol, name, &suggestion, &property)) ||
            (kind == KIND_IMAGE && plane_call_field(l, base.symbol, name, &property)))
            return property;
        if (kind == KIND_IMAGE && strcmp(name, "U") == 0)
            return lower_error(l, span, "only a (yuv) image has the plane '.U'");
    }
    return lower_error(l, span, "%s has no field '%s'%s", kind_phrase(kind), name,
                       suggestion_phrase(l->arena, &suggestion));
}

Value box_cut(Lowerer *l, Value box) {
    Builder *b = &l->b;
    for (int d = 0; d < 2 && !box.cut; d++) {
        Instr *zero = build_int(b, 0), *side = build_get(b, box.symbol->size[d]);
        Instr *end = build_op2(b, OP_MIN, build_op2(b, OP_ADD, box.part[d], box.part[2 + d]), side);
        box.part[d] = build_op2(b, OP_MIN, build_op2(b, OP_MAX, box.part[d], zero), side);
        box.part[2 + d] = build_op2(b, OP_SPAN, box.part[d], end);
    }
    return box;
}

static Value array_size(Lowerer *l, Value array, const Expr *expr) {
    if (expr->items.count != 1) return lower_error(l, expr->span, "size takes one dimension, counted from 0");
    Instr *dimension = lower_index(l, expr->items.items[0]), *size = build_int(&l->b, 1);
    if (dimension->op == OP_CONST && (dimension->imm.i < 0 || dimension->imm.i > 3))
        return lower_error(l, expr->span, "an array's dimensions are numbered 0 to 3");
    for (int d = 0; d < 4; d++) {
        Instr *chosen = build_op2(&l->b, OP_EQ, dimension, build_int(&l->b, d));
        size = build_op3(&l->b, OP_SELECT, chosen, size_of(l, array, d), size);
    }
    return value_number(size);
}

Value lower_method(Lowerer *l, const Expr *expr) {
    Value base = lower_expr(l, expr->left);
    Kind kind = base.type.kind;
    if (kind == KIND_NONE) return no_value;
    if (kind == KIND_STREAM) return clip_method(l, base, expr);
    if (kind == KIND_ARRAY && strcmp(expr->name, "size") == 0) return array_size(l, base, expr);
    if (kind == KIND_LIST && strcmp(expr->name, "size") == 0)
        return expr->items.count == 1 && ir_is_int(lower_index(l, expr->items.items[0]), 0)
                   ? value_number(list_length(l, base.symbol))
                   : lower_error(l, expr->span, "a list has one dimension, so its size is .size(0)");
    if (kind != KIND_IMAGE || strcmp(expr->name, "box") != 0) {
        Suggestion suggestion = {.wanted = expr->name};
        if (kind == KIND_IMAGE || kind == KIND_ARRAY)
            suggestion_offer(&suggestion, kind == KIND_IMAGE ? "box" : "size");
        return lower_error(l, expr->span, "%s has no method '%s'%s", kind_phrase(kind), expr->name,
                           suggestion_phrase(l->arena, &suggestion));
    }
    if (expr->items.count != 4) return lower_error(l, expr->span, "box takes x, y, width and height");
    Value box = {.type.kind = KIND_BOX, .symbol = base.symbol};
    for (int k = 0; k < 4; k++) box.part[k] = lower_index(l, expr->items.items[k]);
    return box_cut(l, box);
}

int value_sizes(Lowerer *l, Value list, Instr **size, Span span) {
    if (list.count == 1 && has_size(list.items[0])) {
        Value like = list.items[0];
        int rank = like.type.kind == KIND_ARRAY ? symbol_rank(like.symbol) : 2;
        for (int d = 0; d < rank; d++) size[d] = size_of(l, like, d);
        return rank;
    }
    if (list.count == 1 && list.items[0].type.kind == KIND_VECTOR && list.items[0].type.columns == 1) {
        for (int d = 0; d < list.items[0].type.rows; d++) size[d] = as_int(l, list.items[0].part[d]);
        return list.items[0].type.rows;
    }
    if (list.count < 1 || list.count > 4) {
        lower_error(l, span, "a size has one to four dimensions, not %d", list.count);
        return 0;
    }
    for (int d = 0; d < list.count; d++) {
        if (!value_expect(l, list.items[d], KIND_NUMBER, span)) return 0;
        size[d] = as_int(l, list.items[d].part[0]);
    }
    return list.count;
}
