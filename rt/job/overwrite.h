// The one check that keeps a job or a session from losing a file: everything that it reads against everything
// that it will write. Folders, globs and numbered names are expanded, and files are compared by identity, so
// links and other spellings hide nothing. It opens no file, and is meant to run before any work.
#ifndef VPI_RT_JOB_OVERWRITE_H
#define VPI_RT_JOB_OVERWRITE_H

#include "lang/namespace.h"
#include "rt/error.h"

#include <stdint.h>

// Names are as the user gave them, and borrowed. Any pointer may be NULL.
typedef struct {
    const char *const *inputs, *const *outputs;
    int input_count, output_count;
    const char *script;
    const Namespace *space; // for the files that it imports
    const char *plain;      // a further output that is one file whatever its name: a trace, or a script
    int64_t first_number;   // the least that a numbered output may get
    bool session;           // for the wording
} FileUses;

// False when a write would replace something that is read, or when two writes would make one file.
bool overwrite_check(const FileUses *uses, Error *error);

#endif
