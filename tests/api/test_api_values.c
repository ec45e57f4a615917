// Doubles, typed arrays, float and YUV images, lists and tables, through the library.
#include "tests/api/fixture.h"

#include <fenv.h>

static vplang_view row_of(void *cells, vplang_cell cell, int64_t count, int64_t bytes) {
    return (vplang_view){cell, 1, {count}, 1, .plane = {{cells, {bytes}}}};
}

static vplang_value *array_of(Fixture *f, vplang_view view) {
    return must(vplang_array(f->context, &view, &f->error), "no array");
}

static void read_row(Fixture *f, const vplang_value *array, vplang_view view) {
    assert_int_equal(vplang_type_of(array)->cell, view.cell);
    succeed(f, vplang_read(array, &view, &f->error));
}

static void passes_doubles(void **state) {
    Fixture *f = *state;
    compile(f, "main(x = double(-0.1), y = 0.1) > {x, y} { x *= 3; }", NULL);
    assert_true(vplang_port_at(f->program, 0)->typed && !vplang_port_at(f->program, 1)->typed);
    succeed(f, vplang_run(f->instance, &f->error));
    assert_true(vplang_get_double(output(f, 0), 0) == -0.1 * 3);
    assert_true(vplang_get_double(output(f, 1), 0) == (double)0.1F);
    succeed(f, set(f, "x", vplang_double(1e15 + 1)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_false(vplang_is_constant(f->instance, 0));
    assert_int_equal(vplang_type_of(output(f, 0))->cell, VPLANG_FLOAT64);
    assert_int_equal(vplang_get_integer(output(f, 0), 0), 3000000000000003);
    assert_true(vplang_get_float(output(f, 0), 0) == 3e15F);
}

static void arrays_have_the_cells_of_their_ports(void **state) {
    Fixture *f = *state;
    compile(f,
            "{(double array)a, (array)b, (int64 array)c} > main > {a, b, c, (int16 array)d, (uint8 array)e} "
            "{ c += 1; d = c; e = c; }",
            NULL);
    double reals[] = {0.1, 1e300}, doubles[2];
    int64_t longs[] = {INT64_C(1) << 60, 39999};
    vplang_value *shared = array_of(f, row_of(reals, VPLANG_FLOAT64, 2, 8));
    succeed(f, set(f, "a", vplang_value_retain(shared)));
    succeed(f, set(f, "b", shared));
    vplang_view lent = row_of(longs, VPLANG_INT64, 2, 8);
    succeed(f, vplang_lend(f->instance, 2, &lent, &f->error));
    succeed(f, vplang_run(f->instance, &f->error));
    float floats[2];
    int16_t words[2];
    uint8_t bytes[2];
    read_row(f, output(f, 0), row_of(doubles, VPLANG_FLOAT64, 2, 8));
    read_row(f, output(f, 1), row_of(floats, VPLANG_FLOAT32, 2, 4));
    read_row(f, output(f, 2), lent);
    read_row(f, output(f, 3), row_of(words, VPLANG_INT16, 2, 2));
    read_row(f, output(f, 4), row_of(bytes, VPLANG_UINT8, 2, 1));
    assert_memory_equal(doubles, reals, sizeof reals);
    assert_true(floats[0] == 0.1F);
    assert_memory_equal(longs, ((int64_t[]){(INT64_C(1) << 60) + 1, 40000}), sizeof longs);
    assert_memory_equal(words, ((int16_t[]){1, -25536}), sizeof words);
    assert_memory_equal(bytes, ((uint8_t[]){1, 64}), sizeof bytes);
    assert_int_equal(vplang_read(output(f, 3), &lent, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "cells are int16");
    lent = row_of(&(uint64_t){UINT64_MAX}, VPLANG_UINT64, 1, 8);
    assert_null(vplang_array(f->context, &lent, &f->error));
    expect_error(f, VPLANG_MISUSE, "fit in 64 bits");
}

static void expect_levels(Fixture *f, const vplang_value *image, float first, float second) {
    float levels[2];
    vplang_view view = vplang_interleaved(levels, VPLANG_FLOAT32, 2, 1, 1, 0);
    succeed(f, vplang_read(image, &view, &f->error));
    assert_memory_equal(levels, ((float[]){first, second}), sizeof levels);
}

static void only_a_float_port_keeps_what_is_outside(void **state) {
    Fixture *f = *state;
    compile(f, "{(float image)a, b} > main > {a, b} { (p, q)@(a, b) { p *= 2; q *= 2; } }", NULL);
    float levels[][2] = {{-1, 3}, {0.25F, 1}}, target[2];
    for (int k = 0; k < 2; k++) {
        vplang_view view = vplang_interleaved(levels[k], VPLANG_FLOAT32, 2, 1, 1, 0);
        vplang_value *image = vplang_image(f->context, &view, &f->error);
        succeed(f, set(f, "a", vplang_value_retain(image)));
        succeed(f, set(f, "b", image));
        succeed(f, vplang_run(f->instance, &f->error));
        expect_levels(f, output(f, 0), 2 * levels[k][0], 2 * levels[k][1]);
        expect_levels(f, output(f, 1), k ? 0.5F : 0, 1);
    }
    compile(f, "(float image)a > main > a { p@a { p *= 2; } }", NULL);
    vplang_view from = vplang_interleaved(levels, VPLANG_FLOAT32, 2, 1, 1, 0),
                to = vplang_interleaved(target, VPLANG_FLOAT32, 2, 1, 1, 0);
    succeed(f, run_between(f, &from, &to));
    assert_memory_equal(target, ((float[]){-2, 6}), sizeof target);
}

static void feeds_float_frames(void **state) {
    Fixture *f = *state;
    compile(f, "{(float image)a, b} > main > {a, b} { p@a { p += <0,0,-1>p; } }", NULL);
    float levels[][2] = {{0.25F, 1}, {-1, 3}};
    for (int k = 0; k < 2; k++) {
        vplang_view view = vplang_interleaved(levels[k], VPLANG_FLOAT32, 2, 1, 1, 0);
        vplang_value *image = vplang_image(f->context, &view, &f->error);
        for (int port = 0; port < 2; port++) succeed(f, vplang_feed(f->instance, port, image, k, &f->error));
        vplang_value_release(image);
        succeed(f, vplang_step(f->instance, NULL, &f->error));
    }
    expect_levels(f, output(f, 0), -0.75F, 4);
    expect_levels(f, output(f, 1), 0, 1);
}

static void makes_and_reads_lists(void **state) {
    Fixture *f = *state;
    compile(f, "(list)l > main > l { (array)n[l.size(0) + 1]; n[0] = 7; l[l.size(0)] = n; l[0][0] += 1; }",
            NULL);
    assert_int_equal(vplang_port_at(f->program, 0)->kind, VPLANG_LIST);
    int32_t cells[] = {1, 2, 3};
    vplang_value *parts[] = {array_of(f, row_of(cells, VPLANG_INT32, 1, 4)),
                             array_of(f, row_of(cells, VPLANG_INT32, 3, 4)), dot(f, 1)};
    for (int count = 0; count <= 2; count += 2) {
        succeed(f, set(f, "l", vplang_list(f->context, parts, count, &f->error)));
        succeed(f, vplang_run(f->instance, &f->error));
        assert_int_equal(vplang_type_of(output(f, 0))->size[0], count + 1);
    }
    static const int32_t wanted[][3] = {{2}, {1, 2, 3}, {7, 0, 0}};
    for (int k = 0; k < 3; k++) {
        vplang_value *element = must(vplang_element(output(f, 0), k, &f->error), "no element");
        int32_t got[3] = {0};
        read_row(f, element, row_of(got, VPLANG_INT32, k ? 3 : 1, 4));
        assert_memory_equal(got, wanted[k], sizeof got);
        vplang_value_release(element);
    }
    read_row(f, parts[0], row_of(cells, VPLANG_INT32, 1, 4));
    assert_int_equal(cells[0], 1);
    assert_null(vplang_element(output(f, 0), 3, &f->error));
    expect_error(f, VPLANG_MISUSE, "index 3 is outside the list, whose size is 3");
    assert_null(vplang_element(parts[0], 0, &f->error));
    expect_error(f, VPLANG_MISUSE, "only a list has elements");
    assert_null(vplang_list(f->context, parts, 3, &f->error));
    expect_error(f, VPLANG_MISUSE, "element 2 of the list is an image, but the first is an array");
    vplang_view view = row_of(cells, VPLANG_INT32, 3, 4);
    assert_int_equal(vplang_read(output(f, 0), &view, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "only an image or an array");
    assert_int_equal(vplang_set(f->instance, 0, parts[0], &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "'l' takes a list, not an array");
    for (int k = 0; k < 3; k++) vplang_value_release(parts[k]);
}

static void a_table_goes_on_from_its_rows(void **state) {
    Fixture *f = *state;
    compile(f, "(table)t > main(n = 0) > t { emit(t, n, half = n / 2.0); }", NULL);
    succeed(f, set(f, "t", vplang_table()));
    for (int k = 1; k <= 2; k++) {
        succeed(f, set(f, "n", vplang_integer(k)));
        succeed(f, vplang_run(f->instance, &f->error));
        assert_int_equal(vplang_type_of(output(f, 0))->size[0], k);
        succeed(f, vplang_set(f->instance, 0, output(f, 0), &f->error));
    }
    assert_string_equal(vplang_get_string(output(f, 0)),
                        "{\"n\": 1, \"half\": 0.5}\n{\"n\": 2, \"half\": 1.0}\n");
    assert_int_equal(set(f, "t", vplang_string("{")), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "'t' takes a table, not a string");
}

static void each_step_has_its_own_rows(void **state) {
    Fixture *f = *state;
    compile(f, "img > main > (table)t { if (FRAME != 1) emit(t, r = img[0, 0].R); }", NULL);
    static const char *const rows[] = {"{\"r\": 10}\n", "", "{\"r\": 12}\n"};
    for (int k = 0; k < 3; k++) {
        vplang_value *frame = dot(f, (uint8_t)(10 + k));
        succeed(f, vplang_feed(f->instance, 0, frame, k, &f->error));
        vplang_value_release(frame);
        succeed(f, vplang_step(f->instance, NULL, &f->error));
        assert_string_equal(vplang_get_string(output(f, 0)), rows[k]);
        assert_int_equal(vplang_type_of(output(f, 0))->frame, k);
    }
    succeed(f, vplang_feed(f->instance, 0, NULL, 0, &f->error));
    assert_int_equal(vplang_step(f->instance, NULL, &f->error), VPLANG_END);
    assert_null(output(f, 0));
}

// 3 by 3 pixels, with U and V side by side as in NV12.
typedef struct {
    uint16_t y[9], uv[8], a[9];
} Codes;

static void view_codes(Codes *codes, vplang_view planes[4]) {
    planes[0] = vplang_interleaved(codes->y, VPLANG_UINT16, 3, 3, 1, 0);
    planes[3] = vplang_interleaved(codes->a, VPLANG_UINT16, 3, 3, 1, 0);
    for (int k = 0; k < 2; k++)
        planes[k + 1] = (vplang_view){VPLANG_UINT16, 2, {2, 2}, 1, .plane = {{codes->uv + k, {4, 8}}}};
}

static void passes_yuv_codes_and_tags(void **state) {
    Fixture *f = *state;
    compile(f, "(yuv)img > main > {img, m} { y@img.Y { y += 0.25; } m = img.matrix; img.transfer = hlg; }",
            NULL);
    assert_true(vplang_port_at(f->program, 0)->yuv);
    Codes in = {{0, 1, 2, 3, 4, 5, 6, 1000, 1023}, {0, 1023, 2, 3, 512, 5, 6, 7}, {0, 1, 1023}}, out;
    vplang_view from[4], to[4];
    view_codes(&in, from), view_codes(&out, to);
    const vplang_tags tags = {10, .matrix = 9, .transfer = 16, .fields = VPLANG_BOTTOM_FIRST, .aspect = 2};
    vplang_set_target(f->instance, give_view, NULL);
    succeed(f, set(f, "img", vplang_yuv(f->context, from, 4, &tags, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    succeed(f, vplang_read_yuv(output(f, 0), to, 4, &f->error));
    for (int k = 0; k < 8; k++) in.y[k]++;
    assert_memory_equal(&in, &out, sizeof in);
    assert_string_equal(vplang_get_string(output(f, 1)), "bt2020");
    const vplang_type *type = vplang_type_of(output(f, 0));
    assert_true(type->yuv && type->chroma[0] == 2 && type->chroma[1] == 2 && type->cell == VPLANG_UINT16);
    assert_true(type->tags.depth == 10 && type->tags.transfer == 18 && type->tags.aspect == 2);
    assert_int_equal(type->tags.fields, VPLANG_BOTTOM_FIRST);
    vplang_value *opaque = vplang_yuv(f->context, from, 3, &tags, &f->error);
    succeed(f, vplang_read_yuv(opaque, to, 4, &f->error));
    assert_int_equal(out.a[0], 1023);
    vplang_value_release(opaque);
}

static void refuses_wrong_yuv(void **state) {
    Fixture *f = *state;
    Codes codes = {.uv[1] = 1024};
    vplang_view planes[4];
    view_codes(&codes, planes);
    static const struct {
        vplang_tags tags;
        const char *words;
    } cases[] = {{{.depth = 10}, "plane V has a code that needs more than 10 bits"},
                 {{.depth = 8}, "from 9 to 16 in uint16"},
                 {{.matrix = 14}, "matrix is one of"},
                 {{.aspect = -1}, "aspect is from"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        assert_null(vplang_yuv(f->context, planes, 3, &cases[k].tags, &f->error));
        expect_error(f, VPLANG_MISUSE, cases[k].words);
    }
    assert_null(vplang_yuv(f->context, planes, 2, NULL, &f->error));
    expect_error(f, VPLANG_MISUSE, "3 or 4 planes");
    vplang_value *image = vplang_yuv(f->context, planes, 3, NULL, &f->error), *rgb = dot(f, 1);
    planes[2].size[0] = 1;
    assert_int_equal(vplang_read_yuv(image, planes, 3, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "plane V is 1 wide and 2 high, but must be 2 and 2");
    assert_int_equal(vplang_read_yuv(rgb, planes, 3, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "only a YUV image");
    vplang_value_release(image), vplang_value_release(rgb);
}

static void reads_yuv_as_rgb(void **state) {
    Fixture *f = *state;
    uint8_t codes[] = {235, 128, 128};
    vplang_view planes[3];
    for (int k = 0; k < 3; k++) planes[k] = vplang_interleaved(codes + k, VPLANG_UINT8, 1, 1, 1, 0);
    for (int full = 0; full < 2; full++) {
        vplang_value *image =
            vplang_yuv(f->context, planes, 3, &(vplang_tags){.full_range = full}, &f->error);
        assert_int_equal(level_of(f, image), full ? 235 : 255);
        vplang_value_release(image);
    }
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void shares_yuv_planes_until_the_last_user(void **state) {
    Fixture *f = *state;
    enum { WIDTH = 64, PAGE = 4096 };
    compile(f, "(yuv)img > main > img { img.U = 9; }", NULL);
    uint8_t *memory = memset(must(aligned_alloc(PAGE, PAGE), "no memory"), 100, PAGE), made[WIDTH] = {0};
    vplang_view planes[3];
    for (size_t k = 0; k < 3; k++)
        planes[k] = vplang_interleaved(memory + k * WIDTH, VPLANG_UINT8, WIDTH, 1, 1, 0);
    int calls = 0;
    assert_null(vplang_yuv_shared(f->context, planes, 2, NULL, count_call, &calls, NULL));
    assert_int_equal(calls, 1);
    vplang_value *image = vplang_yuv_shared(f->context, planes, 3, NULL, count_call, &calls, &f->error);
    succeed(f, vplang_set(f->instance, 0, image, &f->error));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_true(vplang_same_plane(image, output(f, 0), 0) && !vplang_same_plane(image, output(f, 0), 1));
    vplang_value_release(image);
    for (int k = 0; k < 3; k++) planes[k].plane[0].data = k == 1 ? made : NULL;
    succeed(f, vplang_read_yuv(output(f, 0), planes, 3, &f->error));
    assert_true(made[5] == 9 && memory[WIDTH + 5] == 100 && calls == 1);
    vplang_reset(f->instance);
    assert_int_equal(calls, 2);
    free(memory);
}

typedef struct {
    uint16_t *memory;
    int origins[3];
} YuvTarget;

static bool give_planes(void *user, int port, const vplang_type *type, const int origins[4],
                        vplang_view planes[4]) {
    (void)port;
    YuvTarget *target = user;
    for (int k = 0; k < 3; k++) target->origins[k] = origins[k];
    for (size_t k = 0; k < 2; k++)
        planes[k] = vplang_interleaved(target->memory + 2 * k, type->cell, 2, 1, 1, 0);
    return true;
}

static void runs_between_yuv_planes(void **state) {
    Fixture *f = *state;
    compile(f, "(yuv)img > main > img { y@img.Y { y /= 2; } }", NULL);
    uint16_t codes[] = {100, 60000, 7, 8, 9, 10}, made[4] = {0};
    vplang_view planes[3];
    for (size_t k = 0; k < 3; k++) planes[k] = vplang_interleaved(codes + 2 * k, VPLANG_UINT16, 2, 1, 1, 0);
    succeed(f, vplang_lend_yuv(f->instance, 0, planes, 3, &(vplang_tags){.depth = 10}, &f->error));
    succeed(f, vplang_run(f->instance, &f->error));
    vplang_view back[3] = {planes[0], planes[1], planes[2]};
    back[0].plane[0].data = back[1].plane[0].data = NULL, back[2].plane[0].data = made;
    succeed(f, vplang_read_yuv(output(f, 0), back, 3, &f->error));
    assert_true(made[0] == 9 && made[1] == 10);
    YuvTarget target = {made, {0}};
    vplang_set_yuv_target(f->instance, give_planes, &target);
    succeed(f, vplang_run(f->instance, &f->error));
    assert_memory_equal(made, ((uint16_t[]){50, 512, 7, 8}), sizeof made);
    assert_memory_equal(target.origins, ((int[]){-1, 0, 0}), sizeof target.origins);
}

static void hands_a_lent_parameter_on_to_a_target(void **state) {
    Fixture *f = *state;
    compile(f, "(yuv)img > main((yuv)other) > out { out = other; }", NULL);
    uint16_t codes[] = {100, 600, 7, 8, 9, 10}, made[4] = {0};
    vplang_view planes[3];
    for (size_t k = 0; k < 3; k++) planes[k] = vplang_interleaved(codes + 2 * k, VPLANG_UINT16, 2, 1, 1, 0);
    for (int port = 0; port < 2; port++)
        succeed(f, vplang_lend_yuv(f->instance, port, planes, 3, &(vplang_tags){.depth = 10}, &f->error));
    YuvTarget target = {made, {0}};
    vplang_set_yuv_target(f->instance, give_planes, &target);
    succeed(f, vplang_run(f->instance, &f->error));
    assert_memory_equal(made, codes, sizeof made);
    assert_memory_equal(target.origins, ((int[]){-1, -1, -1}), sizeof target.origins);
}

enum { WIDE = 333, HIGH = 201, PITCH = 340, GUARD = 77 };

static bool give_padded_planes(void *user, int port, const vplang_type *type, const int origins[4],
                               vplang_view planes[4]) {
    (void)port, (void)origins;
    uint8_t(*memory)[HIGH + 2][PITCH] = user;
    for (int k = 0; k < 3; k++)
        planes[k] = vplang_interleaved(&memory[k][1][3], type->cell, WIDE, HIGH, 1, PITCH);
    return true;
}

// U is stored straight in its target. Y is also read by the block for V, a row further down.
static void stores_nothing_around_a_target(void **state) {
    Fixture *f = *state;
    compile(f,
            "(yuv)img > main > img { y@img.Y { y = 255 - y; } u@img.U { u /= 2; }"
            "(v, y)@(img.V, img.Y) { v = <0,1>y; } }",
            NULL);
    static uint8_t given[HIGH][WIDE], made[3][HIGH + 2][PITCH], wanted[3][HIGH + 2][PITCH];
    for (int k = 0; k < WIDE * HIGH; k++) given[k / WIDE][k % WIDE] = (uint8_t)(k % 251);
    memset(wanted, GUARD, sizeof wanted);
    for (int y = 0; y < HIGH; y++)
        for (int x = 0; x < WIDE; x++) {
            wanted[0][1 + y][3 + x] = 255 - given[y][x], wanted[1][1 + y][3 + x] = given[y][x] / 2;
            wanted[2][1 + y][3 + x] = 255 - given[y + (y < HIGH - 1)][x];
        }
    vplang_view plane = vplang_interleaved(given, VPLANG_UINT8, WIDE, HIGH, 1, 0);
    succeed(f, vplang_lend_yuv(f->instance, 0, (vplang_view[]){plane, plane, plane}, 3, NULL, &f->error));
    vplang_set_yuv_target(f->instance, give_padded_planes, made);
    for (int run = 0; run < 5; run++) {
        memset(made, GUARD, sizeof made);
        succeed(f, vplang_run(f->instance, &f->error));
        assert_memory_equal(made, wanted, sizeof made);
    }
}

// Each frame's level is its number. Returns how many were fed.
static int step_through_clip(Fixture *f) {
    int fed = 0;
    vplang_status status = VPLANG_OK;
    for (; (status = vplang_step(f->instance, NULL, &f->error)) == VPLANG_HUNGRY; fed++) {
        vplang_value *frame = dot(f, (uint8_t)vplang_wanted(f->instance));
        succeed(f, vplang_feed(f->instance, 0, frame, 0, &f->error));
        vplang_value_release(frame);
    }
    succeed(f, status);
    return fed;
}

static void seeks_in_a_clip(void **state) {
    Fixture *f = *state;
    compile(f, "img > main > img { p@img { p = <0,0,-2>p + <0,0,1>p + img.frames - 200; } }", NULL);
    vplang_value *first = dot(f, 0);
    succeed(f, vplang_feed(f->instance, 0, first, 0, &f->error));
    assert_int_equal(vplang_seek(f->instance, 100, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "has no length");
    vplang_reset(f->instance);
    succeed(f, vplang_set_length(f->instance, 203, &f->error));
    succeed(f, vplang_feed(f->instance, 0, first, 0, &f->error));
    vplang_value_release(first);
    succeed(f, vplang_seek(f->instance, 100, &f->error));
    assert_int_equal(step_through_clip(f), 4);
    assert_int_equal(level_of(f, output(f, 0)), 98 + 101 + 3);
    assert_int_equal(step_through_clip(f), 1);
    assert_int_equal(level_of(f, output(f, 0)), 99 + 102 + 3);
    vplang_reach reach = vplang_reach_of(f->instance);
    assert_true(!reach.alone && reach.before == 2 && reach.after == 1 && !reach.indexes && !reach.retimes);
    double fps = 0;
    assert_true(vplang_output_length(f->instance, 1, &fps) == 203 && fps == 25);
    assert_int_equal(vplang_seek(f->instance, 0, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "before the first step");
}

static void unpacks_only_what_was_packed(void **state) {
    Fixture *f = *state;
    compile(f, "F(x = 2) > x { x *= 3; }", "F");
    size_t size = 0;
    char *bytes = must(vplang_pack(f->program, &size, &f->error), "no bytes");
    for (size_t cut = 0; cut < size; cut++) assert_null(vplang_unpack(f->context, bytes, cut, NULL));
    vplang_program *again = must(vplang_unpack(f->context, bytes, size, &f->error), "no program");
    free(bytes);
    assert_string_equal(vplang_entry(again), "F");
    assert_int_equal(vplang_get_integer(vplang_port_at(again, 0)->initial, 0), 2);
    vplang_program_release(again);
}

static void ignores_and_keeps_the_rounding_of_its_host(void **state) {
    Fixture *f = *state;
    compile(f, "main(x = 1.0) > x { x /= 3; }", NULL);
    fesetround(FE_DOWNWARD);
    vplang_status status = vplang_run(f->instance, &f->error);
    int rounding = fegetround();
    fesetround(FE_TONEAREST);
    succeed(f, status);
    assert_true(rounding == FE_DOWNWARD && vplang_get_float(output(f, 0), 0) == 0x1.555556p-2F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        API_TEST(passes_doubles),
        API_TEST(arrays_have_the_cells_of_their_ports),
        API_TEST(only_a_float_port_keeps_what_is_outside),
        API_TEST(feeds_float_frames),
        API_TEST(makes_and_reads_lists),
        API_TEST(a_table_goes_on_from_its_rows),
        API_TEST(each_step_has_its_own_rows),
        API_TEST(passes_yuv_codes_and_tags),
        API_TEST(refuses_wrong_yuv),
        API_TEST(reads_yuv_as_rgb),
        API_TEST(shares_yuv_planes_until_the_last_user),
        API_TEST(runs_between_yuv_planes),
        API_TEST(hands_a_lent_parameter_on_to_a_target),
        API_TEST(stores_nothing_around_a_target),
        API_TEST(seeks_in_a_clip),
        API_TEST(unpacks_only_what_was_packed),
        API_TEST(ignores_and_keeps_the_rounding_of_its_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
