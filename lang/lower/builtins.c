// The built-in functions.
#include "lang/lower/lowerer.h"

#include "lang/lower/topics.h"

#include <limits.h>
#include <string.h>

typedef struct Builtin Builtin;
struct Builtin {
    const char *name, *parameters;
    int least, most; // arguments
    // `each` works on numbers, and on colours channel by channel; `whole` takes the values as they are.
    Instr *(*each)(Builder *b, Op op, Instr *const *args, int count);
    Value (*whole)(Lowerer *l, const Value *args, int count, Span span);
    Op op;
    const char *help;
};

static Instr *keeping_type(Builder *b, Op op, Instr *const *args, int count) {
    Instr *result = count == 1 ? build_op1(b, op, args[0]) : args[0];
    for (int k = 1; k < count; k++) result = build_promoted(b, op, result, args[k]);
    return result;
}

static Instr *on_floats(Builder *b, Op op, Instr *const *args, int count) {
    Instr *first = build_as_float(b, args[0]);
    if (op == OP_TO_FLOAT) return first;
    return count == 1 ? build_op1(b, op, first) : build_promoted(b, op, first, args[1]);
}

static Instr *to_whole(Builder *b, Op op, Instr *const *args, int count) {
    (void)count;
    return build_as_int(b,
                        args[0]->type == TYPE_INT || op == OP_TO_INT ? args[0] : build_op1(b, op, args[0]));
}

// Adding a half before rounding down would be wrong where the sum itself rounds.
static Instr *round_half_up(Builder *b, Op op, Instr *const *args, int count) {
    if (args[0]->type == TYPE_INT) return args[0];
    Instr *whole = on_floats(b, op, args, count), *fraction = build_promoted(b, OP_SUB, args[0], whole);
    Instr *up = build_promoted(b, OP_LE, build_float(b, 0.5F), fraction);
    return build_promoted(b, OP_ADD, build_as_int(b, whole), up);
}

static Instr *clamp(Builder *b, Op op, Instr *const *args, int count) {
    return build_promoted(b, op, build_promoted(b, OP_MAX, args[0], args[1]), args[count - 1]);
}

static Instr *mix(Builder *b, Op op, Instr *const *args, int count) {
    Instr *distance = build_promoted(b, OP_SUB, args[1], args[0]);
    return build_promoted(b, op, args[0], build_promoted(b, OP_MUL, distance, args[count - 1]));
}

static bool all_numbers(Lowerer *l, const Value *args, int count, Span span) {
    for (int k = 0; k < count; k++)
        if (!value_expect(l, args[k], KIND_NUMBER, span)) return false;
    return true;
}

static Value rgb(Lowerer *l, const Value *args, int count, Span span) {
    if (!all_numbers(l, args, count, span)) return no_value;
    return value_colour(l, args[0].part[0], args[1].part[0], args[2].part[0]);
}

static Value sample(Lowerer *l, const Value *args, int count, Span span) {
    if (!value_expect(l, args[0], KIND_IMAGE, span) || !all_numbers(l, args + 1, count - 1, span))
        return no_value;
    return image_sample(l, args[0].symbol, args[1].part[0], args[2].part[0]);
}

// A float that is a whole number is the same key as that integer.
static Instr *random_key(Builder *b, Instr *number) {
    if (number->type == TYPE_INT) return number;
    Instr *whole = build_op1(b, OP_FLOOR, number), *fraction = build_promoted(b, OP_SUB, number, whole);
    Instr *digits = build_as_int(b, build_promoted(b, OP_MUL, fraction, build_float(b, 0x1p62F)));
    return build_promoted(b, OP_XOR, digits, build_as_int(b, whole));
}

static Instr *hash_keys(Builder *b, Op op, Instr *const *args, int count) {
    Instr *state = build_int(b, 0);
    for (int k = 0; k < count; k++) state = build_op2(b, op, state, random_key(b, args[k]));
    return build_op1(b, OP_UNIT, state);
}

