#include "lang/lower/values/operators.h"

#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

Instr *sum_of_products(Lowerer *l, Instr *const *a, int step, Instr *const *b, int count) {
    Instr *sum = number_op(l, OP_MUL, *a, *b);
    for (int k = 1; k < count; k++) sum = number_op(l, OP_ADD, sum, number_op(l, OP_MUL, *(a += step), b[k]));
    return sum;
}

// One is a matrix, and neither is a number.
static Value matrix_product(Lowerer *l, Value a, Value b, Span span) {
    int size = a.type.kind == KIND_COLOUR ? 3 : a.type.rows;
    if (size != (b.type.kind == KIND_COLOUR ? 3 : b.type.rows))
        return lower_error(l, span, "%s cannot be multiplied by %s", type_phrase(l, a.type),
                           type_phrase(l, b.type));
    // A vector on the left is one row, and on the right one column.
    int rows = type_components(a.type) / size, columns = type_components(b.type) / size;
    Instr *components[MOST_PARTS];
    for (int k = 0; k < rows * columns; k++)
        components[k] =
            sum_of_products(l, &a.part[k % rows], rows, &b.part[(ptrdiff_t)k / rows * size], size);
    return value_of_components(l, vector_type(size, rows == columns ? size : 1), components);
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
        return lower_error(l, span,
                           "a string cannot be compared with %s; a constant is written without quotes",
                           kind_phrase((a.type.kind == KIND_STRING ? b : a).type.kind));
    if (!value_has_components(a) || !value_has_components(b))
        return lower_error(l, span, "'%s' works on numbers and colours, not on %s", spelling,
                           kind_phrase((value_has_components(a) ? b : a).type.kind));
    if (a.type.kind == KIND_NUMBER && b.type.kind == KIND_NUMBER)
        return value_number(build_binary(&l->b, op, a.part[0], b.part[0]));
    if (op == OPERATOR_MUL && a.type.kind != KIND_NUMBER && b.type.kind != KIND_NUMBER &&
        (a.type.columns > 1 || b.type.columns > 1))
        return matrix_product(l, a, b, span);
    Type type = values_agree(l, spelling, (Value[]){a, b}, 2, span);
    if (type.kind == KIND_NONE) return no_value;
    if (op >= OPERATOR_LT && op <= OPERATOR_GE)
        return lower_error(l, span,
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
