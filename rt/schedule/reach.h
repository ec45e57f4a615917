// A RowReach with the numbers of one launch.
#ifndef VPI_RT_SCHEDULE_REACH_H
#define VPI_RT_SCHEDULE_REACH_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t scale; // 0 when nothing is known
    int64_t divisor, lo, hi;
    int border;
} Reach;

static inline int64_t floor_quotient(int64_t a, int64_t b) {
    return b == 1 ? a : a / b - (a % b < 0);
}

// The first and the last row of the buffer that a row of the block may touch, before the border rule.
static inline int64_t reach_first(Reach reach, int64_t row) {
    return floor_quotient(row * reach.scale + reach.lo, reach.divisor);
}
static inline int64_t reach_last(Reach reach, int64_t row) {
    return floor_quotient(row * reach.scale + reach.hi, reach.divisor);
}

// Whether each row of the block has rows of the buffer to itself.
static inline bool reach_is_disjoint(Reach reach) {
    return reach.divisor == 1 && reach.hi - reach.lo < reach.scale;
}

#endif
