// Finds a font by its name, and others for the characters that it lacks. One thread at a time calls these.
#ifndef VPI_RT_TEXT_FONTS_H
#define VPI_RT_TEXT_FONTS_H

#include "rt/text/libraries.h"

typedef struct Font Font;

// By a family, a full name, a fontconfig pattern or a file's path. It lasts until the next call.
Font *font_find(const char *name, Error *error);
FT_Face font_face(const Font *font);
// The font's own face if no other has the character either.
FT_Face font_face_for(Font *font, uint32_t character);

#endif
