// The text of --explain: how each block runs, the role of each variable in it, and what was made of it.
//
//     p@img { sum += p.G; }    ->    pixel block: parallel
//                                        'sum': sum
//                                        vectorised in ...
#include "lang/pass/passes.h"

#include "lang/loop/describe.h"

#include <string.h>

static const char *role_phrase(const Use *use) {
    static const char *const folds[] = {[OP_ADD] = "sum",
                                        [OP_AND] = "bitwise and",
                                        [OP_OR] = "bitwise or",
                                        [OP_MIN] = "min",
                                        [OP_MAX] = "max"};
    if (use->var->purpose) return use->var->purpose == PURPOSE_LAST_VALUE ? "last value" : NULL;
    switch (use->role) {
    case ROLE_PRIVATE: return use->var->type == TYPE_BUFFER ? "private" : NULL;
    case ROLE_FOLD: return folds[use->fold];
    case ROLE_LAST: return "last value";
    case ROLE_BEST: return use->greatest ? "arg-max" : "arg-min";
    case ROLE_COMPANION: return "companion";
    case ROLE_STORE:
        return use->covered[0] ? "stores to distinct cells, and may replace them all"
                               : "stores to distinct cells";
    case ROLE_SCATTER: return "scatter";
    case ROLE_ORDERED: return use->drawn ? "drawn on in raster order" : use->defined ? NULL : "append";
    default: return NULL;
    }
}

static void explain_consumers(const Kernel *kernel, Text *out) {
    for (int k = 0; k < kernel->consumers.count; k++) {
        const Consumer *reader = &kernel->consumers.items[k];
        Span span = reader->kernel->root->span;
        int line = 0, column = 0;
        if (!span.source || (kernel->root->flags | reader->kernel->root->flags) & FLAG_RERUN) continue;
        span_locate(span, &line, &column);
        text_format(out, "    %s with ",
                    reader->obstacle ? "not fused" : "fused in sliding rows, where that pays,");
        if (reader->kernel == kernel)
            text_add(out, "its next run");
        else if (span.source == kernel->root->span.source)
            text_format(out, "the block at %d:%d", line, column);
        else
            text_format(out, "the block at %s:%d:%d", span.source->name, line, column);
        if (reader->obstacle) text_format(out, ": %s", reader->obstacle);
        text_add(out, "\n");
    }
}

static void explain_kernel(const Kernel *kernel, bool for_gpu, Text *out) {
    if (!kernel->parallel && kernel->root->flags & FLAG_RERUN) {
        text_format(out, "runs again in order, if an iteration has read %s without setting it\n",
                    kernel->cause);
        return;
    }
    if (!kernel->parallel) {
        text_format(out, "sequential, because of %s\n", kernel->cause);
        if (kernel->advice) text_format(out, "    %s\n", kernel->advice);
        return;
    }
    text_add(out, "parallel\n");
    size_t start = out->length;
    Text line = {0};
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!role_phrase(use)) continue;
        text_clear(&line);
        text_format(&line, "    '%s': %s", use->var->name, role_phrase(use));
        if (use->leader) text_format(&line, " of '%s'", use->leader->var->name);
        text_add(&line, use->var->float_sum ? ", in double precision\n" : "\n");
        if (!out->failed && !strstr(text_string(out) + start, text_string(&line)))
            text_add(out, text_string(&line));
    }
    text_free(&line);
    if (kernel->root->flags & FLAG_JAMMED)
        text_add(out, "    unrolled and jammed, so that iterations share their work\n");
    schedule_describe(kernel, for_gpu, "    ", NULL, out);
}

static void explain_block(const Program *program, const SourceBlock *source, const Instr *block, Text *out) {
    int line = 0, column = 0;
    span_locate(source->span, &line, &column);
    text_format(out, "%s:%d:%d: %s block: ", source->span.source->name, line, column,
                walk_names[source->kind]);
    const Loop *loop = block ? block->loop : NULL;
    if (loop && loop->kernel)
        explain_kernel(loop->kernel, program->for_gpu, out);
    else if (loop && loop->hosted)
        text_format(
            out, "sequential, because of %s\n    runs in the evaluator; the blocks inside it are compiled\n",
            loop->hosted);
    else if (source->nested)
        text_add(out, "runs inside the block around it\n");
    else if (!loop && source->fused)
        text_add(out, "parallel, fused into the block that reads it\n");
    else if (!loop)
        text_add(out, "removed, as it changes nothing that is used\n");
    else
        text_add(out, loop->carried.count ? "frames overlap, taking turns where they carry values\n"
                                          : "frames overlap\n");
    if (loop && loop->kernel) explain_consumers(loop->kernel, out);
    for (int k = 0; loop && k < loop->carried.count; k++)
        if (!k || loop->carried.items[k]->name != loop->carried.items[k - 1]->name)
            text_format(out, "    '%s': %s\n", loop->carried.items[k]->name,
                        loop->carried.items[k]->history ? "history" : "carried");
}

// A block whose loops have been rearranged is a range.
static bool is_of_kind(const Instr *loop, WalkKind kind) {
    return (loop->loop->kind == kind && kind != WALK_FOR) ||
           (loop->loop->kind == WALK_RANGE && kind != WALK_FRAME && kind != WALK_BOX);
}

void explain_blocks(const Program *program, Text *out) {
    for (int k = 0; k < program->blocks.count; k++) {
        const SourceBlock *source = &program->blocks.items[k];
        bool earlier = false, found = false;
        for (int n = 0; n < k && !earlier; n++)
            earlier = span_same_place(program->blocks.items[n].span, source->span);
        if (earlier) continue;
        // A function that is called twice has its blocks twice.
        EACH_NESTED (instr, program->top) {
            if (!instr->loop || !is_of_kind(instr, source->kind) ||
                !span_same_place(instr->span, source->span))
                continue;
            explain_block(program, source, instr, out);
            found = true;
        }
        if (!found && !source->implied) explain_block(program, source, NULL, out);
    }
}
