// Support for CUDA kernels whose warps work together. It is also C, for the test device.
#ifndef VPI_LANG_PRELUDE_CUDA_WARPS_H
#define VPI_LANG_PRELUDE_CUDA_WARPS_H

#define VP_LANE ((int)(threadIdx.x % GRID_WARP))

// All 32 threads of a warp must call each of these.
#define vp_all(holds) (!__ballot_sync(0xFFFFFFFFU, !(holds)))
#define vp_from(value, lane) __shfl_sync(0xFFFFFFFFU, value, lane)
#define vp_later(value, lanes) __shfl_down_sync(0xFFFFFFFFU, value, lanes)

// Neighbouring threads that name the same cell are a run. Gives a bit for the last thread of each.
VP_INLINE unsigned vp_run_ends(int cell) {
    return __ballot_sync(0xFFFFFFFFU, vp_later(cell, 1) != cell) | 0x80000000U;
}

VP_INLINE int vp_run_leads(unsigned ends) {
    return (ends << 1 | 1) >> VP_LANE & 1;
}

// How many threads after this one are in its run; -1 for all when no run is longer than one.
VP_INLINE int vp_run_others(unsigned ends) {
    return ends == 0xFFFFFFFFU ? -1 : __ffs(ends >> VP_LANE) - 1;
}

#endif
