// Connects `main` to its caller, inside a frame block when an image input is a video. The caller's values are
// numbered together: the inputs, then the parameters.
#include "lang/lower/entry.h"

#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/builtins/rows.h"
#include "lang/lower/calls.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

static const Kind kinds[] = {
    [PORT_IMAGE] = KIND_IMAGE,    [PORT_STREAM] = KIND_STREAM, [PORT_ARRAY] = KIND_ARRAY,
    [PORT_NUMBER] = KIND_NUMBER,  [PORT_COLOUR] = KIND_COLOUR, [PORT_VECTOR] = KIND_VECTOR,
    [PORT_STRING] = KIND_STRING,  [PORT_LIST] = KIND_LIST,     [PORT_TABLE] = KIND_TABLE,
    [PORT_NOTHING] = KIND_NOTHING};

static Instr *read_part(Lowerer *l, const Port *port, int index, int part) {
    IrType type = port_part_type(port, part);
    if (!port->varies || part >= port_varying_parts(port))
        return type == TYPE_STRING ? build_string(&l->b, port->part[part].s)
                                   : build_constant(&l->b, type, port->part[part]);
    Instr *argument = build_instr(&l->b, OP_ARGUMENT, type, 0, NULL);
    argument->imm.i = (int64_t)PORT_PARTS * index + part;
    return argument;
}

static Value read_table(Lowerer *l, const Port *port, int index) {
    Symbol *symbol = symbol_target(l, arena_format(l->arena, "table %d", index));
    rows_declare(l, symbol, l->b.span);
    Instr *rows = read_part(l, port, index, 0);
    build_instr(&l->b, OP_PRINT, TYPE_VOID, 1, &rows)->imm.p = symbol->type.table;
    return symbol_read(l, symbol);
}

static Value read_parts(Lowerer *l, const Port *port, int index) {
    if (port->kind == PORT_TABLE) return read_table(l, port, index);
    Value value = {.type = {.kind = kinds[port->kind],
                            .real = port->real,
                            .wide = port->wide,
                            .alpha = port->alpha,
                            .rows = port->rows,
                            .columns = port->columns}};
    for (int k = 0; k < port_part_count(port); k++) value.part[k] = read_part(l, port, index, k);
    return value;
}

// With `joining`, from the planes to the numbers; otherwise back.
static void copy_cells(Lowerer *l, const Symbol *planes, const Symbol *numbers, bool joining) {
    const Symbol *from = joining ? planes : numbers, *to = joining ? numbers : planes;
    int rank = planes->type.rank;
    Instr *size[4];
    for (int d = 0; d < rank; d++) size[d] = build_get(&l->b, planes->size[d]);
    Instr *block = build_block(&l->b, WALK_CELL, rank, size, l->share), *const *iv = block->loop->iv;
    Builder b = builder_in(&l->b, block->body);
    for (int k = 0; k < planes->type.rows; k++) {
        Instr *at[] = {build_int(&b, k), iv[0], iv[1], iv[2]};
        Instr *cell = joining ? build_load(&b, planes->plane[k], NULL, rank, iv)
                              : build_load(&b, numbers->plane[0], NULL, rank + 1, at);
        build_store(&b, to->plane[joining ? 0 : k], NULL, rank + joining, joining ? at : iv, cell);
    }
    if (!from->border) return;
    lower_set(l, to->border, build_get(&l->b, from->border));
    lower_set(l, to->part[0], build_get(&l->b, from->part[0]));
}

static Symbol *create_like(Lowerer *l, const Symbol *like, Type type, Instr *const *size) {
    type.bordered = like->type.bordered;
    type.real = like->type.real, type.wide = like->type.wide, type.dtype = like->type.dtype;
    Symbol *array = symbol_temporary(l, like->name, type);
    symbol_create(l, array, type, type.rank, size, NULL, l->b.span);
    return array;
}

