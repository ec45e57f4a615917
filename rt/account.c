#include "rt/account.h"

#include "rt/media/arrays/array_file.h"
#include "rt/media/path.h"
#include "rt/media/read/file_list.h"
#include "rt/media/write/formats.h"

#include <string.h>
#include <sys/stat.h>

// A file to be written, or a numbered name for any number of them.
typedef struct {
    const char *output; // the name that asked for it; outputs differ by this pointer
    const char *folder; // an identity
    const char *path;
} Write;

typedef struct {
    const Account *account;
    Error *error;
    Arena arena;
    FileList listed; // kept here so that a full arena does not leak it
    Table reads;     // from identities to descriptions
    Table writes;    // from identities to outputs
    VECTOR(Write) files;
    VECTOR(Write) patterns;
} Audit;

// A file that does not exist yet is known by its folder and its name.
static const char *identity(Arena *arena, const char *path) {
    struct stat status;
    if (stat(*path ? path : ".", &status) == 0)
        return arena_format(arena, "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    int folder = path_folder_length(path);
    if (!folder) return arena_format(arena, "%s/%s", *path ? identity(arena, "") : "", path);
    const char *base = path + folder, *parent = identity(arena, arena_copy(arena, path, (size_t)folder - 1));
    return !*base || strcmp(base, ".") == 0 ? parent : arena_format(arena, "%s/%s", parent, base);
}

static Write write_of(Audit *audit, const char *output, const char *path) {
    const char *folder = arena_copy(&audit->arena, path, (size_t)path_folder_length(path));
    return (Write){output, identity(&audit->arena, folder), arena_format(&audit->arena, "%s", path)};
}

// Pipes and devices hold nothing that could be lost.
static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// Names that match nothing are left for whoever opens them to report.
static const FileList *expand(Audit *audit, const char *name) {
    Error ignored;
    file_list_free(&audit->listed);
    file_list_expand(&audit->listed, name, &(Notes){0}, &ignored);
    return &audit->listed;
}

static void add_read(Audit *audit, const char *path, const char *role, const char *name) {
    if (!path_exists(path) || is_special(path)) return;
    const char *key = identity(&audit->arena, path);
    if (!table_get(&audit->reads, key))
        table_put(&audit->arena, &audit->reads, key, arena_format(&audit->arena, "%s%s", role, name));
}

static void add_reads(Audit *audit) {
    const Account *account = audit->account;
    for (int k = 0; k < account->input_count; k++) {
        if (strcmp(account->inputs[k], "-") == 0) continue;
        const FileList *list = expand(audit, account->inputs[k]);
        for (int64_t n = 0; n < list->count; n++)
            add_read(audit, list->paths[n], "the input ", list->paths[n]);
        add_read(audit, account->inputs[k], "the input ", account->inputs[k]);
    }
    if (account->script) add_read(audit, account->script, "the script", "");
    for (int k = 0; account->module && k < account->module->visible.count; k++) {
        const Module *module = account->module->visible.items[k];
        for (int n = 0; n < module->paths.count; n++)
            add_read(audit, module->paths.items[n], "the import ", module->paths.items[n]);
    }
    add_read(audit, "/dev/stdin", "standard input", "");
}

static bool given_twice(const Audit *audit, const char *path) {
    return error_set(audit->error, "%s: two outputs are given this file", path);
}

static bool add_write(Audit *audit, const char *output, const char *path) {
    const char *real = strcmp(path, "-") == 0 ? "/dev/stdout" : path;
    Path target;
    if (!is_special(real) && path_follow_links(&target, real)) real = target.text;
    const char *key =
        is_special(real) ? arena_format(&audit->arena, "=%s", path) : identity(&audit->arena, real);
    const char *read = table_get(&audit->reads, key), *other = table_get(&audit->writes, key);
    if (read && audit->account->session)
        return error_set(audit->error, "%s: the session reads this file; give the output another name", path);
    if (read)
        return error_set(audit->error, "%s: the output would replace %s; give it another name", output, read);
    if (other && other != output) return given_twice(audit, path);
    table_put(&audit->arena, &audit->writes, key, (void *)output);
    VECTOR_PUSH(&audit->arena, audit->files, write_of(audit, output, real));
    return true;
}

static bool makes(const Audit *audit, const char *pattern, const char *path) {
    return path_find_number(pattern, path_base(path)) >= audit->account->first_number;
}

// The number of frames is not known yet, so every file that the name could make counts.
static bool add_numbered(Audit *audit, const char *output) {
    const FileList *list = expand(audit, output);
    for (int64_t n = 0; n < list->count; n++)
        if (makes(audit, output, list->paths[n]) && !add_write(audit, output, list->paths[n])) return false;
    VECTOR_PUSH(&audit->arena, audit->patterns, write_of(audit, output, output));
    return true;
}

// A folder takes the names of the input that its frames come from, which only the run can tell, so those of
// every input count. A single image beside other inputs is usually not that one, such as a logo in the
// output's folder: if it is, the writer refuses to replace it.
static bool add_folder(Audit *audit, const char *output) {
    const Account *account = audit->account;
    Arena *arena = &audit->arena;
    for (int k = 0; k < account->input_count; k++) {
        const char *input = account->inputs[k];
        const FileList *list = expand(audit, input);
        Table names = {0};
        for (int64_t n = 0; n < (list->count ? list->count : !array_path(input)); n++) {
            const char *from = list->count ? list->paths[n] : input;
            const char *path =
                arena_format(arena, "%s%s%s", output, *path_base(output) ? "/" : "", path_base(from));
            const char *earlier = table_get(&names, path);
            if (earlier && k == 0)
                return error_set(
                    audit->error,
                    "%s: both %s and %s would be written to this file; write a numbered sequence, "
                    "or take one folder at a time",
                    path, earlier, from);
            table_put(arena, &names, path, arena_format(arena, "%s", from));
            bool unrelated = !list->count && account->input_count > 1 && path_same_file(path, from);
            if (!unrelated && !add_write(audit, output, path)) return false;
        }
    }
    return true;
}

// A video takes such a name as it stands.
static bool is_sequence(const char *output) {
    Error ignored;
    const OutputFormat *format = formats_find(output, false, &ignored);
    return !path_exists(output) && path_is_numbered(output) && format &&
           (!format->muxer || strcmp(format->muxer, "gif") == 0);
}

static bool add_output(Audit *audit, const char *name) {
    const char *output = arena_format(&audit->arena, "%s", name);
    if (path_names_folder(output)) return add_folder(audit, output);
    return is_sequence(output) ? add_numbered(audit, output) : add_write(audit, output, output);
}

// Two numbered names that can meet do so at the first number of some length, as %d and %03d do at 100.
static bool check_new_files(Audit *audit) {
    for (int k = 0; k < audit->patterns.count; k++) {
        Write pattern = audit->patterns.items[k];
        Path path;
        for (int64_t number = 1; number < INT32_MAX; number *= 10)
            if (path_number(&path, pattern.path, audit->account->first_number + number - 1))
                VECTOR_PUSH(&audit->arena, audit->files, write_of(audit, pattern.output, path.text));
    }
    for (int k = 0; k < audit->patterns.count; k++)
        for (int n = 0; n < audit->files.count; n++) {
            const Write *pattern = &audit->patterns.items[k], *file = &audit->files.items[n];
            if (file->output != pattern->output && strcmp(file->folder, pattern->folder) == 0 &&
                makes(audit, pattern->path, file->path))
                return given_twice(audit, file->path);
        }
    return true;
}

static bool check(Audit *audit) {
    const Account *account = audit->account;
    add_reads(audit);
    for (int k = 0; k < account->output_count; k++)
        if (!add_output(audit, account->outputs[k])) return false;
    const char *plain = account->plain && strcmp(account->plain, "-") == 0 ? "./-" : account->plain;
    return (!plain || add_write(audit, plain, plain)) && check_new_files(audit);
}

static bool check_guarded(Audit *audit) {
    jmp_buf full;
    audit->arena.on_full = &full;
    if (setjmp(full) != 0) return audit->arena.on_full = NULL, error_set(audit->error, "out of memory");
    bool safe = check(audit);
    audit->arena.on_full = NULL;
    return safe;
}

bool account_check(const Account *account, Error *error) {
    Audit audit = {.account = account, .error = error};
    bool safe = check_guarded(&audit);
    file_list_free(&audit.listed);
    arena_free(&audit.arena);
    return safe;
}
