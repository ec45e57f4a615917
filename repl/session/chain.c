// Joins the steps that lead to some variables into one program, from the trees that they have kept. Each step
// is a function that sees the definitions as they were then, and `main` calls them in order. After
//
//     :open v clip.mp4
//     r = 2
//     v > Blur(r) > v
//
// the program is, were it written out,
//
//     {v, r} > #1 > v { v > Blur(r) > v; }
//     v > main(r = 2) > v_2 { {v, r} > #1 > v_2; }
//
// If some step takes whole streams, `main` does too, and the steps that run for each frame stand in frame
// blocks.
//
// This program is for running, so its errors point into the entries as they were typed. compose.c writes the
// same steps for people to read and edit.
#include "repl/session/session.h"

#include "lang/syntax/parser.h"
#include "repl/session/frame_block.h"

#include <string.h>

typedef struct {
    Session *session;
    Script *script;
    Arena *arena;
    Chain *chain;
    Namespace *root, *home; // the latest steps' functions are in `home`
    const Step *homed;      // the step that it was made for
    Function *main;
    Aliases aliases;
    int64_t frame;
    bool has_video, reaches_frame;
    FrameBlock frames;
    Stmt *block; // that block while it is open, with only its body so far
    Span span;
} Chainer;

// Each value of a name gets a variable of its own.
static const char *add_alias(Chainer *c, const Variable *variable) {
    const char *alias = aliases_fresh(&c->aliases, variable->name);
    aliases_set(&c->aliases, variable, alias);
    return alias;
}

static Expr *name_expr(const Chainer *c, const char *name) {
    Expr *expr = ARENA_NEW(c->arena, Expr);
    return *expr = (Expr){.kind = EXPR_NAME, .span = c->span, .name = name}, expr;
}

static Stmt *new_stmt(const Chainer *c, StmtKind kind) {
    Stmt *stmt = ARENA_NEW(c->arena, Stmt);
    return *stmt = (Stmt){.kind = kind, .span = c->span}, stmt;
}

static void bind(const Chainer *c, BindingList *list, const char *name) {
    VECTOR_PUSH(c->arena, *list, ((Binding){.name = name, .span = c->span}));
}

static void add_copy(Chainer *c, const char *to, const char *from) {
    Stmt *copy = new_stmt(c, STMT_EXPR);
    copy->value = ARENA_NEW(c->arena, Expr);
    *copy->value =
        (Expr){.kind = EXPR_ASSIGN, .span = c->span, .left = name_expr(c, to), .right = name_expr(c, from)};
    VECTOR_PUSH(c->arena, c->main->body->list, copy);
}

static void close_block(Chainer *c) {
    if (!c->block) return;
    const Names *walked = &c->frames.walked;
    for (int k = 0; k < c->frames.made.count; k++) add_copy(c, c->frames.made.items[k], walked->items[0]);
    for (int k = 0; k < walked->count; k++) {
        bind(c, &c->block->names, walked->items[k]);
        VECTOR_PUSH(c->arena, c->block->sources, name_expr(c, walked->items[k]));
    }
    VECTOR_PUSH(c->arena, c->main->body->list, c->block);
    c->block = NULL;
    frame_block_close(&c->frames);
}

static void add_file(Chainer *c, const Step *step) {
    const Variable *file = step->outputs;
    BindingList *inputs = &c->main->inputs;
    const char *alias = add_alias(c, file);
    Binding declared = step->opened;
    declared.name = alias, declared.span = c->span;
    if (c->chain->streaming && file->moving) declared.annotation = ANNOTATION_STREAM;
    VECTOR_PUSH(c->arena, *inputs, declared);
    VECTOR_PUSH(c->arena, c->chain->files, step->path);
    int last = inputs->count - 1;
    frame_block_note_output(&c->frames, step, file, alias);
    if (!file->moving || c->reaches_frame) return;
    c->reaches_frame = !step->frames || step->frames > c->frame;
    if (c->reaches_frame && c->has_video) {
        Binding input = inputs->items[last];
        inputs->items[last] = inputs->items[0], inputs->items[0] = input;
        c->chain->files.items[last] = c->chain->files.items[0], c->chain->files.items[0] = step->path;
    }
    c->has_video = true;
}

