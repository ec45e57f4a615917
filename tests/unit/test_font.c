#include "rt/text/bitmap_font.h"
#include "tests/unit/check.h"

static uint64_t glyph(int character) {
    uint64_t bits = 0;
    for (int i = 0; i < FONT_WIDTH * FONT_HEIGHT; i++)
        bits = bits << 1 | font_pixel(character, i % FONT_WIDTH, i / FONT_WIDTH);
    return bits;
}

static void each_character_has_its_own_glyph(void **state) {
    (void)state;
    assert_int_equal(glyph(' '), 0);
    for (int a = ' '; a <= 127; a++)
        for (int b = ' '; b < a; b++) assert_int_not_equal(glyph(a), glyph(b));
    assert_true(glyph(-1) == glyph(127) && glyph(0x3042) == glyph(127));
}

static void glyphs_stand_upright_within_their_cells(void **state) {
    (void)state;
    for (int y = -1; y <= FONT_HEIGHT; y++)
        for (int x = -1; x <= FONT_WIDTH; x++)
            assert_int_equal(font_pixel('L', x, y),
                             (x == 0 && y >= 0 && y < 7) || (y == 6 && x >= 0 && x < 5));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_character_has_its_own_glyph),
        cmocka_unit_test(glyphs_stand_upright_within_their_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
