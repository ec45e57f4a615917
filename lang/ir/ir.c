#include "lang/ir/ir.h"

#include "lang/ir/range.h"
#include "lang/limits.h"

const OpInfo op_info[] = {
#define X(name, flags, cost, spelling) {flags, cost, spelling},
    IR_OPS(X)
#undef X
};

const char *const walk_names[] = {[WALK_FOR] = "for", [WALK_RANGE] = "range", [WALK_PIXEL] = "pixel",
                                  [WALK_BOX] = "box", [WALK_CELL] = "cell",   [WALK_FRAME] = "frame"};

Program *ir_program(Arena *arena) {
    Program *program = ARENA_NEW(arena, Program);
    program->arena = arena;
    program->top = ir_region(program, NULL);
    return program;
}

const Parameter *ir_parameter(const Program *program, Span declared) {
    for (int k = 0; k < program->parameters.count; k++) {
        const Parameter *parameter = &program->parameters.items[k];
        if (span_same_place(parameter->declared, declared)) return parameter;
    }
    return NULL;
}

Var *ir_var(Program *program, const char *name, IrType type, CellType cell) {
    Var *var = ARENA_NEW(program->arena, Var);
    *var = (Var){
        .id = program->vars.count, .name = name, .type = type, .cell = cell, .unclamped = program->unclamped};
    VECTOR_PUSH(program->arena, program->vars, var);
    return var;
}

Region *ir_region(Program *program, Instr *owner) {
    Region *region = ARENA_NEW(program->arena, Region);
    region->owner = owner;
    return region;
}

Instr *ir_instr(Program *program, Op op, IrType type, int count, Span span) {
    Instr *instr = ARENA_NEW(program->arena, Instr);
    *instr = (Instr){.op = op, .type = type, .count = count, .span = span, .range = range_any()};
    instr->id = program->value_count++;
    instr->args = ARENA_ARRAY(program->arena, Instr *, count);
    return instr;
}

void ir_insert(Region *region, Instr *before, Instr *instr) {
    instr->parent = region;
    instr->next = before;
    instr->prev = before ? before->prev : region->last;
    *(instr->prev ? &instr->prev->next : &region->first) = instr;
    *(before ? &before->prev : &region->last) = instr;
}

void ir_remove(Instr *instr) {
    *(instr->prev ? &instr->prev->next : &instr->parent->first) = instr->next;
    *(instr->next ? &instr->next->prev : &instr->parent->last) = instr->prev;
    instr->parent = NULL;
}

void ir_splice(Instr *instr, Region *region) {
    while (region->first) {
        Instr *moved = region->first;
        ir_remove(moved);
        ir_insert(instr->parent, instr, moved);
    }
    ir_remove(instr);
}

void ir_move_body(Instr *block, Region *region, Instr *before) {
    ir_remove(block);
    ir_insert(region, before, block);
    ir_splice(block, block->body);
}

void ir_replace_uses(Instr *first, const Region *top, const Instr *old, Instr *value) {
    for (Instr *instr = first; instr; instr = ir_next_nested(instr, top))
        for (int k = 0; k < instr->count; k++)
            if (instr->args[k] == old) instr->args[k] = value;
}

Instr *ir_next_nested(const Instr *instr, const Region *top) {
    if (instr->body && instr->body->first) return instr->body->first;
    if (instr->other && instr->other->first) return instr->other->first;
    return ir_next_after(instr, top);
}

Instr *ir_next_after(const Instr *instr, const Region *top) {
    for (; !instr->next && instr->parent != top; instr = instr->parent->owner) {
        const Instr *owner = instr->parent->owner;
        if (instr->parent == owner->body && owner->other && owner->other->first) return owner->other->first;
    }
    return instr->next;
}

static const Instr *enclosing(const Instr *instr) {
    return instr->parent ? instr->parent->owner : NULL;
}

bool ir_within(const Instr *value, const Instr *root) {
    for (const Instr *at = value->op == OP_IV ? value->target : enclosing(value); at; at = enclosing(at))
        if (at == root) return true;
    return false;
}

bool ir_contains(const Region *region, Op op) {
    EACH_NESTED (instr, region)
        if (instr->op == op) return true;
    return false;
}

