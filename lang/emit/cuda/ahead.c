// A thread that loads, computes and stores in turn waits for memory in each trip. Where it runs several
// trips, their loads come first:
//
//     for (y = 0; y < n; y++) {              next[0 .. 15] = a[x, 0 .. 15];
//         sum += a[x, y];                    for (start = 0; start + 16 <= n; start += 16) {
//         b[x, y] = sum;              ->         now = next;  next[0 .. 15] = a[x, start + 16 .. start + 31];
//     }                                          for (k = 0; k < 16; k++) b[x, start + k] = sum += now[k];
//                                            }
//
// The same is done for the rows of a block that one thread runs (rows.c).
//
// A scan has too few iterations to keep memory busy, and along rows its threads' cells lie far apart. So a
// *team* of threads runs each iteration. All of them compute every trip, but each loads and stores for only
// its own `slot` of the trips, and passes what it loaded to the others. This transposes a tile in the warp's
// registers.
#include "lang/emit/cuda/tile.h"

// Loaded values in registers, for each of `now` and `next`.
enum { MOST_HELD = 48, MOST_TRIPS = 16, FEWEST_TRIPS = 4, MOST_COST = 200 };
// Neighbours in a warp touch eight neighbouring cells: a team does along a row, and eight teams do down
// columns.
enum { TEAM_ALONG = 8, TEAM_DOWN = 4, MOST_TEAMS = 8191, MOST_PARTS = 4 };

static bool is_known(const Ahead *ahead, const Instr *value) {
    return value->parent != ahead->body || (value->op != OP_LOAD && ahead->early[number_of(value)]);
}

// Whether the index is different in each trip of the loop.
static bool follows_counter(const Instr *index, const Instr *loop) {
    if (index->op == OP_MUL)
        for (int k = 0; k < 2; k++)
            if (ir_is_int(index->args[k], -1)) return follows_counter(index->args[!k], loop);
    if (index->op != OP_ADD && index->op != OP_SUB) return index == loop->loop->iv[0];
    for (int k = 0; k < 2; k++)
        if (!ir_within(index->args[k], loop)) return follows_counter(index->args[!k], loop);
    return false;
}

static bool same_cell(const Instr *a, const Instr *b) {
    bool same = ir_index_count(a) == ir_index_count(b);
    for (int d = 1; same && d <= ir_index_count(a); d++) same = a->args[d] == b->args[d];
    return same;
}

// Whether no trip changes the cell before the load reads it. The kernel's own iterations touch different
// cells.
static bool is_undisturbed(const Kernel *kernel, const Ahead *ahead, const Instr *load) {
    const Use *use = use_of(kernel, load->from);
    const Instr *owner = ahead->body->owner;
    if (use->role != ROLE_STORE) return use->role == ROLE_READ;
    bool own = owner == kernel->root;
    for (int d = 1; d <= ir_index_count(load); d++) own |= follows_counter(load->args[d], owner);
    EACH_NESTED (store, ahead->body)
        if (store->var == load->from && (number_of(store) < number_of(load) ||
                                         (owner != kernel->root && !(own && same_cell(store, load)))))
            return false;
    return true;
}

bool ahead_find(const Kernel *kernel, const Region *body, Ahead *ahead) {
    *ahead = (Ahead){.body = body};
    EACH_NESTED (instr, body)
        if (instr->op == OP_DEFER || number_of(instr) >= MAX_VALUES) return false;
    EACH_INSTR (instr, body) {
        bool early = instr->op == OP_LOAD ? is_undisturbed(kernel, ahead, instr) : ir_is(instr, IS_PURE);
        for (int k = 0; early && k < instr->count; k++) early = is_known(ahead, instr->args[k]);
        ahead->early[number_of(instr)] = early;
        ahead->loads += early && instr->op == OP_LOAD;
    }
    return true;
}

static bool is_early_load(const Ahead *ahead, const Instr *instr) {
    return instr->op == OP_LOAD && ahead->early[number_of(instr)];
}

void emit_ahead_arrays(Emitter *e, const Ahead *ahead, const char *name, int trips) {
    EACH_INSTR (load, ahead->body)
        if (is_early_load(ahead, load))
            emit_line(e, "%s %s%d[%d];", value_type(e, load), name, number_of(load), trips);
}

