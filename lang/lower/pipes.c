#include "lang/lower/pipes.h"

#include "lang/lower/assign.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/builtins/builtins.h"
#include "lang/lower/builtins/drawing.h"
#include "lang/lower/calls.h"
#include "lang/lower/clips.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/values.h"
#include "lang/lower/warnings.h"

#include <string.h>

// `in_place` lets it store straight into its input.
static Value lower_drawing_stage(Lowerer *l, const PipeStage *stage, Value inputs, bool in_place) {
    if (inputs.count != 1)
        return lower_error(l, stage->span, "'%s' takes one image, but is given %d inputs", stage->name,
                           inputs.count);
    Symbol *image = value_expect(l, inputs.items[0], KIND_IMAGE, stage->span) ? inputs.items[0].symbol : NULL;
    if (image && !in_place) {
        image = symbol_temporary(l, image->name, image->type);
        symbol_assign(l, image, inputs.items[0], stage->span);
    }
    lower_drawing(l, stage, image);
    Value outputs = value_tuple(l, KIND_TUPLE, 1);
    if (image) outputs.items[0] = symbol_read(l, image);
    return outputs;
}

static Value draw_on_frame(Lowerer *l, Value frame, const void *stage) {
    return lower_drawing_stage(l, stage, frame, false);
}

static bool has_stream(Value values) {
    for (int k = 0; k < values.count; k++)
        if (values.items[k].type.kind == KIND_STREAM) return true;
    return false;
}

// `[n]` is the GPU's percentage for a stage over images, and the number of CPU stages for one over streams.
static void place_stage(Lowerer *l, const Expr *placement, bool streams) {
    if (placement->kind == EXPR_NAME && strcmp(placement->name, "AUTO") == 0) {
        l->share = l->boundary = NULL;
        return;
    }
    Instr *amount = lower_index(l, placement);
    const char *rule = streams ? "the number of stages on the CPU cannot be negative"
                               : "the GPU's share must be from 0 to 100";
    Instr *valid = build_op2(&l->b, OP_INSIDE, amount, build_int(&l->b, streams ? INT32_MAX : 101));
    if (ir_is_int(valid, 0)) lower_error(l, placement->span, "%s", rule);
    lower_fail_unless(l, valid, placement->span, 1, (Instr *[]){build_string(&l->b, rule)});
    *(streams ? &l->boundary : &l->share) = amount;
}

static Value lower_stage(Lowerer *l, const Stmt *pipe, int index, Value inputs, bool in_place) {
    const PipeStage *stage = &pipe->stages.items[index];
    Invocation invocation = {.where = stage, .span = stage->span, .inputs = inputs, .in_place = in_place};
    if (pipe->stages.count == 1) invocation.pipe = pipe;
    Instr *share = l->share, *boundary = l->boundary;
    const Turn *turn = l->turn;
    bool streams = has_stream(inputs), found = lower_find_function(l, &invocation, stage->name);
    // A lone stage over streams only passes the boundary on to the pipe inside it.
    if (boundary && (streams ? pipe->stages.count > 1 : l->frame != NULL)) {
        Instr *on_gpu = build_op2(&l->b, OP_LE, boundary, build_int(&l->b, l->stage_number++));
        l->share = build_op2(&l->b, OP_MUL, on_gpu, build_int(&l->b, 100));
        l->boundary = NULL;
    }
    int stage_number = l->stage_number;
    if (stage->placement) place_stage(l, stage->placement, streams), l->stage_number = 0;
    Value outputs;
    if (found) {
        invocation.arguments = stage->arguments;
        Turn *own = ARENA_NEW(l->arena, Turn);
        *own = (Turn){pipe, turn};
        if (streams || !inputs.count) l->turn = own;
        outputs = lower_invoke(l, &invocation);
    } else if (drawing_exists(stage->name)) {
        outputs = streams && inputs.count == 1
                      ? clip_map(l, inputs, (bool[]){true}, draw_on_frame, stage, stage->span)
                      : lower_drawing_stage(l, stage, inputs, in_place);
    } else {
        outputs = builtin_exists(stage->name)
                      ? lower_error(l, stage->span, "'%s' is not a pipe stage; call it as %s(...)",
                                    stage->name, stage->name)
                      : lower_unknown_function(l, stage->name, stage->span);
    }
    if (stage->placement) l->stage_number = stage_number;
    l->share = share, l->boundary = boundary, l->turn = turn;
    return outputs;
}

static bool replaces_source(const Stmt *pipe) {
    if (pipe->sources.count != 1 || pipe->targets.count != 1) return false;
    const Expr *source = pipe->sources.items[0], *target = pipe->targets.items[0];
    return source->kind == EXPR_NAME && target->kind == EXPR_NAME && strcmp(source->name, target->name) == 0;
}

static void check_annotations(Lowerer *l, const BindingList *annotated, const ExprList *names, Value values) {
    for (int n = 0; n < annotated->count; n++)
        for (int k = 0; k < names->count && k < values.count; k++) {
            const Binding *binding = &annotated->items[n];
            if (names->items[k]->kind != EXPR_NAME || strcmp(names->items[k]->name, binding->name) != 0)
                continue;
            lower_check_annotation(l, binding->annotation, binding->name, values.items[k], binding->span);
            Symbol *symbol = symbol_find(l, binding->name);
            // Here (image) says only that it is one.
            if (symbol && (binding->dtype || binding->model == MODEL_YUV)) symbol_declare(l, symbol, binding);
            if (symbol) symbol_apply_floats(l, symbol, binding);
        }
}

void lower_pipe(Lowerer *l, const Stmt *stmt) {
    Value values = lower_items(l, KIND_TUPLE, &stmt->sources);
    check_annotations(l, &stmt->annotated_sources, &stmt->sources, values);
    bool in_place = replaces_source(stmt), window = in_place && values.items[0].type.kind == KIND_BOX;
    for (int k = 0; k < stmt->stages.count && values.type.kind != KIND_NONE; k++)
        values = lower_stage(l, stmt, k, values, in_place);
    int count = stmt->targets.count;
    if (!count) warn_of_discarding(l, stmt, &values);
    if (!count || (window && values.count == 1 && values.items[0].type.kind == KIND_BOX)) return;
    if (values.type.kind != KIND_NONE && values.count != count)
        values = lower_error(l, stmt->targets.items[0]->span,
                             "'%s' gives %d output%s, but the pipe has %d target%s",
                             stmt->stages.items[stmt->stages.count - 1].name, values.count,
                             values.count == 1 ? "" : "s", count, count == 1 ? "" : "s");
    check_annotations(l, &stmt->names, &stmt->targets, values);
    const Expr all = {.kind = EXPR_TUPLE, .span = stmt->span, .items = stmt->targets};
    lower_store(l, &all, values);
}
