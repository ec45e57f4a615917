#include "rt/jit/compiler.h"

#include "lang/base/text.h"
#include "rt/descriptor.h"
#include "rt/jit/process.h"
#include "rt/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

// No -fwrapv, which stops vectorisation, and nothing that would change a rounded result.
static const char *const flags[] = {
    "-std=gnu11",
    "-O3",
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-fno-semantic-interposition",
    "-Werror=implicit-function-declaration",
    "-pipe",
    "-fPIC",
    "-shared",
};

enum { MOST_IN_A_GROUP = 16 };
// Dropped from the end, a group at a time, for a compiler that refuses them.
static const char *const tuning[][MOST_IN_A_GROUP] = {
    {"-march=native"},
#ifdef __x86_64__
    {"-mprefer-vector-width=512"},
#endif
    // What a kernel needs of the C library is loaded already, and the linker takes a while to read that.
    {"-nolibc", "-nostartfiles"},
    // gcc's partial redundancy pass turns clamps back into branches, which do not vectorise. Stores to eight
    // rows of a tile need 28 checks that they do not overlap.
    {"-fno-tree-pre", "--param=vect-max-version-for-alias-checks=32"},
    // These passes take a fifth of gcc's time, and gain nothing on loops that are scheduled already.
    {"-fno-code-hoisting", "-fno-gcse-after-reload", "-fno-ipa-icf", "-fno-split-paths", "-fno-split-loops",
     "-fno-thread-jumps", "-fno-tree-loop-distribution", "-fno-predictive-commoning", "-fno-loop-interchange",
     "-fno-loop-unroll-and-jam", "-fno-tree-slp-vectorize", "-fno-asynchronous-unwind-tables"},
#ifdef __x86_64__
    // Long chains of sums would fill the processor's window one at a time. Scheduling before registers are
    // given out interleaves them, as gcc does by itself for ARM. Scheduling again afterwards gains nothing,
    // and across blocks it lifts the work of rare branches out of them.
    {"-fno-schedule-insns2", "-fschedule-insns", "-fno-sched-interblock", "-fsched-pressure",
     "--param=sched-pressure-algorithm=2"},
#endif
};

enum {
    FLAG_COUNT = sizeof flags / sizeof *flags,
    TUNING_COUNT = sizeof tuning / sizeof *tuning,
    MAX_WORDS = 32,
    MAX_OUTPUT_BYTES = 1 << 30,
};

typedef struct {
    char *text; // cut into `items`
    const char *items[MAX_WORDS];
    int count;
} Words;

struct Compiler {
    Words command, extra;
    char program[PATH_MAX]; // empty when there is none
    Text identity;
    atomic_int tuning_count;
    Notes notes;
    atomic_bool noted;
    int cancel; // readable once cancelled
};

typedef struct {
    char path[PATH_MAX - 16], source[PATH_MAX], output[PATH_MAX];
} BuildFolder;

static void add_processor(Text *identity) {
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "flags",
                                         "Features",  "CPU ",       "isa",   "cpu\t"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    char *line = NULL;
    size_t capacity = 0;
    // A blank line ends the first processor.
    while (getline(&line, &capacity, file) > 1)
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            if (strncmp(line, fields[i], strlen(fields[i])) == 0) text_add(identity, line);
    free(line);
    fclose(file);
}

