#include "lang/lower/buffers/cells.h"

#include "lang/ir/apply.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

static void reset_border(Lowerer *l, Symbol *symbol) {
    if (!symbol->border) return;
    lower_set(l, symbol->border,
              build_int(&l->b, symbol->type.kind == KIND_IMAGE ? BORDER_CLAMP : BORDER_CONSTANT));
    for (int k = 0; symbol->part[k]; k++)
        lower_set(l, symbol->part[k], build_constant(&l->b, symbol->part[k]->type, scalar_int(0)));
}

void symbol_copy_cells(Lowerer *l, Symbol *symbol, Symbol *from) {
    Instr *size[4];
    int rank = symbol_rank(from);
    for (int d = 0; d < 4; d++) size[d] = d < rank ? lower_get(l, from->size[d]) : build_int(&l->b, 1);
    // Its own conversion gives a wider image the levels that the other has rounded or clamped.
    bool derives = from->type.yuv &&
                   (symbol->type.real != from->type.real || symbol->type.unclamped != from->type.unclamped);
    if (derives) yuv_derive_rgb(l, symbol, from);
    for (int k = derives ? PART_ALPHA : 0; k < 4 && symbol->plane[k]; k++) {
        Var *source = from->plane[from->type.kind == KIND_ARRAY && !from->type.rows ? 0 : k];
        if (!source || source->cell != symbol->plane[k]->cell || source->narrow != symbol->plane[k]->narrow)
            symbol_fill_plane(l, symbol->plane[k], source, rank, size);
        else
            build_transfer(&l->b, OP_COPY, symbol->plane[k], source, 0)->flags |=
                from->type.kind == KIND_IMAGE || lower_is_walked(l, from) ? FLAG_SNAPSHOT : 0;
    }
    for (int d = 0; d < symbol_rank(symbol); d++) lower_set(l, symbol->size[d], size[d]);
    tags_inherit(l, symbol, from);
    if (symbol->type.yuv && from->type.yuv) yuv_copy_planes(l, symbol, from);
    if (symbol->type.yuv && !from->type.yuv) yuv_derive_planes(l, symbol);
    if (!from->border) {
        reset_border(l, symbol);
        return;
    }
    lower_set(l, symbol->border, lower_get(l, from->border));
    for (int k = 0; symbol->part[k]; k++) {
        Instr *level = lower_get(l, from->part[k]);
        lower_set(l, symbol->part[k], build_stored_form(&l->b, level, symbol->plane[0]));
    }
}

void symbol_convert(Lowerer *l, Symbol *symbol, Symbol *from, Span span) {
    l->b.span = span;
    symbol->made_at = l->b.program->value_count;
    symbol_copy_cells(l, symbol, from);
}

void symbol_create(Lowerer *l, Symbol *symbol, Type type, int rank, Instr *const *size, const Symbol *like,
                   Span span) {
    if (!symbol_admit(l, symbol, type, span)) return;
    int64_t known[4];
    for (int d = 0; d < rank; d++) known[d] = size[d]->op == OP_CONST ? size[d]->imm.i : 1;
    const char *problem = ir_shape_problem(symbol->plane[0]->cell, rank, known);
    if (problem) lower_error(l, span, "%s", problem);
    l->b.span = span;
    for (int k = 0; k < 4 - symbol->type.alpha && symbol->plane[k]; k++)
        build_new(&l->b, symbol->plane[k], rank, size);
    if (symbol->type.alpha) symbol_fill_plane(l, symbol->plane[PART_ALPHA], NULL, rank, size);
    for (int d = 0; d < symbol_rank(symbol); d++)
        lower_set(l, symbol->size[d], d < rank ? size[d] : build_int(&l->b, 1));
    reset_border(l, symbol);
    if (symbol->type.kind != KIND_IMAGE) return;
    tags_inherit(l, symbol, like);
    symbol->has_native = false;
    if (symbol->type.yuv) yuv_derive_planes(l, symbol);
}

