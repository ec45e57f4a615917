// The grammar of a file's top level, and the parser's entry points.
#include "lang/syntax/parser.h"

#include "lang/syntax/grammar.h"

static Binding unsized_binding(Parser *p, const char *what) {
    Binding binding = grammar_binding(p, what);
    if (binding.size.count)
        cursor_fail(p, binding.size.items[0]->span,
                    "a size belongs in the function's body, as in '(image)out[w, h];'");
    return binding;
}

// bindings = binding | "{" (binding ("," binding)*)? "}"
static BindingList bindings(Parser *p, const char *what) {
    BindingList list = {0};
    const Token *opener = cursor_peek(p);
    bool several = cursor_accept(p, TOKEN_OPEN_BRACE);
    if (several && cursor_accept(p, TOKEN_CLOSE_BRACE)) return list;
    do {
        Binding binding = unsized_binding(p, what);
        VECTOR_PUSH(p->arena, list, binding);
    } while (several && cursor_accept(p, TOKEN_COMMA));
    if (several) cursor_expect_closer(p, opener);
    return list;
}

// range = "in" "[" expression "," expression "]"
static void range(Parser *p, Binding *binding) {
    cursor_take(p);
    const Token *opener = cursor_peek(p);
    if (!cursor_accept(p, TOKEN_OPEN_BRACKET)) cursor_expected(p, "a range, as in 'in [0, 1]'");
    binding->range[0] = grammar_expression(p);
    cursor_expect(p, TOKEN_COMMA);
    binding->range[1] = grammar_expression(p);
    cursor_expect_closer(p, opener);
}

// parameters = "(" (parameter ("," parameter)* ","?)? ")"
// parameter = binding ("=" expression)? range?
static BindingList parameters(Parser *p) {
    BindingList list = {0};
    const Token *opener = cursor_take(p);
    while (!cursor_is(p, p->at, TOKEN_CLOSE_PAREN)) {
        Binding binding = unsized_binding(p, "a parameter's name");
        if (cursor_is_equals(p, p->at)) {
            cursor_take(p);
            binding.value = grammar_expression(p);
        }
        if (cursor_is_word(p, p->at, "in")) range(p, &binding);
        VECTOR_PUSH(p->arena, list, binding);
        if (!cursor_accept(p, TOKEN_COMMA)) break;
    }
    cursor_expect_closer(p, opener);
    return list;
}

// In `a > b { ... }` either name could be the function's.
static void refuse_ambiguous(Parser *p) {
    if (!cursor_is(p, p->at, TOKEN_NAME) || !cursor_is(p, p->at + 2, TOKEN_NAME) ||
        !cursor_is_operator(p, p->at + 1, OPERATOR_GT) || !cursor_is(p, p->at + 3, TOKEN_OPEN_BRACE))
        return;
    if (cursor_is_word(p, p->at, "main") || cursor_is_word(p, p->at + 2, "main")) return;
    const char *first = cursor_peek(p)->text;
    const char *second = cursor_token(p, p->at + 2)->text;
    diag_error(
        p->diag, cursor_span(p, cursor_peek(p)),
        "which name is the function's? Write '%s > %s > {}' for no output, or '{} > %s > %s' for no input",
        first, second, first, second);
}

// function = (bindings ">")? NAME parameters? (">" bindings)? group
static Function *function(Parser *p, int name_index) {
    Function *function = ARENA_NEW(p->arena, Function);
    const Token *before = p->at ? cursor_token(p, p->at - 1) : NULL;
    function->doc = lexer_comment_above(p->arena, p->source, before ? before->offset + before->length : 0,
                                        cursor_peek(p)->offset);
    refuse_ambiguous(p);
    if (name_index > p->at) {
        function->inputs = bindings(p, "an input's name");
        cursor_expect_operator(p, OPERATOR_GT);
    }
    function->span = cursor_span(p, cursor_peek(p));
    function->name = cursor_expect_name(p, "a function's name");
    if (cursor_is(p, p->at, TOKEN_OPEN_PAREN)) function->parameters = parameters(p);
    if (cursor_accept_operator(p, OPERATOR_GT)) function->outputs = bindings(p, "an output's name");
    if (!cursor_is(p, p->at, TOKEN_OPEN_BRACE)) cursor_expected(p, "the function's '{'");
    p->statement_depth = ++p->depth;
    function->body = grammar_group(p);
    p->statement_depth = --p->depth;
    return function;
}

