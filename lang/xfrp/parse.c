// Recursive descent. After an error every token reads as the end, until the next definition.
#include "lang/xfrp/xfrp.h"

#include "lang/xfrp/scan.h"

typedef struct {
    Arena *arena;
    Diagnostics *diag;
    Lexeme next;
    int depth, definitions;
    bool failed;
} XfrpParser;

static const int precedences[] = {
#define X(name, spelling, precedence) precedence,
    AST_OPERATORS(X)
#undef X
};

static Term *parse_term(XfrpParser *p, int tightness);

static Span advance(XfrpParser *p) {
    Span taken = p->next.span;
    p->next = lexeme_after(taken);
    return taken;
}

static bool at(const XfrpParser *p, const char *spelling) {
    return !p->failed && lexeme_is(&p->next, spelling);
}

static bool accept(XfrpParser *p, const char *spelling) {
    bool found = at(p, spelling);
    if (found) advance(p);
    return found;
}

static void fail(XfrpParser *p, Span span, const char *message) {
    if (!p->failed) diag_error(p->diag, span, "%s", message);
    p->failed = true;
}

static const char *text_of(const XfrpParser *p, Span span) {
    return arena_copy(p->arena, span.source->text + span.offset, span.length);
}

static void fail_expecting(XfrpParser *p, const char *wanted) {
    Span span = p->next.span;
    if (p->failed) return;
    fail(p, span,
         p->next.kind == LEXEME_BAD ? p->next.problem
         : p->next.kind == LEXEME_END
             ? arena_format(p->arena, "expected %s, but the module ends here", wanted)
             : arena_format(p->arena, "expected %s, but found '%.40s'", wanted, text_of(p, span)));
}

static void expect(XfrpParser *p, const char *spelling) {
    if (!accept(p, spelling)) fail_expecting(p, arena_format(p->arena, "'%s'", spelling));
}

static bool at_definition(const XfrpParser *p) {
    return at(p, "node") || at(p, "gnode") || at(p, "func") || at(p, "function") || at(p, "const");
}

static bool at_name(const XfrpParser *p) {
    static const char *const reserved[] = {"module", "in", "out", "use", "if", "then", "else", "self"};
    for (int k = 0; k < COUNT_OF(reserved); k++)
        if (at(p, reserved[k])) return false;
    return !p->failed && p->next.kind == LEXEME_WORD && !at_definition(p);
}

static const char *parse_name(XfrpParser *p) {
    if (at_name(p)) return text_of(p, advance(p));
    fail_expecting(p, "a name");
    return "";
}

static Term *new_term(XfrpParser *p, TermKind kind) {
    Term *term = ARENA_NEW(p->arena, Term);
    *term = (Term){.kind = kind, .span = p->next.span, .height = 1};
    return term;
}

static void fail_too_deep(XfrpParser *p, Span span) {
    fail(p, span, arena_format(p->arena, "nested too deeply: the limit is %d levels", XFRP_MAX_DEPTH));
}

static Term *beneath(XfrpParser *p, Term *parent, Term *child) {
    if (child->height >= parent->height) parent->height = child->height + 1;
    if (parent->height > XFRP_MAX_DEPTH) fail_too_deep(p, parent->span);
    return child;
}

static void add_item(XfrpParser *p, Term *parent, Term *child) {
    VECTOR_PUSH(p->arena, parent->items, beneath(p, parent, child));
}

static Term *parse_literal(XfrpParser *p) {
    Term *term = new_term(p, TERM_LITERAL);
    bool negative = accept(p, "-");
    if (p->failed || p->next.kind != LEXEME_LITERAL) {
        fail_expecting(p, "a number, True or False");
        return term;
    }
    term->type = negative && p->next.type < XFRP_INT ? XFRP_INT : p->next.type;
    term->integer = negative && p->next.integer != INT32_MIN ? -p->next.integer : p->next.integer;
    term->real = negative ? -p->next.real : p->next.real;
    if (term->integer > INT32_MAX)
        fail(p, term->span, "this number does not fit in an Int, which has 32 bits");
    advance(p);
    return term;
}

