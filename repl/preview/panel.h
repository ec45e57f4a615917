// All of a window but its picture, with Dear ImGui: the controls to the right, the timeline and the status
// line below, and messages on top. There is one at a time.
#ifndef VPI_REPL_PREVIEW_PANEL_H
#define VPI_REPL_PREVIEW_PANEL_H

#ifdef __cplusplus
#include <SDL.h>
extern "C" {
#endif

#include "repl/preview/scene.h"
#include "repl/preview/sdl.h"

typedef struct Panel Panel;

// NULL when the renderer cannot hold its font.
Panel *panel_open(SDL_Renderer *renderer);
void panel_close(Panel *panel);
// What it takes from the window's width and height.
void panel_margins(const Scene *scene, int margins[2]);
// Notes an event, which has its effect at the next draw.
void panel_feed(Panel *panel, const SDL_Event *event);
// As of the last draw: whether the pointer's buttons, or the keys, are the panel's alone.
bool panel_has_pointer(const Panel *panel);
bool panel_has_keys(const Panel *panel);
// Changes the scene's controls as the user asks, and returns what else was done.
Event panel_draw(Panel *panel, const Scene *scene, int width, int height);

#ifdef __cplusplus
}
#endif

#endif
