#include "rt/media/join/join.h"

#include "rt/media/join/part.h"
#include "rt/media/write/clock.h"
#include "rt/media/write/video_sink.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    PartManifest manifest;
    int64_t end; // the manifest's, or the input's
} Part;

typedef struct {
    const JoinOptions *options;
    Part *parts;
    PartFile model; // the first that was named, which the others must be like
    PartFile file;  // the one that is being read

    char rate[32];
    Reader *reader;
    FrameIndex index;
    int64_t first, end; // of the frames that are joined
    // Both count from `first`.
    int64_t *frames; // the frame in each packet, in stored order
    int64_t *stamps; // when each frame is shown, on the output's clock; then the end
    int64_t delay;   // the most packets by which a frame is stored after its place

    WriterOptions writing;
    EncoderPlan plan;
    VideoSink *sink;
} Join;

static bool open_input(Join *join, Error *error) {
    const JoinOptions *options = join->options;
    AVRational fps = {join->model.manifest.fps.num, join->model.manifest.fps.den};
    snprintf(join->rate, sizeof join->rate, "%d/%d", fps.num, fps.den);
    ReaderOptions reading = {
        .threads = options->threads, .fps = fps.num ? join->rate : NULL, .stop = options->stop};
    if (!(join->reader = reader_open(options->input, &reading, error))) return false;
    const MediaSource *source = reader_source(join->reader);
    uint32_t hash = 0;
    if (!manifest_hash_input(&hash, source->path, source->files))
        return error_set(error, "%s: --join reads the input twice, so it must be a file", options->input);
    if (hash != join->model.manifest.input)
        return error_set(error, "%s: it was made from another input than %s", options->parts[0],
                         options->input);
    if (fps.num && source->is_video && av_cmp_q(fps, source->rate) != 0)
        return error_set(error, "%s: it was made with --fps; parts must keep the input's times",
                         options->parts[0]);
    return reader_index(options->input, &reading, &join->index, error);
}

static bool check_matches_model(const Join *join, const char *path, Error *error) {
    const PartManifest *manifest = &join->file.manifest, *model = &join->model.manifest;
    const char *other = join->options->parts[0], *difference = part_difference(&join->file, &join->model);
    if (manifest->input != model->input)
        return error_set(error, "%s: it was made from another input than %s", path, join->options->input);
    if (difference)
        return error_set(error, "%s: it differs from %s in its %s; make all parts with the same options",
                         path, other, difference);
    if (manifest->fps.num != model->fps.num || manifest->fps.den != model->fps.den)
        return error_set(error, "%s: it was made with another --fps than %s", path, other);
    return manifest->first < join->index.count ||
           error_set(error, "%s: it starts at frame %" PRId64 ", and %s has only %" PRId64, path,
                     manifest->first, join->options->input, join->index.count);
}

static bool read_manifests(Join *join, Error *error) {
    const JoinOptions *options = join->options;
    const Part *shard = NULL;
    for (int k = 0; k < options->part_count; k++) {
        const char *path = options->parts[k];
        part_close(&join->file);
        if (!part_open(&join->file, path, options->stop, error) || !check_matches_model(join, path, error))
            return false;
        Part *part = &join->parts[k];
        *part = (Part){path, join->file.manifest, FFMIN(join->file.manifest.end, join->index.count)};
        // Ranges that were picked by hand may each have a script of their own.
        if (!part->manifest.shard) continue;
        if (shard && shard->manifest.job != part->manifest.job)
            return error_set(error, "%s: it was made by another script, or with other settings, than %s",
                             path, shard->path);
        shard = part;
    }
    return true;
}

static int compare_parts(const void *a, const void *b) {
    return FFDIFFSIGN(((const Part *)a)->manifest.first, ((const Part *)b)->manifest.first);
}

static void choose_range(Join *join) {
    const JoinOptions *options = join->options;
    join->first = options->first_frame, join->end = options->end_frame;
    if (join->first == 0 && join->end == INT64_MAX) {
        join->first = INT64_MAX, join->end = 0;
        for (int k = 0; k < options->part_count; k++) {
            join->first = FFMIN(join->first, join->parts[k].manifest.whole_first);
            join->end = FFMAX(join->end, join->parts[k].manifest.whole_end);
        }
    }
    join->end = FFMIN(join->end, join->index.count);
}

