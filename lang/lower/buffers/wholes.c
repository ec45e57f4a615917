// Expressions of whole images and arrays. Operators only note their operands, and the expression becomes one
// block once its value is needed:
//
//     d = abs(a - b) * 2;    ->    (float image)d[a]; (p, q, r)@(a, b, d) { r = abs(p - q) * 2; }
#include "lang/lower/buffers/wholes.h"

#include "lang/ir/range.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"
#include "lang/syntax/may_assign.h"

#include <math.h>

typedef struct {
    Instr *block, *size[4];
    int rank;
    bool known; // the rank is
    Symbol *first;
    Builder outer;
    bool exact; // an image's bytes stay integers
    bool wide;  // some operand's cells have 64 bits
} WholeWalk;

bool value_is_whole(Value value) {
    return value.type.kind == KIND_IMAGE || value.type.kind == KIND_ARRAY;
}

Value whole_defer(Lowerer *l, Whole operation) {
    Whole *whole = ARENA_NEW(l->arena, Whole);
    *whole = operation;
    Value *args = ARENA_ARRAY(l->arena, Value, operation.count);
    whole->args = args;
    Kind kind = KIND_ARRAY;
    for (int k = 0; k < operation.count; k++) {
        args[k] = operation.args[k];
        if (args[k].type.kind == KIND_NONE) return no_value;
        if (args[k].type.kind == KIND_IMAGE && !operation.gives_numbers) kind = KIND_IMAGE;
    }
    return (Value){.type.kind = kind, .pending = whole};
}

static bool add_leaf(Lowerer *l, WholeWalk *walk, Symbol *leaf, Span span) {
    Instr *size[4];
    int rank = symbol_rank(leaf);
    bool known = leaf->type.kind == KIND_IMAGE || leaf->type.rank;
    for (int d = 0; d < 4; d++) size[d] = d < rank ? build_get(&l->b, leaf->size[d]) : build_int(&l->b, 1);
    walk->wide |= leaf->type.wide;
    if (walk->first && known && walk->known && rank != walk->rank) {
        lower_error(l, span, "'%s' has %d dimension%s, but '%s' has %d", walk->first->name, walk->rank,
                    walk->rank == 1 ? "" : "s", leaf->name, rank);
        return false;
    }
    if (walk->first)
        lower_require_same(l, "these are combined cell by cell, but differ in size: ", walk->size, size,
                           rank > walk->rank ? rank : walk->rank, span);
    for (int d = 0; d < 4 && !walk->first; d++) walk->size[d] = size[d];
    if (!walk->first || (known && !walk->known)) walk->first = leaf, walk->rank = rank, walk->known = known;
    return true;
}

// On the first frame, `v@last` has no size if `v` has none yet. It then takes that of the other operands.
static void start_history(Lowerer *l, const WholeWalk *walk, Symbol *leaf, Span span) {
    if (!walk->first || symbol_rank(leaf) != walk->rank || nest_walk(l->nest, false)) return;
    const Builder outer = l->b;
    int made_at = leaf->made_at;
    l->b = builder_in(&outer, build_if(&l->b, build_truth(&l->b, build_get(&l->b, leaf->size[0])))->other);
    symbol_create(l, leaf, leaf->type, walk->rank, walk->size, walk->first, span);
    leaf->made_at = made_at;
    l->b = outer;
}

static bool add_leaves(Lowerer *l, WholeWalk *walk, const Value *value, bool history, Span span) {
    for (int k = 0; value->pending && k < value->pending->count; k++)
        if (!add_leaves(l, walk, &value->pending->args[k], history, value->pending->span)) return false;
    if (value->pending || !value_is_whole(*value) || value->symbol->history != history) return true;
    if (history) start_history(l, walk, value->symbol, span);
    return add_leaf(l, walk, value->symbol, span);
}

static bool find_leaves(Lowerer *l, WholeWalk *walk, const Value *value, Span span) {
    return add_leaves(l, walk, value, false, span) && add_leaves(l, walk, value, true, span);
}

