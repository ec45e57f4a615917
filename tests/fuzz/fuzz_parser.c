// libFuzzer: any text gives either an error or a whole tree within the depth limit.
#include "lang/syntax/parser.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_list(ExprList list, int depth);

static void check_expr(const Expr *expr, int depth) {
    if (!expr) return;
    if (depth > PARSE_MAX_DEPTH || expr->span.offset + expr->span.length > expr->span.source->length) abort();
    if (expr->kind == EXPR_NAME && !*expr->name) abort();
    if ((expr->kind == EXPR_BINARY || expr->kind == EXPR_ASSIGN) && (!expr->left || !expr->right)) abort();
    check_expr(expr->left, depth + 1);
    check_expr(expr->right, depth + 1);
    check_list(expr->items, depth + 1);
}

static void check_list(ExprList list, int depth) {
    for (int i = 0; i < list.count; i++) check_expr(list.items[i], depth);
}

static void check_stmt(const Stmt *stmt, int depth) {
    if (!stmt) return;
    if (depth > PARSE_MAX_DEPTH) abort();
    if (stmt->kind == STMT_BLOCK && (!stmt->body || stmt->names.count != stmt->sources.count)) abort();
    if (stmt->kind == STMT_PIPE && !stmt->stages.count) abort();
    check_expr(stmt->value, depth + 1);
    check_expr(stmt->first, depth + 1);
    check_expr(stmt->next, depth + 1);
    check_list(stmt->sources, depth + 1);
    check_list(stmt->targets, depth + 1);
    check_stmt(stmt->body, depth + 1);
    check_stmt(stmt->other, depth + 1);
    for (int i = 0; i < stmt->list.count; i++) check_stmt(stmt->list.items[i], depth + 1);
}

static void check_file(const AstFile *file, const Diagnostics *diag) {
    Text messages = {0};
    diag_render(diag, &messages);
    if ((diag->errors > 0) != (messages.length > 0)) abort();
    text_free(&messages);
    if (diag->errors) return;
    for (int i = 0; i < file->functions.count; i++) check_stmt(file->functions.items[i]->body, 1);
    for (int i = 0; i < file->statements.count; i++) check_stmt(file->statements.items[i], 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena arena = {0};
    const char *problem = NULL;
    const Source *source = source_decode(&arena, "fuzz.vp", (const char *)bytes, size, &problem);
    if (source) {
        Diagnostics diag = {.arena = &arena};
        check_file(parse_file(&arena, &diag, source), &diag);
        diag = (Diagnostics){.arena = &arena};
        check_file(parse_pixel_body(&arena, &diag, source, "UV"), &diag);
        diag = (Diagnostics){.arena = &arena};
        check_expr(parse_expression(&arena, &diag, source), 1);
    }
    arena_free(&arena);
    return 0;
}
