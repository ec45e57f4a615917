#include "rt/job/files.h"

#include "lang/ir/format.h"
#include "rt/job/overwrite.h"

#include <stdlib.h>
#include <string.h>

static bool read_xfrp(Script *script, const JobOptions *options) {
    XfrpFile *files = calloc((size_t)options->file_count + 1, sizeof *files);
    if (!files) return text_add(&script->fault, "out of memory"), false;
    for (int k = 0; k < options->file_count; k++)
        files[k] = (XfrpFile){options->files[k], array_path(options->files[k])};
    bool read = script_read_xfrp(script, options->script, options->xfrp, files, options->file_count,
                                 options->action == JOB_RUN);
    free(files);
    return read;
}

static bool read_text(Script *script, const JobOptions *options) {
    if (options->parsed) return script_share(script, options->parsed), true;
    if (!options->script) return script_from_pixel_body(script, options->pixel_body, options->planes);
    return script_is_xfrp(options->script) ? read_xfrp(script, options)
                                           : script_read(script, options->script);
}

// The library takes and gives more kinds of value than files and lines of text can hold.
static bool check_ports(Script *script) {
    const Program *program = script->program;
    for (int k = 0; k < program->inputs.count; k++)
        if (program->inputs.items[k].kind == PORT_LIST)
            script_refuse(script, program->inputs.items[k].span,
                          "an input of 'main' is a file: an image, a stream or an array, not a list");
    for (int k = 0; k < program->results.count; k++) {
        const Port *port = &program->results.items[k].type;
        Text message = {0};
        if (port->kind == PORT_LIST)
            text_format(&message, "no file can hold the list '%s'; give an element of it", port->name);
        if (port->kind == PORT_NOTHING)
            text_add(&message, "only numbers, colours and strings can be printed, not a box");
        if (message.length || message.failed) script_refuse(script, port->span, text_string(&message));
        text_free(&message);
    }
    return !script->diag.errors && !script->fault.length;
}

void files_result_line(const Port *type, const Scalar *parts, Text *out) {
    if (port_has_cells(type->kind) || !port_part_count(type)) return;
    format_parts(out, type, parts);
    text_add(out, "\n");
}

JobStatus files_read_script(Script *script, const JobOptions *options) {
    script->stop = options->stop;
    if (!read_text(script, options)) return JOB_FAULT;
    script->options.bounds = options->bounds;
    script->options.floats = options->floats;
    for (int k = 0; k < options->setting_count; k++)
        if (!script_set(script, options->settings[k])) return JOB_USAGE;
    if (!script_lower(script) || !check_ports(script)) return JOB_FAULT;
    if (script->entry || options->action == JOB_CHECK) return JOB_DONE;
    text_format(&script->fault, "%s: there is nothing to run: it has no 'main' and no statements",
                options->script);
    return JOB_FAULT;
}

static void list_ports(Text *text, const PortList *ports, const char *what) {
    text_format(text, "%d %s%s", ports->count, what, ports->count == 1 ? "" : "s");
    for (int k = 0; k < ports->count; k++) text_format(text, "%s%s", k ? ", " : " (", ports->items[k].name);
    if (ports->count) text_add(text, ")");
}

bool files_suit(const JobOptions *options, const Program *program, Text *out) {
    int given = options->file_count, inputs = program->inputs.count;
    bool writes = options->action == JOB_RUN, reads = writes || options->action == JOB_PREVIEW;
    if (options->capture && (!inputs || program->inputs.items[0].kind > PORT_STREAM))
        return text_add(out, "vpi: --capture needs a script whose first input is an image or a stream\n"),
               false;
    if (given == inputs + program->outputs.count || (!writes && given == inputs) || (!reads && !given))
        return true;
    text_add(out, "vpi: the script takes ");
    list_ports(out, &program->inputs, "input file");
    text_add(out, " and ");
    list_ports(out, &program->outputs, "output file");
    text_format(out, ", but %d %s given\n", given, given == 1 ? "file is" : "files are");
    return false;
}

// Frames that are kept for --repeat would fill the card, and each seek of a script that reads frames out of
// order would start the decoders again.
static Offload offload_for(const JobOptions *options, const Engine *engine, const Program *program) {
    bool may_pay = engine_may_find_gpu(engine) && !options->repeat && !program->indexes && !program->retimes;
    if (options->action != JOB_RUN ||
        (options->decode == DECODE_AUTO ? !may_pay : options->decode == DECODE_CPU))
        return (Offload){0};
    bool only_decodes = options->end_frame == INT64_MAX && !options->first_frame && !options->from.text &&
                        !options->to.text && !options->shard_count;
    for (int k = 0; k < program->outputs.count; k++)
        only_decodes &= program->outputs.items[k].kind > PORT_STREAM;
    return (Offload){options->decode, engine->gpu, engine->memory, engine->profiler, only_decodes};
}

