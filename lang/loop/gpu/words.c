// A thread runs 4 or 16 neighbouring pixels, and loads and stores their bytes as whole words:
//
//     p.R = <-1,0>p.G * 0.5;     ->     before = word at x - 4;  own = 4 words at x;
//                                       for each pixel: its byte of those, times 0.5, into its byte of `out`;
//                                       4 words at x = out;
//
// In a stencil it also runs several rows, which share their words. Rows of bytes start on 64-byte boundaries
// and are padded to them, and a buffer has 64 more bytes at its end.
#include "lang/loop/gpu/words.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/pairs.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"
#include "lang/loop/gpu/yuv.h"
#include "lang/loop/index/affine.h"

enum { MOST_PATCHES = 48, FURTHEST = 16, QUAD = 16 };

// The bytes of a buffer that an iteration touches: columns `left` to `right` and rows `top` to `bottom` from
// its own. A row that is not at a constant distance has a patch to itself.
typedef struct {
    const Var *buffer;
    const Instr *column_edge, *row_edge; // the border rules, or NULL
    const Instr *lone_row;
    int left, right, top, bottom;
} Patch;

typedef struct {
    const Patch *patch; // NULL for an instruction that is no access by words
    int dx, dy;
} WordAccess;

typedef struct {
    const Kernel *kernel;
    // Columns past the block's width run too, and store what they like in the row's padding, so the one
    // tile does for the borders too. Otherwise it is for the interior.
    bool overhang;
    // A branch in each column keeps the compiler from overlapping their work, so the tile leaves out rare
    // ones. Columns that would have taken one are done again afterwards.
    bool redoes;
    Patch patches[MOST_PATCHES];
    int count;
    WordAccess *accesses; // by number
} WordPlan;

// A counter plus a small constant, perhaps under a border rule.
typedef struct {
    bool known;
    int shift;
    const Instr *edge;
} Position;

static Position position_of(const Kernel *kernel, const Instr *index, int dimension) {
    const Instr *root = kernel->root;
    bool ruled = index->op == OP_EDGE && !ir_within(index->args[1], root) && !ir_within(index->args[2], root);
    int64_t shift = 0;
    if (!affine_is_near(ruled ? index->args[0] : index, root->loop->iv[dimension], FURTHEST, &shift))
        return (Position){0};
    return (Position){true, (int)shift, ruled ? index : NULL};
}

static bool clamps(const Instr *edge) {
    return ir_is_int(edge->args[2], BORDER_CLAMP) || ir_is_int(edge->args[2], BORDER_CONSTANT);
}

static bool fits_words(const Thread *t, const Instr *access) {
    const Kernel *kernel = t->kernel;
    if ((access->op != OP_LOAD && access->op != OP_STORE) || ir_buffer(access)->cell != CELL_BYTE ||
        ir_index_count(access) != 2 || !ir_is_int(access->args[0], 1) ||
        !fixed_in_row(kernel, access->args[2]))
        return false;
    Position column = position_of(kernel, access->args[1], 0);
    const Use *use = use_of(kernel, ir_buffer(access));
    if (!column.known || (column.edge && !(column.edge->flags & FLAG_INTERIOR))) return false;
    if (yuv_unpacked_channel(t, use->var) >= 0 &&
        (!yuv_unpacks_words(t) || (column.edge && !clamps(column.edge))))
        return false;
    return access->op == OP_LOAD
               ? use->role == ROLE_READ
               : use->role == ROLE_STORE && use->sites.count == 1 && !column.shift && !column.edge;
}

// Whether a position may take on a patch's border rule. A rule for the block's own size leaves the counter
// as it is.
static bool agrees(Position position, const Instr *edge, const Instr *count) {
    if (!position.edge) return !edge || (!position.shift && ir_same_int(edge->args[1], count));
    return edge && ir_same_int(edge->args[1], position.edge->args[1]) &&
           ir_same_int(edge->args[2], position.edge->args[2]);
}

static void add_access(WordPlan *plan, const Instr *access, Position column, Position row) {
    Instr *const *counts = plan->kernel->root->args;
    const Instr *lone_row = row.known ? NULL : access->args[2];
    Patch *patch = plan->patches, *end = patch + plan->count;
    while (patch < end &&
           !(patch->buffer == ir_buffer(access) && patch->lone_row == lone_row &&
             agrees(column, patch->column_edge, counts[0]) && agrees(row, patch->row_edge, counts[1])))
        patch++;
    if (patch == end) {
        if (plan->count == MOST_PATCHES) return;
        int start = column.edge ? 0 : column.shift;
        *patch =
            (Patch){ir_buffer(access), column.edge, row.edge, lone_row, start, start, row.shift, row.shift};
        plan->count++;
    }
    patch->left = (int)lesser(patch->left, column.shift);
    patch->right = (int)greater(patch->right, column.shift);
    patch->top = (int)lesser(patch->top, row.shift);
    patch->bottom = (int)greater(patch->bottom, row.shift);
    plan->accesses[number_of(plan->kernel, access)] = (WordAccess){patch, column.shift, row.shift};
}

