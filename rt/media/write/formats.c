#include "rt/media/write/formats.h"

#include "rt/media/ffmpeg.h"
#include "rt/media/path.h"

#include <string.h>
#include <sys/stat.h>

#define H264 "libx264,libopenh264,mpeg4"
#define MP4_SOUND "aac,mp3,ac3,eac3,alac"

// clang-format off
static const OutputFormat FORMATS[] = {
    {.extensions = "mp4,m4v", .muxer = "mp4", .encoders = H264, .lossless_encoders = "libx264rgb",
     .sound_copied = MP4_SOUND, .sound_encoders = "aac", .subtitle_encoder = "mov_text"},
    {.extensions = "mov", .muxer = "mov", .encoders = H264, .alpha_encoders = "prores_ks",
     .lossless_encoders = "png", .sound_encoders = "aac", .subtitle_encoder = "mov_text",
     .sound_copied = MP4_SOUND ",pcm_u8,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be"},
    {.extensions = "mkv", .muxer = "matroska", .encoders = H264, .alpha_encoders = "ffv1",
     .lossless_encoders = "ffv1", .sound_encoders = "aac", .subtitle_encoder = "ass", .keeps_chroma = true},
    {.extensions = "webm", .muxer = "webm", .encoders = "libvpx-vp9,libvpx", .alpha_encoders = "libvpx-vp9,libvpx",
     .lossless_encoders = "libvpx-vp9", .sound_copied = "opus,vorbis", .sound_encoders = "libopus,libvorbis",
     .subtitle_encoder = "webvtt"},
    {.extensions = "avi", .muxer = "avi", .encoders = "mpeg4", .lossless_encoders = "ffv1",
     .sound_copied = "mp3,mp2,ac3,pcm_u8,pcm_s16le", .sound_encoders = "pcm_s16le", .constant_rate = true},
    {.extensions = "ts,mts,m2ts", .muxer = "mpegts", .encoders = H264, .sound_copied = "aac,mp3,mp2,ac3,eac3",
     .sound_encoders = "aac"},
    {.extensions = "y4m", .muxer = "yuv4mpegpipe", .encoders = "wrapped_avframe", .keeps_chroma = true,
     .constant_rate = true},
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
};

static const OutputFormat ANIMATED_WEBP = {
    .extensions = "webp", .muxer = "webp", .encoders = "libwebp_anim", .alpha_encoders = "libwebp_anim",
    .lossless_encoders = "libwebp_anim",
};
// clang-format on

static bool is_stream(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

const OutputFormat *formats_find(const char *path, bool animated, Error *error) {
    const char *extension = path_extension(path);
    if (!*extension && is_stream(path)) extension = "y4m";
    if (animated && ffmpeg_listed(extension, ANIMATED_WEBP.extensions)) return &ANIMATED_WEBP;
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (ffmpeg_listed(extension, FORMATS[i].extensions)) return &FORMATS[i];
    error_set(
        error,
        "%s: cannot tell the format from the name; end it in .mp4, .mov, .mkv, .webm, .avi, .ts, .y4m, .gif, "
        ".apng, .png, .jpg, .webp, .tiff, .bmp, .tga or .pnm",
        path);
    return NULL;
}
