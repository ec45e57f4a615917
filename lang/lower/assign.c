#include "lang/lower/assign.h"

#include "lang/ir/range.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/buffers/planes.h"
#include "lang/lower/buffers/wholes.h"
#include "lang/lower/expressions.h"
#include "lang/lower/fields.h"
#include "lang/lower/properties.h"
#include "lang/lower/selections.h"
#include "lang/lower/values/channels.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/operators.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"
#include "lang/lower/warnings.h"
#include "lang/syntax/may_assign.h"

#include <string.h>

// A target whose indexes have been computed. Without a symbol, it follows an error.
typedef struct {
    Symbol *symbol;
    const Expr *expr;
    int rank; // 0 for the symbol itself
    Instr *at[4];
    const char **channels;
    int channel_count;
    bool several;               // the channels are a tuple
    VectorSelection *selection; // of a vector's components
} Lvalue;

static bool is_constant(Lowerer *l, const Expr *name) {
    const Namespace *home = NULL;
    if (name->kind != EXPR_NAME || symbol_find(l, name->name) ||
        !namespace_constant(l->call->space, name->name, &home))
        return false;
    // A library's constant is hidden by a variable of its name, so that adding one breaks no script.
    if (home->built_in) return false;
    lower_error(l, name->span, "'%s' is a constant, and cannot be assigned", name->name);
    return true;
}

static bool find_channels(Lowerer *l, Lvalue *place, const Expr *expr) {
    static const char *const planes[] = {"R", "G", "B", "A"};
    int places[4], letters = expr->kind == EXPR_FIELD ? swizzle_parse(expr->name, "rgba", places) : 0;
    place->several = expr->kind == EXPR_FIELDS || letters > 1;
    place->channel_count = letters ? letters : place->several ? expr->items.count : 1;
    place->channels = ARENA_ARRAY(l->arena, const char *, place->channel_count);
    for (int k = 0; k < letters; k++) place->channels[k] = planes[places[k]];
    if (letters > 1) return true;
    for (int k = 0; k < place->channel_count; k++) {
        const Expr *field = expr->kind == EXPR_FIELD ? expr : expr->items.items[k];
        place->channels[k] = field->name;
        if (channel_exists(field->name)) continue;
        Suggestion suggestion = {.wanted = field->name};
        channel_suggest(&suggestion);
        suggestion_offer(&suggestion, "border");
        lower_error(l, field->span, "'.%s' cannot be assigned%s", field->name,
                    suggestion_phrase(l->arena, &suggestion));
        return false;
    }
    return true;
}

// The symbol of a name, or the list of which an element is named.
static Symbol *find_owner(Lowerer *l, const Expr *expr) {
    bool element = expr->kind == EXPR_INDEX;
    const Expr *name = element ? expr->left : expr;
    Symbol *symbol = name->kind == EXPR_NAME ? symbol_find(l, name->name) : NULL;
    return symbol && (!element || symbol->type.kind == KIND_LIST) ? symbol : NULL;
}

static bool is_list_element(Lowerer *l, const Expr *expr) {
    return expr->kind == EXPR_INDEX && find_owner(l, expr);
}

// As `img.R` does.
static bool names_plane(Lowerer *l, const Expr *expr) {
    const Symbol *owner = expr->kind == EXPR_FIELD ? find_owner(l, expr->left) : NULL;
    if (!owner) return false;
    Type type = expr->left->kind == EXPR_INDEX ? list_element_type(owner->type) : owner->type;
    return type.kind == KIND_IMAGE && plane_number(type, expr->name) >= 0;
}

