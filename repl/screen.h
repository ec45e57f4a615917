// Where a preview is shown: a window, or the whole terminal. All calls are on the thread that opened it.
#ifndef VPI_REPL_SCREEN_H
#define VPI_REPL_SCREEN_H

#include "repl/interrupts.h"
#include "repl/terminal.h"
#include "rt/job.h"

// Other keys are their ASCII characters.
enum { KEY_LEFT = 256, KEY_RIGHT, KEY_UP, KEY_DOWN, KEY_HOME, KEY_PAGE_UP, KEY_PAGE_DOWN, KEY_ESCAPE = 27 };

typedef enum { EVENT_NONE, EVENT_KEY, EVENT_POINTER, EVENT_REDRAW, EVENT_CLOSE } EventKind;

typedef struct {
    EventKind kind;
    int key;
    double x, y; // from 0 to 1 across the picture
    bool pressed;
} Event;

typedef struct Screen Screen;
struct Screen {
    // The picture may be empty. `status` is one line, and `message` any number.
    void (*draw)(Screen *screen, const Bitmap *picture, const char *status, const char *message);
    Event (*next)(Screen *screen, int milliseconds);
    void (*close)(Screen *screen);
    bool takes_terminal; // so nothing else may be written there
};

// Both give NULL where they cannot be had.
Screen *screen_open_window(const char *title);
Screen *screen_open_terminal(const JobConsole *console, PictureMode mode, Interrupts *interrupts);

#endif
