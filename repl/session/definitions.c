// A session's functions, constants and imports. They are kept as text, and parsed anew for each entry that
// can reach them, so a caller always meets the latest of its callees.
#include "repl/session/session.h"

#include "lang/lower/builtins/topics.h"
#include "lang/syntax/lexer.h"
#include "lang/syntax/parser.h"
#include "rt/path.h"

#include <stdlib.h>
#include <string.h>

// Blank lines put the text where it stood in its file.
static const AstFile *parse(LoadedDefinitions *loaded, const Defined *definition) {
    Arena *arena = &loaded->script->syntax;
    size_t blank = (size_t)definition->line - 1, length = strlen(definition->source.text);
    char *text = arena_alloc(arena, blank + length + 1, 1);
    memset(text, '\n', blank);
    memcpy(text + blank, definition->source.text, length + 1);
    Source *source = ARENA_NEW(arena, Source);
    *source = (Source){arena_format(arena, "%s", definition->origin), text, (uint32_t)(blank + length)};
    return parse_entry(arena, &loaded->script->diag, source, &loaded->functions, NULL);
}

static void know_function(LoadedDefinitions *loaded, const char *name) {
    table_put(&loaded->script->syntax, &loaded->functions, name, loaded);
}

static Namespace *load_imports(LoadedDefinitions *loaded, Defined *const *definitions, int count) {
    Arena *arena = &loaded->script->syntax;
    static const Source nowhere = {"<session>", "", 0};
    loaded->file = ARENA_NEW(arena, AstFile);
    loaded->file->source = &nowhere;
    for (int k = 0; k < count; k++) {
        const Defined *definition = definitions[k];
        if (definition->kind == ITEM_FUNCTION) know_function(loaded, definition->name);
        if (definition->kind == ITEM_IMPORT)
            VECTOR_PUSH(arena, loaded->file->imports, parse(loaded, definition)->imports.items[0]);
    }
    Namespace *space = namespace_load(arena, &loaded->script->diag, loaded->file, (PackedFiles){0});
    for (int k = 0; k < space->visible.count; k++) {
        const AstFile *file = space->visible.items[k]->file;
        for (int n = 0; n < file->functions.count; n++) know_function(loaded, file->functions.items[n]->name);
    }
    Topic topic;
    for (int k = 0; drawing_topic(k, &topic); k++) know_function(loaded, topic.name);
    return space;
}

// Returns its text.
static const Source *add_to(Namespace *space, LoadedDefinitions *loaded, const Defined *definition) {
    Arena *arena = &loaded->script->syntax;
    const AstFile *file = parse(loaded, definition);
    if (file->functions.count)
        table_put(arena, &space->functions, file->functions.items[0]->name, file->functions.items[0]);
    if (file->constants.count)
        table_put(arena, &space->constants, file->constants.items[0].name, file->constants.items);
    return file->source;
}

Namespace *definitions_namespace(LoadedDefinitions *loaded, Defined *const *definitions, int count) {
    Namespace *space = load_imports(loaded, definitions, count);
    for (int k = 0; k < count; k++) add_to(space, loaded, definitions[k]);
    return space;
}

// Goes by words, not by mentions: the lowering also looks up names that turn out to be local.
static void add_reachable(Namespace *space, LoadedDefinitions *loaded, const State *state,
                          const Source *text) {
    // No word leads to these. Their names are there to be suggested.
    static Function unread_function;
    static Binding unread_constant;
    Arena *arena = &loaded->script->syntax;
    Table waiting[2] = {{0}};
    for (int k = 0; k < state->definitions.count; k++) {
        Defined *definition = state->definitions.items[k];
        if (definition->kind == ITEM_IMPORT) continue;
        bool function = definition->kind == ITEM_FUNCTION;
        table_put(arena, &waiting[function], definition->name, definition);
        table_put(arena, function ? &space->functions : &space->constants, definition->name,
                  function ? (void *)&unread_function : (void *)&unread_constant);
    }
    VECTOR(const Source *) texts = {0};
    VECTOR_PUSH(arena, texts, text);
    for (int k = 0; k < texts.count; k++) {
        Tokens tokens = lexer_scan(arena, &(Diagnostics){.arena = arena}, texts.items[k]);
        for (const Token *token = tokens.list.items; token->kind != TOKEN_END; token++)
            for (int kind = 0; kind < COUNT_OF(waiting) && token->kind == TOKEN_NAME; kind++) {
                const Defined *definition = table_get(&waiting[kind], token->text);
                if (!definition) continue;
                table_put(arena, &waiting[kind], definition->name, NULL);
                const Source *reached = add_to(space, loaded, definition);
                VECTOR_PUSH(arena, texts, reached);
            }
    }
}

