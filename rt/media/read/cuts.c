// A key frame of VP8 or VP9 starts afresh. One of H.264 or HEVC may be followed by pictures that refer to
// earlier ones, unless it is an IDR picture, which the types of the packet's NAL units tell.
#include "rt/media/read/cuts.h"

#include <string.h>

enum { HAS_SEQUENCE_SET = 1, HAS_PICTURE_SET = 2, HAS_IDR = 4, HAS_SLICE = 8 };
enum { H264_IDR = 5, H264_SPS = 7, H264_PPS = 8, H264_HIGH = 100, H264_PROFILE_BITS = 255 };
enum {
    HEVC_IDR_FIRST = 19,
    HEVC_IDR_LAST = 20,
    HEVC_VPS = 32,
    HEVC_SPS = 33,
    HEVC_PPS = 34,
    HEVC_MAIN_10 = 2
};

bool codec_is_exact(const AVCodecParameters *codec) {
    switch (codec->codec_id) {
    case AV_CODEC_ID_H264: return codec->profile > 0 && (codec->profile & H264_PROFILE_BITS) <= H264_HIGH;
    case AV_CODEC_ID_HEVC: return codec->profile > 0 && codec->profile <= HEVC_MAIN_10;
    default: return codec->codec_id == AV_CODEC_ID_VP8 || codec->codec_id == AV_CODEC_ID_VP9;
    }
}

static unsigned contents_of(bool hevc, uint8_t header) {
    int type = hevc ? header >> 1 & 63 : header & 31;
    if (type == (hevc ? HEVC_SPS : H264_SPS)) return HAS_SEQUENCE_SET;
    if (type == (hevc ? HEVC_PPS : H264_PPS)) return HAS_PICTURE_SET;
    if (hevc ? type >= HEVC_IDR_FIRST && type <= HEVC_IDR_LAST : type == H264_IDR) return HAS_IDR | HAS_SLICE;
    return type < (hevc ? HEVC_VPS : H264_IDR) ? HAS_SLICE : 0;
}

// The bytes of the length before each unit, as MP4 and Matroska have it; 0 where start codes part them.
static int length_bytes(const AVCodecParameters *codec, bool hevc) {
    int place = hevc ? 21 : 4;
    return codec->extradata_size > place && codec->extradata[0] == 1 ? (codec->extradata[place] & 3) + 1 : 0;
}

// Parameter sets may follow a slice, so the whole packet is walked.
static unsigned packet_contents(const AVCodecParameters *codec, const AVPacket *packet) {
    bool hevc = codec->codec_id == AV_CODEC_ID_HEVC;
    int prefix = length_bytes(codec, hevc);
    unsigned found = 0;
    for (const uint8_t *at = packet->data, *end = at + packet->size; end - at > prefix;) {
        size_t length = 0;
        for (int k = 0; k < prefix; k++) length = length << 8 | *at++;
        if (!prefix && (!(at = memmem(at, (size_t)(end - at), "\0\0\1", 3)) || (at += 3) == end)) break;
        unsigned unit = contents_of(hevc, *at);
        found |= found & HAS_SLICE ? unit & ~(unsigned)HAS_IDR : unit;
        at += FFMIN(length, (size_t)(end - at));
    }
    return found;
}

bool cuts_before(Cuts *cuts, const AVCodecParameters *codec, const AVPacket *packet) {
    for (int k = 0; k < packet->side_data_elems; k++)
        cuts->replaced |= packet->side_data[k].type == AV_PKT_DATA_NEW_EXTRADATA;
    if (codec->codec_id != AV_CODEC_ID_H264 && codec->codec_id != AV_CODEC_ID_HEVC)
        return codec_is_exact(codec) && packet->flags & AV_PKT_FLAG_KEY;
    unsigned found = packet_contents(codec, packet), sets = HAS_SEQUENCE_SET | HAS_PICTURE_SET;
    cuts->in_band |= (found & sets) != 0;
    return found & HAS_IDR && ((found & sets) == sets || (!cuts->in_band && !cuts->replaced));
}

static bool second_cut_follows(AVFormatContext *format, const AVStream *stream, AVPacket *packet) {
    enum { LONGEST_GROUP = 300, MOST_PACKETS = 20 * LONGEST_GROUP };
    Cuts cuts = {0};
    bool reordered = false;
    int64_t latest = INT64_MIN;
    for (int count = 0, all = 0; count <= LONGEST_GROUP && all < MOST_PACKETS;
         all++, libav.av_packet_unref(packet)) {
        if (libav.av_read_frame(format, packet) < 0) break;
        if (packet->stream_index != stream->index) continue;
        bool cut = cuts_before(&cuts, stream->codecpar, packet);
        if (packet->pts == AV_NOPTS_VALUE || packet->pts < packet->dts || (!count && !cut)) break;
        // Where pictures are reordered and times are not, FFmpeg guesses the times.
        if (count++ && cut) return reordered || !stream->codecpar->video_delay;
        reordered |= packet->pts < latest;
        latest = packet->pts;
    }
    return false;
}

bool cuts_come_soon(const MediaInput *input, const AVStream *stream) {
    MediaInput again = {0};
    Error ignored;
    AVPacket *packet = input->is_pipe ? NULL : libav.av_packet_alloc();
    bool soon = packet && input_open(&again, input->path, input->stop, &ignored) &&
                input_read_header(&again, &ignored) && second_cut_follows(again.format, stream, packet);
    input_close(&again);
    libav.av_packet_free(&packet);
    return soon;
}
