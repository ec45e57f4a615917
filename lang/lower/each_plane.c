// A function whose first input is `(any image)` takes a YUV image one plane at a time, as a grey picture:
//
//     Blur(img, 2)    ->    {Blur(img.Y, 2), Blur(img.U, 2), Blur(img.V, 2)}, with the tags of img
#include "lang/lower/each_plane.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/planes.h"
#include "lang/lower/buffers/wholes.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/calls.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

bool plane_call_applies(const Invocation *invocation) {
    const BindingList *inputs = &invocation->function->inputs;
    return inputs->count && inputs->items[0].model == MODEL_EITHER &&
           invocation->inputs.items[0].type.kind == KIND_IMAGE &&
           invocation->inputs.items[0].symbol->type.yuv;
}

static Value grey_of(Lowerer *l, Symbol *image, int number) {
    const Symbol *plane = plane_of(l, image, number == PART_ALPHA ? PART_ALPHA : PLANE_Y + number);
    Type type = {.kind = KIND_IMAGE,
                 .real = image->type.real,
                 .unclamped = image->type.real,
                 .bordered = image->type.bordered};
    Symbol *grey = symbol_temporary(l, image->name, type);
    for (int d = 0; d < 2; d++) lower_set(l, grey->size[d], build_get(&l->b, plane->size[d]));
    for (int k = 0; k < 3; k++) {
        build_transfer(&l->b, OP_COPY, grey->plane[k], plane->plane[0], 0)->flags |= FLAG_SNAPSHOT;
        if (grey->border) lower_set(l, grey->part[k], build_get(&l->b, plane->part[0]));
    }
    if (grey->border) lower_set(l, grey->border, build_get(&l->b, plane->border));
    tags_inherit(l, grey, image);
    return symbol_read(l, grey);
}

Value plane_call_argument(Lowerer *l, const Invocation *invocation, Value value) {
    if (!invocation->yuv_image || value.type.kind != KIND_COLOUR) return value;
    Instr *level = invocation->plane == PART_ALPHA
                       ? value.part[PART_ALPHA]
                       : yuv_of_colour(l, invocation->yuv_image, value.part, invocation->plane);
    return value_colour(l, level, level, level);
}

static Value name_of_plane(Lowerer *l, const Call *call) {
    static const char *const names[] = {"Y", "U", "V", "A"};
    return (Value){.type.kind = KIND_STRING,
                   .part = {build_string(&l->b, call ? names[call->plane] : "RGB")}};
}

bool plane_call_field(Lowerer *l, const Symbol *image, const char *name, Value *value) {
    const Call *call = l->call;
    while (call && !call->yuv_image) call = call->caller;
    if (strcmp(name, "plane") == 0) return *value = name_of_plane(l, call), true;
    bool step = strcmp(name, "step") == 0;
    if (!step && strcmp(name, "luma_size") != 0) return false;
    const Symbol *yuv_image = call && (call->plane == 1 || call->plane == 2) ? call->yuv_image : NULL;
    Instr *part[2];
    for (int d = 0; d < 2; d++) {
        part[d] = build_get(&l->b, (yuv_image ? yuv_image : image)->size[d]);
        if (step)
            part[d] =
                number_op(l, OP_ADD, build_int(&l->b, 1),
                          yuv_image ? number_op(l, OP_LT, build_get(&l->b, yuv_image->chroma[d]), part[d])
                                    : build_int(&l->b, 0));
    }
    return *value = value_of_components(l, vector_type(2, 1), part), true;
}

static void check_sizes(Lowerer *l, Symbol *const *grey, int count, Span span) {
    Builder *b = &l->b;
    Instr *fits = build_int(b, 1), *one = fits;
    for (int d = 0; d < 2; d++) {
        Instr *size[4];
        for (int k = 0; k < count; k++) size[k] = build_get(b, grey[k]->size[d]);
        Instr *half = number_op(l, OP_SHR, number_op(l, OP_ADD, size[0], one), one);
        fits = number_op(
            l, OP_AND, fits,
            number_op(l, OP_OR, number_op(l, OP_EQ, size[1], size[0]), number_op(l, OP_EQ, size[1], half)));
        for (int k = 2; k < count; k++)
            fits = number_op(l, OP_AND, fits, number_op(l, OP_EQ, size[k], size[k == 2]));
    }
    lower_fail_unless(l, fits, span, 1,
                      (Instr *[]){build_string(b, "the planes that this gives do not make a YUV image: U and "
                                                  "V must have the size of Y, or half of it")});
}

static Value assemble(Lowerer *l, const Symbol *like, Symbol *const *grey, int count, Span span) {
    Type type = like->type;
    type.bordered = grey[0]->type.bordered && like->type.bordered;
    Symbol *image = symbol_temporary(l, like->name, type);
    check_sizes(l, grey, count, span);
    tags_inherit(l, image, like);
    for (int d = 0; d < 2; d++) {
        lower_set(l, image->size[d], build_get(&l->b, grey[0]->size[d]));
        lower_set(l, image->chroma[d], build_get(&l->b, grey[1]->size[d]));
    }
    if (image->border) lower_set(l, image->border, build_get(&l->b, like->border));
    for (int k = 0; image->border && k < 3; k++)
        lower_set(l, image->part[k], build_get(&l->b, like->part[k]));
    for (int k = 0; k < count; k++) {
        Symbol *plane = plane_of(l, image, k == PART_ALPHA ? PART_ALPHA : PLANE_Y + k);
        Value result = symbol_read(l, plane_of(l, grey[k], 1));
        if (!type.real && !grey[k]->type.real)
            build_transfer(&l->b, OP_COPY, plane->plane[0], grey[k]->plane[1], 0);
        else
            whole_store(l, plane, &result, span);
    }
    yuv_adopt_planes(l, image);
    return symbol_read(l, image);
}

// Outputs that are not images are those of Y.
Value plane_call(Lowerer *l, const Invocation *invocation) {
    Symbol *image = invocation->inputs.items[0].symbol;
    int count = 3 + image->type.alpha;
    Value *outputs = ARENA_ARRAY(l->arena, Value, count);
    for (int k = 0; k < count; k++) {
        Invocation one = *invocation;
        one.where = where_derived(invocation->where, SITE_OF_PLANE + k), one.pipe = NULL;
        one.yuv_image = image, one.plane = k;
        one.inputs = value_tuple(l, KIND_TUPLE, invocation->inputs.count);
        for (int n = 0; n < one.inputs.count; n++) {
            Value input = invocation->inputs.items[n];
            bool splits =
                input.type.kind == KIND_IMAGE && invocation->function->inputs.items[n].model == MODEL_EITHER;
            if (splits)
                input =
                    value_in_model(l, input, &(Binding){.annotation = ANNOTATION_IMAGE, .model = MODEL_YUV},
                                   invocation->span);
            one.inputs.items[n] = splits ? grey_of(l, input.symbol, k) : input;
        }
        int errors = l->diag->errors;
        outputs[k] = lower_invoke(l, &one);
        if (l->diag->errors > errors) return value_tuple(l, KIND_TUPLE, outputs[k].count);
    }
    for (int n = 0; n < outputs[0].count; n++) {
        Symbol *grey[4];
        bool images = true;
        for (int k = 0; k < count; k++)
            grey[k] = outputs[k].items[n].symbol, images &= outputs[k].items[n].type.kind == KIND_IMAGE;
        if (images) outputs[0].items[n] = assemble(l, image, grey, count, invocation->span);
    }
    return outputs[0];
}
