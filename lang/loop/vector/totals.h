// Reductions over a block. Each lane keeps its own total between totals_start_row and totals_end_row.
#ifndef VPI_LANG_LOOP_VECTOR_TOTALS_H
#define VPI_LANG_LOOP_VECTOR_TOTALS_H

#include "lang/loop/vector/vectoriser.h"

bool is_total(const Use *use);
LaneType fold_type(Op fold, LaneType type);
void totals_start_row(Vectoriser *v);
void totals_end_row(Vectoriser *v);
void totals_end_trip(Vectoriser *v);
void totals_add(Vectoriser *v, const Instr *fold);
Node *totals_read(Vectoriser *v, const Var *var);
void totals_check_extreme(Vectoriser *v, const Instr *fold);

#endif
