#include "lang/lower/symbols.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/lower/blocks.h"
#include "lang/lower/components.h"
#include "lang/lower/faults.h"
#include "lang/lower/frames.h"
#include "lang/lower/lists.h"
#include "lang/lower/numbers.h"
#include "lang/lower/properties.h"
#include "lang/lower/values.h"
#include "lang/lower/yuv.h"

#include <string.h>

Type type_join(Type a, Type b) {
    if (a.kind != b.kind && (a.kind > KIND_COLOUR || b.kind > KIND_COLOUR))
        return a.kind > KIND_COLOUR ? a : b;
    if (a.kind == KIND_TABLE || (a.kind == KIND_LIST && a.holds != b.holds))
        return a.holds || a.table ? a : b;
    Type cells = a.rows ? a : b;
    Kind kind = a.kind > b.kind ? a.kind : b.kind;
    return (Type){.kind = kind,
                  .holds = a.holds,
                  .yuv = a.yuv || b.yuv,
                  .real = a.real || b.real,
                  .wide = (a.wide || b.wide) && kind != KIND_COLOUR,
                  .dtype = a.dtype == b.dtype ? a.dtype : DTYPE_NONE,
                  .alpha = a.alpha || b.alpha,
                  .unclamped = a.unclamped || b.unclamped,
                  .bordered = a.bordered || b.bordered,
                  .coloured = cells.coloured && (b.coloured || b.rows != 3),
                  .rank = a.rank == b.rank ? a.rank : 0,
                  .rows = cells.rows,
                  .columns = cells.columns};
}

Type type_with_dtype(Type array, Dtype dtype) {
    if (array.kind != KIND_ARRAY || !dtype) return array;
    array.dtype = dtype, array.real = dtype_is_real(dtype), array.wide = dtype_bytes(dtype) == 8;
    return array;
}

IrType type_scalar(Type type) {
    return type.kind == KIND_STRING ? TYPE_STRING
           : !type.real             ? TYPE_INT
           : type.wide              ? TYPE_DOUBLE
                                    : TYPE_FLOAT;
}

bool type_is_held(Type type) {
    return (type.kind >= KIND_IMAGE && type.kind <= KIND_STREAM) || type.kind == KIND_LIST;
}

bool type_equal(Type a, Type b) {
    return a.kind == b.kind && a.holds == b.holds && a.yuv == b.yuv && a.wide == b.wide &&
           a.dtype == b.dtype && a.real == b.real && a.alpha == b.alpha && a.bordered == b.bordered &&
           a.unclamped == b.unclamped && a.coloured == b.coloured && a.rank == b.rank && a.rows == b.rows;
}

static void *remembered(Lowerer *l, Table *table, const char *key, size_t size) {
    void *entry = table_get(table, key);
    if (entry) return entry;
    entry = arena_alloc(l->lasting, 1, size);
    table_put(l->lasting, table, arena_copy(l->lasting, key, strlen(key)), entry);
    return entry;
}

Site *site_callee(Lowerer *l, Site *site, const void *where) {
    return remembered(l, &site->callees, arena_format(l->arena, "%p", where), sizeof(Site));
}

static Var *add_var(Lowerer *l, const Symbol *symbol, IrType type, CellType cell) {
    Var *var = ir_var(l->b.program, symbol->name, type, cell);
    var->history = symbol->history;
    if (dtype_bytes(symbol->type.dtype) < 4) var->narrow = symbol->type.dtype;
    l->b.program->unclamped |= var->unclamped = symbol->type.unclamped;
    var->range = symbol->history ? range_any() : range_ints(0, 0);
    return var;
}

static void allocate_cells(Lowerer *l, Symbol *symbol) {
    Type type = symbol->type;
    bool image = type.kind == KIND_IMAGE;
    CellType cell = image ? (type.real ? CELL_LEVEL : CELL_BYTE) : array_cell_type(type.real, type.wide);
    for (int k = 0; k < (image ? 3 + type.alpha : type_components(type)); k++)
        symbol->plane[k] = add_var(l, symbol, TYPE_BUFFER, cell);
    for (int d = 0; d < symbol_rank(symbol); d++) symbol->size[d] = add_var(l, symbol, TYPE_INT, cell);
    if (image && type.yuv) tags_require(l);
    if (image && l->root->tagged)
        symbol->tags = add_var(l, symbol, TYPE_INT, cell), symbol->tags->range = range_any();
    for (int k = 0; image && type.yuv && k < 3; k++) {
        symbol->native[k] = add_var(l, symbol, TYPE_BUFFER, cell);
        // Deep codes go on past 255.
        l->b.program->unclamped |= symbol->native[k]->unclamped = type.real;
        if (k < 2) symbol->chroma[k] = add_var(l, symbol, TYPE_INT, cell);
    }
    if (!type.bordered) return;
    symbol->border = add_var(l, symbol, TYPE_INT, cell);
    for (int k = 0; k < (image ? 3 : 1); k++)
        symbol->part[k] = add_var(l, symbol, cell_value_type(cell), cell);
}

