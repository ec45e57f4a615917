// One tick: it takes the inputs, computes each node after those that it reads, and gives the outputs.
#include "lang/xfrp/lowering.h"

#include "lang/lower/builtins/builtins.h"
#include "lang/lower/values/numbers.h"

void tick_require(Lowering *l, Instr *condition, Instr *const *message) {
    int count = 0;
    while (message[count]) count++;
    Builder failing = builder_in(&l->b, build_if(&l->b, condition)->other);
    build_instr(&failing, OP_FAIL, TYPE_VOID, count, message);
}

static Var *new_variable(Lowering *l, const Definition *like, const char *suffix, IrType type) {
    Program *program = l->b.program;
    return ir_var(program, arena_format(program->arena, "%s%s", like->name, suffix), type,
                  cell_of(like->type));
}

static Instr *new_array(Lowering *l, Var *array, int64_t length) {
    return build_new(&l->b, array, 1, (Instr *[]){build_int(&l->b, length)});
}

static Instr *open_block(Lowering *l, WalkKind kind, int rank, Instr *const *count) {
    Instr *block = build_block(&l->b, kind, rank, count, NULL);
    if (kind != WALK_FOR) {
        SourceBlock source = {.span = l->b.span, .kind = kind, .implied = true};
        VECTOR_PUSH(l->b.program->arena, l->b.program->blocks, source);
        block->flags |= FLAG_DISTINCT;
        block->loop->claim = CLAIM_NONE;
    }
    l->b.region = block->body;
    l->self = build_raster_position(&l->b, block);
    return block;
}

static void close_block(Lowering *l, const Instr *block) {
    l->b.region = block->parent;
}

// The block that makes the array, by storing its element at `self`.
static Instr *open_array(Lowering *l, WalkKind kind, Var *array, int64_t length) {
    new_array(l, array, length)->flags |= FLAG_BARE;
    return open_block(l, kind, 1, (Instr *[]){build_int(&l->b, length)});
}

static void close_array(Lowering *l, const Instr *block, Var *array, Instr *element) {
    build_store(&l->b, array, NULL, 1, &l->self, element);
    close_block(l, block);
}

void tick_prepare(Lowering *l) {
    for (int k = 0; k < l->module->order.count; k++) {
        const Definition *node = l->module->order.items[k];
        Var *last = lowered(l, node)->last;
        if (!last) continue;
        l->b.span = node->init ? node->init->span : node->size ? node->size->span : node->span;
        Instr *first = term_value(l, node->init, node->type);
        if (!node->length)
            build_set(&l->b, last, first);
        else if (first->op == OP_CONST && first->imm.i == 0)
            new_array(l, last, node->length);
        else
            close_array(l, open_array(l, WALK_RANGE, last, node->length), last, first);
    }
}

static Instr *scan(Lowering *l, ScanKind kind, const Definition *input, Instr *index) {
    Instr *instr = build_instr(&l->b, OP_SCAN, kind == SCAN_FLOAT ? TYPE_FLOAT : TYPE_INT, 2,
                               (Instr *[]){build_string(&l->b, input->name), index});
    instr->imm.i = kind;
    return instr;
}

static void scan_input(Lowering *l, const Definition *input) {
    static const ScanKind kinds[] = {
        [XFRP_BOOL] = SCAN_BOOL, [XFRP_CHAR] = SCAN_CHAR, [XFRP_INT] = SCAN_INT, [XFRP_FLOAT] = SCAN_FLOAT};
    Lowered *own = lowered(l, input);
    if (input->length) {
        Instr *loop = open_array(l, WALK_FOR, own->array, input->length);
        close_array(l, loop, own->array, scan(l, kinds[input->type], input, l->self));
    } else {
        own->value = scan(l, kinds[input->type], input, build_int(&l->b, -1));
    }
    if (input->file == l->module->inputs.count - 1)
        scan(l, SCAN_END, input, build_int(&l->b, input->length - 1));
}

// The width and the height that all pictures of this port's length are walked in.
static void find_shape(Lowering *l, const Definition *port, Instr **size) {
    const XfrpOptions *options = &l->module->options;
    for (int d = 0; d < 2; d++)
        size[d] = port->shape ? lowered(l, port->shape)->size[d]
                              : build_int(&l->b, d ? options->height : options->width);
}

static Instr *open_pixels(Lowering *l, const Definition *port, Instr *const *size) {
    Instr *block = open_block(l, WALK_PIXEL, 2, size);
    block->loop->trips = port->length;
    return block;
}

