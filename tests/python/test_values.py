"""The Python package: doubles, typed arrays, float images, lists and tables."""

import math
import unittest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import vplang
from tests.python.harness import RANDOM, dots

SMALL_RGB = 1, 2, 3
DTYPES = {
    "uint8": "u1",
    "int16": "i2",
    "uint16": "u2",
    "int": "i4",
    "int64": "i8",
    "float": "f4",
    "double": "f8",
}
SAME_LIST = vplang.compile("(list)l > main > l { }")
PYRAMID = vplang.functions("""
    import std;
    (float image)img > Split(depth = 3) > (list)bands {
        for (k = 0; k < depth; k++) {
            half = Resize(img, (img.width + 1) / 2, (img.height + 1) / 2, AREA);
            bands[k] = img - Resize(half, img.width, img.height);
            img = half;
        }
        bands[depth] = img;
    }
    (list)bands > Join > img {
        img = bands[bands.size(0) - 1];
        for (k = bands.size(0) - 2; k >= 0; k--)
            img = bands[k] + Resize(img, bands[k].width, bands[k].height);
    }""")


def assert_same(got, wanted):
    assert_array_equal(got, wanted, strict=True)


class Numbers(unittest.TestCase):
    def test_a_double_default_makes_a_double(self):
        f = vplang.compile("main(x = double(0.1), y = double(1) / 3, z = 0.5) > {x, y, z} { x *= 3; }")
        self.assertEqual(f(), (0.1 * 3, 1 / 3, 0.5))
        self.assertEqual(f(1e300, z=0.1), (1e300 * 3, 1 / 3, float(np.float32(0.1))))
        self.assertEqual(f(2**40 + 1)[0], 3 * (2**40 + 1))
        self.assertEqual(f.fix(x=np.float64(0.7))()[0], 0.7 * 3)
        self.assertEqual(f.parameters[0], vplang.Port("x", vplang.Kind.NUMBER, True, 0.1, typed=True))


class Arrays(unittest.TestCase):
    def test_any_cells_become_the_declared_ones(self):
        for name, dtype in DTYPES.items():
            f = vplang.compile(f"({name} array)a > main > a {{ }}")
            for given in "?", "i1", "u2", "u4", "i8", "u8":
                with self.subTest(name=name, given=given):
                    array = RANDOM.integers(-(2**40) * (given != "u8"), 2**40, (3, 70)).astype(given).T
                    assert_same(f(array), array.astype(dtype))
            assert_same(f(np.zeros((2, 0))), np.zeros((2, 0), dtype))

    def test_only_a_declared_port_keeps_64_bits(self):
        f = vplang.compile("{(double array)a, (array)b, c} > F > {a, b, c} { }")
        array = RANDOM.random((2, 3, 4, 5))[::-1]
        for got, dtype in zip(f(array, array, array), ("f8", "f4", "f4"), strict=True):
            assert_same(got, array.astype(dtype))
        self.assertRaisesRegex(ValueError, "'c' must fit in 32 bits", f, array, array, np.array([2**40]))
        self.assertRaisesRegex(ValueError, "64 bits", f, np.array([2**63], "u8"), array, array)

    def test_in_a_stream(self):
        f = vplang.compile("{img, (int64 array)a} > main > {a, (uint16 array)b} { a += img[0, 0].R; b = a; }")
        for level, (a, b) in enumerate(f.stream(dots([0, 1], SMALL_RGB), [2**50 - 1])):
            assert_same(a, np.array([2**50 - 1 + level]))
            assert_same(b, np.array([[65535], [0]][level], "u2"))


class FloatImages(unittest.TestCase):
    def test_nothing_is_clamped(self):
        f = vplang.compile("(float image)img > main > img { p@img { p *= 2; } }")
        for channels in (), (3,), (4,):
            image = RANDOM.integers(-40, 40, (5, 70, *channels)).astype("f4") / 8
            wanted = 2 * image
            if channels == (4,):
                wanted[..., 3] = image[..., 3]
            assert_same(f(image), wanted)
            assert_same(list(f.stream([image / 64, image]))[1], wanted)

    def test_a_whole_stream(self):
        f = vplang.compile("(float stream)s > main > s { f@s { p@f { p -= 255; } } }")
        frames = np.array([0.5, 4, -2], "f4").reshape(3, 1, 1)
        assert_same(np.array(list(f.stream(frames))), frames - 1)

    def test_a_declared_output_is_float32(self):
        f = vplang.compile("img > main > {(float image)a, b} { a = b = img - 255; }")
        a, b = f(np.array([[0, 255]], "u1"))
        assert_same(a, np.array([[-1, 0]], "f4"))
        assert_same(b, np.zeros((1, 2), "u1"))
        made = vplang.compile("main > a { (float image)a[1, 1]; a[0, 0] = 510; }")()
        assert_same(made, np.full((1, 1, 3), 2, "f4"))


