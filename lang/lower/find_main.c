// Finds `main`, or makes one of the top-level statements.
#include "lang/lower/properties.h"
#include "lang/lower/values/channels.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Namespace *space;
    Function *entry;
    Table known; // names that have a value by now
    bool in_parameter;
} InputSearch;

static void know(InputSearch *search, const Expr *target) {
    if (target->kind == EXPR_NAME) table_put(search->arena, &search->known, target->name, search);
    for (int k = 0; target->kind == EXPR_TUPLE && k < target->items.count; k++)
        know(search, target->items.items[k]);
}

// Only a name that is used as an image, an array or a stream is an input; in arithmetic it is a slip.
static void use_as_whole(InputSearch *search, const Expr *expr, Annotation annotation) {
    const Namespace *home = NULL;
    if (expr->kind != EXPR_NAME || table_get(&search->known, expr->name) ||
        strcmp(expr->name, "FRAME") == 0 || strcmp(expr->name, "TIME") == 0)
        return;
    if (search->in_parameter && (strcmp(expr->name, "endless") == 0 || strcmp(expr->name, "MOUSE") == 0))
        return;
    // An input may be called `full` or `linear`.
    if (namespace_constant(search->space, expr->name, &home) &&
        (search->in_parameter || !home->built_in || !property_names(expr->name)))
        return;
    know(search, expr);
    bool file = annotation == ANNOTATION_STREAM || annotation == ANNOTATION_ARRAY;
    VECTOR_PUSH(search->arena, search->entry->inputs,
                ((Binding){.name = expr->name,
                           .span = expr->span,
                           .annotation = file ? annotation : ANNOTATION_IMAGE}));
}

static Annotation input_annotation(const InputSearch *search, const char *callee, int index) {
    const Namespace *home = NULL;
    const Function *function = namespace_function(search->space, callee, &home);
    return function && index < function->inputs.count ? function->inputs.items[index].annotation
                                                      : ANNOTATION_NONE;
}

// Any other use of the name as a whole still makes it an input.
static bool is_part_of_mouse(const Expr *expr) {
    return expr->left->kind == EXPR_NAME && strcmp(expr->left->name, "MOUSE") == 0 &&
           (expr->kind == EXPR_FIELD ? expr->name && !expr->name[strspn(expr->name, "xyzw")]
                                     : expr->kind == EXPR_INDEX && expr->items.count == 1);
}

static void search_expr(InputSearch *search, const Expr *expr) {
    if (!expr) return;
    const Namespace *home = NULL;
    bool field = expr->kind == EXPR_FIELD || expr->kind == EXPR_FIELDS;
    if ((field && !(expr->name && channel_exists(expr->name))) || expr->kind == EXPR_METHOD ||
        expr->kind == EXPR_INDEX) {
        bool array =
            expr->kind == EXPR_INDEX ? expr->items.count != 2 : !field && strcmp(expr->name, "size") == 0;
        if (!is_part_of_mouse(expr))
            use_as_whole(search, expr->left, array ? ANNOTATION_ARRAY : ANNOTATION_IMAGE);
    }
    search_expr(search, expr->left);
    for (int k = 0; k < expr->items.count && !field; k++) {
        bool call = expr->kind == EXPR_CALL;
        const Function *callee = call ? namespace_function(search->space, expr->name, &home) : NULL;
        search->in_parameter = callee && k >= callee->inputs.count;
        if (callee || (call && !k && strcmp(expr->name, "sample") == 0))
            use_as_whole(search, expr->items.items[k], input_annotation(search, expr->name, k));
        search->in_parameter = false;
        search_expr(search, expr->items.items[k]);
    }
    search_expr(search, expr->right);
    if (expr->kind == EXPR_ASSIGN) know(search, expr->left);
}

static void search_list(InputSearch *search, const ExprList *list) {
    for (int k = 0; k < list->count; k++) search_expr(search, list->items[k]);
}

