// Compiles the kernels that a slider may lead to, before it does. In
//
//     if (radius < 8) img > Narrow(radius) > img; else img > Wide(radius) > img;
//
// one side runs. A rehearsal then goes through both with buffers that have sizes but no cells, to find what
// arguments the other's kernels would get. Where it guesses wrong, they are compiled again when they run.
#ifndef VPI_RT_EVAL_REHEARSAL_H
#define VPI_RT_EVAL_REHEARSAL_H

#include "rt/eval/machine.h"

// Notes the machine's state, before an instruction with FLAG_TUNED runs. NULL if that has been rehearsed, or
// memory is short.
Machine *rehearsal_begin(const Machine *machine, const Instr *tuned);
// Rehearses the instruction from that state, which may be NULL, and frees it. It has no effect on the run.
void rehearsal_end(Machine *before, const Instr *tuned);

#endif
