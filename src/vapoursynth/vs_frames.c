#include "src/vapoursynth/vs_frames.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNSPECIFIED = 2, BT709 = 1, BT601 = 6, LEAST_HD_HEIGHT = 720, ASPECT_UNIT = 10000 };
enum { FIELD_BASED_BOTTOM_FIRST = 1, FIELD_BASED_TOP_FIRST };

bool vs_frames_check(const Filter *filter, int clip, ErrorText *message) {
    const VsVideoInfo *info = filter->vs->getVideoInfo(filter->clips[clip]);
    const VsFormat *format = &info->format;
    if (!format->family || !info->width)
        return error_text_set(message, "clip %d must have one format and one size throughout", clip + 1);
    char name[32] = "";
    filter->vs->getVideoFormatName(format, name);
    if (format->sample_type == VS_FLOAT ? format->bits != 32 : format->bits > 16)
        return error_text_set(message,
                              "clip %d is %s, but samples must be integers of 8 to 16 bits, or 32-bit floats",
                              clip + 1, name);
    return (format->shift_x < 2 && format->shift_y < 2) ||
           error_text_set(message, "clip %d is %s, but chroma must be at least half the size of luma",
                          clip + 1, name);
}

// The library's RGB has 8 bits, 16 or floats, and its YUV has integers. Other samples go by way of 16 bits.
static bool needs_scratch(const VsFormat *format) {
    return format->family == VS_YUV ? format->sample_type == VS_FLOAT : format->bits > 8 && format->bits < 16;
}

static vplang_view view_of_plane(const VsApi *vs, const VsFrame *frame, int plane, void *data) {
    int bytes = vs->getVideoFrameFormat(frame)->bytes;
    return vplang_interleaved(data,
                              bytes == 1   ? VPLANG_UINT8
                              : bytes == 2 ? VPLANG_UINT16
                                           : VPLANG_FLOAT32,
                              vs->getFrameWidth(frame, plane), vs->getFrameHeight(frame, plane), 1,
                              vs->getStride(frame, plane));
}

// A frame's planes as the library takes them, and as they are.
typedef struct {
    const VsFormat *format;
    vplang_view views[3], own[3];
    uint16_t *scratch; // to free
} FramePlanes;

// `own` is filled in already; a plane without data is left out.
static bool allocate_scratch(FramePlanes *planes, ErrorText *message) {
    memcpy(planes->views, planes->own, sizeof planes->views);
    if (!needs_scratch(planes->format)) return true;
    size_t cells = (size_t)planes->own->size[0] * (size_t)planes->own->size[1];
    if (!(planes->scratch = malloc((cells * (size_t)planes->format->planes + 1) * sizeof *planes->scratch)))
        return error_text_set(message, "out of memory");
    for (int k = 0; k < planes->format->planes; k++) {
        const vplang_view *own = &planes->own[k];
        planes->views[k] = vplang_interleaved(own->plane->data ? planes->scratch + (size_t)k * cells : NULL,
                                              VPLANG_UINT16, own->size[0], own->size[1], 1, 0);
    }
    return true;
}

// NaN is 0.
static uint16_t nearest_word(float code) {
    float low = code > 0 ? code : 0;
    return (uint16_t)((low < UINT16_MAX ? low : UINT16_MAX) + 0.5F);
}

static void copy_scratch(const FramePlanes *planes, bool to_scratch) {
    bool floats = planes->format->sample_type == VS_FLOAT;
    float white = floats ? 1 : (float)((1 << planes->format->bits) - 1), scale = UINT16_MAX / white;
    for (int k = 0; planes->scratch && k < planes->format->planes; k++) {
        const vplang_view *own = &planes->own[k];
        float zero = floats && k ? 1 << 15 : 0;
        for (int64_t y = 0, width = own->size[0]; own->plane->data && y < own->size[1]; y++) {
            void *row = (char *)own->plane->data + y * own->plane->stride[1];
            uint16_t *words = (uint16_t *)planes->views[k].plane->data + y * width, *codes = row;
            float *reals = row;
            for (int64_t x = 0; to_scratch && x < width; x++)
                words[x] = nearest_word((floats ? reals[x] : (float)codes[x]) * scale + zero);
            for (int64_t x = 0; !to_scratch && floats && x < width; x++)
                reals[x] = ((float)words[x] - zero) / scale;
            for (int64_t x = 0; !to_scratch && !floats && x < width; x++)
                codes[x] = nearest_word((float)words[x] / scale);
        }
    }
}

static vplang_view join_planes(const vplang_view *planes, int count) {
    vplang_view view = planes[0];
    view.channels = count;
    for (int k = 1; k < count; k++) view.plane[k] = planes[k].plane[0];
    return view;
}