// The same pixels, in rows of another length.
static void reshape(Lowering *l, const Definition *input, Instr *const *size) {
    Builder *b = &l->b;
    Lowered *own = lowered(l, input);
    Instr *unlike = build_if(b, build_op2(b, OP_NE, own->size[0], size[0]));
    b->region = unlike->body;
    Var *before[3];
    for (int k = 0; k < 3; k++) {
        before[k] = ir_var(b->program, input->name, TYPE_BUFFER, own->plane[k]->cell);
        build_transfer(b, OP_COPY, before[k], own->plane[k], 0);
        build_new(b, own->plane[k], 2, size)->flags |= FLAG_BARE;
    }
    Instr *block = open_pixels(l, input, size);
    Instr *at[] = {build_op2(b, OP_MOD, l->self, own->size[0]), build_op2(b, OP_DIV, l->self, own->size[0])};
    for (int k = 0; k < 3; k++)
        build_store(b, own->plane[k], NULL, 2, block->loop->iv, build_load(b, before[k], NULL, 2, at));
    b->region = unlike->parent;
}

static void take_picture(Lowering *l, const Definition *input) {
    Builder *b = &l->b;
    Arena *arena = b->program->arena;
    Lowered *own = lowered(l, input);
    for (int k = 0; k < 3; k++) {
        Var *source = own->plane[k];
        own->plane[k] = ir_var(b->program, input->name, TYPE_BUFFER, source->cell);
        build_transfer(b, own->file ? OP_TAKE : OP_COPY, own->plane[k], own->file ? own->file : source,
                       own->file ? k : 0);
    }
    for (int d = 0; d < 2; d++) own->size[d] = build_size(b, own->plane[0], d);
    Instr *count = build_op2(b, OP_MUL, own->size[0], own->size[1]), *length = build_int(b, input->length);
    tick_require(l, build_op2(b, OP_EQ, count, length),
                 (Instr *[]){build_string(b, arena_format(arena, "'%s' has ", input->name)), length,
                             build_string(b, " elements, but frame "), l->tick,
                             build_string(b, arena_format(arena, " of %s has ", input->path)), count,
                             build_string(b, " pixels ("), own->size[0], build_string(b, "x"), own->size[1],
                             build_string(b, ")"), NULL});
}

// To 0xRRGGBB.
static void pack_pixels(Lowering *l, const Definition *input) {
    Builder *b = &l->b;
    Lowered *own = lowered(l, input);
    Instr *size[2], *packed = build_int(b, 0);
    find_shape(l, input, size);
    if (input->shape != input) reshape(l, input, size);
    new_array(l, own->array, input->length)->flags |= FLAG_BARE;
    Instr *block = open_pixels(l, input, size);
    for (int k = 2; k >= 0; k--) {
        Instr *level = build_load(b, own->plane[k], NULL, 2, block->loop->iv);
        level->flags |= FLAG_COVERS;
        level = build_builtin(b, "round", &level, 1);
        packed = build_op2(b, OP_OR, build_op2(b, OP_SHL, level, build_int(b, 16 - 8 * k)), packed);
    }
    close_array(l, block, own->array, packed);
}

static Instr *channel_level(Builder *b, Instr *element, XfrpType type, int channel) {
    if (type == XFRP_CHAR) return element;
    if (type != XFRP_INT) return build_promoted(b, OP_MUL, element, build_int(b, 255));
    return build_op2(b, OP_AND, build_op2(b, OP_SHR, element, build_int(b, 16 - 8 * channel)),
                     build_int(b, 255));
}

static void draw_picture(Lowering *l, const Definition *output) {
    Builder *b = &l->b;
    Lowered *own = lowered(l, output);
    CellType cell = l->deep ? CELL_LEVEL : CELL_BYTE;
    Instr *size[2];
    find_shape(l, output, size);
    for (int k = 0; k < 3; k++) {
        own->plane[k] = ir_var(b->program, output->name, TYPE_BUFFER, cell);
        build_new(b, own->plane[k], 2, size)->flags |= FLAG_BARE;
    }
    Instr *block = open_pixels(l, output, size);
    Instr *element = build_load(b, lowered(l, output->value->target)->array, NULL, 1, &l->self);
    for (int k = 0; k < 3; k++) {
        Instr *level = build_cell_form(b, channel_level(b, element, output->type, k), cell);
        build_store(b, own->plane[k], NULL, 2, block->loop->iv, level)->flags |= FLAG_COVERS;
    }
    close_block(l, block);
}

// The files' sizes have been checked, so the indexes are in range.
static Instr *row_element(Lowering *l, const Definition *input) {
    Instr *at[] = {input->length ? l->self : build_int(&l->b, 0), l->tick};
    bool flat = is_flat(l, input);
    Instr *cell =
        build_load(&l->b, lowered(l, input)->file, NULL, flat ? 1 : 2, at + (flat && input->length <= 1));
    return term_convert(&l->b, cell, XFRP_INT, input->type);
}

// A node, or an input that has rows.
static void compute(Lowering *l, const Definition *step) {
    Lowered *own = lowered(l, step);
    Instr *block = step->length ? open_array(l, WALK_RANGE, own->array, step->length) : NULL;
    bool node = step->kind == DEFINES_NODE;
    own->value = node ? term_value(l, step->value, step->type) : row_element(l, step);
    if (!block) return;
    close_array(l, block, own->array, own->value);
    if (node) block->loop->claim = step->wants_gpu ? CLAIM_FIRM : CLAIM_WEAK;
    if (node && !step->wants_gpu) block->args[BLOCK_SHARE] = build_int(&l->b, 0);
}

