#include "repl/preview/viewport.h"

#include <math.h>

enum { FEWEST_PIXELS = 4 };

void viewport_zoom(Viewport *viewport, double factor, double x, double y, int side) {
    double zoom = fmax(1, fmin(viewport->zoom * factor, (double)side / FEWEST_PIXELS)),
           kept = viewport->zoom / zoom;
    *viewport = (Viewport){zoom, x + (viewport->x - x) * kept, y + (viewport->y - y) * kept};
}

void viewport_place(Viewport *viewport, const int picture[2], const int area[2], ScreenSpan spans[2]) {
    double scale = viewport->zoom * fmin((double)area[0] / picture[0], (double)area[1] / picture[1]);
    double *middle[] = {&viewport->x, &viewport->y};
    for (int d = 0; d < 2; d++) {
        double length = scale * picture[d], half = fmin(area[d] / length, 1) / 2;
        *middle[d] = fmin(fmax(*middle[d], half), 1 - half);
        double start = floor(area[d] / 2.0 - *middle[d] * length + 1e-6);
        int first = (int)fmin(fmax(floor(-start / scale), 0), picture[d] - 1);
        int end = (int)fmax(fmin(ceil((area[d] - start) / scale - 1e-6), picture[d]), first + 1);
        spans[d] = (ScreenSpan){scale, start, first, end - first};
    }
}
