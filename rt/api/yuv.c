// YUV images from and to the caller's planes. A deep plane holds its codes over 2^(bits - 8), and deep alpha
// goes from 0 to 255 as an RGB image's does.
#include "rt/api/transfer.h"

#include "rt/eval/yuv.h"

#include <inttypes.h>

enum { UNSPECIFIED = 2 }; // in H.273

static const char plane_names[] = "YUVA";

void yuv_describe(const Frame *frame, vplang_type *type) {
    if (!type->yuv) return;
    Tags tags = frame->tags;
    int fields = tags_get(tags, TAGS_FIELDS), aspect = tags_get(tags, TAGS_ASPECT);
    type->tags = (vplang_tags){.depth = tags_code_bits(tags, type->real),
                               .matrix = tags_get(tags, TAGS_MATRIX),
                               .transfer = tags_get(tags, TAGS_TRANSFER),
                               .primaries = tags_get(tags, TAGS_PRIMARIES),
                               .full_range = tags_get(tags, TAGS_RANGE) == RANGE_FULL,
                               .fields = (vplang_fields)(fields ? fields - FIELDS_PROGRESSIVE : 0),
                               .aspect = aspect ? (float)aspect / ASPECT_UNIT : 1};
    type->cell = type->tags.depth > 8 ? VPLANG_UINT16 : VPLANG_UINT8;
    for (int d = 0; d < 2; d++) type->chroma[d] = frame->plane[1]->shape.size[d];
}

static const char *tags_problem(const vplang_tags *tags, vplang_cell cell) {
    if (tags->depth && (cell == VPLANG_UINT8 ? tags->depth != 8 : tags->depth < 9 || tags->depth > 16))
        return "depth is 8 in uint8, and from 9 to 16 in uint16";
    if (tags->matrix < 0 || tags->matrix > MATRIX_CL || tags->matrix == 3 || tags->matrix == 8)
        return "matrix is one of the H.273 codes 1, 4 to 7, 9 and 10";
    if (tags->transfer < 0 || tags->transfer > tags_mask(TAGS_TRANSFER))
        return "transfer is an H.273 code, below 32";
    if (tags->primaries < 0 || tags->primaries > tags_mask(TAGS_PRIMARIES))
        return "primaries are an H.273 code, below 32";
    if ((unsigned)tags->fields > VPLANG_BOTTOM_FIRST) return "fields are a vplang_fields";
    return tags->aspect == 0 || (tags->aspect >= 0.01F && tags->aspect <= MOST_ASPECT)
               ? NULL
               : "aspect is from 0.01 to 100";
}

static Tags pack_tags(const vplang_tags *given, const vplang_view *planes) {
    const int fields[] = {[TAGS_DEPTH] = given->depth ? given->depth : 8 * transfer_cell_bytes(planes->cell),
                          [TAGS_MATRIX] = given->matrix == UNSPECIFIED ? 0 : given->matrix,
                          [TAGS_RANGE] = given->full_range ? RANGE_FULL : RANGE_LIMITED,
                          [TAGS_TRANSFER] = given->transfer == UNSPECIFIED ? 0 : given->transfer,
                          [TAGS_PRIMARIES] = given->primaries == UNSPECIFIED ? 0 : given->primaries,
                          [TAGS_FIELDS] = FIELDS_PROGRESSIVE + (int)given->fields,
                          [TAGS_ASPECT] = (int)(given->aspect * ASPECT_UNIT),
                          [TAGS_SHIFT_X] = planes[1].size[0] < planes[0].size[0],
                          [TAGS_SHIFT_Y] = planes[1].size[1] < planes[0].size[1]};
    Tags tags = 0;
    for (int k = 0; k < COUNT_OF(fields); k++) tags = tags_with(tags, (TagField)k, fields[k]);
    return tags;
}

static bool check_planes(const vplang_view *planes, int count, vplang_error **error) {
    if (!planes || count < 3 || count > 4)
        return fail_with(error, VPLANG_MISUSE, "a YUV image has 3 or 4 planes"), false;
    for (int k = 0; k < count; k++) {
        const char *problem = planes[k].channels != 1 || planes[k].rank != 2
                                  ? "it must have 2 dimensions and 1 channel"
                              : (unsigned)planes[k].cell > VPLANG_UINT16 ? "its cells must be uint8 or uint16"
                              : planes[k].cell != planes->cell           ? "its cells must be those of Y"
                              : planes[k].cuda != planes->cuda ? "it must be in the same kind of memory as Y"
                                                               : view_problem(&planes[k], true);
        if (problem) return fail_with(error, VPLANG_MISUSE, "plane %c: %s", plane_names[k], problem), false;
    }
    return true;
}

