#include "repl/session/chart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A character is 2 dots wide and 4 high.
enum { ROWS = 12, MOST_COLUMNS = 100, FEWEST_COLUMNS = 20, LABEL = 12, ACROSS = 2, DOWN = 4 };

static const char *const colours[MOST_SERIES] = {"\033[31m", "\033[32m", "\033[34m",
                                                 "\033[33m", "\033[35m", "\033[36m"};

typedef struct {
    double least, most;
} Extent;

typedef struct {
    const Chart *chart;
    int columns;
    Extent x, y;
    uint8_t dots[ROWS][MOST_COLUMNS], owner[ROWS][MOST_COLUMNS];
} Canvas;

static bool point_at(const Chart *chart, const Series *series, int64_t k, double *x, double *y) {
    *x = chart->x ? chart->x[k] : (double)k, *y = series->y[k * series->stride];
    return isfinite(*x) && isfinite(*y);
}

static void widen(Extent *extent, double value) {
    extent->least = fmin(extent->least, value), extent->most = fmax(extent->most, value);
}

// Halved first, so that the widest extent does not overflow.
static int dot_of(Extent extent, double value, int dots) {
    double span = extent.most / 2 - extent.least / 2;
    return (int)lround((span > 0 ? (value / 2 - extent.least / 2) / span : 0.5) * (dots - 1));
}

static void mark(Canvas *canvas, int x, int y, int owner) {
    static const uint8_t bits[DOWN][ACROSS] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    canvas->dots[y / DOWN][x / ACROSS] |= bits[y % DOWN][x % ACROSS];
    canvas->owner[y / DOWN][x / ACROSS] = (uint8_t)owner;
}

static void trace(Canvas *canvas, int index) {
    const Chart *chart = canvas->chart;
    bool joins = true, follows = false;
    for (int64_t k = 1; chart->x && k < chart->count; k++) joins &= chart->x[k] > chart->x[k - 1];
    int from_x = 0, from_y = 0;
    for (int64_t k = 0; k < chart->count; k++) {
        double x = 0, y = 0;
        bool joined = follows && joins;
        if (!(follows = point_at(chart, &chart->series[index], k, &x, &y))) continue;
        int to_x = dot_of(canvas->x, x, canvas->columns * ACROSS),
            to_y = ROWS * DOWN - 1 - dot_of(canvas->y, y, ROWS * DOWN);
        int steps = joined ? (int)fmax(abs(to_x - from_x), abs(to_y - from_y)) : 0;
        for (int n = 1; n < steps; n++)
            mark(canvas, from_x + (int)lround((double)(to_x - from_x) * n / steps),
                 from_y + (int)lround((double)(to_y - from_y) * n / steps), index);
        mark(canvas, from_x = to_x, from_y = to_y, index);
    }
}

static void write_row(const Canvas *canvas, int row, bool coloured, Text *out) {
    if (row == 0 || row == ROWS - 1)
        text_format(out, "%*g ┤", LABEL, row ? canvas->y.least : canvas->y.most);
    else
        text_format(out, "%*s │", LABEL, "");
    int end = canvas->columns, pen = -1;
    while (end && !canvas->dots[row][end - 1]) end--;
    for (int k = 0; k < end; k++) {
        unsigned dots = canvas->dots[row][k];
        if (dots && coloured && pen != canvas->owner[row][k])
            text_add(out, colours[pen = canvas->owner[row][k]]);
        // U+2800 plus the dots, in UTF-8.
        text_add(out,
                 dots ? (char[]){'\xe2', (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'} : " ");
    }
    text_add(out, pen < 0 ? "\n" : "\033[m\n");
}

static void write_axis(const Canvas *canvas, Text *out) {
    char least[32], most[32];
    snprintf(least, sizeof least, "%.9g", canvas->x.least);
    snprintf(most, sizeof most, "%.9g", canvas->x.most);
    text_format(out, "%*s └", LABEL, "");
    for (int k = 0; k < canvas->columns; k++) text_add(out, "─");
    const char *name = canvas->chart->x_name;
    int gap = (int)fmax(canvas->columns - (int)(strlen(least) + strlen(name) + strlen(most)), 2);
    text_format(out, "\n%*s  %s%*s%s%*s%s\n", LABEL, "", least, gap / 2, "", name, gap - gap / 2, "", most);
}

// The series from `first` up to `end`, on one pair of axes.
static bool draw_together(const Chart *chart, int first, int end, Text *out) {
    Canvas canvas = {chart, (int)fmin(fmax(chart->columns - LABEL - 3, FEWEST_COLUMNS), MOST_COLUMNS),
                     .x = {INFINITY, -INFINITY}, .y = {INFINITY, -INFINITY}};
    bool coloured = end - first > 1;
    for (int n = first; n < end; n++) {
        Extent own = {INFINITY, -INFINITY};
        double x = 0, y = 0, sum = 0, count = 0;
        for (int64_t k = 0; k < chart->count; k++)
            if (point_at(chart, &chart->series[n], k, &x, &y))
                widen(&canvas.x, x), widen(&canvas.y, y), widen(&own, y), sum += y, count++;
        if (count > 0)
            text_format(out, "%s%s%s: min %g, mean %g, max %g\n", coloured ? colours[n] : "",
                        chart->series[n].name, coloured ? "\033[m" : "", own.least, sum / count, own.most);
    }
    if (canvas.y.least > canvas.y.most) return false;
    for (int n = first; n < end; n++) trace(&canvas, n);
    for (int row = 0; row < ROWS; row++) write_row(&canvas, row, coloured, out);
    write_axis(&canvas, out);
    return true;
}

bool chart_draw(const Chart *chart, Text *out) {
    if (chart->coloured) return draw_together(chart, 0, chart->series_count, out);
    bool any = false;
    for (int k = 0; k < chart->series_count; k++) any |= draw_together(chart, k, k + 1, out);
    return any;
}