static Term *parse_enclosed(XfrpParser *p, const char *close) {
    Term *term = parse_term(p, 1);
    expect(p, close);
    return term;
}

static bool accept_last(XfrpParser *p) {
    bool found = accept(p, "@");
    if (found) expect(p, "last");
    return found;
}

// named = NAME "(" expression,* ")" | NAME last? | NAME (last index | index last?) ("(" expression ")")?
static Term *parse_named(XfrpParser *p) {
    Term *term = new_term(p, TERM_READ);
    term->name = parse_name(p);
    if (accept(p, "(")) {
        term->kind = TERM_CALL;
        for (bool more = !at(p, ")"); more; more = accept(p, ",")) add_item(p, term, parse_term(p, 1));
        expect(p, ")");
        return term;
    }
    term->last = accept_last(p);
    if (!accept(p, "[")) return term;
    term->index = beneath(p, term, parse_enclosed(p, "]"));
    term->last = term->last || accept_last(p);
    if (accept(p, "(")) term->fallback = beneath(p, term, parse_enclosed(p, ")"));
    return term;
}

// operand = named | "(" expression ")" | literal | ("-" | "!" | "~") operand | "self"
//         | "if" expression "then" expression "else" expression
static Term *parse_operand(XfrpParser *p) {
    if (at_name(p)) return parse_named(p);
    if (accept(p, "(")) return parse_enclosed(p, ")");
    if (p->next.kind == LEXEME_LITERAL || (at(p, "-") && lexeme_after(p->next.span).kind == LEXEME_LITERAL))
        return parse_literal(p);
    Term *term = new_term(p, TERM_SELF);
    term->op = accept(p, "-")   ? OPERATOR_SUB
               : accept(p, "!") ? OPERATOR_NOT
               : accept(p, "~") ? OPERATOR_BIT_NOT
                                : OPERATOR_NONE;
    if (term->op != OPERATOR_NONE) {
        term->kind = TERM_UNARY;
        add_item(p, term, parse_term(p, precedences[OPERATOR_MUL] + 1));
    } else if (accept(p, "if")) {
        term->kind = TERM_IF;
        add_item(p, term, parse_enclosed(p, "then"));
        add_item(p, term, parse_enclosed(p, "else"));
        add_item(p, term, parse_term(p, 1));
    } else if (!accept(p, "self")) {
        fail_expecting(p, "a value");
    }
    return term;
}

static Operator operator_here(const XfrpParser *p) {
    for (int op = 0; op < COUNT_OF(precedences); op++)
        if (precedences[op] && at(p, operator_spelling((Operator)op))) return (Operator)op;
    return OPERATOR_NONE;
}

// expression = operand (OPERATOR operand)*, with the operators that bind at least this tightly
static Term *parse_term(XfrpParser *p, int tightness) {
    if (p->depth >= XFRP_MAX_DEPTH) fail_too_deep(p, p->next.span);
    if (p->failed) return new_term(p, TERM_LITERAL);
    p->depth++;
    Term *left = parse_operand(p);
    for (Operator op = operator_here(p); precedences[op] >= tightness; op = operator_here(p)) {
        Term *term = new_term(p, TERM_BINARY);
        term->op = op;
        advance(p);
        add_item(p, term, left);
        add_item(p, term, parse_term(p, precedences[op] + 1));
        left = term;
    }
    p->depth--;
    return left;
}

static XfrpType parse_type(XfrpParser *p) {
    expect(p, ":");
    for (XfrpType type = XFRP_BOOL; type <= XFRP_FLOAT; type++)
        if (accept(p, xfrp_type_name(type))) return type;
    fail_expecting(p, "a type (Int, Float, Bool or Char)");
    return XFRP_INT;
}

// size = "@" expression ("with" "default" "(" literal ")")?
static void parse_size(XfrpParser *p, Definition *array) {
    if (array->size || !accept(p, "@")) return;
    array->size = parse_term(p, precedences[OPERATOR_ADD]);
    if (!accept(p, "with")) return;
    expect(p, "default");
    expect(p, "(");
    array->fallback = parse_literal(p);
    expect(p, ")");
}

