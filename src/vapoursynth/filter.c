#include "src/vapoursynth/filter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool error_text_set(ErrorText *message, const char *format, ...) {
    int start = snprintf(message->text, sizeof message->text, "vp.Run: ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->text + start, sizeof message->text - (size_t)start, format, arguments);
    va_end(arguments);
    // Python decodes it, so a cut must not leave half a character.
    size_t end = strlen(message->text);
    bool cut = end + 1 == sizeof message->text;
    while (cut && message->text[end - 1] & 0x80) message->text[--end] = '\0';
    return false;
}

bool error_text_take(ErrorText *message, vplang_error *error) {
    error_text_set(message, "%s", error->report);
    vplang_error_release(error);
    return false;
}

bool error_text_no_frame(ErrorText *message, int number) {
    return error_text_set(message, "the script gives no frame %d, and a clip can have no gaps", number);
}

static bool log_lines(void *user, const char *text, size_t size) {
    const Filter *filter = user;
    char *lines = strndup(text, size - (size && text[size - 1] == '\n'));
    if (lines) filter->vs->logMessage(VS_INFORMATION, lines, filter->core);
    free(lines);
    return true;
}

// A filter's parameters never change, so they are compiled in.
static bool give_parameters(const Filter *filter, vplang_instance *instance, ErrorText *message) {
    vplang_error *error = NULL;
    for (int port = filter->clip_count; port < filter->first_output; port++)
        if (vplang_fix(instance, port, filter->parameters[port], &error) != VPLANG_OK)
            return error_text_take(message, error);
    return true;
}

vplang_instance *filter_instance(const Filter *filter, ErrorText *message) {
    vplang_error *error = NULL;
    vplang_instance *instance = vplang_instance_create(filter->program, &error);
    if (!instance) return error_text_take(message, error), NULL;
    vplang_set_printer(instance, log_lines, (void *)filter);
    if (give_parameters(filter, instance, message)) return instance;
    vplang_instance_release(instance);
    return NULL;
}

bool filter_rewind(const Filter *filter, vplang_instance *instance, vplang_value *const *firsts,
                   ErrorText *message) {
    vplang_error *error = NULL;
    vplang_reset(instance);
    if (!give_parameters(filter, instance, message)) return false;
    vplang_status status = vplang_set_rate(instance, filter->fps, &error);
    for (int k = 0; status == VPLANG_OK && k < filter->clip_count; k++) {
        status = vplang_set_length(instance, filter->lengths[k], &error);
        if (status == VPLANG_OK) status = vplang_feed(instance, k, firsts[k], 0, &error);
    }
    return status == VPLANG_OK || error_text_take(message, error);
}

int filter_clamp(const Filter *filter, int clip, int64_t number) {
    return number < 0 ? 0 : number < filter->lengths[clip] ? (int)number : filter->lengths[clip] - 1;
}

FrameResult result_of(const Filter *filter, const vplang_instance *instance) {
    FrameResult result = {0};
    for (int k = 0; k < filter->output_count; k++)
        result.outputs[k] = vplang_output(instance, filter->first_output + k);
    return result_share(&result);
}

FrameResult result_share(const FrameResult *result) {
    for (int k = 0; k < MOST_OUTPUTS; k++) vplang_value_retain(result->outputs[k]);
    return *result;
}

void result_release(FrameResult *result) {
    for (int k = 0; k < MOST_OUTPUTS; k++) vplang_value_release(result->outputs[k]);
    *result = (FrameResult){0};
}
