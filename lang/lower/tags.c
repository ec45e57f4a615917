#include "lang/lower/tags.h"

#include "lang/lower/symbols.h"
#include "lang/lower/values.h"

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
