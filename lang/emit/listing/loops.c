// A line for each node of a kernel's nest. Scalars are `s`, and vectors `v`:
//
//     v31 = load.u32 s30
//     v33 = add.u16 v31 v32
#include "lang/emit/listing/listing.h"

#include "lang/loop/describe.h"

static void list_operand(const Node *node, Text *out) {
    if (node->kind == NODE_NUMBER)
        list_number(node->type, node->imm, out);
    else
        text_format(out, "%c%d", node->vector ? 'v' : 's', node->id);
}

static void list_operation(const Node *node, Text *out) {
    static const char *const words[] = {[NODE_BITS] = "bits",
                                        [NODE_READ] = "read",
                                        [NODE_TABLE] = "table",
                                        [NODE_VARIABLE] = "variable",
                                        [NODE_GET] = "get",
                                        [NODE_SET] = "set",
                                        [NODE_IF] = "if",
                                        [NODE_LOOP] = "loop",
                                        [NODE_SCOPE] = "scope",
                                        [NODE_EXIT] = "exit",
                                        [NODE_POLL] = "poll",
                                        [NODE_FENCE] = "fence",
                                        [NODE_ITERATE] = "one_by_one",
                                        [NODE_FOR] = "for",
                                        [NODE_COUNTER] = "counter",
                                        [NODE_ASSUME] = "assume",
                                        [NODE_ARRAY] = "array",
                                        [NODE_LOAD] = "load",
                                        [NODE_STORE] = "store",
                                        [NODE_ATOMIC] = "atomic_",
                                        [NODE_BARRIER] = "barrier"};
    if (node->kind == NODE_SCALAR)
        list_op(node->op, out);
    else if (node->kind == NODE_VECTOR)
        text_format(out, "%s.%s", vector_info[node->vector_op].spelling, lane_names[node->lane]);
    else
        text_add(out, node->text ? node->text : words[node->kind]);
    if (node->kind == NODE_ATOMIC) list_op(node->op, out);
    if (node->kind == NODE_ARRAY)
        text_format(out, " %s%d", node->in_block ? "shared " : "", (int)node->imm.i);
    if (node->position) text_format(out, "[%d]", node->position);
    if (node->kind == NODE_LOOP || node->kind == NODE_SCOPE) text_format(out, " @%d", node->id);
    if (node->target) text_format(out, " @%d", node->target->id);
}

static void list_body(const Body *body, Text *out) {
    EACH_NODE(node, body) {
        text_format(out, "%*s", 2 * body->depth + 2, "");
        if (node->vector || node->type != TYPE_VOID) list_operand(node, out), text_add(out, " = ");
        list_operation(node, out);
        for (int k = 0; k < node->count; k++) text_add(out, " "), list_operand(node->args[k], out);
        text_add(out, "\n");
        list_body(node->body, out);
        if (node->other) text_format(out, "%*selse\n", 2 * body->depth + 2, "");
        list_body(node->other, out);
    }
}

static void list_nest(const Nest *nest, Text *out) {
    list_body(nest->top, out);
    if (!nest->top) text_add(out, "  one_by_one c->left c->right c->top c->bottom\n");
}

void list_loops(const Program *program, Text *out) {
    for (int k = 0; k < program->kernels.count; k++) {
        const Kernel *kernel = program->kernels.items[k];
        int line = 0, column = 0;
        span_locate(kernel->root->span, &line, &column);
        text_format(out, "%skernel %d  # at %d:%d\n", k ? "\n" : "", kernel->id, line, column);
        schedule_describe(kernel, program->for_gpu, "  # ", list_nest, out);
    }
}
