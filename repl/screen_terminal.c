// The preview on the terminal's alternate screen, with xterm's reports of the pointer.
#include "repl/screen.h"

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
    Cells room, taken;
} Terminal;

static void send(const Terminal *terminal, Text *text) {
    terminal->console->print(terminal->console->context, text_string(text), text->length);
    text_free(text);
}

static void draw(Screen *screen, const Bitmap *picture, const char *status, const char *message) {
    Terminal *terminal = (Terminal *)screen;
    Text out = {0}, drawing = {0};
    int lines = 0;
    for (const char *at = message; lines < MESSAGE_LINES && (at = strchr(at, '\n')); at++) lines++;
    Cells size = terminal_size(), room = {size.columns, size.rows - lines > 3 ? size.rows - lines - 2 : 1};
    Cells taken = picture->rgb ? terminal_picture(picture, terminal->mode, room, &drawing) : (Cells){1, 1};
    terminal_forget_pictures(terminal->mode, &out);
    if (memcmp(&room, &terminal->room, sizeof room) != 0 ||
        memcmp(&taken, &terminal->taken, sizeof taken) != 0)
        text_add(&out, "\033[2J");
    terminal->room = room, terminal->taken = taken;
    text_format(&out, "\033[H%s\033[m\033[%d;1H\033[K%s", text_string(&drawing), room.rows + 2, status);
    for (int k = 0; k < lines; k++, message += strcspn(message, "\n") + 1)
        text_format(&out, "\n\033[K%.*s", (int)strcspn(message, "\n"), message);
    text_free(&drawing);
    send(terminal, &out);
}

// -1 when none comes in time, and -2 when none ever will.
static int read_byte(int milliseconds) {
    unsigned char byte = 0;
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) <= 0) return -1;
    return read(STDIN_FILENO, &byte, 1) == 1 ? byte : -2;
}

// What follows ESC [ or ESC O: numbers, then a letter or a tilde.
static Event read_sequence(const Terminal *terminal) {
    enum { MOTION = 32, LARGE = 100000 };
    int numbers[3] = {0}, count = 0, byte = 0;
    while ((byte = read_byte(SEQUENCE_MILLISECONDS)) >= 0 && byte < '@') {
        if (byte == ';' && count < 2) count++;
        if (byte >= '0' && byte <= '9' && numbers[count] < LARGE)
            numbers[count] = 10 * numbers[count] + byte - '0';
    }
    if ((byte == 'M' || byte == 'm') && count == 2)
        return (Event){EVENT_POINTER, .x = (numbers[1] - 0.5) / terminal->taken.columns,
                       .y = (numbers[2] - 0.5) / terminal->taken.rows,
                       .pressed = byte == 'M' && !(numbers[0] & ~MOTION)};
    static const struct {
        int byte, number, key;
    } keys[] = {{'A', 0, KEY_UP},   {'B', 0, KEY_DOWN}, {'C', 0, KEY_RIGHT},   {'D', 0, KEY_LEFT},
                {'H', 0, KEY_HOME}, {'~', 1, KEY_HOME}, {'~', 5, KEY_PAGE_UP}, {'~', 6, KEY_PAGE_DOWN}};
    for (int k = 0; k < COUNT_OF(keys); k++)
        if (keys[k].byte == byte && keys[k].number == numbers[0])
            return (Event){EVENT_KEY, .key = keys[k].key};
    return (Event){EVENT_NONE};
}

static Event next(Screen *screen, int milliseconds) {
    Terminal *terminal = (Terminal *)screen;
    if (atomic_exchange(&terminal->interrupts->resized, 0)) return (Event){.kind = EVENT_REDRAW};
    int byte = read_byte(milliseconds);
    if (byte < 0) return (Event){.kind = byte == -1 ? EVENT_NONE : EVENT_CLOSE};
    if (byte == KEY_ESCAPE && read_byte(SEQUENCE_MILLISECONDS) >= 0) return read_sequence(terminal);
    return (Event){EVENT_KEY, .key = byte};
}

static void leave(Screen *screen) {
    Terminal *terminal = (Terminal *)screen;
    Text out = {0};
    terminal_forget_pictures(terminal->mode, &out);
    text_add(&out, LEAVE);
    send(terminal, &out);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->saved);
    free(terminal);
}

Screen *screen_open_terminal(const JobConsole *console, PictureMode mode, Interrupts *interrupts) {
    struct termios settings;
    if (mode == PICTURES_OFF || !isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &settings) != 0)
        return NULL;
    Terminal *terminal = malloc(sizeof *terminal);
    if (!terminal) return NULL;
    *terminal = (Terminal){{draw, next, leave, true}, console, interrupts, mode, settings, .taken = {1, 1}};
    settings.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    // Suspended, it would leave the shell on the alternate screen.
    settings.c_cc[VSUSP] = _POSIX_VDISABLE;
    settings.c_cc[VMIN] = 1, settings.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &settings);
    console->print(console->context, ENTER, strlen(ENTER));
    return &terminal->screen;
}
