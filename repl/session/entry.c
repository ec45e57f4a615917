// Statements, compiled as a `main` that takes the variables they read and gives those they assign.
#include "repl/session/session.h"

#include "lang/lower/builtins/topics.h"
#include "lang/syntax/parser.h"
#include "rt/thread.h"

#include <string.h>

typedef struct {
    Session *session;
    LoadedDefinitions loaded;
    Arena *arena;
    AstFile *file;
    Function *main;
    MentionList mentions;
    VECTOR(Variable) inputs;
    int results;         // values that the last statement gives and does not name
    bool needs_file;     // it asks for a video's rate or length, which one frame does not know
    const char *shown;   // the variable, when the last statement is just its name
    const char *renamed; // the table, when the entry just gives it another name
    Step *step;
} Entry;

static const char *result_name(Arena *arena, int index) {
    return index ? arena_format(arena, "_%d", index + 1) : "_";
}

static int count_results(const Entry *entry, const Stmt *last) {
    const Namespace *home = NULL;
    const Expr *value = last->value;
    bool piped = last->kind == STMT_PIPE;
    if (piped ? last->targets.count > 0 : last->kind != STMT_EXPR || value->kind == EXPR_ASSIGN) return 0;
    if (!piped && value->kind != EXPR_CALL) return 1;
    const char *name = piped ? last->stages.items[last->stages.count - 1].name : value->name;
    const Function *function = namespace_function(entry->loaded.script->space, name, &home);
    if (function) return function->outputs.count;
    return !builtin_gives_nothing(name);
}

static Expr *new_expr(Arena *arena, Expr start) {
    Expr *expr = ARENA_NEW(arena, Expr);
    return *expr = start, expr;
}

static bool ends_in_group(const Stmt *stmt) {
    while (stmt->other || stmt->body) stmt = stmt->other ? stmt->other : stmt->body;
    return stmt->kind == STMT_GROUP;
}

// The statement as a script would have it, with names for its results.
static const char *script_text(const Entry *entry, const Declaration *item) {
    Arena *arena = entry->arena;
    const Stmt *stmt = entry->file->statements.items[item->index];
    const char *text = item->text.source->text + item->text.offset, *names = "_";
    int length = (int)item->text.length,
        results = item->index == entry->file->statements.count - 1 ? entry->results : 0;
    if (ends_in_group(stmt)) return arena_copy(arena, text, (size_t)length);
    length -= text[length - 1] == ';';
    for (int k = 1; k < results; k++) names = arena_format(arena, "%s, %s", names, result_name(arena, k));
    if (results > 1) names = arena_format(arena, "{%s}", names);
    if (!results) return arena_format(arena, "%.*s;", length, text);
    return stmt->kind == STMT_PIPE ? arena_format(arena, "%.*s > %s;", length, text, names)
                                   : arena_format(arena, "%s = %.*s;", names, length, text);
}

// The same in the tree, which keeps the places of what was typed.
static void name_results(Entry *entry, Stmt *last) {
    Arena *arena = &entry->step->arena;
    ExprList names = {0};
    for (int k = 0; k < entry->results; k++)
        VECTOR_PUSH(
            arena, names,
            new_expr(arena, (Expr){.kind = EXPR_NAME, .span = last->span, .name = result_name(arena, k)}));
    if (!names.count) return;
    if (last->kind == STMT_PIPE) {
        last->targets = names;
        return;
    }
    if (last->value->kind == EXPR_NAME) entry->shown = last->value->name;
    Expr *target = names.count == 1
                       ? names.items[0]
                       : new_expr(arena, (Expr){.kind = EXPR_TUPLE, .span = last->span, .items = names});
    last->value = new_expr(
        arena, (Expr){.kind = EXPR_ASSIGN, .span = last->span, .left = target, .right = last->value});
}

// When the whole entry is `name = value`.
static const Expr *plain_assignment(const Entry *entry) {
    const Stmt *only = entry->file->statements.items[0];
    const Expr *value = only->value;
    if (entry->file->statements.count > 1 || entry->results || only->kind != STMT_EXPR ||
        value->kind != EXPR_ASSIGN || value->op != OPERATOR_NONE || value->left->kind != EXPR_NAME)
        return NULL;
    return value;
}

