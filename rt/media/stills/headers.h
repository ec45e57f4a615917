// The few facts in image headers that the libraries do not pass on.
#ifndef VPI_RT_MEDIA_STILLS_HEADERS_H
#define VPI_RT_MEDIA_STILLS_HEADERS_H

#include "rt/media/bytes.h"

typedef struct {
    bool exotic;              // lossless, JPEG-LS or of more than 8 bits, which libjpeg does not decode
    int unit;                 // 0 for only a pixel's shape, 1 for inches, 2 for centimetres
    int x_density, y_density; // 0 when not given
} JpegHeader;

JpegHeader headers_jpeg(Bytes file);

typedef struct {
    int orientation; // as in EXIF
    bool premultiplied;
    int primaries, transfer; // as in H.273; 0 when not given
} HeifHeader;

// Whether the start of a file is that of a still AVIF or HEIC, rather than a video or an animation.
bool headers_is_heif(Bytes head);
// Also cancels the turns in the file, which must be writable, to leave them to the caller: libheif 1.15 loses
// alpha that is not turned with its picture, and cannot mirror more than 8 bits.
HeifHeader headers_heif(Bytes file);

typedef struct {
    int plays;   // 0 for ever
    bool clears; // a frame after the first may uncover the background
} AnimationHeader;

// The offset of the first block.
size_t headers_gif_start(Bytes file);
AnimationHeader headers_gif(Bytes file);
AnimationHeader headers_apng(Bytes file);

#endif
