#include "lang/ir/build.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"

Builder builder_before(Program *program, Instr *instr) {
    return (Builder){program, instr->parent, instr, instr->span};
}

Builder builder_after(Program *program, Instr *instr) {
    return (Builder){program, instr->parent, instr->next, instr->span};
}

Builder builder_in(const Builder *outer, Region *region) {
    return (Builder){outer->program, region, NULL, outer->span};
}

Instr *build_constant(Builder *builder, IrType type, Scalar value) {
    Instr *constant = ir_instr(builder->program, OP_CONST, type, 0, builder->span);
    constant->imm = value;
    constant->range = range_of_instr(constant);
    return constant;
}

Instr *build_int(Builder *builder, int64_t value) {
    return build_constant(builder, TYPE_INT, scalar_int(value));
}

Instr *build_float(Builder *builder, float value) {
    return build_constant(builder, TYPE_FLOAT, scalar_float(value));
}

Instr *build_string(Builder *builder, const char *text) {
    return build_constant(builder, TYPE_STRING, (Scalar){.s = text});
}

static Instr *int_identity(Builder *builder, Op op, Instr *a, Instr *b) {
    bool zero_keeps = op == OP_ADD || op == OP_OR || op == OP_XOR;
    if (ir_is_int(a, 0) && zero_keeps) return b;
    if (ir_is_int(b, 0) && (zero_keeps || op == OP_SUB || op == OP_SHL || op == OP_SHR)) return a;
    if (ir_is_int(a, 1) && op == OP_MUL) return b;
    if (ir_is_int(b, 1) && (op == OP_MUL || op == OP_DIV)) return a;
    if ((ir_is_int(a, 0) || ir_is_int(b, 0)) && (op == OP_MUL || op == OP_AND)) return build_int(builder, 0);
    if (a != b) return NULL;
    if (op == OP_MIN || op == OP_MAX || op == OP_AND || op == OP_OR) return a;
    if (op == OP_SUB || op == OP_XOR || op == OP_NE || op == OP_LT) return build_int(builder, 0);
    return op == OP_EQ || op == OP_LE ? build_int(builder, 1) : NULL;
}

Instr *build_detached(Builder *builder, Op op, Instr *a, Instr *b, Instr *c) {
    Instr *args[3] = {a, b, c};
    int count = c ? 3 : b ? 2 : 1;
    unsigned flags = op_info[op].flags;
    IrType type = flags & GIVES_INT      ? TYPE_INT
                  : flags & GIVES_FLOAT  ? TYPE_FLOAT
                  : flags & GIVES_DOUBLE ? TYPE_DOUBLE
                                         : args[count - 1]->type;
    if (op == OP_SELECT && (a->op == OP_CONST || b == c)) return a->imm.i ? b : c;
    bool constant = true;
    for (int k = 0; k < count; k++) constant &= args[k]->op == OP_CONST;
    if (constant)
        return build_constant(builder, type,
                              op_apply(op, a->type, a->imm, args[count > 1]->imm, args[count - 1]->imm));
    Instr *same = count == 2 && a->type == TYPE_INT ? int_identity(builder, op, a, b) : NULL;
    if (same) return same;
    Instr *instr = ir_instr(builder->program, op, type, count, builder->span);
    for (int k = 0; k < count; k++) instr->args[k] = args[k];
    instr->range = range_of_instr(instr);
    return instr;
}

Instr *build_op3(Builder *builder, Op op, Instr *a, Instr *b, Instr *c) {
    Instr *instr = build_detached(builder, op, a, b, c);
    if (!instr->parent && ir_is(instr, IS_PURE)) ir_insert(builder->region, builder->before, instr);
    return instr;
}

Instr *build_op1(Builder *builder, Op op, Instr *a) {
    return build_op3(builder, op, a, NULL, NULL);
}
Instr *build_op2(Builder *builder, Op op, Instr *a, Instr *b) {
    return build_op3(builder, op, a, b, NULL);
}

Instr *build_instr(Builder *builder, Op op, IrType type, int count, Instr *const *args) {
    Instr *instr = ir_instr(builder->program, op, type, count, builder->span);
    for (int k = 0; k < count; k++) instr->args[k] = args[k];
    ir_insert(builder->region, builder->before, instr);
    return instr;
}

Instr *build_transfer(Builder *builder, Op op, Var *var, Var *from, int64_t imm) {
    Instr *instr = build_instr(builder, op, TYPE_VOID, 0, NULL);
    instr->var = var;
    instr->from = from;
    instr->imm.i = imm;
    return instr;
}

