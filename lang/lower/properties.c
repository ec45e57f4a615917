// What images and streams say of themselves. In a program that asks, an image's tags are one more integer
// variable, and the names of their values are strings:
//
//     img.range = full;    ->    tags = tags & ~RANGE | (full == "full" ? 2 : 1) << RANGE | chosen;
#include "lang/lower/properties.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"
#include "lang/tags.h"

#include <string.h>

typedef struct {
    const char *name;
    int code;
    bool read_only; // another name for it is set as another code
} Choice;

// A code is read as the last name that has it.
static const Choice matrices[] = {{"bt601", MATRIX_PAL, true},      {"bt601", MATRIX_BT601, false},
                                  {"bt709", MATRIX_BT709, false},   {"bt709", 0, true},
                                  {"bt2020", MATRIX_BT2020, false}, {0}};
static const Choice ranges[] = {
    {"limited", RANGE_LIMITED, false}, {"limited", 0, true}, {"full", RANGE_FULL, false}, {0}};
static const Choice transfers[] = {{"bt601", 6, false},   {"bt709", 1, false},
                                   {"bt2020", 14, false}, {"bt2020", 15, true},
                                   {"srgb", 13, false},   {"srgb", 0, true},
                                   {"pq", 16, false},     {"hlg", 18, false},
                                   {"linear", 8, false},  {0}};
static const Choice primaries[] = {{"srgb", 1, false},
                                   {"bt601", 5, true},
                                   {"bt601", 6, false},
                                   {"bt709", 1, false},
                                   {"bt709", 0, true},
                                   {"bt2020", 9, false},
                                   {0}};
static const Choice orders[] = {{"progressive", FIELDS_PROGRESSIVE, false},
                                {"progressive", 0, true},
                                {"top_first", FIELDS_TOP_FIRST, false},
                                {"bottom_first", FIELDS_BOTTOM_FIRST, false},
                                {0}};

static const struct {
    const char *name;
    const Choice *choices; // NULL for a number
} properties[] = {[TAGS_DEPTH] = {"depth", NULL},
                  [TAGS_MATRIX] = {"matrix", matrices},
                  [TAGS_RANGE] = {"range", ranges},
                  [TAGS_TRANSFER] = {"transfer", transfers},
                  [TAGS_PRIMARIES] = {"primaries", primaries},
                  [TAGS_FIELDS] = {"fields", orders},
                  [TAGS_ASPECT] = {"aspect", NULL}};

// From FACT_FRAMES on.
static const char *const facts[] = {"frames", "fps", "duration"};

void properties_list(void (*take)(const char *name)) {
    for (int k = 0; k < COUNT_OF(properties); k++) take(properties[k].name);
    for (int k = 0; k < COUNT_OF(facts); k++) take(facts[k]);
}

static int find_property(const char *name) {
    for (int k = 0; k < COUNT_OF(properties); k++)
        if (strcmp(properties[k].name, name) == 0) return k;
    return -1;
}

bool property_is_settable(const char *name) {
    return find_property(name) >= 0;
}

bool property_is_read_only(const char *name) {
    for (int k = 0; k < COUNT_OF(facts); k++)
        if (strcmp(facts[k], name) == 0) return true;
    return false;
}

bool property_names(const char *constant) {
    for (int k = 0; k < COUNT_OF(properties); k++)
        for (const Choice *choice = properties[k].choices; choice && choice->name; choice++)
            if (strcmp(choice->name, constant) == 0) return true;
    return false;
}

static Value read_tag(Lowerer *l, const Symbol *picture, TagField field) {
    Builder *b = &l->b;
    tags_require(l);
    Instr *code = tags_field(l, tags_read(l, picture), field), *known = build_truth(b, code);
    if (field == TAGS_DEPTH)
        return value_number(build_op3(b, OP_SELECT, known, code,
                                      build_int(b, picture->type.unclamped ? 32
                                                   : picture->type.real    ? 16
                                                                           : 8)));
    if (field == TAGS_ASPECT)
        return value_number(build_op3(
            b, OP_SELECT, known, number_op(l, OP_DIV, code, build_float(b, ASPECT_UNIT)), build_float(b, 1)));
    Instr *name = build_string(b, "other");
    for (const Choice *choice = properties[field].choices; choice->name; choice++)
        name = build_op3(b, OP_SELECT, number_op(l, OP_EQ, code, build_int(b, choice->code)),
                         build_string(b, choice->name), name);
    return (Value){.type.kind = KIND_STRING, .part = {name}};
}

// A still is one frame at the rate that an output gets from it.
static Value read_fact(Lowerer *l, const Symbol *picture, StreamFact fact) {
    const Symbol *stream = picture->type.kind == KIND_STREAM ? picture : picture->clip;
    if (!stream)
        return value_number(fact == FACT_FRAMES ? build_int(&l->b, 1)
                                                : build_float(&l->b, fact == FACT_FPS ? 25 : 0.04F));
    Instr *answer = build_size(&l->b, stream->plane[0], (int)fact);
    answer->span = lower_blame(l, answer->span);
    if (fact != FACT_FRAMES) answer->type = TYPE_FLOAT;
    return value_number(answer);
}

