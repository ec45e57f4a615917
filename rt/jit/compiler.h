// The system's C compiler. Any thread may call.
#ifndef VPI_RT_JIT_COMPILER_H
#define VPI_RT_JIT_COMPILER_H

#include "rt/error.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct Compiler Compiler;

// `command` is words with spaces between them, as in $CC; NULL or blank means `cc`. `extra_flags` overrides
// the usual flags, as the test device needs. It and `notes` may be NULL. Succeeds even when the program is
// missing; compiler_build then says so.
Compiler *compiler_create(const char *command, const char *extra_flags, const Notes *notes, Error *error);
// All that the output depends on but the text: the program, its flags and this processor.
const char *compiler_identity(const Compiler *compiler);
// Returns a shared object's bytes, to free. Raising `stop`, which may be NULL, makes this one build fail.
void *compiler_build(Compiler *compiler, const char *text, const atomic_int *stop, size_t *size,
                     Error *error);
// Makes every build, now and later, fail at once.
void compiler_cancel(Compiler *compiler);
void compiler_destroy(Compiler *compiler);

#endif