bool definitions_load_for(Session *session, LoadedDefinitions *loaded, const Source *text) {
    const State *state = session->undo.state;
    *loaded = (LoadedDefinitions){.script = session_script(session)};
    Namespace *space = load_imports(loaded, state->definitions.items, state->definitions.count);
    if (text) add_reachable(space, loaded, state, text);
    loaded->script->space = space;
    return !loaded->script->diag.errors;
}

bool definitions_load(Session *session, LoadedDefinitions *loaded) {
    const State *state = session->undo.state;
    *loaded = (LoadedDefinitions){.script = session_script(session)};
    loaded->script->space = definitions_namespace(loaded, state->definitions.items, state->definitions.count);
    return !loaded->script->diag.errors;
}

typedef struct {
    Session *session;
    LoadedDefinitions *loaded;
    VECTOR(Defined *) found;
    Table seen[2]; // constants, and functions
    bool timed;
} Selection;

static void select_for(Selection *selection, const Mention *mentions, int count) {
    Script *script = selection->loaded->script;
    for (const Mention *mention = mentions; mention < mentions + count; mention++) {
        ItemKind kind = mention->kind == MENTION_CALL ? ITEM_FUNCTION : ITEM_CONSTANT;
        Defined *definition = state_definition(selection->session->undo.state, kind, mention->name);
        selection->timed |= strcmp(mention->name, "FRAME") == 0 || strcmp(mention->name, "TIME") == 0;
        Table *seen = &selection->seen[kind == ITEM_FUNCTION];
        if (!definition || table_get(seen, definition->name)) continue;
        table_put(&script->syntax, seen, definition->name, definition);
        VECTOR_PUSH(&script->syntax, selection->found, definition);
        if (kind == ITEM_FUNCTION)
            VECTOR_PUSH(&script->syntax, selection->loaded->file->functions,
                        table_get(&script->space->functions, mention->name));
        select_for(selection, definition->source.mentions, definition->source.count);
    }
}

bool definitions_select(Session *session, LoadedDefinitions *loaded, MentionList mentions, Step *step) {
    const State *state = session->undo.state;
    Selection selection = {.session = session, .loaded = loaded};
    for (int k = 0; k < state->definitions.count; k++) {
        Defined *definition = state->definitions.items[k];

        if (definition->kind == ITEM_IMPORT)
            VECTOR_PUSH(&loaded->script->syntax, selection.found, definition);
    }
    if (mentions.count) select_for(&selection, mentions.items, mentions.count);
    if (!step) return selection.timed;
    step->definitions = ARENA_ARRAY(&step->arena, Defined *, selection.found.count);
    for (int k = 0; k < selection.found.count; k++) step->definitions[k] = selection.found.items[k];
    step->definition_count = selection.found.count;
    return selection.timed;
}

// The full path, so that the import means the same in an exported script.
static const char *import_text(Arena *arena, const Import *import) {
    if (!import->is_path) return arena_format(arena, "import %s;", import->name);
    const char *path = import_path(arena, import);
    Path resolved;
    if (realpath(path, resolved.text)) path = resolved.text;
    char *quoted = arena_alloc(arena, 2 * strlen(path) + 1, 1);
    for (char *at = quoted; *path; path++) {
        if (strchr("\"\\\n\r", *path)) *at++ = '\\';
        *at++ = *path == '\n' ? 'n' : *path == '\r' ? 'r' : *path;
    }
    return arena_format(arena, "import \"%s\";", quoted);
}

