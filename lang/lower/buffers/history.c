// Other frames. `v@last` and `<dx,dy,-k>p` are hidden variables that carry from frame to frame. For
// `<dx,dy,k>p`, the block offers what it is given, and the evaluator runs a later frame as far as that.
#include "lang/lower/buffers/history.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/limits.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/bundles.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"

// History belongs to a call site, so a call that is made several times a frame has no single one.
static bool check_called_once(Lowerer *l, Span span) {
    for (const OpenLoop *nest = l->nest; nest && nest->kind != WALK_FRAME; nest = nest->outer) {
        if (nest->call == l->call) continue;
        const Call *call = l->call;
        while (call->caller != nest->call) call = call->caller;
        lower_error(l, call->span, "'%s' has history, so it cannot be called from a loop or a block",
                    call->function->name);
        diag_note(l->diag, span, "it looks at an earlier frame here");
        return false;
    }
    return true;
}

// The outermost loop or block of this frame that began after the symbol was made.
static OpenLoop *outermost_since(const Lowerer *l, const Symbol *symbol) {
    OpenLoop *found = NULL;
    for (OpenLoop *nest = l->nest; nest && nest->kind != WALK_FRAME && nest->instr->id >= symbol->made_at;
         nest = nest->outer)
        found = nest;
    return found;
}

static Var *started_flag(Lowerer *l, const Symbol *symbol) {
    Var *started = ir_var(l->b.program, symbol->name, TYPE_INT, CELL_BYTE);
    started->history = true;
    return started;
}

static Delay find_delay(Lowerer *l, Symbol *symbol) {
    DelayList *delays = &l->call->delays;
    for (OpenLoop *nest = l->nest; nest && nest->call == l->call && delays == &l->call->delays;
         nest = nest->outer)
        if (nest->kind == WALK_FRAME) delays = &nest->delays;
    for (int k = 0; k < delays->count; k++)
        if (delays->items[k].now == symbol) return delays->items[k];
    Delay delay = {symbol, symbol_history(l, symbol), started_flag(l, symbol)};
    VECTOR_PUSH(l->arena, *delays, delay);
    return delay;
}

// On the first frame, the earlier image or array is blank and has the size of the present one.
static void start_blank(Lowerer *l, Delay delay, Span span) {
    const Builder here = l->b;
    const OpenLoop *nest = outermost_since(l, delay.now);
    if (nest) l->b = builder_before(here.program, nest->instr);
    Instr *size[4] = {0},
          *wanted = build_op2(&l->b, OP_EQ, build_get(&l->b, delay.started), build_int(&l->b, 0));
    int rank = symbol_rank(delay.now);
    for (int d = 0; d < rank; d++) size[d] = build_get(&l->b, delay.now->size[d]);
    wanted = build_op2(&l->b, OP_AND, wanted, build_op2(&l->b, OP_NE, size[0], build_int(&l->b, 0)));
    l->b = builder_in(&l->b, build_if(&l->b, wanted)->body);
    OpenLoop *inner = l->nest;
    l->nest = NULL;
    symbol_create(l, delay.before, delay.now->type, rank, size, delay.now, span);
    l->nest = inner;
    delay.before->made_at = 0;
    build_set(&l->b, delay.started, build_int(&l->b, 1));
    l->b = here;
}

Value lower_last(Lowerer *l, const Expr *expr, Value now) {
    Symbol *symbol = symbol_find(l, expr->left->name);
    if (now.type.kind == KIND_NONE || (!symbol && l->round == 0)) return now;
    if (!symbol || symbol->unit || (now.type.kind > KIND_ARRAY && now.type.kind != KIND_LIST))
        return lower_error(l, expr->span,
                           "'@last' is for a variable that holds a number, a colour, a vector, an array, an "
                           "image or a list%s",
                           symbol && symbol->unit ? "; an earlier pixel is <0,0,-1>p" : "");
    if (!check_called_once(l, expr->span)) return no_value;
    l->b.program->look_back = INT64_MAX;
    Delay delay = find_delay(l, symbol);
    if (now.type.kind == KIND_IMAGE || now.type.kind == KIND_ARRAY) start_blank(l, delay, expr->span);
    return symbol_read(l, delay.before);
}

void history_keep_delays(Lowerer *l, const DelayList *delays) {
    for (int k = 0; k < delays->count; k++) {
        const Delay *delay = &delays->items[k];
        symbol_assign(l, delay->before, symbol_read(l, delay->now), l->b.span);
        if (delay->now->type.kind >= KIND_IMAGE) build_set(&l->b, delay->started, build_int(&l->b, 1));
    }
}

static Past *find_past(Lowerer *l, OpenLoop *nest, Symbol *container, Range offsets, Span span) {
    Past *past = NULL;
    for (int k = 0; k < nest->pasts.count; k++)
        if (nest->pasts.items[k]->container == container) past = nest->pasts.items[k];
    if (!past) {
        past = ARENA_NEW(l->arena, Past);
        past->container = container;
        VECTOR_PUSH(l->arena, nest->pasts, past);
    }
    if (!past->later.count) past->span = span;
    Type rgb = container->type;
    rgb.yuv = false;
    while (past->later.count < offsets.hi) {
        VECTOR_PUSH(l->arena, past->later, symbol_temporary(l, container->name, rgb));
        past->later.items[past->later.count - 1]->keeps_model = true;
    }
    while (past->earlier.count < -offsets.lo)
        VECTOR_PUSH(l->arena, past->earlier, symbol_temporary(l, container->name, container->type));
    return past;
}

typedef struct {
    const Past *past;
    Instr *const *at;
    Instr *age;
    Symbol *result;
} PastRead;

