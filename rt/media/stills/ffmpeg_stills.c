#include "rt/media/stills/ffmpeg_stills.h"

#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/stills/contents.h"
#include "rt/media/stills/dpx_header.h"
#include "rt/media/stills/headers.h"
#include "rt/media/stills/metadata.h"

#include <libavutil/intreadwrite.h>

enum { BMP_HEADER_SIZE = 14, BMP_DENSITY = 38, BMP_INFO_SIZE = 40 };
static const double METRES_PER_INCH = 0.0254;

static bool read_bmp_header(AVFrame *frame, Bytes file) {
    enum { COLOUR_SPACE = 56, PROFILE_START = 112, PROFILE_SIZE = 116, V5_SIZE = 124 };
    Bytes info = bytes_from(file, BMP_HEADER_SIZE);
    uint64_t size = bytes_number(info, 0, 4, false);
    if (size < BMP_INFO_SIZE) return true;
    Metadata *metadata = metadata_edit(frame);
    if (!metadata) return false;
    metadata->x_dpi = (double)bytes_number(file, BMP_DENSITY, 4, false) * METRES_PER_INCH;
    metadata->y_dpi = (double)bytes_number(file, BMP_DENSITY + 4, 4, false) * METRES_PER_INCH;
    Bytes profile = bytes_part(info, bytes_number(info, PROFILE_START, 4, false),
                               bytes_number(info, PROFILE_SIZE, 4, false));
    return size < V5_SIZE || !BYTES_HAVE(info, COLOUR_SPACE, "DEBM") || !profile.size ||
           ffmpeg_add_frame_data(frame, AV_FRAME_DATA_ICC_PROFILE, profile.data, profile.size);
}

// Grey floats have no direct format.
static bool widen_grey_floats(AVFrame **frame, Error *error) {
    AvframePool pool = {0};
    bool ok = samples_convert(&pool, frame, samples_float_format(false), error) &&
              (metadata_edit(*frame) || media_no_memory(error));
    if (ok) metadata_edit(*frame)->grey = true;
    avframe_pool_free(&pool);
    return ok;
}

static void amend_targa(const uint8_t *header, AVFrame *frame) {
    enum { KIND = 2, GREY = 3, RUNS = 8, DESCRIPTOR = 17, ALPHA_BITS = 15 };
    // FFmpeg takes any pixel of 16 bits for 5-5-5 colour.
    if (frame->format == AV_PIX_FMT_RGB555LE && (header[KIND] & ~RUNS) == GREY)
        frame->format = AV_PIX_FMT_YA8;
    if (frame->format != AV_PIX_FMT_BGRA || (header[DESCRIPTOR] & ALPHA_BITS)) return;
    // Some writers leave real alpha undeclared, and others pad with zeros.
    for (int y = 0; y < frame->height; y++)
        for (ptrdiff_t x = 0; x < frame->width; x++)
            if (((const uint8_t *)samples_row(frame, 3, y))[4 * x]) return;
    frame->format = AV_PIX_FMT_BGR0;
}

static bool amend(const VideoDecoder *decoder, AVFrame **frame, Error *error) {
    const MediaInput *input = &decoder->input;
    enum AVCodecID codec = decoder->codec->codec_id;
    if (codec == AV_CODEC_ID_TARGA) amend_targa(input->head, *frame);
    if (codec == AV_CODEC_ID_BMP || codec == AV_CODEC_ID_DPX) {
        Bytes file = {decoder->packet->data, (size_t)decoder->packet->size};
        if (!(codec == AV_CODEC_ID_BMP ? read_bmp_header : dpx_header_take)(*frame, file))
            return media_no_memory(error);
    }
    if ((*frame)->format == AV_PIX_FMT_GRAYF32 && !widen_grey_floats(frame, error)) return false;
    metadata_finish(*frame);
    return true;
}

bool ffmpeg_stills_amend(const VideoDecoder *decoder, AVFrame **frame, Error *error) {
    bool ok = amend(decoder, frame, error);
    if (!ok) av_frame_free(frame);
    return ok;
}

