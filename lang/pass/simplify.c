// Rebuilds the program in one forward walk that knows what each variable holds.
//
//     n = 3; s = 0;
//     for (k = 0; k < n; k++) s += k * x;      ->      s = max(x + x * 2, 0);
//     if (s < 0) s = 0;
//
// Variables are forwarded, short loops unrolled, and branches that only pick values become selections.
#include "lang/pass/passes.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"
#include "lang/pass/positions.h"

enum {
    UNROLL_TRIPS = 64,
    LONG_LOOP = 32,
    LIGHT_TRIP = 16,
    UNROLL_SIZE = 1600,
    UNROLL_TOTAL = 100000,
    SELECT_COST = 200,
    STORE_SEARCH = 256
};

// What a variable holds. All but `version` holds only while `where` is open.
typedef struct {
    int64_t version;
    const Region *where;
    Instr *value; // for a buffer, the latest of a chain of stores to constant places that starts at a NEW
    Var *copy_of;
    int64_t copied_version;
} Known;

typedef struct {
    Var *var;
    Known known;
} Change;
typedef VECTOR(Change) ChangeList;

typedef struct {
    Numbering n;
    Program *program;
    VECTOR(Known) known; // by variable
    SideTable forwarded; // what stands for each old instruction in the new program
    ChangeList log;      // what each write replaced
    SideTable earlier;   // for a store in such a chain, the write before it
    SideTable exits;     // how many lead to each new scope
    int64_t unrolled;
    bool again;
} Simplifier;

static bool rebuild(Simplifier *s, const Region *old);

static Known known_of(const Simplifier *s, const Var *var) {
    Known known = s->known.items[var->id];
    return numbering_find_open(&s->n, known.where) ? known : (Known){.version = known.version};
}

static void note_write(Simplifier *s, Var *var, Known known) {
    VECTOR_PUSH(s->program->arena, s->log, ((Change){var, s->known.items[var->id]}));
    known.version = ++s->n.clock;
    known.where = s->n.b.region;
    s->known.items[var->id] = known;
}

static Var *original(const Simplifier *s, Var *var) {
    Known known = known_of(s, var);
    return known.copy_of && s->known.items[known.copy_of->id].version == known.copied_version ? known.copy_of
                                                                                              : var;
}

static Instr *forwarded(const Simplifier *s, const Instr *old) {
    return side_get_instr(&s->forwarded, old);
}

static Instr *forward(Simplifier *s, const Instr *old, Instr *value) {
    return side_put_instr(&s->forwarded, old, value);
}

static Instr *renamed(Simplifier *s, const Instr *old, int k) {
    Instr *value = k < old->count ? old->args[k] : NULL;
    if (!value || value->op != OP_CONST) return value ? forwarded(s, value) : NULL;
    return numbering_share(&s->n, value, 0);
}

static Instr *constant(Simplifier *s, IrType type, int64_t bits) {
    return numbering_share(&s->n, build_constant(&s->n.b, type, scalar_int(bits)), 0);
}

static Instr *clone(Simplifier *s, const Instr *old) {
    Instr *instr = ir_instr(s->program, old->op, old->type, old->count, old->span);
    for (int k = 0; k < old->count; k++) instr->args[k] = renamed(s, old, k);
    instr->fold = old->fold, instr->flags = old->flags, instr->imm = old->imm, instr->turn = old->turn;
    instr->var = old->var;
    instr->from = old->from ? original(s, old->from) : NULL;
    instr->range = range_of_instr(instr);
    return instr;
}

static Instr *append(Simplifier *s, Instr *instr) {
    ir_insert(s->n.b.region, NULL, instr);
    return instr;
}

// `read` is the clone of `old`.
static Instr *read_shared(Simplifier *s, const Instr *old, Instr *read) {
    return numbering_share(&s->n, read, s->known.items[original(s, old->from)->id].version);
}

