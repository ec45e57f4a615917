// A thread runs two columns of the rows that share chroma, and keeps what they store. In 4:2:0:
//
//     for (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1):  the body, with variables for its stores;
//     pack_block(x, y, the four colours);
//
// The picture is made of whole squares.
#include "lang/loop/gpu/squares.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/grid.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"
#include "lang/loop/gpu/yuv.h"

// In instructions, for each pixel of a block.
enum { PACK_PIXEL_COST = 2 * STORE_COST + 2 * LOAD_COST + 40 };

static Node *run_pixel(Thread *t, bool interior, Node *x, Node *y) {
    const Kernel *kernel = t->kernel;
    Iteration *iteration = iteration_of_kernel(t, t->inputs, interior);
    Node **stored = ARENA_ARRAY(t->nest->arena, Node *, kernel->uses.count);
    grid_place(t, iteration, x, y);
    thread_run_region(t, iteration, kernel->root->body);
    for (int k = 0; k < kernel->uses.count; k++)
        if (t->places[k].stored) stored[k] = thread_get(t, t->places[k].stored);
    return yuv_colour_of(t, stored, false, x, y);
}

static void run_square(Thread *t, bool interior) {
    YuvLayout layout = t->fusion->output;
    Node *left = grid_counter(t, 0, t->first, SQUARE_COLUMNS);
    Node *top = grid_counter(t, 1, t->row, 1 + layout.shift_y), *colours[2][SQUARE_COLUMNS];
    for (int down = 0; down <= layout.shift_y; down++)
        for (int across = 0; across < SQUARE_COLUMNS; across++)
            colours[down][across] =
                run_pixel(t, interior, thread_plus(t, left, across), thread_plus(t, top, down));
    for (int across = 0; across < SQUARE_COLUMNS; across += 1 + layout.shift_x) {
        Node call = {.text = "pack_block", .args = {thread_plus(t, left, across), top}};
        for (int corner = 0; corner < 4; corner++)
            call.args[2 + corner] = colours[corner >> 1 & layout.shift_y][across + (corner & layout.shift_x)];
        call.cost = PACK_PIXEL_COST << (layout.shift_x + layout.shift_y);
        thread_call(t, CALL_DONE, call);
    }
}

void squares_run(Thread *t) {
    bool deep = t->fusion->output.deep;
    Node *zero = node_number(t->nest, deep ? TYPE_FLOAT : TYPE_INT, (Scalar){0});
    for (int k = 0; k < 3; k++)
        if (t->fusion->packed[k])
            t->places[t->fusion->packed[k]->index].stored =
                thread_variable(t, zero, deep ? range_any() : range_ints(0, UINT8_MAX));
    node_open(t->nest, NODE_IF, t->live, 1);
    if (t->kernel->interior[0]) {
        Node *inside = grid_is_interior(t, t->first, thread_plus(t, t->first, SQUARE_COLUMNS), t->row,
                                        thread_plus(t, t->row, t->schedule->tile.rows));
        node_open(t->nest, NODE_IF, inside, OFTEN_INSIDE);
        run_square(t, true);
        node_otherwise(t->nest, OFTEN_AT_BORDER);
    }
    run_square(t, false);
    if (t->kernel->interior[0]) node_close(t->nest);
    node_close(t->nest);
}
