#include "lang/compile.h"

#include "lang/emit/listing/listing.h"
#include "lang/pass/passes.h"
#include "lang/syntax/parser.h"
#include "lang/xfrp/xfrp.h"

#include <string.h>
#include <strings.h>

enum { MAX_ROUNDS = 8, ROOM_FOR_A_ROUND = 500 << 20, ROOM_FOR_TUNING = 150 << 20 };

typedef struct {
    const char *name, *text, *planes;
    size_t size;
    Span span;
    bool is_pixel_body, optimise, for_gpu;
    // For a module.
    XfrpOptions options;
    const XfrpFile *files;
    int file_count;
    bool runs;
} CompileRequest;

// The one place that a compilation jumps to when its memory runs out or it is stopped.
static bool guarded(Script *script, void (*step)(Script *, const CompileRequest *), CompileRequest request) {
    jmp_buf full;
    script->syntax.on_full = script->code.on_full = &full;
    script->syntax.stop = script->code.stop = script->stop;
    script->diag.arena = &script->syntax;
    if (setjmp(full) == 0)
        step(script, &request);
    else if (script->stop && *script->stop)
        text_add(&script->fault, "interrupted");
    else
        text_add(&script->fault, "the script is too large to compile in the memory that there is");
    script->syntax.on_full = script->code.on_full = NULL;
    script->syntax.stop = script->code.stop = NULL;
    return !script->diag.errors && !script->fault.length;
}

static const Source *read_source(Script *script, const CompileRequest *request) {
    Arena *arena = &script->syntax;
    const char *problem = NULL;
    const Source *source = request->text
                               ? source_decode(arena, request->name, request->text, request->size, &problem)
                               : source_read(arena, request->name, &problem);
    if (!source) text_format(&script->fault, "%s: %s", request->name, problem);
    return source;
}

static void adopt(Script *script, const AstFile *file) {
    Arena *arena = &script->syntax;
    if (!script->diag.errors) script->space = namespace_load(arena, &script->diag, file, script->packed);
    if (!script->diag.errors) script->entry = lower_find_main(arena, &script->diag, script->space);
}

static void load(Script *script, const CompileRequest *request) {
    const Source *source = read_source(script, request);
    if (source)
        adopt(script, request->is_pixel_body
                          ? parse_pixel_body(&script->syntax, &script->diag, source, request->planes)
                          : parse_file(&script->syntax, &script->diag, source));
}

static void load_xfrp(Script *script, const CompileRequest *request) {
    Arena *arena = &script->syntax;
    Diagnostics *diag = &script->diag;
    const Source *source = read_source(script, request);
    if (!source) return;
    XfrpModule *module = xfrp_parse(arena, diag, source);
    module->options = request->options;
    if (!diag->errors) xfrp_check(arena, diag, module);
    if (!diag->errors) xfrp_type(diag, module);
    if (!diag->errors) xfrp_connect(arena, diag, module, request->files, request->file_count, request->runs);
    if (!diag->errors) script->xfrp = module;
}

bool script_read(Script *script, const char *path) {
    return guarded(script, load, (CompileRequest){.name = path});
}

bool script_from_text(Script *script, const char *name, const char *bytes, size_t size) {
    return guarded(script, load, (CompileRequest){.name = name, .text = bytes, .size = size});
}

bool script_from_pixel_body(Script *script, const char *text, const char *planes) {
    return guarded(
        script, load,
        (CompileRequest){
            .name = "-e", .text = text, .planes = planes, .size = strlen(text), .is_pixel_body = true});
}

bool script_is_xfrp(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".xfrp") == 0 || strcasecmp(dot, ".gxfrp") == 0);
}

bool script_read_xfrp(Script *script, const char *path, XfrpOptions options, const XfrpFile *files,
                      int file_count, bool runs) {
    return guarded(
        script, load_xfrp,
        (CompileRequest){
            .name = path, .runs = runs, .options = options, .files = files, .file_count = file_count});
}

