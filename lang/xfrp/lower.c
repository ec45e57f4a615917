// A module as a program: its constants, its files, and the loop or the frame block that repeats the tick.
#include "lang/xfrp/lowering.h"

#include "lang/lower/values/numbers.h"
#include "lang/xfrp/xfrp.h"

#include <stdlib.h>

static bool is_video(const Definition *input, const Port *inputs) {
    return input->medium == MEDIUM_PICTURES && inputs && inputs[input->file].moving;
}

AstFile *xfrp_signature(Arena *arena, const XfrpModule *module, const Port *inputs) {
    AstFile *file = ARENA_NEW(arena, AstFile);
    Function *entry = ARENA_NEW(arena, Function);
    file->source = module->source;
    *entry = (Function){.name = "main", .span = module->span};
    VECTOR_PUSH(arena, file->functions, entry);
    for (int k = 0; module->has_files && k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        Annotation annotation = input->medium == MEDIUM_ROWS ? ANNOTATION_ARRAY
                                : is_video(input, inputs)    ? ANNOTATION_STREAM
                                                             : ANNOTATION_IMAGE;
        VECTOR_PUSH(arena, entry->inputs,
                    ((Binding){.name = input->name, .span = input->span, .annotation = annotation}));
    }
    return file;
}

// Frames before those that --frames asks for must still update it, so it is history.
static void remember(Lowering *l, const Definition *node) {
    Program *program = l->b.program;
    Lowered *own = lowered(l, node);
    if (own->last) return;
    CellType cell = cell_of(node->type);
    own->last = ir_var(program, arena_format(program->arena, "%s@last", node->name),
                       node->length ? TYPE_BUFFER : cell_value_type(cell), cell);
    own->last->history = true;
    program->look_back = INT64_MAX;
}

static void find_needed(Lowering *l) {
    Arena *arena = l->b.program->arena;
    DefinitionList pending = {0};
    for (int k = 0; k < l->module->outputs.count; k++) {
        lowered(l, l->module->outputs.items[k])->needed = true;
        VECTOR_PUSH(arena, pending, l->module->outputs.items[k]);
    }
    while (pending.count) {
        const TermList *uses = &pending.items[--pending.count]->uses;
        for (int k = 0; k < uses->count; k++) {
            Definition *target = uses->items[k]->target;
            if (uses->items[k]->last) remember(l, target);
            if (!lowered(l, target)->needed) VECTOR_PUSH(arena, pending, target);
            lowered(l, target)->needed = true;
        }
    }
}

static void open_file(Lowering *l, const Definition *input, const Port *inputs) {
    Program *program = l->b.program;
    Lowered *own = lowered(l, input);
    Port port = inputs ? inputs[input->file] : (Port){0};
    int64_t first_plane = INT64_C(4) * input->file;
    bool rows = input->medium == MEDIUM_ROWS, video = is_video(input, inputs);
    port.name = input->name, port.span = l->b.span = input->span;
    port.kind = rows ? PORT_ARRAY : video ? PORT_STREAM : PORT_IMAGE;
    VECTOR_PUSH(program->arena, program->inputs, port);
    if (rows || video) {
        own->file = rows ? ir_var(program, input->name, TYPE_BUFFER, port.real ? CELL_FLOAT : CELL_INT)
                         : ir_var(program, input->name, TYPE_STREAM, CELL_BYTE);
        build_transfer(&l->b, OP_INPUT, own->file, NULL, first_plane);
    }
    for (int k = 0; !rows && k < 3; k++) {
        own->plane[k] = ir_var(program, input->name, TYPE_BUFFER, port.real ? CELL_LEVEL : CELL_BYTE);
        if (!video) build_transfer(&l->b, OP_INPUT, own->plane[k], NULL, first_plane + (port.grey ? 0 : k));
    }
    l->deep |= !rows && port.real;
}

static void tick_by_lines(Lowering *l) {
    Builder *b = &l->b;
    Var *count = ir_var(b->program, "tick", TYPE_INT, CELL_BYTE);
    build_set(b, count, build_int(b, 0));
    Instr *scope = build_nest(b, OP_SCOPE);
    b->region = scope->body;
    b->region = build_nest(b, OP_LOOP)->body;
    l->tick = build_get(b, count);
    if (l->module->options.ticks) {
        Instr *going = build_op2(b, OP_LT, l->tick, build_int(b, l->module->options.ticks));
        Builder ending = builder_in(b, build_if(b, going)->other);
        build_exit(&ending, scope);
    }
    if (l->module->inputs.count) {
        Instr *line = build_instr(b, OP_SCAN, TYPE_INT, 2, (Instr *[]){build_string(b, ""), l->tick});
        line->imm.i = SCAN_LINE;
        Builder ending = builder_in(b, build_if(b, build_truth(b, line))->other);
        build_exit(&ending, scope);
    }
    tick_lower(l);
    build_set(b, count, build_op2(b, OP_ADD, l->tick, build_int(b, 1)));
}

static Instr *text(Lowering *l, const char *before, const char *name, const char *after) {
    return build_string(&l->b, arena_format(l->b.program->arena, "%s%s%s", before, name, after));
}

