// YUV images from and to the caller's planes. A deep plane holds its codes over 2^(bits - 8), and deep alpha
// goes from 0 to 255 as an RGB image's does.
#include "rt/api/yuv.h"

#include "rt/api/transfer.h"

#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/value.h"
#include "rt/eval/convert.h"
#include "rt/schedule/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

enum { UNSPECIFIED = 2 }; // in H.273
enum { ROW_ALIGNMENT = 64, SMALLEST_PAGE = 4096 };

// The caller's planes, for as long as some buffer uses one.
typedef struct {
    atomic_int users;
    void (*done)(void *user);
    void *user;
} Loan;

static const char plane_names[] = "YUVA";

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

static bool is_skipped(const vplang_view *plane) {
    return !plane->plane[0].data;
}

static bool check_planes(const vplang_view *planes, int count, bool giving, vplang_error **error) {
    if (!planes || count < 3 || count > 4) {
        fail_with(error, VPLANG_MISUSE, "a YUV image has 3 or 4 planes");
        return false;
    }
    for (int k = 0; k < count; k++) {
        const char *problem = planes[k].channels != 1 || planes[k].rank != 2
                                  ? "it must have 2 dimensions and 1 channel"
                              : (unsigned)planes[k].cell > VPLANG_UINT16 ? "its cells must be uint8 or uint16"
                              : planes[k].cell != planes->cell           ? "its cells must be those of Y"
                              : planes[k].cuda != planes->cuda ? "it must be in the same kind of memory as Y"
                              : giving && is_skipped(&planes[k]) ? NULL
                                                                 : transfer_view_problem(&planes[k], true);
        if (problem) return fail_with(error, VPLANG_MISUSE, "plane %c: %s", plane_names[k], problem), false;
    }
    return true;
}

static void end_loan(void *lender) {
    Loan *loan = lender;
    if (--loan->users) return;
    loan->done(loan->user);
    free(loan);
}

// Kernels may read a little past the last row, which is harmless if that stays within its page.
static bool borrow_plane(Buffer *plane, const vplang_view *view, Loan *loan) {
    const vplang_plane *cells = view->plane;
    uintptr_t last = (uintptr_t)cells->data + shape_bytes(&plane->shape) - 1;
    if (view->cuda || view->cell != VPLANG_UINT8 || cells->stride[0] != 1 ||
        cells->stride[1] != plane->shape.stride[0] || (uintptr_t)cells->data % ROW_ALIGNMENT ||
        last / SMALLEST_PAGE != (last + OVERREAD) / SMALLEST_PAGE)
        return false;
    loan->users++;
    buffer_borrow(plane, cells->data, loan, end_loan);
    return true;
}

static bool has_sizes(const vplang_view *planes, int count, const Frame *frame, Error *error) {
    for (int k = 0; k < count; k++) {
        const int64_t *given = planes[k].size, *wanted = frame->plane[k]->shape.size;
        if (!is_skipped(&planes[k]) && (given[0] != wanted[0] || given[1] != wanted[1]))
            return error_set(error,
                             "plane %c is %" PRId64 " wide and %" PRId64 " high, but must be %" PRId64
                             " and %" PRId64,
                             plane_names[k], given[0], given[1], wanted[0], wanted[1]);
    }
    return true;
}

static int code_bits(const Frame *frame) {
    return tags_code_bits(frame->tags, frame->plane[0]->shape.cell == CELL_LEVEL);
}

static TransferMode mode_of(const Frame *frame, int plane, bool giving) {
    int bits = code_bits(frame);
    float most = (float)((1 << bits) - 1);
    return (TransferMode){giving, .scale = plane < 3 ? (float)(1 << (bits - 8)) : most / 255, .most = most};
}

// To free; NULL when memory runs out.
static RowConversion *plane_in_rows(const vplang_view *view, const Frame *frame, int plane, bool giving) {
    return transfer_in_rows(view, &(Frame){.plane = {frame->plane[plane]}}, mode_of(frame, plane, giving));
}

static vplang_status move_planes(const vplang_context *context, const vplang_view *planes, int count,
                                 const Frame *frame, bool giving, Loan *loan, vplang_error **error) {
    for (int k = 0; k < count; k++) {
        if (is_skipped(&planes[k]) || (loan && borrow_plane(frame->plane[k], &planes[k], loan))) continue;
        TransferMode mode = mode_of(frame, k, giving);
        vplang_status status =
            transfer_frame(context, &planes[k], &(Frame){.plane = {frame->plane[k]}}, &mode, error);
        if (status != VPLANG_OK) return status;
        if (mode.misfit)
            return fail_with(error, VPLANG_MISUSE, "plane %c has a code that needs more than %d bits",
                             plane_names[k], code_bits(frame));
        if (!giving && planes->cuda)
            buffer_device_wrote(context->engine.gpu, frame->plane[k], frame->plane[k]->shape.rows);
    }
    return VPLANG_OK;
}

