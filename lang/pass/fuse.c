// Computes a block inside the one block that reads it, so that what it stores never reaches memory.
//
//     (l, p)@(luma, img) { l = p.Y; }                 p@img { p *= 100 / p.Y; }
//     (l, p)@(luma, img) { p *= 100 / l; }      ->
//
// A short `for` whose one block passes its cells on to its next trip, such as one that folds a list into a
// picture, is unrolled first, since its trips then become one block.
//
// A CPU does the rest with sliding rows (pipelines.c). For a GPU there are two more cases:
//
// - The reader is a stencil. Each read becomes a NEIGHBOUR, which holds the producer computed again at that
//   place, and which lets the scheduler share that work instead (lang/loop/gpu/halos.c, pairs.c).
// - The reader has another size, and reads each cell about once, as when it halves a picture or joins its
//   planes. The producer is computed at each read.
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"
#include "lang/loop/index/affine.h"

#include <math.h>

enum {
    MOST_PLACES = 32,
    MOST_HOLDERS = 128,
    FUSED_COST = 1200,
    STENCIL_COST = 700,
    TILED_COST = 3500, // which a CPU would pay in full
    MOST_TILES = 4,
    MOST_UNROLLED_LOADS = 64,
    REPEATED_COST = 40, // what a cell's way through memory is worth
    COSTLY = 15,
    FURTHEST = 2000
};

// Which blocks may take in one whose neighbours they read: ASKED are those that the script sends to the GPU.
typedef enum { STENCILS_NONE, STENCILS_ASKED, STENCILS_ALL } Stencils;

// What matters about a block that only computes its own cells.
typedef struct {
    int cost;
    bool marked;      // has a NEIGHBOUR
    bool light;       // has no look-up, and nothing that might become one
    bool own_columns; // reads no other column
    bool covers;      // stores every cell of its buffers
    bool bytes, powers;
    int loads, stores;
} BlockSummary;

typedef struct {
    Instr *column, *row;
    int dx, dy;
} StencilTap;

typedef struct {
    Program *program;
    Instr *producer, *consumer;
    // For a variable that has held one of the producer's planes, its place in the next two, from 1.
    SideTable holding;
    Instr *stores[MOST_HOLDERS]; // NULL once it holds something else
    Var *holders[MOST_HOLDERS];
    int holder_count;
    StencilTap places[MOST_PLACES];
    int place_count;
    SideTable copies; // of the producer's values, at the place that was computed last
    bool guarded;     // its reads may have guards, and be in any kind of block
} Fusion;

// Whether the index is the counter, or the nearest position to a constant distance from it.
static bool offset_from(Solver *s, Instr *index, const Instr *counter, int reach, bool guarded, int *offset) {
    int64_t shift = 0;
    bool clamped = index->op == OP_EDGE && index->args[1] == affine_trips(counter) &&
                   (ir_is_int(index->args[2], BORDER_CLAMP) || ir_is_int(index->args[2], BORDER_CONSTANT));
    if (index != counter &&
        (!(clamped || guarded) || !affine_is_shift(s, clamped ? index->args[0] : index, counter, &shift) ||
         shift < -reach || shift > reach))
        return false;
    *offset = (int)shift;
    return true;
}

static bool at_own_place(const Instr *access, const Instr *block) {
    if (ir_index_count(access) != block->loop->rank || !ir_is_int(access->args[0], 1)) return false;
    for (int d = 0; d < block->loop->rank; d++)
        if (access->args[1 + d] != block->loop->iv[d]) return false;
    return true;
}

static bool place_of(Program *program, const Instr *load, Instr *block, bool guarded, StencilTap *place) {
    *place = (StencilTap){block->loop->iv[0], block->loop->iv[1], 0, 0};
    if (at_own_place(load, block)) return true;
    if (ir_index_count(load) != 2 ||
        !(guarded || (block->loop->kind == WALK_PIXEL && ir_is_int(load->args[0], 1))))
        return false;
    Solver s = solver_for(program, block);
    *place = (StencilTap){load->args[1], load->args[2], 0, 0};
    return offset_from(&s, place->column, block->loop->iv[0], NEIGHBOUR_COLUMNS, guarded, &place->dx) &&
           offset_from(&s, place->row, block->loop->iv[1], NEIGHBOUR_ROWS, guarded, &place->dy);
}

