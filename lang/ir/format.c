#include "lang/ir/format.h"

#include "lang/base/encoding.h"
#include "lang/ir/apply.h"
#include "lang/limits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    int length;
    bool left, zeros, plus, space, alternate;
    int width, precision; // the latter is -1 when it is not given
    char letter;
} FormatSpec;

void format_plainly(Text *out, IrType type, Scalar value) {
    if (type == TYPE_INT)
        text_format(out, "%" PRId64, (int64_t)value.i);
    else if (type == TYPE_FLOAT)
        text_add_float(out, value.f);
    else if (type == TYPE_DOUBLE)
        text_add_double(out, value.d);
    else if (value.s)
        text_add(out, value.s);
}

void format_parts(Text *out, const Port *type, const Scalar *parts) {
    for (int k = 0; k < (type->kind == PORT_COLOUR ? 3 : port_part_count(type)); k++) {
        if (k) text_add(out, " ");
        format_plainly(out, port_part_type(type, k), parts[k]);
    }
}

static int read_count(const char **at) {
    int count = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        if (count <= LIMIT_FORMAT_WIDTH) count = 10 * count + **at - '0';
    return count;
}

static FormatSpec read_conversion(const char *start) {
    const char *flags = start + 1;
    size_t count = strspn(flags, "-0+ #");
    const char *at = flags + count;
    FormatSpec c = {.left = memchr(flags, '-', count),
                    .zeros = memchr(flags, '0', count),
                    .plus = memchr(flags, '+', count),
                    .space = memchr(flags, ' ', count),
                    .alternate = memchr(flags, '#', count),
                    .width = read_count(&at),
                    .precision = -1};
    if (*at == '.') at++, c.precision = read_count(&at);
    uint32_t ignored = 0;
    c.letter = *at;
    c.length = (int)(at - start) + (*at ? (int)utf8_read(at, strnlen(at, 4), &ignored) : 0);
    return c;
}

// Widths and precisions count characters, where printf's count bytes.
static void add_padded(Text *out, const FormatSpec *c, const char *text) {
    int characters = 0;
    size_t length = 0;
    for (; text[length]; length++)
        if ((text[length] & 0xC0) != 0x80 && characters++ == c->precision) break;
    int gap = c->width - characters + (text[length] != '\0');
    if (gap > 0 && !c->left) text_format(out, "%*s", gap, "");
    text_append(out, text, length);
    if (gap > 0 && c->left) text_format(out, "%*s", gap, "");
}

// The specification is made here from its parts, so printf never sees the script's text.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void add_number(Text *out, const FormatSpec *c, IrType type, Scalar value) {
    bool whole = strchr("dixX", c->letter);
    char spec[16] = "%", *end = spec + 1;
    const bool wanted[] = {c->left, c->zeros, c->plus, c->space, c->alternate};
    for (int k = 0; k < COUNT_OF(wanted); k++)
        if (wanted[k]) *end++ = "-0+ #"[k];
    *stpcpy(end, whole ? "*.*ll" : "*.*") = c->letter;
    Op op = whole ? OP_TO_INT : OP_TO_DOUBLE;
    if (type != (whole ? TYPE_INT : TYPE_DOUBLE)) value = op_apply(op, type, value, value, value);
    // Processors differ in the sign of the NaNs that they make.
    if (whole)
        text_format(out, spec, c->width, c->precision, value.i);
    else
        text_format(out, spec, c->width, c->precision, isnan(value.d) ? (double)NAN : value.d);
}
#pragma GCC diagnostic pop

static void add_value(Text *out, const FormatSpec *c, IrType type, Scalar value) {
    if (c->letter != 's') {
        add_number(out, c, type, value);
        return;
    }
    Text plain = {0};
    format_plainly(&plain, type, value);
    add_padded(out, c, text_string(&plain));
    out->failed |= plain.failed;
    text_free(&plain);
}

static const char *conversion_problem(const FormatSpec *c, const Instr *value) {
    if (!c->letter) return "is cut off; write %% for a percent sign";
    if (!strchr("dixXfFeEgGs", c->letter)) return "is no conversion; there are %d %x %f %e %g %s and %%";
    if (c->width > LIMIT_FORMAT_WIDTH || c->precision > LIMIT_FORMAT_WIDTH)
        return "is too wide: the limit is 1000";
    if (!value) return "has no value left to write";
    return value->type == TYPE_STRING && c->letter != 's' ? "takes a number, but is given a string" : NULL;
}

bool format_apply(Text *out, const Instr *format, const Scalar *values) {
    enum { MOST_SHOWN = 20 };
    const char *at = values ? values[format->args[0]->id].s : format->args[0]->imm.s;
    int used = 1;
    text_clear(out);
    for (at = at ? at : ""; *at && out->length <= LIMIT_STRING_BYTES;) {
        size_t plain = strcspn(at, "%");
        text_append(out, at, plain + (strncmp(at + plain, "%%", 2) == 0));
        at += plain;
        if (*at && at[1] == '%')
            at += 2;
        else if (*at) {
            FormatSpec c = read_conversion(at);
            const Instr *value = used < format->count ? format->args[used++] : NULL;
            const char *problem = conversion_problem(&c, value);
            if (problem || !value) {
                text_clear(out);
                text_format(out, "in the format, '%.*s' %s", c.length < MOST_SHOWN ? c.length : MOST_SHOWN,
                            at, problem);
                return false;
            }
            add_value(out, &c, value->type, values ? values[value->id] : scalar_int(0));
            at += c.length;
        }
    }
    bool fits = out->length <= LIMIT_STRING_BYTES;
    if (fits && used == format->count) return true;
    text_clear(out);
    if (fits)
        text_format(out, "the format writes %d value%s, but is given %d", used - 1, used == 2 ? "" : "s",
                    format->count - 1);
    else
        text_format(out, "this string is too long: the limit is %d bytes", LIMIT_STRING_BYTES);
    return false;
}
