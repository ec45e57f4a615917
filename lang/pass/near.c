// A power that only becomes a byte needs few digits. A quick estimate takes its place, and it is computed
// exactly only when the estimate's error could change the byte.
//
//     p.G = 255 * pow(x, 0.45);    ->    t = 255 * near_pow(x, 0.45);   g = round(t);
//                                        if (t is within its error of a half) g = round(255 * pow(x, 0.45));
//                                        p.G = g;
//
// The error is bounded from the ranges of the values, so `x` must have one, such as 0 to 1.
#include "lang/pass/passes.h"

#include "lang/ir/apply.h"
#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"

#include <float.h>
#include <math.h>

// The estimate is rounded in fixed point.
enum { LONGEST_CHAIN = 8, FRACTION_BITS = 16, UNIT = 1 << FRACTION_BITS, LARGEST = 4096 };
// Beyond this, too many estimates would be in doubt.
static const float largest_error = 0.005F;

// The power, then each value that alone uses the one before, up to the one that becomes a byte.
typedef struct {
    Instr *link[LONGEST_CHAIN], *byte;
    int count;
    float error; // of the last link, when the first is estimated
} PowerChain;

static float size_of(const Instr *value) {
    return value->type != TYPE_FLOAT || value->range.nan ? INFINITY
                                                         : fmaxf(-value->range.least, value->range.most);
}

// The most that `user` changes for each change of `value`.
static float slope(const Instr *user, const Instr *value) {
    const Instr *other = user->args[user->count > 1 && user->args[0] == value];
    if (!isfinite(size_of(other))) return INFINITY;
    switch (user->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MIN:
    case OP_MAX:
    case OP_ABS:
    case OP_NEGATE: return 1;
    case OP_MUL: return size_of(other);
    case OP_DIV: return user->args[0] == value ? 1 / fmaxf(other->range.least, -other->range.most) : INFINITY;
    default: return INFINITY;
    }
}

// `users` gives a value's only user, or itself when it has several.
static bool find_chain(const SideTable *users, Instr *power, PowerChain *chain) {
    const Instr *x = power->args[0], *y = power->args[1];
    if (y->op != OP_CONST || !(y->imm.f >= VP_NEAR_LEAST_POWER && y->imm.f <= VP_NEAR_MOST_POWER) ||
        y->imm.f == 2 || x->range.least < 0 || size_of(power) < VP_NEAR_LEAST_TOP ||
        size_of(power) > VP_NEAR_MOST_TOP)
        return false;
    *chain = (PowerChain){.link = {power}, .count = 1, .error = vp_near_pow_error(y->imm.f, size_of(power))};
    for (Instr *at = power;; at = side_get_instr(users, at)) {
        Instr *user = side_get_instr(users, at);
        if (!user || user == at || user->parent != power->parent || !ir_is(user, IS_PURE)) return false;
        // The exact value and the estimate are each rounded; the estimate again, on its way to fixed point.
        if (user->op == OP_TO_BYTE) {
            chain->byte = user;
            chain->error += FLT_EPSILON * (size_of(at) + 1) + 2.0F / UNIT;
            return size_of(at) <= LARGEST && chain->error <= largest_error;
        }
        if (chain->count == LONGEST_CHAIN || !isfinite(size_of(user)) || !isfinite(slope(user, at)))
            return false;
        chain->error = (chain->error * slope(user, at) + FLT_EPSILON * size_of(user)) * 1.001F;
        chain->link[chain->count++] = user;
    }
}

static Instr *follow(Builder *b, const PowerChain *chain, Instr *value) {
    for (int n = 1; n < chain->count; n++) {
        const Instr *link = chain->link[n];
        Instr *args[2] = {0};
        for (int k = 0; k < link->count; k++)
            args[k] = link->args[k] == chain->link[n - 1] ? value : link->args[k];
        value = build_op2(b, link->op, args[0], args[1]);
    }
    return value;
}

static void estimate(Program *program, const PowerChain *chain) {
    Instr *byte = chain->byte, *x = chain->link[0]->args[0], *y = chain->link[0]->args[1];
    Builder b = builder_before(program, byte);
    int margin = (int)ceilf(chain->error * UNIT);
    Instr *near = follow(&b, chain, build_op3(&b, OP_NEAR_POW, x, y, build_float(&b, x->range.most)));
    Instr *scaled = build_op1(&b, OP_TO_INT, build_op2(&b, OP_MUL, near, build_float(&b, UNIT)));
    // With the margin added, a value is in doubt when it is just past a whole number.
    Instr *fixed = build_op2(&b, OP_ADD, scaled, build_int(&b, UNIT / 2 + margin));
    Instr *whole = build_op2(&b, OP_SHR, fixed, build_int(&b, FRACTION_BITS));
    if (byte->args[0]->range.least < 0) whole = build_op2(&b, OP_MAX, whole, build_int(&b, 0));
    if (byte->args[0]->range.most > UINT8_MAX + 0.25F)
        whole = build_op2(&b, OP_MIN, whole, build_int(&b, UINT8_MAX));
    Var *result = ir_var(program, "power", TYPE_INT, CELL_INT);
    build_set(&b, result, build_op2(&b, OP_AND, whole, build_int(&b, UINT8_MAX)));
    Instr *fraction = build_op2(&b, OP_AND, fixed, build_int(&b, UNIT - 1));
    Instr *doubt = build_if(&b, build_op2(&b, OP_LE, fraction, build_int(&b, 2 * (int64_t)margin)));
    doubt->flags |= FLAG_RARE;
    b = builder_in(&b, doubt->body);
    build_set(&b, result, build_op1(&b, OP_TO_BYTE, follow(&b, chain, build_op2(&b, OP_POW, x, y))));
    byte->op = OP_GET, byte->from = result, byte->count = 0;
}

static bool estimate_in(Program *program, const Instr *block) {
    bool changed = false, has_power = ir_contains(block->body, OP_POW);
    SideTable users = side_table(program);
    EACH_NESTED (instr, block->body) {
        // Tables have taken the place of operations since these were found.
        instr->range = range_of_instr(instr);
        for (int k = 0; has_power && k < instr->count; k++) {
            Instr *used = instr->args[k];
            side_put_instr(&users, used, side_get_instr(&users, used) ? used : instr);
        }
    }
    EACH_INSTR (instr, block->body) {
        PowerChain chain;
        if (instr->op != OP_POW || !find_chain(&users, instr, &chain)) continue;
        estimate(program, &chain);
        // Another power that feeds these now has two users.
        for (int n = 1; n < chain.count; n++) side_put_instr(&users, chain.link[n], NULL);
        changed = true;
    }
    return changed;
}

bool pass_near(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program)
        if (block->op == OP_BLOCK && block->loop->kind == WALK_PIXEL) changed |= estimate_in(program, block);
    return changed;
}
