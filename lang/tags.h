// What a picture says of its samples, as one integer, so that a script holds it in a variable and it travels
// with a frame. Matrix, transfer and primaries are the codes of ITU-T H.273. A field of 0 is unknown.
#ifndef VPI_LANG_TAGS_H
#define VPI_LANG_TAGS_H

#include <stdbool.h>
#include <stdint.h>

typedef int64_t Tags;

typedef enum {
    TAGS_DEPTH,
    TAGS_MATRIX,
    TAGS_RANGE,
    TAGS_TRANSFER,
    TAGS_PRIMARIES,
    TAGS_FIELDS,
    TAGS_ASPECT,  // of a pixel, in ASPECT_UNITs
    TAGS_SHIFT_X, // 1 where chroma is halved, or will be when the picture is converted
    TAGS_SHIFT_Y,
    TAGS_CHOSEN, // a bit for each field above that the script has set
} TagField;

enum { ASPECT_UNIT = 1 << 22, MOST_ASPECT = 100 };
enum { RANGE_LIMITED = 1, RANGE_FULL };
enum { FIELDS_PROGRESSIVE = 1, FIELDS_TOP_FIRST, FIELDS_BOTTOM_FIRST };
enum {
    MATRIX_BT709 = 1,
    MATRIX_FCC = 4,
    MATRIX_PAL,
    MATRIX_BT601,
    MATRIX_240M,
    MATRIX_BT2020 = 9,
    MATRIX_CL
};

static inline int tags_place(TagField field) {
    return (const int[]){0, 6, 11, 13, 18, 23, 25, 54, 55, 56, 63}[field];
}

static inline Tags tags_mask(TagField field) {
    return (INT64_C(1) << (tags_place((TagField)(field + 1)) - tags_place(field))) - 1;
}

static inline int tags_get(Tags tags, TagField field) {
    return (int)(tags >> tags_place(field) & tags_mask(field));
}

static inline Tags tags_with(Tags tags, TagField field, int value) {
    return (tags & ~(tags_mask(field) << tags_place(field))) | (value & tags_mask(field))
                                                                   << tags_place(field);
}

// The bits of the codes that YUV planes stand for.
static inline int tags_code_bits(Tags tags, bool deep) {
    int depth = tags_get(tags, TAGS_DEPTH);
    return !deep ? 8 : !depth || depth > 16 ? 16 : depth < 8 ? 8 : depth;
}

// How much of luma is red, and how much blue.
typedef struct {
    double red, blue;
} LumaWeights;

static inline LumaWeights luma_weights(int matrix) {
    switch (matrix) {
    case 0:
    case MATRIX_BT709: return (LumaWeights){0.2126, 0.0722};
    case MATRIX_BT2020:
    case MATRIX_CL: return (LumaWeights){0.2627, 0.0593};
    case MATRIX_240M: return (LumaWeights){0.212, 0.087};
    case MATRIX_FCC: return (LumaWeights){0.30, 0.11};
    default: return (LumaWeights){0.299, 0.114};
    }
}

#endif