class Lists(unittest.TestCase):
    def test_a_pyramid_gives_back_its_input(self):
        image = RANDOM.integers(256, size=(31, 45, 3), dtype="u1")
        bands = PYRAMID["Split"](image)
        self.assertEqual([band.shape[:2] for band in bands], [(31, 45), (16, 23), (8, 12), (4, 6)])
        self.assertLess(bands[0].min(), 0)
        assert_allclose(PYRAMID["Join"](bands), image / 255, atol=1e-5)

    def test_elements_keep_their_forms(self):
        for dtype in "i4", "i8", "f4", "f8":
            arrays = [(100 * RANDOM.random(shape)).astype(dtype) for shape in ((2, 3), (5,), (0,), (2, 2, 2))]
            for got, wanted in zip(SAME_LIST(arrays), arrays, strict=True):
                assert_same(got, wanted)
        for dtype in "u1", "u2":
            images = tuple(RANDOM.integers(256, size=(n, 70, 4), dtype=dtype) for n in (1, 3))
            for got, wanted in zip(SAME_LIST(images), images, strict=True):
                assert_same(got, wanted)
        self.assertEqual(SAME_LIST([]), [])
        self.assertEqual(vplang.compile("main > (list)l { }")(), [])

    def test_typed_elements_and_vectors(self):
        f = vplang.compile(
            "main > {(list)a, (list)b} { (uint8 array)c = {257}; a[0] = c; b[0] = {vec2(1, 2)}; }"
        )
        (a,), (b,) = f()
        assert_same(a, np.array([1], "u1"))
        assert_same(b, np.array([[1, 2]], "f4"))

    def test_in_a_stream(self):
        f = vplang.compile("{img, (list)l} > main > l { l[1] = img; }")
        got = [
            [each[0, 0, 0] for each in made]
            for made in f.stream(list(dots([1, 2], SMALL_RGB)), list(dots([9], SMALL_RGB)))
        ]
        self.assertEqual(got, [[9, 1], [9, 2]])

    def test_wrong_lists(self):
        for value, error, words in (
            (np.zeros((2, 2)), TypeError, "'l' takes a list of images or of arrays, not ndarray"),
            (3, TypeError, "not int"),
            ([[1], "a"], TypeError, r"'l\[1\]' takes an array"),
            ([[1], None], TypeError, r"'l\[1\]' takes an array"),
            ([[1], [0.5]], ValueError, "element 1 of the list has another type of cell"),
            ([*dots([1], SMALL_RGB), np.zeros((1, 1, 4), "u1")], ValueError, "element 1 .* alpha"),
            ([[1]] * 65537, ValueError, "0 to 65536 elements"),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, SAME_LIST, value)


class Tables(unittest.TestCase):
    def test_rows_are_dictionaries(self):
        f = vplang.compile("""main(s = "") > {(table)t, (table)none} {
            emit(t, id = 1 << 60, x = 2.0, s); emit(t, d = double(1) / 3, big = -1 / 0.0, nan = 0 / 0.0);
        }""")
        for text in 'é\n"\\\r\u2028', "":
            (first, second), none = f(text)
            self.assertEqual(repr(first), repr({"id": 2**60, "x": 2.0, "s": text}))
            self.assertEqual(
                (repr(second), none), (repr({"d": 1 / 3, "big": -math.inf, "nan": math.nan}), [])
            )

    def test_a_table_goes_in_empty(self):
        f = vplang.compile("(table)t > Add(x) > t { emit(t, x); }")
        self.assertEqual(f([], 3), [{"x": 3}])
        self.assertRaisesRegex(TypeError, r"given as \[\], not rows", f, [{"x": 1}], 3)

    def test_each_frame_has_its_own_rows(self):
        f = vplang.compile("img > main > (table)t { if (FRAME != 1) emit(t, r = img[0, 0].R); }")
        self.assertEqual(list(f.stream(dots([5, 6, 7], SMALL_RGB))), [[{"r": 5}], [], [{"r": 7}]])

    def test_whole_streams(self):
        body = "f@s { emit(t, n = FRAME); }"
        stream = vplang.compile(f"(stream)s > main > (table)t {{ {body} }}").stream(dots([5, 6], SMALL_RGB))
        self.assertEqual(list(stream), [[{"n": 0}, {"n": 1}]])
        stream = vplang.compile(f"(stream)s > main > {{s, (table)t}} {{ {body} }}").stream(
            dots([5, 6], SMALL_RGB)
        )
        self.assertEqual([rows for _, rows in stream], [[{"n": 0}], [{"n": 1}]])
        self.assertEqual(stream.result, [])
