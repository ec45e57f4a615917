// Unroll and jam. Where much of an iteration's work does not depend on one of the block's outer counters,
// four values of that counter run side by side in one iteration, and share the work:
//
//     block x, y:                          block x, y4:
//         s = 0;                               y = 4 * y4; s0 = s1 = s2 = s3 = 0;
//         for k:                     ->        for k: t = b[x, k];
//             s += a[k, y] * b[x, k];              s0 += a[k, y] * t; s1 += a[k, y + 1] * t; ...
//         c[x, y] = s;                         c[x, y] = s0; c[x, y + 1] = s1; ...
//
// Past the counter's end, a copy repeats the last one's work and stores nothing.
#include "lang/pass/passes.h"

#include "lang/ir/copy.h"
#include "lang/pass/roles.h"
#include "lang/pass/uses.h"

enum { COPIES = 4, MOST_INSTRS = 400, LEAST_WORK = 48, LOAD_COST = 2 };
static const double least_shared = 0.3;
// What a value depends on: a bit for each of the block's counters, and these.
enum { ON_COLUMN = 1, ON_CELLS = 16, ON_ALL = 31 };

typedef struct {
    Program *program;
    Instr *block;
    SideTable depends;
    int dimension, copies;
    Renaming renamings[COPIES];
    Instr *index[COPIES]; // the counter, before it is held to its end
} Jam;

static void find_dependences(Jam *j) {
    for (int d = 0; d < j->block->loop->rank; d++) side_put(&j->depends, j->block->loop->iv[d], 1 << d);
    EACH_NESTED (instr, j->block->body) {
        int on = instr->op == OP_GET ? ON_ALL : instr->op == OP_LOAD ? ON_CELLS : 0;
        for (int k = 0; k < instr->count; k++) on |= side_get(&j->depends, instr->args[k]);
        side_put(&j->depends, instr, on);
    }
}

static bool differs(const Jam *j, const Instr *instr) {
    return side_get(&j->depends, instr) >> j->dimension & 1;
}

// Whether the copies go through it together.
static bool is_common(const Jam *j, const Instr *instr) {
    return (instr->op == OP_BLOCK || instr->op == OP_IF) && !differs(j, instr);
}

typedef struct {
    double all, shared;
} Work;

// What is the same along a row is not done in vectors, and neither is an index that only follows the
// counters.
static Work work_in(const Jam *j, const Region *region) {
    Work work = {0};
    EACH_INSTR (instr, region) {
        int on = side_get(&j->depends, instr);
        bool counts = on & ON_COLUMN && (on & ON_CELLS || instr->type == TYPE_FLOAT);
        double cost = !counts ? 0 : instr->op == OP_LOAD ? LOAD_COST : op_info[instr->op].cost;
        double trips = instr->loop ? (double)loop_guessed_trips(instr) : 1;
        Work body = work_in(j, instr->body), other = work_in(j, instr->other);
        work.all += cost + trips * (body.all + other.all);
        if (!differs(j, instr)) work.shared += cost;
        if (is_common(j, instr)) work.shared += trips * (body.shared + other.shared);
    }
    return work;
}

static int place_of(const Instr *store, const Instr *counter) {
    for (int k = 1; k <= ir_index_count(store); k++)
        if (store->args[k] == counter) return k;
    return 0;
}

static bool indexes_every_store(const Instr *block, const Instr *counter) {
    EACH_NESTED (instr, block->body)
        if (instr->op == OP_STORE && !place_of(instr, counter)) return false;
    return true;
}

// Returns the share of the work that it saves.
static double choose_dimension(Jam *j) {
    double best = 0;
    int chosen = 0;
    for (j->dimension = 1; j->dimension < j->block->loop->rank; j->dimension++) {
        Work work = work_in(j, j->block->body);
        if (work.all < LEAST_WORK || work.shared <= best * work.all ||
            j->block->args[j->dimension]->range.hi < 2 ||
            !indexes_every_store(j->block, j->block->loop->iv[j->dimension]))
            continue;
        best = work.shared / work.all, chosen = j->dimension;
    }
    j->dimension = chosen;
    return best;
}

static bool is_short_and_plain(Instr *block) {
    int size = 0;
    EACH_NESTED (instr, block->body)
        if (++size > MOST_INSTRS || instr->op == OP_NEIGHBOUR || ir_has_effect(instr)) return false;
    return !ir_escapes(block);
}

