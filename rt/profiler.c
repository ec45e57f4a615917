#include "rt/profiler.h"

#include "rt/thread.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Total {
    struct Total *next;
    const char *place;
    double seconds, bytes;
    long count;
    char what[];
} Total;

struct Profiler {
    pthread_mutex_t lock;
    Total *totals;
    double start;
    FILE *trace;
    const char *path;
};

static bool trace_failed(const char *path, Error *error) {
    return error_set(error, "cannot write the trace '%s': %s", path, strerror(errno));
}

Profiler *profiler_create(const char *trace, Error *error) {
    Profiler *profiler = calloc(1, sizeof *profiler);
    if (!profiler) return error_set(error, "out of memory"), NULL;
    *profiler = (Profiler){.lock = PTHREAD_MUTEX_INITIALIZER, .start = thread_clock(), .path = trace};
    if (trace && !(profiler->trace = fopen(trace, "we"))) {
        trace_failed(trace, error);
        free(profiler);
        return NULL;
    }
    if (trace)
        fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":"
              "\"vpi\"}}",
              profiler->trace);
    return profiler;
}

static void write_event(const Profiler *profiler, const char *place, const char *what, double start,
                        double end) {
    fprintf(profiler->trace,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%.1f,\"dur\":%.1f,\"cat\":\"%s\",\"name\":\"%s: ",
            (int)gettid(), 1e6 * (start - profiler->start), 1e6 * (end - start), place, place);
    // A file's name may be in any encoding, and JSON must be UTF-8.
    for (const char *at = what; *at; at++)
        fputc(*at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? '?' : *at, profiler->trace);
    fputs("\"}", profiler->trace);
}

void profiler_add(Profiler *profiler, const char *place, const char *what, double start, size_t bytes) {
    if (profiler) profiler_add_span(profiler, place, what, start, thread_clock(), bytes);
}

void profiler_add_span(Profiler *profiler, const char *place, const char *what, double start, double end,
                       size_t bytes) {
    if (!profiler) return;
    pthread_mutex_lock(&profiler->lock);
    Total **link = &profiler->totals;
    while (*link && (strcmp((*link)->place, place) != 0 || strcmp((*link)->what, what) != 0))
        link = &(*link)->next;
    size_t size = strlen(what) + 1;
    if (!*link && (*link = calloc(1, sizeof **link + size))) {
        (*link)->place = place;
        memcpy((*link)->what, what, size);
    }
    if (*link) (*link)->seconds += end - start, (*link)->bytes += (double)bytes, (*link)->count++;
    if (profiler->trace) write_event(profiler, place, what, start, end);
    pthread_mutex_unlock(&profiler->lock);
}

void profiler_report(Profiler *profiler, Text *out) {
    pthread_mutex_lock(&profiler->lock);
    text_format(out, "%10s %8s %10s  %-9s %s\n", "total ms", "times", "each ms", "where", "what");
    for (const Total *total = profiler->totals; total; total = total->next) {
        text_format(out, "%10.2f %8ld %10.3f  %-9s %s", 1e3 * total->seconds, total->count,
                    1e3 * total->seconds / (double)total->count, total->place, total->what);
        if (total->bytes > 0) text_format(out, " (%.1f MB)", total->bytes / 1e6);
        text_add(out, "\n");
    }
    text_format(out, "%10.2f ms in all; frames overlap, so the parts may add up to more\n",
                1e3 * (thread_clock() - profiler->start));
    pthread_mutex_unlock(&profiler->lock);
}

bool profiler_close(Profiler *profiler, Error *error) {
    if (!profiler) return true;
    bool written = true;
    if (profiler->trace) {
        written = fputs("\n]}\n", profiler->trace) >= 0 && !ferror(profiler->trace);
        written = (fclose(profiler->trace) == 0 && written) || trace_failed(profiler->path, error);
    }
    for (Total *total = profiler->totals, *next = NULL; total; total = next) {
        next = total->next;
        free(total);
    }
    free(profiler);
    return written;
}
