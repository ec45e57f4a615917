// The address and the guard of an access, split into what is uniform and what varies.
#ifndef VPI_LANG_LOOP_VECTOR_ADDRESSES_H
#define VPI_LANG_LOOP_VECTOR_ADDRESSES_H

#include "lang/loop/vector/vectoriser.h"

// An access's guard: the part of it that is uniform, or NULL, and what varies.
typedef struct {
    Node *uniform;
    const Instr *size; // where the column must be inside this
    bool irregular;    // where anything else varies
} Guard;

// With `made`, the guard's uniform part is worked out.
Guard address_guard(Vectoriser *v, const Instr *access, bool made);
// Whether only the column can vary.
bool address_in_one_row(const Vectoriser *v, const Instr *access);
bool address_same_rows(const Instr *a, const Instr *b);
// Whether some lanes may have a cell where others have none; with `running`, or may not run.
bool address_has_holes(Vectoriser *v, const Instr *access, bool running);
// Without a border rule that has no effect.
const Instr *address_index(const Vectoriser *v, const Instr *access, int dimension);
Node *address_plus_cells(const Vectoriser *v, const Var *buffer, Node *address, Node *cells);
// With the uniform indexes from `first` on; the buffer's start where a guard is given and fails.
Node *address_of_row(Vectoriser *v, const Instr *access, int first, Node *guard);
Node *address_of_cell(Vectoriser *v, const Instr *access, Node *row, const LaneForm *column);
Node *address_stride(const Vectoriser *v, const Var *buffer, int dimension);
// What an index is masked with, or NULL.
Node *address_ring(const Vectoriser *v, const Var *buffer, int dimension);
// What the other indexes add, in cells and in 32-bit lanes. Where every lane's cell is there, constants may
// move to `row` instead, so that neighbours share their offsets.
Node *address_offsets(Vectoriser *v, const Instr *access, Node **row, int part);
// Where the guard holds, and with `running` the lane runs; NULL for everywhere.
Node *address_mask(Vectoriser *v, const Instr *access, bool running, int part);

#endif
