// When each frame of an input is shown: from its headers or its packets where they tell, else by decoding it.
#include "rt/media/read/packets.h"
#include "rt/media/read/source.h"

#include <stdlib.h>

static bool allocate(FrameIndex *index, int64_t count, Error *error) {
    index->count = count;
    index->seconds = calloc((size_t)count + 1, sizeof *index->seconds);
    index->key = calloc((size_t)count + 1, sizeof *index->key);
    return (index->seconds && index->key) || media_no_memory(error);
}

static bool index_images(const Reader *reader, FrameIndex *index, Error *error) {
    if (!allocate(index, reader_info(reader)->frames, error)) return false;
    for (int64_t i = 0; i <= index->count; i++) {
        index->seconds[i] = ticks_to_seconds(i, reader_source(reader)->time_base);
        index->key[i] = true;
    }
    return true;
}

static bool index_packets(const VideoDecoder *decoder, PacketList list, FrameIndex *index, Error *error) {
    if (!allocate(index, list.count, error)) return false;
    for (int64_t i = 0; i < list.count; i++) {
        index->seconds[i] = ticks_to_seconds(list.marks[i].pts - decoder->first_stamp, decoder->time_base);
        index->key[i] = i == 0 || list.marks[i].key;
    }
    PacketMark last = list.marks[list.count - 1];
    int64_t end = last.pts + decoder_duration(decoder, last.duration);
    index->seconds[list.count] = ticks_to_seconds(end - decoder->first_stamp, decoder->time_base);
    return true;
}

static bool index_by_reading(Reader *reader, FrameIndex *index, Error *error) {
    AVRational base = reader_source(reader)->time_base;
    int64_t capacity = 0, first = 0;
    Picture *picture;
    ReadStatus status;
    while ((status = reader_next(reader, &picture, error)) == READ_PICTURE) {
        FrameTime time = picture_time(picture);
        picture_release(picture);
        if (index->count + 2 > capacity) {
            capacity = capacity * 2 + 1024;
            double *grown = realloc(index->seconds, (size_t)capacity * sizeof *grown);
            if (!grown) return media_no_memory(error);
            index->seconds = grown;
        }
        if (index->count == 0) first = time.stamp;
        index->seconds[index->count++] = time.seconds;
        index->seconds[index->count] = ticks_to_seconds(time.stamp + time.duration - first, base);
    }
    index->cut_short = status == READ_CUT_SHORT;
    return status != READ_FAILED;
}

// Packets do not tell whether more should follow, so the end is read where that is doubtful or cheap.
static bool check_end(Reader *reader, FrameIndex *index, Error *error) {
    if (index->count >= reader_info(reader)->frames && !index->key[index->count - 1]) return true;
    reader_select(reader, index->count - 1, INT64_MAX);
    Picture *picture;
    ReadStatus status;
    while ((status = reader_next(reader, &picture, error)) == READ_PICTURE) picture_release(picture);
    index->cut_short = status == READ_CUT_SHORT;
    return status != READ_FAILED;
}

static bool index_reader(Reader *reader, PacketCache *cache, FrameIndex *index, Error *error) {
    const MediaSource *source = reader_source(reader);
    if (reader_info(reader)->once)
        return error_set(error, "%s: it is a pipe, so its length is unknown", source->path);
    if (source->animated) return index_by_reading(reader, index, error);
    if (!source->is_video) return index_images(reader, index, error);
    PacketList list = packets_cached(cache, reader_decoder(reader));
    return list.whole
               ? index_packets(reader_decoder(reader), list, index, error) && check_end(reader, index, error)
               : index_by_reading(reader, index, error);
}

bool reader_index(const char *path, const ReaderOptions *options, FrameIndex *index, Error *error) {
    *index = (FrameIndex){0};
    ReaderOptions quiet = *options;
    quiet.notes = (Notes){0};
    quiet.native = true;
    quiet.offload = (Offload){0};
    if (!quiet.packets && !(quiet.packets = packet_cache_create())) return media_no_memory(error);
    Reader *reader = reader_open(path, &quiet, error);
    bool ok = reader && index_reader(reader, quiet.packets, index, error);
    reader_close(reader);
    if (!options->packets) packet_cache_destroy(quiet.packets);
    if (ok) return true;
    free(index->seconds);
    free(index->key);
    *index = (FrameIndex){0};
    return false;
}
