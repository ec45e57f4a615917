// YUV images, which have R, G and B beside their own planes. These keep the two sides in step.
#ifndef VPI_LANG_LOWER_BUFFERS_YUV_H
#define VPI_LANG_LOWER_BUFFERS_YUV_H

#include "lang/lower/lowerer.h"

// Derives the image's R, G and B from the Y, U and V of `from`, which may be itself.
void yuv_derive_rgb(Lowerer *l, Symbol *image, const Symbol *from);
// Derives its Y, U and V from its R, G and B, and those again from them.
void yuv_derive_planes(Lowerer *l, Symbol *image);
// Its planes have been set by other means.
void yuv_adopt_planes(Lowerer *l, Symbol *image);
void yuv_copy_planes(Lowerer *l, Symbol *image, const Symbol *from);
// The other side is brought up to date by yuv_end_statement.
void yuv_note_store(Lowerer *l, Symbol *image, bool native);
// `loop` is a scope that holds all of a loop or a block, or NULL; `first` counts the updates before it.
void yuv_end_statement(Lowerer *l, Instr *loop, int first);
// What a cell of the symbol's plane holds once the number is stored.
Instr *yuv_stored_form(Lowerer *l, const Symbol *symbol, Instr *number, const Var *plane);
// The sample that stands for the colour in the image's plane Y, U or V.
Instr *yuv_of_colour(Lowerer *l, const Symbol *image, Instr *const *rgb, int plane);

#endif
