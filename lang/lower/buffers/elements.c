#include "lang/lower/buffers/elements.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/buffers/planes.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

static Instr *inside(Lowerer *l, Symbol *symbol, int rank, Instr *const *at) {
    Instr *all = NULL;
    for (int d = 0; d < symbol_rank(symbol); d++) {
        Instr *index = d < rank ? at[d] : build_int(&l->b, 0);
        Instr *one = build_op2(&l->b, OP_INSIDE, index, build_get(&l->b, symbol->size[d]));
        all = all ? build_op2(&l->b, OP_AND, all, one) : one;
    }
    return all;
}

static void check_bounds(Lowerer *l, Symbol *array, int rank, Instr *const *at, Instr *allowed, Span span) {
    if (!lower_checks_bounds(l) || array->type.kind != KIND_ARRAY) return;
    Instr *message[17];
    int count = 0;
    for (int d = 0; d < 2 * rank; d++) {
        const char *between = d == 0 ? "index ["
                              : d == rank
                                  ? arena_format(l->arena, "] is outside '%s', whose size is [", array->name)
                                  : ", ";
        message[count++] = build_string(&l->b, between);
        message[count++] = d < rank ? at[d] : build_get(&l->b, array->size[d - rank]);
    }
    message[count++] = build_string(&l->b, "]");
    lower_fail_unless(l, allowed, span, count, message);
}

static Instr *load(Lowerer *l, Symbol *symbol, int plane, Instr *guard, int rank, Instr *const *at,
                   unsigned flags) {
    Instr *value = build_load(&l->b, symbol->plane[plane], guard, rank, at);
    bool snapshot = symbol->type.kind == KIND_IMAGE || symbol->image || lower_is_walked(l, symbol);
    value->flags = flags | (snapshot ? FLAG_SNAPSHOT : 0);
    return build_loaded_form(&l->b, value, symbol->plane[plane]);
}

static bool is_alpha(const Symbol *symbol, int plane) {
    return symbol->type.kind == KIND_IMAGE && plane == PART_ALPHA;
}

static Value element_of(Lowerer *l, const Symbol *image, Instr *const *part) {
    if (image->type.kind == KIND_ARRAY) return value_of_components(l, type_of_element(image->type), part);
    Value pixel = value_colour(l, part[0], part[1], part[2]);
    if (image->type.alpha) pixel.part[PART_ALPHA] = part[PART_ALPHA];
    pixel.part[PART_CARRIES] = build_int(&l->b, CARRIES_READ);
    pixel.type.alpha = image->type.alpha;
    return pixel;
}

// Loads each plane of `from` by the border rule of `symbol`.
static void load_with_border(Lowerer *l, Symbol *symbol, Symbol *from, int rank, Instr *const *at,
                             Instr **part) {
    Instr *border = symbol->border ? build_get(&l->b, symbol->border) : build_int(&l->b, BORDER_CLAMP);
    Instr *moved[4], *shown = NULL;
    for (int d = 0; d < rank; d++)
        moved[d] = build_op3(&l->b, OP_EDGE, at[d], build_get(&l->b, from->size[d]), border);
    if (symbol->border) {
        Instr *repeats = build_op2(&l->b, OP_NE, border, build_int(&l->b, BORDER_CONSTANT));
        shown = build_op2(&l->b, OP_OR, repeats, inside(l, from, rank, at));
    }
    for (int k = 0; k < 4 && from->plane[k]; k++) {
        part[k] = load(l, from, k, NULL, rank, moved, FLAG_SAFE);
        if (!shown) continue;
        Instr *beyond = is_alpha(from, k)
                            ? build_int(&l->b, 255)
                            : build_get(&l->b, symbol->part[from->type.kind == KIND_IMAGE ? k : 0]);
        part[k] = build_op3(&l->b, OP_SELECT, shown, part[k], build_as(&l->b, part[k]->type, beyond));
    }
}

Value pixel_read(Lowerer *l, Symbol *symbol, Symbol *from, Instr *const *at) {
    Instr *part[4] = {0};
    load_with_border(l, symbol, from, 2, at, part);
    return element_of(l, from, part);
}

static void load_element(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Instr **part, Span span) {
    if (symbol->type.kind == KIND_IMAGE || symbol->border) {
        load_with_border(l, symbol, symbol, rank, at, part);
        return;
    }
    Instr *guard = inside(l, symbol, rank, at);
    if (span.source) check_bounds(l, symbol, rank, at, guard, span);
    for (int k = 0; k < 4 && symbol->plane[k]; k++) part[k] = load(l, symbol, k, guard, rank, at, FLAG_SAFE);
}

Value element_read(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Span span) {
    if (symbol->type.kind == KIND_LIST) return list_read(l, symbol, at[0], span);
    Instr *part[4] = {0};
    load_element(l, symbol, symbol->type.kind == KIND_IMAGE ? 2 : rank, at, part, span);
    return element_of(l, symbol, part);
}

