// Reading a program's text, and listing its ports. Code is made later, for the values that it is given.
#include "rt/api/program.h"

#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/value.h"
#include "rt/api/variant.h"

#include <stdlib.h>
#include <string.h>

static vplang_program *program_create(vplang_context *context, vplang_error **error) {
    if (!context_is_usable(context, error)) return NULL;
    vplang_program *program = malloc(sizeof *program);
    if (!program) return fail_for_memory(error), NULL;
    *program = (vplang_program){
        .references = 1, .context = context_retain(context), .lock = PTHREAD_MUTEX_INITIALIZER};
    program->script.options.bounds = context->host.options.bounds;
    return program;
}

void vplang_program_release(vplang_program *program) {
    if (!program || context_is_inherited(program->context) || --program->references) return;
    variant_free_all(program);
    for (int k = 0; k < program->port_count; k++) {
        vplang_value_release((vplang_value *)program->ports[k].initial);
        vplang_value_release((vplang_value *)program->ports[k].usual);
    }
    script_free(&program->script);
    vplang_context_release(program->context);
    free(program->ports), free(program);
}

// NULL for anything but a literal, which leaves the default to the compiler.
static vplang_value *literal_value(const Expr *expr) {
    bool negative = expr->kind == EXPR_UNARY && expr->op == OPERATOR_SUB;
    if (negative) expr = expr->left;
    if (expr->kind == EXPR_INT)
        return vplang_integer(negative ? (int64_t)(0 - (uint64_t)expr->integer) : expr->integer);
    if (expr->kind == EXPR_FLOAT) return vplang_float(negative ? -expr->real : expr->real);
    if (negative) return NULL;
    if (expr->kind == EXPR_STRING) return vplang_string(expr->name);
    return expr->kind != EXPR_COLOUR
               ? NULL
               : vplang_colour((float)(expr->integer >> 16), (float)(expr->integer >> 8 & 255),
                               (float)(expr->integer & 255));
}

// Likewise, for a call of double().
static vplang_value *literal_double(const Expr *call) {
    if (call->items.count != 1) return NULL;
    const Expr *expr = call->items.items[0];
    bool negative = expr->kind == EXPR_UNARY && expr->op == OPERATOR_SUB;
    if (negative) expr = expr->left;
    if (expr->kind == EXPR_INT)
        return vplang_double((double)(negative ? (int64_t)(0 - (uint64_t)expr->integer) : expr->integer));
    return expr->kind == EXPR_FLOAT ? vplang_double(negative ? -expr->precise : expr->precise) : NULL;
}

static bool calls_builtin(const Script *script, const Expr *expr) {
    const Namespace *home = NULL;
    return expr->kind == EXPR_CALL && !namespace_function(script->space, expr->name, &home);
}

static bool makes_vector(const Script *script, const Expr *expr) {
    return calls_builtin(script, expr) &&
           (strncmp(expr->name, "vec", 3) == 0 || strncmp(expr->name, "mat", 3) == 0);
}

static vplang_port describe_port(const Script *script, const Binding *binding, vplang_role role) {
    const Program *lowered = script->program;
    static const vplang_kind annotated[] = {
        [ANNOTATION_PIXEL] = VPLANG_COLOUR,  [ANNOTATION_IMAGE] = VPLANG_IMAGE,
        [ANNOTATION_STREAM] = VPLANG_STREAM, [ANNOTATION_ARRAY] = VPLANG_ARRAY,
        [ANNOTATION_CELL] = VPLANG_NUMBER,   [ANNOTATION_LIST] = VPLANG_LIST,
        [ANNOTATION_TABLE] = VPLANG_TABLE};
    const BindingList *settings = &script->options.settings;
    const Expr *value = role == VPLANG_PARAMETER ? binding->value : NULL;
    for (int k = 0; role == VPLANG_PARAMETER && k < settings->count; k++)
        if (strcmp(settings->items[k].name, binding->name) == 0) value = settings->items[k].value;
    bool wide = value && calls_builtin(script, value) && strcmp(value->name, "double") == 0;
    const Parameter *facts = lowered ? ir_parameter(lowered, binding->span) : NULL;
    vplang_port port = {binding->name,
                        role,
                        annotated[binding->annotation],
                        value != NULL,
                        value ? (wide ? literal_double : literal_value)(value) : NULL,
                        wide || binding->floats || binding->dtype,
                        binding->model != MODEL_RGB,
                        facts && facts->ranged,
                        facts ? facts->least : 0,
                        facts ? facts->most : 0,
                        facts && facts->value.kind != PORT_NOTHING
                            ? value_create(NULL, &facts->value, NULL, facts->value.part)
                            : NULL,
                        role == VPLANG_PARAMETER && expr_is_truth(binding->value)};
    if (!port.kind && wide) port.kind = VPLANG_NUMBER;
    if (!port.kind && port.initial) port.kind = port.initial->type.kind;
    if (!port.kind && value && makes_vector(script, value)) port.kind = VPLANG_VECTOR;
    if (!port.kind && role == VPLANG_INPUT && strcmp(script->entry->name, "main") == 0)
        port.kind = VPLANG_IMAGE;
    return port;
}

