// Names, their inferred types, and the IR variables that hold them. A symbol lasts for one round, and
// widening its type asks for another.
#ifndef VPI_LANG_LOWER_SYMBOLS_H
#define VPI_LANG_LOWER_SYMBOLS_H

#include "lang/lower/lowerer.h"

Type type_join(Type a, Type b);
bool type_equal(Type a, Type b);
// Whether a value of it refers to its symbol, rather than having parts.
bool type_is_held(Type type);
Type type_with_dtype(Type array, Dtype dtype);
// Of a number, or of each component.
IrType type_scalar(Type type);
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
Value symbol_read(Lowerer *l, Symbol *symbol);
void symbol_assign(Lowerer *l, Symbol *symbol, Value value, Span span);
// Gives a temporary the cells of another image or array, in its own type.
void symbol_convert(Lowerer *l, Symbol *symbol, Symbol *from, Span span);
// Gives an image or an array fresh cells of zero. An image gets the tags of `like`, which may be NULL.
void symbol_create(Lowerer *l, Symbol *symbol, Type type, int rank, Instr *const *size, const Symbol *like,
                   Span span);
// Gives the symbol what the binding says of its cells, for all of its function. It precedes the assignment.
void symbol_declare(Lowerer *l, Symbol *symbol, const Binding *binding);
// Makes an image or a stream one of floats, if the binding says so.
void symbol_apply_tag(Lowerer *l, Symbol *symbol, const Binding *binding);
// Fills a new plane from one of another cell type, or with opaque alpha when `from` is NULL.
void symbol_fill_plane(Lowerer *l, Var *plane, Var *from, int rank, Instr *const *size);
void symbol_zero(Lowerer *l, Symbol *symbol);
// The variables that its cells enter and leave the program by; a missing one is NULL.
Var *symbol_port_plane(const Symbol *symbol, int k);
// For an image whose port planes have been set.
void symbol_adopt(Lowerer *l, Symbol *image, Instr *tags);
// Takes the sizes from the first plane.
void symbol_measure(Lowerer *l, Symbol *symbol);
int symbol_rank(const Symbol *symbol);
// Keeps the variable's range up to date, for bounding history.
void lower_set(Lowerer *l, Var *var, Instr *value);

#endif