static void open_walk(Lowerer *l, WholeWalk *walk, Span span) {
    bool picture = walk->first->type.kind == KIND_IMAGE || walk->first->image;
    WalkKind kind = picture ? WALK_PIXEL : WALK_CELL;
    VECTOR_PUSH(
        l->arena, l->b.program->blocks,
        ((SourceBlock){.span = span, .kind = kind, .nested = nest_walk(l->nest, false), .implied = true}));
    l->b.span = span;
    walk->block = build_block(&l->b, kind, walk->rank, walk->size, l->share);
    walk->outer = l->b;
    l->b = builder_in(&l->b, walk->block->body);
}

static void element_at(Lowerer *l, const WholeWalk *walk, const Value *value, Value *element) {
    const Whole *whole = value->pending;
    if (whole) {
        Value *args = ARENA_ARRAY(l->arena, Value, whole->count);
        for (int k = 0; k < whole->count; k++) element_at(l, walk, &whole->args[k], &args[k]);
        *element = whole->apply(l, whole, args);
    } else if (value_is_whole(*value)) {
        *element = element_covered(l, value->symbol, walk->rank, walk->block->loop->iv);
        if (value->type.kind == KIND_IMAGE && !walk->exact)
            *element = value_as(l, *element, KIND_COLOUR, true);
    } else {
        *element = *value;
    }
}

static Instr *alpha_at(Lowerer *l, const WholeWalk *walk, const Value *value);

// That of the first operand that has any, among those that are history or those that are not; else NULL.
static Instr *first_alpha(Lowerer *l, const WholeWalk *walk, const Value *value, bool history) {
    const Whole *whole = value->pending;
    if (!whole)
        return value_is_whole(*value) && value->symbol->type.alpha && value->symbol->history == history
                   ? as_float(l, element_covered(l, value->symbol, 2, walk->block->loop->iv).part[PART_ALPHA])
                   : NULL;
    Instr *alpha = NULL;
    for (int k = 0; !whole->chooses && !alpha && k < whole->count; k++)
        alpha = first_alpha(l, walk, &whole->args[k], history);
    if (!whole->chooses || history) return alpha;
    Instr *yes = alpha_at(l, walk, &whole->args[1]), *no = alpha_at(l, walk, &whole->args[2]);
    if (!yes && !no) return NULL;
    Value test;
    element_at(l, walk, whole->args, &test);
    Instr *opaque = build_float(&l->b, 255);
    return build_op3(&l->b, OP_SELECT, value_truth(l, test, whole->span), yes ? yes : opaque,
                     no ? no : opaque);
}

static Instr *alpha_at(Lowerer *l, const WholeWalk *walk, const Value *value) {
    Instr *alpha = first_alpha(l, walk, value, false);
    return alpha ? alpha : first_alpha(l, walk, value, true);
}

// Makes the plane anew, of `number` in each iteration.
static void fill(Lowerer *l, const WholeWalk *walk, Var *plane, Instr *number) {
    Builder before = builder_before(l->b.program, walk->block);
    build_new(&before, plane, walk->rank, walk->size)->flags |= FLAG_BARE;
    Instr *store = build_store(&l->b, plane, NULL, walk->rank, walk->block->loop->iv,
                               build_stored_form(&l->b, number, plane));
    if (walk->known) store->flags |= FLAG_COVERS;
}

static Symbol *fill_result(Lowerer *l, const WholeWalk *walk, const Value *value, Value element, Span span) {
    Type type = {.kind = KIND_IMAGE, .real = true, .unclamped = true};
    if (value->type.kind == KIND_ARRAY) {
        if (!value_expect_cell(l, element, span)) return NULL;
        type = array_type(element.type, walk->known ? walk->rank : 0);
        type.wide |= walk->wide && !type.real;
    } else {
        if (!value_expect_numeric(l, element = value_for_pixel(l, element), span)) return NULL;
        element = value_as(l, element, KIND_COLOUR, true);
        Instr *alpha = alpha_at(l, walk, value);
        if (alpha) type.alpha = true, element.part[PART_ALPHA] = alpha;
    }
    Symbol *result = symbol_temporary(l, "the result", type);
    for (int k = 0; k < 4 && result->plane[k]; k++) fill(l, walk, result->plane[k], element.part[k]);
    return result;
}

