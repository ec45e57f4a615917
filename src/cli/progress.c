#include "src/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_BAR = 10, MOST_BAR = 40, WORDS_ROOM = 50 };

static const double redraw_seconds = 0.125, longest_estimate = 1000 * 3600;

static const ProgressSample *newest(const Progress *progress) {
    return &progress->samples[(progress->sample_count - 1) % PROGRESS_SAMPLES];
}

bool progress_advance(Progress *progress, double time, int64_t done, int64_t total) {
    if (done <= progress->done) progress->sample_count = 0;
    progress->done = done;
    progress->total = total;
    if (progress->sample_count && time - newest(progress)->time < redraw_seconds) return false;
    progress->samples[progress->sample_count++ % PROGRESS_SAMPLES] = (ProgressSample){time, done};
    return progress->sample_count > 1;
}

static double speed_of(const Progress *progress) {
    int64_t count = progress->sample_count;
    const ProgressSample *first = &progress->samples[count > PROGRESS_SAMPLES ? count % PROGRESS_SAMPLES : 0];
    return (double)(newest(progress)->done - first->done) / (newest(progress)->time - first->time);
}

static void format_duration(double seconds, char *text, size_t size) {
    long whole = (long)((seconds < longest_estimate ? seconds : longest_estimate) + 0.5);
    if (whole >= 3600)
        snprintf(text, size, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    else
        snprintf(text, size, "%ld:%02ld", whole / 60, whole % 60);
}

void progress_format(const Progress *progress, int columns, char line[PROGRESS_LINE_BYTES]) {
    // The last column stays free, since writing there wraps on some terminals.
    size_t size = columns < 1 ? 1 : columns < PROGRESS_LINE_BYTES ? (size_t)columns : PROGRESS_LINE_BYTES;
    int64_t done = progress->done, total = progress->total;
    double speed = speed_of(progress);
    int digits = speed < 1 ? 2 : speed < 100;
    if (total < done) {
        snprintf(line, size, "%" PRId64 " frames  %.*f fps", done, digits, speed);
        return;
    }
    double share = (double)done / (double)total;
    char bar[MOST_BAR + 4] = "", left[32];
    int width = columns - WORDS_ROOM < MOST_BAR ? columns - WORDS_ROOM : MOST_BAR;
    if (width >= LEAST_BAR) {
        snprintf(bar, sizeof bar, "[%*s] ", width, "");
        memset(bar + 1, '#', (size_t)(share * width));
    }
    format_duration((double)(total - done) / speed, left, sizeof left);
    snprintf(line, size, "%s%3d%%  %" PRId64 "/%" PRId64 "  %.*f fps  %s left", bar, (int)(100 * share), done,
             total, digits, speed, left);
}
