#include "rt/media/read/crop.h"

#include "rt/media/pixel_format.h"

#include <libavutil/intreadwrite.h>

#ifdef VPI_AV_FRAME_CROPPING
Crop crop_find(const MediaInput *input, AVStream *stream) {
    (void)input;
    size_t size;
    const uint8_t *data = ffmpeg_stream_data(stream, AV_PKT_DATA_FRAME_CROPPING, &size);
    if (!data || size < 16) return (Crop){0};
    return (Crop){AV_RL32(data), AV_RL32(data + 4), AV_RL32(data + 8), AV_RL32(data + 12)};
}
#else
// Before 7.1, FFmpeg passes over Matroska's crop, so it is read from the file's header.
enum {
    SEGMENT = 0x18538067,
    TRACKS = 0x1654ae6b,
    TRACK_ENTRY = 0xae,
    VIDEO = 0xe0,
    CROP_BOTTOM = 0x54aa,
    CROP_TOP = 0x54bb,
    CROP_LEFT = 0x54cc,
    CROP_RIGHT = 0x54dd,
    DISPLAY_WIDTH = 0x54b0,
    DISPLAY_HEIGHT = 0x54ba,
};

typedef struct {
    const uint8_t *at, *end;
} EbmlRange;

// The first set bit gives the length. An ID keeps that bit, and a size does not.
static uint64_t take_number(EbmlRange *bytes, bool is_size) {
    int length = bytes->at < bytes->end && *bytes->at ? 8 - av_log2(*bytes->at) : 0;
    if (!length || length > bytes->end - bytes->at) {
        bytes->at = bytes->end;
        return 0;
    }
    uint64_t value = *bytes->at++ & (is_size ? 0xffu >> length : 0xffu);
    while (--length) value = value << 8 | *bytes->at++;
    return value;
}

// The contents of the next element with this ID, as far as they are at hand; empty when there is none.
static EbmlRange take_element(EbmlRange *bytes, uint64_t wanted) {
    while (bytes->at < bytes->end) {
        uint64_t id = take_number(bytes, false), size = take_number(bytes, true);
        bool open_ended = id == SEGMENT || size > (uint64_t)(bytes->end - bytes->at);
        EbmlRange contents = {bytes->at, open_ended ? bytes->end : bytes->at + size};
        bytes->at = contents.end;
        if (id == wanted) return contents;
    }
    return *bytes;
}

static size_t value_of(EbmlRange parent, uint64_t id) {
    size_t value = 0;
    for (EbmlRange digits = take_element(&parent, id); digits.at < digits.end; digits.at++)
        value = FFMIN(value << 8 | *digits.at, (size_t)INT32_MAX);
    return value;
}

Crop crop_find(const MediaInput *input, AVStream *stream) {
    if (!input_format_is(input, "matroska")) return (Crop){0};
    EbmlRange file = {input->opening, input->opening + input->opening_size};
    EbmlRange segment = take_element(&file, SEGMENT), tracks = take_element(&segment, TRACKS), video = {0};
    for (int i = 0; i <= stream->index; i++) {
        if (input->format->streams[i]->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
        for (video = (EbmlRange){0}; video.at == video.end && tracks.at < tracks.end;) {
            EbmlRange entry = take_element(&tracks, TRACK_ENTRY);
            video = take_element(&entry, VIDEO);
        }
    }
    Crop crop = {value_of(video, CROP_TOP), value_of(video, CROP_BOTTOM), value_of(video, CROP_LEFT),
                 value_of(video, CROP_RIGHT)};
    int64_t width = stream->codecpar->width - (int64_t)(crop.left + crop.right);
    int64_t height = stream->codecpar->height - (int64_t)(crop.top + crop.bottom);
    int64_t across = (int64_t)value_of(video, DISPLAY_WIDTH), down = (int64_t)value_of(video, DISPLAY_HEIGHT);
    if ((crop.top || crop.bottom || crop.left || crop.right) && width > 0 && height > 0 && across && down)
        av_reduce(&stream->sample_aspect_ratio.num, &stream->sample_aspect_ratio.den, across * height,
                  down * width, UINT16_MAX);
    return crop;
}
#endif

void crop_apply(Crop crop, AVFrame *frame) {
    if (!(crop.top || crop.bottom || crop.left || crop.right) ||
        crop.top + crop.bottom >= (size_t)frame->height || crop.left + crop.right >= (size_t)frame->width)
        return;
    // Players guess by the size that is stored.
    if (frame->colorspace == AVCOL_SPC_UNSPECIFIED && format_is_yuv(frame->format))
        frame->colorspace = format_usual_matrix(frame->height);
    frame->crop_top = crop.top;
    frame->crop_bottom = crop.bottom;
    frame->crop_left = crop.left;
    frame->crop_right = crop.right;
    av_frame_apply_cropping(frame, AV_FRAME_CROP_UNALIGNED);
}
