// Swizzles and indexes of vectors and matrices, to read and to assign. Either becomes the places of the
// chosen components, so in `m[i].yx` of a mat2 they are 2 * i + 1 and 2 * i. A place outside the value is -1.
#include "lang/lower/selections.h"

#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

int swizzle_parse(const char *name, const char *letters, int *places) {
    size_t length = strlen(name);
    if (length > 4 || strspn(name, letters) != length) return 0;
    for (size_t k = 0; k < length; k++) places[k] = (int)(strchr(letters, name[k]) - letters);
    return (int)length;
}

VectorSelection selection_all(Lowerer *l, Type type) {
    VectorSelection all = {.type = type};
    for (int k = 0; k < type_components(type); k++) all.place[k] = build_int(&l->b, k);
    return all;
}

static int parse_any(const char *name, int *places) {
    static const char *const alphabets[] = {"xyzw", "rgba", "stpq"};
    int count = 0;
    for (int k = 0; k < COUNT_OF(alphabets) && !count; k++) count = swizzle_parse(name, alphabets[k], places);
    return count;
}

bool is_swizzle(const char *name) {
    int places[4];
    return parse_any(name, places);
}

bool selection_swizzle(Lowerer *l, VectorSelection *selection, const char *name, Span span) {
    const VectorSelection old = *selection;
    int places[4], count = parse_any(name, places);
    bool known = count && old.type.kind == KIND_VECTOR && old.type.columns == 1;
    for (int k = 0; k < count && known; k++) {
        known = places[k] < old.type.rows;
        selection->place[k] = old.place[places[k]];
        for (int n = 0; n < k; n++) selection->repeats |= places[n] == places[k];
    }
    if (!known) lower_error(l, span, "%s has no field '%s'", type_phrase(l, old.type), name);
    selection->type = vector_type(count, 1);
    return known;
}

// Of `count` choices that are `step` apart.
static Instr *choose(Lowerer *l, Instr *const *choices, int count, int step, Instr *index, Instr *otherwise) {
    for (int k = 0; k < count; k++, choices += step)
        otherwise =
            build_op3(&l->b, OP_SELECT, number_op(l, OP_EQ, index, build_int(&l->b, k)), *choices, otherwise);
    return otherwise;
}

bool selection_index(Lowerer *l, VectorSelection *selection, const Expr *expr) {
    const VectorSelection old = *selection;
    const char *phrase = type_phrase(l, old.type);
    if (expr->items.count != 1) {
        lower_error(l, expr->span, "%s takes one index%s", phrase,
                    old.type.columns > 1 ? "; write m[column][row]" : "");
        return false;
    }
    Instr *index = lower_index(l, expr->items.items[0]);
    Instr *inside = build_op2(&l->b, OP_INSIDE, index, build_int(&l->b, old.type.rows));
    const char *outside = arena_format(l->arena, " is outside %s", phrase);
    if (index->op == OP_CONST && ir_is_int(inside, 0))
        lower_error(l, expr->span, "index %lld%s", (long long)index->imm.i, outside);
    if (lower_checks_bounds(l))
        lower_fail_unless(l, inside, expr->span, 3,
                          (Instr *[]){build_string(&l->b, "index "), index, build_string(&l->b, outside)});
    int count = old.type.columns;
    for (int k = 0; k < count; k++)
        selection->place[k] = choose(l, old.place + k, old.type.rows, count, index, build_int(&l->b, -1));
    selection->type = vector_type(count, 1);
    return true;
}

Value selection_read(Lowerer *l, const VectorSelection *selection, Value vector) {
    Instr *components[MOST_PARTS] = {0};
    for (int k = 0; k < type_components(selection->type); k++)
        components[k] = choose(l, vector.part, type_components(vector.type), 1, selection->place[k],
                               build_float(&l->b, 0));
    return value_of_components(l, selection->type, components);
}

unsigned selection_write(Lowerer *l, const VectorSelection *selection, Value *vector, Value value,
                         Span span) {
    if (value.type.kind == KIND_NONE) return 0;
    if (selection->repeats || !type_fits(value.type, selection->type)) {
        if (selection->repeats)
            lower_error(l, span, "a swizzle that names a component twice cannot be assigned");
        else
            lower_error(l, span, "this is %s, so it cannot be given %s", type_phrase(l, selection->type),
                        type_phrase(l, value.type));
        return 0;
    }
    unsigned changed = 0;
    for (int k = 0; k < type_components(selection->type); k++)
        for (int n = 0; n < type_components(vector->type); n++) {
            Instr *here = number_op(l, OP_EQ, selection->place[k], build_int(&l->b, n));
            if (ir_is_int(here, 0)) continue;
            vector->part[n] =
                build_op3(&l->b, OP_SELECT, here, as_float(l, value_component(&value, k)), vector->part[n]);
            changed |= 1U << n;
        }
    return changed;
}
