// Decides which blocks and loops are compiled, and whether each runs in parallel.
//
//     p@img { sum += p.G; }                      a parallel kernel
//     i@range(n) { s = s / 2 + a[i]; }           a sequential kernel, because of `s`
//     while (going) { ... p@img { ... } }        the evaluator runs the loop, and the block is a kernel
//
// Each kernel then gets its inputs, the slots of its arguments, and the footprints of its buffers.
#include "lang/pass/passes.h"

#include "lang/base/integer.h"
#include "lang/loop/index/footprint.h"
#include "lang/loop/size_class.h"
#include "lang/pass/defer.h"
#include "lang/pass/roles.h"

#include <math.h>

enum { STACK_CELLS = 2048 };

static const char *quoted(Program *program, const Var *var) {
    return arena_format(program->arena, "'%s'", var->name);
}

// Whether it is assigned before it is read, but not on every path.
static bool is_only_unset(const Use *use) {
    return use->var->type != TYPE_BUFFER && use->read && use->sites.items[0]->op == OP_SET;
}

// Finds the work to defer, or returns false with the kernel's `cause` set.
static bool try_parallel(Program *program, Kernel *kernel, SideTable *deferred) {
    const Var *cause = NULL;
    kernel->cause = "'return'";
    if (ir_escapes(kernel->root)) return false;
    roles_find(program, kernel);
    bool parallel = defer_find(program, kernel, deferred, &cause);
    for (int k = kernel->uses.count - 1; k >= 0; k--) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_CARRIED && (parallel || use->var->type != TYPE_BUFFER || use->read))
            cause = use->var, parallel = false;
    }
    const Use *blamed = !parallel && cause ? use_of(kernel, cause) : NULL;
    if (blamed && is_only_unset(blamed))
        kernel->advice = arena_format(
            program->arena,
            "if %s need not pass from one iteration to the next, give it a value at the start of each",
            quoted(program, cause));
    kernel->cause = parallel ? NULL : cause ? quoted(program, cause) : "its drawing";
    return parallel;
}

static bool same_shape(const Instr *a, const Instr *b) {
    if (a->op != b->op || a->from != b->from || a->count != b->count) return false;
    for (int d = 0; d < a->count; d++)
        if (a->args[d] != b->args[d]) return false;
    return true;
}

// A kernel's private buffers are laid out when it starts, so each must have one size throughout.
static const char *find_shapes(Program *program, Kernel *kernel, const SideTable *deferred) {
    EACH_NESTED (instr, kernel->root->body) {
        if (side_get(deferred, instr)) continue;
        if (ir_is(instr, IS_HOST) && instr->op != OP_DROP) return "work that only the evaluator does";
        Use *use = instr->var ? use_of(kernel, instr->var) : NULL;
        if (!use || use->var->type < TYPE_BUFFER || !ir_is(instr, IS_DEFINING)) continue;
        const Use *from = instr->from ? use_of(kernel, instr->from) : NULL;
        Instr *shape = from && from->defined ? from->shape : instr;
        bool invariant = shape && instr->op != OP_DROP && (!use->shape || same_shape(use->shape, shape));
        for (int d = 0; invariant && d < shape->count; d++)
            invariant = !ir_within(shape->args[d], kernel->root);
        if (use->role != ROLE_PRIVATE || use->var->type != TYPE_BUFFER)
            return arena_format(program->arena, "%s, which is replaced in it", quoted(program, use->var));
        if (!invariant)
            return arena_format(program->arena, "%s, whose size varies", quoted(program, use->var));
        use->shape = shape;
    }
    return NULL;
}

static int64_t weigh(Kernel *kernel, const Region *region) {
    int64_t weight = 0;
    EACH_INSTR (instr, region) {
        bool apart = instr->op == OP_DEFER || instr->flags & FLAG_RARE;
        int64_t inner = apart ? 0 : weigh(kernel, instr->body) + weigh(kernel, instr->other);
        if (instr->loop)
            inner = lesser(lesser(inner, MAX_WEIGHT) * loop_guessed_trips(instr), MAX_WEIGHT),
            kernel->loops = true;
        weight += op_info[instr->op].cost + inner;
    }
    return weight < MAX_WEIGHT ? weight : MAX_WEIGHT;
}

enum { DEEPEST = 8 };

static bool follows_range(const Instr *value, int depth) {
    for (int k = 0; depth && ir_is(value, IS_PURE) && k < value->count; k++)
        if (follows_range(value->args[k], depth - 1)) return true;
    return value->op == OP_ARGUMENT && value->flags & FLAG_RANGED;
}

