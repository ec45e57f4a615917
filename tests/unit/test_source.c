// Decoding scripts, and showing places in them.
#include "lang/base/encoding.h"
#include "lang/syntax/colours.h"
#include "lang/syntax/diagnostics.h"
#include "tests/unit/check.h"

static Arena arena;
static Text shown;

static int release(void **state) {
    (void)state;
    arena_free(&arena);
    text_free(&shown);
    return 0;
}

static const char *decoded(const char *bytes, size_t size) {
    const char *problem = NULL;
    const Source *source = source_decode(&arena, "s.vp", bytes, size, &problem);
    return source ? source->text : problem;
}
#define DECODED(literal) decoded(literal, sizeof(literal) - 1)

static Span span_of(const char *text, uint32_t offset, uint32_t length) {
    const char *problem = NULL;
    return (Span){source_decode(&arena, "s.vp", text, strlen(text), &problem), offset, length};
}

static const char *rendered(const Diagnostics *diag) {
    text_clear(&shown);
    diag_render(diag, &shown);
    return text_string(&shown);
}

static void line_ends_and_marks(void **state) {
    (void)state;
    assert_string_equal(DECODED(""), "");
    assert_string_equal(DECODED("a\r\nb\rc\n\r\r\nd"), "a\nb\nc\n\n\nd");
    assert_string_equal(DECODED("\xEF\xBB\xBFx\x1A"), "x");
}

static void wide_encodings(void **state) {
    (void)state;
    assert_string_equal(DECODED("\xFF\xFEx\0\r\0\n\0\x12\x22"), "x\n−");
    assert_string_equal(DECODED("\xFE\xFF\0x\xD8\x3D\xDE\x00"), "x\U0001F600");
    assert_string_equal(DECODED("x\0=\0\0\x30y\0"), "x=\u3000y");
    assert_string_equal(DECODED("\0x\0=\x30\0\0y"), "x=\u3000y");
    assert_string_equal(DECODED("\xFF\xFE\0\0x\0\0\0"), "x");
    assert_string_equal(DECODED("\xFF\xFE\x3D\xD8x\0y"), "\uFFFDx\uFFFD");
}

static void legacy_encodings(void **state) {
    (void)state;
    assert_string_equal(DECODED("caf\xE9 \x80\xA0"), "café €\u00A0");
    assert_string_equal(DECODED("x\x81\x40y"), "x\u3000y");
    assert_string_equal(DECODED("/*\x1B$B$*/!\x1B(B*/"), "/*\uFFFD*/");
    assert_string_equal(DECODED("\xC0\xAF\xE2\n"), "À¯â\n");
}

static void pieces_may_end_anywhere(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
    } texts[] = {{"\xEF\xBB\xBF\xF0\x9F\x98\x80\r\n\xE9", 10},
                 {"\xFF\xFE\x3D\xD8\x00\xDE\r\0\n\0\xE9\0", 12}};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        TextDecoder decoder = {0};
        char held[8], text[64] = "";
        for (size_t at = 0, size = 0, length = 0; at < texts[k].size; at++) {
            held[size++] = texts[k].bytes[at];
            length += (size_t)text_decoder_run(&decoder, held, &size, at + 1 == texts[k].size, text + length);
            text[length] = '\0';
        }
        assert_string_equal(text, "\U0001F600\né");
    }
}

static void what_is_no_script_is_refused(void **state) {
    (void)state;
    assert_non_null(strstr(DECODED("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"), "binary"));
    char *spaces = memset(arena_alloc(&arena, SOURCE_MAX_BYTES + 1, 1), ' ', SOURCE_MAX_BYTES + 1);
    assert_int_equal(strlen(decoded(spaces, SOURCE_MAX_BYTES)), SOURCE_MAX_BYTES);
    assert_non_null(strstr(decoded(spaces, SOURCE_MAX_BYTES + 1), "4 MiB"));
    const char *problem = NULL;
    assert_null(source_read(&arena, "no such file.vp", &problem));
    assert_string_equal(problem, "No such file or directory");
    assert_null(source_read(&arena, ".", &problem));
    assert_string_equal(problem, "Is a directory");
}

static void the_caret_follows_tabs_and_wide_characters(void **state) {
    (void)state;
    diag_render_one(SEVERITY_ERROR, span_of("a\n\t幅 − xyz;\nb", 11, 3), "bad", &shown);
    assert_string_equal(text_string(&shown), "s.vp:2:6: error: bad\n    \t幅 − xyz;\n    \t     ^~~\n");
}

static void a_long_line_is_cut(void **state) {
    (void)state;
    diag_render_one(SEVERITY_ERROR, span_of(arena_format(&arena, "%5000s%5000s", "x", "y"), 4999, 1), "bad",
                    &shown);
    assert_string_equal(
        text_string(&shown),
        arena_format(&arena, "s.vp:1:5000: error: bad\n ...%101s%102s\n%105s\n", "x", "...", "^"));
}

