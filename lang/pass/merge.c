// Merges a block into the first one that reads it, where that reads each element in the iteration that made
// it.
//
//     i@range(n) { a[i] = f(i); }                    i@range(n) { t = f(i); a[i] = t; b[i] = t * k; }
//     i@range(n) { b[i] = a[i] * k; }         ->
//
// Unlike inlining (fuse.c), it moves the body, so that may have branches, and its stores stay if others read
// them. It is for arrays of one dimension, which have no rows to slide over (pipelines.c). A block over
// pixels joins in when it indexes them in raster order, and the result then walks those pixels.
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/pass/motion.h"

// A kernel has room for only so many arguments.
enum { MOST_BUFFERS = 48, MOST_INSTRS = 4000 };

typedef struct {
    Program *program;
    Instr *producer, *consumer;
    SideTable variables; // the producer's
    InstrList stores;    // likewise
    SideTable places;    // among those, of the store to each buffer
} Merger;

static int64_t trips_of(const Instr *block) {
    const Instr *count = block->args[0];
    return block->loop->rank == 1 && count->op == OP_CONST ? count->imm.i : block->loop->trips;
}

static const Instr *other_operand(const Instr *value, Op op, const Instr *known) {
    if (!value || value->op != op) return NULL;
    return value->args[0] == known ? value->args[1] : value->args[1] == known ? value->args[0] : NULL;
}

// Whether the access is to the element whose number is the iteration's; see build_raster_position.
static bool in_raster_order(const Instr *access, const Instr *block) {
    if (ir_index_count(access) != 1 || !ir_is_int(access->args[0], 1)) return false;
    const Instr *index = access->args[1];
    Instr *const *iv = block->loop->iv;
    if (trips_of(block) == 1) return ir_is_int(index, 0);
    if (ir_is_int(block->args[1], 1)) return index == iv[0];
    const Instr *width = other_operand(other_operand(index, OP_ADD, iv[0]), OP_MUL, iv[1]);
    return width && ir_same_int(width, block->args[0]);
}

static bool stores_own_cell(const Instr *store, const Instr *block) {
    if (store->parent != block->body) return false;
    return in_raster_order(store, block) ||
           (block->loop->rank == 2 && ir_index_count(store) == 2 && ir_is_int(store->args[0], 1) &&
            store->args[1] == block->loop->iv[0] && store->args[2] == block->loop->iv[1]);
}

// The number of instructions in a block whose iterations only compute their own cells; otherwise 0.
static int plain_size(Program *program, const Instr *block) {
    if (!ir_is_block(block) || block->loop->kind == WALK_BOX || block->loop->rank > 2) return 0;
    const Loop *loop = block->loop;
    int size = 0;
    SideTable stored = side_table(program);
    EACH_NESTED (instr, block->body) {
        Op op = instr->op;
        bool plain = op == OP_STORE ? stores_own_cell(instr, block) && side_add(&stored, instr->var)
                     : op == OP_SET ? var_is_local(loop, instr->var)
                                    : op == OP_LOAD || op == OP_GET || op == OP_IF ||
                                          (ir_is(instr, IS_PURE) && op != OP_NEIGHBOUR);
        if (!plain || ++size > MOST_INSTRS) return 0;
    }
    EACH_NESTED (instr, block->body)
        if (side_get(&stored, instr->from)) return 0;
    return size;
}

static void find_stores(Merger *m) {
    m->stores.count = 0;
    m->places = side_table(m->program);
    EACH_INSTR (instr, m->producer->body) {
        if (instr->op != OP_STORE) continue;
        side_put(&m->places, instr->var, m->stores.count);
        VECTOR_PUSH(m->program->arena, m->stores, instr);
    }
}

static Instr *store_to(const Merger *m, const Var *buffer) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the producer does store to it
    return m->stores.items[side_get(&m->places, buffer)];
}

static bool walk_alike(const Instr *a, const Instr *b) {
    if (a->loop->rank != b->loop->rank) return trips_of(a) && trips_of(a) == trips_of(b);
    return ir_same_int(a->args[0], b->args[0]) && ir_same_int(a->args[1], b->args[1]);
}

static bool can_share_place(const Instr *a, const Instr *b) {
    return a->loop->claim != b->loop->claim || ir_same_int(a->args[BLOCK_SHARE], b->args[BLOCK_SHARE]);
}

