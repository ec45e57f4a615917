#include "lang/lower/calls.h"

#include "lang/library.h"
#include "lang/limits.h"
#include "lang/lower/arguments.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/buffers/planes.h"
#include "lang/lower/builtins/builtins.h"
#include "lang/lower/builtins/drawing.h"
#include "lang/lower/clips.h"
#include "lang/lower/declare.h"
#include "lang/lower/each_plane.h"
#include "lang/lower/expressions.h"
#include "lang/lower/parameters.h"
#include "lang/lower/statements.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/values.h"
#include "lang/syntax/may_assign.h"

#include <string.h>

static void bind(Lowerer *l, const Invocation *invocation, const Binding *binding, Value value) {
    if (table_get(&l->call->by_name, binding->name) && symbol_find(l, binding->name)->made_at)
        lower_error(l, binding->span, "'%s' is named twice among the inputs and parameters", binding->name);
    Symbol *symbol = symbol_target(l, binding->name);
    symbol_declare(l, symbol, binding);
    if (binding->annotation == ANNOTATION_LIST && value.type.kind == KIND_TUPLE)
        value = list_of(l, value, invocation->span);
    value = value_as_array(l, value, binding->dtype, invocation->span);
    if (binding->annotation == ANNOTATION_PIXEL) value = value_for_pixel(l, value);
    value = plane_call_argument(l, invocation, value);
    if (binding->annotation == ANNOTATION_IMAGE && value_is_planar(value)) {
        value = picture_of_array(l, value, invocation->span);
        l->call->planar |= binding == invocation->function->inputs.items;
    }
    l->call->floats |= value.type.unclamped || binding->floats;
    if (!lower_check_annotation(l, binding->annotation, binding->name, value, invocation->span))
        value = no_value;
    if (binding->annotation == ANNOTATION_PIXEL && value.type.kind == KIND_NUMBER)
        value = value_as(l, value, KIND_COLOUR, false);
    value.borrowed |= !invocation->in_place;
    symbol_assign(l, symbol, value, invocation->span);
    symbol_apply_floats(l, symbol, binding);
    // Of a vector, `.x` is a component, unless the function asks for the cell.
    symbol->origin =
        value.type.kind != KIND_VECTOR || binding->annotation == ANNOTATION_CELL ? value.origin : NULL;
    symbol->cut = value.cut;
    symbol->bound = true;
    symbol->unknown |= value.type.kind == KIND_NONE;
}

static bool has_block(const Stmt *stmt) {
    for (int k = 0; stmt && k < stmt->list.count; k++)
        if (has_block(stmt->list.items[k])) return true;
    return stmt && (stmt->kind == STMT_BLOCK || has_block(stmt->body) || has_block(stmt->other));
}

// Whether input `k` is an image or an array that comes back, under its own name, into the variable it came
// from. The callee can then work on that variable itself, so that a helper's stores count as the caller's
// own.
static bool comes_back(const Lowerer *l, const Invocation *invocation, int k) {
    const Stmt *pipe = invocation->pipe;
    const Function *function = invocation->function;
    Value value = invocation->inputs.items[k];
    if (!pipe || pipe->targets.count != function->outputs.count ||
        pipe->sources.items[k]->kind != EXPR_NAME ||
        (value.type.kind != KIND_IMAGE && value.type.kind != KIND_ARRAY) || !value.symbol->inferred)
        return false;
    const Binding *input = &function->inputs.items[k];
    if (input->annotation == ANNOTATION_IMAGE &&
        (input->floats ? !value.type.unclamped : value_is_planar(value)))
        return false;
    if (input->annotation == ANNOTATION_IMAGE && value.type.yuv != (input->model == MODEL_YUV)) return false;
    if (input->dtype && input->dtype != value.type.dtype) return false;
    // Inside a block, a callee's own blocks see each other's stores, so they need a private copy.
    if (nest_walk(l->nest, false) && has_block(function->body)) return false;
    for (int n = 0; n < invocation->inputs.count; n++)
        if (n != k && invocation->inputs.items[n].symbol == value.symbol) return false;
    for (int n = 0; n < function->outputs.count; n++) {
        const Expr *target = pipe->targets.items[n];
        if (target->kind == EXPR_NAME && strcmp(target->name, pipe->sources.items[k]->name) == 0)
            return strcmp(function->outputs.items[n].name, function->inputs.items[k].name) == 0;
    }
    return false;
}

