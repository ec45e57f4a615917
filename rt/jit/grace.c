#include "rt/jit/grace.h"

#include "rt/jit/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char kind[] = "abandoned compilations";
static const double typical_seconds = 0.3, longest_wait = 3;

typedef struct {
    double lost; // on libtcc, since the last wait
    double cost; // a guess at the compiler's time
} GraceRecord;

static GraceRecord recall(const char *text) {
    GraceRecord record = {.cost = typical_seconds};
    size_t size;
    void *stored = cache_get(kind, text, &size);
    if (stored && size == sizeof record) memcpy(&record, stored, size);
    free(stored);
    return record;
}

double grace_period(const char *text) {
    GraceRecord record = recall(text);
    return record.lost >= record.cost ? fmin(3 * record.cost, longest_wait) : 0;
}

void grace_note_abandoned(const char *text, double ran, double waited) {
    GraceRecord record = recall(text);
    if (waited > 0)
        record = (GraceRecord){.cost = fmax(2 * record.cost, ran + waited)};
    else
        record.lost += ran;
    cache_put(kind, text, &record, sizeof record);
}
