// Swizzles and indexes of vectors and matrices. A selection starts with all components, is narrowed, and is
// then read or written.
#ifndef VPI_LANG_LOWER_SELECTIONS_H
#define VPI_LANG_LOWER_SELECTIONS_H

#include "lang/lower/lowerer.h"

typedef struct {
    Type type;
    Instr *place[MOST_PARTS];
    bool repeats;
} VectorSelection;

// How many letters the name has, or 0 if it is no swizzle of those.
int swizzle_parse(const char *name, const char *letters, int *places);
bool is_swizzle(const char *name);
VectorSelection selection_all(Lowerer *l, Type type);
// These two narrow a selection, and are false after an error.
bool selection_swizzle(Lowerer *l, VectorSelection *selection, const char *name, Span span);
bool selection_index(Lowerer *l, VectorSelection *selection, const Expr *expr);
Value selection_read(Lowerer *l, const VectorSelection *selection, Value vector);
// Returns the components that may have changed.
unsigned selection_write(Lowerer *l, const VectorSelection *selection, Value *vector, Value value, Span span);

#endif
