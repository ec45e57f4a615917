// Compiles the CUDA text on standard input for an H100, as the GPU device would. It needs no card.
// Exits 0 when the text compiles, 1 when it does not, and 77 when there is no NVRTC.
#include "lang/base/text.h"
#include "rt/device/nvrtc.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARCHITECTURE = 90, EXIT_SKIP = 77 };

int main(void) {
    Error error = {"cannot read standard input"};
    Nvrtc *nvrtc = nvrtc_open(INT_MAX, ARCHITECTURE, &error);
    if (!nvrtc) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_SKIP;
    }
    Text text = {0};
    char block[4096];
    for (size_t got; (got = fread(block, 1, sizeof block, stdin)) > 0;) text_append(&text, block, got);
    void *image = text.failed || ferror(stdin) ? NULL : nvrtc_compile(nvrtc, text_string(&text), &error);
    int status = image ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!image) fprintf(stderr, "%s\n", error.message);
    free(image);
    text_free(&text);
    nvrtc_close(nvrtc);
    return status;
}