// Of the frames that should come before the part at `place`, which may be one past the last.
static bool report_gap(const Join *join, int place, Error *error) {
    const Part *before = place > 0 ? &join->parts[place - 1] : NULL;
    const Part *after = place < join->options->part_count ? &join->parts[place] : NULL;
    const Part *near = &join->parts[FFMAX(place - 1, 0)];
    int64_t count = near->manifest.shard_count;
    int64_t low = before ? before->manifest.shard + 1 : 1, high = after ? after->manifest.shard - 1 : count;
    char which[96] = "";
    if (count && (!after || after->manifest.shard_count == count) && low <= high)
        snprintf(which, sizeof which,
                 low == high ? " (part %" PRId64 " of %" PRId64 ")" : " (parts %" PRId64 " to %" PRId64 ")",
                 low, low == high ? count : high);
    return error_set(error, "--join: frames %" PRId64 ":%" PRId64 "%s are missing, %s %s%s",
                     before ? before->end : join->first, after ? after->manifest.first : join->end, which,
                     before ? "after" : "before", near->path,
                     count || (before && after) ? "" : "; to join less than the whole, give --frames A:B");
}

static bool check_order(Join *join, Error *error) {
    qsort(join->parts, (size_t)join->options->part_count, sizeof *join->parts, compare_parts);
    choose_range(join);
    const Part *before = NULL;
    int64_t next = join->first;
    for (int k = 0; k < join->options->part_count; k++) {
        const Part *part = &join->parts[k];
        int64_t first = part->manifest.first;
        if (first < join->first || part->end > join->end)
            return error_set(error,
                             "%s: it holds frames %" PRId64 ":%" PRId64 ", which do not lie within --frames",
                             part->path, first, part->end);
        if (before && first < next)
            return error_set(error, "%s: it repeats frames %" PRId64 ":%" PRId64 " of %s", part->path, first,
                             FFMIN(next, part->end), before->path);
        if (first > next) return report_gap(join, k, error);
        before = part;
        next = part->end;
    }
    return next == join->end || report_gap(join, join->options->part_count, error);
}

static bool report_change(const Part *part, Error *error) {
    return error_set(error, "%s: it changed while it was being read", part->path);
}

static bool reopen(Join *join, const Part *part, Error *error) {
    part_close(&join->file);
    if (!part_open(&join->file, part->path, join->options->stop, error)) return false;
    return join->file.manifest.first == part->manifest.first || report_change(part, error);
}

static bool verify_parts(Join *join, Error *error) {
    int64_t count = join->end - join->first;
    join->frames = calloc((size_t)count + 1, sizeof *join->frames);
    join->stamps = calloc((size_t)count + 1, sizeof *join->stamps);
    if (!join->frames || !join->stamps) return media_no_memory(error);
    for (int k = 0; k < join->options->part_count; k++) {
        const Part *part = &join->parts[k];
        int64_t *frames = join->frames + (part->manifest.first - join->first);
        if (!reopen(join, part, error) || !part_verify(&join->file, &join->index, part->end, frames, error))
            return false;
    }
    for (int64_t i = 0; i < count; i++) {
        join->frames[i] -= join->first;
        join->delay = FFMAX(join->delay, i - join->frames[i]);
    }
    return true;
}

static int64_t input_stamp(const Join *join, int64_t frame) {
    const MediaSource *source = reader_source(join->reader);
    return source->first_stamp +
           llround(join->index.seconds[frame] * source->time_base.den / source->time_base.num);
}

// The frames get the times that a writer would give them in one run.
static bool place_frames(Join *join, int64_t origin, Error *error) {
    for (int64_t n = join->first; n < join->end; n++) {
        int64_t stamp = input_stamp(join, n), *placed = &join->stamps[n - join->first];
        FrameTime time = {n, join->index.seconds[n], stamp - origin, input_stamp(join, n + 1) - stamp};
        if (!video_sink_place(join->sink, time, &placed[0], &placed[1]))
            return error_set(error, "%s: its rate has no room for frame %" PRId64, join->plan.name, n);
    }
    return true;
}