static void bind_all(Lowerer *l, const Invocation *invocation) {
    const Function *function = invocation->function;
    for (int k = 0; k < function->inputs.count; k++) {
        const Binding *input = &function->inputs.items[k];
        Value value = invocation->inputs.items[k];
        if (!comes_back(l, invocation, k) || table_get(&l->call->by_name, input->name))
            bind(l, invocation, input, value);
        else if (lower_check_annotation(l, input->annotation, input->name, value, invocation->span))
            table_put(l->arena, &l->call->by_name, input->name, value.symbol);
        l->call->floats |= value.type.unclamped;

        if (!l->call->picture && value.type.kind == KIND_IMAGE) l->call->picture = value.symbol;
    }
    for (int k = 0; k < function->parameters.count; k++) {
        const Binding *parameter = &function->parameters.items[k];
        Value value = invocation->parameters[k];
        if (!invocation->given[k] && parameter->value)
            value = lower_expr(l, parameter->value);
        else if (!invocation->given[k])
            lower_error(l, invocation->span, "'%s' needs a value for its parameter '%s'", function->name,
                        parameter->name);
        bind(l, invocation, parameter, lower_parameter(l, invocation, parameter, value));
    }
    for (int k = 0; k < function->outputs.count; k++) {
        const Binding *output = &function->outputs.items[k];
        if (output->annotation >= ANNOTATION_LIST && !table_get(&l->call->by_name, output->name))
            lower_declare(l, output);
    }
}

static Value read_outputs(Lowerer *l, const Function *function) {
    Value outputs = value_tuple(l, KIND_TUPLE, function->outputs.count);
    for (int k = 0; k < outputs.count; k++) {
        const Binding *output = &function->outputs.items[k];
        Symbol *symbol = symbol_find(l, output->name);
        if (symbol) symbol_apply_floats(l, symbol, output);
        Value value = symbol ? symbol_read(l, symbol) : no_value;
        // An assignment that was refused has had its error.
        if (!symbol && !(l->diag->errors && stmt_assigns(function->body, output->name)))
            lower_error(l, output->span, "the output '%s' of '%s' is never assigned", output->name,
                        function->name);
        if (lower_check_annotation(l, output->annotation, output->name, value, output->span))
            outputs.items[k] = value_in_model(l, value_with_dtype(l, value, output->dtype, output->span),
                                              output, output->span);
        if (l->call->planar && outputs.items[k].type.kind == KIND_IMAGE)
            outputs.items[k] = array_of_picture(l, value);
    }
    return outputs;
}

static bool may_call(Lowerer *l, const Invocation *invocation) {
    const Function *function = invocation->function;
    int depth = l->call->depth;
    for (const Call *call = l->call; call; call = call->caller)
        if (call->function == function) {
            lower_error(l, invocation->span, "'%s' calls itself, and recursion is not allowed",
                        function->name);
            return false;
        }
    if (depth > LIMIT_CALL_DEPTH)
        lower_error(l, invocation->span, "calls are nested too deeply: the limit is %d", LIMIT_CALL_DEPTH);
    else if (invocation->inputs.count != function->inputs.count)
        lower_error(l, invocation->span, "'%s' takes %d input%s, but is given %d", function->name,
                    function->inputs.count, function->inputs.count == 1 ? "" : "s", invocation->inputs.count);
    else
        return !l->halted;
    return false;
}

static Value invoke_on_frames(Lowerer *l, Value frames, const void *context) {
    Invocation one = *(const Invocation *)context;
    one.inputs = frames, one.pipe = NULL, one.where = where_derived(one.where, SITE_OF_FRAMES);
    return lower_invoke(l, &one);
}

// The inputs whose frames it is to take one at a time, or NULL.
static const bool *find_walked(Lowerer *l, const Invocation *invocation, const Site *site, bool *open) {
    bool *walked = NULL;
    for (int k = 0; k < invocation->inputs.count; k++) {
        Annotation annotation = invocation->function->inputs.items[k].annotation;
        if (invocation->inputs.items[k].type.kind != KIND_STREAM) continue;
        *open |= annotation == ANNOTATION_NONE && site->taking != TAKING_STREAM;
        if (annotation != ANNOTATION_IMAGE &&
            (annotation != ANNOTATION_NONE || site->taking != TAKING_FRAMES))
            continue;
        if (!walked) walked = ARENA_ARRAY(l->arena, bool, invocation->inputs.count);
        walked[k] = true;
    }
    return walked;
}

static Value inline_call(Lowerer *l, const Invocation *invocation) {
    const Function *function = invocation->function;
    if (plane_call_applies(invocation)) return plane_call(l, invocation);
    if (invocation->space == l->script) table_put(l->arena, &l->called, function->name, l);
    const Builder outer = l->b;
    Call *call = ARENA_NEW(l->arena, Call);
    *call = (Call){.caller = l->call,
                   .function = function,
                   .space = invocation->space,
                   .span = invocation->span,
                   .site = site_callee(l, l->call->site, invocation->where),
                   .yuv_image = invocation->yuv_image,
                   .plane = invocation->plane,
                   .depth = l->call->depth + 1};
    l->call = call;
    Instr *entry = build_nest(&l->b, OP_SCOPE);
    bind_all(l, invocation);
    call->scope = build_nest(&l->b, OP_SCOPE);
    l->b = builder_in(&outer, call->scope->body);
    lower_stmt(l, function->body);
    l->b = outer;
    scope_close(l, call->scope);
    history_keep_delays(l, &call->delays);
    Value outputs = read_outputs(l, function);
    // Only now is it known which variables the function has.
    l->b = builder_in(&outer, entry->body);
    for (int k = 0; k < call->symbols.count; k++)
        if (!call->symbols.items[k]->bound) symbol_zero(l, call->symbols.items[k]);
    scope_close(l, entry);
    l->b = outer;
    l->call = call->caller;
    return outputs;
}

