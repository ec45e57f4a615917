#include "rt/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(Error *error, const char *format, ...) {
    // Formatted apart, so that the old message may be one of the arguments.
    Error fresh;
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *error = fresh;
    return false;
}

void notes_say(const Notes *notes, const char *format, ...) {
    if (!notes->say) return;
    Error note;
    va_list args;
    va_start(args, format);
    vsnprintf(note.message, sizeof note.message, format, args);
    va_end(args);
    notes->say(notes->context, note.message);
}