void script_share(Script *script, const Script *parsed) {
    *script = (Script){.diag = parsed->lowered ? parsed->parsed : parsed->diag,
                       .xfrp = parsed->xfrp,
                       .space = parsed->space,
                       .entry = parsed->entry,
                       .options = parsed->options,
                       .stop = script->stop};
    // With no room left, a list is copied before it grows.
    script->diag.list.capacity = script->diag.list.count;
    script->options.settings.capacity = script->options.settings.count;
}

static void choose(Script *script, const CompileRequest *request) {
    const Namespace *home = NULL;
    Suggestion suggestion = {.wanted = request->name};
    if ((script->entry = namespace_function(script->space, request->name, &home))) return;
    namespace_suggest(script->space, true, &suggestion);
    text_format(&script->fault, "there is no function '%s'%s", request->name,
                suggestion_phrase(&script->syntax, &suggestion));
}

bool script_choose(Script *script, const char *function) {
    return guarded(script, choose, (CompileRequest){.name = function});
}

// Either spelt out, or as a constant that is.
static bool is_string(const Namespace *space, const Expr *expr) {
    const Binding *constant =
        expr && expr->kind == EXPR_NAME ? namespace_constant(space, expr->name, &space) : NULL;
    if (constant) expr = constant->value;
    return expr && expr->kind == EXPR_STRING;
}

// A parameter whose default is a string takes the text as it stands, unless that is a string already.
static Expr *read_value(Script *script, const Binding *parameter, const Source *source) {
    Arena *arena = &script->syntax;
    if (!is_string(script->space, parameter->value)) return parse_expression(arena, &script->diag, source);
    Diagnostics trial = {.arena = arena};
    Expr *value = parse_expression(arena, &trial, source);
    if (!trial.errors && is_string(script->space, value)) return value;
    value = ARENA_NEW(arena, Expr);
    *value =
        (Expr){.kind = EXPR_STRING, .height = 1, .span = {source, 0, source->length}, .name = source->text};
    return value;
}

static void set(Script *script, const CompileRequest *request) {
    Arena *arena = &script->syntax;
    size_t length = strcspn(request->text, "=");
    Binding setting = {.name = arena_copy(arena, request->text, length)};
    Suggestion suggestion = {.wanted = setting.name};
    const Binding *known = NULL;
    for (int k = 0; script->entry && k < script->entry->parameters.count; k++) {
        const Binding *parameter = &script->entry->parameters.items[k];
        if (strcmp(parameter->name, setting.name) == 0) known = parameter;
        suggestion_offer(&suggestion, parameter->name);
    }
    const char *value = request->text + length + (request->text[length] != '\0'), *problem = NULL;
    const Source *source =
        source_decode(arena, arena_format(arena, "--set %s", setting.name), value, strlen(value), &problem);
    if (script->xfrp)
        text_add(&script->fault, "--set is for the parameters of a vp script; a module has none");
    else if (!known)
        text_format(&script->fault, "--set: 'main' has no parameter '%s'%s", setting.name,
                    suggestion_phrase(arena, &suggestion));
    else if (!source)
        text_format(&script->fault, "--set %s: %s", setting.name, problem);
    else if ((setting.value = read_value(script, known, source)))
        VECTOR_PUSH(arena, script->options.settings, setting);
}

bool script_set(Script *script, const char *setting) {
    return guarded(script, set, (CompileRequest){.text = setting});
}

static void lower(Script *script, const CompileRequest *request) {
    (void)request;
    if (script->lowered) script->diag = script->parsed;
    script->lowered = true;
    script->parsed = script->diag;
    script->program = NULL;
    // How a module ticks depends on what its files turn out to be.
    if (script->xfrp) adopt(script, xfrp_signature(&script->syntax, script->xfrp, script->options.inputs));
    if (script->diag.errors) return;
    script->program =
        script->xfrp
            ? xfrp_lower(&script->code, &script->diag, script->xfrp, script->options.inputs)
            : lower_program(&script->code, &script->diag, script->space, script->entry, &script->options);
}

bool script_lower(Script *script) {
    return guarded(script, lower, (CompileRequest){0});
}

static void refuse(Script *script, const CompileRequest *request) {
    diag_error(&script->diag, request->span, "%s", request->text);
}