static Value random_number(Lowerer *l, const Value *args, int count, Span span) {
    InstrList keys = {0};
    for (int k = 0; k < count; k++) {
        if (!value_expect_numeric(l, args[k], span)) return no_value;
        for (int n = 0; n < (args[k].type.kind == KIND_COLOUR ? 3 : 1); n++)
            VECTOR_PUSH(l->arena, keys, args[k].part[n]);
    }
    return value_number(hash_keys(&l->b, OP_HASH, keys.items, keys.count));
}

static void add_words(Lowerer *l, InstrList *words, Value value, Span span) {
    Kind kind = value.type.kind;
    for (int k = 0; kind == KIND_TUPLE && k < value.count; k++) add_words(l, words, value.items[k], span);
    if (kind == KIND_TUPLE || kind == KIND_NONE) return;
    if (kind != KIND_STRING && !value_is_numeric(value))
        lower_fault(l, span, "only numbers, colours and strings can be printed, not %s", kind_phrase(kind));
    else
        for (int k = 0; k < (kind == KIND_COLOUR ? 3 : 1); k++) VECTOR_PUSH(l->arena, *words, value.part[k]);
}

Instr *lower_words(Lowerer *l, Op op, const Value *values, int count, Span span) {
    InstrList words = {0};
    for (int k = 0; k < count; k++) add_words(l, &words, values[k], span);
    Instr *instr = build_instr(&l->b, op, TYPE_VOID, words.count, words.items);
    instr->turn = l->turn;
    instr->span = span;
    return instr;
}

static Value print(Lowerer *l, const Value *args, int count, Span span) {
    bool muted = false;
    for (const Call *call = l->call; call; call = call->caller)
        muted |= call->function && call->function->muted;
    if (!muted) lower_words(l, OP_PRINT, args, count, span);
    return (Value){.type.kind = KIND_NOTHING};
}

// A library's complaint is about what the script passed to it, so it is shown at that call.
static Value fail(Lowerer *l, const Value *args, int count, Span span) {
    InstrList words = {0}, spaced = {0};
    for (int k = 0; k < count; k++) add_words(l, &words, args[k], span);
    for (int k = 0; k < words.count; k++) {
        if (k) VECTOR_PUSH(l->arena, spaced, build_string(&l->b, " "));
        VECTOR_PUSH(l->arena, spaced, words.items[k]);
    }
    for (const Call *call = l->call; call->caller && call->module->built_in; call = call->caller)
        span = call->span;
    lower_fail_unless(l, build_int(&l->b, 0), span, spaced.count, spaced.items);
    return (Value){.type.kind = KIND_NOTHING};
}

