#include "rt/job.h"

#include "lang/compile.h"
#include "lang/pass/passes.h"
#include "rt/eval/run.h"
#include "rt/media/path.h"
#include "rt/schedule/code.h"
#include "rt/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const JobOptions *options;
    const JobConsole *console;
    Script script;
    Engine engine;
    Port *ports;
    Inlet **inputs;
    Outlet *outputs;
    int input_count, output_count;
    Run run;
    Fault fault;
    size_t printed, printed_before; // bytes in this attempt, and in earlier ones
    bool prints_to_stderr;          // since a video goes to standard output
    double median;
} Job;

static void report(const Job *job, Text *text) {
    if (text->length) job->console->report(job->console->context, text_string(text));
    text_free(text);
}

static void say(void *context, const char *message) {
    Text text = {0};
    text_format(&text, "vpi: %s\n", message);
    report(context, &text);
}

static bool print(void *context, const char *text, size_t length, Error *error) {
    Job *job = context;
    size_t skipped = job->printed_before > job->printed ? job->printed_before - job->printed : 0;
    job->printed += length;
    if (skipped >= length) return true;
    if (job->prints_to_stderr) return job->console->report(job->console->context, text + skipped), true;
    return job->console->print(job->console->context, text + skipped, length - skipped) ||
           error_set(error, "cannot write to standard output: %s", strerror(errno));
}

static void progress(void *context, int64_t done, int64_t total) {
    const JobConsole *console = ((Job *)context)->console;
    console->progress(console->context, done, total);
}

static JobStatus report_script(const Job *job, JobStatus status) {
    Text text = {0};
    script_report(&job->script, &text);
    report(job, &text);
    return status;
}

static JobStatus report_fault(Job *job) {
    Text text = {0};
    if (*job->options->stop) return JOB_INTERRUPTED;
    if (job->fault.span.source)
        diag_render_one(SEVERITY_ERROR, job->fault.span, job->fault.error.message, &text);
    else
        say(job, job->fault.error.message);
    report(job, &text);
    return JOB_FAULT;
}

static bool read_module(Script *script, const JobOptions *options) {
    XfrpFile *files = calloc((size_t)options->file_count + 1, sizeof *files);
    if (!files) return text_add(&script->fault, "out of memory"), false;
    for (int k = 0; k < options->file_count; k++)
        files[k] = (XfrpFile){options->files[k], array_path(options->files[k])};
    bool read = script_read_module(script, options->script, options->module, files, options->file_count,
                                   options->action == JOB_RUN);
    free(files);
    return read;
}

static JobStatus check_script(Job *job) {
    const JobOptions *options = job->options;
    Script *script = &job->script;
    script->options.bounds = options->bounds;
    if (!(!options->script                    ? script_from_pixel_body(script, options->pixel_body)
          : script_is_module(options->script) ? read_module(script, options)
                                              : script_read(script, options->script)))
        return report_script(job, JOB_FAULT);
    for (int k = 0; k < options->setting_count; k++)
        if (!script_set(script, options->settings[k])) return report_script(job, JOB_USAGE);
    if (!script_lower(script)) return report_script(job, JOB_FAULT);
    if (script->entry || options->action == JOB_CHECK) return JOB_DONE;
    error_set(&job->fault.error, "%s: there is nothing to run: it has no 'main' and no statements",
              options->script);
    return report_fault(job);
}

static void list_ports(Text *text, const PortList *ports, const char *what) {
    text_format(text, "%d %s%s", ports->count, what, ports->count == 1 ? "" : "s");
    for (int k = 0; k < ports->count; k++) text_format(text, "%s%s", k ? ", " : " (", ports->items[k].name);
    if (ports->count) text_add(text, ")");
}

static JobStatus check_file_count(Job *job) {
    const Program *program = job->script.program;
    int given = job->options->file_count, inputs = program->inputs.count;
    bool runs = job->options->action == JOB_RUN;
    if (given == inputs + program->outputs.count || (!runs && (given == 0 || given == inputs)))
        return JOB_DONE;
    Text text = {0};
    text_add(&text, "vpi: the script takes ");
    list_ports(&text, &program->inputs, "input file");
    text_add(&text, " and ");
    list_ports(&text, &program->outputs, "output file");
    text_format(&text, ", but %d %s given\n", given, given == 1 ? "file is" : "files are");
    report(job, &text);
    return JOB_USAGE;
}

