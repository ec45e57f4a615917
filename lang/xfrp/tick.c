#include "lang/xfrp/tick.h"

static Expr *self(const TreeWriter *w) {
    return tree_name(w, "self");
}

static void new_array(const TreeWriter *w, Expr *array, const Definition *like) {
    Expr *length = tree_int(w, like->length ? like->length : 1);
    tree_assign(w, array, TREE_CALL(w, "#array", length, tree_int(w, like->type == XFRP_FLOAT)));
}

static TreeWriter open_range(const TreeWriter *w, int64_t length) {
    TreeWriter body = tree_open(w, STMT_BLOCK, NULL);
    tree_walk(w, "self", TREE_CALL(w, "range", tree_int(w, length)));
    return body;
}

// Counts `self` up to `end`, in order, for work that only the evaluator does.
static TreeWriter open_count(const TreeWriter *w, int64_t end) {
    tree_assign(w, self(w), tree_int(w, -1));
    TreeWriter body = tree_open(w, STMT_LOOP, tree_binary(w, self(w), OPERATOR_LT, tree_int(w, end - 1)));
    tree_assign(&body, self(w), tree_binary(w, self(w), OPERATOR_ADD, tree_int(w, 1)));
    return body;
}

void tick_prepare(TreeWriter w, const XfrpModule *module) {
    for (int k = 0; k < module->order.count; k++) {
        const Definition *node = module->order.items[k];
        if (!node->remembered) continue;
        w.span = node->init ? node->init->span : node->size ? node->size->span : node->span;
        Expr *before = term_stored(&w, node, true), *first = term_value(&w, node, node->init, node->type);
        if (!node->length) {
            tree_assign(&w, before, first);
        } else if (!node->init || (!node->init->integer && node->init->type != XFRP_FLOAT)) {
            tree_assign(
                &w, before,
                TREE_CALL(&w, "#zeros", tree_int(&w, node->length), tree_int(&w, node->type == XFRP_FLOAT)));
        } else {
            new_array(&w, before, node);
            TreeWriter body = open_range(&w, node->length);
            tree_do(&body, TREE_CALL(&w, "#store", before, self(&w), first));
        }
        tree_do(&w, TREE_CALL(&w, "#remember", before));
    }
}

static void scan_input(const TreeWriter *w, const Definition *input) {
    static const ScanKind kinds[] = {
        [XFRP_BOOL] = SCAN_BOOL, [XFRP_CHAR] = SCAN_CHAR, [XFRP_INT] = SCAN_INT, [XFRP_FLOAT] = SCAN_FLOAT};
    Expr *stored = term_stored(w, input, false);
    Expr *value = TREE_CALL(w, "#scan", tree_int(w, kinds[input->type]), tree_string(w, input->name),
                            input->length ? self(w) : tree_int(w, -1));
    if (!input->length) {
        tree_assign(w, stored, value);
        return;
    }
    new_array(w, stored, input);
    TreeWriter body = open_count(w, input->length);
    tree_do(&body, TREE_CALL(w, "#store", stored, self(w), value));
}

static Expr *side(const TreeWriter *w, const XfrpModule *module, const Definition *port, bool width) {
    if (port->shape) return tree_field(w, tree_name(w, port->shape->name), width ? "width" : "height");
    return tree_int(w, width ? module->options.width : module->options.height);
}

static void new_picture(const TreeWriter *w, const XfrpModule *module, const Definition *port,
                        const Expr *image) {
    tree_declare(w, TAG_IMAGE, image->name,
                 (Expr *[]){side(w, module, port, true), side(w, module, port, false), NULL});
}

static void find_self(const TreeWriter *w, Expr *pixel, Expr *width) {
    Expr *row = tree_binary(w, tree_field(w, pixel, "y"), OPERATOR_MUL, width);
    tree_assign(w, self(w), tree_binary(w, row, OPERATOR_ADD, tree_field(w, pixel, "x")));
}

static Expr *picture_of(const TreeWriter *w, const Definition *port) {
    return term_variable(w, port, port->kind == DEFINES_INPUT ? ".in" : ".out");
}
static Expr *pixel_of(const TreeWriter *w, const Definition *port) {
    return term_variable(w, port, port->kind == DEFINES_INPUT ? ".in pixel" : ".out pixel");
}

