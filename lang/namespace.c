#include "lang/namespace.h"

#include "lang/library.h"
#include "lang/limits.h"
#include "lang/syntax/parser.h"

#include <stdlib.h>
#include <string.h>

extern const char embedded_builtin_vp[];

typedef struct {
    Arena *arena;
    Diagnostics *diag;
    PackedFiles packed;
    Table by_path;
    VECTOR(Namespace *) all;
} NamespaceLoader;

static void define(NamespaceLoader *loader, Table *table, const char *name, Span span, void *definition) {
    if (table_get(table, name)) diag_error(loader->diag, span, "'%s' is defined twice", name);
    table_put(loader->arena, table, name, definition);
}

static Namespace *add_namespace(NamespaceLoader *loader, const char *key, const AstFile *file) {
    Namespace *space = ARENA_NEW(loader->arena, Namespace);
    space->file = file, space->statements = &file->statements;
    for (int k = 0; k < file->functions.count; k++) {
        Function *function = file->functions.items[k];
        define(loader, &space->functions, function->name, function->span, function);
    }
    for (int k = 0; k < file->constants.count; k++) {
        Binding *constant = &file->constants.items[k];
        define(loader, &space->constants, constant->name, constant->span, constant);
    }
    table_put(loader->arena, &loader->by_path, key, space);
    VECTOR_PUSH(loader->arena, loader->all, space);
    return space;
}

static Namespace *add_builtins(NamespaceLoader *loader) {
    Source *source = ARENA_NEW(loader->arena, Source);
    *source = (Source){"<built in>", embedded_builtin_vp, (uint32_t)strlen(embedded_builtin_vp)};
    Namespace *space = add_namespace(loader, source->name, parse_file(loader->arena, loader->diag, source));
    space->built_in = true;
    return space;
}

static Namespace *import_std(NamespaceLoader *loader) {
    Namespace *space = table_get(&loader->by_path, "<std>");
    if (space) return space;
    space = add_namespace(loader, "<std>", library_names(loader->arena));
    space->built_in = space->only_names = true;
    return space;
}

static const PackedFile *find_packed(const NamespaceLoader *loader, const char *path) {
    for (int k = 0; k < loader->packed.count; k++)
        if (strcmp(loader->packed.items[k].path, path) == 0) return &loader->packed.items[k];
    return NULL;
}

static const Source *read_file(const NamespaceLoader *loader, const char *path, const char **problem) {
    if (!loader->packed.count) return source_read(loader->arena, path, problem);
    const PackedFile *file = find_packed(loader, path);
    if (file) return source_decode(loader->arena, path, file->text, strlen(file->text), problem);
    return *problem = "it was not packed with the script", NULL;
}

// One file under several names is one namespace, which also ends import cycles.
static const char *file_identity(const NamespaceLoader *loader, const char *path) {
    const PackedFile *file = find_packed(loader, path);
    char *resolved = loader->packed.count ? NULL : realpath(path, NULL);
    const char *key = arena_format(loader->arena, "%s", file ? file->name : resolved ? resolved : path);
    free(resolved);
    return key;
}

const char *import_path(Arena *arena, const Import *import) {
    const char *importer = import->span.source->name, *slash = strrchr(importer, '/');
    int folder = slash && import->name[0] != '/' ? (int)(slash - importer) + 1 : 0;
    return arena_format(arena, "%.*s%s", folder, importer, import->name);
}

static Namespace *import_file(NamespaceLoader *loader, Namespace *importer, const Import *import) {
    const char *path = import_path(loader->arena, import);
    VECTOR_PUSH(loader->arena, importer->paths, path);
    const char *key = file_identity(loader, path), *problem = "there are too many imports";
    Namespace *space = table_get(&loader->by_path, key);
    if (space) return space;
    const Source *source = loader->all.count < LIMIT_IMPORTS ? read_file(loader, path, &problem) : NULL;
    if (source) return add_namespace(loader, key, parse_file(loader->arena, loader->diag, source));
    diag_error(loader->diag, import->span, "cannot import '%s': %s", path, problem);
    return NULL;
}

