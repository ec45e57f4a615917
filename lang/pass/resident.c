// A block's result that only later blocks use stays on the GPU, so the host need not wait for it. It is kept
// in a buffer of one cell, and what the host would work out from it is worked out where it is used:
//
//     most = 0;                                   most = 0;
//     c@a { most = max(most, c); }                c@a { most = max(most, c); }
//     gain = 1 / most;                    ->      cell = KEEP most;
//     c@a { c *= gain; }                          c@a { c *= 1 / cell[0]; }
//
// A sum starts from nothing instead, and its first value is added with the rest of that work.
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/ir/side_table.h"
#include "lang/pass/uses.h"

// Bounds on the work that each iteration repeats, and on the searches through the program.
enum { MOST_REPEATED = 64, MOST_BLOCKS = 64 };

typedef struct {
    const Use *use;
    Instr *set, *get; // just before the block, and after it
} BlockTotal;

typedef struct {
    Program *program;
    Instr *block;
    VECTOR(BlockTotal) totals;
    InstrList host_work, users; // outside blocks and inside them
    SideTable dependent;        // the set of values that depend on a total
    SideTable copies;           // of those, in the block that was given them last
} Residence;

static Instr *outermost_block(Instr *instr) {
    Instr *block = NULL;
    for (Instr *at = instr->parent->owner; at; at = at->parent->owner)
        if (ir_is_block(at)) block = at;
    return block;
}

static const Instr *frames_around(const Instr *instr) {
    while (instr && instr->op != OP_FRAMES) instr = instr->parent->owner;
    return instr;
}

// The SET in the instruction's own region that it must have passed since any run of `block`; or NULL.
static Instr *set_before(const Instr *instr, const Var *var, const Instr *block) {
    for (Instr *at = instr->prev; at && at != block && !ir_within(block, at); at = at->prev)
        if (at->op == OP_SET && at->var == var) return at;
    return NULL;
}

// Whether one GET alone sees what the block leaves in the variable.
static bool find_total(const Residence *r, const Use *use, BlockTotal *total) {
    const Var *var = use->var;
    *total = (BlockTotal){use, r->block->prev, r->block->next};
    while (total->set && !ir_mentions(total->set, var)) total->set = total->set->prev;
    while (total->get && !ir_mentions(total->get, var)) total->get = total->get->next;
    if (!total->set || total->set->op != OP_SET || !total->get || total->get->op != OP_GET ||
        var->type == TYPE_STRING)
        return false;
    EACH_NESTED (instr, r->program->top) {
        bool reads = instr->from == var || (instr->var == var && instr->op != OP_SET);
        if (!reads || instr == total->get || ir_within(instr, r->block)) continue;
        Instr *block = outermost_block(instr);
        if (!set_before(block ? block : instr, var, r->block)) return false;
    }
    return true;
}

// The runtime would have narrowed these to the total's size, or found their interior from it.
static bool needs_size(const Instr *instr, const Instr *block) {
    if (instr->op == OP_DIV || instr->op == OP_MOD)
        return instr->type == TYPE_INT && block->args[0]->op != OP_CONST;
    return instr->op == OP_EDGE || instr->op == OP_INSIDE || instr->op == OP_BLOCK;
}

static bool find_users(Residence *r) {
    int cost = 0;
    r->dependent = side_table(r->program);
    for (int k = 0; k < r->totals.count; k++) side_add(&r->dependent, r->totals.items[k].get);
    for (Instr *instr = ir_next_after(r->block, r->block->parent); instr;
         instr = ir_next_nested(instr, r->block->parent)) {
        bool depends = false;
        for (int k = 0; k < instr->count; k++) depends |= side_get(&r->dependent, instr->args[k]) != 0;
        if (!depends) continue;
        const Instr *block = outermost_block(instr);
        if (frames_around(instr) != frames_around(r->block)) return false;
        if (block ? needs_size(instr, block)
                  : !ir_is(instr, IS_PURE) || ir_is(instr, IS_HOST) ||
                        (cost += op_info[instr->op].cost) > MOST_REPEATED)
            return false;
        if (ir_is(instr, IS_PURE)) side_add(&r->dependent, instr);
        if (block)
            VECTOR_PUSH(r->program->arena, r->users, instr);
        else
            VECTOR_PUSH(r->program->arena, r->host_work, instr);
    }
    return r->users.count;
}