// A size is the evaluator's work, so it must not stay inside a block.
static Instr *read_size(Simplifier *s, const Instr *old) {
    const Var *from = original(s, old->from);
    int64_t version = s->known.items[from->id].version;
    if (from->type == TYPE_STREAM) return numbering_place(&s->n, clone(s, old), version);
    return numbering_share(&s->n, clone(s, old), version);
}

static bool is_current(const Simplifier *s, const Instr *value, Op op, const Var *var) {
    return value->op == op && value->from == var &&
           side_get(&s->n.versions, value) == s->known.items[var->id].version;
}

static void fold_into(Simplifier *s, Var *var, Op fold, Instr *amount, unsigned flags) {
    build_fold(&s->n.b, var, fold, amount)->flags = flags;
    note_write(s, var, (Known){0});
}

static bool is_foldable(const Instr *value) {
    Op op = value->op;
    return op == OP_MIN || op == OP_MAX ||
           (value->type == TYPE_INT && (op == OP_ADD || op == OP_OR || op == OP_AND));
}

// Which operand of a chain such as `a + v - b` leads to the variable; -1 for neither. Only integers commute.
static int fold_side(const Simplifier *s, const Instr *value, const Var *var, Op kind, int depth) {
    enum { LONGEST_CHAIN = 8 };
    bool subtracts = value->op == OP_SUB && value->type == TYPE_INT;
    if (depth > LONGEST_CHAIN || (subtracts ? kind != OP_ADD : !is_foldable(value) || value->op != kind))
        return -1;
    for (int side = 0; side < (subtracts || value->type != TYPE_INT ? 1 : 2); side++)
        if (is_current(s, value->args[side], OP_GET, var) ||
            fold_side(s, value->args[side], var, kind, depth + 1) >= 0)
            return side;
    return -1;
}

static void fold_chain(Simplifier *s, Var *var, const Instr *value, Op kind) {
    int side = fold_side(s, value, var, kind, 0);
    Instr *amount = value->args[!side];
    if (!is_current(s, value->args[side], OP_GET, var)) fold_chain(s, var, value->args[side], kind);
    fold_into(s, var, kind,
              value->op == OP_SUB ? numbering_op(&s->n, OP_SUB, constant(s, TYPE_INT, 0), amount, NULL)
                                  : amount,
              0);
}

// `v = v + x` and its like become FOLDs, which the planner can run in parallel.
static void assign(Simplifier *s, Var *var, Instr *value) {
    Op kind = value->op == OP_SUB ? OP_ADD : value->op;
    if (fold_side(s, value, var, kind, 0) >= 0) {
        fold_chain(s, var, value, kind);
    } else if (is_foldable(value) && is_current(s, value->args[1], OP_GET, var)) {
        fold_into(s, var, value->op, value->args[0], FLAG_LATE);
    } else if (!is_current(s, value, OP_GET, var)) {
        build_set(&s->n.b, var, value);
        note_write(s, var, (Known){.value = value});
    }
}

static void rebuild_fold(Simplifier *s, const Instr *old) {
    Instr *now = known_of(s, old->var).value, *amount = renamed(s, old, 0);
    bool late = old->flags & FLAG_LATE;
    if (now)
        assign(s, old->var, numbering_op(&s->n, old->fold, late ? amount : now, late ? now : amount, NULL));
    else
        fold_into(s, old->var, old->fold, amount, old->flags);
}

static bool same_place(const Instr *a, const Instr *b) {
    if (ir_index_count(a) != ir_index_count(b)) return false;
    for (int k = 0; k <= ir_index_count(a); k++)
        if (a->args[k] != b->args[k]) return false;
    return true;
}

static bool is_fixed_place(const Instr *access) {
    for (int k = 0; k <= ir_index_count(access); k++)
        if (access->args[k]->op != OP_CONST) return false;
    return true;
}