static const Builtin builtins[] = {
    {"abs", "x", 1, 1, keeping_type, NULL, OP_ABS, "The magnitude of x."},
    {"min", "a, b, ...", 2, INT_MAX, keeping_type, NULL, OP_MIN,
     "The smallest of the values. A NaN after the first is ignored."},
    {"max", "a, b, ...", 2, INT_MAX, keeping_type, NULL, OP_MAX,
     "The largest of the values. A NaN after the first is ignored."},
    {"clamp", "x, low, high", 3, 3, clamp, NULL, OP_MIN, "x, held between low and high."},
    {"mix", "a, b, t", 3, 3, mix, NULL, OP_ADD, "The blend that is a at t = 0 and b at t = 1."},
    {"floor", "x", 1, 1, to_whole, NULL, OP_FLOOR, "The largest integer that is not above x."},
    {"ceil", "x", 1, 1, to_whole, NULL, OP_CEIL, "The smallest integer that is not below x."},
    {"round", "x", 1, 1, round_half_up, NULL, OP_FLOOR, "The nearest integer; halves go up."},
    {"int", "x", 1, 1, to_whole, NULL, OP_TO_INT, "x as an integer, cut toward zero."},
    {"float", "x", 1, 1, on_floats, NULL, OP_TO_FLOAT, "x as a float."},
    {"sqrt", "x", 1, 1, on_floats, NULL, OP_SQRT, "The square root of x."},
    {"pow", "x, y", 2, 2, on_floats, NULL, OP_POW, "x to the power y."},
    {"exp", "x", 1, 1, on_floats, NULL, OP_EXP, "e to the power x."},
    {"log", "x", 1, 1, on_floats, NULL, OP_LOG, "The natural logarithm of x."},
    {"sin", "radians", 1, 1, on_floats, NULL, OP_SIN, "The sine of an angle."},
    {"cos", "radians", 1, 1, on_floats, NULL, OP_COS, "The cosine of an angle."},
    {"tan", "radians", 1, 1, on_floats, NULL, OP_TAN, "The tangent of an angle."},
    {"atan2", "y, x", 2, 2, on_floats, NULL, OP_ATAN2,
     "The angle of the point (x, y) in radians, from -PI to PI."},
    {"hypot", "x, y", 2, 2, on_floats, NULL, OP_HYPOT, "The distance from the origin to (x, y)."},
    {"rgb", "r, g, b", 3, 3, NULL, rgb, OP_CONST, "The colour with these channels, each from 0 to 255."},
    {"sample", "img, x, y", 3, 3, NULL, sample, OP_CONST,
     "A bilinear read of an image; whole numbers are pixel centres."},
    {"random", "key, ...", 1, INT_MAX, hash_keys, random_number, OP_HASH,
     "A float from 0 up to 1 that depends only on the keys, as in random(p.x, p.y, FRAME)."},
    {"print", "values...", 0, INT_MAX, NULL, print, OP_CONST,
     "Writes the values as one line, with spaces between."},
    {"fail", "values...", 1, INT_MAX, NULL, fail, OP_CONST,
     "Stops the script, with the values as its message."},
};

static const Builtin *find(const char *name) {
    for (int k = 0; k < COUNT_OF(builtins); k++)
        if (strcmp(builtins[k].name, name) == 0) return &builtins[k];
    return NULL;
}

bool builtin_exists(const char *name) {
    return find(name) != NULL;
}

bool builtin_topic(int index, Topic *topic) {
    if (index >= COUNT_OF(builtins)) return false;
    *topic = (Topic){builtins[index].name, builtins[index].parameters, builtins[index].help};
    return true;
}

void builtin_suggest(Suggestion *suggestion) {
    for (int k = 0; k < COUNT_OF(builtins); k++) suggestion_offer(suggestion, builtins[k].name);
}

Instr *build_builtin(Builder *b, const char *name, Instr *const *args, int count) {
    const Builtin *builtin = find(name);
    return builtin->each(b, builtin->op, args, count);
}

Value lower_builtin(Lowerer *l, const Expr *call) {
    const Builtin *builtin = find(call->name);
    int count = call->items.count;
    Value *args = ARENA_ARRAY(l->arena, Value, count);
    for (int k = 0; k < count; k++) args[k] = lower_expr(l, call->items.items[k]);
    if (count < builtin->least || count > builtin->most)
        return lower_fault(l, call->span, "'%s' is called as %s(%s), but is given %d argument%s", call->name,
                           call->name, builtin->parameters, count, count == 1 ? "" : "s");
    if (builtin->whole) return builtin->whole(l, args, count, call->span);
    bool colour = false;
    for (int k = 0; k < count; k++) {
        if (!value_expect_numeric(l, args[k], call->items.items[k]->span)) return no_value;
        colour |= args[k].type.kind == KIND_COLOUR;
    }
    Instr **numbers = ARENA_ARRAY(l->arena, Instr *, count), *result[3] = {0};
    for (int n = 0; n < (colour ? 3 : 1); n++) {
        for (int k = 0; k < count; k++) numbers[k] = args[k].part[args[k].type.kind == KIND_COLOUR ? n : 0];
        result[n] = builtin->each(&l->b, builtin->op, numbers, count);
    }
    return colour ? value_colour(l, result[0], result[1], result[2]) : value_number(result[0]);
}