ReaderOptions files_reader_options(const JobOptions *options, const Engine *engine, int input) {
    return (ReaderOptions){.threads = engine_threads(engine),
                           .fps = options->encoder.fps,
                           .stop = options->stop,
                           .notes = engine->notes,
                           .capture = input ? NULL : options->capture,
                           .width = options->xfrp.width,
                           .height = options->xfrp.height,
                           .prompt = options->action == JOB_PREVIEW};
}

bool files_expect_inputs(Files *files, const JobOptions *options, const PortList *declared, Error *error) {
    if (!(files->ports = calloc((size_t)declared->count + 1, sizeof *files->ports)) ||
        !(files->inputs = calloc((size_t)declared->count + 1, sizeof(FileSource *))))
        return error_set(error, "out of memory");
    for (int k = 0, piped = 0; k < declared->count && options->file_count; k++) {
        if (strcmp(options->files[k], "-") == 0 && piped++)
            return error_set(error, "only one input can be standard input");
        files->ports[k] = declared->items[k];
    }
    return true;
}

bool files_open_inputs(Files *files, const JobOptions *options, const Engine *engine, Script *script,
                       Error *error) {
    const PortList *declared = &script->program->inputs;
    if (!files_expect_inputs(files, options, declared, error)) return false;
    for (int k = 0; k < declared->count && options->file_count; k++, files->input_count++) {
        ReaderOptions reading = files_reader_options(options, engine, k);
        reading.offload = offload_for(options, engine, script->program);
        if (!(files->inputs[k] = file_source_open(options->files[k], &files->ports[k], &reading,
                                                  options->repeat > 0, error)))
            return false;
    }
    script->options.inputs = files->ports;
    return true;
}

vplang_instance *files_connect(const Files *files, vplang_context *context, const Script *script,
                               vplang_error **error) {
    vplang_program *program = program_of_script(context, script, error);
    vplang_instance *instance = program ? vplang_instance_create(program, error) : NULL;
    vplang_program_release(program);
    for (int k = 0; instance && k < files->input_count; k++) {
        vplang_value *input = value_of_input(context, &files->ports[k], file_source_get(files->inputs[k]));
        if (vplang_set(instance, k, input, error) != VPLANG_OK)
            vplang_instance_release(instance), instance = NULL;
        vplang_value_release(input);
    }
    if (instance) instance_fix_defaults(instance);
    return instance;
}

bool files_check_overwrites(const JobOptions *options, const Script *script, Error *error) {
    int inputs = options->file_count ? script->program->inputs.count : 0;
    FileUses uses = {.inputs = options->files,
                     .input_count = inputs,
                     .outputs = inputs ? options->files + inputs : options->files,
                     .output_count = options->action == JOB_RUN ? options->file_count - inputs : 0,
                     .script = options->script,
                     .space = script->space,
                     .plain = options->trace,
                     .first_number = writer_first_number(&options->encoder)};
    return overwrite_check(&uses, error);
}

int files_first_clip(const Files *files) {
    for (int k = 0; k < files->input_count; k++)
        if (file_source_info(files->inputs[k]) && !file_source_info(files->inputs[k])->still) return k;
    return -1;
}

bool files_name_outputs(Files *files, const JobOptions *options, const Engine *engine, const Program *program,
                        Error *error) {
    const PortList *ports = &program->outputs;
    if (!(files->outputs = calloc((size_t)ports->count + 1, sizeof *files->outputs)))
        return error_set(error, "out of memory");
    const ReaderInfo *first = NULL;
    for (int k = 0; k < files->input_count && !first; k++) first = file_source_info(files->inputs[k]);
    for (; files->output_count < ports->count; files->output_count++) {
        FileSink *output = &files->outputs[files->output_count];
        *output = file_sink_for(options->files[files->input_count + files->output_count],
                                &ports->items[files->output_count], &options->encoder, engine);
        if (output->port->kind != PORT_ARRAY) output->options.alpha |= first && first->alpha;
        if (output->port->kind == PORT_ARRAY && first) output->options.fps = first->fps;
        if (!file_sink_check_name(output, error)) return false;
    }
    return true;
}

// Writers of single images follow the first image input for its tags, so they open before it is read.
bool files_start(Files *files, const Engine *engine, Error *error) {
    Reader *follow = NULL;
    for (int k = 0; k < files->input_count && !follow; k++)
        follow = file_source_still_reader(files->inputs[k]);
    for (int k = 0; k < files->output_count; k++) {
        FileSink *output = &files->outputs[k];
        if (output->port->kind == PORT_STREAM || (output->port->kind == PORT_IMAGE && output->port->moving))
            continue;
        if (follow) output->options.follow = follow;
        if (!file_sink_open(output, error)) return false;
    }
    Accessor accessor = engine_accessor(engine, error);
    accessor.profiler = engine->profiler;
    bool loaded = true;
    for (int k = 0; k < files->input_count && loaded; k++)
        loaded = file_source_load(files->inputs[k], engine, &accessor);
    accessor_close(&accessor);
    return loaded;
}

void files_close(Files *files) {
    for (int k = 0; k < files->input_count; k++) file_source_close(files->inputs[k]);
    free(files->ports), free(files->inputs), free(files->outputs);
    *files = (Files){0};
}
