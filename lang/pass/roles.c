#include "lang/pass/roles.h"

#include "lang/ir/build.h"
#include "lang/loop/index/dependence.h"
#include "lang/pass/uses.h"

static bool is_private(const Kernel *kernel, const Use *use) {
    return !use->exposed && !var_in(kernel->root->loop->live_out, use->var);
}

void roles_sequential(Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        use->role = !use->written ? ROLE_READ : is_private(kernel, use) ? ROLE_PRIVATE : ROLE_CARRIED;
    }
}

static bool is_counter(const Use *use) {
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op != OP_GET &&
            (site->op != OP_FOLD || site->fold != OP_ADD || site->args[0]->op != OP_CONST))
            return false;
    }
    return use->var->type == TYPE_INT;
}

static Role scalar_role(Use *use) {
    const Instr *first = use->sites.items[0];
    if (!use->exposed) return ROLE_LAST;
    // A sum of doubles must add in order, and so must one of floats that is private to an outer iteration.
    if (use_only(use, OP_FOLD) &&
        (use->var->type == TYPE_INT || use->var->float_sum || first->fold != OP_ADD)) {
        use->fold = first->fold;
        use->late = first->flags & FLAG_LATE;
        return ROLE_FOLD;
    }
    return is_counter(use) ? ROLE_ORDERED : ROLE_CARRIED;
}

static bool in_drawing(const Instr *site, const Instr *root) {
    for (const Instr *at = site->parent->owner; at != root; at = at->parent->owner)
        if (at->op == OP_SCOPE && at->flags & FLAG_DRAWING) return true;
    return false;
}

// As in `seen[p.G] = 1`, where the order of the stores cannot show.
static bool stores_one_value(const Kernel *kernel, const Use *use) {
    const Instr *first = use->sites.items[0];
    if (!use_only(use, OP_STORE) || ir_within(ir_stored_value(first), kernel->root)) return false;
    for (int k = 1; k < use->sites.count; k++)
        if (ir_stored_value(use->sites.items[k]) != ir_stored_value(first)) return false;
    return true;
}

static bool scatters(Program *program, const Kernel *kernel, Use *use) {
    for (int k = 0; k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_UPDATE || !(use->var->cell == CELL_INT || use->var->float_sum))
            return false;
    if (!use_only(use, OP_UPDATE)) return dependence_folds_apart(program, kernel, use);
    use->fold = use->sites.items[0]->fold;
    return true;
}

static Role buffer_role(Program *program, Kernel *kernel, Use *use) {
    for (int k = 0; k < use->sites.count; k++)
        use->drawn |= use->sites.items[k]->var == use->var && in_drawing(use->sites.items[k], kernel->root);
    if (use->drawn && !use->defined) return ROLE_ORDERED;
    if (use->defined || use->var->cell == CELL_LIST) return ROLE_CARRIED;
    if (kernel->root->flags & FLAG_DISTINCT || stores_one_value(kernel, use)) return ROLE_STORE;
    Instr *distinct = dependence_plainly_distinct(program, kernel, use);
    // A scatter is parallel whatever the sizes turn out to be, so it comes before the subtler proofs.
    if (!distinct && scatters(program, kernel, use)) return ROLE_SCATTER;
    if (!distinct && !(distinct = dependence_distinct(program, kernel, use))) return ROLE_CARRIED;
    Builder before = builder_before(program, kernel->root);
    kernel->distinct = build_op2(&before, OP_AND, kernel->distinct, distinct);
    return ROLE_STORE;
}

static bool only_assigns(const Region *region) {
    EACH_NESTED (instr, region)
        if (!ir_is(instr, IS_PURE) && instr->op != OP_GET && instr->op != OP_SET && instr->op != OP_LOAD &&
            instr->op != OP_IF)
            return false;
    return true;
}