static bool is_sum(const Use *use) {
    return use_only(use, OP_FOLD) && use->sites.items[0]->fold == OP_ADD;
}

static Instr *moved(const Residence *r, Instr *value) {
    return side_get(&r->dependent, value) && !outermost_block(value) ? side_get_instr(&r->copies, value)
                                                                     : value;
}

// At the top of a block that uses them. `firsts` has what each sum started from.
static void work_out(Residence *r, Instr *block, Var **cells, Instr **firsts) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every user is inside a block
    Builder b = builder_before(r->program, block->body->first);
    for (int k = 0; k < r->totals.count; k++) {
        Instr *value = build_load(&b, cells[k], NULL, 1, (Instr *[]){build_int(&b, 0)});
        side_put_instr(&r->copies, r->totals.items[k].get,
                       firsts[k] ? build_op2(&b, OP_ADD, firsts[k], value) : value);
    }
    for (int k = 0; k < r->host_work.count; k++) {
        Instr *instr = r->host_work.items[k], *args[3] = {0};
        for (int n = 0; n < instr->count; n++) args[n] = moved(r, instr->args[n]);
        side_put_instr(&r->copies, instr, build_op3(&b, instr->op, args[0], args[1], args[2]));
    }
}

static void keep_totals(Residence *r) {
    Arena *arena = r->program->arena;
    Var **cells = ARENA_ARRAY(arena, Var *, r->totals.count);
    Instr **firsts = ARENA_ARRAY(arena, Instr *, r->totals.count), *block = NULL;
    for (int k = 0; k < r->totals.count; k++) {
        const BlockTotal *total = &r->totals.items[k];
        Var *var = total->use->var;
        Builder after = builder_after(r->program, r->block);
        cells[k] = ir_var(r->program, var->name, TYPE_BUFFER,
                          array_cell_type(var->type != TYPE_INT, var->type != TYPE_FLOAT));
        build_transfer(&after, OP_KEEP, cells[k], var, 0)->target = r->block;
        if (!is_sum(total->use)) continue;
        firsts[k] = total->set->args[0];
        total->set->args[0] =
            build_constant(&after, var->type, var->type == TYPE_INT ? (Scalar){0} : (Scalar){.d = -0.0});
    }
    for (int k = 0; k < r->users.count; k++) {
        Instr *user = r->users.items[k];
        if (outermost_block(user) != block) work_out(r, block = outermost_block(user), cells, firsts);
        for (int n = 0; n < user->count; n++) user->args[n] = moved(r, user->args[n]);
    }
}

static bool try_keeping(Program *program, Instr *block, int *tried) {
    Residence r = {.program = program, .block = block, .copies = side_table(program)};
    const Kernel *kernel = uses_collect(program, block);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        BlockTotal total;
        if (use->var->type == TYPE_BUFFER || !use->written || !var_in(block->loop->live_out, use->var))
            continue;
        *tried += !r.totals.count;
        // Adding the first value last would round otherwise.
        bool ordered = is_sum(use) && use->var->type != TYPE_INT && !use->var->float_sum;
        if (!find_total(&r, use, &total) || ordered) return false;
        VECTOR_PUSH(program->arena, r.totals, total);
    }
    if (!r.totals.count || ir_escapes(block) || !find_users(&r)) return false;
    keep_totals(&r);
    return true;
}

void pass_resident(Program *program) {
    int tried = 0;
    EACH_OUTSIDE_BLOCKS (instr, program)
        if (ir_is_block(instr) && tried < MOST_BLOCKS && try_keeping(program, instr, &tried))
            pass_sweep(program);
}
