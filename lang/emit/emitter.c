#include "lang/emit/emitter.h"

#include <stdio.h>
#include <string.h>

extern const char embedded_abi_h[], embedded_maths_h[], embedded_integer_h[], embedded_near_h[],
    embedded_doubles_h[];

void emit_prelude(Text *out) {
    text_add(out, embedded_abi_h);
    text_add(out, embedded_maths_h);
    text_add(out, embedded_integer_h);
    text_add(out, embedded_near_h);
}

Emitter emitter_start(const Kernel *kernel, Dialect dialect, Text *out) {
    if (kernel->wide) text_add(out, embedded_doubles_h);
    return (Emitter){.kernel = kernel, .dialect = dialect, .out = out};
}

Snippet snippet(const char *format, ...) {
    Snippet result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

void emit_line(Emitter *e, const char *format, ...) {
    enum { DEEPEST = 20 };
    e->indent -= format[0] == '}';
    text_format(e->out, "%*s", 4 * (e->indent < DEEPEST ? e->indent : DEEPEST), "");
    va_list args;
    va_start(args, format);
    text_vformat(e->out, format, args);
    va_end(args);
    text_add(e->out, "\n");
    e->indent += format[strlen(format) - 1] == '{';
}