static void lower_parameters(Lowerer *l, Invocation *invocation) {
    const BindingList *parameters = &invocation->function->parameters;
    const char **names = ARENA_ARRAY(l->arena, const char *, parameters->count);
    for (int k = 0; k < parameters->count; k++) names[k] = parameters->items[k].name;
    invocation->parameters = ARENA_ARRAY(l->arena, Value, parameters->count);
    invocation->given = ARENA_ARRAY(l->arena, bool, parameters->count);
    ArgumentMatch match = {invocation->function->name, names, parameters->count, .given = invocation->given};
    for (int k = 0; k < invocation->arguments.count; k++) {
        const Expr *argument = invocation->arguments.items[k];
        int place = argument_match(l, &match, argument);
        Value value = lower_expr(l, argument_value(argument));
        if (place >= 0) invocation->parameters[place] = value;
    }
}

// A function that is applied to each frame has its arguments computed for each, so they may use FRAME.
Value lower_invoke(Lowerer *l, const Invocation *asked) {
    Invocation invocation = *asked;
    Value none = value_tuple(l, KIND_TUPLE, invocation.function->outputs.count);
    Site *site = site_callee(l, l->call->site, invocation.where);
    bool open = false, suits = invocation.inputs.count == invocation.function->inputs.count;
    const bool *walked = suits ? find_walked(l, &invocation, site, &open) : NULL;
    if (!walked && !invocation.parameters) lower_parameters(l, &invocation);
    if (!may_call(l, &invocation)) return none;
    int errors = l->diag->errors;
    Value outputs =
        walked ? clip_map(l, invocation.inputs, walked, invoke_on_frames, &invocation, invocation.span)
               : inline_call(l, &invocation);
    if (open && l->diag->errors > errors && !l->mistaken) l->mistaken = site;
    return outputs.type.kind == KIND_TUPLE ? outputs : none;
}

bool lower_find_function(Lowerer *l, Invocation *invocation, const char *name) {
    invocation->function = namespace_function(l->call->space, name, &invocation->space);
    return invocation->function != NULL;
}

Value lower_unknown_function(Lowerer *l, const char *name, Span span) {
    if (diag_has_enough(l->diag, span)) return no_value;
    if (library_offers(name))
        return lower_error(l, span, "there is no function '%s'; it is in the library, so add 'import std;'",
                           name);
    Suggestion suggestion = {.wanted = name};
    namespace_suggest(l->call->space, true, &suggestion);
    builtin_suggest(&suggestion);
    drawing_suggest(&suggestion);
    return lower_error(l, span, "there is no function '%s'%s", name,
                       suggestion_phrase(l->arena, &suggestion));
}

static Value unwrap(Value outputs) {
    return outputs.count == 1 ? outputs.items[0]
           : outputs.count    ? outputs
                              : (Value){.type.kind = KIND_NOTHING};
}

Value lower_call(Lowerer *l, const Expr *expr) {
    Invocation invocation = {.where = expr, .span = expr->span};
    if (!lower_find_function(l, &invocation, expr->name)) {
        if (builtin_exists(expr->name)) return lower_builtin(l, expr);
        if (drawing_exists(expr->name))
            return lower_error(l, expr->span, "'%s' is a pipe stage: write img > %s(...) > img;", expr->name,
                               expr->name);
        return lower_unknown_function(l, expr->name, expr->span);
    }
    int inputs = 0;
    while (inputs < invocation.function->inputs.count && inputs < expr->items.count &&
           expr->items.items[inputs]->kind != EXPR_NAMED)
        inputs++;
    invocation.inputs = value_tuple(l, KIND_TUPLE, inputs);
    for (int k = 0; k < inputs; k++) {
        Value value = lower_expr(l, expr->items.items[k]);
        for (int later = k + 1; later < expr->items.count && value.symbol; later++)
            if (expr_assigns(expr->items.items[later], value.symbol->name))
                value = value_detach(l, value, expr->span);
        invocation.inputs.items[k] = value;
    }
    if (inputs < expr->items.count)
        invocation.arguments =
            (ExprList){.items = expr->items.items + inputs, .count = expr->items.count - inputs};
    return unwrap(lower_invoke(l, &invocation));
}
