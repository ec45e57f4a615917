#include "rt/media/tracks/cues.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t ticks(double seconds) {
    return llround(seconds / av_q2d(CUES_TIME_BASE));
}

static bool add_cue(Cues *cues, const AVPacket *packet, int track, double start, double end) {
    AVPacket *cue = libav.av_packet_alloc();
    if (!cue || libav.av_packet_ref(cue, packet) < 0 ||
        av_dynarray_add_nofree((void *)&cues->packets, &cues->count, cue) < 0) {
        libav.av_packet_free(&cue);
        return false;
    }
    cue->stream_index = track;
    cue->pts = cue->dts = ticks(start);
    cue->duration = ticks(end) - cue->pts;
    cue->pos = cues->count; // keeps the order of those that start together
    return true;
}

static bool place_cue(Cues *cues, const Stretches *stretches, int file, const TrackInput *input,
                      const AVPacket *packet, int track) {
    int stream = packet->stream_index;
    // MP4 fills the pauses with empty cues, and its muxer makes them again.
    if (input->input.format->streams[stream]->codecpar->codec_id == AV_CODEC_ID_MOV_TEXT && packet->size <= 2)
        return true;
    double from = track_input_seconds(input, stream, packet->pts);
    double to = track_input_seconds(input, stream, av_sat_add64(packet->pts, FFMAX(packet->duration, 0)));
    for (int i = 0; to >= from && i < stretches->count; i++) {
        double start = from, end = to;
        if (stretches->list[i].file == file && stretch_place(&stretches->list[i], &start, &end) &&
            !add_cue(cues, packet, track, start, end))
            return false;
    }
    return true;
}

bool cues_add(Cues *cues, const Stretches *stretches, int file, TrackPlace place, const int *tracks,
              int count, const atomic_int *stop, Error *error) {
    TrackInput input = {0};
    AVPacket *packet = libav.av_packet_alloc();
    if (!packet) return media_no_memory(error);
    place.stream = TRACK_SUBTITLES;
    bool ok = track_input_open(&input, place, (StopFlags){.user = stop}, error);
    while (ok && track_input_next(&input, packet))
        if (packet->stream_index < count && tracks[packet->stream_index] >= 0)
            ok = place_cue(cues, stretches, file, &input, packet, tracks[packet->stream_index]) ||
                 media_no_memory(error);
    if (ok && stop_requested(input.input.stop)) ok = error_set(error, "%s: interrupted", place.path);
    libav.av_packet_free(&packet);
    track_input_close(&input);
    return ok;
}

static int compare_cues(const void *left, const void *right) {
    const AVPacket *a = *(AVPacket *const *)left, *b = *(AVPacket *const *)right;
    return a->pts != b->pts ? FFDIFFSIGN(a->pts, b->pts) : FFDIFFSIGN(a->pos, b->pos);
}

void cues_sort(Cues *cues) {
    if (cues->count) qsort((void *)cues->packets, (size_t)cues->count, sizeof(AVPacket *), compare_cues);
}

double cues_time(const Cues *cues) {
    return cues->taken < cues->count ? (double)cues->packets[cues->taken]->pts * av_q2d(CUES_TIME_BASE)
                                     : INFINITY;
}

bool cues_take(Cues *cues, const AVFormatContext *edited, AVPacket *packet) {
    AVPacket *cue = cues->packets[cues->taken++];
    const uint8_t *rest = memchr(cue->data, ',', (size_t)cue->size);
    if (edited->streams[cue->stream_index]->codecpar->codec_id != AV_CODEC_ID_ASS || !rest) {
        libav.av_packet_move_ref(packet, cue);
        return true;
    }
    // An ASS event starts with its number, and players show each number once.
    char number[16];
    int length = snprintf(number, sizeof number, "%d", cues->taken - 1),
        size = cue->size - (int)(rest - cue->data);
    if (libav.av_new_packet(packet, length + size) < 0) return false;
    memcpy(packet->data, number, (size_t)length);
    memcpy(packet->data + length, rest, (size_t)size);
    packet->stream_index = cue->stream_index;
    packet->pts = packet->dts = cue->pts;
    packet->duration = cue->duration;
    packet->flags = cue->flags;
    return true;
}

void cues_free(Cues *cues) {
    for (int i = 0; i < cues->count; i++) libav.av_packet_free(&cues->packets[i]);
    av_free((void *)cues->packets);
    *cues = (Cues){0};
}

static bool add_chapter(AVFormatContext *to, const AVChapter *like, double start, double end) {
    AVChapter *chapter = av_mallocz(sizeof *chapter);
    if (!chapter || av_dynarray_add_nofree((void *)&to->chapters, (int *)&to->nb_chapters, chapter) < 0) {
        av_free(chapter);
        return false;
    }
    *chapter = (AVChapter){
        .id = to->nb_chapters, .time_base = CUES_TIME_BASE, .start = ticks(start), .end = ticks(end)};
    return av_dict_copy(&chapter->metadata, like->metadata, 0) >= 0;
}

bool cues_add_chapters(AVFormatContext *to, const Stretches *stretches, int file, const AVFormatContext *from,
                       double first) {
    for (int i = 0; i < stretches->count; i++)
        for (unsigned c = 0; stretches->list[i].file == file && c < from->nb_chapters; c++) {
            const AVChapter *chapter = from->chapters[c];
            double start = (double)chapter->start * av_q2d(chapter->time_base) - first;
            double end = fmax((double)chapter->end * av_q2d(chapter->time_base) - first, start);
            if (stretch_place(&stretches->list[i], &start, &end) && !add_chapter(to, chapter, start, end))
                return false;
        }
    return true;
}

static int compare_chapters(const void *left, const void *right) {
    const AVChapter *a = *(AVChapter *const *)left, *b = *(AVChapter *const *)right;
    return a->start != b->start ? FFDIFFSIGN(a->start, b->start) : FFDIFFSIGN(a->id, b->id);
}

void cues_sort_chapters(AVFormatContext *format) {
    AVChapter **chapters = format->chapters;
    if (chapters) qsort((void *)chapters, format->nb_chapters, sizeof(AVChapter *), compare_chapters);
    for (unsigned i = 0; chapters && i < format->nb_chapters; i++) {
        chapters[i]->id = i + 1;
        if (i > 0) chapters[i - 1]->end = FFMIN(chapters[i - 1]->end, chapters[i]->start);
    }
}