// An array of vectors has a plane for each component, but files and callers have them side by side.
static Symbol *array_interleave(Lowerer *l, Symbol *array, Span span) {
    int rank = array->type.rank;
    if (rank < 1 || rank > 3) {
        lower_error(l, span,
                    "'%s' is %s, so as an output it must have one to three dimensions, and always as many",
                    array->name, type_phrase(l, array->type));
        return array;
    }
    Instr *size[4] = {build_int(&l->b, array->type.rows)};
    for (int d = 0; d < rank; d++) size[d + 1] = build_get(&l->b, array->size[d]);
    Symbol *numbers = create_like(l, array, array_type((Type){.kind = KIND_NUMBER}, rank + 1), size);
    copy_cells(l, array, numbers, true);
    return numbers;
}

static Symbol *array_deinterleave(Lowerer *l, Symbol *numbers, Type element) {
    Instr *size[4] = {0};
    for (int d = 1; d < numbers->type.rank; d++) size[d - 1] = build_get(&l->b, numbers->size[d]);
    Symbol *array = create_like(l, numbers, array_type(element, numbers->type.rank - 1), size);
    copy_cells(l, array, numbers, false);
    return array;
}

static Symbol *take_apart(Lowerer *l, Symbol *array, const void *context) {
    const Port *port = context;
    return array_deinterleave(l, array,
                              port->coloured ? (Type){.kind = KIND_COLOUR, .real = port->real}
                                             : vector_type(port->rows, 1));
}

// Narrow cells wrap as they are loaded, which the caller would not do.
static Symbol *put_together(Lowerer *l, Symbol *array, const void *context) {
    (void)context;
    if (dtype_bytes(array->type.dtype) < 4)
        array = value_with_dtype(l, symbol_read(l, array), DTYPE_INT, l->b.span).symbol;
    return array->type.rows ? array_interleave(l, array, l->b.span) : array;
}

static Symbol *for_each_array(Lowerer *l, Symbol *symbol, SymbolStep *step, const Port *port) {
    return symbol->type.kind == KIND_LIST ? list_map(l, symbol, step, port) : step(l, symbol, port);
}

static Value read_cells(Lowerer *l, const Port *port, const char *name, int index) {
    Kind kind = port->kind == PORT_IMAGE && port->moving ? KIND_STREAM : kinds[port->kind];
    if (port->tagged || port->yuv) tags_require(l);
    Symbol *symbol = symbol_temporary(
        l, name,
        (Type){.kind = kind,
               .yuv = port->yuv,
               .holds = kind == KIND_LIST && port->holds != PORT_NOTHING ? kinds[port->holds] : KIND_NONE,
               .real = port->real,
               .wide = port->wide,
               .dtype = port->dtype,
               .alpha = port->alpha,
               .unclamped = port->unclamped,
               .bordered = port->bordered,
               .rank = port->rank});
    for (int k = 0; symbol->border && k < port_part_count(port); k++)
        lower_set(l, k ? symbol->part[k - 1] : symbol->border, read_part(l, port, index, k));
    for (int k = 0; k < 4 && symbol->plane[k]; k++) {
        if (port->grey && k > 0 && k < PART_ALPHA)
            build_transfer(&l->b, OP_COPY, symbol->plane[k], symbol->plane[0], 0);
        else
            build_transfer(&l->b, OP_INPUT, symbol_port_plane(symbol, k), NULL, 4 * index + k);
    }
    Instr *tags = symbol->tags ? build_instr(&l->b, OP_TAGS, TYPE_INT, 0, NULL) : NULL;
    if (tags) tags->imm.i = index;
    if (kind == KIND_IMAGE || kind == KIND_ARRAY) symbol_adopt(l, symbol, tags);
    l->deep |= kind != KIND_ARRAY && symbol->type.holds != KIND_ARRAY && port->real && !port->shallow;
    return symbol_read(l, port->rows ? for_each_array(l, symbol, take_apart, port) : symbol);
}

