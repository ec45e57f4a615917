// Connects `main` to its files, inside a frame block when an image input is a video.
#include "lang/lower/lowerer.h"

#include "lang/syntax/parser.h"

#include <string.h>

static Symbol *read_input(Lowerer *l, const Binding *binding, int index) {
    Port port = l->options->inputs ? l->options->inputs[index] : (Port){0};
    port.name = binding->name;
    port.span = l->b.span = binding->span;
    port.kind = binding->tag == TAG_STREAM  ? PORT_STREAM
                : binding->tag == TAG_ARRAY ? PORT_ARRAY
                                            : PORT_IMAGE;
    if (port.kind == PORT_IMAGE && binding->tag != TAG_NONE && binding->tag != TAG_IMAGE)
        lower_fault(l, binding->span,
                    "an input of 'main' is a file: an image, a stream or an array, not a %s",
                    tag_spelling(binding->tag));
    VECTOR_PUSH(l->arena, l->b.program->inputs, port);
    Kind kind = port.kind == PORT_ARRAY                   ? KIND_ARRAY
                : port.kind == PORT_STREAM || port.moving ? KIND_STREAM
                                                          : KIND_IMAGE;
    Symbol *symbol = symbol_temporary(
        l, binding->name, (Type){kind, port.real, port.alpha, held_has_border(l, binding->name), port.rank});
    if (symbol->border) held_set_border(l, symbol);
    for (int k = 0; k < 4 && symbol->plane[k]; k++)
        build_transfer(&l->b, OP_INPUT, symbol->plane[k], NULL, 4 * index + k);
    if (kind != KIND_STREAM) symbol_measure(l, symbol);
    l->deep |= kind != KIND_ARRAY && port.real;
    return symbol;
}

static Value read_knob(Lowerer *l, const Knob *knob) {
    PortList *inputs = &l->b.program->inputs;
    Symbol *array =
        symbol_temporary(l, knob->name, (Type){.kind = KIND_ARRAY, .real = knob->real, .rank = 1});
    build_transfer(&l->b, OP_INPUT, array->plane[0], NULL, 4 * inputs->count);
    VECTOR_PUSH(l->arena, *inputs,
                ((Port){.name = knob->name, .kind = PORT_ARRAY, .real = knob->real, .rank = 1}));
    return value_number(build_load(&l->b, array->plane[0], NULL, 1, (Instr *[]){build_int(&l->b, 0)}));
}

static void apply_settings(Lowerer *l, Invocation *invocation) {
    const BindingList *parameters = &invocation->function->parameters, *settings = &l->options->settings;
    invocation->parameters = ARENA_ARRAY(l->arena, Value, parameters->count);
    invocation->given = ARENA_ARRAY(l->arena, bool, parameters->count);
    for (int k = 0; k < parameters->count; k++) {
        invocation->given[k] = held_parameter(l, parameters->items[k].name, &invocation->parameters[k]);
        for (int n = 0; n < settings->count; n++) {
            if (strcmp(parameters->items[k].name, settings->items[n].name) != 0) continue;
            invocation->parameters[k] = lower_expr(l, settings->items[n].value);
            invocation->given[k] = true;
        }
    }
    for (int n = 0; n < l->options->knob_count; n++)
        for (int k = 0; k < parameters->count; k++) {
            if (strcmp(parameters->items[k].name, l->options->knobs[n].name) != 0) continue;
            invocation->parameters[k] = read_knob(l, &l->options->knobs[n]);
            invocation->given[k] = true;
        }
}