// Returns the number of rows.
static Instr *check_rows(Lowering *l, const Definition *input) {
    Builder *b = &l->b;
    const Port *port = &b->program->inputs.items[input->file];
    Var *file = lowered(l, input)->file;
    if (port->rank > 2)
        diag_error(l->diag, input->span, "%s has %d dimensions, but '%s' takes the shape (ticks, length)",
                   input->path, port->rank, input->name);
    if (port->real && input->type != XFRP_FLOAT)
        diag_error(l->diag, input->span, "%s holds floats, but the type of '%s' is %s", input->path,
                   input->name, xfrp_type_name(input->type));
    Instr *found = build_size(b, file, 0), *wanted = build_int(b, input->length ? input->length : 1);
    if (is_flat(l, input) && input->length <= 1) return found;
    tick_require(l, build_op2(b, OP_EQ, found, wanted),
                 (Instr *[]){text(l, "the rows of ", input->path, " have "), found,
                             text(l, " values, but '", input->name, "' has "), wanted, NULL});
    return is_flat(l, input) ? build_int(b, 1) : build_size(b, file, 1);
}

// The number of rows that the array files share, or NULL when there are none.
static Instr *check_array_files(Lowering *l, const Definition **first) {
    Instr *rows = NULL;
    for (int k = 0; k < l->module->inputs.count; k++) {
        const Definition *input = l->module->inputs.items[k];
        if (input->medium != MEDIUM_ROWS) continue;
        l->b.span = input->span;
        Instr *own = check_rows(l, input);
        if (rows)
            tick_require(l, build_op2(&l->b, OP_EQ, own, rows),
                         (Instr *[]){text(l, "", input->path, " has "), own,
                                     text(l, " rows, but ", (*first)->path, " has "), rows, NULL});
        else
            rows = own, *first = input;
    }
    return rows;
}

static float ticks_a_second(const char *fps) {
    char *end = NULL;
    double frames = strtod(fps ? fps : "25", &end);
    return (float)(*end == '/' ? frames / strtod(end + 1, NULL) : frames);
}

static Var *blank_clock(Lowering *l, Instr *rows) {
    Builder *b = &l->b;
    const XfrpOptions *options = &l->module->options;
    Instr *args[] = {build_int(b, 1), build_int(b, 1),
                     rows ? rows : build_int(b, options->ticks ? options->ticks : INT32_MAX),
                     build_float(b, ticks_a_second(options->fps))};
    Var *clock = ir_var(b->program, "tick", TYPE_STREAM, CELL_BYTE);
    build_instr(b, OP_BLANK, TYPE_VOID, COUNT_OF(args), args)->var = clock;
    return clock;
}

// The clock is the first video, or else the rows, or else --ticks. Still images alone make one tick.
static void tick_by_files(Lowering *l, const Port *inputs) {
    const XfrpModule *module = l->module;
    Builder *b = &l->b;
    const Definition *table = NULL;
    Var *video = NULL;
    for (int k = 0; k < module->inputs.count; k++) {
        open_file(l, module->inputs.items[k], inputs);
        if (!video && is_video(module->inputs.items[k], inputs))
            video = lowered(l, module->inputs.items[k])->file;
    }
    Instr *rows = check_array_files(l, &table);
    if (l->diag->errors) return;
    b->span = module->span;
    if (!video && !table && !module->options.ticks && module->inputs.count) {
        l->tick = build_int(b, 0);
        tick_lower(l);
        return;
    }
    Var *clock = video ? video : blank_clock(l, rows);
    VECTOR_PUSH(b->program->arena, b->program->blocks, ((SourceBlock){.span = b->span, .kind = WALK_FRAME}));
    l->frames = build_nest(b, OP_FRAMES);
    l->frames->from = clock;
    l->frames->var = ir_var(b->program, clock->name, TYPE_STREAM, CELL_BYTE);
    b->region = l->frames->body;
    l->tick = build_instr(b, OP_FRAME, TYPE_INT, 0, NULL);
    if (video && table) {
        b->span = table->span;
        tick_require(
            l, build_op2(b, OP_LT, l->tick, rows),
            (Instr *[]){text(l, "the video outlasts the rows of ", table->path, ": it has "), rows, NULL});
    }
    tick_lower(l);
    b->region = l->frames->parent, b->span = module->span;
    if (l->frames->next) build_transfer(b, OP_DRAIN, NULL, NULL, 0);
}

Program *xfrp_lower(Arena *into, Diagnostics *diag, const XfrpModule *module, const Port *inputs) {
    arena_free(into);
    Program *program = ir_program(into);
    Lowering l = {.b = {.program = program, .region = program->top},
                  .diag = diag,
                  .module = module,
                  .lowered = ARENA_ARRAY(into, Lowered, module->order.count)};
    find_needed(&l);
    for (int k = 0; k < module->order.count; k++) {
        const Definition *constant = module->order.items[k];
        l.b.span = constant->span;
        if (constant->kind == DEFINES_CONSTANT && l.lowered[k].needed)
            l.lowered[k].value = term_value(&l, constant->value, constant->type);
    }
    tick_prepare(&l);
    l.b.span = module->span;
    if (module->has_files)
        tick_by_files(&l, inputs);
    else
        tick_by_lines(&l);
    return diag->errors ? NULL : program;
}