static bool describe(Program *program, Instr *block, BlockSummary *summary) {
    if (!ir_is_block(block) || block->loop->kind == WALK_BOX) return false;
    *summary = (BlockSummary){.light = block->loop->kind == WALK_PIXEL, .own_columns = true, .covers = true};
    SideTable stored = side_table(program);
    EACH_INSTR (instr, block->body) {
        if (instr->op == OP_STORE ? !at_own_place(instr, block) || !side_add(&stored, instr->var)
                                  : instr->op != OP_LOAD && !ir_is(instr, IS_PURE))
            return false;
        summary->cost += op_info[instr->op].cost;
        if (instr->op == OP_STORE) {
            summary->stores++;
            summary->covers &= (instr->flags & FLAG_COVERS) != 0;
            summary->bytes |= instr->var->cell == CELL_BYTE;
        }
        summary->powers |= instr->op == OP_POW;
        summary->marked |= instr->op == OP_NEIGHBOUR;
        summary->light &= op_info[instr->op].cost < COSTLY;
    }
    EACH_INSTR (load, block->body) {
        if (load->op != OP_LOAD) continue;
        if (side_get(&stored, load->from)) return false;
        summary->loads++;
        StencilTap place = {0};
        summary->light = summary->light && place_of(program, load, block, false, &place);
        summary->own_columns &= !place.dx;
    }
    return summary->cost <= (summary->marked ? TILED_COST : FUSED_COST);
}

// Its index among the holders, or -1.
static int holder_of(const Fusion *f, const Var *var) {
    return side_get(&f->holding, var) - 1;
}

static Instr *store_in(const Fusion *f, const Var *var) {
    int holder = holder_of(f, var);
    return holder < 0 ? NULL : f->stores[holder];
}

// False when there is no room.
static bool hold(Fusion *f, Var *var, Instr *store) {
    if (holder_of(f, var) < 0) {
        if (!store || f->holder_count == MOST_HOLDERS) return !store;
        f->holders[f->holder_count++] = var;
        side_put(&f->holding, var, f->holder_count);
    }
    f->stores[holder_of(f, var)] = store;
    return true;
}

static bool touches(const Fusion *f, const Instr *instr, int *steps) {
    if (++*steps > FURTHEST || store_in(f, instr->from) || store_in(f, instr->var)) return true;
    for (int side = 0; side < 2; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body)
            if (touches(f, inner, steps)) return true;
    return false;
}

// The first instruction that does more with the producer's planes than pass them on. With `next_trip`, the
// search goes round the loop that the producer is in.
static Instr *first_user(Fusion *f, bool next_trip) {
    EACH_INSTR (store, f->producer->body) {
        if (store->op != OP_STORE) continue;
        if (store->var->cell == CELL_BYTE && !range_fits(ir_stored_value(store)->range, 0, UINT8_MAX))
            return NULL;
        if (!hold(f, store->var, store)) return NULL;
    }
    int steps = 0;
    for (Instr *instr = f->producer;
         (instr = instr->next || !next_trip ? instr->next : instr->parent->first);) {
        if (instr->op == OP_COPY || instr->op == OP_NEW) {
            if (!hold(f, instr->var, store_in(f, instr->from))) return NULL;
        } else if (touches(f, instr, &steps) || ir_escapes(instr)) {
            return instr;
        }
    }
    return NULL;
}

static bool add_place(Fusion *f, StencilTap place) {
    for (int k = 0; k < f->place_count; k++)
        if (f->places[k].dx == place.dx && f->places[k].dy == place.dy) return true;
    if (f->place_count == MOST_PLACES) return false;
    f->places[f->place_count++] = place;
    return true;
}

static bool is_only_reader(const Fusion *f) {
    if (!ir_is_block(f->consumer)) return false;
    for (int k = 0; k < f->holder_count; k++)
        if (f->stores[k] && var_in(f->consumer->loop->live_out, f->holders[k])) return false;
    EACH_NESTED (instr, f->consumer->body)
        if (store_in(f, instr->var) || (store_in(f, instr->from) && instr->op != OP_LOAD)) return false;
    return true;
}

// The consumer's own place comes first, whether it is read or not.
static bool find_places(Fusion *f) {
    Instr *consumer = f->consumer;
    bool any = false;
    f->place_count = 0;
    add_place(f, (StencilTap){consumer->loop->iv[0], consumer->loop->iv[1], 0, 0});
    EACH_NESTED (instr, consumer->body) {
        StencilTap place;
        if (!store_in(f, instr->from)) continue;
        if (!place_of(f->program, instr, consumer, f->guarded, &place) || !add_place(f, place)) return false;
        any = true;
    }
    return any;
}

