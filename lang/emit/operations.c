// Pure operations as text. Each gets a typed temporary of its own, as libtcc miscompiles some nested forms.
#include "lang/emit/emitter.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// What is not the kernel's own stands for a node of its loop IR.
static int name_number(const Emitter *e, const Instr *value) {
    return kernel_has(e->kernel, value) ? number_of(e->kernel, value) : value->id;
}

Snippet operand(const Emitter *e, const Instr *value) {
    if (value->op != OP_CONST || value->type == TYPE_STRING) return snippet("t%d", name_number(e, value));
    if (value->type == TYPE_INT) {
        int64_t number = value->imm.i;
        if (number == INT64_MIN) return snippet("(-%" PRId64 "LL - 1)", INT64_MAX);
        if (number == INT32_MIN) return snippet("(-%d - 1)", INT32_MAX);
        return snippet(number < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", number,
                       needs_long(value) ? "LL" : "");
    }
    float real = value->type == TYPE_FLOAT ? value->imm.f : (float)value->imm.d;
    if (value->type == TYPE_DOUBLE && !isnan(real) && (double)real != value->imm.d)
        return snippet("vp_wide_from_bits(0x%llXULL)", vp_wide_bits(value->imm.d));
    if (!isfinite(real) || (real == 0 && signbit(real))) return snippet("vp_from_bits(0x%XU)", vp_bits(real));
    return snippet(real < 0 ? "(%aF)" : "%aF", (double)real);
}

Snippet fold_text(Op fold, const char *type, IrType kind, const char *a, const char *b) {
    if (fold == OP_MIN || fold == OP_MAX)
        return snippet("%s %s %s ? %s : %s", b, fold == OP_MIN ? "<" : ">", a, b, a);
    if (fold != OP_ADD || kind != TYPE_INT || !type) return snippet("%s %s %s", a, op_info[fold].spelling, b);
    return snippet("(%s)((unsigned %s)%s + (unsigned %s)%s)", type, type, a, type, b);
}

static bool any_needs_long(const Instr *instr) {
    for (int k = 0; k < instr->count; k++)
        if (needs_long(instr->args[k])) return true;
    return needs_long(instr);
}

// A CPU has no vector division of integers, but a float's is exact for small ones and a double's for all
// ints.
static Snippet division(Emitter *e, const Instr *instr, const char *a, const char *b) {
    Range top = instr->args[0]->range, bottom = instr->args[1]->range;
    const char *sign = op_info[instr->op].spelling;
    bool narrow = !any_needs_long(instr) && top.lo > INT32_MIN;
    if (narrow && instr->args[1]->op != OP_CONST && e->dialect == DIALECT_C) {
        const char *real = range_fits(top, -EXACT_IN_FLOAT, EXACT_IN_FLOAT) ? "float" : "double";
        int n = name_number(e, instr);
        emit_line(e, "int d%d = %s ? %s : 1;", n, b, b);
        emit_line(e, "int q%d = (int)((%s)%s / (%s)d%d);", n, real, a, real, n);
        return instr->op == OP_DIV ? snippet("%s ? q%d : 0", b, n) : snippet("%s - q%d * d%d", a, n, n);
    }
    // libtcc would divide.
    if (instr->op == OP_DIV && top.lo >= 0 && bottom.lo > 0 && bottom.lo == bottom.hi &&
        !(bottom.lo & (bottom.lo - 1)) && narrow)
        return snippet("%s >> %d", a, __builtin_ctzll((unsigned long long)bottom.lo));
    if (bottom.lo > 0 && top.lo >= 0 && narrow && (top.hi > UINT16_MAX || e->dialect == DIALECT_CUDA))
        return snippet("(unsigned)%s %s (unsigned)%s", a, sign, b);
    if (bottom.lo > 0 || bottom.hi < -1) return snippet("%s %s %s", a, sign, b);
    if (narrow && instr->args[1]->op != OP_CONST) return snippet("%s ? %s %s %s : 0", b, a, sign, b);
    return snippet("vp_%s(%s, %s)", instr->op == OP_DIV ? "div" : "mod", a, b);
}

static Snippet shift(const Instr *instr, const char *a, const char *b) {
    const Instr *count = instr->args[1];
    bool narrow = !any_needs_long(instr) && range_fits(count->range, 0, 31);
    const char *mask = range_fits(count->range, 0, 63) ? "" : " & 63";
    if (instr->op == OP_SHL)
        return snippet("(unsigned%s)%s << (%s%s)", narrow ? "" : " long long", a, b, mask);
    return snippet("%s%s >> (%s%s)", narrow ? "" : "(long long)", a, b, mask);
}

static Snippet edge(Emitter *e, const Instr *instr, const char *a, const char *b, const char *c) {
    if (e->interior && instr->flags & FLAG_INTERIOR) return snippet("%s", a);
    if (!intervals_edge_clamps(instr))
        return snippet("vp_%sedge(%s, (int)%s, (int)%s)",
                       e->dialect == DIALECT_CUDA && !needs_long(instr->args[0]) ? "near_" : "", a, b, c);
    int n = name_number(e, instr);
    emit_line(e, "%s e%d = %s < %s ? %s : %s - 1;", any_needs_long(instr) ? "long long" : "int", n, a, b, a,
              b);
    return snippet("e%d < 0 ? 0 : e%d", n, n);
}

