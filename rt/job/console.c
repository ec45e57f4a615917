#include "rt/job/console.h"

#include <errno.h>
#include <string.h>

void console_note(const JobConsole *console, const char *message) {
    Text text = {0};
    text_format(&text, "vpi: %s\n", message);
    console->report(console->context, text_string(&text));
    text_free(&text);
}

static void forward_note(void *console, const char *message) {
    console_note(console, message);
}

Notes console_notes(const JobConsole *console) {
    return (Notes){forward_note, (void *)console};
}

bool console_print(const JobConsole *console, const char *text, size_t length, Error *error) {
    return console->print(console->context, text, length) ||
           error_set(error, "cannot write to standard output: %s", strerror(errno));
}

void console_describe_error(const vplang_error *failure, const Error *error, Text *out) {
    text_format(out, "%s%s\n",
                failure && failure->file ? "" : "vpi: ", failure ? failure->report : error->message);
}
