#include "lang/syntax/mentions.h"

#include "lang/base/table.h"

#include <string.h>

typedef struct Scope {
    const struct Scope *outer;
    const BindingList *units;
    bool *stored; // for each unit
} Scope;

// Passed by value, so that what a branch or a block sets ends with it.
typedef struct {
    Arena *arena;
    MentionList *list;
    const Scope *scope;
    bool in_loop, conditional;
} MentionWalk;

static void add(MentionWalk walk, const char *name, Span span, MentionKind kind) {
    for (const Scope *scope = walk.scope; scope && kind != MENTION_CALL; scope = scope->outer)
        for (int k = 0; k < scope->units->count; k++)
            if (strcmp(scope->units->items[k].name, name) == 0) {
                scope->stored[k] |= kind != MENTION_READ;
                return;
            }
    VECTOR_PUSH(walk.arena, *walk.list,
                ((Mention){name, span, kind, walk.scope != NULL, walk.in_loop, walk.conditional}));
}

static void visit_expr(MentionWalk walk, const Expr *expr);

static void visit_list(MentionWalk walk, const ExprList *list) {
    for (int k = 0; k < list->count; k++) visit_expr(walk, list->items[k]);
}

static void visit_target(MentionWalk walk, const Expr *target, MentionKind kind) {
    switch (target->kind) {
    case EXPR_NAME: add(walk, target->name, target->span, kind); break;
    case EXPR_TUPLE:
        for (int k = 0; k < target->items.count; k++) visit_target(walk, target->items.items[k], kind);
        break;
    case EXPR_INDEX:
    case EXPR_OFFSET:
    case EXPR_METHOD:
    case EXPR_FIELD:
    case EXPR_FIELDS:
        if (target->kind != EXPR_FIELDS) visit_list(walk, &target->items);
        visit_target(walk, target->left, kind == MENTION_READ ? kind : MENTION_CHANGE);
        break;
    default: visit_expr(walk, target);
    }
}

static void visit_expr(MentionWalk walk, const Expr *expr) {
    if (!expr) return;
    if (expr->kind == EXPR_ASSIGN) {
        // What is stored through a named box lands in its image.
        bool box = expr->right->kind == EXPR_METHOD && strcmp(expr->right->name, "box") == 0;
        visit_target(walk, expr->right, box ? MENTION_CHANGE : MENTION_READ);
        visit_target(walk, expr->left, expr->op == OPERATOR_NONE ? MENTION_SET : MENTION_CHANGE);
        return;
    }
    // It changes the stream that is walked.
    if (expr->kind == EXPR_CALL && walk.scope && strcmp(expr->name, "drop") == 0)
        walk.scope->stored[0] = true;
    if (expr->kind == EXPR_NAME || expr->kind == EXPR_CALL)
        add(walk, expr->name, expr->span, expr->kind == EXPR_NAME ? MENTION_READ : MENTION_CALL);
    visit_expr(walk, expr->left);
    walk.conditional |= expr->kind == EXPR_CHOICE || expr->op == OPERATOR_AND || expr->op == OPERATOR_OR;
    if (expr->kind != EXPR_FIELDS) visit_list(walk, &expr->items);
    visit_expr(walk, expr->right);
}

static void visit_stmt(MentionWalk walk, const Stmt *stmt);

// Only the body tells whether a range is changed, but the range is evaluated first.
static void visit_block(MentionWalk walk, const Stmt *block) {
    Scope scope = {walk.scope, &block->names, ARENA_ARRAY(walk.arena, bool, block->names.count)};
    MentionList body = {0};
    visit_stmt((MentionWalk){walk.arena, &body, &scope, true, false}, block->body);
    for (int k = 0; k < block->names.count; k++) {
        visit_list(walk, &block->names.items[k].size);
        visit_target(walk, block->sources.items[k], scope.stored[k] ? MENTION_CHANGE : MENTION_READ);
    }
    visit_list(walk, &block->step);
    for (int k = 0; k < body.count; k++) VECTOR_PUSH(walk.arena, *walk.list, body.items[k]);
}

static void visit_pipe(MentionWalk walk, const Stmt *pipe) {
    visit_list(walk, &pipe->sources);
    for (int k = 0; k < pipe->stages.count; k++) {
        const PipeStage *stage = &pipe->stages.items[k];
        add(walk, stage->name, stage->span, MENTION_CALL);
        visit_list(walk, &stage->arguments);
        visit_expr(walk, stage->placement);
    }
    for (int k = 0; k < pipe->targets.count; k++) visit_target(walk, pipe->targets.items[k], MENTION_SET);
}

static void visit_stmt(MentionWalk walk, const Stmt *stmt) {
    if (!stmt) return;
    if (stmt->kind == STMT_BLOCK) visit_block(walk, stmt);
    if (stmt->kind == STMT_PIPE) visit_pipe(walk, stmt);
    if (stmt->kind == STMT_BLOCK || stmt->kind == STMT_PIPE) return;
    for (int k = 0; k < stmt->names.count; k++) {
        const Binding *declared = &stmt->names.items[k];
        visit_list(walk, &declared->size);
        visit_expr(walk, declared->value);
        add(walk, declared->name, declared->span, MENTION_DECLARE);
    }
    for (int k = 0; k < stmt->list.count; k++) visit_stmt(walk, stmt->list.items[k]);
    visit_expr(walk, stmt->first);
    visit_expr(walk, stmt->value);
    walk.conditional |= stmt->kind == STMT_IF;
    walk.in_loop |= stmt->kind == STMT_LOOP;
    visit_stmt(walk, stmt->body);
    visit_stmt(walk, stmt->other);
    visit_expr(walk, stmt->next);
}

void mentions_in_expr(Arena *arena, const Expr *expr, MentionList *list) {
    visit_expr((MentionWalk){.arena = arena, .list = list}, expr);
}

void mentions_in_stmt(Arena *arena, const Stmt *stmt, MentionList *list) {
    visit_stmt((MentionWalk){.arena = arena, .list = list}, stmt);
}

void mentions_in_function(Arena *arena, const Function *function, MentionList *list) {
    MentionList all = {0};
    Table own = {0};
    const BindingList *heads[] = {&function->inputs, &function->parameters, &function->outputs};
    for (int n = 0; n < COUNT_OF(heads); n++)
        for (int k = 0; k < heads[n]->count; k++) {
            table_put(arena, &own, heads[n]->items[k].name, arena);
            mentions_in_expr(arena, heads[n]->items[k].value, &all);
            for (int end = 0; end < 2; end++) mentions_in_expr(arena, heads[n]->items[k].range[end], &all);
        }
    mentions_in_stmt(arena, function->body, &all);
    for (int k = 0; k < all.count; k++)
        if (all.items[k].kind > MENTION_READ) table_put(arena, &own, all.items[k].name, arena);
    for (int k = 0; k < all.count; k++)
        if (all.items[k].kind == MENTION_CALL || !table_get(&own, all.items[k].name))
            VECTOR_PUSH(arena, *list, all.items[k]);
}