static Instr *rebuild_load(Simplifier *s, const Instr *old) {
    Instr *load = clone(s, old);
    if (ir_is_int(load->args[0], 0)) return constant(s, load->type, 0);
    Instr *write = is_fixed_place(load) ? known_of(s, old->from).value : NULL;
    for (int steps = 0; write && steps < STORE_SEARCH; steps++, write = side_get_instr(&s->earlier, write)) {
        if (write->op == OP_NEW) return constant(s, load->type, 0);
        if (ir_index_count(write) != ir_index_count(load)) break;
        if (!same_place(write, load)) continue;
        Instr *value = write->args[write->count - 1];
        return load->from->cell == CELL_INT ? numbering_op(&s->n, OP_WRAP, value, NULL, NULL) : value;
    }
    return read_shared(s, old, load);
}

// `a[i] = a[i] + x` and its like become UPDATEs.
static void find_update(const Simplifier *s, Instr *store) {
    Instr **value = &store->args[store->count - 1];
    if (store->var->cell != CELL_INT || store->flags & FLAG_COVERS || !is_foldable(*value)) return;
    Op op = (*value)->op;
    for (int k = 0; k < 2; k++) {
        Instr *load = (*value)->args[k], *amount = (*value)->args[!k];
        if (!is_current(s, load, OP_LOAD, store->var) || !same_place(load, store)) continue;
        if ((op == OP_MIN || op == OP_MAX) && !range_fits(amount->range, INT32_MIN, INT32_MAX)) return;
        store->op = OP_UPDATE, store->fold = op, *value = amount;
        return;
    }
}

static void rebuild_store(Simplifier *s, const Instr *old) {
    Instr *store = clone(s, old);
    if (ir_is_int(store->args[0], 0)) return;
    if (store->op == OP_STORE) find_update(s, store);
    bool chained = store->op == OP_STORE && is_fixed_place(store);
    if (chained) side_put_instr(&s->earlier, store, known_of(s, store->var).value);
    note_write(s, store->var, (Known){.value = chained ? store : NULL});
    append(s, store);
}

static Instr *rebuild_plain(Simplifier *s, const Instr *old) {
    Instr *instr = clone(s, old);
    Known known = {0};
    if (old->op == OP_COPY && instr->from == instr->var) return NULL;
    if (old->op == OP_COPY)
        known = (Known){.value = known_of(s, old->from).value,
                        .copy_of = instr->from,
                        .copied_version = s->known.items[instr->from->id].version};
    if (old->op == OP_NEW && !(old->flags & FLAG_BARE)) known.value = instr;
    if (instr->var) note_write(s, instr->var, known);
    return append(s, instr);
}

static Instr *rebuild_pure(Simplifier *s, const Instr *old) {
    Instr *a = renamed(s, old, 0), *b = renamed(s, old, 1), *exact = positions_rewrite(&s->n, old->op, a, b);
    return exact ? exact : numbering_op(&s->n, old->op, a, b, renamed(s, old, 2));
}

// An element gets a variable that nothing else writes, so that it can be shared and leave loops as values do.
static void rebuild_pick(Simplifier *s, const Instr *old) {
    Instr *pick = clone(s, old), *shared = read_shared(s, old, pick);
    if (shared == pick) {
        pick->var = ir_var(s->program, old->var->name, TYPE_BUFFER, old->var->cell);
        pick->var->unclamped = old->var->unclamped;
        int64_t version = pick->next ? numbering_find_open(&s->n, pick->next->body)->opened : ++s->n.clock;
        VECTOR_PUSH(s->program->arena, s->known, ((Known){.version = version}));
    }
    build_transfer(&s->n.b, OP_COPY, old->var, shared->var, 0);
    note_write(s, old->var,
               (Known){.copy_of = shared->var, .copied_version = s->known.items[shared->var->id].version});
}

