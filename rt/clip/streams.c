// Making streams.
#include "lang/limits.h"
#include "rt/clip/timeline.h"

#include <math.h>
#include <stdlib.h>

static void free_parts(Stream *stream) {
    if (!stream->probed) machine_destroy(stream->start);
    free(stream->times), free(stream->picks), free((EditPiece *)stream->edit.pieces);
}

// Takes the machine and the arrays.
static Stream *stream_create(Task *task, Stream start) {
    Stream *stream = malloc(sizeof *stream);
    if (!stream) return free_parts(&start), error_set(task->accessor.error, "out of memory"), NULL;
    *stream = start;
    stream->references = 1;
    stream->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stream->root = start.base ? start.base->root : stream;
    const Stream *used[] = {start.base, start.sources[0], start.sources[1], start.behind, start.probed};
    for (int k = 0; k < COUNT_OF(used); k++) held_share(TYPE_STREAM, (Scalar){.p = (Stream *)used[k]});
    return stream;
}

void stream_release(Stream *stream) {
    if (!stream || --stream->references) return;
    for (int k = 0; stream->final && k < stream->frames->loop->carried.count; k++)
        held_release(stream->frames->loop->carried.items[k]->type, stream->final[k]);
    free_parts(stream);
    const Stream *used[] = {stream->base, stream->sources[0], stream->sources[1], stream->behind,
                            stream->probed};
    for (int k = 0; k < COUNT_OF(used); k++) stream_release((Stream *)used[k]);
    free(stream->final), free(stream);
}

Stream *stream_of_clip(Task *task, Clip *clip) {
    return stream_create(task, (Stream){.kind = STREAM_CLIP,
                                        .clip = clip,
                                        .width = clip->width,
                                        .height = clip->height,
                                        .tags = clip->tags,
                                        .measured = true,
                                        .length = clip->frames,
                                        .fps = clip->fps});
}

static const char *describe_blank(const Machine *machine, const Instr *instr, Stream *blank) {
    Scalar size[4];
    for (int k = 0; k < 4; k++) size[k] = machine->caller.values[instr->args[k]->id];
    *blank = (Stream){.kind = STREAM_BLANK,
                      .width = size[0].i,
                      .height = size[1].i,
                      .length = size[2].i,
                      .fps = (double)size[3].f,
                      .tags = instr->count > 4 ? machine->caller.values[instr->args[4]->id].i : 0,
                      .measured = true};
    if (blank->length < 0) return "a stream's number of frames cannot be negative";
    if (fps_problem(blank->fps)) return fps_problem(blank->fps);
    return ir_shape_problem(CELL_BYTE, 2, (int64_t[]){blank->width, blank->height});
}

Stream *stream_in(Machine *machine, const Instr *instr) {
    Stream *stream = machine->caller.vars[instr->from->id].p;
    if (!stream) fault_never_made(machine, instr, instr->from);
    return stream;
}

// A float cannot hold 30000/1001, so a rate that is a simple multiple of another's is taken to be just that.
static double exact_rate(double fps, double like) {
    for (int times = 1; times <= 8; times++) {
        double ratio = round(fps / like * times) / times;
        if (fabs(ratio * like - fps) < 2e-7 * fps) return ratio * like;
    }
    return fps;
}

static Flow adopt(Machine *machine, const Instr *instr, Stream start) {
    if (start.depth > 2 * LIMIT_STREAM_STAGES)
        return free_parts(&start),
               task_fault(machine->task, instr->span, "this stream passes the limit of %d frame blocks",
                          LIMIT_STREAM_STAGES);
    Stream *stream = stream_create(machine->task, start);
    machine_set(machine, instr->var, (Scalar){.p = stream});
    // The variable holds it, which the analyser loses in the union.
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
    return stream ? FLOW_ON : FLOW_FAULT;
}

static Flow make_blank(Machine *machine, const Instr *instr) {
    Stream start;
    const char *problem = describe_blank(machine, instr, &start);
    if (problem) return task_fault(machine->task, instr->span, "%s", problem);
    const Stream *like = instr->from ? stream_in(machine, instr) : NULL;
    if (instr->from && !like) return FLOW_FAULT;
    if (like) start.fps = exact_rate(start.fps, like->root->fps);
    if (like && !edit_inherit(machine->task, like, &start))
        return free_parts(&start), fault_at(machine, instr);
    return adopt(machine, instr, start);
}

