// A kernel on a CPU: its nest of vectors for each compiler, and the function that runs iterations one by one.
#include "lang/emit/c/counts.h"
#include "lang/emit/c/sums.h"
#include "lang/emit/nest.h"
#include "lang/loop/scalar/schedule.h"
#include "lang/loop/vector/schedule.h"

extern const char embedded_rows_h[], embedded_vectors_h[], embedded_vector_memory_h[];

static void emit_run(Emitter *e, const char *from, const char *to, bool scalar) {
    const Instr *root = e->kernel->root;
    const char *type = root->op == OP_BLOCK ? value_type(e, root->loop->iv[0]) : "long long";
    Snippet x = root->op == OP_BLOCK ? operand(e, root->loop->iv[0]) : (Snippet){"trip"};
    emit_line(e, "for (%s %s = (%s)(%s), limit = (%s)(%s); %s < limit; %s++) {", type, x.text, type, from,
              type, to, x.text, x.text);
    // Reading the flag also keeps a compiler from deleting an endless loop that does nothing.
    if (root->op == OP_LOOP) emit_line(e, "if (*c->stop) goto done;");
    if (scalar) emit_line(e, "VP_ONE_BY_ONE(%s);", x.text);
    emit_region(e, root->body);
    emit_line(e, "}");
}

static void emit_sliding_run(Emitter *e, const char *from, const char *to) {
    const Instr *column = e->kernel->root->loop->iv[0];
    const char *type = value_type(e, column);
    Snippet x = operand(e, column);
    emit_line(e, "for (long long first = %s; first < %s; first += VP_WINDOWS) {", from, to);
    emit_line(e, "const int windows = %s - first < VP_WINDOWS ? (int)(%s - first) : VP_WINDOWS;", to, to);
    emit_strip_arrays(e);
    emit_line(e, "for (%s %s = (%s)first; %s < first + windows; %s++) {", type, x.text, type, x.text, x.text);
    emit_region(e, e->kernel->root->body);
    emit_line(e, "}");
    emit_line(e, "}");
}

static void emit_interior_bounds(Emitter *e) {
    const Instr *root = e->kernel->root;
    Snippet y = root->loop->rank > 1 ? operand(e, root->loop->iv[1]) : (Snippet){"0"};
    emit_line(e, "if (start < S(%d).i) start = S(%d).i;", SLOT_LEFT, SLOT_LEFT);
    emit_line(e, "if (end > S(%d).i) end = S(%d).i;", SLOT_RIGHT, SLOT_RIGHT);
    emit_line(e, "if (start > end || %s < S(%d).i || %s >= S(%d).i) start = end = right;", y.text, SLOT_TOP,
              y.text, SLOT_BOTTOM);
}

static void emit_row(Emitter *e, RowRun run) {
    bool sides = e->kernel->interior[0];
    emit_line(e, "long long start = left, end = right;");
    if (sides) {
        emit_interior_bounds(e);
        emit_line(e, "for (int side = 0;; side++) {");
        emit_run(e, "side ? end : left", "side ? right : start", true);
        emit_line(e, "if (side) break;");
    }
    e->interior = true;
    if (run == RUN_SLIDING) {
        emit_sliding_run(e, "start", "end");
    } else {
        if (run == RUN_COUNTING) emit_counting_run(e);
        emit_run(e, "start", "end", false);
    }
    e->interior = false;
    if (sides) emit_line(e, "}");
}

// The outer counters go round like an odometer's wheels, since a division can cost more than a short row.
static void emit_row_loop(Emitter *e) {
    const Instr *root = e->kernel->root;
    int rank = root->op == OP_BLOCK ? root->loop->rank : 1;
    emit_line(e, "long long at1 = top, at2 = 0, at3 = 0;");
    for (int d = 1; d + 1 < rank; d++)
        emit_line(e, "at%d = at%d / S(%d).i, at%d %%= S(%d).i;", d + 1, d, d, d, d);
    emit_line(e, "for (long long row = top; row < bottom; row++, at1++) {");
    for (int d = 1; d < rank; d++) {
        const Instr *iv = root->loop->iv[d];
        if (d + 1 < rank) emit_line(e, "if (at%d == S(%d).i) at%d = 0, at%d++;", d, d, d, d + 1);
        emit_line(e, "const %s %s = (%s)at%d;", value_type(e, iv), operand(e, iv).text, value_type(e, iv), d);
    }
}