static bool reads_in_step(const Merger *m) {
    bool any = false;
    EACH_NESTED (instr, m->consumer->body) {
        if (motion_overwrites(&m->variables, instr)) return false;
        if (!motion_reads_result(&m->variables, instr)) continue;
        if (instr->op != OP_LOAD || instr->from->cell < CELL_INT || !in_raster_order(instr, m->consumer) ||
            !in_raster_order(store_to(m, instr->from), m->producer))
            return false;
        any = true;
    }
    return any;
}

static bool outlives(const Merger *m, const Var *var) {
    return var_in(m->consumer->loop->live_out, var);
}

static int count_buffers(const Merger *m) {
    int count = 0;
    SideTable seen = side_table(m->program);
    for (int k = 0; k < m->stores.count; k++) {
        side_add(&seen, m->stores.items[k]->var);
        count += outlives(m, m->stores.items[k]->var);
    }
    for (int side = 0; side < 2; side++)
        EACH_NESTED (instr, (side ? m->consumer : m->producer)->body) {
            Var *buffer = instr->op == OP_LOAD || instr->op == OP_STORE ? ir_buffer(instr) : NULL;
            count += buffer && side_add(&seen, buffer);
        }
    return count;
}

// Each load becomes the value that was stored.
static void forward_stores(const Merger *m) {
    Builder b = builder_before(m->program, m->consumer);
    EACH_NESTED (load, m->consumer->body) {
        if (!motion_reads_result(&m->variables, load)) continue;
        Instr *value = store_to(m, load->from)->args[2];
        bool wraps = load->from->cell == CELL_INT;
        load->op = wraps ? OP_WRAP : OP_SELECT;
        load->count = wraps ? 1 : 3;
        load->args = ARENA_ARRAY(m->program->arena, Instr *, 3);
        load->args[0] = wraps ? value : build_int(&b, 1);
        load->args[1] = load->args[2] = value;
        load->from = NULL, load->flags = 0;
    }
    for (int k = 0; k < m->stores.count; k++)
        if (!outlives(m, m->stores.items[k]->var)) ir_remove(m->stores.items[k]);
}

static void merge(const Merger *m) {
    Instr *producer = m->producer, *consumer = m->consumer, *first = consumer->body->first;
    Loop *from = producer->loop, *loop = consumer->loop;
    bool widens = from->rank > loop->rank;
    if (widens) {
        for (int k = 0; k < m->program->blocks.count; k++)
            if (span_same_place(m->program->blocks.items[k].span, consumer->span))
                m->program->blocks.items[k].kind = from->kind;
        loop->kind = from->kind, loop->rank = from->rank, loop->trips = from->trips;
        for (int d = 0; d < 2; d++) consumer->args[d] = producer->args[d];
    }
    Builder b = builder_before(m->program, first);
    Instr *position = from->rank == 1 || widens ? build_raster_position(&b, consumer) : NULL;
    if (widens) ir_replace_uses(first, consumer->body, loop->iv[0], position);
    for (int d = 0; d < from->rank; d++)
        ir_replace_uses(producer->body->first, producer->body, from->iv[d],
                        from->rank == 1 ? position : loop->iv[d]);
    // Only now, since a stored value may be a counter.
    forward_stores(m);
    ir_move_body(producer, consumer->body, first);
    consumer->flags |= FLAG_DISTINCT;
    if (from->claim < loop->claim)
        loop->claim = from->claim, consumer->args[BLOCK_SHARE] = producer->args[BLOCK_SHARE];
    ir_note_fused(m->program, producer);
}

static bool try_merging(Merger *m) {
    int size = plain_size(m->program, m->producer);
    if (!size) return false;
    m->variables = motion_variables(m->program, m->producer);
    if (!(m->consumer = motion_first_obstacle(&m->variables, m->producer))) return false;
    int more = plain_size(m->program, m->consumer);
    if (!more || size + more > MOST_INSTRS || !walk_alike(m->producer, m->consumer) ||
        !can_share_place(m->producer, m->consumer))
        return false;
    find_stores(m);
    if (count_buffers(m) > MOST_BUFFERS || !reads_in_step(m)) return false;
    merge(m);
    return true;
}

static bool merge_in(Merger *m, const Region *region) {
    bool changed = false;
    for (Instr *instr = region ? region->first : NULL, *next = NULL; instr; instr = next) {
        next = instr->next;
        m->producer = instr;
        changed |= ir_is_block(instr) ? try_merging(m) : merge_in(m, instr->body) | merge_in(m, instr->other);
    }
    return changed;
}

bool pass_merge(Program *program) {
    return merge_in(&(Merger){.program = program}, program->top);
}
