#include "lang/lower/parameters.h"

#include "lang/ir/format.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <math.h>
#include <stdio.h>

static double constant_value(const Instr *constant) {
    return constant->type == TYPE_INT     ? (double)constant->imm.i
           : constant->type == TYPE_FLOAT ? (double)constant->imm.f
                                          : constant->imm.d;
}

static const char *spell(Lowerer *l, const Instr *constant) {
    Text text = {0};
    format_plainly(&text, constant->type, constant->imm);
    char spelling[64];
    snprintf(spelling, sizeof spelling, "%s", text_string(&text));
    text_free(&text);
    return arena_format(l->arena, "%s", spelling);
}

static bool lower_ends(Lowerer *l, const Binding *binding, Instr *ends[2]) {
    for (int k = 0; k < 2; k++) {
        const Expr *expr = binding->range[k];
        Value end = lower_expr(l, expr);
        if (!value_expect(l, end, KIND_NUMBER, expr->span)) return false;
        ends[k] = end.part[0];
        if (ends[k]->op != OP_CONST || !isfinite(constant_value(ends[k])))
            return lower_error(l, expr->span, "the ends of a range must be finite constants"), false;
    }
    if (constant_value(ends[0]) < constant_value(ends[1])) return true;
    lower_error(l, binding->range[0]->span, "the range of '%s' must rise, but goes from %s to %s",
                binding->name, spell(l, ends[0]), spell(l, ends[1]));
    return false;
}

// `--set gain=1` must not turn a slider of floats into one of integers.
static bool wants_floats(const Binding *binding, Instr *const ends[2]) {
    const Expr *initial = binding->value;
    if (initial && initial->kind == EXPR_UNARY) initial = initial->left;
    return ends[0]->type != TYPE_INT || ends[1]->type != TYPE_INT || (initial && initial->kind == EXPR_FLOAT);
}

// The clamp changes no value that passes, but tells later passes the bounds.
static Instr *confine(Lowerer *l, const Binding *binding, Instr *value, Instr *const ends[2], Span span) {
    Builder *b = &l->b;
    const char *limits =
        arena_format(l->arena, ", outside its range of %s to %s", spell(l, ends[0]), spell(l, ends[1]));
    Instr *inside =
        build_op2(b, OP_AND, build_op2(b, OP_LE, ends[0], value), build_op2(b, OP_LE, value, ends[1]));
    if (value->op == OP_CONST) {
        if (!ir_is_int(inside, 1))
            lower_error(l, span, "'%s' is %s%s", binding->name, spell(l, value), limits);
        return value;
    }
    Instr *message[] = {build_string(b, arena_format(l->arena, "'%s' is ", binding->name)), value,
                        build_string(b, limits)};
    lower_fail_unless(l, inside, lower_blame(l, span), COUNT_OF(message), message);
    if (value->op == OP_ARGUMENT) value->flags |= FLAG_RANGED;
    return build_op2(b, OP_MIN, build_op2(b, OP_MAX, value, ends[0]), ends[1]);
}

static Value apply_range(Lowerer *l, const Binding *binding, Value value, Span span, Parameter *facts) {
    Instr *ends[2];
    Kind kind = value.type.kind;
    if (!lower_ends(l, binding, ends)) return no_value;
    if (kind != KIND_NONE && kind != KIND_NUMBER && kind != KIND_VECTOR)
        return lower_error(l, span, "'%s' has a range, so it takes a number or a vector, not %s",
                           binding->name, kind_phrase(kind));
    if (kind == KIND_NUMBER && !value.type.real && wants_floats(binding, ends))
        value = value_number(as_float(l, value.part[0]));
    for (int k = 0; kind != KIND_NONE && k < 2; k++) ends[k] = build_as(&l->b, value.part[0]->type, ends[k]);
    for (int k = 0; kind != KIND_NONE && k < type_components(value.type); k++)
        value.part[k] = confine(l, binding, value.part[k], ends, span);
    facts->ranged = true;
    facts->least = constant_value(ends[0]), facts->most = constant_value(ends[1]);
    return value;
}

static Port constant_port(Value value) {
    Kind kind = value.type.kind;
    Port port = {.kind = kind == KIND_NUMBER   ? PORT_NUMBER
                         : kind == KIND_COLOUR ? PORT_COLOUR
                         : kind == KIND_VECTOR ? PORT_VECTOR
                         : kind == KIND_STRING ? PORT_STRING
                                               : PORT_NOTHING,
                 .real = value.type.real,
                 .wide = value.type.wide,
                 .alpha = value.type.alpha,
                 .rows = value.type.rows,
                 .columns = value.type.columns};
    for (int k = 0; k < port_part_count(&port); k++) {
        if (value.part[k]->op != OP_CONST || value.part[k]->type != port_part_type(&port, k))
            return (Port){.kind = PORT_NOTHING};
        port.part[k] = value.part[k]->imm;
    }
    return port;
}

Value lower_parameter(Lowerer *l, const Invocation *invocation, const Binding *binding, Value value) {
    bool outermost = invocation->where == invocation->function;
    Parameter facts = {.declared = binding->span};
    if (binding->range[0])
        value = apply_range(l, binding, value, outermost ? binding->span : invocation->span, &facts);
    if (!outermost) return value;
    facts.value = constant_port(value);
    VECTOR_PUSH(l->arena, l->b.program->parameters, facts);
    return value;
}