static const char *literal_of(const Entry *entry) {
    const Expr *value = plain_assignment(entry);
    if (!value) return NULL;
    bool negative = value->right->kind == EXPR_UNARY && value->right->op == OPERATOR_SUB;
    const Expr *number = negative ? value->right->left : value->right;
    if (number->kind != EXPR_INT && number->kind != EXPR_FLOAT) return NULL;
    return arena_format(entry->arena, "%s%.*s", negative ? "-" : "", (int)number->span.length,
                        number->span.source->text + number->span.offset);
}

static void record_text(Entry *entry) {
    Step *step = entry->step;
    Arena *arena = entry->arena;
    VECTOR(char) text = {0};
    for (int k = 0; k < entry->file->items.count; k++) {
        if (entry->file->items.items[k].kind != ITEM_STATEMENT) continue;
        for (const char *at = script_text(entry, &entry->file->items.items[k]); *at; at++)
            VECTOR_PUSH(arena, text, *at);
        VECTOR_PUSH(arena, text, '\n');
    }
    Source source = {"", arena_copy(arena, text.items, (size_t)text.count), (uint32_t)text.count};
    Diagnostics ignored = {.arena = arena};
    const AstFile *file = parse_entry(arena, &ignored, &source, &entry->loaded.functions, NULL);
    MentionList mentions = {0};
    for (int k = 0; k < file->statements.count && !ignored.errors; k++)
        mentions_in_stmt(arena, file->statements.items[k], &mentions);
    step->source = fragment_make(&step->arena, source.text, mentions);
    const char *literal = literal_of(entry);
    if (literal) step->literal = arena_format(&step->arena, "%s", literal);
}

typedef struct {
    const Mention *first;
    bool read, written, declared, outside_blocks;
} Usage;

// Keeping a block's own temporaries would make it find their last values.
static bool is_temporary(const Usage *usage) {
    return !usage->outside_blocks && usage->first->kind >= MENTION_SET &&
           (usage->declared || (usage->read && !usage->first->conditional));
}

static bool is_table(const Entry *entry, const char *name) {
    const Variable *variable = state_variable(entry->session->undo.state, name);
    return variable && variable->type.kind == VPLANG_TABLE;
}

// Two names for a table would be one table in a script, but two between entries. So the old name goes.
static const char *renamed_table(const Entry *entry) {
    const Expr *value = plain_assignment(entry);
    bool renames = value && value->right->kind == EXPR_NAME && is_table(entry, value->right->name) &&
                   strcmp(value->left->name, value->right->name) != 0;
    return renames ? value->right->name : NULL;
}

// A function adds rows to its callers' tables by name.
static void mention_callees_tables(Entry *entry) {
    for (int k = 0; k < entry->step->definition_count; k++) {
        const Fragment *source = &entry->step->definitions[k]->source;
        for (int n = 0; n < source->count; n++)
            if (source->mentions[n].kind == MENTION_READ && is_table(entry, source->mentions[n].name))
                VECTOR_PUSH(entry->arena, entry->mentions,
                            ((Mention){.name = arena_format(entry->arena, "%s", source->mentions[n].name),
                                       .span = entry->main->span,
                                       .kind = MENTION_READ}));
    }
}

static void connect_name(Entry *entry, const Usage *usage) {
    const Mention *first = usage->first;
    const Variable *variable = state_variable(entry->session->undo.state, first->name);
    bool replaced = first->kind >= MENTION_SET && !first->in_loop && !first->conditional;
    bool number = variable && variable->type.kind <= VPLANG_COLOUR;
    if (is_temporary(usage) && (!number || usage->declared)) return;
    Binding binding = {.name = first->name, .span = first->span};
    // All that can be done with a table is to add rows to it.
    if (usage->written || (is_table(entry, first->name) && !entry->renamed))
        VECTOR_PUSH(entry->arena, entry->main->outputs, binding);
    if (!variable || replaced) return;
    Variable input = *variable;
    if (variable->type.kind == VPLANG_ARRAY) binding.annotation = ANNOTATION_ARRAY;
    if (variable->type.kind == VPLANG_LIST) binding.annotation = ANNOTATION_LIST;
    if (binding.annotation == ANNOTATION_ARRAY && !usage->declared)
        input.dtype = binding.dtype = value_port(variable->value)->dtype;
    VECTOR_PUSH(entry->arena, entry->inputs, input);
    BindingList *list = variable->type.kind >= VPLANG_IMAGE ? &entry->main->inputs : &entry->main->parameters;
    VECTOR_PUSH(entry->arena, *list, binding);
}