void emit_ahead_loads(Emitter *e, const Ahead *ahead, const char *name, const char *trip, EmitOne *emit) {
    EACH_INSTR (instr, ahead->body) {
        if (ahead->early[number_of(instr)]) emit(e, instr);
        if (is_early_load(ahead, instr))
            emit_line(e, "%s%d[%s] = %s;", name, number_of(instr), trip, operand(instr).text);
    }
}

bool emit_ahead_value(Emitter *e, const Ahead *ahead, const Instr *instr, const char *trip) {
    if (!is_early_load(ahead, instr)) return false;
    emit_line(e, "%s %s = now%d[%s];", value_type(e, instr), operand(instr).text, number_of(instr), trip);
    return true;
}

// A block of more than one dimension has threads enough to hide the waits.
static int trips_for(const Kernel *kernel, const Instr *block, Ahead *ahead) {
    int cost = 0;
    if (kernel->root->loop->rank > 1 || block->loop->rank > 1 || is_wide(block->loop->iv[0])) return 0;
    EACH_NESTED (instr, block->body) {
        if (instr->loop || instr->op == OP_SCOPE || instr->op == OP_EXIT) return 0;
        cost += op_info[instr->op].cost;
    }
    if (cost > MOST_COST || !ahead_find(kernel, block->body, ahead) || !ahead->loads) return 0;
    int trips = MOST_TRIPS;
    while (trips * ahead->loads > MOST_HELD) trips /= 2;
    return trips >= FEWEST_TRIPS ? trips : 0;
}

static bool is_own_store(const Ahead *ahead, const Instr *store) {
    bool known = store->op == OP_STORE && store->parent == ahead->body, own = false;
    for (int k = 0; known && k < store->count - 1; k++) {
        known = is_known(ahead, store->args[k]);
        own |= k && follows_counter(store->args[k], ahead->body->owner);
    }
    return known && own;
}

// A team's threads must not see each other's stores, and must all take the same way through the one loop.
int ahead_team(const Kernel *kernel) {
    const Instr *root = kernel->root, *loop = NULL;
    Ahead ahead;
    if (kernel->result_count || kernel->events.count || root->args[0]->range.hi > MOST_TEAMS) return 1;
    EACH_COMPILED (instr, kernel) {
        if (instr->op == OP_EXIT || instr->op == OP_SCOPE ||
            (instr->loop && (loop || instr->op != OP_BLOCK || instr->parent != root->body)))
            return 1;
        if (number_of(instr) >= MAX_VALUES) return 1;
        if (instr->loop) loop = instr;
    }
    if (!loop || ir_within(loop->args[0], root) || !trips_for(kernel, loop, &ahead)) return 1;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->var->type == TYPE_BUFFER && use->written &&
            (use->role != ROLE_STORE || use->sites.count != 1 || !is_own_store(&ahead, use->sites.items[0])))
            return 1;
    }
    EACH_INSTR (instr, loop->body)
        if ((instr->op == OP_LOAD || instr->op == OP_STORE) && follows_counter(instr->args[1], loop))
            return TEAM_ALONG;
    return TEAM_DOWN;
}

// Marks what the store depends on, through variables too.
static void trace_store(const Kernel *kernel, const Instr *store, bool *needed) {
    needed[number_of(store)] = true;
    for (int found = 0, before = -1; found > before;) {
        before = found, found = 0;
        EACH_COMPILED (instr, kernel) {
            if (!needed[number_of(instr)]) continue;
            if (instr->parent != kernel->root->body) needed[number_of(instr->parent->owner)] = true;
            for (int k = 0; k < instr->count; k++)
                if (instr->args[k]->parent && ir_within(instr->args[k], kernel->root))
                    needed[number_of(instr->args[k])] = true;
            const InstrList *sites = instr->op == OP_GET ? &use_of(kernel, instr->from)->sites : NULL;
            for (int k = 0; sites && k < sites->count; k++)
                needed[number_of(sites->items[k])] |= sites->items[k]->op != OP_GET;
        }
        EACH_COMPILED (instr, kernel) found += needed[number_of(instr)];
    }
}

// A warp's speed is that of its instructions one after another. So each store that has loads to itself, as a
// picture's planes do, gets teams of its own.
int ahead_parts(const Kernel *kernel) {
    bool taken[MAX_VALUES] = {0};
    int parts = 0;
    EACH_COMPILED (store, kernel) {
        if (store->op != OP_STORE) continue;
        bool needed[MAX_VALUES] = {0};
        int loads = 0;
        trace_store(kernel, store, needed);
        EACH_COMPILED (load, kernel) {
            if (load->op != OP_LOAD || !needed[number_of(load)]) continue;
            if (taken[number_of(load)] || (load->parent == store->parent && ++loads * MOST_TRIPS > MOST_HELD))
                return 1;
            taken[number_of(load)] = true;
        }
        if (++parts > MOST_PARTS) return 1;
    }
    return parts ? parts : 1;
}