bool property_read(Lowerer *l, const Symbol *picture, const char *name, Suggestion *suggestion,
                   Value *value) {
    for (int k = 0; k < COUNT_OF(facts); k++) {
        if (strcmp(facts[k], name) == 0)
            return *value = read_fact(l, picture, (StreamFact)(FACT_FRAMES + k)), true;
        suggestion_offer(suggestion, facts[k]);
    }
    for (int k = 0; k < COUNT_OF(properties); k++) suggestion_offer(suggestion, properties[k].name);
    int field = find_property(name);
    if (field >= 0) *value = read_tag(l, picture, (TagField)field);
    return field >= 0;
}

static void require(Lowerer *l, Instr *valid, const char *rule, Instr *given, Span span) {
    if (ir_is_int(valid, 0)) lower_error(l, span, "%s", rule);
    lower_fail_unless(
        l, valid, span, 2,
        (Instr *[]){build_string(&l->b, arena_format(l->arena, "%s, but is given ", rule)), given});
}

// "other" leaves the field as it is, so that any picture's can be copied.
static Instr *code_of_name(Lowerer *l, TagField field, Instr *name, Span span) {
    Builder *b = &l->b;
    Instr *code = build_int(b, 0);
    const char *rule = arena_format(l->arena, "'.%s' is one of", properties[field].name), *comma = "";
    for (const Choice *choice = properties[field].choices; choice->name; choice++) {
        if (choice->read_only) continue;
        code = build_op3(b, OP_SELECT, build_op2(b, OP_SAME, name, build_string(b, choice->name)),
                         build_int(b, choice->code), code);
        rule = arena_format(l->arena, "%s%s %s", rule, comma, choice->name), comma = ",";
    }
    require(l,
            number_op(l, OP_OR, build_truth(b, code), build_op2(b, OP_SAME, name, build_string(b, "other"))),
            rule, name, span);
    return code;
}

static Instr *code_of_number(Lowerer *l, TagField field, Instr *number, Span span) {
    Builder *b = &l->b;
    bool depth = field == TAGS_DEPTH;
    Instr *valid = number_op(l, OP_AND, number_op(l, OP_LE, build_float(b, depth ? 1 : 0.01F), number),
                             number_op(l, OP_LE, number, build_int(b, depth ? 32 : MOST_ASPECT)));
    require(l, valid, depth ? "'.depth' is from 1 to 32 bits" : "'.aspect' is from 0.01 to 100", number,
            span);
    return as_int(l, depth ? number : number_op(l, OP_MUL, as_float(l, number), build_float(b, ASPECT_UNIT)));
}

typedef struct {
    TagField field;
    Instr *code;
} TagSetting;

static Symbol *apply(Lowerer *l, Symbol *image, const void *context) {
    const TagSetting *setting = context;
    Builder *b = &l->b;
    int place = tags_place(setting->field);
    Type type = image->type;
    type.real |=
        setting->field == TAGS_DEPTH && !(setting->code->op == OP_CONST && setting->code->imm.i <= 8);
    if (image->inferred) symbol_widen(l, image, type);
    image->written = true;
    if (!image->tags) return image;
    Instr *old = tags_read(l, image),
          *others = number_op(l, OP_AND, old, build_int(b, ~(tags_mask(setting->field) << place)));
    Instr *tags = number_op(l, OP_OR, others, number_op(l, OP_SHL, setting->code, build_int(b, place)));
    tags = number_op(l, OP_OR, tags, build_int(b, tags_with(0, TAGS_CHOSEN, 1 << setting->field)));
    lower_set(l, image->tags, build_op3(b, OP_SELECT, build_truth(b, setting->code), tags, old));
    yuv_note_store(l, image, true);
    return image;
}

Value property_assign(Lowerer *l, const Expr *expr, Symbol *picture) {
    TagSetting setting = {(TagField)find_property(expr->left->name), NULL};
    bool named = properties[setting.field].choices;
    Span span = expr->right->span;
    Value value = lower_expr(l, expr->right);
    tags_require(l);
    if (value.type.kind == KIND_NONE) return no_value;
    if (named && value.type.kind != KIND_STRING)
        return lower_error(l, span, "'.%s' takes a name such as %s, but this is %s", expr->left->name,
                           properties[setting.field].choices[1].name, type_phrase(l, value.type));
    if (!named && !value_expect(l, value, KIND_NUMBER, span)) return no_value;
    if (nest_walk(l->nest, false) || lower_is_walked(l, picture))
        return lower_error(l, expr->span, "'.%s' of '%s' must be set outside the block", expr->left->name,
                           picture->name);
    setting.code = (named ? code_of_name : code_of_number)(l, setting.field, value.part[0], span);
    if (picture->type.kind == KIND_STREAM)
        symbol_assign(l, picture, frames_map(l, picture, apply, &setting), expr->span);
    else
        apply(l, picture, &setting);
    return (Value){.type.kind = KIND_NOTHING};
}
