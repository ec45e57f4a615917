"""The Python package: arrays in and out, parameters, and errors."""

import contextlib
import inspect
import io
import itertools
import os
import pickle
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from PIL import Image

import vplang
from tests.cli.harness import VPI
from tests.python.harness import RANDOM, WHITE, picture

SHIFT = vplang.compile("img > main > img { p@img { p = 255 - <1,0>p; } }")
SAME = vplang.compile("img > main > img { }")


def shifted(image):
    result = WHITE[image.dtype.name] - np.concatenate([image[:, 1:], image[:, -1:]], axis=1)
    if image.shape[2:] == (4,):
        result[..., 3] = image[..., 3]
    return result


class Vectors(unittest.TestCase):
    def test_a_matrix_acts_as_in_numpy(self):
        apply = vplang.compile("main(m = mat3(1), v = vec3(1)) > {w, t} { w = m * v; t = transpose(m); }")
        for matrix in RANDOM.integers(9, size=(3, 3, 3)):
            vector, turned = apply(matrix, (1, 2, 0.5))
            assert_array_equal(vector, matrix @ (1, 2, 0.5))
            assert_array_equal(turned, matrix.T)
        self.assertEqual(apply()[0], (1, 1, 1))
        with self.assertRaisesRegex(TypeError, "'v' takes a vector of 2 to 4 numbers"):
            apply(v=(1, 2, 3, 4, 5))
        with self.assertRaisesRegex(vplang.Error, "a mat3 cannot be multiplied by a vec2"):
            apply(v=(1, 2))

    def test_components_are_the_last_axis(self):
        places = vplang.compile("img > main > at { (array)at[img]; c@at { c = c.yx; } }")(picture(4, 5))
        assert_array_equal(places, np.dstack(np.indices((4, 5))))


class Images(unittest.TestCase):
    def test_a_float_image_is_clamped_only_by_integers(self):
        stretch = vplang.compile("img > main > out { out = img * 3 - 255; }")
        image = picture(5, 70, 3, dtype="float32")
        assert_allclose(stretch(image), image * 3 - 1, atol=1e-6)
        for dtype, channels in itertools.product(["uint8", "uint16"], [(), (3,)]):
            image, white = picture(5, 70, *channels, dtype=dtype), WHITE[dtype]
            assert_array_equal(stretch(image), np.clip(image.astype(int) * 3 - white, 0, white))

    def test_every_form_comes_back_as_it_went_in(self):
        for dtype, channels in itertools.product(WHITE, [(), (3,), (4,)]):
            with self.subTest(dtype=dtype, channels=channels):
                image = picture(37, 71, *channels, dtype=dtype)
                result = SHIFT(image)
                self.assertEqual((result.shape, result.dtype), (image.shape, image.dtype))
                assert_allclose(result, shifted(image), rtol=0, atol=2e-7)

    def test_any_strides_and_the_input_is_unchanged(self):
        for dtype in WHITE:
            whole = picture(40, 90, 4, dtype=dtype)
            before = whole.copy()
            whole.flags.writeable = False
            unaligned = np.frombuffer(b"." + whole.tobytes(), dtype, offset=1).reshape(whole.shape)
            views = {
                "crop": whole[3:20, 5:80],
                "reversed": whole[::-1, ::-2, ::-1],
                "bgr": whole[..., 2::-1],
                "one channel": whole[..., 1],
                "transposed": whole.transpose(1, 0, 2),
                "planar": np.asfortranarray(whole),
                "broadcast": np.broadcast_to(whole[:1, :, :1], (5, 90, 3)),
                "swapped": whole.astype(whole.dtype.newbyteorder()),
                "unaligned": unaligned,
                "one pixel": whole[:1, :1],
            }
            for name, view in views.items():
                with self.subTest(dtype=dtype, view=name):
                    assert_allclose(SHIFT(view), shifted(view), rtol=0, atol=2e-7)
            assert_array_equal(whole, before)

    def test_a_large_image_is_shared_among_threads(self):
        image = picture(700, 900, 3)
        assert_array_equal(SHIFT(image), shifted(image))

    def test_converting_by_rows_gives_what_converting_whole_does(self):
        """A call converts between the rows of its blocks, and a stream before and after them."""
        scripts = [
            "a > main > a { }",
            "a > main > {a, b} { b = a; p@a { p = (<0,-3>p + <1,2>p) / 2; } }",
            "a > main > a { a.border = wrap; p@a { p = <0,-2>p; } p@a { p = <1,3>p; } }",
            "a > main > a { a.border = mirror; p@a { p = max(<0,-5>p, <0,4>p); } }",
            "a > main > {n, a} { p@a { n += p.G > 9; } p@a { p.B = n % 200; } }",
            "a > main > a { p@a { p = p.G; p.A = p.y; } }",
            "a > main > a { p@a { p = a[p.y, p.x]; } }",
            "a > main > a { c = a[3, 70]; p@a { p -= c; } a[1, 1] = #red; }",
            "a > main > b { (image)b[90, 95]; }",
            "import std; a > Blur(2) | Sobel | Resize(150) > b;",
        ]
        self.addCleanup(vplang.configure)
        forms = [("uint8", 3), ("uint8",), ("uint16", 4), ("float32", 3)]
        for rows, text in itertools.product(["", "1", "3"], scripts):
            with mock.patch.dict(os.environ, VPI_FUSE_ROWS=rows):
                vplang.configure(jit="tcc", threads=3)
                function = vplang.compile(text)
                for dtype, *channels in forms:
                    with self.subTest(rows=rows, text=text, dtype=dtype, channels=channels):
                        image = picture(131, 203, *channels, dtype=dtype)[::-1]
                        assert_equal(function(image), next(function.stream([image])))

    def test_grey_takes_the_luma_and_alpha_is_added(self):
        assert_array_equal(
            vplang.compile("a > main > a { p@a { p = #red; } }")(picture(2, 2)), [[76, 76]] * 2
        )
        keyed = vplang.std.ChromaKey(np.array([[[0, 200, 0], [200, 0, 0]]], np.uint8), (0, 200, 0))
        assert_array_equal(keyed[..., 3], [[0, 255]])

    def test_floats_are_clamped(self):
        assert_array_equal(SAME(np.array([[-1, 2, np.nan, np.inf]], np.float32)), [[0, 1, 0, 1]])

    def test_an_image_from_nothing_and_from_pillow(self):
        made = vplang.compile("main(n = 2) > out { (image)out[n, 1]; p@out { p.G = p.x; } }")(3)
        assert_array_equal(made, np.array([[[0, 0, 0], [0, 1, 0], [0, 2, 0]]], np.uint8))
        assert_array_equal(SAME(Image.fromarray(made)), made)

    def test_the_library_gives_the_commands_bytes(self):
        image = picture(48, 64, 3)
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(image).save(f"{folder}/in.png")
            for name, arguments in (
                ("Blur", [4]),
                ("Median", [1]),
                ("Resize", [40]),
                ("Threshold", []),
                ("Gamma", [2.2]),
            ):
                with self.subTest(name):
                    Path(folder, "s.vp").write_text(
                        f"import std; a > {name}({', '.join(map(str, arguments))}) > b;"
                    )
                    subprocess.run([VPI, "s.vp", "in.png", "out.png"], cwd=folder, check=True)
                    with Image.open(f"{folder}/out.png") as wanted:
                        assert_array_equal(getattr(vplang.std, name)(image, *arguments), wanted)

    def test_every_filter_of_the_library_is_there(self):
        self.assertGreater(len(dir(vplang.std)), 30)
        for name in dir(vplang.std):
            self.assertTrue(getattr(vplang.std, name).__doc__, name)
        with self.assertRaisesRegex(AttributeError, "no filter '_Reach'"):
            vplang.std._Reach  # noqa: B018


