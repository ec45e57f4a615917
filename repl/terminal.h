// Pictures on standard output, through libchafa.
#ifndef VPI_REPL_TERMINAL_H
#define VPI_REPL_TERMINAL_H

#include "repl/bitmap.h"

typedef enum {
    PICTURES_AUTO,
    PICTURES_KITTY,
    PICTURES_SIXEL,
    PICTURES_ITERM,
    PICTURES_CELLS,
    PICTURES_OFF
} PictureMode;
#define PICTURE_MODE_NAMES "auto, kitty, sixel, iterm, cells and off"

typedef struct {
    int columns, rows;
} TerminalSize;

bool terminal_mode_named(const char *name, PictureMode *mode);
const char *terminal_mode_name(PictureMode mode);
// That of VPI_PICTURES; else automatic on a terminal that can draw, and off elsewhere.
PictureMode terminal_default_mode(void);
TerminalSize terminal_size(void);
// Adds what draws the picture at the cursor, as large as fits in `room`, and returns the size that it takes.
TerminalSize terminal_picture(const Bitmap *bitmap, PictureMode mode, TerminalSize room, Text *out);
// Adds what removes earlier pictures, where drawing over them does not.
void terminal_forget_pictures(PictureMode mode, Text *out);

#endif
