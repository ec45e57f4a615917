// The test device catches misuse and injects faults. Other tests' verdicts rest on both.
#include "rt/device/device.h"
#include "tests/unit/check.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 64 };

static const char kernels[] = "typedef char *At;\n"
                              "VP_KERNEL(store, At) { args[threadIdx.x] = 1; }\n"
                              "VP_KERNEL(count, At) { atomicAdd((int *)args, 1); }\n"
                              "VP_KERNEL(wide, At) { ((uint4 *)args)[0] = ((uint4 *)args)[1]; }\n";

static Error error;
static Device *device;
static DeviceQueue *queue;
static char *memory, host[BYTES];

static void start(const char *faults) {
    setenv("VPI_TEST_DEVICE_FAULTS", faults, 1);
    device = must(device_open(0, &error), error.message);
    queue = must(device_queue_create(device, &error), error.message);
    memory = must(device_alloc(device, BYTES, &error), error.message);
}

static void end(void) {
    device_free(device, memory);
    device_queue_destroy(queue);
    device_close(device);
}

static void launch(const char *kernel, unsigned threads, char *at) {
    DeviceModule *module = must(device_compile(device, kernels, &error), error.message);
    device_launch(queue, &(DeviceCall){module, kernel, 1, threads, &at, sizeof at, 0}, &error);
    device_unload(device, module);
}

typedef enum {
    NOTHING_WRONG,
    KERNEL_ON_HOST_MEMORY,
    ATOMIC_ON_HOST_MEMORY,
    KERNEL_PAST_THE_END,
    KERNEL_BEFORE_THE_START,
    KERNEL_MISALIGNED,
    KERNEL_ON_FREED_MEMORY,
    HOST_ON_DEVICE_MEMORY,
    UPLOAD_TO_HOST,
    DOWNLOAD_PAST_THE_END,
    LEAK,
} Mistake;

static void commit(Mistake mistake) {
    start("");
    switch (mistake) {
    case NOTHING_WRONG: launch("store", BYTES, memory), launch("wide", 1, memory + 16); break;
    case KERNEL_ON_HOST_MEMORY: launch("store", 1, host); break;
    case ATOMIC_ON_HOST_MEMORY: launch("count", 1, host); break;
    case KERNEL_PAST_THE_END: launch("store", BYTES + 1, memory); break;
    case KERNEL_BEFORE_THE_START: launch("store", 1, memory - 1); break;
    case KERNEL_MISALIGNED: launch("wide", 1, memory + 8); break;
    case KERNEL_ON_FREED_MEMORY: device_free(device, memory), launch("store", 1, memory); break;
    case HOST_ON_DEVICE_MEMORY: *(volatile char *)memory = 1; break;
    case UPLOAD_TO_HOST: device_upload(queue, host, host + 1, 1, &error); break;
    case DOWNLOAD_PAST_THE_END: device_download(queue, host, memory + 1, BYTES, &error); break;
    case LEAK: device_event_create(device, &error); break;
    }
    end();
}

static void assert_ends_with(Mistake mistake, int signal_number, const char *words) {
    FILE *log = must(tmpfile(), "no temporary file");
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        dup2(fileno(log), STDERR_FILENO);
        commit(mistake);
        _exit(0);
    }
    int status;
    char said[512] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(pread(fileno(log), said, sizeof said - 1, 0) >= 0);
    fclose(log);
    assert_contains(said, words);
    assert_int_equal(signal_number ? WTERMSIG(status) : status, signal_number);
}

static void misuse_ends_the_process(void **state) {
    (void)state;
    assert_ends_with(NOTHING_WRONG, 0, "");
    assert_ends_with(KERNEL_ON_HOST_MEMORY, SIGABRT, "neither device nor pinned");
    assert_ends_with(ATOMIC_ON_HOST_MEMORY, SIGABRT, "neither device nor pinned");
    assert_ends_with(KERNEL_PAST_THE_END, SIGABRT, "offset 64 are outside");
    assert_ends_with(KERNEL_BEFORE_THE_START, SIGABRT, "offset -1 are outside");
    assert_ends_with(KERNEL_MISALIGNED, SIGABRT, "misaligned");
    assert_ends_with(KERNEL_ON_FREED_MEMORY, SIGABRT, "neither device nor pinned");
    assert_ends_with(HOST_ON_DEVICE_MEMORY, SIGSEGV, "");
    assert_ends_with(UPLOAD_TO_HOST, SIGABRT, "target of a transfer must be device");
    assert_ends_with(DOWNLOAD_PAST_THE_END, SIGABRT, "outside an allocation");
    assert_ends_with(LEAK, SIGABRT, "1 objects not freed");
}

static void new_memory_is_poisoned(void **state) {
    (void)state;
    start("");
    assert_true(device_download(queue, host, memory, BYTES, &error) && device_finish(queue, &error));
    for (int i = 0; i < BYTES; i++) assert_int_equal((unsigned char)host[i], 0xA5);
    end();
}

static void can_be_absent_or_old(void **state) {
    (void)state;
    setenv("VPI_TEST_DEVICE_FAULTS", "absent", 1);
    assert_false(device_may_exist());
    assert_null(device_open(0, &error));
    assert_contains(error.message, "no NVIDIA driver");
    setenv("VPI_TEST_DEVICE_FAULTS", "old", 1);
    assert_true(device_may_exist());
    assert_null(device_open(0, &error));
    assert_contains(error.message, "too old");
}

static void memory_runs_out_and_comes_back(void **state) {
    (void)state;
    start("delay=0,memory=100");
    assert_null(device_alloc(device, 100 - BYTES + 1, &error));
    assert_contains(error.message, "out of memory");
    device_free(device, memory);
    memory = must(device_alloc(device, 100, &error), error.message);
    end();
}

static void one_failure_is_followed_by_all(void **state) {
    (void)state;
    static const char *const settings[] = {"upload=2", "any=5"};
    for (int i = 0; i < 2; i++) {
        start(settings[i]);
        assert_true(device_upload(queue, memory, host, 1, &error) && device_finish(queue, &error));
        assert_false(device_upload(queue, memory, host, 1, &error));
        assert_contains(error.message, "injected fault");
        assert_false(device_finish(queue, &error));
        assert_null(device_alloc_pinned(device, 1, &error));
        end();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misuse_ends_the_process),        cmocka_unit_test(new_memory_is_poisoned),
        cmocka_unit_test(can_be_absent_or_old),           cmocka_unit_test(memory_runs_out_and_comes_back),
        cmocka_unit_test(one_failure_is_followed_by_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
