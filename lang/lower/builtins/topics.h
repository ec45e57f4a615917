// What the built-in names mean, for help, completion and the REPL's results.
#ifndef VPI_LANG_LOWER_BUILTINS_TOPICS_H
#define VPI_LANG_LOWER_BUILTINS_TOPICS_H

#include <stdbool.h>

typedef struct {
    const char *name, *parameters, *help;
} Topic;

// These two give false past the last.
bool builtin_topic(int index, Topic *topic);
bool drawing_topic(int index, Topic *topic);
bool builtin_gives_nothing(const char *name);
// Gives the usual names that follow a dot, some of them twice.
void members_list(void (*take)(const char *name));

#endif