// Prints a number, or hands an image, an array or a stream to the next output file. Returns its port or -1.
static int write_output(Lowerer *l, const Binding *binding, Value value, bool moving) {
    Kind kind = value.type.kind;
    l->b.span = binding->span;
    if (kind < KIND_IMAGE || kind > KIND_STREAM) {
        if (!l->options->kept) lower_words(l, OP_PRINT, &value, 1, binding->span);
        return -1;
    }
    if (kind == KIND_STREAM && moving)
        lower_fault(l, binding->span,
                    "'main' runs once for each frame of its input, so its output '%s' cannot be a stream",
                    binding->name);
    Type type = value.symbol->type;
    PortList *outputs = &l->b.program->outputs;
    PortKind file = kind == KIND_ARRAY ? PORT_ARRAY : kind == KIND_STREAM ? PORT_STREAM : PORT_IMAGE;
    VECTOR_PUSH(l->arena, *outputs,
                ((Port){binding->name, binding->span, file, moving, type.real, type.alpha, type.rank}));
    int port = outputs->count - 1;
    lower_give(l, value.symbol, port);
    if (kind == KIND_ARRAY || (kind == KIND_IMAGE && !moving))
        build_transfer(&l->b, OP_OUTPUT, NULL, NULL, port);
    return port;
}

// A copy, since `main` may draw on its input in place.
static Value copy_source(Lowerer *l, Value inputs) {
    for (int k = 0; l->options->gives_source && k < inputs.count; k++) {
        const Symbol *input = inputs.items[k].symbol;
        if (input->type.kind == KIND_ARRAY) continue;
        Symbol *copy = symbol_temporary(l, input->name, input->type);
        symbol_assign(l, copy, inputs.items[k], l->b.span);
        return symbol_read(l, copy);
    }
    return no_value;
}

void lower_entry(Lowerer *l, const Module *module, const Function *entry) {
    const PortList *inputs = &l->b.program->inputs, *files = &l->b.program->outputs;
    Invocation invocation = {.function = entry, .module = module, .where = entry, .span = entry->span};
    invocation.inputs = value_list(l, KIND_TUPLE, entry->inputs.count);
    Symbol *clock = NULL;
    for (int k = 0; k < entry->inputs.count; k++) {
        Symbol *input = read_input(l, &entry->inputs.items[k], k);
        invocation.inputs.items[k] = symbol_read(l, input);
        if (!clock && inputs->items[k].kind == PORT_IMAGE && inputs->items[k].moving) clock = input;
    }
    apply_settings(l, &invocation);
    FramesState state;
    if (clock) frames_open(l, &state, clock);
    for (int k = 0; k < entry->inputs.count; k++)
        if (inputs->items[k].kind == PORT_IMAGE && inputs->items[k].moving)
            invocation.inputs.items[k] = frames_take(l, invocation.inputs.items[k].symbol);
    if (!clock && l->options->frame) {
        l->frame = build_int(&l->b, l->options->frame);
        l->time = build_float(&l->b, l->options->time);
    }
    Value source = copy_source(l, invocation.inputs), results = lower_invoke(l, &invocation);
    Value outputs = value_list(l, KIND_TUPLE, results.count + (source.symbol != NULL));
    int *ports = ARENA_ARRAY(l->arena, int, outputs.count);
    for (int k = 0; k < outputs.count; k++) {
        bool own = k < results.count;
        const Binding *binding = own ? &entry->outputs.items[k] : &entry->inputs.items[0];
        outputs.items[k] = own ? results.items[k] : source;
        ports[k] = write_output(l, binding, outputs.items[k], clock != NULL);
        if (own && l->options->kept) held_keep(l, k, binding->name, outputs.items[k], ports[k]);
    }
    if (clock) frames_close(l, &state);
    bool streams = false;
    for (int k = 0; k < outputs.count; k++) {
        PortKind kind = ports[k] < 0 ? PORT_ARRAY : files->items[ports[k]].kind;
        if (clock && kind == PORT_IMAGE)
            lower_give(l, frames_port(l, &state, outputs.items[k].symbol, ports[k]).symbol, ports[k]);
        streams |= kind == PORT_STREAM || (clock && kind == PORT_IMAGE);
    }
    if (streams) build_transfer(&l->b, OP_DRAIN, NULL, NULL, 0);
}
