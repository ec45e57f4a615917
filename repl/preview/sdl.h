// SDL2, which is loaded only for a window, so that no other run waits for it. Its functions are called as
// `sdl.NAME`, after sdl_load.
#ifndef VPI_REPL_PREVIEW_SDL_H
#define VPI_REPL_PREVIEW_SDL_H

#include <SDL.h>
#include <stdbool.h>

#define SDL_FUNCTIONS(X)      \
    X(ClearQueuedAudio)       \
    X(CloseAudioDevice)       \
    X(CreateRenderer)         \
    X(CreateTexture)          \
    X(CreateWindow)           \
    X(DestroyRenderer)        \
    X(DestroyTexture)         \
    X(DestroyWindow)          \
    X(GetCurrentVideoDriver)  \
    X(GetDisplayUsableBounds) \
    X(GetError)               \
    X(GetQueuedAudioSize)     \
    X(GetWindowSize)          \
    X(Init)                   \
    X(OpenAudioDevice)        \
    X(PauseAudioDevice)       \
    X(PollEvent)              \
    X(QueueAudio)             \
    X(Quit)                   \
    X(RenderClear)            \
    X(RenderCopy)             \
    X(RenderFillRect)         \
    X(RenderGeometryRaw)      \
    X(RenderPresent)          \
    X(RenderSetClipRect)      \
    X(SetHint)                \
    X(SetRenderDrawColor)     \
    X(SetTextureBlendMode)    \
    X(SetTextureScaleMode)    \
    X(SetWindowPosition)      \
    X(SetWindowSize)          \
    X(SetWindowTitle)         \
    X(ShowWindow)             \
    X(UpdateTexture)

typedef struct {
#define DECLARE(name) __typeof__(SDL_##name) *name; // NOLINT(bugprone-macro-parentheses): `name` is declared
    SDL_FUNCTIONS(DECLARE)
#undef DECLARE
} Sdl;

extern Sdl sdl;

bool sdl_load(void);

#endif