bool script_refuse(Script *script, Span span, const char *message) {
    return guarded(script, refuse, (CompileRequest){.text = message, .span = span});
}

// A sweep can let the next round see more, hence `least`.
static void simplify(Program *program, int least) {
    for (int round = 1; round <= MAX_ROUNDS; round++) {
        bool again = pass_simplify(program);
        pass_sweep(program);
        if ((!again && round >= least) || program->arena->total > ROOM_FOR_A_ROUND) return;
    }
}

// Follows a pass. If that has changed anything, the program is simplified for at least so many rounds, and
// shown.
static bool after(const Script *script, const char *pass, bool changed, int rounds) {
    if (changed && rounds) simplify(script->program, rounds);
    if (changed && script->pass_log) {
        text_format(script->pass_log, "# after %s\n", pass);
        list_ir(script->program, script->pass_log);
    }
    return changed;
}

// Each round copies the program, so a very large one does without.
static void tune(const Script *script, bool fuses, bool for_gpu) {
    Program *program = script->program;
    if (program->arena->total < ROOM_FOR_TUNING) after(script, "regroup", pass_regroup(program), 1);
    for (int round = 0; fuses && round < 2 * MAX_ROUNDS && program->arena->total < ROOM_FOR_TUNING; round++)
        if (!after(script, "channels", pass_channels(program), 1) &&
            !after(script, "fuse", pass_fuse(program, for_gpu), 1))
            return;
}

static void run_passes(const Script *script, bool for_gpu) {
    Program *program = script->program;
    bool fuses = !script->xfrp || !script->xfrp->options.unfused;
    if (!for_gpu) tiles_hold(program);
    after(script, "simplify", true, 2);
    after(script, "tiles", pass_tiles(program), 2);
    if (!script->xfrp) after(script, "collapse", pass_collapse(program), 2);
    if (!script->xfrp) after(script, "privatise", pass_privatise(program), 2);
    if (!for_gpu) after(script, "promote", pass_promote(program), 1);
    if (fuses) after(script, "merge", pass_merge(program), 2);
    if (fuses) after(script, "totals", pass_totals(program), 1);
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (!after(script, "channels", pass_channels(program), 1)) break;
    tune(script, fuses, for_gpu);
    for (int round = 0; fuses && !for_gpu && round < MAX_ROUNDS; round++)
        if (!after(script, "lines", pass_lines(program), 1)) break;
    if (!for_gpu) after(script, "move_inside", pass_move_inside(program), 2);
    after(script, "tables", pass_tables(program, true), 1);
    after(script, "tables", pass_tables(program, false), 1);
    if (!for_gpu && program->arena->total < ROOM_FOR_TUNING) after(script, "jam", pass_jam(program), 2);
    if (after(script, "near", pass_near(program), 0)) pass_sweep(program);
    if (for_gpu) pass_resident(program), after(script, "resident", true, 0);
    pass_plan(program);
    if (fuses) pass_pipelines(program, script->converts);
}

// The evaluator's program is kept as near to the script as it can be, since it checks all the rest.
static void prepare(Script *script, const CompileRequest *request) {
    Program *program = script->program;
    program->for_gpu = request->for_gpu;
    after(script, "lowering", true, 0);
    if (float_sums_need_indexes(program) || streams_need_folding(program)) simplify(program, 2);
    pass_float_sums(program), after(script, "float_sums", true, 0);
    if (request->optimise) run_passes(script, request->for_gpu);
    pass_release(program, request->optimise);
    pass_streams(program);
    pass_strings(program);
    ir_number(program);
    after(script, "planning", true, 0);
}

bool script_prepare(Script *script, bool optimise, bool for_gpu) {
    return guarded(script, prepare, (CompileRequest){.optimise = optimise, .for_gpu = for_gpu});
}

void script_report(const Script *script, Text *out) {
    diag_render(&script->diag, out);
    if (script->fault.length) text_format(out, "vpi: %s\n", text_string(&script->fault));
}

void script_free(Script *script) {
    arena_free(&script->syntax);
    arena_free(&script->code);
    text_free(&script->fault);
}
