// For libtcc, a vector is a strip of memory. Each copy is a call, and strips should stay in a near cache.
// So values are read where they are, and share strips by a linear scan:
//
//     t1 = load a;  t2 = get sum;  t3 = mul t1 t1;  t4 = add t2 t3;  set sum t4
//
// is `0 = mul a a;  sum = add sum 0`. The fewer strips there are, the longer each can be.
#include "lang/loop/vector/strips.h"

#include "lang/base/integer.h"

// Long strips in the second cache beat short ones in the first, as they take fewer calls.
enum { CACHE_BYTES = 96 << 10, STACK_BYTES = 512 << 10, SHORTEST = 256, LONGEST = 2048 };

// The most positions that are searched for what would change a value.
enum { FURTHEST = 1024 };

typedef struct {
    Nest *nest;
    Node **at;       // by position
    int *last;       // by id: the position after which a value is not needed
    int *ends;       // by the id of a LOOP
    int *read_until; // by the id of a VARIABLE: the last use of the GETs so far that share its strip
    int position, rooms;
    int64_t room_vectors;
    VECTOR(int) busy_until; // by strip
} Scan;

enum { PLUS, MINUS, FROM, TIMES };

static bool is_arithmetic(const Node *node) {
    return node->kind == NODE_VECTOR &&
           (node->vector_op == VECTOR_ADD || node->vector_op == VECTOR_SUB ||
            node->vector_op == VECTOR_MUL) &&
           (node->lane == LANE_U16 || node->lane == LANE_U32 || node->lane == LANE_F32);
}

static bool is_distance(const Node *first, const Node *second) {
    return second->kind == NODE_VECTOR && second->vector_op == VECTOR_ABS && first->vector_op == VECTOR_SUB &&
           first->lane != LANE_F32 && lane_bytes(first->lane) == lane_bytes(second->lane);
}

// Makes `second` do the work of both, if there is an operation for that.
static bool join(const Node *first, Node *second) {
    static const VectorOp paired[3][4] = {
        {VECTOR_SUM_PLUS, VECTOR_SUM_MINUS, VECTOR_SUM_FROM, VECTOR_SUM_TIMES},
        {VECTOR_DIFFERENCE_PLUS, VECTOR_DIFFERENCE_MINUS, VECTOR_DIFFERENCE_FROM, VECTOR_DIFFERENCE_TIMES},
        {VECTOR_PRODUCT_PLUS, VECTOR_PRODUCT_MINUS, VECTOR_PRODUCT_FROM, VECTOR_PRODUCT_TIMES}};
    bool leads = second->count && second->args[0] == first;
    if (leads && is_distance(first, second)) {
        second->vector_op = VECTOR_DISTANCE, second->count = 2;
    } else if (is_arithmetic(second) && second->lane == first->lane && (leads || second->args[1] == first)) {
        int inner = first->vector_op == VECTOR_ADD ? 0 : first->vector_op == VECTOR_SUB ? 1 : 2;
        int outer = second->vector_op == VECTOR_ADD   ? PLUS
                    : second->vector_op == VECTOR_MUL ? TIMES
                    : leads                           ? MINUS
                                                      : FROM;
        second->args[2] = second->args[leads];
        second->vector_op = paired[inner][outer], second->count = 3;
    } else {
        return false;
    }
    second->args[0] = first->args[0], second->args[1] = first->args[1];
    return true;
}

static void join_in(Body *body, const int *uses) {
    for (Node **link = body ? &body->first : NULL; link && *link;) {
        Node *first = *link, *second = first->next;
        join_in(first->body, uses);
        join_in(first->other, uses);
        // Loads, and their addresses, may come between.
        while (second && (second->kind == NODE_SCALAR || second->kind == NODE_GET ||
                          (second->kind == NODE_VECTOR && second->vector_op == VECTOR_LOAD)))
            second = second->next;
        if (second && is_arithmetic(first) && uses[first->id] == 1 && join(first, second))
            *link = first->next;
        else
            link = &first->next;
    }
}

// For libtcc, each operation is a pass over memory, so one that only feeds the next is joined to it:
//
//     t3 = mul t1 t2;  t5 = add t4 t3        becomes        t5 = product_plus t1 t2 t4
//
// Both results are still rounded.
static void join_pairs(Nest *nest) {
    join_in(nest->top, nest_count_users(nest));
}

static void number(Scan *s, const Body *body) {
    EACH_NODE(node, body) {
        s->at[++s->position] = node;
        number(s, node->body);
        number(s, node->other);
        s->ends[node->id] = s->position;
    }
}