// The block's plan, if its iterations only read, use numbers of their own, and store to cells that are surely
// distinct.
static const Kernel *independent_plan(Program *program, Instr *block) {
    Kernel *kernel = roles_plan(program, block);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role != ROLE_READ && !(use->role == ROLE_PRIVATE && use->var->type != TYPE_BUFFER) &&
            !(use->role == ROLE_STORE && use_only(use, OP_STORE)))
            return NULL;
    }
    return ir_is_int(kernel->distinct, 1) ? kernel : NULL;
}

static void stop_at_end(const Jam *j, int copy, const Instr *old) {
    if (old->op != OP_STORE) return;
    Instr *store = side_get_instr(&j->renamings[copy].values, old);
    Builder b = builder_before(j->program, store);
    store->args[place_of(old, j->block->loop->iv[j->dimension])] = j->index[copy];
    store->args[0] = build_op2(&b, OP_AND, store->args[0],
                               build_op2(&b, OP_INSIDE, j->index[copy], j->block->args[j->dimension]));
}

static void jam_region(Jam *j, Builder b, const Region *region) {
    EACH_INSTR (instr, region) {
        if (is_common(j, instr)) {
            const Instr *shell = copy_shell(&b, &j->renamings[0], instr);
            for (int copy = 1; instr->loop && copy < j->copies; copy++)
                for (int d = 0; d < 4; d++)
                    side_put_instr(&j->renamings[copy].values, instr->loop->iv[d], shell->loop->iv[d]);
            jam_region(j, builder_in(&b, shell->body), instr->body);
            jam_region(j, builder_in(&b, shell->other), instr->other);
            continue;
        }
        for (int copy = 0; copy < j->copies; copy++) {
            copy_whole(&b, &j->renamings[copy], instr);
            for (const Instr *at = instr; at != ir_next_after(instr, region); at = ir_next_nested(at, region))
                stop_at_end(j, copy, at);
        }
    }
}

static Instr *jam(Jam *j, const Kernel *kernel) {
    Instr *old = j->block, *count = old->args[j->dimension];
    j->copies = count->range.hi < COPIES ? (int)count->range.hi : COPIES;
    Builder before = builder_before(j->program, old);
    Instr *step = build_int(&before, j->copies), *counts[4];
    Instr *last = build_op2(&before, OP_SUB, count, build_int(&before, 1));
    for (int d = 0; d < 4; d++) counts[d] = old->args[d];
    counts[j->dimension] = build_op2(&before, OP_DIV, build_op2(&before, OP_ADD, last, step), step);
    Instr *block = build_block(&before, WALK_RANGE, old->loop->rank, counts, old->args[BLOCK_SHARE]);
    block->flags = FLAG_DISTINCT | FLAG_JAMMED, block->loop->claim = old->loop->claim;
    Builder b = builder_in(&before, block->body);
    Instr *first = build_op2(&b, OP_MUL, block->loop->iv[j->dimension], step);
    for (int copy = 0; copy < j->copies; copy++) {
        Renaming *renaming = &j->renamings[copy];
        *renaming = renaming_none(j->program);
        j->index[copy] = build_op2(&b, OP_ADD, first, build_int(&b, copy));
        for (int d = 0; d < 4; d++)
            side_put_instr(&renaming->values, old->loop->iv[d],
                           d == j->dimension ? build_op2(&b, OP_MIN, j->index[copy], last)
                                             : block->loop->iv[d]);
        for (int k = 0; k < kernel->uses.count; k++) {
            const Use *use = kernel->uses.items[k];
            if (use->role == ROLE_PRIVATE)
                side_put_var(&renaming->vars, use->var, copy_var(j->program, use->var));
        }
    }
    EACH_NESTED (instr, old->body) instr->flags &= ~(unsigned)FLAG_COVERS;
    jam_region(j, b, old->body);
    ir_remove(old);
    return block;
}

bool pass_jam(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program) {
        if (!ir_is_block(block) || block->loop->kind == WALK_BOX || block->args[BLOCK_SHARE]->range.lo > 0 ||
            !is_short_and_plain(block))
            continue;
        Jam j = {.program = program, .block = block, .depends = side_table(program)};
        find_dependences(&j);
        const Kernel *kernel = choose_dimension(&j) < least_shared ? NULL : independent_plan(program, block);
        if (kernel) block = jam(&j, kernel), changed = true;
    }
    return changed;
}
