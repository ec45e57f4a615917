#include "src/cli/progress.h"
#include "tests/unit/check.h"

static const char *line_of(const Progress *progress, int columns) {
    static char line[PROGRESS_LINE_BYTES];
    progress_format(progress, columns, line);
    return line;
}

static void shows_speed_and_time_left(void **state) {
    (void)state;
    Progress progress = {0};
    assert_false(progress_advance(&progress, 7, 1, 202));
    assert_false(progress_advance(&progress, 7.01, 2, 202));
    assert_true(progress_advance(&progress, 107, 101, 202));
    assert_string_equal(line_of(&progress, 60), "[#####     ]  50%  101/202  1.0 fps  1:41 left");
    assert_string_equal(line_of(&progress, 59), " 50%  101/202  1.0 fps  1:41 left");
    for (int columns = 1; columns < 300; columns++)
        assert_in_range(strlen(line_of(&progress, columns)), 0, columns - 1);
    assert_true(progress_advance(&progress, 207, 201, 3926));
    assert_contains(line_of(&progress, 80), "1:02:05 left");
}

static void an_unknown_or_outrun_total_shows_a_count(void **state) {
    (void)state;
    for (int total = 0; total <= 100; total += 100) {
        Progress progress = {0};
        progress_advance(&progress, 0, 1, total);
        assert_true(progress_advance(&progress, 1, 251, total));
        assert_string_equal(line_of(&progress, 80), "251 frames  250 fps");
    }
}

static void speed_is_recent_and_a_new_pass_starts_afresh(void **state) {
    (void)state;
    Progress progress = {0};
    int64_t done = 0;
    for (int second = 0; second < 100; second++)
        progress_advance(&progress, second, done += second < 50 ? 1 : 40, 0);
    assert_contains(line_of(&progress, 80), " 40.0 fps");
    assert_false(progress_advance(&progress, 100, 1, 0));
    assert_true(progress_advance(&progress, 104, 2, 0));
    assert_string_equal(line_of(&progress, 80), "2 frames  0.25 fps");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_speed_and_time_left),
        cmocka_unit_test(an_unknown_or_outrun_total_shows_a_count),
        cmocka_unit_test(speed_is_recent_and_a_new_pass_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