static int64_t property(const VsApi *vs, const VsMap *properties, const char *name, int64_t otherwise) {
    int failed = 0;
    int64_t number = vs->mapGetInt(properties, name, 0, &failed);
    return failed ? otherwise : number;
}

static int h273_code(const VsApi *vs, const VsMap *properties, const char *name) {
    int64_t code = property(vs, properties, name, UNSPECIFIED);
    return code == UNSPECIFIED ? 0 : code >= 0 && code <= UINT8_MAX ? (int)code : -1;
}

// _Range, in which 1 is full, took over from _ColorRange, in which 0 is.
static bool has_new_range(const VsApi *vs, const VsMap *properties) {
    return vs->mapNumElements(properties, "_Range") > 0;
}

// Where a frame says nothing, they are what players assume, as in the command.
static vplang_tags tags_of_frame(const VsApi *vs, const VsFrame *frame) {
    const VsFormat *format = vs->getVideoFrameFormat(frame);
    const VsMap *properties = vs->getFramePropertiesRO(frame);
    int64_t fields = property(vs, properties, "_FieldBased", 0);
    int64_t wide = property(vs, properties, "_SARNum", 0), high = property(vs, properties, "_SARDen", 0);
    bool floats = format->sample_type == VS_FLOAT;
    vplang_tags tags = {.depth = floats ? 16 : format->bits,
                        .matrix = h273_code(vs, properties, "_Matrix"),
                        .transfer = h273_code(vs, properties, "_Transfer"),
                        .primaries = h273_code(vs, properties, "_Primaries"),
                        .full_range = floats || (has_new_range(vs, properties)
                                                     ? property(vs, properties, "_Range", 0) == 1
                                                     : property(vs, properties, "_ColorRange", 1) == 0),
                        .fields = fields == FIELD_BASED_TOP_FIRST      ? VPLANG_TOP_FIRST
                                  : fields == FIELD_BASED_BOTTOM_FIRST ? VPLANG_BOTTOM_FIRST
                                                                       : VPLANG_PROGRESSIVE,
                        .aspect = wide > 0 && high > 0 ? (float)wide / (float)high : 1};
    if (!tags.matrix) tags.matrix = vs->getFrameHeight(frame, 0) >= LEAST_HD_HEIGHT ? BT709 : BT601;
    return tags;
}

typedef struct {
    const VsApi *vs;
    const VsFrame *frame;
} Reference;

static void let_go(void *user) {
    Reference *reference = user;
    reference->vs->freeFrame(reference->frame);
    free(reference);
}

vplang_value *vs_frame_to_image(const Filter *filter, const VsFrame *frame, ErrorText *message) {
    const VsApi *vs = filter->vs;
    FramePlanes planes = {.format = vs->getVideoFrameFormat(frame)};
    for (int k = 0; k < planes.format->planes; k++)
        planes.own[k] = view_of_plane(vs, frame, k, (void *)vs->getReadPtr(frame, k));
    if (!allocate_scratch(&planes, message)) return NULL;
    copy_scratch(&planes, true);
    vplang_error *error = NULL;
    vplang_value *image = NULL;
    Reference *reference = NULL;
    if (planes.format->family != VS_YUV) {
        vplang_view view = join_planes(planes.views, planes.format->planes);
        image = vplang_image(filter->context, &view, &error);
    } else if ((reference = malloc(sizeof *reference))) {
        vplang_tags tags = tags_of_frame(vs, frame);
        *reference = (Reference){vs, vs->addFrameRef(frame)};
        image = vplang_yuv_shared(filter->context, planes.views, 3, &tags, let_go, reference, &error);
    }
    free(planes.scratch);
    if (!image) error ? error_text_take(message, error) : error_text_set(message, "out of memory");
    return image;
}

// The picture as YUV if the first clip is, and to release.
static vplang_value *in_family(const Filter *filter, const vplang_value *picture, const vplang_value *source,
                               vplang_error **error) {
    if (filter->source.format.family != VS_YUV || vplang_type_of(picture)->yuv)
        return vplang_value_retain((vplang_value *)picture);
    return vplang_to_yuv(picture, source, !filter->reach.retimes, error);
}

static VsFormat format_of_image(const Filter *filter, const vplang_type *type) {
    VsFormat format = filter->source.format;
    if (format.family != VS_YUV) return format;
    if (type->size[0] > 1) format.shift_x = type->chroma[0] < type->size[0];
    if (type->size[1] > 1) format.shift_y = type->chroma[1] < type->size[1];
    if (format.sample_type == VS_FLOAT && type->tags.depth == 16) return format;
    format.sample_type = VS_INTEGER, format.bits = type->tags.depth, format.bytes = 1 + (format.bits > 8);
    return format;
}

