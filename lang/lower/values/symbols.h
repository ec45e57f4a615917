// Names, their inferred types, and the IR variables that hold them. A symbol lasts for one round, and
// widening its type asks for another.
#ifndef VPI_LANG_LOWER_VALUES_SYMBOLS_H
#define VPI_LANG_LOWER_VALUES_SYMBOLS_H

#include "lang/lower/lowerer.h"
#include "lang/tags.h"

Site *site_callee(Lowerer *l, Site *site, const void *where);
Symbol *symbol_temporary(Lowerer *l, const char *name, Type type);
Symbol *symbol_history(Lowerer *l, const Symbol *like);
// A name that lasts as long as a block, for the caller to put in `locals`.
Symbol *symbol_local(Lowerer *l, const Binding *binding);
// NULL when the name is nowhere assigned in the function.
Symbol *symbol_find(Lowerer *l, const char *name);
Symbol *symbol_target(Lowerer *l, const char *name);
// It is given an unknown value. In a function that nothing calls, its numbers may thus be vectors.
void symbol_mark_unknown(Lowerer *l, const Symbol *symbol);
void symbol_widen(Lowerer *l, Symbol *symbol, Type type);
// Widens the symbol for a value of `type`, and says whether it can take one.
bool symbol_admit(Lowerer *l, Symbol *symbol, Type type, Span span);
Value symbol_read(Lowerer *l, Symbol *symbol);
// Gives the symbol what the binding says of its cells, for all of its function. It precedes the assignment.
void symbol_declare(Lowerer *l, Symbol *symbol, const Binding *binding);
// Makes an image or a stream one of floats, if the binding says so.
void symbol_apply_floats(Lowerer *l, Symbol *symbol, const Binding *binding);
// Fills a new plane from one of another cell type, or with opaque alpha when `from` is NULL.
void symbol_fill_plane(Lowerer *l, Var *plane, Var *from, int rank, Instr *const *size);
// The variables that its cells enter and leave the program by; a missing one is NULL.
Var *symbol_port_plane(const Symbol *symbol, int k);
// Takes the sizes from the first plane.
void symbol_measure(Lowerer *l, Symbol *symbol);
int symbol_rank(const Symbol *symbol);
// Keeps the variable's range up to date, for bounding history.
void lower_set(Lowerer *l, Var *var, Instr *value);
// With that range.
Instr *lower_get(Lowerer *l, Var *var);

// From the next round on, every image has a variable for its tags.
void tags_require(Lowerer *l);
// Of an image or a stream; 0 for NULL or anything else.
Instr *tags_read(Lowerer *l, const Symbol *symbol);
// Also where the image came from, for its rate and its length. `from` may be NULL.
void tags_inherit(Lowerer *l, Symbol *image, const Symbol *from);
Instr *tags_field(Lowerer *l, Instr *tags, TagField field);

#endif