static Port describe_input(Lowerer *l, const Binding *binding, int index) {
    Port port = l->options->inputs ? l->options->inputs[index] : (Port){0};
    port.name = binding->name;
    port.span = binding->span;
    if (!port_has_cells(port.kind)) return port;
    if (!l->options->inputs && binding->annotation != ANNOTATION_ARRAY &&
        (binding->floats || l->options->floats))
        port.real = port.unclamped = true;
    if (!l->options->inputs) port.yuv = binding->model == MODEL_YUV;
    if (binding->annotation == ANNOTATION_STREAM) port.kind = PORT_STREAM;
    if (binding->annotation == ANNOTATION_ARRAY) port.kind = PORT_ARRAY;
    if (binding->annotation == ANNOTATION_LIST) port.kind = PORT_LIST;
    if (!l->options->inputs) port.wide = dtype_bytes(binding->dtype) == 8;
    if (port.kind == PORT_IMAGE && binding->annotation != ANNOTATION_NONE &&
        binding->annotation != ANNOTATION_IMAGE)
        lower_error(l, binding->span,
                    "an input of 'main' is a file: an image, a stream or an array, not a %s",
                    annotation_spelling(binding->annotation));
    return port;
}

static const Port *given_parameter(const Lowerer *l, int k) {
    const Port *ports = l->options->parameters;
    return ports && ports[k].kind != PORT_NOTHING ? &ports[k] : NULL;
}

static void read_parameters(Lowerer *l, Invocation *invocation) {
    const Function *entry = invocation->function;
    const BindingList *parameters = &entry->parameters, *settings = &l->options->settings;
    invocation->parameters = ARENA_ARRAY(l->arena, Value, parameters->count);
    invocation->given = ARENA_ARRAY(l->arena, bool, parameters->count);
    for (int k = 0; k < parameters->count; k++) {
        const Port *port = given_parameter(l, k);
        const char *name = parameters->items[k].name;
        invocation->given[k] = port != NULL;
        if (port && port_has_cells(port->kind))
            invocation->parameters[k] = read_cells(l, port, name, entry->inputs.count + k);
        for (int n = 0; n < settings->count && !port; n++) {
            if (strcmp(name, settings->items[n].name) != 0) continue;
            invocation->parameters[k] = lower_expr(l, settings->items[n].value);
            invocation->given[k] = true;
        }
    }
}

// Numbers are read for each frame, so that they may change while a video plays.
static void read_frame(Lowerer *l, Invocation *invocation) {
    const PortList *inputs = &l->b.program->inputs;
    Value *values = invocation->inputs.items;
    for (int k = 0; k < inputs->count; k++) {
        const Port *port = &inputs->items[k];
        if (port->kind == PORT_IMAGE && port->moving) values[k] = frames_take(l, values[k].symbol);
        if (!port_has_cells(port->kind)) values[k] = read_parts(l, port, k);
    }
    for (int k = 0; k < invocation->function->parameters.count; k++) {
        const Port *port = given_parameter(l, k);
        if (port && !port_has_cells(port->kind))
            invocation->parameters[k] = read_parts(l, port, inputs->count + k);
    }
}

static Port describe_output(const Binding *binding, Value value, bool moving) {
    PortKind kind = PORT_IMAGE;
    while (kind < PORT_NOTHING && kinds[kind] != value.type.kind) kind++;
    Type type = port_has_cells(kind) ? value.symbol->type : value.type;
    return (Port){.name = binding->name,
                  .span = binding->span,
                  .kind = kind,
                  .holds = !type.holds                ? PORT_NOTHING
                           : type.holds == KIND_IMAGE ? PORT_IMAGE
                                                      : PORT_ARRAY,
                  .table = type.table,
                  .moving = moving,
                  .real = type.real,
                  .wide = type.wide,
                  .dtype = type.dtype,
                  .alpha = type.alpha,
                  .rank = type.rank + (port_has_cells(kind) && type.rows),
                  .rows = type.rows,
                  .columns = type.columns,
                  .unclamped = type.unclamped,
                  .yuv = type.yuv,
                  .coloured = type.coloured,
                  .bordered = port_has_cells(kind) && type.bordered};
}

static void give_parts(Lowerer *l, const Port *port, Value value, int index) {
    Instr *parts[PORT_PARTS];
    int count = port_part_count(port);
    for (int k = 0; k < count; k++) {
        parts[k] = port_has_cells(port->kind)
                       ? build_get(&l->b, k ? value.symbol->part[k - 1] : value.symbol->border)
                       : value.part[k];
        if (port->kind != PORT_STRING) parts[k] = build_as(&l->b, port_part_type(port, k), parts[k]);
    }
    if (count) build_instr(&l->b, OP_RESULT, TYPE_VOID, count, parts)->imm.i = index;
}