static void add_parameter(Chainer *c, const Step *step) {
    const char *literal = state_literal(c->session->undo.state, step);
    Source *source = ARENA_NEW(c->arena, Source);
    *source = (Source){step->outputs->name, arena_format(c->arena, "%s", literal), (uint32_t)strlen(literal)};
    Binding parameter = {.name = add_alias(c, step->outputs),
                         .span = c->span,
                         .value = parse_expression(c->arena, &c->script->diag, source)};
    VECTOR_PUSH(c->arena, c->main->parameters, parameter);
}

// Neighbouring steps mostly have the same definitions, and then share them.
static Namespace *home_of(Chainer *c, const Step *step) {
    if (c->homed && c->homed->definition_count == step->definition_count &&
        memcmp(c->homed->definitions, step->definitions,
               (size_t)step->definition_count * sizeof(Defined *)) == 0)
        return c->home;
    const Namespace *seen = definitions_namespace(&(LoadedDefinitions){.script = c->script},
                                                  step->definitions, step->definition_count);
    c->homed = step;
    c->home = ARENA_NEW(c->arena, Namespace);
    *c->home = (Namespace){.file = seen->file, .visible = seen->visible, .paths = seen->paths};
    VECTOR_PUSH(c->arena, c->root->visible, c->home);
    return c->home;
}

static void add_call(Chainer *c, const Step *step, int number, bool muted) {
    Function *function = ARENA_NEW(c->arena, Function);
    *function = (Function){
        .name = arena_format(c->arena, "#%d", number), .span = c->span, .body = step->body, .muted = muted};
    table_put(c->arena, &home_of(c, step)->functions, function->name, function);
    Stmt *pipe = new_stmt(c, STMT_PIPE);
    VECTOR_PUSH(c->arena, pipe->stages, ((PipeStage){.name = function->name, .span = c->span}));
    if (step->streaming) close_block(c);
    if (c->chain->streaming && step->framed) frame_block_join(&c->frames, &c->aliases, step);
    if (!c->block && frame_block_is_open(&c->frames))
        (c->block = new_stmt(c, STMT_BLOCK))->body = new_stmt(c, STMT_GROUP);
    for (const Variable *input = step->inputs; input < step->inputs + step->input_count; input++) {
        VECTOR_PUSH(c->arena, function->inputs,
                    ((Binding){.name = input->name, .span = c->span, .dtype = input->dtype}));
        VECTOR_PUSH(c->arena, pipe->sources, name_expr(c, aliases_get(&c->aliases, input)));
    }
    for (const Variable *output = step->outputs; output < step->outputs + step->output_count; output++) {
        const char *alias = add_alias(c, output);
        bind(c, &function->outputs, output->name);
        VECTOR_PUSH(c->arena, pipe->targets, name_expr(c, alias));
        frame_block_note_output(&c->frames, step, output, alias);
    }
    VECTOR_PUSH(c->arena, (c->block ? c->block->body : c->main->body)->list, pipe);
}

bool chain_steps(Session *session, const Variable *targets, int count, int64_t frame, bool prints,
                 Chain *chain) {
    static const Source nowhere = {"<session>", "", 0};
    static const AstFile empty = {.source = &nowhere};
    Script *script = session_script(session);
    Arena *arena = &script->syntax;
    Chainer c = {session,
                 script,
                 arena,
                 chain,
                 .root = ARENA_NEW(arena, Namespace),
                 .main = ARENA_NEW(arena, Function),
                 .aliases.arena = arena,
                 .frames.arena = arena,
                 .frame = frame,
                 .span = {&nowhere, 0, 0}};
    *chain = (Chain){0};
    *c.main = (Function){.name = "main", .span = c.span, .body = new_stmt(&c, STMT_GROUP)};
    c.root->file = &empty;
    script->space = c.root, script->entry = c.main;
    StepList steps = undo_dependencies(&session->undo, arena, targets, count);
    for (int k = 0; k < steps.count; k++) chain->streaming |= steps.items[k]->streaming;
    for (int k = 0; k < steps.count; k++) {
        const Step *step = steps.items[k];
        if (step->body) c.span = step->body->span;
        if (step->path)
            add_file(&c, step);
        else if (step->literal)
            add_parameter(&c, step);
        else
            add_call(&c, step, k, !prints || k < steps.count - 1);
    }
    close_block(&c);
    for (int k = 0; k < count; k++)
        if (targets[k].name) bind(&c, &c.main->outputs, aliases_get(&c.aliases, &targets[k]));
    return !script->diag.errors || session_fail_script(session);
}