// Teams past the end repeat the last iteration.
static void emit_team_position(Emitter *e, int parts) {
    int team = ahead_team(e->kernel), teams = GRID_WARP / team;
    if (team == TEAM_ALONG)
        emit_line(e, "const int member = VP_LANE / %d, slot = VP_LANE %% %d;", team, team);
    else
        emit_line(e, "const int member = VP_LANE %% %d, slot = VP_LANE / %d;", teams, teams);
    emit_line(e, "const int first = (int)args.grid.first + group / %d * %d + member;", parts, teams);
    emit_line(e, "const int %s = first < args.grid.end ? first : (int)args.grid.end - 1;",
              operand(e->kernel->root->loop->iv[0]).text);
}

void emit_teams(Emitter *e, int parts) {
    const Region *body = e->kernel->root->body;
    int part = 0;
    emit_team_position(e, parts);
    if (parts == 1) emit_region(e, body);
    EACH_COMPILED (store, e->kernel) {
        if (store->op != OP_STORE || parts == 1) continue;
        emit_line(e, "if (group %% %d == %d) {", parts, part++);
        e->only_store = store;
        emit_region(e, body);
        e->only_store = NULL;
        emit_line(e, "}");
    }
}

typedef struct {
    Ahead ahead;
    const Instr *counter;
    int trips, team; // each thread holds the loads of `trips`
} Chunking;

static void start_trips(Emitter *e, int count) {
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int trip = 0; trip < %d; trip++) {", count);
}

static void start_own_trips(Emitter *e, const Chunking *c, const char *first) {
    start_trips(e, c->trips);
    emit_line(e, "const int %s = %s + trip * %d%s;", operand(c->counter).text, first, c->team,
              c->team > 1 ? " + slot" : "");
}

static void emit_next_loads(Emitter *e, const Chunking *c, const char *first) {
    start_own_trips(e, c, first);
    emit_ahead_loads(e, &c->ahead, "next", "trip", emit_instr);
    emit_line(e, "}");
}

typedef enum { SHARE_NONE, SHARE_SERIAL, SHARE_KEPT } Share;

static void need_args(const Instr *instr, const Region *body, uint8_t *shares) {
    for (const Instr *at = instr; at != instr->next; at = ir_next_nested(at, body))
        for (int k = 0; k < at->count; k++)
            if (at->args[k]->parent == body) shares[number_of(at->args[k])] = SHARE_SERIAL;
}

// Every thread computes what one trip passes to the next. What only leads to a store is left to the thread
// that stores, which keeps the serial values that it needs for that.
static void find_shares(const Ahead *ahead, uint8_t *shares) {
    const Region *body = ahead->body;
    for (const Instr *instr = body->last; instr; instr = instr->prev) {
        if (!ir_is(instr, IS_PURE) && instr->op != OP_LOAD && instr->op != OP_STORE)
            shares[number_of(instr)] = SHARE_SERIAL;
        if (shares[number_of(instr)] && !is_early_load(ahead, instr)) need_args(instr, body, shares);
    }
    EACH_INSTR (instr, body)
        for (int k = 0; !shares[number_of(instr)] && k < instr->count; k++) {
            const Instr *value = instr->args[k];
            if (value->parent == body && shares[number_of(value)] && !ahead->early[number_of(value)])
                shares[number_of(value)] = SHARE_KEPT;
        }
}

