// The text of a body that has been cut into stages.
#include "lang/emit/c/stages.h"

#include "lang/emit/c/straight.h"
#include "lang/ir/range.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Emitter *e;
    const Stages *stages;
    int stage, loop;
    int *seen; // by number, and then by use: the last loop that has declared it
    int values;
} Strip;

static bool is_kept_variable(const Strip *strip, const Var *var) {
    return var && use_of(strip->e->kernel, var)->role == ROLE_PRIVATE &&
           strip->stages->var_stage[var->use] < 0;
}

// Declares, at the top of a stage, the values and variables that `instr` takes from outside that stage.
static void fetch(const Strip *strip, const Instr *instr) {
    Emitter *e = strip->e;
    for (int k = 0; k < instr->count; k++) {
        const Instr *value = instr->args[k];
        const Staged *own = value->op == OP_CONST || value->op == OP_IV ? NULL : staged(strip->stages, value);
        int n = number_of(value);
        if (!own || !own->varies || own->stage == strip->stage || strip->seen[n] == strip->loop) continue;
        strip->seen[n] = strip->loop;
        if (own->kept) {
            emit_line(e, "%s t%d = a%d[lane];", value_type(e, value), n, n);
        } else {
            fetch(strip, value);
            emit_instr(e, value);
        }
    }
    const Var *var = instr->var ? instr->var : instr->from;
    if (is_kept_variable(strip, var) && strip->seen[strip->values + var->use] != strip->loop) {
        strip->seen[strip->values + var->use] = strip->loop;
        emit_line(e, "%s v%d = av%d[lane];", var_type(var), var->use, var->use);
    }
    for (int side = 0; side < 2 && instr->op != OP_DEFER; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body) fetch(strip, inner);
}

// Flags are searched as bytes.
static const char *array_type(const Emitter *e, const Instr *value) {
    return value->type == TYPE_INT && range_fits(value->range, 0, 1) ? "unsigned char" : value_type(e, value);
}

// With `rare`, only over the iterations that take that branch.
static void start_loop(Strip *strip, const Instr *rare) {
    Emitter *e = strip->e;
    const Instr *iv = e->kernel->root->loop->iv[0];
    strip->loop++;
    if (rare)
        emit_line(e, "for (int lane = 0; (lane = vp_next_set(a%d, lane, lanes)) < lanes; lane++) {",
                  number_of(rare->args[0]));
    else
        emit_line(e, "for (int lane = 0; lane != lanes; lane++) {");
    emit_line(e, "const %s %s = first + lane;", value_type(e, iv), operand(iv).text);
}

static bool is_run_of_bytes(const Strip *strip, const Instr *value) {
    Column column;
    return staged(strip->stages, value)->again && value->from->cell == CELL_BYTE &&
           straight_column(value->args[1], &column) && column.step == 1;
}

// An argument that is nowhere in a row, with the right type, is first put in the result's array.
static void emit_bulk(Strip *strip, const Instr *instr) {
    Emitter *e = strip->e;
    const Instr *argument = instr->args[instr->op == OP_LOAD];
    Snippet to = snippet("a%d", number_of(instr)), from = snippet("a%d", number_of(argument));
    emit_line(e, "{");
    if (is_run_of_bytes(strip, argument)) {
        strip->loop++;
        emit_line(e, "const int %s = (int)first;", operand(e->kernel->root->loop->iv[0]).text);
        fetch(strip, argument);
        from = snippet("&%s", cell_at(e, argument).text);
    } else if (!staged(strip->stages, argument)->kept ||
               strcmp(array_type(e, argument), array_type(e, instr)) != 0) {
        start_loop(strip, NULL);
        fetch(strip, instr);
        emit_line(e, "%s[lane] = (%s)%s;", to.text, array_type(e, instr), operand(argument).text);
        emit_line(e, "}");
        from = to;
    }
    if (instr->op == OP_LOAD)
        emit_line(e, "vp_look_up(%s, %s, lanes, b%d);", to.text, from.text, instr->from->use);
    else
        emit_near_powers(e, instr, from.text, to.text);
    emit_line(e, "}");
}

static bool is_in_loop(const Strip *strip, const Instr *instr) {
    const Staged *own = staged(strip->stages, instr);
    return own->stage == strip->stage && !own->bulk;
}