static void connect_names(Entry *entry) {
    Table usages = {0};
    for (int k = 0; k < entry->mentions.count; k++) {
        const Mention *mention = &entry->mentions.items[k];
        if (mention->kind == MENTION_CALL) continue;
        Usage *usage = table_get(&usages, mention->name);
        if (!usage) table_put(entry->arena, &usages, mention->name, usage = ARENA_NEW(entry->arena, Usage));
        if (!usage->first) usage->first = mention;
        usage->read |= mention->kind == MENTION_READ;
        usage->written |= mention->kind > MENTION_READ;
        usage->declared |= mention->kind == MENTION_DECLARE;
        usage->outside_blocks |= !mention->in_block;
    }
    for (int k = 0; k < entry->mentions.count; k++) {
        const Usage *usage = table_get(&usages, entry->mentions.items[k].name);
        if (usage && usage->first == &entry->mentions.items[k]) connect_name(entry, usage);
    }
}

// Everything is copied into the script, which may outlast the state for :explain.
static void describe_inputs(Entry *entry) {
    Port *ports = ARENA_ARRAY(entry->arena, Port, entry->inputs.count);
    Port *inputs = ports, *parameters = ports + entry->main->inputs.count;
    LowerOptions *options = &entry->loaded.script->options;
    options->inputs = inputs, options->parameters = parameters;
    options->timed = entry->session->undo.state->position.index != 0;
    for (int k = 0; k < entry->inputs.count; k++) {
        Port port = *value_port(entry->inputs.items[k].value);
        if (port_is_text(port.kind)) port.part[0].s = arena_format(entry->arena, "%s", port.part[0].s);
        *(port_has_cells(port.kind) ? inputs++ : parameters++) = port;
    }
}

static bool lower_as(Entry *entry, Annotation videos) {
    Script *script = entry->loaded.script;
    for (int k = 0; k < entry->main->inputs.count; k++) {
        Binding *input = &entry->main->inputs.items[k];
        const Variable *variable = state_variable(entry->session->undo.state, input->name);
        if (!variable_is_video(variable)) continue;
        input->annotation = videos;
        input->model = videos == ANNOTATION_STREAM && variable->type.yuv ? MODEL_YUV : MODEL_RGB;
    }
    return script_lower(script);
}

static bool has_streams(const Program *program) {
    for (int k = 0; k < program->vars.count; k++)
        if (program->vars.items[k]->type == TYPE_STREAM) return true;
    return false;
}

static bool asks_about_videos(Entry *entry) {
    Script *script = entry->loaded.script;
    const BindingList *inputs = &entry->main->inputs;
    const Port *stills = script->options.inputs;
    Port *ports = ARENA_ARRAY(entry->arena, Port, inputs->count);
    for (int k = 0; k < inputs->count; k++) {
        ports[k] = stills[k];
        ports[k].moving =
            variable_is_video(state_variable(entry->session->undo.state, inputs->items[k].name));
    }
    script->options.inputs = ports;
    bool lowered = lower_as(entry, ANNOTATION_NONE);
    script->options.inputs = stills;
    if (!lowered) return false;
    EACH_NESTED (instr, script->program->top)
        if (instr->op == OP_SIZE && instr->from->type == TYPE_STREAM && instr->imm.i >= FACT_FRAMES)
            return true;
    return false;
}

// A video is the current frame wherever that makes sense, and otherwise a stream.
static bool lower(Entry *entry) {
    Script *script = entry->loaded.script;
    bool videos = false;
    for (int k = 0; k < entry->inputs.count; k++) videos |= variable_is_video(&entry->inputs.items[k]);
    entry->needs_file = videos && asks_about_videos(entry);
    bool lowered = lower_as(entry, ANNOTATION_NONE);
    int errors = script->diag.errors;
    entry->step->streaming = lowered && has_streams(script->program);
    if (!videos || (lowered && !entry->step->streaming)) return lowered;
    entry->step->streaming = true;
    if (lower_as(entry, ANNOTATION_STREAM)) return true;
    if (!lowered && script->diag.errors >= errors) lower_as(entry, ANNOTATION_NONE);
    return false;
}

// Only lowering tells that the name that ends an entry is a table's, which `_` cannot be as well.
static bool lower_without_result(Entry *entry) {
    BindingList *outputs = &entry->main->outputs;
    if (!entry->shown) return false;
    const BindingList all = *outputs;
    *outputs = (BindingList){0};
    for (int k = 0; k < all.count; k++)
        if (strcmp(all.items[k].name, "_") != 0) VECTOR_PUSH(entry->arena, *outputs, all.items[k]);
    if (lower(entry)) return entry->results = 0, true;
    *outputs = all;
    return lower(entry);
}

