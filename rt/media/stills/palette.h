// Reduces frames to 256 colours for GIF.
#ifndef VPI_RT_MEDIA_STILLS_PALETTE_H
#define VPI_RT_MEDIA_STILLS_PALETTE_H

#include "rt/media/avframe.h"

typedef struct Palette Palette;

Palette *palette_create(void);
// Replaces an RGB24 or RGBA frame by a PAL8 one. A frame with few colours keeps them exactly. Otherwise it is
// dithered, with the previous frame's colours for as long as they fit, which avoids flicker.
bool palette_reduce(Palette *palette, AVFrame **frame, Error *error);
void palette_destroy(Palette *palette);

#endif
