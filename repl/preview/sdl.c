#include "repl/preview/sdl.h"

#include "rt/library.h"

Sdl sdl;

bool sdl_load(void) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {"SDL_" #name, offsetof(Sdl, name)},
        SDL_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "SDL2",
                              .soname = "libSDL2-2.0.so.0",
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &sdl};
    Error ignored;
    return library_load(&library, "a window", &ignored);
}