static Annotation source_annotation(const InputSearch *search, const Stmt *stmt, int k) {
    const Expr *source = stmt->sources.items[k];
    for (int n = 0; n < stmt->annotated_sources.count && source->kind == EXPR_NAME; n++)
        if (strcmp(stmt->annotated_sources.items[n].name, source->name) == 0)
            return stmt->annotated_sources.items[n].annotation;
    // Stages over images take a stream too, so one later stage decides for all.
    for (int n = 1; stmt->kind == STMT_PIPE && n < stmt->stages.count; n++)
        if (input_annotation(search, stmt->stages.items[n].name, 0) == ANNOTATION_STREAM &&
            input_annotation(search, stmt->stages.items[0].name, k) != ANNOTATION_ARRAY)
            return ANNOTATION_STREAM;
    if (stmt->kind == STMT_PIPE) return input_annotation(search, stmt->stages.items[0].name, k);
    Annotation unit = k < stmt->names.count ? stmt->names.items[k].annotation : ANNOTATION_NONE;
    return unit == ANNOTATION_IMAGE  ? ANNOTATION_STREAM
           : unit == ANNOTATION_CELL ? ANNOTATION_ARRAY
                                     : ANNOTATION_IMAGE;
}

static ColourModel source_model(const InputSearch *search, const Stmt *stmt, int k) {
    const Namespace *home = NULL;
    for (int n = 0; n < stmt->annotated_sources.count; n++)
        if (strcmp(stmt->annotated_sources.items[n].name, stmt->sources.items[k]->name) == 0)
            return stmt->annotated_sources.items[n].model == MODEL_YUV ? MODEL_YUV : MODEL_RGB;
    const Function *first =
        stmt->kind == STMT_PIPE ? namespace_function(search->space, stmt->stages.items[0].name, &home) : NULL;
    const BindingList *takers = first ? &first->inputs : &stmt->names;
    return k < takers->count && takers->items[k].model == MODEL_YUV ? MODEL_YUV : MODEL_RGB;
}

static void search_stmt(InputSearch *search, const Stmt *stmt) {
    if (!stmt) return;
    for (int k = 0; k < stmt->names.count; k++) {
        const Binding *binding = &stmt->names.items[k];
        if (binding->size.count == 1 && binding->annotation != ANNOTATION_ARRAY)
            use_as_whole(search, binding->size.items[0], ANNOTATION_IMAGE);
        search_list(search, &binding->size);
        search_expr(search, binding->value);
    }
    for (int k = 0; k < stmt->sources.count; k++) {
        int before = search->entry->inputs.count;
        use_as_whole(search, stmt->sources.items[k], source_annotation(search, stmt, k));
        if (search->entry->inputs.count > before)
            search->entry->inputs.items[before].model = source_model(search, stmt, k);
        search_expr(search, stmt->sources.items[k]);
    }
    for (int k = 0; k < stmt->stages.count; k++) search_list(search, &stmt->stages.items[k].arguments);
    for (int k = 0; k < stmt->names.count; k++)
        table_put(search->arena, &search->known, stmt->names.items[k].name, search);
    for (int k = 0; k < stmt->targets.count; k++) know(search, stmt->targets.items[k]);
    search_expr(search, stmt->first);
    search_expr(search, stmt->value);
    for (int k = 0; k < stmt->list.count; k++) search_stmt(search, stmt->list.items[k]);
    search_stmt(search, stmt->body);
    search_stmt(search, stmt->other);
    search_expr(search, stmt->next);
}

const Function *lower_find_main(Arena *arena, Diagnostics *diag, const Namespace *space) {
    const StmtList *statements = space->statements;
    const Function *written = table_get(&space->functions, "main");
    if (written && statements->count)
        diag_error(diag, statements->items[0]->span,
                   "this script has a 'main', so statements belong inside functions");
    if (written || !statements->count) return written;
    Function *entry = ARENA_NEW(arena, Function);
    *entry = (Function){.name = "main", .span = statements->items[0]->span, .body = ARENA_NEW(arena, Stmt)};
    *entry->body = (Stmt){.kind = STMT_GROUP, .span = entry->span, .list = *statements};
    InputSearch search = {.arena = arena, .space = space, .entry = entry};
    search_stmt(&search, entry->body);
    for (int k = statements->count - 1; k >= 0 && !entry->outputs.count; k--)
        for (int n = 0; n < statements->items[k]->targets.count; n++) {
            const Expr *target = statements->items[k]->targets.items[n];
            if (target->kind == EXPR_NAME)
                VECTOR_PUSH(arena, entry->outputs, ((Binding){.name = target->name, .span = target->span}));
        }
    return entry;
}
