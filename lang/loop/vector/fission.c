// A long trip whose operations wait for each other leaves a processor idle, since it cannot see far enough
// ahead to start the next. So such a loop is cut into short ones, which each go through a few trips:
//
//     for x: a = sin(f(x)); b[x] = gather(a)        for 16 x: kept[x] = sin(f(x))
//                                                   for 16 x: b[x] = gather(kept[x])
//
// Cuts go where few vectors are in use. Scalars are worked out again, and a variable that has not been
// set yet is declared again.
#include "lang/loop/vector/fission.h"

#include "lang/loop/vector/lanes.h"

#include <limits.h>
#include <math.h>

// Costs are in the model's instructions, and latencies in cycles.
enum {
    COST_OF_KEEPING = 3,
    SUBLOOP_COST = 100,
    HIDDEN_LATENCY = 60,
    MOST_KEPT = 24,
    MOST_ROOMS = 96,
    MOST_NODES = 4096
};

typedef struct {
    Nest *nest;
    const CountedLoop *loop;
    int known;            // nodes that have entries below
    VECTOR(Node *) nodes; // of the trip, without what is nested in them
    Node *originals;      // by place: as they were before they moved
    int *place, *last;    // by id: among those, or -1; and that of the last one that needs it
    int *blank;    // by id: the last place before which a variable holds just what it was declared with
    double *ready; // by id: cycles from the start of the trip
    double *cost;  // by place: of all before it
    double latency;
    Node **now, **room; // by id: what stands for it in this subloop, and where it is kept
    Node *offset;
} Fission;

static double latency_of(const Node *node) {
    if (node->kind != NODE_VECTOR) return 0;
    int cost = vector_info[node->vector_op].cost;
    return cost > 4 ? 1.5 * cost : node->lane == LANE_F32 || node->vector_op == VECTOR_MUL ? 4 : cost;
}

static bool in_trip(const Fission *f, const Node *node) {
    return node->id < f->known && f->place[node->id] >= 0;
}

// Notes a node that is at `place`, or inside what is there. False when it cannot be in a subloop.
static bool note_node(Fission *f, const Node *node, int place) {
    bool fits = node->kind != NODE_LOOP && !(node->kind == NODE_CALL && node->imm.i) &&
                !(node->kind == NODE_SET && node->args[0]->parent->depth < f->nest->body->depth);
    for (int k = 0; k < node->count; k++) {
        const Node *used = node->args[k];
        f->last[used->id] = place;
        f->ready[node->id] = fmax(f->ready[node->id], f->ready[used->id]);
    }
    f->ready[node->id] += node->parent->weight * latency_of(node);
    if (node->kind == NODE_SET) {
        const Node *variable = node->args[0];
        f->ready[variable->id] = f->ready[node->id];
        if (variable->next == node && !in_trip(f, node->args[1]))
            f->blank[variable->id] = INT_MAX;
        else if (f->blank[variable->id] > place)
            f->blank[variable->id] = place;
    }
    f->latency = fmax(f->latency, f->ready[node->id]);
    f->cost[place + 1] += node->parent->weight * node_cost(node);
    EACH_NODE(inner, node->body) fits &= note_node(f, inner, place);
    EACH_NODE(inner, node->other) fits &= note_node(f, inner, place);
    return fits;
}

static bool is_repeatable(const Fission *f, const Node *node) {
    if (!in_trip(f, node)) return true;
    bool pure = node->kind == NODE_SCALAR || node->kind == NODE_BITS;
    for (int k = 0; pure && k < node->count; k++) pure = is_repeatable(f, node->args[k]);
    return pure;
}

// For each place, what a cut before it would have to keep.
static int *count_kept(const Fission *f) {
    int *kept = ARENA_ARRAY(f->nest->arena, int, f->nodes.count + 2);
    for (int k = 0; k < f->nodes.count; k++) {
        const Node *node = f->nodes.items[k];
        int weight = node->vector ? 1 : is_repeatable(f, node) ? 0 : MOST_KEPT + 1;
        int from = f->blank[node->id] > k ? f->blank[node->id] : k;
        if (f->last[node->id] > from) kept[from + 1] += weight, kept[f->last[node->id] + 1] -= weight;
    }
    for (int k = 0; k < f->nodes.count; k++) kept[k + 1] += kept[k];
    return kept;
}

// By dynamic programming: a subloop's excess over SUBLOOP_COST counts against it, and so does what a cut
// keeps. The result has, for the start of each subloop, that of the next.
static int *choose_cuts(const Fission *f) {
    int count = f->nodes.count, *kept = count_kept(f), *next = ARENA_ARRAY(f->nest->arena, int, count + 1);
    double *least = ARENA_ARRAY(f->nest->arena, double, count + 1);
    double enough = fmin(SUBLOOP_COST, f->cost[count] / 2);
    for (int from = count - 1; from >= 0; from--) {
        least[from] = INFINITY;
        for (int to = count; to > from; to--) {
            if (kept[to] > MOST_KEPT) continue;
            double excess = fmax(f->cost[to] - f->cost[from] - enough, 0);
            double total = least[to] + excess * excess / (excess + enough) +
                           (to < count) * COST_OF_KEEPING * (kept[to] + 1);
            if (total < least[from]) least[from] = total, next[from] = to;
        }
    }
    return next;
}

