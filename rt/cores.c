// How many cores this process may use.
#include "rt/thread.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 64, MAX_PROCESSORS = 8192 };

static int allowed_by_affinity(void) {
    cpu_set_t sets[MAX_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) == 0) return CPU_COUNT_S(sizeof sets, sets);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static bool read_line(const char *folder, const char *name, char line[LINE_BYTES]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool got = fgets(line, LINE_BYTES, file) != NULL;
    fclose(file);
    return got;
}

// One control group's quota in whole cores, under either version of the interface.
static int quota_of(const char *folder) {
    char line[LINE_BYTES], *rest;
    long long quota = 0, period = 0;
    if (read_line(folder, "cpu.max", line)) {
        quota = strtoll(line, &rest, 10);
        period = strtoll(rest, NULL, 10);
    } else if (read_line(folder, "cpu.cfs_quota_us", line)) {
        quota = strtoll(line, NULL, 10);
        if (read_line(folder, "cpu.cfs_period_us", line)) period = strtoll(line, NULL, 10);
    }
    if (quota <= 0 || period <= 0 || quota / period >= MAX_PROCESSORS) return INT_MAX;
    return (int)((quota + period - 1) / period);
}

// A parent's quota binds its children.
static int least_quota(const char *mount, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    int least = INT_MAX;
    for (;;) {
        int quota = quota_of(folder);
        if (quota < least) least = quota;
        char *slash = strrchr(folder + strlen(mount), '/');
        if (!slash) return least;
        *slash = '\0';
    }
}

int thread_quota_cores(const char *listing, const char *mount) {
    char line[PATH_MAX], old_mount[PATH_MAX];
    snprintf(old_mount, sizeof old_mount, "%s/cpu", mount);
    FILE *groups = fopen(listing, "re");
    int cores = INT_MAX;
    // Each line is ID:CONTROLLERS:GROUP. That of version 2 names no controller.
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        const char *controllers = strchr(line, ':'), *group = strstr(line, ":/");
        if (!controllers || !group) continue;
        int quota = INT_MAX;
        if (controllers + 1 == group)
            quota = least_quota(mount, group + 1);
        else if (strstr(line, ":cpu,") || strstr(line, ":cpu:") || strstr(line, ",cpu:"))
            quota = least_quota(old_mount, group + 1);
        if (quota < cores) cores = quota;
    }
    if (groups) fclose(groups);
    return cores;
}

int thread_available_cores(void) {
    int cores = allowed_by_affinity(), quota = thread_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    if (quota < cores) cores = quota;
    return cores < 1 ? 1 : cores;
}
