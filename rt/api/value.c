// Values, apart from their way from and to the caller's memory.
#include "rt/api/value.h"

#include "lang/ir/apply.h"
#include "rt/api/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

vplang_kind kind_of_port(PortKind kind) {
    static const vplang_kind kinds[] = {
        [PORT_IMAGE] = VPLANG_IMAGE,    [PORT_STREAM] = VPLANG_STREAM, [PORT_ARRAY] = VPLANG_ARRAY,
        [PORT_NUMBER] = VPLANG_NUMBER,  [PORT_COLOUR] = VPLANG_COLOUR, [PORT_VECTOR] = VPLANG_VECTOR,
        [PORT_STRING] = VPLANG_STRING,  [PORT_LIST] = VPLANG_LIST,     [PORT_TABLE] = VPLANG_TABLE,
        [PORT_NOTHING] = VPLANG_UNKNOWN};
    return kinds[kind];
}

void value_describe_yuv(const Frame *frame, vplang_type *type) {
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

static vplang_cell cell_of_port(const Port *port) {
    PortKind kind = port->kind == PORT_LIST ? port->holds : port->kind;
    if (port->real) return port->wide ? VPLANG_FLOAT64 : VPLANG_FLOAT32;
    if (kind == PORT_IMAGE || kind == PORT_STREAM || port_is_text(kind)) return VPLANG_UINT8;
    if (kind != PORT_ARRAY || port->wide) return VPLANG_INT64;
    return port->dtype == DTYPE_UINT8    ? VPLANG_UINT8
           : port->dtype == DTYPE_INT16  ? VPLANG_INT16
           : port->dtype == DTYPE_UINT16 ? VPLANG_UINT16
                                         : VPLANG_INT32;
}

vplang_type type_of_port(const Port *port) {
    return (vplang_type){.kind = kind_of_port(port->kind),
                         .real = port->real,
                         .alpha = port->alpha,
                         .unclamped = port->unclamped,
                         .yuv = port->yuv,
                         .cell = cell_of_port(port)};
}

static void measure(vplang_value *value) {
    const Shape *shape = &value->own.frame.plane[0]->shape;
    vplang_type *type = &value->type;
    if (type->kind == VPLANG_LIST) {
        type->rank = 1, type->size[0] = shape->size[0];
        return;
    }
    memcpy(type->size, shape->size, sizeof type->size);
    type->rank = type->kind == VPLANG_IMAGE ? 2 : value->port.rank ? value->port.rank : shape->rank;
    if (type->kind == VPLANG_IMAGE) value_describe_yuv(&value->own.frame, type);
    // A rank that the script could not know is that of the dimensions in use.
    while (type->kind == VPLANG_ARRAY && !value->port.rank && type->rank > 1 &&
           type->size[type->rank - 1] == 1)
        type->rank--;
}

vplang_value *value_create(vplang_context *context, const Port *port, const Frame *frame,
                           const Scalar *parts) {
    const char *text = port_is_text(port->kind) && parts && parts[0].s ? parts[0].s : "";
    size_t size = strlen(text) + 1;
    vplang_value *value = malloc(sizeof *value + size);
    if (!value) return NULL;
    PortKind kind = port->kind == PORT_STREAM ? PORT_IMAGE : port->kind;
    *value = (vplang_value){.references = 1,
                            .context = port_has_cells(kind) ? context_retain(context) : NULL,
                            .type = type_of_port(port),
                            .port = {.kind = kind,
                                     .holds = kind == PORT_LIST ? port->holds : PORT_NOTHING,
                                     .real = port->real,
                                     .dtype = port->dtype,
                                     .wide = port->wide,
                                     .yuv = port->yuv,
                                     .tagged = port->tagged,
                                     .alpha = port->alpha,
                                     .rank = port->rank,
                                     .rows = port->rows,
                                     .columns = port->columns,
                                     .unclamped = port->unclamped,
                                     .shallow = port->shallow,
                                     .coloured = port->coloured,
                                     .grey = port->grey,
                                     .bordered = port->bordered},
                            .input = &value->own};
    memcpy(value->text, text, size);
    value->type.kind = kind_of_port(kind);
    if (kind == PORT_TABLE) {
        value->type.rank = 1;
        for (const char *at = text; *at; at++) value->type.size[0] += *at == '\n';
    }
    if (kind == PORT_VECTOR) {
        value->type.rank = 1 + (port->columns > 1);
        value->type.size[0] = port->rows, value->type.size[1] = port->columns;
    }
    // Parts are compared whole, so a float must leave no stale bytes beside it.
    for (int k = 0; parts && k < port_part_count(port); k++)
        value->port.part[k] = port_part_type(port, k) == TYPE_FLOAT ? scalar_float(parts[k].f) : parts[k];
    if (port_is_text(kind)) value->port.part[0].s = value->text;
    memcpy(value->own.part, value->port.part, sizeof value->own.part);
    if (!frame) return value;
    value->own.frame = frame_share(frame);
    // An empty list may have no buffer, but an input needs one.
    Accessor accessor = engine_accessor(&context->engine, &(Error){""});
    if (!frame->plane[0] &&
        !frame_create(&accessor, shape_make(CELL_LIST, 1, &(int64_t){0}), 1, false, &value->own.frame))
        return vplang_value_release(value), NULL;
    measure(value);
    return value;
}

vplang_value *value_of_input(vplang_context *context, const Port *port, const Input *input) {
    vplang_value *value = value_create(context, port, NULL, NULL);
    if (value) value->input = input, value->port.moving = port->moving;
    return value;
}

vplang_value *vplang_integer(int64_t number) {
    return value_create(NULL, &(Port){.kind = PORT_NUMBER}, NULL, (Scalar[PORT_PARTS]){scalar_int(number)});
}

vplang_value *vplang_float(float number) {
    return value_create(NULL, &(Port){.kind = PORT_NUMBER, .real = true}, NULL,
                        (Scalar[PORT_PARTS]){scalar_float(number)});
}

vplang_value *vplang_double(double number) {
    return value_create(NULL, &(Port){.kind = PORT_NUMBER, .real = true, .wide = true}, NULL,
                        (Scalar[PORT_PARTS]){scalar_double(number)});
}

vplang_value *vplang_colour(float red, float green, float blue) {
    const float channels[] = {red, green, blue, 255};
    Port port = {.kind = PORT_COLOUR};
    Scalar parts[PORT_PARTS] = {0};
    for (int k = 0; k < 3; k++)
        port.real |= !(fabsf(channels[k]) < 0x1p31F && channels[k] == truncf(channels[k]));
    for (int k = 0; k < 4; k++)
        parts[k] = port.real ? scalar_float(channels[k]) : scalar_int((int64_t)channels[k]);
    return value_create(NULL, &port, NULL, parts);
}

vplang_value *vplang_vector(const float *components, int rows, int columns) {
    if (!components || rows < 2 || rows > 4 || (columns != 1 && columns != rows)) return NULL;
    Scalar parts[PORT_PARTS] = {0};
    for (int k = 0; k < rows * columns; k++) parts[k] = scalar_float(components[k]);
    return value_create(NULL, &(Port){.kind = PORT_VECTOR, .real = true, .rows = rows, .columns = columns},
                        NULL, parts);
}

vplang_value *vplang_string(const char *text) {
    return value_create(NULL, &(Port){.kind = PORT_STRING}, NULL, (Scalar[PORT_PARTS]){{.s = text}});
}

vplang_value *vplang_table(void) {
    return value_create(NULL, &(Port){.kind = PORT_TABLE}, NULL, NULL);
}

vplang_value *vplang_value_retain(vplang_value *value) {
    if (value) value->references++;
    return value;
}

void vplang_value_release(vplang_value *value) {
    if (!value || (value->context && context_is_inherited(value->context)) || --value->references) return;
    frame_release(&value->own.frame);
    free((RowConversion *)value->own.conversion);
    for (int k = 0; k < 4; k++) free((RowConversion *)value->own.each[k]);
    vplang_context_release(value->context);
    free(value);
}

const vplang_type *vplang_type_of(const vplang_value *value) {
    return &value->type;
}

static Scalar channel_of(const vplang_value *value, int channel) {
    PortKind kind = value->port.kind;
    int count = kind == PORT_COLOUR   ? 4
                : kind == PORT_VECTOR ? port_part_count(&value->port)
                                      : kind == PORT_NUMBER;
    return channel >= 0 && channel < count ? value->port.part[channel] : scalar_int(0);
}

int64_t vplang_get_integer(const vplang_value *value, int channel) {
    Scalar part = channel_of(value, channel);
    return value->port.real
               ? op_apply(OP_TO_INT, value->port.wide ? TYPE_DOUBLE : TYPE_FLOAT, part, part, part).i
               : part.i;
}

float vplang_get_float(const vplang_value *value, int channel) {
    Scalar part = channel_of(value, channel);
    return !value->port.real ? (float)part.i : value->port.wide ? (float)part.d : part.f;
}

double vplang_get_double(const vplang_value *value, int channel) {
    Scalar part = channel_of(value, channel);
    return !value->port.real ? (double)part.i : value->port.wide ? part.d : (double)part.f;
}

const char *vplang_get_string(const vplang_value *value) {
    return port_is_text(value->port.kind) ? value->text : NULL;
}

vplang_value *value_of_port(const Port *port) {
    return value_create(NULL, port, NULL, port->part);
}

bool vplang_same_plane(const vplang_value *a, const vplang_value *b, int plane) {
    if (!a || !b || a->type.kind != VPLANG_IMAGE || b->type.kind != VPLANG_IMAGE || plane < 0 || plane > 3)
        return false;
    return value_frame(a)->plane[plane] && value_frame(a)->plane[plane] == value_frame(b)->plane[plane];
}

const Port *value_port(const vplang_value *value) {
    return &value->port;
}

const Frame *value_frame(const vplang_value *value) {
    return &value->input->frame;
}