static void take_picture(const TreeWriter *w, const XfrpModule *module, const Definition *input) {
    Expr *file = tree_name(w, input->name), *image = picture_of(w, input), *pixel = pixel_of(w, input);
    Expr *width = tree_field(w, file, "width"), *height = tree_field(w, file, "height");
    Expr *count = tree_binary(w, width, OPERATOR_MUL, height), *length = tree_int(w, input->length);
    tree_do(w,
            TREE_CALL(w, "#require", tree_binary(w, count, OPERATOR_EQ, length),
                      tree_string(w, arena_format(w->arena, "'%s' has ", input->name)), length,
                      tree_string(w, " elements, but frame "), TREE_CALL(w, "#tick", NULL),
                      tree_string(w, arena_format(w->arena, " of %s has ", input->path)), count,
                      tree_string(w, " pixels ("), width, tree_string(w, "x"), height, tree_string(w, ")")));
    tree_assign(w, image, file);
    if (input->shape == input || !input->needed) return;
    // The same pixels in rows of another length.
    TreeWriter unlike =
        tree_open(w, STMT_IF, tree_binary(w, width, OPERATOR_NE, side(w, module, input, true)));
    new_picture(&unlike, module, input, image);
    TreeWriter body = tree_open(&unlike, STMT_BLOCK, NULL);
    tree_walk(&unlike, pixel->name, image);
    find_self(&body, pixel, tree_field(w, image, "width"));
    tree_assign(&body, pixel,
                TREE_INDEX(w, file, tree_binary(w, self(w), OPERATOR_MOD, width),
                           tree_binary(w, self(w), OPERATOR_DIV, width)));
}

static Expr *packed_pixel(const TreeWriter *w, const Definition *input) {
    static const char *const channels[] = {"B", "G", "R"};
    Expr *packed = NULL;
    for (int64_t k = 0; k < COUNT_OF(channels); k++) {
        Expr *level = TREE_CALL(w, "round", tree_field(w, pixel_of(w, input), channels[k]));
        packed = k ? tree_binary(w, tree_binary(w, level, OPERATOR_SHL, tree_int(w, 8 * k)), OPERATOR_BIT_OR,
                                 packed)
                   : level;
    }
    return packed;
}

static Expr *colour_of(const TreeWriter *w, const Definition *output) {
    Expr *value = term_value(w, output, output->value, output->type), *level[3];
    if (output->type == XFRP_CHAR) return value;
    if (output->type != XFRP_INT) return tree_binary(w, value, OPERATOR_MUL, tree_int(w, 255));
    for (int64_t k = 0; k < 3; k++)
        level[k] = tree_binary(w, tree_binary(w, value, OPERATOR_SHR, tree_int(w, 8 * k)), OPERATOR_BIT_AND,
                               tree_int(w, 255));
    return TREE_CALL(w, "rgb", level[2], level[1], level[0]);
}

static Expr *row_element(const TreeWriter *w, const Definition *input, const Port *inputs) {
    Expr *file = tree_name(w, input->name), *tick = TREE_CALL(w, "#tick", NULL);
    Expr *cell = tick_is_flat(input, inputs)
                     ? TREE_INDEX(w, file, input->length > 1 ? self(w) : tick)
                     : TREE_INDEX(w, file, input->length ? self(w) : tree_int(w, 0), tick);
    return term_convert(w, cell, XFRP_INT, input->type);
}

static void compute(TreeWriter w, const Definition *step, const Port *inputs) {
    w.span = step->span;
    if (step->kind == DEFINES_OUTPUT) {
        tree_assign(&w, pixel_of(&w, step), colour_of(&w, step));
        return;
    }
    tree_assign(&w, term_element(&w, step),
                step->medium == MEDIUM_PICTURES ? packed_pixel(&w, step)
                : step->medium == MEDIUM_ROWS   ? row_element(&w, step, inputs)
                                                : term_value(&w, step, step->value, step->type));
    if (step->length && step->stored)
        tree_do(&w, TREE_CALL(&w, "#store", term_stored(&w, step, false), self(&w), term_element(&w, step)));
}

