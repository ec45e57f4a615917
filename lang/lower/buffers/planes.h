// Between images and 2-D arrays: a channel as a plane, and an array as a grey picture.
#ifndef VPI_LANG_LOWER_BUFFERS_PLANES_H
#define VPI_LANG_LOWER_BUFFERS_PLANES_H

#include "lang/lower/lowerer.h"

// 0 to 3 for R, G, B and A, and from PLANE_Y on for a YUV image's own; otherwise -1.
int plane_number(Type image, const char *name);
// An array that has the image's own cells.
Symbol *plane_of(Lowerer *l, Symbol *image, int number);
void plane_note_store(Lowerer *l, const Symbol *plane);
bool value_is_planar(Value value);
Value picture_of_array(Lowerer *l, Value array, Span span);
Value array_of_picture(Lowerer *l, Value picture);

#endif
