#include "lang/lower/declare.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/builtins/rows.h"
#include "lang/lower/expressions.h"
#include "lang/lower/fields.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

static Type new_picture(const Lowerer *l, Kind kind) {
    return (Type){.kind = kind, .real = l->deep || l->call->floats, .unclamped = l->call->floats};
}

// A stream's own tags may take a traversal to find.
static const Symbol *tags_source(const Lowerer *l, Value like) {
    return like.type.kind == KIND_IMAGE ? like.symbol : l->call->picture;
}

static void declare_stream(Lowerer *l, Symbol *symbol, Value sizes, Span span) {
    if (sizes.items[0].type.kind == KIND_NONE) return;
    const Symbol *like =
        sizes.count == 3 && sizes.items[0].type.kind == KIND_STREAM ? sizes.items[0].symbol : NULL;
    if (sizes.count != 4 && !like) {
        lower_error(l, span, "a new stream's size is [width, height, frames, fps], or [stream, frames, fps]");
        return;
    }
    Instr *args[5];
    for (int k = 0; k < 4; k++) {
        Value size = like && k < 2 ? value_number(build_size(&l->b, like->plane[0], k))
                                   : sizes.items[k - (like != NULL)];
        if (!value_expect(l, size, KIND_NUMBER, span)) return;
        args[k] = (k < 3 ? as_int : as_float)(l, size.part[0]);
    }
    if (like) args[4] = tags_read(l, like), l->b.program->indexes = l->b.program->retimes = true;
    Symbol *blank = symbol_temporary(l, symbol->name, new_picture(l, KIND_STREAM));
    Instr *instr = build_instr(&l->b, OP_BLANK, TYPE_VOID, like ? 5 : 4, args);
    instr->var = blank->plane[0], instr->from = like ? like->plane[0] : NULL;
    symbol_assign(l, symbol, symbol_read(l, blank), span);
}

static void declare_sized(Lowerer *l, Symbol *symbol, const Binding *binding) {
    Span span = binding->span;
    Value sizes = lower_items(l, KIND_SIZE, &binding->size);
    l->b.span = span;
    if (binding->annotation == ANNOTATION_STREAM) {
        declare_stream(l, symbol, sizes, span);
        return;
    }
    Instr *size[4];
    int rank = value_sizes(l, sizes, size, span);
    // An array whose rank is unknown has four sizes, of which the unused ones are 1.
    bool like_unknown =
        sizes.count == 1 && sizes.items[0].type.kind == KIND_ARRAY && !sizes.items[0].type.rank;
    if (!rank) return;
    if (binding->annotation == ANNOTATION_ARRAY)
        symbol_create(l, symbol, (Type){.kind = KIND_ARRAY, .rank = like_unknown ? 0 : rank}, rank, size,
                      NULL, span);
    else if (binding->annotation != ANNOTATION_IMAGE)
        lower_error(l, span, "a %s cannot be declared with a size; only an image, an array or a stream can",
                    annotation_spelling(binding->annotation));
    else if (rank == 2 || like_unknown)
        symbol_create(l, symbol, new_picture(l, KIND_IMAGE), 2, size, tags_source(l, sizes.items[0]), span);
    else
        lower_error(l, span, "an image's size is [width, height] or [another image]");
}

void lower_declare(Lowerer *l, const Binding *binding) {
    Symbol *symbol = symbol_target(l, binding->name);
    Span span = binding->span;
    symbol_declare(l, symbol, binding);
    if (symbol->unit || !symbol->inferred) {
        lower_error(l, span, "'%s' is the unit of a block, and cannot be declared in it", binding->name);
    } else if (binding->value && binding->size.count) {
        lower_error(l, span, "'%s' takes either a size or a value, not both", binding->name);
    } else if (binding->size.count) {
        declare_sized(l, symbol, binding);
    } else if (binding->value) {
        // Its value may be its own `@last`.
        if (binding->annotation == ANNOTATION_LIST) symbol_widen(l, symbol, (Type){.kind = KIND_LIST});
        Value value = lower_expr(l, binding->value);
        if (binding->annotation == ANNOTATION_ARRAY) value = value_as_array(l, value, binding->dtype, span);
        if (binding->annotation == ANNOTATION_LIST && value.type.kind == KIND_TUPLE)
            value = list_of(l, value, span);
        if (binding->annotation == ANNOTATION_PIXEL) value = value_for_pixel(l, value);
        if (binding->annotation == ANNOTATION_PIXEL && value_is_numeric(value))
            value = value_as(l, value, KIND_COLOUR, false);
        if (lower_check_annotation(l, binding->annotation, binding->name, value, span))
            symbol_assign(l, symbol, value, span);
    } else if (binding->annotation == ANNOTATION_LIST) {
        symbol_assign(l, symbol, list_of(l, value_tuple(l, KIND_TUPLE, 0), span), span);
    } else if (binding->annotation == ANNOTATION_TABLE) {
        rows_declare(l, symbol, span);
    } else if (binding->annotation == ANNOTATION_PIXEL) {
        symbol_assign(l, symbol, value_as(l, value_number(build_int(&l->b, 0)), KIND_COLOUR, false), span);
    } else {
        lower_error(l, span, "'%s' needs a size or a value", binding->name);
    }
    symbol_apply_floats(l, symbol, binding);
}

// Whether the size is in plain numbers, and is that of the value's braces.
static bool size_matches(const Binding *binding) {
    const Expr *row = binding->value;
    for (int d = binding->size.count - 1; d >= 0; d--, row = row->items.items[0]) {
        const Expr *size = binding->size.items[d];
        if (row->kind != EXPR_TUPLE || size->kind != EXPR_INT || !size->integer ||
            size->integer != row->items.count)
            return false;
    }
    return !binding->size.count || row->kind != EXPR_TUPLE;
}

// Scripts exist in which a constant's value contradicts one of these types or a size, so that only warns.
static bool is_lenient(const Binding *binding) {
    return binding->annotation != ANNOTATION_LIST && binding->annotation != ANNOTATION_TABLE &&
           !binding->dtype && !binding->floats && binding->model == MODEL_RGB;
}

static Value as_float_picture(Lowerer *l, Value picture, Span span) {
    Type type = picture.symbol->type;
    type.real = type.unclamped = true;
    Symbol *floats = symbol_temporary(l, picture.symbol->name, type);
    symbol_assign(l, floats, picture, span);
    return symbol_read(l, floats);
}

Value lower_constant(Lowerer *l, const Binding *binding) {
    Span span = binding->span;
    if (!size_matches(binding)) {
        if (!is_lenient(binding))
            return lower_error(l, span, "'%s' takes either a size or a value, not both", binding->name);
        diag_warn(l->diag, span, "the size of '%s' is ignored; a constant has the size of its value",
                  binding->name);
    }
    Value value = lower_expr(l, binding->value);
    value = binding->annotation == ANNOTATION_LIST && value.type.kind == KIND_TUPLE
                ? list_of(l, value, span)
                : value_as_array(l, value, binding->dtype, span);
    if (value.type.kind == KIND_NONE) return no_value;
    if (is_lenient(binding) && !annotation_describes(binding->annotation, value.type.kind)) {
        diag_warn(l->diag, span, "the type (%s) is ignored, and '%s' is %s",
                  annotation_spelling(binding->annotation), binding->name, kind_phrase(value.type.kind));
        return value;
    }
    if (!lower_check_annotation(l, binding->annotation, binding->name, value, span)) return no_value;
    if (binding->floats) value = as_float_picture(l, value, span);
    return value_in_model(l, value_with_dtype(l, value, binding->dtype, span), binding, span);
}