// Widens the symbol for the value, and gives the value the kind of its elements.
static bool prepare_store(Lowerer *l, Symbol *symbol, Value *value, unsigned planes, Span span) {
    Type type = symbol->type;
    symbol->written = true;
    if (value->type.kind == KIND_NONE) symbol_mark_unknown(l, symbol);
    if (symbol->image) {
        plane_note_store(l, symbol);
        return value_expect(l, *value, KIND_NUMBER, span);
    }
    if (type.kind == KIND_ARRAY) {
        if (!value_expect_cell(l, *value, span)) return false;
        type = type_with_dtype(type_join(type, array_type(value->type, type.rank)), type.dtype);
        Type element = type_of_element(type);
        if (!type_fits(value->type, element)) {
            lower_error(l, span, "'%s' is %s, so it cannot store %s", symbol->name, type_phrase(l, type),
                        type_phrase(l, value->type));
            return false;
        }
        element.real |= value->type.real;
        if (type.rows) *value = value_convert(l, *value, element);
    } else {
        *value = value_for_pixel(l, *value);
        if (!value_expect_numeric(l, *value, span)) return false;
        *value = value_as(l, *value, KIND_COLOUR, false);
        type.alpha |= value->type.alpha && planes & PLANES_ALPHA;
        if (planes & PLANES_RGB) yuv_note_store(l, symbol, false);
    }
    symbol_widen(l, symbol, type);
    return true;
}

static bool stores_plane(const Symbol *symbol, Value value, unsigned planes, int k) {
    return symbol->plane[k] && planes >> k & 1 &&
           !(is_alpha(symbol, k) && ir_is_int(value.part[PART_CARRIES], 0));
}

void element_write(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Value value, unsigned planes,
                   Op fold, Span span) {
    if (!prepare_store(l, symbol, &value, planes, span)) return;
    Instr *guard = inside(l, symbol, rank, at);
    check_bounds(l, symbol, rank, at, guard, span);
    for (int k = 0; k < 4; k++) {
        if (!stores_plane(symbol, value, planes, k)) continue;
        if (is_alpha(symbol, k))
            guard =
                build_op2(&l->b, OP_AND, guard, value_truth(l, value_number(value.part[PART_CARRIES]), span));
        const Var *plane = symbol->plane[k];
        Instr *form = plane->cell == CELL_INT ? as_int(l, value.part[k])
                                              : yuv_stored_form(l, symbol, value.part[k], plane);
        Instr *store = build_store(&l->b, symbol->plane[k], guard, rank, at, form);
        if (fold == OP_CONST) continue;
        store->op = OP_UPDATE;
        store->fold = fold;
    }
}

static Value load_walked(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, unsigned flags) {
    Instr *part[4] = {0};
    for (int k = 0; k < 4 && symbol->plane[k]; k++) part[k] = load(l, symbol, k, NULL, rank, at, flags);
    return element_of(l, symbol, part);
}

Value element_covered(Lowerer *l, Symbol *symbol, int rank, Instr *const *at) {
    return load_walked(l, symbol, rank, at, FLAG_COVERS);
}

void unit_load(Lowerer *l, Unit *unit) {
    Value value = load_walked(l, unit->container, unit->rank, unit->at, unit->covers ? FLAG_COVERS : 0);
    symbol_assign(l, unit->cache, value, l->b.span);
}

void unit_write(Lowerer *l, Unit *unit, Value value, unsigned planes, Span span) {
    Symbol *container = unit->container, *cache = unit->cache;
    if (unit->borrowed)
        lower_error(l, span, "this stores into the caller's image through a box; call it as 'box > %s > box'",
                    l->call->function->name);
    if (!prepare_store(l, container, &value, planes, span)) return;
    Type element = type_of_element(container->type);
    element.alpha = container->type.alpha;
    symbol_widen(l, cache, element);
    for (int k = 0; k < 4; k++) {
        if (!stores_plane(container, value, planes, k)) continue;
        Instr *form = yuv_stored_form(l, container, value.part[k], container->plane[k]);
        if (is_alpha(container, k))
            form =
                build_op3(&l->b, OP_SELECT, value.part[PART_CARRIES], form, build_get(&l->b, cache->part[k]));
        lower_set(l, cache->part[k], build_as(&l->b, cache->part[k]->type, form));
        build_store(&l->b, container->plane[k], NULL, unit->rank, unit->at, form);
        unit->stores[k]++;
    }
}

static Instr *between(Lowerer *l, Instr *a, Instr *b, Instr *fraction) {
    return number_op(l, OP_ADD, a, number_op(l, OP_MUL, number_op(l, OP_SUB, b, a), fraction));
}

Value image_sample(Lowerer *l, Symbol *image, Instr *x, Instr *y) {
    // Past this, floats have no fractions; the bound keeps the positions in 32 bits and removes NaN.
    const float far = 1 << 30;
    Instr *fraction[2], *side[2][2], *position[2] = {as_float(l, x), NULL};
    position[1] = as_float(l, y);
    for (int d = 0; d < 2; d++) {
        Instr *near = number_op(l, OP_MAX, build_float(&l->b, -far), position[d]);
        near = number_op(l, OP_MIN, near, build_float(&l->b, far));
        Instr *floored = build_op1(&l->b, OP_FLOOR, near);
        fraction[d] = number_op(l, OP_SUB, near, floored);
        side[d][0] = as_int(l, floored);
        side[d][1] = number_op(l, OP_ADD, side[d][0], build_int(&l->b, 1));
    }
    Instr *corner[4][4] = {{0}}, *part[4] = {0};
    for (int n = 0; n < 4; n++)
        load_element(l, image, 2, (Instr *[]){side[0][n % 2], side[1][n / 2]}, corner[n], (Span){0});
    for (int k = 0; k < 4 && image->plane[k]; k++) {
        Instr *upper = between(l, corner[0][k], corner[1][k], fraction[0]);
        part[k] = between(l, upper, between(l, corner[2][k], corner[3][k], fraction[0]), fraction[1]);
    }
    return element_of(l, image, part);
}
