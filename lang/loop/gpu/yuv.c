// A first stage loads YUV where it would load planes, and a last stage packs what it would store:
//
//     g = load green x y;               ->     c = unpack_pixel(x, y);
//     store red x y (255 - g);                 pixel = colour(255 - channel(c, 1), channel(c, 1), ...);
//                                              ... and so for each pixel under the chroma sample ...
//                                              pack_block(x, y, those pixels);
//
// Loads of the three channels at one place share their `c`. The arithmetic is that of
// lang/prelude/yuv_pixel.h. Reading a pixel many times costs more this way, which cost.c counts, so the
// runtime can leave a conversion to its own kernel.
#include "lang/loop/gpu/yuv.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/values.h"

// In instructions, for one pixel and for a word of four.
enum { PIXEL_COST = 3 * LOAD_COST + 12, CHANNEL_COST = 6, WORDS_COST = 3 * LOAD_COST + 24, WORD_COST = 20 };
enum { PACK_WORDS_COST = 2 * STORE_COST + WORDS_COST + 3 * WORD_COST + 60 };

int yuv_unpacked_channel(const Thread *t, const Var *buffer) {
    for (int k = 0; k < 3; k++)
        if (t->fusion->unpacked[k] && t->fusion->unpacked[k]->var == buffer) return k;
    return -1;
}

static Node *colour_call(Thread *t, CallKind kind, const char *name, int cost, Node *const args[3]) {
    return thread_call(
        t, kind,
        (Node){
            .text = name, .vector = true, .quad = true, .args = {args[0], args[1], args[2]}, .cost = cost});
}

static Node *load_cell(Thread *t, int channel, Range range, Node *x, Node *y) {
    bool deep = t->fusion->input.deep;
    Node model = {.text = deep ? "level_channel" : "channel", .type = deep ? TYPE_FLOAT : TYPE_INT};
    model.args[0] = colour_call(t, CALL_FIXED, "unpack_pixel", PIXEL_COST, (Node *[3]){x, y});
    model.args[1] = thread_int(t, channel), model.range = range, model.cost = CHANNEL_COST;
    return thread_call(t, CALL_PURE, model);
}

Node *yuv_load(Thread *t, const Instr *load, Node *guard, Node *x, Node *y) {
    Node *zero = thread_int(t, 0);
    Node *cell = load_cell(t, yuv_unpacked_channel(t, load->from), load->range,
                           thread_select(t, guard, x, zero), thread_select(t, guard, y, zero));
    return thread_select(t, guard, cell, node_number(t->nest, cell->type, (Scalar){0}));
}

static bool has_only_bytes(YuvLayout layout) {
    return !layout.sample_type && !layout.deep && !layout.origin_deep;
}

bool yuv_unpacks_words(const Thread *t) {
    return has_only_bytes(t->fusion->input);
}

bool yuv_packs_words(const Thread *t) {
    return has_only_bytes(t->fusion->input) && has_only_bytes(t->fusion->output);
}

Node *yuv_load_word(Thread *t, int channel, Node *x, Node *y) {
    Node model = {.text = "channel", .vector = true, .cost = WORD_COST};
    model.args[0] = colour_call(t, CALL_FIXED, "unpack_words", WORDS_COST, (Node *[3]){x, y});
    model.args[1] = thread_int(t, channel);
    return thread_call(t, CALL_PURE, model);
}

Node *yuv_colour_of(Thread *t, Node *const *stored, bool words, Node *x, Node *y) {
    bool deep = t->fusion->output.deep;
    Node *channels[3];
    for (int k = 0; k < 3; k++) {
        const Use *use = t->fusion->packed[k];
        channels[k] = use     ? stored[use->index]
                      : words ? yuv_load_word(t, k, x, y)
                              : load_cell(t, k, deep ? range_any() : range_ints(0, UINT8_MAX), x, y);
    }
    return colour_call(t, CALL_PURE, deep ? "level_colour" : "colour", 0, channels);
}

void yuv_store_words(Thread *t, Node *x, Node *y, Node *upper, Node *lower) {
    int cost = PACK_WORDS_COST << t->fusion->output.shift_y;
    thread_call(t, CALL_DONE, (Node){.text = "pack_words", .args = {x, y, upper, lower}, .cost = cost});
}

bool yuv_is_fused(const Thread *t) {
    for (int k = 0; k < t->kernel->uses.count; k++)
        if (fusion_replaces(t->fusion, t->kernel->uses.items[k]) && t->places[k].node->used) return false;
    return true;
}

static bool stores_own_pixel(const Kernel *kernel, const Use *use) {
    Instr *const *counters = kernel->root->loop->iv;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *store = use->sites.items[k];
        if (store->op != OP_STORE || ir_index_count(store) != 2 || !ir_is_int(store->args[0], 1) ||
            store->args[1] != counters[0] || store->args[2] != counters[1])
            return false;
    }
    return use->covered[0] && use->var->cell <= CELL_LEVEL;
}

// Whether it runs once at most in a frame block, and no other kernel follows it there.
static bool is_last_stage(const Instr *root) {
    const Instr *outer = root->parent->owner;
    while (outer && (outer->op == OP_IF || outer->op == OP_SCOPE)) outer = outer->parent->owner;
    if (!outer || outer->op != OP_FRAMES) return false;
    for (const Instr *at = root; at != outer; at = at->parent->owner)
        for (const Instr *later = at->next; later; later = ir_next_nested(later, at->parent))
            if (later->loop) return false;
    return true;
}

// A thread that ran the loops of four iterations would lose more than the conversion costs.
bool fusion_can_pack(const Kernel *kernel) {
    if (!kernel->parallel || kernel->loops || kernel->result_count || kernel->events.count ||
        kernel->root->loop->rank != 2)
        return false;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written && !stores_own_pixel(kernel, use)) return false;
    }
    return is_last_stage(kernel->root);
}