// The start of the comment above an item, or of the item.
static uint32_t with_comment(const AstFile *file, const Declaration *item) {
    const char *text = file->source->text;
    uint32_t from = item > file->items.items ? item[-1].text.offset + item[-1].text.length : 0;
    if (!file->functions.items[item->index]->doc) return item->text.offset;
    if (from || strncmp(text, "#!", 2) == 0) from += (uint32_t)strcspn(text + from, "\n");
    for (const char *gap = strstr(text + from, "\n\n"); gap && gap < text + item->text.offset;
         gap = strstr(gap + 1, "\n\n"))
        if (!memmem(gap, (size_t)(text + item->text.offset - gap), "*/", 2)) from = (uint32_t)(gap - text);
    from += (uint32_t)strspn(text + from, " \t\n");
    return from < item->text.offset ? from : item->text.offset;
}

static Defined *make_definition(Session *session, const AstFile *file, const Declaration *item) {
    Arena *arena = &session->scratch;
    Defined *definition = undo_new_definition(&session->undo);
    MentionList mentions = {0};
    Span span = item->text, name = span;
    const char *text = NULL, *title = NULL;
    uint32_t end = span.offset + span.length, shift = 0;
    if (item->kind == ITEM_IMPORT) {
        text = title = import_text(arena, &file->imports.items[item->index]);
    } else if (item->kind == ITEM_CONSTANT) {
        const Binding *constant = &file->constants.items[item->index];
        mentions_in_expr(arena, constant->value, &mentions);
        text = arena_format(arena, "const %.*s;", (int)span.length, file->source->text + span.offset);
        shift = (uint32_t)strlen("const ");
        title = constant->name, name = constant->span;
    } else {
        const Function *function = file->functions.items[item->index];
        mentions_in_function(arena, function, &mentions);
        span.offset = with_comment(file, item);
        text = arena_copy(arena, file->source->text + span.offset, end - span.offset);
        title = function->name, name = function->span;
    }
    for (int k = 0; k < mentions.count; k++) mentions.items[k].span.offset += shift - span.offset;
    int column = 0;
    span_locate(span, &definition->line, &column);
    definition->kind = item->kind;
    definition->name = arena_format(&definition->arena, "%s", title);
    definition->name_offset = name.offset + shift - span.offset;
    definition->origin = arena_format(&definition->arena, "%s", file->source->name);
    definition->source = fragment_make(&definition->arena, text, mentions);
    return definition;
}

// A `main` that reads each new constant, since a constant is lowered only where it is read.
static const Function *reader_of(Arena *arena, const AstFile *file) {
    Function *entry = ARENA_NEW(arena, Function);
    *entry = (Function){.name = "main", .body = ARENA_NEW(arena, Stmt)};
    entry->body->kind = STMT_GROUP;
    for (int k = 0; k < file->constants.count; k++) {
        const Binding *constant = &file->constants.items[k];
        Stmt *read = ARENA_NEW(arena, Stmt);
        *read = (Stmt){.kind = STMT_EXPR, .span = constant->span, .value = ARENA_NEW(arena, Expr)};
        *read->value = (Expr){.kind = EXPR_NAME, .span = constant->span, .name = constant->name};
        VECTOR_PUSH(arena, entry->body->list, read);
    }
    return entry;
}

bool definitions_add(Session *session, const AstFile *file) {
    MentionList added = {0};
    for (const Declaration *item = file->items.items; item && item < file->items.items + file->items.count;
         item++) {
        if (item->kind == ITEM_STATEMENT) continue;
        Defined *definition = make_definition(session, file, item);
        undo_define(&session->undo, definition);
        Mention use = {.name = definition->name,
                       .kind = item->kind == ITEM_FUNCTION ? MENTION_CALL : MENTION_READ};
        VECTOR_PUSH(&session->scratch, added, use);
    }
    LoadedDefinitions loaded;
    if (!added.count) return true;
    if (!definitions_load_for(session, &loaded, file->source)) return session_fail_script(session);
    definitions_select(session, &loaded, added, NULL);
    loaded.script->entry = reader_of(&loaded.script->syntax, file);
    return script_lower(loaded.script) || session_fail_script(session);
}