void symbol_zero(Lowerer *l, Symbol *symbol) {
    for (int k = 0; k < 4; k++) {
        if (symbol->plane[k]) build_transfer(&l->b, OP_DROP, symbol->plane[k], NULL, 0);
        if (k < 3 && symbol->native[k]) build_transfer(&l->b, OP_DROP, symbol->native[k], NULL, 0);
        if (k < 2 && symbol->native[k]) build_set(&l->b, symbol->chroma[k], build_int(&l->b, 0));
        if (symbol->size[k]) build_set(&l->b, symbol->size[k], build_int(&l->b, 0));
    }
    for (int k = 0; k < MOST_PARTS && symbol->part[k]; k++) {
        Var *var = symbol->part[k];
        Instr *zero = var->type == TYPE_STRING ? build_string(&l->b, "")
                                               : build_constant(&l->b, var->type, scalar_int(0));
        build_set(&l->b, var, zero);
    }
    if (symbol->tags) build_set(&l->b, symbol->tags, build_int(&l->b, 0));
    reset_border(l, symbol);
}

void symbol_adopt(Lowerer *l, Symbol *image, Instr *tags) {
    symbol_measure(l, image);
    if (image->tags) lower_set(l, image->tags, tags);
    if (image->type.yuv) yuv_adopt_planes(l, image);
}

typedef struct {
    int rank;
    int size[4];
    VECTOR(Value) cells; // the first index runs fastest
} Literal;

static bool flatten(Lowerer *l, Literal *literal, Value value, int depth, Span span) {
    bool row = value.type.kind == KIND_TUPLE;
    if (!row && !value_expect_cell(l, value, span)) return false;
    if (row != (depth < literal->rank) || (row && value.count != literal->size[literal->rank - 1 - depth])) {
        lower_error(l, span, "the rows of this array differ in length");
        return false;
    }
    for (int k = 0; k < value.count; k++)
        if (!flatten(l, literal, value.items[k], depth + 1, span)) return false;
    if (!row) VECTOR_PUSH(l->arena, literal->cells, value);
    return true;
}

Value value_with_dtype(Lowerer *l, Value value, Dtype dtype, Span span) {
    if (value.type.kind != KIND_ARRAY || !dtype || value.symbol->type.dtype == dtype) return value;
    Symbol *array = symbol_temporary(l, value.symbol->name, type_with_dtype(value.symbol->type, dtype));
    symbol_convert(l, array, value.symbol, span);
    return symbol_read(l, array);
}

Value value_as_array(Lowerer *l, Value value, Dtype dtype, Span span) {
    if (value.type.kind != KIND_TUPLE) return value;
    Literal literal = {0};
    for (Value row = value; row.type.kind == KIND_TUPLE; row = row.count ? row.items[0] : no_value) {
        if (literal.rank == 4) return lower_error(l, span, "an array has at most four dimensions");
        for (int d = literal.rank++; d > 0; d--) literal.size[d] = literal.size[d - 1];
        literal.size[0] = row.count;
    }
    if (!flatten(l, &literal, value, 0, span)) return no_value;
    Type element = {.kind = KIND_NUMBER};
    if (literal.cells.count) element = values_agree(l, "{", literal.cells.items, literal.cells.count, span);
    if (element.kind == KIND_NONE) return no_value;
    Type type = type_with_dtype(array_type(element, literal.rank), dtype);
    Symbol *array = symbol_temporary(l, "array", type);
    Instr *at[4];
    for (int d = 0; d < literal.rank; d++) at[d] = build_int(&l->b, literal.size[d]);
    symbol_create(l, array, type, literal.rank, at, NULL, span);
    for (int k = 0; k < literal.cells.count; k++) {
        for (int d = 0, rest = k; d < literal.rank; rest /= literal.size[d++])
            at[d] = build_int(&l->b, rest % literal.size[d]);
        for (int n = 0; n < type_components(type); n++)
            build_store(
                &l->b, array->plane[n], NULL, literal.rank, at,
                build_stored_form(&l->b, value_component(&literal.cells.items[k], n), array->plane[n]));
    }
    return symbol_read(l, array);
}
