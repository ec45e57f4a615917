"""Float images, from file to file."""

import numpy as np

from tests.std.harness import FilterTest, as_rgb

GRADE = "Levels(low = 90, high = 130) | Gamma(2.2) | Gamma(1 / 2.2) | Levels(90, 130)"
BRIGHT = np.array([[[4, -0.5, 0.25], [1, 2, 100]]], "<f4")


class Floats(FilterTest):
    def test_a_grade_that_cancels_out_loses_no_level(self):
        ramp = as_rgb(np.arange(256, dtype=np.uint8)[None])
        files = self.script(f"a > main > b {{ a > {GRADE} > b; }}"), self.save("in.png", ramp), "out.png"
        self.vpi(*files)
        self.assertLess(len(np.unique(self.load("out.png"))), 50)
        self.vpi("--float", *files)
        np.testing.assert_array_equal(self.load("out.png"), ramp)

    def test_video_keeps_its_levels_and_its_depth(self):
        head = b"YUV4MPEG2 W220 H2 F25:1 Ip A1:1 C444\nFRAME\n"
        samples = bytes(range(16, 236)) * 2 + bytes([128]) * 880
        (self.folder / "in.y4m").write_bytes(head + samples)
        self.vpi("--float", self.script(f"a > main > b {{ a > {GRADE} > b; }}"), "in.y4m", "out.y4m")
        self.assertEqual((self.folder / "out.y4m").read_bytes().split(b"FRAME\n")[1], samples)

    def test_video_clamps_after_its_matrix(self):
        for colour, samples in (
            ("270", [248, 128, 128]),
            ("rgb(9000, -400, 0.0 / 0)", [255, 0, 255]),
            ("0.0 / 0", [16, 128, 128]),
        ):
            text = f"main > s {{ (float stream)s[70, 2, 1, 25]; f@s {{ p@f {{ p = {colour}; }} }} }}"
            self.vpi(self.script(text), "out.y4m")
            data = (self.folder / "out.y4m").read_bytes()[-210:]
            self.assertEqual(list(data), [samples[0]] * 140 + [samples[1]] * 35 + [samples[2]] * 35)

    def test_values_outside_0_to_1_survive(self):
        (self.folder / "in.pfm").write_bytes(b"PF\n2 1\n-1.0\n" + BRIGHT.tobytes())
        double = self.script("(float image)a > main > a { a *= 2; }")
        for between in ("b.exr", "b.tif", "b.pfm"):
            with self.subTest(between):
                self.assertEqual(self.vpi(double, "in.pfm", between), ("", ""))
                self.assertEqual(self.vpi("--float", "-e", "p = p", between, "out.pfm"), ("", ""))
                self.assertEqual((self.folder / "out.pfm").read_bytes()[-24:], (2 * BRIGHT).tobytes())
                self.assertIn("are clamped", self.vpi("-e", "p = p", between, "out.pfm")[1])
