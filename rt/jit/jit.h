// C text to running code: libtcc at once, the system compiler in the background, and a disk cache.
// Every function may be called on any thread.
#ifndef VPI_RT_JIT_JIT_H
#define VPI_RT_JIT_JIT_H

#include "rt/error.h"

#include <stdatomic.h>

typedef enum { JIT_AUTO, JIT_TCC, JIT_CC, JIT_OFF } JitMode;

typedef struct Jit Jit;
typedef struct JitCode JitCode;

// The text defines `void vp_kernel(const void *arguments, void *chunk)`. It includes no header and may call
// only memcpy, memmove, memset, sqrt and sqrtf, and under libtcc the row primitives.
typedef void (*JitEntry)(const void *arguments, void *chunk);

// Cheap: no thread starts and no file is touched until code is asked for.
Jit *jit_create(JitMode mode, const Notes *notes, Error *error);
JitMode jit_mode(const Jit *jit);
// Stops compilers that still run, without waiting for their work unless earlier jobs have abandoned the same
// work often enough (grace.h). Code stays on the tier that it has reached. Threads may call it at once.
void jit_stop(Jit *jit);
// Stops it too. Release all code first.
void jit_destroy(Jit *jit);

// Returns when some tier can run. JIT_AUTO takes cached optimised code if there is any, else libtcc's;
// JIT_CC waits for the system compiler, until `stop` is raised. That may be NULL.
JitCode *jit_compile(Jit *jit, const char *text, const atomic_int *stop, Error *error);
// Under JIT_AUTO, has the system compiler start on this code in the background; cheap to repeat. Without a
// working compiler the code stays on libtcc, with one note for the whole Jit.
void jit_optimise(JitCode *code);
// Starts no background compiler for so many seconds from now; 0 ends that.
void jit_postpone(Jit *jit, double seconds);
// Returns when a requested optimisation has arrived or failed. Only tests need to know.
void jit_await(JitCode *code);
// The best code so far, without a lock. `optimised` may be NULL.
JitEntry jit_entry(const JitCode *code, bool *optimised);
// No thread may still be in the code. NULL is ignored.
void jit_release(JitCode *code);

#endif
