// libFuzzer: any module is refused with a message, or is lowered and planned.
#include "lang/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum { MOST_FILES = 3 };

static const char *as_file(const uint8_t *bytes, size_t size) {
    static int file = -1;
    static char path[64];
    if (file < 0) file = memfd_create("module", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size) abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

// The bits of `choices` say what each file is.
static bool compile(Script *script, const char *path, int count, size_t choices) {
    XfrpFile files[MOST_FILES];
    Port ports[MOST_FILES];
    XfrpOptions options = {.ticks = choices & 1 ? 3 : 0, .unfused = (choices & 6) == 6};
    if (choices & 8) options.width = 4, options.height = 3;
    for (int k = 0; k < count; k++) {
        size_t kind = choices >> (4 + 2 * k);
        files[k] = (XfrpFile){"file", kind & 1};
        ports[k] = kind & 1 ? (Port){.rank = kind & 2 ? 1 : 2} : (Port){.moving = kind & 2};
    }
    if (!script_read_xfrp(script, path, options, files, count, true)) return false;
    if (script->xfrp->inputs.count <= count) script->options.inputs = ports;
    return script_lower(script) && script_prepare(script, true, choices & 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = as_file(bytes, size);
    size_t choices = 0;
    for (size_t k = 0; k < size; k++) choices = 31 * choices + bytes[k];
    Script script = {0};
    Text messages = {0};
    if (!compile(&script, path, (int)(size % (MOST_FILES + 1)), choices)) {
        script_report(&script, &messages);
        if (!messages.length) abort();
    }
    text_free(&messages);
    script_free(&script);
    return 0;
}
