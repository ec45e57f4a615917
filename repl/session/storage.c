// The commands that read and write files.
#include "repl/session/commands.h"

#include "lang/syntax/lexer.h"
#include "lang/syntax/parser.h"
#include "repl/session/compose.h"
#include "repl/session/words.h"
#include "rt/job/overwrite.h"
#include "rt/media/file_sink.h"
#include "rt/media/file_source.h"
#include "rt/media/write/formats.h"
#include "rt/path.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_name(Session *session, const char *text) {
    Diagnostics ignored = {.arena = &session->scratch};
    const char *problem = NULL;
    const Source *source = source_decode(&session->scratch, "", text, strlen(text), &problem);
    if (!source) return false;
    const Token *first = lexer_scan(&session->scratch, &ignored, source).list.items;
    return !ignored.errors && first->kind == TOKEN_NAME && strcmp(first->text, text) == 0;
}

// `My clip.mp4` is My_clip; a name that cannot be made so is `img`.
static const char *name_for(Session *session, const char *path) {
    const char *base = path_base(path);
    char *name = arena_copy(&session->scratch, base, strcspn(base, ".%*?"));
    for (char *at = name; *at; at++)
        if (isascii(*at) && !isalnum(*at)) *at = '_';
    const char *stem = is_name(session, name) ? name : "img", *free_name = stem;
    for (int k = 2; state_variable(session->undo.state, free_name); k++)
        free_name = arena_format(&session->scratch, "%s_%d", stem, k);
    return free_name;
}

static bool rewind_videos(Session *session) {
    State *state = session->undo.state;
    for (int k = 0; state->position.index && k < state->variables.count; k++)
        if (state->variables.items[k].moving) return command_frame(session, "0");
    state->position = (FrameTime){0};
    return true;
}

static bool open_as(Session *session, Binding type, const char *name, const char *path) {
    if (!type.annotation && array_path(path)) type.annotation = ANNOTATION_ARRAY;
    Port port = {.name = name,
                 .kind = type.annotation == ANNOTATION_ARRAY ? PORT_ARRAY : PORT_IMAGE,
                 .wide = dtype_bytes(type.dtype) == 8,
                 .dtype = type.dtype,
                 .yuv = type.model == MODEL_YUV,
                 .unclamped =
                     type.annotation != ANNOTATION_ARRAY && (type.floats || session->options.floats)};
    Error error;
    if (strcmp(path, "-") == 0) return session_fail(session, "standard input cannot be opened in a session");
    FileSource *input = file_source_open(
        path, &port, &(ReaderOptions){.threads = 1, .stop = session->options.stop}, false, &error);
    if (!input) return session_fail(session, "%s", error.message);
    ReaderInfo info = file_source_info(input) ? *file_source_info(input) : (ReaderInfo){0};
    file_source_close(input);
    if (info.once) return session_fail(session, "%s: a session seeks, so it cannot read a pipe", path);
    Step *step = undo_new_step(&session->undo);
    step->path = arena_format(&step->arena, "%s", path);
    step->frames = info.frames;
    step->opened = type;
    step->outputs = ARENA_ARRAY(&step->arena, Variable, step->output_count = 1);
    *step->outputs = (Variable){.name = arena_format(&step->arena, "%s", name),
                                .type = type_of_port(&port),
                                .maker = step,
                                .moving = port.moving};
    // The new video may be shorter than the others.
    if (port.moving && !rewind_videos(session)) return false;
    if (!compute_again(session, step->outputs, 1, false)) return false;
    show_summary(session, state_variable(session->undo.state, name));
    if (port.moving && info.frames)
        session_say(session, "%lld frames at %g a second\n", (long long)info.frames, info.fps);
    return true;
}

bool command_open_path(Session *session, const char *path) {
    return open_as(session, (Binding){0}, name_for(session, path), path);
}

