// The drawing stages. Each becomes small blocks of guarded stores, so it runs on every back end.
#include "lang/lower/builtins/drawing.h"

#include "lang/lower/buffers/elements.h"
#include "lang/lower/builtins/builtins.h"
#include "lang/lower/builtins/topics.h"
#include "lang/lower/builtins/words.h"
#include "lang/lower/expressions.h"
#include "lang/lower/fields.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

typedef struct {
    Symbol *image;
    Value colour;
    const Value *args; // those after the colour
    int count;
    Instr *scale, *font, *size; // drawText's named arguments, or NULL
    Span span;
} Drawing;

// Opens a block in which paint may be called; the caller restores the builder.
static Instr *const *open_block(Lowerer *l, Instr *columns, Instr *rows) {
    Instr *block = build_block(&l->b, WALK_RANGE, 2, (Instr *[]){columns, rows}, l->share);
    block->flags |= FLAG_DISTINCT;
    l->b = builder_in(&l->b, block->body);
    return block->loop->iv;
}

static void paint(Lowerer *l, const Drawing *drawing, Instr *condition, Instr *x, Instr *y) {
    l->b = builder_in(&l->b, build_if(&l->b, condition)->body);
    element_write(l, drawing->image, 2, (Instr *[]){x, y}, drawing->colour, PLANES_RGB, OP_CONST,
                  drawing->span);
}

static bool read_point(Lowerer *l, Value point, Instr **at, Span span) {
    if (point.type.kind == KIND_VECTOR && type_components(point.type) == 2) {
        for (int d = 0; d < 2; d++) at[d] = as_int(l, point.part[d]);
        return true;
    }
    if (!value_expect(l, point, KIND_POINT, span)) return false;
    if (point.count != 2) return lower_error(l, span, "a point is <x, y>"), false;
    for (int d = 0; d < 2; d++) at[d] = value_index(l, point.items[d], span);
    return true;
}

// The positions from `start` for `length` that are inside dimension `d`; returns their number.
static Instr *visible(Lowerer *l, const Drawing *drawing, int d, Instr *start, Instr *length, Instr **first) {
    Instr *end = number_op(l, OP_ADD, start, length);
    end = number_op(l, OP_MIN, end, build_get(&l->b, drawing->image->size[d]));
    *first = number_op(l, OP_MAX, start, build_int(&l->b, 0));
    return number_op(l, OP_SPAN, *first, end);
}

static bool read_box(Lowerer *l, const Drawing *drawing, Instr **at, Instr **size) {
    if (!read_point(l, drawing->args[0], at, drawing->span) ||
        !value_expect(l, drawing->args[1], KIND_SIZE, drawing->span))
        return false;
    int rank = value_sizes(l, drawing->args[1], size, drawing->span);
    if (rank && rank != 2) lower_error(l, drawing->span, "a box's size is [width, height] or [an image]");
    return rank == 2;
}

// Opens a block over what can be seen of a box, and gives each pixel's position.
static void open_box(Lowerer *l, const Drawing *drawing, Instr *const *at, Instr *const *size,
                     Instr **position) {
    Instr *count[2];
    for (int d = 0; d < 2; d++) count[d] = visible(l, drawing, d, at[d], size[d], &position[d]);
    Instr *const *iv = open_block(l, count[0], count[1]);
    for (int d = 0; d < 2; d++) position[d] = number_op(l, OP_ADD, position[d], iv[d]);
}

static void fill_box(Lowerer *l, const Drawing *drawing) {
    Instr *at[2], *size[4], *position[2];
    if (!read_box(l, drawing, at, size)) return;
    open_box(l, drawing, at, size, position);
    paint(l, drawing, build_int(&l->b, 1), position[0], position[1]);
}

