#include "repl/session/compose.h"

#include "repl/session/frame_block.h"

#include <string.h>

// Text in an arena, so that running out of memory leaks none.
typedef VECTOR(char) Chars;

typedef struct {
    Arena *arena;
    const UndoStack *undo;
    Composition result;
    bool streaming; // `main` takes whole streams, rather than running for each frame
    Aliases aliases;
    Table written; // aliases of definitions, by their texts
    Chars imports, definitions, body;
    Names inputs, parameters;
    FrameBlock frames;
    Chars block; // the body of that
} Composer;

static void put_some(Composer *c, Chars *out, const char *text, size_t length) {
    for (size_t k = 0; k < length; k++) VECTOR_PUSH(c->arena, *out, text[k]);
}

static void put(Composer *c, Chars *out, const char *text) {
    put_some(c, out, text, strlen(text));
}

static const char *string_of(Composer *c, Chars chars) {
    return chars.count ? arena_copy(c->arena, chars.items, (size_t)chars.count) : "";
}

static void put_lines(Composer *c, Chars *out, int depth, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        for (int k = 0; k < depth && length; k++) put(c, out, "    ");
        put_some(c, out, text, length);
        put(c, out, "\n");
        text += length + (text[length] != '\0');
    }
}

static const char *joined(Composer *c, Names names, const char *open, const char *close) {
    Chars out = {0};
    for (int k = 0; k < names.count; k++) put(c, &out, k ? ", " : ""), put(c, &out, names.items[k]);
    if (names.count == 1) open = close = "";
    return arena_format(c->arena, "%s%s%s", open, string_of(c, out), close);
}

static const char *fresh_name(Composer *c, const char *name) {
    if (name[0] == '_' && !name[1 + strspn(name + 1, "0123456789")]) name = "result";
    return aliases_fresh(&c->aliases, name);
}

static void set_name(Composer *c, Table *names, const char *name, const char *alias) {
    table_put(c->arena, names, name, arena_copy(c->arena, alias, strlen(alias)));
}

// The definitions that a text sees, and the aliases that they have been given.
typedef struct {
    Defined *const *items;
    int count;
    Table aliases[2]; // of constants and of functions
} View;

static const char *define(Composer *c, View *view, const Defined *definition);

static const char *outer_alias(Composer *c, View *view, const Mention *mention) {
    ItemKind kind = mention->kind == MENTION_CALL ? ITEM_FUNCTION : ITEM_CONSTANT;
    for (int k = 0; k < view->count; k++)
        if (view->items[k]->kind == kind && strcmp(view->items[k]->name, mention->name) == 0)
            return define(c, view, view->items[k]);
    // It is imported or built in, so no later definition may take its name.
    if (!table_get(&c->aliases.taken, mention->name)) fresh_name(c, mention->name);
    return mention->name;
}

// The text from `from` to `to`.
static const char *renamed(Composer *c, View *view, const Table *variables, const Fragment *fragment,
                           uint32_t from, uint32_t to) {
    Chars out = {0};
    for (const Mention *mention = fragment->mentions; mention < fragment->mentions + fragment->count;
         mention++) {
        if (mention->span.offset < from || mention->span.offset >= to) continue;
        const char *alias = mention->kind == MENTION_CALL ? NULL : table_get(variables, mention->name);
        if (!alias) alias = outer_alias(c, view, mention);
        put_some(c, &out, fragment->text + from, mention->span.offset - from);
        put(c, &out, alias);
        from = mention->span.offset + mention->span.length;
    }
    put_some(c, &out, fragment->text + from, to - from);
    return string_of(c, out);
}

// One text with different callees is different functions, so the callees are named first.
static const char *define(Composer *c, View *view, const Defined *definition) {
    Table *known = &view->aliases[definition->kind == ITEM_FUNCTION], none = {0};
    const char *alias = table_get(known, definition->name);
    if (alias) return alias;
    set_name(c, known, definition->name, definition->name);
    const Fragment *source = &definition->source;
    uint32_t at = definition->name_offset, past = at + (uint32_t)strlen(definition->name);
    const char *head = renamed(c, view, &none, source, 0, at);
    const char *tail = renamed(c, view, &none, source, past, (uint32_t)strlen(source->text));
    const char *key = arena_format(c->arena, "%s%s%s", head, definition->name, tail);
    if (!(alias = table_get(&c->written, key))) {
        set_name(c, &c->written, key, alias = fresh_name(c, definition->name));
        put(c, &c->definitions, arena_format(c->arena, "%s%s%s\n\n", head, alias, tail));
    }
    set_name(c, known, definition->name, alias);
    return alias;
}

static void add_imports(Composer *c, const View *view) {
    for (int k = 0; k < view->count; k++) {
        const char *text = view->items[k]->source.text;
        if (view->items[k]->kind != ITEM_IMPORT || table_get(&c->written, text)) continue;
        set_name(c, &c->written, text, "");
        put_lines(c, &c->imports, 0, text);
    }
}

static void close_block(Composer *c) {
    if (!frame_block_is_open(&c->frames)) return;
    for (int k = 0; k < c->frames.made.count; k++)
        put_lines(c, &c->body, 1,
                  arena_format(c->arena, "%s = %s;", c->frames.made.items[k], c->frames.walked.items[0]));
    const char *names = joined(c, c->frames.walked, "(", ")");
    put_lines(c, &c->body, 1, arena_format(c->arena, "%s@%s {", names, names));
    put(c, &c->body, string_of(c, c->block));
    put_lines(c, &c->body, 1, "}");
    c->block.count = 0;
    frame_block_close(&c->frames);
}

