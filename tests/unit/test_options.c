#include "src/cli/options.h"
#include "tests/unit/check.h"

#include <math.h>

static Command command;
static Error error;

static bool parse_list(const char *const *words) {
    int count = 0;
    while (words[count]) count++;
    options_free(&command);
    return options_parse(&command, count, words, &error);
}

#define PARSE(...) parse_list((const char *const[]){"vpi", __VA_ARGS__, NULL})

static void has_defaults(void **state) {
    (void)state;
    const JobOptions *job = &command.job;
    assert_true(PARSE("a.vp"));
    assert_string_equal(job->script, "a.vp");
    assert_true(job->action == JOB_RUN && job->jit == JIT_AUTO && job->place == PLACE_AUTO);
    assert_true(job->file_count == 0 && job->split == -1 && job->threads == 0 && job->repeat == 0);
    assert_true(job->first_frame == 0 && job->end_frame == INT64_MAX);
}

static void options_stand_anywhere_in_either_form(void **state) {
    (void)state;
    const JobOptions *job = &command.job;
    assert_true(PARSE("--set", "a=1", "a.vp", "--threads=3", "-", "--set=b=x=y", "--split", "0", "--gpu", "2",
                      "--repeat=010", "--bounds", "--stats", "--trace", "t.json", "--", "--help"));
    assert_string_equal(job->script, "a.vp");
    assert_true(job->file_count == 2 && job->setting_count == 2 && !command.help);
    assert_string_equal(job->files[0], "-");
    assert_string_equal(job->files[1], "--help");
    assert_string_equal(job->settings[0], "a=1");
    assert_string_equal(job->settings[1], "b=x=y");
    assert_string_equal(job->trace, "t.json");
    assert_true(job->threads == 3 && job->split == 0 && job->gpus.indexes[0] == 2 && job->repeat == 10);
    assert_true(job->bounds && job->stats);
}

static void a_body_leaves_every_operand_a_file(void **state) {
    (void)state;
    assert_true(PARSE("in.png", "-e", "--p.R", "out.png"));
    assert_null(command.job.script);
    assert_string_equal(command.job.pixel_body, "--p.R");
    assert_int_equal(command.job.file_count, 2);
}

static void encoder_options_pass_as_typed(void **state) {
    (void)state;
    const EncoderOptions *encoder = &command.job.encoder;
    assert_true(PARSE("--codec=c", "--crf=20.5", "--preset=p", "--pix-fmt=f", "--fps=30000/1001",
                      "--lossless", "--encoder", "tune=film"));
    const char *got[] = {encoder->codec,   encoder->crf, encoder->preset,
                         encoder->pix_fmt, encoder->fps, encoder->extra[0]};
    const char *expected[] = {"c", "20.5", "p", "f", "30000/1001", "tune=film"};
    for (int i = 0; i < 6; i++) assert_string_equal(got[i], expected[i]);
    assert_true(encoder->lossless && encoder->extra_count == 1);
}

static void each_word_of_a_choice_has_its_meaning(void **state) {
    (void)state;
    const JobOptions *job = &command.job;
    assert_true(PARSE("--jit=off", "--jit=auto") && job->jit == JIT_AUTO);
    assert_true(PARSE("--jit=tcc") && job->jit == JIT_TCC);
    assert_true(PARSE("--jit=cc") && job->jit == JIT_CC);
    assert_true(PARSE("--jit=off") && job->jit == JIT_OFF);
    assert_true(PARSE("--device=cpu") && job->place == PLACE_CPU);
    assert_true(PARSE("--device=gpu") && job->place == PLACE_GPU);
    assert_true(PARSE("--check") && job->action == JOB_CHECK);
    assert_true(PARSE("--explain") && job->action == JOB_EXPLAIN);
    assert_true(PARSE("--emit=c") && job->action == JOB_EMIT_C);
    assert_true(PARSE("--emit=cuda") && job->action == JOB_EMIT_CUDA);
    assert_true(PARSE("--emit=ir") && job->action == JOB_EMIT_IR);
    assert_true(PARSE("--emit=loops") && job->action == JOB_EMIT_LOOPS);
}

static void frame_ranges_may_be_open(void **state) {
    (void)state;
    const JobOptions *job = &command.job;
    assert_true(PARSE("--frames=3:4") && job->first_frame == 3 && job->end_frame == 4);
    assert_true(PARSE("--frames=3:") && job->first_frame == 3 && job->end_frame == INT64_MAX);
    assert_true(PARSE("--frames=:5000000000") && job->first_frame == 0 && job->end_frame == 5000000000);
}

static void times_take_three_forms(void **state) {
    (void)state;
    const JobOptions *job = &command.job;
    assert_true(PARSE("--from=90.12") && job->from.seconds == 90.12 && !job->to.text);
    assert_true(PARSE("--from=.5", "--to=1:30.12") && job->from.seconds == 0.5 && job->to.seconds == 90.12);
    assert_true(PARSE("--to=100:00") && job->to.seconds == 6000);
    assert_true(PARSE("--to=2:01:30.1200000000000001") && job->to.seconds == 7290.12 && !job->to.timecode);
    assert_true(PARSE("--from=10:00:00:01", "--to=5") && job->from.timecode && job->from.frame == 1);
    assert_true(PARSE("--cache=1048576") && job->cache_mebibytes == 1048576);
    assert_false(PARSE("--from=1:00", "--to=60"));
    assert_contains(error.message, "--to 60 is not after --from 1:00");
    assert_false(PARSE("--frames=0:", "--to=60"));
    assert_contains(error.message, "--to does not go with --frames");
}

