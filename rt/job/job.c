#include "rt/job/job.h"

#include "rt/job/context.h"
#include "rt/job/files.h"
#include "rt/job/listing.h"
#include "rt/job/shard.h"
#include "rt/job/standard_input.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const JobOptions *options;
    const JobConsole *console;
    Script script;
    Profiler *profiler;
    vplang_context *context;
    const Engine *engine;
    Files files;
    vplang_instance *instance;
    RunOptions *run;
    PartManifest part;
    vplang_error *failure; // of the library; without one, the cause is in `error`
    Error error;
    size_t printed, printed_before; // bytes in this attempt, and in earlier ones
    bool prints_to_stderr;          // since a video goes to standard output
    double median;
} Job;

static void report(const Job *job, Text *text) {
    if (text->length) job->console->report(job->console->context, text_string(text));
    text_free(text);
}

static bool print_plainly(void *console, const char *text, size_t length, Error *error) {
    return console_print(console, text, length, error);
}

static void show_progress(void *context, int64_t done, int64_t total) {
    const JobConsole *console = context;
    console->progress(console->context, done, total);
}

void job_configure_run(RunOptions *run, const JobOptions *options, const JobConsole *console) {
    run->cache_bytes = (int64_t)options->cache_mebibytes << 20;
    run->context = (void *)console, run->print = print_plainly, run->progress = show_progress;
}

static bool print(void *context, const char *text, size_t length, Error *error) {
    Job *job = context;
    size_t skipped = job->printed_before > job->printed ? job->printed_before - job->printed : 0;
    job->printed += length;
    if (skipped >= length) return true;
    if (job->prints_to_stderr) return job->console->report(job->console->context, text + skipped), true;
    return console_print(job->console, text + skipped, length - skipped, error);
}

static void progress(void *context, int64_t done, int64_t total) {
    show_progress((void *)((Job *)context)->console, done, total);
}

static JobStatus report_script(const Job *job, JobStatus status) {
    Text text = {0};
    if (*job->options->stop) return JOB_INTERRUPTED;
    script_report(&job->script, &text);
    report(job, &text);
    return status;
}

static void forget_failure(Job *job) {
    vplang_error_release(job->failure);
    job->failure = NULL;
}

static JobStatus report_fault(Job *job) {
    Text text = {0};
    if (*job->options->stop) return JOB_INTERRUPTED;
    console_describe_error(job->failure, &job->error, &text);
    report(job, &text);
    return JOB_FAULT;
}

static bool run_once(Job *job) {
    forget_failure(job);
    return vplang_run(job->instance, &job->failure) == VPLANG_OK;
}

static bool can_start_over(Job *job) {
    if (*job->options->stop || !context_lost_gpu(job->context) ||
        (job->options->place == PLACE_GPU && !context_has_working_gpu(job->context)))
        return false;
    error_set(&job->error, "%s", job->failure->message);
    forget_failure(job);
    for (int k = 0; k < job->files.input_count; k++)
        if (file_source_info(job->files.inputs[k]) && file_source_info(job->files.inputs[k])->once)
            return error_set(&job->error, "%s; a pipe cannot be read again, so use --device cpu",
                             job->error.message);
    return true;
}

