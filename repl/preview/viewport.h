// Which part of the picture a screen shows. Places in the picture go from 0 to 1, across and down.
#ifndef VPI_REPL_PREVIEW_VIEWPORT_H
#define VPI_REPL_PREVIEW_VIEWPORT_H

typedef struct {
    double zoom; // 1 fits the whole picture
    double x, y; // what is in the middle
} Viewport;

// Along one side: a pixel's size, and where the picture starts, in the screen's units.
typedef struct {
    double scale, start;
    int first, count; // the pixels that are in view
} ScreenSpan;

// Keeps the place (x, y) where it is on the screen. `side` is the picture's longer one, in pixels.
void viewport_zoom(Viewport *viewport, double factor, double x, double y, int side);
// Places a picture in an area, first across and then down. Moves the viewport back if it has left the
// picture.
void viewport_place(Viewport *viewport, const int picture[2], const int area[2], ScreenSpan spans[2]);

#endif