// A GPU computes a stencil's producer again for neighbours, and can share that work only along one axis.
static bool pays(const Fusion *f, const BlockSummary *first, const BlockSummary *second) {
    int cost = first->cost * f->place_count + second->cost;
    if (f->place_count == 1 && !first->marked && !second->marked) return cost <= FUSED_COST;
    if (!first->light || !second->light || cost > STENCIL_COST) return false;
    if (f->place_count == 1) return !first->marked || !second->marked;
    for (int k = 0; k < f->place_count; k++)
        if (f->places[k].dx && !first->own_columns) return false;
    return !first->marked && !second->marked;
}

// Whether it only computes, loads, branches, or stores to the iteration's own cell.
static bool is_pointwise(const Instr *instr, const Instr *block) {
    return instr->op == OP_STORE ? at_own_place(instr, block)
                                 : instr->op == OP_LOAD || instr->op == OP_IF || ir_is(instr, IS_PURE);
}

// In shared memory, the producer is computed again only for the tile's halo. Bytes do better in lanes, and a
// power may yet become a branch.
static bool pays_in_tiles(const Fusion *f, const BlockSummary *first) {
    int cost = first->cost * f->place_count;
    if (first->bytes || first->powers || first->stores > MOST_TILES ||
        (f->place_count == 1 && !first->marked))
        return false;
    EACH_NESTED (instr, f->consumer->body) {
        if (!is_pointwise(instr, f->consumer)) return false;
        if (instr->op == OP_NEIGHBOUR || instr->op == OP_POW) return false;
        cost += op_info[instr->op].cost;
    }
    return cost <= TILED_COST;
}

// About how many of the producer's cells there are for each of the consumer's iterations, going by how fast a
// read moves. 0 when that is not known.
static double cells_for_iteration(const Fusion *f, const Instr *read) {
    const Loop *loop = f->consumer->loop;
    Solver s = solver_for(f->program, f->consumer);
    double cells = 1;
    unsigned used = 0;
    for (int d = 0; d < f->producer->loop->rank; d++) {
        Instr *index = read->args[1 + d], *count = f->producer->args[d];
        Affine form;
        Slope slope;
        if (index->op == OP_CONST && count->op == OP_CONST) {
            cells *= (double)count->imm.i;
            continue;
        }
        if (!affine_of(&s, index->op == OP_EDGE ? index->args[0] : index, &form) || form.count != 1) return 0;
        const Instr *counter = form.terms[0].value;
        if (counter->op != OP_IV || counter->target != f->consumer ||
            !affine_slope(&s, &form, counter, &slope) || slope.scale->op != OP_CONST ||
            slope.divisor->op != OP_CONST || counter->imm.i != d)
            return 0;
        cells *= fabs((double)slope.scale->imm.i / (double)slope.divisor->imm.i);
        used |= 1U << d;
    }
    for (int d = 0; d < loop->rank; d++)
        if (!(used >> d & 1))
            cells /= f->consumer->args[d]->op == OP_CONST ? fabs((double)f->consumer->args[d]->imm.i) + 1
                                                          : INFINITY;
    return cells;
}

// A sequential consumer would take the producer's work to one thread of the CPU.
static bool pays_at_each_read(const Fusion *f, const BlockSummary *first) {
    double computed = 0;
    int cost = 0;
    if (first->marked || first->bytes || f->consumer->loop->kind == WALK_BOX) return false;
    EACH_NESTED (instr, f->consumer->body) {
        if (!is_pointwise(instr, f->consumer)) return false;
        cost += op_info[instr->op].cost;
        if (!store_in(f, instr->from)) continue;
        double cells = ir_index_count(instr) == f->producer->loop->rank ? cells_for_iteration(f, instr) : 0;
        if (!(cells > 0)) return false;
        computed += 1 / cells / first->stores;
        cost += first->cost;
    }
    return computed > 0 && cost <= FUSED_COST && (computed - 1) * first->cost <= REPEATED_COST;
}

static Instr *copy_of(const Fusion *f, Instr *value) {
    return ir_within(value, f->producer) ? side_get_instr(&f->copies, value) : value;
}

