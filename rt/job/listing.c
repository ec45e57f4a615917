#include "rt/job/listing.h"

#include "lang/emit/emit.h"
#include "lang/emit/listing/listing.h"
#include "lang/pass/passes.h"

#include <stdlib.h>
#include <string.h>

static void emit_program(const Program *program, Dialect dialect, Text *out) {
    for (int k = 0; k < program->kernels.count; k++) {
        const Kernel *kernel = program->kernels.items[k];
        size_t count = (size_t)kernel_class_count(kernel);
        SizeClass *classes = dialect == DIALECT_C || kernel->parallel ? malloc(count) : NULL;
        if (!classes) continue;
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

void listing_write(const Program *program, JobAction action, Text *out) {
    if (action == JOB_EXPLAIN)
        plan_explain(program, out);
    else if (action == JOB_EMIT_IR)
        list_ir(program, out);
    else if (action == JOB_EMIT_LOOPS)
        list_loops(program, out);
    else
        emit_program(program, action == JOB_EMIT_C ? DIALECT_C : DIALECT_CUDA, out);
}