// Rebuilds one side of an IF, and returns what it left in variables, which then go back to what they were.
static ChangeList rebuild_side(Simplifier *s, const Region *old, Region *region) {
    int start = s->log.count;
    numbering_open(&s->n, region);
    rebuild(s, old);
    ChangeList changes = {0};
    SideTable seen = side_table(s->program);
    while (s->log.count > start) {
        Change change = s->log.items[--s->log.count];
        if (side_add(&seen, change.var))
            VECTOR_PUSH(s->program->arena, changes, ((Change){change.var, known_of(s, change.var)}));
        s->known.items[change.var->id] = change.known;
    }
    numbering_close(&s->n);
    return changes;
}

// Such a branch goes the same way for every pixel, so it is cheaper to take than to do both sides of.
static bool follows_counters(const Instr *value, int depth) {
    bool follows = ir_is(value, IS_PURE) && depth;
    if (value->op == OP_CONST || value->op == OP_IV)
        return value->op == OP_CONST || !ir_is_block(value->target);
    for (int k = 0; follows && k < value->count; k++) follows = follows_counters(value->args[k], depth - 1);
    return follows;
}

static bool can_speculate(const Region *region, int most) {
    int cost = 0;
    EACH_INSTR (instr, region) {
        bool harmless =
            instr->op == OP_GET || instr->op == OP_SET || (instr->op == OP_LOAD && instr->flags & FLAG_SAFE);
        if ((!harmless && !ir_is(instr, IS_PURE)) || (cost += op_info[instr->op].cost) > most) return false;
    }
    return true;
}

static Instr *value_after(const Simplifier *s, const ChangeList *changes, const Var *var) {
    for (int k = 0; k < changes->count; k++)
        if (changes->items[k].var == var) return changes->items[k].known.value;
    return known_of(s, var).value;
}

// An IF that only picks values becomes SELECTs.
static bool select_instead(Simplifier *s, Instr *branch, const ChangeList side[2]) {
    enum { FEW = 8, DEEPEST = 5 };
    int most = follows_counters(branch->args[0], DEEPEST) ? FEW : SELECT_COST;
    if (!can_speculate(branch->body, most) || !can_speculate(branch->other, most) ||
        side[0].count + side[1].count > SELECT_COST)
        return false;
    for (int n = 0; n < 2; n++)
        for (int k = 0; k < side[n].count; k++)
            if (!value_after(s, &side[!n], side[n].items[k].var)) return false;
    for (int n = 0; n < 2; n++)
        for (Region *region = n ? branch->other : branch->body; region->first;) {
            Instr *moved = region->first;
            ir_remove(moved);
            if (moved->op != OP_SET) ir_insert(branch->parent, branch, moved);
        }
    ir_remove(branch);
    SideTable seen = side_table(s->program);
    for (int n = 0; n < 2; n++)
        for (int k = 0; k < side[n].count; k++) {
            Var *var = side[n].items[k].var;
            if (!side_add(&seen, var)) continue;
            assign(s, var,
                   numbering_op(&s->n, OP_SELECT, branch->args[0], value_after(s, &side[0], var),
                                value_after(s, &side[1], var)));
        }
    return s->again = true;
}

// Whether the branch only fails, in every iteration or in none, and before anything else can happen.
static bool fails_at_once(const Instr *branch, const Instr *block) {
    const Instr *fail = branch->other->first;
    if (!block || block->op != OP_BLOCK || branch->body->first || !fail || fail->op != OP_FAIL ||
        fail->next || ir_within(branch->args[0], block))
        return false;
    for (int k = 0; k < fail->count; k++)
        if (ir_within(fail->args[k], block)) return false;
    for (const Instr *at = block->body->first; at != branch; at = ir_next_nested(at, block->body))
        if (ir_is(at, IS_EFFECT) || at->op == OP_NEW || at->op == OP_FORMAT || at->op == OP_TEXT)
            return false;
    return true;
}

// A check inside a kernel would keep it from being fused.
static void hoist_check(Simplifier *s, Instr *branch) {
    for (Instr *block = branch->parent->owner; fails_at_once(branch, block); block = block->parent->owner) {
        Builder before = builder_before(s->program, block);
        Instr *empty = build_op2(&before, OP_EQ, build_has_iterations(&before, block), build_int(&before, 0));
        branch->args[0] = build_op2(&before, OP_OR, branch->args[0], empty);
        ir_remove(branch);
        ir_insert(block->parent, block, branch);
    }
}

