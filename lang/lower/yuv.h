// YUV images, and the tags of all pictures.
#ifndef VPI_LANG_LOWER_YUV_H
#define VPI_LANG_LOWER_YUV_H

#include "lang/lower/lowerer.h"
#include "lang/tags.h"

// properties.c
// From the next round on, every image has a variable for its tags.
void tags_require(Lowerer *l);
// Of an image or a stream; 0 for NULL or anything else.
Instr *tags_read(Lowerer *l, const Symbol *symbol);
// Also where the image came from, for its rate and its length. `from` may be NULL.
void tags_inherit(Lowerer *l, Symbol *image, const Symbol *from);
Instr *tags_field(Lowerer *l, Instr *tags, TagField field);
// Whether it is one; others are offered to the suggestion.
bool property_read(Lowerer *l, const Symbol *picture, const char *name, Suggestion *suggestion, Value *value);
bool property_is_settable(const char *name);
Value property_assign(Lowerer *l, const Expr *expr, Symbol *picture);
// Whether the language declares this constant as a value of some property.
bool property_names(const char *constant);

// yuv.c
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
// An image or a stream in the model that the binding names; other values as they are.
Value value_in_model(Lowerer *l, Value value, const Binding *binding, Span span);

// each_plane.c
bool plane_call_applies(const Invocation *invocation);
Value plane_call(Lowerer *l, const Invocation *invocation);
// A colour that is given to such a call becomes that of its plane.
Value plane_call_argument(Lowerer *l, const Invocation *invocation, Value value);
// `.step` and `.luma_size`.
bool plane_call_field(Lowerer *l, const Symbol *image, const char *name, Value *value);

#endif