Value whole_compute(Lowerer *l, const Value *value) {
    WholeWalk walk = {0};
    Span span = value->pending->span;
    if (!find_leaves(l, &walk, value, span) || !walk.first) return no_value;
    open_walk(l, &walk, span);
    Value element;
    element_at(l, &walk, value, &element);
    Symbol *result = element.type.kind == KIND_NONE ? NULL : fill_result(l, &walk, value, element, span);
    l->b = walk.outer;
    if (!result) return no_value;
    for (int d = 0; d < symbol_rank(result); d++) lower_set(l, result->size[d], walk.size[d]);
    tags_inherit(l, result, walk.first);
    result->made_at = walk.block->id;
    return symbol_read(l, result);
}

static bool reads_assigned(const Value *value, const Expr *later) {
    for (int k = 0; value->pending && k < value->pending->count; k++)
        if (reads_assigned(&value->pending->args[k], later)) return true;
    return !value->pending && value_is_whole(*value) && expr_assigns(later, value->symbol->name);
}

void whole_protect(Lowerer *l, Value *value, const Expr *later) {
    if (reads_assigned(value, later))
        *value = value->pending ? whole_compute(l, value) : value_detach(l, *value, later->span);
}

void whole_store(Lowerer *l, Symbol *plane, const Value *value, Span span) {
    WholeWalk walk = {0};
    if (!add_leaf(l, &walk, plane, span) || !find_leaves(l, &walk, value, span)) return;
    open_walk(l, &walk, span);
    Value element;
    element_at(l, &walk, value, &element);
    Var *old = plane->plane[0], *made = ir_var(l->b.program, old->name, TYPE_BUFFER, old->cell);
    made->unclamped = old->unclamped;
    if (value_expect(l, element, KIND_NUMBER, span))
        fill(l, &walk, made, yuv_stored_form(l, plane, element.part[0], made));
    l->b = walk.outer;
    build_transfer(&l->b, OP_COPY, old, made, 0);
}

static Instr *start_of(Builder *b, Op op, const Instr *term) {
    if (term->type != TYPE_INT)
        return build_as(b, term->type,
                        build_float(b, op == OP_ADD   ? 0
                                       : op == OP_MIN ? INFINITY
                                                      : -INFINITY));
    // Only a cell's range is certain here: a variable's covers what has been assigned to it so far.
    Range range = term->op == OP_LOAD ? term->range : range_any();
    return build_int(b, op == OP_ADD ? 0 : op == OP_MIN ? range.hi : range.lo);
}

Value whole_reduce(Lowerer *l, const Value *value, Op op, bool mean, Span span) {
    WholeWalk walk = {.exact = !value->pending};
    if (!find_leaves(l, &walk, value, span) || !walk.first) return no_value;
    open_walk(l, &walk, span);
    Value element;
    element_at(l, &walk, value, &element);
    Builder inner = l->b, before = builder_before(l->b.program, walk.block);
    l->b = walk.outer;
    if (element.type.kind == KIND_NONE) return no_value;
    Instr *cells = build_int(&l->b, 1), *totals[MOST_PARTS] = {0};
    for (int d = 0; d < walk.rank; d++) cells = number_op(l, OP_MUL, cells, walk.size[d]);
    for (int k = 0; k < type_components(element.type); k++) {
        Instr *term = element.part[k];
        Var *total = ir_var(l->b.program,
                            op == OP_ADD   ? "sum"
                            : op == OP_MIN ? "min"
                                           : "max",
                            term->type, CELL_BYTE);
        build_set(&before, total, start_of(&before, op, term));
        if (op == OP_ADD)
            build_fold(&inner, total, op, term);
        else
            build_set(&inner, total, build_op2(&inner, op, build_get(&inner, total), term));
        totals[k] = build_get(&l->b, total);
        if (mean) totals[k] = number_op(l, OP_DIV, build_as_real(&l->b, totals[k]), cells);
    }
    return value_of_components(l, element.type, totals);
}