static bool rebuild_if(Simplifier *s, const Instr *old) {
    Instr *condition = renamed(s, old, 0);
    if (condition->op == OP_CONST) return rebuild(s, condition->imm.i ? old->body : old->other);
    Instr *branch = build_if(&s->n.b, condition);
    ChangeList side[2] = {rebuild_side(s, old->body, branch->body)};
    side[1] = rebuild_side(s, old->other, branch->other);
    if (select_instead(s, branch, side)) return true;
    for (int n = 0; n < 2; n++)
        for (int k = 0; k < side[n].count; k++) note_write(s, side[n].items[k].var, (Known){0});
    hoist_check(s, branch);
    return true;
}

static bool rebuild_scope(Simplifier *s, Instr *old) {
    Instr *scope = forward(s, old, build_nest(&s->n.b, OP_SCOPE));
    scope->flags = old->flags;
    numbering_open(&s->n, scope->body);
    bool goes_on = rebuild(s, old->body);
    numbering_close(&s->n);
    Instr *last = scope->body->last;
    int exits = side_get(&s->exits, scope);
    if (last && last->op == OP_EXIT && last->target == scope) {
        ir_remove(last);
        exits--;
        goes_on = true;
    }
    if (exits || scope->flags & FLAG_DRAWING) return true;
    ir_splice(scope, scope->body);
    s->again = true;
    return goes_on;
}

// A long `for` in a CPU's kernel does better as a loop, which several vectors go through side by side, unless
// unrolling it would turn cells into plain values, or its trips are a few integer operations.
static bool stays_a_loop(const Simplifier *s, const Instr *old, int64_t trips) {
    if (trips <= LONG_LOOP || s->program->for_gpu || ir_is_block(old) || !ir_in_block(old)) return false;
    int work = 0;
    EACH_NESTED (instr, old->body) {
        if (ir_is_access(instr) && known_of(s, ir_buffer(instr)).value) return false;
        work += instr->type == TYPE_FLOAT ? LIGHT_TRIP : 1;
    }
    return work > LIGHT_TRIP;
}

// An outermost block is kept, since it is what runs in parallel and what float sums gather across.
static int64_t trips_to_unroll(Simplifier *s, const Instr *old) {
    if (old->flags & FLAG_UNROLL) return old->args[0]->imm.i;
    if (old->op != OP_BLOCK || old->flags & (FLAG_DISTINCT | FLAG_ROLLED) ||
        (ir_is_block(old) && !ir_in_block(old)))
        return -1;
    int64_t trips = 1, size = 0;
    for (int d = 0; d < 4; d++) {
        const Instr *count = renamed(s, old, d);
        if (count->op != OP_CONST || count->imm.i < 0 || count->imm.i > UNROLL_TRIPS) return -1;
        trips *= count->imm.i;
    }
    EACH_NESTED (instr, old->body)
        if (instr->loop || (size += trips) > UNROLL_SIZE) return -1;
    if (trips > UNROLL_TRIPS || s->unrolled > UNROLL_TOTAL || stays_a_loop(s, old, trips)) return -1;
    s->unrolled += size;
    return trips;
}

static bool unroll(Simplifier *s, const Instr *old, int64_t trips) {
    s->again = true;
    // Its accesses are about to stand in the block around it, whose iterations do not walk their buffer.
    EACH_NESTED (instr, old->body)
        if (ir_is_block(old)) instr->flags &= ~(unsigned)FLAG_COVERS;
    for (int64_t trip = 0; trip < trips; trip++) {
        int64_t rest = trip;
        for (int d = 0; d < 4; rest /= renamed(s, old, d++)->imm.i)
            forward(s, old->loop->iv[d], constant(s, TYPE_INT, rest % renamed(s, old, d)->imm.i));
        if (!rebuild(s, old->body)) return false;
    }
    return true;
}