static void emit_stage(Strip *strip, const Region *region, int stage) {
    enum { FEW = 8 };
    Emitter *e = strip->e;
    const Instr *rare = NULL;
    int count = 0;
    strip->stage = stage;
    EACH_INSTR (instr, region) {
        const Staged *own = staged(strip->stages, instr);
        if (own->stage == stage && own->bulk) emit_bulk(strip, instr);
        if (own->stage == stage && own->rare) rare = instr;
        count += is_in_loop(strip, instr);
    }
    if (!count) return;
    if (stage % 2 == 0 && !rare && count <= FEW) emit_line(e, "#pragma GCC unroll 8");
    start_loop(strip, rare);
    // Compilers gather into vectors more slowly than a plain loop loads.
    if (stage % 2 == 0) emit_line(e, "VP_NOT_VECTOR;");
    EACH_INSTR (instr, region)
        if (is_in_loop(strip, instr)) fetch(strip, instr);
    EACH_INSTR (instr, region) {
        if (!is_in_loop(strip, instr)) continue;
        emit_instr(e, instr);
        if (staged(strip->stages, instr)->kept)
            emit_line(e, "a%d[lane] = %s;", number_of(instr), operand(instr).text);
    }
    for (int k = 0; k < e->kernel->uses.count; k++)
        if (strip->seen[strip->values + k] == strip->loop) emit_line(e, "av%d[lane] = v%d;", k, k);
    emit_line(e, "}");
}

static bool is_byte(const Var *var) {
    return var->type == TYPE_INT && range_fits(var->range, 0, UINT8_MAX);
}

static void emit_stages(Strip *strip, const Region *region) {
    Emitter *e = strip->e;
    EACH_INSTR (instr, region)
        if (!staged(strip->stages, instr)->varies) emit_instr(e, instr);
    for (int stage = 1; stage <= strip->stages->stages; stage++) {
        const Instr *first = region->first;
        while (first && staged(strip->stages, first)->stage != stage) first = first->next;
        if (first && staged(strip->stages, first)->outside) {
            emit_block_start(e, first);
            emit_stages(strip, first->body);
            emit_block_end(e, first);
        } else if (first) {
            emit_stage(strip, region, stage);
        }
    }
}

void emit_strips(Emitter *e, const Stages *stages, const char *from, const char *to) {
    enum { STRIP_CELLS = 6144, WIDEST = 1024 };
    const Kernel *kernel = e->kernel;
    Strip strip = {.e = e, .stages = stages};
    // The arrays should stay in the first-level cache.
    int width = WIDEST;
    while (width > VECTOR_BYTES && width * stages->arrays > STRIP_CELLS) width /= 2;
    const char *type = value_type(e, kernel->root->loop->iv[0]);
    emit_line(e, "for (long long next = %s, limit = %s; next < limit;) {", from, to);
    if (stages->whole) emit_line(e, "if (limit - next < %d) next = limit - %d;", VECTOR_BYTES, VECTOR_BYTES);
    emit_line(e, "const %s first = (%s)next;", type, type);
    emit_line(e, "const int room = limit - next < %d ? (int)(limit - next) : %d;", width, width);
    if (stages->whole)
        emit_line(e, "const int lanes = (int)((unsigned)room / %d) * %d;", VECTOR_BYTES, VECTOR_BYTES);
    else
        emit_line(e, "const int lanes = c->in_order ? 1 : room;");
    emit_line(e, "next += lanes;");
    EACH_COMPILED (instr, kernel) {
        strip.values = number_of(instr) + 1;
        if (staged(stages, instr)->kept)
            emit_line(e, "%s a%d[%d];", array_type(e, instr), number_of(instr), width);
    }
    for (int k = 0; k < kernel->uses.count; k++)
        if (is_kept_variable(&strip, kernel->uses.items[k]->var))
            emit_line(e, "%s av%d[%d];",
                      is_byte(kernel->uses.items[k]->var) ? "unsigned char"
                                                          : var_type(kernel->uses.items[k]->var),
                      k, width);
    strip.seen = calloc((size_t)strip.values + (size_t)kernel->uses.count + 1, sizeof *strip.seen);
    if (strip.seen) emit_stages(&strip, kernel->root->body);
    e->out->failed |= !strip.seen;
    free(strip.seen);
    emit_line(e, "}");
}
