// What the branches around an instruction tell of the integers that it uses. At the store in
//
//     for (y = -n; y < 8; y++) { if (y < 0) continue; out[8 * k + y] = 1; }
//
// y is from 0 to 7, although its own range starts at -n.
#ifndef VPI_LANG_LOOP_GUARDS_H
#define VPI_LANG_LOOP_GUARDS_H

#include "lang/ir/ir.h"

enum { MOST_GUARDS = 12 };

// Comparisons of integers whose results are known. Those that there is no room for are left out.
typedef struct {
    const Instr *comparisons[MOST_GUARDS];
    bool results[MOST_GUARDS];
    int count;
} Guards;

// For an access that is inside `root`, and does take place. Early exits are sought only so far back.
Guards guards_of(const Instr *access, const Instr *root, int furthest);
Range guards_range(const Guards *guards, const Instr *value);

#endif
