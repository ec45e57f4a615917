// Reads a command's words.
#ifndef VPI_REPL_SESSION_WORDS_H
#define VPI_REPL_SESSION_WORDS_H

#include "repl/session/session.h"

#define SPACES " \t\r\n"

// Takes the next word from `*text`; NULL when there is none. Quotes and backslashes keep spaces in it.
const char *command_word(Session *session, const char **text);
// All that is left, as a path. It needs no quotes.
const char *command_path(Session *session, const char *text);
// Reports an unknown name. With no name, gives the latest image or array.
const Variable *command_variable(Session *session, const char *name);
// Reports how the running command is used, and returns false.
bool command_misused(Session *session);

#endif
