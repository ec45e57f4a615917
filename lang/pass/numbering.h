// The values made so far in a program that is being rebuilt: each is made once, and as far out of the open
// loops as its arguments allow.
//
//     for i: a[i] = (n + 1) * i + (n + 1);    ->    t = n + 1; for i: a[i] = t * i + t;
#ifndef VPI_LANG_PASS_NUMBERING_H
#define VPI_LANG_PASS_NUMBERING_H

#include "lang/ir/build.h"
#include "lang/ir/side_table.h"

typedef struct {
    Region *region;
    int64_t opened; // by the clock of variables' versions
} OpenRegion;

typedef struct {
    Builder b; // at the end of the innermost open region
    VECTOR(OpenRegion) open;
    SideTable depths; // where each region is or was in `open`
    Instr **entries;
    SideTable versions; // of the variable that each GET or LOAD has read
    int count, capacity;
    int64_t clock;
} Numbering;

void numbering_open(Numbering *numbering, Region *region);
void numbering_close(Numbering *numbering);
// NULL unless the region is open. It may be NULL.
const OpenRegion *numbering_find_open(const Numbering *numbering, const Region *region);
// Puts the detached `instr` outside all the loops that began after `version` and that it does not depend on.
Instr *numbering_place(Numbering *numbering, Instr *instr, int64_t version);
// The value that equals the detached `instr`, which is placed if it is the first. For a GET or a LOAD,
// `version` is that of its variable.
Instr *numbering_share(Numbering *numbering, Instr *instr, int64_t version);
// A shared pure value, in its simplest form.
Instr *numbering_op(Numbering *numbering, Op op, Instr *a, Instr *b, Instr *c);

#endif