static Node *kept_at(const Fission *f, const Node *node) {
    return node_scalar(f->nest, OP_ADD, f->room[node->id], f->offset, NULL);
}

static Node *fetch(Fission *f, Node *node, int start) {
    if (node->id < f->known && f->now[node->id]) return f->now[node->id];
    if (!in_trip(f, node) || f->place[node->id] >= start) return node;
    Node model = f->originals[f->place[node->id]];
    if (f->blank[node->id] >= start) {
        Node *first_value = f->originals[f->place[node->id] + 1].args[1];
        return f->now[node->id] = node_variable(f->nest, fetch(f, first_value, start));
    }
    model.next = NULL;
    if (node->vector)
        model = vector_model(VECTOR_LOAD, LANE_U32, 0, (Node *[]){kept_at(f, node)});
    else
        for (int k = 0; k < node->count; k++) model.args[k] = fetch(f, model.args[k], start);
    Node *copy = node_append(f->nest, model);
    return f->now[node->id] = node->kind == NODE_VARIABLE ? node_variable(f->nest, copy) : copy;
}

static void rewire(Fission *f, Node *node, int start) {
    for (int k = 0; k < node->count; k++) node->args[k] = fetch(f, node->args[k], start);
    EACH_NODE(inner, node->body) rewire(f, inner, start);
    EACH_NODE(inner, node->other) rewire(f, inner, start);
}

static void keep(const Fission *f, const Node *node, Node *value) {
    node_append(f->nest, vector_model(VECTOR_STORE, LANE_U32, 0, (Node *[]){kept_at(f, node), value}));
}

static void build_subloop(Fission *f, int start, int end) {
    Nest *nest = f->nest;
    for (int k = 0; k < start; k++) f->now[f->nodes.items[k]->id] = NULL;
    Node *column = f->now[f->loop->counter->id] = node_open_counted(nest, *f->loop).counter;
    nest->body->weight = 1;
    Node *done = node_scalar(nest, OP_SUB, column, f->loop->from, NULL);
    f->offset = node_scalar(nest, OP_MUL, done, node_int(nest, nest->narrowest), NULL);
    for (int k = start; k < end; k++) {
        Node *node = f->nodes.items[k];
        rewire(f, node, start);
        node_move(nest, node);
        if (node->vector && node->kind != NODE_VARIABLE && f->last[node->id] >= end) keep(f, node, node);
    }
    for (int k = 0; k < end; k++) {
        Node *node = f->nodes.items[k], *variable = k < start ? f->now[node->id] : node;
        if (node->kind == NODE_VARIABLE && variable && f->last[node->id] >= end && f->blank[node->id] < end)
            keep(f, node, variable);
    }
    node_close(nest);
}

static bool is_worth_cutting(Fission *f) {
    Arena *arena = f->nest->arena;
    for (Node *node = f->loop->head->next; node; node = node->next) VECTOR_PUSH(arena, f->nodes, node);
    f->cost = ARENA_ARRAY(arena, double, f->nodes.count + 1);
    f->originals = ARENA_ARRAY(arena, Node, f->nodes.count);
    for (int k = 0; k < f->known; k++) f->place[k] = -1;
    for (int k = 0; k < f->nodes.count; k++) {
        f->place[f->nodes.items[k]->id] = k, f->cost[k + 1] = f->cost[k];
        f->originals[k] = *f->nodes.items[k];
        if (!note_node(f, f->nodes.items[k], k)) return false;
    }
    // About three instructions could run in each cycle.
    return f->nodes.count <= MOST_NODES && f->latency > HIDDEN_LATENCY &&
           3 * f->latency > f->cost[f->nodes.count];
}

int fission_close(Nest *nest, const CountedLoop *loop) {
    Arena *arena = nest->arena;
    Fission f = {.nest = nest, .loop = loop, .known = nest->count};
    f.place = ARENA_ARRAY(arena, int, f.known), f.last = ARENA_ARRAY(arena, int, f.known);
    f.now = ARENA_ARRAY(arena, Node *, f.known), f.room = ARENA_ARRAY(arena, Node *, f.known);
    f.blank = ARENA_ARRAY(arena, int, f.known), f.ready = ARENA_ARRAY(arena, double, f.known);
    const int *next = is_worth_cutting(&f) ? choose_cuts(&f) : NULL;
    if (!next) return node_close(nest), 1;
    node_abandon(nest);
    int subloops = 0, rooms = 0;
    for (int start = 0; start < f.nodes.count; start = next[start], subloops++) {
        for (int k = start; k < next[start]; k++) {
            const Node *node = f.nodes.items[k];
            if (!node->vector || f.last[node->id] < next[start]) continue;
            f.room[node->id] = node_append(
                nest,
                (Node){.kind = NODE_CALL, .type = TYPE_INT, .text = "tile", .imm.i = TRIPS_IN_A_SUBLOOP});
            rooms++;
        }
        build_subloop(&f, start, next[start]);
    }
    return rooms > MOST_ROOMS ? 0 : subloops;
}
