#include "lang/lower/values/numbers.h"

#include "lang/ir/apply.h"

Instr *build_as_float(Builder *b, Instr *number) {
    return number->type == TYPE_FLOAT ? number : build_op1(b, OP_TO_FLOAT, number);
}

Instr *build_as_int(Builder *b, Instr *number) {
    return number->type == TYPE_INT ? number : build_op1(b, OP_TO_INT, number);
}

Instr *build_as(Builder *b, IrType type, Instr *number) {
    if (type != TYPE_DOUBLE) return (type == TYPE_INT ? build_as_int : build_as_float)(b, number);
    if (number->op == OP_CONST && number->precise) return number->precise;
    return number->type == TYPE_DOUBLE ? number : build_op1(b, OP_TO_DOUBLE, number);
}

Instr *build_as_real(Builder *b, Instr *number) {
    return number->type == TYPE_INT ? build_as_float(b, number) : number;
}

Instr *build_literal(Builder *b, float value, double precise) {
    Instr *literal = build_float(b, value);
    literal->precise = build_constant(b, TYPE_DOUBLE, scalar_double(precise));
    return literal;
}

Instr *build_promoted(Builder *b, Op op, Instr *left, Instr *right) {
    IrType type = left->type > right->type ? left->type : right->type;
    left = build_as(b, type, left);
    return build_op2(b, op, left, build_as(b, type, right));
}

Instr *build_truth(Builder *b, Instr *number) {
    return build_promoted(b, OP_NE, number, build_int(b, 0));
}

Instr *build_binary(Builder *b, Operator op, Instr *left, Instr *right) {
    static const Op ops[] = {
        [OPERATOR_BIT_OR] = OP_OR, [OPERATOR_BIT_XOR] = OP_XOR, [OPERATOR_BIT_AND] = OP_AND,
        [OPERATOR_EQ] = OP_EQ,     [OPERATOR_NE] = OP_NE,       [OPERATOR_LT] = OP_LT,
        [OPERATOR_LE] = OP_LE,     [OPERATOR_GT] = OP_LT,       [OPERATOR_GE] = OP_LE,
        [OPERATOR_SHL] = OP_SHL,   [OPERATOR_SHR] = OP_SHR,     [OPERATOR_ADD] = OP_ADD,
        [OPERATOR_SUB] = OP_SUB,   [OPERATOR_MUL] = OP_MUL,     [OPERATOR_DIV] = OP_DIV,
        [OPERATOR_MOD] = OP_MOD};
    if (ops[op] >= OP_AND && ops[op] <= OP_SHR) {
        left = build_as_int(b, left);
        right = build_as_int(b, right);
    }
    bool swapped = op == OPERATOR_GT || op == OPERATOR_GE;
    return build_promoted(b, ops[op], swapped ? right : left, swapped ? left : right);
}

Instr *build_unary(Builder *b, Operator op, Instr *number) {
    if (op == OPERATOR_ADD) return number;
    if (op == OPERATOR_NOT) return build_op2(b, OP_XOR, build_truth(b, number), build_int(b, 1));
    if (op == OPERATOR_BIT_NOT) return build_binary(b, OPERATOR_BIT_XOR, number, build_int(b, -1));
    if (number->op == OP_CONST && number->precise)
        return build_literal(b, -number->imm.f, -number->precise->imm.d);
    return number->type != TYPE_INT ? build_op1(b, OP_NEGATE, number)
                                    : build_op2(b, OP_SUB, build_int(b, 0), number);
}

Instr *build_loaded_form(Builder *b, Instr *load, const Var *buffer) {
    if (!buffer->narrow) return load;
    Instr *bias = build_int(b, buffer->narrow == DTYPE_INT16 ? -INT16_MIN : 0);
    Instr *mask = build_int(b, buffer->narrow == DTYPE_UINT8 ? UINT8_MAX : UINT16_MAX);
    return build_op2(b, OP_SUB, build_op2(b, OP_AND, build_op2(b, OP_ADD, load, bias), mask), bias);
}

Instr *build_cell_form(Builder *b, Instr *number, CellType cell) {
    if (cell == CELL_INT) return build_op1(b, OP_WRAP, build_as_int(b, number));
    if (cell > CELL_LEVEL) return build_as(b, cell_value_type(cell), number);
    if (number->type == TYPE_DOUBLE) number = build_as_float(b, number);
    if (cell == CELL_LEVEL) number = build_as_float(b, number);
    if (cell == CELL_BYTE && number->type == TYPE_FLOAT) return build_op1(b, OP_TO_BYTE, number);
    Instr *floor = build_promoted(b, OP_MAX, build_int(b, 0), number);
    return build_promoted(b, OP_MIN, floor, build_int(b, 255));
}

Instr *build_stored_form(Builder *b, Instr *number, const Var *buffer) {
    if (buffer->narrow) return build_loaded_form(b, build_as_int(b, number), buffer);
    return build_cell_form(b, number,
                           buffer->cell == CELL_LEVEL && buffer->unclamped ? CELL_FLOAT : buffer->cell);
}