static bool start_engine(Job *job) {
    const JobOptions *options = job->options;
    Engine *engine = &job->engine;
    Error *error = &job->fault.error;
    *engine = (Engine){
        .place = options->place, .split = options->split, .stop = options->stop, .notes = {say, job}};
    if (!(engine->gpu = gpu_create(options->gpu_index, options->stop)) ||
        !(engine->memory = memory_create(engine->gpu)))
        return error_set(error, "out of memory");
    if ((options->stats || options->trace) && !(engine->ledger = ledger_create(options->trace, error)))
        return false;
    if (options->jit != JIT_OFF && !(engine->jit = jit_create(options->jit, &engine->notes, error)))
        return false;
    if (options->place == PLACE_GPU && options->action == JOB_RUN) gpu_start(engine->gpu, false);
    return (engine->pool =
                pool_create(options->threads ? options->threads : pool_available_cores(), error)) != NULL;
}

static bool open_inputs(Job *job) {
    const JobOptions *options = job->options;
    const PortList *declared = &job->script.program->inputs;
    Error *error = &job->fault.error;
    job->ports = calloc((size_t)declared->count + 1, sizeof *job->ports);
    job->inputs = calloc((size_t)declared->count + 1, sizeof(Inlet *));
    if (!job->ports || !job->inputs) return error_set(error, "out of memory");
    ReaderOptions reading = {pool_threads(job->engine.pool), options->encoder.fps, options->stop,
                             job->engine.notes};
    for (int k = 0, piped = 0; k < declared->count && options->file_count; k++, job->input_count++) {
        if (strcmp(options->files[k], "-") == 0 && piped++)
            return error_set(error, "only one input can be standard input");
        job->ports[k] = declared->items[k];
        if (!(job->inputs[k] =
                  inlet_open(options->files[k], &job->ports[k], &reading, options->repeat > 0, error)))
            return false;
    }
    job->script.options.inputs = job->ports;
    return true;
}

static bool check_output_name(Job *job, const Outlet *output) {
    const JobOptions *options = job->options;
    const char *path = output->path;
    Error *error = &job->fault.error;
    bool piped = strcmp(path, "-") == 0;
    for (const Outlet *other = job->outputs; other < output; other++)
        if (strcmp(other->path, path) == 0 || path_same_file(other->path, path))
            return error_set(error, "%s: two outputs are given this file", path);
    for (int k = 0; k < job->input_count && !piped; k++)
        if (inlet_reads(job->inputs[k], path) || path_same_file(options->files[k], path))
            return error_set(error, "%s: the output would replace the input %s; give it another name", path,
                             options->files[k]);
    if (options->script && path_same_file(options->script, path))
        return error_set(error, "%s: the output would replace the script", path);
    if (array_path(path) == (output->port->kind == PORT_ARRAY)) return true;
    return error_set(error,
                     array_path(path)
                         ? "%s: the output '%s' is not an array, so it takes an image or a video file"
                         : "%s: the output '%s' is an array, so it takes a .npy or a .csv file",
                     path, output->port->name);
}

static bool describe_outputs(Job *job) {
    const JobOptions *options = job->options;
    const PortList *ports = &job->script.program->outputs;
    if (!(job->outputs = calloc((size_t)ports->count + 1, sizeof *job->outputs)))
        return error_set(&job->fault.error, "out of memory");
    const ReaderInfo *first = NULL;
    for (int k = 0; k < job->input_count && !first; k++) first = inlet_info(job->inputs[k]);
    for (; job->output_count < ports->count; job->output_count++) {
        Outlet *output = &job->outputs[job->output_count];
        const Port *port = &ports->items[job->output_count];
        *output = (Outlet){.path = options->files[job->input_count + job->output_count], .port = port};
        output->options = (WriterOptions){.encoder = options->encoder,
                                          .threads = pool_threads(job->engine.pool),
                                          .deep = port->real,
                                          .alpha = port->alpha || (first && first->alpha),
                                          .still = true,
                                          .fps = 25,
                                          .stop = options->stop,
                                          .notes = job->engine.notes};
        job->prints_to_stderr |= strcmp(output->path, "-") == 0;
        if (!check_output_name(job, output)) return false;
    }
    return true;
}

