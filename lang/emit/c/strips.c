// The text of a body that has been cut into stages.
#include "lang/emit/c/stages.h"

#include <stdlib.h>

typedef struct {
    Emitter *e;
    const Stages *stages;
    int stage;
    int *seen; // by number, and then by use: the last stage that has declared it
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
        int n = value->mark / MARK_UNIT;
        if (!own || !own->varies || own->stage == strip->stage || strip->seen[n] == strip->stage) continue;
        strip->seen[n] = strip->stage;
        if (own->kept) {
            emit_line(e, "%s t%d = a%d[lane];", value_type(e, value), n, n);
        } else {
            fetch(strip, value);
            emit_pure(e, value);
        }
    }
    const Var *var = instr->var ? instr->var : instr->from;
    if (is_kept_variable(strip, var) && strip->seen[strip->values + var->use] != strip->stage) {
        strip->seen[strip->values + var->use] = strip->stage;
        emit_line(e, "%s v%d = av%d[lane];", var_type(var), var->use, var->use);
    }
    for (int side = 0; side < 2 && instr->op != OP_DEFER; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body) fetch(strip, inner);
}

static void emit_stage(Strip *strip, const Region *region, int stage) {
    Emitter *e = strip->e;
    const Instr *iv = e->kernel->root->loop->iv[0];
    strip->stage = stage;
    emit_line(e, "for (int lane = 0; lane < lanes; lane++) {");
    emit_line(e, "const %s %s = first + lane;", value_type(e, iv), operand(iv).text);
    // Compilers gather into vectors more slowly than a plain loop loads.
    if (stage % 2 == 0) emit_line(e, "VP_NOT_VECTOR;");
    EACH_INSTR (instr, region)
        if (staged(strip->stages, instr)->stage == stage) fetch(strip, instr);
    EACH_INSTR (instr, region) {
        const Staged *own = staged(strip->stages, instr);
        if (own->stage == stage) emit_instr(e, instr);
        if (own->stage == stage && own->kept)
            emit_line(e, "a%d[lane] = %s;", instr->mark / MARK_UNIT, operand(instr).text);
    }
    for (int k = 0; k < e->kernel->uses.count; k++)
        if (strip->seen[strip->values + k] == stage) emit_line(e, "av%d[lane] = v%d;", k, k);
    emit_line(e, "}");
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
    enum { FEW_ARRAYS = 24 };
    const Kernel *kernel = e->kernel;
    Strip strip = {.e = e, .stages = stages};
    // The arrays should stay in the first-level cache.
    int width = stages->arrays <= FEW_ARRAYS ? 256 : stages->arrays <= 2 * FEW_ARRAYS ? 128 : 64;
    const char *type = value_type(e, kernel->root->loop->iv[0]);
    emit_line(e, "for (long long next = %s, limit = %s; next < limit;) {", from, to);
    emit_line(e, "const %s first = (%s)next;", type, type);
    emit_line(e, "const int lanes = c->in_order ? 1 : limit - next < %d ? (int)(limit - next) : %d;", width,
              width);
    emit_line(e, "next += lanes;");
    EACH_COMPILED (instr, kernel) {
        strip.values = instr->mark / MARK_UNIT + 1;
        if (staged(stages, instr)->kept)
            emit_line(e, "%s a%d[%d];", value_type(e, instr), instr->mark / MARK_UNIT, width);
    }
    for (int k = 0; k < kernel->uses.count; k++)
        if (is_kept_variable(&strip, kernel->uses.items[k]->var))
            emit_line(e, "%s av%d[%d];", var_type(kernel->uses.items[k]->var), k, width);
    strip.seen = calloc((size_t)strip.values + (size_t)kernel->uses.count + 1, sizeof *strip.seen);
    if (strip.seen) emit_stages(&strip, kernel->root->body);
    e->out->failed |= !strip.seen;
    free(strip.seen);
    emit_line(e, "}");
}
