// How far a block may move down its region, for the passes that join it to a later one. In
//
//     i@range(n) { a[i] = b[i]; }   x = 1;   b[0] = 2;
//
// it may pass `x = 1`, but not the store to `b`, which it reads.
#ifndef VPI_LANG_PASS_MOTION_H
#define VPI_LANG_PASS_MOTION_H

#include "lang/ir/side_table.h"

// The variables that the block reads or writes, for the functions below.
SideTable motion_variables(const Program *program, const Instr *block);
bool motion_reads_result(const SideTable *variables, const Instr *instr);
bool motion_overwrites(const SideTable *variables, const Instr *instr);
// The first instruction of the block's region that it cannot be moved past; NULL when there is none nearby.
Instr *motion_first_obstacle(const SideTable *variables, const Instr *block);

#endif
