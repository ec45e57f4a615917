// Finds sums that may stop early. If a sum only grows and is only the candidate of an arg-min, then a part of
// it that is past the best so far loses just as the whole would, and nothing else sees the difference. In
//
//     cost = 0; for j, i: cost += abs(a[x + i, y + j] - b[i, j]);
//     if (cost < best) { best = cost; at = x; }
//
// the sum may skip its last rows once it has reached `best`.
#include "lang/loop/scalar/bounds.h"

#include "lang/loop/differences.h"

// A range that may have wrapped round is that of every integer.
static bool is_natural(Range range) {
    return range.lo >= 0 && range.hi < INT64_MAX;
}

// The one read of a variable to which nothing negative is ever added, or NULL.
static const Instr *only_read(const Use *use) {
    const Instr *read = NULL;
    if (use->role != ROLE_PRIVATE || !is_natural(use->range)) return NULL;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op == OP_GET && !read)
            read = site;
        else if (site->op == OP_GET || (site->op == OP_FOLD && site->fold != OP_ADD) ||
                 !is_natural(site->args[0]->range))
            return NULL;
    }
    return read;
}

// Whether the value, perhaps with more added to it, goes only into the comparison with `best`, and into the
// branch that this guards.
static bool only_competes(const Kernel *kernel, const Instr *value, const Instr *best, const Instr *branch) {
    enum { MOST_ADDITIONS = 16 };
    for (int k = 0; k <= MOST_ADDITIONS && (value = ir_only_user(kernel->root->body, value, branch)); k++) {
        if (value->op == OP_LT || value->op == OP_LE) return value->args[1] == best;
        if (value->op != OP_ADD || !is_natural(value->range) || !is_natural(value->args[0]->range) ||
            !is_natural(value->args[1]->range))
            return false;
    }
    return false;
}

const Use *sum_bound(const Kernel *kernel, const Var *var) {
    // Each search goes through the whole kernel.
    enum { MOST_VARIABLES = 64 };
    const Instr *read = kernel->uses.count <= MOST_VARIABLES ? only_read(use_of(kernel, var)) : NULL;
    for (int k = 0; read && k < kernel->uses.count; k++) {
        const Use *best = kernel->uses.items[k];
        if (best->role != ROLE_BEST || best->greatest || best->var->type != TYPE_INT) continue;
        // Its sites are pairs: the read for a comparison, and the assignment in the improving branch.
        for (int n = 0; n < best->sites.count; n += 2)
            if (only_competes(kernel, read, best->sites.items[n], best->sites.items[n + 1]->parent->owner))
                return best;
    }
    return NULL;
}

bool sums_stop_early(const Kernel *kernel) {
    DifferenceSum sum;
    EACH_INSTR (instr, kernel->root->body)
        if (sum_find(instr, &sum) && sum_bound(kernel, sum.terms[0].var)) return true;
    return false;
}
