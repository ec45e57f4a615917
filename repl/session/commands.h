// The commands that start with a colon.
#ifndef VPI_REPL_SESSION_COMMANDS_H
#define VPI_REPL_SESSION_COMMANDS_H

#include "repl/session/session.h"

// What a command's words are, for completion.
typedef enum {
    TAKES_NOTHING,
    TAKES_NAMES,
    TAKES_PATH,
    TAKES_NAME_AND_PATH,
    TAKES_SETTING,
    TAKES_DEVICE
} Takes;

typedef struct {
    const char *name, *usage;
    Action *run; // given the rest of the line
    Takes takes;
    const char *help;
} ReplCommand;

// commands.c
// NULL past the last.
const ReplCommand *command_at(int index);
// By its name, or by a start that only it has.
const ReplCommand *command_named(const char *name, size_t length);
// The line without its colon.
Action command_run;

// storage.c
Action command_open, command_save, command_export;
// Under a name made from the file's.
Action command_open_path;

// settings.c
Action command_set, command_device, command_frame;
// NULL past the last.
const char *setting_name(int index);

// help.c
bool help_overview(Session *session, const ReplCommand *commands, int count);
// `command` is the one that the name could mean, or NULL.
bool help_explain(Session *session, const char *name, const ReplCommand *command);

// editor.c, plot.c
Action command_edit, command_plot;

#endif
