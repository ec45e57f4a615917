// What FFmpeg gets wrong, or leaves out, in the images and animations that it decodes and encodes.
#ifndef VPI_RT_MEDIA_STILLS_FFMPEG_STILLS_H
#define VPI_RT_MEDIA_STILLS_FFMPEG_STILLS_H

#include "rt/media/read/decoder.h"
#include "rt/media/stills/still_file.h"

// Mends a decoded image. Frees the frame on failure.
bool ffmpeg_stills_amend(const VideoDecoder *decoder, AVFrame **frame, Error *error);
// Only `deep`, `floats` and `alpha` are set.
StillInfo ffmpeg_stills_describe(const VideoDecoder *decoder, const AVFrame *frame);

typedef struct {
    int plays;  // 0 for ever
    bool moves; // it has a second frame
    bool alpha; // some pixel of a GIF is transparent; an APNG says so itself
} Animation;

// Reads a GIF or an APNG again, as far as is needed.
bool ffmpeg_stills_probe_animation(const VideoDecoder *decoder, Animation *animation, Error *error);

// An encoded BMP gets its resolution.
void ffmpeg_stills_label_bmp(AVPacket *packet, const AVFrame *props);
// A frame of a GIF with transparency is cleared before the next, which could otherwise not uncover anything.
void ffmpeg_stills_clear_gif(AVPacket *packet);
// The one packet of an animated WebP is made to last this long, by its last frame.
void ffmpeg_stills_end_webp(AVPacket *packet, int64_t milliseconds);

#endif
