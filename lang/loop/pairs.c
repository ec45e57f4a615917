// For libtcc, each operation is a pass over memory, so one that only feeds the next is joined to it:
//
//     t3 = mul t1 t2;  t5 = add t4 t3        becomes        t5 = product_plus t1 t2 t4
//
// Both results are still rounded.
#include "lang/loop/schedule.h"

enum { PLUS, MINUS, FROM, TIMES };

static void count_uses(const Body *body, int *uses) {
    EACH_NODE(node, body) {
        for (int k = 0; k < node->count; k++) uses[node->args[k]->id]++;
        count_uses(node->body, uses);
        count_uses(node->other, uses);
    }
}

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

void pairs_join(Nest *nest) {
    int *uses = ARENA_ARRAY(nest->arena, int, nest->count);
    count_uses(nest->top, uses);
    join_in(nest->top, uses);
}
