// Draws text in the built-in font of dots, as a mask of ones and zeros.
#ifndef VPI_RT_TEXT_DOTS_H
#define VPI_RT_TEXT_DOTS_H

#include "rt/text/layout.h"

bool dots_draw(const char *text, TextCanvas *canvas, void *context, Error *error);

#endif
