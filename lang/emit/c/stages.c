#include "lang/emit/c/stages.h"

#include "lang/base/integer.h"
#include "lang/emit/sums/sums.h"

#include <stdlib.h>

enum {
    WIDEST_STEP = 4,
    MOST_STAGES = 400,
    STAGE_COST = 200,
    MOST_ARRAYS = 400,
    WORTH_A_STAGE = 8,
    FEWEST_COLUMNS = 16,
    LONGEST_INDEX = 8
};

typedef struct {
    const Kernel *kernel;
    Stages *stages;
    int vector_cost, lookups;
    int64_t next_cut; // the vector cost at which a long body starts a new stage
    bool pays;        // whatever the cost
} Stager;

static bool varies(const Stager *s, const Instr *value) {
    return value->op != OP_CONST && staged(s->stages, value)->varies;
}

static bool is_written(const Stager *s, const Var *var) {
    return use_of(s->kernel, var)->written;
}

static int index_step(const Stager *s, const Instr *instr, int depth) {
    bool interior = instr->flags & FLAG_INTERIOR;
    if (instr->op == OP_IV) return 1;
    if (instr->type != TYPE_INT || depth > LONGEST_INDEX ||
        !(interior || instr->op == OP_ADD || instr->op == OP_SUB || instr->op == OP_MUL ||
          instr->op == OP_AND))
        return 0;
    int step = 0;
    for (int k = 0; k < instr->count; k++) {
        const Instr *argument = instr->args[k];
        int own = varies(s, argument) ? index_step(s, argument, depth + 1) : -1;
        // Only guards are joined by AND; anything else is not an even step.
        if (!own || (own > 0 && instr->op == OP_AND && argument->op != OP_INSIDE && argument->op != OP_AND))
            return 0;
        if (own > step) step = own;
    }
    if (instr->op != OP_MUL) return step;
    const Instr *factor = instr->args[1];
    return factor->op == OP_CONST && factor->imm.i > 0 && factor->imm.i <= WIDEST_STEP
               ? step * (int)factor->imm.i
               : WIDEST_STEP + 1;
}

static void find_variation(const Stager *s) {
    *staged(s->stages, s->kernel->root->loop->iv[0]) = (Staged){.varies = true, .step = 1};
    EACH_COMPILED (instr, s->kernel) {
        Staged *own = staged(s->stages, instr);
        own->varies = !ir_is(instr, IS_PURE) && (instr->op != OP_LOAD || is_written(s, instr->from));
        for (int k = 0; k < instr->count && instr->op != OP_BLOCK; k++)
            own->varies |= varies(s, instr->args[k]);
        if (own->varies && ir_is(instr, IS_PURE)) own->step = index_step(s, instr, 0);
        for (int k = 0; k < instr->count; k++)
            if (varies(s, instr->args[k])) staged(s->stages, instr->args[k])->users++;
    }
}

static bool is_even(const Stager *s, const Instr *value) {
    return !varies(s, value) ||
           (staged(s->stages, value)->step && staged(s->stages, value)->step <= WIDEST_STEP);
}

// An access whose cells are not neighbours from one iteration to the next.
static bool is_lookup(const Stager *s, const Instr *instr) {
    if ((instr->op != OP_LOAD && instr->op != OP_STORE && instr->op != OP_UPDATE) || !varies(s, instr))
        return false;
    for (int k = 2; k <= ir_index_count(instr); k++)
        if (varies(s, instr->args[k])) return true;
    return !is_even(s, instr->args[1]);
}

// Not where the loop itself walks along rows that the iterations do not share: it is better innermost.
static bool can_go_outside(const Stager *s, Instr *block) {
    if (block->op != OP_BLOCK || ir_escapes(block) || is_sum_of_differences(block)) return false;
    for (int d = 0; d < 4; d++)
        if (varies(s, block->args[d]) || (block->args[d]->op != OP_CONST && is_wide(block->args[d])))
            return false;
    EACH_NESTED (instr, block->body) {
        if (instr->op == OP_DEFER || instr->op == OP_LOOP || instr->op == OP_EXIT) return false;
        const Instr *column = is_lookup(s, instr) ? instr->args[1] : NULL;
        if (column && ir_within(column, block) && (!varies(s, column) || staged(s->stages, column)->step))
            return false;
    }
    return true;
}

static int latest_input(const Stager *s, const Instr *instr) {
    int latest = 0;
    for (int k = 0; k < instr->count; k++) {
        const Staged *used = varies(s, instr->args[k]) ? staged(s->stages, instr->args[k]) : NULL;
        if (used && used->stage + used->bulk > latest) latest = used->stage + used->bulk;
    }
    for (int side = 0; side < 2 && instr->op != OP_DEFER; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body) {
            int own = latest_input(s, inner);
            if (own > latest) latest = own;
        }
    return latest;
}

static void put_in_stage(const Stager *s, const Instr *instr, int stage) {
    staged(s->stages, instr)->stage = stage;
    for (int d = 0; instr->op == OP_BLOCK && d < 4; d++) staged(s->stages, instr->loop->iv[d])->stage = stage;
    for (int side = 0; side < 2 && instr->op != OP_DEFER; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body) put_in_stage(s, inner, stage);
}

// Adding two looked-up values where they are saves storing both.
static bool joins_lookups(const Stager *s, const Instr *instr, int stage) {
    if (!ir_is(instr, IS_PURE) || instr->count != 2 || op_info[instr->op].cost > 1 || stage % 2) return false;
    for (int k = 0; k < 2; k++) {
        const Staged *used = varies(s, instr->args[k]) ? staged(s->stages, instr->args[k]) : NULL;
        if (!used || used->stage != stage || used->users > 1) return false;
    }
    return true;
}

