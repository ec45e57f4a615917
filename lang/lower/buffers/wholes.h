// Expressions and reductions of whole images and arrays, each of which becomes one block.
#ifndef VPI_LANG_LOWER_BUFFERS_WHOLES_H
#define VPI_LANG_LOWER_BUFFERS_WHOLES_H

#include "lang/lower/lowerer.h"

// An operation on values of which some are whole images or arrays.
struct Whole {
    Value (*apply)(Lowerer *l, const Whole *whole, const Value *elements);
    const Expr *expr;
    const Value *args;
    int count;
    Span span;
    bool gives_numbers; // or vectors, so that images give an array
    bool chooses;       // the second or the third operand by the first, alpha included
};

bool value_is_whole(Value value);
// A value that is `pending`: only its kind is known, and it has no symbol.
Value whole_defer(Lowerer *l, Whole operation);
Value whole_compute(Lowerer *l, const Value *value);
// Keeps an operand from seeing what a later one assigns.
void whole_protect(Lowerer *l, Value *value, const Expr *later);
// Replaces a plane of an image by a number, or by an array of its size.
void whole_store(Lowerer *l, Symbol *plane, const Value *value, Span span);
// By OP_ADD, OP_MIN or OP_MAX.
Value whole_reduce(Lowerer *l, const Value *value, Op op, bool mean, Span span);

#endif