static Lvalue find_element(Lowerer *l, const Expr *expr) {
    Lvalue place = {.expr = expr};
    if (expr->kind == EXPR_NAME) {
        warn_of_target(l, expr);
        if (!is_constant(l, expr)) place.symbol = symbol_target(l, expr->name);
        if (place.symbol && place.symbol->unknown) place.symbol = NULL;
    } else if (expr->kind == EXPR_INDEX && (names_plane(l, expr->left) || is_list_element(l, expr->left))) {
        Value plane = lower_expr(l, expr->left);
        place.symbol = lower_position(l, expr, &plane, &place.rank, place.at);
    } else if ((expr->kind != EXPR_INDEX && expr->kind != EXPR_OFFSET) || expr->left->kind != EXPR_NAME) {
        lower_error(l, expr->span, "this cannot be assigned");
    } else if (!is_constant(l, expr->left)) {
        Value base = lower_expr(l, expr->left);
        if (base.type.kind == KIND_STREAM)
            base = lower_error(
                l, expr->span,
                "a stream's frame cannot be assigned by its number; walk the stream, and test FRAME");
        place.symbol = lower_position(l, expr, &base, &place.rank, place.at);
        const Symbol *named = symbol_find(l, expr->left->name);
        if (!place.symbol) return place;
        if (place.symbol->type.kind == KIND_IMAGE && place.rank == 3)
            place.symbol =
                lower_error(l, expr->span, "an earlier frame cannot be assigned, nor a later one").symbol;
        else if (!named || (expr->kind == EXPR_OFFSET && (!named->unit || named->unit->borrowed)))
            place.symbol =
                lower_error(l, expr->span, "this belongs to the caller, and cannot be assigned").symbol;
        else if (expr->kind == EXPR_INDEX)
            warn_of_indexing(l, place.symbol, true, expr->span);
    }
    return place;
}

static bool is_vector(const Lvalue *place) {
    if (!place->symbol || place->channel_count || place->symbol->type.kind == KIND_LIST) return false;
    Type type = place->rank ? type_of_element(place->symbol->type) : place->symbol->type;
    return (place->selection ? place->selection->type : type).kind == KIND_VECTOR;
}

// After an error, or in a function that nothing calls.
static bool may_be_vector(const Lowerer *l, const Lvalue *place) {
    return !place->symbol || (l->checking && place->symbol->type.kind == KIND_NONE);
}

static bool indexes_vector(Lowerer *l, const Expr *expr) {
    if (expr->kind != EXPR_INDEX) return false;
    if (expr->left->kind != EXPR_NAME) return !names_plane(l, expr->left) && !is_list_element(l, expr->left);
    const Symbol *symbol = symbol_find(l, expr->left->name);
    return symbol && symbol->type.kind == KIND_VECTOR;
}

static bool select_in(Lowerer *l, Lvalue *place, const Expr *expr) {
    if (!place->selection) {
        place->selection = ARENA_NEW(l->arena, VectorSelection);
        *place->selection =
            selection_all(l, place->rank ? type_of_element(place->symbol->type) : place->symbol->type);
    }
    return expr->kind == EXPR_INDEX ? selection_index(l, place->selection, expr)
                                    : selection_swizzle(l, place->selection, expr->name, expr->span);
}

static Lvalue find_place(Lowerer *l, const Expr *expr) {
    if (names_plane(l, expr)) return (Lvalue){.symbol = lower_expr(l, expr).symbol, .expr = expr};
    if (expr->kind != EXPR_FIELD && expr->kind != EXPR_FIELDS && !indexes_vector(l, expr))
        return find_element(l, expr);
    Lvalue place = find_place(l, expr->left);
    int places[4];
    bool position = expr->kind == EXPR_FIELD && place.symbol && place.symbol->origin && !place.selection &&
                    swizzle_parse(expr->name, "xyzw", places);
    bool found = false;
    place.expr = expr;
    if (may_be_vector(l, &place) && expr->kind != EXPR_FIELDS &&
        (expr->kind == EXPR_INDEX || is_swizzle(expr->name)))
        return (Lvalue){.expr = expr};
    Kind kind = !place.symbol ? KIND_NONE : place.rank ? place.symbol->type.holds : place.symbol->type.kind;
    if ((kind == KIND_IMAGE || kind == KIND_STREAM) && expr->kind == EXPR_FIELD &&
        property_is_read_only(expr->name))
        lower_error(l, expr->span, "'.%s' can only be read", expr->name);
    else if (kind == KIND_IMAGE)
        lower_error(l, expr->span,
                    "of a whole image, only the planes .R, .G, .B and .A, or .Y, .U and .V of a (yuv) one, "
                    "can be assigned, one at a time");
    else if (is_vector(&place) && expr->kind != EXPR_FIELDS && !position)
        found = select_in(l, &place, expr);
    else if (expr->kind != EXPR_INDEX && !place.selection && !place.channel_count)
        found = find_channels(l, &place, expr);
    else if (place.symbol)
        lower_error(l, expr->span, "this cannot be assigned");
    return found ? place : (Lvalue){.expr = expr};
}

