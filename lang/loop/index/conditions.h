// What the branches around an instruction tell of the integers that it uses. At the store in
//
//     for (y = -n; y < 8; y++) { if (y < 0) continue; out[8 * k + y] = 1; }
//
// y is from 0 to 7, although its own range starts at -n.
#ifndef VPI_LANG_LOOP_INDEX_CONDITIONS_H
#define VPI_LANG_LOOP_INDEX_CONDITIONS_H

#include "lang/ir/ir.h"

enum { MOST_CONDITIONS = 12 };

// Comparisons of integers whose results are known. Those that there is no room for are left out.
typedef struct {
    const Instr *comparisons[MOST_CONDITIONS];
    bool results[MOST_CONDITIONS];
    int count;
} Conditions;

// For an access that is inside `root`, and does take place. Early exits are sought only so far back.
Conditions conditions_of(const Instr *access, const Instr *root, int furthest);
Range conditions_range(const Conditions *conditions, const Instr *value);

#endif
