// The preview in an SDL2 window. The library is loaded only now, so that no other run waits for it.
#include "repl/screen.h"

#include "lang/prelude/font.h"

#include <SDL.h>
#include <dlfcn.h>
#include <math.h>
#include <poll.h>

#define SDL_FUNCTIONS(X)      \
    X(SetHint)                \
    X(Init)                   \
    X(Quit)                   \
    X(GetCurrentVideoDriver)  \
    X(GetDisplayUsableBounds) \
    X(CreateWindow)           \
    X(DestroyWindow)          \
    X(SetWindowSize)          \
    X(SetWindowTitle)         \
    X(GetWindowSize)          \
    X(ShowWindow)             \
    X(SetWindowPosition)      \
    X(CreateRenderer)         \
    X(DestroyRenderer)        \
    X(CreateTexture)          \
    X(DestroyTexture)         \
    X(UpdateTexture)          \
    X(SetRenderDrawColor)     \
    X(RenderClear) X(RenderCopy) X(RenderFillRect) X(RenderFillRects) X(RenderPresent) X(PollEvent)

enum {
    DOT = 2,
    PITCH = DOT * (FONT_WIDTH + 1),
    LINE = DOT * (FONT_HEIGHT + 3),
    LEAST_WIDTH = 800,
    MESSAGE_LINES = 12
};

typedef struct {
    Screen screen;
#define X(name) __typeof__(SDL_##name) *(name);
    SDL_FUNCTIONS(X)
#undef X
    const char *title;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    int width, height; // of the texture
    bool shown;
    SDL_Rect place; // of the picture
} Window;

// It is never unloaded, since its drivers leave handlers behind.
static bool load(Window *w) {
    void *library = dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL), *address = NULL;
    bool found = library != NULL;
