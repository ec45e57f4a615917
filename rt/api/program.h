// Compiling a program's text.
#ifndef VPI_RT_API_PROGRAM_H
#define VPI_RT_API_PROGRAM_H

#include "rt/api/handles.h"

// The text is read from `name` when it is NULL.
typedef struct {
    const char *name, *text;
    size_t size;
    const char *function;
    const char *const *settings;
    int setting_count;
    PackedFiles files;
} ProgramSource;
vplang_program *program_compile(vplang_context *context, const ProgramSource *source, vplang_error **error);

#endif
