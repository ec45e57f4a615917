#include "lang/lower/values/channels.h"

#include "lang/lower/values/values.h"

#include <string.h>

typedef enum { SPACE_RGB, SPACE_HSV, SPACE_YCC } ChannelSpace;

static const struct {
    const char *name;
    ChannelSpace space;
    int index;
} channels[] = {{"R", SPACE_RGB, 0},  {"G", SPACE_RGB, 1}, {"B", SPACE_RGB, 2}, {"A", SPACE_RGB, PART_ALPHA},
                {"H", SPACE_HSV, 0},  {"S", SPACE_HSV, 1}, {"V", SPACE_HSV, 2}, {"Y", SPACE_YCC, 0},
                {"Cb", SPACE_YCC, 1}, {"Cr", SPACE_YCC, 2}};

// BT.601
static const float red_weight = 0.299F, blue_weight = 0.114F, cb_scale = 1.772F, cr_scale = 1.402F;
static const float cb_in_green = 0.344136286F, cr_in_green = 0.714136286F;

static int find(const char *name) {
    for (int k = 0; k < COUNT_OF(channels); k++)
        if (strcmp(channels[k].name, name) == 0) return k;
    return -1;
}

bool channel_exists(const char *name) {
    return find(name) >= 0;
}

void channel_suggest(Suggestion *suggestion) {
    for (int k = 0; k < COUNT_OF(channels); k++) suggestion_offer(suggestion, channels[k].name);
}

void channels_list(void (*take)(const char *name)) {
    for (int k = 0; k < COUNT_OF(channels); k++) take(channels[k].name);
}

static Instr *with(Lowerer *l, Instr *a, Op op, float b) {
    return number_op(l, op, a, build_float(&l->b, b));
}

static Instr *extreme(Lowerer *l, Op op, Instr *const *rgb) {
    return number_op(l, op, number_op(l, op, rgb[0], rgb[1]), rgb[2]);
}

static Instr *hue(Lowerer *l, Instr *const *rgb, Instr *most, Instr *spread) {
    Instr *degrees = NULL;
    for (int k = 2; k >= 0; k--) {
        Instr *difference = with(l, number_op(l, OP_SUB, rgb[(k + 1) % 3], rgb[(k + 2) % 3]), OP_MUL, 60);
        Instr *here = with(l, number_op(l, OP_DIV, difference, spread), OP_ADD, 120.0F * (float)k);
        degrees =
            degrees ? build_op3(&l->b, OP_SELECT, number_op(l, OP_EQ, rgb[k], most), here, degrees) : here;
    }
    Instr *negative = with(l, degrees, OP_LT, 0), *turned = with(l, degrees, OP_ADD, 360);
    degrees = build_op3(&l->b, OP_SELECT, negative, turned, degrees);
    // A grey gives NaN here, and a tiny negative angle rounds to 360.
    Instr *valid = with(l, degrees, OP_LT, 360);
    return build_op3(&l->b, OP_SELECT, valid, degrees, build_float(&l->b, 0));
}

static Instr *hsv_channel(Lowerer *l, Instr *const *rgb, int index) {
    Instr *most = extreme(l, OP_MAX, rgb);
    if (index == 2) return most;
    Instr *spread = number_op(l, OP_SUB, most, extreme(l, OP_MIN, rgb));
    if (index == 0) return hue(l, rgb, most, spread);
    Instr *black = with(l, most, OP_LE, 0), *ratio = number_op(l, OP_DIV, with(l, spread, OP_MUL, 255), most);
    return build_op3(&l->b, OP_SELECT, black, build_float(&l->b, 0), ratio);
}

// Written as steps from green, so that a grey's Y is exactly its level.
static Instr *ycc_channel(Lowerer *l, Instr *const *rgb, int index) {
    Instr *red = with(l, number_op(l, OP_SUB, rgb[0], rgb[1]), OP_MUL, red_weight);
    Instr *blue = with(l, number_op(l, OP_SUB, rgb[2], rgb[1]), OP_MUL, blue_weight);
    Instr *luma = number_op(l, OP_ADD, rgb[1], number_op(l, OP_ADD, red, blue));
    if (index == 0) return luma;
    Instr *difference = number_op(l, OP_SUB, rgb[index == 1 ? 2 : 0], luma);
    return with(l, with(l, difference, OP_DIV, index == 1 ? cb_scale : cr_scale), OP_ADD, 128);
}

