// Takes the place of screen_window.c in a build without SDL2.
#include "repl/screen.h"

Screen *screen_open_window(const char *title) {
    (void)title;
    return NULL;
}
