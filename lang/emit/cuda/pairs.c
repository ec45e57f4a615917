// Integers that come from packed bytes, and fit 16 bits, are computed for two columns in each word. words.h
// has the form of a pair. What cannot be paired is computed afterwards, a column at a time.
#include "lang/emit/cuda/tile.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"

static bool is_paired(const Packing *packing, const Instr *value) {
    return value->op != OP_CONST && value->parent == packing->kernel->root->body &&
           packing->notes[number_of(value)].paired;
}

static bool is_narrow(Range range) {
    return range_fits(range, -UINT16_MAX, UINT16_MAX) && range.hi - range.lo <= UINT16_MAX;
}

static bool is_unsigned(const Instr *value) {
    return range_fits(value->range, 0, UINT16_MAX);
}

static Snippet pair_of(const Instr *value) {
    return fixed_in_row(value) ? snippet("VP_BOTH(%s)", operand(value).text)
                               : snippet("p%d", number_of(value));
}

// `start`, which is a call up to its last two arguments, on values that are first made unsigned.
static Snippet on_raised(const char *start, Snippet a, Snippet b, Range both) {
    if (!is_narrow(both)) return (Snippet){""};
    if (both.lo >= 0) return snippet("%s%s, %s)", start, a.text, b.text);
    int bias = (int)-both.lo;
    return snippet("%s%s + VP_BOTH(%d), %s + VP_BOTH(%d)) - VP_BOTH(%d)", start, a.text, bias, b.text, bias,
                   bias);
}

static Snippet shifted_down(const Instr *value, int bits) {
    return snippet("%s >> %d & VP_BOTH(%d)", pair_of(value).text, bits, UINT16_MAX >> bits);
}

// Rounding the reciprocal up is exact while the error that it brings stays under one step.
static Snippet quotient(const Instr *value, const Instr *divisor) {
    if (divisor->op != OP_CONST || divisor->imm.i < 1 || !is_unsigned(divisor) || !is_unsigned(value))
        return (Snippet){""};
    int64_t by = divisor->imm.i, factor = (UINT16_MAX + by) / by;
    if (!(by & (by - 1))) return shifted_down(value, __builtin_ctz((unsigned)by));
    if (value->range.hi * (factor * by - UINT16_MAX - 1) > UINT16_MAX) return (Snippet){""};
    return snippet("vp_pair_scale(%s, %d)", pair_of(value).text, (int)factor);
}

static Snippet comparison(Op op, const Instr *left, const Instr *right) {
    Snippet a = pair_of(left), b = pair_of(right);
    if (!range_fits(range_of_op(OP_SUB, TYPE_INT, left->range, right->range, right->range), -INT16_MAX,
                    INT16_MAX))
        return (Snippet){""};
    Snippet at_most = snippet("vp_pair_not_negative(%s - %s)", b.text, a.text);
    if (op == OP_LE) return at_most;
    if (op == OP_LT) return snippet("vp_pair_not_negative(%s - %s - VP_BOTH(1))", b.text, a.text);
    return snippet("(%s & vp_pair_not_negative(%s - %s)) ^ VP_BOTH(%d)", at_most.text, a.text, b.text,
                   op == OP_NE);
}

static Snippet choice(const Instr *condition, const Instr *yes, const Instr *no) {
    Snippet a = pair_of(yes), b = pair_of(no), truths = pair_of(condition);
    if (fixed_in_row(condition)) return snippet("%s ? %s : %s", operand(condition).text, a.text, b.text);
    if (!range_fits(condition->range, 0, 1)) return (Snippet){""};
    if (fixed_in_row(yes) && fixed_in_row(no))
        return snippet("%s + %s * (unsigned)(%s - %s)", b.text, truths.text, operand(yes).text,
                       operand(no).text);
    return on_raised(snippet("vp_pair_select(%s, ", truths.text).text, a, b,
                     range_union(yes->range, no->range));
}