// Picks among the ages from `first` to `last` by halving.
static void read_aged(Lowerer *l, const PastRead *read, int64_t first, int64_t last) {
    Symbol *container = read->past->container;
    if (first == last) {
        Symbol *from = first > 0 ? read->past->earlier.items[first - 1]
                       : first   ? read->past->later.items[-first - 1]
                                 : container;
        symbol_widen(l, from, container->type);
        symbol_assign(l, read->result, pixel_read(l, container, from, read->at), l->b.span);
        return;
    }
    int64_t middle = first + (last - first) / 2;
    Instr *branch = build_if(&l->b, build_op2(&l->b, OP_LE, read->age, build_int(&l->b, middle)));
    const Builder outer = l->b;
    l->b = builder_in(&outer, branch->body);
    read_aged(l, read, first, middle);
    l->b = builder_in(&outer, branch->other);
    read_aged(l, read, middle + 1, last);
    l->b = outer;
}

Value lower_past(Lowerer *l, Symbol *container, Instr *const *at, Instr *offset, Span span) {
    Range range = offset->range;
    // Where only one end is bounded, the other is this frame.
    if (range.hi > LIMIT_HISTORY_FRAMES && range.lo <= 0) range.hi = 0;
    int64_t reach = range_fits(range, -INT32_MAX, INT32_MAX) ? greater(-range.lo, range.hi) : 0;
    if (reach > LIMIT_HISTORY_FRAMES)
        return lower_error(l, span,
                           "this reaches up to %d frames away, past the limit of %d frames of history",
                           (int)reach, LIMIT_HISTORY_FRAMES);
    if (range.lo < -LIMIT_HISTORY_FRAMES || range.hi > LIMIT_HISTORY_FRAMES)
        return lower_error(l, span,
                           "the frame offset must be bounded by constants and parameters, as in -clamp(k, 0, "
                           "n), and within the limit of %d frames of history",
                           LIMIT_HISTORY_FRAMES);
    if (offset->op != OP_CONST)
        range.lo = range.lo < 0 ? range.lo : 0, range.hi = range.hi > 0 ? range.hi : 0;
    if (!check_called_once(l, span)) return no_value;
    OpenLoop *nest = outermost_since(l, container);
    if (!nest || (nest->outer && nest->outer->kind != WALK_FRAME))
        return lower_error(l, span, "'%s' is made inside a loop or a block, so it has no history",
                           container->name);
    PastRead read = {find_past(l, nest, container, range, span), at, NULL,
                     symbol_temporary(l, container->name, no_value.type)};
    read.age = build_op2(&l->b, OP_SUB, build_int(&l->b, 0), offset);
    Instr *message[] = {
        build_string(&l->b, "the frame offset "), offset,
        build_string(
            &l->b,
            arena_format(
                l->arena,
                " is outside the history that is kept, %d to %d; to keep more, write it as -clamp(k, 0, n)",
                (int)range.lo, (int)range.hi))};
    Instr *place = range.hi ? build_op2(&l->b, OP_ADD, read.age, build_int(&l->b, range.hi)) : read.age;
    lower_fail_unless(l, build_op2(&l->b, OP_INSIDE, place, build_int(&l->b, 1 + range.hi - range.lo)), span,
                      3, message);
    read_aged(l, &read, -range.hi, -range.lo);
    return symbol_read(l, read.result);
}

static void keep_past(Lowerer *l, const Past *past) {
    const Builder before = l->b;
    int depth = past->earlier.count;
    if (!depth) return;
    Value now = symbol_read(l, past->container);
    Var *started = started_flag(l, past->container);
    Symbol **kept = ARENA_ARRAY(l->arena, Symbol *, depth);
    Instr *branch = build_if(&l->b, build_get(&l->b, started));
    for (int k = 0; k < depth; k++) {
        kept[k] = symbol_history(l, past->container);
        l->b = builder_in(&before, branch->body);
        symbol_assign(l, past->earlier.items[k], symbol_read(l, kept[k]), before.span);
        l->b = builder_in(&before, branch->other);
        symbol_assign(l, past->earlier.items[k], now, before.span);
    }
    l->b = before;
    for (int k = 0; k < depth; k++)
        symbol_assign(l, kept[k], k ? symbol_read(l, past->earlier.items[k - 1]) : now, before.span);
    build_set(&l->b, started, build_int(&l->b, 1));
    if (l->b.program->look_back != INT64_MAX) l->b.program->look_back += depth;
}

// Outside a frame block there is only this frame. The earlier frames need no more than R, G, B and A.
static void fetch_later(Lowerer *l, const Past *past) {
    Symbol *container = past->container, like = {.name = container->name, .type = container->type};
    const Span span = l->b.span;
    int offer = l->nest && past->later.count ? ++l->offers : 0;
    like.type.yuv = like.type.bordered = false;
    if (offer) {
        Var *bundle = bundle_create(l, container->name);
        l->b.span = past->span;
        bundle_put(l, bundle, 0, container->plane, 4);
        build_transfer(&l->b, OP_OFFER, NULL, bundle, offer);
        l->b.program->look_ahead += past->later.count;
    }
    for (int k = 0; k < past->later.count; k++) {
        Symbol *view = past->later.items[k],
               *frame = offer ? frames_fetch(l, &like, NULL, build_int(&l->b, k + 1), offer) : container;

        symbol_assign(l, view, symbol_read(l, frame), past->span);
    }
    l->b.span = span;
}

void history_keep_pasts(Lowerer *l, OpenLoop *nest) {
    l->b = builder_before(l->b.program, nest->instr);
    for (int k = 0; k < nest->pasts.count; k++) fetch_later(l, nest->pasts.items[k]);
    for (int k = 0; k < nest->pasts.count; k++) keep_past(l, nest->pasts.items[k]);
}
