#include "lang/syntax/diagnostics.h"

#include "lang/base/encoding.h"

#include <string.h>

enum {
    MAX_NOTES = 5,           // for one message
    MAX_MESSAGE_BYTES = 600, // a message may quote a name of any length
    CONTEXT_BYTES = 100,     // of a long line, shown on each side of the caret
};

static bool is_continuation(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}

static const char *format_message(Arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

static const char *format_message(Arena *arena, const char *format, va_list args) {
    const char *message = arena_vformat(arena, format, args);
    if (strlen(message) <= MAX_MESSAGE_BYTES) return message;
    return arena_format(arena, "%.*s...", utf8_fit(message, MAX_MESSAGE_BYTES), message);
}

static bool repeats(const Diagnostic *a, const Diagnostic *b) {
    return a->severity == b->severity && span_same_place(a->span, b->span) &&
           strcmp(a->message, b->message) == 0;
}

static void add_message(Diagnostics *diag, Diagnostic message) {
    int alike = 0;
    diag->dropped_last = true;
    for (int i = 0; i < diag->list.count; i++) {
        if (repeats(&diag->list.items[i], &message)) return;
        alike += diag->list.items[i].severity == message.severity;
    }
    if (alike >= DIAG_MAX_MESSAGES) {
        diag->overflowed |= message.severity == SEVERITY_ERROR;
        return;
    }
    diag->dropped_last = false;
    VECTOR_PUSH(diag->arena, diag->list, message);
}

void diag_error(Diagnostics *diag, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = format_message(diag->arena, format, args);
    va_end(args);
    diag->errors++;
    add_message(diag, (Diagnostic){SEVERITY_ERROR, span, message});
}

void diag_warn(Diagnostics *diag, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = format_message(diag->arena, format, args);
    va_end(args);
    add_message(diag, (Diagnostic){SEVERITY_WARNING, span, message});
}

void diag_note(Diagnostics *diag, Span span, const char *format, ...) {
    int owner = diag->list.count - 1;
    while (owner >= 0 && diag->list.items[owner].severity == SEVERITY_NOTE) owner--;
    if (diag->dropped_last || owner < 0 || diag->list.count - owner > MAX_NOTES) return;
    va_list args;
    va_start(args, format);
    Diagnostic note = {SEVERITY_NOTE, span, format_message(diag->arena, format, args)};
    va_end(args);
    VECTOR_PUSH(diag->arena, diag->list, note);
}

bool diag_has_enough(const Diagnostics *diag, Span span) {
    for (int i = 0; i < diag->list.count; i++) {
        const Diagnostic *said = &diag->list.items[i];
        if (said->severity == SEVERITY_ERROR && span_same_place(said->span, span) &&
            said->span.length == span.length)
            return true;
    }
    return diag->overflowed;
}

// Files go in the order of their first messages.
static uint64_t place_of(const Diagnostics *diag, int index) {
    Span span = diag->list.items[index].span;
    uint64_t first = 0;
    while (diag->list.items[first].span.source != span.source) first++;
    return first << 32 | span.offset;
}

void diag_render(const Diagnostics *diag, Text *out) {
    int order[2 * DIAG_MAX_MESSAGES];
    int count = 0;
    const Diagnostic *items = diag->list.items;
    for (int i = 0; i < diag->list.count && count < COUNT_OF(order); i++) {
        if (items[i].severity == SEVERITY_NOTE) continue;
        int slot = count++;
        for (; slot > 0 && place_of(diag, order[slot - 1]) > place_of(diag, i); slot--)
            order[slot] = order[slot - 1];
        order[slot] = i;
    }
    for (int slot = 0; slot < count; slot++) {
        int i = order[slot];
        do {
            diag_render_one(items[i].severity, items[i].span, items[i].message, out);
            i++;
        } while (i < diag->list.count && items[i].severity == SEVERITY_NOTE);
    }
    if (diag->overflowed) text_format(out, "vpi: too many errors; %d are shown\n", DIAG_MAX_MESSAGES);
}

// Terminal cells, by the main East Asian and emoji ranges.
static int cell_width(uint32_t code) {
    if ((code >= 0x300 && code < 0x370) || (code >= 0x200B && code <= 0x200F) || code == 0xFEFF) return 0;
    bool wide = (code >= 0x2E80 && code < 0xA4D0) || (code >= 0xAC00 && code < 0xD7A4) ||
                (code >= 0xF900 && code < 0xFB00) || (code >= 0xFF01 && code <= 0xFF60) || code >= 0x1F300;
    return wide ? 2 : 1;
}

static void render_line(const Source *source, uint32_t from, uint32_t to, Text *out) {
    for (uint32_t at = from, bytes = 0; at < to; at += bytes) {
        uint32_t code = source_character(source, at, &bytes);
        bool control = (code < ' ' && code != '\t') || (code >= 0x7F && code < 0xA0);
        text_append(out, control ? "?" : source->text + at, control ? 1 : bytes);
    }
}

static void render_caret(Span span, uint32_t from, uint32_t to, Text *out) {
    uint32_t bytes = 0;
    for (uint32_t at = from; at < span.offset; at += bytes) {
        uint32_t code = source_character(span.source, at, &bytes);
        text_append(out, code == '\t' ? "\t" : "  ", (size_t)cell_width(code));
    }
    int cells = 0;
    for (uint32_t at = span.offset; at < to && at - span.offset < span.length; at += bytes)
        cells += cell_width(source_character(span.source, at, &bytes));
    text_add(out, "^");
    while (--cells > 0) text_add(out, "~");
}

static void render_excerpt(Span span, Text *out) {
    const char *text = span.source->text;
    uint32_t from = span.offset;
    uint32_t to = span.offset;
    while (from > 0 && text[from - 1] != '\n' &&
           (span.offset - from < CONTEXT_BYTES || is_continuation(text[from])))
        from--;
    while (to < span.source->length && text[to] != '\n' &&
           (to - span.offset < CONTEXT_BYTES || is_continuation(text[to])))
        to++;
    text_add(out, from > 0 && text[from - 1] != '\n' ? " ..." : "    ");
    render_line(span.source, from, to, out);
    text_add(out, to < span.source->length && text[to] != '\n' ? "...\n    " : "\n    ");
    render_caret(span, from, to, out);
    text_add(out, "\n");
}

void diag_render_one(Severity severity, Span span, const char *message, Text *out) {
    static const char *const labels[] = {"note", "warning", "error"};
    if (!span.source) {
        text_format(out, "vpi: %s: %s\n", labels[severity], message);
        return;
    }
    if (span.offset > span.source->length) span.offset = span.source->length;
    int line = 0;
    int column = 0;
    span_locate(span, &line, &column);
    text_format(out, "%s:%d:%d: %s: %s\n", span.source->name, line, column, labels[severity], message);
    render_excerpt(span, out);
}
