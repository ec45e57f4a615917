#include "rt/media/write/formats.h"

#include "rt/media/ffmpeg.h"
#include "rt/path.h"

#include <string.h>

#define H264 "libx264,libopenh264,mpeg4"
#define MP4_SOUND "aac,mp3,ac3,eac3,alac"
#define PCM "pcm_u8,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be"
#define AAC .sound_encoders = "aac", .sound_layouts = "mono,stereo,3.0,2.1,4.0,quad,5.0,5.1,7.1"
#define MP4_HOLDS \
    (VIDEO_HAS_MATRIX | VIDEO_HAS_TRANSFER | VIDEO_HAS_HDR | VIDEO_HAS_ASPECT | VIDEO_HAS_CHAPTERS)
#define MATROSKA_HOLDS (MP4_HOLDS | VIDEO_HAS_RANGE | VIDEO_HAS_FIELDS | VIDEO_HAS_PROJECTION)

// clang-format off
static const OutputFormat FORMATS[] = {
    {.extensions = "mp4,m4v", .muxer = "mp4", .encoders = H264, .lossless_encoders = "libx264rgb",
     .sound_copied = MP4_SOUND, AAC, .subtitle_encoder = "mov_text",
     .holds = MP4_HOLDS | VIDEO_HAS_RANGE | VIDEO_HAS_PROJECTION, .metadata = "*", .timing = TIMING_EXACT},
    {.extensions = "mov", .muxer = "mov", .encoders = H264, .alpha_encoders = "prores_ks",
     .lossless_encoders = "png", AAC, .subtitle_encoder = "mov_text",
     .sound_copied = MP4_SOUND "," PCM,
     .holds = MP4_HOLDS | VIDEO_HAS_FIELDS, .metadata = "*", .timing = TIMING_EXACT},
    {.extensions = "mkv", .muxer = "matroska", .encoders = H264, .alpha_encoders = "ffv1",
     .lossless_encoders = "ffv1", AAC, .subtitle_encoder = "ass", .keeps_chroma = true,
     .holds = MATROSKA_HOLDS, .metadata = "*"},
    // FFmpeg gives libopus the channels of 5.0 and 6.1 in the wrong order.
    {.extensions = "webm", .muxer = "webm", .encoders = "libvpx-vp9,libvpx", .alpha_encoders = "libvpx-vp9,libvpx",
     .lossless_encoders = "libvpx-vp9", .sound_copied = "opus,vorbis", .sound_encoders = "libopus,libvorbis",
     .sound_layouts = "mono,stereo,3.0,quad,5.1,7.1", .subtitle_encoder = "webvtt",
     .holds = MATROSKA_HOLDS, .metadata = "*"},
    {.extensions = "avi", .muxer = "avi", .encoders = "mpeg4", .lossless_encoders = "ffv1",
     .sound_copied = "mp3,mp2,ac3,pcm_u8,pcm_s16le", .sound_encoders = "pcm_s16le",
     .holds = VIDEO_HAS_ASPECT, .metadata = "title,artist,album,comment,copyright,timecode",
     .timing = TIMING_SPARSE},
    {.extensions = "ts", .muxer = "mpegts", .encoders = H264, .sound_copied = "aac,mp3,mp2,ac3,eac3", AAC,
     .metadata = "title", .timing = TIMING_EXACT},
    // Blu-ray's form has no code for AAC or MPEG sound.
    {.extensions = "m2ts,mts", .muxer = "mpegts", .muxer_options = "mpegts_m2ts_mode=1", .encoders = H264,
     .sound_copied = "ac3,eac3,dts", .sound_encoders = "ac3",
     .sound_layouts = "mono,stereo,3.0,2.1,4.0,quad(side),5.0(side),5.1(side)",
     .metadata = "title", .timing = TIMING_EXACT},
    {.extensions = "mxf", .muxer = "mxf", .encoders = "prores_ks", .alpha_encoders = "prores_ks", .keeps_chroma = true,
     .sound_copied = "pcm_s16le,pcm_s24le", .sound_encoders = "pcm_s24le", .sound_rate = 48000,
     .holds = VIDEO_HAS_COLOUR | VIDEO_HAS_HDR | VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT,
     .metadata = "timecode", .timing = TIMING_FILLED,
     .rates = "24000/1001,24,25,30000/1001,30,48,50,60000/1001,60"},
    // It accepts more sound, but has no place for the size of a block, which some decoders need.
    {.extensions = "nut", .muxer = "nut", .muxer_options = "write_index=0", .encoders = "rawvideo",
     .alpha_encoders = "rawvideo", .lossless_encoders = "rawvideo", .keeps_chroma = true,
     .tagged_encoder = "libx264", .tagged_options = "preset=ultrafast:qp=0",
     .sound_copied = MP4_SOUND "," PCM ",mp2,dts,truehd,flac,opus,vorbis", .sound_encoders = "pcm_f32le",
     .subtitle_encoder = "text",
     .holds = VIDEO_HAS_ASPECT | VIDEO_HAS_CHAPTERS, .metadata = "*", .timing = TIMING_EXACT},
    {.extensions = "y4m", .muxer = "yuv4mpegpipe", .encoders = "wrapped_avframe", .keeps_chroma = true,
     .holds = VIDEO_HAS_RANGE | VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT, .timing = TIMING_NONE},
    {.extensions = "gif", .muxer = "gif", .encoders = "gif", .alpha_encoders = "gif"},
    {.extensions = "apng", .muxer = "apng", .encoders = "apng", .alpha_encoders = "apng", .lossless_encoders = "apng"},
    {.extensions = "png", .encoders = "png", .alpha_encoders = "png", .lossless_encoders = "png"},
    {.extensions = "jpg,jpeg,jpe,jfif", .encoders = "mjpeg"},
    {.extensions = "webp", .encoders = "libwebp", .alpha_encoders = "libwebp", .lossless_encoders = "libwebp"},
    {.extensions = "tif,tiff", .encoders = "tiff", .alpha_encoders = "tiff", .lossless_encoders = "tiff"},
    {.extensions = "bmp", .encoders = "bmp", .alpha_encoders = "bmp", .lossless_encoders = "bmp"},
    {.extensions = "tga", .encoders = "targa", .alpha_encoders = "targa", .lossless_encoders = "targa"},
    {.extensions = "pnm,ppm", .encoders = "ppm", .lossless_encoders = "ppm"},
    {.extensions = "pam", .encoders = "pam", .alpha_encoders = "pam", .lossless_encoders = "pam"},
    {.extensions = "pgm", .encoders = "pgm"},
    {.extensions = "pbm", .encoders = "pbm"},
    {.extensions = "exr", .encoders = "exr", .alpha_encoders = "exr", .lossless_encoders = "exr"},
    {.extensions = "dpx", .encoders = "dpx", .alpha_encoders = "dpx", .lossless_encoders = "dpx"},
    {.extensions = "avif"}, {.extensions = "heic,heif"}, {.extensions = "jxl"}, {.extensions = "pfm"},
    {.extensions = "npy"},
};

