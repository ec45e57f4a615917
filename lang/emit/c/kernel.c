// The loops around a kernel's body on a CPU.
#include "lang/emit/c/counts.h"
#include "lang/emit/c/stages.h"
#include "lang/emit/c/straight.h"
#include "lang/emit/sums/sums.h"

#include <stdlib.h>

extern const char embedded_strips_h[];

static bool can_repeat_iterations(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        for (int n = 0; use->written && use->role != ROLE_PRIVATE && n < use->sites.count; n++)
            if (use->role != ROLE_STORE || use->sites.items[n]->op != OP_STORE) return false;
    }
    return kernel->parallel && !kernel->events.count && !kernel->loops;
}

static void emit_run(Emitter *e, const char *from, const char *to, bool scalar) {
    const Instr *root = e->kernel->root;
    const char *type = root->op == OP_BLOCK ? value_type(e, root->loop->iv[0]) : "long long";
    Snippet x = root->op == OP_BLOCK ? operand(root->loop->iv[0]) : (Snippet){"trip"};
    emit_line(e, "for (%s %s = (%s)(%s), limit = (%s)(%s); %s < limit; %s++) {", type, x.text, type, from,
              type, to, x.text, x.text);
    // Reading the flag also keeps a compiler from deleting an endless loop that does nothing.
    if (root->op == OP_LOOP) emit_line(e, "if (*c->stop) goto done;");
    if (scalar) emit_line(e, "VP_NOT_VECTOR;");
    emit_region(e, root->body);
    emit_line(e, "}");
}

// The remainder of a vector loop runs one pixel at a time, so where it does no harm, the last vector
// overlaps.
static void emit_interior(Emitter *e, const Stages *stages) {
    e->interior = true;
    if (sliding_windows(e->kernel)) {
        emit_sliding_run(e, "start", "end");
    } else if (stages) {
        emit_strips(e, stages, "start", "end");
    } else if (can_repeat_iterations(e->kernel)) {
        emit_line(e, "for (long long from = start, to; from < end; from = to) {");
        emit_line(e, "to = end - from < %d ? end : end - (end - from) %% %d;", VECTOR_BYTES, VECTOR_BYTES);
        emit_line(e, "if (from > start) from = end - %d;", VECTOR_BYTES);
        emit_run(e, "from", "to", false);
        emit_line(e, "}");
    } else {
        if (counts_apply(e->kernel)) emit_counting_run(e);
        emit_run(e, "start", "end", false);
    }
    e->interior = false;
}

void emit_interior_bounds(Emitter *e) {
    const Instr *root = e->kernel->root;
    Snippet y = root->loop->rank > 1 ? operand(root->loop->iv[1]) : (Snippet){"0"};
    emit_line(e, "if (start < S(%d).i) start = S(%d).i;", SLOT_LEFT, SLOT_LEFT);
    emit_line(e, "if (end > S(%d).i) end = S(%d).i;", SLOT_RIGHT, SLOT_RIGHT);
    emit_line(e, "if (start > end || %s < S(%d).i || %s >= S(%d).i) start = end = right;", y.text, SLOT_TOP,
              y.text, SLOT_BOTTOM);
}

bool has_row_guard(const Kernel *kernel) {
    EACH_COMPILED (instr, kernel)
        if (instr->op == OP_INSIDE && instr->flags & FLAG_INTERIOR && fixed_in_row(instr)) return true;
    return false;
}

static void emit_row(Emitter *e) {
    const Kernel *kernel = e->kernel;
    Stages stages;
    bool staged = stages_find(kernel, &stages);
    stages.whole = staged && can_repeat_iterations(kernel) && kernel->root->loop->kind == WALK_PIXEL;
    bool sides = kernel->interior[0] || stages.whole;
    emit_row_counters(e);
    emit_line(e, "long long start = left, end = right;");
    if (kernel->interior[0]) emit_interior_bounds(e);
    if (stages.whole) emit_line(e, "if (end - start < %d || c->in_order) start = end = right;", VECTOR_BYTES);
    if (sides) {
        emit_line(e, "for (int side = 0;; side++) {");
        emit_run(e, "side ? end : left", "side ? right : start", stages.whole || !has_row_guard(kernel));
        emit_line(e, "if (side) break;");
    }
    emit_interior(e, staged ? &stages : NULL);
    if (sides) emit_line(e, "}");
    stages_free(&stages);
}

static void emit_rows(Emitter *e) {
    Straight straight;
    if (straight_find(e->kernel, &straight)) {
        emit_sweeps(e, &straight);
    } else {
        bool counts = counts_apply(e->kernel);
        if (counts) emit_counts_start(e);
        emit_line(e, "for (long long row = c->top; row < bottom; row++) {");
        emit_row(e);
        emit_line(e, "}");
        if (counts) emit_counts_end(e);
    }
    free(straight.sweeps);
}

// Integer division goes through floats too.
static bool truncates(const Kernel *kernel) {
    EACH_COMPILED (instr, kernel)
        if (instr->op == OP_TO_INT || ((instr->op == OP_DIV || instr->op == OP_MOD) &&
                                       instr->type == TYPE_INT && instr->args[1]->op != OP_CONST))
            return true;
    return false;
}

static void emit_results(Emitter *e, bool in) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        char member = scalar_member(use->var->type);
        if (use->result < 0) continue;
        if (in)
            emit_line(e, "v%d = c->results[%d].%c, f%d = (int)c->results[%d].i;", k, use->result, member, k,
                      use->result + 1);
        else
            emit_line(e, "c->results[%d].%c = v%d, c->results[%d].i = f%d;", use->result, member, k,
                      use->result + 1, k);
    }
}

// libtcc has room for only so many arguments.
static bool is_parameter(const Use *use) {
    enum { MOST_PARAMETERS = 100 };
    return is_shared_pointer(use) && use->var->use < MOST_PARAMETERS;
}

static void emit_buffers(const Emitter *e, bool declared) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (is_parameter(use))
            text_format(e->out, ",\n        %s",
                        (declared ? buffer_parameter(e, use) : buffer_address(use)).text);
    }
}

// Compilers trust `restrict` best on parameters, hence the inner function.
void emit_c_kernel(Emitter *e) {
    text_add(e->out, embedded_strips_h);
    text_add(
        e->out,
        "\n#define S(k) slots[k]\nstatic void run(const Scalar *restrict slots, Chunk *c, char *scratch");
    emit_buffers(e, true);
    emit_line(e, ") {");
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (is_shared_pointer(use) && !is_parameter(use))
            emit_line(e, "%s = %s;", buffer_parameter(e, use).text, buffer_address(use).text);
    }
    emit_declarations(e);
    emit_results(e, true);
    e->truncates = truncates(e->kernel);
    emit_line(e, "const int zero = (int)(c->bottom >> 63);");
    if (e->kernel->events.count) emit_line(e, "Scalar *record;");
    emit_line(e, "const long long left = c->left, right = c->right, bottom = c->bottom;");
    emit_rows(e);
    emit_line(e, "done:;");
    emit_results(e, false);
    emit_line(e, "}");
    text_add(e->out, "\nvoid vp_kernel(const void *arguments, void *chunk) {\n"
                     "    const Scalar *slots = arguments;\n"
                     "    char *scratch = ((Chunk *)chunk)->scratch;\n"
                     "    run(slots, chunk, scratch");
    emit_buffers(e, false);
    text_add(e->out, ");\n}\n");
}
