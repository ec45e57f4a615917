// Bundles of planes: the elements of lists, and how planes reach a conversion.
#ifndef VPI_LANG_LOWER_BUFFERS_BUNDLES_H
#define VPI_LANG_LOWER_BUFFERS_BUNDLES_H

#include "lang/lower/lowerer.h"

// An empty one.
Var *bundle_create(Lowerer *l, const char *name);
void bundle_put(Lowerer *l, Var *bundle, int first, Var *const *planes, int most);
void bundle_pick(Lowerer *l, Var *const *planes, int most, Var *bundle);
Instr *bundle_tags(Lowerer *l, Var *bundle);
// Into a bundle, or a bundle into a list.
void bundle_put_item(Lowerer *l, Var *list, Instr *index, Var *item);
// With its border and its tags.
Var *bundle_pack(Lowerer *l, const Symbol *element);
// From its place in its list.
void bundle_unpack(Lowerer *l, Symbol *element);

#endif
