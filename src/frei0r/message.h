// A failure, as the plug-in and its maker show it.
#ifndef VPI_SRC_FREI0R_MESSAGE_H
#define VPI_SRC_FREI0R_MESSAGE_H

#include "rt/api/vplang.h"

typedef struct {
    char report[4096];
    char brief[512]; // its place and its first line
} Message;

// Both return false, and the second releases the error.
bool message_set(Message *message, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool message_take(Message *message, vplang_error *error);

#endif
