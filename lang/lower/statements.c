#include "lang/lower/statements.h"

#include "lang/ir/range.h"
#include "lang/lower/assign.h"
#include "lang/lower/blocks.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/buffers/snapshots.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/builtins/builtins.h"
#include "lang/lower/declare.h"
#include "lang/lower/expressions.h"
#include "lang/lower/pipes.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/values.h"
#include "lang/lower/warnings.h"
#include "lang/syntax/may_assign.h"
#include "lang/syntax/mentions.h"

#include <string.h>

void nest_body(Lowerer *l, const Stmt *body) {
    Builder outer = l->b;
    Instr *scope = l->nest->continue_scope = build_nest(&l->b, OP_SCOPE);
    l->b = builder_in(&outer, scope->body);
    lower_stmt(l, body);
    l->b = outer;
    scope_close(l, scope);
}

void nest_close(Lowerer *l) {
    OpenLoop *nest = l->nest;
    l->nest = nest->outer;
    history_keep_pasts(l, nest);
    if (nest_walk(nest, false) == nest) snapshots_take(l, nest);
    l->b = builder_after(l->b.program, nest->instr);
}

// An assignment gives no value here.
static Value lower_effect(Lowerer *l, const Expr *expr) {
    Value value = no_value;
    if (!expr || !lower_enter(l, expr->span)) return value;
    if (expr->kind == EXPR_ASSIGN)
        lower_assign(l, expr, false);
    else
        value = lower_expr(l, expr);
    l->depth--;
    return value;
}

// `a.width`, `a.height` or `a.size(d)`, of an image or an array.
static bool is_side(Lowerer *l, const Expr *expr) {
    bool side = expr->kind == EXPR_METHOD ? strcmp(expr->name, "size") == 0
                                          : expr->kind == EXPR_FIELD && (strcmp(expr->name, "width") == 0 ||
                                                                         strcmp(expr->name, "height") == 0);
    const Symbol *owner = side && expr->left->kind == EXPR_NAME ? symbol_find(l, expr->left->name) : NULL;
    return owner && (owner->type.kind == KIND_IMAGE || owner->type.kind == KIND_ARRAY);
}

// A frame block that changes its frames replaces its stream, whose size and length may then differ.
static bool replaces_stream(Lowerer *l, const Stmt *body, const char *name) {
    const Symbol *symbol = symbol_find(l, name);
    MentionList mentions = {0};
    if (symbol && symbol->type.kind == KIND_STREAM) mentions_in_stmt(l->arena, body, &mentions);
    for (int k = 0; k < mentions.count; k++)
        if (mentions.items[k].kind == MENTION_CHANGE && strcmp(mentions.items[k].name, name) == 0)
            return true;
    return false;
}

// Whether computing the expression changes nothing, and gives the same throughout the loop.
static bool is_steady(Lowerer *l, const Expr *expr, const Stmt *loop) {
    const Namespace *home = NULL;
    if (!expr) return true;
    if (expr->kind == EXPR_NAME)
        return !stmt_assigns(loop->body, expr->name) && !expr_assigns(loop->next, expr->name) &&
               !replaces_stream(l, loop->body, expr->name);
    if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INDEX || expr->kind == EXPR_OFFSET) return false;
    if (expr->kind == EXPR_CALL &&
        (builtin_reads_cells(expr) || namespace_function(l->call->space, expr->name, &home)))
        return false;
    for (int k = 0; expr->kind != EXPR_FIELDS && k < expr->items.count; k++)
        if (!is_steady(l, expr->items.items[k], loop)) return false;
    if (is_side(l, expr)) return !stmt_may_resize(loop->body, expr->left->name);
    return is_steady(l, expr->left, loop) && is_steady(l, expr->right, loop);
}

// The counter of `for (...; i < limit; i += step)` and its like, when only the step changes it.
static Symbol *loop_counter(Lowerer *l, const Stmt *loop) {
    const Expr *test = loop->value, *next = loop->next;
    if (!test || !next || test->kind != EXPR_BINARY || test->left->kind != EXPR_NAME) return NULL;
    bool rising = test->op == OPERATOR_LT || test->op == OPERATOR_LE;
    if (!rising && test->op != OPERATOR_GT && test->op != OPERATOR_GE) return NULL;
    const char *name = test->left->name;
    if (next->kind != EXPR_ASSIGN || next->op != (rising ? OPERATOR_ADD : OPERATOR_SUB) ||
        next->left->kind != EXPR_NAME || strcmp(next->left->name, name) != 0 ||
        next->right->kind != EXPR_INT || next->right->integer < 1 || next->right->integer > INT32_MAX)
        return NULL;
    Symbol *counter = symbol_find(l, name);
    if (!counter || counter->unit || counter->type.kind != KIND_NUMBER || counter->type.real) return NULL;
    return stmt_assigns(loop->body, name) ? NULL : counter;
}

