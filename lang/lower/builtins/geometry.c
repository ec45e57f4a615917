#include "lang/lower/builtins/geometry.h"

#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/operators.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

static Value resize_matrix(Lowerer *l, Type type, const Value *from) {
    Instr *components[MOST_PARTS];
    int size = from->type.rows;
    for (int column = 0, k = 0; column < type.rows; column++)
        for (int row = 0; row < type.rows; row++)
            components[k++] = column < size && row < size ? from->part[column * size + row]
                              : column == row && !size    ? from->part[0]
                                                          : build_int(&l->b, column == row);
    return value_of_components(l, type, components);
}

Value geometry_construct(Lowerer *l, const BuiltinCall *call) {
    int size = call->name[3] - '0';
    Type type = vector_type(size, call->name[0] == 'm' ? size : 1);
    const Value *args = call->args;
    Instr *components[MOST_PARTS] = {0};
    int wanted = type_components(type), given = 0, before_last = 0;
    for (int k = 0; k < call->count; k++) {
        if (!value_expect_components(l, args[k], call->span)) return no_value;
        // A colour has its alpha too, where a vec4 is made of it alone.
        bool with_alpha = args[k].type.kind == KIND_COLOUR && call->count == 1 && type.columns == 1;
        before_last = given;
        for (int n = 0; n < type_components(args[k].type) + with_alpha; n++, given++)
            if (given < wanted) components[given] = args[k].part[n];
    }
    bool alone = call->count == 1 && (given == 1 || (type.columns > 1 && args->type.columns > 1));
    if (alone) return type.columns > 1 ? resize_matrix(l, type, args) : value_convert(l, *args, type);
    if (given < wanted || before_last >= wanted)
        return lower_error(l, call->span, "%s has %d components, but is given %d", type_phrase(l, type),
                           wanted, given);
    return value_of_components(l, type, components);
}

// Gives the first `count` arguments one type, of floats, in `vectors`.
static bool take_vectors(Lowerer *l, const BuiltinCall *call, int count, Value *vectors) {
    Type type = values_agree(l, call->name, call->args, count, call->span);
    if (type.columns > 1)
        type =
            lower_error(l, call->span, "'%s' takes vectors, not %s", call->name, type_phrase(l, type)).type;
    if (type.kind == KIND_NONE) return false;
    type.real = true, type.wide &= type.kind == KIND_NUMBER;
    for (int k = 0; k < count; k++) vectors[k] = value_convert(l, call->args[k], type);
    return true;
}

static Instr *dot(Lowerer *l, const Value *a, const Value *b) {
    return sum_of_products(l, a->part, 1, b->part, type_components(a->type));
}

static Value length(Lowerer *l, const Value *a) {
    return value_number(a->type.kind == KIND_NUMBER ? build_op1(&l->b, OP_ABS, a->part[0])
                                                    : build_op1(&l->b, OP_SQRT, dot(l, a, a)));
}

static Value scaled(Lowerer *l, Instr *factor, Value a) {
    return value_binary(l, OPERATOR_MUL, value_number(factor), a, l->b.span);
}

Value geometry_dot(Lowerer *l, const BuiltinCall *call) {
    Value v[2];
    return take_vectors(l, call, 2, v) ? value_number(dot(l, v, v + 1)) : no_value;
}

Value geometry_cross(Lowerer *l, const BuiltinCall *call) {
    Value v[2];
    if (!take_vectors(l, call, 2, v)) return no_value;
    if (type_components(v->type) != 3)
        return lower_error(l, call->span, "'cross' takes vec3s, not %s", type_phrase(l, v->type));
    Instr *components[3];
    for (int k = 0; k < 3; k++) {
        Instr *ahead = number_op(l, OP_MUL, v[0].part[(k + 1) % 3], v[1].part[(k + 2) % 3]);
        components[k] =
            number_op(l, OP_SUB, ahead, number_op(l, OP_MUL, v[0].part[(k + 2) % 3], v[1].part[(k + 1) % 3]));
    }
    return value_of_components(l, v->type, components);
}

Value geometry_length(Lowerer *l, const BuiltinCall *call) {
    Value v;
    return take_vectors(l, call, 1, &v) ? length(l, &v) : no_value;
}

Value geometry_distance(Lowerer *l, const BuiltinCall *call) {
    Value v[2];
    if (!take_vectors(l, call, 2, v)) return no_value;
    v[0] = value_binary(l, OPERATOR_SUB, v[0], v[1], call->span);
    return length(l, v);
}