// The frame that a timecode names, or -1.
static long frame_at(const char *text, double fps, const char *start) {
    Instant instant;
    double seconds = 0;
    assert_true(instant_parse(&instant, "--from", text, &error));
    return instant_resolve(&instant, fps, start, &seconds, &error) ? (long)ceil(seconds * fps) : -1;
}

static void timecodes_count_from_the_clips_own(void **state) {
    (void)state;
    const double ntsc = 30000.0 / 1001;
    assert_int_equal(frame_at("00:00:00:00", 25, ""), 0);
    assert_int_equal(frame_at("10:00:01:24", 25, "10:00:00:10"), 39);
    assert_int_equal(frame_at("00:00:00:05", 25, "23:59:59:20"), 10);
    assert_int_equal(frame_at("01:00:00:00", ntsc, ""), 108000);
    assert_int_equal(frame_at("01:00:00;00", ntsc, ""), 107892);
    assert_int_equal(frame_at("00:10:00:00", ntsc, "00:00:00;00"), 17982);
    assert_int_equal(frame_at("00:01:00;04", 2 * ntsc, "00:00:59;59"), 1);
    static const char *const refused[][3] = {
        {"00:01:00;01", "", "that minute starts at frame 2"},
        {"00:00:00:30", "", "goes up to 29"},
        {"01:00:00;00", "01:00:00:00", "is not drop-frame"},
        {"00:59:59:29", "01:00:00:00", "before the clip's timecode starts"},
        {"01:00:00:00", "noon", "'noon', makes no sense"},
    };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_int_equal(frame_at(refused[i][0], ntsc, refused[i][1]), -1);
        assert_contains(error.message, refused[i][2]);
    }
    assert_int_equal(frame_at("00:00:01;00", 25, ""), -1);
    assert_contains(error.message, "no drop-frame timecode at 25");
}

static void wrong_usage_names_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--threads=0", "from 1 to 1024, not '0'"},
        {"--threads=1025", "not '1025'"},
        {"--threads=4x", "not '4x'"},
        {"--threads= 4", "not ' 4'"},
        {"--threads=4294967297", "not '4294967297'"},
        {"--split=-1", "from 0 to 100"},
        {"--split=50.5", "not '50.5'"},
        {"--repeat=99999999999999999999", "whole number"},
        {"--crf=nan", "not 'nan'"},
        {"--crf=1e1", "not '1e1'"},
        {"--crf=0x10", "not '0x10'"},
        {"--crf=2,5", "not '2,5'"},
        {"--fps=0", "above 0"},
        {"--fps=25/0", "above 0"},
        {"--fps=25/", "not '25/'"},
        {"--frames=5", "a range"},
        {"--frames=1:2:3", "a range"},
        {"--frames=-1:2", "a range"},
        {"--frames=5:5", "holds no frame"},
        {"--from=-1", "--from takes seconds, [hh:]mm:ss[.fff] or a timecode hh:mm:ss:ff, not '-1'"},
        {"--from=1:60", "not '1:60'"},
        {"--from=1.5:00", "not '1.5:00'"},
        {"--from=1,5", "not '1,5'"},
        {"--from=1:", "not '1:'"},
        {"--from=1;02", "not '1;02'"},
        {"--from=1:2:3:4.5", "not '1:2:3:4.5'"},
        {"--from=1:2:3:4:5", "not '1:2:3:4:5'"},
        {"--from=99999999999999999999", "takes seconds"},
        {"--to=0", "holds no frame"},
        {"--cache=0", "from 1 to 1048576"},
        {"--jit=t", "takes auto|tcc|cc|off, not 't'"},
        {"--jit=auto|tcc", "not 'auto|tcc'"},
        {"--set=size", "takes NAME=VALUE"},
        {"--set==1", "takes NAME=VALUE"},
        {"--codec", "--codec needs a value"},
        {"--codec=", "--codec needs a value"},
        {"--stats=1", "--stats takes no value"},
        {"--treads=2", "unknown option '--treads'; did you mean '--threads'?"},
        {"--pix_fmt", "did you mean '--pix-fmt'?"},
        {"-crf", "did you mean '--crf'?"},
        {"--rep", "did you mean '--repeat'?"},
        {"", "argument 1 is empty"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_false(PARSE(cases[i][0]));
        assert_contains(error.message, cases[i][1]);
    }
    assert_false(PARSE("--zzzzzz"));
    assert_string_equal(error.message, "unknown option '--zzzzzz'");
    assert_false(PARSE("--trace", "--stats"));
    assert_contains(error.message, "--trace needs a value");
    assert_false(PARSE("--check", "--emit=c"));
    assert_contains(error.message, "only one of");
    assert_false(PARSE("-e", "p = 0", "-e", "p = 1"));
    assert_contains(error.message, "only once");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(has_defaults),
        cmocka_unit_test(options_stand_anywhere_in_either_form),
        cmocka_unit_test(a_body_leaves_every_operand_a_file),
        cmocka_unit_test(encoder_options_pass_as_typed),
        cmocka_unit_test(each_word_of_a_choice_has_its_meaning),
        cmocka_unit_test(frame_ranges_may_be_open),
        cmocka_unit_test(times_take_three_forms),
        cmocka_unit_test(timecodes_count_from_the_clips_own),
        cmocka_unit_test(wrong_usage_names_the_cause),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    options_free(&command);
    return failures;
}