static const OutputFormat ANIMATED_WEBP = {
    .extensions = "webp", .muxer = "webp", .encoders = "libwebp_anim", .alpha_encoders = "libwebp_anim",
    .lossless_encoders = "libwebp_anim",
};
// clang-format on

static const OutputFormat *find_ending(const char *extension, bool animated) {
    if (animated && ffmpeg_listed(extension, ANIMATED_WEBP.extensions)) return &ANIMATED_WEBP;
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (ffmpeg_listed(extension, FORMATS[i].extensions)) return &FORMATS[i];
    return NULL;
}

const OutputFormat *formats_choose(const char *path, const char *named, bool animated, Error *error) {
    const OutputFormat *asked = named ? find_ending(named, animated) : NULL;
    if (named && !asked) {
        error_set(error, "--format %s: expected the ending of a format, such as nut, y4m, mkv or png", named);
        return NULL;
    }
    return asked && !find_ending(path_extension(path), animated) ? asked
                                                                 : formats_find(path, animated, error);
}

const OutputFormat *formats_find(const char *path, bool animated, Error *error) {
    const char *extension = path_extension(path);
    bool takes_video = !*extension && (path_is_stream(path) || path_is_folder(path));
    const OutputFormat *format = find_ending(takes_video ? "y4m" : extension, animated);
    if (format) return format;
    error_set(
        error,
        "%s: cannot tell the format from the name; end it in .mp4, .mov, .mkv, .webm, .avi, .ts, .mxf, "
        ".nut, .y4m, .gif, "
        ".apng, .png, .jpg, .webp, .avif, .heic, .jxl, .tiff, .exr, .dpx, .pfm, .npy, .bmp, .tga or .pnm",
        path);
    return NULL;
}

bool output_format_makes_stills(const OutputFormat *format) {
    return !format->muxer || strcmp(format->muxer, "gif") == 0;
}
