// A thread that loads, computes and stores in turn waits for memory in each trip. Where it runs several
// trips, their loads come first:
//
//     for (y = 0; y < n; y++) {              next[0 .. 15] = a[x, 0 .. 15];
//         sum += a[x, y];                    for (start = 0; start + 16 <= n; start += 16) {
//         b[x, y] = sum;              ->         now = next;  next[0 .. 15] = a[x, start + 16 .. start + 31];
//     }                                          for (k = 0; k < 16; k++) b[x, start + k] = sum += now[k];
//                                            }
//
// A scan has too few iterations to keep memory busy, and along rows its threads' cells lie far apart. So a
// *team* of threads runs each iteration. All of them compute every trip, but each loads and stores for only
// the trips that its `member` number picks, and passes what it loaded to the others. This transposes a tile
// in the warp's registers.
#include "lang/loop/gpu/loops.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"
#include "lang/loop/index/affine.h"

// Loaded values in registers, for each of `now` and `next`.
enum { MOST_HELD = 48, MOST_TRIPS = 16, FEWEST_TRIPS = 4, MOST_COST = 200 };
enum { MOST_TEAMS = 8191 };
// For the cost model.
enum { USUAL_LENGTH = 1024 };

static bool is_known(const Kernel *kernel, const Region *body, const bool *early, const Instr *value) {
    return value->parent != body || (value->op != OP_LOAD && early[number_of(kernel, value)]);
}

static bool moves_by_trip(const Instr *access, const Instr *loop) {
    for (int d = 1; d <= ir_index_count(access); d++)
        if (affine_steps_by_one(access->args[d], loop->loop->iv[0])) return true;
    return false;
}

static bool same_cell(const Instr *a, const Instr *b) {
    bool same = ir_index_count(a) == ir_index_count(b);
    for (int d = 1; same && d <= ir_index_count(a); d++) same = a->args[d] == b->args[d];
    return same;
}

// Whether no trip changes the cell before the load reads it. The kernel's own iterations touch different
// cells.
static bool is_undisturbed(const Kernel *kernel, const Region *body, const Instr *load) {
    const Use *use = use_of(kernel, load->from);
    if (use->role != ROLE_STORE) return use->role == ROLE_READ;
    EACH_NESTED (store, body)
        if (store->var == load->from &&
            (number_of(kernel, store) < number_of(kernel, load) ||
             (body->owner != kernel->root && !(moves_by_trip(load, body->owner) && same_cell(store, load)))))
            return false;
    return true;
}

int early_find(const Kernel *kernel, const Region *body, bool *early) {
    int loads = 0;
    if (ir_contains(body, OP_DEFER)) return -1;
    EACH_INSTR (instr, body) {
        bool can = instr->op == OP_LOAD ? is_undisturbed(kernel, body, instr) : ir_is(instr, IS_PURE);
        for (int k = 0; can && k < instr->count; k++) can = is_known(kernel, body, early, instr->args[k]);
        early[number_of(kernel, instr)] = can;
        loads += can && instr->op == OP_LOAD;
    }
    return loads;
}

typedef enum { SHARE_NONE, SHARE_SERIAL, SHARE_KEPT } Sharing;

typedef struct {
    Thread *t;
    const Iteration *outer;
    const Instr *block;
    bool *early;
    uint8_t *shares;
    int trips, team; // each thread holds the loads of `trips`
} Chunking;

// A block of more than one dimension has threads enough to hide the waits.
static bool plan_chunks(const Thread *t, const Instr *block, int store_sets, Chunking *c) {
    int cost = 0;
    if (t->kernel->root->loop->rank > 1 || block->loop->rank > 1 || block->loop->iv[0]->range.hi >= INT32_MAX)
        return false;
    EACH_NESTED (instr, block->body) {
        if (instr->loop || instr->op == OP_SCOPE || instr->op == OP_EXIT) return false;
        cost += op_info[instr->op].cost;
    }
    if (cost > MOST_COST) return false;
    *c =
        (Chunking){.block = block, .early = ARENA_ARRAY(t->nest->arena, bool, t->count), .trips = MOST_TRIPS};
    int loads = early_find(t->kernel, block->body, c->early);
    while (c->trips * loads > MOST_HELD * store_sets) c->trips /= 2;
    return loads > 0 && c->trips >= FEWEST_TRIPS;
}

static bool is_early_load(const Chunking *c, const Instr *instr) {
    return instr->op == OP_LOAD && c->early[number_of(c->t->kernel, instr)];
}