static void write_table(Lowerer *l, const Port *type, RowTable *table) {
    Program *program = l->b.program;
    if (table->port >= 0)
        lower_error(l, type->span, "'%s' is the same table as an earlier output", type->name);
    VECTOR_PUSH(l->arena, program->results, ((Result){*type, table->port = program->outputs.count}));
    VECTOR_PUSH(l->arena, program->outputs, *type);
}

static void write_output(Lowerer *l, const Binding *binding, Value value, bool moving) {
    Program *program = l->b.program;
    Port type = describe_output(binding, value, moving);
    type.shallow = (type.unclamped || type.kind == PORT_ARRAY) && !l->deep;
    type.tagged = l->root->tagged && (type.kind <= PORT_STREAM || type.holds == PORT_IMAGE);
    int port = port_has_cells(type.kind) ? program->outputs.count : -1;
    l->b.span = binding->span;
    if (type.kind == PORT_TABLE) {
        write_table(l, &type, value.type.table);
        return;
    }
    if (port >= 0 && (type.rows || dtype_bytes(type.dtype) < 4))
        value.symbol = for_each_array(l, value.symbol, put_together, NULL);
    give_parts(l, &type, value, program->results.count);
    VECTOR_PUSH(l->arena, program->results, ((Result){type, port}));
    if (port < 0) return;
    if (type.kind == PORT_STREAM && moving)
        lower_error(l, binding->span,
                    "'main' runs once for each frame of its input, so its output '%s' cannot be a stream",
                    binding->name);
    VECTOR_PUSH(l->arena, program->outputs, type);
    lower_give(l, value.symbol, port);
    if (type.kind >= PORT_ARRAY || (type.kind == PORT_IMAGE && !moving))
        build_transfer(&l->b, OP_OUTPUT, NULL, NULL, port);
}

// `frames` is the block in which `main` ran, or NULL.
static void drain_streams(Lowerer *l, Value outputs, const FramesState *frames) {
    bool streams = false;
    for (int k = 0; k < outputs.count; k++) {
        const Result *result = &l->b.program->results.items[k];
        bool framed = frames && result->type.kind == PORT_IMAGE;
        if (framed)
            lower_give(l, frames_port(l, frames, outputs.items[k].symbol, result->port).symbol, result->port);
        streams |= framed || result->type.kind == PORT_STREAM;
    }
    if (streams) build_transfer(&l->b, OP_DRAIN, NULL, NULL, 0);
}

void lower_entry(Lowerer *l, const Namespace *space, const Function *entry) {
    const Namespace *home = NULL;
    Invocation invocation = {.function = entry,
                             .space = namespace_function(space, entry->name, &home) == entry ? home : space,
                             .where = entry,
                             .span = entry->span,
                             .inputs = value_tuple(l, KIND_TUPLE, entry->inputs.count)};
    Symbol *clock = NULL;
    for (int k = 0; k < entry->inputs.count; k++) {
        Port port = describe_input(l, &entry->inputs.items[k], k);
        VECTOR_PUSH(l->arena, l->b.program->inputs, port);
        l->b.span = port.span;
        if (port_has_cells(port.kind)) invocation.inputs.items[k] = read_cells(l, &port, port.name, k);
        if (!clock && port.kind == PORT_IMAGE && port.moving) clock = invocation.inputs.items[k].symbol;
    }
    read_parameters(l, &invocation);
    FramesState state;
    if (clock) frames_open(l, &state, clock);
    if (!clock && l->options->timed) frames_read_time(l);
    read_frame(l, &invocation);
    Value outputs = lower_invoke(l, &invocation);
    for (int k = 0; k < outputs.count; k++)
        write_output(l, &entry->outputs.items[k], outputs.items[k], clock != NULL);
    if (clock) history_keep_delays(l, &state.nest.delays), frames_close(l, &state);
    drain_streams(l, outputs, clock ? &state : NULL);
}
