#include "rt/media/tracks/sound_filter.h"

#include "rt/library.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1024, MOST_CHANNELS = 64 };

#define AVFILTER_FUNCTIONS(X)    \
    X(av_buffersink_get_frame)   \
    X(av_buffersrc_add_frame)    \
    X(avfilter_graph_alloc)      \
    X(avfilter_graph_config)     \
    X(avfilter_graph_free)       \
    X(avfilter_graph_get_filter) \
    X(avfilter_graph_parse_ptr)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    AVFILTER_FUNCTIONS(DECLARE)
#undef DECLARE
} Avfilter;

static Avfilter avfilter;

struct SoundFilter {
    SoundSource input;
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    AVFrame *frame;
    int used; // of the frame's samples
    int64_t samples_read;
    bool ended;
};

static bool load(const char *path, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {#name, offsetof(Avfilter, name)},
        AVFILTER_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "FFmpeg's filter library",
                              .soname = "libavfilter.so." AV_STRINGIFY(LIBAVFILTER_VERSION_MAJOR),
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &avfilter};
    return library_load(&library, path, error);
}

static bool check(const SoundFilter *filter, int status, Error *error) {
    return status >= 0 || ffmpeg_fail(error, filter->input.path, "cannot filter its sound", status);
}

// The sink wants the channels to have positions. Which ones is all the same.
static uint64_t positions(const SoundFilter *filter) {
    return UINT64_MAX >> (MOST_CHANNELS - filter->input.channels);
}

static int build_graph(SoundFilter *filter, const char *filters) {
    filter->frame = av_frame_alloc();
    filter->graph = avfilter.avfilter_graph_alloc();
    if (!filter->frame || !filter->graph) return AVERROR(ENOMEM);
    filter->graph->nb_threads = 1;
    int rate = filter->input.rate;
    char *text =
        av_asprintf("abuffer@in=time_base=1/%d:sample_rate=%d:sample_fmt=flt:channel_layout=0x%" PRIx64 ",%s,"
                    "abuffersink@out",
                    rate, rate, positions(filter), filters);
    int status =
        text ? avfilter.avfilter_graph_parse_ptr(filter->graph, text, NULL, NULL, NULL) : AVERROR(ENOMEM);
    av_free(text);
    if (status < 0) return status;
    filter->source = avfilter.avfilter_graph_get_filter(filter->graph, "abuffer@in");
    filter->sink = avfilter.avfilter_graph_get_filter(filter->graph, "abuffersink@out");
    return filter->source && filter->sink ? avfilter.avfilter_graph_config(filter->graph, NULL)
                                          : AVERROR_FILTER_NOT_FOUND;
}

SoundFilter *sound_filter_open(const char *filters, SoundSource input, Error *error) {
    if (input.channels > MOST_CHANNELS) {
        error_set(error, "%s: cannot filter its sound: it has %d channels, and the most is %d", input.path,
                  input.channels, MOST_CHANNELS);
        return NULL;
    }
    if (!load(input.path, error)) return NULL;
    SoundFilter *filter = calloc(1, sizeof *filter);
    if (!filter) {
        media_no_memory(error);
        return NULL;
    }
    filter->input = input;
    ffmpeg_listen();
    if (check(filter, build_graph(filter, filters), error)) return filter;
    sound_filter_close(filter);
    return NULL;
}

static bool feed(SoundFilter *filter, Error *error) {
    const SoundSource *input = &filter->input;
    AVFrame *frame = filter->frame;
    if (filter->samples_read >= input->length)
        return check(filter, avfilter.av_buffersrc_add_frame(filter->source, NULL), error);
    frame->format = AV_SAMPLE_FMT_FLT;
    frame->sample_rate = input->rate;
    av_channel_layout_from_mask(&frame->ch_layout, positions(filter));
    frame->nb_samples = (int)FFMIN(input->length - filter->samples_read, BLOCK);
    frame->pts = filter->samples_read;
    filter->samples_read += frame->nb_samples;
    return check(filter, av_frame_get_buffer(frame, 0), error) &&
           input->read(input->context, (float *)(void *)frame->data[0], frame->nb_samples, error) &&
           check(filter, avfilter.av_buffersrc_add_frame(filter->source, frame), error);
}

static bool advance(SoundFilter *filter, Error *error) {
    av_frame_unref(filter->frame);
    filter->used = 0;
    int status = avfilter.av_buffersink_get_frame(filter->sink, filter->frame);
    if (status == AVERROR(EAGAIN)) return feed(filter, error);
    filter->ended = status == AVERROR_EOF;
    return filter->ended || check(filter, status, error);
}

bool sound_filter_read(SoundFilter *filter, float *samples, int count, Error *error) {
    size_t channels = (size_t)filter->input.channels, size = channels * sizeof *samples;
    while (count > 0 && !filter->ended) {
        int run = FFMIN(count, filter->frame->nb_samples - filter->used);
        if (run == 0) {
            if (!advance(filter, error)) return false;
            continue;
        }
        memcpy(samples, filter->frame->data[0] + (size_t)filter->used * size, (size_t)run * size);
        samples += (size_t)run * channels;
        count -= run;
        filter->used += run;
    }
    memset(samples, 0, (size_t)count * size);
    return true;
}

void sound_filter_close(SoundFilter *filter) {
    if (!filter) return;
    avfilter.avfilter_graph_free(&filter->graph);
    av_frame_free(&filter->frame);
    free(filter);
}
