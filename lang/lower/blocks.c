#include "lang/lower/blocks.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/expressions.h"
#include "lang/lower/fields.h"
#include "lang/lower/statements.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"
#include "lang/lower/warnings.h"

#include <string.h>

// The part of an image or an array that a unit walks.
typedef struct {
    Symbol *container;
    Instr *start[4], *size[4];
    int rank;
    bool covers, borrowed;
} WalkExtent;

static const char walked_together[] = "these are walked together, but differ in size: ";

static void open_block(Lowerer *l, OpenLoop *nest, const Stmt *stmt, WalkKind kind, int rank,
                       Instr *const *count) {
    bool nested = false;
    for (const OpenLoop *outer = l->nest; outer; outer = outer->outer)
        nested |= outer->kind != WALK_FOR && outer->kind != WALK_FRAME;
    VECTOR_PUSH(l->arena, l->b.program->blocks,
                ((SourceBlock){.span = stmt->span, .kind = kind, .nested = nested}));
    l->b.span = stmt->span;
    nest_open(l, nest, build_block(&l->b, kind, rank, count, l->share), NULL);
}

static void finish_block(Lowerer *l, const Stmt *stmt) {
    nest_body(l, stmt->body);
    nest_close(l);
}

// After an error the body is still checked, with units that cause no further errors.
static void lower_broken(Lowerer *l, const Stmt *stmt) {
    OpenLoop nest;
    Instr *count = build_int(&l->b, 0);
    nest_open(l, &nest, build_block(&l->b, WALK_RANGE, 1, &count, NULL), NULL);
    // It may be a frame block, inside which history is allowed.
    nest.kind = WALK_FRAME;
    for (int k = 0; k < stmt->names.count; k++) {
        local_push(l, symbol_temporary(l, stmt->names.items[k].name, no_value.type));
        l->call->locals->symbol->unknown = true;
    }
    finish_block(l, stmt);
}

static bool lower_frame_block(Lowerer *l, const Stmt *stmt, const Value *sources) {
    for (const OpenLoop *nest = l->nest; nest; nest = nest->outer)
        if (nest->kind != WALK_FOR && nest->kind != WALK_RANGE && nest->kind != WALK_FRAME) {
            lower_error(l, stmt->span, "a frame block cannot be inside a pixel, box or cell block");
            return false;
        }
    int count = stmt->names.count;
    Symbol **frames = ARENA_ARRAY(l->arena, Symbol *, count);
    VECTOR_PUSH(l->arena, l->b.program->blocks, ((SourceBlock){.span = stmt->span, .kind = WALK_FRAME}));
    FramesState state;
    l->b.span = stmt->span;
    frames_open(l, &state, sources[0].symbol);
    for (int k = 0; k < count; k++) {
        frames[k] = symbol_local(l, &stmt->names.items[k]);
        // A frame is an (image) whichever planes it has.
        if (stmt->names.items[k].model == MODEL_YUV) symbol_declare(l, frames[k], &stmt->names.items[k]);
        symbol_assign(l, frames[k], frames_take(l, sources[k].symbol), stmt->span);
        symbol_apply_floats(l, frames[k], &stmt->names.items[k]);
        frames[k]->written = false;
        local_push(l, frames[k]);
        Unit *unit = ARENA_NEW(l->arena, Unit);
        unit->container = sources[k].symbol;
        VECTOR_PUSH(l->arena, state.nest.units, unit);
    }
    state.taken_at = frames[0]->made_at;
    const Symbol *picture = l->call->picture;
    l->call->picture = frames[0];
    nest_body(l, stmt->body);
    l->call->picture = picture;
    frames[0]->written |= state.nest.drops;
    for (int k = 0; k < count; k++)
        if (frames[k]->written) lower_give(l, frames[k], k);
    history_keep_delays(l, &state.nest.delays);
    frames_close(l, &state);
    for (int k = 0; k < count; k++)
        if (frames[k]->written)
            symbol_assign(l, sources[k].symbol, frames_port(l, &state, frames[k], k), stmt->span);
    return true;
}

