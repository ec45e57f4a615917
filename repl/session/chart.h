// Line and scatter charts as text, in Braille patterns, so that they need no terminal with pictures.
#ifndef VPI_REPL_SESSION_CHART_H
#define VPI_REPL_SESSION_CHART_H

#include "lang/base/text.h"

#include <stdint.h>

enum { MOST_SERIES = 6 };

// Point k is (x[k], y[k * stride]). One that is not finite is left out.
typedef struct {
    const char *name;
    const double *y;
    int64_t stride;
} Series;

typedef struct {
    const char *x_name;
    const double *x; // NULL for 0, 1, 2 and so on; points are joined only if it always rises
    int64_t count;
    Series series[MOST_SERIES];
    int series_count;
    int columns;   // of the terminal
    bool coloured; // without colours, each series has a chart of its own
} Chart;

// False when no point is finite.
bool chart_draw(const Chart *chart, Text *out);

#endif
