"""The Python package: YUV images and their tags."""

import itertools
import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

import vplang
from tests.cli.harness import VPI
from tests.python.harness import RANDOM
from vplang import Yuv

SAME = vplang.compile("(yuv)img > main > img { }")
TAGS = "depth", "matrix", "transfer", "primaries", "range", "fields", "aspect"


def picture(depth=8, chroma=(3, 35), alpha=False, size=(5, 69), **tags):
    shapes = [size, chroma, chroma] + [size] * alpha
    planes = [RANDOM.integers(2**depth, size=shape, dtype="u1" if depth == 8 else "u2") for shape in shapes]
    return Yuv(*planes, depth=depth, **tags)


class Images(unittest.TestCase):
    def assert_same(self, got, wanted):
        for name in "yuva":
            assert_array_equal(getattr(got, name), getattr(wanted, name), name, strict=True)
        self.assertEqual([getattr(got, tag) for tag in TAGS], [getattr(wanted, tag) for tag in TAGS])

    def test_every_form_comes_back_to_the_bit(self):
        for form in itertools.product(
            (8, 9, 10, 12, 16), ((5, 69), (5, 35), (3, 35), (3, 69)), (False, True)
        ):
            with self.subTest(form):
                image = picture(*form)
                self.assert_same(SAME(image), image)

    def test_a_script_sees_and_sets_tags(self):
        f = vplang.compile("""(yuv)img > main > {img, s} {
            s = format("%d %s %s %s %s %s %g", img.depth, img.matrix, img.transfer, img.primaries,
                       img.range, img.fields, img.aspect);
            img.transfer = hlg;
        }""")
        image = picture(
            10, matrix="bt2020", transfer="pq", primaries=12, range="full", fields="top_first", aspect=1.5
        )
        got, seen = f(image)
        self.assertEqual(seen, "10 bt2020 pq other full top_first 1.5")
        self.assert_same(got, replace(image, transfer="hlg"))

    def test_it_converts_as_the_command_does(self):
        image = picture(chroma=(3, 35), size=(6, 70), matrix="bt601")
        script = "img > main > img { p@img { p = <1,0>p; } }"
        with tempfile.TemporaryDirectory() as folder:
            planes = b"".join(plane.tobytes() for plane in (image.y, image.u, image.v))
            Path(folder, "in.y4m").write_bytes(b"YUV4MPEG2 W70 H6 F25:1 C420mpeg2\nFRAME\n" + planes)
            Path(folder, "s.vp").write_text(script)
            subprocess.run([VPI, "s.vp", "in.y4m", "out.png"], cwd=folder, check=True)
            with Image.open(f"{folder}/out.png") as wanted:
                assert_array_equal(vplang.compile(script)(image), wanted)

    def test_rgb_goes_to_a_yuv_port(self):
        white = SAME(np.full((2, 2, 3), 255, "u1"))
        planes = (np.full((2, 2), code, "u1") for code in (235, 128, 128))
        self.assert_same(white, Yuv(*planes, depth=8, matrix="bt601", transfer="srgb"))

    def test_a_float_port_keeps_super_whites(self):
        bright = Yuv(*(np.full((1, 1), code, "u1") for code in (255, 128, 128)))
        got = vplang.compile("(float image)img > main > r { r = img[0, 0].R; }")(bright)
        self.assertAlmostEqual(got, 239 * 255 / 219, 2)

    def test_the_library_works_on_planes(self):
        image = picture(10)
        self.assert_same(
            vplang.std.FlipY(image), replace(image, y=image.y[::-1], u=image.u[::-1], v=image.v[::-1])
        )

    def test_frames_have_history(self):
        frames = [picture(10, matrix="bt2020") for _ in range(3)]
        delayed = vplang.compile("(yuv)img > main > old { (yuv)old = img@last; }").stream(frames)
        for got, before in zip(list(delayed)[1:], frames[:-1], strict=True):
            self.assert_same(got, before)
        whole = vplang.compile("(yuv stream)s > main > s { f@s { u@f.U { u = 0; } } }").stream(frames)
        for got, frame in zip(whole, frames, strict=True):
            self.assert_same(got, replace(frame, u=0 * frame.u))
        with self.assertRaisesRegex(ValueError, "like the first: YUV"):
            list(SAME.stream([picture(), np.zeros((5, 69, 3), "u1")]))
        self.assertRaisesRegex(TypeError, "not one image", SAME.stream, frames[0])

    def test_frames_know_their_rate_but_not_their_count(self):
        frames = [picture(), picture()]
        rate = vplang.compile("(yuv)img > main > n { n = img.fps; }")
        self.assertEqual(list(rate.stream(frames, fps=30)), [30, 30])
        count = vplang.compile("(yuv)img > main > n { n = img.frames; }")
        self.assertRaisesRegex(vplang.Error, "unknown until it ends", list, count.stream(frames))

    def test_wrong_images(self):
        image = picture(10)
        for change, error, words in (
            ({"u": image.u[:1]}, ValueError, "plane U is 35 wide and 1 high, but must be 35 and 3"),
            ({"v": image.v.astype("u1")}, ValueError, "plane V: its cells must be those of Y"),
            ({"y": image.y << 6}, ValueError, "plane Y has a code that needs more than 10 bits"),
            ({"y": image.y / 2}, TypeError, "'img.y' takes a plane"),
            ({"v": None}, TypeError, "'img.v' takes a plane"),
            ({"depth": 8}, ValueError, "from 9 to 16 in uint16"),
            ({"depth": 2**40}, ValueError, "from 8 to 16 bits"),
            ({"matrix": "bt700"}, ValueError, "matrix of 'img' is one of bt709"),
            ({"range": 1}, ValueError, "limited, full"),
            ({"aspect": float("nan")}, ValueError, "aspect is from"),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(error, words, SAME, replace(image, **change))
        self.assertRaisesRegex(TypeError, "not Yuv", vplang.compile("(array)a > main > a { }"), image)
        self.assertRaisesRegex(
            TypeError, r"'l\[0\]' takes", vplang.compile("(list)l > main > l { }"), [image]
        )