// A value from outside a loop lasts to the end of it.
static void find_last_uses(Scan *s, const Body *body) {
    EACH_NODE(node, body) {
        s->position++;
        for (int k = 0; k < node->count; k++) {
            const Node *used = node->args[k];
            int until = s->position;
            for (const Body *at = body; used->vector && at != used->parent; at = at->outer)
                if (at->owner->kind == NODE_LOOP) until = s->ends[at->owner->id] + 1;
            s->last[used->id] = (int)greater(s->last[used->id], until);
        }
        find_last_uses(s, node->body);
        find_last_uses(s, node->other);
    }
}

static int free_strip(Scan *s, int until) {
    int strip = 0;
    while (strip < s->busy_until.count && s->busy_until.items[strip] > s->position) strip++;
    if (strip == s->busy_until.count) VECTOR_PUSH(s->nest->arena, s->busy_until, 0);
    s->busy_until.items[strip] = until;
    return strip;
}

static bool may_change(const Node *node, const Node *value) {
    if (node->kind == NODE_SET) return node->args[0] == value->args[0];
    if (value->kind == NODE_GET) return false;
    return node->kind == NODE_ITERATE || ((node->kind == NODE_VECTOR || node->kind == NODE_CALL) &&
                                          !node->vector && node->type == TYPE_VOID);
}

// Whether a GET or a plain load can be left where it is, since nothing writes there while it is needed.
static bool stays_put(const Scan *s, int position, int positions) {
    const Node *value = s->at[position];
    bool loads = value->kind == NODE_VECTOR && value->vector_op == VECTOR_LOAD;
    int last = (int)lesser(s->last[value->id], positions);
    if (!value->vector || (value->kind != NODE_GET && !loads) || last - position > FURTHEST) return false;
    for (int k = position + 1; k <= last; k++)
        if (may_change(s->at[k], value)) return false;
    return true;
}

// The variable that a value ends in, if nothing needs the variable's old value once this one is made.
static Node *destination(const Scan *s, const Node *value) {
    int last = s->last[value->id];
    const Node *set = last > s->position && last - s->position <= FURTHEST ? s->at[last] : NULL;
    if (!set || set->kind != NODE_SET || set->args[1] != value || set->parent != value->parent) return NULL;
    Node *variable = set->args[0];
    for (const Node *at = value->next; at != set; at = at->next) {
        if (at == variable || at->body || at->kind == NODE_EXIT) return NULL;
        for (int k = 0; k < at->count; k++)
            if (at->args[k] == variable) return NULL;
    }
    return s->read_until[variable->id] <= s->position ? variable : NULL;
}

static void assign(Scan *s, Node *node) {
    if (node->kind == NODE_CALL && node->imm.i) s->rooms++, s->room_vectors += node->imm.i;
    if (!node->vector) return;
    if (!node->in_place) {
        const Node *variable = node->kind == NODE_VARIABLE ? NULL : destination(s, node);
        node->strip = variable ? variable->strip : free_strip(s, s->last[node->id]);
    } else if (node->kind == NODE_GET) {
        int *until = &s->read_until[node->args[0]->id];
        *until = (int)greater(*until, s->last[node->id]);
    }
}

bool strips_allocate(Nest *nest) {
    join_pairs(nest);
    Scan s = {.nest = nest,
              .at = ARENA_ARRAY(nest->arena, Node *, nest->count + 2),
              .last = ARENA_ARRAY(nest->arena, int, nest->count),
              .ends = ARENA_ARRAY(nest->arena, int, nest->count),
              .read_until = ARENA_ARRAY(nest->arena, int, nest->count)};
    number(&s, nest->top);
    int positions = s.position;
    s.position = 0;
    find_last_uses(&s, nest->top);
    for (int k = 1; k <= positions; k++) {
        Node *node = s.at[k];
        if (!(node->in_place = stays_put(&s, k, positions)) || node->kind != NODE_GET) continue;
        int *last = &s.last[node->args[0]->id];
        *last = (int)greater(*last, s.last[node->id]);
    }
    for (s.position = 1; s.position <= positions; s.position++) assign(&s, s.at[s.position]);
    nest->strips = s.busy_until.count;
    int64_t all = nest->strips + s.room_vectors, slack = (int64_t)ROOM_SLACK * s.rooms;
    nest->strip_bytes = nest->uses_scratch ? 4 * SCRATCH_LANES : LONGEST;
    while (nest->strip_bytes > SHORTEST &&
           (nest->strips * nest->strip_bytes > CACHE_BYTES || all * nest->strip_bytes + slack > STACK_BYTES))
        nest->strip_bytes /= 2;
    return all * nest->strip_bytes + slack <= STACK_BYTES;
}
