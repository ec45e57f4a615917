// The model that ranks a kernel's schedules. It counts the instructions of a thread, weighs each by how often
// it runs, and shares them among the thread's iterations. A thread that holds many values at once leaves room
// for fewer others, which are what hides the waits for memory.
//
// A thread of 200 instructions for 16 pixels costs (THREAD_COST + 200) / 16, which is 15, for each. If it
// holds 64 values at once, that is a quarter more.
#include "lang/loop/gpu/cost.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/gpu/thread.h"
#include "lang/loop/gpu/values.h"

// What starting a thread and its first wait for memory are worth, in instructions.
enum { THREAD_COST = 40, BARRIER_COST = 12, ATOMIC_COST = 16 };
// Fitted on an H100: up to the first they cost nothing, and the second more double the cost.
enum { FEW_REGISTERS = 24, DOUBLING_REGISTERS = 160 };

static bool takes_two_registers(const Node *node) {
    return node->type == TYPE_DOUBLE || node->type == TYPE_BUFFER ||
           (node->type == TYPE_INT && !range_fits(thread_range(node), INT32_MIN, INT32_MAX));
}

static int cost_of(const Node *node) {
    switch (node->kind) {
    case NODE_SCALAR: return op_info[node->op].cost << takes_two_registers(node->args[node->count - 1]);
    case NODE_VECTOR: return node->lane == LANE_U16 ? 2 : 1;
    case NODE_CALL: return node->cost;
    case NODE_LOAD: return node->args[1]->kind == NODE_ARRAY ? 2 : LOAD_COST + node->cost;
    case NODE_STORE: return node->args[1]->kind == NODE_ARRAY ? 2 : STORE_COST;
    case NODE_ATOMIC: return ATOMIC_COST;
    case NODE_BARRIER: return BARRIER_COST;
    case NODE_COUNTER: return 2;
    case NODE_IF: return 1;
    default: return 0;
    }
}

// Arguments stay in constant memory.
static int registers_of(const Node *node) {
    if (node->kind == NODE_NUMBER || node->kind == NODE_NAME || node->kind == NODE_ARRAY ||
        node->kind == NODE_TABLE || (!node->type && !node->vector))
        return 0;
    return node->quad ? 4 : 1 + takes_two_registers(node);
}

typedef struct {
    GpuSchedule *schedule;
    int *users; // by id: those that are still to come
    int held;
} Measure;

static void measure(const Body *body, Measure *m) {
    EACH_NODE(node, body) {
        m->schedule->size++;
        m->schedule->tile.cost += body->weight * cost_of(node);
        for (int k = 0; k < node->count; k++)
            if (!--m->users[node->args[k]->id]) m->held -= registers_of(node->args[k]);
        if (m->users[node->id]) m->held += registers_of(node);
        m->schedule->registers = (int)greater(m->schedule->registers, m->held);
        measure(node->body, m);
        measure(node->other, m);
    }
}

void cost_measure(GpuSchedule *schedule) {
    Nest *nest = &schedule->block;
    Tile tile = schedule->tile;
    nest_sweep(nest);
    nest_sweep(&schedule->merge);
    Measure m = {schedule, nest_count_users(nest), 0};
    schedule->tile.cost = THREAD_COST;
    measure(nest->top, &m);
    // Teams are for launches that leave most of the card idle, which take as long as one thread does.
    if (tile.layout != LAYOUT_TEAMS)
        schedule->tile.cost *= (double)tile.threads * tile.store_sets / (tile.columns * tile.rows);
    schedule->tile.cost *= 1 + (double)greater(schedule->registers - FEW_REGISTERS, 0) / DOUBLING_REGISTERS;
}