static void give_picture(Lowering *l, const Definition *output, int port) {
    for (int k = 0; k < 3; k++)
        build_transfer(&l->b, OP_GIVE, NULL, lowered(l, output)->plane[k], 4 * port + k);
    if (!l->frames) {
        build_transfer(&l->b, OP_OUTPUT, NULL, NULL, port);
        return;
    }
    Builder after = builder_in(&l->b, l->frames->parent);
    Var *video = ir_var(after.program, output->name, TYPE_STREAM, CELL_BYTE);
    build_transfer(&after, OP_PORT, video, l->frames->var, port);
    build_transfer(&after, OP_GIVE, NULL, video, INT64_C(4) * port);
}

static void give_row(Lowering *l, const Definition *output, int port) {
    const Lowered *node = lowered(l, output->value->target);
    Var *row = node->array;
    if (!row) {
        row = new_variable(l, output, "[]", TYPE_BUFFER);
        new_array(l, row, 1)->flags |= FLAG_BARE;
        build_store(&l->b, row, NULL, 1, (Instr *[]){build_int(&l->b, 0)}, node->value);
    }
    build_transfer(&l->b, OP_GIVE, NULL, row, INT64_C(4) * port);
    build_transfer(&l->b, OP_OUTPUT, NULL, NULL, port);
}

static void give_output(Lowering *l, const Definition *output) {
    Program *program = l->b.program;
    bool rows = output->medium == MEDIUM_ROWS;
    Port port = {.name = output->name,
                 .span = output->span,
                 .kind = rows        ? PORT_ARRAY
                         : l->frames ? PORT_STREAM
                                     : PORT_IMAGE,
                 .moving = rows,
                 .real = rows ? output->type == XFRP_FLOAT : l->deep,
                 .rank = rows};
    VECTOR_PUSH(program->arena, program->outputs, port);
    VECTOR_PUSH(program->arena, program->results, ((Result){port, output->file}));
    (rows ? give_row : give_picture)(l, output, output->file);
}

// Values wait in one PRINT, and go ahead of it only when an array's elements must follow them.
static void print_outputs(Lowering *l) {
    Builder *b = &l->b;
    InstrList words = {0};
    for (int k = 0; k < l->module->outputs.count; k++) {
        const Definition *output = l->module->outputs.items[k];
        if (output->medium != MEDIUM_LINES) continue;
        b->span = output->span;
        const Lowered *node = lowered(l, output->value->target);
        Instr *word = node->value;
        if (output->length) {
            for (int n = 0; n < words.count; n++) build_instr(b, OP_SAY, TYPE_VOID, 1, &words.items[n]);
            words.count = 0;
            Instr *end = build_int(b, output->length - 1), *loop = open_block(l, WALK_FOR, 1, &end);
            build_instr(b, OP_SAY, TYPE_VOID, 1, (Instr *[]){build_load(b, node->array, NULL, 1, &l->self)});
            close_block(l, loop);
            word = build_load(b, node->array, NULL, 1, &end);
        }
        VECTOR_PUSH(b->program->arena, words, word);
    }
    if (words.count || !l->module->has_files) build_instr(b, OP_PRINT, TYPE_VOID, words.count, words.items);
}

void tick_lower(Lowering *l) {
    const XfrpModule *module = l->module;
    for (int k = 0; k < module->order.count; k++) {
        const Definition *step = module->order.items[k];
        if (step->length && step->kind != DEFINES_OUTPUT)
            lowered(l, step)->array = new_variable(l, step, "[]", TYPE_BUFFER);
    }
    for (int k = 0; k < module->inputs.count; k++) {
        const Definition *input = module->inputs.items[k];
        l->b.span = input->span;
        if (input->medium == MEDIUM_PICTURES) take_picture(l, input);
        if (input->medium == MEDIUM_LINES) scan_input(l, input);
    }
    for (int k = 0; k < module->order.count; k++) {
        const Definition *step = module->order.items[k];
        if (!lowered(l, step)->needed) continue;
        l->b.span = step->span;
        if (step->medium == MEDIUM_PICTURES)
            (step->kind == DEFINES_INPUT ? pack_pixels : draw_picture)(l, step);
        else if (step->kind == DEFINES_NODE || (step->kind == DEFINES_INPUT && step->medium == MEDIUM_ROWS))
            compute(l, step);
    }
    // Before the outputs, so that the next frame need not wait for them.
    for (int k = 0; k < module->order.count; k++) {
        const Lowered *node = &l->lowered[k];
        if (node->last && node->array) build_transfer(&l->b, OP_COPY, node->last, node->array, 0);
        if (node->last && !node->array) build_set(&l->b, node->last, node->value);
    }
    for (int k = 0; k < module->outputs.count; k++) {
        l->b.span = module->outputs.items[k]->span;
        if (module->outputs.items[k]->medium != MEDIUM_LINES) give_output(l, module->outputs.items[k]);
    }
    print_outputs(l);
}
