// Giving a program values, running it, and keeping what it gives.
#include "rt/api/instance.h"

#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/stream_state.h"
#include "rt/api/value.h"
#include "rt/api/variant.h"
#include "rt/api/view.h"
#include "rt/api/yuv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int output_count(const vplang_instance *instance) {
    return instance->variant ? instance->variant->script.program->results.count : 0;
}

static const Result *result_at(const vplang_instance *instance, int index) {
    return &instance->variant->script.program->results.items[index];
}

// Takes the value.
static bool deliver(Output *output, vplang_value *value, FrameTime time, Error *error) {
    vplang_instance *instance = output->instance;
    if (!value) return error_set(error, "out of memory");
    value->type.frame = time.index, value->type.seconds = time.seconds;
    value->on_device = value->context && instance->wanted.on_device;
    vplang_value_release(output->value);
    output->value = value;
    return !instance->receive ||
           instance->receive(instance->receive_user, instance->program->value_count + output->index, value) ||
           error_set(error, "the output was refused");
}

static bool take_cells(Sink *sink, Accessor *accessor, const Frame *frame, void *packed, FrameTime time) {
    (void)packed;
    Output *output = (Output *)sink;
    const vplang_instance *instance = output->instance;
    if (instance->receive && !frame_to_host(accessor, frame)) return false;
    return deliver(output,
                   value_create(instance->program->context, &result_at(instance, output->index)->type, frame,
                                output->border),
                   time, accessor->error);
}

static bool note_start(Sink *sink, const SinkStart *start, Error *error) {
    (void)error;
    ((Output *)sink)->frames = start->frames, ((Output *)sink)->fps = start->fps;
    return true;
}

static bool redirect_rgb(const vplang_instance *instance, int port, const vplang_type *type,
                         const Frame *frame, Redirection *redirection, Error *error) {
    vplang_view view = {0};
    if (!instance->target(instance->target_user, port, type, &view))
        return error_set(error, "the output was refused");
    return (redirection->conversions[0] = view_writer(&view, frame, type->unclamped, error)) != NULL;
}

static bool redirect(Sink *sink, const Frame *frame, Redirection *redirection, Error *error) {
    Output *output = (Output *)sink;
    const vplang_instance *instance = output->instance;
    int port = instance->program->value_count + output->index;
    vplang_type type = vplang_output_type(instance, port);
    if (!(type.yuv ? instance->yuv_target != NULL : instance->target != NULL) || instance->streaming ||
        type.kind != VPLANG_IMAGE)
        return true;
    memcpy(type.size, frame->plane[0]->shape.size, sizeof type.size);
    type.frame = instance->run.time.index, type.seconds = instance->run.time.seconds;
    value_describe_yuv(frame, &type);
    output->redirection.taken =
        (type.yuv ? yuv_redirect : redirect_rgb)(instance, port, &type, frame, &output->redirection, error);
    *redirection = output->redirection;
    return redirection->taken;
}

static bool take_parts(void *receiver, int index, const Scalar *parts, FrameTime time, Error *error) {
    vplang_instance *instance = receiver;
    Output *output = &instance->outputs[index];
    const Port *type = &result_at(instance, index)->type;
    if (!port_has_cells(type->kind))
        return deliver(output, value_create(NULL, type, NULL, parts), time, error);
    memcpy(output->border, parts, sizeof output->border);
    return true;
}

static bool add_rows(Sink *sink, const char *rows, Error *error) {
    Text *kept = &((Output *)sink)->rows;
    text_add(kept, rows);
    return !kept->failed || error_set(error, "out of memory");
}

bool instance_deliver_tables(vplang_instance *instance, FrameTime time, Error *error) {
    for (int k = 0; k < output_count(instance) && !instance->run.options.silent; k++) {
        Output *output = &instance->outputs[k];
        const Port *type = &result_at(instance, k)->type;
        if (type->kind != PORT_TABLE) continue;
        Scalar parts[PORT_PARTS] = {{.s = text_string(&output->rows)}};
        vplang_value *table = value_create(NULL, type, NULL, parts);
        text_free(&output->rows);
        if (!deliver(output, table, time, error)) return false;
    }
    return true;
}

static bool pass_to_printer(void *context, const char *text, size_t length, Error *error) {
    const vplang_instance *instance = context;
    return !instance->print || instance->print(instance->print_user, text, length) ||
           error_set(error, "what the script prints could not be written");
}

static void assign(vplang_instance *instance, int port, vplang_value *value, bool fixed) {
    vplang_value *before = instance->values[port];
    if (!value) value = (vplang_value *)instance->program->ports[port].initial;
    instance->values[port] = vplang_value_retain(value);
    instance->run.inputs[port] = value ? value->input : NULL;
    instance->wanted.ports[port] = value ? value->port : (Port){.kind = PORT_NOTHING};
    instance->wanted.fixed[port] = fixed;
    vplang_value_release(before);
}

