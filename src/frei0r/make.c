// A script's plug-in is a copy of the general one, with the script after it. So making one needs no compiler.
#include "src/frei0r/make.h"

#include "rt/job/overwrite.h"
#include "rt/media/write/output_file.h"
#include "src/frei0r/controls.h"
#include "src/frei0r/folders.h"
#include "src/frei0r/script.h"

#include <frei0r.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_template_so[];
extern const unsigned long embedded_template_so_size;

enum { TRIAL_SIDE = 8 };

// The template's run path is this, many times over.
static const char room_mark[] = "/vplang-folder/vplang-folder";

// Beside the command in a build folder, and otherwise where it is installed.
static bool find_library(Path *folder) {
    char *command = realpath("/proc/self/exe", NULL);
    Path library = {""}, installed = {""};
    int length = command ? path_folder_length(command) : 0;
    bool found = command && path_format(&library, "%.*slibvplang.so.0", length, command) &&
                 path_format(&installed, "%.*s../%s", length, command, VPI_LIBDIR) &&
                 (path_exists(library.text)
                      ? path_format(folder, "%.*s", length, command)
                      : realpath(*VPI_LIBDIR == '/' ? VPI_LIBDIR : installed.text, folder->text) != NULL);
    free(command);
    return found && path_format(&library, "%s/libvplang.so.0", folder->text) && path_exists(library.text);
}

static bool set_run_path(char *code, Error *error) {
    char *room = memmem(code, embedded_template_so_size, room_mark, strlen(room_mark));
    Path folder;
    if (!find_library(&folder))
        return error_set(error, "a plug-in needs libvplang, which is not installed with this vpi");
    if (!room || strlen(folder.text) > strlen(room) || strpbrk(folder.text, ":$"))
        return error_set(error,
                         "a plug-in cannot load a library from %s: the name is too long, or has ':' or '$'",
                         folder.text);
    memcpy(room, folder.text, strlen(folder.text) + 1);
    return true;
}

static bool write_plugin(const JobOptions *options, const vplang_program *program, const Notes *notes,
                         Error *error) {
    FileUses uses = {
        .plain = options->files[0], .script = options->script, .space = program_script(program)->space};
    size_t size = 0;
    char *code = malloc(embedded_template_so_size);
    void *packed = vplang_pack(program, &size, NULL);
    Trailer trailer = {size, TRAILER_MARK};
    OutputFile file = {0};
    if (!code || !packed) return free(code), free(packed), error_set(error, "out of memory");
    bool written = overwrite_check(&uses, error) &&
                   set_run_path(memcpy(code, embedded_template_so, embedded_template_so_size), error) &&
                   output_open(&file, options->files[0], options->stop, error) &&
                   output_write(&file, code, embedded_template_so_size, error) &&
                   output_write(&file, packed, size, error) &&
                   output_write(&file, &trailer, sizeof trailer, error);
    free(code), free(packed);
    Error ignored;
    return output_close(&file, written ? WRITE_WHOLE : WRITE_DISCARD, notes, written ? error : &ignored) &&
           written;
}

// Prepares it for frames such as a host gives, and runs nothing.
static bool check(vplang_context *context, vplang_program *program, const JobConsole *console,
                  Message *message) {
    if (!frei0r_suits_host(program, MOST_INPUTS, message)) return false;
    uint32_t pixels[TRIAL_SIDE * TRIAL_SIDE] = {0};
    vplang_view view = vplang_interleaved(pixels, VPLANG_UINT8, TRIAL_SIDE, TRIAL_SIDE, 4, 0);
    vplang_error *error = NULL;
    vplang_value *frame = vplang_image(context, &view, &error);
    vplang_instance *instance = frame ? vplang_instance_create(program, &error) : NULL;
    bool sound =
        instance ? frei0r_begin(program, instance, NULL, (vplang_value *[]){frame, frame, frame}, 0, message)
                 : message_take(message, error);
    if (sound && *vplang_warnings(instance)) console->report(console->context, vplang_warnings(instance));
    vplang_instance_release(instance);
    vplang_value_release(frame);
    return sound;
}

static void note_controls(const vplang_program *program, const Notes *notes) {
    int count = 0;
    HostControl *controls = host_controls_list(program, &count);
    const vplang_port *port = NULL;
    for (int k = 0, at = 0; controls && (port = vplang_port_at(program, k)); k++) {
        int type = at < count && controls[at].port == k ? controls[at].type : -1;
        if (port->role == VPLANG_PARAMETER && type < 0)
            notes_say(notes, "'%s' has no control, and keeps its default", port->name);
        if (type == F0R_PARAM_DOUBLE && !port->ranged)
            notes_say(notes,
                      "'%s' has no range, so a host's slider for it goes from 0 to 1; add `in [least, most]`",
                      port->name);
        while (at < count && controls[at].port == k) at++;
    }
    free(controls);
}

JobStatus frei0r_make(const JobOptions *options, const JobConsole *console) {
    Notes notes = console_notes(console);
    vplang_error *failure = NULL;
    vplang_context *context = vplang_context_create(NULL, &failure);
    vplang_program *program = context ? vplang_load_with(context, options->script, NULL, options->settings,
                                                         options->setting_count, &failure)
                                      : NULL;
    Text report = {0};
    Message message;
    Error error;
    if (!program)
        console_describe_error(failure, &(Error){"out of memory"}, &report);
    else if (!check(context, program, console, &message))
        text_format(&report, "vpi: %s: %s\n", options->script, message.report);
    else if (!write_plugin(options, program, &notes, &error))
        text_format(&report, "vpi: %s\n", error.message);
    else
        note_controls(program, &notes);
    JobStatus status = report.length || report.failed ? JOB_FAULT : JOB_DONE;
    if (report.length) console->report(console->context, text_string(&report));
    text_free(&report);
    vplang_error_release(failure);
    vplang_program_release(program);
    vplang_context_release(context);
    return *options->stop ? JOB_INTERRUPTED : status;
}
