// Takes the place of screen_window.c in a build without SDL2 or Dear ImGui.
#include "repl/preview/screen.h"

Screen *screen_open_window(const char *title, Notes notes) {
    (void)title, (void)notes;
    return NULL;
}