static void load_imports(NamespaceLoader *loader, Namespace *space) {
    for (int k = 0; k < space->file->imports.count; k++) {
        const Import *import = &space->file->imports.items[k];
        Namespace *imported = NULL;
        if (import->is_path)
            imported = import_file(loader, space, import);
        else if (strcmp(import->name, "std") == 0)
            imported = import_std(loader);
        else
            diag_error(loader->diag, import->span,
                       "there is no library '%s'; a file is imported as \"%s.vp\"", import->name,
                       import->name);
        if (imported) VECTOR_PUSH(loader->arena, space->imports, imported);
    }
}

static void see(Arena *arena, Namespace *space, Namespace *other) {
    for (int k = 0; k < space->visible.count; k++)
        if (space->visible.items[k] == other) return;
    VECTOR_PUSH(arena, space->visible, other);
}

static void list_visible(Arena *arena, Namespace *space, Namespace *builtins) {
    see(arena, space, space);
    for (int built_in = 0; built_in < 2; built_in++)
        for (int k = 0; k < space->visible.count; k++) {
            const Namespace *seen = space->visible.items[k];
            for (int n = 0; n < seen->imports.count; n++)
                if (seen->imports.items[n]->built_in == built_in) see(arena, space, seen->imports.items[n]);
        }
    see(arena, space, builtins);
}

// Whether `a > b;` is a pipe depends on what `b` is, and imports are known only after a first parse.
static void parse_knowing_imports(Arena *arena, Namespace *space) {
    const AstFile *file = space->file;
    Table functions = {0};
    if (space->built_in || !file->imports.count) return;
    for (int k = 1; k < space->visible.count; k++) {
        const AstFile *other = space->visible.items[k]->file;
        for (int n = 0; n < other->functions.count; n++)
            table_put(arena, &functions, other->functions.items[n]->name, arena);
    }
    Diagnostics diag = {.arena = arena};
    const AstFile *again = parse_entry(arena, &diag, file->source, &functions, NULL);
    // The text of -e is not a whole file.
    if (diag.errors || again->functions.count != file->functions.count) return;
    for (int k = 0; k < file->functions.count; k++)
        file->functions.items[k]->body = again->functions.items[k]->body;
    space->statements = &again->statements;
}

Namespace *namespace_load(Arena *arena, Diagnostics *diag, const AstFile *file, PackedFiles packed) {
    NamespaceLoader loader = {.arena = arena, .diag = diag, .packed = packed};
    Namespace *root = add_namespace(&loader, file_identity(&loader, file->source->name), file);
    Namespace *builtins = add_builtins(&loader);
    for (int k = 0; k < loader.all.count; k++) load_imports(&loader, loader.all.items[k]);
    for (int k = 0; k < loader.all.count; k++) list_visible(arena, loader.all.items[k], builtins);
    for (int k = 0; k < loader.all.count && !diag->errors; k++)
        parse_knowing_imports(arena, loader.all.items[k]);
    return root;
}

static const void *find(const Namespace *space, bool function, const char *name, const Namespace **home) {
    for (int k = 0; k < space->visible.count; k++) {
        *home = space->visible.items[k];
        const void *found = table_get(function ? &(*home)->functions : &(*home)->constants, name);
        if (found) return found;
    }
    return NULL;
}

const Function *namespace_function(const Namespace *space, const char *name, const Namespace **home) {
    const Function *found = find(space, true, name, home);
    return found && (*home)->only_names ? library_function(found) : found;
}

const Binding *namespace_constant(const Namespace *space, const char *name, const Namespace **home) {
    const Binding *found = find(space, false, name, home);
    return found && (*home)->only_names ? library_constant(found) : found;
}

void namespace_suggest(const Namespace *space, bool functions, Suggestion *suggestion) {
    for (int k = 0; k < space->visible.count; k++) {
        const Table *table =
            functions ? &space->visible.items[k]->functions : &space->visible.items[k]->constants;
        for (int n = 0; n < table->capacity; n++)
            if (table->entries[n].key && (k == 0 || table->entries[n].key[0] != '_'))
                suggestion_offer(suggestion, table->entries[n].key);
    }
}

const char *namespace_import_path(const Namespace *space, int index) {
    for (int k = 0; space && k < space->visible.count; k++) {
        const Namespace *seen = space->visible.items[k];
        if (index < seen->paths.count) return seen->paths.items[index];
        index -= seen->paths.count;
    }
    return NULL;
}
