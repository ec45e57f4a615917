#include "lang/lower/values.h"

#include "lang/lower/components.h"
#include "lang/lower/faults.h"
#include "lang/lower/geometry.h"
#include "lang/lower/numbers.h"
#include "lang/syntax/parser.h"

const Value no_value = {.type.kind = KIND_NONE};

const char *kind_phrase(Kind kind) {
    static const char *const phrases[] = {"an error", "a number", "a colour", "a vector", "an image",
                                          "an array", "a stream", "a box",    "a list",   "a table",
                                          "a string", "a tuple",  "a point",  "a size",   "nothing"};
    return phrases[kind];
}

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

Value value_list(Lowerer *l, Kind kind, int count) {
    return (Value){.type.kind = kind, .items = ARENA_ARRAY(l->arena, Value, count), .count = count};
}

bool value_is_numeric(Value value) {
    return value.type.kind == KIND_NUMBER || value.type.kind == KIND_COLOUR;
}

static bool refuse(Lowerer *l, Value value, const char *wanted, Span span) {
    Kind kind = value.type.kind;
    const char *hint = kind == KIND_COLOUR ? "; take one channel, such as .R or .Y" : "";
    if (kind != KIND_NONE)
        lower_fault(l, span, "expected %s here, but this is %s%s", wanted, type_phrase(l, value.type), hint);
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

Value value_binary(Lowerer *l, Operator op, Value a, Value b, Span span) {
    if (a.type.kind == KIND_NONE || b.type.kind == KIND_NONE) return no_value;
    const char *spelling = operator_spelling(op);
    if (a.type.kind == KIND_STRING && b.type.kind == KIND_STRING &&
        (op == OPERATOR_EQ || op == OPERATOR_NE)) {
        Instr *same = build_op2(&l->b, OP_SAME, a.part[0], b.part[0]);
        return value_number(op == OPERATOR_EQ ? same : build_unary(&l->b, OPERATOR_NOT, same));
    }
    if ((op == OPERATOR_EQ || op == OPERATOR_NE) &&
        (a.type.kind == KIND_STRING || b.type.kind == KIND_STRING))
        return lower_fault(l, span,
                           "a string cannot be compared with %s; a constant is written without quotes",
                           kind_phrase((a.type.kind == KIND_STRING ? b : a).type.kind));
    if (!value_has_components(a) || !value_has_components(b))
        return lower_fault(l, span, "'%s' works on numbers and colours, not on %s", spelling,
                           kind_phrase((value_has_components(a) ? b : a).type.kind));
    if (a.type.kind == KIND_NUMBER && b.type.kind == KIND_NUMBER)
        return value_number(build_binary(&l->b, op, a.part[0], b.part[0]));
    if (op == OPERATOR_MUL && a.type.kind != KIND_NUMBER && b.type.kind != KIND_NUMBER &&
        (a.type.columns > 1 || b.type.columns > 1))
        return geometry_product(l, a, b, span);
    Type type = values_agree(l, spelling, (Value[]){a, b}, 2, span);
    if (type.kind == KIND_NONE) return no_value;
    if (op >= OPERATOR_LT && op <= OPERATOR_GE)
        return lower_fault(l, span,
                           type.kind == KIND_COLOUR
                               ? "colours have no order for '%s'; compare one channel, such as .Y or .V"
                               : "vectors have no order for '%s'; compare one component, or use step()",
                           spelling);
    Instr *part[MOST_PARTS] = {build_binary(&l->b, op, a.part[0], b.part[0])};
    for (int k = 1; k < type_components(type); k++)
        part[k] = build_binary(&l->b, op, value_component(&a, k), value_component(&b, k));
    if (op != OPERATOR_EQ && op != OPERATOR_NE) return value_of_components(l, type, part);
    for (int k = 1; k < type_components(type); k++)
        part[0] = build_op2(&l->b, op == OPERATOR_EQ ? OP_AND : OP_OR, part[0], part[k]);
    return value_number(part[0]);
}

Value value_unary(Lowerer *l, Operator op, Value a, Span span) {
    if (op == OPERATOR_NOT && !value_expect(l, a, KIND_NUMBER, span))
        return value_number(build_int(&l->b, 1));
    if (!value_expect_components(l, a, span)) return no_value;
    for (int k = 0; k < type_components(a.type); k++) a.part[k] = build_unary(&l->b, op, a.part[k]);
    return value_of_components(l, a.type, a.part);
}

void lower_fail_unless(Lowerer *l, Instr *condition, Span span, int count, Instr *const *message) {
    if (ir_is_int(condition, 1)) return;
    Builder failing = builder_in(&l->b, build_if(&l->b, condition)->other);
    failing.span = span;
    build_instr(&failing, OP_FAIL, TYPE_VOID, count, message);
}