// Leaves the value of each of the producer's stores in `copies`. Where `guard` is 0, nothing is
// loaded. Only a copy at the consumer's own place keeps what is said about that place.
static void compute_at(Fusion *f, Builder *b, Instr *const *at, Instr *guard, bool own) {
    for (int d = 0; d < 4; d++) side_put_instr(&f->copies, f->producer->loop->iv[d], at[d]);
    EACH_INSTR (instr, f->producer->body) {
        Instr *args[6] = {0};
        for (int k = 0; k < instr->count; k++) args[k] = copy_of(f, instr->args[k]);
        Instr *copy;
        if (instr->op == OP_STORE) {
            Instr *value = args[instr->count - 1];
            copy = instr->var->cell == CELL_INT ? build_op1(b, OP_WRAP, value) : value;
        } else if (instr->op == OP_LOAD) {
            copy = build_load(b, instr->from, guard ? build_op2(b, OP_AND, args[0], guard) : args[0],
                              ir_index_count(instr), args + 1);
            copy->flags = guard ? 0 : own ? instr->flags : instr->flags & ~(unsigned)FLAG_COVERS;
        } else if (instr->op == OP_NEIGHBOUR && !own) {
            copy = args[2];
        } else {
            copy = build_op3(b, instr->op, args[0], args[1], args[2]);
        }
        side_put_instr(&f->copies, instr, copy);
    }
}

// Makes a load give `value` where `guard` holds, and 0 elsewhere.
static void replace_read(Builder *b, Instr *read, Instr *guard, Instr *value) {
    read->op = OP_SELECT;
    read->count = 3, read->args = ARENA_ARRAY(b->program->arena, Instr *, 3);
    read->args[0] = guard, read->args[1] = value;
    read->args[2] = build_constant(b, read->type, (Scalar){0});
    read->from = NULL, read->flags = 0;
}

// What the producer reads may be replaced before the consumer runs, so it is kept in variables of its own.
static void keep_sources(const Fusion *f) {
    Builder before = builder_before(f->program, f->producer);
    SideTable copies = side_table(f->program);
    EACH_INSTR (load, f->producer->body) {
        Var *source = load->op == OP_LOAD ? load->from : NULL;
        if (!source) continue;
        Var *copy = side_get_var(f->program, &copies, source);
        if (!copy) {
            copy = ir_var(f->program, source->name, TYPE_BUFFER, source->cell);
            side_put_var(&copies, source, copy);
            build_transfer(&before, OP_COPY, copy, source, 0);
        }
        load->from = copy;
    }
}

static void fuse(Fusion *f) {
    Arena *arena = f->program->arena;
    Region *body = f->consumer->body;
    Instr *centres[MOST_HOLDERS] = {0};
    InstrList reads = {0};
    EACH_NESTED (instr, body)
        if (store_in(f, instr->from)) VECTOR_PUSH(arena, reads, instr);
    keep_sources(f);
    // All goes at the top of the body, with the indexes made again, so that it comes before every read.
    Builder b = builder_before(f->program, body->first);
    for (int n = 0; n < f->place_count; n++) {
        StencilTap *place = &f->places[n];
        for (int d = 0; d < 2; d++) {
            Instr *counter = f->consumer->loop->iv[d], *offset = build_int(&b, d ? place->dy : place->dx);
            *(d ? &place->row : &place->column) =
                offset->imm.i ? build_op3(&b, OP_EDGE, build_op2(&b, OP_ADD, counter, offset),
                                          f->consumer->args[d], build_int(&b, BORDER_CLAMP))
                              : counter;
        }
        Instr *const *iv = f->consumer->loop->iv;
        compute_at(f, &b, (Instr *[]){place->column, place->row, iv[2], iv[3]}, NULL, n == 0);
        for (int k = 0; n == 0 && k < f->holder_count; k++)
            centres[k] = f->stores[k] ? side_get_instr(&f->copies, f->stores[k]) : NULL;
        for (int k = 0; k < reads.count; k++) {
            Instr *read = reads.items[k];
            StencilTap own;
            if (read->op != OP_LOAD || !place_of(f->program, read, f->consumer, f->guarded, &own) ||
                own.dx != place->dx || own.dy != place->dy)
                continue;
            replace_read(&b, read, read->args[0],
                         build_op3(&b, OP_NEIGHBOUR, build_int(&b, neighbour_code(place->dx, place->dy)),
                                   centres[holder_of(f, read->from)],
                                   side_get_instr(&f->copies, store_in(f, read->from))));
        }
    }
    ir_note_fused(f->program, f->producer);
}

// A border rule leads into an empty buffer too, and finds 0 there.
static void fuse_at_each_read(Fusion *f) {
    keep_sources(f);
    EACH_NESTED (read, f->consumer->body) {
        if (!store_in(f, read->from)) continue;
        Builder b = builder_before(f->program, read);
        Instr *guard = read->args[0], *zero = build_int(&b, 0), *at[4] = {zero, zero, zero, zero};
        for (int d = 0; d < f->producer->loop->rank; d++) {
            at[d] = read->args[1 + d];
            if (at[d]->op != OP_IV || !ir_same_int(affine_trips(at[d]), f->producer->args[d]))
                guard = build_op2(&b, OP_AND, guard, build_op2(&b, OP_LT, zero, f->producer->args[d]));
        }
        compute_at(f, &b, at, guard, false);
        replace_read(&b, read, guard, side_get_instr(&f->copies, store_in(f, read->from)));
    }
    ir_note_fused(f->program, f->producer);
}

