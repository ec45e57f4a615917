// A program as bytes that need no file. They are a row of strings, each with its NUL:
//
//     the format, the entry, the number of settings, the settings, and then a path, a name and a text for
//     each file, the script first
#include "rt/api/handles.h"

#include "rt/api/error.h"
#include "rt/api/program.h"

#include <stdlib.h>
#include <string.h>

static const char format[] = "vplang 1";

static void add_string(Text *out, const char *string) {
    text_append(out, string, strlen(string) + 1);
}

static void add_file(Text *out, const char *path, const Source *source) {
    add_string(out, path), add_string(out, source->name);
    add_string(out, strcmp(path, source->name) == 0 ? source->text : "");
}

// A namespace lists the paths of its imports in the order of those imports that are files.
static void add_imports(Text *out, const Namespace *space) {
    for (int k = 0, next = 0; k < space->imports.count; k++)
        if (!space->imports.items[k]->built_in)
            add_file(out, space->paths.items[next++], space->imports.items[k]->file->source);
}

void *vplang_pack(const vplang_program *program, size_t *size, vplang_error **error) {
    const Script *script = &program->script;
    const BindingList *settings = &script->options.settings;
    const Namespace *root = script->space;
    Text out = {0};
    add_string(&out, format);
    add_string(&out, script->entry && strcmp(script->entry->name, "main") != 0 ? script->entry->name : "");
    text_format(&out, "%d", settings->count), add_string(&out, "");
    for (const Binding *setting = settings->items; setting && setting < settings->items + settings->count;
         setting++)
        text_format(&out, "%s=", setting->name), add_string(&out, setting->value->span.source->text);
    add_file(&out, root->file->source->name, root->file->source);
    for (int k = 0; k < root->visible.count; k++) add_imports(&out, root->visible.items[k]);
    if (out.failed) return text_free(&out), fail_for_memory(error), NULL;
    *size = out.length;
    return out.chars;
}

static vplang_program *refuse(vplang_error **error) {
    return fail_with(error, VPLANG_MISUSE, "these bytes are not a program that vplang_pack made"), NULL;
}

// `files` has room for them.
static vplang_program *unpack(vplang_context *context, const char *const *strings, int count,
                              PackedFile *files, vplang_error **error) {
    char *end = NULL;
    long settings = strtol(strings[2], &end, 10);
    if (*end || settings < 0 || settings > count - 6 || (count - 3 - settings) % 3) return refuse(error);
    int file_count = 0;
    for (const char *const *at = strings + 3 + settings; at < strings + count; at += 3)
        files[file_count++] = (PackedFile){at[0], at[1], at[2]};
    ProgramSource source = {.name = files->path,
                            .text = files->text,
                            .size = strlen(files->text),
                            .function = *strings[1] ? strings[1] : NULL,
                            .settings = strings + 3,
                            .setting_count = (int)settings,
                            .files = {.items = files, .count = file_count}};
    return program_compile(context, &source, error);
}

vplang_program *vplang_unpack(vplang_context *context, const void *bytes, size_t size, vplang_error **error) {
    const char *text = bytes;
    if (!text || size < sizeof format || size > INT32_MAX || memcmp(text, format, sizeof format) != 0 ||
        text[size - 1])
        return refuse(error);
    int count = 0;
    for (size_t at = 0; at < size; at++) count += !text[at];
    if (count < 6) return refuse(error);
    const char **strings = calloc((size_t)count, sizeof *strings);
    PackedFile *files = calloc((size_t)count / 3, sizeof *files);
    vplang_program *program = NULL;
    for (int k = 0; strings && k < count; text += strlen(text) + 1) strings[k++] = text;
    if (strings && files)
        program = unpack(context, strings, count, files, error);
    else
        fail_for_memory(error);
    free((void *)strings), free(files);
    return program;
}