// The item began at the token `start`, and has just ended.
static void add_item(Parser *p, AstFile *file, ItemKind kind, int count, int start) {
    if (p->lost || p->at <= start) return;
    const Token *first = cursor_token(p, start), *last = cursor_token(p, p->at - 1);
    Span text = {p->source, first->offset, last->offset + last->length - first->offset};
    VECTOR_PUSH(p->arena, file->items, ((Declaration){kind, count - 1, text}));
}

// import = "import" (STRING | NAME) ";"
static void import(Parser *p, AstFile *file) {
    cursor_take(p);
    const Token *token = cursor_take(p);
    Import entry = {token->text, token->kind == TOKEN_STRING, cursor_span(p, token)};
    VECTOR_PUSH(p->arena, file->imports, entry);
    if (cursor_is(p, p->at, TOKEN_DOT)) cursor_fail(p, entry.span, "a file's name goes in double quotes");
    cursor_expect_semicolon(p);
}

// constants = "const" binding "=" expression ("," binding "=" expression)* ";"
static void constants(Parser *p, AstFile *file) {
    cursor_take(p);
    do {
        int start = p->at;
        Binding binding = grammar_binding(p, "a constant's name");
        if (!cursor_is_equals(p, p->at)) cursor_expected(p, "'=' and the constant's value");
        cursor_take(p);
        binding.value = grammar_expression(p);
        VECTOR_PUSH(p->arena, file->constants, binding);
        add_item(p, file, ITEM_CONSTANT, file->constants.count, start);
    } while (cursor_accept(p, TOKEN_COMMA));
    cursor_expect_semicolon(p);
}

// item = import | constants | function | statement
static void item(Parser *p, AstFile *file) {
    int start = p->at;
    int name_index = grammar_function_at(p, start);
    bool before_name = cursor_is(p, start + 1, TOKEN_NAME);
    if (cursor_is_word(p, start, "import") && (before_name || cursor_is(p, start + 1, TOKEN_STRING))) {
        import(p, file);
        add_item(p, file, ITEM_IMPORT, file->imports.count, start);
    } else if (cursor_is_word(p, start, "const") && (before_name || grammar_annotation_at(p, start + 1))) {
        constants(p, file);
    } else if (name_index >= 0) {
        Function *defined = function(p, name_index);
        VECTOR_PUSH(p->arena, file->functions, defined);
        add_item(p, file, ITEM_FUNCTION, file->functions.count, start);
    } else if (cursor_is(p, start, TOKEN_CLOSE_BRACE)) {
        diag_error(p->diag, cursor_span(p, cursor_take(p)), "this '}' closes nothing");
    } else if (!cursor_accept(p, TOKEN_SEMICOLON)) {
        Stmt *stmt = grammar_statement(p);
        VECTOR_PUSH(p->arena, file->statements, stmt);
        add_item(p, file, ITEM_STATEMENT, file->statements.count, start);
    }
    cursor_recover(p, start);
}

// Functions may be defined after the pipes that are known by their names.
static void find_functions(Parser *p) {
    for (int at = 0; !cursor_is(p, at, TOKEN_END);) {
        bool starts_item =
            at == 0 || cursor_is(p, at - 1, TOKEN_SEMICOLON) || cursor_is(p, at - 1, TOKEN_CLOSE_BRACE);
        int index = starts_item ? grammar_function_at(p, at) : -1;
        if (index >= 0)
            table_put(p->arena, &p->functions, cursor_token(p, index)->text, &p->tokens.list.items[index]);
        int past = cursor_past(p, at, TOKEN_OPEN_BRACE);
        at = past > at ? past : at + 1;
    }
}