static void allocate(Lowerer *l, Symbol *symbol) {
    const VarList *vars = &l->b.program->vars;
    int first = vars->count;
    memset(symbol->part, 0, sizeof symbol->part);
    memset(symbol->plane, 0, sizeof symbol->plane);
    memset(symbol->size, 0, sizeof symbol->size);
    memset(symbol->native, 0, sizeof symbol->native);
    symbol->tags = NULL;
    Kind kind = symbol->type.kind;
    if (kind == KIND_IMAGE || kind == KIND_ARRAY) {
        allocate_cells(l, symbol);
    } else if (kind == KIND_STREAM) {
        symbol->plane[0] = add_var(l, symbol, TYPE_STREAM, CELL_BYTE);
    } else if (kind == KIND_LIST) {
        symbol->plane[0] = add_var(l, symbol, TYPE_BUFFER, CELL_LIST);
    } else if (kind != KIND_TABLE) {
        IrType type = type_scalar(symbol->type);
        bool colour = kind == KIND_COLOUR;
        for (int k = 0; k < (colour             ? COLOUR_PARTS
                             : kind == KIND_BOX ? 4
                                                : type_components(symbol->type));
             k++)
            symbol->part[k] = add_var(l, symbol, colour && k == PART_CARRIES ? TYPE_INT : type, CELL_BYTE);
    }
    for (int k = first; k < vars->count; k++) vars->items[k]->part = 1 + k - first;
}

int symbol_rank(const Symbol *symbol) {
    return symbol->type.kind == KIND_IMAGE ? 2 : symbol->type.rank ? symbol->type.rank : 4;
}

static Symbol *new_symbol(Lowerer *l, Symbol start) {
    Symbol *symbol = ARENA_NEW(l->arena, Symbol);
    *symbol = start;
    allocate(l, symbol);
    return symbol;
}

Symbol *symbol_temporary(Lowerer *l, const char *name, Type type) {
    return new_symbol(l, (Symbol){.name = name, .type = type});
}

Symbol *symbol_history(Lowerer *l, const Symbol *like) {
    return new_symbol(l, (Symbol){.name = like->name, .type = like->type, .history = true});
}

static Symbol *inferred_symbol(Lowerer *l, const char *name, const char *key) {
    Inferred *inferred = remembered(l, &l->call->site->names, key, sizeof *inferred);
    l->changed |= !inferred->assigned;
    inferred->assigned = true;
    Type type = inferred->unknown ? no_value.type : inferred->type;
    return new_symbol(
        l, (Symbol){.name = name, .type = type, .inferred = inferred, .unknown = inferred->unknown});
}

Symbol *symbol_local(Lowerer *l, const Binding *binding) {
    return inferred_symbol(l, binding->name, arena_format(l->arena, "%p", (const void *)binding));
}

static Symbol *lookup(Lowerer *l, const char *name, bool create) {
    Call *call = l->call;
    for (const Local *local = call->locals; local; local = local->outer)
        if (strcmp(local->symbol->name, name) == 0) return local->symbol;
    Symbol *symbol = table_get(&call->by_name, name);
    if (symbol || !(create || table_get(&call->site->names, name))) return symbol;
    symbol = inferred_symbol(l, name, name);
    table_put(l->arena, &call->by_name, name, symbol);
    VECTOR_PUSH(l->arena, call->symbols, symbol);
    return symbol;
}

Symbol *symbol_find(Lowerer *l, const char *name) {
    return lookup(l, name, false);
}
Symbol *symbol_target(Lowerer *l, const char *name) {
    return lookup(l, name, true);
}

void symbol_mark_unknown(Lowerer *l, const Symbol *symbol) {
    bool numbers = symbol->type.kind == KIND_NUMBER || symbol->type.kind == KIND_ARRAY;
    if (!l->checking || !symbol->inferred || !numbers || symbol->inferred->unknown) return;
    symbol->inferred->unknown = l->changed = true;
}

static bool holds_pictures(Type type) {
    return type.kind == KIND_IMAGE || type.kind == KIND_STREAM;
}