class OtherValues(unittest.TestCase):
    def test_arrays_keep_their_shape(self):
        add = vplang.compile("(array)a > main > a { c@a { c += c.x; } }")
        for dtype in "?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8":
            for shape in (5,), (2, 3), (3, 1), (2, 3, 4), (2, 1, 3, 4), (0,), (2, 0):
                with self.subTest(dtype=dtype, shape=shape):
                    array = RANDOM.integers(0, 100, shape[::-1]).astype(dtype).T
                    result = add(array)
                    self.assertEqual(result.dtype, "f4" if dtype[0] == "f" else "i4")
                    assert_array_equal(result, array + np.arange(shape[-1]))
        assert_array_equal(add([[-1, 2.5]]), [[-1, 3.5]])
        for huge in np.array([2**31]), np.array([2**64 - 1], "u8"):
            self.assertRaisesRegex(ValueError, "32 bits", add, huge)

    def test_outputs_come_as_a_tuple(self):
        f = vplang.compile('a > main > {a, n, x, c, s} { n = 1 << 40; x = 0.25; c = a[0, 0]; s = "é"; }')
        image, *rest = f(np.array([[[1, 2, 3]]], np.uint8))
        self.assertEqual(
            [(type(each), each) for each in rest],
            [(int, 1 << 40), (float, 0.25), (tuple, (1, 2, 3)), (str, "é")],
        )
        self.assertIsNone(vplang.compile("main { }")())

    def test_parameters(self):
        f = vplang.compile(
            'main(a = 1.0, b = 2, c = #red, s = "x", d = 10 * b) > {a, b, c, s, d} { a /= 4; b /= 4; }'
        )
        self.assertEqual(f(), (0.25, 0, (255, 0, 0), "x", 20))
        self.assertEqual(f(2, 9, s="y", c=[1, 2, 3]), (0.5, 2, (1, 2, 3), "y", 90))
        self.assertEqual(
            f(np.float32(2), np.array(1.0), (0.5, 0, 0), d=np.int8(3)), (0.5, 0.25, (0.5, 0, 0), "x", 3)
        )
        self.assertEqual(f(), (0.25, 0, (255, 0, 0), "x", 20))
        self.assertEqual(f.fix(b=8)(), (0.25, 2, (255, 0, 0), "x", 80))
        self.assertEqual(str(inspect.signature(f)), "(a=1.0, b=2, c=(255, 0, 0), s='x', d=None)")

    def test_functions_other_than_main(self):
        made = vplang.functions("x > Twice > y { y = 2 * x; }  a > Add((array)k) > a { p@a { p += k[1]; } }")
        self.assertEqual([made["Twice"](x) for x in (2, 0.25, (1, 2, 3))], [4, 0.5, (2, 4, 6)])
        assert_array_equal(made["Add"](np.zeros((1, 1), np.uint8), [3, 7]), [[7]])
        self.assertEqual(vplang.compile("x > Half > y { y = x / 2; }")(9), 4)
        self.assertRaisesRegex(vplang.Error, "choose one of A, B", vplang.compile, "A { } B { }")

    def test_files_imports_and_pickles(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lib.vp").write_text("const n = 6;")
            Path(folder, "é.vp").write_text(
                'import "lib.vp";\r\nmain(k = 1) > m { m = k * n; }', encoding="utf-16"
            )
            f = vplang.load(Path(folder, "é.vp"))
            self.assertEqual(pickle.loads(pickle.dumps(f.fix(k=7)))(), 42)
            self.assertRaises(FileNotFoundError, vplang.load, Path(folder, "none.vp"))

    def test_prints_and_warnings(self):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            vplang.compile("a > main { p@a { print(p.R); } }")(np.array([[4, 5]], np.uint8))
        self.assertEqual(printed.getvalue(), "4\n5\n")
        printed.close()
        with contextlib.redirect_stdout(printed), self.assertRaisesRegex(ValueError, "closed file"):
            vplang.compile("print(1);")()
        with self.assertWarnsRegex(vplang.ScriptWarning, "<text>:1:.*warning"):
            vplang.compile("a > main > a { p@a { p = p.R / 255; } }")(picture(1, 1))


class Errors(unittest.TestCase):
    def test_a_scripts_errors_have_their_places(self):
        with self.assertRaises(vplang.Error) as caught:
            vplang.compile("a > main > a {\n  p@a { p = nope; }\n}", name="bad.vp")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.file, error.line, error.column), ("bad.vp", 2, 13))
        self.assertRegex(str(error), r"^bad.vp:2:13: error: .*'nope'.*\n.*p = nope;")
        self.assertRaisesRegex(vplang.Error, "radius must be from 0", vplang.std.Blur, picture(4, 4), -1)
        self.assertRaisesRegex(vplang.Error, "too large", vplang.std.Resize, picture(4, 4), 65536, 65536)
        self.assertEqual(vplang.std.Blur(picture(4, 4), 1).shape, (4, 4))

    def test_a_wrong_image_is_told_what_is_wanted(self):
        for kind, wrong in (
            (TypeError, np.zeros((4, 4))),
            (TypeError, np.zeros((4, 4), bool)),
            (TypeError, np.zeros((4, 4), np.float16)),
            (TypeError, np.zeros((4, 4), "M8[s]")),
            (TypeError, np.zeros((4, 4), object)),
            (TypeError, np.zeros((4, 4), "u1,u1")),
            (ValueError, np.zeros(4, np.uint8)),
            (ValueError, np.zeros((4, 4, 2), np.uint8)),
            (ValueError, np.zeros((3, 8, 8), np.uint8)),
            (ValueError, np.zeros((1,) * 9, np.uint8)),
            *(
                (TypeError, each)
                for each in (None, 3, 1.5, "a.png", b"ab", {}, object(), (4, b"ab"), np.uint8(1))
            ),
        ):
            with self.subTest(repr(wrong)[:40]), self.assertRaises(kind) as caught:
                SAME(wrong)
            self.assertIn("'img' takes an image: (height, width) or", str(caught.exception))
        self.assertRaisesRegex(ValueError, "at least 1", SAME, np.zeros((0, 4, 3), np.uint8))
        self.assertRaisesRegex(ValueError, "too large", SAME, np.broadcast_to(np.uint8(0), (10**6, 10**6)))

    def test_wrong_arguments(self):
        image, blur = picture(4, 4), vplang.std.Blur
        self.assertRaisesRegex(TypeError, "'img' takes an image", blur)
        self.assertRaisesRegex(TypeError, "at most 2 arguments", blur, image, 1, 2)
        self.assertRaisesRegex(TypeError, "no input or parameter 'size'", blur, image, size=1)
        self.assertRaisesRegex(TypeError, "'radius' twice", blur, image, 1, radius=1)
        self.assertRaisesRegex(TypeError, "'gamma' takes", vplang.std.Gamma, image)
        for wrong in "2", image, 1j, [1, 2]:
            self.assertRaisesRegex(TypeError, "'radius' takes a number", blur, image, wrong)
        self.assertRaisesRegex(OverflowError, "64 bits", blur, image, 2**70)
        self.assertRaisesRegex(TypeError, "str or bytes", vplang.compile, Path("a.vp"))
        self.assertRaisesRegex(ValueError, "jit is one of", vplang.configure, jit="fast")
        self.assertRaisesRegex(ValueError, "threads is from", vplang.configure, threads=-1)
