// How runtime code reports: a function returns false or NULL and leaves the cause in the caller's Error.
#ifndef VPI_RT_ERROR_H
#define VPI_RT_ERROR_H

#include <stdbool.h>

// One sentence that names the thing and the cause, with no "vpi:" before it and no line end.
typedef struct {
    char message[2048];
} Error;

// Always returns false.
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Where remarks that are not faults go. `say` may be called on any thread; when NULL, they are dropped.
typedef struct {
    void (*say)(void *context, const char *message);
    void *context;
} Notes;

void notes_say(const Notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