// A block walks the pictures among its members, or else a range. It keeps to the CPU if it has nodes and none
// is a gnode.
static void write_block(TreeWriter w, const XfrpModule *module, Definition *const *members, int count,
                        const Port *inputs) {
    const Definition *picture = NULL, *last_node = NULL;
    bool wants_gpu = false;
    for (int k = 0; k < count; k++) {
        const Definition *member = members[k];
        w.span = member->span;
        if (member->stored) new_array(&w, term_stored(&w, member, false), member);
        if (member->kind == DEFINES_OUTPUT) new_picture(&w, module, member, picture_of(&w, member));
        if (member->medium == MEDIUM_PICTURES) picture = member;
        if (member->kind == DEFINES_NODE) last_node = member;
        wants_gpu |= member->wants_gpu;
    }
    if (last_node) w.span = last_node->span;
    TreeWriter body = picture ? tree_open(&w, STMT_BLOCK, NULL) : open_range(&w, members[0]->length);
    for (int k = 0; k < count; k++)
        if (members[k]->medium == MEDIUM_PICTURES)
            tree_walk(&w, pixel_of(&w, members[k])->name, picture_of(&w, members[k]));
    if (picture) find_self(&body, pixel_of(&w, picture), side(&w, module, picture, true));
    tree_do(&body, TREE_CALL(&w, "#block", tree_int(&w, last_node && !wants_gpu)));
    for (int k = 0; k < count; k++) compute(body, members[k], inputs);
}

static void give_output(const TreeWriter *w, const Definition *output) {
    Expr *value = term_stored(w, output->value->target, false);
    if (output->medium == MEDIUM_PICTURES) {
        value = picture_of(w, output);
    } else if (!output->length) {
        Expr *row = term_variable(w, output, ".row");
        new_array(w, row, output);
        tree_do(w, TREE_CALL(w, "#store", row, tree_int(w, 0), value));
        value = row;
    }
    tree_do(w, TREE_CALL(w, "#give", tree_string(w, output->name), value));
}

// Values wait in one `print`, and go ahead of it only when an array's elements must follow them.
static void print_outputs(TreeWriter w, const XfrpModule *module) {
    Expr *print = TREE_CALL(&w, "print", NULL);
    for (int k = 0; k < module->outputs.count; k++) {
        const Definition *output = module->outputs.items[k];
        if (output->medium != MEDIUM_LINES) continue;
        w.span = output->span;
        Expr *value = term_stored(&w, output->value->target, false);
        if (output->length) {
            for (int n = 0; n < print->items.count; n++)
                tree_do(&w, TREE_CALL(&w, "#say", print->items.items[n]));
            print->items.count = 0;
            TreeWriter body = open_count(&w, output->length - 1);
            tree_do(&body, TREE_CALL(&w, "#say", TREE_CALL(&w, "#load", value, self(&w))));
            value = TREE_CALL(&w, "#load", value, tree_int(&w, output->length - 1));
        }
        VECTOR_PUSH(w.arena, print->items, value);
    }
    if (print->items.count || !module->has_files) tree_do(&w, print);
}

void tick_write(TreeWriter w, const XfrpModule *module, const Port *inputs) {
    for (int k = 0; k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        w.span = input->span;
        if (input->medium == MEDIUM_PICTURES) take_picture(&w, module, input);
        if (input->medium != MEDIUM_LINES) continue;
        scan_input(&w, input);
        if (k == module->inputs.count - 1)
            tree_do(&w, TREE_CALL(&w, "#scan", tree_int(&w, SCAN_END), tree_string(&w, input->name),
                                  tree_int(&w, input->length - 1)));
    }
    Definition *const *steps = module->steps.items;
    for (int first = 0, end = 1; first < module->steps.count; first = end++) {
        while (steps[first]->length && end < module->steps.count && steps[end]->block == steps[first]->block)
            end++;
        if (steps[first]->length)
            write_block(w, module, steps + first, end - first, inputs);
        else
            compute(w, steps[first], inputs);
    }
    // Before the outputs, so that the next frame need not wait for them.
    for (int k = 0; k < module->order.count; k++) {
        const Definition *node = module->order.items[k];
        if (node->remembered) tree_assign(&w, term_stored(&w, node, true), term_stored(&w, node, false));
    }
    for (int k = 0; k < module->outputs.count; k++) {
        w.span = module->outputs.items[k]->span;
        if (module->outputs.items[k]->medium != MEDIUM_LINES) give_output(&w, module->outputs.items[k]);
    }
    print_outputs(w, module);
}