static void emit_team_trips(Emitter *e, const Chunking *c) {
    const Region *body = c->ahead.body;
    uint8_t shares[MAX_VALUES] = {0};
    bool needed[MAX_VALUES] = {0};
    find_shares(&c->ahead, shares);
    // The compiler drops all that another part's store would need, except shuffles.
    if (e->only_store) trace_store(e->kernel, e->only_store, needed);
    start_trips(e, c->trips);
    EACH_INSTR (instr, body)
        if (shares[number_of(instr)] == SHARE_KEPT)
            emit_line(e, "%s own%d = 0;", value_type(e, instr), number_of(instr));
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int turn = 0; turn < %d; turn++) {", c->team);
    emit_line(e, "const int %s = start + trip * %d + turn;", operand(c->counter).text, c->team);
    Snippet lane = c->team == TEAM_ALONG ? snippet("member * %d + turn", c->team)
                                         : snippet("member + turn * %d", GRID_WARP / c->team);
    EACH_INSTR (instr, body) {
        int number = number_of(instr);
        if (shares[number] && instr->op == OP_LOAD && e->only_store && !needed[number])
            emit_line(e, "%s t%d = 0;", value_type(e, instr), number);
        else if (shares[number] && is_early_load(&c->ahead, instr))
            emit_line(e, "%s t%d = VP_FROM(now%d[trip], %s);", value_type(e, instr), number, number,
                      lane.text);
        else if (shares[number])
            emit_instr(e, instr);
        if (shares[number] == SHARE_KEPT) emit_line(e, "if (turn == slot) own%d = t%d;", number, number);
    }
    emit_line(e, "}");
    emit_line(e, "const int %s = start + trip * %d + slot;", operand(c->counter).text, c->team);
    EACH_INSTR (instr, body) {
        int number = number_of(instr);
        if (shares[number] == SHARE_KEPT)
            emit_line(e, "%s t%d = own%d;", value_type(e, instr), number, number);
        else if ((!shares[number] || c->ahead.early[number]) &&
                 !emit_ahead_value(e, &c->ahead, instr, "trip"))
            emit_instr(e, instr);
    }
    emit_line(e, "}");
}

static void emit_own_trips(Emitter *e, const Chunking *c) {
    start_own_trips(e, c, "start");
    EACH_INSTR (instr, c->ahead.body)
        if (!emit_ahead_value(e, &c->ahead, instr, "trip")) emit_instr(e, instr);
    emit_line(e, "}");
}

// Fewer trips than a chunk are left. They still load ahead of each other, a few at a time.
static void emit_rest(Emitter *e, const Chunking *c, const Instr *block) {
    Chunking few = *c;
    Snippet count = operand(block->args[0]), counter = operand(c->counter);
    few.team = 1, few.trips = c->team > 1 ? c->trips : 0;
    if (few.trips) {
        emit_line(e, "#pragma unroll 1");
        emit_line(e, "for (; start + %dLL <= %s; start += %d) {", few.trips, count.text, few.trips);
        emit_ahead_arrays(e, &c->ahead, "now", few.trips);
        start_own_trips(e, &few, "start");
        emit_ahead_loads(e, &c->ahead, "now", "trip", emit_instr);
        emit_line(e, "}");
        emit_own_trips(e, &few);
        emit_line(e, "}");
    }
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (int %s = start; %s < %s; %s++) {", counter.text, counter.text, count.text,
              counter.text);
    emit_region(e, block->body);
    emit_line(e, "}");
}

bool emit_loop_ahead(Emitter *e, const Instr *block) {
    Chunking c = {.counter = block->loop->iv[0]};
    if (!(c.trips = trips_for(e->kernel, block, &c.ahead))) return false;
    c.team = ahead_team(e->kernel);
    if (e->only_store) c.trips = MOST_TRIPS;
    if (c.team == TEAM_ALONG) c.trips /= 2;
    int length = c.trips * c.team;
    Snippet count = operand(block->args[0]);
    emit_line(e, "{");
    emit_ahead_arrays(e, &c.ahead, "next", c.trips);
    emit_line(e, "int start = 0;");
    emit_line(e, "if (%s >= %d) {", count.text, length);
    emit_next_loads(e, &c, "0");
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (; %s - start >= %d; start += %d) {", count.text, length, length);
    emit_ahead_arrays(e, &c.ahead, "now", c.trips);
    start_trips(e, c.trips);
    EACH_INSTR (load, block->body)
        if (is_early_load(&c.ahead, load))
            emit_line(e, "now%d[trip] = next%d[trip];", number_of(load), number_of(load));
    emit_line(e, "}");
    emit_line(e, "if (%s - start >= %d) {", count.text, 2 * length);
    emit_next_loads(e, &c, snippet("start + %d", length).text);
    emit_line(e, "}");
    (c.team > 1 ? emit_team_trips : emit_own_trips)(e, &c);
    emit_line(e, "}");
    emit_line(e, "}");
    emit_rest(e, &c, block);
    emit_line(e, "}");
    return true;
}