static vplang_value *take_planes(vplang_context *context, const vplang_view *planes, int count,
                                 const vplang_tags *tags, Loan *loan, bool lent, vplang_error **error) {
    static const vplang_tags plain = {0};
    if (!check_planes(planes, count, false, error) || !context_is_usable(context, error)) return NULL;
    if (!tags) tags = &plain;
    const char *problem = tags_problem(tags, planes->cell);
    if (problem) return fail_with(error, VPLANG_MISUSE, "a YUV image's %s", problem), NULL;
    Port port = {.kind = PORT_IMAGE,
                 .real = planes->cell == VPLANG_UINT16,
                 .alpha = count == 4,
                 .yuv = true,
                 .tagged = true};
    Error cause;
    Accessor accessor = engine_accessor(&context->engine, &cause);
    Frame frame = {.tags = pack_tags(tags, planes)};
    bool made = frame_create_yuv(&accessor, port.real ? CELL_LEVEL : CELL_BYTE, planes->size[0],
                                 planes->size[1], &frame) &&
                (!port.alpha || (frame.plane[3] = buffer_create(&accessor, frame.plane[0]->shape, false)));
    vplang_status status = !made ? fail_for_memory(error)
                           : !has_sizes(planes, count, &frame, &cause)
                               ? fail_with(error, VPLANG_MISUSE, "%s", cause.message)
                           : lent ? VPLANG_OK
                                  : move_planes(context, planes, count, &frame, false, loan, error);
    vplang_value *value = status == VPLANG_OK ? value_create(context, &port, &frame, NULL) : NULL;
    if (value) value->on_device = planes->cuda, value->provisional = true;
    for (int k = 0; value && lent && k < count; k++)
        if (!(value->own.each[k] = plane_in_rows(&planes[k], &frame, k, false)))
            vplang_value_release(value), value = NULL;
    if (!value && status == VPLANG_OK) fail_for_memory(error);
    frame_release(&frame);
    return value;
}

vplang_value *vplang_yuv(vplang_context *context, const vplang_view *planes, int count,
                         const vplang_tags *tags, vplang_error **error) {
    return take_planes(context, planes, count, tags, NULL, false, error);
}

vplang_value *yuv_borrow(vplang_context *context, const vplang_port *port, const vplang_view *planes,
                         int count, const vplang_tags *tags, vplang_error **error) {
    if (!check_planes(planes, count, false, error)) return NULL;
    bool lent = port->yuv && !planes->cuda;
    return take_planes(context, planes, count, tags, NULL, lent, error);
}

vplang_value *vplang_yuv_shared(vplang_context *context, const vplang_view *planes, int count,
                                const vplang_tags *tags, void (*done)(void *user), void *user,
                                vplang_error **error) {
    Loan *loan = malloc(sizeof *loan);
    if (!loan) return done(user), fail_for_memory(error), NULL;
    *loan = (Loan){1, done, user};
    vplang_value *value = take_planes(context, planes, count, tags, loan, false, error);
    end_loan(loan);
    return value; // NOLINT(clang-analyzer-unix.Malloc): the last plane to go frees the loan
}

// Those of `like`, but for the ones that the script chose.
static Tags tags_to_write(const Frame *rgb, const Frame *like) {
    Tags tags = frame_yuv_tags(like);
    for (TagField field = TAGS_DEPTH; field <= TAGS_ASPECT; field++)
        if (tags_get(rgb->tags, TAGS_CHOSEN) >> field & 1)
            tags = tags_with(tags, field, tags_get(rgb->tags, field));
    return tags;
}

vplang_value *vplang_to_yuv(const vplang_value *image, const vplang_value *like, bool made_from,
                            vplang_error **error) {
    if (!image || !like || image->type.kind != VPLANG_IMAGE || image->type.yuv || !like->type.yuv ||
        image->context != like->context)
        return fail_with(error, VPLANG_MISUSE, "the images must be RGB and YUV, and of one context"), NULL;
    if (!context_is_usable(image->context, error)) return NULL;
    const Frame *given = value_frame(image), *origin = value_frame(like);
    Frame rgb = {.tags = tags_to_write(given, origin)}, yuv = {0};
    bool deep = tags_get(rgb.tags, TAGS_DEPTH) > 8;
    for (TagField field = TAGS_DEPTH; field <= TAGS_RANGE; field++)
        made_from &= tags_get(rgb.tags, field) == tags_get(origin->tags, field);
    YuvOptions options = {.unclamped = image->type.unclamped,
                          .origin_deep = like->type.real || image->type.unclamped,
                          .origin_unclamped = image->type.unclamped,
                          .shallow = !deep};
    if (made_from) options.origin = *origin;
    const Engine *engine = &image->context->engine;
    Error cause = {"out of memory"};
    Accessor accessor = engine_accessor(engine, &cause);
    ThreadState caller = context_enter(image->context);
    bool done = true;
    for (int k = 0; done && k < 3; k++)
        done = (rgb.plane[k] =
                    frame_plane(&accessor, given, k, deep ? CELL_LEVEL : given->plane[k]->shape.cell));
    done = done && frame_to_yuv(engine, &accessor, &rgb, &options, &yuv);
    accessor_close(&accessor);
    context_leave(caller);
    Port port = {.kind = PORT_IMAGE, .real = deep, .yuv = true, .tagged = true};
    vplang_value *value = done ? value_create(image->context, &port, &yuv, NULL) : NULL;
    frame_release(&rgb), frame_release(&yuv);
    if (!value) return fail_with(error, VPLANG_FAILED, "%s", cause.message), NULL;
    value->on_device = image->on_device, value->provisional = true;
    return value;
}

