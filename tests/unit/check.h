// cmocka, with the headers that it needs first.
#ifndef VPI_TESTS_UNIT_CHECK_H
#define VPI_TESTS_UNIT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static inline void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("'%s' is not in '%s'", part, text);
}

// Unlike cmocka's own checks, this one is known to the static analyser not to return on failure.
static inline void *must(void *pointer, const char *cause) {
    if (pointer) return pointer;
    fail_msg("%s", cause);
    abort();
}

#endif
