// What a screen shows, and what the user does to it. The panel includes this from C++.
#ifndef VPI_REPL_PREVIEW_SCENE_H
#define VPI_REPL_PREVIEW_SCENE_H

#include "repl/preview/controls.h"

#include <stdint.h>

// Other keys are their ASCII characters.
enum {
    KEY_BACKSPACE = 8,
    KEY_ESCAPE = 27,
    KEY_LEFT = 256,
    KEY_RIGHT,
    KEY_UP,
    KEY_DOWN,
    KEY_HOME,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_SHIFT = 512 // added to an arrow
};
enum { BUTTON_LEFT = 1, BUTTON_RIGHT = 2, BUTTON_MIDDLE = 4 };

typedef enum {
    EVENT_NONE,
    EVENT_KEY,
    EVENT_POINTER,
    EVENT_WHEEL,
    EVENT_TUNED, // the screen has changed a control
    EVENT_SCRUB,
    EVENT_REDRAW,
    EVENT_CLOSE
} EventKind;

typedef struct {
    EventKind kind;
    int key;
    double x, y;    // from 0 to 1 across the picture
    int buttons;    // that are held
    int64_t amount; // the wheel's steps away from the user, or the frame that is scrubbed to
} Event;

typedef struct {
    const char *status;   // one line
    const char *message;  // any number of lines, over the picture
    const char *activity; // such as "compiling", or NULL
    bool helping;         // the message is no error
    Controls *controls;   // may be NULL
    bool moving, paused, recording;
    int64_t frame, first, end; // the timeline; with no end, it has none
} Scene;

#endif
