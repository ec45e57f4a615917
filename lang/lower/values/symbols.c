#include "lang/lower/values/symbols.h"

#include "lang/ir/range.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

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
    var->assigned_so_far = symbol->history ? range_any() : range_ints(0, 0);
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
        symbol->tags = add_var(l, symbol, TYPE_INT, cell), symbol->tags->assigned_so_far = range_any();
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

Instr *lower_get(Lowerer *l, Var *var) {
    Instr *value = build_get(&l->b, var);
    value->range = var->assigned_so_far;
    return value;
}

void lower_set(Lowerer *l, Var *var, Instr *value) {
    var->assigned_so_far = range_union(var->assigned_so_far, value->range);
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
    for (int k = 0; k < MOST_PARTS && symbol->part[k]; k++) value.part[k] = lower_get(l, symbol->part[k]);
    value.symbol = symbol->container;
    value.borrowed = symbol->borrowed;
    value.cut = symbol->cut;
    return value;
}

void symbol_fill_plane(Lowerer *l, Var *plane, Var *from, int rank, Instr *const *size) {
    build_new(&l->b, plane, rank, size)->flags |= FLAG_BARE;
    Instr *block = build_block(&l->b, WALK_RANGE, rank, size, l->share);
    Builder outer = l->b;
    l->b = builder_in(&outer, block->body);
    Instr *value = from ? build_load(&l->b, from, NULL, rank, block->loop->iv) : build_int(&l->b, 255);
    if (from && from->cell <= CELL_LEVEL) value->flags |= FLAG_SNAPSHOT;
    if (from) value = build_loaded_form(&l->b, value, from);
    value = plane->cell == CELL_LEVEL ? as_float(l, value) : build_stored_form(&l->b, value, plane);
    build_store(&l->b, plane, NULL, rank, block->loop->iv, value);
    l->b = outer;
}

void symbol_declare(Lowerer *l, Symbol *symbol, const Binding *binding) {
    Inferred *inferred = symbol->inferred;
    if (inferred && (binding->annotation == ANNOTATION_IMAGE || binding->annotation == ANNOTATION_STREAM) &&
        binding->model != MODEL_EITHER) {
        *(binding->model == MODEL_YUV ? &inferred->yuv : &inferred->rgb) = true;
        symbol_widen(l, symbol, symbol->type);
    }
    if (!inferred || !binding->dtype || inferred->dtype == binding->dtype) return;
    if (inferred->dtype) {
        lower_error(l, binding->span, "'%s' is declared (%s array) elsewhere in this function", binding->name,
                    dtype_name(inferred->dtype));
        return;
    }
    inferred->dtype = binding->dtype;
    symbol_widen(l, symbol, symbol->type);
}

void symbol_apply_floats(Lowerer *l, Symbol *symbol, const Binding *binding) {
    Type type = symbol->type;
    type.real = type.unclamped = true;
    if (binding->floats && holds_pictures(type)) symbol_widen(l, symbol, type);
}

bool symbol_admit(Lowerer *l, Symbol *symbol, Type type, Span span) {
    if (type.kind == KIND_NONE) symbol_mark_unknown(l, symbol);
    if (type.kind == KIND_NONE || symbol->unknown) return false;
    if (type.kind > KIND_STRING) {
        lower_error(l, span, "'%s' cannot hold %s", symbol->name, kind_phrase(type.kind));
        return false;
    }
    if (l->options->floats && holds_pictures(type)) type.real = type.unclamped = true;
    symbol_widen(l, symbol, type);
    if (type.kind == KIND_TABLE && symbol->type.kind == KIND_TABLE && !type_fits(type, symbol->type))
        lower_error(l, span, "'%s' stands for one table, so it cannot be given another", symbol->name);
    else if (!type_fits(type, symbol->type))
        lower_error(l, span, "'%s' holds %s, so it cannot be given %s", symbol->name,
                    type_phrase(l, symbol->type), type_phrase(l, type));
    else if (lower_is_walked(l, symbol))
        lower_error(l, span, "'%s' cannot be replaced while a block walks it", symbol->name);
    else
        return symbol->made_at = l->b.program->value_count, symbol->written = true;
    return false;
}

Var *symbol_port_plane(const Symbol *symbol, int k) {
    return k < 3 && symbol->native[k] ? symbol->native[k] : symbol->plane[k];
}

void symbol_measure(Lowerer *l, Symbol *symbol) {
    for (int d = 0; d < symbol_rank(symbol); d++)
        lower_set(l, symbol->size[d], build_size(&l->b, symbol_port_plane(symbol, 0), d));
}

void tags_require(Lowerer *l) {
    l->changed |= !l->root->tagged;
    l->root->tagged = true;
}

Instr *tags_read(Lowerer *l, const Symbol *symbol) {
    if (symbol && symbol->type.kind == KIND_STREAM && l->root->tagged)
        return build_size(&l->b, symbol->plane[0], FACT_TAGS);
    return symbol && symbol->tags ? build_get(&l->b, symbol->tags) : build_int(&l->b, 0);
}

void tags_inherit(Lowerer *l, Symbol *image, const Symbol *from) {
    if (image->tags) lower_set(l, image->tags, tags_read(l, from));
    if (from && !image->clip) image->clip = from->type.kind == KIND_STREAM ? from : from->clip;
}

Instr *tags_field(Lowerer *l, Instr *tags, TagField field) {
    return number_op(l, OP_AND, number_op(l, OP_SHR, tags, build_int(&l->b, tags_place(field))),
                     build_int(&l->b, tags_mask(field)));
}
