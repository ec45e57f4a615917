// Pure values as scalars, lanes or masks. Each is made when it is first asked for, and then shared.
#ifndef VPI_LANG_LOOP_VECTOR_VALUES_H
#define VPI_LANG_LOOP_VECTOR_VALUES_H

#include "lang/loop/vector/vectoriser.h"

VectorOp vector_op_for(Op op);
Node *value_slot(const Vectoriser *v, int slot, IrType type);
Node *value_scalar(Vectoriser *v, const Instr *value);
// The low `bytes` of each lane's value.
Node *value_lanes(Vectoriser *v, const Instr *value, int bytes, int part);
// Where it is not 0.
Node *value_mask(Vectoriser *v, const Instr *value, int bytes, int part);
// Whether it is made as a mask, which is -1 where it is 1. To count it is then to subtract that.
bool value_is_test(const Vectoriser *v, const Instr *value);
// The form in the first lane, less its offset.
Node *value_origin(Vectoriser *v, const LaneForm *form);
// Gives a value that cannot wait its parts, in lanes of its own type.
void value_define(Vectoriser *v, const Instr *value, const Parts *parts);

#endif