Instr *ir_only_user(const Region *region, const Instr *value, const Instr *apart) {
    Instr *user = NULL;
    EACH_NESTED (instr, region)
        for (int k = 0; k < instr->count; k++) {
            if (instr->args[k] != value || (apart && instr != apart && ir_within(instr, apart))) continue;
            if (user) return NULL;
            user = instr;
        }
    return user;
}

static bool leads_out(const Region *region, const Instr *root) {
    EACH_NESTED (instr, region)
        if (instr->op == OP_EXIT && instr->target != root && !ir_within(instr->target, root)) return true;
    return false;
}

bool ir_escapes(const Instr *instr) {
    return instr->op == OP_EXIT || (instr->body && leads_out(instr->body, instr)) ||
           (instr->other && leads_out(instr->other, instr));
}

bool ir_is_block(const Instr *instr) {
    return instr->op == OP_BLOCK && instr->loop->kind != WALK_FOR;
}

bool ir_has_blocks(const Instr *loop) {
    EACH_NESTED (instr, loop->body)
        if (ir_is_block(instr)) return true;
    return false;
}

bool ir_in_block(const Instr *instr) {
    for (instr = enclosing(instr); instr; instr = enclosing(instr))
        if (ir_is_block(instr)) return true;
    return false;
}

void ir_note_fused(Program *program, const Instr *block) {
    for (int k = 0; k < program->blocks.count; k++)
        program->blocks.items[k].fused |= span_same_place(program->blocks.items[k].span, block->span);
}

void ir_note_collapsed(Program *program, const Instr *loop) {
    if (loop->loop->kind == WALK_FOR)
        VECTOR_PUSH(program->arena, program->blocks,
                    ((SourceBlock){.span = loop->span, .kind = WALK_FOR, .implied = true}));
}

void ir_number(Program *program) {
    enum { UNNUMBERED = -1 };
    // A constant is in no region, and may be the argument of many instructions.
    EACH_NESTED (instr, program->top)
        for (int k = 0; k < instr->count; k++)
            if (instr->args[k]->op == OP_CONST) instr->args[k]->id = UNNUMBERED;
    int count = 0;
    program->constants.count = 0;
    EACH_NESTED (instr, program->top) {
        instr->id = count++;
        for (int d = 0; instr->op == OP_BLOCK && d < 4; d++) instr->loop->iv[d]->id = count++;
        for (int k = 0; k < instr->count; k++) {
            Instr *argument = instr->args[k];
            if (argument->id != UNNUMBERED) continue;
            argument->id = count++;
            VECTOR_PUSH(program->arena, program->constants, argument);
        }
    }
    program->value_count = count;
}

int cell_bytes(CellType cell) {
    return cell == CELL_BYTE ? 1 : cell == CELL_DOUBLE || cell == CELL_LONG ? 8 : 4;
}

IrType cell_value_type(CellType cell) {
    return cell == CELL_LEVEL || cell == CELL_FLOAT ? TYPE_FLOAT
           : cell == CELL_DOUBLE                    ? TYPE_DOUBLE
                                                    : TYPE_INT;
}

const char *ir_shape_problem(CellType cell, int rank, const int64_t *size) {
    if (cell == CELL_BYTE || cell == CELL_LEVEL) {
        if (size[0] < 1 || size[1] < 1) return "an image's width and height must be at least 1";
        if (size[0] > LIMIT_IMAGE_SIDE || size[1] > LIMIT_IMAGE_SIDE ||
            size[0] * size[1] > LIMIT_IMAGE_PIXELS)
            return "this image is too large: the limit is 65536 pixels a side and 268435456 in all";
        return NULL;
    }
    int64_t cells = 1;
    for (int d = 0; d < rank; d++) {
        if (size[d] < 0) return "an array's size cannot be negative";
        if (size[d] > LIMIT_ARRAY_CELLS || (cells *= size[d] ? size[d] : 1) > LIMIT_ARRAY_CELLS)
            return "this array is too large: the limit is 268435456 elements";
    }
    return NULL;
}

bool ir_mentions(const Instr *instr, const Var *var) {
    for (const Instr *at = instr; at && (at == instr || ir_within(at, instr));
         at = ir_next_nested(at, instr->parent))
        if (at->var == var || at->from == var) return true;
    return false;
}