static Value read_base(Lowerer *l, const Lvalue *place) {
    if (place->rank) return element_read(l, place->symbol, place->rank, place->at, place->expr->span);
    if (place->symbol->type.kind == KIND_NONE) return value_number(build_int(&l->b, 0));
    return symbol_read(l, place->symbol);
}

static Value read_place(Lowerer *l, const Lvalue *place) {
    if (!place->symbol) return no_value;
    Value base = read_base(l, place);
    if (place->selection) return selection_read(l, place->selection, base);
    if (!place->channel_count) return base;
    Value tuple = value_tuple(l, KIND_TUPLE, place->channel_count);
    for (int k = 0; k < tuple.count; k++)
        tuple.items[k] = lower_field(l, base, place->channels[k], place->expr->span);
    return place->several ? tuple : tuple.items[0];
}

// The value as `count` values: a tuple's items, or a colour's or a vector's components.
static Value spread(Lowerer *l, Value value, int count, Span span) {
    if (value.type.kind == KIND_TUPLE && value.count == count) return value;
    Value tuple = value_tuple(l, KIND_TUPLE, count);
    if (value.type.kind == KIND_TUPLE)
        lower_error(l, span, "%d values are assigned to %d targets", value.count, count);
    else if (value_has_components(value) && count > 1 && count == type_components(value.type))
        for (int k = 0; k < count; k++) tuple.items[k] = value_number(value.part[k]);
    else
        value_expect(l, value, KIND_TUPLE, span);
    return tuple;
}

static unsigned merge_channels(Lowerer *l, const Lvalue *place, Value *value) {
    Span span = place->expr->span;
    Value given = *value;
    if (place->several && given.type.kind != KIND_NUMBER)
        given = spread(l, given, place->channel_count, span);
    Instr **numbers = ARENA_ARRAY(l->arena, Instr *, place->channel_count);
    for (int k = 0; k < place->channel_count; k++) {
        Value one = place->several && given.type.kind == KIND_TUPLE ? given.items[k] : given;
        if (!value_expect(l, one, KIND_NUMBER, span)) return 0;
        numbers[k] = one.part[0];
    }
    *value = read_base(l, place);
    if (!value_expect_numeric(l, *value, span)) return 0;
    *value = value_as(l, *value, KIND_COLOUR, false);
    return channels_write(l, value, place->channel_count, place->channels, numbers);
}

static void replace_plane(Lowerer *l, Symbol *plane, const Value *value, Span span) {
    if (lower_is_walked(l, plane->image)) {
        lower_error(l, span, "a plane of '%s' cannot be replaced while a block walks it", plane->name);
        return;
    }
    whole_store(l, plane, value, span);
    plane_note_store(l, plane);
}

static void store_at(Lowerer *l, const Lvalue *place, Value value) {
    Span span = place->expr->span;
    if (place->symbol->image && !place->rank && !place->channel_count) {
        replace_plane(l, place->symbol, &value, span);
        return;
    }
    if (value.pending) value = whole_compute(l, &value);
    unsigned planes = place->channel_count ? merge_channels(l, place, &value) : PLANES_RGB | PLANES_ALPHA;
    if (place->selection) {
        Value vector = read_base(l, place);
        planes = selection_write(l, place->selection, &vector, value, span), value = vector;
    }
    if (!planes) return;
    if (place->rank && place->symbol->type.kind == KIND_LIST)
        list_write(l, place->symbol, place->at[0], value, span);
    else if (place->rank)
        element_write(l, place->symbol, place->rank, place->at, value, planes, OP_CONST, span);
    else if (place->symbol->unit)
        unit_write(l, place->symbol->unit, value, planes, span);
    else if (place->symbol->type.kind == KIND_LIST && value.type.kind == KIND_TUPLE)
        symbol_assign(l, place->symbol, list_of(l, value, span), span);
    else
        symbol_assign(l, place->symbol,
                      place->symbol->type.kind == KIND_ARRAY
                          ? value_as_array(l, value, place->symbol->type.dtype, span)
                          : value,
                      span);
}