static bool have_one_size(const Instr *a, const Instr *b) {
    bool same = a->loop->rank == b->loop->rank;
    for (int d = 0; d < 4; d++) same &= ir_same_int(a->args[d], b->args[d]);
    return same;
}

static Fusion fusion_of(Program *program, Instr *producer) {
    return (Fusion){.program = program,
                    .producer = producer,
                    .holding = side_table(program),
                    .copies = side_table(program)};
}

// Returns the consumer when it has fused the two.
static Instr *try_fusing(Program *program, Instr *producer, Stencils stencils) {
    BlockSummary first, second;
    if (!describe(program, producer, &first)) return NULL;
    Fusion f = fusion_of(program, producer);
    if (!(f.consumer = first_user(&f, false)) || !is_only_reader(&f) ||
        !ir_same_int(producer->args[BLOCK_SHARE], f.consumer->args[BLOCK_SHARE]))
        return NULL;
    bool on_gpu =
        stencils == STENCILS_ALL || (stencils == STENCILS_ASKED && producer->args[BLOCK_SHARE]->range.lo > 0);
    bool alike = have_one_size(producer, f.consumer);
    if (alike && describe(program, f.consumer, &second) && find_places(&f) &&
        (f.place_count == 1 || on_gpu) && pays(&f, &first, &second))
        return fuse(&f), f.consumer;
    if (!on_gpu || !first.covers) return NULL;
    f.guarded = true;
    if (alike && producer->loop->rank == 2 && find_places(&f) && pays_in_tiles(&f, &first))
        return fuse(&f), f.consumer;
    return pays_at_each_read(&f, &first) ? fuse_at_each_read(&f), f.consumer : NULL;
}

static bool fuse_in(Program *program, const Region *region, Stencils stencils) {
    bool changed = false, waits = false;
    EACH_INSTR (instr, region) {
        // Going on from the consumer leaves what lies between until the program has been simplified. A
        // stencil can only be added at the end of a fused chain, so the block after such a chain waits for
        // that round too.
        Instr *consumer = waits ? NULL : try_fusing(program, instr, stencils);
        waits &= !ir_is_block(instr);
        if (consumer)
            changed = true, waits = ir_contains(consumer->body, OP_NEIGHBOUR) && stencils != STENCILS_NONE,
            instr = consumer;
        else if (!ir_is_block(instr))
            changed |= fuse_in(program, instr->body, stencils) | fuse_in(program, instr->other, stencils);
    }
    return changed;
}

// The loop's only block, if that has the same size on every trip.
static Instr *only_block(const Instr *loop) {
    Instr *block = NULL;
    EACH_NESTED (instr, loop->body) {
        if (!instr->loop) continue;
        if (block || instr->parent != loop->body) return NULL;
        block = instr;
    }
    for (int k = 0; block && k < block->count; k++)
        if (ir_within(block->args[k], loop)) return NULL;
    return block;
}

static bool trips_would_fuse(Program *program, const Instr *loop) {
    if (loop->op != OP_BLOCK || ir_is_block(loop) || loop->args[0]->op != OP_CONST) return false;
    int64_t trips = loop->args[0]->imm.i;
    Instr *block = trips > 1 && trips <= MOST_UNROLLED_LOADS ? only_block(loop) : NULL;
    BlockSummary summary;
    if (!block || !describe(program, block, &summary) || summary.marked ||
        trips * summary.cost > FUSED_COST || trips * summary.loads > MOST_UNROLLED_LOADS)
        return false;
    Fusion f = fusion_of(program, block);
    return (f.consumer = first_user(&f, true)) == block && is_only_reader(&f) && find_places(&f) &&
           f.place_count == 1;
}

static bool mark_loops_to_unroll(Program *program) {
    bool any = false;
    EACH_OUTSIDE_BLOCKS (instr, program)
        if (trips_would_fuse(program, instr)) instr->flags |= FLAG_UNROLL, any = true;
    return any;
}

bool pass_fuse(Program *program, bool for_gpu) {
    return fuse_in(program, program->top, STENCILS_NONE) || mark_loops_to_unroll(program) ||
           fuse_in(program, program->top, for_gpu ? STENCILS_ALL : STENCILS_ASKED);
}
