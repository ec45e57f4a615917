// What each name means, the order of a tick, and the lengths of arrays.
#include "lang/xfrp/xfrp.h"

#include "lang/base/table.h"
#include "lang/limits.h"
#include "lang/xfrp/maths.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    Diagnostics *diag;
    XfrpModule *module;
    Table names, parameters;
    DefinitionList path; // of the search for an order
} Checker;

static const struct {
    const char *name;
    XfrpType type;
    int64_t integer;
    float real;
} built_in_constants[] = {
    {"PI", XFRP_FLOAT, 0, 3.14159265358979F},
    {"INT_MAX", XFRP_INT, INT32_MAX, 0},
    {"INT_MIN", XFRP_INT, INT32_MIN, 0},
};

static void declare(Checker *c, Table *table, const DefinitionList *list) {
    for (int k = 0; k < list->count; k++) {
        Definition *definition = list->items[k];
        const Definition *earlier = table_get(table, definition->name);
        if (!earlier) {
            table_put(c->arena, table, definition->name, definition);
            continue;
        }
        diag_error(c->diag, definition->span, "'%s' is defined twice", definition->name);
        diag_note(c->diag, earlier->span, "it is first defined here");
    }
}

static const char *suggest(const Checker *c, const char *name, bool function) {
    Suggestion suggestion = {.wanted = name};
    if (c->diag->errors >= DIAG_MAX_MESSAGES) return "";
    for (int side = 0; side < 2; side++) {
        const Table *table = side ? &c->names : &c->parameters;
        for (int k = 0; k < table->capacity; k++) {
            const Definition *definition = table->entries[k].value;
            if (table->entries[k].key && (definition->kind == DEFINES_FUNCTION) == function)
                suggestion_offer(&suggestion, definition->name);
        }
    }
    for (int k = 0; function && k < COUNT_OF(maths_functions); k++)
        suggestion_offer(&suggestion, maths_functions[k].name);
    return suggestion_phrase(c->arena, &suggestion);
}

static void resolve_call(Checker *c, Term *call) {
    Definition *target = table_get(&c->names, call->name);
    const MathsFunction *maths = maths_function(call->name);
    bool own = target && target->kind == DEFINES_FUNCTION;
    if (!own && !maths) {
        diag_error(c->diag, call->span, "there is no function '%s'%s", call->name,
                   suggest(c, call->name, true));
        return;
    }
    if (own) call->target = target;
    int least = own ? target->parameters.count : maths->least, most = own ? least : maths->most;
    if (call->items.count >= least && call->items.count <= most) return;
    if (most > least && most < INT_MAX)
        diag_error(c->diag, call->span, "'%s' takes %d or %d arguments, but is given %d", call->name, least,
                   most, call->items.count);
    else
        diag_error(c->diag, call->span, "'%s' takes %s%d argument%s, but is given %d", call->name,
                   most > least ? "at least " : "", least, least == 1 ? "" : "s", call->items.count);
}

static bool resolve_built_in(Term *read) {
    for (int k = 0; k < COUNT_OF(built_in_constants) && !read->index && !read->last; k++) {
        if (strcmp(built_in_constants[k].name, read->name) != 0) continue;
        read->kind = TERM_LITERAL;
        read->type = built_in_constants[k].type;
        read->integer = built_in_constants[k].integer;
        read->real = built_in_constants[k].real;
        return true;
    }
    return false;
}

static void resolve_read(Checker *c, const Definition *user, Term *read) {
    const char *name = read->name;
    Definition *target = table_get(&c->parameters, name);
    if (!target) target = table_get(&c->names, name);
    if (!target && resolve_built_in(read)) return;
    if (!target)
        diag_error(c->diag, read->span, "'%s' is not defined%s", name, suggest(c, name, false));
    else if (target->kind == DEFINES_FUNCTION)
        diag_error(c->diag, read->span, "'%s' is a function; call it as %s(...)", name, name);
    else if (xfrp_varies(target) && !xfrp_varies(user))
        diag_error(c->diag, read->span, "'%s' changes with time, so only a node can read it", name);
    else if (read->last && !xfrp_varies(target))
        diag_error(c->diag, read->span, "'@last' is for nodes and inputs, and '%s' is neither", name);
    else if (read->index && !target->size)
        diag_error(c->diag, read->span, "'%s' is a single value, so it takes no index", name);
    else if (!read->index && target->size)
        diag_error(c->diag, read->span, "'%s' is an array, so it needs an index, as in %s[%s]", name, name,
                   user->size ? "self" : "0");
    else
        read->target = target;
}

static void resolve(Checker *c, Definition *user, Term *term) {
    if (!term) return;
    if (term->kind == TERM_SELF && !user->size)
        diag_error(c->diag, term->span, "'self' is the index in an array node, but '%s' has no size",
                   user->name);
    if (term->kind == TERM_READ) resolve_read(c, user, term);
    if (term->kind == TERM_CALL) resolve_call(c, term);
    if (term->target && term->target->kind != DEFINES_PARAMETER) VECTOR_PUSH(c->arena, user->uses, term);
    resolve(c, user, term->index);
    resolve(c, user, term->fallback);
    for (int k = 0; k < term->items.count; k++) resolve(c, user, term->items.items[k]);
}

