// A module as a vp file: its functions, its constants, and a `main` that repeats the tick.
#include "lang/xfrp/xfrp.h"

#include "lang/xfrp/tick.h"

#include <stdlib.h>

static Function *new_function(const TreeWriter *w, AstFile *file, const char *name) {
    Function *function = ARENA_NEW(w->arena, Function);
    *function = (Function){.name = name, .span = w->span, .body = tree_group(w)};
    VECTOR_PUSH(w->arena, file->functions, function);
    return function;
}

static void add_timeless(Arena *arena, AstFile *file, const Definition *definition) {
    TreeWriter w = {arena, definition->span, NULL};
    Expr *value = term_value(&w, definition, definition->value, definition->type);
    if (definition->kind == DEFINES_CONSTANT) {
        VECTOR_PUSH(arena, file->constants,
                    ((Binding){.name = definition->name, .span = w.span, .value = value}));
        return;
    }
    Expr *result = term_variable(&w, definition, "()");
    Function *function = new_function(&w, file, result->name);
    for (int k = 0; k < definition->parameters.count; k++) {
        const Definition *parameter = definition->parameters.items[k];
        VECTOR_PUSH(arena, function->inputs, ((Binding){.name = parameter->name, .span = parameter->span}));
    }
    VECTOR_PUSH(arena, function->outputs, ((Binding){.name = result->name, .span = w.span}));
    w.group = function->body;
    tree_assign(&w, result, value);
}

static void tick_by_lines(const TreeWriter *w, const XfrpModule *module) {
    Expr *count = tree_name(w, "#ticks"), *going = NULL;
    tree_assign(w, count, tree_int(w, 0));
    if (module->options.ticks) going = tree_binary(w, count, OPERATOR_LT, tree_int(w, module->options.ticks));
    if (module->inputs.count) {
        Expr *line = TREE_CALL(w, "#scan", tree_int(w, SCAN_LINE), tree_string(w, ""), count);
        going = going ? tree_binary(w, going, OPERATOR_AND, line) : line;
    }
    TreeWriter body = tree_open(w, STMT_LOOP, going);
    tick_write(body, module, NULL);
    tree_assign(&body, count, tree_binary(w, count, OPERATOR_ADD, tree_int(w, 1)));
}

static bool is_video(const Definition *input, const Port *inputs) {
    return input->medium == MEDIUM_PICTURES && inputs && inputs[input->file].moving;
}

static Expr *dimension(const TreeWriter *w, const Definition *input, int64_t which) {
    return tree_list(w, EXPR_METHOD, "size", tree_name(w, input->name), (Expr *[]){tree_int(w, which), NULL});
}

static Expr *count_rows(const TreeWriter *w, const Definition *input, const Port *inputs) {
    if (!tick_is_flat(input, inputs)) return dimension(w, input, 1);
    return input->length > 1 ? tree_int(w, 1) : dimension(w, input, 0);
}

static void check_rows(const TreeWriter *w, Diagnostics *diag, const Definition *input, const Port *inputs) {
    const Port *file = inputs ? &inputs[input->file] : &(Port){0};
    if (file->rank > 2)
        diag_error(diag, w->span, "%s has %d dimensions, but '%s' takes the shape (ticks, length)",
                   input->path, file->rank, input->name);
    if (file->real && input->type != XFRP_FLOAT)
        diag_error(diag, w->span, "%s holds floats, but the type of '%s' is %s", input->path, input->name,
                   xfrp_type_name(input->type));
    if (tick_is_flat(input, inputs) && input->length <= 1) return;
    Expr *found = dimension(w, input, 0), *wanted = tree_int(w, input->length ? input->length : 1);
    tree_do(w,
            TREE_CALL(w, "#require", tree_binary(w, found, OPERATOR_EQ, wanted),
                      tree_string(w, arena_format(w->arena, "the rows of %s have ", input->path)), found,
                      tree_string(w, arena_format(w->arena, " values, but '%s' has ", input->name)), wanted));
}