// Accesses with border rules go first, so that those without can join their patches.
static void find_patches(const Thread *t, bool overhang, WordPlan *plan) {
    const Kernel *kernel = t->kernel;
    *plan = (WordPlan){kernel, overhang, .accesses = ARENA_ARRAY(t->nest->arena, WordAccess, t->count)};
    for (int rules = 2; rules >= 0; rules--)
        EACH_INSTR (access, kernel->root->body) {
            if (!fits_words(t, access)) continue;
            Position column = position_of(kernel, access->args[1], 0),
                     row = position_of(kernel, access->args[2], 1);
            if (!overhang) column.edge = NULL;
            if ((column.edge != NULL) + (row.edge != NULL) == rules) add_access(plan, access, column, row);
        }
}

static bool only_stores_patches(const WordPlan *plan) {
    const Kernel *kernel = plan->kernel;
    if (kernel->result_count || kernel->events.count) return false;
    EACH_COMPILED (instr, kernel) {
        if (!instr->var || use_of(kernel, instr->var)->role == ROLE_PRIVATE) continue;
        if (!(instr->flags & FLAG_COVERS) || !plan->accesses[number_of(plan->kernel, instr)].patch)
            return false;
    }
    return true;
}

static void plan_words(const Thread *t, WordPlan *plan) {
    find_patches(t, true, plan);
    if (!only_stores_patches(plan)) find_patches(t, false, plan);
    EACH_INSTR (instr, t->kernel->root->body)
        plan->redoes |= plan->overhang && !t->fusion->packs && instr->flags & FLAG_RARE;
}

int words_reach(const Thread *t) {
    const Kernel *kernel = t->kernel;
    if (kernel->loops || kernel->root->loop->kind != WALK_PIXEL) return -1;
    // With several pixels for each thread, a warp's other accesses would lie far apart.
    EACH_COMPILED (access, kernel)
        if (ir_is_access(access) && ir_buffer(access)->cell != CELL_BYTE &&
            !fixed_in_row(kernel, access->args[1]) && !comes_from_cells(kernel, access->args[1]))
            return -1;
    WordPlan plan;
    plan_words(t, &plan);
    if (!plan.count || (t->fusion->packs && !plan.overhang)) return -1;
    int reach = 0;
    for (int k = 0; k < plan.count && plan.overhang && !plan.redoes; k++)
        reach = (int)greater(reach, plan.patches[k].bottom - plan.patches[k].top);
    return reach;
}

// One row of the tile.
typedef struct {
    Thread *t;
    const WordPlan *plan;
    int pixels, down;
    Iteration *iteration;  // with what is the same all along it
    Node *upper[QUAD / 4]; // where it packs YUV: the colours of the first row that shares its chroma
} TileRow;

static Node *input(const TileRow *r, const Instr *value) {
    return iteration_value(r->t, r->iteration, value);
}

// Rows past the launch's last repeat it, so that they read nothing that it does not.
static Node *row_of(const TileRow *r, const WordAccess *access) {
    Thread *t = r->t;
    const Patch *patch = access->patch;
    if (patch->lone_row) return input(r, patch->lone_row);
    Node *row = thread_plus(t, grid_counter(t, 1, t->row, 1), r->down + access->dy);
    if (r->down + access->dy > patch->bottom)
        row =
            thread_op(t, OP_MIN, row, thread_plus(t, thread_natural(t, "args.grid.end"), patch->bottom - 1));
    const Instr *edge = patch->row_edge;
    return edge ? thread_pure(t, OP_EDGE, row, input(r, edge->args[1]), input(r, edge->args[2])) : row;
}

static Node *address(const TileRow *r, const WordAccess *access, Node *column) {
    const VarNodes *place = &r->t->places[use_index(r->t->kernel, access->patch->buffer)];
    Node model = {.text = "byte_at", .type = TYPE_BUFFER, .constant = place->node->constant, .cost = 2};
    model.args[0] = place->node, model.args[1] = column;
    model.args[2] = row_of(r, access), model.args[3] = place->strides[1];
    return thread_call(r->t, CALL_PURE, model);
}

