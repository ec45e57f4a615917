// For libtcc, a vector is a strip of memory, and strips should stay in the first cache. So values share them,
// by a linear scan:
//
//     t1 = load a;  t2 = load b;  t3 = add t1 t2;  store t3
//
// takes two, since t3 can overwrite t1. The fewer there are, the longer each can be.
#include "lang/loop/schedule.h"

#include "lang/base/integer.h"

enum { CACHE_BYTES = 24 << 10, STACK_BYTES = 512 << 10, SHORTEST = 256, LONGEST = 2048, ROOM_SLACK = 512 };

typedef struct {
    Nest *nest;
    int *last, *users; // by id: the position after which a value is not needed
    int *ends;         // by the id of a LOOP
    int position, rooms;
    int64_t room_vectors;
    VECTOR(int) busy_until; // by strip
} Scan;

static void number(Scan *s, const Body *body) {
    EACH_NODE(node, body) {
        s->position++;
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
            s->users[used->id]++;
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

static void assign(Scan *s, const Body *body) {
    EACH_NODE(node, body) {
        const Node *next = node->next;
        s->position++;
        // What only goes into a variable is computed there.
        if (node->vector && next && next->kind == NODE_SET && next->args[1] == node &&
            s->users[node->id] == 1)
            node->strip = next->args[0]->strip;
        else if (node->vector)
            node->strip = free_strip(s, s->last[node->id]);
        if (node->kind == NODE_CALL && node->imm.i) s->rooms++, s->room_vectors += node->imm.i;
        assign(s, node->body);
        assign(s, node->other);
    }
}

bool strips_allocate(Nest *nest) {
    Scan s = {.nest = nest,
              .last = ARENA_ARRAY(nest->arena, int, nest->count),
              .users = ARENA_ARRAY(nest->arena, int, nest->count),
              .ends = ARENA_ARRAY(nest->arena, int, nest->count)};
    number(&s, nest->top);
    s.position = 0;
    find_last_uses(&s, nest->top);
    s.position = 0;
    assign(&s, nest->top);
    nest->strips = s.busy_until.count;
    int64_t all = nest->strips + s.room_vectors, slack = (int64_t)ROOM_SLACK * s.rooms;
    nest->strip_bytes = nest->uses_scratch ? 4 * SCRATCH_LANES : LONGEST;
    while (nest->strip_bytes > SHORTEST &&
           (nest->strips * nest->strip_bytes > CACHE_BYTES || all * nest->strip_bytes + slack > STACK_BYTES))
        nest->strip_bytes /= 2;
    return all * nest->strip_bytes + slack <= STACK_BYTES;
}