void instance_forget_outputs(vplang_instance *instance) {
    for (int k = 0; k < output_count(instance); k++) {
        vplang_value_release(instance->outputs[k].value);
        for (int n = 0; n < 4; n++) free((RowConversion *)instance->outputs[k].redirection.conversions[n]);
        text_free(&instance->outputs[k].rows);
        instance->outputs[k].value = NULL, instance->outputs[k].redirection = (Redirection){0};
    }
}

void vplang_reset(vplang_instance *instance) {
    if (context_is_inherited(instance->program->context)) return;
    streaming_end(instance);
    instance_forget_outputs(instance);
    for (int k = 0; k < instance->program->value_count; k++) assign(instance, k, NULL, false);
    vplang_set_time(instance, 0, 0);
    instance->fps = 25, instance->length = 0;
    instance->stop = 0;
}

static void destroy(vplang_instance *instance) {
    vplang_program *program = instance->program;
    for (int k = 0; instance->values && k < program->value_count; k++)
        vplang_value_release(instance->values[k]);
    variant_give_back(program, instance->variant);
    free(instance->values), free(instance->wanted.ports), free(instance->wanted.fixed);
    free(instance->run.inputs), free(instance->run.outputs), free(instance->outputs), free(instance);
    vplang_program_release(program);
}

vplang_instance *vplang_instance_create(vplang_program *program, vplang_error **error) {
    if (!program) return fail_with(error, VPLANG_MISUSE, "there is no program"), NULL;
    if (!context_is_usable(program->context, error)) return NULL;
    if (!program->script.entry)
        return fail_with(error, VPLANG_MISUSE,
                         "there is nothing to run: the text has no 'main' and no statements"),
               NULL;
    vplang_instance *instance = malloc(sizeof *instance);
    if (!instance) return fail_for_memory(error), NULL;
    size_t count = (size_t)program->value_count + 1;
    program->references++;
    *instance = (vplang_instance){
        .program = program,
        .values = calloc(count, sizeof(vplang_value *)),
        .wanted = {.ports = calloc(count, sizeof(Port)), .fixed = calloc(count, sizeof(bool))},
        .run = {.engine = &instance->engine,
                .inputs = calloc(count, sizeof(Input *)),
                .result = take_parts,
                .receiver = instance,
                .options = {.end_frame = INT64_MAX,
                            .from_seconds = NAN,
                            .to_seconds = NAN,
                            .context = instance,
                            .print = pass_to_printer}}};
    if (!instance->values || !instance->wanted.ports || !instance->wanted.fixed || !instance->run.inputs)
        return destroy(instance), fail_for_memory(error), NULL;
    vplang_reset(instance);
    return instance;
}

void vplang_instance_release(vplang_instance *instance) {
    if (!instance || context_is_inherited(instance->program->context)) return;
    vplang_reset(instance);
    destroy(instance);
}

static const char *kind_name(vplang_kind kind) {
    return (const char *[]){"",        "a number", "a colour", "a vector", "a string",
                            "a table", "an image", "an array", "a list",   "a stream"}[kind];
}

// A table, an image, an array or a list is wanted by its annotation, so a wrong one is the caller's mistake.
// Whether other values suit depends on what the script does with them.
static bool suits(const vplang_port *port, const vplang_value *value) {
    vplang_kind given = value->type.kind;
    if (port->kind == VPLANG_STREAM) return value->input->clip != NULL;
    return port->kind == VPLANG_UNKNOWN || port->kind == given ||
           (port->kind <= VPLANG_STRING && given <= VPLANG_STRING);
}

static const vplang_port *port_for_value(const vplang_program *program, int port, vplang_error **error) {
    if (!context_is_usable(program->context, error)) return NULL;
    if (port >= 0 && port < program->value_count) return &program->ports[port];
    return fail_with(error, VPLANG_MISUSE, "'%s' has no input or parameter %d", vplang_entry(program), port),
           NULL;
}

static vplang_status give(vplang_instance *instance, int port, vplang_value *value, bool fixed,
                          vplang_error **error) {
    const vplang_program *program = instance->program;
    const vplang_port *declared = port_for_value(program, port, error);
    if (!declared) return VPLANG_MISUSE;
    if (value && !suits(declared, value))
        return fail_with(error, VPLANG_MISUSE, "'%s' takes %s, not %s", declared->name,
                         kind_name(declared->kind), kind_name(value->type.kind));
    if (value && value->context && value->context != program->context)
        return fail_with(error, VPLANG_MISUSE, "the value for '%s' belongs to another context",
                         declared->name);
    if (!streaming_allows(instance, port, value ? value : declared->initial, error)) return VPLANG_MISUSE;
    if (!streaming_keep(instance, instance->values[port])) return fail_for_memory(error);
    vplang_error *failure = NULL;
    if (value && !(value = view_for_port(value, declared, &failure))) return fail_as(error, failure);
    assign(instance, port, value, fixed);
    vplang_value_release(value);
    return VPLANG_OK;
}

