// Reductions over a block. For `p@img { sum += p.G; }` each lane keeps a total of its own along a row, in
// lanes just wide enough for that, and the row's end adds them to the chunk's result.
#include "lang/loop/vector/totals.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/values.h"

bool is_total(const Use *use) {
    return use->role == ROLE_FOLD && use->var->type != TYPE_FLOAT;
}

static Node *result_address(const Vectoriser *v, const Use *use) {
    Node *results = node_name(v->nest, TYPE_INT, "(long long)c->results");
    return node_scalar(v->nest, OP_ADD, results, node_int(v->nest, use->result * (int64_t)sizeof(Scalar)),
                       NULL);
}

// A minimum or a maximum has room for one more value, which stands for none.
static LaneType total_type(const Vectoriser *v, const Use *use) {
    if (use->var->type == TYPE_DOUBLE) return LANE_F32;
    Range range = range_ints(use->fold == OP_AND ? -1 : 0, 0);
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        range = use->fold != OP_ADD
                    ? range_union(range, site->args[0]->range)
                    : range_of_op(OP_ADD, TYPE_INT, range, intervals_total_added(v->kernel, site), range);
    }
    Range by = use->fold == OP_ADD ? range_ints(0, v->kernel->root->loop->iv[0]->range.hi / 2 + 1)
                                   : range_ints(-(use->fold == OP_MAX), use->fold == OP_MIN);
    return type_for(v, range_of_op(use->fold == OP_ADD ? OP_MUL : OP_ADD, TYPE_INT, range, by, by), 1);
}

static Node *neutral(const Vectoriser *v, const Use *use, int bytes) {
    LaneType type = v->vars[use->index].type;
    if (type == LANE_F32) return vector_int(v, bytes, bytes == 8 ? INT64_MIN : (int64_t)VP_SIGN);
    int64_t most = (int64_t)(UINT64_MAX >> (64 - 8 * bytes + lane_is_signed(type)));
    return vector_int(v, bytes,
                      use->fold == OP_MIN                           ? most
                      : use->fold == OP_MAX && lane_is_signed(type) ? ~most
                                                                    : -(use->fold == OP_AND));
}

void totals_start_row(Vectoriser *v) {
    for (int k = 0; k < v->kernel->uses.count; k++) {
        const Use *use = v->kernel->uses.items[k];
        VarFact *var = &v->vars[k];
        if (!is_total(use)) continue;
        var->type = total_type(v, use);
        if (var->type == LANE_U64) var->type = LANE_I64;
        for (int n = 0; n < part_count(v, lane_bytes(var->type)); n++)
            var->totals.part[n] =
                node_variable(v->nest, neutral(v, use, var->type == LANE_F32 ? 8 : lane_bytes(var->type)));
    }
}

void totals_end_row(Vectoriser *v) {
    static const VectorOp folds[] = {[OP_ADD] = VECTOR_FOLD_ADD,
                                     [OP_AND] = VECTOR_FOLD_AND,
                                     [OP_OR] = VECTOR_FOLD_OR,
                                     [OP_MIN] = VECTOR_FOLD_MIN,
                                     [OP_MAX] = VECTOR_FOLD_MAX};
    for (int k = 0; k < v->kernel->uses.count; k++) {
        const Use *use = v->kernel->uses.items[k];
        const VarFact *var = &v->vars[k];
        for (int n = 0; is_total(use) && n < part_count(v, lane_bytes(var->type)); n++)
            node_append(v->nest,
                        vector_model(var->type == LANE_F32 ? VECTOR_FOLD_DOUBLES : folds[use->fold],
                                     var->type, 0, (Node *[]){result_address(v, use), var->totals.part[n]}));
    }
}

LaneType fold_type(Op fold, LaneType type) {
    if (type == LANE_F32 || fold == OP_MIN || fold == OP_MAX) return type;
    return fold == OP_ADD ? lane_type(lane_bytes(type), false) : LANE_U32;
}

void totals_add(Vectoriser *v, const Instr *fold) {
    const VarFact *var = var_fact(v, fold->var);
    int bytes = lane_bytes(var->type);
    VectorOp op = var->type == LANE_F32 ? VECTOR_ADD_DOUBLES : vector_op_for(fold->fold);
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *amount = running_select(v, bytes, k, value_lanes(v, fold->args[0], bytes, k),
                                      neutral(v, use_of(v->kernel, fold->var), bytes));
        node_set(v->nest, var->held.part[k],
                 vector_op(v, op, fold_type(fold->fold, var->type), var->held.part[k], amount));
    }
}

Node *totals_read(Vectoriser *v, const Var *var) {
    return node_append(v->nest, (Node){.kind = NODE_READ,
                                       .type = var->type,
                                       .imm.i = var->type == TYPE_INT ? 8 : 4,
                                       .count = 1,
                                       .args = {result_address(v, use_of(v->kernel, var))}});
}

// Which of two zeros or NaNs wins depends on their order, so only a trip that changes nothing goes on.
void totals_check_extreme(Vectoriser *v, const Instr *fold) {
    Node *held = vector_splat(v, 4, totals_read(v, fold->var));
    Parts changes = {0};
    for (int k = 0; k < part_count(v, 4); k++) {
        Node *amount = value_lanes(v, fold->args[0], 4, k);
        Node *low = fold->fold == OP_MIN ? amount : held, *high = fold->fold == OP_MIN ? held : amount;
        Node *change = fold->flags & FLAG_LATE
                           ? vector_bits(v, VECTOR_XOR, vector_op(v, VECTOR_LT, LANE_F32, high, low),
                                         vector_int(v, 4, -1))
                           : vector_op(v, VECTOR_LT, LANE_F32, low, high);
        if (fold->flags & FLAG_LATE) {
            Node *same = vector_bits(v, VECTOR_AND, vector_op(v, VECTOR_EQ, LANE_U32, low, high),
                                     vector_op(v, VECTOR_EQ, LANE_F32, low, high));
            change = vector_bits(v, VECTOR_WITHOUT, change, same);
        }
        changes.part[k] = vector_bits(v, VECTOR_AND, change, running_mask(v, 4, k));
    }
    v->ordered = true;
    running_bail_out_if(v, vector_any(v, &changes, 4));
}

// A total takes a trip's share only once that can no longer bail out.
void totals_end_trip(Vectoriser *v) {
    const Kernel *kernel = v->kernel;
    for (int k = 0; k < kernel->uses.count; k++) {
        const VarFact *var = &v->vars[k];
        for (int n = 0; is_total(kernel->uses.items[k]) && n < part_count(v, lane_bytes(var->type)); n++)
            node_set(v->nest, var->totals.part[n], var->held.part[n]);
    }
}