#define X(name)                                                \
    found = found && (address = dlsym(library, "SDL_" #name)); \
    memcpy(&w->name, &address, sizeof address);
    SDL_FUNCTIONS(X)
#undef X
    return found;
}

static void write_line(Window *w, const char *text, size_t length, int top) {
    int left = DOT * 2;
    for (const unsigned char *at = (const unsigned char *)text; length; at++, length--) {
        SDL_Rect dots[FONT_WIDTH * FONT_HEIGHT];
        int count = 0;
        if ((*at & 0xC0) == 0x80) continue;
        for (int y = 0; y < FONT_HEIGHT; y++)
            for (int x = 0; x < FONT_WIDTH; x++)
                if (*at != '\t' && font_pixel(*at, x, y))
                    dots[count++] = (SDL_Rect){left + DOT * x, top + DOT * (y + 1), DOT, DOT};
        w->RenderFillRects(w->renderer, dots, count);
        left += PITCH;
    }
}

// The window first appears at the picture's size, as far as the display allows.
static void appear(Window *w, const Bitmap *picture) {
    SDL_Rect display = {.w = 1280, .h = 720};
    w->GetDisplayUsableBounds(0, &display);
    double width = picture->rgb ? picture->width : 16, height = picture->rgb ? picture->height : 9;
    double scale = fmin(fmax(1, LEAST_WIDTH / width), 0.9 * fmin(display.w / width, display.h / height));
    w->SetWindowSize(w->window, (int)fmax(LEAST_WIDTH, width * scale), (int)(height * scale) + 1 + LINE);
    w->SetWindowPosition(w->window, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED);
    w->ShowWindow(w->window);
    w->shown = true;
}

static void draw_picture(Window *w, const Bitmap *picture, int width, int height) {
    double scale = fmin((double)width / picture->width, (double)height / picture->height);
    if (!w->texture || w->width != picture->width || w->height != picture->height) {
        if (w->texture) w->DestroyTexture(w->texture);
        w->SetHint(SDL_HINT_RENDER_SCALE_QUALITY, scale < 1 ? "linear" : "nearest");
        w->texture = w->CreateTexture(w->renderer, SDL_PIXELFORMAT_RGB24, SDL_TEXTUREACCESS_STREAMING,
                                      w->width = picture->width, w->height = picture->height);
    }
    w->place =
        (SDL_Rect){.w = (int)fmax(1, picture->width * scale), .h = (int)fmax(1, picture->height * scale)};
    w->place.x = (width - w->place.w) / 2, w->place.y = (height - w->place.h) / 2;
    if (w->texture && w->UpdateTexture(w->texture, NULL, picture->rgb, 3 * picture->width) == 0)
        w->RenderCopy(w->renderer, w->texture, NULL, &w->place);
}

static void draw(Screen *screen, const Bitmap *picture, const char *status, const char *message) {
    Window *w = (Window *)screen;
    int width = 0, height = 0;
    if (!w->shown) appear(w, picture);
    w->GetWindowSize(w->window, &width, &height);
    w->SetRenderDrawColor(w->renderer, 24, 24, 24, 255);
    w->RenderClear(w->renderer);
    if (picture->rgb) draw_picture(w, picture, width, height - LINE);
    if (picture->rgb && !w->texture) message = "the picture is too large for a window";
    for (int line = 0; *message && line < MESSAGE_LINES; line++) {
        size_t length = strcspn(message, "\n"), fits = width > 2 * PITCH ? (size_t)(width / PITCH) - 1 : 1;
        if (length > fits) length = fits;
        w->SetRenderDrawColor(w->renderer, 72, 16, 16, 255);
        w->RenderFillRect(w->renderer, &(SDL_Rect){0, line * LINE, width, LINE});
        w->SetRenderDrawColor(w->renderer, 255, 255, 255, 255);
        write_line(w, message, length, line * LINE);
        message += length + (message[length] == '\n');
    }
    w->SetRenderDrawColor(w->renderer, 220, 220, 220, 255);
    write_line(w, status, strlen(status), height - LINE);
    w->RenderPresent(w->renderer);
    // For a screen reader, and for a window too narrow for the line.
    char title[512];
    snprintf(title, sizeof title, "vpi: %s  %s", w->title, status);
    w->SetWindowTitle(w->window, title);
}

static Event key_event(SDL_Keycode code) {
    static const struct {
        SDL_Keycode code;
        int key;
    } keys[] = {{SDLK_LEFT, KEY_LEFT}, {SDLK_RIGHT, KEY_RIGHT},    {SDLK_UP, KEY_UP},
                {SDLK_DOWN, KEY_DOWN}, {SDLK_PAGEUP, KEY_PAGE_UP}, {SDLK_PAGEDOWN, KEY_PAGE_DOWN},
                {SDLK_HOME, KEY_HOME}, {SDLK_TAB, '\t'},           {SDLK_ESCAPE, KEY_ESCAPE}};
    for (int k = 0; k < COUNT_OF(keys); k++)
        if (keys[k].code == code) return (Event){EVENT_KEY, .key = keys[k].key};
    return (Event){EVENT_NONE};
}

static Event pointer_event(const Window *w, int x, int y, bool pressed) {
    return (Event){EVENT_POINTER, .x = (x + 0.5 - w->place.x) / w->place.w,
                   .y = (y + 0.5 - w->place.y) / w->place.h, .pressed = pressed};
}

// Characters come as text, so that they follow the keyboard's layout.
static Event translate(const Window *w, const SDL_Event *event) {
    switch (event->type) {
    case SDL_QUIT: return (Event){.kind = EVENT_CLOSE};
    case SDL_WINDOWEVENT: return (Event){.kind = EVENT_REDRAW};
    case SDL_KEYDOWN: return key_event(event->key.keysym.sym);
    case SDL_TEXTINPUT: return (Event){EVENT_KEY, .key = (unsigned char)event->text.text[0]};
    case SDL_MOUSEMOTION:
        return pointer_event(w, event->motion.x, event->motion.y, event->motion.state & SDL_BUTTON_LMASK);
    case SDL_MOUSEBUTTONDOWN:
        return pointer_event(w, event->button.x, event->button.y, event->button.button == SDL_BUTTON_LEFT);
    default: return (Event){EVENT_NONE};
    }
}

// SDL's own waiting wakes itself with an X message, which is fatal if it arrives after the window has closed.
static Event next(Screen *screen, int milliseconds) {
    Window *w = (Window *)screen;
    for (SDL_Event event; w->PollEvent(&event);) {
        Event result = translate(w, &event);
        if (result.kind != EVENT_NONE) return result;
    }
    poll(NULL, 0, milliseconds);
    return (Event){EVENT_NONE};
}

static void leave(Screen *screen) {
    Window *w = (Window *)screen;
    if (w->renderer) w->DestroyRenderer(w->renderer);
    if (w->window) w->DestroyWindow(w->window);
    w->Quit();
    free(w);
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

Screen *screen_open_window(const char *title) {
    Window *w = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ? malloc(sizeof *w) : NULL;
    if (w) *w = (Window){.screen = {draw, next, leave, false}, .title = title, .place = {0, 0, 1, 1}};
    if (!w || !load(w)) return free(w), NULL;
    w->SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    w->SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    w->SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    // With no display to reach, SDL falls back on drivers that show nothing.
    const char *driver = w->Init(SDL_INIT_VIDEO) == 0 ? w->GetCurrentVideoDriver() : NULL;
    if (driver && (strcmp(driver, "x11") == 0 || strcmp(driver, "wayland") == 0) &&
        (w->window = w->CreateWindow("vpi", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, LEAST_WIDTH,
                                     LEAST_WIDTH / 2, SDL_WINDOW_RESIZABLE | SDL_WINDOW_HIDDEN)) &&
        (w->renderer = w->CreateRenderer(w->window, -1, 0)))
        return &w->screen;
    leave(&w->screen);
    return NULL;
}
