// libavformat and libavcodec, which with all that they link take most of a short job's time to load. Their
// functions are called as `libav.NAME`, after libav_load. FFmpeg's small libraries are linked as usual.
#ifndef VPI_RT_MEDIA_LIBAV_H
#define VPI_RT_MEDIA_LIBAV_H

#include "rt/error.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#ifdef VPI_AV_CODED_SIDE_DATA
#define LIBAV_SIDE_DATA(X) X(av_packet_side_data_get) X(av_packet_side_data_new)
#else
#define LIBAV_SIDE_DATA(X) X(av_stream_get_side_data) X(av_stream_new_side_data)
#endif
#ifdef VPI_AV_SUPPORTED_CONFIG
#define LIBAV_CONFIG(X) X(avcodec_get_supported_config)
#else
#define LIBAV_CONFIG(X)
#endif

#define LIBAV_FUNCTIONS(X)              \
    LIBAV_SIDE_DATA(X)                  \
    LIBAV_CONFIG(X)                     \
    X(av_find_input_format)             \
    X(av_get_audio_frame_duration2)     \
    X(av_get_exact_bits_per_sample)     \
    X(av_guess_format)                  \
    X(av_guess_frame_rate)              \
    X(av_guess_sample_aspect_ratio)     \
    X(av_interleaved_write_frame)       \
    X(av_new_packet)                    \
    X(av_packet_alloc)                  \
    X(av_packet_clone)                  \
    X(av_packet_free)                   \
    X(av_packet_move_ref)               \
    X(av_packet_ref)                    \
    X(av_packet_rescale_ts)             \
    X(av_packet_unref)                  \
    X(av_probe_input_buffer2)           \
    X(av_read_frame)                    \
    X(av_seek_frame)                    \
    X(av_shrink_packet)                 \
    X(av_write_trailer)                 \
    X(avcodec_alloc_context3)           \
    X(avcodec_decode_subtitle2)         \
    X(avcodec_descriptor_get)           \
    X(avcodec_descriptor_get_by_name)   \
    X(avcodec_encode_subtitle)          \
    X(avcodec_find_decoder)             \
    X(avcodec_find_decoder_by_name)     \
    X(avcodec_find_encoder)             \
    X(avcodec_find_encoder_by_name)     \
    X(avcodec_flush_buffers)            \
    X(avcodec_free_context)             \
    X(avcodec_get_name)                 \
    X(avcodec_open2)                    \
    X(avcodec_parameters_alloc)         \
    X(avcodec_parameters_free)          \
    X(avcodec_parameters_copy)          \
    X(avcodec_parameters_from_context)  \
    X(avcodec_parameters_to_context)    \
    X(avcodec_pix_fmt_to_codec_tag)     \
    X(avcodec_receive_frame)            \
    X(avcodec_receive_packet)           \
    X(avcodec_send_frame)               \
    X(avcodec_send_packet)              \
    X(avformat_alloc_context)           \
    X(avformat_alloc_output_context2)   \
    X(avformat_close_input)             \
    X(avformat_find_stream_info)        \
    X(avformat_free_context)            \
    X(avformat_index_get_entries_count) \
    X(avformat_index_get_entry)         \
    X(avformat_new_stream)              \
    X(avformat_open_input)              \
    X(avformat_query_codec)             \
    X(avformat_write_header)            \
    X(avio_alloc_context)               \
    X(avio_close_dyn_buf)               \
    X(avio_context_free)                \
    X(avio_flush)                       \
    X(avio_open_dyn_buf)                \
    X(avio_seek)                        \
    X(avio_write)                       \
    X(avsubtitle_free)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    LIBAV_FUNCTIONS(DECLARE)
#undef DECLARE
} Libav;

extern Libav libav;

// Any thread, any number of times. `path` is the file that needs them.
bool libav_load(const char *path, Error *error);

#endif
