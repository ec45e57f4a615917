// The preview on the terminal's alternate screen, with xterm's reports of the pointer.
#include "repl/preview/screen.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define ENTER "\033[?1049h\033[?25l\033[?7l\033[?1003h\033[?1006h\033[2J"
#define LEAVE "\033[?1006l\033[?1003l\033[?7h\033[?25h\033[?1049l"

enum { SEQUENCE_MILLISECONDS = 40, MESSAGE_LINES = 6 };

typedef struct {
    Screen screen;
    const JobConsole *console;
    Interrupts *interrupts;
    PictureMode mode;
    struct termios saved;
    int keyboard; // standard input may be a pipe of pictures
    TerminalSize room, taken;
    int picture[2];
    Bitmap part; // of a zoomed picture
    int buttons;
} Terminal;

static void send(const Terminal *terminal, Text *text) {
    terminal->console->print(terminal->console->context, text_string(text), text->length);
    text_free(text);
}

// The part that is in view has the shape of the whole.
static void place(Terminal *terminal, ScreenSpan at[2]) {
    viewport_place(&terminal->screen.viewport, terminal->picture, terminal->picture, at);
}

static const Bitmap *crop(Terminal *terminal, const Bitmap *picture) {
    ScreenSpan at[2];
    terminal->picture[0] = picture->width, terminal->picture[1] = picture->height;
    place(terminal, at);
    if (terminal->screen.viewport.zoom <= 1 || !bitmap_reserve(&terminal->part, at[0].count, at[1].count))
        return picture;
    for (int y = 0; y < at[1].count; y++)
        memcpy(bitmap_at(&terminal->part, 0, y), bitmap_at(picture, at[0].first, at[1].first + y),
               3 * (size_t)at[0].count);
    return &terminal->part;
}

static void draw(Screen *screen, const Bitmap *picture, bool fresh, const Scene *scene) {
    (void)fresh;
    Terminal *terminal = (Terminal *)screen;
    const char *message = scene->message;
    Text out = {0}, drawing = {0};
    int lines = 0;
    for (const char *at = message; lines < MESSAGE_LINES && (at = strchr(at, '\n')); at++) lines++;
    TerminalSize size = terminal_size(),
                 room = {size.columns, size.rows - lines > 3 ? size.rows - lines - 2 : 1};
    TerminalSize taken = picture->rgb
                             ? terminal_picture(crop(terminal, picture), terminal->mode, room, &drawing)
                             : (TerminalSize){1, 1};
    terminal_forget_pictures(terminal->mode, &out);
    if (memcmp(&room, &terminal->room, sizeof room) != 0 ||
        memcmp(&taken, &terminal->taken, sizeof taken) != 0)
        text_add(&out, "\033[2J");
    terminal->room = room, terminal->taken = taken;
    text_format(&out, "\033[H%s\033[m\033[%d;1H\033[K%s", text_string(&drawing), room.rows + 2,
                scene->status);
    for (int k = 0; k < lines; k++, message += strcspn(message, "\n") + 1)
        text_format(&out, "\n\033[K%.*s", (int)strcspn(message, "\n"), message);
    text_free(&drawing);
    send(terminal, &out);
}

// -1 when none comes in time, and -2 when none ever will.
static int read_byte(const Terminal *terminal, int milliseconds) {
    unsigned char byte = 0;
    if (poll(&(struct pollfd){.fd = terminal->keyboard, .events = POLLIN}, 1, milliseconds) <= 0) return -1;
    return read(terminal->keyboard, &byte, 1) == 1 ? byte : -2;
}

// xterm's code for a button, and the cell, from 1.
static Event pointer_event(Terminal *terminal, const int numbers[3], bool down) {
    enum { WHICH = 3, MOTION = 32, WHEEL = 64 };
    static const int buttons[] = {BUTTON_LEFT, BUTTON_MIDDLE, BUTTON_RIGHT, 0};
    int code = numbers[0], button = buttons[code & WHICH];
    if (code & WHEEL)
        return (Event){EVENT_WHEEL, .amount = (code & WHICH) == 0 ? 1 : (code & WHICH) == 1 ? -1 : 0};
    if (!(code & MOTION)) terminal->buttons = down ? terminal->buttons | button : terminal->buttons & ~button;
    if (!terminal->picture[0]) return (Event){EVENT_NONE};
    ScreenSpan at[2];
    place(terminal, at);
    double across = (numbers[1] - 0.5) / terminal->taken.columns,
           below = (numbers[2] - 0.5) / terminal->taken.rows;
    return (Event){EVENT_POINTER, .x = (at[0].first + across * at[0].count) / terminal->picture[0],
                   .y = (at[1].first + below * at[1].count) / terminal->picture[1],
                   .buttons = terminal->buttons};
}

