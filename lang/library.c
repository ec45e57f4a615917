#include "lang/library.h"

#include "lang/syntax/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The files of lang/std, in the order in which `:help std` lists their filters.
// clang-format off
#define TOPICS(X) \
    X(shared) X(colour) X(light) X(blurs) X(ranks) X(edges) X(compositing) X(geometry) X(pyramids) X(time) \
    X(editing) X(fields) X(noise) X(motion) X(measures) X(scopes) X(search) X(regions) X(fourier)
// clang-format on

#define DECLARE(topic) extern const char embedded_##topic##_vp[];
TOPICS(DECLARE)

// These tell topics apart, and lack a length.
#define SOURCE(topic) {"<std/" #topic ">", embedded_##topic##_vp, 0},
static const Source topics[] = {TOPICS(SOURCE)};

typedef struct {
    Arena arena;
    Source source;
    const AstFile *file;
} Parsed;

static _Atomic(Parsed *) parsed[COUNT_OF(topics)];

typedef struct {
    const char *name; // not terminated
    size_t length;
    bool constant;
} DefinitionHead;

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
    return length;
}

// Moves `*text` past the next definition's first line. The library's definitions start in the first column,
// as `const NAME = ...` or as `inputs > Name...`, and nothing else does but comments and closing braces.
static bool next_head(const char **text, DefinitionHead *head) {
    for (const char *line = *text, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        if (*line == ' ' || *line == '/' || *line == '}') continue;
        const char *arrow = memchr(line, '>', (size_t)(end - line));
        head->constant = strncmp(line, "const ", strlen("const ")) == 0;
        if (!head->constant && !arrow) continue;
        head->name = head->constant ? line + strlen("const ") : arrow + strlen("> ");
        head->length = name_length(head->name);
        *text = end + 1;
        return true;
    }
    return false;
}

AstFile *library_names(Arena *arena) {
    AstFile *file = ARENA_NEW(arena, AstFile);
    file->source = topics;
    for (int k = 0; k < COUNT_OF(topics); k++) {
        DefinitionHead head;
        for (const char *text = topics[k].text; next_head(&text, &head);) {
            const char *name = arena_copy(arena, head.name, head.length);
            Span span = {.source = &topics[k]};
            if (head.constant) {
                VECTOR_PUSH(arena, file->constants, ((Binding){.name = name, .span = span}));
                continue;
            }
            Function *function = ARENA_NEW(arena, Function);
            *function = (Function){.name = name, .span = span};
            VECTOR_PUSH(arena, file->functions, function);
        }
    }
    return file;
}

bool library_offers(const char *name) {
    for (int k = 0; k < COUNT_OF(topics) && *name != '_'; k++) {
        DefinitionHead head;
        for (const char *text = topics[k].text; next_head(&text, &head);)
            if (!head.constant && head.length == strlen(name) && strncmp(head.name, name, head.length) == 0)
                return true;
    }
    return false;
}

static void parse(Parsed *topic) {
    jmp_buf full;
    Diagnostics diag = {.arena = &topic->arena};
    topic->arena.on_full = &full;
    if (setjmp(full) == 0) {
        const AstFile *file = parse_file(&topic->arena, &diag, &topic->source);
        if (!diag.errors) topic->file = file;
    }
    topic->arena.on_full = NULL;
}

// Threads that race each parse it, and the first to finish is kept. A lock could be held across a fork.
static const AstFile *file_of(const Source *topic) {
    _Atomic(Parsed *) *slot = &parsed[topic - topics];
    Parsed *kept = atomic_load(slot), *own = NULL;
    if (kept) return kept->file;
    if (!(own = calloc(1, sizeof *own))) return NULL;
    own->source = (Source){topic->name, topic->text, (uint32_t)strlen(topic->text)};
    parse(own);
    if (own->file && atomic_compare_exchange_strong(slot, &kept, own)) return own->file;
    arena_free(&own->arena);
    free(own);
    return kept ? kept->file : NULL;
}

const Function *library_function(const Function *name) {
    const AstFile *file = file_of(name->span.source);
    for (int k = 0; file && k < file->functions.count; k++)
        if (strcmp(file->functions.items[k]->name, name->name) == 0) return file->functions.items[k];
    return NULL;
}

const Binding *library_constant(const Binding *name) {
    const AstFile *file = file_of(name->span.source);
    for (int k = 0; file && k < file->constants.count; k++)
        if (strcmp(file->constants.items[k].name, name->name) == 0) return &file->constants.items[k];
    return NULL;
}
