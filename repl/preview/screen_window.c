// The preview in an SDL2 window.
#include "repl/preview/screen.h"

#include "repl/preview/panel.h"

#include <math.h>
#include <poll.h>

// Dear ImGui takes a few draws to open a pop-up or to hand over the keys.
enum { LEAST_WIDTH = 800, LEAST_HEIGHT = 240, SETTLING_DRAWS = 3 };

typedef struct {
    Screen screen;
    const char *title;
    Notes notes;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    Panel *panel;
    Sound *sound;
    int picture[2], area[2]; // the texture's size, and the room for it
    char named[512];
    bool shown;
    bool must_draw; // before the next event, so that the panel misses no click
    int settling;
    SDL_Event release; // of a button; it waits for a draw, so that a drag ends where the pointer did
    int buttons;       // that went down on the picture
    Event result;      // of the panel
} Window;

// The window takes its first picture's size, as far as the display allows. A message may have shown it
// sooner.
static void appear(Window *w, const Bitmap *picture, const int margins[2]) {
    SDL_Rect display = {.w = 1280, .h = 720};
    sdl.GetDisplayUsableBounds(0, &display);
    double width = picture->rgb ? picture->width : 16, height = picture->rgb ? picture->height : 9;
    double room = fmax(0.9 * display.w - margins[0], fmin(LEAST_WIDTH, display.w - margins[0]));
    double scale = fmin(fmax(1, LEAST_WIDTH / width), fmin(room / width, 0.9 * display.h / height));
    sdl.SetWindowSize(w->window, (int)fmax(LEAST_WIDTH, width * scale + margins[0]),
                      (int)fmax(LEAST_HEIGHT, height * scale) + margins[1]);
    if (w->shown) return;
    sdl.SetWindowPosition(w->window, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED);
    sdl.ShowWindow(w->window);
    w->shown = true;
}

static void upload(Window *w, const Bitmap *picture) {
    if (!w->texture || w->picture[0] != picture->width || w->picture[1] != picture->height) {
        if (w->texture) sdl.DestroyTexture(w->texture);
        w->texture = sdl.CreateTexture(w->renderer, SDL_PIXELFORMAT_RGB24, SDL_TEXTUREACCESS_STREAMING,
                                       w->picture[0] = picture->width, w->picture[1] = picture->height);
    }
    if (w->texture) sdl.UpdateTexture(w->texture, NULL, picture->rgb, 3 * picture->width);
}

static int edge(const ScreenSpan *side, int pixel) {
    return (int)lround(side->start + pixel * side->scale);
}

// What a zoomed picture has beyond its area is painted over, since clipping a stretched copy is slow and
// inexact without a GPU.
static void draw_picture(Window *w, int width, int height) {
    ScreenSpan at[2];
    viewport_place(&w->screen.viewport, w->picture, w->area, at);
    SDL_Rect from = {at[0].first, at[1].first, at[0].count, at[1].count};
    SDL_Rect to = {edge(at, from.x), edge(at + 1, from.y), 0, 0};
    to.w = SDL_max(edge(at, from.x + from.w) - to.x, 1),
    to.h = SDL_max(edge(at + 1, from.y + from.h) - to.y, 1);
    sdl.SetTextureScaleMode(w->texture, at[0].scale < 1 ? SDL_ScaleModeLinear : SDL_ScaleModeNearest);
    sdl.RenderCopy(w->renderer, w->texture, &from, &to);
    sdl.RenderFillRect(w->renderer, &(SDL_Rect){w->area[0], 0, width - w->area[0], height});
    sdl.RenderFillRect(w->renderer, &(SDL_Rect){0, w->area[1], width, height - w->area[1]});
}

// For a screen reader, and for a window too narrow for the line.
static void name(Window *w, const char *status) {
    char title[sizeof w->named];
    snprintf(title, sizeof title, "vpi: %s  %s", w->title, status);
    if (strcmp(title, w->named) != 0) sdl.SetWindowTitle(w->window, memcpy(w->named, title, sizeof title));
}