static void draw_circle(Lowerer *l, const Drawing *drawing) {
    Builder *b = &l->b;
    Instr *centre[2], *at[2], *position[2];
    if (!read_point(l, drawing->args[0], centre, drawing->span) ||
        !value_expect(l, drawing->args[1], KIND_NUMBER, drawing->span))
        return;
    Instr *radius = as_float(l, drawing->args[1].part[0]), *half = build_float(b, 0.5F);
    Instr *reach =
        as_int(l, number_op(l, OP_MIN, number_op(l, OP_ADD, radius, half), build_int(b, INT32_MAX)));
    Instr *side = number_op(l, OP_ADD, number_op(l, OP_ADD, reach, reach), build_int(b, 1)), *gap[2];
    for (int d = 0; d < 2; d++) at[d] = number_op(l, OP_SUB, centre[d], reach);
    open_box(l, drawing, at, (Instr *[]){side, side}, position);
    for (int d = 0; d < 2; d++) gap[d] = as_float(l, number_op(l, OP_SUB, position[d], centre[d]));
    Instr *beyond = number_op(l, OP_SUB, build_op2(b, OP_HYPOT, gap[0], gap[1]), radius);
    paint(l, drawing, number_op(l, OP_LE, build_op1(b, OP_ABS, beyond), half), position[0], position[1]);
}

// One pixel for each step along the longer axis. It is walked upward, so the order of the ends changes
// nothing.
static void paint_segment(Lowerer *l, const Drawing *drawing, Instr *const *from, Instr *const *to) {
    Builder *b = &l->b;
    const Builder outer = *b;
    Instr *zero = build_int(b, 0), *one = build_int(b, 1), *extent[2], *start[2], *run[2];
    for (int d = 0; d < 2; d++) extent[d] = build_op1(b, OP_ABS, number_op(l, OP_SUB, to[d], from[d]));
    Instr *steep = number_op(l, OP_LT, extent[0], extent[1]), *falls = NULL;
    for (int d = 0; d < 2; d++) {
        Instr *one_end = build_op3(b, OP_SELECT, steep, from[!d], from[d]);
        Instr *other = build_op3(b, OP_SELECT, steep, to[!d], to[d]);
        if (!d) falls = number_op(l, OP_LT, other, one_end);
        start[d] = build_op3(b, OP_SELECT, falls, other, one_end);
        run[d] = number_op(l, OP_SUB, build_op3(b, OP_SELECT, falls, one_end, other), start[d]);
    }
    Instr *width = build_get(b, drawing->image->size[0]), *height = build_get(b, drawing->image->size[1]);
    Instr *end = number_op(l, OP_ADD, number_op(l, OP_ADD, start[0], run[0]), one);
    end = number_op(l, OP_MIN, end, build_op3(b, OP_SELECT, steep, height, width));
    Instr *first = number_op(l, OP_MAX, start[0], zero);
    Instr *major = number_op(l, OP_ADD, first, open_block(l, number_op(l, OP_SPAN, first, end), one)[0]);
    Instr *rise = number_op(l, OP_MUL, number_op(l, OP_SUB, major, start[0]), build_op1(b, OP_ABS, run[1]));
    rise = number_op(l, OP_DIV, number_op(l, OP_ADD, rise, number_op(l, OP_SHR, run[0], one)), run[0]);
    Instr *down = number_op(l, OP_LT, run[1], zero), *negated = number_op(l, OP_SUB, zero, rise);
    Instr *minor = number_op(l, OP_ADD, start[1], build_op3(b, OP_SELECT, down, negated, rise));
    Instr *x = build_op3(b, OP_SELECT, steep, minor, major);
    paint(l, drawing, one, x, build_op3(b, OP_SELECT, steep, major, minor));
    *b = outer;
}

static bool read_ends(Lowerer *l, const Drawing *drawing, Instr **from, Instr **to) {
    return read_point(l, drawing->args[0], from, drawing->span) &&
           read_point(l, drawing->args[1], to, drawing->span);
}

