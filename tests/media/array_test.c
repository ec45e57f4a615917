#include "rt/media/arrays/array_formats.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

static Error error;

static bool read_bytes(const char *name, const void *bytes, size_t size, ArrayData *array) {
    ScratchPath path = scratch_path(name);
    FILE *file = must(fopen(path.text, "wb"), "cannot write");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    return array_read(path.text, array, &error);
}

static bool read_npy(const char *type, const char *order, const char *shape, const char *cells, size_t size,
                     ArrayData *array) {
    char bytes[256] = "\x93NUMPY\x01";
    int length =
        snprintf(bytes + 10, 120, "{'descr': '%s', 'fortran_order': %s, 'shape': %s}\n", type, order, shape);
    bytes[8] = (char)length;
    memcpy(bytes + 10 + length, cells, size);
    return read_bytes("a.npy", bytes, 10 + (size_t)length + size, array);
}

// Also frees the cells.
static void expect(ArrayData *array, const char *expected) {
    char text[512] = "";
    FILE *out = must(fmemopen(text, sizeof text, "w"), "no memory");
    for (int d = 0; d < array->rank; d++) fprintf(out, "[%lld]", (long long)array->size[d]);
    fputs(array->is_float ? " float" : " int", out);
    for (int64_t i = 0; array->cells && i < array_cell_count(array); i++)
        fprintf(out, " %.10g",
                array->is_float ? (double)((float *)array->cells)[i] : ((int32_t *)array->cells)[i]);
    fclose(out);
    free(array->cells);
    assert_string_equal(array->rank ? text : error.message, expected);
}

static void expect_text(const char *name, const char *text, const char *expected) {
    ArrayData array;
    if (read_bytes(name, text, strlen(text), &array))
        expect(&array, expected);
    else
        assert_contains(error.message, expected);
}

static void npy_of_any_type_and_order(void **state) {
    (void)state;
    ArrayData array;
    read_npy("|u1", "False", "(2, 3)", "\1\2\3\4\5\xff", 6, &array);
    expect(&array, "[3][2] int 1 2 3 4 5 255");
    read_npy("|i1", "True", "(2, 3)", "\1\2\3\4\5\xff", 6, &array);
    expect(&array, "[3][2] int 1 3 5 2 4 -1");
    read_npy(">i2", "False", "(2,)", "\1\2\xff\xfe", 4, &array);
    expect(&array, "[2] int 258 -2");
    read_npy("<i8", "False", "()", "\0\0\0\x80\xff\xff\xff\xff", 8, &array);
    expect(&array, "[1] int -2147483648");
    read_npy("<f2", "False", "(2,)", "\0\xbe\0\x7c", 4, &array);
    expect(&array, "[2] float -1.5 inf");
    read_npy(">f8", "False", "(1,)", "\x3f\xd0\0\0\0\0\0\0", 8, &array);
    expect(&array, "[1] float 0.25");
}

static void bad_npy_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"<u4", "(1,)", "does not fit"},
        {"<i4", "(2,)", "cut short"},
        {"<c8", "(1,)", "cells must be"},
        {"|O", "(1,)", "cells must be"},
        {"|u1", "(1,1,1,1,1)", "4 dimensions"},
        {"|u1", "(0, 3)", "empty"},
        {"|u1", "(-1,)", "damaged"},
        {"|u1", "(4294967296, 4294967296)", "too large"},
        {"|u1", "(268435457,)", "too large"},
        {"|u1", "(268435456,)", "cut short"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ArrayData array;
        assert_false(read_npy(cases[i][0], "False", cases[i][1], "\0\0\0\x80", 4, &array));
        assert_contains(error.message, cases[i][2]);
    }
    expect_text("a.npy", "1,2,3,4,5,6", "a.npy: not a NumPy array file");
}

