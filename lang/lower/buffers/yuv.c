// A YUV image has its own planes and, beside them, the R, G and B that they give, so that all that works on
// an image works on it. A statement that stores to one side ends by converting to the other, and conversions
// that nothing reads are swept away with any other dead code:
//
//     y@img.Y { y *= 0.9; }    ->    y@img.Y { y *= 0.9; } {R, G, B} = rgb(Y, U, V);
//     img[0, 0] = #red;        ->    img[0, 0] = #red; {Y, U, V} = yuv(R, G, B); {R, G, B} = rgb(Y, U, V);
//
// A loop that keeps to one side converts once, at its end.
#include "lang/lower/buffers/yuv.h"

#include "lang/lower/buffers/bundles.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/values.h"
#include "lang/tags.h"

// Gives the list that results.
static Var *convert(Lowerer *l, const Symbol *image, Var *bundle, Instr *tags, int how) {
    Instr *instr = build_instr(&l->b, OP_CONVERT, TYPE_VOID, 1, &tags);
    instr->imm.i =
        how | (image->type.real ? CONVERT_DEEP : 0) | (image->type.unclamped ? CONVERT_UNCLAMPED : 0);
    instr->from = bundle;
    return instr->var = ir_var(l->b.program, image->name, TYPE_BUFFER, CELL_LIST);
}

void yuv_derive_rgb(Lowerer *l, Symbol *image, const Symbol *from) {
    Var *bundle = bundle_create(l, image->name);
    bundle_put(l, bundle, 0, from->native, 3);
    bundle_pick(l, image->plane, 3, convert(l, image, bundle, tags_read(l, from), 0));
}

void yuv_adopt_planes(Lowerer *l, Symbol *image) {
    image->has_native = true, image->native_frame = l->frame;
    for (int d = 0; d < 2; d++) lower_set(l, image->chroma[d], build_size(&l->b, image->native[1], d));
    yuv_derive_rgb(l, image, image);
}

void yuv_derive_planes(Lowerer *l, Symbol *image) {
    Var *bundle = bundle_create(l, image->name);
    bundle_put(l, bundle, 0, image->plane, 3);
    // Those of an earlier frame would make each frame wait for the last.
    if (image->has_native && image->native_frame == l->frame)
        bundle_put(l, bundle, CONVERT_ORIGIN, image->native, 3);
    bundle_pick(l, image->native, 3, convert(l, image, bundle, tags_read(l, image), CONVERT_TO_YUV));
    yuv_adopt_planes(l, image);
}

void yuv_copy_planes(Lowerer *l, Symbol *image, const Symbol *from) {
    for (int k = 0; k < 3; k++) {
        Var *const *sides = k ? from->chroma : from->size;
        if (image->native[k]->cell == from->native[k]->cell)
            build_transfer(&l->b, OP_COPY, image->native[k], from->native[k], 0)->flags |= FLAG_SNAPSHOT;
        else
            symbol_fill_plane(l, image->native[k], from->native[k], 2,
                              (Instr *[]){build_get(&l->b, sides[0]), build_get(&l->b, sides[1])});
    }
    image->has_native = true, image->native_frame = l->frame;
    for (int d = 0; d < 2; d++) lower_set(l, image->chroma[d], build_get(&l->b, from->chroma[d]));
}

void yuv_note_store(Lowerer *l, Symbol *image, bool native) {
    if (!image->type.yuv) return;
    for (int k = 0; k < l->due_updates.count; k++) {
        if (l->due_updates.items[k].image != image) continue;
        if (l->due_updates.items[k].native != native)
            lower_error(l, l->b.span,
                        "one block cannot store both to the pixels of '%s' and to its planes Y, U or V",
                        image->name);
        return;
    }
    VECTOR_PUSH(l->arena, l->due_updates, ((YuvUpdate){image, native, NULL}));
}

static bool is_update_of(const Lowerer *l, const Instr *instr, const Symbol *image, int first) {
    for (int k = first; instr->op == OP_SCOPE && k < l->updates.count; k++)
        if (l->updates.items[k].scope == instr) return l->updates.items[k].image == image;
    return false;
}

// Whether the loop does without the side that the update makes.
static bool can_wait(const Lowerer *l, Instr *loop, YuvUpdate update, int first) {
    Var *const *other = update.native ? update.image->plane : update.image->native;
    if (update.image->made_at > loop->id || ir_escapes(loop)) return false;
    for (const Instr *at = loop->body->first; at; at = is_update_of(l, at, update.image, first)
                                                           ? ir_next_after(at, loop->body)
                                                           : ir_next_nested(at, loop->body))
        for (int k = 0; k < 3; k++)
            if (at->var == other[k] || at->from == other[k] || at->var == update.image->tags) return false;
    return true;
}

static void sink_updates(Lowerer *l, Instr *loop, int first) {
    int kept = first;
    for (int k = first; k < l->updates.count; k++) {
        YuvUpdate *update = &l->updates.items[k];
        if (!can_wait(l, loop, *update, first)) continue;
        ir_remove(update->scope);
        update->scope = NULL;
        yuv_note_store(l, update->image, update->native);
    }
    for (int k = first; k < l->updates.count; k++)
        if (l->updates.items[k].scope) l->updates.items[kept++] = l->updates.items[k];
    l->updates.count = kept;
}

