// The letters of drawText.
#ifndef VPI_RT_TEXT_BITMAP_FONT_H
#define VPI_RT_TEXT_BITMAP_FONT_H

#include <stdbool.h>

// A glyph's size, with no gap around it.
enum { FONT_WIDTH = 5, FONT_HEIGHT = 7 };

// False outside the glyph. A character outside ASCII 32 to 126 is an empty box.
bool font_pixel(int character, int x, int y);

#endif
