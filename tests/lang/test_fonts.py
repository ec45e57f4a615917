"""drawText in a font, against Pillow's text in the same font files."""

import subprocess

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.cli.harness import TIMEOUT, CommandTest

WIDTH, HEIGHT, AT, SIZE = 1100, 260, (20, 10), 96


def font_file(name):
    return subprocess.check_output(["fc-match", "-f", "%{file}", name], text=True, timeout=TIMEOUT)


def pillow(text, font="DejaVu Sans", **settings):
    picture = Image.new("L", (WIDTH, HEIGHT))
    face = ImageFont.truetype(font_file(font), SIZE, layout_engine=ImageFont.Layout.RAQM)
    ImageDraw.Draw(picture).text(AT, text, 255, face, **settings)
    return np.asarray(picture, float)


def unlikeness(a, b):
    """The share of the ink that is not in both. Pillow hints its letters, so it is never 0."""
    return abs(a - b).sum() / (a + b).sum()


class Fonts(CommandTest):
    def run_script(self, body, *options, status=0):
        script = self.write("text.vp", f"main > out {{ (image)out[{WIDTH}, {HEIGHT}];\n{body} }}")
        return self.vpi(*options, script, "out.npy", status=status)[1]

    def picture(self, body, *options):
        self.assertEqual(self.run_script(body, *options), "")
        return np.load(self.folder / "out.npy").astype(float)

    def drawn(self, text, font="DejaVu Sans"):
        stage = f'drawText(#white, <{AT[0]}, {AT[1]}>, "{text}", font = "{font}", size = {SIZE})'
        return self.picture(f"out > {stage} > out;")[..., 0]

    def test_shaping(self):
        """Each is like Pillow's, and far less like Pillow's without the feature."""
        for text, without in [
            ("AVATAR To Wave", {"features": ["-kern"]}),
            ("«Tv» AY", {"features": ["-kern"]}),
            ("fifl office fifl fifl", {"features": ["-liga"]}),
            ("مرحبا بالعالم لا", {"features": ["-init", "-medi", "-fina"]}),
            ("שָׁלוֹם (abc) 12", {"direction": "ltr"}),
            ("abc שלום 12 def", {"direction": "rtl"}),
        ]:
            with self.subTest(text):
                ours = self.drawn(text)
                error = unlikeness(ours, pillow(text))
                self.assertLess(error, 0.08)
                self.assertLess(error, 0.8 * unlikeness(ours, pillow(text, **without)))

    def test_ways_to_name_a_font(self):
        bold = self.drawn("Bold", font_file("DejaVu Serif:bold"))
        self.assertLess(unlikeness(bold, pillow("Bold", "DejaVu Serif:bold")), 0.08)
        for name in "DejaVu Serif:bold", "DejaVu Serif Bold", "No Such Face,DejaVu Serif:bold":
            np.testing.assert_array_equal(self.drawn("Bold", name), bold, name)
        for name in "sans", "sans-serif", "serif", "monospace":
            self.assertTrue(self.drawn("a", name).any(), name)

    def test_another_font_gives_a_missing_letter(self):
        boxes = pillow("שלום", "DejaVu Serif")
        self.assertGreater(unlikeness(self.drawn("שלום", "DejaVu Serif"), boxes), 0.3)
        self.assertFalse(np.array_equal(self.drawn("ש", "DejaVu Serif"), self.drawn("ל", "DejaVu Serif")))

    def test_lines(self):
        first, second = self.drawn("Ag"), self.drawn("\\nxy")
        np.testing.assert_array_equal(self.drawn("Ag\\r\\nxy\\n"), first + second)
        np.testing.assert_array_equal(second, np.roll(self.drawn("xy"), round(1.164 * SIZE), axis=0))
        self.assertFalse(self.drawn("").any())

    def test_text_is_blended_and_cut_at_the_edges(self):
        cover = self.drawn("jÅg")[40:, 50:, None] / 255
        stage = f'drawText(#red, <{AT[0] - 50}, {AT[1] - 40}>, "jÅg", font = "DejaVu Sans", size = {SIZE})'
        got = self.picture(f"p@out {{ p = #teal; }} out > {stage} > out;")[:-40, :-50]
        np.testing.assert_allclose(got, cover * [255, 0, 0] + (1 - cover) * [0, 128, 128], atol=0.51)

    def test_from_a_parallel_block(self):
        stage = 'drawText(rgb(9 * k, 255, 0), <25 * k, 3 * k>, format("%02d", k), size = 20 + k)'
        wanted = self.picture(f"for (k = 0; k < 40; k++) out > {stage} > out;", "--jit", "off")
        got = self.picture(f"k@range(40) {{ out > {stage} > out; }}", "--jit", "tcc", "--threads", "3")
        self.assertTrue(wanted.any())
        np.testing.assert_array_equal(got, wanted)

    def test_faults_have_their_place(self):
        for setting, saying in [
            ('font = "No Such Face"', "there is no font 'No Such Face'"),
            ('font = "gone.ttf"', "the font 'gone.ttf' cannot be read"),
            ('font = "./text.vp"', "the font './text.vp' cannot be read"),
            ("size = 0.5", "a font's size must be from 1 to 4096, but is 0.5"),
            ("size = 4097", "a font's size must be from 1 to 4096, but is 4097"),
            ("size = 9, scale = 2", "'scale' is for the 5x7 letters"),
        ]:
            with self.subTest(setting):
                said = self.run_script(f'out > drawText(#white, <0, 0>, "a", {setting}) > out;', status=1)
                self.assertIn(f"text.vp:2:7: error: {saying}", said)
