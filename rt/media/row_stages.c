#include "rt/media/row_stages.h"

#include "rt/media/resident.h"

#include <stdlib.h>

typedef struct {
    RowConversion conversion; // first, as the scheduler passes its address back
    Picture *picture;
    Planes planes;
    Origin origin;
} RowStage;

static void convert_part(const RowConversion *conversion, char *const planes[4], const int64_t strides[4],
                         int64_t top, int64_t count) {
    const RowStage *stage = (const RowStage *)conversion;
    Planes part = stage->planes;
    part.stride = strides[0], part.top = (int)top;
    for (int k = 0; k < conversion->planes; k++) part.plane[k] = planes[k];
    if (conversion->fills)
        picture_unpack(stage->picture, &part, (int)top, (int)(top + count));
    else
        picture_pack(stage->picture, &part, (int)top, (int)(top + count));
}

// An odd last column is done by squares of two rows.
static RowStage *create(Picture *picture, const Port *type, int planes, int group, bool fills) {
    if (type->yuv || !picture_is_yuv(picture) || picture_width(picture) % 2 ||
        picture_height(picture) % group)
        return NULL;
    RowStage *stage = malloc(sizeof *stage);
    if (stage)
        *stage = (RowStage){{.run = convert_part, planes, fills, group},
                            picture,
                            .planes = {.deep = type->real, .unclamped = type->unclamped}};
    return stage;
}

RowConversion *row_stage_unpacking(const Picture *picture, const Port *type) {
    if (type->yuv || !resident_fetch(picture->frame, &(Error){0})) return NULL;
    return (RowConversion *)create((Picture *)picture, type, 3 + type->alpha, 1, true);
}

RowConversion *row_stage_packing(const Frame *frame, Packing packing, Picture *picture) {
    int planes = frame->plane[3] ? 4 : 3;
    for (int k = 0; k < planes; k++)
        if (frame->plane[k]->shape.cell != (packing.type->real ? CELL_LEVEL : CELL_BYTE)) return NULL;
    Tags tags = picture_tags(picture, 0);
    int group = !tags_get(tags, TAGS_SHIFT_Y) ? 1 : tags_get(tags, TAGS_FIELDS) > FIELDS_PROGRESSIVE ? 4 : 2;
    if (packing.origin.picture && !packing.type->yuv &&
        !resident_fetch(packing.origin.picture->frame, &(Error){0}))
        return NULL;
    RowStage *stage = packing.dither ? NULL : create(picture, packing.type, planes, group, false);
    if (stage && picture_is_like(packing.origin.picture, picture))
        stage->origin = packing.origin, stage->planes.origin = &stage->origin;
    return (RowConversion *)stage;
}
