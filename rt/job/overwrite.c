#include "rt/job/overwrite.h"

#include "rt/media/arrays/array_file.h"
#include "rt/media/read/file_list.h"
#include "rt/media/write/formats.h"
#include "rt/path.h"

#include <string.h>
#include <sys/stat.h>

// A file to be written, or a numbered name for any number of them.
typedef struct {
    const char *output; // the name that asked for it; outputs differ by this pointer
    const char *folder; // an identity
    const char *path;
} Write;

typedef struct {
    const FileUses *uses;
    Error *error;
    Arena arena;
    FileList listed; // kept here so that a full arena does not leak it
    Table reads;     // from identities to descriptions
    Table writes;    // from identities to outputs
    VECTOR(Write) files;
    VECTOR(Write) patterns;
} OverwriteCheck;

// A file that does not exist yet is known by its folder and its name.
static const char *identity(Arena *arena, const char *path) {
    struct stat status;
    if (stat(*path ? path : ".", &status) == 0)
        return arena_format(arena, "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    int folder = path_folder_length(path);
    if (!folder) return arena_format(arena, "%s/%s", *path ? identity(arena, "") : "", path);
    const char *base = path + folder,
               *parent = identity(arena, folder > 1 ? arena_copy(arena, path, (size_t)folder - 1) : "/");
    return !*base || strcmp(base, ".") == 0 ? parent : arena_format(arena, "%s/%s", parent, base);
}

static Write write_of(OverwriteCheck *check, const char *output, const char *path) {
    const char *folder = arena_copy(&check->arena, path, (size_t)path_folder_length(path));
    return (Write){output, identity(&check->arena, folder), arena_format(&check->arena, "%s", path)};
}

// Pipes and devices hold nothing that could be lost.
static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// Names that match nothing are left for whoever opens them to report.
static const FileList *expand(OverwriteCheck *check, const char *name) {
    Error ignored;
    file_list_free(&check->listed);
    file_list_expand(&check->listed, name, &(Notes){0}, &ignored);
    return &check->listed;
}

static void add_read(OverwriteCheck *check, const char *path, const char *role, const char *name) {
    if (!path_exists(path) || is_special(path)) return;
    const char *key = identity(&check->arena, path);
    if (!table_get(&check->reads, key))
        table_put(&check->arena, &check->reads, key, arena_format(&check->arena, "%s%s", role, name));
}

static void add_reads(OverwriteCheck *check) {
    const FileUses *uses = check->uses;
    for (int k = 0; k < uses->input_count; k++) {
        if (strcmp(uses->inputs[k], "-") == 0) continue;
        const FileList *list = expand(check, uses->inputs[k]);
        for (int64_t n = 0; n < list->count; n++)
            add_read(check, list->paths[n], "the input ", list->paths[n]);
        add_read(check, uses->inputs[k], "the input ", uses->inputs[k]);
    }
    if (uses->script) add_read(check, uses->script, "the script", "");
    const char *path = NULL;
    for (int k = 0; (path = namespace_import_path(uses->space, k)); k++)
        add_read(check, path, "the import ", path);
    add_read(check, "/dev/stdin", "standard input", "");
}

static bool given_twice(const OverwriteCheck *check, const char *path) {
    return error_set(check->error, "%s: two outputs are given this file", path);
}

static bool add_write(OverwriteCheck *check, const char *output, const char *path) {
    const char *real = strcmp(path, "-") == 0 ? "/dev/stdout" : path;
    Path target;
    if (!is_special(real) && path_follow_links(&target, real)) real = target.text;
    const char *key =
        is_special(real) ? arena_format(&check->arena, "=%s", path) : identity(&check->arena, real);
    const char *read = table_get(&check->reads, key), *other = table_get(&check->writes, key);
    if (read && check->uses->session)
        return error_set(check->error, "%s: the session reads this file; give the output another name", path);
    if (read)
        return error_set(check->error, "%s: the output would replace %s; give it another name", output, read);
    if (other && other != output) return given_twice(check, path);
    table_put(&check->arena, &check->writes, key, (void *)output);
    VECTOR_PUSH(&check->arena, check->files, write_of(check, output, real));
    return true;
}

static bool makes(const OverwriteCheck *check, const char *pattern, const char *path) {
    return path_find_number(pattern, path_base(path)) >= check->uses->first_number;
}

// The number of frames is not known yet, so every file that the name could make counts.
static bool add_numbered(OverwriteCheck *check, const char *output) {
    const FileList *list = expand(check, output);
    for (int64_t n = 0; n < list->count; n++)
        if (makes(check, output, list->paths[n]) && !add_write(check, output, list->paths[n])) return false;
    VECTOR_PUSH(&check->arena, check->patterns, write_of(check, output, output));
    return true;
}

// A folder takes the names of the input that its frames come from, which only the run can tell, so those of
// every input count. A single image beside other inputs is usually not that one, such as a logo in the
// output's folder: if it is, the writer refuses to replace it.
static bool add_folder(OverwriteCheck *check, const char *output) {
    const FileUses *uses = check->uses;
    Arena *arena = &check->arena;
    for (int k = 0; k < uses->input_count; k++) {
        const char *input = uses->inputs[k];
        const FileList *list = expand(check, input);
        Table names = {0};
        for (int64_t n = 0; n < (list->count ? list->count : !array_path(input)); n++) {
            const char *from = list->count ? list->paths[n] : input;
            const char *path =
                arena_format(arena, "%s%s%s", output, *path_base(output) ? "/" : "", path_base(from));
            const char *earlier = table_get(&names, path);
            if (earlier && k == 0)
                return error_set(
                    check->error,
                    "%s: both %s and %s would be written to this file; write a numbered sequence, "
                    "or take one folder at a time",
                    path, earlier, from);
            table_put(arena, &names, path, arena_format(arena, "%s", from));
            bool unrelated = !list->count && uses->input_count > 1 && path_same_file(path, from);
            if (!unrelated && !add_write(check, output, path)) return false;
        }
    }
    return true;
}

// A video takes such a name as it stands.
static bool is_sequence(const char *output) {
    Error ignored;
    const OutputFormat *format = formats_find(output, false, &ignored);
    return !path_exists(output) && path_is_numbered(output) && format && output_format_makes_stills(format);
}

static bool add_output(OverwriteCheck *check, const char *name) {
    const char *output = arena_format(&check->arena, "%s", name);
    if (path_names_folder(output)) return add_folder(check, output);
    return is_sequence(output) ? add_numbered(check, output) : add_write(check, output, output);
}

// Two numbered names that can meet do so at the first number of some length, as %d and %03d do at 100.
static bool check_new_files(OverwriteCheck *check) {
    for (int k = 0; k < check->patterns.count; k++) {
        Write pattern = check->patterns.items[k];
        Path path;
        for (int64_t number = 1; number < INT32_MAX; number *= 10)
            if (path_number(&path, pattern.path, check->uses->first_number + number - 1))
                VECTOR_PUSH(&check->arena, check->files, write_of(check, pattern.output, path.text));
    }
    for (int k = 0; k < check->patterns.count; k++)
        for (int n = 0; n < check->files.count; n++) {
            const Write *pattern = &check->patterns.items[k], *file = &check->files.items[n];
            if (file->output != pattern->output && strcmp(file->folder, pattern->folder) == 0 &&
                makes(check, pattern->path, file->path))
                return given_twice(check, file->path);
        }
    return true;
}

static bool check_all(OverwriteCheck *check) {
    const FileUses *uses = check->uses;
    add_reads(check);
    for (int k = 0; k < uses->output_count; k++)
        if (!add_output(check, uses->outputs[k])) return false;
    const char *plain = uses->plain && strcmp(uses->plain, "-") == 0 ? "./-" : uses->plain;
    return (!plain || add_write(check, plain, plain)) && check_new_files(check);
}

static bool check_guarded(OverwriteCheck *check) {
    jmp_buf full;
    check->arena.on_full = &full;
    if (setjmp(full) != 0) return check->arena.on_full = NULL, error_set(check->error, "out of memory");
    bool safe = check_all(check);
    check->arena.on_full = NULL;
    return safe;
}

bool overwrite_check(const FileUses *uses, Error *error) {
    OverwriteCheck check = {.uses = uses, .error = error};
    bool safe = check_guarded(&check);
    file_list_free(&check.listed);
    arena_free(&check.arena);
    return safe;
}
