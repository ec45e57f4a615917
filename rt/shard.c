#include "rt/shard.h"

#include <inttypes.h>

const Var *shard_carried(const Program *program) {
    EACH_NESTED (instr, program->top)
        for (int k = 0; instr->op == OP_FRAMES && k < instr->loop->carried.count; k++)
            if (!instr->loop->carried.items[k]->history) return instr->loop->carried.items[k];
    return NULL;
}

static bool count_frames(const char *path, const Engine *engine, int64_t *count, Error *error) {
    Reader *reader = reader_open(
        path, &(ReaderOptions){.threads = pool_threads(engine->pool), .stop = engine->stop}, error);
    Picture *picture = NULL;
    ReadStatus status = READ_FAILED;
    for (*count = 0; reader && (status = reader_next(reader, &picture, error)) == READ_PICTURE; ++*count)
        picture_release(picture);
    reader_close(reader);
    return status != READ_FAILED;
}

static bool find_length(const JobOptions *options, const Files *files, const Run *run, int64_t *length,
                        Error *error) {
    for (int k = 0; k < files->input_count; k++) {
        const ReaderInfo *info = inlet_info(files->inputs[k]);
        if (!info || info->still) continue;
        if (info->once)
            return error_set(error, "--shard: %s is a pipe, so its length is unknown", options->files[k]);
        return (*length = info->frames) || count_frames(options->files[k], run->engine, length, error);
    }
    EACH_NESTED (instr, run->program->top) {
        if (instr->op != OP_BLANK) continue;
        *length = instr->args[2]->op == OP_CONST ? instr->args[2]->imm.i : options->end_frame;
        return *length < INT64_MAX ||
               error_set(error,
                         "--shard: the stream's length is unknown until it runs; give it with --frames 0:N");
    }
    return error_set(error, "--shard: there are no frames to share out, since no input is a video");
}

// The length may be an estimate. Every part makes the same one, and the last part has no end of its own, so
// together they hold each frame once.
bool shard_select(const JobOptions *options, const Files *files, Run *run, Error *error) {
    const Var *carried = shard_carried(run->program);
    int64_t length = 0, count = options->shard_count, first = options->first_frame;
    if (run->program->look_back == INT64_MAX)
        return error_set(error,
                         "--shard: the script cannot be split, since '@last' makes each frame depend on all "
                         "earlier ones; <dx,dy,-k>p looks back a fixed number");
    if (carried)
        return error_set(
            error,
            "--shard: the script cannot be split, since '%s' carries from frame to frame, and so "
            "depends on all earlier frames",
            carried->name);
    if (!find_length(options, files, run, &length, error)) return false;
    int64_t frames = (length < options->end_frame ? length : options->end_frame) - first;
    if (frames < count)
        return error_set(error, "--shard: %" PRId64 " frames are too few for %" PRId64 " parts",
                         frames > 0 ? frames : 0, count);
    int64_t size = frames / count, larger = frames % count, before = options->shard - 1;
    run->first_frame = first + before * size + (before < larger ? before : larger);
    if (run->program->look_back == LOOK_BACK_UNKNOWN && run->first_frame > 0)
        notes_say(&run->engine->notes,
                  "--shard: this part computes all earlier frames too, since a block that looks back may be "
                  "skipped on some");
    if (options->shard < count) run->end_frame = run->first_frame + size + (before < larger);
    return true;
}
