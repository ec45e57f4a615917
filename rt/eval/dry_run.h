// Compiles the kernels that a slider may lead to, before it does. In
//
//     if (radius < 8) img > Narrow(radius) > img; else img > Wide(radius) > img;
//
// one side runs. A dry run then goes through both with buffers that have sizes but no cells, to find what
// arguments the other's kernels would get. Where it guesses wrong, they are compiled again when they run.
#ifndef VPI_RT_EVAL_DRY_RUN_H
#define VPI_RT_EVAL_DRY_RUN_H

#include "rt/eval/machine.h"

// Notes the machine's state, before an instruction with FLAG_TUNED runs. NULL if it has had its dry run, or
// memory is short.
Machine *dry_run_begin(const Machine *machine, const Instr *tuned);
// Makes the dry run from that state, which may be NULL, and frees it. It has no effect on the run.
void dry_run_end(Machine *before, const Instr *tuned);

#endif
