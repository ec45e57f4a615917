// Finds the kernels that may run together, a few rows at a time.
//
//     c@a { c = <-1,0>c + <1,0>c; }    stores row y of a new `a` in its row y
//     c@a { c = <0,-1>c + <0,1>c; }    reads rows y - 1 to y + 1 of that
//
// Both are marked as `queued`, and their uses of that buffer as `ring`. The scheduler then holds the first
// launch back, and chooses from the real sizes whether three rows of the buffer will do
// (rt/schedule/pipeline.h). It checks all that it relies on, so a mark is only a permission, and the flow of
// buffers here need not be exact.
#include "lang/pass/passes.h"

#include "lang/ir/kernel.h"

enum { MOST_ORIGINS = 8, LONGEST_SEARCH = 32, DEEPEST_LOOP = 4 };

// What a variable was given somewhere.
typedef struct BufferDefinition {
    const Region *region;
    Kernel *writer; // NULL when no kernel's
    int time;       // of the writer
    bool last;      // of those that one instruction gave
    const struct BufferDefinition *older;
} BufferDefinition;

typedef struct {
    Program *program;
    const BufferDefinition **definitions; // by variable, the latest first
    int time, flushed;
    int depth;
    Kernel *converter; // stands for what fills the planes of input images; NULL when they come whole
} Tracer;

static bool encloses(const Region *outer, const Region *region) {
    while (region && region != outer) region = region->owner ? region->owner->parent : NULL;
    return region != NULL;
}

static bool on_other_side(const Region *from, const Region *region) {
    for (; from->owner; from = from->owner->parent)
        if (from == from->owner->body && from->owner->other && encloses(from->owner->other, region))
            return true;
    return false;
}

// The kernels whose buffer the variable may hold at `at`.
static int find_origins(const Tracer *t, const Var *var, const Instr *at, const BufferDefinition **origins) {
    int count = 0, steps = 0;
    for (const BufferDefinition *d = t->definitions[var->id]; d && steps++ < LONGEST_SEARCH; d = d->older) {
        if (d->writer && count < MOST_ORIGINS && !on_other_side(d->region, at->parent)) origins[count++] = d;
        if (d->last && encloses(d->region, at->parent)) break;
    }
    return count;
}

static void define(Tracer *t, const Var *var, BufferDefinition definition) {
    BufferDefinition *kept = ARENA_NEW(t->program->arena, BufferDefinition);
    *kept = definition;
    kept->older = t->definitions[var->id];
    t->definitions[var->id] = kept;
}

static const char *about(const Tracer *t, const char *before, const Use *use, const char *after) {
    return arena_format(t->program->arena, "%s '%s'%s", before, use->var->name, after);
}

// What keeps a kernel from waiting its turn and running in bands of rows, as a predicate; or NULL. One with
// results cannot wait, so it may read in a pipeline but not be one that `writes`.
static const char *kernel_obstacle(const Tracer *t, const Kernel *kernel, bool writes) {
    if (kernel == t->converter) return NULL;
    const Loop *loop = kernel->root->loop;
    if (!kernel->parallel) return "is sequential";
    if (loop->kind == WALK_RANGE || loop->rank < 2) return "has no rows";
    if (kernel->events.count) return "prints, draws, appends or may fail";
    if (kernel->root->args[BLOCK_SHARE]->range.lo > 0) return "is for the GPU";
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_SCATTER) return about(t, "scatters into", use, "");
        if (use->var->purpose == PURPOSE_GUESS) return "may have to run again";
        // Bands would take layers out of raster order, and a search gives up early only when it runs alone.
        if (use->result >= 0 && (writes || loop->rank > 2 || (use->role == ROLE_BEST && kernel->loops)))
            return about(t, "reduces into", use, "");
        if (use_needs_scratch(use)) return about(t, "needs memory of its own for", use, "");
        if (!is_shared_buffer(use) || !use->written) continue;
        if (!use->covered[0]) return about(t, "keeps some of the old cells of", use, "");
        if (!use->rows.holds) return about(t, "does not store to", use, " row by row");
    }
    return NULL;
}

// Such sums take the address of a whole rectangle.
static bool may_be_summed(const Kernel *kernel, const Use *use) {
    for (int k = 0; k < use->sites.count && use->var->cell == CELL_BYTE; k++) {
        const Instr *loop = use->sites.items[k]->parent->owner;
        if (loop != kernel->root && loop->op == OP_BLOCK &&
            (kernel->root->loop->kind == WALK_BOX || ir_contains(loop->body, OP_ABS)))
            return true;
    }
    return false;
}

static const char *read_obstacle(const Tracer *t, const Kernel *reader, const Use *use) {
    if (!use->rows.holds) return about(t, "may read any row of", use, "");
    return may_be_summed(reader, use) ? about(t, "sums windows of", use, "") : NULL;
}

