#include "rt/frame_time.h"

#include <math.h>

double index_seconds(const FrameIndex *index, double fps, int64_t number) {
    // The end is rounded twice.
    double even = (double)number / fps, slack = number < index->count ? TIME_SLACK : 2 * TIME_SLACK;
    return fabs(index->seconds[number] - even) < fmin(slack, 0.25 / fps) ? even : index->seconds[number];
}

double earliest_seconds(double seconds) {
    static const double time_rounding = 1e-9;
    return seconds - time_rounding;
}
