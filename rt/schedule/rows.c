// Follows rows from a stage to the stages that it reads.
#include "rt/schedule/pipeline.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"

Rows rows_union(Rows a, Rows b) {
    return a.from == a.to ? b : b.from == b.to ? a : (Rows){lesser(a.from, b.from), greater(a.to, b.to)};
}

Rows rows_read(const Pipeline *pipeline, const Access *access, Rows rows, bool cyclic) {
    int64_t count = pipeline->held[access->held].buffer->shape.size[1];
    int64_t first = reach_first(access->reach, rows.from), last = reach_last(access->reach, rows.to - 1);
    if (cyclic) return (Rows){first, last + 1};
    if (access->reach.border == BORDER_MIRROR) {
        int64_t reflected = 2 * count - 1 - last;
        last = greater(last, -1 - first), first = lesser(first, reflected);
    }
    return (Rows){clamped(first, 0, count - 1), clamped(last, 0, count - 1) + 1};
}

Rows rows_storing(const Pipeline *pipeline, const Held *held, Rows rows, bool cyclic) {
    if (cyclic || rows.from == rows.to) return rows;
    int64_t last = pipeline->stages[first_stage(held->writer)].rows - 1;
    return (Rows){clamped(floor_quotient(rows.from - held->stored.lo, held->stored.scale), 0, last),
                  clamped(floor_quotient(rows.to - 1 - held->stored.lo, held->stored.scale), 0, last) + 1};
}

Rows rows_stored(const Held *held, Rows rows) {
    return (Rows){reach_first(held->stored, rows.from), reach_first(held->stored, rows.to)};
}

size_t row_bytes(const Shape *shape) {
    return (size_t)(shape->stride[0] * shape->size[2] * shape->size[3]) * (size_t)cell_bytes(shape->cell);
}
