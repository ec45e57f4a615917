#include "lang/lower/buffers/assign_symbol.h"

#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/lists.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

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
    if (!symbol_admit(l, symbol, held ? value.symbol->type : value.type, span)) return;
    Kind kind = symbol->type.kind;
    if (kind == KIND_STREAM) {
        if (symbol->type.yuv != value.symbol->type.yuv)
            value = frames_map(l, value.symbol, convert_frame, symbol);
        build_transfer(&l->b, OP_COPY, symbol->plane[0], value.symbol->plane[0], 0);
        return;
    }
    if (held) {
        (kind == KIND_LIST ? list_assign : symbol_copy_cells)(l, symbol, value.symbol);
        return;
    }
    if (kind == KIND_BOX) {
        if (symbol->container && symbol->container != value.symbol)
            lower_error(l, span, "'%s' is a box in '%s', and cannot be given one in another image",
                        symbol->name, symbol->container->name);
        symbol->container = value.symbol;
        symbol->borrowed |= value.borrowed;
        if (symbol->cut) lower_error(l, span, "the window '%s' cannot be moved", symbol->name);
    } else if (kind <= KIND_VECTOR) {
        value = value_convert(l, value, symbol->type);
    }
    for (int k = 0; k < MOST_PARTS && symbol->part[k]; k++) lower_set(l, symbol->part[k], value.part[k]);
}

Value value_detach(Lowerer *l, Value value, Span span) {
    if (!type_is_held(value.type)) return value;
    Symbol *copy = symbol_temporary(l, value.symbol->name, value.type);
    symbol_assign(l, copy, value, span);
    return symbol_read(l, copy);
}

Value value_in_model(Lowerer *l, Value value, const Binding *binding, Span span) {
    bool picture = value.type.kind == KIND_IMAGE || value.type.kind == KIND_STREAM;
    if (!picture || (binding->annotation != ANNOTATION_IMAGE && binding->annotation != ANNOTATION_STREAM) ||
        binding->model == MODEL_EITHER || value.symbol->type.yuv == (binding->model == MODEL_YUV))
        return value;
    Type type = value.symbol->type;
    type.yuv = !type.yuv;
    Symbol *other = symbol_temporary(l, value.symbol->name, type);
    other->keeps_model = true;
    symbol_assign(l, other, value, span);
    return symbol_read(l, other);
}