// A kernel is compiled for the whole range of a parameter, so that no value on its slider needs another.
static SizeClass least_class(const Instr *input) {
    Range range = input->range;
    if (input->flags & FLAG_RULE || !follows_range(input, DEEPEST)) return 0;
    if (input->type == TYPE_INT)
        return range.lo == INT64_MIN || range.hi == INT64_MAX
                   ? 0
                   : size_class(TYPE_INT, (Scalar){.i = range.lo}) |
                         size_class(TYPE_INT, (Scalar){.i = range.hi});
    return !isfinite(range.least) || !isfinite(range.most)
               ? 0
               : size_class(input->type, (Scalar){.f = range.least}) |
                     size_class(input->type, (Scalar){.f = range.most});
}

static void find_inputs(Program *program, Kernel *kernel) {
    Instr *root = kernel->root;
    SideTable seen = side_table(program);
    EACH_COMPILED (instr, kernel) {
        for (int k = 0; k < (instr->op == OP_BLOCK ? 4 : instr->count); k++) {
            Instr *value = instr->args[k];
            if (instr->op == OP_EDGE && k == 2 && value->op != OP_CONST) value->flags |= FLAG_RULE;
            // A string is passed as an address, so no text of the script's is ever part of the code.
            if ((value->op == OP_CONST && value->type != TYPE_STRING) || ir_within(value, root) ||
                !side_add(&seen, value))
                continue;
            VECTOR_PUSH(program->arena, kernel->inputs, value);
        }
        if (instr->op != OP_EXIT || ir_within(instr->target, root) || !side_add(&seen, instr->target))
            continue;
        VECTOR_PUSH(program->arena, kernel->exits, instr->target);
    }
    kernel->least_classes = ARENA_ARRAY(program->arena, uint8_t, kernel->inputs.count);
    for (int k = 0; k < kernel->inputs.count; k++)
        kernel->least_classes[k] = least_class(kernel->inputs.items[k]);
}

static void number_value(Kernel *kernel, const Instr *value, int facts) {
    side_put(&kernel->values, value, kernel->values.count * VALUE_STEP | VALUE_OWN | facts);
}

static void number_values(const Program *program, Kernel *kernel) {
    const Instr *root = kernel->root;
    kernel->values = side_table(program);
    for (int d = 0; root->op == OP_BLOCK && d < 4; d++)
        number_value(kernel, root->loop->iv[d], d ? 0 : VALUE_VARIES_IN_ROW);
    for (int k = 0; k < kernel->inputs.count; k++) number_value(kernel, kernel->inputs.items[k], 0);
    EACH_COMPILED (instr, kernel) {
        int facts = instr->op == OP_LOAD ? VALUE_FROM_CELLS : 0;
        if (!ir_is(instr, IS_PURE) || instr->parent != root->body) facts |= VALUE_VARIES_IN_ROW;
        for (int k = 0; k < instr->count; k++)
            facts |= side_get(&kernel->values, instr->args[k]) % VALUE_STEP;
        number_value(kernel, instr, facts);
        for (int d = 0; instr->op == OP_BLOCK && d < 4; d++)
            number_value(kernel, instr->loop->iv[d], VALUE_VARIES_IN_ROW);
    }
}

static int cells_for_stack(const Use *use, int room) {
    if (!use->shape || use->shape->op != OP_NEW || use->var->cell <= CELL_LEVEL) return 0;
    int64_t cells = 1;
    for (int d = 0; d < use->shape->count; d++) {
        const Instr *size = use->shape->args[d];
        if (size->op != OP_CONST || size->imm.i < 1 || size->imm.i > room || (cells *= size->imm.i) > room)
            return 0;
    }
    return (int)cells;
}

enum { NEAREST_LIKE = 8 };

static const Instr *first_gather(const Use *use) {
    const Instr *site =
        use->role == ROLE_READ && use->slot >= 0 && use->sites.count ? use->sites.items[0] : NULL;
    return site && site->op == OP_LOAD && ir_index_count(site) > 1 && site->args[2]->op != OP_IV ? site
                                                                                                 : NULL;
}

// As the planes of one picture are. Their gathers can then share offsets.
static const Use *find_like(const Kernel *kernel, int index) {
    const Instr *own = first_gather(kernel->uses.items[index]);
    for (int k = index > NEAREST_LIKE ? index - NEAREST_LIKE : 0; own && k < index; k++) {
        const Use *use = kernel->uses.items[k];
        const Instr *other = first_gather(use);
        if (other && other->from->cell == own->from->cell && other->args[1] == own->args[1] &&
            other->args[2] == own->args[2])
            return use->like ? use->like : use;
    }
    return NULL;
}

static void lay_out(Kernel *kernel) {
    int room = STACK_CELLS;
    kernel->slot_count = FIXED_SLOTS + kernel->inputs.count;
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        bool buffer = use->var->type == TYPE_BUFFER;
        if (use->role == ROLE_ORDERED || (use->role == ROLE_PRIVATE && !buffer) || var_is_constant(use->var))
            continue;
        room -= use->stack_cells = cells_for_stack(use, room);
        use->slot = kernel->slot_count;
        if (buffer) use->like = find_like(kernel, k);
        kernel->slot_count += buffer ? BUFFER_SLOTS : 1;
        if (buffer || use->role == ROLE_READ) continue;
        use->result = kernel->result_count;
        kernel->result_count += 2;
    }
}