static bool is_plain_load(const Stager *s, const Instr *instr) {
    return instr->op == OP_LOAD && !is_written(s, instr->from) && ir_is_int(instr->args[0], 1);
}

static int64_t stage_cost(const Kernel *kernel) {
    return greater(STAGE_COST, 4 * kernel->weight / MOST_STAGES);
}

// Arithmetic has the odd stages and lookups the even ones, each as early as it can be. Effects keep their
// order.
static void assign(Stager *s, const Region *region) {
    int *count = &s->stages->stages, first = *count + 1, ordered = first;
    EACH_INSTR (instr, region) {
        Staged *own = staged(s->stages, instr);
        if (!own->varies || own->step) continue;
        if (can_go_outside(s, instr)) {
            own->outside = true;
            own->stage = *count += 1;
            s->pays = true;
            assign(s, instr->body);
            first = ordered = *count + 1;
            continue;
        }
        bool lookup = is_lookup(s, instr),
             effect = !ir_is(instr, IS_PURE) && (instr->op != OP_LOAD || is_written(s, instr->from));
        if ((own->again = !lookup && is_plain_load(s, instr))) continue;
        own->bulk = lookup && is_plain_load(s, instr) && instr->from->table && instr->from->cell == CELL_BYTE;
        own->bulk |= instr->op == OP_NEAR_POW;
        own->rare = instr->flags & FLAG_RARE && varies(s, instr->args[0]);
        int stage = latest_input(s, instr) + own->bulk, least = effect ? ordered : first;
        if (stage < least) stage = least;
        // A rare branch has a stage to itself.
        if (own->rare) stage = *count + 1;
        if (!joins_lookups(s, instr, stage)) stage += stage % 2 == (lookup || own->bulk || own->rare);
        put_in_stage(s, instr, stage);
        if (effect) ordered = stage;
        if (own->rare) first = ordered = stage + 1;
        s->pays |= own->bulk || own->rare;
        if (stage > *count) *count = stage;
        s->lookups += lookup;
        s->vector_cost += ir_is(instr, IS_PURE) ? op_info[instr->op].cost : 0;
        if (s->vector_cost < s->next_cut || s->kernel->weight < LONG_BODY || s->kernel->loops) continue;
        first = ordered = *count + 1;
        s->next_cut = s->vector_cost + stage_cost(s->kernel);
        s->pays = true;
    }
}

static void find_arrays(const Stager *s) {
    Stages *stages = s->stages;
    EACH_COMPILED (instr, s->kernel) {
        const Staged *user = staged(stages, instr);
        for (int k = 0; k < instr->count; k++) {
            Staged *used = varies(s, instr->args[k]) ? staged(stages, instr->args[k]) : NULL;
            if (!used || !used->stage || used->stage == user->stage || used->kept) continue;
            used->kept = true;
            stages->arrays++;
        }
    }
}

// What depends on the order of iterations must all be in one stage that runs once.
static bool keeps_order(const Stager *s) {
    const Kernel *kernel = s->kernel;
    int ordered = 0;
    EACH_COMPILED (instr, kernel) {
        const Var *var = instr->var ? instr->var : instr->from;
        const Use *use = var ? use_of(kernel, var) : NULL;
        int stage = staged(s->stages, instr)->stage;
        bool repeated = false;
        for (const Instr *at = instr->parent->owner; at != kernel->root; at = at->parent->owner)
            repeated |= staged(s->stages, at)->outside;
        if (use && use->role == ROLE_PRIVATE) {
            int *known = &s->stages->var_stage[var->use];
            s->stages->arrays += *known != -1 && (repeated || (*known && *known != stage));
            *known = repeated || (*known && *known != stage) ? -1 : stage;
            if (var->type == TYPE_BUFFER && *known == -1) return false;
        }
        if (instr->op != OP_DEFER &&
            !(use && use->result >= 0 && (use->role != ROLE_FOLD || var->type == TYPE_FLOAT)))
            continue;
        if (repeated || (ordered && ordered != stage)) return false;
        ordered = stage;
    }
    return true;
}

// A check must come before the accesses that it protects, which stages would not keep to.
static bool can_fail(const Kernel *kernel) {
    for (int k = 0; k < kernel->events.count; k++)
        if (ir_contains(kernel->events.items[k]->body, OP_FAIL)) return true;
    return false;
}

bool stages_find(const Kernel *kernel, Stages *stages) {
    *stages = (Stages){0};
    const Instr *root = kernel->root;
    if (!kernel->parallel || can_fail(kernel) ||
        (root->args[0]->op == OP_CONST && root->args[0]->imm.i < FEWEST_COLUMNS))
        return false;
    size_t count = (size_t)kernel->inputs.count + 4;
    EACH_COMPILED (instr, kernel) count += instr->op == OP_BLOCK ? 5 : 1;
    stages->values = calloc(count, sizeof *stages->values);
    stages->var_stage = calloc((size_t)kernel->uses.count + 1, sizeof *stages->var_stage);
    if (!stages->values || !stages->var_stage) return false;
    Stager s = {.kernel = kernel, .stages = stages, .next_cut = stage_cost(kernel)};
    find_variation(&s);
    assign(&s, root->body);
    find_arrays(&s);
    return (s.pays || (s.lookups && s.vector_cost >= WORTH_A_STAGE)) && keeps_order(&s) &&
           stages->stages <= MOST_STAGES && stages->arrays <= MOST_ARRAYS;
}

void stages_free(Stages *stages) {
    free(stages->values);
    free(stages->var_stage);
}