VsFormat vs_frame_format(const Filter *filter, const vplang_value *picture, const vplang_value *source) {
    vplang_value *image = in_family(filter, picture, source, NULL);
    VsFormat format = image ? format_of_image(filter, vplang_type_of(image)) : filter->source.format;
    vplang_value_release(image);
    return format;
}

static bool check_image(const Filter *filter, const vplang_type *type, ErrorText *message) {
    const VsVideoInfo *made = &filter->made;
    VsFormat format = format_of_image(filter, type);
    long long width = type->size[0], height = type->size[1];
    if (width != made->width || height != made->height)
        return error_text_set(message, "this frame is %lldx%lld, but the first is %dx%d", width, height,
                              made->width, made->height);
    if (memcmp(&format, &made->format, sizeof format) != 0)
        return error_text_set(message, "this frame has another depth or subsampling than the first");
    return (width && height && !(width & format.shift_x) && !(height & format.shift_y)) ||
           error_text_set(
               message,
               "the result is %lldx%lld, but a clip's sides are above 0, and even where chroma is halved",
               width, height);
}

static void write_tags(const VsApi *vs, VsFrame *frame, const vplang_tags *tags, const VsFrame *source) {
    VsMap *properties = vs->getFramePropertiesRW(frame);
    const vplang_tags was = tags_of_frame(vs, source), *before = &was;
    static const int field_based[] = {0, FIELD_BASED_TOP_FIRST, FIELD_BASED_BOTTOM_FIRST};
    if (tags->matrix != before->matrix) vs->mapSetInt(properties, "_Matrix", tags->matrix, VS_REPLACE);
    if (tags->transfer != before->transfer)
        vs->mapSetInt(properties, "_Transfer", tags->transfer, VS_REPLACE);
    if (tags->primaries != before->primaries)
        vs->mapSetInt(properties, "_Primaries", tags->primaries, VS_REPLACE);
    if (tags->fields != before->fields)
        vs->mapSetInt(properties, "_FieldBased", field_based[tags->fields], VS_REPLACE);
    if (tags->full_range != before->full_range && has_new_range(vs, properties))
        vs->mapSetInt(properties, "_Range", tags->full_range, VS_REPLACE);
    else if (tags->full_range != before->full_range)
        vs->mapSetInt(properties, "_ColorRange", !tags->full_range, VS_REPLACE);
    if (fabsf(tags->aspect - before->aspect) * ASPECT_UNIT < 0.5F) return;
    vs->mapSetInt(properties, "_SARNum", lroundf(tags->aspect * ASPECT_UNIT), VS_REPLACE);
    vs->mapSetInt(properties, "_SARDen", ASPECT_UNIT, VS_REPLACE);
}

static void write_properties(const Filter *filter, VsMap *properties, const FrameResult *result) {
    const VsApi *vs = filter->vs;
    if (filter->reach.retimes) {
        vs->mapDeleteKey(properties, "_AbsoluteTime");
        vs->mapSetInt(properties, "_DurationNum", filter->made.fps_denominator, VS_REPLACE);
        vs->mapSetInt(properties, "_DurationDen", filter->made.fps_numerator, VS_REPLACE);
    }
    for (int k = 1; k < filter->output_count; k++) {
        const vplang_value *value = result->outputs[k];
        const char *name = vplang_port_at(filter->program, filter->first_output + k)->name;
        if (value && vplang_get_string(value))
            vs->mapSetData(properties, name, vplang_get_string(value), -1, VS_UTF8, VS_REPLACE);
        else if (value && vplang_type_of(value)->real)
            vs->mapSetFloat(properties, name, vplang_get_double(value, 0), VS_REPLACE);
        else if (value)
            vs->mapSetInt(properties, name, vplang_get_integer(value, 0), VS_REPLACE);
    }
}

// It shares the planes of the frames in `kept`, and `planes` gets no data for those.
static VsFrame *make_frame(const Filter *filter, const vplang_type *type, const VsFrame **kept,
                           const VsFrame *source, vplang_view *planes) {
    const VsApi *vs = filter->vs;
    const VsVideoInfo *made = &filter->made;
    VsFrame *frame = vs->newVideoFrame2(&made->format, made->width, made->height, kept,
                                        (const int[]){0, 1, 2}, source, filter->core);
    for (int k = 0; k < made->format.planes; k++)
        planes[k] = view_of_plane(vs, frame, k, kept[k] ? NULL : vs->getWritePtr(frame, k));
    if (made->format.family == VS_YUV) write_tags(vs, frame, &type->tags, source);
    return frame;
}

