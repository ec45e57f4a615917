#include "rt/media/libav.h"

#include "rt/library.h"

Libav libav;

bool libav_load(const char *path, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {#name, offsetof(Libav, name)},
        LIBAV_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "FFmpeg",
                              .soname = "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &libav};
    return library_load(&library, path, error);
}