static void write_place(Lowerer *l, const Lvalue *place, Value value) {
    if (!place->symbol) return;
    Symbol *owner = place->symbol->image ? place->symbol->image : place->symbol;
    if (owner->list && place->rank && !lower_is_walked(l, owner)) list_take_out(l, owner);
    store_at(l, place, value);
    // A pixel that is named by its offset belongs to a block, which puts the element back.
    if (!lower_is_walked(l, owner)) list_put_back(l, owner, place->expr->span);
}

static void store_tuple(Lowerer *l, const Expr *target, const Lvalue *places, Value value) {
    Value tuple = spread(l, value, target->items.count, target->span);
    Value copies = value_tuple(l, KIND_TUPLE, tuple.count);
    for (int k = 0; k < tuple.count; k++) {
        bool same = !places[k].rank && places[k].symbol == tuple.items[k].symbol;
        copies.items[k] = same ? tuple.items[k] : value_detach(l, tuple.items[k], target->span);
    }
    for (int k = 0; k < tuple.count; k++) write_place(l, &places[k], copies.items[k]);
}

static Lvalue *find_places(Lowerer *l, const Expr *tuple) {
    Lvalue *places = ARENA_ARRAY(l->arena, Lvalue, tuple->items.count);
    for (int k = 0; k < tuple->items.count; k++) places[k] = find_place(l, tuple->items.items[k]);
    return places;
}

void lower_store(Lowerer *l, const Expr *target, Value value) {
    if (target->kind == EXPR_TUPLE) {
        store_tuple(l, target, find_places(l, target), value);
        return;
    }
    Lvalue place = find_place(l, target);
    write_place(l, &place, value);
}

static int word_among(const Expr *expr, const char *const *words, int count) {
    for (int k = 0; k < count && expr->kind == EXPR_NAME; k++)
        if (strcmp(expr->name, words[k]) == 0) return k;
    return -1;
}

// `a.border = b.border;`
static void copy_border(Lowerer *l, Symbol *symbol, const Expr *other) {
    Value value = lower_expr(l, other);
    if (!value_expect(l, value, symbol->type.kind, other->span)) return;
    const Symbol *from = value.symbol;
    bool image = symbol->type.kind == KIND_IMAGE;
    Type type = symbol->type;
    symbol->written = true;
    type.bordered |= from->type.bordered;
    if (!image && !type.dtype && from->border && from->type.real)
        type.real = true, type.wide |= from->type.wide;
    symbol_widen(l, symbol, type);
    if (!symbol->border) return;
    Instr *usual = build_int(&l->b, image ? BORDER_CLAMP : BORDER_CONSTANT);
    lower_set(l, symbol->border, from->border ? build_get(&l->b, from->border) : usual);
    for (int k = 0; symbol->part[k]; k++) {
        Var *part = from->border ? from->part[from->part[k] ? k : 0] : NULL;
        Instr *beyond = part ? build_get(&l->b, part) : build_int(&l->b, 0);
        lower_set(l, symbol->part[k], build_stored_form(&l->b, beyond, symbol->plane[0]));
    }
}

static void set_border(Lowerer *l, Symbol *symbol, const Expr *rule) {
    static const char *const words[] = {
        [BORDER_CLAMP] = "clamp", [BORDER_MIRROR] = "mirror", [BORDER_WRAP] = "wrap"};
    int border = word_among(rule, words, COUNT_OF(words));
    bool image = symbol->type.kind == KIND_IMAGE;
    Value beyond = border < 0 ? lower_expr(l, rule) : value_number(build_int(&l->b, 0));
    if (image) beyond = value_for_pixel(l, beyond);
    if (!(image ? value_expect_numeric(l, beyond, rule->span)
                : value_expect(l, beyond, KIND_NUMBER, rule->span)))
        return;
    Type type = symbol->type;
    type.bordered = symbol->written = true;
    if (!image && !type.dtype) type.real |= beyond.type.real, type.wide |= beyond.type.wide;
    symbol_widen(l, symbol, type);
    lower_set(l, symbol->border, build_int(&l->b, border < 0 ? BORDER_CONSTANT : border));
    if (image) beyond = value_as(l, beyond, KIND_COLOUR, false);
    for (int k = 0; symbol->part[k]; k++)
        lower_set(l, symbol->part[k], build_stored_form(&l->b, beyond.part[k], symbol->plane[0]));
}