static void emit_rows(Emitter *e, RowRun run) {
    if (run == RUN_COUNTING) emit_counts_start(e);
    emit_row_loop(e);
    if (run == RUN_SHORT)
        emit_run(e, "left", "right", true);
    else
        emit_row(e, run);
    emit_line(e, "}");
    if (run == RUN_COUNTING) emit_counts_end(e);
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
    return is_shared_pointer(use) && use->index < MOST_PARAMETERS;
}

static void emit_buffers(const Emitter *e, bool declared) {
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (is_parameter(use))
            text_format(e->out, ",\n        %s",
                        (declared ? buffer_parameter(use) : buffer_address(use)).text);
    }
}

// Compilers trust `restrict` best on parameters, hence the inner function. It returns whether it reached the
// end.
static void emit_iterate(Emitter *e, RowRun run) {
    static const char rectangle[] = "long long left, long long right, long long top, long long bottom";
    text_format(e->out, "static int run(const Scalar *restrict slots, Chunk *c, %s,\n        char *scratch",
                rectangle);
    emit_buffers(e, true);
    emit_line(e, ") {");
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (is_shared_pointer(use) && !is_parameter(use))
            emit_line(e, "%s = %s;", buffer_parameter(use).text, buffer_address(use).text);
    }
    emit_declarations(e);
    emit_results(e, true);
    e->truncates = truncates(e->kernel);
    emit_line(e, "const int zero = (int)(bottom >> 63);");
    emit_line(e, "int finished = 0;");
    if (e->kernel->events.count) emit_line(e, "Scalar *record;");
    emit_rows(e, run);
    emit_line(e, "finished = 1;");
    emit_line(e, "done:;");
    emit_results(e, false);
    emit_line(e, "return finished;");
    emit_line(e, "}");
    text_format(e->out,
                "\nVP_CALLED int iterate(const Scalar *slots, Chunk *c, %s) {\n"
                "    char *scratch = c->scratch;\n"
                "    return run(slots, c, left, right, top, bottom, scratch",
                rectangle);
    emit_buffers(e, false);
    text_add(e->out, ");\n}\n\n");
}

static int emit_for(Emitter *e, Arena *arena, const SizeClass *classes, LoopTarget target) {
    const Nest *nest = schedule_kernel(arena, e->kernel, classes, target);
    if (nest->top && target == TARGET_VECTORS)
        text_format(e->out, "%s%s", embedded_vectors_h, embedded_vector_memory_h);
    emit_iterate(e, schedule_one_by_one(e->kernel, classes, nest));
    emit_nest(e, nest);
    return nest_lanes(nest, VECTOR_BYTES);
}

static int emit_tiers(Emitter *e, Arena *arena, const SizeClass *classes) {
    jmp_buf full;
    arena->on_full = &full;
    if (setjmp(full)) return arena->on_full = NULL, e->out->failed = true, 1;
    text_add(e->out, embedded_rows_h);
    text_add(e->out, "\n#define S(k) slots[k]\n#ifdef __TINYC__\n");
    emit_for(e, arena, classes, TARGET_STRIPS);
    text_add(e->out, "#else\n");
    int lanes = emit_for(e, arena, classes, TARGET_VECTORS);
    text_add(e->out, "#endif\n");
    arena->on_full = NULL;
    return lanes;
}

int emit_c(const Kernel *kernel, const SizeClass *classes, Text *out) {
    Emitter e = emitter_start(kernel, DIALECT_C, out);
    Arena arena = {0};
    emit_sums_prelude(&e);
    int lanes = emit_tiers(&e, &arena, classes);
    arena_free(&arena);
    return lanes;
}
