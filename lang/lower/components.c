// Values of several components. A number fits where any other is wanted, and a colour where a vec3 is.
#include "lang/lower/components.h"

#include "lang/lower/faults.h"
#include "lang/lower/lists.h"
#include "lang/lower/numbers.h"
#include "lang/lower/symbols.h"
#include "lang/lower/values.h"

int type_components(Type type) {
    return type.kind == KIND_COLOUR ? 3 : type.rows ? type.rows * type.columns : 1;
}

Type vector_type(int rows, int columns) {
    if (rows == 1) return (Type){.kind = KIND_NUMBER, .real = true};
    return (Type){.kind = KIND_VECTOR, .real = true, .rows = rows, .columns = columns};
}

Type type_of_element(Type whole) {
    if (whole.kind == KIND_IMAGE || whole.coloured) return (Type){.kind = KIND_COLOUR, .real = whole.real};
    return whole.rows ? vector_type(whole.rows, 1)
                      : (Type){.kind = KIND_NUMBER, .real = whole.real, .wide = whole.real && whole.wide};
}

Type array_type(Type element, int rank) {
    int rows = element.kind == KIND_NUMBER ? 0 : type_components(element);
    return (Type){.kind = KIND_ARRAY,
                  .real = element.real,
                  .wide = element.wide,
                  .coloured = element.kind == KIND_COLOUR,
                  .rank = rank,
                  .rows = rows,
                  .columns = rows > 0};
}

const char *type_phrase(Lowerer *l, Type type) {
    if (type.kind == KIND_VECTOR)
        return arena_format(l->arena, "a %s%d", type.columns > 1 ? "mat" : "vec", type.rows);
    if (type.holds)
        return arena_format(l->arena, "a list, each element of which is %s",
                            type_phrase(l, list_element_type(type)));
    if (type.kind != KIND_ARRAY || !type.rows) return kind_phrase(type.kind);
    return type.coloured ? "an array of colours" : arena_format(l->arena, "an array of vec%d", type.rows);
}

bool type_fits(Type from, Type to) {
    if (from.kind == KIND_ARRAY && to.kind == KIND_ARRAY) return !from.rows || from.rows == to.rows;
    if (from.kind == KIND_LIST && to.kind == KIND_LIST)
        return !from.holds || type_fits(list_element_type(from), list_element_type(to));
    if (from.table != to.table) return false;
    if (to.kind == KIND_VECTOR && from.kind == KIND_COLOUR) return type_components(to) == 3;
    if (from.kind == KIND_NUMBER) return to.kind <= KIND_VECTOR;
    return from.kind == to.kind && from.rows == to.rows && from.columns == to.columns;
}

bool value_has_components(Value value) {
    return value.type.kind >= KIND_NUMBER && value.type.kind <= KIND_VECTOR;
}

bool value_expect_components(Lowerer *l, Value value, Span span) {
    return value_has_components(value) || value_expect_numeric(l, value, span);
}

bool value_expect_cell(Lowerer *l, Value value, Span span) {
    return (value_has_components(value) && value.type.columns <= 1) ||
           value_expect(l, value, KIND_NUMBER, span);
}

Instr *value_component(const Value *value, int k) {
    return value->part[value->type.kind == KIND_NUMBER ? 0 : k];
}

Value value_of_components(Lowerer *l, Type like, Instr *const *components) {
    if (like.kind == KIND_NUMBER) return value_number(components[0]);
    if (like.kind == KIND_COLOUR) return value_colour(l, components[0], components[1], components[2]);
    Value vector = {.type = vector_type(like.rows, like.columns)};
    for (int k = 0; k < type_components(like); k++) vector.part[k] = as_float(l, components[k]);
    return vector;
}

Value value_convert(Lowerer *l, Value value, Type type) {
    if (type.kind == KIND_NUMBER) return value_number(build_as(&l->b, type_scalar(type), value.part[0]));
    if (type.kind != KIND_VECTOR) return value_as(l, value, type.kind, type.real);
    Value vector = {.type = vector_type(type.rows, type.columns)};
    for (int k = 0; k < type_components(type); k++) vector.part[k] = as_float(l, value_component(&value, k));
    return vector;
}

Value value_for_pixel(Lowerer *l, Value value) {
    if (value.type.kind != KIND_VECTOR || value.type.columns > 1 || value.type.rows < 3) return value;
    Value colour = value_colour(l, value.part[0], value.part[1], value.part[2]);
    if (value.type.rows == 3) return colour;
    colour.part[PART_ALPHA] = value.part[PART_ALPHA];
    colour.part[PART_CARRIES] = build_int(&l->b, CARRIES_ASSIGNED);
    colour.type.alpha = true;
    return colour;
}

Type values_agree(Lowerer *l, const char *name, const Value *values, int count, Span span) {
    Type type = no_value.type;
    for (int k = 0; k < count; k++) {
        if (!value_expect_components(l, values[k], span)) return no_value.type;
        type = type_join(type, values[k].type);
    }
    for (int k = 0; k < count; k++)
        if (!type_fits(values[k].type, type))
            return lower_fault(l, span, "'%s' is given %s and %s, which differ in their components", name,
                               type_phrase(l, type), type_phrase(l, values[k].type))
                .type;
    return type;
}