Value geometry_normalize(Lowerer *l, const BuiltinCall *call) {
    Value v;
    return take_vectors(l, call, 1, &v) ? value_binary(l, OPERATOR_DIV, v, length(l, &v), call->span)
                                        : no_value;
}

Value geometry_reflect(Lowerer *l, const BuiltinCall *call) {
    Value v[2];
    if (!take_vectors(l, call, 2, v)) return no_value;
    Instr *twice = number_op(l, OP_MUL, dot(l, v + 1, v), build_float(&l->b, 2));
    return value_binary(l, OPERATOR_SUB, v[0], scaled(l, twice, v[1]), call->span);
}

Value geometry_refract(Lowerer *l, const BuiltinCall *call) {
    Value v[2];
    if (!take_vectors(l, call, 2, v) || !value_expect(l, call->args[2], KIND_NUMBER, call->span))
        return no_value;
    Instr *ratio = as_float(l, call->args[2].part[0]), *cosine = dot(l, v + 1, v);
    Instr *zero = build_as(&l->b, cosine->type, build_float(&l->b, 0)), *one = build_float(&l->b, 1);
    Instr *sine_squared = number_op(l, OP_SUB, one, number_op(l, OP_MUL, cosine, cosine));
    Instr *rest =
        number_op(l, OP_SUB, one, number_op(l, OP_MUL, number_op(l, OP_MUL, ratio, ratio), sine_squared));
    Instr *along = number_op(l, OP_MUL, ratio, cosine), *reflects = number_op(l, OP_LT, rest, zero);
    along = number_op(l, OP_ADD, along, build_op1(&l->b, OP_SQRT, rest));
    v[0] = scaled(l, ratio, v[0]);
    Value bent = value_binary(l, OPERATOR_SUB, v[0], scaled(l, along, v[1]), call->span);
    for (int k = 0; k < type_components(bent.type); k++)
        bent.part[k] = build_op3(&l->b, OP_SELECT, reflects, zero, bent.part[k]);
    return bent;
}

static bool take_matrix(Lowerer *l, const BuiltinCall *call) {
    Type type = call->args->type;
    bool matrix = type.kind == KIND_VECTOR && type.columns > 1;
    if (!matrix && type.kind != KIND_NONE)
        lower_error(l, call->span, "'%s' takes a matrix, not %s", call->name, type_phrase(l, type));
    return matrix;
}

Value geometry_transpose(Lowerer *l, const BuiltinCall *call) {
    if (!take_matrix(l, call)) return no_value;
    Value turned = *call->args;
    for (int k = 0, size = turned.type.rows; k < size * size; k++)
        turned.part[k] = call->args->part[k % size * size + k / size];
    return turned;
}

// The determinant of the columns and rows whose bits are set, by its first column.
static Instr *minor(Lowerer *l, const Value *matrix, unsigned columns, unsigned rows) {
    int first = __builtin_ctz(columns) * matrix->type.rows;
    if (!(columns &= columns - 1)) return matrix->part[first + __builtin_ctz(rows)];
    Instr *sum = NULL;
    for (int row = 0, terms = 0; row < matrix->type.rows; row++) {
        if (!(rows >> row & 1)) continue;
        Instr *term =
            number_op(l, OP_MUL, matrix->part[first + row], minor(l, matrix, columns, rows ^ 1U << row));
        sum = sum ? number_op(l, terms % 2 ? OP_SUB : OP_ADD, sum, term) : term;
        terms++;
    }
    return sum;
}

Value geometry_determinant(Lowerer *l, const BuiltinCall *call) {
    unsigned all = (1U << call->args->type.rows) - 1;
    return take_matrix(l, call) ? value_number(minor(l, call->args, all, all)) : no_value;
}

Value geometry_inverse(Lowerer *l, const BuiltinCall *call) {
    if (!take_matrix(l, call)) return no_value;
    Value inverse = *call->args;
    int size = inverse.type.rows;
    unsigned all = (1U << size) - 1;
    Instr *determinant = minor(l, call->args, all, all);
    for (int k = 0; k < size * size; k++) {
        int column = k / size, row = k % size;
        Instr *cofactor = minor(l, call->args, all ^ 1U << row, all ^ 1U << column);
        if ((column + row) % 2) cofactor = number_op(l, OP_SUB, build_float(&l->b, 0), cofactor);
        inverse.part[k] = number_op(l, OP_DIV, cofactor, determinant);
    }
    return inverse;
}