static void draw_segment(Lowerer *l, const Drawing *drawing) {
    Instr *from[2], *to[2];
    if (read_ends(l, drawing, from, to)) paint_segment(l, drawing, from, to);
}

// Each barb goes back a quarter of the shaft's length, and aside an eighth.
static void draw_arrow(Lowerer *l, const Drawing *drawing) {
    Instr *from[2], *to[2], *barb[2];
    if (!read_ends(l, drawing, from, to)) return;
    paint_segment(l, drawing, from, to);
    for (int side = 0; side < 2; side++) {
        for (int d = 0; d < 2; d++) {
            Instr *back = number_op(l, OP_SUB, from[d], to[d]),
                  *aside = number_op(l, OP_SUB, from[!d], to[!d]);
            Instr *eighths =
                number_op(l, side == d ? OP_ADD : OP_SUB, number_op(l, OP_ADD, back, back), aside);
            barb[d] = number_op(l, OP_ADD, to[d], number_op(l, OP_DIV, eighths, build_int(&l->b, 8)));
        }
        paint_segment(l, drawing, barb, to);
    }
}

static void draw_box(Lowerer *l, const Drawing *drawing) {
    Instr *at[2], *size[4];
    if (!read_box(l, drawing, at, size)) return;
    const Builder outer = l->b;
    for (int d = 0; d < 2; d++, l->b = outer) {
        Instr *first = NULL, *count = visible(l, drawing, d, at[d], size[d], &first), *position[2];
        Instr *across = number_op(l, OP_SUB, size[!d], build_int(&l->b, 1));
        Instr *shown = number_op(l, OP_LT, build_int(&l->b, 0), size[!d]);
        Instr *const *iv = open_block(l, count, build_int(&l->b, 2));
        position[d] = number_op(l, OP_ADD, first, iv[0]);
        position[!d] = number_op(l, OP_ADD, at[!d], number_op(l, OP_MUL, iv[1], across));
        paint(l, drawing, shown, position[0], position[1]);
    }
}

// Walks the line's longer axis, and tests the four pixels nearest to it at each step.
static void draw_line(Lowerer *l, const Drawing *drawing) {
    Builder *b = &l->b;
    for (int k = 0; k < 2; k++)
        if (!value_expect(l, drawing->args[k], KIND_NUMBER, drawing->span)) return;
    Instr *rho = as_float(l, drawing->args[0].part[0]), *theta = as_float(l, drawing->args[1].part[0]);
    Instr *cosine = build_op1(b, OP_COS, theta), *sine = build_op1(b, OP_SIN, theta);
    Instr *across = build_op1(b, OP_ABS, cosine), *down = build_op1(b, OP_ABS, sine);
    Instr *steep = number_op(l, OP_LE, down, across), *thickness = number_op(l, OP_MAX, across, down);
    Instr *reach = number_op(l, OP_MUL, thickness, build_float(b, 0.5F));
    Instr *major = build_op3(b, OP_SELECT, steep, sine, cosine),
          *minor = build_op3(b, OP_SELECT, steep, cosine, sine);
    Instr *width = build_get(b, drawing->image->size[0]), *height = build_get(b, drawing->image->size[1]);
    Instr *const *iv = open_block(l, build_int(b, 4), build_op3(b, OP_SELECT, steep, height, width));
    Instr *exact = number_op(l, OP_DIV, number_op(l, OP_SUB, rho, number_op(l, OP_MUL, iv[1], major)), minor);
    Instr *near = number_op(l, OP_ADD, as_int(l, build_op1(b, OP_FLOOR, exact)), iv[0]);
    near = number_op(l, OP_SUB, near, build_int(b, 1));
    Instr *x = build_op3(b, OP_SELECT, steep, near, iv[1]), *y = build_op3(b, OP_SELECT, steep, iv[1], near);
    Instr *along = number_op(l, OP_MUL, x, cosine);
    along = number_op(l, OP_ADD, along, number_op(l, OP_MUL, y, sine));
    paint(l, drawing, number_op(l, OP_LE, build_op1(b, OP_ABS, number_op(l, OP_SUB, along, rho)), reach), x,
          y);
}

