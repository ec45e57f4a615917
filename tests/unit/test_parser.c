// The shape of the trees that the parser makes, and its errors.
#include "lang/syntax/parser.h"
#include "tests/unit/check.h"

static Arena arena;
static Diagnostics diag;

static int release(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

static const Source *source_of(const char *text) {
    const char *problem = NULL;
    diag = (Diagnostics){.arena = &arena};
    return source_decode(&arena, "s.vp", text, strlen(text), &problem);
}

static AstFile *parse(const char *text) {
    return parse_file(&arena, &diag, source_of(text));
}

static AstFile *parse_well(const char *text) {
    AstFile *file = parse(text);
    if (diag.errors) fail_msg("%s: %s", text, diag.list.items[0].message);
    return file;
}

static const char *show(const Expr *expr);

static const char *show_list(ExprList list) {
    const char *text = "";
    for (int i = 0; i < list.count; i++)
        text = arena_format(&arena, "%s%s%s", text, i ? "," : "", show(list.items[i]));
    return text;
}

// As it would be written, with every operator in parentheses.
static const char *show(const Expr *expr) {
    if (!expr) return "";
    const char *left = show(expr->left);
    const char *right = show(expr->right);
    const char *items = show_list(expr->items);
    const char *op = expr->op ? operator_spelling(expr->op) : "";
    switch (expr->kind) {
    case EXPR_INT: return arena_format(&arena, "%lld", (long long)expr->integer);
    case EXPR_FLOAT: return arena_format(&arena, "%gf", expr->real);
    case EXPR_STRING: return arena_format(&arena, "'%s'", expr->name);
    case EXPR_COLOUR: return arena_format(&arena, "#%06x", (unsigned)expr->integer);
    case EXPR_NAME: return expr->name;
    case EXPR_UNARY: return arena_format(&arena, "(%s%s)", op, left);
    case EXPR_BINARY: return arena_format(&arena, "(%s%s%s)", left, op, right);
    case EXPR_CHOICE: return arena_format(&arena, "?(%s)", items);
    case EXPR_ASSIGN:
        return arena_format(&arena, "(%s%s=%s%s)", left, op, right, expr->postfix ? " after" : "");
    case EXPR_CALL: return arena_format(&arena, "%s(%s)", expr->name, items);
    case EXPR_NAMED: return arena_format(&arena, "%s:%s", expr->name, left);
    case EXPR_FIELD: return arena_format(&arena, "(%s).%s", left, expr->name);
    case EXPR_FIELDS: return arena_format(&arena, "%s.{%s}", left, items);
    case EXPR_METHOD: return arena_format(&arena, "%s.%s(%s)", left, expr->name, items);
    case EXPR_LAST: return arena_format(&arena, "%s@last", left);
    case EXPR_TUPLE: return arena_format(&arena, "{%s}", items);
    case EXPR_OFFSET:
    case EXPR_POINT: return arena_format(&arena, "<%s>%s", items, left);
    default: return arena_format(&arena, "%s[%s]", left, items);
    }
}

static void expressions(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a || b && c | d ^ e & f == g < h << i + j * k", "(a||(b&&(c|(d^(e&(f==(g<(h<<(i+(j*k))))))))))"},
        {"a - b - c / d % e", "((a-b)-((c/d)%e))"},
        {"a = b >>= c ? d : e ? f : g", "(a=(b>>=?(c,d,?(e,f,g))))"},
        {"-~!a++ + --b", "((-(~(!(a+=1 after))))+(b-=1))"},
        {"a < <-1,n*2+1>p.R > b", "((a<(<(-1),((n*2)+1)>p).R)>b)"},
        {"8∗<−1,0>p /∗ note ∗/\u3000+\u00A01e−1", "((8*<(-1),0>p)+0.1f)"},
        {"f(#red, <x,y>, [w,h], <0,1>p.G + 1, n = 2)", "f(#ff0000,<x,y>,[w,h],((<0,1>p).G+1),n:2)"},
        {"{x, y} = w.{x, y}", "({x,y}=w.{x,y})"},
        {"a@last[1, 2].R + img.box(1, 2, 3, 4).x", "((a@last[1,2]).R+(img.box(1,2,3,4)).x)"},
        {"{0x1F, 0b101, 07, .5, 2., 1.5f, 1E3,}", "{31,5,7,0.5f,2f,1.5f,1000f}"},
        {"{9223372036854775807, 0xFFFFFFFFFFFFFFFF}", "{9223372036854775807,-1}"},
        {"-9223372036854775808", "(--9223372036854775808)"},
        {"\"a\\t\\\"−\\\\\"", "'a\t\"−\\'"},
        {"(box) * θ + step + const + do", "((((box*θ)+step)+const)+do)"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(show(parse_expression(&arena, &diag, source_of(cases[i][0]))), cases[i][1]);
    assert_null(parse_expression(&arena, &diag, source_of("1 2")));
}

static void pipes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a > F > b;", "a>F()[]>b"},
        {"{a, b@last} > F(1)[80] | G[AUTO](n = 2) > {c, (array)d};", "a,b@last>F(1)[80]G(n:2)[AUTO]>c,d"},
        {"(stream)a > F > b;", "a>F()[]>b"},
        {"x + 1 > F > a[2];", "(x+1)>F()[]>a[2]"},
        {"{} > F > {};", ">F()[]>"},
        {"Make(3) > b; {} > Make(n) > b {}", ">Make(3)[]>b"},
        {"a > Show; a > Show > {} {}", "a>Show()[]>"},
        {"Twice(3) > Twice > b; a > Twice > b {}", "Twice(3)>Twice()[]>b"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Stmt *pipe = parse_well(cases[i][0])->statements.items[0];
        assert_int_equal(pipe->kind, STMT_PIPE);
        const char *text = arena_format(&arena, "%s>", show_list(pipe->sources));
        for (const PipeStage *s = pipe->stages.items; s < pipe->stages.items + pipe->stages.count; s++)
            text = arena_format(&arena, "%s%s(%s)[%s]", text, s->name, show_list(s->arguments),
                                show(s->placement));
        assert_string_equal(arena_format(&arena, "%s>%s", text, show_list(pipe->targets)), cases[i][1]);
    }
}

static void statements_are_told_apart(void **state) {
    (void)state;
    static const struct {
        const char *text;
        StmtKind kind;
    } cases[] = {
        {"a > b;", STMT_EXPR},
        {"a > b ? f(1) : f(2);", STMT_EXPR},
        {"{a, b} = {b, a};", STMT_EXPR},
        {"{a = 1;}", STMT_GROUP},
        {"v@last;", STMT_EXPR},
        {"v@w@last {}", STMT_BLOCK},
        {"(p, q)@(a, b) {}", STMT_BLOCK},
        {"((pixel)p, q)@(a, b) {}", STMT_BLOCK},
        {"p@a p = 0;", STMT_BLOCK},
        {"(array)k = {{1, 2}, {3, 4}};", STMT_DECLARE},
        {"for (;;) break;", STMT_LOOP},
        {"import = 1;", STMT_EXPR},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(parse_well(cases[i].text)->statements.items[0]->kind, cases[i].kind);
    const Stmt *block = parse_well("(box)[8, 4]w@img step [2, 3] {}")->statements.items[0];
    assert_int_equal(block->names.items[0].annotation, ANNOTATION_BOX);
    assert_string_equal(show_list(block->names.items[0].size), "8,4");
    assert_string_equal(show_list(block->step), "2,3");
    const Stmt *outer = parse_well("if (a) if (b) c; else d;")->statements.items[0];
    assert_true(!outer->other && outer->body->other);
}

static void the_top_level(void **state) {
    (void)state;
    const AstFile *file =
        parse_well("#!/usr/bin/env vpi\nimport std; import \"a.vp\";\nconst n = 1, m = 2; // no\n"
                   "// Mixes\n// two.\n{(image)a, b} > Mix(t = 0.5, u) > c {}\n"
                   "/* far */\n\nmain > (stream)out {}\n/**\n * Last.\n */\nF(x) {}");
    assert_true(file->imports.count == 2 && !file->imports.items[0].is_path &&
                file->imports.items[1].is_path);
    assert_true(file->constants.count == 2 && file->functions.count == 3 && file->statements.count == 0);
    const Function *mix = file->functions.items[0];
    assert_true(mix->inputs.count == 2 && mix->inputs.items[0].annotation == ANNOTATION_IMAGE &&
                mix->outputs.count == 1);
    assert_true(mix->parameters.items[0].value->real == 0.5F && !mix->parameters.items[1].value);
    assert_string_equal(mix->doc, "Mixes\ntwo.");
    const Function *entry = file->functions.items[1];
    assert_true(!entry->doc && entry->inputs.count == 0 &&
                entry->outputs.items[0].annotation == ANNOTATION_STREAM);
    assert_string_equal(file->functions.items[2]->doc, "Last.");
}

static void a_pixel_body(void **state) {
    (void)state;
    const AstFile *file = parse_pixel_body(&arena, &diag, source_of("x = 1; p = 255 - p // negative"), NULL);
    assert_int_equal(diag.errors, 0);
    const Stmt *block = file->functions.items[0]->body->list.items[0];
    assert_string_equal(show_list(block->sources), "img");
    assert_string_equal(show(block->body->list.items[1]->value), "(p=(255-p))");
}

// Each fault gets one error, and the parser then finds the next.
static void errors(void **state) {
    (void)state;
    static const struct {
        const char *text, *words;
        uint32_t offset;
    } cases[] = {
        {"x = (int)y;", "'int(x)'", 5},
        {"x = (float)(y);", "'float(x)'", 5},
        {"x = 1\n", "';'", 5},
        {"x = 2 ** 3;", "pow", 7},
        {"x = 010;", "octal", 4},
        {"x = 9223372036854775808;", "64 bits", 4},
        {"x = 0x10000000000000000;", "64 bits", 4},
        {"x = 1e39;", "too large", 4},
        {"x = 3px;", "'px'", 4},
        {"x = #rde;", "'#red'", 4},
        {"x = 1 ＋ 2;", "did you mean '+'", 6},
        {"x = \"\\q\";", "escape", 5},
        {"print(\"a);\n", "closing", 6},
        {"1 = x;", "assigned", 2},
        {"a = 1, b = 2;", "comma", 5},
        {"x = v@first;", "'last'", 6},
        {"for (int i = 0; i < 3; i++) { x = 1; }", "declaration", 5},
        {"(imag)a[1, 1];", "'image'", 1},
        {"(p, q)@a { x = 1; }", "range", 6},
        {"a > F > G > b;", "'|'", 10},
        {"a > b { x = 1; }", "which name", 0},
        {"if (x) { a > F > b { x = 1; } }", "top level", 9},
        {"if (x +) y = 1; else y = 2;", "an expression", 7},
        {"else x = 1;", "'if'", 0},
        {"do { x = 1; }", "'do'", 0},
        {"{a, b c} = {1, 2};", "'}'", 6},
        {"x = <a < b, 0>p;", "parentheses", 7},
        {"}", "closes nothing", 0},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        parse(arena_format(&arena, "%s z = ;", cases[i].text));
        const Diagnostic *first = &diag.list.items[0];
        if (diag.errors != 2 || first->span.offset != cases[i].offset ||
            !strstr(first->message, cases[i].words))
            fail_msg("%s: %d errors; at %u: %s", cases[i].text, diag.errors, first->span.offset,
                     first->message);
    }
}

static void text_that_ends_early(void **state) {
    (void)state;
    static const char *const open[] = {
        "x = (1 +", "p@img {", "a > F > b { if (x) {", "/* x", "x = /*", "a > F |", "p@img", "if (x)"};
    static const char *const closed[] = {"", "x = 1", "x = 1;", "x = ; p@img {", "x = )", "x = \"a", "}"};
    for (int i = 0; i < COUNT_OF(open) + COUNT_OF(closed); i++) {
        const char *text = i < COUNT_OF(open) ? open[i] : closed[i - COUNT_OF(open)];
        bool unfinished = false;
        parse_entry(&arena, &diag, source_of(text), NULL, &unfinished);
        if (unfinished != (i < COUNT_OF(open))) fail_msg("%s", text);
    }
}

static void parse_nest(const char *const parts[3], int depth) {
    Text text = {0};
    for (int i = 0; i < depth; i++) text_add(&text, parts[0]);
    text_add(&text, parts[1]);
    for (int i = 0; i < depth; i++) text_add(&text, parts[2]);
    text_add(&text, ";");
    parse(text_string(&text));
    text_free(&text);
}

static void the_depth_limit(void **state) {
    (void)state;
    static const char *const nests[][3] = {
        {"(", "1", ")"},         {"{", "", "}"},    {"- ", "1", ""},   {"", "1", "+1"},
        {"x=", "1", ""},         {"f(", "1", ")"},  {"", "a", ".b"},   {"a?1:", "1", ""},
        {"if(a);else ", "", ""}, {"p@a ", "x", ""}, {"< ", "1", ">p"}, {"a[", "1", "]"},
    };
    for (int i = 0; i < COUNT_OF(nests); i++) {
        const char *const *parts = nests[i];
        parse_nest(parts, PARSE_MAX_DEPTH - 2);
        if (diag.errors) fail_msg("%s%s: %s", parts[0], parts[2], diag.list.items[0].message);
        for (int depth = PARSE_MAX_DEPTH + 1; depth < 100 * PARSE_MAX_DEPTH; depth *= 50) {
            parse_nest(parts, depth);
            assert_int_equal(diag.errors, 1);
            assert_non_null(strstr(diag.list.items[0].message, "1000 levels"));
        }
    }
}

static void the_depth_limit_in_the_methods_of_offsets(void **state) {
    (void)state;
    Text text = {0};
    text_add(&text, "f(");
    for (int i = 0; i < 500000; i++) text_add(&text, "<1>a.m(");
    parse(text_string(&text));
    text_free(&text);
    assert_true(diag.errors > 0);
    assert_non_null(strstr(diag.list.items[0].message, "1000 levels"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(expressions, release),
        cmocka_unit_test_teardown(pipes, release),
        cmocka_unit_test_teardown(statements_are_told_apart, release),
        cmocka_unit_test_teardown(the_top_level, release),
        cmocka_unit_test_teardown(a_pixel_body, release),
        cmocka_unit_test_teardown(errors, release),
        cmocka_unit_test_teardown(text_that_ends_early, release),
        cmocka_unit_test_teardown(the_depth_limit, release),
        cmocka_unit_test_teardown(the_depth_limit_in_the_methods_of_offsets, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
