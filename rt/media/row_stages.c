#include "rt/media/row_stages.h"

#include "rt/convert/rows.h"
#include "rt/media/resident.h"

#include <stdlib.h>

typedef struct {
    RowConversion conversion; // first, as the scheduler passes its address back
    YuvTask task;             // all but the planes, which may be rings
    VectorLevel level;
} RowStage;

static void convert_part(const RowConversion *conversion, char *const planes[4], const int64_t strides[4],
                         int64_t top, int64_t count) {
    const RowStage *stage = (const RowStage *)conversion;
    YuvTask task = stage->task;
    task.stride = strides[0], task.top = (int)top;
    for (int k = 0; k < conversion->planes; k++) task.plane[k] = planes[k];
    rows_convert_yuv(&task, !conversion->fills, (int)top, (int)(top + count), stage->level);
}

static RowConversion *create(const Picture *picture, const Port *type, const Origin *origin,
                             RowConversion conversion) {
    RowStage *stage = malloc(sizeof *stage);
    if (!stage) return NULL;
    Planes planes = {.deep = type->real, .unclamped = type->unclamped, .origin = origin};
    *stage = (RowStage){conversion, picture_host_task(picture, &planes), rows_best_level()};
    return &stage->conversion;
}

RowConversion *row_stage_unpacking(const Picture *picture, const Port *type) {
    // An odd last column is done by squares of two rows.
    if (type->yuv || !picture_is_yuv(picture) || picture_width(picture) % 2 ||
        !resident_fetch(picture->frame, &(Error){0}))
        return NULL;
    return create(picture, type, NULL,
                  (RowConversion){.run = convert_part, .planes = 3 + type->alpha, .fills = true, .group = 1});
}

RowConversion *row_stage_packing(const Frame *frame, Packing packing, Picture *picture) {
    int planes = frame->plane[3] ? 4 : 3, group = packing_row_group(frame, packing, picture);
    if (!group || packing.dither) return NULL;
    if (packing.origin.picture && !resident_fetch(packing.origin.picture->frame, &(Error){0})) return NULL;
    return create(picture, packing.type,
                  picture_is_like(packing.origin.picture, picture) ? &packing.origin : NULL,
                  (RowConversion){.run = convert_part, .planes = planes, .group = group});
}
