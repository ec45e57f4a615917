// An index says what reading gives, and seeks that share a cache give the same frames.
#include "rt/media/avframe.h"
#include "rt/media/write/writer.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FRAMES = 60, GROUP = 20, SIDE = 32 };

static Error error;
static const char *const OPEN_GROUPS[] = {"x264-params=keyint=20:scenecut=0:b-adapt=0:bframes=3:open-gop=1"};

static void make_clip(const char *path, EncoderOptions encoder) {
    Writer *writer = writer_open(path, &(WriterOptions){.encoder = encoder, .threads = 1, .fps = 25}, &error);
    must(writer, error.message);
    _Alignas(64) uint8_t grey[64 * SIDE];
    for (int n = 0; n < FRAMES; n++) {
        Picture *picture = must(writer_picture(writer, SIDE, SIDE, &error), error.message);
        memset(grey, 4 * n, sizeof grey);
        picture_pack(picture, &(Planes){.plane = {grey, grey, grey}, .stride = 64}, 0, SIDE);
        assert_true(writer_put(writer, picture, (FrameTime){.index = n < 30 ? n : 3 * n - 60}, &error));
    }
    assert_true(writer_close(writer, WRITE_WHOLE, &error));
}

// Returns its first sample.
static int read_frame(Reader *reader, FrameTime *time) {
    Picture *picture;
    if (reader_next(reader, &picture, &error) != READ_PICTURE) return -1;
    int sample = picture->frame->data[0][0];
    *time = picture_time(picture);
    picture_release(picture);
    return sample;
}

// The caller frees the index.
static FrameIndex check_index(const char *path) {
    ReaderOptions plain = {.threads = 1}, shared = {.threads = 1, .packets = packet_cache_create()};
    FrameIndex index;
    assert_true(reader_index(path, &shared, &index, &error));
    Reader *whole = must(reader_open(path, &plain, &error), error.message);
    int64_t count = 0;
    FrameTime time = {0}, sought = {0};
    for (int sample; (sample = read_frame(whole, &time)) >= 0; count++) {
        assert_true(count < index.count && index.seconds[count] == time.seconds);
        if (count % 10 != 9 && count % GROUP) continue;
        Reader *reader = must(reader_open(path, &shared, &error), error.message);
        reader_select(reader, count, count + 1);
        assert_int_equal(read_frame(reader, &sought), sample);
        assert_true(sought.index == count && sought.seconds == time.seconds);
        reader_close(reader);
    }
    assert_int_equal(index.count, count);
    assert_true(index.seconds[count] > time.seconds && index.seconds[count] < time.seconds + 0.13);
    reader_close(whole);
    packet_cache_destroy(shared.packets);
    return index;
}

static void packets_give_times_and_keys(void **state) {
    (void)state;
    static const char *const names[] = {"a.mp4", "a.mkv", "a.ts"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        ScratchPath path = scratch_path(names[i]);
        make_clip(path.text, (EncoderOptions){.extra = OPEN_GROUPS, .extra_count = 1});
        FrameIndex index = check_index(path.text);
        assert_int_equal(index.count, FRAMES);
        must(index.key, names[i]);
        for (int n = 0; n < FRAMES; n++) assert_int_equal(index.key[n], n % GROUP == 0);
        free(index.seconds), free(index.key);
    }
}

static void other_inputs_are_counted_too(void **state) {
    (void)state;
    static const struct {
        const char *name;
        bool seeks;
    } cases[] = {{"a.avi", false}, {"a.gif", false}, {"a.y4m", true}, {"a.nut", true}, {"%d.png", true}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ScratchPath path = scratch_path(cases[i].name);
        make_clip(path.text, (EncoderOptions){0});
        FrameIndex index = check_index(path.text);
        assert_int_equal(index.count, FRAMES);
        assert_int_equal(index.key != NULL, cases[i].seeks);
        free(index.seconds), free(index.key);
    }
}

static void a_cut_file_counts_as_far_as_it_is_read(void **state) {
    (void)state;
    ScratchPath path = scratch_path("a.mkv");
    make_clip(path.text, (EncoderOptions){.lossless = true});
    struct stat status;
    assert_true(stat(path.text, &status) == 0 && truncate(path.text, status.st_size * 3 / 4) == 0);
    FrameIndex index = check_index(path.text);
    assert_in_range(index.count, GROUP, FRAMES - 1);
    free(index.seconds), free(index.key);
    assert_false(reader_index(scratch_path("absent.mkv").text, &(ReaderOptions){0}, &index, &error));
    assert_contains(error.message, "absent.mkv: No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(packets_give_times_and_keys),
        SCRATCH_TEST(other_inputs_are_counted_too),
        SCRATCH_TEST(a_cut_file_counts_as_far_as_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