StillInfo ffmpeg_stills_describe(const VideoDecoder *decoder, const AVFrame *frame) {
    return (StillInfo){.deep = format_depth(frame->format) > 8,
                       .floats = samples_are_float(frame->format),
                       .alpha = input_format_is(&decoder->input, "gif") ? !samples_look_opaque(frame)
                                                                        : avframe_has_alpha(frame)};
}

// FFmpeg gives every GIF alpha, and encoders use transparency for what has not changed. If the first frame is
// opaque, a later one can show through only where an earlier one is cleared.
static bool probe_gif(VideoDecoder *probe, AnimationHeader header, Animation *animation, Error *error) {
    for (int64_t i = 0; i < 2 || (header.clears && !animation->alpha); i++) {
        AVFrame *frame;
        FrameTime time;
        ReadStatus status = decoder_next(probe, &frame, &time, error);
        // Damage further on is reported when it is reached.
        if (status != READ_PICTURE) return status == READ_END || i >= 2;
        animation->moves = i > 0;
        animation->alpha |= !samples_look_opaque(frame);
        av_frame_free(&frame);
    }
    return true;
}

bool ffmpeg_stills_probe_animation(const VideoDecoder *decoder, Animation *animation, Error *error) {
    const MediaInput *input = &decoder->input;
    *animation = (Animation){.moves = true, .alpha = true};
    if (input->is_pipe) return true;
    VideoDecoder probe = {0};
    Contents contents = {0};
    bool gif = input_format_is(input, "gif");
    bool ok = input_open(&probe.input, input->path, input->stop, error) &&
              contents_open(&contents, &probe.input, false, error);
    AnimationHeader header = gif ? headers_gif(contents.bytes) : headers_apng(contents.bytes);
    *animation = (Animation){.plays = header.plays, .moves = !gif, .alpha = !gif};
    if (ok && gif)
        ok = decoder_open(&probe, 1, decoder->rate, error) && probe_gif(&probe, header, animation, error);
    contents_close(&contents);
    decoder_close(&probe);
    return ok;
}

void ffmpeg_stills_label_bmp(AVPacket *packet, const AVFrame *props) {
    const Metadata *metadata = metadata_of(props);
    AV_WL32(packet->data + BMP_DENSITY, (uint32_t)(metadata->x_dpi / METRES_PER_INCH + 0.5));
    AV_WL32(packet->data + BMP_DENSITY + 4, (uint32_t)(metadata->y_dpi / METRES_PER_INCH + 0.5));
}

void ffmpeg_stills_clear_gif(AVPacket *packet) {
    enum { FLAGS = 3, INDEX = 6, HAS_TRANSPARENCY = 1, TO_BACKGROUND = 2 << 2, UNUSED_INDEX = 255 };
    Bytes bytes = {packet->data, (size_t)packet->size};
    size_t at = BYTES_HAVE(bytes, 0, "GIF") ? headers_gif_start(bytes) : 0;
    if (!BYTES_HAVE(bytes, at, "!\xf9\4") || at + INDEX >= bytes.size) return;
    if (!(packet->data[at + FLAGS] & HAS_TRANSPARENCY)) packet->data[at + INDEX] = UNUSED_INDEX;
    packet->data[at + FLAGS] = TO_BACKGROUND | HAS_TRANSPARENCY;
}

// FFmpeg does not tell libwebp when the animation ends, so the last frame gets the average.
void ffmpeg_stills_end_webp(AVPacket *packet, int64_t milliseconds) {
    enum { RIFF_SIZE = 12, DURATION = 20, LONGEST = (1 << 24) - 1 };
    Bytes file = {packet->data, (size_t)packet->size};
    uint64_t last = 0;
    for (uint64_t at = RIFF_SIZE; at + DURATION + 3 <= file.size;
         at += 8 + ((bytes_number(file, at + 4, 4, false) + 1) & ~1ULL)) {
        if (!BYTES_HAVE(file, at, "ANMF")) continue;
        if (last) milliseconds -= (int64_t)bytes_number(file, last, 3, false);
        last = at + DURATION;
    }
    if (last) AV_WL24(packet->data + last, (uint32_t)av_clip64(milliseconds, 1, LONGEST));
}
