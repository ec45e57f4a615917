#include "rt/text/libraries.h"

#include "lang/base/arena.h"
#include "rt/library.h"

Libtext libtext;

bool libtext_load(Error *error) {
#define LIST(name) {#name, offsetof(Libtext, name)},
    static const LibrarySymbol fontconfig[] = {FONTCONFIG_FUNCTIONS(LIST)},
                               fribidi[] = {FRIBIDI_FUNCTIONS(LIST)}, harfbuzz[] = {HARFBUZZ_FUNCTIONS(LIST)};
#undef LIST
    static Library libraries[] = {
        {"fontconfig", "libfontconfig.so.1", fontconfig, COUNT_OF(fontconfig), &libtext, false},
        {"FriBidi", "libfribidi.so.0", fribidi, COUNT_OF(fribidi), &libtext, false},
        {"HarfBuzz", "libharfbuzz.so.0", harfbuzz, COUNT_OF(harfbuzz), &libtext, false},
    };
    for (int k = 0; k < COUNT_OF(libraries); k++)
        if (!library_load(&libraries[k], "text in a font", error)) return false;
    return true;
}