// The name and the size, after what `start` already holds.
static Definition *parse_heading(XfrpParser *p, Definition start) {
    Definition *definition = ARENA_NEW(p->arena, Definition);
    *definition = start;
    definition->span = p->next.span;
    if (++p->definitions > XFRP_MAX_DEFINITIONS)
        fail(p, p->next.span,
             arena_format(p->arena, "a module may define at most %d names", XFRP_MAX_DEFINITIONS));
    definition->name = parse_name(p);
    if (xfrp_varies(definition)) parse_size(p, definition);
    return definition;
}

// typed_names = (NAME size? ":" TYPE),*
static void parse_typed_names(XfrpParser *p, DefinitionKind kind, DefinitionList *list) {
    while (at_name(p)) {
        Definition *definition = parse_heading(p, (Definition){.kind = kind});
        definition->type = parse_type(p);
        VECTOR_PUSH(p->arena, *list, definition);
        if (!accept(p, ",") && at_name(p)) fail_expecting(p, "','");
    }
}

// node = ("node" | "gnode") size? ("init" "[" literal "]")? NAME size?
static Definition *parse_node(XfrpParser *p) {
    Definition node = {.kind = DEFINES_NODE, .wants_gpu = at(p, "gnode")};
    advance(p);
    // Early modules have the size here.
    parse_size(p, &node);
    Lexeme second = lexeme_after(p->next.span);
    if (lexeme_is(&second, "[") && accept(p, "init")) {
        expect(p, "[");
        node.init = parse_literal(p);
        expect(p, "]");
    }
    return parse_heading(p, node);
}

// definition = ("const" NAME | ("func" | "function") NAME "(" typed_names ")" | node)
//              (":" TYPE)? "=" expression
static Definition *parse_definition(XfrpParser *p) {
    Definition *definition = NULL;
    if (accept(p, "const")) {
        definition = parse_heading(p, (Definition){.kind = DEFINES_CONSTANT});
    } else if (accept(p, "func") || accept(p, "function")) {
        definition = parse_heading(p, (Definition){.kind = DEFINES_FUNCTION});
        expect(p, "(");
        parse_typed_names(p, DEFINES_PARAMETER, &definition->parameters);
        expect(p, ")");
    } else {
        definition = parse_node(p);
    }
    if (at(p, ":")) definition->type = parse_type(p);
    expect(p, "=");
    definition->value = parse_term(p, 1);
    return definition;
}

// header = "module" NAME "in" typed_names "out" typed_names ("use" NAME,*)?
static void parse_header(XfrpParser *p, XfrpModule *module) {
    expect(p, "module");
    module->span = p->next.span;
    parse_name(p);
    expect(p, "in");
    parse_typed_names(p, DEFINES_INPUT, &module->inputs);
    expect(p, "out");
    parse_typed_names(p, DEFINES_OUTPUT, &module->outputs);
    for (bool more = accept(p, "use"); more && at_name(p); more = accept(p, ",")) advance(p);
}

XfrpModule *xfrp_parse(Arena *arena, Diagnostics *diag, const Source *source) {
    XfrpParser p = {.arena = arena, .diag = diag, .next = lexeme_after((Span){source, 0, 0})};
    XfrpModule *module = ARENA_NEW(arena, XfrpModule);
    module->source = source;
    parse_header(&p, module);
    do {
        if (!at_definition(&p)) fail_expecting(&p, "a definition (node, gnode, func or const)");
        p.failed = false;
        while (p.next.kind != LEXEME_END && !at_definition(&p)) advance(&p);
        if (p.next.kind == LEXEME_END) break;
        Definition *definition = parse_definition(&p);
        VECTOR_PUSH(arena, module->definitions, definition);
    } while (p.next.kind != LEXEME_END && p.definitions <= XFRP_MAX_DEFINITIONS);
    return module;
}