// A GPU that fails may take results with it that later frames need. The job is then done again without it,
// and without repeating what was said.
static bool attempt(Job *job) {
    if (run_once(job)) return true;
    if (job->failure->file || !can_start_over(job)) return false;
    instance_note_gpu_failure(job->instance);
    if (job->run->silent) return run_once(job);
    job->printed_before = job->printed;
    job->printed = 0;
    for (int k = 0; k < job->files.output_count; k++) file_sink_rewind(&job->files.outputs[k]);
    return files_start(&job->files, job->engine, &job->error) && run_once(job);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The run that prints and writes is not among the timed ones, since it also waits for the codecs.
static bool time_repeats(Job *job) {
    int count = job->options->repeat;
    double *seconds = calloc((size_t)count, sizeof *seconds);
    if (!seconds) return error_set(&job->error, "out of memory");
    bool going = true;
    job->run->silent = true;
    for (int k = 0; k < count && going; k++) {
        double start = thread_clock();
        going = attempt(job);
        seconds[k] = thread_clock() - start;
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
    for (int k = 0; k < job->files.output_count; k++)
        if (!file_sink_finish(&job->files.outputs[k], &job->error)) return false;
    profiler_add(job->profiler, "codec", "finishing the files", start, 0);
    return true;
}

static void report_timings(const Job *job) {
    Text text = {0};
    if (job->options->stats) profiler_report(job->profiler, &text), instance_report(job->instance, &text);
    if (job->options->repeat)
        text_format(&text, "median %.4f ms of %d runs\n", 1e3 * job->median, job->options->repeat);
    report(job, &text);
}

// A timecode is that of the first input that moves.
static bool select_times(Job *job) {
    const Instant *from = &job->options->from, *to = &job->options->to;
    int clock = files_first_clip(&job->files);
    const ReaderInfo *info = clock < 0 ? &(ReaderInfo){0} : file_source_info(job->files.inputs[clock]);
    RunOptions *run = job->run;
    const Instant *code = from->timecode ? from : to;
    if (code->timecode && clock < 0)
        return error_set(&job->error, "%s %s: no input is a video, so there is no timecode; give seconds",
                         code->option, code->text);
    if (!instant_resolve(from, info->fps, info->timecode, &run->from_seconds, &job->error) ||
        !instant_resolve(to, info->fps, info->timecode, &run->to_seconds, &job->error))
        return false;
    return !to->text || run->to_seconds > (from->text ? run->from_seconds : 0) ||
           instant_fail_empty_range(from, to, &job->error);
}

static JobStatus execute(Job *job) {
    const JobOptions *options = job->options;
    RunOptions *run = job->run = instance_run_options(job->instance);
    run->first_frame = options->first_frame, run->end_frame = options->end_frame;
    job_configure_run(run, options, job->console);
    // A second attempt must not print again what the first did.
    run->context = job, run->print = print, run->result_line = files_result_line, run->progress = progress;
    run->lines = standard_input_lines();
    Error *error = &job->error;
    bool done =
        select_times(job) &&
        (!options->shard_count || shard_select(options, &job->files, job->instance, &job->part, error)) &&
        files_name_outputs(&job->files, options, job->engine, instance_program(job->instance), error) &&
        job_context_require_gpu(job->context, options, error) && files_start(&job->files, job->engine, error);
    bool is_part = shard_manifest(options, &job->script, run, &job->part);
    for (int k = 0; is_part && k < job->files.output_count; k++)
        job->files.outputs[k].options.part = &job->part;
    for (int k = 0; k < job->files.output_count; k++)
        instance_set_sink(job->instance, k, &job->files.outputs[k].sink);
    for (int k = 0; k < job->files.output_count; k++)
        job->prints_to_stderr |= strcmp(job->files.outputs[k].path, "-") == 0;
    run->must_end =
        job->files.output_count > job->prints_to_stderr || options->repeat || options->shard_count;
    done = done && attempt(job) && finish_outputs(job) && (!options->repeat || time_repeats(job));
    JobStatus status = done ? JOB_DONE : report_fault(job);
    WriteEnding done_ending = WRITE_WHOLE;
    for (int k = 0; k < job->files.input_count; k++)
        if (file_source_shortfall(job->files.inputs[k])) done_ending = WRITE_SHORT;
    for (int k = 0; k < job->files.output_count; k++) {
        WriteEnding ending = status == JOB_DONE          ? done_ending
                             : status == JOB_INTERRUPTED ? WRITE_PARTIAL
                                                         : WRITE_DISCARD;
        if (!file_sink_close(&job->files.outputs[k], ending, &job->error) && status != JOB_FAULT) {
            console_note(job->console, job->error.message);
            if (status == JOB_DONE) status = JOB_FAULT;
        }
    }
    for (int k = 0; k < job->files.input_count && status == JOB_DONE; k++)
        if (file_source_shortfall(job->files.inputs[k]))
            console_note(job->console, file_source_shortfall(job->files.inputs[k])), status = JOB_FAULT;
    if (done) report_timings(job);
    return status;
}

// Takes the text, which has the passes if they were asked for.
static JobStatus describe(Job *job, Text text) {
    if (job->options->action != JOB_EMIT_PASSES)
        listing_write(job->script.program, job->options->action, &text);
    bool shown = text.failed ? error_set(&job->error, "out of memory")
                             : print(job, text_string(&text), text.length, &job->error);
    text_free(&text);
    return shown ? JOB_DONE : report_fault(job);
}

// The actions that run nothing.
static JobStatus examine(Job *job) {
    bool checks = job->options->action == JOB_CHECK;
    double start = thread_clock();
    Text text = {0};
    job->script.pass_log = job->options->action == JOB_EMIT_PASSES ? &text : NULL;
    bool compiled =
        (!job->files.input_count || script_lower(&job->script)) &&
        (checks || script_prepare(&job->script, true,
                                  job->options->action == JOB_EMIT_CUDA || engine_demands_gpu(job->engine)));
    profiler_add(job->profiler, "compile", "the script", start, 0);
    JobStatus status = report_script(job, compiled ? JOB_DONE : JOB_FAULT);
    job->script.pass_log = NULL;
    if (status == JOB_DONE && !checks) return describe(job, text);
    text_free(&text);
    return status;
}

static bool open_inputs(Job *job) {
    const JobOptions *options = job->options;
    Error *error = &job->error;
    if (!files_check_overwrites(options, &job->script, error) ||
        ((options->stats || options->trace) && !(job->profiler = profiler_create(options->trace, error))) ||
        !(job->context = job_context_create(options, console_notes(job->console), job->profiler, error)))
        return false;
    job->engine = context_engine(job->context);
    return files_open_inputs(&job->files, options, job->engine, &job->script, error);
}

static JobStatus perform(Job *job) {
    Text text = {0};
    JobStatus status = files_read_script(&job->script, job->options);
    if (status != JOB_DONE) return report_script(job, status);
    if (!files_suit(job->options, job->script.program, &text)) return report(job, &text), JOB_USAGE;
    if (!open_inputs(job)) return report_fault(job);
    if (job->options->action != JOB_RUN) return examine(job);
    if (!(job->instance = files_connect(&job->files, job->context, &job->script, &job->failure)) ||
        vplang_prepare(job->instance, &job->failure) != VPLANG_OK)
        return report_fault(job);
    text_add(&text, vplang_warnings(job->instance));
    report(job, &text);
    return execute(job);
}

JobStatus job_run(const JobOptions *options, const JobConsole *console) {
    Job *job = calloc(1, sizeof *job);
    if (!job) return console->report(console->context, "vpi: out of memory\n"), JOB_FAULT;
    job->options = options;
    job->console = console;
    JobStatus status = perform(job);
    vplang_instance_release(job->instance);
    files_close(&job->files);
    if (!profiler_close(job->profiler, &job->error) && status == JOB_DONE)
        console_note(job->console, job->error.message), status = JOB_FAULT;
    vplang_context_release(job->context);
    forget_failure(job);
    script_free(&job->script);
    free(job);
    return status;
}