// The IF in which `get` is compared with a candidate that then replaces it, and nothing else depends on that.
static Instr *improving_branch(const Kernel *kernel, Use *best, const Instr *get, bool first) {
    const Instr *test = ir_only_user(kernel->root->body, get, NULL);
    if (!test || (test->op != OP_LT && test->op != OP_LE)) return NULL;
    bool greatest = test->args[0] == get;
    if (!first && (best->fold != test->op || best->greatest != greatest)) return NULL;
    best->fold = test->op, best->greatest = greatest;
    Instr *branch = ir_only_user(kernel->root->body, test, NULL);
    while (branch && branch->op == OP_AND) branch = ir_only_user(kernel->root->body, branch, NULL);
    if (!branch || branch->op != OP_IF || branch->other->first || !only_assigns(branch->body)) return NULL;
    int sets = 0;
    EACH_NESTED (instr, branch->body) {
        if (instr->var == best->var &&
            (instr->parent != branch->body || instr->args[0] != test->args[greatest]))
            return NULL;
        sets += instr->var == best->var;
    }
    return sets == 1 ? branch : NULL;
}

static bool within_any(const Instr *site, const InstrList *branches) {
    for (int k = 0; k < branches->count; k++)
        if (ir_within(site, branches->items[k])) return true;
    return false;
}

// A companion is used nowhere else, and is assigned whenever the best is.
static bool is_companion(const Use *use, const InstrList *branches) {
    int always = 0;
    for (int k = 0; k < use->sites.count; k++)
        if (!within_any(use->sites.items[k], branches)) return false;
    for (int k = 0; k < branches->count; k++) {
        bool set = false;
        EACH_INSTR (instr, branches->items[k]->body) set |= instr->var == use->var;
        always += set;
    }
    return use->role == ROLE_PRIVATE || (use->role == ROLE_LAST && always == branches->count);
}

static void find_best(Program *program, const Kernel *kernel, Use *best) {
    enum { MAX_SITES = 256 };
    InstrList branches = {0};
    if (best->sites.count > MAX_SITES || best->sites.count % 2) return;
    // Each comparison must be followed by its own assignment, with no other in between.
    for (int k = 0; k < best->sites.count; k += 2) {
        const Instr *get = best->sites.items[k], *set = best->sites.items[k + 1];
        Instr *branch = get->op == OP_GET ? improving_branch(kernel, best, get, k == 0) : NULL;
        if (!branch || set->op != OP_SET || set->parent != branch->body) return;
        for (const Instr *at = branch; at->parent != get->parent; at = at->parent->owner)
            if (at->parent->owner->loop) return;
        VECTOR_PUSH(program->arena, branches, branch);
    }
    for (int commit = 0; commit < 2; commit++)
        for (int k = 0; k < branches.count; k++)
            EACH_NESTED (instr, branches.items[k]->body) {
                Use *use = instr->var && instr->var != best->var ? use_of(kernel, instr->var) : NULL;
                if (use && !commit && !is_companion(use, &branches)) return;
                if (use && commit && use->role == ROLE_LAST) use->role = ROLE_COMPANION, use->leader = best;
            }
    best->role = ROLE_BEST;
}

void roles_find(Program *program, Kernel *kernel) {
    roles_sequential(kernel);
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        if (use->role == ROLE_CARRIED)
            use->role = use->var->type == TYPE_BUFFER ? buffer_role(program, kernel, use) : scalar_role(use);
    }
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        if (use->role == ROLE_CARRIED && use->var->type != TYPE_BUFFER) find_best(program, kernel, use);
    }
}

Kernel *roles_start(Program *program, Instr *root) {
    Kernel *kernel = uses_collect(program, root);
    Builder before = builder_before(program, root);
    kernel->distinct = build_int(&before, 1);
    return kernel;
}

Kernel *roles_plan(Program *program, Instr *block) {
    Kernel *kernel = roles_start(program, block);
    roles_find(program, kernel);
    return kernel;
}