// The number of rows that the array files share, or NULL when there are none.
static Expr *check_array_files(TreeWriter w, Diagnostics *diag, const XfrpModule *module, const Port *inputs,
                               const Definition **first) {
    Expr *rows = NULL;
    for (int k = 0; k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        if (input->medium != MEDIUM_ROWS) continue;
        w.span = input->span;
        check_rows(&w, diag, input, inputs);
        Expr *own = count_rows(&w, input, inputs);
        if (!rows) {
            rows = own, *first = input;
            continue;
        }
        tree_do(&w, TREE_CALL(&w, "#require", tree_binary(&w, own, OPERATOR_EQ, rows),
                              tree_string(&w, arena_format(w.arena, "%s has ", input->path)), own,
                              tree_string(&w, arena_format(w.arena, " rows, but %s has ", (*first)->path)),
                              rows));
    }
    return rows;
}

static float ticks_a_second(const char *fps) {
    char *end = NULL;
    double frames = strtod(fps ? fps : "25", &end);
    return (float)(*end == '/' ? frames / strtod(end + 1, NULL) : frames);
}

// The clock is the first video, or else the rows, or else --ticks. Still images alone make one tick.
static void tick_by_files(const TreeWriter *w, Diagnostics *diag, const XfrpModule *module,
                          const Port *inputs) {
    const Definition *table = NULL;
    Expr *rows = check_array_files(*w, diag, module, inputs, &table), *clock = tree_name(w, "#clock");
    bool videos = false, pictures = false;
    for (int k = 0; k < module->inputs.count; k++) videos |= is_video(module->inputs.items[k], inputs);
    for (int k = 0; k < module->outputs.count; k++)
        pictures |= module->outputs.items[k]->medium == MEDIUM_PICTURES;
    if (!videos && !table && !module->options.ticks && module->inputs.count) {
        tick_write(*w, module, inputs);
        return;
    }
    int ticks = module->options.ticks ? module->options.ticks : INT32_MAX;
    if (!videos)
        tree_declare(w, TAG_STREAM, clock->name,
                     (Expr *[]){tree_int(w, 1), tree_int(w, 1), rows ? rows : tree_int(w, ticks),
                                tree_float(w, ticks_a_second(module->options.fps)), NULL});
    TreeWriter body = tree_open(w, STMT_BLOCK, NULL);
    if (!videos) tree_walk(w, clock->name, clock);
    for (int k = 0; k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        if (is_video(input, inputs)) tree_walk(w, input->name, tree_name(w, input->name));
    }
    if (videos && table) {
        body.span = table->span;
        tree_do(&body,
                TREE_CALL(&body, "#require", tree_binary(w, TREE_CALL(w, "#tick", NULL), OPERATOR_LT, rows),
                          tree_string(w, arena_format(w->arena, "the video outlasts the rows of %s: it has ",
                                                      table->path)),
                          rows));
    }
    tick_write(body, module, inputs);
    if (pictures) tree_do(w, TREE_CALL(w, "#drain", NULL));
}

AstFile *xfrp_translate(Arena *arena, Diagnostics *diag, const XfrpModule *module, const Port *inputs) {
    AstFile *file = ARENA_NEW(arena, AstFile);
    file->source = module->source;
    for (int k = 0; k < module->order.count; k++) {
        const Definition *definition = module->order.items[k];
        if (definition->needed && !xfrp_varies(definition)) add_timeless(arena, file, definition);
    }
    TreeWriter w = {arena, module->span, NULL};
    Function *entry = new_function(&w, file, "main");
    w.group = entry->body;
    for (int k = 0; module->has_files && k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        TypeTag tag = input->medium == MEDIUM_ROWS ? TAG_ARRAY
                      : is_video(input, inputs)    ? TAG_STREAM
                                                   : TAG_IMAGE;
        VECTOR_PUSH(arena, entry->inputs, ((Binding){.name = input->name, .span = input->span, .tag = tag}));
    }
    tick_prepare(w, module);
    if (module->has_files)
        tick_by_files(&w, diag, module, inputs);
    else
        tick_by_lines(&w, module);
    return file;
}