// `.border` and `.end` take words that are not values.
static Value set_property(Lowerer *l, const Expr *expr, bool border) {
    static const char *const ends[] = {"hold", "loop"};
    const Expr *owner = expr->left->left;
    Value base = owner->kind == EXPR_NAME && is_constant(l, owner) ? no_value : lower_expr(l, owner);
    Kind kind = base.type.kind;
    int end = word_among(expr->right, ends, COUNT_OF(ends));
    if (kind == KIND_NONE) return no_value;
    if (!find_owner(l, owner) || expr->op != OPERATOR_NONE ||
        (border ? kind != KIND_IMAGE && kind != KIND_ARRAY : kind != KIND_STREAM))
        return lower_error(l, expr->left->span,
                           border ? "'.border = ...' is for a named image or array"
                                  : "'.end = ...' is for a named stream");
    if (border && expr->right->kind == EXPR_FIELD && strcmp(expr->right->name, "border") == 0)
        copy_border(l, base.symbol, expr->right->left);
    else if (border)
        set_border(l, base.symbol, expr->right);
    else if (lower_is_walked(l, base.symbol))
        lower_error(l, expr->left->span, "a stream's end must be set before the block that walks it");
    else if (end < 0)
        lower_error(l, expr->right->span, "a stream's end is 'loop' or 'hold'");
    else
        build_transfer(&l->b, OP_REPEAT, base.symbol->plane[0], base.symbol->plane[0], end);
    list_put_back(l, base.symbol, expr->span);
    return (Value){.type.kind = KIND_NOTHING};
}

static Value set_tag(Lowerer *l, const Expr *expr) {
    const Expr *owner = expr->left->left;
    Value base = owner->kind == EXPR_NAME && is_constant(l, owner) ? no_value : lower_expr(l, owner);
    if (base.type.kind == KIND_NONE) return no_value;
    if (!find_owner(l, owner) || expr->op != OPERATOR_NONE ||
        (base.type.kind != KIND_IMAGE && base.type.kind != KIND_STREAM))
        return lower_error(l, expr->left->span, "'.%s = ...' is for a named image or stream",
                           expr->left->name);
    Value nothing = property_assign(l, expr, base.symbol);
    list_put_back(l, base.symbol, expr->span);
    return nothing;
}

// Whether `place += right` can be done without reading the place, which lets it gather across a block.
static bool can_fold(const Lowerer *l, const Lvalue *place, const Expr *expr) {
    const Symbol *symbol = place->symbol;
    if (!symbol || place->channel_count || place->selection ||
        (expr->op != OPERATOR_ADD && expr->op != OPERATOR_SUB))
        return false;
    if (expr_assigns(expr->right, symbol->name)) return false;
    if (place->rank)
        return symbol->type.kind == KIND_ARRAY && !symbol->image && !symbol->list &&
               !lower_is_walked(l, symbol);
    return !symbol->unit && symbol->type.kind <= KIND_VECTOR;
}

static void fold(Lowerer *l, const Lvalue *place, const Expr *expr, Value amount) {
    Symbol *symbol = place->symbol;
    if (symbol && amount.type.kind == KIND_NONE) symbol_mark_unknown(l, symbol);
    if (!symbol || !value_expect_components(l, amount, expr->right->span)) return;
    Type type = amount.type;
    type.alpha = false;
    if (!place->rank) symbol_widen(l, symbol, type);
    if (!place->rank && !type_fits(type, symbol->type)) {
        lower_error(l, expr->span, "'%s' holds %s, so %s cannot be added to it", symbol->name,
                    type_phrase(l, symbol->type), type_phrase(l, type));
        return;
    }
    // A sum that is about to be cut, or rounded to a float, is made whole first.
    if (place->rank && symbol->type.dtype && type_scalar(type) > type_scalar(symbol->type)) {
        write_place(l, place, value_binary(l, expr->op, read_place(l, place), amount, expr->span));
        return;
    }
    if (symbol->type.real) type.real = true, type.wide |= symbol->type.wide;
    amount = value_convert(l, amount, place->rank ? type : symbol->type);
    if (expr->op == OPERATOR_SUB) amount = value_unary(l, OPERATOR_SUB, amount, expr->span);
    if (place->rank) {
        element_write(l, symbol, place->rank, place->at, amount, PLANES_RGB | PLANES_ALPHA, OP_ADD,
                      place->expr->span);
        return;
    }
    for (int k = 0; k < type_components(symbol->type); k++) {
        build_fold(&l->b, symbol->part[k], OP_ADD, amount.part[k]);
        symbol->part[k]->assigned_so_far = range_any();
    }
    if (symbol->type.kind != KIND_COLOUR) return;
    Value plain = value_as(l, value_number(build_int(&l->b, 0)), KIND_COLOUR, symbol->type.real);
    for (int k = PART_ALPHA; k < COLOUR_PARTS; k++) lower_set(l, symbol->part[k], plain.part[k]);
}

