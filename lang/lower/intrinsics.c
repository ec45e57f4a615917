// Calls that only a translated module can make, since no script can spell their names. They trust their
// arguments.
#include "lang/lower/lowerer.h"

#include <string.h>

typedef struct {
    const Expr *call;
    const Value *args;
    int count;
} Arguments;

static const Value nothing = {.type.kind = KIND_NOTHING};

static Instr *number(Arguments a, int k) {
    return a.args[k].part[0];
}
// An argument that the translation wrote as a literal.
static const Expr *literal(Arguments a, int k) {
    return a.call->items.items[k];
}

// #wrap(n): to 32 bits
static Value wrap(Lowerer *l, Arguments a) {
    return value_number(build_op1(&l->b, OP_WRAP, number(a, 0)));
}

// #tick()
static Value tick(Lowerer *l, Arguments a) {
    (void)a;
    return value_number(l->frame ? l->frame : build_int(&l->b, 0));
}

static Value make_array(Lowerer *l, Arguments a, unsigned flags) {
    Type type = {.kind = KIND_ARRAY, .real = literal(a, 1)->integer != 0, .rank = 1};
    Symbol *array = symbol_temporary(l, "array", type);
    Instr *length = number(a, 0);
    build_new(&l->b, array->plane[0], 1, &length)->flags |= flags;
    lower_set(l, array->size[0], length);
    return symbol_read(l, array);
}

// #array(length, real): every element must be stored before any is read
static Value new_array(Lowerer *l, Arguments a) {
    return make_array(l, a, FLAG_BARE);
}

// #zeros(length, real)
static Value zeros(Lowerer *l, Arguments a) {
    return make_array(l, a, 0);
}

// #load(array, index, length, fallback): with no length the index is in range, and no fallback is 0
static Value load(Lowerer *l, Arguments a) {
    Instr *index = number(a, 1),
          *guard = a.count > 2 ? build_op2(&l->b, OP_INSIDE, index, number(a, 2)) : NULL;
    Instr *cell = build_load(&l->b, a.args[0].symbol->plane[0], guard, 1, &index);
    if (!guard) return value_number(cell);
    cell->flags |= FLAG_SAFE;
    return value_number(a.count == 3 ? cell : build_op3(&l->b, OP_SELECT, guard, cell, number(a, 3)));
}

// #store(array, index, value): the index is in range
static Value store(Lowerer *l, Arguments a) {
    build_store(&l->b, a.args[0].symbol->plane[0], NULL, 1, (Instr *[]){number(a, 1)}, number(a, 2));
    return nothing;
}

// #block(on_cpu): in a block whose iterations store to different cells
static Value describe_block(Lowerer *l, Arguments a) {
    Instr *block = l->nest->instr;
    block->flags |= FLAG_DISTINCT;
    if (literal(a, 0)->integer) block->args[BLOCK_SHARE] = build_int(&l->b, 0);
    return nothing;
}

// #remember(variable): frames before those that --frames asks for must still update it
static Value remember(Lowerer *l, Arguments a) {
    const Symbol *symbol = symbol_find(l, literal(a, 0)->name);
    Var *vars[] = {symbol->part[0], symbol->plane[0], symbol->size[0]};
    for (int k = 0; k < COUNT_OF(vars); k++)
        if (vars[k]) vars[k]->history = true;
    l->b.program->look_back = INT64_MAX;
    return nothing;
}

// #require(condition, words...)
static Value require(Lowerer *l, Arguments a) {
    Instr **words = ARENA_ARRAY(l->arena, Instr *, a.count);
    for (int k = 0; k < a.count; k++) words[k] = number(a, k);
    lower_fail_unless(l, words[0], a.call->span, a.count - 1, words + 1);
    return nothing;
}

// #give(name, image or array): this tick's part of the next output file
static Value give(Lowerer *l, Arguments a) {
    Symbol *symbol = a.args[1].symbol;
    Type type = symbol->type;
    PortKind kind = type.kind == KIND_ARRAY ? PORT_ARRAY : l->frame ? PORT_STREAM : PORT_IMAGE;
    PortList *outputs = &l->b.program->outputs;
    int port = outputs->count;
    VECTOR_PUSH(l->arena, *outputs,
                ((Port){.name = literal(a, 0)->name,
                        .span = a.call->span,
                        .kind = kind,
                        .moving = kind == PORT_ARRAY,
                        .real = type.real,
                        .alpha = type.alpha,
                        .rank = type.rank}));
    VECTOR_PUSH(l->arena, l->b.program->results, ((Result){outputs->items[port], port}));
    lower_give(l, symbol, port);
    if (kind != PORT_STREAM) return build_transfer(&l->b, OP_OUTPUT, NULL, NULL, port), nothing;
    const Builder inside = l->b;
    l->b = builder_in(&inside, l->nest->instr->parent);
    lower_give(l, frames_port(l, &(FramesState){.nest = *l->nest}, symbol, port).symbol, port);
    l->b = inside;
    return nothing;
}

// #drain(): after the frame block that gave images
static Value drain(Lowerer *l, Arguments a) {
    (void)a;
    build_transfer(&l->b, OP_DRAIN, NULL, NULL, 0);
    return nothing;
}

// #scan(kind, name, index)
static Value scan(Lowerer *l, Arguments a) {
    int64_t kind = literal(a, 0)->integer;
    Instr *instr = build_instr(&l->b, OP_SCAN, kind == SCAN_FLOAT ? TYPE_FLOAT : TYPE_INT, 2,
                               (Instr *[]){number(a, 1), number(a, 2)});
    instr->imm.i = kind;
    return value_number(instr);
}

// #say(value)
static Value say(Lowerer *l, Arguments a) {
    lower_words(l, OP_SAY, a.args, 1, a.call->span);
    return nothing;
}

static const struct {
    const char *name;
    Value (*lower)(Lowerer *l, Arguments a);
} intrinsics[] = {
    {"#wrap", wrap},   {"#tick", tick},   {"#array", new_array},      {"#load", load},
    {"#store", store}, {"#scan", scan},   {"#block", describe_block}, {"#remember", remember},
    {"#give", give},   {"#drain", drain}, {"#require", require},      {"#say", say},
    {"#zeros", zeros},
};

Value lower_intrinsic(Lowerer *l, const Expr *call) {
    Value *args = ARENA_ARRAY(l->arena, Value, call->items.count);
    for (int k = 0; k < call->items.count; k++)
        if ((args[k] = lower_expr(l, call->items.items[k])).type.kind == KIND_NONE || l->halted)
            return no_value;
    l->b.span = call->span;
    for (int k = 0; k < COUNT_OF(intrinsics); k++)
        if (strcmp(intrinsics[k].name, call->name) == 0)
            return intrinsics[k].lower(l, (Arguments){call, args, call->items.count});
    return lower_fault(l, call->span, "there is no function '%s'", call->name);
}
