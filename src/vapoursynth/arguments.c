#include "src/vapoursynth/arguments.h"

#include "src/vapoursynth/vs_frames.h"

#include <stdlib.h>
#include <string.h>

bool arguments_take_clips(Filter *filter, const VsMap *in, ErrorText *message) {
    const VsApi *vs = filter->vs;
    int count = vs->mapNumElements(in, "clips");
    if (count < 1 || count > MOST_CLIPS)
        return error_text_set(message, "it takes from 1 to %d clips", MOST_CLIPS);
    for (int k = 0; k < count; k++) {
        filter->clips[filter->clip_count++] = vs->mapGetNode(in, "clips", k, NULL);
        filter->lengths[k] = vs->getVideoInfo(filter->clips[k])->frames;
        if (!vs_frames_check(filter, k, message)) return false;
    }
    filter->source = *vs->getVideoInfo(filter->clips[0]);
    const VsVideoInfo *info = &filter->source;
    filter->fps = info->fps_numerator ? (double)info->fps_numerator / (double)info->fps_denominator : 25;
    return true;
}

static void log_note(void *user, const char *note) {
    const Filter *filter = user;
    filter->vs->logMessage(VS_WARNING, note, filter->core);
}

// Every statement ends in one of these, and hardly any file's name has one.
static bool is_text(const char *script) {
    size_t length = strlen(script);
    return strpbrk(script, ";{") &&
           (length < 3 || strcmp(script + length - 3, ".vp") != 0 || strchr(script, '\n'));
}

static bool compile(Filter *filter, const VsMap *in, int threads, ErrorText *message) {
    const VsApi *vs = filter->vs;
    int missing = 0;
    const char *script = vs->mapGetData(in, "script", 0, NULL),
               *function = vs->mapGetData(in, "function", 0, &missing);
    vplang_error *error = NULL;
    filter->context = vplang_context_create(
        &(vplang_options){.threads = threads, .note = log_note, .user = filter}, &error);
    if (filter->context && is_text(script))
        filter->program = vplang_compile(filter->context, "<script>", script,
                                         (size_t)vs->mapGetDataSize(in, "script", 0, NULL), function, &error);
    else if (filter->context)
        filter->program = vplang_load(filter->context, script, function, &error);
    if (!filter->program) return error_text_take(message, error);
    return vplang_entry(filter->program) ||
           error_text_set(message, "the script has no 'main'; name its entry with function=");
}

static bool count_ports(Filter *filter, ErrorText *message) {
    int counts[VPLANG_OUTPUT + 1] = {0};
    const vplang_port *port = NULL;
    const char *entry = vplang_entry(filter->program);
    for (int k = 0; (port = vplang_port_at(filter->program, k)); k++) counts[port->role]++;
    if (counts[VPLANG_INPUT] != filter->clip_count)
        return error_text_set(message, "'%s' takes %d clip%s, not %d", entry, counts[VPLANG_INPUT],
                              counts[VPLANG_INPUT] == 1 ? "" : "s", filter->clip_count);
    if (!counts[VPLANG_OUTPUT] || counts[VPLANG_OUTPUT] > MOST_OUTPUTS)
        return error_text_set(message, "'%s' must have from 1 to %d outputs", entry, MOST_OUTPUTS);
    filter->first_output = counts[VPLANG_INPUT] + counts[VPLANG_PARAMETER];
    filter->output_count = counts[VPLANG_OUTPUT];
    return (filter->parameters = calloc((size_t)filter->first_output, sizeof(vplang_value *))) ||
           error_text_set(message, "out of memory");
}

static double number_at(const VsApi *vs, const VsMap *in, const char *name, int index) {
    return vs->mapGetType(in, name) == VS_PROPERTY_INT ? (double)vs->mapGetInt(in, name, index, NULL)
                                                       : vs->mapGetFloat(in, name, index, NULL);
}

// NULL for anything that a script has no value for.
static vplang_value *value_of_argument(const VsApi *vs, const VsMap *in, const vplang_port *port) {
    const char *name = port->name;
    int type = vs->mapGetType(in, name), count = vs->mapNumElements(in, name);
    if (type == VS_PROPERTY_DATA && count == 1) return vplang_string(vs->mapGetData(in, name, 0, NULL));
    if ((type != VS_PROPERTY_INT && type != VS_PROPERTY_FLOAT) || count < 1 || count > 16) return NULL;
    if (count == 1 && port->typed) return vplang_double(number_at(vs, in, name, 0));
    if (count == 1 && type == VS_PROPERTY_INT) return vplang_integer(vs->mapGetInt(in, name, 0, NULL));
    float parts[16] = {0};
    for (int k = 0; k < count; k++) parts[k] = (float)number_at(vs, in, name, k);
    if (count == 1) return vplang_float(parts[0]);
    const vplang_type *usual = port->usual ? vplang_type_of(port->usual) : &(vplang_type){.kind = port->kind};
    if (usual->kind == VPLANG_COLOUR) return count == 3 ? vplang_colour(parts[0], parts[1], parts[2]) : NULL;
    int columns = count == 16 ? 4 : count == 9 ? 3 : count == 4 && usual->rank == 2 ? 2 : 1;
    return vplang_vector(parts, count / columns, columns);
}

static bool take_parameter(Filter *filter, const VsMap *in, const char *name, ErrorText *message) {
    int port = vplang_find(filter->program, name);
    if (port < filter->clip_count)
        return error_text_set(message, "'%s' has no parameter '%s'", vplang_entry(filter->program), name);
    return (filter->parameters[port] =
                value_of_argument(filter->vs, in, vplang_port_at(filter->program, port))) ||
           error_text_set(message,
                          "'%s' takes a number, a string, or the numbers of a colour, a vector or a matrix",
                          name);
}

bool arguments_take_script(Filter *filter, const VsMap *in, int threads, ErrorText *message) {
    if (!compile(filter, in, threads, message) || !count_ports(filter, message)) return false;
    for (int k = 0; k < filter->vs->mapNumKeys(in); k++) {
        const char *name = filter->vs->mapGetKey(in, k);
        bool own = strcmp(name, "clips") == 0 || strcmp(name, "script") == 0 || strcmp(name, "function") == 0;
        if (!own && !take_parameter(filter, in, name, message)) return false;
    }
    return true;
}

void arguments_release_script(Filter *filter) {
    for (int k = 0; filter->parameters && k < filter->first_output; k++)
        vplang_value_release(filter->parameters[k]);
    free(filter->parameters);
    vplang_program_release(filter->program);
    vplang_context_release(filter->context);
    filter->parameters = NULL, filter->program = NULL, filter->context = NULL;
}
