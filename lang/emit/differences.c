// Recognises an inner loop that only sums absolute differences of bytes, and emits a call for each term.
#include "lang/emit/emitter.h"

enum { MAX_TERMS = 16 };

typedef struct {
    const Instr *fold, *load[2];
} Term;

typedef struct {
    const Instr *block;
    Term terms[MAX_TERMS];
    int count;
} Sum;

// Whether the index is the counter plus something that the loop does not change, which goes in `*start`.
static bool steps_with(const Instr *index, const Instr *counter, const Instr **start) {
    *start = NULL;
    for (int k = 0; k < 2 && index->op == OP_ADD; k++)
        if (index->args[k] == counter && !ir_within(index->args[!k], counter->target))
            *start = index->args[!k];
    return *start || index == counter;
}

static bool is_rectangle(const Instr *load, const Instr *block) {
    const Instr *start = NULL;
    if (load->op != OP_LOAD || load->from->cell != CELL_BYTE || !ir_is_int(load->args[0], 1) ||
        ir_index_count(load) != 2)
        return false;
    return steps_with(load->args[1], block->loop->iv[0], &start) &&
           (!ir_within(load->args[2], block) || steps_with(load->args[2], block->loop->iv[1], &start));
}

static bool add_terms(Sum *sum, const Instr *fold, const Instr *value, int depth) {
    if (value->op == OP_ADD && depth < MAX_TERMS)
        return add_terms(sum, fold, value->args[0], depth + 1) &&
               add_terms(sum, fold, value->args[1], depth + 1);
    if (value->op != OP_ABS || value->args[0]->op != OP_SUB || sum->count == MAX_TERMS) return false;
    Instr *const *pair = value->args[0]->args;
    sum->terms[sum->count++] = (Term){fold, {pair[0], pair[1]}};
    return is_rectangle(pair[0], sum->block) && is_rectangle(pair[1], sum->block);
}

static bool find_sum(const Instr *block, Sum *sum) {
    *sum = (Sum){.block = block};
    EACH_INSTR (instr, block->body) {
        if (ir_is(instr, IS_PURE) || instr->op == OP_LOAD) continue;
        if (instr->op != OP_FOLD || instr->fold != OP_ADD || instr->var->type != TYPE_INT ||
            !add_terms(sum, instr, instr->args[0], 0))
            return false;
    }
    return sum->count && block->loop->rank <= 2;
}

static Snippet rectangle(const Instr *load, const Instr *block) {
    const Instr *left = NULL, *top = load->args[2];
    bool descends = ir_within(top, block);
    int n = load->from->use;
    steps_with(load->args[1], block->loop->iv[0], &left);
    if (descends) steps_with(load->args[2], block->loop->iv[1], &top);
    return snippet("b%d + %s + %s * s%d_1, %s", n, left ? operand(left).text : "0",
                   top ? operand(top).text : "0", n, descends ? snippet("s%d_1", n).text : "0");
}

bool emit_differences(Emitter *e, const Instr *block) {
    Sum sum;
    if (!find_sum(block, &sum)) return false;
    Snippet width = operand(block->args[0]), height = operand(block->args[1]);
    emit_line(e, "if (%s > 0) {", width.text);
    for (int k = 0; k < sum.count; k++) {
        const Var *var = sum.terms[k].fold->var;
        emit_line(e, "v%d = (%s)((unsigned long long)v%d + vp_differences(%s, %s, (int)%s, (int)%s));",
                  var->use, var_type(var), var->use, rectangle(sum.terms[k].load[0], block).text,
                  rectangle(sum.terms[k].load[1], block).text, width.text, height.text);
    }
    emit_line(e, "}");
    return true;
}
