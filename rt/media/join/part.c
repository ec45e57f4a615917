#include "rt/media/join/part.h"

#include "rt/media/props.h"
#include "rt/media/read/timeline.h"

#include <inttypes.h>
#include <libavutil/intreadwrite.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Seconds. The input and the part may each have rounded a time, and the first one, to milliseconds.
static const double ROUNDING = 0.0025;

typedef struct {
    int64_t pts, place;
} StoredPacket;

bool part_open(PartFile *file, const char *path, const atomic_int *stop, Error *error) {
    MediaInput *input = &file->input;
    if (!input_open(input, path, (StopFlags){stop, NULL}, error)) return false;
    if (input->is_pipe)
        return error_set(error, "%s: a part must be a file, since it is read twice", input->name);
    if (!input_demux(input, error)) return false;
    for (unsigned i = 0; i < input->format->nb_streams; i++) {
        AVStream *stream = input->format->streams[i];
        if (!file->stream && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
            manifest_read(stream, &file->manifest))
            file->stream = stream;
        else
            stream->discard = AVDISCARD_ALL;
    }
    if (!file->stream)
        return error_set(
            error,
            "%s: it does not say which frames it holds; a part must be a .mkv, .mp4, .mov, .webm or "
            ".nut file that this version made from an input file with --shard or --frames",
            path);
    if (input_format_is(input, "nut")) props_colours_from_metadata(file->stream);
    return true;
}

bool part_read(PartFile *file, AVPacket *packet) {
    do {
        libav.av_packet_unref(packet);
        ffmpeg_listen();
        file->status = libav.av_read_frame(file->input.format, packet);
    } while (file->status >= 0 && packet->stream_index != file->stream->index);
    if (file->status >= 0 && ((packet->flags & AV_PKT_FLAG_CORRUPT) || !timeline_is_stamp(packet->pts)))
        file->status = AVERROR_INVALIDDATA;
    return file->status >= 0;
}

static bool list_packets(PartFile *file, StoredPacket *packets, int64_t wanted, Error *error) {
    AVPacket *packet = libav.av_packet_alloc();
    if (!packet) return media_no_memory(error);
    int64_t count = 0;
    bool starts_on_key = false;
    for (; part_read(file, packet); count++) {
        if (count == 0) starts_on_key = packet->flags & AV_PKT_FLAG_KEY;
        if (count < wanted) packets[count] = (StoredPacket){packet->pts, count};
    }
    libav.av_packet_free(&packet);
    const MediaInput *input = &file->input;
    if (count != wanted)
        return error_set(
            error, "%s: %s: it holds %" PRId64 " frames, and frames %" PRId64 ":%" PRId64 " are %" PRId64,
            input->name, count < wanted ? "cut short, or its script drops frames" : "its script adds frames",
            count, file->manifest.first, file->manifest.first + wanted, wanted);
    if (file->status != AVERROR_EOF || input->faults.midway || input->faults.at_end || !starts_on_key)
        return error_set(error, "%s: it is damaged or cut short; make it again", input->name);
    return true;
}

static int compare_stored(const void *a, const void *b) {
    return FFDIFFSIGN(((const StoredPacket *)a)->pts, ((const StoredPacket *)b)->pts);
}

bool part_verify(PartFile *file, const FrameIndex *index, int64_t end, int64_t *frames, Error *error) {
    int64_t first = file->manifest.first, count = end - first;
    StoredPacket *packets = calloc((size_t)count, sizeof *packets);
    if (!packets) return media_no_memory(error);
    bool ok = list_packets(file, packets, count, error);
    if (ok) qsort(packets, (size_t)count, sizeof *packets, compare_stored);
    double tick = av_q2d(file->stream->time_base);
    for (int64_t i = 0; ok && i < count; i++) {
        double found = (double)(packets[i].pts - packets[0].pts) * tick;
        double due = index->seconds[first + i] - index->seconds[first];
        frames[packets[i].place] = first + i;
        if (fabs(found - due) > ROUNDING + tick / 2)
            ok = error_set(error,
                           "%s: frame %" PRId64
                           " comes %.3f seconds into it, and %.3f by the input; parts must "
                           "keep the input's times",
                           file->input.name, first + i, found, due);
    }
    free(packets);
    return ok;
}

// x265 ends an hvcC record with a remark that lists its threads and the processor, which decoders ignore.
static int setup_size(const AVCodecParameters *codec) {
    enum { HVCC_ARRAYS = 22, NAL_TYPE = 0x3f, NAL_SEI = 39 };
    const uint8_t *bytes = codec->extradata;
    int size = codec->extradata_size, at = HVCC_ARRAYS + 1;
    if (codec->codec_id != AV_CODEC_ID_HEVC || size < at || bytes[0] != 1) return size;
    while (at + 3 <= size && (bytes[at] & NAL_TYPE) != NAL_SEI) {
        int units = AV_RB16(bytes + at + 1);
        for (at += 3; units > 0 && at + 2 <= size; units--) at += 2 + AV_RB16(bytes + at);
    }
    return FFMIN(at, size);
}

const char *part_difference(const PartFile *one, const PartFile *other) {
    const AVCodecParameters *a = one->stream->codecpar, *b = other->stream->codecpar;
    if (one->input.format->iformat != other->input.format->iformat) return "kind of file";
    if (a->codec_id != b->codec_id) return "codec";
    if (a->width != b->width || a->height != b->height) return "size";
    if (a->format != b->format) return "pixel format";
    if (a->color_space != b->color_space || a->color_range != b->color_range ||
        a->color_trc != b->color_trc || a->color_primaries != b->color_primaries)
        return "colour tags";
    int size = setup_size(a);
    if (a->codec_tag != b->codec_tag || size != setup_size(b) ||
        (size && memcmp(a->extradata, b->extradata, (size_t)size) != 0))
        return "codec settings";
    return NULL;
}

void part_close(PartFile *file) {
    input_close(&file->input);
    *file = (PartFile){0};
}