static void lower_range(Lowerer *l, const Stmt *stmt, const Expr *range) {
    int given = range->items.count;
    if (given < 1 || given > 2 || stmt->names.count != 1 || stmt->step.count ||
        stmt->names.items[0].annotation != ANNOTATION_NONE) {
        lower_error(l, range->span, "a range block is written 'i@range(count)' or 'i@range(start, end)'");
        lower_broken(l, stmt);
        return;
    }
    Instr *start = given == 2 ? lower_index(l, range->items.items[0]) : build_int(&l->b, 0);
    Instr *count = build_op2(&l->b, OP_SPAN, start, lower_index(l, range->items.items[given - 1]));
    OpenLoop nest;
    open_block(l, &nest, stmt, WALK_RANGE, 1, &count);
    Symbol *index = symbol_local(l, &stmt->names.items[0]);
    symbol_assign(l, index, value_number(build_op2(&l->b, OP_ADD, start, nest.instr->loop->iv[0])),
                  stmt->span);
    local_push(l, index);
    finish_block(l, stmt);
}

static WalkExtent extent_of(Lowerer *l, Value source) {
    bool box = source.type.kind == KIND_BOX;
    WalkExtent extent = {.container = source.symbol,
                         .rank = symbol_rank(source.symbol),
                         .covers = !box,
                         .borrowed = source.borrowed};
    if (box) source = box_cut(l, source);
    for (int d = 0; d < 4; d++) {
        extent.start[d] = build_int(&l->b, 0);
        extent.size[d] =
            box || d >= extent.rank ? build_int(&l->b, 1) : build_get(&l->b, source.symbol->size[d]);
    }
    for (int d = 0; box && d < 2; d++) extent.start[d] = source.part[d], extent.size[d] = source.part[2 + d];
    return extent;
}

static void lower_elements(Lowerer *l, const Stmt *stmt, const WalkExtent *extents, int rank) {
    OpenLoop nest;
    if (extents[0].container->type.kind == KIND_IMAGE && !nest_walk(l->nest, false))
        warn_of_running_sums(l, stmt);
    open_block(l, &nest, stmt,
               extents[0].container->type.kind == KIND_ARRAY && !extents[0].container->image ? WALK_CELL
                                                                                             : WALK_PIXEL,
               rank, extents[0].size);
    for (int k = 0; k < stmt->names.count; k++) {
        const WalkExtent *extent = &extents[k];
        Unit *unit = ARENA_NEW(l->arena, Unit);
        *unit = (Unit){.container = extent->container,
                       .rank = extent->rank,
                       .covers = extent->covers,
                       .borrowed = extent->borrowed};
        for (int d = 0; d < unit->rank; d++)
            unit->at[d] = build_op2(&l->b, OP_ADD, extent->start[d], nest.instr->loop->iv[d]);
        unit->cache = symbol_temporary(l, stmt->names.items[k].name, no_value.type);
        unit->cache->unit = unit->cache->origin = unit;
        VECTOR_PUSH(l->arena, nest.units, unit);
        unit_load(l, unit);
        local_push(l, unit->cache);
    }
    finish_block(l, stmt);
}

// A window's size or step: two numbers, each at least 1.
static bool lower_pair(Lowerer *l, const ExprList *list, const char *what, Instr **pair, Span span) {
    Value values = lower_items(l, KIND_SIZE, list);
    int rank = list->count ? value_sizes(l, values, pair, span) : -1;
    if (rank != 2) {
        if (rank) lower_error(l, span, "a box's %s is [width, height] or [an image]", what);
        return false;
    }
    Instr *least = build_op2(&l->b, OP_MIN, pair[0], pair[1]);
    const char *message = arena_format(l->arena, "a box's %s must be at least 1", what);
    if (least->op == OP_CONST && least->imm.i < 1) lower_error(l, span, "%s", message);
    Instr *positive = build_op2(&l->b, OP_LT, build_int(&l->b, 0), least);
    lower_fail_unless(l, positive, span, 1, (Instr *[]){build_string(&l->b, message)});
    return true;
}

