#include "rt/frame_time.h"

#include <math.h>

double slack_at_rate(double slack, double fps) {
    return fmin(slack, 0.25 / fps);
}

double index_seconds(const FrameIndex *index, double fps, int64_t number) {
    // The end is rounded twice.
    double even = (double)number / fps, slack = number < index->count ? TIME_SLACK : 2 * TIME_SLACK;
    return fabs(index->seconds[number] - even) < slack_at_rate(slack, fps) ? even : index->seconds[number];
}

double earliest_seconds(double seconds) {
    static const double time_rounding = 1e-9;
    return seconds - time_rounding;
}
