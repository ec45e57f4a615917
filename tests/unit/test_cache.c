#include "rt/jit/cache.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const char *kind, const char *key, const char *expected) {
    size_t size;
    char *data = cache_get(kind, key, &size);
    bool same = data && size == strlen(expected) && strcmp(data, expected) == 0;
    free(data);
    return same;
}

static bool lacks(const char *kind, const char *key) {
    size_t size;
    void *data = cache_get(kind, key, &size);
    bool found = data != NULL;
    free(data);
    return !found;
}

static void keeps_bytes_by_kind_and_key(void **state) {
    (void)state;
    assert_true(lacks("a", "bc"));
    assert_int_equal(access(scratch_path("cache").text, F_OK), -1);
    cache_put("a", "bc", "first", 5);
    cache_put("ab", "c", "second", 6);
    cache_put("", "", "", 0);
    assert_true(holds("a", "bc", "first") && holds("ab", "c", "second") && holds("", "", ""));
    cache_put("a", "bc", "new", 3);
    assert_true(holds("a", "bc", "new"));
    assert_int_equal(scratch_files("cache", NULL), 3);
}

static void flip_each_byte(const char *path, size_t size) {
    int file = open(path, O_RDWR);
    for (off_t at = 0; at < (off_t)size; at++) {
        unsigned char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(unsigned char){byte ^ 0x10}, 1, at), 1);
        assert_true(lacks("kind", "key"));
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
        assert_true(holds("kind", "key", "some data"));
    }
    close(file);
}

static void cut_to_each_length(const char *path, size_t size) {
    while (size-- > 0) {
        assert_int_equal(truncate(path, (off_t)size), 0);
        assert_true(lacks("kind", "key"));
    }
}

static void turn_into_a_pipe(const char *path, size_t size) {
    (void)size;
    assert_int_equal(unlink(path), 0);
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_true(lacks("kind", "key"));
}

static void damage_is_a_miss_and_is_mended(void **state) {
    (void)state;
    cache_put("kind", "key", "some data", 9);
    assert_int_equal(scratch_files("cache", flip_each_byte), 1);
    scratch_files("cache", cut_to_each_length);
    scratch_files("cache", turn_into_a_pipe);
    cache_put("kind", "key", "some data", 9);
    assert_true(holds("kind", "key", "some data"));
}

static void uses_only_a_private_folder(void **state) {
    (void)state;
    ScratchPath top = scratch_path("cache/vpi");
    struct stat status;
    cache_put("kind", "key", "x", 1);
    assert_int_equal(stat(top.text, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_int_equal(chmod(top.text, 0777), 0);
    assert_true(lacks("kind", "key"));
    cache_put("kind", "other", "x", 1);
    assert_int_equal(scratch_files("cache", NULL), 1);
}

static void an_unusable_folder_is_harmless(void **state) {
    (void)state;
    close(creat(scratch_path("cache").text, 0600));
    cache_put("kind", "key", "x", 1);
    assert_true(lacks("kind", "key"));
}

static void falls_back_to_the_home_folder(void **state) {
    (void)state;
    setenv("XDG_CACHE_HOME", "not/absolute", 1);
    setenv("HOME", scratch_path("home").text, 1);
    cache_put("kind", "key", "x", 1);
    assert_int_equal(scratch_files("home/.cache/vpi", NULL), 1);
}

static size_t total_bytes;

static void add_size(const char *path, size_t size) {
    (void)path;
    total_bytes += size;
}

static void stays_bounded_and_keeps_what_is_used(void **state) {
    (void)state;
    size_t size = CACHE_ENTRY_BYTES - 100, limit = (size_t)CACHE_BUCKETS * CACHE_BUCKET_BYTES;
    char *data = must(calloc(CACHE_ENTRY_BYTES, 1), "out of memory"), key[16];
    cache_put("kind", "too large", data, CACHE_ENTRY_BYTES);
    assert_true(lacks("kind", "too large"));
    cache_put("kind", "favourite", "x", 1);
    for (int i = 0; i < (int)(limit / size) + 8; i++) {
        snprintf(key, sizeof key, "%d", i);
        cache_put("kind", key, data, size);
        usleep(12000); // file times advance by the kernel's tick
        assert_true(holds("kind", "favourite", "x"));
    }
    free(data);
    assert_false(lacks("kind", key));
    scratch_files("cache", add_size);
    assert_in_range(total_bytes, size, limit);
}

static void *rewrite(void *text) {
    for (int i = 0; i < 200; i++) {
        cache_put("kind", "key", text, strlen(text));
        if (lacks("kind", "key")) return text;
    }
    return NULL;
}

static void a_reader_never_sees_half_a_write(void **state) {
    (void)state;
    char texts[3][16] = {"one", "the second", "third"};
    pthread_t threads[3];
    void *missed[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, rewrite, texts[i]);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], &missed[i]);
    assert_true(!missed[0] && !missed[1] && !missed[2]);
    assert_int_equal(scratch_files("cache", NULL), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(keeps_bytes_by_kind_and_key),      SCRATCH_TEST(damage_is_a_miss_and_is_mended),
        SCRATCH_TEST(uses_only_a_private_folder),       SCRATCH_TEST(an_unusable_folder_is_harmless),
        SCRATCH_TEST(falls_back_to_the_home_folder),    SCRATCH_TEST(stays_bounded_and_keeps_what_is_used),
        SCRATCH_TEST(a_reader_never_sees_half_a_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