// Writers of single images follow the first image input for its tags, so they open before it is read.
static bool open_files(Job *job) {
    Reader *follow = NULL;
    for (int k = 0; k < job->input_count && !follow; k++) follow = inlet_still_reader(job->inputs[k]);
    for (int k = 0; k < job->output_count; k++) {
        Outlet *output = &job->outputs[k];
        if (output->port->kind == PORT_STREAM || (output->port->kind == PORT_IMAGE && output->port->moving))
            continue;
        if (follow) output->options.follow = follow;
        if (!outlet_open(output, &job->fault.error)) return false;
    }
    Link link = {job->engine.memory, job->engine.gpu, job->engine.ledger, &job->fault.error, NULL};
    bool loaded = true;
    for (int k = 0; k < job->input_count && loaded; k++)
        loaded = inlet_load(job->inputs[k], &job->engine, &link);
    link_close(&link);
    return loaded;
}

static bool can_start_over(const Job *job) {
    for (int k = 0; k < job->input_count; k++)
        if (inlet_info(job->inputs[k]) && inlet_info(job->inputs[k])->once) return false;
    return !*job->options->stop && job->options->place != PLACE_GPU && gpu_failure(job->engine.gpu) &&
           gpu_device(job->engine.gpu);
}

// A GPU that fails may take results with it. The CPU then does the job again, without repeating what was
// said.
static bool attempt(Job *job) {
    if (run_program(&job->run, &job->fault)) return true;
    if (job->fault.span.source || !can_start_over(job)) return false;
    scheduler_note_gpu_failure(job->run.scheduler);
    if (job->run.silent) return run_program(&job->run, &job->fault);
    job->printed_before = job->printed;
    job->printed = 0;
    for (int k = 0; k < job->output_count; k++) outlet_rewind(&job->outputs[k]);
    return open_files(job) && run_program(&job->run, &job->fault);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The run that prints and writes is not among the timed ones, since it also waits for the codecs.
static bool time_repeats(Job *job) {
    int count = job->options->repeat;
    double *seconds = calloc((size_t)count, sizeof *seconds);
    bool going = seconds || error_set(&job->fault.error, "out of memory");
    job->run.silent = true;
    for (int k = 0; k < count && going; k++) {
        double start = thread_clock();
        going = attempt(job);
        seconds[k] = thread_clock() - start;
        scheduler_tick(job->run.scheduler);
    }
    if (going) {
        qsort(seconds, (size_t)count, sizeof *seconds, by_size);
        job->median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    }
    free(seconds);
    return going;
}

static bool finish_outputs(Job *job) {
    double start = thread_clock();
    for (int k = 0; k < job->output_count; k++)
        if (!outlet_finish(&job->outputs[k], &job->fault.error)) return false;
    ledger_add(job->engine.ledger, "codec", "finishing the files", start, 0);
    return true;
}

static void report_timings(const Job *job) {
    Text text = {0};
    if (job->options->stats)
        ledger_report(job->engine.ledger, &text), scheduler_report(job->run.scheduler, &text);
    if (job->options->repeat)
        text_format(&text, "median %.4f ms of %d runs\n", 1e3 * job->median, job->options->repeat);
    report(job, &text);
}

static bool require_gpu(Job *job) {
    Gpu *gpu = job->engine.gpu;
    if (job->options->place != PLACE_GPU || gpu_start(gpu, true)) return true;
    return error_set(&job->fault.error, "--device gpu: %s",
                     gpu_failure(gpu) ? gpu_failure(gpu) : "interrupted");
}

static JobStatus execute(Job *job) {
    const JobOptions *options = job->options;
    job->run = (Run){.program = job->script.program,
                     .engine = &job->engine,
                     .inputs = job->inputs,
                     .first_frame = options->first_frame,
                     .end_frame = options->end_frame,
                     .context = job,
                     .print = print,
                     .progress = progress};
    bool done = describe_outputs(job) && require_gpu(job) && open_files(job) &&
                (job->run.scheduler = scheduler_create(&job->engine, job->script.program, &job->fault.error));
    job->run.outputs = job->outputs;
    done = done && attempt(job) && finish_outputs(job) && (!options->repeat || time_repeats(job));
    JobStatus status = done ? JOB_DONE : report_fault(job);
    for (int k = 0; k < job->output_count; k++) {
        WriteEnding ending = status == JOB_DONE          ? WRITE_WHOLE
                             : status == JOB_INTERRUPTED ? WRITE_PARTIAL
                                                         : WRITE_DISCARD;
        if (!outlet_close(&job->outputs[k], ending, &job->fault.error) && status != JOB_FAULT) {
            say(job, job->fault.error.message);
            if (status == JOB_DONE) status = JOB_FAULT;
        }
    }
    for (int k = 0; k < job->input_count && status == JOB_DONE; k++)
        if (inlet_shortfall(job->inputs[k])) say(job, inlet_shortfall(job->inputs[k])), status = JOB_FAULT;
    if (done) report_timings(job);
    return status;
}

// Sizes are unknown here, so the code is that for arguments as large as an image's sides.
static void emit_program(const Program *program, Dialect dialect, Text *out) {
    enum { TYPICAL_SIZE = 4096 };
    for (int k = 0; k < program->kernels.count; k++) {
        const Kernel *kernel = program->kernels.items[k];
        size_t count = (size_t)kernel_class_count(kernel);
        SizeClass *classes = dialect == DIALECT_C || kernel->parallel ? malloc(count) : NULL;
        if (!classes) continue;
        int line = 0, column = 0;
        span_locate(kernel->root->span, &line, &column);
        if (!out->length) emit_prelude(out);
        text_format(out, "\n// The kernel at line %d, column %d.\n", line, column);
        // Each kernel is compiled alone; numbering their names lets the whole text compile too.
        static const char *const names[] = {"run", "vp_kernel", "vp_block", "vp_merge", "Arguments"};
        for (int n = 0; n < COUNT_OF(names); n++)
            text_format(out, "#undef %s\n#define %s %s_%d\n", names[n], names[n], names[n], k);
        text_add(out, "#undef S\n");
        emit_kernel(kernel, dialect,
                    memset(classes, size_class(TYPE_INT, (Scalar){.i = TYPICAL_SIZE}), count), out);
        free(classes);
    }
}

static JobStatus describe(Job *job) {
    JobAction action = job->options->action;
    Text text = {0};
    if (action == JOB_EXPLAIN)
        plan_explain(job->script.program, &text);
    else
        emit_program(job->script.program, action == JOB_EMIT_C ? DIALECT_C : DIALECT_CUDA, &text);
    bool shown = text.failed ? error_set(&job->fault.error, "out of memory")
                             : print(job, text_string(&text), text.length, &job->fault.error);
    text_free(&text);
    return shown ? JOB_DONE : report_fault(job);
}

static JobStatus perform(Job *job) {
    const JobOptions *options = job->options;
    JobStatus status = check_script(job);
    if (status != JOB_DONE || (status = check_file_count(job)) != JOB_DONE) return status;
    if (!start_engine(job) || !open_inputs(job)) return report_fault(job);
    double start = thread_clock();
    bool compiled = (!job->input_count || script_lower(&job->script)) &&
                    (options->action == JOB_CHECK ||
                     script_prepare(&job->script, options->action != JOB_RUN || options->jit != JIT_OFF));
    ledger_add(job->engine.ledger, "compile", "the script", start, 0);
    status = report_script(job, compiled ? JOB_DONE : JOB_FAULT);
    if (status != JOB_DONE || options->action == JOB_CHECK) return status;
    return options->action == JOB_RUN ? execute(job) : describe(job);
}

JobStatus job_run(const JobOptions *options, const JobConsole *console) {
    Job *job = calloc(1, sizeof *job);
    if (!job) return console->report(console->context, "vpi: out of memory\n"), JOB_FAULT;
    job->options = options;
    job->console = console;
    JobStatus status = perform(job);
    scheduler_destroy(job->run.scheduler);
    for (int k = 0; k < job->input_count; k++) inlet_close(job->inputs[k]);
    if (!ledger_close(job->engine.ledger, &job->fault.error) && status == JOB_DONE)
        say(job, job->fault.error.message), status = JOB_FAULT;
    memory_destroy(job->engine.memory);
    gpu_destroy(job->engine.gpu);
    if (job->engine.pool) pool_destroy(job->engine.pool);
    if (job->engine.jit) jit_destroy(job->engine.jit);
    script_free(&job->script);
    free(job->ports), free(job->inputs), free(job->outputs), free(job);
    return status;
}