static void queue(Kernel *kernel) {
    kernel->queued = true;
    for (int k = 0; k < kernel->uses.count; k++)
        if (is_shared_buffer(kernel->uses.items[k]) && kernel->uses.items[k]->written)
            kernel->uses.items[k]->ring = true;
}

static void note(const Tracer *t, Kernel *writer, Kernel *reader, const char *obstacle) {
    for (int k = 0; k < writer->consumers.count; k++) {
        Consumer *known = &writer->consumers.items[k];
        if (known->kernel != reader) continue;
        if (!known->obstacle) known->obstacle = obstacle;
        return;
    }
    VECTOR_PUSH(t->program->arena, writer->consumers, ((Consumer){reader, obstacle}));
}

static void link_reader(Tracer *t, Kernel *reader, Use *use, const BufferDefinition *origin) {
    Arena *arena = t->program->arena;
    const char *first = kernel_obstacle(t, origin->writer, true), *second = kernel_obstacle(t, reader, false),
               *why = NULL;
    if (!second) second = read_obstacle(t, reader, use);
    if (first || second) {
        why = arena_format(arena, "%s %s", first ? "this block" : "that one", first ? first : second);
    } else if (origin->time < t->flushed) {
        why = "something between them needs whole pictures";
    } else {
        queue(origin->writer), queue(reader);
        use->ring = true;
    }
    note(t, origin->writer, reader, why);
}

static void trace_kernel(Tracer *t, Kernel *kernel) {
    const Instr *root = kernel->root;
    bool flushes = kernel->events.count;
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        const BufferDefinition *origins[MOST_ORIGINS];
        int count = is_shared_buffer(use) && !use->covered[0] ? find_origins(t, use->var, root, origins) : 0;
        for (int n = 0; n < count; n++) {
            link_reader(t, kernel, use, origins[n]);
            flushes |= origins[n]->time >= t->flushed && origins[n]->writer->queued &&
                       kernel_obstacle(t, kernel, true);
        }
    }
    if (flushes) t->flushed = ++t->time;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written)
            define(t, use->var, (BufferDefinition){root->parent, kernel, t->time, true, NULL});
    }
}

static void trace_access(Tracer *t, const Instr *instr) {
    const BufferDefinition *origins[MOST_ORIGINS];
    int count =
        instr->from && instr->from->type == TYPE_BUFFER ? find_origins(t, instr->from, instr, origins) : 0;
    bool flushes = needs_whole_buffers(instr);
    for (int n = 0; n < count && instr->op == OP_LOAD; n++)
        flushes |= origins[n]->time >= t->flushed && !kernel_obstacle(t, origins[n]->writer, true);
    for (int n = 0; n < count && instr->op == OP_GIVE && t->converter && instr->from->cell <= CELL_LEVEL; n++)
        if (origins[n]->time >= t->flushed && !kernel_obstacle(t, origins[n]->writer, true))
            queue(origins[n]->writer);
    if (flushes) t->flushed = ++t->time;
    if (!instr->var || instr->var->type != TYPE_BUFFER) return;
    Kernel *writer = (instr->op == OP_INPUT || instr->op == OP_TAKE) && instr->var->cell <= CELL_LEVEL
                         ? t->converter
                         : NULL;
    if (instr->op != OP_PUT)
        define(t, instr->var, (BufferDefinition){instr->parent, writer, t->time, true, NULL});
    for (int n = 0; n < count && (instr->op == OP_COPY || instr->op == OP_PUT || instr->op == OP_PICK); n++)
        define(t, instr->var,
               (BufferDefinition){instr->parent, origins[n]->writer, origins[n]->time, false, NULL});
}

static void trace(Tracer *t, const Region *region) {
    EACH_INSTR (instr, region) {
        if (instr->loop && instr->loop->kernel) {
            trace_kernel(t, instr->loop->kernel);
            continue;
        }
        trace_access(t, instr);
        int flushed = t->flushed;
        // The second time round a loop sees what the first left.
        bool again = instr->loop && instr->op != OP_FRAMES && t->depth < DEEPEST_LOOP;
        t->depth += again;
        for (int round = 0; round <= again; round++) trace(t, instr->body);
        t->depth -= again;
        if (instr->op == OP_IF) t->flushed = flushed;
        trace(t, instr->other);
        if (instr->op == OP_IF) t->flushed = flushed;
        if (instr->op == OP_FRAMES) t->flushed = ++t->time;
    }
}

void pass_pipelines(Program *program, bool converts) {
    Tracer t = {.program = program, .converter = converts ? ARENA_NEW(program->arena, Kernel) : NULL};
    t.definitions = ARENA_ARRAY(program->arena, const BufferDefinition *, program->vars.count);
    trace(&t, program->top);
}