static Iteration *iteration_at(const Chunking *c, Node *start, int shift, Node *member) {
    Thread *t = c->t;
    const Instr *counter = c->block->loop->iv[0];
    Iteration *iteration = iteration_of_loop(t, c->outer, c->block);
    if (member) start = thread_index(t, OP_ADD, start, member);
    *iteration_entry(iteration, counter) = thread_assume(t, thread_plus(t, start, shift), counter->range);
    return iteration;
}

// The thread's own trips of the chunk from `start`, with their early loads made.
static Iteration **load_chunk(const Chunking *c, Node *start) {
    Iteration **iterations = ARENA_ARRAY(c->t->nest->arena, Iteration *, c->trips);
    for (int k = 0; k < c->trips; k++) {
        iterations[k] = iteration_at(c, start, k * c->team, c->team > 1 ? c->t->member : NULL);
        EACH_INSTR (instr, c->block->body)
            if (c->early[number_of(c->t->kernel, instr)]) thread_run_instr(c->t, iterations[k], instr);
    }
    return iterations;
}

static void need_args(const Kernel *kernel, const Instr *instr, const Region *body, uint8_t *shares) {
    for (const Instr *at = instr; at != instr->next; at = ir_next_nested(at, body))
        for (int k = 0; k < at->count; k++)
            if (at->args[k]->parent == body) shares[number_of(kernel, at->args[k])] = SHARE_SERIAL;
}

// Every thread computes what one trip passes to the next. What only leads to a store is left to the thread
// that stores, which keeps the serial values that it needs for that.
static void find_shares(Chunking *c) {
    const Region *body = c->block->body;
    uint8_t *shares = c->shares = ARENA_ARRAY(c->t->nest->arena, uint8_t, c->t->count);
    for (const Instr *instr = body->last; instr; instr = instr->prev) {
        if (!ir_is(instr, IS_PURE) && instr->op != OP_LOAD && instr->op != OP_STORE)
            shares[number_of(c->t->kernel, instr)] = SHARE_SERIAL;
        if (shares[number_of(c->t->kernel, instr)] && !is_early_load(c, instr))
            need_args(c->t->kernel, instr, body, shares);
    }
    EACH_INSTR (instr, body)
        for (int k = 0; !shares[number_of(c->t->kernel, instr)] && k < instr->count; k++) {
            const Instr *value = instr->args[k];
            if (value->parent == body && shares[number_of(c->t->kernel, value)] &&
                !c->early[number_of(c->t->kernel, value)])
                shares[number_of(c->t->kernel, value)] = SHARE_KEPT;
        }
}

// `own` is this thread's of the team's trips from `start`, and has its early loads.
static void run_in_team(const Chunking *c, Node *start, Iteration *own) {
    Thread *t = c->t;
    for (int turn = 0; turn < c->team; turn++) {
        Iteration *iteration = iteration_at(c, start, turn, NULL);
        Node *lane = c->team == TEAM_ALONG
                         ? thread_plus(t, thread_op(t, OP_MUL, t->team_number, thread_int(t, c->team)), turn)
                         : thread_plus(t, t->team_number, turn * (GRID_WARP / c->team));
        EACH_INSTR (instr, c->block->body) {
            Sharing share = c->shares[number_of(t->kernel, instr)];
            Node **value = iteration_entry(iteration, instr), **kept = iteration_entry(own, instr);
            if (share && is_early_load(c, instr)) *value = thread_shuffle(t, "from", *kept, lane);
            if (share) thread_run_instr(t, iteration, instr);
            if (share == SHARE_KEPT)
                *kept = turn ? thread_select(t, thread_op(t, OP_EQ, t->member, thread_int(t, turn)), *value,
                                             *kept)
                             : *value;
        }
    }
    EACH_INSTR (instr, c->block->body)
        if (!c->shares[number_of(t->kernel, instr)] || c->early[number_of(t->kernel, instr)])
            thread_run_instr(t, own, instr);
}

static Range up_to(const Node *count) {
    return range_ints(0, thread_range(count).hi);
}

// Opens the loop over the whole chunks from `from` on, and sets `end` to where they end.
static Node *open_chunks(const Chunking *c, Node *from, Node *count, double often, Node **end) {
    Thread *t = c->t;
    Node *length = thread_int(t, (int64_t)c->trips * c->team);
    *end = thread_assume(t, thread_op(t, OP_AND, count, thread_int(t, -length->imm.i)), up_to(count));
    return thread_open_for(t, (Counting){from, *end, length, 1, often});
}