// A loop whose count is known when it starts can be unrolled, bounded and vectorised.
static bool lower_counted(Lowerer *l, const Stmt *loop, Instr *break_scope) {
    Symbol *counter = loop_counter(l, loop);
    if (!counter || !is_steady(l, loop->value->right, loop)) return false;
    Value limit = lower_expr(l, loop->value->right);
    if (limit.type.kind != KIND_NUMBER || limit.type.real) return false;
    Builder *b = &l->b;
    Operator test = loop->value->op;
    bool rising = test == OPERATOR_LT || test == OPERATOR_LE;
    int64_t step = loop->next->right->integer;
    Instr *start = symbol_read(l, counter).part[0], *stride = build_int(b, rising ? step : -step);
    Instr *end = build_op2(b, OP_ADD, limit.part[0],
                           build_int(b, test == OPERATOR_LE   ? 1
                                        : test == OPERATOR_GE ? -1
                                                              : 0));
    Instr *count = rising ? build_op2(b, OP_SPAN, start, end) : build_op2(b, OP_SPAN, end, start);
    if (step > 1) {
        Instr *rest = build_op2(b, OP_NE, build_op2(b, OP_MOD, count, build_int(b, step)), build_int(b, 0));
        count = build_op2(b, OP_ADD, build_op2(b, OP_DIV, count, build_int(b, step)), rest);
    }
    Instr *block = build_block(b, WALK_FOR, 1, &count, NULL);
    Var *var = counter->part[0];
    OpenLoop nest;
    nest_open(l, &nest, block, break_scope);
    Instr *value = build_op2(b, OP_ADD, start, build_op2(b, OP_MUL, block->loop->iv[0], stride));
    build_set(b, var, value);
    // For bounding history: the counter stays between its start and its limit.
    var->assigned_so_far.lo = rising || end->range.lo == INT64_MAX ? start->range.lo : end->range.lo + 1;
    var->assigned_so_far.hi = !rising || end->range.hi == INT64_MIN ? start->range.hi : end->range.hi - 1;
    nest_body(l, loop->body);
    nest_close(l);
    lower_set(l, var, build_op2(b, OP_ADD, start, build_op2(b, OP_MUL, count, stride)));
    return true;
}

// For bounding history, as in a counted loop: the counter has just passed its test, against the limit's range
// so far. Returns the counter, or NULL if that gives no bound.
static Var *bound_counter(Lowerer *l, const Stmt *loop, const Instr *test) {
    const Symbol *counter = loop_counter(l, loop);
    if (!counter || (test->op != OP_LT && test->op != OP_LE) || test->args[0]->type != TYPE_INT) return NULL;
    bool rising = loop->next->op == OPERATOR_ADD, strict = test->op == OP_LT;
    Range limit = test->args[rising]->range;
    int64_t last = rising ? limit.hi : limit.lo;
    if (last < INT32_MIN || last > INT32_MAX) return NULL;
    last += rising ? -strict : strict;
    Var *var = counter->part[0];
    var->assigned_so_far = range_union(var->assigned_so_far, range_ints(last, last));
    return var;
}

static void lower_open_loop(Lowerer *l, const Stmt *loop, Instr *break_scope) {
    OpenLoop nest;
    nest_open(l, &nest, build_nest(&l->b, OP_LOOP), break_scope);
    Var *counter = NULL;
    if (loop->value) {
        Value test = lower_expr(l, loop->value);
        Instr *going = value_truth(l, test, loop->value->span);
        Builder ending = builder_in(&l->b, build_if(&l->b, going)->other);
        build_exit(&ending, break_scope);
        if (test.type.kind == KIND_NUMBER) counter = bound_counter(l, loop, test.part[0]);
    }
    nest_body(l, loop->body);
    Range tested = counter ? counter->assigned_so_far : range_any();
    lower_effect(l, loop->next);
    if (counter) {
        int64_t step =
            loop->next->op == OPERATOR_ADD ? loop->next->right->integer : -loop->next->right->integer;
        Range stepped = range_of_op(OP_ADD, TYPE_INT, tested, range_ints(step, step), tested);
        counter->assigned_so_far = range_union(tested, stepped);
    }
    nest_close(l);
}

static void lower_loop(Lowerer *l, const Stmt *loop) {
    lower_effect(l, loop->first);
    Builder outer = l->b;
    Instr *scope = build_nest(&l->b, OP_SCOPE);
    l->b = builder_in(&outer, scope->body);
    if (!lower_counted(l, loop, scope)) lower_open_loop(l, loop, scope);
    l->b = outer;
    scope_close(l, scope);
}

