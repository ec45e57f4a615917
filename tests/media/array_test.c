#include "rt/media/arrays/array_formats.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

static Error error;
static char noted[sizeof(Error)];

static void keep_note(void *context, const char *message) {
    (void)context;
    snprintf(noted, sizeof noted, "%s", message);
}

static const Notes notes = {.say = keep_note};

static bool read_bytes(const char *name, const void *bytes, size_t size, ArrayData *array) {
    ScratchPath path = scratch_path(name);
    FILE *file = must(fopen(path.text, "wb"), "cannot write");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    noted[0] = '\0';
    return array_read(path.text, false, array, &notes, &error);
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

static void expect_noted(const char *name, const char *text, const char *expected, const char *note) {
    ArrayData array;
    if (read_bytes(name, text, strlen(text), &array))
        expect(&array, expected);
    else
        assert_contains(error.message, expected);
    if (*note)
        assert_contains(noted, note);
    else
        assert_string_equal(noted, "");
}

static void expect_text(const char *name, const char *text, const char *expected) {
    expect_noted(name, text, expected, "");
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
    expect_text("a.csv", "\x93x\x94,y\n1,2\n", "[2] int 1 2");
    expect_text("a.csv", "1\n2\n2147483647\n", "[3] int 1 2 2147483647");
    expect_text("a.csv", "4294967296,0.5,nan", "[3] float 4294967296 0.5 nan");
    expect_text("a.csv", "1,2\n3\n", "a.csv:2: expected 2 numbers");
    expect_text("a.csv", "1,2\n3,x\n", "a.csv:2: column 2: `x` is not a number");
    expect_text("a.csv", "1,,2\n", "a.csv:1: column 2: a number is missing");
    expect_text("a.csv", "1,2\n3;4\n", "a.csv:2: column 1: `3;4` is not a number; keep to one separator");
    expect_text("a.csv", "1\n2147483648\n", "a.csv:2: column 1: a number does not fit");
    expect_text("a.csv", "x,y\n", "holds no numbers");
    expect_text("a.csv", "", "the file is empty");
}

static void a_spreadsheets_error_is_no_comment(void **state) {
    (void)state;
    expect_text("a.csv", "#N/A,2,3\n4,5,6\n", "a.csv:1: column 1: `#N/A` is a spreadsheet's error");
    expect_text("a.csv", "1,2\n#DIV/0!,8\n", "a.csv:2: column 1: `#DIV/0!`");
    expect_text("a.csv", "1\t#NAME?\n2\t#NAME?\n", "a.csv:1: column 2: `#NAME?`");
    expect_text("a.csv", "1 2 #N/A\n", "a.csv:1: column 3: `#N/A`");
    expect_text("a.csv", "1\n#NV\n3\n", "a.csv:2: column 1: `#NV`");
    expect_text("a.csv", "#Н/Д\n3\n", "a.csv:1: column 1: `#Н/Д`");
    expect_text("a.csv", "1;2\n#¡VALOR!;3\n", "a.csv:2: column 1: `#¡VALOR!`");
    expect_text("a.csv", "1;2\n#YOK;3\n", "a.csv:2: column 1: `#YOK`");
    expect_text("a.csv", "1,2\n####,3\n", "a.csv:2: column 1: `####`");
    expect_text("a.csv", "1,2\n\"#N/A\",3\n", "a.csv:2: column 1: `#N/A`");
    expect_text("a.csv", "2\n1.#INF\n", "a.csv:2: column 1: `1.#INF`");
    expect_text("a.csv", "#\n#####\n#R,G\n#9,9\n#TODO! more\n# N/A\n1,2#N\n#x,3\n3,4. # 5\n",
                "[2][2] float 1 2 3 4");
}

static void only_a_plain_heading_is_left_out(void **state) {
    (void)state;
    expect_text("a.csv", "−1,0,1\n-2,0,2\n–1,0,1\n", "[3][3] int -1 0 1 -2 0 2 -1 0 1");
    expect_text("a.csv", "Na,K (%),幅\n1,2,3\n", "[3] int 1 2 3");
    expect_text("a.csv", "Time (s)\tGain\n1\t2\n", "[2] int 1 2");
    expect_text("a.csv", "Sobel\n1,0,-1\n", "[3] int 1 0 -1");
    expect_noted("a.csv", "id,2020,2021\n1,2,3\n", "[3] int 1 2 3", "a.csv:1: this line has numbers in it");
    expect_noted("a.csv", "Channel 1\n5\n6\n", "[2] int 5 6", "left out as a heading");
    expect_noted("a.csv", "a,b\n1,2,3\n", "[3] int 1 2 3", "the heading has 2 names, but each row has 3");
    expect_text("a.csv", "oops,2,3\n4,5,6\n", "column 1: `oops` is not a number; if the line is a heading");
    expect_text("a.csv", "n/a,1,2\n4,5,6\n", "a.csv:1: column 1: `n/a`");
    expect_text("a.csv", "NULL\n4\n", "a.csv:1: column 1: `NULL`");
    expect_text("a.csv", "(7),(1)\n4,5\n", "a.csv:1: column 1: `(7)`");
    expect_text("a.csv", "€5\n4\n", "a.csv:1: column 1: `€5`");
    expect_text("a.csv", "１２\n4\n", "a.csv:1: column 1: `１２`");
    expect_text("a.csv", "x,y\nm,s\n1,2\n", "a.csv:2: column 1: `m` is not a number; a heading is one line");
}

static void margins_and_row_names_go_but_holes_are_refused(void **state) {
    (void)state;
    expect_text("a.csv", "1,2,\n3,4,\n,,\n", "[2][2] int 1 2 3 4");
    expect_text("a.csv", "sep=;\n;;\n;x;y\n;1;2\n;3;4\n", "[2][2] int 1 2 3 4");
    expect_text("a.csv", "\t1 \t 2\n\t3\t4\t\n", "[2][2] int 1 2 3 4");
    expect_noted("a.csv", ",a,b\n0,1,2\n1,3,4\n", "[2][2] int 1 2 3 4", "left out as the rows' names");
    expect_noted("a.csv", ",0,1\n0,1,2\n1,3,4\n", "[2][2] int 1 2 3 4", "rows' names");
    expect_noted("a.csv", "\"\",\"V1\"\n\"a b\",5\n\"c\",6\n", "[2] int 5 6", "rows' names");
    expect_noted("a.csv", "1\n\n3\n", "[2] int 1 3", "a.csv:2: the empty line is skipped");
    expect_noted("a.csv", "\"\"\n2\n3\n", "[2] int 2 3", "a.csv:1: the empty line is skipped");
    expect_text("a.csv", "# gains\n\n2\n3\n\n", "[2] int 2 3");
    expect_text("a.csv", "1\t\t3\n4\t\t6\n", "a.csv:1: column 2: a number is missing");
    expect_text("a.csv", "1\t2\t\n\t3\t4\n", "a.csv:2: column 1: a number is missing");
    expect_text("a.csv", ",0,1\n5,6,7\n", "a.csv:1: column 1: a number is missing");
    expect_text("a.csv", "1,2\n3,\n", "a.csv:2: column 2: a number is missing");
    expect_text("a.csv", "1,2,\n3,4,5\n", "a.csv:1: column 3: a number is missing");
    expect_text("a.csv", "x;y;z\n1;;\n2;;\n3;4;5\n", "a.csv:2: column 2: a number is missing");
    expect_text("a.csv", "1,2,\n3,4,5,6\n", "a.csv:2: expected 2 numbers");
    expect_text("a.csv", "x,y,z\n1,2,\n", "a.csv:1: column 3: the heading names this column");
}

static void a_comma_is_a_decimal_mark_only_where_it_must_be(void **state) {
    (void)state;
    expect_noted("a.csv", "1,5;2\n1,125;-0,5e1\n", "[2][2] float 1.5 2 1.125 -5", "decimal marks");
    expect_noted("a.csv", "1,5\t2,25\n", "[2] float 1.5 2.25", "decimal marks");
    expect_noted("a.csv", "gain\n\"1,5\"\n2\n", "[2] float 1.5 2", "decimal marks");
    expect_text("a.csv", "1,\t5\n", "[2] int 1 5");
    expect_text("a.csv", "gain\n1,5\n2,5\n3,25\n", "a.csv:1: the heading names one column");
    expect_text("a.csv", "size\n1,234,567\n", "a.csv:1: the heading names one column");
    expect_text("a.csv", "1;2,500\n", "a.csv:1: column 2: the comma may mark decimals or thousands");
    expect_text("a.csv", "1.234;2,5\n",
                "a.csv:1: column 2: this number has a comma, and one on line 1 a point");
    expect_text("a.csv", "1;1.234,5\n", "`1.234,5` is not a number; keep to one separator");
    expect_text("a.csv", "1;1\u00A0234\n", "do not group digits");
    expect_text("a.csv", "1,5 2,5\n", "`5 2` is not a number");
    expect_text("a.csv", "3\n1,5\n", "a.csv:2: column 1: `1,5` is not a number");
}

static void cubes_of_other_kinds(void **state) {
    (void)state;
    expect_text("a.cube", "LUT_1D_SIZE 2\n1 2 3\n4 5 6\n", "[2][1][1][3] float 1 4 2 5 3 6");
    expect_text("a.cube", "LUT_1D_SIZE 2\nDOMAIN_MIN -1 0 0\nDOMAIN_MAX 1 2 4\n1 2 3\n4 5 6\n",
                "[2][1][1][6] float 1 4 2 5 3 6 -1 1 0 2 0 4");
    expect_noted("a.cube", "LUT_1D_SIZE 2\nGAMUT 2020\n0 0 0\n1 1 1\n", "[2][1][1][3] float 0 1 0 1 0 1",
                 "a.cube:2: the unknown keyword `GAMUT`");
    expect_text("a.cube", "LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n", "a.cube:2: a 1-D table before a 3-D one");
    expect_text("a.cube", "LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 1 1\n0 0 0\n", "minimum must be below");
    expect_text("a.cube", "LUT_1D_SIZE 2\n0,5 0 0\n", "a.cube:2: column 1: `0,5` is not a number");
}

static void cube_has_red_fastest_and_channels_last(void **state) {
    (void)state;
    expect_text("a.cube",
                "# made up\nTITLE \"A b\"\nLUT_3D_SIZE 2\nDOMAIN_MAX 1 1 1\n"
                "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 .5\n1 0 .5\n0 1 .5\n1 1 .5\n",
                "[2][2][2][3] float 0 1 0 1 0 1 0 1 0 0 1 1 0 0 1 1 0 0 0 0 0.5 0.5 0.5 0.5");
    expect_text("a.cube", "LUT_3D_SIZE 2\n0 0 0\n", "it has 1 of 8 colours");
    expect_text("a.cube", "LUT_3D_SIZE 257\n", "a.cube:1: LUT_3D_SIZE must be");
    expect_text("a.cube", "0 0 0\n", "expected LUT_3D_SIZE");
}

static void stacks_read_back(void **state) {
    (void)state;
    float cells[] = {1, -2, 3};
    ArrayData row = {.rank = 1, .size = {3, 1, 1, 1}, .is_float = true, .cells = cells}, array;
    for (int csv = 0; csv < 2; csv++) {
        ScratchPath path = scratch_path(csv ? "a.csv" : "a.npy");
        ArrayWriter *writer =
            must(array_writer_open(path.text, true, &(WriterOptions){0}, &error), error.message);
        assert_true(array_writer_put(writer, &row, &error) && array_writer_put(writer, &row, &error));
        assert_true(array_writer_finish(writer, &error));
        assert_false(array_read(path.text, false, &array, &notes, &error));
        assert_true(array_writer_close(writer, WRITE_WHOLE, &error));
        array_read(path.text, false, &array, &notes, &error);
        expect(&array, "[3][2] float 1 -2 3 1 -2 3");
    }
}

static void an_uneven_stack_leaves_no_file(void **state) {
    (void)state;
    int32_t cells[] = {1, 2};
    ArrayData row = {.rank = 1, .size = {2, 1, 1, 1}, .cells = cells};
    ScratchPath path = scratch_path("a.npy");
    ArrayWriter *writer =
        must(array_writer_open(path.text, true, &(WriterOptions){0}, &error), error.message);
    assert_true(array_writer_put(writer, &row, &error));
    row.size[0] = 1;
    assert_false(array_writer_put(writer, &row, &error));
    assert_false(array_writer_close(writer, WRITE_WHOLE, &error));
    assert_contains(error.message, "differs in size");
    assert_int_equal(scratch_files(".", NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(npy_of_any_type_and_order),
        SCRATCH_TEST(bad_npy_is_refused),
        SCRATCH_TEST(csv_as_people_save_it),
        SCRATCH_TEST(cube_has_red_fastest_and_channels_last),
        SCRATCH_TEST(a_spreadsheets_error_is_no_comment),
        SCRATCH_TEST(only_a_plain_heading_is_left_out),
        SCRATCH_TEST(margins_and_row_names_go_but_holes_are_refused),
        SCRATCH_TEST(a_comma_is_a_decimal_mark_only_where_it_must_be),
        SCRATCH_TEST(cubes_of_other_kinds),
        SCRATCH_TEST(stacks_read_back),
        SCRATCH_TEST(an_uneven_stack_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