static void draw(Screen *screen, const Bitmap *picture, bool fresh, const Scene *given) {
    Window *w = (Window *)screen;
    Scene scene = *given;
    int width = 0, height = 0, margins[2];
    panel_margins(&scene, margins);
    if (!w->shown || (picture->rgb && !w->picture[0])) appear(w, picture, margins);
    sdl.GetWindowSize(w->window, &width, &height);
    w->area[0] = SDL_max(width - margins[0], 1), w->area[1] = SDL_max(height - margins[1], 1);
    sdl.SetRenderDrawColor(w->renderer, 24, 24, 24, 255);
    sdl.RenderClear(w->renderer);
    if (picture->rgb && fresh) upload(w, picture);
    if (w->texture) draw_picture(w, width, height);
    if (picture->rgb && !w->texture) scene.message = "the picture is too large for a window";
    Event result = panel_draw(w->panel, &scene, width, height);
    if (result.kind != EVENT_NONE) w->result = result;
    sdl.RenderPresent(w->renderer);
    name(w, scene.status);
    w->must_draw = false;
    if (w->settling) w->settling--;
}

static Event key_event(SDL_Keysym pressed) {
    static const struct {
        SDL_Keycode code;
        int key;
    } keys[] = {{SDLK_LEFT, KEY_LEFT},          {SDLK_RIGHT, KEY_RIGHT},    {SDLK_UP, KEY_UP},
                {SDLK_DOWN, KEY_DOWN},          {SDLK_PAGEUP, KEY_PAGE_UP}, {SDLK_PAGEDOWN, KEY_PAGE_DOWN},
                {SDLK_HOME, KEY_HOME},          {SDLK_TAB, '\t'},           {SDLK_ESCAPE, KEY_ESCAPE},
                {SDLK_BACKSPACE, KEY_BACKSPACE}};
    for (int k = 0; k < COUNT_OF(keys); k++) {
        bool shifted = (pressed.mod & KMOD_SHIFT) && keys[k].key >= KEY_LEFT && keys[k].key <= KEY_DOWN;
        if (keys[k].code == pressed.sym)
            return (Event){EVENT_KEY, .key = keys[k].key + (shifted ? KEY_SHIFT : 0)};
    }
    return (Event){EVENT_NONE};
}

// Over the panel it is outside the picture, unless a drag has led it there.
static Event pointer_event(Window *w, int x, int y) {
    ScreenSpan at[2];
    if (!w->texture || (!w->buttons && (x >= w->area[0] || y >= w->area[1])))
        return (Event){EVENT_POINTER, .x = NAN, .y = NAN};
    viewport_place(&w->screen.viewport, w->picture, w->area, at);
    return (Event){EVENT_POINTER, .x = (x + 0.5 - at[0].start) / (at[0].scale * w->picture[0]),
                   .y = (y + 0.5 - at[1].start) / (at[1].scale * w->picture[1]), .buttons = w->buttons};
}

static Event button_event(Window *w, const SDL_MouseButtonEvent *event) {
    int button = event->button == SDL_BUTTON_LEFT     ? BUTTON_LEFT
                 : event->button == SDL_BUTTON_RIGHT  ? BUTTON_RIGHT
                 : event->button == SDL_BUTTON_MIDDLE ? BUTTON_MIDDLE
                                                      : 0;
    bool on_picture = event->x < w->area[0] && event->y < w->area[1] && !panel_has_pointer(w->panel);
    w->buttons = event->state == SDL_PRESSED && on_picture ? w->buttons | button : w->buttons & ~button;
    return pointer_event(w, event->x, event->y);
}