static void csv_as_people_save_it(void **state) {
    (void)state;
    expect_text("a.csv", "1,2,3\n4,5,6\n", "[3][2] int 1 2 3 4 5 6");
    expect_text("a.CSV", "\xef\xbb\xbfx;y\r\n\"1\"; 2\r\n\r\n3;-.5e1", "[2][2] float 1 2 3 -5");
    expect_text("a.csv", "# note\r1\t2 \r3 4 # end", "[2][2] int 1 2 3 4");
    expect_text("a.csv", "1\n2\n2147483647\n", "[3] int 1 2 2147483647");
    expect_text("a.csv", "4294967296,0.5,nan", "[3] float 4294967296 0.5 nan");
    expect_text("a.csv", "1,2\n3\n", "a.csv:2: expected 2 numbers");
    expect_text("a.csv", "1,2\n3,x\n", "a.csv:2: `x` is not a number");
    expect_text("a.csv", "1,,2\n", "a.csv:1: a number is missing");
    expect_text("a.csv", "1,5;2,5\n", "a.csv:1: the separators are mixed");
    expect_text("a.csv", "1\n2147483648\n", "a.csv:2: a number does not fit");
    expect_text("a.csv", "x,y\n", "holds no numbers");
    expect_text("a.csv", "", "the file is empty");
}

static void cube_has_red_fastest_and_channels_last(void **state) {
    (void)state;
    expect_text("a.cube",
                "# made up\nTITLE \"A b\"\nLUT_3D_SIZE 2\nDOMAIN_MAX 1 1 1\n"
                "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 .5\n1 0 .5\n0 1 .5\n1 1 .5\n",
                "[2][2][2][3] float 0 1 0 1 0 1 0 1 0 0 1 1 0 0 1 1 0 0 0 0 0.5 0.5 0.5 0.5");
    expect_text("a.cube", "LUT_3D_SIZE 2\n0 0 0\n", "it has 1 of 8 colours");
    expect_text("a.cube", "LUT_3D_SIZE 257\n", "a.cube:1: LUT_3D_SIZE must be");
    expect_text("a.cube", "LUT_1D_SIZE 2\n", "only 3-D tables");
    expect_text("a.cube", "DOMAIN_MAX 2 2 2\n", "inputs from 0 to 1");
    expect_text("a.cube", "0 0 0\n", "expected LUT_3D_SIZE");
}

static void stacks_read_back(void **state) {
    (void)state;
    float cells[] = {1, -2, 3};
    ArrayData row = {1, {3, 1, 1, 1}, true, cells}, array;
    for (int csv = 0; csv < 2; csv++) {
        ScratchPath path = scratch_path(csv ? "a.csv" : "a.npy");
        ArrayWriter *writer = must(array_writer_open(path.text, true, NULL, &error), error.message);
        assert_true(array_writer_put(writer, &row, &error) && array_writer_put(writer, &row, &error));
        assert_true(array_writer_finish(writer, &error));
        assert_false(array_read(path.text, &array, &error));
        assert_true(array_writer_close(writer, WRITE_WHOLE, &error));
        array_read(path.text, &array, &error);
        expect(&array, "[3][2] float 1 -2 3 1 -2 3");
    }
}

static void an_uneven_stack_leaves_no_file(void **state) {
    (void)state;
    int32_t cells[] = {1, 2};
    ArrayData row = {1, {2, 1, 1, 1}, false, cells};
    ScratchPath path = scratch_path("a.npy");
    ArrayWriter *writer = must(array_writer_open(path.text, true, NULL, &error), error.message);
    assert_true(array_writer_put(writer, &row, &error));
    row.size[0] = 1;
    assert_false(array_writer_put(writer, &row, &error));
    assert_false(array_writer_close(writer, WRITE_WHOLE, &error));
    assert_contains(error.message, "differs in size");
    assert_int_equal(scratch_files(".", NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(npy_of_any_type_and_order), SCRATCH_TEST(bad_npy_is_refused),
        SCRATCH_TEST(csv_as_people_save_it),     SCRATCH_TEST(cube_has_red_fastest_and_channels_last),
        SCRATCH_TEST(stacks_read_back),          SCRATCH_TEST(an_uneven_stack_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