void yuv_end_statement(Lowerer *l, Instr *loop, int first) {
    if (l->halted) return;
    if (loop) sink_updates(l, loop, first);
    const OpenLoop *walk = nest_walk(l->nest, false);
    const Builder outer = l->b;
    int kept = 0;
    for (int k = 0; k < l->due_updates.count; k++) {
        YuvUpdate update = l->due_updates.items[k];
        if (walk && update.image->made_at <= walk->instr->id) {
            l->due_updates.items[kept++] = update;
            continue;
        }
        if (loop && ir_escapes(loop))
            lower_error(l, loop->span, "a block that stores to the YUV image '%s' cannot be left by 'return'",
                        update.image->name);
        update.scope = build_nest(&l->b, OP_SCOPE);
        l->b = builder_in(&outer, update.scope->body);
        if (update.native)
            yuv_derive_rgb(l, update.image, update.image);
        else
            yuv_derive_planes(l, update.image);
        l->b = outer;
        VECTOR_PUSH(l->arena, l->updates, update);
    }
    l->due_updates.count = kept;
}

// How many codes there are from one whole number to the next, as a float.
static Instr *steps_of(Lowerer *l, const Symbol *image) {
    Builder *b = &l->b;
    Instr *depth = tags_field(l, tags_read(l, image), TAGS_DEPTH), *most = build_int(b, 16);
    depth = build_op3(b, OP_SELECT, build_truth(b, depth), number_op(l, OP_MIN, depth, most), most);
    Instr *extra = number_op(l, OP_MAX, number_op(l, OP_SUB, depth, build_int(b, 8)), build_int(b, 0));
    return image->type.real ? as_float(l, number_op(l, OP_SHL, build_int(b, 1), extra)) : build_float(b, 1);
}

Instr *yuv_stored_form(Lowerer *l, const Symbol *symbol, Instr *number, const Var *plane) {
    Builder *b = &l->b;
    Instr *form = build_stored_form(b, number, plane);
    if (!symbol->is_native || !symbol->image->type.real || symbol->image->type.unclamped) return form;
    Instr *steps = steps_of(l, symbol->image), *one = build_float(b, 1);
    Instr *last = number_op(l, OP_SUB, number_op(l, OP_MUL, steps, build_float(b, 256)), one);
    Instr *code = number_op(l, OP_MIN, last,
                            number_op(l, OP_MAX, build_float(b, 0), number_op(l, OP_MUL, form, steps)));
    code = build_op1(b, OP_FLOOR, number_op(l, OP_ADD, code, build_float(b, 0.5F)));
    return number_op(l, OP_MUL, code, number_op(l, OP_DIV, one, steps));
}

static Instr *luma_weight(Lowerer *l, Instr *matrix, bool red) {
    Instr *weight = NULL;
    for (int code = MATRIX_CL + 1; code >= 0; code--) {
        Instr *own = build_float(&l->b, (float)(red ? luma_weights(code).red : luma_weights(code).blue));
        weight = weight ? build_op3(&l->b, OP_SELECT, number_op(l, OP_EQ, matrix, build_int(&l->b, code)),
                                    own, weight)
                        : own;
    }
    return weight;
}

Instr *yuv_of_colour(Lowerer *l, const Symbol *image, Instr *const *rgb, int plane) {
    Builder *b = &l->b;
    Instr *tags = tags_read(l, image), *weight[3], *lead[3], *lift = build_float(b, 0);
    for (int k = 0; k < 3; k += 2) {
        weight[k] = luma_weight(l, tags_field(l, tags, TAGS_MATRIX), k == 0);
        lead[k] = as_float(l, number_op(l, OP_SUB, rgb[k], rgb[1]));
        lift = number_op(l, OP_ADD, lift, number_op(l, OP_MUL, weight[k], lead[k]));
    }
    int channel = plane == 1 ? 2 : 0;
    Instr *level = plane ? number_op(l, OP_DIV, number_op(l, OP_SUB, lead[channel], lift),
                                     number_op(l, OP_MUL, build_float(b, 2),
                                               number_op(l, OP_SUB, build_float(b, 1), weight[channel])))
                         : number_op(l, OP_ADD, rgb[1], lift);
    Instr *full = number_op(l, OP_EQ, tags_field(l, tags, TAGS_RANGE), build_int(b, RANGE_FULL));
    Instr *top = number_op(l, OP_SUB, build_float(b, 256),
                           number_op(l, OP_DIV, build_float(b, 1), steps_of(l, image)));
    Instr *span = build_op3(b, OP_SELECT, full, top, build_float(b, plane ? 224 : 219));
    Instr *zero =
        plane ? build_float(b, 128) : build_op3(b, OP_SELECT, full, build_float(b, 0), build_float(b, 16));
    return number_op(l, OP_ADD, zero,
                     number_op(l, OP_DIV, number_op(l, OP_MUL, level, span), build_float(b, 255)));
}