// What follows ESC [ or ESC O: numbers, then a letter or a tilde.
static Event read_sequence(Terminal *terminal) {
    enum { LARGE = 100000, SHIFTED = 2 };
    int numbers[3] = {0}, count = 0, byte = 0;
    while ((byte = read_byte(terminal, SEQUENCE_MILLISECONDS)) >= 0 && byte < '@') {
        if (byte == ';' && count < 2) count++;
        if (byte >= '0' && byte <= '9' && numbers[count] < LARGE)
            numbers[count] = 10 * numbers[count] + byte - '0';
    }
    if ((byte == 'M' || byte == 'm') && count == 2) return pointer_event(terminal, numbers, byte == 'M');
    bool shifted = byte >= 'A' && byte <= 'D' && numbers[1] == SHIFTED;
    static const struct {
        int byte, number, key;
    } keys[] = {{'A', 0, KEY_UP},   {'B', 0, KEY_DOWN}, {'C', 0, KEY_RIGHT},   {'D', 0, KEY_LEFT},
                {'H', 0, KEY_HOME}, {'~', 1, KEY_HOME}, {'~', 5, KEY_PAGE_UP}, {'~', 6, KEY_PAGE_DOWN}};
    for (int k = 0; k < COUNT_OF(keys); k++)
        if (keys[k].byte == byte && (shifted || keys[k].number == numbers[0]))
            return (Event){EVENT_KEY, .key = keys[k].key + (shifted ? KEY_SHIFT : 0)};
    return (Event){EVENT_NONE};
}

static Event next(Screen *screen, int milliseconds) {
    Terminal *terminal = (Terminal *)screen;
    if (atomic_exchange(&terminal->interrupts->resized, 0)) return (Event){.kind = EVENT_REDRAW};
    int byte = read_byte(terminal, milliseconds);
    if (byte < 0) return (Event){.kind = byte == -1 ? EVENT_NONE : EVENT_CLOSE};
    if (byte == KEY_ESCAPE && read_byte(terminal, SEQUENCE_MILLISECONDS) >= 0) return read_sequence(terminal);
    return (Event){EVENT_KEY, .key = byte == terminal->saved.c_cc[VERASE] ? KEY_BACKSPACE : byte};
}

static void leave(Screen *screen) {
    Terminal *terminal = (Terminal *)screen;
    Text out = {0};
    terminal_forget_pictures(terminal->mode, &out);
    text_add(&out, LEAVE);
    send(terminal, &out);
    tcsetattr(terminal->keyboard, TCSADRAIN, &terminal->saved);
    close(terminal->keyboard);
    bitmap_free(&terminal->part);
    free(terminal);
}

Screen *screen_open_terminal(const JobConsole *console, PictureMode mode, Interrupts *interrupts) {
    struct termios settings;
    if (mode == PICTURES_OFF || !isatty(STDOUT_FILENO)) return NULL;
    int keyboard = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (keyboard < 0) return NULL;
    Terminal *terminal = tcgetattr(keyboard, &settings) == 0 ? malloc(sizeof *terminal) : NULL;
    if (!terminal) return close(keyboard), NULL;
    *terminal = (Terminal){{draw, next, NULL, leave, true, {1, 0.5, 0.5}},
                           console,
                           interrupts,
                           mode,
                           settings,
                           keyboard,
                           .taken = {1, 1}};
    settings.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    // Suspended, it would leave the shell on the alternate screen.
    settings.c_cc[VSUSP] = _POSIX_VDISABLE;
    settings.c_cc[VMIN] = 1, settings.c_cc[VTIME] = 0;
    tcsetattr(keyboard, TCSADRAIN, &settings);
    console->print(console->context, ENTER, strlen(ENTER));
    return &terminal->screen;
}