static void lower_if(Lowerer *l, const Stmt *stmt) {
    Instr *branch = build_if(&l->b, value_truth(l, lower_expr(l, stmt->value), stmt->value->span));
    Builder outer = l->b;
    l->b = builder_in(&outer, branch->body);
    // Code for alpha must not give alpha to an image that has none, and code for YUV has no meaning in RGB.
    bool absent = stmt->value->kind == EXPR_FIELD && ir_is_int(branch->args[0], 0) &&
                  (strcmp(stmt->value->name, "alpha") == 0 || strcmp(stmt->value->name, "yuv") == 0);
    if (!absent) lower_stmt(l, stmt->body);
    l->b = builder_in(&outer, branch->other);
    if (stmt->other) lower_stmt(l, stmt->other);
    l->b = outer;
}

static void lower_jump(Lowerer *l, const Stmt *stmt) {
    const OpenLoop *nest = l->nest && l->nest->call == l->call ? l->nest : NULL;
    if (stmt->kind == STMT_CONTINUE && nest)
        build_exit(&l->b, nest->continue_scope);
    else if (stmt->kind == STMT_CONTINUE)
        lower_error(l, stmt->span, "'continue' is outside any loop or block");
    else if (nest && nest->break_scope)
        build_exit(&l->b, nest->break_scope);
    else
        lower_error(l, stmt->span, "'break' belongs to 'for' and 'while'%s",
                    nest ? "; in a block, 'continue' goes to the next unit" : "");
}

static void lower_return(Lowerer *l, const Stmt *stmt) {
    const Function *function = l->call->function;
    const BindingList *outputs = &function->outputs;
    for (const OpenLoop *nest = l->nest; nest && nest->call == l->call; nest = nest->outer)
        if (nest->kind == WALK_FRAME) lower_error(l, stmt->span, "'return' cannot leave a frame block");
    if (stmt->value) {
        Value value = lower_expr(l, stmt->value);
        Expr *names = ARENA_ARRAY(l->arena, Expr, outputs->count),
             all = {.kind = EXPR_TUPLE, .span = stmt->span};
        for (int k = 0; k < outputs->count; k++) {
            names[k] = (Expr){.kind = EXPR_NAME, .name = outputs->items[k].name, .span = stmt->span};
            VECTOR_PUSH(l->arena, all.items, &names[k]);
        }
        Local *locals = l->call->locals;
        l->call->locals = NULL;
        if (outputs->count)
            lower_store(l, outputs->count == 1 ? names : &all, value);
        else
            lower_error(l, stmt->span, "'%s' has no output to return", function->name);
        l->call->locals = locals;
    }
    yuv_end_statement(l, NULL, 0);
    const StmtList *top = &function->body->list;
    if (!top->count || top->items[top->count - 1] != stmt) build_exit(&l->b, l->call->scope);
}

static void lower_repetition(Lowerer *l, const Stmt *stmt) {
    const Builder outer = l->b;
    int updates = l->updates.count;
    Instr *scope = l->root->tagged ? build_nest(&l->b, OP_SCOPE) : NULL;
    if (scope) l->b = builder_in(&outer, scope->body);
    (stmt->kind == STMT_LOOP ? lower_loop : lower_block)(l, stmt);
    if (!scope) return;
    l->b = outer;
    yuv_end_statement(l, scope, updates);
    scope_close(l, scope);
}

void lower_stmt(Lowerer *l, const Stmt *stmt) {
    if (!lower_enter(l, stmt->span)) return;
    l->b.span = stmt->span;
    switch (stmt->kind) {
    case STMT_EXPR: warn_of_discarding(l, stmt, (Value[]){lower_effect(l, stmt->value)}); break;
    case STMT_GROUP:
        for (int k = 0; k < stmt->list.count; k++) lower_stmt(l, stmt->list.items[k]);
        break;
    case STMT_IF: lower_if(l, stmt); break;
    case STMT_BLOCK:
    case STMT_LOOP: lower_repetition(l, stmt); break;
    case STMT_BREAK:
    case STMT_CONTINUE: lower_jump(l, stmt); break;
    case STMT_RETURN: lower_return(l, stmt); break;
    case STMT_DECLARE:
        for (int k = 0; k < stmt->names.count; k++) lower_declare(l, &stmt->names.items[k]);
        break;
    case STMT_PIPE: lower_pipe(l, stmt); break;
    }
    if (l->due_updates.count) yuv_end_statement(l, NULL, 0);
    l->depth--;
}
