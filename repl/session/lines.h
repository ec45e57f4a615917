// Gathers lines of input into entries, and enters them.
#ifndef VPI_REPL_SESSION_LINES_H
#define VPI_REPL_SESSION_LINES_H

#include "repl/session/session.h"

typedef struct {
    Session *session;
    Text pending;                       // an entry that is not complete
    int open_braces;                    // at least so many in it
    void (*entered)(const char *entry); // for the history; may be NULL
} Lines;

// Takes whole lines. A line may look complete and still go on in the next, as before an `else`; so give as
// many at once as there are. Ctrl-C drops those that are left.
void lines_feed(Lines *lines, const char *text);
// At the end of the input: enters what is pending, complete or not.
void lines_finish(Lines *lines);

#endif
