// Where a preview is shown: a window, or the whole terminal. All calls are on the thread that opened it.
#ifndef VPI_REPL_PREVIEW_SCREEN_H
#define VPI_REPL_PREVIEW_SCREEN_H

#include "repl/interrupts.h"
#include "repl/preview/scene.h"
#include "repl/preview/sound.h"
#include "repl/preview/viewport.h"
#include "repl/terminal.h"
#include "rt/job/console.h"

typedef struct Screen Screen;
struct Screen {
    // The picture may be empty, and is as it was last time unless it is `fresh`.
    void (*draw)(Screen *screen, const Bitmap *picture, bool fresh, const Scene *scene);
    Event (*next)(Screen *screen, int milliseconds);
    void (*play)(Screen *screen, const Playhead *playhead); // NULL where there is no sound
    void (*close)(Screen *screen);
    bool takes_terminal; // so nothing else may be written there
    Viewport viewport;   // the caller may change it
};

// Both give NULL where they cannot be had.
Screen *screen_open_window(const char *title, Notes notes);
Screen *screen_open_terminal(const JobConsole *console, PictureMode mode, Interrupts *interrupts);

#endif
