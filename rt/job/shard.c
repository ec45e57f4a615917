#include "rt/job/shard.h"

#include "rt/frame_range.h"

#include <math.h>
#include <stdlib.h>

// In a prepared program, a variable that passes from frame to frame without end, or NULL.
static const Var *find_carried(const Program *program) {
    EACH_NESTED (instr, program->top)
        for (int k = 0; instr->op == OP_FRAMES && k < instr->loop->carried.count; k++)
            if (!instr->loop->carried.items[k]->history) return instr->loop->carried.items[k];
    return NULL;
}

static bool has_times(const RunOptions *run) {
    return !isnan(run->from_seconds) || !isnan(run->to_seconds);
}

static int64_t frames_before(const FrameIndex *index, double fps, double seconds) {
    int64_t count = 0;
    while (count < index->count && index_seconds(index, fps, count) < earliest_seconds(seconds)) count++;
    return count;
}

// These two also turn the run's times into frames, which can be shared out. A part's manifest needs them
// before the run, when there is no stream yet for selection_narrow to search.
static bool measure_input(const JobOptions *options, vplang_instance *instance, const char *path, double fps,
                          int64_t *length, Error *error) {
    RunOptions *run = instance_run_options(instance);
    ReaderOptions reading = {.threads = engine_threads(instance_engine(instance)),
                             .fps = options->encoder.fps,
                             .stop = options->stop};
    FrameIndex index;
    if (!reader_index(path, &reading, &index, error)) return false;
    *length = index.count;
    if (!isnan(run->from_seconds)) run->first_frame = frames_before(&index, fps, run->from_seconds);
    if (!isnan(run->to_seconds)) run->end_frame = frames_before(&index, fps, run->to_seconds);
    free(index.seconds), free(index.key);
    return true;
}

static int64_t even_frames_before(double seconds, double fps) {
    seconds = earliest_seconds(seconds);
    int64_t count = (int64_t)fmin(fmax(ceil(seconds * fps), 0), INT32_MAX);
    return count - (count > 0 && (double)(count - 1) / fps >= seconds);
}

static bool measure_blank(const Instr *blank, RunOptions *run, int64_t *length, Error *error) {
    if (has_times(run)) {
        const Instr *rate = blank->args[3];
        if (rate->op != OP_CONST || !(rate->imm.f > 0))
            return error_set(error, "--shard: the stream's rate is unknown until it runs; use --frames in "
                                    "place of --from and --to");
        if (!isnan(run->from_seconds)) run->first_frame = even_frames_before(run->from_seconds, rate->imm.f);
        if (!isnan(run->to_seconds)) run->end_frame = even_frames_before(run->to_seconds, rate->imm.f);
    }
    *length = blank->args[2]->op == OP_CONST ? blank->args[2]->imm.i : run->end_frame;
    return *length < INT64_MAX ||
           error_set(error,
                     "--shard: the stream's length is unknown until it runs; give it with --frames 0:N");
}

static bool find_length(const JobOptions *options, const Files *files, vplang_instance *instance,
                        int64_t *length, Error *error) {
    RunOptions *run = instance_run_options(instance);
    int clip = files_first_clip(files);
    if (clip >= 0) {
        const ReaderInfo *info = file_source_info(files->inputs[clip]);
        if (info->once)
            return error_set(error, "--shard: %s is a pipe, so its length is unknown", options->files[clip]);
        *length = info->frames;
        return (*length && !has_times(run)) ||
               measure_input(options, instance, options->files[clip], info->fps, length, error);
    }
    EACH_NESTED (instr, instance_program(instance)->top)
        if (instr->op == OP_BLANK) return measure_blank(instr, run, length, error);
    return error_set(error, "--shard: there are no frames to share out, since no input is a video");
}

// The length may be an estimate. Every part makes the same one, and the last part has no end of its own, so
// together they hold each frame once.
bool shard_select(const JobOptions *options, const Files *files, vplang_instance *instance,
                  PartManifest *part, Error *error) {
    const Program *program = instance_program(instance);
    const Notes *notes = &instance_engine(instance)->notes;
    RunOptions *run = instance_run_options(instance);
    const Var *carried = find_carried(program);
    int64_t length = 0;
    if (program->look_back == INT64_MAX && !carried)
        return error_set(error,
                         "--shard: the script cannot be split, since '@last' makes each frame depend on all "
                         "earlier ones; <dx,dy,-k>p looks back a fixed number");
    if (carried)
        return error_set(
            error,
            "--shard: the script cannot be split, since '%s' carries from frame to frame, and so "
            "depends on all earlier frames",
            carried->name);
    if (program->retimes) {
        notes_say(notes, "--shard: the script changes the timeline, so --join cannot take its parts");
        run->shard = options->shard, run->shard_count = options->shard_count;
        return true;
    }
    if (!find_length(options, files, instance, &length, error)) return false;
    run->from_seconds = run->to_seconds = NAN;
    part->whole_first = run->first_frame, part->whole_end = run->end_frame;
    int64_t end = length < run->end_frame ? length : run->end_frame;
    if (!frame_range_shard(&run->first_frame, &end, options->shard, options->shard_count, error))
        return false;
    if (program->look_back == LOOK_BACK_UNKNOWN && run->first_frame > 0)
        notes_say(notes,
                  "--shard: this part computes all earlier frames too, since a block that looks back may be "
                  "skipped on some");
    if (options->shard < options->shard_count) run->end_frame = end;
    return true;
}

static uint32_t hash_job(const JobOptions *options, const Script *script) {
    uint32_t hash = options->floats;
    if (options->script) manifest_hash_file(&hash, options->script);
    const char *path = NULL;
    for (int k = 0; (path = namespace_import_path(script->space, k)); k++) manifest_hash_file(&hash, path);
    manifest_hash_text(&hash, options->pixel_body ? options->pixel_body : "");
    manifest_hash_text(&hash, options->planes ? options->planes : "");
    // A sum, since their order does not matter.
    for (int k = 0; k < options->setting_count; k++) {
        uint32_t setting = 0;
        manifest_hash_text(&setting, options->settings[k]);
        hash += setting;
    }
    return hash;
}

bool shard_manifest(const JobOptions *options, const Script *script, const RunOptions *run,
                    PartManifest *part) {
    part->shard = options->shard, part->shard_count = options->shard_count;
    part->first = run->first_frame, part->end = run->end_frame;
    if (options->shard_count)
        part->job = hash_job(options, script);
    else
        part->whole_first = 0, part->whole_end = INT64_MAX;
    if (options->encoder.fps && !manifest_set_rate(part, options->encoder.fps)) return false;
    return options->shard_count || run->first_frame > 0 || run->end_frame < INT64_MAX;
}