static Node *word_call(Thread *t, CallKind kind, const char *name, int cost, Node *a, Node *b, Node *c) {
    return thread_call(t, kind, (Node){.text = name, .vector = true, .args = {a, b, c}, .cost = cost});
}

static Node *load_word(const TileRow *r, const WordAccess *access, Node *column, int word, bool in_quad) {
    Thread *t = r->t;
    int channel = yuv_unpacked_channel(t, access->patch->buffer);
    if (channel >= 0) return yuv_load_word(t, channel, thread_plus(t, column, 4L * word), row_of(r, access));
    Node *at = address(r, access, column);
    if (!in_quad) return word_call(t, CALL_FIXED, "load_word", LOAD_COST, at, thread_int(t, 4L * word), NULL);
    Node model = {.text = "load_quad", .vector = true, .quad = true, .args = {at}, .cost = 2 * LOAD_COST};
    return word_call(t, CALL_PURE, "quad_word", 0, thread_call(t, CALL_FIXED, model), thread_int(t, word),
                     NULL);
}

// Words are counted from that of the tile's first column. Where a row's end pixels repeat outwards, each is
// permuted, without a branch: those on the left are read singly, and the others take what they lack from the
// word before.
static Node *word_of(const TileRow *r, const WordAccess *access, int word) {
    Thread *t = r->t;
    const Patch *patch = access->patch;
    const Instr *edge = patch->column_edge;
    bool in_quad = r->pixels == QUAD && word >= 0 && word < QUAD / 4;
    if (!edge) return load_word(r, access, t->first, word, in_quad && patch->left < 4 && patch->right > -4);
    Node *zero = thread_int(t, 0), *width = input(r, edge->args[1]),
         *column = thread_plus(t, t->first, 4L * word);
    if (!clamps(edge)) {
        Node model = {.text = "load_bordered", .vector = true, .cost = 3 * LOAD_COST};
        model.args[0] = address(r, access, zero), model.args[1] = column;
        model.args[2] = width, model.args[3] = input(r, edge->args[2]);
        return thread_call(t, CALL_FIXED, model);
    }
    Node *last = thread_op(t, OP_MAX, thread_plus(t, width, -1), zero), *loaded = NULL, *before = zero;
    if (word < 0) {
        Node *inside = thread_op(t, OP_MAX, thread_op(t, OP_MIN, column, last), zero);
        loaded = load_word(r, access, thread_op(t, OP_AND, inside, thread_int(t, ~3)), 0, false);
    } else {
        bool starts_inside = ir_same_int(edge->args[1], t->kernel->root->args[0]);
        Node *start =
            starts_inside ? t->first : thread_select(t, thread_op(t, OP_LE, t->first, last), t->first, zero);
        loaded = load_word(r, access, start, word, in_quad);
        if (word || !starts_inside) before = word_of(r, access, word - 1);
    }
    return word_permute(t, loaded, before,
                        word_call(t, CALL_PURE, "clamp_choice", 8, column, last, thread_int(t, word < 0)));
}

static int first_column_of_pair(int pair) {
    return pair / 2 * 4 + pair % 2;
}

// A pair has two columns that are two apart.
static Node *loaded_pair(const TileRow *r, const WordAccess *access, int pair) {
    Thread *t = r->t;
    int column = first_column_of_pair(pair) + access->dx;
    Node *zero = thread_int(t, 0), *choice = thread_int(t, column & 1 ? 0x4341 : 0x4240);
    Node *own = word_permute(t, word_of(r, access, column >> 2), zero, choice);
    if (!(column & 2)) return own;
    Node *next = word_permute(t, word_of(r, access, (column >> 2) + 1), zero, choice);
    return word_permute(t, own, next, thread_int(t, 0x5432));
}

static Node *byte_of(Thread *t, Node *word, int place) {
    Node model = {.text = "byte_of", .type = TYPE_INT, .args = {word, thread_int(t, place)}, .cost = 1};
    model.range = range_ints(0, UINT8_MAX);
    return thread_call(t, CALL_PURE, model);
}

static Node *half_of(Thread *t, Node *pair, int place, Range range) {
    Node model = {.text = "half_of", .type = TYPE_INT, .range = range, .args = {pair, thread_int(t, place)}};
    model.args[2] = thread_int(t, lesser(range.lo, 0)), model.cost = range.lo < 0 ? 2 : 1;
    return thread_call(t, CALL_PURE, model);
}

// By number: the words of a store, as far as they are filled.
typedef Node *(*Stored)[QUAD / 4];

