#include "rt/convert/rows.h"
#include "rt/convert/yuv.h"
#include "rt/media/avframe.h"
#include "rt/media/pixel_format.h"
#include "rt/media/props.h"
#include "rt/media/samples.h"

#include <libavutil/imgutils.h>
#include <stdlib.h>

Picture *picture_wrap(AVFrame *frame, Error *error) {
    if (!frame) return NULL;
    Picture *picture = calloc(1, sizeof *picture);
    if (!picture) {
        av_frame_free(&frame);
        media_no_memory(error);
        return NULL;
    }
    picture->frame = frame;
    return picture;
}

int picture_width(const Picture *picture) {
    return picture->frame->width;
}

int picture_height(const Picture *picture) {
    return picture->frame->height;
}

FrameTime picture_time(const Picture *picture) {
    return picture->time;
}

void picture_release(Picture *picture) {
    if (!picture) return;
    av_frame_free(&picture->frame);
    av_frame_free(&picture->file_props);
    free(picture);
}

Tags picture_tags(const Picture *picture, Tags file_tags) {
    return props_sample_tags(picture->frame, file_tags);
}

bool picture_is_yuv(const Picture *picture) {
    return format_is_yuv(picture->frame->format);
}

bool picture_is_float(const Picture *picture) {
    return samples_are_float(picture->frame->format);
}

bool picture_suits(const Picture *picture, Tags tags) {
    Tags own = picture_tags(picture, tags);
    LumaWeights have = luma_weights(tags_get(own, TAGS_MATRIX)),
                want = luma_weights(tags_get(tags, TAGS_MATRIX));
    bool fields = (tags_get(own, TAGS_FIELDS) > FIELDS_PROGRESSIVE) ==
                  (tags_get(tags, TAGS_FIELDS) > FIELDS_PROGRESSIVE);
    return picture_is_yuv(picture) && have.red == want.red &&
           (tags_get(own, TAGS_RANGE) == RANGE_FULL) == (tags_get(tags, TAGS_RANGE) == RANGE_FULL) &&
           tags_get(own, TAGS_SHIFT_X) == tags_get(tags, TAGS_SHIFT_X) &&
           tags_get(own, TAGS_SHIFT_Y) == tags_get(tags, TAGS_SHIFT_Y) &&
           (fields || !tags_get(own, TAGS_SHIFT_Y));
}

bool picture_is_like(const Picture *origin, const Picture *picture) {
    return origin && picture_is_yuv(origin) && picture_width(origin) == picture_width(picture) &&
           picture_height(origin) == picture_height(picture) &&
           format_depth(origin->frame->format) == format_depth(picture->frame->format) &&
           picture_suits(picture, picture_tags(origin, 0));
}

YuvTask picture_host_task(const Picture *picture, const Planes *planes) {
    const AVFrame *frame = picture->frame;
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    YuvTask task = {
        .stride = planes->stride,
        .width = frame->width,
        .height = frame->height,
        .shift_x = layout->log2_chroma_w,
        .shift_y = layout->log2_chroma_h,
        .sample_type = format_depth(frame->format) > 8 ? YUV_WORDS : YUV_BYTES,
        .deep = planes->deep,
    };
    yuv_prepare(&task, props_sample_tags(frame, 0), planes->unclamped, false);
    const Origin *origin = planes->origin;
    if (origin) yuv_prepare_origin(&task, origin->deep, origin->unclamped);
    for (int i = 0; origin && i < 3; i++) {
        task.origin[i] = origin->native ? origin->native[i] : origin->picture->frame->data[i];
        task.origin_stride[i] = origin->picture->frame->linesize[i];
    }
    for (int i = 0; i < 4; i++) task.plane[i] = planes->plane[i];
    for (int i = 0; i < layout->nb_components; i++) {
        task.native[i] = frame->data[i];
        task.native_stride[i] = frame->linesize[i];
    }
    return task;
}

static void convert(const Picture *picture, const Planes *planes, bool packing, int top, int bottom) {
    const AVFrame *frame = picture->frame;
    if (format_is_yuv(frame->format)) {
        YuvTask task = picture_host_task(picture, planes);
        rows_convert_yuv(&task, packing, top, bottom, rows_best_level());
        return;
    }
    if (samples_are_float(frame->format)) {
        samples_convert_rows(frame, planes, packing, top, bottom);
        return;
    }
    RgbTask task = {
        .pixels = frame->data[0],
        .pixel_stride = frame->linesize[0],
        .width = frame->width,
        .channels = av_pix_fmt_desc_get(frame->format)->nb_components,
        .wide = format_depth(frame->format) > 8,
        .plane = {planes->plane[0], planes->plane[1], planes->plane[2], planes->plane[3]},
        .stride = planes->stride,
        .deep = planes->deep,
    };
    rows_convert_rgb(&task, packing, top, bottom, rows_best_level());
}

void picture_unpack(const Picture *picture, const Planes *to, int top, int bottom) {
    convert(picture, to, false, top, bottom);
}

void picture_pack(Picture *picture, const Planes *from, int top, int bottom) {
    convert(picture, from, true, top, bottom);
}

// A frame that is resident on a GPU has such strides already.
static int device_stride(const AVFrame *frame, int plane) {
    return FFALIGN(abs(frame->linesize[plane]), 4);
}

PictureBytes picture_bytes(const Picture *picture, int rows) {
    enum { DEVICE_ALIGNMENT = 256 };
    const AVFrame *frame = picture->frame;
    PictureBytes bytes = {.rows = rows};
    for (int i = 0; i < av_pix_fmt_count_planes(frame->format); i++) {
        bytes.offset[i] = bytes.size;
        bytes.size +=
            FFALIGN((size_t)device_stride(frame, i) * (size_t)format_plane_rows(frame->format, i, rows),
                    (size_t)DEVICE_ALIGNMENT);
    }
    return bytes;
}

void picture_copy(const Picture *picture, const PictureBytes *bytes, char *block, bool into_picture) {
    const AVFrame *frame = picture->frame;
    for (int i = 0; i < av_pix_fmt_count_planes(frame->format); i++) {
        uint8_t *planes[2] = {(uint8_t *)block + bytes->offset[i], frame->data[i]};
        int strides[2] = {device_stride(frame, i), frame->linesize[i]};
        av_image_copy_plane(planes[into_picture], strides[into_picture], planes[!into_picture],
                            strides[!into_picture], av_image_get_linesize(frame->format, frame->width, i),
                            format_plane_rows(frame->format, i, bytes->rows));
    }
}

YuvTask picture_device_task(const Picture *picture, void *const native[4], const Planes *planes) {
    YuvTask task = picture_host_task(picture, planes);
    task.height = planes->rows;
    for (int i = 0; i < 4; i++)
        if (task.native[i])
            task.native[i] = native[i], task.native_stride[i] = device_stride(picture->frame, i);
    for (int i = 0; planes->origin && i < 3; i++)
        task.origin_stride[i] = device_stride(planes->origin->picture->frame, i);
    return task;
}
