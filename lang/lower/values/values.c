#include "lang/lower/values/values.h"

#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"

Value value_number(Instr *number) {
    return (Value){
        .type = {.kind = KIND_NUMBER, .real = number->type != TYPE_INT, .wide = number->type == TYPE_DOUBLE},
        .part = {number}};
}

Value value_colour(Lowerer *l, Instr *red, Instr *green, Instr *blue) {
    Value colour = {.type.kind = KIND_COLOUR,
                    .part = {red, green, blue, build_int(&l->b, 255), build_int(&l->b, CARRIES_NOTHING)}};
    bool real = red->type != TYPE_INT || green->type != TYPE_INT || blue->type != TYPE_INT;
    return value_as(l, colour, KIND_COLOUR, real);
}

Value value_tuple(Lowerer *l, Kind kind, int count) {
    return (Value){.type.kind = kind, .items = ARENA_ARRAY(l->arena, Value, count), .count = count};
}

bool value_is_numeric(Value value) {
    return value.type.kind == KIND_NUMBER || value.type.kind == KIND_COLOUR;
}

static bool refuse(Lowerer *l, Value value, const char *wanted, Span span) {
    Kind kind = value.type.kind;
    const char *hint = kind == KIND_COLOUR ? "; take one channel, such as .R or .Y" : "";
    if (kind != KIND_NONE)
        lower_error(l, span, "expected %s here, but this is %s%s", wanted, type_phrase(l, value.type), hint);
    return false;
}

bool value_expect(Lowerer *l, Value value, Kind kind, Span span) {
    return value.type.kind == kind || refuse(l, value, kind_phrase(kind), span);
}

bool value_expect_numeric(Lowerer *l, Value value, Span span) {
    return value_is_numeric(value) || refuse(l, value, "a number or a colour", span);
}

Instr *as_float(Lowerer *l, Instr *number) {
    return build_as_float(&l->b, number);
}

Instr *as_int(Lowerer *l, Instr *number) {
    return build_as_int(&l->b, number);
}

Value value_as(Lowerer *l, Value value, Kind kind, bool real) {
    if (kind == KIND_COLOUR && value.type.kind == KIND_NUMBER) {
        Instr *grey = real ? as_float(l, value.part[0]) : value.part[0];
        return value_colour(l, grey, grey, grey);
    }
    for (int k = 0; real && k < (kind == KIND_COLOUR ? 4 : 1); k++)
        value.part[k] = as_float(l, value.part[k]);
    value.type.real |= real;
    return value;
}

Instr *value_index(Lowerer *l, Value value, Span span) {
    return value_expect(l, value, KIND_NUMBER, span) ? as_int(l, value.part[0]) : build_int(&l->b, 1);
}

Instr *value_truth(Lowerer *l, Value value, Span span) {
    return value_expect(l, value, KIND_NUMBER, span) ? build_truth(&l->b, value.part[0])
                                                     : build_int(&l->b, 0);
}

Instr *number_op(Lowerer *l, Op op, Instr *a, Instr *b) {
    return build_promoted(&l->b, op, a, b);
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
            return lower_error(l, span, "'%s' is given %s and %s, which differ in their components", name,
                               type_phrase(l, type), type_phrase(l, values[k].type))
                .type;
    return type;
}

bool annotation_describes(Annotation annotation, Kind kind) {
    static const Kind kinds[] = {
        [ANNOTATION_PIXEL] = KIND_COLOUR,  [ANNOTATION_BOX] = KIND_BOX,     [ANNOTATION_IMAGE] = KIND_IMAGE,
        [ANNOTATION_STREAM] = KIND_STREAM, [ANNOTATION_ARRAY] = KIND_ARRAY, [ANNOTATION_CELL] = KIND_NUMBER,
        [ANNOTATION_LIST] = KIND_LIST,     [ANNOTATION_TABLE] = KIND_TABLE};
    return annotation == ANNOTATION_NONE || kind == KIND_NONE || kind == kinds[annotation] ||
           (annotation == ANNOTATION_CELL && kind == KIND_VECTOR);
}

bool lower_check_annotation(Lowerer *l, Annotation annotation, const char *name, Value value, Span span) {
    Kind kind = value.type.kind;
    if (annotation_describes(annotation, kind) || (annotation == ANNOTATION_PIXEL && kind == KIND_NUMBER))
        return true;
    lower_error(l, span, "'%s' is declared (%s), but is given %s%s", name, annotation_spelling(annotation),
                kind_phrase(kind),
                annotation == ANNOTATION_IMAGE && kind == KIND_STREAM
                    ? "; walk its frames with (image)frame@video { ... }"
                : annotation == ANNOTATION_STREAM && kind == KIND_IMAGE
                    ? "; to take a whole clip, declare main's input (stream)"
                    : "");
    return false;
}