static void resolve_output(Checker *c, Definition *output) {
    Definition *node = table_get(&c->names, output->name);
    if (!node || !xfrp_varies(node)) {
        diag_error(c->diag, output->span, "there is no node for the output '%s'%s", output->name,
                   node ? "" : suggest(c, output->name, false));
        return;
    }
    Term *read = output->value = ARENA_ARRAY(c->arena, Term, 2), *self = read + 1;
    *self = (Term){.kind = TERM_SELF, .span = output->span};
    *read = (Term){.kind = TERM_READ, .span = output->span, .name = node->name, .target = node};
    if (node->size) read->index = self;
    VECTOR_PUSH(c->arena, output->uses, read);
    if (node->type == XFRP_UNTYPED) node->type = output->type;
    if (!node->fallback) node->fallback = output->fallback;
}

static void report_cycle(const Checker *c, const Term *use) {
    enum { SHOWN = 12 };
    if (c->diag->errors >= DIAG_MAX_MESSAGES) return;
    int first = c->path.count - 1;
    while (c->path.items[first] != use->target) first--;
    const char *cycle = "";
    for (int k = first; k < c->path.count; k++)
        if (k - first <= SHOWN || k == c->path.count - 1)
            cycle =
                arena_format(c->arena, "%s%s -> ", cycle,
                             k - first < SHOWN || k == c->path.count - 1 ? c->path.items[k]->name : "...");
    diag_error(c->diag, use->span, "this is a cycle: %s%s; %s", cycle, use->name,
               xfrp_varies(use->target) ? "read one of them with @last"
                                        : "functions and constants cannot be recursive");
}

static void place_in_order(Checker *c, Definition *definition) {
    if (definition->ordered) return;
    definition->open = true;
    VECTOR_PUSH(c->arena, c->path, definition);
    for (int k = 0; k < definition->uses.count; k++) {
        const Term *use = definition->uses.items[k];
        if (use->last) continue;
        if (use->target->open)
            report_cycle(c, use);
        else
            place_in_order(c, use->target);
    }
    c->path.count--;
    definition->open = false, definition->ordered = true;
    definition->position = c->module->order.count;
    VECTOR_PUSH(c->arena, c->module->order, definition);
}

// False unless the term is whole-number arithmetic that stays within 32 bits.
static bool fold(const Checker *c, const Term *term, int64_t *value) {
    int64_t a = 0, b = 0;
    if (term->kind == TERM_LITERAL) return *value = term->integer, term->type == XFRP_INT;
    if (term->kind == TERM_READ) {
        const Definition *constant = table_get(&c->names, term->name);
        return constant && constant->known && !term->index && !term->last &&
               (*value = constant->integer, true);
    }
    if (term->kind != TERM_BINARY || !fold(c, term->items.items[0], &a) || !fold(c, term->items.items[1], &b))
        return false;
    switch (term->op) {
    case OPERATOR_ADD: *value = a + b; break;
    case OPERATOR_SUB: *value = a - b; break;
    case OPERATOR_MUL: *value = a * b; break;
    case OPERATOR_DIV: *value = b ? a / b : INT64_MAX; break;
    case OPERATOR_MOD: *value = b ? a % b : INT64_MAX; break;
    default: return false;
    }
    return *value >= INT32_MIN && *value <= INT32_MAX;
}

static void measure(const Checker *c, Definition *array) {
    if (!fold(c, array->size, &array->length))
        diag_error(c->diag, array->size->span,
                   "a size is made of integers and Int constants with + - * / %%, and is from 1 to %d",
                   LIMIT_ARRAY_CELLS);
    else if (array->length < 1 || array->length > LIMIT_ARRAY_CELLS)
        diag_error(c->diag, array->size->span, "the size of '%s' is %" PRId64 ", but must be from 1 to %d",
                   array->name, array->length, LIMIT_ARRAY_CELLS);
}

static const char *describe(const Checker *c, const Definition *definition) {
    const char *type = xfrp_type_name(definition->type);
    return definition->length ? arena_format(c->arena, "an array of %" PRId64 " %s", definition->length, type)
                              : arena_format(c->arena, "a single %s", type);
}

static void match_output(const Checker *c, const Definition *output) {
    const Definition *node = output->value->target;
    if (node->length == output->length && node->type == output->type) return;
    diag_error(c->diag, node->span, "'%s' is %s here, but the output is %s", node->name, describe(c, node),
               describe(c, output));
    diag_note(c->diag, output->span, "the output is declared here");
}

void xfrp_check(Arena *arena, Diagnostics *diag, XfrpModule *module) {
    Checker c = {.arena = arena, .diag = diag, .module = module};
    const DefinitionList *lists[] = {&module->inputs, &module->definitions, &module->outputs};
    declare(&c, &c.names, &module->inputs);
    declare(&c, &c.names, &module->definitions);
    declare(&c, &(Table){0}, &module->outputs);
    for (int k = 0; k < module->outputs.count; k++) resolve_output(&c, module->outputs.items[k]);
    for (int k = 0; k < module->definitions.count; k++) {
        Definition *definition = module->definitions.items[k];
        c.parameters = (Table){0};
        declare(&c, &c.parameters, &definition->parameters);
        resolve(&c, definition, definition->value);
    }
    for (int n = 0; n < COUNT_OF(lists); n++)
        for (int k = 0; k < lists[n]->count; k++) place_in_order(&c, lists[n]->items[k]);
    if (diag->errors) return;
    for (int k = 0; k < module->order.count; k++) {
        Definition *constant = module->order.items[k];
        if (constant->kind == DEFINES_CONSTANT && (!constant->type || constant->type == XFRP_INT))
            constant->known = fold(&c, constant->value, &constant->integer);
    }
    for (int k = 0; k < module->order.count; k++)
        if (module->order.items[k]->size) measure(&c, module->order.items[k]);
    if (diag->errors) return;
    for (int k = 0; k < module->outputs.count; k++) match_output(&c, module->outputs.items[k]);
}