Instr *build_get(Builder *builder, Var *var) {
    Instr *get = build_transfer(builder, OP_GET, NULL, var, 0);
    get->type = var->type;
    return get;
}

Instr *build_set(Builder *builder, Var *var, Instr *value) {
    Instr *set = build_instr(builder, OP_SET, TYPE_VOID, 1, &value);
    set->var = var;
    return set;
}

Instr *build_fold(Builder *builder, Var *var, Op fold, Instr *value) {
    Instr *instr = build_set(builder, var, value);
    instr->op = OP_FOLD;
    instr->fold = fold;
    return instr;
}

Instr *build_size(Builder *builder, Var *var, int dimension) {
    Instr *size = build_transfer(builder, OP_SIZE, NULL, var, dimension);
    size->type = TYPE_INT;
    size->range = range_of_instr(size);
    return size;
}

Instr *build_new(Builder *builder, Var *var, int rank, Instr *const *size) {
    Instr *instr = build_instr(builder, OP_NEW, TYPE_VOID, rank, size);
    instr->var = var;
    return instr;
}

static Instr *access(Builder *builder, Op op, Instr *guard, int rank, Instr *const *at, Instr *value) {
    Instr *args[6] = {guard ? guard : build_int(builder, 1)};
    for (int d = 0; d < rank; d++) args[1 + d] = at[d];
    args[1 + rank] = value;
    return build_instr(builder, op, TYPE_VOID, 1 + rank + (value != NULL), args);
}

Instr *build_load(Builder *builder, Var *buffer, Instr *guard, int rank, Instr *const *at) {
    Instr *load = access(builder, OP_LOAD, guard, rank, at, NULL);
    load->from = buffer;
    load->type = cell_value_type(buffer->cell);
    load->range = range_of_instr(load);
    return load;
}

Instr *build_store(Builder *builder, Var *buffer, Instr *guard, int rank, Instr *const *at, Instr *value) {
    Instr *store = access(builder, OP_STORE, guard, rank, at, value);
    store->var = buffer;
    return store;
}

Instr *build_if(Builder *builder, Instr *condition) {
    Instr *branch = build_instr(builder, OP_IF, TYPE_VOID, 1, &condition);
    branch->body = ir_region(builder->program, branch);
    branch->other = ir_region(builder->program, branch);
    return branch;
}

Instr *build_nest(Builder *builder, Op op) {
    Instr *nest = build_instr(builder, op, TYPE_VOID, 0, NULL);
    nest->body = ir_region(builder->program, nest);
    if (op == OP_LOOP || op == OP_FRAMES) {
        nest->loop = ARENA_NEW(builder->program->arena, Loop);
        nest->loop->kind = op == OP_LOOP ? WALK_FOR : WALK_FRAME;
    }
    return nest;
}

Instr *build_block(Builder *builder, WalkKind kind, int rank, Instr *const *count, Instr *share) {
    Instr *args[BLOCK_ARGUMENTS];
    for (int d = 0; d < 4; d++) args[d] = d < rank ? count[d] : build_int(builder, 1);
    args[BLOCK_SHARE] = share ? share : build_int(builder, -1);
    Instr *block = build_instr(builder, OP_BLOCK, TYPE_VOID, BLOCK_ARGUMENTS, args);
    block->body = ir_region(builder->program, block);
    block->loop = ARENA_NEW(builder->program->arena, Loop);
    *block->loop = (Loop){.kind = kind, .rank = rank};
    for (int d = 0; d < 4; d++) {
        Instr *iv = block->loop->iv[d] = ir_instr(builder->program, OP_IV, TYPE_INT, 0, builder->span);
        iv->target = block;
        iv->imm.i = d;
        iv->range = range_of_instr(iv);
    }
    return block;
}

Instr *build_raster_position(Builder *builder, const Instr *block) {
    Instr *const *iv = block->loop->iv;
    if (block->loop->rank == 1) return iv[0];
    return build_op2(builder, OP_ADD, build_op2(builder, OP_MUL, iv[1], block->args[0]), iv[0]);
}

Instr *build_exit(Builder *builder, Instr *scope) {
    Instr *exit = build_instr(builder, OP_EXIT, TYPE_VOID, 0, NULL);
    exit->target = scope;
    return exit;
}

Instr *build_has_iterations(Builder *builder, const Instr *block) {
    Instr *some = build_int(builder, 1);
    for (int d = 0; d < block->loop->rank; d++)
        some = build_op2(builder, OP_AND, some,
                         build_op2(builder, OP_LT, build_int(builder, 0), block->args[d]));
    return some;
}
