// Support for CUDA kernels whose warps work together. All 32 threads of a warp must call each of these. It is
// also C, for the test device.
#ifndef VPI_LANG_EMIT_CUDA_WARPS_H
#define VPI_LANG_EMIT_CUDA_WARPS_H

#define VP_LANE ((int)(threadIdx.x % GRID_WARP))
#define VP_VOTES(holds) __ballot_sync(0xFFFFFFFFU, holds)
#define VP_FROM(value, lane) __shfl_sync(0xFFFFFFFFU, value, lane)
#define VP_LATER(value, lanes) __shfl_down_sync(0xFFFFFFFFU, value, lanes)

// Neighbouring threads that name the same cell are a run. Returns how many threads after this one are in its
// run, or -1 for all when no run is longer than one. Sets `first` for the first of each run.
VP_INLINE int vp_run(int cell, int *first) {
    const unsigned ends = VP_VOTES(VP_LATER(cell, 1) != cell) | 0x80000000U;
    *first = (ends << 1 | 1) >> VP_LANE & 1;
    return ends == 0xFFFFFFFFU ? -1 : __ffs(ends >> VP_LANE) - 1;
}

#endif
