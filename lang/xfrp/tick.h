// The statements of one tick, for translate.c to put in a loop or a frame block.
#ifndef VPI_LANG_XFRP_TICK_H
#define VPI_LANG_XFRP_TICK_H

#include "lang/ir/ir.h"
#include "lang/xfrp/writer.h"

// Gives each @last its first value.
void tick_prepare(TreeWriter w, const XfrpModule *module);
// `inputs` is as for xfrp_translate.
void tick_write(TreeWriter w, const XfrpModule *module, const Port *inputs);

// An array file with one dimension is a series of single values, or else one tick's row.
static inline bool tick_is_flat(const Definition *input, const Port *inputs) {
    return inputs && inputs[input->file].rank == 1;
}

#endif