static Node *run_chunks_ahead(const Chunking *c, Node *count) {
    Thread *t = c->t;
    const Region *body = c->block->body;
    int length = c->trips * c->team;
    Node *zero = thread_int(t, 0), *end = NULL, *done = thread_variable(t, zero, up_to(count));
    node_open(t->nest, NODE_IF, thread_op(t, OP_LE, thread_int(t, length), count), 1);
    Iteration **next = load_chunk(c, zero);
    for (int k = 0; k < c->trips; k++)
        EACH_INSTR (load, body)
            if (is_early_load(c, load))
                *iteration_entry(next[k], load) =
                    thread_variable(t, *iteration_entry(next[k], load), load->range);
    Node *start = open_chunks(c, zero, count, (double)USUAL_LENGTH / length, &end);
    Iteration **now = ARENA_ARRAY(t->nest->arena, Iteration *, c->trips);
    for (int k = 0; k < c->trips; k++) {
        now[k] = iteration_at(c, start, k * c->team, c->team > 1 ? t->member : NULL);
        EACH_INSTR (load, body)
            if (is_early_load(c, load))
                *iteration_entry(now[k], load) = thread_get(t, *iteration_entry(next[k], load));
    }
    Node *following = thread_plus(t, start, length);
    node_open(t->nest, NODE_IF, thread_op(t, OP_LT, following, end), 1);
    Iteration **loaded = load_chunk(c, following);
    for (int k = 0; k < c->trips; k++)
        EACH_INSTR (load, body)
            if (is_early_load(c, load))
                node_set(t->nest, *iteration_entry(next[k], load), *iteration_entry(loaded[k], load));
    node_close(t->nest);
    for (int k = 0; k < c->trips; k++) {
        if (c->team > 1)
            run_in_team(c, thread_plus(t, start, (int64_t)k * c->team), now[k]);
        else
            thread_run_region(t, now[k], body);
    }
    node_close(t->nest);
    node_set(t->nest, done, end);
    node_close(t->nest);
    return thread_get(t, done);
}

bool loop_ahead(Thread *t, Iteration *iteration, const Instr *block) {
    Chunking c;
    if (!plan_chunks(t, block, t->schedule->tile.store_sets, &c)) return false;
    c.t = t, c.outer = iteration, c.team = t->team;
    if (c.team == TEAM_ALONG) c.trips /= 2;
    if (c.team > 1) find_shares(&c);
    Node *count = thread_op(t, OP_MAX, iteration_value(t, iteration, block->args[0]), thread_int(t, 0));
    count = thread_assume(t, count, range_ints(0, block->loop->iv[0]->range.hi + 1));
    Node *done = run_chunks_ahead(&c, count);
    // Fewer trips than a team's chunk are left. They still load ahead of each other, a few at a time.
    if (c.team > 1) {
        c.team = 1;
        Iteration **few = load_chunk(&c, open_chunks(&c, done, count, 1, &done));
        for (int k = 0; k < c.trips; k++) thread_run_region(t, few[k], block->body);
        node_close(t->nest);
    }
    thread_run_region(t, iteration_at(&c, thread_open_for(t, (Counting){done, count, NULL, 1, 1}), 0, NULL),
                      block->body);
    node_close(t->nest);
    return true;
}

static bool is_own_store(const Kernel *kernel, const Chunking *c, const Instr *store) {
    bool known = store->op == OP_STORE && store->parent == c->block->body;
    for (int k = 0; known && k < store->count - 1; k++)
        known = is_known(kernel, store->parent, c->early, store->args[k]);
    return known && moves_by_trip(store, c->block);
}

// A team's threads must not see each other's stores, and must all take the same way through the one loop.
int teams_size(const Thread *t) {
    const Kernel *kernel = t->kernel;
    const Instr *root = kernel->root, *loop = NULL;
    Chunking c;
    if (kernel->result_count || kernel->events.count || root->args[0]->range.hi > MOST_TEAMS) return 1;
    EACH_COMPILED (instr, kernel) {
        if (instr->op == OP_EXIT || instr->op == OP_SCOPE ||
            (instr->loop && (loop || instr->op != OP_BLOCK || instr->parent != root->body)))
            return 1;
        if (instr->loop) loop = instr;
    }
    if (!loop || ir_within(loop->args[0], root) || !plan_chunks(t, loop, 1, &c)) return 1;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->var->type == TYPE_BUFFER && use->written &&
            (use->role != ROLE_STORE || use->sites.count != 1 ||
             !is_own_store(kernel, &c, use->sites.items[0])))
            return 1;
    }
    EACH_INSTR (instr, loop->body)
        if (ir_is_access(instr) && affine_steps_by_one(instr->args[1], loop->loop->iv[0])) return TEAM_ALONG;
    return TEAM_DOWN;
}
