// Emits a sum of differences as calls of sums_cpu.h.
#include "lang/emit/c/sums.h"

#include "lang/loop/differences.h"
#include "lang/loop/scalar/bounds.h"

extern const char embedded_sums_cpu_h[];

static Snippet rectangle_text(const Emitter *e, const Rectangle *side) {
    int n = use_index(e->kernel, side->buffer);
    return snippet("b%d + %s + %s * s%d_1, %s", n, side->left ? operand(e, side->left).text : "0",
                   side->top ? operand(e, side->top).text : "0", n,
                   side->descends ? snippet("s%d_1", n).text : "0");
}

static Snippet term_text(const Emitter *e, const DifferenceTerm *term) {
    return snippet("%s, %s", rectangle_text(e, &term->sides[0]).text,
                   rectangle_text(e, &term->sides[1]).text);
}

static Snippet size_text(const Emitter *e, const DifferenceSum *sum) {
    return snippet("(int)%s, (int)%s", operand(e, sum->block->args[0]).text,
                   operand(e, sum->block->args[1]).text);
}

static Snippet strip_name(const Emitter *e, const DifferenceSum *sum) {
    return snippet("sums%d_%d", number_of(e->kernel, sum->block), use_index(e->kernel, sum->terms[0].var));
}

static Snippet bound_text(const Use *best) {
    return best ? snippet("vp_losing(v%d, %d)", best->index, best->fold == OP_LE)
                : (Snippet){"0x7fffffffffffffffLL"};
}

static void emit_addition(Emitter *e, const DifferenceSum *part, Snippet total) {
    const Use *use = use_of(e->kernel, part->terms[0].var);
    emit_line(e, "v%d = (%s)((unsigned long long)v%d + %s);", use->index, var_type(use), use->index,
              total.text);
}

static void emit_terms(Emitter *e, const DifferenceSum *part) {
    emit_line(e, "VpTerm terms[%d];", part->count);
    for (int k = 0; k < part->count; k++)
        emit_line(e, "vp_set_term(terms + %d, %s);", k, term_text(e, &part->terms[k]).text);
}

static void emit_window(Emitter *e, const DifferenceSum *part) {
    const Use *best = sum_bound(e->kernel, part->terms[0].var);
    Snippet size = size_text(e, part);
    if (best) {
        emit_terms(e, part);
        emit_addition(
            e, part,
            snippet("vp_sum_window(terms, %d, %s, %s, 0)", part->count, size.text, bound_text(best).text));
        return;
    }
    for (int k = 0; k < part->count; k++)
        emit_addition(e, part,
                      snippet("vp_differences(%s, %s)", term_text(e, &part->terms[k]).text, size.text));
}

// The sums are made where the block stands, as the checks before it are what keeps its loads in bounds.
static void emit_strip(Emitter *e, const DifferenceSum *part) {
    Snippet x = operand(e, e->kernel->root->loop->iv[0]), name = strip_name(e, part),
            size = size_text(e, part);
    emit_line(e, "if (%s == first) {", x.text);
    emit_terms(e, part);
    emit_line(e, "vp_sum_strip(terms, %d, %s, %s, windows, %s);", part->count, size.text,
              bound_text(sum_bound(e->kernel, part->terms[0].var)).text, name.text);
    emit_line(e, "}");
    emit_addition(e, part, snippet("%s[%s - first]", name.text, x.text));
}

bool emit_differences(Emitter *e, const Instr *block) {
    DifferenceSum sum, part;
    if (!sum_find(block, &sum)) return false;
    bool sliding = e->interior && sum_slides(e->kernel, &sum);
    while (sum_take_part(&sum, &part)) {
        emit_line(e, "if (%s > 0) {", operand(e, block->args[0]).text);
        (sliding ? emit_strip : emit_window)(e, &part);
        emit_line(e, "}");
    }
    return true;
}

void emit_strip_arrays(Emitter *e) {
    DifferenceSum sum, part;
    EACH_INSTR (block, e->kernel->root->body) {
        if (!sum_find(block, &sum) || !sum_slides(e->kernel, &sum)) continue;
        while (sum_take_part(&sum, &part))
            emit_line(e, "long long %s[VP_WINDOWS];", strip_name(e, &part).text);
    }
}

void emit_sums_prelude(Emitter *e) {
    bool needed = false;
    EACH_COMPILED (instr, e->kernel) needed |= is_sum_of_differences(instr);
    if (needed) text_add(e->out, embedded_sums_cpu_h);
}