static void messages_are_sorted_and_keep_their_notes(void **state) {
    (void)state;
    Diagnostics diag = {.arena = &arena};
    Span first = span_of("a\nb", 0, 1);
    Span second = {first.source, 2, 1};
    for (int i = 0; i < 2; i++) {
        diag_error(&diag, second, "late");
        diag_note(&diag, (Span){0}, "why");
    }
    diag_warn(&diag, first, "early");
    Diagnostics checkpoint = diag;
    diag_error(&diag, first, "forgotten");
    diag = checkpoint;
    assert_string_equal(rendered(&diag), "s.vp:1:1: warning: early\n    a\n    ^\n"
                                         "s.vp:2:1: error: late\n    b\n    ^\nvpi: note: why\n");
}

static void warnings_do_not_crowd_out_errors(void **state) {
    (void)state;
    Diagnostics diag = {.arena = &arena};
    for (int i = 0; i < 100; i++) diag_warn(&diag, (Span){0}, "w%d", i);
    for (int i = 0; i < DIAG_MAX_MESSAGES; i++) diag_error(&diag, (Span){0}, "e%d", i);
    assert_non_null(strstr(rendered(&diag), "e19\n"));
    assert_null(strstr(rendered(&diag), "too many"));
    diag_error(&diag, (Span){0}, "e20");
    assert_null(strstr(rendered(&diag), "e20"));
    assert_non_null(strstr(rendered(&diag), "too many"));
}

static const char *suggested(const char *wanted) {
    static const char *const names[] = {"x", "R", "width", "widths", "threshold"};
    Suggestion suggestion = {.wanted = wanted};
    for (int i = 0; i < COUNT_OF(names); i++) suggestion_offer(&suggestion, names[i]);
    return suggestion_phrase(&arena, &suggestion);
}

static void suggestions_are_close(void **state) {
    (void)state;
    assert_string_equal(suggested("widht"), "; did you mean 'width'?");
    assert_string_equal(suggested("treshhold"), "; did you mean 'threshold'?");
    assert_string_equal(suggested("r"), "; did you mean 'R'?");
    assert_string_equal(suggested("y"), "");
    assert_string_equal(suggested("depths"), "");
}

static bool offered(const char *wanted, const char *candidate) {
    Suggestion suggestion = {.wanted = wanted};
    suggestion_offer(&suggestion, candidate);
    return suggestion.best;
}

static void suggestions_could_mean_the_same(void **state) {
    (void)state;
    static const char *const typos[][2] = {
        {"imh", "img"},   {"igm", "img"},  {"im", "img"},      {"imgg", "img"},     {"sim", "sin"},
        {"Blut", "Blur"}, {"sqr", "sqrt"}, {"fabs", "abs"},    {"color", "colour"}, {"grey2", "grey"},
        {"cis", "cos"},   {"ve3", "vec3"}, {"Asinh", "asinh"}, {"Sobol", "Sobel"}};
    static const char *const others[][2] = {{"col", "cos"},         {"x", "y"},
                                            {"dx", "dy"},           {"sum", "sub"},
                                            {"mid", "min"},         {"left", "lift"},
                                            {"in", "sin"},          {"img2", "img3"},
                                            {"vec5", "vec4"},       {"log1p", "log10"},
                                            {"speed_x", "speed_y"}, {"FlipZ", "FlipX"},
                                            {"row_min", "row_max"}, {"maximum", "minimum"},
                                            {"asinh", "asin"},      {"cot", "dot"}};
    for (int k = 0; k < COUNT_OF(typos); k++)
        if (!offered(typos[k][0], typos[k][1]))
            fail_msg("%s is not offered for %s", typos[k][1], typos[k][0]);
    for (int k = 0; k < COUNT_OF(others); k++)
        if (offered(others[k][0], others[k][1])) fail_msg("%s is offered for %s", others[k][1], others[k][0]);
}

static void colours(void **state) {
    (void)state;
    assert_int_equal(colour_value("Tomato"), 0xFF6347);
    assert_int_equal(colour_value("F80"), 0xFF8800);
    assert_int_equal(colour_value("d2691e"), 0xD2691E);
    assert_int_equal(colour_value("ff88"), -1);
    int count = 0;
    for (; colour_name(count); count++) assert_true(colour_value(colour_name(count)) >= 0);
    assert_int_equal(count, 148);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(line_ends_and_marks, release),
        cmocka_unit_test_teardown(wide_encodings, release),
        cmocka_unit_test_teardown(legacy_encodings, release),
        cmocka_unit_test(pieces_may_end_anywhere),
        cmocka_unit_test_teardown(what_is_no_script_is_refused, release),
        cmocka_unit_test_teardown(the_caret_follows_tabs_and_wide_characters, release),
        cmocka_unit_test_teardown(a_long_line_is_cut, release),
        cmocka_unit_test_teardown(messages_are_sorted_and_keep_their_notes, release),
        cmocka_unit_test_teardown(warnings_do_not_crowd_out_errors, release),
        cmocka_unit_test_teardown(suggestions_are_close, release),
        cmocka_unit_test(suggestions_could_mean_the_same),
        cmocka_unit_test(colours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