static bool may_be_truncated(const Emitter *e, const Instr *whole, int depth) {
    enum { DEEPEST = 4 };
    if (whole->op == OP_IV || !ir_within(whole, e->kernel->root)) return false;
    if (whole->op == OP_LOAD) return use_of(e->kernel, whole->from)->written;
    bool may = depth > DEEPEST || !ir_is(whole, IS_PURE) || whole->op == OP_TO_INT || whole->op == OP_DIV ||
               whole->op == OP_MOD;
    for (int k = 0; k < whole->count && !may; k++) may = may_be_truncated(e, whole->args[k], depth + 1);
    return may;
}

// gcc 12 turns (float)(int)x into truncf(x), which gives -0 for -0.5. It cannot see that `zero` is 0.
static Snippet to_float(const Emitter *e, const Instr *whole, const char *a) {
    bool hides =
        e->truncates && whole->range.lo <= 0 && whole->range.hi >= 0 && may_be_truncated(e, whole, 0);
    return snippet(hides ? "%s ^ zero" : "%s", a);
}

static Snippet on_ints(Emitter *e, const Instr *instr, const char *a, const char *b, const char *c) {
    const char *sign = op_info[instr->op].spelling;
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: {
        bool wraps = instr->range.lo == INT64_MIN && instr->range.hi == INT64_MAX;
        return snippet("%s%s %s %s",
                       wraps                   ? "(unsigned long long)"
                       : any_needs_long(instr) ? "(long long)"
                                               : "",
                       a, sign, b);
    }
    case OP_DIV:
    case OP_MOD: return division(e, instr, a, b);
    case OP_SHL:
    case OP_SHR: return shift(instr, a, b);
    case OP_ABS:
        if (any_needs_long(instr))
            return snippet("%s < 0 ? 0 - (unsigned long long)%s : (unsigned long long)%s", a, a, a);
        return snippet("%s < 0 ? -%s : %s", a, a, a);
    case OP_SELECT: return snippet("%s ? %s : %s", a, b, c);
    case OP_NEIGHBOUR: return snippet("%s", c);
    case OP_TO_DOUBLE:
    case OP_TO_FLOAT: return to_float(e, instr->args[0], a);
    case OP_WRAP: return snippet("(int)%s", a);
    case OP_HASH: return snippet("vp_hash((unsigned)%s, %s)", a, b);
    case OP_UNIT: return snippet("vp_unit((unsigned)%s)", a);
    case OP_SPAN:
        return any_needs_long(instr) ? snippet("vp_span(%s, %s)", a, b)
                                     : snippet("%s < %s ? %s - %s : 0", a, b, b, a);
    case OP_INSIDE:
        if (e->interior && instr->flags & FLAG_INTERIOR) return snippet("1");
        if (!any_needs_long(instr) && instr->args[1]->range.lo >= 0)
            return snippet("(unsigned)%s < (unsigned)%s", a, b);
        return snippet("(%s >= 0) & (%s < %s)", a, a, b);
    case OP_EDGE: return edge(e, instr, a, b, c);
    default: return fold_text(instr->op, NULL, TYPE_INT, a, b);
    }
}

static Snippet on_floats(Emitter *e, const Instr *instr, const char *a, const char *b) {
    const char *name = op_info[instr->op].spelling;
    switch (instr->op) {
    case OP_MOD: return snippet("vp_fmod(%s, %s)", a, b);
    case OP_NEGATE: return snippet("vp_from_bits(vp_bits(%s) ^ VP_SIGN)", a);
    case OP_TO_FLOAT:
    case OP_TO_DOUBLE: return snippet("%s", a);
    case OP_TO_INT:
        if (needs_long(instr)) break;
        if (!instr->args[0]->range.nan) return snippet("(int)%s", a);
        emit_line(e, "float n%d = %s == %s ? %s : 0.0F;", name_number(e, instr), a, a, a);
        return snippet("(int)n%d", name_number(e, instr));
    default: break;
    }
    if (name[0] != 'v') return fold_text(instr->op, NULL, TYPE_FLOAT, a, b);
    return instr->count == 1 ? snippet("%s(%s)", name, a) : snippet("%s(%s, %s)", name, a, b);
}

// Each function has a twin in doubles.h.
static Snippet on_doubles(const Instr *instr, const char *a, const char *b) {
    const char *name = instr->op == OP_MOD      ? "vp_fmod"
                       : instr->op == OP_NEGATE ? "vp_negate"
                                                : op_info[instr->op].spelling;
    if (instr->op == OP_TO_FLOAT) return snippet("%s", a);
    if (name[0] != 'v') return fold_text(instr->op, NULL, TYPE_DOUBLE, a, b);
    name += strlen("vp_");
    return instr->count == 1 ? snippet("vp_wide_%s(%s)", name, a) : snippet("vp_wide_%s(%s, %s)", name, a, b);
}

void emit_pure(Emitter *e, const Instr *instr) {
    Snippet a = operand(e, instr->args[0]), b = operand(e, instr->args[instr->count > 1]),
            c = operand(e, instr->args[instr->count - 1]);
    IrType given = instr->args[0]->type;
    Snippet text = given == TYPE_INT     ? on_ints(e, instr, a.text, b.text, c.text)
                   : given == TYPE_FLOAT ? on_floats(e, instr, a.text, b.text)
                                         : on_doubles(instr, a.text, b.text);
    const char *type = value_type(e, instr);
    emit_line(e, "%s %s = (%s)(%s);", type, operand(e, instr).text, type, text.text);
}
