// libFuzzer target: any text is refused with a message, or is lowered, optimised, planned and emitted.
#include "lang/compile.h"
#include "lang/emit/emit.h"
#include "lang/emit/listing/listing.h"
#include "lang/pass/passes.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void emit_all(const Program *program, Text *out) {
    explain_blocks(program, out);
    list_ir(program, out);
    for (int k = 0; k < program->kernels.count; k++) {
        const Kernel *kernel = program->kernels.items[k];
        SizeClass *classes = calloc((size_t)kernel_class_count(kernel), sizeof *classes);
        if (!classes) return;
        emit_c(kernel, classes, out);
        if (kernel->parallel) emit_cuda(kernel, classes, &(YuvFusion){0}, 0, out);
        free(classes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    // An import of a file would read whatever path the fuzzer made up.
    if (memmem(bytes, size, "import", strlen("import")) && memchr(bytes, '"', size)) return 0;
    if (size > 1 && memchr(bytes, '\0', size)) return 0;
    Script script = {0};
    Text text = {0};
    if (script_from_text(&script, "fuzz.vp", (const char *)bytes, size) && script_lower(&script)) {
        if (script_prepare(&script, size % 4, size % 4 == 1)) emit_all(script.program, &text);
    } else {
        script_report(&script, &text);
        if (!text.length) abort();
    }
    text_free(&text);
    script_free(&script);
    return 0;
}