// It reads the pixel as it is now, so that texts may overlap.
static void blend(Lowerer *l, const Drawing *drawing, Instr *cover, Instr *const *at) {
    l->b = builder_in(&l->b, build_if(&l->b, build_truth(&l->b, cover))->body);
    Instr *share = number_op(l, OP_DIV, cover, build_float(&l->b, 255)), *mixed[3];
    for (int k = 0; k < 3; k++) {
        Instr *ends[] = {build_load(&l->b, drawing->image->plane[k], NULL, 2, at),
                         value_component(&drawing->colour, k), share};
        mixed[k] = build_builtin(&l->b, "mix", ends, COUNT_OF(ends));
    }
    element_write(l, drawing->image, 2, at, value_colour(l, mixed[0], mixed[1], mixed[2]), PLANES_RGB,
                  OP_CONST, drawing->span);
}

// Returns the margin that the mask has around its lines.
static Instr *make_mask(Lowerer *l, const Drawing *drawing, Var *mask) {
    enum { USUAL_SIZE = 24, SETTINGS = 3 };
    Builder *b = &l->b;
    bool shaped = drawing->font || drawing->size;
    Instr *size = drawing->size ? drawing->size : build_float(b, USUAL_SIZE), *margin = build_int(b, 0);
    Value *words = ARENA_ARRAY(l->arena, Value, SETTINGS + drawing->count);
    if (shaped) margin = as_int(l, build_op1(b, OP_CEIL, size));
    words[0] =
        (Value){.type.kind = KIND_STRING, .part = {drawing->font ? drawing->font : build_string(b, "sans")}};
    words[1] = value_number(size), words[2] = value_number(margin);
    for (int k = 1; k < drawing->count; k++) words[SETTINGS + k - 1] = drawing->args[k];
    int skipped = shaped ? 0 : SETTINGS;
    Instr *text =
        lower_words(l, OP_TEXT, words + skipped, SETTINGS + drawing->count - 1 - skipped, drawing->span);
    text->var = mask, text->imm.i = shaped;
    return margin;
}

static void draw_text(Lowerer *l, const Drawing *drawing) {
    Builder *b = &l->b;
    Instr *at[2], *extent[2], *position[2], *dot[2], *inside[2];
    bool shaped = drawing->font || drawing->size;
    if (!read_point(l, drawing->args[0], at, drawing->span)) return;
    if (shaped && drawing->scale)
        lower_error(l, drawing->span, "'scale' is for the 5x7 letters; a font takes a 'size'");
    Var *mask = ir_var(b->program, "text", TYPE_BUFFER, CELL_BYTE);
    Instr *scale = number_op(l, OP_MAX, drawing->scale ? drawing->scale : build_int(b, 1), build_int(b, 1));
    Instr *margin = make_mask(l, drawing, mask);
    for (int d = 0; d < 2; d++) at[d] = number_op(l, OP_SUB, at[d], margin);
    Instr *size[2] = {build_size(b, mask, 0), NULL};
    size[1] = build_size(b, mask, 1);
    for (int d = 0; d < 2; d++) extent[d] = number_op(l, OP_MUL, size[d], scale);
    open_box(l, drawing, at, extent, position);
    for (int d = 0; d < 2; d++) {
        dot[d] = number_op(l, OP_DIV, number_op(l, OP_SUB, position[d], at[d]), scale);
        inside[d] = number_op(l, OP_INSIDE, dot[d], size[d]);
    }
    Instr *cover = build_load(b, mask, number_op(l, OP_AND, inside[0], inside[1]), 2, dot);
    if (shaped)
        blend(l, drawing, cover, position);
    else
        paint(l, drawing, cover, position[0], position[1]);
}