static void put_bytes(Thread *t, Node **word, Node *bytes, int place) {
    Node *moved = word_op(t, VECTOR_SHL_BY, bytes, thread_int(t, 8L * place));
    *word = *word ? word_op(t, VECTOR_OR, *word, moved) : moved;
}

static Node **run_pair(const TileRow *r, int pair, Stored stored) {
    Thread *t = r->t;
    Node **pairs = ARENA_ARRAY(t->nest->arena, Node *, t->count);
    EACH_INSTR (instr, t->kernel->root->body) {
        int number = number_of(t->kernel, instr);
        const WordAccess *access = &r->plan->accesses[number];
        if (!access->patch)
            pairs[number] = pair_of_instr(t, r->iteration, pairs, instr);
        else if (instr->op == OP_LOAD)
            pairs[number] = loaded_pair(r, access, pair);
        else if (!fixed_in_row(t->kernel, instr->args[3]) &&
                 (pairs[number] = pairs[number_of(t->kernel, instr->args[3])]))
            put_bytes(t, &stored[number][pair / 2], pairs[number], pair % 2);
    }
    return pairs;
}

// Returns whether the column would take a rare branch that was left out.
static Node *run_pixel(const TileRow *r, int pixel, Node *const *pairs, Stored stored) {
    Thread *t = r->t;
    Iteration *iteration = iteration_of_kernel(t, r->iteration, r->iteration->interior);
    Node *zero = thread_int(t, 0), *again = zero;
    grid_place(t, iteration,
               r->plan->overhang ? thread_op(t, OP_MIN, thread_plus(t, t->first, pixel),
                                             thread_plus(t, grid_count(t, 0), -1))
                                 : thread_plus(t, grid_counter(t, 0, t->first, r->pixels), pixel),
               NULL);
    EACH_INSTR (instr, t->kernel->root->body) {
        int number = number_of(t->kernel, instr);
        const WordAccess *access = &r->plan->accesses[number];
        if (access->patch && instr->op == OP_LOAD) {
            Node *word = word_of(r, access, (pixel + access->dx) >> 2);
            *iteration_entry(iteration, instr) = byte_of(t, word, (pixel + access->dx) & 3);
        } else if (access->patch) {
            if (!pairs[number])
                put_bytes(t, &stored[number][pixel / 4], thread_cell_value(t, iteration, instr), pixel % 4);
        } else if (pairs[number]) {
            *iteration_entry(iteration, instr) = half_of(t, pairs[number], pixel >> 1 & 1, instr->range);
        } else if (r->plan->redoes && instr->flags & FLAG_RARE) {
            again = thread_op(t, OP_OR, again,
                              thread_op(t, OP_NE, iteration_value(t, iteration, instr->args[0]), zero));
        } else {
            thread_run_instr(t, iteration, instr);
        }
    }
    return again;
}

// Whether each byte of every patch belongs to one thread, as in a filter of single pixels.
static bool is_streaming(const WordPlan *plan) {
    for (int k = 0; k < plan->count; k++) {
        const Patch *patch = &plan->patches[k];
        if (patch->left || patch->right || patch->top != patch->bottom || patch->column_edge ||
            patch->lone_row)
            return false;
    }
    return plan->overhang;
}

static void store_words(const TileRow *r, const Instr *store, Node *const *words) {
    Thread *t = r->t;
    if (!thread_makes_store(t, store)) return;
    Node call = {.cost = r->pixels == QUAD ? 2 * STORE_COST : STORE_COST};
    call.text = r->pixels != QUAD ? "store_word" : is_streaming(r->plan) ? "store_streaming" : "store_quad";
    call.args[0] = address(r, &r->plan->accesses[number_of(t->kernel, store)], t->first);
    call.args[1] = r->down ? thread_op(t, OP_LT, thread_int(t, r->down), t->rows_left) : thread_int(t, 1);
    for (int k = 0; k < r->pixels / 4; k++) call.args[2 + k] = words[k];
    thread_call(t, CALL_DONE, call);
}

static void pack_words(TileRow *r, Stored stored) {
    Thread *t = r->t;
    int pairs = t->fusion->output.shift_y;
    Node **words = ARENA_ARRAY(t->nest->arena, Node *, t->kernel->uses.count);
    Node *row = *iteration_entry(r->iteration, t->kernel->root->loop->iv[1]);
    for (int k = 0; k < r->pixels / 4; k++) {
        EACH_INSTR (store, t->kernel->root->body)
            if (store->op == OP_STORE)
                words[use_index(t->kernel, store->var)] = stored[number_of(t->kernel, store)][k];
        Node *column = thread_plus(t, t->first, 4L * k), *colour = yuv_colour_of(t, words, true, column, row);
        if (!(r->down & pairs)) r->upper[k] = colour;
        if ((r->down & pairs) == pairs)
            yuv_store_words(t, column, thread_plus(t, t->row, r->down - pairs), r->upper[k], colour);
    }
}

