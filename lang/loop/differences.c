// Recognises an inner loop that only sums absolute differences of bytes, and windows that slide.
//
//     for j, i: cost += abs(a[x + i, y + j] - b[i, j]);
//
// becomes one term of `cost`, whose sides are the rectangle of `a` from (x, y) and that of `b` from (0, 0).
// Where x is the column of a block over boxes, the first side slides.
#include "lang/loop/differences.h"

#include "lang/loop/index/affine.h"

static bool find_rectangle(const Instr *load, const Instr *block, Rectangle *found) {
    if (load->op != OP_LOAD || load->from->cell != CELL_BYTE || !ir_is_int(load->args[0], 1) ||
        ir_index_count(load) != 2)
        return false;
    *found =
        (Rectangle){.buffer = load->from, .top = load->args[2], .descends = ir_within(load->args[2], block)};
    return affine_start_of(load->args[1], block->loop->iv[0], &found->left) &&
           (!found->descends || affine_start_of(load->args[2], block->loop->iv[1], &found->top));
}

static bool add_terms(DifferenceSum *sum, const Var *var, const Instr *value, int depth) {
    if (value->op == OP_ADD && depth < MAX_TERMS)
        return add_terms(sum, var, value->args[0], depth + 1) &&
               add_terms(sum, var, value->args[1], depth + 1);
    if (value->op != OP_ABS || value->args[0]->op != OP_SUB || sum->count == MAX_TERMS) return false;
    Instr *const *pair = value->args[0]->args;
    DifferenceTerm *term = &sum->terms[sum->count++];
    term->var = var;
    return find_rectangle(pair[0], sum->block, &term->sides[0]) &&
           find_rectangle(pair[1], sum->block, &term->sides[1]);
}

bool sum_find(const Instr *block, DifferenceSum *sum) {
    if (block->op != OP_BLOCK) return false;
    *sum = (DifferenceSum){.block = block};
    EACH_INSTR (instr, block->body) {
        if (ir_is(instr, IS_PURE) || instr->op == OP_LOAD) continue;
        if (instr->op != OP_FOLD || instr->fold != OP_ADD || instr->var->type != TYPE_INT ||
            !add_terms(sum, instr->var, instr->args[0], 0))
            return false;
    }
    return sum->count && block->loop->rank <= 2;
}

bool is_sum_of_differences(const Instr *block) {
    DifferenceSum sum;
    return sum_find(block, &sum);
}

bool sum_take_part(DifferenceSum *rest, DifferenceSum *part) {
    int kept = 0;
    *part = (DifferenceSum){.block = rest->block};
    for (int k = 0; k < rest->count; k++) {
        if (!part->count || rest->terms[k].var == part->terms[0].var)
            part->terms[part->count++] = rest->terms[k];
        else
            rest->terms[kept++] = rest->terms[k];
    }
    rest->count = kept;
    return part->count;
}

// The budget ends the search in an expression whose parts are used many times.
static bool stays_within(const Instr *root, const Instr *value, int *budget) {
    if (!value || !ir_within(value, root) || value == root->loop->iv[1]) return true;
    bool stays = ir_is(value, IS_PURE) && --*budget > 0;
    for (int k = 0; k < value->count && stays; k++) stays = stays_within(root, value->args[k], budget);
    return stays;
}

// Whether the value is the same all along a row of the kernel.
static bool stays(const Instr *root, const Instr *value) {
    return stays_within(root, value, &(int){256});
}

// Whether the value is the kernel's column plus something that stays.
static bool slides(const Instr *root, const Instr *value) {
    while (value && (value->op == OP_ADD || value->op == OP_SUB)) {
        if (stays(root, value->args[1]))
            value = value->args[0];
        else if (value->op == OP_ADD && stays(root, value->args[0]))
            value = value->args[1];
        else
            return false;
    }
    return value == root->loop->iv[0];
}

bool sum_slides(const Kernel *kernel, DifferenceSum *sum) {
    const Instr *root = kernel->root, *block = sum->block;
    if (block->parent != root->body || root->loop->kind != WALK_BOX || !stays(root, block->args[0]) ||
        !stays(root, block->args[1]))
        return false;
    for (int k = 0; k < sum->count; k++) {
        Rectangle *sides = sum->terms[k].sides, first = sides[0];
        if (stays(root, first.left)) sides[0] = sides[1], sides[1] = first;
        if (!slides(root, sides[0].left) || !stays(root, sides[1].left)) return false;
        // A strip is summed before most of its iterations, so these must not write what it reads.
        for (int n = 0; n < 2; n++)
            if (!stays(root, sides[n].top) || use_of(kernel, sides[n].buffer)->written) return false;
    }
    return true;
}

bool has_sliding_windows(const Kernel *kernel) {
    DifferenceSum sum;
    EACH_INSTR (instr, kernel->root->body)
        if (sum_find(instr, &sum) && sum_slides(kernel, &sum)) return true;
    return false;
}