static Variable copy_for_step(Step *step, Variable variable) {
    variable.name = arena_format(&step->arena, "%s", variable.name);
    variable.value = NULL;
    return variable;
}

static bool has_video(const State *state) {
    for (int k = 0; k < state->variables.count; k++)
        if (state->variables.items[k].moving) return true;
    return false;
}

static void record_variables(Entry *entry, bool timed) {
    Step *step = entry->step;
    const Program *program = entry->loaded.script->program;
    step->inputs = ARENA_ARRAY(&step->arena, Variable, entry->inputs.count);
    step->outputs = ARENA_ARRAY(&step->arena, Variable, entry->main->outputs.count);
    step->framed = timed && has_video(entry->session->undo.state);
    for (int k = 0; k < entry->inputs.count; k++) {
        step->inputs[step->input_count++] = copy_for_step(step, entry->inputs.items[k]);
        step->framed |= entry->inputs.items[k].moving;
    }
    step->framed &= !step->streaming;
    for (int k = 0; k < program->results.count; k++) {
        const Port *result = &program->results.items[k].type;
        bool stream = result->kind == PORT_STREAM;
        vplang_type type = type_of_port(result);
        if (stream) type.kind = VPLANG_IMAGE;
        if (result->kind != PORT_NOTHING)
            step->outputs[step->output_count++] = copy_for_step(
                step,
                (Variable){
                    .name = result->name, .type = type, .maker = step, .moving = step->framed || stream});
    }
}

static bool compile(Entry *entry, const Source *typed) {
    Session *session = entry->session;
    if (!definitions_load_for(session, &entry->loaded, typed)) return session_fail_script(session);
    Script *script = entry->loaded.script;
    Arena *arena = entry->arena = &script->syntax;
    // The step keeps the tree, to run it again for other frames.
    Arena *kept = &(entry->step = undo_new_step(&session->undo))->arena;
    Source *source = ARENA_NEW(kept, Source);
    *source = (Source){arena_format(kept, "%s", typed->name), arena_copy(kept, typed->text, typed->length),
                       typed->length};
    entry->file = parse_entry(kept, &script->diag, source, &entry->loaded.functions, NULL);
    const StmtList *statements = &entry->file->statements;
    if (script->diag.errors) return session_fail_script(session);
    if (!statements->count) return session_fail(session, "there is no statement in that");
    Stmt *last = statements->items[statements->count - 1];
    entry->results = count_results(entry, last);
    record_text(entry);
    name_results(entry, last);
    script->entry = entry->main = ARENA_NEW(arena, Function);
    *entry->main =
        (Function){.name = "main", .span = statements->items[0]->span, .body = ARENA_NEW(kept, Stmt)};
    entry->step->body = entry->main->body;
    *entry->main->body = (Stmt){.kind = STMT_GROUP, .span = entry->main->span, .list = *statements};
    mentions_in_stmt(arena, entry->main->body, &entry->mentions);
    bool timed = definitions_select(session, &entry->loaded, entry->mentions, entry->step);
    entry->renamed = renamed_table(entry);
    mention_callees_tables(entry);
    connect_names(entry);
    describe_inputs(entry);
    bool lowered = lower(entry) || lower_without_result(entry);
    session_report(session);
    if (lowered) record_variables(entry, timed);
    return lowered;
}

static void remember(Session *session, Step *step, bool always) {
    Script *script = session->working;
    if (!always && !script->program->blocks.count) return;
    session->working = session->latest;
    session->latest = script;
    session->undo.pinned = step;
}

static bool show_results(Session *session, int results, const char *shown) {
    const Variable *named = shown ? state_variable(session->undo.state, shown) : NULL;
    if (named && !results) return show_values(session, named, NULL);
    for (int k = 0; k < results; k++) {
        const Variable *result = state_variable(session->undo.state, result_name(&session->scratch, k));
        if (!result || result->maker != session->undo.steps)
            return session_fail(session, "a box has no value to show; try its .x, .y, .width or .height");
        if (!show_values(session, named ? named : result, NULL)) return false;
    }
    return true;
}