vplang_status vplang_read_yuv(const vplang_value *value, const vplang_view *planes, int count,
                              vplang_error **error) {
    if (!value || !value->type.yuv)
        return fail_with(error, VPLANG_MISUSE, "only a YUV image can be read into planes");
    if (!check_planes(planes, count, true, error) || !context_is_usable(value->context, error))
        return VPLANG_MISUSE;
    if (planes->cell != value->type.cell)
        return fail_with(error, VPLANG_MISUSE, "this image's codes have %d bits, so they take %s",
                         value->type.tags.depth, value->type.cell == VPLANG_UINT8 ? "uint8" : "uint16");
    Error cause;
    Accessor accessor = engine_accessor(&value->context->engine, &cause);
    Frame frame = frame_share(value_frame(value));
    ThreadState caller = context_enter(value->context);
    bool whole = count < 4 || frame.plane[3] ||
                 (frame.plane[3] = frame_plane(&accessor, &frame, 3, frame.plane[0]->shape.cell));
    context_leave(caller);
    vplang_status status = !whole ? fail_for_memory(error)
                           : !has_sizes(planes, count, &frame, &cause)
                               ? fail_with(error, VPLANG_MISUSE, "%s", cause.message)
                               : move_planes(value->context, planes, count, &frame, true, NULL, error);
    frame_release(&frame);
    return status;
}

// The input that has this very buffer as the same plane, or -1.
static int find_origin(const vplang_instance *instance, const Frame *frame, int plane) {
    for (int k = 0; frame->plane[plane] && k < instance->program->input_count; k++)
        if (instance->values[k] && value_frame(instance->values[k])->plane[plane] == frame->plane[plane])
            return k;
    return -1;
}

// A lent plane that the script left alone has not been read.
static bool fill_idle_plane(const vplang_value *input, int plane, Error *error) {
    const RowConversion *conversion = input->input->each[plane];
    Buffer *buffer = value_frame(input)->plane[plane];
    if (!conversion) return true;
    Accessor accessor = engine_accessor(&input->context->engine, error);
    return pipeline_convert_at_once(&accessor, conversion, (Buffer *[4]){buffer});
}

static const char *target_problem(const vplang_view *view, const vplang_type *type, const Buffer *plane) {
    if (!plane) return "the image has no alpha";
    if (view->cuda) return "it must be on the host";
    if (view->channels != 1) return "it must have 1 channel";
    return view->cell != type->cell ? "its cells must be those of the image's type"
                                    : transfer_view_problem(view, true);
}

bool yuv_redirect(const vplang_instance *instance, int port, const vplang_type *type, const Frame *frame,
                  Redirection *redirection, Error *error) {
    vplang_view planes[4] = {0};
    int owners[4], origins[4];
    for (int k = 0; k < 4; k++) {
        owners[k] = find_origin(instance, frame, k);
        const vplang_type *given = owners[k] < 0 ? NULL : &instance->values[owners[k]]->type;
        origins[k] = given && given->yuv && given->tags.depth == type->tags.depth ? owners[k] : -1;
    }
    if (!instance->yuv_target(instance->yuv_target_user, port, type, origins, planes))
        return error_set(error, "the output was refused");
    for (int k = 0; k < 4; k++) {
        const char *problem =
            is_skipped(&planes[k]) ? NULL : target_problem(&planes[k], type, frame->plane[k]);
        if (problem) return error_set(error, "the target for plane %c: %s", plane_names[k], problem);
    }
    if (!has_sizes(planes, 3 + (frame->plane[3] != NULL), frame, error)) return false;
    for (int k = 0; k < 4; k++) {
        if (is_skipped(&planes[k])) continue;
        if (owners[k] >= 0 && !fill_idle_plane(instance->values[owners[k]], k, error)) return false;
        if (!(redirection->conversions[k] = plane_in_rows(&planes[k], frame, k, true)))
            return error_set(error, "out of memory");
    }
    return true;
}

static bool convert(const vplang_value *value, const Port *rgb, Frame *frame, Error *error) {
    const Engine *engine = &value->context->engine;
    Accessor accessor = engine_accessor(engine, error);
    ThreadState caller = context_enter(value->context);
    bool done = frame_to_rgb(engine, &accessor, value_frame(value), rgb->real ? CELL_LEVEL : CELL_BYTE,
                             rgb->unclamped, frame);
    accessor_close(&accessor);
    context_leave(caller);
    return done;
}

bool value_as_rgb(const vplang_value *value, Frame *frame, Error *error) {
    if (value->port.yuv) return convert(value, &value->port, frame, error);
    return *frame = frame_share(value_frame(value)), true;
}

// As the command does with a file: what a plain input of `main` stores is not subsampled again.
vplang_value *yuv_for_port(vplang_value *value, const vplang_port *port, vplang_error **error) {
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