// Moves past a type such as `(float image)`. A video is opened as its frames are, whichever is written.
// One word that starts with no type is a file's name.
static bool read_type(Session *session, const char **text, Binding *type) {
    Arena *arena = &session->scratch;
    int length = (int)strcspn(*text, ")") + 1;
    const char *spelling = arena_format(arena, "%.*s", length, *text),
               *code = arena_format(arena, "%sx;", spelling), *problem = NULL;
    const Source *source = source_decode(arena, "", code, strlen(code), &problem);
    Diagnostics diag = {.arena = arena};
    const AstFile *file = source ? parse_entry(arena, &diag, source, &(Table){0}, NULL) : NULL;
    const BindingList *names =
        file && !diag.errors && file->statements.count ? &file->statements.items[0]->names : NULL;
    Annotation annotation = names && names->count ? names->items[0].annotation : ANNOTATION_NONE;
    if (annotation != ANNOTATION_IMAGE && annotation != ANNOTATION_STREAM && annotation != ANNOTATION_ARRAY)
        return !strchr(*text, ' ') || session_fail(session,
                                                   "a file is opened as an image or an array, such as (float "
                                                   "image) or (double array), not as %s",
                                                   spelling);
    *type = (Binding){.annotation = annotation == ANNOTATION_ARRAY ? ANNOTATION_ARRAY : ANNOTATION_IMAGE,
                      .floats = names->items[0].floats,
                      .model = names->items[0].model,
                      .dtype = names->items[0].dtype};
    *text += length;
    return true;
}

bool command_open(Session *session, const char *text) {
    Binding type = {0};
    if (*text == '(' && strchr(text, ')') && !path_exists(command_path(session, text)) &&
        !read_type(session, &text, &type))
        return false;
    const char *whole = command_path(session, text), *name = command_word(session, &text);
    if (!name) return command_misused(session);
    if (!*text || path_exists(whole)) return open_as(session, type, name_for(session, whole), whole);
    if (!is_name(session, name)) return session_fail(session, "'%s' cannot be a variable's name", name);
    return open_as(session, type, name, command_path(session, text));
}

// Seeking, playing and undoing may all read an opened or imported file again.
static bool check_unused(Session *session, const char *path, bool is_script) {
    if (strcmp(path, "-") == 0) return session_fail(session, "a session cannot write to standard output");
    VECTOR(const char *) opened = {0};
    for (const Step *step = session->undo.steps; step; step = step->older)
        if (step->path) VECTOR_PUSH(&session->scratch, opened, step->path);
    LoadedDefinitions loaded;
    definitions_load(session, &loaded);
    FileUses uses = {.inputs = opened.items,
                     .input_count = opened.count,
                     .outputs = &path,
                     .output_count = !is_script,
                     .space = loaded.script->space,
                     .plain = is_script ? path : NULL,
                     .first_number = writer_first_number(&session->options.encoder),
                     .session = true};
    Error error;
    return overwrite_check(&uses, &error) || session_fail(session, "%s", error.message);
}

static bool save_frame(Session *session, const Variable *variable, const char *path) {
    const Engine *engine = context_engine(session->context);
    Port port = *value_port(variable->value);
    port.name = variable->name;
    // One picture has no input to follow, so it is labelled only with what the session has set.
    port.tagged &=
        port.kind == PORT_IMAGE && (port.yuv || tags_get(value_frame(variable->value)->tags, TAGS_CHOSEN));
    Error error, ignored;
    FileSink output = file_sink_for(path, &port, &session->options.encoder, engine);
    Accessor accessor = engine_accessor(engine, &error);
    bool done = file_sink_check_name(&output, &error) && file_sink_open(&output, &error) &&
                (port.kind == PORT_TABLE
                     ? output.sink.add_rows(&output.sink, vplang_get_string(variable->value), &error)
                     : file_sink_write(&output, &accessor, value_frame(variable->value)));
    done = file_sink_close(&output, done ? WRITE_WHOLE : WRITE_DISCARD, done ? &error : &ignored) && done;
    accessor_close(&accessor);
    return done || session_fail(session, "%s", error.message);
}

static bool save_video(Session *session, const Variable *variable, const char *path) {
    JobOptions job;
    const JobConsole *console = session->console;
    if (!compute_job(session, variable, &job)) return false;
    ((const char **)job.files)[job.file_count++] = path;
    bool done = job_run(&job, console) == JOB_DONE;
    console->report(console->context, "");
    return done;
}

static bool check_not_list(Session *session, const Variable *variable) {
    return variable->type.kind != VPLANG_LIST ||
           session_fail(session, "no file can hold the list '%s'; name an element first, as in e = %s[0]",
                        variable->name, variable->name);
}

