// Values are made when a statement first asks for them, one whole expression after another. Where several
// share their loads, all of those then wait in registers. List scheduling finishes with each load instead:
//
//     a = load; s = a * a; b = load; s += b * b           a = load; s = a * a; c = load; t = a * c
//     c = load; t = a * c; d = load; t += b * d    ->     b = load; s += b * b; d = load; t += b * d
//
// It takes next whatever leaves the fewest vectors live. An order that fits the registers is left alone.
// gcc's own scheduler then interleaves chains, which helps. In a long run it starts so many that most of them
// spill, so fences keep it to a stretch at a time.
#include "lang/loop/vector/pressure.h"

#include "lang/base/integer.h"

enum { LONGEST_RUN = 2000, LONGEST_UNFENCED = 160, BETWEEN_FENCES = 64, MANY_ACCUMULATORS = 8 };

typedef VECTOR(Node *) NodeList;

typedef struct {
    Arena *arena;
    int *users;    // by id: those that are still to come
    bool *waiting; // by id: it is in the run, and has no place yet
    const Body *body;
    NodeList placed;
    int live, most;
} Ordering;

// A load or an address, which is placed with its first user.
static bool is_leaf(const Ordering *o, const bool *leaves, const Node *node) {
    bool leaf = node->shared;
    for (int k = 0; leaf && k < node->count; k++) {
        const Node *operand = node->args[k];
        leaf = !(operand->vector && operand->parent == o->body) &&
               (!o->waiting[operand->id] || leaves[operand->id]);
    }
    return leaf;
}

static bool takes_register(const Ordering *o, const Node *node) {
    return node->vector && node->parent == o->body && node->kind != NODE_VARIABLE;
}

static void place(Ordering *o, Node *node) {
    for (int k = 0; k < node->count; k++)
        if (o->waiting[node->args[k]->id]) place(o, node->args[k]);
    for (int k = 0; k < node->count; k++)
        o->live -= !--o->users[node->args[k]->id] && takes_register(o, node->args[k]);
    o->live += takes_register(o, node), o->most = (int)greater(o->most, o->live);
    o->waiting[node->id] = false;
    VECTOR_PUSH(o->arena, o->placed, node);
}

// How many more vectors are live after it; INT32_MAX while an operand is not ready.
static int growth(const Ordering *o, const bool *leaves, const Node *node) {
    int more = takes_register(o, node);
    for (int k = 0; k < node->count; k++) {
        const Node *operand = node->args[k];
        int here = 0, first = k;
        if (o->waiting[operand->id] && !leaves[operand->id]) return INT32_MAX;
        for (int n = node->count - 1; n >= 0; n--)
            if (node->args[n] == operand) here++, first = n;
        if (first == k && takes_register(o, operand))
            more += o->waiting[operand->id] - (o->users[operand->id] == here);
    }
    return more;
}

// What is not shared has effects, or sees them, and keeps its order.
static Node *best_next(const Ordering *o, const bool *leaves, NodeList run) {
    Node *best = NULL;
    int least = INT32_MAX;
    bool blocked = false;
    for (int k = 0; k < run.count; k++) {
        Node *node = run.items[k];
        if (!o->waiting[node->id] || leaves[node->id] || (blocked && !node->shared)) continue;
        int more = growth(o, leaves, node);
        if (more < least) least = more, best = node;
        blocked |= !node->shared;
    }
    return best;
}

static void start(Ordering *o, NodeList run) {
    o->placed = (NodeList){0}, o->live = o->most = 0;
    for (int k = 0; k < run.count; k++) o->waiting[run.items[k]->id] = true;
}

static NodeList reorder(Ordering *o, bool *leaves, NodeList run) {
    start(o, run);
    for (int k = 0; k < run.count; k++) place(o, run.items[k]);
    int before = o->most;
    if (before <= REGISTERS || run.count > LONGEST_RUN) return run;
    start(o, run);
    for (int k = 0; k < run.count; k++) {
        const Node *node = run.items[k];
        leaves[node->id] = is_leaf(o, leaves, node);
        for (int n = 0; n < node->count; n++) o->users[node->args[n]->id]++;
    }
    for (Node *node; (node = best_next(o, leaves, run));) place(o, node);
    for (int k = 0; k < run.count; k++)
        if (o->waiting[run.items[k]->id]) place(o, run.items[k]);
    return o->most < before ? o->placed : run;
}

static int count_accumulators(NodeList run) {
    const Node *seen[MANY_ACCUMULATORS];
    int count = 0;
    for (int k = 0; k < run.count && count < MANY_ACCUMULATORS; k++) {
        const Node *node = run.items[k];
        bool fresh = node->kind == NODE_SET && node->args[0]->vector && node->args[0]->parent != node->parent;
        for (int n = 0; fresh && n < count; n++) fresh = seen[n] != node->args[0];
        if (fresh) seen[count++] = node->args[0];
    }
    return count;
}

// gcc would load such a vector again for each use.
static void pin_loads(const Ordering *o, NodeList run) {
    for (int k = 0; k < run.count; k++) {
        Node *node = run.items[k];
        node->pinned = node->kind == NODE_VECTOR && node->vector_op == VECTOR_LOAD && o->users[node->id] > 2;
    }
}

static NodeList fence(const Ordering *o, NodeList run, bool crowded) {
    NodeList fenced = {0};
    int vectors = 0, stretch = crowded ? REGISTERS : BETWEEN_FENCES;
    for (int k = 0; k < run.count; k++) {
        VECTOR_PUSH(o->arena, fenced, run.items[k]);
        if (run.items[k]->kind != NODE_VECTOR || ++vectors % stretch) continue;
        Node *node = ARENA_NEW(o->arena, Node);
        node->kind = NODE_FENCE;
        VECTOR_PUSH(o->arena, fenced, node);
    }
    return crowded || vectors > LONGEST_UNFENCED ? fenced : run;
}

static bool ends_run(const Node *node) {
    return node->body || node->kind == NODE_EXIT || node->kind == NODE_POLL;
}

static void relieve(Ordering *o, bool *leaves, Body *body) {
    for (Node **link = &body->first; *link; link = &(*link)->next) {
        NodeList run = {0};
        Node *end = *link;
        for (; end && !ends_run(end); end = end->next) VECTOR_PUSH(o->arena, run, end);
        o->body = body;
        // Many accumulators are chains enough, and leave few registers for work that starts early.
        bool crowded = count_accumulators(run) == MANY_ACCUMULATORS;
        if (crowded) pin_loads(o, run);
        run = fence(o, reorder(o, leaves, run), crowded);
        for (int k = 0; k < run.count; k++) body->last = *link = run.items[k], link = &run.items[k]->next;
        if (!(*link = end)) return;
        body->last = end;
        for (int k = 0; k < end->count; k++) o->users[end->args[k]->id]--;
        if (end->body) relieve(o, leaves, end->body);
        if (end->other) relieve(o, leaves, end->other);
    }
}

void pressure_relieve(Nest *nest) {
    Ordering o = {.arena = nest->arena,
                  .users = nest_count_users(nest),
                  .waiting = ARENA_ARRAY(nest->arena, bool, nest->count)};
    relieve(&o, ARENA_ARRAY(nest->arena, bool, nest->count), nest->top);
}
