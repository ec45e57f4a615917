#include "repl/session/lines.h"

#include "lang/syntax/lexer.h"
#include "lang/syntax/parser.h"
#include "repl/session/commands.h"

#include <ctype.h>
#include <string.h>

typedef enum { TEXT_EMPTY, TEXT_UNFINISHED, TEXT_OPEN, TEXT_CLOSED } TextStatus;

static TextStatus examine(Arena *arena, Lines *lines) {
    const Text *text = &lines->pending;
    Diagnostics diag = {.arena = arena};
    const char *problem = NULL;
    const Source *source = source_decode(arena, "", text_string(text), text->length, &problem);
    if (!source) return TEXT_CLOSED;
    Tokens tokens = lexer_scan(arena, &diag, source);
    if (tokens.open_comment) return TEXT_UNFINISHED;
    if (tokens.list.count == 1) return diag.errors ? TEXT_CLOSED : TEXT_EMPTY;
    // A fault inside a body waits for the body's end, or its other lines would run as entries of their own.
    int depth = 0;
    for (int k = 0; k < tokens.list.count && depth >= 0; k++)
        depth += (tokens.list.items[k].kind == TOKEN_OPEN_BRACE) -
                 (tokens.list.items[k].kind == TOKEN_CLOSE_BRACE);
    if ((lines->open_braces = depth) > 0) return TEXT_UNFINISHED;
    bool unfinished = false;
    diag = (Diagnostics){.arena = arena};
    parse_entry(arena, &diag, source, NULL, &unfinished);
    TokenKind last = tokens.list.items[tokens.list.count - 2].kind;
    if (last == TOKEN_SEMICOLON || last == TOKEN_CLOSE_BRACE) return TEXT_CLOSED;
    return unfinished ? TEXT_UNFINISHED : TEXT_OPEN;
}

static TextStatus examine_guarded(Arena *arena, Lines *lines) {
    jmp_buf full;
    arena->on_full = &full;
    if (setjmp(full)) return arena->on_full = NULL, TEXT_CLOSED;
    TextStatus status = examine(arena, lines);
    return arena->on_full = NULL, status;
}

static TextStatus status_of(Lines *lines) {
    Arena arena = {0};
    TextStatus status = examine_guarded(&arena, lines);
    arena_free(&arena);
    return status;
}

static bool continues(const char *next, TextStatus status) {
    next += strspn(next, " \t");
    if (strncmp(next, "else", 4) == 0 && !isalnum((unsigned char)next[4]) && next[4] != '_') return true;
    if (status != TEXT_OPEN) return false;
    if (*next == '{') return !next[1] || strchr("\r\n", next[1 + strspn(next + 1, " \t")]);
    return *next && (strchr("|>*&?+", *next) && next[1] != '+');
}

static bool run_entry(Session *session, const char *text) {
    const char *start = text + strspn(text, " \t");
    session->number++;
    return *start == ':' ? session_do(session, command_run, start + 1)
                         : session_do(session, entry_evaluate, text);
}

// False when it was interrupted.
static bool enter(Lines *lines) {
    Text *pending = &lines->pending;
    while (pending->length && isspace((unsigned char)pending->chars[pending->length - 1]))
        pending->chars[--pending->length] = '\0';
    if (lines->entered) lines->entered(text_string(pending));
    run_entry(lines->session, text_string(pending));
    text_free(pending);
    return !lines->session->interrupted;
}

static bool is_command(const char *line) {
    line += strspn(line, " \t");
    return line[0] == ':' && !isspace((unsigned char)line[1]);
}

void lines_finish(Lines *lines) {
    if (lines->pending.length && !lines->session->leaving && status_of(lines) != TEXT_EMPTY) enter(lines);
    text_free(&lines->pending);
}

void lines_feed(Lines *lines, const char *text) {
    Text *pending = &lines->pending;
    for (bool going = true; *text && going && !lines->session->leaving;) {
        size_t length = strcspn(text, "\n");
        bool command = is_command(text) || (!pending->length && text[strspn(text, " \t")] == ':');
        bool blank = strspn(text, " \t\r") >= length;
        if (command) lines_finish(lines);
        if (!pending->length) lines->open_braces = 0;
        // A long body is not read again for each of its lines.
        for (size_t k = 0; k < length; k++) lines->open_braces -= text[k] == '}';
        text_append(pending, text, length);
        text_add(pending, "\n");
        text += length + (text[length] != '\0');
        TextStatus status = command                  ? TEXT_CLOSED
                            : lines->open_braces > 0 ? TEXT_UNFINISHED
                                                     : status_of(lines);
        // A comment waits for the function that it may describe.
        if (status == TEXT_EMPTY && blank) text_free(pending);
        if (status >= TEXT_OPEN && (command || !continues(text, status)))
            going = enter(lines) || !lines->entered;
    }
}