// A program is known by its file, since asking it for a version would cost more than libtcc takes.
static void describe(Compiler *compiler) {
    Text *identity = &compiler->identity;
    for (int i = 0; i < compiler->command.count; i++) {
        char path[PATH_MAX];
        struct stat status;
        text_format(identity, "%s ", compiler->command.items[i]);
        if (process_find(compiler->command.items[i], path) && stat(path, &status) == 0)
            text_format(identity, "(%s %lld %lld.%ld) ", path, (long long)status.st_size,
                        (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    for (int i = 0; i < FLAG_COUNT; i++) text_format(identity, "%s ", flags[i]);
    for (int i = 0; i < TUNING_COUNT; i++)
        for (const char *const *flag = tuning[i]; *flag; flag++) text_format(identity, "%s ", *flag);
    for (int i = 0; i < compiler->extra.count; i++) text_format(identity, "%s ", compiler->extra.items[i]);
    add_processor(identity);
}

static bool split(Words *words, const char *text, Error *error) {
    static const char spaces[] = " \t\n";
    words->text = strdup(text ? text : "");
    if (!words->text) return error_set(error, "out of memory");
    char *rest;
    for (char *word = strtok_r(words->text, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest)) {
        if (words->count == MAX_WORDS)
            return error_set(error, "the C compiler's command has more than %d words", MAX_WORDS);
        words->items[words->count++] = word;
    }
    return true;
}

static bool set_up(Compiler *compiler, const char *command, const char *extra_flags, Error *error) {
    compiler->cancel = eventfd(0, EFD_CLOEXEC);
    if (compiler->cancel < 0) return error_set(error, "cannot prepare the C compiler: %s", strerror(errno));
    if (!split(&compiler->command, command, error) || !split(&compiler->extra, extra_flags, error))
        return false;
    if (compiler->command.count == 0) compiler->command.items[compiler->command.count++] = "cc";
    if (!process_find(compiler->command.items[0], compiler->program)) compiler->program[0] = '\0';
    atomic_init(&compiler->tuning_count, TUNING_COUNT);
    describe(compiler);
    return !compiler->identity.failed || error_set(error, "out of memory");
}

Compiler *compiler_create(const char *command, const char *extra_flags, const Notes *notes, Error *error) {
    Compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler) return error_set(error, "out of memory"), NULL;
    if (notes) compiler->notes = *notes;
    if (set_up(compiler, command, extra_flags, error)) return compiler;
    compiler_destroy(compiler);
    return NULL;
}

const char *compiler_identity(const Compiler *compiler) {
    return text_string(&compiler->identity);
}

static bool build_folder_open(BuildFolder *folder, Error *error) {
    const char *const parents[] = {thread_getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        if (!parents[i] || parents[i][0] != '/') continue;
        snprintf(folder->path, sizeof folder->path, "%s/vpi-XXXXXX", parents[i]);
        if (!mkdtemp(folder->path)) continue;
        snprintf(folder->source, sizeof folder->source, "%s/kernel.c", folder->path);
        snprintf(folder->output, sizeof folder->output, "%s/kernel.so", folder->path);
        return true;
    }
    return error_set(error, "cannot make a temporary folder for the C compiler: %s", strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void build_folder_close(const BuildFolder *folder) {
    // A killed compiler's child may finish making one last file during the first pass.
    for (int pass = 0; pass < 3 && access(folder->path, F_OK) == 0; pass++)
        nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static bool write_source(const BuildFolder *folder, const char *text, Error *error) {
    int file = open(folder->source, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && descriptor_write(file, text, strlen(text));
    if (!written) error_set(error, "cannot write %s: %s", folder->source, strerror(errno));
    if (file >= 0) close(file);
    return written;
}

static ProcessEnd run(const Compiler *compiler, const BuildFolder *folder, int tuning_count,
                      const atomic_int *stop, Error *said) {
    const char *arguments[2 * MAX_WORDS + FLAG_COUNT + TUNING_COUNT * MOST_IN_A_GROUP + 5];
    int count = 0;
    for (int i = 0; i < compiler->command.count; i++) arguments[count++] = compiler->command.items[i];
    for (int i = 0; i < FLAG_COUNT; i++) arguments[count++] = flags[i];
    for (int i = 0; i < tuning_count; i++)
        for (const char *const *flag = tuning[i]; *flag; flag++) arguments[count++] = *flag;
    for (int i = 0; i < compiler->extra.count; i++) arguments[count++] = compiler->extra.items[i];
    const char *const ending[] = {"-o", folder->output, folder->source, "-lm", NULL};
    memcpy(arguments + count, ending, sizeof ending);
    ProcessEnd end = process_run(compiler->program, arguments, folder->path, compiler->cancel, stop, said);
    if (end != PROCESS_UNSEEN) return end;
    // A compiler that fails leaves no output.
    return access(folder->output, F_OK) == 0 ? PROCESS_SUCCEEDED : PROCESS_REFUSED;
}

// Whether the compiler takes the first tuning flag when there is no code to find fault with.
static bool knows_processor(const Compiler *compiler, const atomic_int *stop) {
    BuildFolder trial;
    Error ignored;
    if (!build_folder_open(&trial, &ignored)) return false;
    bool known = write_source(&trial, "int nothing;\n", &ignored) &&
                 run(compiler, &trial, 1, stop, &ignored) == PROCESS_SUCCEEDED;
    build_folder_close(&trial);
    return known;
}

static bool run_until_accepted(Compiler *compiler, const BuildFolder *folder, const atomic_int *stop,
                               Error *error) {
    const char *name = compiler->command.items[0];
    Error said;
    int usual = atomic_load(&compiler->tuning_count), count = usual;
    for (ProcessEnd end; (end = run(compiler, folder, count, stop, &said)) != PROCESS_SUCCEEDED; count--)
        if (end != PROCESS_REFUSED || count == 0)
            return error_set(error, "the C compiler '%s' failed: %s", name, said.message);
    // An error in one kernel is no refused flag, and must not slow the others.
    if (count > 0 || usual == 0 || !knows_processor(compiler, stop))
        atomic_store(&compiler->tuning_count, count);
    else if (!atomic_exchange(&compiler->noted, true))
        notes_say(&compiler->notes, "some code is compiled without %s, and is slower, as '%s' says: %s",
                  tuning[0][0], name, said.message);
    return true;
}

void *compiler_build(Compiler *compiler, const char *text, const atomic_int *stop, size_t *size,
                     Error *error) {
    if (!compiler->program[0]) {
        error_set(error, "the C compiler '%s' was not found (install one, or set CC)",
                  compiler->command.items[0]);
        return NULL;
    }
    BuildFolder folder;
    if (!build_folder_open(&folder, error)) return NULL;
    char *image = NULL;
    if (write_source(&folder, text, error) && run_until_accepted(compiler, &folder, stop, error)) {
        int file = open(folder.output, O_RDONLY | O_CLOEXEC);
        if (file >= 0) {
            image = descriptor_read(file, MAX_OUTPUT_BYTES, size);
            close(file);
        }
        if (!image) error_set(error, "the C compiler '%s' wrote no output", compiler->command.items[0]);
    }
    build_folder_close(&folder);
    return image;
}

void compiler_cancel(Compiler *compiler) {
    eventfd_write(compiler->cancel, 1);
}

void compiler_destroy(Compiler *compiler) {
    if (!compiler) return;
    if (compiler->cancel >= 0) close(compiler->cancel);
    text_free(&compiler->identity);
    free(compiler->command.text);
    free(compiler->extra.text);
    free(compiler);
}
