#include "rt/media/read/packets.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_REORDER = 64 }; // packets between where a frame is stored and where it is shown

struct PacketCache {
    pthread_mutex_t lock;
    bool scanned;
    PacketList list;
};

// Field pictures, hidden reference frames and placeholder packets would all upset the count.
static bool one_frame_a_packet(const VideoDecoder *decoder) {
    const AVCodecParameters *codec = decoder->stream->codecpar;
    const AVCodecDescriptor *kind = libav.avcodec_descriptor_get(codec->codec_id);
    if (codec->field_order != AV_FIELD_PROGRESSIVE && codec->field_order != AV_FIELD_UNKNOWN) return false;
    return kind &&
           ((kind->props & AV_CODEC_PROP_INTRA_ONLY) || ffmpeg_listed(kind->name, "h264,hevc,vp9,av1,ffv1"));
}

// Whether the decoder would leave this packet and its stamp as they are, after the one with `latest`.
static bool is_regular(const VideoDecoder *decoder, const AVPacket *packet, int64_t latest) {
    int64_t second = decoder->second, pts = packet->pts;
    if (!timeline_is_stamp(pts) || (packet->flags & AV_PKT_FLAG_CORRUPT) || !packet->size) return false;
    // A key frame that is shown before an earlier packet is a clock that restarts.
    if ((packet->flags & AV_PKT_FLAG_KEY) && pts < latest && latest > decoder->first_stamp) return false;
    return !decoder->may_jump || (pts > latest - second / 2 && pts < latest + 10 * second);
}

static bool add_mark(PacketList *list, int64_t *capacity, const AVPacket *packet) {
    if (list->count == *capacity) {
        *capacity = *capacity * 2 + 1024;
        PacketMark *grown = realloc(list->marks, (size_t)*capacity * sizeof *grown);
        if (!grown) return false;
        list->marks = grown;
    }
    list->marks[list->count++] = (PacketMark){packet->pts, packet->dts, packet->duration, packet->pos,
                                              packet->flags & AV_PKT_FLAG_KEY};
    return true;
}

// Marks the packets that are shown, in stored order, up to the first that cannot be trusted.
static void mark_packets(const VideoDecoder *decoder, MediaInput *scan, int64_t wanted, PacketList *list) {
    const AVStream *video = scan->format->streams[decoder->stream->index];
    ReadProgress progress = {0};
    AVPacket *packet = libav.av_packet_alloc();
    int64_t capacity = 0, latest = decoder->first_stamp;
    for (bool ok = packet != NULL; ok && list->count - MOST_REORDER < wanted; libav.av_packet_unref(packet)) {
        if ((progress.status = libav.av_read_frame(scan->format, packet)) < 0) break;
        if (packet->stream_index != video->index) continue;
        progress.end_position = packet->pos + packet->size;
        progress.last_dts = packet->dts;
        if (packet->flags & AV_PKT_FLAG_DISCARD) continue;
        ok = is_regular(decoder, packet, latest) && !scan->faults.midway;
        if (!ok || packet->pts < decoder->first_stamp) continue;
        ok = add_mark(list, &capacity, packet);
        latest = packet->pts;
    }
    libav.av_packet_free(&packet);
    list->whole = !input_ended_early(scan, video, progress) && !scan->faults.midway;
}

static int compare_marks(const void *a, const void *b) {
    return FFDIFFSIGN(((const PacketMark *)a)->pts, ((const PacketMark *)b)->pts);
}

static void order_marks(const VideoDecoder *decoder, PacketList *list) {
    if (list->count) qsort(list->marks, (size_t)list->count, sizeof *list->marks, compare_marks);
    int64_t trusted = list->count && list->marks[0].pts == decoder->first_stamp;
    while (trusted && trusted < list->count && list->marks[trusted].pts != list->marks[trusted - 1].pts)
        trusted++;
    list->whole &= trusted && trusted == list->count;
    // Packets that were not read may be shown before the last ones that were.
    if (!list->whole) list->count = FFMAX(trusted - MOST_REORDER, 0);
}

PacketList packets_scan(const VideoDecoder *decoder, int64_t wanted) {
    PacketList list = {0};
    if (decoder->input.is_pipe || decoder->untimed || !one_frame_a_packet(decoder)) return list;
    MediaInput scan = {0};
    Error ignored;
    if (input_reopen(&scan, decoder->input.path, decoder->stream->index, decoder->input.stop, &ignored)) {
        for (int i = 0; i < (int)scan.format->nb_streams; i++)
            if (i != decoder->stream->index) scan.format->streams[i]->discard = AVDISCARD_ALL;
        mark_packets(decoder, &scan, wanted, &list);
        order_marks(decoder, &list);
    }
    input_close(&scan);
    return list;
}

PacketCache *packet_cache_create(void) {
    PacketCache *cache = calloc(1, sizeof *cache);
    if (cache) pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void packet_cache_destroy(PacketCache *cache) {
    if (!cache) return;
    pthread_mutex_destroy(&cache->lock);
    free(cache->list.marks);
    free(cache);
}

PacketList packets_cached(PacketCache *cache, const VideoDecoder *decoder) {
    pthread_mutex_lock(&cache->lock);
    if (!cache->scanned) {
        PacketList list = packets_scan(decoder, INT64_MAX);
        // A reader that was closed midway must not leave half a list for the others.
        cache->scanned = !stop_requested(decoder->input.stop);
        if (cache->scanned)
            cache->list = list;
        else
            free(list.marks);
    }
    PacketList list = cache->list;
    pthread_mutex_unlock(&cache->lock);
    return list;
}