void symbol_widen(Lowerer *l, Symbol *symbol, Type type) {
    const Inferred *declared = symbol->inferred;
    Type wider = type_with_dtype(type_join(symbol->type, type), declared ? declared->dtype : 0);
    if (declared && (declared->rgb || declared->yuv)) wider.yuv = declared->yuv && holds_pictures(wider);
    if (symbol->keeps_model) wider.yuv = symbol->type.yuv;
    if (type_equal(wider, symbol->type)) return;
    symbol->type = wider;
    allocate(l, symbol);
    if (!symbol->inferred || symbol->inferred->unknown) return;
    symbol->inferred->type = wider;
    l->changed = true;
}

static Instr *get(Lowerer *l, Var *var) {
    Instr *value = build_get(&l->b, var);
    value->range = var->range;
    return value;
}

void lower_set(Lowerer *l, Var *var, Instr *value) {
    var->range = range_union(var->range, value->range);
    build_set(&l->b, var, value);
}

Value symbol_read(Lowerer *l, Symbol *symbol) {
    Value value = {.type = symbol->type, .origin = symbol->origin, .symbol = symbol};
    switch (symbol->type.kind) {
    case KIND_NONE: return l->diag->errors || l->checking ? no_value : value_number(build_int(&l->b, 0));
    case KIND_IMAGE:
    case KIND_ARRAY:
    case KIND_LIST:
    case KIND_STREAM: return value;
    default: break;
    }
    for (int k = 0; k < MOST_PARTS && symbol->part[k]; k++) value.part[k] = get(l, symbol->part[k]);
    value.symbol = symbol->container;
    value.borrowed = symbol->borrowed;
    value.cut = symbol->cut;
    return value;
}

static void reset_border(Lowerer *l, Symbol *symbol) {
    if (!symbol->border) return;
    lower_set(l, symbol->border,
              build_int(&l->b, symbol->type.kind == KIND_IMAGE ? BORDER_CLAMP : BORDER_CONSTANT));
    for (int k = 0; symbol->part[k]; k++)
        lower_set(l, symbol->part[k], build_constant(&l->b, symbol->part[k]->type, scalar_int(0)));
}

void symbol_fill_plane(Lowerer *l, Var *plane, Var *from, int rank, Instr *const *size) {
    build_new(&l->b, plane, rank, size)->flags |= FLAG_BARE;
    Instr *block = build_block(&l->b, WALK_RANGE, rank, size, l->share);
    Builder outer = l->b;
    l->b = builder_in(&outer, block->body);
    Instr *value = from ? build_load(&l->b, from, NULL, rank, block->loop->iv) : build_int(&l->b, 255);
    if (from && from->cell <= CELL_LEVEL) value->flags |= FLAG_STALE;
    if (from) value = build_loaded_form(&l->b, value, from);
    value = plane->cell == CELL_LEVEL ? as_float(l, value) : build_stored_form(&l->b, value, plane);
    build_store(&l->b, plane, NULL, rank, block->loop->iv, value);
    l->b = outer;
}

static void assign_cells(Lowerer *l, Symbol *symbol, Symbol *from) {
    Instr *size[4];
    int rank = symbol_rank(from);
    for (int d = 0; d < 4; d++) size[d] = d < rank ? get(l, from->size[d]) : build_int(&l->b, 1);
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
                from->type.kind == KIND_IMAGE || lower_is_walked(l, from) ? FLAG_STALE : 0;
    }
    for (int d = 0; d < symbol_rank(symbol); d++) lower_set(l, symbol->size[d], size[d]);
    tags_inherit(l, symbol, from);
    if (symbol->type.yuv && from->type.yuv) yuv_copy_planes(l, symbol, from);
    if (symbol->type.yuv && !from->type.yuv) yuv_derive_planes(l, symbol);
    if (!from->border) {
        reset_border(l, symbol);
        return;
    }
    lower_set(l, symbol->border, get(l, from->border));
    for (int k = 0; symbol->part[k]; k++) {
        Instr *level = get(l, from->part[k]);
        lower_set(l, symbol->part[k], build_stored_form(&l->b, level, symbol->plane[0]));
    }
}

void symbol_convert(Lowerer *l, Symbol *symbol, Symbol *from, Span span) {
    l->b.span = span;
    symbol->made_at = l->b.program->value_count;
    assign_cells(l, symbol, from);
}

void symbol_declare(Lowerer *l, Symbol *symbol, const Binding *binding) {
    Inferred *inferred = symbol->inferred;
    if (inferred && (binding->tag == TAG_IMAGE || binding->tag == TAG_STREAM) &&
        binding->model != MODEL_EITHER) {
        *(binding->model == MODEL_YUV ? &inferred->yuv : &inferred->rgb) = true;
        symbol_widen(l, symbol, symbol->type);
    }
    if (!inferred || !binding->dtype || inferred->dtype == binding->dtype) return;
    if (inferred->dtype) {
        lower_fault(l, binding->span, "'%s' is declared (%s array) elsewhere in this function", binding->name,
                    dtype_name(inferred->dtype));
        return;
    }
    inferred->dtype = binding->dtype;
    symbol_widen(l, symbol, symbol->type);
}