static VsFrame *vs_frame_of_image(const Filter *filter, const vplang_value *image, SourceFrame source,
                                  ErrorText *message) {
    const VsApi *vs = filter->vs;
    FramePlanes planes = {.format = &filter->made.format};
    const VsFrame *kept[3] = {0};
    bool yuv = planes.format->family == VS_YUV;
    for (int k = 0; yuv && k < 3 && planes.format->bits == filter->source.format.bits; k++)
        if (vplang_same_plane(image, source.image, k)) kept[k] = source.frame;
    VsFrame *frame = make_frame(filter, vplang_type_of(image), kept, source.frame, planes.own);
    if (!allocate_scratch(&planes, message)) return vs->freeFrame(frame), NULL;
    vplang_error *error = NULL;
    vplang_view view = join_planes(planes.views, planes.format->planes);
    vplang_status status =
        yuv ? vplang_read_yuv(image, planes.views, 3, &error) : vplang_read(image, &view, &error);
    if (status == VPLANG_OK) copy_scratch(&planes, false);
    free(planes.scratch);
    if (status != VPLANG_OK) return vs->freeFrame(frame), error_text_take(message, error), NULL;
    return frame;
}

const VsFrame *vs_frame_of_result(const Filter *filter, const FrameResult *result, SourceFrame source,
                                  ErrorText *message) {
    vplang_error *error = NULL;
    vplang_value *image = in_family(filter, result->outputs[0], source.image, &error);
    if (!image) return error_text_take(message, error), NULL;
    VsFrame *frame = check_image(filter, vplang_type_of(image), message)
                         ? vs_frame_of_image(filter, image, source, message)
                         : NULL;
    if (frame) write_properties(filter, filter->vs->getFramePropertiesRW(frame), result);
    vplang_value_release(image);
    return frame;
}

bool direct_is_possible(const Filter *filter, const vplang_value *picture) {
    bool open = vplang_type_of(picture)->yuv == (filter->source.format.family == VS_YUV);
    for (int k = 0; k < filter->clip_count; k++)
        open &= !needs_scratch(&filter->vs->getVideoInfo(filter->clips[k])->format);
    return open;
}

static bool give_planes(void *user, int port, const vplang_type *type, const int origins[4],
                        vplang_view planes[4]) {
    (void)port;
    DirectRun *direct = user;
    const VsFrame *kept[3] = {0};
    if ((direct->refused = !check_image(direct->filter, type, direct->message))) return false;
    for (int k = 0; origins && k < 3; k++) kept[k] = origins[k] < 0 ? NULL : direct->frames[origins[k]];
    direct->made = make_frame(direct->filter, type, kept, direct->frames[0], planes);
    return true;
}

static bool give_view(void *user, int port, const vplang_type *type, vplang_view *view) {
    vplang_view planes[4] = {0};
    if (!give_planes(user, port, type, NULL, planes)) return false;
    *view = join_planes(planes, ((DirectRun *)user)->filter->made.format.planes);
    return true;
}

static bool lend(const Filter *filter, vplang_instance *instance, int clip, const VsFrame *frame,
                 ErrorText *message) {
    const VsApi *vs = filter->vs;
    const VsFormat *format = vs->getVideoFrameFormat(frame);
    vplang_view planes[3] = {0};
    for (int k = 0; k < format->planes; k++)
        planes[k] = view_of_plane(vs, frame, k, (void *)vs->getReadPtr(frame, k));
    vplang_error *error = NULL;
    vplang_status status = VPLANG_OK;
    if (format->family != VS_YUV) {
        vplang_view view = join_planes(planes, format->planes);
        status = vplang_lend(instance, clip, &view, &error);
    } else if (format->bits > 8) {
        vplang_tags tags = tags_of_frame(vs, frame);
        status = vplang_lend_yuv(instance, clip, planes, 3, &tags, &error);
    } else {
        // These need no conversion at all.
        vplang_value *image = vs_frame_to_image(filter, frame, message);
        if (!image) return false;
        status = vplang_set(instance, clip, image, &error);
        vplang_value_release(image);
    }
    return status == VPLANG_OK || error_text_take(message, error);
}

bool direct_begin(DirectRun *direct, vplang_instance *instance) {
    const Filter *filter = direct->filter;
    vplang_set_target(instance, give_view, direct);
    vplang_set_yuv_target(instance, give_planes, direct);
    for (int k = 0; k < filter->clip_count; k++)
        if (!lend(filter, instance, k, direct->frames[k], direct->message)) return false;
    return true;
}

const VsFrame *direct_end(DirectRun *direct, const FrameResult *result) {
    const VsApi *vs = direct->filter->vs;
    if (!result) return vs->freeFrame(direct->made), NULL;
    write_properties(direct->filter, vs->getFramePropertiesRW(direct->made), result);
    return direct->made;
}
