#include "rt/job/listing.h"

#include "lang/emit/listing/listing.h"
#include "lang/pass/passes.h"

void listing_write(const Program *program, JobAction action, Text *out) {
    if (action == JOB_EXPLAIN)
        explain_blocks(program, out);
    else if (action == JOB_EMIT_IR)
        list_ir(program, out);
    else if (action == JOB_EMIT_LOOPS)
        list_loops(program, out);
    else
        list_code(program, action == JOB_EMIT_C ? DIALECT_C : DIALECT_CUDA, out);
}