// file = item*
static AstFile *items(Parser *p) {
    AstFile *file = ARENA_NEW(p->arena, AstFile);
    file->source = p->source;
    find_functions(p);
    while (!cursor_is(p, p->at, TOKEN_END)) item(p, file);
    return file;
}

AstFile *parse_file(Arena *arena, Diagnostics *diag, const Source *source) {
    Parser p = cursor_open(arena, diag, source);
    return items(&p);
}

AstFile *parse_entry(Arena *arena, Diagnostics *diag, const Source *source, const Table *functions,
                     bool *unfinished) {
    Parser p = cursor_open(arena, diag, source);
    p.others = functions;
    p.last_semicolon_optional = true;
    AstFile *file = items(&p);
    if (unfinished) *unfinished = p.ended_early && diag->errors - p.earlier_errors == 1;
    return file;
}

static Stmt *wrapper(Parser *p, StmtKind kind) {
    Stmt *stmt = grammar_node(p, kind);
    stmt->span = (Span){p->source, 0, 0};
    return stmt;
}

// The blocks share a body, so each is a function: their variables and their history are then their own.
static void walk_plane(Parser *p, AstFile *file, Function *entry, const Stmt *model, char letter) {
    Stmt *block = ARENA_NEW(p->arena, Stmt), *call = wrapper(p, STMT_PIPE);
    Expr *image = model->sources.items[0], *plane = grammar_leaf(p, EXPR_FIELD, model->span);
    plane->left = image, plane->name = arena_format(p->arena, "%c", letter);
    *block = *model;
    block->sources = (ExprList){0};
    VECTOR_PUSH(p->arena, block->sources, plane);
    Function *function = ARENA_NEW(p->arena, Function);
    *function = *entry;
    function->name = arena_format(p->arena, "plane %c", letter), function->body = wrapper(p, STMT_GROUP);
    VECTOR_PUSH(p->arena, function->body->list, block);
    VECTOR_PUSH(p->arena, file->functions, function);
    VECTOR_PUSH(p->arena, call->sources, image);
    VECTOR_PUSH(p->arena, call->stages, ((PipeStage){.name = function->name, .span = model->span}));
    VECTOR_PUSH(p->arena, call->targets, image);
    VECTOR_PUSH(p->arena, entry->body->list, call);
}

AstFile *parse_pixel_body(Arena *arena, Diagnostics *diag, const Source *source, const char *planes) {
    Parser p = cursor_open(arena, diag, source);
    p.last_semicolon_optional = true;
    p.depth = p.statement_depth = 3; // main's body, the block, and the block's body
    AstFile *file = items(&p);

    Stmt *block = wrapper(&p, STMT_BLOCK);
    Binding unit = {.name = "p", .span = block->span};
    Binding image = {.name = "img", .span = block->span};
    if (planes) image.annotation = ANNOTATION_IMAGE, image.model = MODEL_YUV;
    Expr *range = grammar_leaf(&p, EXPR_NAME, block->span);
    range->name = image.name;
    VECTOR_PUSH(arena, block->names, unit);
    VECTOR_PUSH(arena, block->sources, range);
    block->body = wrapper(&p, STMT_GROUP);
    block->body->list = file->statements;
    file->statements = (StmtList){0};

    Function *entry = ARENA_NEW(arena, Function);
    *entry = (Function){.name = "main", .span = block->span, .body = wrapper(&p, STMT_GROUP)};
    VECTOR_PUSH(arena, entry->inputs, image);
    VECTOR_PUSH(arena, entry->outputs, image);
    if (!planes) VECTOR_PUSH(arena, entry->body->list, block);
    for (; planes && *planes; planes++) walk_plane(&p, file, entry, block, *planes);
    VECTOR_PUSH(arena, file->functions, entry);
    return file;
}

Expr *parse_expression(Arena *arena, Diagnostics *diag, const Source *source) {
    Parser p = cursor_open(arena, diag, source);
    Expr *expr = grammar_expression(&p);
    if (!cursor_is(&p, p.at, TOKEN_END)) cursor_expected(&p, "the end of the value");
    return diag->errors > p.earlier_errors ? NULL : expr;
}
