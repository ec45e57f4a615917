// The passes over the IR. lang/compile.c gives their order.
#ifndef VPI_LANG_PASS_PASSES_H
#define VPI_LANG_PASS_PASSES_H

#include "lang/base/text.h"
#include "lang/ir/ir.h"

// Forwards variables and copies, shares equal values, folds, hoists out of loops and unrolls small ones.
// Returns whether another run may find more.
bool pass_simplify(Program *program);
// Removes what nothing uses, and records what is live around each loop.
void pass_sweep(Program *program);
// Records liveness, and lets go of each buffer after its last use, so that later writes need no copy.
void pass_release(Program *program, bool sweep);
// Whether pass_float_sums needs simplified code, to tell which cells an iteration has to itself.
bool float_sums_need_indexes(const Program *program);
// Makes float sums across a block add in double precision.
void pass_float_sums(Program *program);
// Shares planes that a block leaves unchanged or makes equal. Returns whether it found any.
bool pass_channels(Program *program);
// Adds the terms of a sum that have one weight before multiplying them. Returns whether it found any.
bool pass_regroup(Program *program);
// Joins blocks that pass arrays on element by element. Needs liveness. Returns whether it found any.
bool pass_merge(Program *program);
// Joins blocks of one size that only take totals. Returns whether it found any.
bool pass_totals(Program *program);
// Joins scans along the same rows or columns. Needs liveness. Returns whether it found any.
bool pass_lines(Program *program);
// Keeps the pixel blocks inside boxes from being unrolled, until pass_tiles has seen them.
void tiles_hold(Program *program);
// Takes blocks over tiles apart into blocks over columns. Needs liveness. Returns whether to simplify again.
bool pass_tiles(Program *program);
// Makes one block of nested loops whose iterations are independent. Needs liveness. Returns whether it found
// any.
bool pass_collapse(Program *program);
// Tries a block in parallel when its iterations are likely to set a variable before they read it. Likewise.
bool pass_privatise(Program *program);
// Makes totals of the cells and the flags that all a block's iterations share. Likewise.
bool pass_promote(Program *program);
// Moves a dimension that is short, or that a block transposes, into its body. Likewise.
bool pass_move_inside(Program *program);
// Runs iterations that can share much of their work side by side. Likewise.
bool pass_jam(Program *program);
// Computes blocks inside those that read them. Needs liveness. Returns whether it found any.
bool pass_fuse(Program *program, bool for_gpu);
// Replaces costly functions of one byte by tables: with `loops` the loops, and otherwise the expressions.
// Returns whether it found any.
bool pass_tables(Program *program, bool loops);
// Estimates powers that only become bytes. Simplifying would undo it. Returns whether it found any.
bool pass_near(Program *program);
// Keeps results that only later blocks use on the GPU. Simplifying would undo it. Needs liveness.
void pass_resident(Program *program);
// Chooses the kernels and how each runs. Needs pass_sweep's liveness.
void pass_plan(Program *program);
// Marks the kernels that may be fused in sliding rows when they run: with each other, and if it
// `converts`, with the conversions of input and output images.
void pass_pipelines(Program *program, bool converts);
// Whether there are several frame blocks, or one in a branch. The order of prints then depends on what has
// been folded, so the evaluator too needs simplified code.
bool streams_need_folding(const Program *program);
// Lets streams be consumed before their frame blocks' results are needed. Needs liveness, and no
// instruction may move after it.
void pass_streams(Program *program);
// Finds the strings that need not be kept.
void pass_strings(Program *program);
// How each block runs, for --explain.
void explain_blocks(const Program *program, Text *out);

#endif
