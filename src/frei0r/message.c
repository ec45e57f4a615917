#include "src/frei0r/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool message_set(Message *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->report, sizeof message->report, format, arguments);
    va_end(arguments);
    snprintf(message->brief, sizeof message->brief, "%s", message->report);
    return false;
}

bool message_take(Message *message, vplang_error *error) {
    message_set(message, "%s", error->report);
    const char *slash = error->file ? strrchr(error->file, '/') : NULL;
    if (error->file)
        snprintf(message->brief, sizeof message->brief, "%s:%d:%d: %s", slash ? slash + 1 : error->file,
                 error->line, error->column, error->message);
    vplang_error_release(error);
    return false;
}