vplang_status vplang_set(vplang_instance *instance, int port, vplang_value *value, vplang_error **error) {
    return give(instance, port, value, false, error);
}

vplang_status vplang_fix(vplang_instance *instance, int port, vplang_value *value, vplang_error **error) {
    return give(instance, port, value, true, error);
}

vplang_status vplang_lend(vplang_instance *instance, int port, const vplang_view *view,
                          vplang_error **error) {
    const vplang_port *declared = port_for_value(instance->program, port, error);
    if (!declared) return VPLANG_MISUSE;
    vplang_error *failure = NULL;
    vplang_value *value = view_borrow(instance->program->context, declared, view, &failure);
    vplang_status status = value ? give(instance, port, value, false, error) : fail_as(error, failure);
    vplang_value_release(value);
    return status;
}

void vplang_set_target(vplang_instance *instance,
                       bool (*target)(void *user, int port, const vplang_type *type, vplang_view *view),
                       void *user) {
    instance->target = target, instance->target_user = user;
}

vplang_status vplang_lend_yuv(vplang_instance *instance, int port, const vplang_view *planes, int count,
                              const vplang_tags *tags, vplang_error **error) {
    const vplang_port *declared = port_for_value(instance->program, port, error);
    if (!declared) return VPLANG_MISUSE;
    vplang_error *failure = NULL;
    vplang_value *value = yuv_borrow(instance->program->context, declared, planes, count, tags, &failure);
    vplang_status status = value ? give(instance, port, value, false, error) : fail_as(error, failure);
    vplang_value_release(value);
    return status;
}

void vplang_set_yuv_target(vplang_instance *instance, vplang_yuv_target *target, void *user) {
    instance->yuv_target = target, instance->yuv_target_user = user;
}

void instance_fix_defaults(vplang_instance *instance) {
    for (int k = instance->program->input_count; k < instance->program->value_count; k++)
        if (instance->values[k] == instance->program->ports[k].initial) instance->wanted.fixed[k] = true;
}

void vplang_set_time(vplang_instance *instance, int64_t frame, double seconds) {
    instance->run.time = (FrameTime){.index = frame, .seconds = seconds};
    instance->wanted.timed = frame != 0 || seconds != 0;
}

void vplang_set_printer(vplang_instance *instance, bool (*print)(void *user, const char *text, size_t size),
                        void *user) {
    instance->print = print, instance->print_user = user;
}

void instance_receive(vplang_instance *instance, bool (*receive)(void *user, int port, vplang_value *value),
                      void *user) {
    instance->receive = receive, instance->receive_user = user;
}

void instance_resume(vplang_instance *instance) {
    instance->stop = 0;
}

RunOptions *instance_run_options(vplang_instance *instance) {
    return &instance->run.options;
}

const Engine *instance_engine(const vplang_instance *instance) {
    return &instance->engine;
}

const Program *instance_program(const vplang_instance *instance) {
    return instance->run.program;
}

void instance_set_sink(vplang_instance *instance, int output, Sink *sink) {
    instance->run.outputs[output] = sink;
}

// Takes the variant, also on failure.
static bool adopt(vplang_instance *instance, Variant *variant) {
    const Program *program = variant->script.program;
    Output *outputs = calloc((size_t)program->results.count + 1, sizeof *outputs);
    Sink **sinks = calloc((size_t)program->outputs.count + 1, sizeof(Sink *));
    if (!outputs || !sinks)
        return free(outputs), free(sinks), variant_give_back(instance->program, variant), false;
    instance_forget_outputs(instance);
    variant_give_back(instance->program, instance->variant);
    free(instance->outputs), free(instance->run.outputs);
    instance->variant = variant, instance->outputs = outputs, instance->run.outputs = sinks;
    instance->run.program = program, instance->run.scheduler = variant->scheduler;
    instance->engine = variant->engine;
    if (!instance->program->context->host.stop) instance->engine.stop = &instance->stop;
    for (int k = 0; k < program->results.count; k++) {
        outputs[k] = (Output){
            .sink = {.put = take_cells, .start = note_start, .redirect = redirect, .add_rows = add_rows},
            .instance = instance,
            .index = k};
        if (program->results.items[k].port >= 0) sinks[program->results.items[k].port] = &outputs[k].sink;
    }
    return true;
}

typedef struct {
    vplang_instance *instance;
    vplang_error **error;
    vplang_status status;
} InstanceCall;

