// Tells uniform, linear and varying values apart, and finds where lanes part ways. In
//
//     for (k = 0; k < 9; k++) { d = a[2 * c.x + k, c.y]; if (d < 0) break; n += 1; }
//
// `k` and `c.y` are uniform, the index is linear with a step of 2, and `d` varies. So the `break` masks its
// scope, and `n`, which some lanes then skip, varies although it is only ever given uniform values.
#include "lang/loop/vector/variation.h"

#include "lang/ir/range.h"

#include <stdlib.h>

// Within these, no sum of a form wraps, and neither does an address made of it.
static const int64_t largest_scale = 1 << 20, largest_index = INT64_C(1) << 40;

static LaneForm atom_form(const Instr *value) {
    if (value->range.lo == value->range.hi && range_fits(value->range, -largest_index, largest_index))
        return (LaneForm){.offset = value->range.lo};
    return (LaneForm){.atom = {value}, .scale = {1}, .count = 1};
}

LaneForm form_of(const Vectoriser *v, const Instr *value) {
    if (value->op == OP_CONST) return atom_form(value);
    const LaneForm *form = &fact_of(v, value)->form;
    return form->count || form->step ? *form : atom_form(value);
}

bool forms_parallel(const LaneForm *a, const LaneForm *b) {
    bool same = a->count == b->count && a->step == b->step;
    for (int k = 0; same && k < a->count; k++) same = a->atom[k] == b->atom[k] && a->scale[k] == b->scale[k];
    return same;
}

// Atoms are kept in order, so that equal forms look alike.
static bool add_form(LaneForm *sum, const LaneForm *term, int64_t scale) {
    if (scale < -largest_scale || scale > largest_scale) return false;
    sum->step += term->step * scale, sum->offset += term->offset * scale;
    for (int n = 0; n < term->count; n++) {
        int k = 0;
        while (k < sum->count && sum->atom[k]->id < term->atom[n]->id) k++;
        if (k == sum->count || sum->atom[k] != term->atom[n]) {
            if (sum->count == MOST_ATOMS) return false;
            for (int at = sum->count++; at > k; at--)
                sum->atom[at] = sum->atom[at - 1], sum->scale[at] = sum->scale[at - 1];
            sum->atom[k] = term->atom[n], sum->scale[k] = 0;
        }
        if (llabs(sum->scale[k] += term->scale[n] * scale) > largest_scale) return false;
    }
    return llabs(sum->step) <= largest_scale && llabs(sum->offset) <= largest_index;
}

static bool find_form(const Vectoriser *v, const Instr *instr, LaneForm *form) {
    if (instr->type != TYPE_INT || instr->count != 2 ||
        !range_fits(instr->range, -largest_index, largest_index))
        return false;
    LaneForm a = form_of(v, instr->args[0]), b = form_of(v, instr->args[1]);
    bool constant = !b.count && !b.step;
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB: return add_form(form, &a, 1) && add_form(form, &b, instr->op == OP_ADD ? 1 : -1);
    case OP_MUL:
        return constant ? add_form(form, &a, b.offset) : !a.count && !a.step && add_form(form, &b, a.offset);
    case OP_SHL:
        return constant && b.offset >= 0 && b.offset < 31 && add_form(form, &a, INT64_C(1) << b.offset);
    default: return false;
    }
}

static Variation of_pure(const Vectoriser *v, const Instr *instr, Variation most, Fact *fact) {
    const Instr *first = instr->args[0];
    if (instr->type == TYPE_INT && instr->range.lo == instr->range.hi) return UNIFORM;
    if (v->interior && instr->flags & FLAG_INTERIOR && !(instr->flags & FLAG_BY_ROW) &&
        variation_of(v, first) != UNIFORM) {
        fact->certain = true;
        if (instr->op == OP_INSIDE) return UNIFORM;
        if (variation_of(v, first) == LINEAR) fact->form = form_of(v, first);
        return variation_of(v, first);
    }
    LaneForm form = {0};
    if (most == VARYING || !find_form(v, instr, &form) || (most == LINEAR && !form.step))
        return most == UNIFORM ? UNIFORM : VARYING;
    fact->form = form;
    return most;
}

