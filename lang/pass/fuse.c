// Computes a block inside the one block that reads it, so that what it stores never reaches memory.
//
//     (l, p)@(luma, img) { l = p.Y; }                 p@img { p *= 100 / p.Y; }
//     (l, p)@(luma, img) { p *= 100 / l; }      ->
//
// For a GPU this is also done where a pixel block reads neighbours. Each such read is marked, for the emitter
// to share its work. A CPU does better with sliding rows (pipelines.c).
#include "lang/pass/passes.h"

#include "lang/ir/apply.h"
#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/loop/affine.h"

enum {
    MOST_PLACES = 32,
    MOST_HOLDERS = 128,
    FUSED_COST = 1200,
    STENCIL_COST = 700,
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
} Stage;

typedef struct {
    Instr *column, *row;
    int dx, dy;
} Place;

typedef struct {
    Program *program;
    Instr *producer, *consumer;
    int holding;                 // the mark of a variable that has held one of the producer's planes
    Instr *stores[MOST_HOLDERS]; // by such a variable's `use`; NULL once it holds something else
    Var *holders[MOST_HOLDERS];  // likewise
    int holder_count;
    Place places[MOST_PLACES];
    int place_count;
} Fusion;

// Whether the index is the counter, or the nearest position to a constant distance from it.
static bool offset_from(Solver *s, const Instr *index, const Instr *counter, int reach, int *offset) {
    int64_t shift = 0;
    if (index != counter &&
        (index->op != OP_EDGE || index->args[1] != affine_trips(counter) ||
         !(ir_is_int(index->args[2], BORDER_CLAMP) || ir_is_int(index->args[2], BORDER_CONSTANT)) ||
         !affine_is_shift(s, index->args[0], counter, &shift) || shift < -reach || shift > reach))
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

static bool place_of(Program *program, const Instr *load, Instr *block, Place *place) {
    *place = (Place){block->loop->iv[0], block->loop->iv[1], 0, 0};
    if (at_own_place(load, block)) return true;
    if (block->loop->kind != WALK_PIXEL || ir_index_count(load) != 2 || !ir_is_int(load->args[0], 1))
        return false;
    Solver s = solver_for(program, block);
    *place = (Place){load->args[1], load->args[2], 0, 0};
    return offset_from(&s, place->column, block->loop->iv[0], NEIGHBOUR_COLUMNS, &place->dx) &&
           offset_from(&s, place->row, block->loop->iv[1], NEIGHBOUR_ROWS, &place->dy);
}

static bool describe(Program *program, Instr *block, Stage *stage) {
    if (!ir_is_block(block) || block->loop->kind == WALK_BOX) return false;
    *stage = (Stage){.light = block->loop->kind == WALK_PIXEL, .own_columns = true};
    int stored = ir_fresh_mark(program);
    EACH_INSTR (instr, block->body) {
        if (instr->op == OP_STORE && at_own_place(instr, block) && instr->var->mark != stored)
            instr->var->mark = stored;
        else if (instr->op != OP_LOAD && !ir_is(instr, IS_PURE))
            return false;
        stage->cost += op_info[instr->op].cost;
        stage->marked |= instr->op == OP_NEIGHBOUR;
        stage->light &= op_info[instr->op].cost < COSTLY;
    }
    EACH_INSTR (load, block->body) {
        if (load->op != OP_LOAD) continue;
        if (load->from->mark == stored) return false;
        Place place = {0};
        stage->light = stage->light && place_of(program, load, block, &place);
        stage->own_columns &= !place.dx;
    }
    return stage->cost <= FUSED_COST;
}

static Instr *stored_value(const Instr *store) {
    return store->args[store->count - 1];
}

static Instr *store_in(const Fusion *f, const Var *var) {
    return var && var->mark == f->holding ? f->stores[var->use] : NULL;
}

// False when there is no room.
static bool hold(Fusion *f, Var *var, Instr *store) {
    if (var->mark != f->holding) {
        if (!store || f->holder_count == MOST_HOLDERS) return !store;
        var->mark = f->holding;
        var->use = f->holder_count;
        f->holders[f->holder_count++] = var;
    }
    f->stores[var->use] = store;
    return true;
}

static bool touches(const Fusion *f, const Instr *instr, int *steps) {
    if (++*steps > FURTHEST || store_in(f, instr->from) || store_in(f, instr->var)) return true;
    for (int side = 0; side < 2; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body)
            if (touches(f, inner, steps)) return true;
    return false;
}

// The first instruction that does more with the producer's planes than pass them on.
static Instr *first_user(Fusion *f) {
    EACH_INSTR (store, f->producer->body) {
        if (store->op != OP_STORE) continue;
        if (store->var->cell == CELL_BYTE && !range_fits(stored_value(store)->range, 0, UINT8_MAX))
            return NULL;
        if (!hold(f, store->var, store)) return NULL;
    }
    int steps = 0;
    for (Instr *instr = f->producer->next; instr; instr = instr->next) {
        if (instr->op == OP_COPY || instr->op == OP_NEW) {
            if (!hold(f, instr->var, store_in(f, instr->from))) return NULL;
        } else if (touches(f, instr, &steps) || ir_escapes(instr)) {
            return instr;
        }
    }
    return NULL;
}

static bool add_place(Fusion *f, Place place) {
    for (int k = 0; k < f->place_count; k++)
        if (f->places[k].dx == place.dx && f->places[k].dy == place.dy) return true;
    if (f->place_count == MOST_PLACES) return false;
    f->places[f->place_count++] = place;
    return true;
}

// The consumer's own place comes first, whether it is read or not.
static bool find_places(Fusion *f) {
    Instr *consumer = f->consumer;
    bool any = false;
    add_place(f, (Place){consumer->loop->iv[0], consumer->loop->iv[1], 0, 0});
    for (int k = 0; k < f->holder_count; k++)
        if (f->stores[k] && var_in(consumer->loop->live_out, f->holders[k])) return false;
    EACH_INSTR (instr, consumer->body) {
        Place place;
        if (store_in(f, instr->var)) return false;
        if (!store_in(f, instr->from)) continue;
        if (!place_of(f->program, instr, consumer, &place) || !add_place(f, place)) return false;
        any = true;
    }
    return any;
}

// A GPU computes a stencil's producer again for neighbours, and can share that work only along one axis.
static bool pays(const Fusion *f, const Stage *first, const Stage *second) {
    int cost = first->cost * f->place_count + second->cost;
    if (f->place_count == 1 && !first->marked && !second->marked) return cost <= FUSED_COST;
    if (!first->light || !second->light || cost > STENCIL_COST) return false;
    if (f->place_count == 1) return !first->marked || !second->marked;
    for (int k = 0; k < f->place_count; k++)
        if (f->places[k].dx && !first->own_columns) return false;
    return !first->marked && !second->marked;
}

static Instr *copy_of(const Fusion *f, Instr *value) {
    return ir_within(value, f->producer) ? value->replacement : value;
}

// Leaves the value of each of the producer's stores in its `replacement`.
static void compute_at(const Fusion *f, Builder *b, const Place *place) {
    Instr **iv = f->producer->loop->iv;
    iv[0]->replacement = place->column, iv[1]->replacement = place->row;
    for (int d = 2; d < 4; d++) iv[d]->replacement = f->consumer->loop->iv[d];
    EACH_INSTR (instr, f->producer->body) {
        Instr *args[6] = {0};
        for (int k = 0; k < instr->count; k++) args[k] = copy_of(f, instr->args[k]);
        if (instr->op == OP_STORE) {
            Instr *value = args[instr->count - 1];
            instr->replacement = instr->var->cell == CELL_INT ? build_op1(b, OP_WRAP, value) : value;
        } else if (instr->op == OP_LOAD) {
            instr->replacement = build_load(b, instr->from, args[0], ir_index_count(instr), args + 1);
            instr->replacement->flags =
                place == f->places ? instr->flags : instr->flags & ~(unsigned)FLAG_COVERS;
        } else {
            instr->replacement = build_op3(b, instr->op, args[0], args[1], args[2]);
        }
    }
}

// What the producer reads may be replaced before the consumer runs, so it is kept in variables of its own.
static void keep_sources(const Fusion *f) {
    Builder before = builder_before(f->program, f->producer);
    EACH_INSTR (load, f->producer->body)
        if (load->op == OP_LOAD) load->from->twin = NULL;
    EACH_INSTR (load, f->producer->body) {
        Var *source = load->op == OP_LOAD ? load->from : NULL;
        if (!source) continue;
        if (!source->twin) {
            source->twin = ir_var(f->program, source->name, TYPE_BUFFER, source->cell);
            build_transfer(&before, OP_COPY, source->twin, source, 0);
        }
        load->from = source->twin;
    }
}

static void fuse(Fusion *f) {
    Arena *arena = f->program->arena;
    Region *body = f->consumer->body;
    Instr *centres[MOST_HOLDERS] = {0};
    InstrList reads = {0};
    EACH_INSTR (instr, body)
        if (store_in(f, instr->from)) VECTOR_PUSH(arena, reads, instr);
    keep_sources(f);
    // All goes at the top of the body, with the indexes made again, so that it comes before every read.
    Builder b = builder_before(f->program, body->first);
    for (int n = 0; n < f->place_count; n++) {
        Place *place = &f->places[n];
        for (int d = 0; d < 2; d++) {
            Instr *counter = f->consumer->loop->iv[d], *offset = build_int(&b, d ? place->dy : place->dx);
            *(d ? &place->row : &place->column) =
                offset->imm.i ? build_op3(&b, OP_EDGE, build_op2(&b, OP_ADD, counter, offset),
                                          f->consumer->args[d], build_int(&b, BORDER_CLAMP))
                              : counter;
        }
        compute_at(f, &b, place);
        for (int k = 0; n == 0 && k < f->holder_count; k++)
            centres[k] = f->stores[k] ? f->stores[k]->replacement : NULL;
        for (int k = 0; k < reads.count; k++) {
            Instr *read = reads.items[k];
            Place own;
            if (read->op != OP_LOAD || !place_of(f->program, read, f->consumer, &own) ||
                own.dx != place->dx || own.dy != place->dy)
                continue;
            read->op = OP_NEIGHBOUR;
            read->count = 3, read->args = ARENA_ARRAY(arena, Instr *, 3);
            read->args[0] = build_int(&b, neighbour_code(place->dx, place->dy));
            read->args[1] = centres[read->from->use];
            read->args[2] = store_in(f, read->from)->replacement;
            read->from = NULL, read->flags = 0;
        }
    }
    ir_note_fused(f->program, f->producer);
}

// Returns the consumer when it has fused the two.
static Instr *try_fusing(Program *program, Instr *producer, Stencils stencils) {
    Stage first, second;
    if (!describe(program, producer, &first)) return NULL;
    Fusion f = {.program = program, .producer = producer, .holding = ir_fresh_mark(program)};
    if (!(f.consumer = first_user(&f)) || !describe(program, f.consumer, &second)) return NULL;
    if (producer->loop->rank != f.consumer->loop->rank) return NULL;
    for (int k = 0; k < BLOCK_ARGUMENTS; k++)
        if (!ir_same_int(producer->args[k], f.consumer->args[k])) return NULL;
    bool on_gpu =
        stencils == STENCILS_ALL || (stencils == STENCILS_ASKED && producer->args[BLOCK_SHARE]->range.lo > 0);
    if (!find_places(&f) || (f.place_count > 1 && !on_gpu) || !pays(&f, &first, &second)) return NULL;
    fuse(&f);
    return f.consumer;
}

static bool fuse_in(Program *program, const Region *region, Stencils stencils) {
    bool changed = false;
    EACH_INSTR (instr, region) {
        // Going on from the consumer leaves what lies between until the program has been simplified.
        Instr *consumer = try_fusing(program, instr, stencils);
        if (consumer)
            changed = true, instr = consumer;
        else if (!ir_is_block(instr))
            changed |= fuse_in(program, instr->body, stencils) | fuse_in(program, instr->other, stencils);
    }
    return changed;
}

bool pass_fuse(Program *program, bool for_gpu) {
    return fuse_in(program, program->top, STENCILS_NONE) ||
           fuse_in(program, program->top, for_gpu ? STENCILS_ALL : STENCILS_ASKED);
}
