// Messages about a script: `file:line:column: error: ...`, the line, and a caret.
#ifndef VPI_LANG_SYNTAX_DIAGNOSTICS_H
#define VPI_LANG_SYNTAX_DIAGNOSTICS_H

#include "lang/base/text.h"
#include "lang/syntax/source.h"

// How many errors, and how many warnings, one run shows.
enum { DIAG_MAX_MESSAGES = 20 };

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    Severity severity;
    Span span;
    const char *message;
} Diagnostic;

// Set `arena` and zero the rest. A copy of the struct is a checkpoint: assigning it back forgets later
// messages.
typedef struct {
    Arena *arena;
    VECTOR(Diagnostic) list;
    int errors;        // dropped ones too
    bool dropped_last; // so its notes are dropped as well
    bool overflowed;   // there were more errors than are shown
} Diagnostics;

// A message that repeats an earlier one at the same place is dropped, as are those past a limit; a note
// belongs to the message before it, and goes with it.
void diag_error(Diagnostics *diag, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_warn(Diagnostics *diag, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diag_note(Diagnostics *diag, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Whether the list is full or has an error for this very place, so that another is not worth wording.
bool diag_has_enough(const Diagnostics *diag, Span span);

// All messages, in the order of their places.
void diag_render(const Diagnostics *diag, Text *out);
// One message; needs no arena, so run-time errors use it too.
void diag_render_one(Severity severity, Span span, const char *message, Text *out);

// "Did you mean": set `wanted`, zero the rest, offer each candidate. `best` stays NULL when none is close.
typedef struct {
    const char *wanted, *best;
    int distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
// "; did you mean 'x'?" or "".
const char *suggestion_phrase(Arena *arena, const Suggestion *suggestion);

#endif