bool command_save(Session *session, const char *text) {
    const char *name = command_word(session, &text), *path = name ? command_path(session, text) : NULL;
    if (!path) return command_misused(session);
    const Variable *variable = command_variable(session, name);
    if (!variable || !check_not_list(session, variable) || !check_unused(session, path, false)) return false;
    if (variable->type.kind <= VPLANG_STRING)
        return session_fail(session, "only images, videos, arrays and tables can be saved, and '%s' is none",
                            name);
    Error ignored;
    const OutputFormat *format = formats_find(path, true, &ignored);
    bool every_frame =
        variable->moving && (variable->type.kind == VPLANG_TABLE ||
                             (format && (output_format_holds_video(format) || path_is_numbered(path))));
    return (every_frame ? save_video : save_frame)(session, variable, path);
}

// It may have been edited since it was exported. Sets errno on failure.
static bool keep_older(Session *session, const char *path) {
    const char *backup = arena_format(&session->scratch, "%s~", path);
    if (rename(path, backup) != 0) return errno == ENOENT;
    console_note(session->console,
                 arena_format(&session->scratch, "the older script is now %s", path_base(backup)));
    return true;
}

// Through a file beside it, so that an older script is not lost if the disk is full.
static bool write_script(Session *session, const char *path, const char *header, const char *text) {
    struct stat status;
    Path resolved;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return session_fail(session, "%s: this is not a plain file", path);
    if (realpath(path, resolved.text)) path = resolved.text;
    const char *draft = arena_format(&session->scratch, "%s.%d.part", path, (int)getpid());
    FILE *file = fopen(draft, "wxe");
    if (!file) return session_fail(session, "%s: %s", path, strerror(errno));
    bool written = fputs(header, file) >= 0 && fputs(text, file) >= 0;
    if (fclose(file) == 0 && written && keep_older(session, path) && rename(draft, path) == 0) return true;
    int cause = errno;
    unlink(draft);
    return session_fail(session, "%s: %s", path, strerror(cause));
}

static const char *add_argument(Arena *arena, const char *line, const char *word) {
    if (!word[strcspn(word, " \t\r\n'\"\\$&;|<>()*?[]#~`!{}")])
        return arena_format(arena, "%s %s", line, word);
    line = arena_format(arena, "%s '", line);
    for (; *word; word++)
        line = *word == '\'' ? arena_format(arena, "%s'\\''", line)
                             : arena_format(arena, "%s%c", line, iscntrl((unsigned char)*word) ? '?' : *word);
    return arena_format(arena, "%s'", line);
}

bool command_export(Session *session, const char *text) {
    Arena *arena = &session->scratch;
    const State *state = session->undo.state;
    const char *word = command_word(session, &text), *path = word ? command_path(session, word) : NULL;
    if (!path) return command_misused(session);
    if (!check_unused(session, path, true)) return false;
    VECTOR(Variable) targets = {0};
    for (const char *name = NULL; (name = command_word(session, &text));) {
        const Variable *variable = command_variable(session, name);
        if (!variable) return false;
        VECTOR_PUSH(arena, targets, *variable);
    }
    if (!targets.count && state->variables.count)
        VECTOR_PUSH(arena, targets,
                    state_picture(state) ? *state_picture(state)
                                         : state->variables.items[state->variables.count - 1]);
    if (!targets.count && !state->definitions.count)
        return session_fail(session, "there is nothing to export yet");
    for (int k = 0; k < targets.count; k++)
        if (!check_not_list(session, &targets.items[k])) return false;
    Composition script = compose(arena, &session->undo, targets.items, targets.count);
    const char *usage = add_argument(arena, "vpi", path);
    for (int k = 0; k < script.files.count; k++) usage = add_argument(arena, usage, script.files.items[k]);
    // Beside a clip, a still is made again for each frame.
    bool moving = false;
    for (int k = 0; k < targets.count; k++) moving |= targets.items[k].moving;
    for (int k = 0, files = 0; k < targets.count; k++) {
        const Variable *target = &targets.items[k];
        const char *extension = target->type.kind == VPLANG_ARRAY   ? "npy"
                                : target->type.kind == VPLANG_TABLE ? "csv"
                                : moving                            ? "mp4"
                                                                    : "png";
        if (target->type.kind > VPLANG_STRING)
            usage = ++files > 1 ? arena_format(arena, "%s result%d.%s", usage, files, extension)
                                : arena_format(arena, "%s result.%s", usage, extension);
    }
    if (!write_script(session, path, targets.count ? arena_format(arena, "// %s\n\n", usage) : "",
                      script.text))
        return false;
    if (targets.count) session_say(session, "run it as: %s\n", usage);
    return true;
}