static void classify(const Vectoriser *v, const Instr *instr) {
    Fact *fact = fact_of(v, instr);
    Variation most = UNIFORM;
    for (int k = 0; k < (instr->op == OP_BLOCK ? 4 : instr->count); k++)
        if (variation_of(v, instr->args[k]) > most) most = variation_of(v, instr->args[k]);
    fact->form = (LaneForm){0};
    if (ir_is(instr, IS_PURE))
        fact->variation = of_pure(v, instr, most, fact);
    else if (instr->op == OP_GET)
        fact->variation = var_fact(v, instr->from)->varies ? VARYING : UNIFORM;
    else
        fact->variation = most != UNIFORM || (instr->op == OP_LOAD && use_of(v->kernel, instr->from)->written)
                              ? VARYING
                              : UNIFORM;
}

static bool parts_ways(const Vectoriser *v, const Instr *owner) {
    return fact_of(v, owner)->masked || fact_of(v, owner)->variation != UNIFORM;
}

static bool set(bool *flag) {
    bool changed = !*flag;
    return *flag = true, changed;
}

// A jump is right only when every lane that entered its scope takes it.
static bool note_exit(const Vectoriser *v, const Instr *exit) {
    bool masked = parts_ways(v, exit->target), changed = false;
    for (const Instr *at = exit->parent->owner; at != exit->target; at = at->parent->owner)
        masked |= parts_ways(v, at);
    if (!masked) return false;
    for (const Instr *at = exit; at != exit->target; at = at->parent->owner) {
        changed |= set(&fact_of(v, at)->leaves);
        if (at->op == OP_SCOPE) changed |= set(&fact_of(v, at)->masked);
    }
    return set(&fact_of(v, exit->target)->masked) || changed;
}

// Whether only the lanes that are still running in `part` can see what is assigned there. Each time round,
// the variable is first set in it, or just before it.
static bool is_local_to(const Vectoriser *v, const Var *var, const Instr *part) {
    enum { MOST_SITES = 64 };
    const InstrList *sites = &use_of(v->kernel, var)->sites;
    const Instr *first = sites->items[0];
    if (sites->count > MOST_SITES || first->op != OP_SET ||
        (first->parent != part->parent && first->parent->owner != part) ||
        (part->loop && first->parent->owner == part))
        return false;
    const Instr *home = first->parent->owner;
    for (int k = 1; k < sites->count; k++) {
        if (!ir_within(sites->items[k], part)) return false;
        const Instr *at = sites->items[k];
        while (home == part && at->parent->owner != part) at = at->parent->owner;
        if (home == part && at->parent != first->parent) return false;
    }
    return true;
}

const Instr *scope_around(const Instr *instr) {
    do instr = instr->parent->owner;
    while (instr->op != OP_SCOPE);
    return instr;
}

// `apart` is the innermost branch, loop or scope at whose end lanes that have parted meet again; or NULL.
static bool walk(const Vectoriser *v, const Region *region, const Instr *apart) {
    bool changed = false;
    EACH_INSTR (instr, region) {
        classify(v, instr);
        const Fact *fact = fact_of(v, instr);
        bool varies = fact->variation != UNIFORM;
        if ((instr->op == OP_SET || instr->op == OP_FOLD) &&
            use_of(v->kernel, instr->var)->role == ROLE_PRIVATE &&
            (varies || (apart && !is_local_to(v, instr->var, apart))))
            changed |= set(&var_fact(v, instr->var)->varies);
        if (instr->op == OP_EXIT) changed |= note_exit(v, instr);
        // A scope may hold a branch whose lanes meet sooner.
        const Instr *left = fact->leaves ? scope_around(instr) : NULL;
        if (!left || (apart && ir_within(apart, left))) left = apart;
        if (instr->op != OP_DEFER) {
            changed |= walk(v, instr->body, varies ? instr : instr->loop ? left : apart);
            changed |= walk(v, instr->other, varies ? instr : apart);
        }
        apart = left;
    }
    return changed;
}

void variation_find(Vectoriser *v) {
    enum { MOST_ROUNDS = 64 };
    const Instr *root = v->kernel->root;
    *fact_of(v, root->loop->iv[0]) = (Fact){.variation = LINEAR, .form.step = 1};
    EACH_COMPILED (instr, v->kernel)
        for (int k = 0; k < instr->count; k++)
            if (instr->args[k]->op != OP_CONST && (instr->op != OP_BLOCK || k < 4))
                fact_of(v, instr->args[k])->users++;
    for (int round = 0; walk(v, root->body, NULL); round++)
        if (round == MOST_ROUNDS) {
            vectoriser_refuse(v, "a long chain of variables");
            return;
        }
}
