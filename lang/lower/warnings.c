#include "lang/lower/warnings.h"

#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/syntax/mentions.h"

#include <string.h>

static bool is_field(const Expr *expr, const char *name, const char *other) {
    return expr->kind == EXPR_FIELD && (strcmp(expr->name, name) == 0 || strcmp(expr->name, other) == 0);
}

void warn_of_division(Lowerer *l, const Expr *expr, const Value *left, const Value *right) {
    const Expr *divisor = expr->right;
    if (expr->left->kind != EXPR_FIELD || left->pending) return;
    const char *field = expr->left->name;
    if (strlen(field) == 1 && strchr("RGBAV", field[0]) && divisor->kind == EXPR_INT &&
        divisor->integer == 255)
        diag_warn(l->diag, expr->span,
                  "with 8-bit input this divides integers and gives 0 or 1; write '/ 255.0' for a fraction");
    if (divisor->kind == EXPR_BINARY && divisor->op == OPERATOR_SUB && divisor->right->kind == EXPR_INT &&
        divisor->right->integer == 1)
        divisor = divisor->left;
    if (!is_field(expr->left, "x", "y") || !is_field(divisor, "width", "height") ||
        divisor->left->kind != EXPR_NAME || left->type.real || right->type.real)
        return;
    // Over the size of a box or of another image, such as a tile, the quotient is a count.
    const Symbol *container = symbol_find(l, divisor->left->name);
    const Symbol *unit = expr->left->left->kind == EXPR_NAME ? symbol_find(l, expr->left->left->name) : NULL;
    if (container && unit && unit->origin && unit->origin->container == container &&
        (field[0] == 'x') == (divisor->name[0] == 'w'))
        diag_warn(l->diag, expr->span,
                  "this divides integers and gives 0; write 'float(%s.%s)' for a fraction", unit->name,
                  field);
}

void warn_of_xor(Lowerer *l, const Expr *expr, const Value *left, const Value *right) {
    // A deep channel is a float too, but its bits may well be meant.
    bool fraction = expr->right->kind == EXPR_FLOAT ||
                    (left->type.real && expr->left->kind == EXPR_BINARY && expr->left->op == OPERATOR_DIV &&
                     right->type.kind == KIND_NUMBER);
    if (fraction)
        diag_warn(l->diag, expr->span, "'^' is the exclusive or of integers; for a power, write pow(x, y)");
}

void warn_of_discarding(Lowerer *l, const Stmt *stmt, const Value *result) {
    const Expr *expr = stmt->kind == STMT_EXPR ? stmt->value : NULL;
    if (result->type.kind == KIND_TUPLE && result->count == 1) result = result->items;
    bool picture = result->type.kind == KIND_IMAGE || result->type.kind == KIND_STREAM;
    if (expr && expr->kind == EXPR_BINARY && expr->op == OPERATOR_EQ)
        diag_warn(l->diag, expr->span, "this compares, and changes nothing; to assign, write '='");
    else if (expr && expr->kind == EXPR_CALL && picture)
        diag_warn(l->diag, expr->span, "the result of '%s' is dropped; assign it to a variable", expr->name);
    else if (!expr && picture)
        diag_warn(l->diag, stmt->stages.items[stmt->stages.count - 1].span,
                  "the result is dropped; end the pipe with a target, as in '> img'");
}

void warn_of_target(Lowerer *l, const Expr *name) {
    if (strcmp(name->name, "TIME") == 0 || strcmp(name->name, "FRAME") == 0)
        diag_warn(l->diag, name->span,
                  "this makes a variable that hides '%s' in the whole function; it does not move the clock",
                  name->name);
}

typedef struct {
    Lowerer *l;
    const Stmt *block;
    ExprList sums; // each `name += ...` so far, until it is reported
} SumSearch;

static bool is_reset(const SumSearch *search, const char *name) {
    MentionList mentions = {0};
    mentions_in_stmt(search->l->arena, search->block->body, &mentions);
    for (int k = 0; k < mentions.count; k++)
        if (mentions.items[k].kind >= MENTION_SET && strcmp(mentions.items[k].name, name) == 0) return true;
    return false;
}

static bool is_unit(const SumSearch *search, const Expr *target) {
    if (target->kind == EXPR_FIELD || target->kind == EXPR_FIELDS) target = target->left;
    for (int k = 0; target->kind == EXPR_NAME && k < search->block->names.count; k++)
        if (strcmp(search->block->names.items[k].name, target->name) == 0) return true;
    return false;
}

static void check_store(SumSearch *search, const Expr *value) {
    MentionList reads = {0};
    mentions_in_expr(search->l->arena, value, &reads);
    for (int n = 0; n < search->sums.count; n++)
        for (int k = 0; k < reads.count && search->sums.items[n]; k++) {
            const Expr *sum = search->sums.items[n];
            if (reads.items[k].kind != MENTION_READ || strcmp(reads.items[k].name, sum->left->name) != 0)
                continue;
            search->sums.items[n] = NULL;
            if (!is_reset(search, sum->left->name))
                diag_warn(search->l->diag, sum->span,
                          "'%s' is never reset in this block, so it goes on growing from pixel to pixel",
                          sum->left->name);
        }
}

static void search_stmt(SumSearch *search, const Stmt *stmt) {
    enum { MOST_SUMS = 64 };
    if (!stmt) return;
    const Expr *expr = stmt->kind == STMT_EXPR && stmt->value->kind == EXPR_ASSIGN ? stmt->value : NULL;
    if (expr && is_unit(search, expr->left))
        check_store(search, expr->right);
    else if (expr && expr->op == OPERATOR_ADD && expr->left->kind == EXPR_NAME &&
             search->sums.count < MOST_SUMS)
        VECTOR_PUSH(search->l->arena, search->sums, stmt->value);
    for (int k = 0; k < stmt->list.count; k++) search_stmt(search, stmt->list.items[k]);
    search_stmt(search, stmt->body);
    search_stmt(search, stmt->other);
}

void warn_of_running_sums(Lowerer *l, const Stmt *block) {
    search_stmt(&(SumSearch){.l = l, .block = block}, block->body);
}

void warn_of_indexing(Lowerer *l, Symbol *image, bool store, Span span) {
    const OpenLoop *walk = nest_walk(l->nest, true);
    if (!walk || image->type.kind != KIND_IMAGE || image->made_at > walk->instr->id) return;
    int start = walk->instr->id;
    bool warned = image->indexed_read_at > start && image->indexed_store_at > start;
    *(store ? &image->indexed_store_at : &image->indexed_read_at) = l->b.program->value_count;
    if (!warned && image->indexed_read_at > start && image->indexed_store_at > start)
        diag_warn(
            l->diag, span,
            "this block both stores and reads '%s[x, y]', and its reads see the image as it was when the "
            "block began; use an array to read back what was stored",
            image->name);
}