// The operation on pairs, or nothing when it has no such form.
static Snippet pair_text(const Instr *instr) {
    const Instr *x = instr->args[0], *y = instr->args[instr->count > 1];
    Snippet a = pair_of(x), b = pair_of(y), none = {""};
    const char *sign = op_info[instr->op].spelling;
    bool small_count = y->op == OP_CONST && range_fits(y->range, 0, 15);
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB: return snippet("%s %s %s", a.text, sign, b.text);
    case OP_MUL:
        if (!fixed_in_row(x) && !fixed_in_row(y)) return none;
        return snippet("%s * (unsigned)%s", (fixed_in_row(x) ? b : a).text,
                       operand(fixed_in_row(x) ? x : y).text);
    case OP_SHL: return small_count ? snippet("%s << %d", a.text, (int)y->imm.i) : none;
    case OP_SHR: return small_count && is_unsigned(x) ? shifted_down(x, (int)y->imm.i) : none;
    case OP_DIV: return quotient(x, y);
    case OP_MOD: {
        Snippet whole = quotient(x, y);
        return whole.text[0] ? snippet("%s - (%s) * %d", a.text, whole.text, (int)y->imm.i) : none;
    }
    case OP_AND:
    case OP_OR:
    case OP_XOR: return is_unsigned(x) && is_unsigned(y) ? snippet("%s %s %s", a.text, sign, b.text) : none;
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE: return comparison(instr->op, x, y);
    case OP_MIN: return on_raised("vp_pair_min(", a, b, range_union(x->range, y->range));
    case OP_MAX: return on_raised("vp_pair_max(", a, b, range_union(x->range, y->range));
    case OP_ABS:
        return on_raised("vp_pair_max(", a, snippet("-%s", a.text),
                         range_ints(-instr->range.hi, instr->range.hi));
    case OP_SELECT: return choice(x, y, instr->args[2]);
    case OP_NEIGHBOUR: return pair_of(instr->args[2]);
    default: return none;
    }
}

static bool can_pair(const Packing *packing, const Instr *instr) {
    if (packing->notes[number_of(instr)].packed)
        return instr->op == OP_LOAD || is_paired(packing, instr->args[3]);
    if (!ir_is(instr, IS_PURE) || fixed_in_row(instr) || instr->type != TYPE_INT || !is_narrow(instr->range))
        return false;
    for (int k = 0; k < instr->count; k++) {
        const Instr *value = instr->args[k];
        if (value->type != TYPE_INT || !(fixed_in_row(value) || is_paired(packing, value))) return false;
    }
    return pair_text(instr).text[0];
}

void pairs_find(Packing *packing) {
    EACH_INSTR (instr, packing->kernel->root->body)
        packing->notes[number_of(instr)].paired = can_pair(packing, instr);
    EACH_COMPILED (instr, packing->kernel)
        for (int k = 0; k < instr->count && !is_paired(packing, instr); k++)
            if (is_paired(packing, instr->args[k])) packing->notes[number_of(instr->args[k])].unpaired = true;
}

static void emit_pair(Emitter *e, const Instr *instr) {
    int n = number_of(instr);
    const Note *note = &e->packing->notes[n];
    if (instr->op == OP_STORE) {
        emit_line(e, "(%s)[pair / 2] |= %s << pair %% 2 * 8;", strip_words(e->packing, instr).text,
                  pair_of(instr->args[3]).text);
    } else if (instr->op == OP_LOAD) {
        emit_line(e, "const unsigned p%d = vp_strip_pair(%s, VP_PAIR_COLUMN(pair) + %d);", n,
                  strip_words(e->packing, instr).text, note->offset);
    } else {
        emit_line(e, "const unsigned p%d = %s;", n, pair_text(instr).text);
        if (note->unpaired) emit_line(e, "pairs%d[pair] = p%d;", n, n);
    }
}

void emit_pairs(Emitter *e, int part) {
    const Packing *packing = e->packing;
    int count = packing->tile.lanes / 2;
    bool any = false;
    EACH_INSTR (instr, e->kernel->root->body) {
        if (!is_paired(packing, instr) || instr->op == OP_LOAD) continue;
        const Note *note = &packing->notes[number_of(instr)];
        any |= note->part == part;
        if (note->unpaired && note->part == part)
            emit_line(e, "unsigned pairs%d[%d];", number_of(instr), count);
    }
    if (!any) return;
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int pair = 0; pair < %d; pair++) {", count);
    EACH_INSTR (instr, e->kernel->root->body)
        if (is_paired(packing, instr) && packing->notes[number_of(instr)].part == part) emit_pair(e, instr);
    emit_line(e, "}");
}

void emit_pair_value(Emitter *e, const Instr *value) {
    if (!emit_packed_access(e, value))
        emit_line(e, "int %s = vp_pair_value(pairs%d, lane, %d);", operand(value).text, number_of(value),
                  (int)lesser(value->range.lo, 0));
}