static bool lower_boxes(Lowerer *l, const Stmt *stmt, const WalkExtent *extents) {
    Builder *b = &l->b;
    Instr *one = build_int(b, 1), *size[4] = {one, one}, *other[4], *step[4] = {one, one}, *count[2];
    for (int k = 0; k < stmt->names.count; k++) {
        const Binding *name = &stmt->names.items[k];
        if (!lower_pair(l, &name->size, "size", k ? other : size, name->span)) return false;
        if (k) lower_require_same(l, walked_together, size, other, 2, name->span);
    }
    if (stmt->step.count && !lower_pair(l, &stmt->step, "step", step, stmt->step.items[0]->span))
        return false;
    for (int d = 0; d < 2; d++) {
        count[d] = build_op2(b, OP_SPAN, build_op2(b, OP_SUB, size[d], one), extents[0].size[d]);
        if (ir_is_int(step[d], 1)) continue;
        Instr *more = build_op2(b, OP_DIV, build_op2(b, OP_SUB, count[d], one), step[d]);
        count[d] = build_op2(b, OP_MIN, count[d], build_op2(b, OP_ADD, more, one));
    }
    OpenLoop nest;
    open_block(l, &nest, stmt, WALK_BOX, 2, count);
    for (int k = 0; k < stmt->names.count; k++) {
        Unit *unit = ARENA_NEW(l->arena, Unit);
        unit->container = extents[k].container;
        VECTOR_PUSH(l->arena, nest.units, unit);
        Value box = {.type.kind = KIND_BOX, .symbol = unit->container, .borrowed = extents[k].borrowed};
        for (int d = 0; d < 2; d++) {
            box.part[d] = build_op2(b, OP_ADD, extents[k].start[d],
                                    build_op2(b, OP_MUL, nest.instr->loop->iv[d], step[d]));
            box.part[2 + d] = size[d];
        }
        Symbol *window = symbol_temporary(l, stmt->names.items[k].name, box.type);
        symbol_assign(l, window, box, stmt->span);
        window->cut = true;
        local_push(l, window);
    }
    finish_block(l, stmt);
    return true;
}

static bool check_unit(Lowerer *l, const Stmt *stmt, int k, const Value *sources) {
    const Binding *name = &stmt->names.items[k];
    Kind kind = sources[k].type.kind;
    Annotation natural = kind == KIND_STREAM  ? ANNOTATION_IMAGE
                         : kind == KIND_ARRAY ? ANNOTATION_CELL
                                              : ANNOTATION_PIXEL;
    bool boxes = stmt->names.items[0].annotation == ANNOTATION_BOX,
         frames = sources[0].type.kind == KIND_STREAM;
    if (kind == KIND_NONE) return false;
    if (kind < KIND_IMAGE || kind > KIND_BOX)
        lower_error(l, stmt->sources.items[k]->span,
                    "a block walks an image, a box, an array, a stream or range(n), but this is %s",
                    kind_phrase(kind));
    else if (name->annotation != ANNOTATION_NONE && name->annotation != natural &&
             !(name->annotation == ANNOTATION_BOX && natural == ANNOTATION_PIXEL))
        lower_error(l, name->span, "the units of %s are (%s), but '%s' is declared (%s)", kind_phrase(kind),
                    annotation_spelling(natural), name->name, annotation_spelling(name->annotation));
    else if (boxes != (name->annotation == ANNOTATION_BOX) || frames != (kind == KIND_STREAM))
        lower_error(l, name->span, "boxes and frames can be walked together only with their own kind");
    else if (!boxes && (name->size.count || stmt->step.count))
        lower_error(l, name->span, "only a (box) has a size and a step");
    else
        return true;
    return false;
}

static bool lower_walk(Lowerer *l, const Stmt *stmt) {
    int count = stmt->sources.count, rank = 1;
    Value *sources = ARENA_ARRAY(l->arena, Value, count);
    for (int k = 0; k < count; k++) sources[k] = lower_expr(l, stmt->sources.items[k]);
    for (int k = 0; k < count; k++)
        if (!check_unit(l, stmt, k, sources)) return false;
    if (sources[0].type.kind == KIND_STREAM) return lower_frame_block(l, stmt, sources);
    WalkExtent *extents = ARENA_ARRAY(l->arena, WalkExtent, count);
    for (int k = 0; k < count; k++) {
        extents[k] = extent_of(l, sources[k]);
        if (extents[k].rank > rank) rank = extents[k].rank;
        if (k)
            lower_require_same(l, walked_together, extents[0].size, extents[k].size, rank,
                               stmt->sources.items[k]->span);
    }
    if (stmt->names.items[0].annotation != ANNOTATION_BOX)
        lower_elements(l, stmt, extents, rank);
    else if (!lower_boxes(l, stmt, extents))
        return false;
    for (int k = 0; k < count; k++)
        if (!lower_is_walked(l, extents[k].container)) list_put_back(l, extents[k].container, stmt->span);
    return true;
}

void lower_block(Lowerer *l, const Stmt *stmt) {
    Local *locals = l->call->locals;
    const Expr *first = stmt->sources.items[0];
    const Namespace *home = NULL;
    if (first->kind == EXPR_CALL && strcmp(first->name, "range") == 0 &&
        !namespace_function(l->call->space, "range", &home))
        lower_range(l, stmt, first);
    else if (!lower_walk(l, stmt))
        lower_broken(l, stmt);
    l->call->locals = locals;
}