void symbol_apply_tag(Lowerer *l, Symbol *symbol, const Binding *binding) {
    Type type = symbol->type;
    type.real = type.unclamped = true;
    if (binding->floats && holds_pictures(type)) symbol_widen(l, symbol, type);
}

// Widens the symbol for a value of `type`, and says whether it can take one.
static bool prepare(Lowerer *l, Symbol *symbol, Type type, Span span) {
    if (type.kind == KIND_NONE) symbol_mark_unknown(l, symbol);
    if (type.kind == KIND_NONE || symbol->unknown) return false;
    if (type.kind > KIND_STRING) {
        lower_fault(l, span, "'%s' cannot hold %s", symbol->name, kind_phrase(type.kind));
        return false;
    }
    if (l->options->floats && holds_pictures(type)) type.real = type.unclamped = true;
    symbol_widen(l, symbol, type);
    if (!type_fits(type, symbol->type))
        lower_fault(l, span, "'%s' holds %s, so it cannot be given %s", symbol->name,
                    type_phrase(l, symbol->type), type_phrase(l, type));
    else if (lower_is_walked(l, symbol))
        lower_fault(l, span, "'%s' cannot be replaced while a block walks it", symbol->name);
    else
        return symbol->made_at = l->b.program->value_count, symbol->written = true;
    return false;
}

static Symbol *convert_frame(Lowerer *l, Symbol *frame, const void *stream) {
    Type type = ((const Symbol *)stream)->type;
    type.kind = KIND_IMAGE;
    Symbol *converted = symbol_temporary(l, frame->name, type);
    symbol_convert(l, converted, frame, l->b.span);
    return converted;
}

void symbol_assign(Lowerer *l, Symbol *symbol, Value value, Span span) {
    if (value.symbol == symbol && value.type.kind != KIND_BOX) return;
    // The value's own type may have widened since it was read.
    bool held = type_is_held(value.type);
    if (!prepare(l, symbol, held ? value.symbol->type : value.type, span)) return;
    Kind kind = symbol->type.kind;
    if (kind == KIND_STREAM) {
        if (symbol->type.yuv != value.symbol->type.yuv)
            value = frames_map(l, value.symbol, convert_frame, symbol);
        build_transfer(&l->b, OP_COPY, symbol->plane[0], value.symbol->plane[0], 0);
        return;
    }
    if (held) {
        (kind == KIND_LIST ? list_assign : assign_cells)(l, symbol, value.symbol);
        return;
    }
    if (kind == KIND_BOX) {
        if (symbol->container && symbol->container != value.symbol)
            lower_fault(l, span, "'%s' is a box in '%s', and cannot be given one in another image",
                        symbol->name, symbol->container->name);
        symbol->container = value.symbol;
        symbol->borrowed |= value.borrowed;
        if (symbol->cut) lower_fault(l, span, "the window '%s' cannot be moved", symbol->name);
    } else if (kind <= KIND_VECTOR) {
        value = value_convert(l, value, symbol->type);
    }
    for (int k = 0; k < MOST_PARTS && symbol->part[k]; k++) lower_set(l, symbol->part[k], value.part[k]);
}

void symbol_create(Lowerer *l, Symbol *symbol, Type type, int rank, Instr *const *size, const Symbol *like,
                   Span span) {
    if (!prepare(l, symbol, type, span)) return;
    int64_t known[4];
    for (int d = 0; d < rank; d++) known[d] = size[d]->op == OP_CONST ? size[d]->imm.i : 1;
    const char *problem = ir_shape_problem(symbol->plane[0]->cell, rank, known);
    if (problem) lower_fault(l, span, "%s", problem);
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

Var *symbol_port_plane(const Symbol *symbol, int k) {
    return k < 3 && symbol->native[k] ? symbol->native[k] : symbol->plane[k];
}

void symbol_adopt(Lowerer *l, Symbol *image, Instr *tags) {
    symbol_measure(l, image);
    if (image->tags) lower_set(l, image->tags, tags);
    if (image->type.yuv) yuv_adopt_planes(l, image);
}

void symbol_measure(Lowerer *l, Symbol *symbol) {
    for (int d = 0; d < symbol_rank(symbol); d++)
        lower_set(l, symbol->size[d], build_size(&l->b, symbol_port_plane(symbol, 0), d));
}