static vplang_status perform(vplang_instance *instance, void (*function)(void *), vplang_error **error) {
    InstanceCall work = {instance, error, VPLANG_OK};
    return context_call_deep(instance->program->context, function, &work, error) ? work.status
                                                                                 : VPLANG_FAILED;
}

static void take_variant(void *argument) {
    InstanceCall *work = argument;
    Variant *variant = variant_take(work->instance->program, &work->instance->wanted, work->error);
    if (!variant)
        work->status = VPLANG_FAILED;
    else if (!adopt(work->instance, variant))
        work->status = fail_for_memory(work->error);
}

vplang_status vplang_prepare(vplang_instance *instance, vplang_error **error) {
    vplang_program *program = instance->program;
    Signature *wanted = &instance->wanted;
    if (!context_is_usable(program->context, error)) return VPLANG_MISUSE;
    if (streaming_has_begun(instance)) return VPLANG_OK;
    wanted->on_device = false;
    wanted->converts = (instance->target || instance->yuv_target) && !instance->streaming;
    for (int k = 0; k < program->value_count; k++) {
        if (!instance->values[k] && !program->ports[k].optional)
            return fail_with(error, VPLANG_MISUSE, "'%s' needs a value for '%s'", vplang_entry(program),
                             program->ports[k].name);
        wanted->on_device |= instance->values[k] && instance->values[k]->on_device;
        const Input *input = instance->values[k] ? instance->values[k]->input : NULL;
        wanted->converts |=
            input && (input->conversion || input->each[0] || (input->clip && input->clip->unpack_rows));
    }
    wanted->on_device &= program->context->host.options.device == VPLANG_DEVICE_OF_INPUTS;
    if (instance->variant && variant_serves(program, instance->variant, wanted)) return VPLANG_OK;
    return perform(instance, take_variant, error);
}

const char *vplang_warnings(const vplang_instance *instance) {
    return instance->variant ? text_string(&instance->variant->warnings) : "";
}

vplang_type vplang_output_type(const vplang_instance *instance, int port) {
    int index = port - instance->program->value_count;
    if (index < 0 || index >= output_count(instance)) return (vplang_type){0};
    const Port *result = &result_at(instance, index)->type;
    vplang_type type = type_of_port(result);
    type.rank = result->kind <= PORT_STREAM                             ? 2
                : type.kind == VPLANG_LIST || type.kind == VPLANG_TABLE ? 1
                                                                        : result->rank;
    return type;
}

bool vplang_is_constant(const vplang_instance *instance, int port) {
    if (!instance->variant || port < 0 || port >= instance->program->value_count) return false;
    const Port *compiled = &instance->variant->signature.ports[port];
    return !compiled->varies && !port_has_cells(compiled->kind);
}

static void evaluate(void *argument) {
    InstanceCall *work = argument;
    vplang_instance *instance = work->instance;
    const atomic_int *stop = instance->engine.stop;
    Fault fault = {0};
    if (!*stop && run_program(&instance->run, &fault) &&
        (streaming_is_by_frame(instance) ||
         instance_deliver_tables(instance, instance->run.time, &fault.error)))
        return;
    work->status =
        *stop ? fail_with(work->error, VPLANG_CANCELLED, "cancelled") : fail_with_fault(work->error, &fault);
}

vplang_status instance_evaluate(vplang_instance *instance, vplang_error **error) {
    const vplang_context *context = instance->program->context;
    const Engine *engine = &instance->engine;
    if (engine->place == PLACE_GPU && !gpu_device(engine->gpu) && !context_require_gpu(context, error))
        return VPLANG_FAILED;
    instance->run.idle = instance->yuv_target && !instance->streaming ? instance->variant->idle : NULL;
    return perform(instance, evaluate, error);
}

vplang_status vplang_run(vplang_instance *instance, vplang_error **error) {
    if (instance->streaming)
        return fail_with(error, VPLANG_MISUSE, "this instance has been fed a stream; step it, or reset it");
    vplang_status status = vplang_prepare(instance, error);
    if (status != VPLANG_OK) return status;
    instance_forget_outputs(instance);
    status = instance_evaluate(instance, error);
    // Automatic placement steers by the rate of runs.
    scheduler_tick(instance->run.scheduler);
    if (status != VPLANG_OK) instance_forget_outputs(instance);
    return status;
}

vplang_value *vplang_output(const vplang_instance *instance, int port) {
    int index = port - instance->program->value_count;
    return index >= 0 && index < output_count(instance) ? instance->outputs[index].value : NULL;
}

void vplang_cancel(vplang_instance *instance) {
    instance->stop = 1;
}

void instance_note_gpu_failure(const vplang_instance *instance) {
    scheduler_note_gpu_failure(instance->run.scheduler);
}

void instance_report(const vplang_instance *instance, Text *out) {
    scheduler_report(instance->run.scheduler, out);
}