// `checked` is the entry as it was lowered for plain images, or NULL.
static bool list_ports(vplang_program *program, const Program *checked) {
    const Function *entry = program->script.entry;
    if (!entry) return true;
    const BindingList *lists[] = {&entry->inputs, &entry->parameters, &entry->outputs};
    program->input_count = entry->inputs.count;
    program->value_count = entry->inputs.count + entry->parameters.count;
    if (!(program->ports = calloc((size_t)program->value_count + (size_t)entry->outputs.count + 1,
                                  sizeof *program->ports)))
        return false;
    for (int role = 0; role < COUNT_OF(lists); role++)
        for (int k = 0; k < lists[role]->count; k++) {
            vplang_port *port = &program->ports[program->port_count++];
            *port = describe_port(&program->script, &lists[role]->items[k], (vplang_role)role);
            if (role == VPLANG_OUTPUT && checked)
                port->kind = kind_of_port(checked->results.items[k].type.kind);
        }
    return true;
}

// Only `main` tells its inputs' types, and only with a default for each parameter is all of it known. A
// list does not tell what it holds, and no file is a table. Any other function has its names checked now, and
// the rest when it has values.
static bool check(Script *script, bool *whole) {
    const Function *entry = script->entry;
    *whole = entry && strcmp(entry->name, "main") == 0;
    for (int k = 0; *whole && k < entry->parameters.count; k++)
        *whole = entry->parameters.items[k].value != NULL;
    for (int k = 0; *whole && k < entry->inputs.count; k++)
        *whole = entry->inputs.items[k].annotation != ANNOTATION_LIST &&
                 entry->inputs.items[k].annotation != ANNOTATION_TABLE;
    if (!*whole) script->entry = NULL;
    bool checked = script_lower(script);
    script->entry = entry;
    return checked;
}

typedef struct {
    const ProgramSource *source;
    vplang_program *program;
    vplang_error **error;
    bool listed;
} Compilation;

static bool read_source(Script *script, const ProgramSource *source) {
    script->packed = source->files;
    bool sound = source->text ? script_from_text(script, source->name, source->text, source->size)
                              : script_read(script, source->name);
    script->packed = (PackedFiles){0};
    sound = sound && (!source->function || script_choose(script, source->function));
    for (int k = 0; sound && k < source->setting_count; k++) sound = script_set(script, source->settings[k]);
    return sound;
}

static void read_and_list(void *argument) {
    Compilation *c = argument;
    Script *script = &c->program->script;
    bool whole = false, sound = read_source(script, c->source) && check(script, &whole);
    c->listed = sound && list_ports(c->program, whole ? script->program : NULL);
    arena_free(&script->code);
    script->program = NULL;
    if (!sound)
        fail_with_script(c->error, script);
    else if (!c->listed)
        fail_for_memory(c->error);
}

vplang_program *program_compile(vplang_context *context, const ProgramSource *source, vplang_error **error) {
    Compilation c = {source, program_create(context, error), error, false};
    if (c.program && context_call_deep(context, read_and_list, &c, error) && c.listed) return c.program;
    vplang_program_release(c.program);
    return NULL;
}

vplang_program *vplang_compile(vplang_context *context, const char *name, const char *text, size_t size,
                               const char *function, vplang_error **error) {
    if (!text) return fail_with(error, VPLANG_MISUSE, "there is no text to compile"), NULL;
    ProgramSource source = {.name = name ? name : "<text>", .text = text, .size = size, .function = function};
    return program_compile(context, &source, error);
}

vplang_program *vplang_load(vplang_context *context, const char *path, const char *function,
                            vplang_error **error) {
    return vplang_load_with(context, path, function, NULL, 0, error);
}

vplang_program *vplang_load_with(vplang_context *context, const char *path, const char *function,
                                 const char *const *settings, int count, vplang_error **error) {
    if (!path) return fail_with(error, VPLANG_MISUSE, "there is no path to load"), NULL;
    if (script_is_xfrp(path))
        return fail_with(error, VPLANG_MISUSE,
                         "%s: an XFRP module's ports are files, so only the command runs one", path),
               NULL;
    for (int k = 0; k < count; k++) {
        const char *setting = settings && settings[k] ? settings[k] : "";
        if (*setting == '=' || !strchr(setting, '='))
            return fail_with(error, VPLANG_MISUSE, "a setting is NAME=VALUE, not '%s'", setting), NULL;
    }
    ProgramSource source = {.name = path, .function = function, .settings = settings, .setting_count = count};
    return program_compile(context, &source, error);
}

vplang_program *program_of_script(vplang_context *context, const Script *script, vplang_error **error) {
    vplang_program *program = program_create(context, error);
    if (!program) return NULL;
    script_share(&program->script, script);
    if (list_ports(program, NULL)) return program;
    vplang_program_release(program);
    return fail_for_memory(error), NULL;
}

const Script *program_script(const vplang_program *program) {
    return &program->script;
}

const vplang_port *vplang_port_at(const vplang_program *program, int port) {
    return port >= 0 && port < program->port_count ? &program->ports[port] : NULL;
}

const char *vplang_entry(const vplang_program *program) {
    return program->script.entry ? program->script.entry->name : NULL;
}

const char *vplang_comment(const vplang_program *program) {
    return program->script.entry ? program->script.entry->doc : NULL;
}

// The last namespace that is visible holds the language's own functions.
const char *vplang_function_at(const vplang_program *program, int index, bool imported) {
    const Namespace *space = program->script.space;
    for (int k = imported; index >= 0 && k < (imported ? space->visible.count - 1 : 1); k++) {
        const AstFile *file = space->visible.items[k]->file;
        if (index < file->functions.count) return file->functions.items[index]->name;
        index -= file->functions.count;
    }
    return NULL;
}

int vplang_find(const vplang_program *program, const char *name) {
    for (int k = 0; name && k < program->value_count; k++)
        if (strcmp(program->ports[k].name, name) == 0) return k;
    return -1;
}