static vplang_status move_planes(const vplang_context *context, const vplang_view *planes, int count,
                                 const Frame *frame, bool giving, vplang_error **error) {
    for (int k = 0; k < count; k++) {
        const int64_t *given = planes[k].size, *wanted = frame->plane[k]->shape.size;
        if (given[0] != wanted[0] || given[1] != wanted[1])
            return fail_with(error, VPLANG_MISUSE,
                             "plane %c is %" PRId64 " wide and %" PRId64 " high, but must be %" PRId64
                             " and %" PRId64,
                             plane_names[k], given[0], given[1], wanted[0], wanted[1]);
    }
    int bits = tags_code_bits(frame->tags, frame->plane[0]->shape.cell == CELL_LEVEL);
    float most = (float)((1 << bits) - 1);
    for (int k = 0; k < count; k++) {
        Passage passage = {giving, .scale = k < 3 ? (float)(1 << (bits - 8)) : most / 255, .most = most};
        vplang_status status =
            transfer_frame(context, &planes[k], &(Frame){.plane = {frame->plane[k]}}, &passage, error);
        if (status != VPLANG_OK) return status;
        if (passage.misfit)
            return fail_with(error, VPLANG_MISUSE, "plane %c has a code that needs more than %d bits",
                             plane_names[k], bits);
        if (!giving && planes->cuda)
            buffer_device_wrote(context->engine.gpu, frame->plane[k], frame->plane[k]->shape.rows);
    }
    return VPLANG_OK;
}

vplang_value *vplang_yuv(vplang_context *context, const vplang_view *planes, int count,
                         const vplang_tags *tags, vplang_error **error) {
    static const vplang_tags plain = {0};
    if (!check_planes(planes, count, error) || !context_is_usable(context, error)) return NULL;
    if (!tags) tags = &plain;
    const char *problem = tags_problem(tags, planes->cell);
    if (problem) return fail_with(error, VPLANG_MISUSE, "a YUV image's %s", problem), NULL;
    Port port = {.kind = PORT_IMAGE,
                 .real = planes->cell == VPLANG_UINT16,
                 .alpha = count == 4,
                 .yuv = true,
                 .tagged = true};
    Error cause;
    Link link = {.memory = context->engine.memory, .error = &cause};
    Frame frame = {.tags = pack_tags(tags, planes)};
    bool made = frame_create_yuv(&link, port.real ? CELL_LEVEL : CELL_BYTE, planes->size[0], planes->size[1],
                                 &frame) &&
                (!port.alpha || (frame.plane[3] = buffer_create(&link, frame.plane[0]->shape, false)));
    vplang_status status =
        made ? move_planes(context, planes, count, &frame, false, error) : fail_for_memory(error);
    vplang_value *value = status == VPLANG_OK ? value_create(context, &port, &frame, NULL) : NULL;
    if (value) value->on_device = planes->cuda, value->provisional = true;
    if (!value && status == VPLANG_OK) fail_for_memory(error);
    frame_release(&frame);
    return value;
}

vplang_status vplang_read_yuv(const vplang_value *value, const vplang_view *planes, int count,
                              vplang_error **error) {
    if (!value || !value->type.yuv)
        return fail_with(error, VPLANG_MISUSE, "only a YUV image can be read into planes");
    if (!check_planes(planes, count, error) || !context_is_usable(value->context, error))
        return VPLANG_MISUSE;
    if (planes->cell != value->type.cell)
        return fail_with(error, VPLANG_MISUSE, "this image's codes have %d bits, so they take %s",
                         value->type.tags.depth, value->type.cell == VPLANG_UINT8 ? "uint8" : "uint16");
    Error cause;
    Link link = {.memory = value->context->engine.memory, .error = &cause};
    Frame frame = frame_share(value_frame(value));
    bool whole = count < 4 || frame.plane[3] ||
                 (frame.plane[3] = frame_plane(&link, &frame, 3, frame.plane[0]->shape.cell));
    vplang_status status =
        whole ? move_planes(value->context, planes, count, &frame, true, error) : fail_for_memory(error);
    frame_release(&frame);
    return status;
}

static bool convert(const vplang_value *value, const Port *rgb, Frame *frame, Error *error) {
    const Engine *engine = &value->context->engine;
    Link link = {engine->memory, engine->gpu, NULL, .error = error};
    Visit visit = visit_begin(value->context);
    bool done = frame_to_rgb(engine, &link, value_frame(value), rgb->real ? CELL_LEVEL : CELL_BYTE,
                             rgb->unclamped, frame);
    link_close(&link);
    visit_end(visit);
    return done;
}

bool value_as_rgb(const vplang_value *value, Frame *frame, Error *error) {
    if (value->port.yuv) return convert(value, &value->port, frame, error);
    return *frame = frame_share(value_frame(value)), true;
}

// As the command does with a file: what a plain input of `main` stores is not subsampled again.
vplang_value *yuv_settle(vplang_value *value, const vplang_port *port, vplang_error **error) {
    if (port->yuv || port->kind == VPLANG_UNKNOWN) return vplang_value_retain(value);
    Port type = value->port;
    type.yuv = false, type.shallow = port->typed && !type.real, type.unclamped = port->typed,
    type.real |= port->typed;
    Error cause = {"out of memory"};
    Frame frame = {0};
    vplang_value *rgb =
        convert(value, &type, &frame, &cause) ? value_create(value->context, &type, &frame, NULL) : NULL;
    frame_release(&frame);
    if (!rgb) return fail_with(error, VPLANG_FAILED, "%s", cause.message), NULL;
    rgb->on_device = value->on_device;
    return rgb;
}
