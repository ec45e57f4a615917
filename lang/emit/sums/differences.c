// Recognises an inner loop that only sums absolute differences of bytes, and emits a call for each term.
#include "lang/emit/sums/sums.h"

extern const char embedded_differences_h[];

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

bool is_sum_of_differences(const Instr *block) {
    Sum sum;
    return find_sum(block, &sum);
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

static bool is_in_row(const Kernel *kernel, const Instr *value) {
    return !value || !ir_within(value, kernel->root) || value == kernel->root->loop->iv[1];
}

// Which of the term's loads slides with the kernel's own column while the other stays; -1 for neither.
static int sliding_side(const Kernel *kernel, const Instr *block, const Term *term) {
    const Instr *left[2], *top[2];
    for (int k = 0; k < 2; k++) {
        top[k] = term->load[k]->args[2];
        steps_with(term->load[k]->args[1], block->loop->iv[0], &left[k]);
        if (ir_within(top[k], block)) steps_with(term->load[k]->args[2], block->loop->iv[1], &top[k]);
        if (!is_in_row(kernel, top[k])) return -1;
    }
    const Instr *column = kernel->root->loop->iv[0];
    return left[0] == column && !left[1] ? 0 : left[1] == column && !left[0] ? 1 : -1;
}

// Neighbouring windows overlap almost wholly, so a GPU's thread sums four of them from the same loads.
static bool find_sliding_sum(const Kernel *kernel, const Instr *block, Sum *sum) {
    if (block->op != OP_BLOCK || block->parent != kernel->root->body ||
        kernel->root->loop->kind != WALK_BOX || !is_in_row(kernel, block->args[0]) ||
        !is_in_row(kernel, block->args[1]) || !find_sum(block, sum))
        return false;
    for (int k = 0; k < sum->count; k++)
        if (sliding_side(kernel, block, &sum->terms[k]) < 0) return false;
    // The sums are made before the iterations, so these must not write what they read.
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->var->type == TYPE_BUFFER && use->var->cell == CELL_BYTE && use->written && use->read)
            return false;
    }
    return true;
}

int sliding_windows(const Kernel *kernel) {
    Sum sum;
    EACH_INSTR (instr, kernel->root->body)
        if (find_sliding_sum(kernel, instr, &sum)) return 4;
    return 0;
}

void emit_sliding_sums(Emitter *e) {
    Sum sum;
    EACH_INSTR (block, e->kernel->root->body) {
        if (!find_sliding_sum(e->kernel, block, &sum)) continue;
        Snippet width = operand(block->args[0]), height = operand(block->args[1]),
                x = operand(e->kernel->root->loop->iv[0]);
        emit_line(e, "long long sums%d[%d][4];", block->mark / MARK_UNIT, sum.count);
        emit_line(e, "if (%s > 0) {", width.text);
        emit_line(e, "const int %s = first;", x.text);
        for (int k = 0; k < sum.count; k++) {
            int side = sliding_side(e->kernel, block, &sum.terms[k]);
            emit_line(e, "vp_differences4(%s, %s, (int)%s, (int)%s, sums%d[%d]);",
                      rectangle(sum.terms[k].load[side], block).text,
                      rectangle(sum.terms[k].load[!side], block).text, width.text, height.text,
                      block->mark / MARK_UNIT, k);
        }
        emit_line(e, "}");
    }
}

bool emit_differences(Emitter *e, const Instr *block) {
    Sum sum;
    bool summed = e->dialect == DIALECT_CUDA && find_sliding_sum(e->kernel, block, &sum);
    if (!summed && !find_sum(block, &sum)) return false;
    Snippet width = operand(block->args[0]), height = operand(block->args[1]);
    emit_line(e, "if (%s > 0) {", width.text);
    for (int k = 0; k < sum.count; k++) {
        const Term *term = &sum.terms[k];
        const Var *var = term->fold->var;
        Snippet total =
            summed ? snippet("sums%d[%d][lane]", block->mark / MARK_UNIT, k)
                   : snippet("vp_differences(%s, %s, (int)%s, (int)%s)", rectangle(term->load[0], block).text,
                             rectangle(term->load[1], block).text, width.text, height.text);
        emit_line(e, "v%d = (%s)((unsigned long long)v%d + %s);", var->use, var_type(var), var->use,
                  total.text);
    }
    emit_line(e, "}");
    return true;
}

void emit_sliding_run(Emitter *e, const char *from, const char *to) {
    const Instr *column = e->kernel->root->loop->iv[0];
    const char *type = value_type(e, column);
    Snippet x = operand(column);
    emit_line(e, "for (%s %s = (%s)(%s); %s < %s; %s++) {", type, x.text, type, from, x.text, to, x.text);
    emit_region(e, e->kernel->root->body);
    emit_line(e, "}");
}

void emit_sums_prelude(Emitter *e) {
    bool needed = false;
    EACH_COMPILED (instr, e->kernel) needed |= instr->op == OP_BLOCK && is_sum_of_differences(instr);
    if (needed) text_add(e->out, embedded_differences_h);
}