static bool rebuild_loop(Simplifier *s, const Instr *old) {
    int64_t trips = trips_to_unroll(s, old);
    if (trips >= 0) return unroll(s, old, trips);
    Instr *loop = NULL, *args[BLOCK_ARGUMENTS];
    if (old->op == OP_BLOCK) {
        for (int k = 0; k < BLOCK_ARGUMENTS; k++) args[k] = renamed(s, old, k);
        loop = build_block(&s->n.b, old->loop->kind, 4, args, args[BLOCK_SHARE]);
        loop->loop->rank = old->loop->rank;
        loop->loop->trips = old->loop->trips, loop->loop->claim = old->loop->claim;
        for (int d = 0; d < 4; d++) {
            Instr *iv = forward(s, old->loop->iv[d], loop->loop->iv[d]);
            loop->loop->short_side[d] = old->loop->short_side[d];
            iv->range = range_of_instr(iv);
        }
    } else {
        loop = build_nest(&s->n.b, old->op);
    }
    loop->flags = old->flags, loop->var = old->var, loop->from = old->from ? original(s, old->from) : NULL;
    numbering_open(&s->n, loop->body);
    SideTable seen = side_table(s->program);
    EACH_NESTED (instr, old->body)
        if (instr->var && side_add(&seen, instr->var)) note_write(s, instr->var, (Known){0});
    rebuild(s, old->body);
    numbering_close(&s->n);
    if (loop->var) note_write(s, loop->var, (Known){0});
    return true;
}

// Returns whether what follows can be reached.
static bool rebuild_instr(Simplifier *s, Instr *old) {
    s->n.b.span = old->span;
    switch (old->op) {
    case OP_GET: {
        Instr *held = known_of(s, old->from).value;
        forward(s, old, held ? held : read_shared(s, old, clone(s, old)));
        return true;
    }
    case OP_SIZE:
    case OP_FRAME_AT: forward(s, old, read_size(s, old)); return true;
    case OP_FETCH:
        if (!old->from) break;
        rebuild_pick(s, old);
        return true;
    case OP_PICK: rebuild_pick(s, old); return true;
    case OP_SET: assign(s, old->var, renamed(s, old, 0)); return true;
    case OP_FOLD: rebuild_fold(s, old); return true;
    case OP_LOAD: forward(s, old, rebuild_load(s, old)); return true;
    case OP_STORE:
    case OP_UPDATE: rebuild_store(s, old); return true;
    case OP_IF: return rebuild_if(s, old);
    case OP_SCOPE: return rebuild_scope(s, old);
    case OP_EXIT: {
        Instr *scope = forwarded(s, old->target);
        build_exit(&s->n.b, scope);
        side_put(&s->exits, scope, side_get(&s->exits, scope) + 1);
        return false;
    }
    case OP_LOOP:
    case OP_BLOCK:
    case OP_FRAMES: return rebuild_loop(s, old);
    default: break;
    }
    forward(s, old, ir_is(old, IS_PURE) ? rebuild_pure(s, old) : rebuild_plain(s, old));
    return true;
}

static bool rebuild(Simplifier *s, const Region *old) {
    EACH_INSTR (instr, old)
        if (!rebuild_instr(s, instr)) return false;
    return true;
}

bool pass_simplify(Program *program) {
    Simplifier s = {
        .program = program,
        .n = {.b.program = program, .depths = side_table(program), .versions = side_table(program)},
        .forwarded = side_table(program),
        .earlier = side_table(program),
        .exits = side_table(program)};
    s.known.items =
        ARENA_ARRAY(program->arena, Known, s.known.count = s.known.capacity = program->vars.count);
    const Region *old = program->top;
    numbering_open(&s.n, program->top = ir_region(program, NULL));
    rebuild(&s, old);
    return s.again;
}