static bool open_output(Join *join, Error *error) {
    const JoinOptions *options = join->options;
    const MediaSource *source = reader_source(join->reader);
    const char *name = strcmp(options->output, "-") == 0 ? "standard output" : options->output;
    const OutputFormat *format = formats_choose(options->output, options->format, true, error);
    if (!format) return false;
    if (!format->muxer || !ffmpeg_listed(format->muxer, "mp4,mov,matroska,webm,nut,mpegts"))
        return error_set(error, "%s: --join writes .mp4, .mov, .mkv, .webm, .nut or .ts", name);
    const AVCodecParameters *codec = join->model.stream->codecpar;
    join->writing = (WriterOptions){.follow = join->reader,
                                    .trimmed = join->first > 0 || join->end < join->index.count,
                                    .stop = options->stop,
                                    .notes = options->notes};
    join->plan = (EncoderPlan){.name = name,
                               .options = &join->writing,
                               .source = source,
                               .format = format,
                               .codec_id = codec->codec_id,
                               .stored = codec->format};
    AVRational rate = source->rate;
    if (!clock_choose_rate(&join->plan, &rate, error) ||
        !(join->sink = video_sink_open(options->output, &join->plan, rate, source->time_base, error)))
        return false;
    int64_t origin = input_stamp(join, join->first);
    return video_sink_choose_origin(join->sink, &origin, source->time_base, error) &&
           video_sink_start_copy(join->sink, join->model.stream, join->index.seconds[join->first], error) &&
           place_frames(join, origin, error);
}

// A packet is decoded when the frame `delay` places before its own place is shown, as an encoder has it.
static void time_packet(const Join *join, int64_t place, AVPacket *packet) {
    const int64_t *stamps = join->stamps;
    int64_t frame = join->frames[place], decoded = place - join->delay;
    packet->pts = stamps[frame];
    packet->duration = stamps[frame + 1] - stamps[frame];
    packet->dts = decoded >= 0 ? stamps[decoded] : stamps[0] + decoded * (stamps[1] - stamps[0]);
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    packet->pos = -1;
}

static bool copy_part(Join *join, const Part *part, AVPacket *packet, Error *error) {
    const JoinOptions *options = join->options;
    if (!reopen(join, part, error)) return false;
    for (int64_t place = part->manifest.first - join->first; place < part->end - join->first; place++) {
        if (!part_read(&join->file, packet)) return report_change(part, error);
        time_packet(join, place, packet);
        if (!video_sink_copy(join->sink, packet, error)) return false;
        options->progress(options->context, place + 1, join->end - join->first);
    }
    return true;
}

static bool copy_parts(Join *join, Error *error) {
    AVPacket *packet = libav.av_packet_alloc();
    if (!packet) return media_no_memory(error);
    bool ok = true;
    for (int k = 0; ok && k < join->options->part_count; k++)
        ok = copy_part(join, &join->parts[k], packet, error);
    libav.av_packet_free(&packet);
    return ok && video_sink_finish(join->sink, join->writing.trimmed, error);
}

bool join_parts(const JoinOptions *options, Error *error) {
    Join join = {.options = options, .parts = calloc((size_t)options->part_count, sizeof(Part))};
    if (!join.parts) return media_no_memory(error);
    bool ok = part_open(&join.model, options->parts[0], options->stop, error) && open_input(&join, error) &&
              read_manifests(&join, error) && check_order(&join, error) && verify_parts(&join, error) &&
              open_output(&join, error) && copy_parts(&join, error);
    Error ignored;
    if (join.sink) ok &= video_sink_close(join.sink, ok ? WRITE_WHOLE : WRITE_DISCARD, ok ? error : &ignored);
    reader_close(join.reader);
    part_close(&join.file);
    part_close(&join.model);
    free(join.index.seconds), free(join.index.key);
    free(join.parts), free(join.frames), free(join.stamps);
    return ok;
}
