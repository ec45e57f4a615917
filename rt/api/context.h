// Entering a context from the caller's thread.
#ifndef VPI_RT_API_CONTEXT_H
#define VPI_RT_API_CONTEXT_H

#include "rt/api/handles.h"

// What a call changes in its thread, and puts back.
typedef struct {
    locale_t locale;
    femode_t arithmetic;
    Device *device;
    void *saved;
} ThreadState;
ThreadState context_enter(const vplang_context *context);
void context_leave(ThreadState caller);
// Enters the context on a large stack, for work that recurses as deeply as a script nests.
bool context_call_deep(const vplang_context *context, void (*work)(void *), void *argument,
                       vplang_error **error);
vplang_context *context_retain(vplang_context *context);
// Whether it was made before a fork: its threads are then gone and its locks may be held, so it is only left.
bool context_is_inherited(const vplang_context *context);
bool context_is_usable(const vplang_context *context, vplang_error **error);
// Waits for the driver.
bool context_require_gpu(const vplang_context *context, vplang_error **error);

#endif
