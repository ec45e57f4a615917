#include "rt/jit/process.h"

#include "rt/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_OUTPUT_BYTES = 16384, CHECK_MILLISECONDS = 100 };

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool process_find(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    const char *folders = thread_getenv("PATH");
    if (!folders) folders = "/usr/bin:/bin";
    while (*folders) {
        int length = (int)strcspn(folders, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
            is_program(path))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

// This process's variables with `setting` for TMPDIR, as an array to free.
static char **environment_with(char *setting) {
    size_t total = 0, count = 0;
    char **own = thread_environment();
    while (own && own[total]) total++;
    char **variables = calloc(total + 2, sizeof *variables);
    if (!variables) return NULL;
    for (size_t i = 0; i < total; i++)
        if (strncmp(own[i], "TMPDIR=", strlen("TMPDIR=")) != 0) variables[count++] = own[i];
    variables[count] = setting;
    return variables;
}

// Returns 0 or an errno value.
static int start(pid_t *child, const char *path, const char *const *arguments, const char *scratch,
                 int output) {
    char setting[PATH_MAX + 8];
    snprintf(setting, sizeof setting, "TMPDIR=%s", scratch);
    char **variables = environment_with(setting);
    if (!variables) return ENOMEM;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    // In a group of its own, it misses the terminal's Ctrl-C and can be killed with its children.
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawn(child, path, &actions, &attributes, (char *const *)arguments, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(variables);
    return failure;
}

static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

// Reads to the end, keeping the start. False when cancelled first. The pipe may outlast the child, since a
// host that forks on another thread can take a copy of it.
static bool collect(pid_t child, int input, int cancel, const atomic_int *stop,
                    char kept[KEPT_OUTPUT_BYTES]) {
    struct pollfd watched[] = {{.fd = input, .events = POLLIN}, {.fd = cancel, .events = POLLIN}};
    char dropped[4096];
    size_t length = 0;
    while (!stop || !*stop) {
        bool ended = has_ended(child);
        int ready = poll(watched, 2, ended ? 0 : CHECK_MILLISECONDS);
        if (ready == 0 && ended) return true;
        if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
        if (ready < 0 || watched[1].revents) return false;
        size_t room = KEPT_OUTPUT_BYTES - 1 - length;
        ssize_t got = room ? read(input, kept + length, room) : read(input, dropped, sizeof dropped);
        if (got == 0 || (got < 0 && errno != EINTR)) return true;
        if (got > 0 && room) length += (size_t)got;
    }
    return false;
}

static void quote_complaint(const char *output, int exit_status, Error *said) {
    const char *line = strstr(output, "error");
    if (!line) line = output + strspn(output, "\n");
    while (line > output && line[-1] != '\n') line--;
    if (*line)
        error_set(said, "%.*s", (int)strcspn(line, "\n"), line);
    else
        error_set(said, "exit status %d", exit_status);
}

static ProcessEnd finish(pid_t child, int input, int cancel, const atomic_int *stop, Error *said) {
    char output[KEPT_OUTPUT_BYTES] = "";
    bool ended = collect(child, input, cancel, stop, output);
    if (!ended) kill(-child, SIGKILL);
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno == EINTR) continue;
        if (errno == ECHILD && ended) return quote_complaint(output, 1, said), PROCESS_UNSEEN;
        error_set(said, "%s", strerror(errno));
        return PROCESS_BROKEN;
    }
    if (WIFSIGNALED(status)) {
        error_set(said, "ended by signal %d", WTERMSIG(status));
        return PROCESS_BROKEN;
    }
    if (WEXITSTATUS(status) == 0) return PROCESS_SUCCEEDED;
    quote_complaint(output, WEXITSTATUS(status), said);
    return PROCESS_REFUSED;
}

ProcessEnd process_run(const char *path, const char *const *arguments, const char *scratch, int cancel,
                       const atomic_int *stop, Error *said) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(said, "%s", strerror(errno));
        return PROCESS_BROKEN;
    }
    pid_t child;
    int failure = start(&child, path, arguments, scratch, ends[1]);
    close(ends[1]);
    if (failure) error_set(said, "%s", strerror(failure));
    ProcessEnd end = failure ? PROCESS_BROKEN : finish(child, ends[0], cancel, stop, said);
    close(ends[0]);
    return end;
}
