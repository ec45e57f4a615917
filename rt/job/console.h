// What a job, a session or a preview says, and where that goes.
#ifndef VPI_RT_JOB_CONSOLE_H
#define VPI_RT_JOB_CONSOLE_H

#include "lang/base/text.h"
#include "rt/api/vplang.h"
#include "rt/error.h"

// Where a job's words go. Calls may come from any thread, one at a time for each function.
typedef struct {
    void *context;
    // Whole lines for standard output; false when they could not be written, with errno set.
    bool (*print)(void *context, const char *text, size_t length);
    // Whole lines for standard error: diagnostics, errors, notes and timings, ready to show.
    void (*report)(void *context, const char *text);
    // After each frame of a traversal over a stream; `total` is an estimate, or 0.
    void (*progress)(void *context, int64_t done, int64_t total);
} JobConsole;

// Reports one line, after the name of the command.
void console_note(const JobConsole *console, const char *message);
// Notes that go to console_note. The console is borrowed.
Notes console_notes(const JobConsole *console);
bool console_print(const JobConsole *console, const char *text, size_t length, Error *error);
// As a report shows it: the library's failure, or where that is NULL, `error`.
void console_describe_error(const vplang_error *failure, const Error *error, Text *out);

#endif