// `pixels` has a bit for each column.
static void redo(Thread *t, Node *pixels) {
    Node *rest = thread_variable(t, pixels, range_ints(0, UINT16_MAX));
    Node *loop = node_open(t->nest, NODE_LOOP, NULL, OFTEN_AT_BORDER), *bits = thread_get(t, rest);
    node_exit_if(t->nest, thread_op(t, OP_EQ, bits, thread_int(t, 0)), loop);
    Node lowest = {.text = "next_pixel", .type = TYPE_INT, .range = range_ints(0, QUAD - 1), .args = {bits}};
    Node *column = thread_index(t, OP_ADD, t->first, thread_call(t, CALL_DONE, lowest));
    node_exit_if(t->nest, thread_op(t, OP_LE, grid_count(t, 0), column), loop);
    grid_run_iteration(t, column);
    node_set(t->nest, rest, thread_op(t, OP_AND, bits, thread_plus(t, bits, -1)));
    node_close(t->nest);
}

static void run_row(TileRow *r) {
    Thread *t = r->t;
    const Region *body = t->kernel->root->body;
    Node *down = thread_op(t, OP_MIN, thread_int(t, r->down), thread_plus(t, t->rows_left, -1));
    r->iteration = iteration_of_kernel(t, t->inputs, !r->plan->overhang);
    grid_place(t, r->iteration, NULL, r->down ? thread_index(t, OP_ADD, t->row, down) : t->row);
    EACH_INSTR (instr, body)
        if (fixed_in_row(t->kernel, instr)) thread_run_instr(t, r->iteration, instr);
    EACH_INSTR (load, body) {
        const WordAccess *access = &r->plan->accesses[number_of(t->kernel, load)];
        for (int at = 0; access->patch && load->op == OP_LOAD && at < r->pixels + 3; at += 4)
            word_of(r, access, (int)(lesser(at, r->pixels - 1) + access->dx) >> 2);
    }
    Stored stored = arena_alloc(t->nest->arena, (size_t)t->count, sizeof *stored);
    Node *again = thread_int(t, 0), **pairs[2] = {0};
    for (int pixel = 0; pixel < r->pixels; pixel++) {
        if (pixel % 4 < 2) pairs[pixel % 2] = run_pair(r, pixel / 4 * 2 + pixel % 2, stored);
        Node *rare = run_pixel(r, pixel, pairs[pixel % 2], stored);
        again = thread_op(t, OP_OR, again, thread_op(t, OP_SHL, rare, thread_int(t, pixel)));
    }
    if (t->fusion->packs) {
        pack_words(r, stored);
        return;
    }
    EACH_INSTR (store, body)
        if (store->op == OP_STORE && r->plan->accesses[number_of(t->kernel, store)].patch)
            store_words(r, store, stored[number_of(t->kernel, store)]);
    if (r->plan->redoes) redo(t, again);
}

static void run_tile(Thread *t, void *plan) {
    Tile tile = t->schedule->tile;
    for (TileRow r = {t, plan, .pixels = tile.columns}; r.down < tile.rows; r.down++) run_row(&r);
}

void words_run(Thread *t) {
    WordPlan plan;
    plan_words(t, &plan);
    t->schedule->has_words = true;
    node_open(t->nest, NODE_IF, t->live, 1);
    if (plan.overhang) {
        grid_each_set(t, run_tile, &plan);
    } else {
        Node *right = thread_plus(t, t->first, t->schedule->tile.columns);
        Node *inside = grid_is_interior(t, t->first, right, t->row, thread_plus(t, t->row, 1));
        node_open(t->nest, NODE_IF,
                  thread_op(t, OP_AND, inside, thread_op(t, OP_LE, right, grid_count(t, 0))), 1);
        run_tile(t, &plan);
        node_otherwise(t->nest, OFTEN_AT_BORDER);
        Counting columns = {t->first, thread_op(t, OP_MIN, right, grid_count(t, 0)), NULL, 1,
                            t->schedule->tile.columns};
        grid_run_iteration(t, thread_open_for(t, columns));
        node_close(t->nest);
        node_close(t->nest);
    }
    node_close(t->nest);
}
