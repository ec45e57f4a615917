// What the built-in names mean, for help and completion. Each function gives false past the last.
#ifndef VPI_LANG_LOWER_TOPICS_H
#define VPI_LANG_LOWER_TOPICS_H

#include <stdbool.h>

typedef struct {
    const char *name, *parameters, *help;
} Topic;

bool builtin_topic(int index, Topic *topic);
bool drawing_topic(int index, Topic *topic);

#endif
