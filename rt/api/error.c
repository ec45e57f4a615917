// Failures as the caller gets them: one block of memory, which outlasts the program that it speaks of.
#include "rt/api/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const vplang_error no_memory = {VPLANG_FAILED, "out of memory", "out of memory", NULL, 0, 0};

void vplang_error_release(vplang_error *error) {
    if (error != &no_memory) free(error);
}

vplang_status fail_for_memory(vplang_error **error) {
    if (error) *error = (vplang_error *)&no_memory;
    return VPLANG_FAILED;
}

static const char *place(char **room, const char *text, size_t length) {
    char *copy = memcpy(*room, text, length);
    *room += length + 1;
    return copy;
}

static vplang_status fail(vplang_error **error, vplang_status status, const char *report, const char *message,
                          Span span) {
    if (!error) return status;
    const char *file = span.source ? span.source->name : "";
    size_t length = strlen(report);
    length -= length && report[length - 1] == '\n';
    vplang_error *made = calloc(1, sizeof *made + length + strlen(message) + strlen(file) + 3);
    if (!made) return fail_for_memory(error), status;
    char *room = (char *)(made + 1);
    made->status = status;
    made->report = place(&room, report, length);
    made->message = place(&room, message, strlen(message));
    if (span.source) made->file = place(&room, file, strlen(file));
    if (span.source) span_locate(span, &made->line, &made->column);
    *error = made;
    return status;
}

vplang_status fail_with(vplang_error **error, vplang_status status, const char *format, ...) {
    Error cause;
    va_list args;
    va_start(args, format);
    vsnprintf(cause.message, sizeof cause.message, format, args);
    va_end(args);
    return fail(error, status, cause.message, cause.message, (Span){0});
}

vplang_status fail_with_fault(vplang_error **error, const Fault *fault) {
    const char *message = fault->error.message;
    Text report = {0};
    if (fault->span.source) diag_render_one(SEVERITY_ERROR, fault->span, message, &report);
    fail(error, VPLANG_FAILED, report.length ? text_string(&report) : message, message, fault->span);
    text_free(&report);
    return VPLANG_FAILED;
}

vplang_status fail_with_script(vplang_error **error, const Script *script) {
    const Diagnostic *first = NULL;
    for (int k = 0; k < script->diag.list.count; k++) {
        const Diagnostic *each = &script->diag.list.items[k];
        if (each->severity == SEVERITY_ERROR &&
            (!first || (each->span.source == first->span.source && each->span.offset < first->span.offset)))
            first = each;
    }
    if (!first) return fail_with(error, VPLANG_FAILED, "%s", text_string(&script->fault));
    Text report = {0};
    diag_render(&script->diag, &report);
    fail(error, VPLANG_FAILED, text_string(&report), first->message, first->span);
    text_free(&report);
    return VPLANG_FAILED;
}

vplang_status fail_as(vplang_error **error, vplang_error *failure) {
    vplang_status status = failure->status;
    if (error)
        *error = failure;
    else
        vplang_error_release(failure);
    return status;
}