static void derive(Program *program, Kernel *kernel, Instr *value) {
    if (value) VECTOR_PUSH(program->arena, kernel->derived, value);
}

static void find_footprint(Program *program, Kernel *kernel, Use *use) {
    if (!is_shared_buffer(use)) return;
    if (kernel->parallel) footprint_rows(program, kernel, use);
    footprint_cover(program, kernel, use);
    const RowReach *rows = &use->rows;
    Instr *values[] = {rows->holds, rows->scale,  rows->divisor, rows->lo,
                       rows->hi,    rows->border, rows->count};
    for (int k = 0; k < COUNT_OF(values); k++) derive(program, kernel, values[k]);
    for (int d = 0; d < 4; d++) derive(program, kernel, use->covered[d]);
}

static bool is_wide_work(const Instr *instr) {
    if (instr->var && instr->var->float_sum) return false;
    if (instr->op == OP_TO_DOUBLE) return instr->args[0]->type != TYPE_FLOAT;
    bool wide =
        instr->type == TYPE_DOUBLE || (ir_is_access(instr) && cell_bytes(ir_buffer(instr)->cell) == 8);
    for (int k = 0; k < instr->count; k++) wide |= instr->args[k]->type == TYPE_DOUBLE;
    return wide || (instr->var && instr->var->type == TYPE_BUFFER && cell_bytes(instr->var->cell) == 8);
}

static void complete(Program *program, Kernel *kernel, const SideTable *deferred) {
    Instr *root = kernel->root;
    defer_wrap(program, kernel, deferred);
    kernel->weight = weigh(kernel, root->body) + 1;
    EACH_COMPILED (instr, kernel) kernel->wide |= is_wide_work(instr);
    find_inputs(program, kernel);
    number_values(program, kernel);
    lay_out(kernel);
    if (root->op == OP_BLOCK) footprint_interior(program, kernel);
    for (int k = 0; k < kernel->uses.count; k++) find_footprint(program, kernel, kernel->uses.items[k]);
    for (int k = 0; k < 4; k++) derive(program, kernel, kernel->interior[k]);
    derive(program, kernel, kernel->distinct);
    kernel->id = program->kernels.count;
    VECTOR_PUSH(program->arena, program->kernels, kernel);
    root->loop->kernel = kernel;
}

static void plan_loop(Program *program, Instr *root) {
    Loop *loop = root->loop;
    if (loop->kind == WALK_FRAME || (loop->kind == WALK_FOR && ir_has_blocks(root))) return;
    Kernel *kernel = roles_start(program, root);
    SideTable deferred = side_table(program);
    kernel->parallel = loop->kind != WALK_FOR && try_parallel(program, kernel, &deferred);
    const char *cause = kernel->cause, *advice = kernel->advice;
    if (!kernel->parallel) {
        // The blocks inside a sequential range are the parallel work, so each is a kernel of its own.
        if (loop->kind == WALK_RANGE && ir_has_blocks(root)) {
            loop->hosted = cause;
            return;
        }
        const Var *none = NULL;
        kernel = roles_start(program, root);
        kernel->cause = cause, kernel->advice = advice;
        roles_sequential(kernel);
        defer_find(program, kernel, &deferred, &none);
    }
    const char *obstacle = find_shapes(program, kernel, &deferred);
    if (obstacle)
        loop->hosted = cause ? cause : obstacle;
    else
        complete(program, kernel, &deferred);
}

static void flag_tuned_exit(const Region *side) {
    if (side->last && side->last->op == OP_EXIT) side->last->target->flags |= FLAG_TUNED;
}

static void plan_region(Program *program, const Region *region) {
    EACH_INSTR (instr, region) {
        int kernels = program->kernels.count;
        if (instr->loop) plan_loop(program, instr);
        const Kernel *kernel = instr->loop ? instr->loop->kernel : NULL;
        for (int k = 0; kernel && k < kernel->events.count; k++)
            plan_region(program, kernel->events.items[k]->body);
        if (kernel) continue;
        if (instr->op == OP_IF && follows_range(instr->args[0], DEEPEST)) {
            instr->flags |= FLAG_TUNED;
            flag_tuned_exit(instr->body);
            flag_tuned_exit(instr->other);
        }
        plan_region(program, instr->body);
        plan_region(program, instr->other);
        if (program->kernels.count == kernels) instr->flags &= ~FLAG_TUNED;
    }
}

void pass_plan(Program *program) {
    plan_region(program, program->top);
}
