#include "lang/module.h"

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
    VECTOR(Module *) all;
} ModuleLoader;

static void define(ModuleLoader *loader, Table *table, const char *name, Span span, void *definition) {
    if (table_get(table, name)) diag_error(loader->diag, span, "'%s' is defined twice", name);
    table_put(loader->arena, table, name, definition);
}

static Module *add_module(ModuleLoader *loader, const char *key, const AstFile *file) {
    Module *module = ARENA_NEW(loader->arena, Module);
    module->file = file, module->statements = &file->statements;
    for (int k = 0; k < file->functions.count; k++) {
        Function *function = file->functions.items[k];
        define(loader, &module->functions, function->name, function->span, function);
    }
    for (int k = 0; k < file->constants.count; k++) {
        Binding *constant = &file->constants.items[k];
        define(loader, &module->constants, constant->name, constant->span, constant);
    }
    table_put(loader->arena, &loader->by_path, key, module);
    VECTOR_PUSH(loader->arena, loader->all, module);
    return module;
}

static Module *add_prelude(ModuleLoader *loader) {
    Source *source = ARENA_NEW(loader->arena, Source);
    *source = (Source){"<built in>", embedded_builtin_vp, (uint32_t)strlen(embedded_builtin_vp)};
    Module *module = add_module(loader, source->name, parse_file(loader->arena, loader->diag, source));
    module->built_in = true;
    return module;
}

static Module *import_std(ModuleLoader *loader) {
    Module *module = table_get(&loader->by_path, "<std>");
    if (module) return module;
    module = add_module(loader, "<std>", library_names(loader->arena));
    module->built_in = module->only_names = true;
    return module;
}

static const PackedFile *find_packed(const ModuleLoader *loader, const char *path) {
    for (int k = 0; k < loader->packed.count; k++)
        if (strcmp(loader->packed.items[k].path, path) == 0) return &loader->packed.items[k];
    return NULL;
}

static const Source *read_file(const ModuleLoader *loader, const char *path, const char **problem) {
    if (!loader->packed.count) return source_read(loader->arena, path, problem);
    const PackedFile *file = find_packed(loader, path);
    if (file) return source_decode(loader->arena, path, file->text, strlen(file->text), problem);
    return *problem = "it was not packed with the script", NULL;
}

// One file under several names is one module, which also ends import cycles.
static const char *file_identity(const ModuleLoader *loader, const char *path) {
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

static Module *import_file(ModuleLoader *loader, Module *importer, const Import *import) {
    const char *path = import_path(loader->arena, import);
    VECTOR_PUSH(loader->arena, importer->paths, path);
    const char *key = file_identity(loader, path), *problem = "there are too many imports";
    Module *module = table_get(&loader->by_path, key);
    if (module) return module;
    const Source *source = loader->all.count < LIMIT_MODULES ? read_file(loader, path, &problem) : NULL;
    if (source) return add_module(loader, key, parse_file(loader->arena, loader->diag, source));
    diag_error(loader->diag, import->span, "cannot import '%s': %s", path, problem);
    return NULL;
}

static void load_imports(ModuleLoader *loader, Module *module) {
    for (int k = 0; k < module->file->imports.count; k++) {
        const Import *import = &module->file->imports.items[k];
        Module *imported = NULL;
        if (import->is_path)
            imported = import_file(loader, module, import);
        else if (strcmp(import->name, "std") == 0)
            imported = import_std(loader);
        else
            diag_error(loader->diag, import->span,
                       "there is no library '%s'; a file is imported as \"%s.vp\"", import->name,
                       import->name);
        if (imported) VECTOR_PUSH(loader->arena, module->imports, imported);
    }
}

static void see(Arena *arena, Module *module, Module *other) {
    for (int k = 0; k < module->visible.count; k++)
        if (module->visible.items[k] == other) return;
    VECTOR_PUSH(arena, module->visible, other);
}

static void list_visible(Arena *arena, Module *module, Module *prelude) {
    see(arena, module, module);
    for (int built_in = 0; built_in < 2; built_in++)
        for (int k = 0; k < module->visible.count; k++) {
            const Module *seen = module->visible.items[k];
            for (int n = 0; n < seen->imports.count; n++)
                if (seen->imports.items[n]->built_in == built_in) see(arena, module, seen->imports.items[n]);
        }
    see(arena, module, prelude);
}

// Whether `a > b;` is a pipe depends on what `b` is, and imports are known only after a first parse.
static void parse_knowing_imports(Arena *arena, Module *module) {
    const AstFile *file = module->file;
    Table functions = {0};
    if (module->built_in || !file->imports.count) return;
    for (int k = 1; k < module->visible.count; k++) {
        const AstFile *other = module->visible.items[k]->file;
        for (int n = 0; n < other->functions.count; n++)
            table_put(arena, &functions, other->functions.items[n]->name, arena);
    }
    Diagnostics diag = {.arena = arena};
    const AstFile *again = parse_entry(arena, &diag, file->source, &functions, NULL);
    // The text of -e is not a whole file.
    if (diag.errors || again->functions.count != file->functions.count) return;
    for (int k = 0; k < file->functions.count; k++)
        file->functions.items[k]->body = again->functions.items[k]->body;
    module->statements = &again->statements;
}

Module *module_load(Arena *arena, Diagnostics *diag, const AstFile *file, PackedFiles packed) {
    ModuleLoader loader = {.arena = arena, .diag = diag, .packed = packed};
    Module *root = add_module(&loader, file_identity(&loader, file->source->name), file);
    Module *prelude = add_prelude(&loader);
    for (int k = 0; k < loader.all.count; k++) load_imports(&loader, loader.all.items[k]);
    for (int k = 0; k < loader.all.count; k++) list_visible(arena, loader.all.items[k], prelude);
    for (int k = 0; k < loader.all.count && !diag->errors; k++)
        parse_knowing_imports(arena, loader.all.items[k]);
    return root;
}

static const void *find(const Module *module, bool function, const char *name, const Module **home) {
    for (int k = 0; k < module->visible.count; k++) {
        *home = module->visible.items[k];
        const void *found = table_get(function ? &(*home)->functions : &(*home)->constants, name);
        if (found) return found;
    }
    return NULL;
}

const Function *module_function(const Module *module, const char *name, const Module **home) {
    const Function *found = find(module, true, name, home);
    return found && (*home)->only_names ? library_function(found) : found;
}

const Binding *module_constant(const Module *module, const char *name, const Module **home) {
    const Binding *found = find(module, false, name, home);
    return found && (*home)->only_names ? library_constant(found) : found;
}

void module_suggest(const Module *module, bool functions, Suggestion *suggestion) {
    for (int k = 0; k < module->visible.count; k++) {
        const Table *table =
            functions ? &module->visible.items[k]->functions : &module->visible.items[k]->constants;
        for (int n = 0; n < table->capacity; n++)
            if (table->entries[n].key && (k == 0 || table->entries[n].key[0] != '_'))
                suggestion_offer(suggestion, table->entries[n].key);
    }
}

const char *module_import_path(const Module *module, int index) {
    for (int k = 0; module && k < module->visible.count; k++) {
        const Module *seen = module->visible.items[k];
        if (index < seen->paths.count) return seen->paths.items[index];
        index -= seen->paths.count;
    }
    return NULL;
}