static Value combine(Lowerer *l, Operator op, Value old, Value amount, Span span) {
    if (old.type.kind != KIND_TUPLE) return value_binary(l, op, old, amount, span);
    if (amount.type.kind != KIND_NUMBER) amount = spread(l, amount, old.count, span);
    Value tuple = value_tuple(l, KIND_TUPLE, old.count);
    for (int k = 0; k < old.count; k++)
        tuple.items[k] = value_binary(l, op, old.items[k],
                                      amount.type.kind == KIND_TUPLE ? amount.items[k] : amount, span);
    return tuple;
}

static bool fold_tuple(Lowerer *l, const Lvalue *places, const Expr *expr) {
    int count = expr->left->items.count;
    for (int k = 0; k < count; k++) {
        if (!can_fold(l, &places[k], expr)) return false;
        for (int n = 0; n < k; n++)
            if (places[n].symbol == places[k].symbol) return false;
    }
    Value amount = lower_expr(l, expr->right);
    if (amount.type.kind != KIND_NUMBER) amount = spread(l, amount, count, expr->span);
    for (int k = 0; k < count; k++)
        fold(l, &places[k], expr, amount.type.kind == KIND_TUPLE ? amount.items[k] : amount);
    return true;
}

static Value assign_tuple(Lowerer *l, const Expr *expr, bool used) {
    const Lvalue *places = find_places(l, expr->left);
    if (!used && fold_tuple(l, places, expr)) return no_value;
    Value old = value_tuple(l, KIND_TUPLE, expr->left->items.count);
    for (int k = 0; k < old.count && expr->op != OPERATOR_NONE; k++) old.items[k] = read_place(l, &places[k]);
    Value value = lower_expr(l, expr->right);
    if (expr->op != OPERATOR_NONE) value = combine(l, expr->op, old, value, expr->span);
    store_tuple(l, expr->left, places, value);
    return expr->postfix ? old : value;
}

Value lower_assign(Lowerer *l, const Expr *expr, bool used) {
    const Expr *target = expr->left;
    if (target->kind == EXPR_TUPLE) return assign_tuple(l, expr, used);
    if (target->kind == EXPR_FIELD &&
        (strcmp(target->name, "border") == 0 || strcmp(target->name, "end") == 0))
        return set_property(l, expr, target->name[0] == 'b');
    if (target->kind == EXPR_FIELD && property_is_settable(target->name)) return set_tag(l, expr);
    Lvalue place = find_place(l, target);
    if (!used && can_fold(l, &place, expr)) {
        fold(l, &place, expr, lower_expr(l, expr->right));
        return no_value;
    }
    bool compound = expr->op != OPERATOR_NONE;
    if (compound && place.rank && place.symbol && target->kind != EXPR_OFFSET)
        warn_of_indexing(l, place.symbol, false, target->span);
    Value *operands = ARENA_ARRAY(l->arena, Value, 2);
    if (compound) operands[0] = read_place(l, &place);
    whole_protect(l, operands, expr->right);
    if (expr->postfix && used) operands[0] = value_detach(l, operands[0], expr->span);
    Value value = operands[1] = lower_operand(l, expr->right);
    if (compound && operands[0].type.kind == KIND_TUPLE)
        value = combine(l, expr->op, operands[0], value, expr->span);
    else if (compound)
        value = operands_combine(l, expr, operands);
    if (used && value.pending) value = whole_compute(l, &value);
    write_place(l, &place, value);
    if (expr->postfix) return operands[0];
    // As in C, the result is what the target now holds. An image's pixel cannot be read back.
    return used && place.symbol && !place.rank && value.type.kind != KIND_NONE ? read_place(l, &place)
                                                                               : value;
}