// Only the files hold earlier frames, whole streams, and a video's rate and length.
static bool run_statements(Session *session, const Source *source) {
    Entry entry = {.session = session};
    if (!compile(&entry, source)) return false;
    Step *step = entry.step;
    session->undo.amends = !session->undo.changed && step->output_count == entry.results;
    const char *shown = entry.shown ? arena_format(&session->scratch, "%s", entry.shown) : NULL;
    if (step->streaming || entry.needs_file || (step->framed && entry.loaded.script->program->look_back)) {
        remember(session, step, false);
        Variable none = {.maker = step};
        int count = step->output_count;
        if (!compute_again(session, count ? step->outputs : &none, count ? count : 1, true)) return false;
    } else {
        if (!compute_step(session, step, entry.inputs.items)) return false;
        remember(session, step, false);
    }
    if (entry.renamed) undo_forget(&session->undo, entry.renamed);
    return show_results(session, entry.results, shown);
}

// Parsed in the scratch arena, so that the tree outlasts the scripts that check its definitions.
static const AstFile *parse(Session *session, const Source *source) {
    LoadedDefinitions loaded;
    if (!definitions_load_for(session, &loaded, NULL)) return session_fail_script(session), NULL;
    const AstFile *file =
        parse_entry(&session->scratch, &loaded.script->diag, source, &loaded.functions, NULL);
    return loaded.script->diag.errors ? (session_fail_script(session), NULL) : file;
}

static const Source *decode(Session *session, const char *text) {
    const char *problem = NULL, *name = arena_format(&session->scratch, "<%d>", session->number);
    const Source *source = source_decode(&session->scratch, name, text, strlen(text), &problem);
    if (!source) session_fail(session, "%s: %s", name, problem);
    return source;
}

static const char *lone_name(const AstFile *file) {
    const Stmt *only = file->items.count == 1 && file->statements.count ? file->statements.items[0] : NULL;
    return only && only->kind == STMT_EXPR && only->value->kind == EXPR_NAME ? only->value->name : "";
}

// Looking at a picture does not make it the latest result, which commands take by default.
static const Variable *picture_named(const Session *session, const AstFile *file) {
    const Variable *variable = state_variable(session->undo.state, lone_name(file));
    return variable && variable->type.kind > VPLANG_STRING ? variable : NULL;
}

// For the words that other prompts take.
static const char *command_meant(const Session *session, const AstFile *file) {
    const char *name = lone_name(file);
    const State *state = session->undo.state;
    if (state_variable(state, name) || state_definition(state, ITEM_CONSTANT, name)) return NULL;
    if (strcmp(name, "help") == 0) return ":help";
    return strcmp(name, "exit") == 0 || strcmp(name, "quit") == 0 ? ":quit" : NULL;
}

bool entry_evaluate(Session *session, const char *text) {
    double start = thread_clock();
    const Source *source = decode(session, text);
    text_clear(&session->previous);
    if (source) text_add(&session->previous, source->text);
    const AstFile *file = source ? parse(session, source) : NULL;
    const Variable *picture = file ? picture_named(session, file) : NULL;
    if (picture) return show_values(session, picture, NULL);
    const char *command = file ? command_meant(session, file) : NULL;
    if (command) return session_fail(session, "commands start with a colon: write %s", command);
    bool done = file && definitions_add(session, file) &&
                (!file->statements.count || run_statements(session, source));
    session->took = thread_clock() - start;
    return done;
}

bool entry_compile(Session *session, const char *text) {
    Entry entry = {.session = session};
    const Source *source = decode(session, text);
    if (!source || !compile(&entry, source)) return false;
    remember(session, entry.step, true);
    return true;
}

// A script without `main` takes its files through names that it never assigns.
static const char *missing_input(Session *session, const AstFile *file) {
    LoadedDefinitions loaded;
    if (!definitions_load(session, &loaded)) return NULL;
    Namespace space = *loaded.script->space;
    space.statements = &file->statements;
    space.functions = (Table){0};
    const Function *main = lower_find_main(&session->scratch, &loaded.script->diag, &space);
    for (int k = 0; k < main->inputs.count; k++)
        if (!state_variable(session->undo.state, main->inputs.items[k].name))
            return main->inputs.items[k].name;
    return NULL;
}

bool entry_load(Session *session, const char *path) {
    const char *problem = NULL;
    const Source *source = source_read(&session->scratch, path, &problem);
    if (!source) return session_fail(session, "%s: %s", path, problem);
    const AstFile *file = parse(session, source);
    if (!file || !definitions_add(session, file)) return false;
    if (!file->statements.count) return true;
    const char *missing = missing_input(session, file);
    if (!missing) return run_statements(session, source);
    session_say(session, "%s is loaded, but its statements need '%s'; open that, and load it again\n", path,
                missing);
    return true;
}
