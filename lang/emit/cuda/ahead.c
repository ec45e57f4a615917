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
#include "lang/emit/cuda/tile.h"

#include "lang/emit/sums/sums.h"

// Loaded values in registers, for each of `now` and `next`.
enum { MOST_HELD = 48, MOST_TRIPS = 16, FEWEST_TRIPS = 4, MOST_COST = 200 };

static bool is_known(const Ahead *ahead, const Instr *value) {
    return value->parent != ahead->body || (value->op != OP_LOAD && ahead->early[number_of(value)]);
}

// Whether the index is different in each trip of the loop.
static bool follows_counter(const Instr *index, const Instr *loop) {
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

static void start_trips(Emitter *e, const Instr *iv, int trips, const char *first) {
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int trip = 0; trip < %d; trip++) {", trips);
    emit_line(e, "const int %s = %s + trip;", operand(iv).text, first);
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

bool emit_loop_ahead(Emitter *e, const Instr *block) {
    Ahead ahead;
    int trips = trips_for(e->kernel, block, &ahead);
    if (!trips) return false;
    const Instr *iv = block->loop->iv[0];
    Snippet count = operand(block->args[0]), counter = operand(iv);
    emit_line(e, "{");
    emit_ahead_arrays(e, &ahead, "next", trips);
    emit_line(e, "int start = 0;");
    emit_line(e, "if (%s >= %d) {", count.text, trips);
    start_trips(e, iv, trips, "0");
    emit_ahead_loads(e, &ahead, "next", "trip", emit_instr);
    emit_line(e, "}");
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (; %s - start >= %d; start += %d) {", count.text, trips, trips);
    emit_ahead_arrays(e, &ahead, "now", trips);
    emit_line(e, "#pragma unroll");
    emit_line(e, "for (int trip = 0; trip < %d; trip++) {", trips);
    EACH_INSTR (load, block->body)
        if (is_early_load(&ahead, load))
            emit_line(e, "now%d[trip] = next%d[trip];", number_of(load), number_of(load));
    emit_line(e, "}");
    emit_line(e, "if (%s - start >= %d) {", count.text, 2 * trips);
    start_trips(e, iv, trips, snippet("start + %d", trips).text);
    emit_ahead_loads(e, &ahead, "next", "trip", emit_instr);
    emit_line(e, "}");
    emit_line(e, "}");
    start_trips(e, iv, trips, "start");
    EACH_INSTR (instr, block->body)
        if (!emit_ahead_value(e, &ahead, instr, "trip")) emit_instr(e, instr);
    emit_line(e, "}");
    emit_line(e, "}");
    emit_line(e, "}");
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (int %s = start; %s < %s; %s++) {", counter.text, counter.text, count.text,
              counter.text);
    emit_region(e, block->body);
    emit_line(e, "}");
    emit_line(e, "}");
    return true;
}