static Instr *convert(Lowerer *l, const Value *colour, ChannelSpace space, int index) {
    if (space == SPACE_RGB) return colour->part[index];
    return space == SPACE_HSV ? hsv_channel(l, colour->part, index) : ycc_channel(l, colour->part, index);
}

Instr *channel_read(Lowerer *l, Value colour, const char *name) {
    int k = find(name);
    return convert(l, &colour, channels[k].space, channels[k].index);
}

static void from_hsv(Lowerer *l, Instr *const *hsv, Instr **rgb) {
    Instr *turns = build_op1(&l->b, OP_FLOOR, with(l, hsv[0], OP_DIV, 360));
    Instr *sector = with(l, number_op(l, OP_SUB, hsv[0], with(l, turns, OP_MUL, 360)), OP_DIV, 60);
    Instr *saturation = with(l, with(l, hsv[1], OP_MAX, 0), OP_MIN, 255);
    Instr *spread = with(l, number_op(l, OP_MUL, hsv[2], saturation), OP_DIV, 255);
    for (int k = 0; k < 3; k++) {
        Instr *phase = with(l, sector, OP_ADD, (float)(5 - 2 * k));
        Instr *early = with(l, phase, OP_LT, 6), *wrapped = with(l, phase, OP_SUB, 6);
        phase = build_op3(&l->b, OP_SELECT, early, phase, wrapped);
        Instr *ramp = number_op(l, OP_MIN, phase, number_op(l, OP_SUB, build_float(&l->b, 4), phase));
        Instr *dip = with(l, with(l, ramp, OP_MAX, 0), OP_MIN, 1);
        rgb[k] = number_op(l, OP_SUB, hsv[2], number_op(l, OP_MUL, spread, dip));
    }
}

static void from_ycc(Lowerer *l, Instr *const *ycc, Instr **rgb) {
    Instr *cb = with(l, ycc[1], OP_SUB, 128), *cr = with(l, ycc[2], OP_SUB, 128);
    Instr *less_blue = number_op(l, OP_SUB, ycc[0], with(l, cb, OP_MUL, cb_in_green));
    rgb[0] = number_op(l, OP_ADD, ycc[0], with(l, cr, OP_MUL, cr_scale));
    rgb[1] = number_op(l, OP_SUB, less_blue, with(l, cr, OP_MUL, cr_in_green));
    rgb[2] = number_op(l, OP_ADD, ycc[0], with(l, cb, OP_MUL, cb_scale));
}

unsigned channels_write(Lowerer *l, Value *colour, int count, const char *const *names,
                        Instr *const *values) {
    unsigned planes = 0;
    for (ChannelSpace space = SPACE_RGB; space <= SPACE_YCC; space++) {
        Instr *given[4] = {0};
        for (int n = 0; n < count; n++)
            if (channels[find(names[n])].space == space)
                given[channels[find(names[n])].index] =
                    values[n]->type == TYPE_DOUBLE ? as_float(l, values[n]) : values[n];
        if (space == SPACE_RGB) {
            for (int k = 0; k < 4; k++)
                if (given[k]) colour->part[k] = given[k], planes |= 1U << k;
        } else if (given[0] || given[1] || given[2]) {
            for (int k = 0; k < 3; k++)
                if (!given[k]) given[k] = convert(l, colour, space, k);
            (space == SPACE_HSV ? from_hsv : from_ycc)(l, given, colour->part);
            planes |= PLANES_RGB;
        }
        bool real = false;
        for (int k = 0; k < 4; k++) real |= colour->part[k]->type == TYPE_FLOAT;
        *colour = value_as(l, *colour, KIND_COLOUR, real);
    }
    Instr *assigned = build_int(&l->b, CARRIES_ASSIGNED), **carries = &colour->part[PART_CARRIES];
    *carries = planes & PLANES_ALPHA ? assigned : build_op2(&l->b, OP_AND, *carries, assigned);
    colour->type.alpha |= (planes & PLANES_ALPHA) != 0;
    return planes;
}
