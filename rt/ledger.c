#include "rt/ledger.h"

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

struct Ledger {
    pthread_mutex_t lock;
    Total *totals;
    double start;
    FILE *trace;
    const char *path;
};

static bool trace_failed(const char *path, Error *error) {
    return error_set(error, "cannot write the trace '%s': %s", path, strerror(errno));
}

Ledger *ledger_create(const char *trace, Error *error) {
    Ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger) return error_set(error, "out of memory"), NULL;
    *ledger = (Ledger){.lock = PTHREAD_MUTEX_INITIALIZER, .start = thread_clock(), .path = trace};
    if (trace && !(ledger->trace = fopen(trace, "we"))) {
        trace_failed(trace, error);
        free(ledger);
        return NULL;
    }
    if (trace)
        fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":"
              "\"vpi\"}}",
              ledger->trace);
    return ledger;
}

static void write_event(const Ledger *ledger, const char *place, const char *what, double start, double end) {
    fprintf(ledger->trace,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%.1f,\"dur\":%.1f,\"cat\":\"%s\",\"name\":\"%s: ",
            (int)gettid(), 1e6 * (start - ledger->start), 1e6 * (end - start), place, place);
    // A file's name may be in any encoding, and JSON must be UTF-8.
    for (const char *at = what; *at; at++)
        fputc(*at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? '?' : *at, ledger->trace);
    fputs("\"}", ledger->trace);
}

void ledger_add(Ledger *ledger, const char *place, const char *what, double start, size_t bytes) {
    if (ledger) ledger_add_span(ledger, place, what, start, thread_clock(), bytes);
}

void ledger_add_span(Ledger *ledger, const char *place, const char *what, double start, double end,
                     size_t bytes) {
    if (!ledger) return;
    pthread_mutex_lock(&ledger->lock);
    Total **link = &ledger->totals;
    while (*link && (strcmp((*link)->place, place) != 0 || strcmp((*link)->what, what) != 0))
        link = &(*link)->next;
    size_t size = strlen(what) + 1;
    if (!*link && (*link = calloc(1, sizeof **link + size))) {
        (*link)->place = place;
        memcpy((*link)->what, what, size);
    }
    if (*link) (*link)->seconds += end - start, (*link)->bytes += (double)bytes, (*link)->count++;
    if (ledger->trace) write_event(ledger, place, what, start, end);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_report(Ledger *ledger, Text *out) {
    pthread_mutex_lock(&ledger->lock);
    text_format(out, "%10s %8s %10s  %-9s %s\n", "total ms", "times", "each ms", "where", "what");
    for (const Total *total = ledger->totals; total; total = total->next) {
        text_format(out, "%10.2f %8ld %10.3f  %-9s %s", 1e3 * total->seconds, total->count,
                    1e3 * total->seconds / (double)total->count, total->place, total->what);
        if (total->bytes > 0) text_format(out, " (%.1f MB)", total->bytes / 1e6);
        text_add(out, "\n");
    }
    text_format(out, "%10.2f ms in all; frames overlap, so the parts may add up to more\n",
                1e3 * (thread_clock() - ledger->start));
    pthread_mutex_unlock(&ledger->lock);
}

bool ledger_close(Ledger *ledger, Error *error) {
    if (!ledger) return true;
    bool written = true;
    if (ledger->trace) {
        written = fputs("\n]}\n", ledger->trace) >= 0 && !ferror(ledger->trace);
        written = (fclose(ledger->trace) == 0 && written) || trace_failed(ledger->path, error);
    }
    for (Total *total = ledger->totals, *next = NULL; total; total = next) {
        next = total->next;
        free(total);
    }
    free(ledger);
    return written;
}
