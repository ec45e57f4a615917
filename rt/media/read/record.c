#include "rt/media/read/record.h"

#include <stdlib.h>

static void free_record(void *opaque, uint8_t *data) {
    (void)opaque;
    PacketRecord *record = (PacketRecord *)data;
    for (RecordedPacket *each = record->first, *next = NULL; each; each = next) {
        next = each->next;
        libav.av_packet_free(&each->packet);
        free(each);
    }
    libav.avcodec_parameters_free(&record->codec);
    free(record);
}

AVBufferRef *record_create(const AVCodecParameters *codec) {
    PacketRecord *record = calloc(1, sizeof *record);
    AVBufferRef *reference = NULL;
    if (record && (record->codec = libav.avcodec_parameters_alloc()) &&
        libav.avcodec_parameters_copy(record->codec, codec) >= 0)
        reference = av_buffer_create((uint8_t *)record, sizeof *record, free_record, NULL, 0);
    if (record && !reference) free_record(NULL, (uint8_t *)record);
    return reference;
}

bool record_add(AVBufferRef *reference, const AVPacket *packet) {
    PacketRecord *record = (PacketRecord *)reference->data;
    RecordedPacket *added = calloc(1, sizeof *added);
    if (!added || !(added->packet = libav.av_packet_clone(packet))) return free(added), false;
    *(record->last ? &record->last->next : &record->first) = added;
    record->last = added;
    record->bytes += (size_t)packet->size;
    return true;
}

AVFrame *record_decode(const AVBufferRef *reference, int64_t packets, int64_t skipped) {
    const PacketRecord *record = (const PacketRecord *)reference->data;
    const RecordedPacket *sent = NULL;
    AVCodecContext *codec =
        ffmpeg_decoder_for(libav.avcodec_find_decoder(record->codec->codec_id), record->codec);
    if (codec) codec->thread_count = 0;
    AVFrame *frame = av_frame_alloc();
    int status = codec && frame ? libav.avcodec_open2(codec, NULL, NULL) : AVERROR(ENOMEM);
    while (status >= 0 && skipped >= 0) {
        skipped -= (status = libav.avcodec_receive_frame(codec, frame)) >= 0;
        if (status != AVERROR(EAGAIN)) continue;
        sent = packets-- <= 0 ? NULL : sent ? sent->next : record->first;
        status = libav.avcodec_send_packet(codec, sent ? sent->packet : NULL);
    }
    libav.avcodec_free_context(&codec);
    if (status < 0) av_frame_free(&frame);
    return frame;
}