// Characters come as text, so that they follow the keyboard's layout.
static Event translate(Window *w, const SDL_Event *event) {
    bool typing = panel_has_keys(w->panel), key = event->type == SDL_KEYDOWN || event->type == SDL_KEYUP;
    bool click = event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP;
    panel_feed(w->panel, event);
    if (click || (typing && (key || event->type == SDL_TEXTINPUT)))
        w->must_draw = true, w->settling = SETTLING_DRAWS;
    if (click) return button_event(w, &event->button);
    switch (event->type) {
    case SDL_QUIT: return (Event){.kind = EVENT_CLOSE};
    case SDL_WINDOWEVENT: return (Event){.kind = EVENT_REDRAW};
    case SDL_KEYDOWN: return typing ? (Event){EVENT_NONE} : key_event(event->key.keysym);
    case SDL_TEXTINPUT:
        return (Event){typing ? EVENT_NONE : EVENT_KEY, .key = (unsigned char)event->text.text[0]};
    case SDL_MOUSEMOTION: return pointer_event(w, event->motion.x, event->motion.y);
    case SDL_MOUSEWHEEL: return (Event){EVENT_WHEEL, .amount = event->wheel.y};
    default: return (Event){EVENT_NONE};
    }
}

// Asks for a draw once, and then has nothing more until it is done.
static Event ask_for_draw(int milliseconds) {
    return (Event){.kind = milliseconds ? EVENT_REDRAW : EVENT_NONE};
}

// SDL's own waiting wakes itself with an X message, which is fatal if it arrives after the window has closed.
static Event next(Screen *screen, int milliseconds) {
    Window *w = (Window *)screen;
    Event result = w->result;
    w->result = (Event){EVENT_NONE};
    if (result.kind != EVENT_NONE) return result;
    if (w->shown && (w->must_draw || w->settling)) return ask_for_draw(milliseconds);
    SDL_Event event = w->release;
    w->release.type = SDL_FIRSTEVENT;
    if (event.type == SDL_MOUSEBUTTONUP) return translate(w, &event);
    while (sdl.PollEvent(&event)) {
        if (event.type == SDL_MOUSEBUTTONUP)
            return w->release = event, w->must_draw = true, (Event){.kind = EVENT_REDRAW};
        result = translate(w, &event);
        if (result.kind != EVENT_NONE) return result;
        if (w->must_draw) return (Event){.kind = EVENT_REDRAW};
    }
    poll(NULL, 0, milliseconds);
    return (Event){EVENT_NONE};
}

static void play(Screen *screen, const Playhead *playhead) {
    Window *w = (Window *)screen;
    if (!w->sound && playhead->running && playhead->edit.count) w->sound = sound_open(w->notes);
    if (w->sound) sound_follow(w->sound, playhead);
}

static void leave(Screen *screen) {
    Window *w = (Window *)screen;
    sound_close(w->sound);
    panel_close(w->panel);
    if (w->renderer) sdl.DestroyRenderer(w->renderer);
    if (w->window) sdl.DestroyWindow(w->window);
    sdl.Quit();
    free(w);
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

Screen *screen_open_window(const char *title, Notes notes) {
    Window *w = (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && sdl_load() ? malloc(sizeof *w) : NULL;
    if (!w) return NULL;
    *w = (Window){.screen = {draw, next, play, leave, false, {1, 0.5, 0.5}}, .title = title, .notes = notes};
    sdl.SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    sdl.SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    sdl.SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    sdl.SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    // With no display to reach, SDL falls back on drivers that show nothing.
    const char *driver = sdl.Init(SDL_INIT_VIDEO) == 0 ? sdl.GetCurrentVideoDriver() : NULL;
    if (driver && (strcmp(driver, "x11") == 0 || strcmp(driver, "wayland") == 0) &&
        (w->window = sdl.CreateWindow("vpi", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, LEAST_WIDTH,
                                      LEAST_WIDTH / 2, SDL_WINDOW_RESIZABLE | SDL_WINDOW_HIDDEN)) &&
        (w->renderer = sdl.CreateRenderer(w->window, -1, 0)) && (w->panel = panel_open(w->renderer)))
        return &w->screen;
    leave(&w->screen);
    return NULL;
}