static Flow make_edit(Machine *machine, const Instr *instr) {
    Stream *from = stream_in(machine, instr), *before = machine->caller.vars[instr->var->id].p;
    if (!from) return FLOW_FAULT;
    Stream start = {.kind = STREAM_EDIT, .sources = {from}};
    if (instr->op == OP_APPEND && !before) return fault_never_made(machine, instr, instr->var);
    if (instr->op == OP_APPEND) start.sources[0] = before, start.sources[1] = from;
    start.depth = 2 + (start.sources[0]->depth > from->depth ? start.sources[0]->depth : from->depth);
    if (!edit_describe(machine, instr, &start)) return free_parts(&start), fault_at(machine, instr);
    start.fps = exact_rate(start.fps, start.sources[0]->root->fps);
    return adopt(machine, instr, start);
}

// Another clock's stream is walked by a traversal of its own, which must go in order too.
static void inherit_order(const Machine *machine, const Instr *frames, Stream *recipe) {
    EACH_NESTED (instr, frames->body) {
        const Stream *taken = instr->op == OP_TAKE ? machine->caller.vars[instr->from->id].p : NULL;
        if (!taken) continue;
        recipe->ordered |= taken->ordered || taken->root != recipe->base->root;
        recipe->recurs |= taken->recurs;
    }
}

static bool carries_more_than_history(const Instr *frames) {
    for (int k = 0; k < frames->loop->carried.count; k++)
        if (!frames->loop->carried.items[k]->history) return true;
    return false;
}

Stream *stream_probe(Task *task, Stream *recipe, const Instr *offer) {
    bool ordered = offer->flags & FLAG_ORDERED;
    Stream start = {.kind = STREAM_RECIPE,
                    .base = recipe->base,
                    .frames = recipe->frames,
                    .start = recipe->start,
                    .probed = recipe,
                    .offer = offer,
                    .ordered = ordered || recipe->base->ordered,
                    .recurs = recipe->base->recurs || (ordered && carries_more_than_history(recipe->frames))};
    inherit_order(recipe->start, recipe->frames, &start);
    return stream_create(task, start);
}

Flow stream_make(Machine *machine, const Instr *instr) {
    if (instr->op == OP_BLANK) return make_blank(machine, instr);
    if (instr->op == OP_EDIT || instr->op == OP_APPEND) return make_edit(machine, instr);
    Stream start = {.kind = instr->op == OP_PORT     ? STREAM_PORT
                            : instr->op == OP_REPEAT ? STREAM_REPEAT
                                                     : STREAM_RECIPE};
    if (!(start.base = stream_in(machine, instr))) return FLOW_FAULT;
    start.depth = start.base->depth + 1;
    start.ordered = start.base->ordered, start.recurs = start.base->recurs;
    for (int k = 0; instr->op == OP_FRAMES && k < machine->program->vars.count; k++) {
        const Var *var = machine->program->vars.items[k];
        const Stream *used =
            var->type == TYPE_STREAM && var_in(instr->loop->live_in, var) ? machine->caller.vars[k].p : NULL;
        if (used && used->depth >= start.depth) start.depth = used->depth + 1;
    }
    start.port = (int)instr->imm.i;
    start.loops = instr->op == OP_REPEAT ? instr->imm.i : start.base->loops;
    start.frames = instr;
    start.keeps_size = instr->flags & FLAG_SAME_SIZE;
    if (instr->op == OP_FRAMES) {
        start.owner = instr->loop->joined ? machine : NULL;
        if (!(start.start = machine_create(machine->task, machine, instr->loop->live_in))) return FLOW_FAULT;
        const VarList *carried = &instr->loop->carried;
        start.ordered |= carried->count > 0, start.recurs |= carries_more_than_history(instr);
        inherit_order(machine, instr, &start);
        for (int k = 0; k < carried->count; k++) {
            const Var *var = carried->items[k];
            machine_set(start.start, var, held_share(var->type, machine->caller.vars[var->id]));
        }
    }
    return adopt(machine, instr, start);
}
