#include "lang/emit/listing/listing.h"

#include <stdlib.h>
#include <string.h>

void list_code(const Program *program, Dialect dialect, Text *out) {
    for (int k = 0; k < program->kernels.count; k++) {
        const Kernel *kernel = program->kernels.items[k];
        size_t count = (size_t)kernel_class_count(kernel);
        if (dialect != DIALECT_C && !kernel->parallel) continue;
        SizeClass *classes = malloc(count);
        if (!classes) {
            out->failed = true;
            return;
        }
        int line = 0, column = 0;
        span_locate(kernel->root->span, &line, &column);
        if (!out->length) emit_prelude(out);
        text_format(out, "\n// The kernel at line %d, column %d.\n", line, column);
        // Each kernel is compiled alone; numbering their names lets the whole text compile too.
        static const char *const names[] = {"run",      "iterate",  "vp_kernel",
                                            "vp_block", "vp_merge", "Arguments"};
        for (int n = 0; n < COUNT_OF(names); n++)
            text_format(out, "#undef %s\n#define %s %s_%d\n", names[n], names[n], names[n], k);
        text_add(out, "#undef S\n");
        memset(classes, size_class_typical(), count);
        if (dialect == DIALECT_C)
            emit_c(kernel, classes, out);
        else
            emit_cuda(kernel, classes, &(YuvFusion){0}, 0, out);
        free(classes);
    }
}