static const struct {
    const char *name, *parameters;
    bool more; // takes further arguments
    void (*draw)(Lowerer *l, const Drawing *drawing);
    const char *help;
} stages[] = {
    {"drawBox", "colour, <x, y>, [width, height]", false, draw_box,
     "A pipe stage that draws the outermost pixels of a box."},
    {"fillBox", "colour, <x, y>, [width, height]", false, fill_box, "A pipe stage that fills a box."},
    {"drawCircle", "colour, <x, y>, radius", false, draw_circle,
     "A pipe stage that draws a circle's outline."},
    {"drawSegment", "colour, <x0, y0>, <x1, y1>", false, draw_segment,
     "A pipe stage that draws a line between two pixels."},
    {"drawArrow", "colour, <x0, y0>, <x1, y1>", false, draw_arrow,
     "A pipe stage that draws an arrow from one pixel to another."},
    {"drawLine", "colour, rho, theta", false, draw_line,
     "A pipe stage that draws the line x cos(theta) + y sin(theta) = rho."},
    {"drawText", "colour, <x, y>, values..., font = \"sans\", size = 24", true, draw_text,
     "A pipe stage that draws the values as print writes them. With neither font nor size, the letters are "
     "5x7 dots, times `scale`."},
};

static int find(const char *name) {
    for (int k = 0; k < COUNT_OF(stages); k++)
        if (strcmp(stages[k].name, name) == 0) return k;
    return -1;
}

bool drawing_exists(const char *name) {
    return find(name) >= 0;
}

bool drawing_topic(int index, Topic *topic) {
    if (index >= COUNT_OF(stages)) return false;
    *topic = (Topic){stages[index].name, stages[index].parameters, stages[index].help};
    return true;
}

void drawing_suggest(Suggestion *suggestion) {
    for (int k = 0; k < COUNT_OF(stages); k++) suggestion_offer(suggestion, stages[k].name);
}

static bool take_setting(Lowerer *l, Drawing *drawing, const Expr *argument) {
    if (argument->kind != EXPR_NAMED) return false;
    bool font = strcmp(argument->name, "font") == 0;
    if (strcmp(argument->name, "scale") == 0)
        return (drawing->scale = lower_index(l, argument->left)) != NULL;
    if (!font && strcmp(argument->name, "size") != 0) return false;
    Value value = lower_expr(l, argument->left);
    if (value_expect(l, value, font ? KIND_STRING : KIND_NUMBER, argument->left->span))
        *(font ? &drawing->font : &drawing->size) = font ? value.part[0] : as_float(l, value.part[0]);
    return true;
}

void lower_drawing(Lowerer *l, const PipeStage *stage, Symbol *image) {
    int which = find(stage->name), count = 0;
    Value *args = ARENA_ARRAY(l->arena, Value, stage->arguments.count);
    Drawing drawing = {.image = image, .span = stage->span};
    for (int k = 0; k < stage->arguments.count; k++) {
        const Expr *argument = stage->arguments.items[k];
        if (!stages[which].more || !take_setting(l, &drawing, argument))
            args[count++] = lower_expr(l, argument);
    }
    if (count < 3 || (count > 3 && !stages[which].more)) {
        lower_error(l, stage->span, "'%s' is called as %s(%s)", stage->name, stage->name,
                    stages[which].parameters);
        return;
    }
    args[0] = value_for_pixel(l, args[0]);
    if (!image || !value_expect_numeric(l, args[0], stage->span)) return;
    drawing.colour = args[0], drawing.args = args + 1, drawing.count = count - 1;
    const Builder outer = l->b;
    Instr *scope = build_nest(&l->b, OP_SCOPE);
    scope->flags |= FLAG_DRAWING;
    l->b = builder_in(&outer, scope->body);
    stages[which].draw(l, &drawing);
    l->b = outer;
}