// A variable has one type in a whole function, and what a frame block changes carries to the next frame.
static bool changes_in_place(const Composer *c, const vplang_type *before, const vplang_type *after) {
    return !c->streaming && before->kind == after->kind && before->real == after->real &&
           before->alpha == after->alpha && (before->kind == VPLANG_IMAGE || before->cell == after->cell) &&
           before->unclamped == after->unclamped && before->yuv == after->yuv;
}

static const char *name_output(Composer *c, const Step *step, const Variable *output, Chars *copies) {
    for (int k = 0; k < step->input_count; k++) {
        const Variable *input = &step->inputs[k];
        if (strcmp(input->name, output->name) != 0) continue;
        if (changes_in_place(c, &input->type, &output->type)) return aliases_get(&c->aliases, input);
        const char *alias = fresh_name(c, output->name);
        put(c, copies, arena_format(c->arena, "%s = %s;\n", alias, aliases_get(&c->aliases, input)));
        return alias;
    }
    return fresh_name(c, output->name);
}

static void add_statements(Composer *c, const Step *step, Table *variables, Chars text) {
    View view = {.items = step->definitions, .count = step->definition_count};
    const Fragment *source = &step->source;
    add_imports(c, &view);
    for (const Mention *mention = source->mentions; mention < source->mentions + source->count; mention++)
        if (mention->kind > MENTION_READ && !table_get(variables, mention->name))
            set_name(c, variables, mention->name, fresh_name(c, mention->name));
    put(c, &text, renamed(c, &view, variables, source, 0, (uint32_t)strlen(source->text)));
    Chars *out = frame_block_is_open(&c->frames) ? &c->block : &c->body;
    put_lines(c, out, frame_block_is_open(&c->frames) ? 2 : 1, string_of(c, text));
}

static void add_input(Composer *c, const Step *step, const char *alias) {
    const Variable *file = step->outputs;
    const Binding *opened = &step->opened;
    Annotation annotation = c->streaming && file->moving ? ANNOTATION_STREAM : opened->annotation;
    const char *qualifier = opened->floats                  ? "float"
                            : opened->model == MODEL_EITHER ? "any"
                                                            : dtype_name(opened->dtype),
               *noun = annotation_spelling(annotation);
    if (opened->model == MODEL_YUV) noun = annotation == ANNOTATION_STREAM ? "yuv stream" : "yuv";
    if (annotation)
        alias = arena_format(c->arena, "(%s%s%s)%s", qualifier, *qualifier ? " " : "", noun, alias);
    VECTOR_PUSH(c->arena, c->inputs, alias);
    VECTOR_PUSH(c->arena, c->result.files, step->path);
}

static void add_step(Composer *c, const Step *step) {
    Table variables = {0};
    Chars copies = {0};
    const char *alias = NULL;
    if (step->streaming) close_block(c);
    if (c->streaming && step->framed) frame_block_join(&c->frames, &c->aliases, step);
    for (int k = 0; k < step->input_count; k++)
        set_name(c, &variables, step->inputs[k].name, aliases_get(&c->aliases, &step->inputs[k]));
    for (const Variable *output = step->outputs; output < step->outputs + step->output_count; output++) {
        alias = name_output(c, step, output, &copies);
        set_name(c, &variables, output->name, alias);
        aliases_set(&c->aliases, output, alias);
        frame_block_note_output(&c->frames, step, output, alias);
    }
    if (step->path) {
        add_input(c, step, alias);
    } else if (step->literal) {
        VECTOR_PUSH(c->arena, c->parameters,
                    arena_format(c->arena, "%s = %s", alias, state_literal(c->undo->state, step)));
    } else {
        add_statements(c, step, &variables, copies);
    }
}

static void add_steps(Composer *c, const Variable *targets, int count) {
    StepList steps = undo_dependencies(c->undo, c->arena, targets, count);
    for (int k = 0; k < steps.count; k++) c->streaming |= steps.items[k]->streaming;
    for (int k = 0; k < steps.count; k++) add_step(c, steps.items[k]);
    close_block(c);
}

static void put_main(Composer *c, Chars *out, const Variable *targets, int count) {
    Names outputs = {0};
    for (int k = 0; k < count; k++) VECTOR_PUSH(c->arena, outputs, aliases_get(&c->aliases, &targets[k]));
    if (c->inputs.count) put(c, out, joined(c, c->inputs, "{", "}")), put(c, out, " > ");
    put(c, out, "main");
    if (c->parameters.count) put(c, out, arena_format(c->arena, "(%s)", joined(c, c->parameters, "", "")));
    put(c, out, arena_format(c->arena, " > %s {\n", joined(c, outputs, "{", "}")));
    put(c, out, string_of(c, c->body));
    put(c, out, "}\n");
}

Composition compose(Arena *arena, const UndoStack *undo, const Variable *targets, int count) {
    Composer c = {.arena = arena, .aliases.arena = arena, .frames.arena = arena, .undo = undo};
    if (count) fresh_name(&c, "main");
    add_steps(&c, targets, count);
    View view = {.items = undo->state->definitions.items, .count = undo->state->definitions.count};
    add_imports(&c, &view);
    for (int k = 0; k < view.count; k++)
        if (view.items[k]->kind != ITEM_IMPORT) define(&c, &view, view.items[k]);
    Chars out = c.imports;
    if (out.count) put(&c, &out, "\n");
    put(&c, &out, string_of(&c, c.definitions));
    if (count) put_main(&c, &out, targets, count);
    c.result.text = string_of(&c, out);
    return c.result;
}
