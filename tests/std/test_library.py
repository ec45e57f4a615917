"""What holds for the library as a whole: it is documented, parallel, and the same on every back end."""

import re
import subprocess

from tests.cli.harness import ROOT, TEST_DEVICE, TIMEOUT, VPI
from tests.std.harness import FilterTest, scene

SOURCE = "".join(path.read_text("utf-8") for path in (ROOT / "lang/std").glob("*.vp"))
HEADS = re.findall(r"^(.*)\n[^/\s].* > (([A-Z]\w*)(?:\(.*\))?) > .* \{", SOURCE, re.M)

PIPES = [
    "Invert | Gamma(1.8) | Levels(9, 240) | Hue(50) | Saturation(1.2) | Lut(table) | Equalize | Despill",
    "Blur(1) | BoxBlur | Sharpen | Median | Median(2) | Median(3) | Bilateral | Erode | Dilate | Sobel",
    "Resize(50, 40, LANCZOS) | Cover(33, 33, AREA) | FlipX | FlipY | Turn | Rotate(9) | Crop(0, 0, 41, 29)",
    "Denoise | Difference",
    "Foreground",
    "Grey | Threshold(Otsu(img) + Histogram(img)[99]) | DrawLines(HoughLines(Canny(img), least = 9))",
]
STEPS = [
    f"img > {pipe} > part; out = Overlay(out, part, 0, {k} * img.height);" for k, pipe in enumerate(PIPES)
]
EVERYTHING = f"""
{{img, (array)table}} > main > out {{
    (image)out[img.width, {len(PIPES) + 1} * img.height];
    {"".join(STEPS)}
    out = Overlay(out, ChromaKey(Mask(img, Blend(img, part), img)), 0, {len(PIPES)} * img.height);
    {{img, Crop(img, 7, 5, 6, 6)}} > Match > {{x, y, cost}};
    print(x, y, cost);
}}"""


ANALYSIS = """
img > main > out {
    img > Blur(8) | BoxBlur(7) | Median(5) | Erode(5) | Clahe(2, 2) | WhiteBalance > a;
    a > Curves({{0, 9}, {255, 200}}) > a;
    img > NlMeans(9, 1, 1) | Deband | Grain | TemporalMedian | Primaries(bt2020) | ToneMap | Timecode > b;
    tilt = Homography({{0, 0}, {9, 0}, {9, 9}, {0, 9}}, {{1, 0}, {9, 1}, {8, 9}, {0, 9}});
    out = Warp(Guided(b, a), tilt, Flow(img, b));
    out = Overlay(PyramidUp(out), PyramidDown(FromLinear(ToLinear(Collapse(LaplacianPyramid(a))))));
    img > Components > {labels, stats};
    img > Content(90) > {x, y, w, h};
    print(sum(labels), stats[5, 1], w, Integral(img)[9, 9], Corners(img)[0, 3], max(Distance(img)));
    print(InverseFft(Fft(img.G))[3, 3], round(1000 * Ssim(img, b)), round(Psnr(img, b)), SceneCut(img));
    print(sum(Waveform(img)), sum(Vectorscope(img)), Pyramid(img)[2][1, 1]);
}"""
RESTORATION = """
(yuv stream)video > main > video {
    video > Deinterlace | InverseTelecine | AutoCrop | Deflicker(1) > video;
    video > Stabilize(1) | MotionDenoise(5, 1) > video;
}"""


class Library(FilterTest):
    def test_every_function_is_documented_and_tried(self):
        page = (ROOT / "docs/std.md").read_text("utf-8")
        edits = (ROOT / "tests/random/times.py").read_text("utf-8")
        self.assertGreater(len(HEADS), 30)
        for above, head, name in HEADS:
            with self.subTest(name):
                self.assertRegex(above, r"^// .*\.$")
                self.assertIn(f"`{head.replace('(array)', '')}`", page)
                self.assertRegex(EVERYTHING + ANALYSIS + RESTORATION + edits, rf"\b{name}\b")

    def test_the_examples_of_the_manual_compile(self):
        for name in ("std", "coming-from"):
            examples = re.findall(
                r"^```vp\n(.*?)^```", (ROOT / f"docs/{name}.md").read_text("utf-8"), re.M | re.S
            )
            self.assertTrue(examples)
            for example in examples:
                self.assertEqual(self.vpi("--check", self.write("example.vp", example)), ("", ""))

    def test_bad_arguments_are_refused_at_the_call(self):
        self.save("in.png", scene())
        for call, words in {
            "Blur(img, -1)": "radius must be from 0 to 1000 but is -1",
            "Sharpen(img, 1, 1e9)": "radius must be",
            "BoxBlur(img, 0.0 / 0)": "radius must be",
            "Median(img, 51)": "radius must be from 0 to 50",
            "Erode(img, -img.width)": "but is -97",
            "Bilateral(img, range = 0)": "range must be above 0",
            "Gamma(img, 0)": "gamma must be above 0",
            "Levels(img, 9, 9)": "must differ",
            "(array)t[3, 3, 3, 2]; Lut(img, t)": "[n, n, n, 3]",
            "Blend(img, Turn(img))": "97 x 61 and 61 x 97",
            "Mask(img, img, Turn(img))": "differ in size",
            "Overlay(img, img, opacity = 50)": "opacity must be from 0 to 1",
            "Resize(img)": "a width or a height",
            "Resize(img, 9, -9)": "height must be from 1",
            "Resize(img, 9, 9, 9)": "AREA, BICUBIC or LANCZOS",
            "Cover(img, 9, 0)": "height must be from 1",
            "Crop(img, 0, 0, 0, 5)": "width must be from 1",
            "Denoise(img, frames = -1)": "frames must not be negative",
            "Foreground(img, rate = 2)": "rate must be from 0 to 1",
            "HoughLines(img, 0)": "count must be from 1",
            "{img, Turn(img)} > Match > {x, y, cost}": "larger than the image",
            "Curves(img, {{9, 0}, {3, 4}})": "rising order",
            "Curves(img, {{9, 0}})": "two or more points",
            "WhiteBalance(img, rgb(-1, 9, 9))": "must not be negative",
            "Clahe(img, tiles = 0)": "tiles must be from 1 to 64",
            'ToLinear(img, "log")': "but is log",
            "Primaries(img, pq)": "but are pq",
            "ToneMap(img, 100)": "peak must be from 204",
            "Guided(img, Turn(img))": "differ in size",
            "NlMeans(img, 0)": "strength must be above 0",
            "TemporalMedian(img, 16)": "radius must be from 0 to 15",
            "Warp(img, mat3(0))": "no inverse",
            "Homography({{0, 0}, {1, 1}, {2, 2}, {0, 9}}, {{0, 0}, {9, 0}, {9, 9}, {0, 9}})": "on a line",
            "Flow(img, img, 0)": "radius must be from 1",
            "Pyramid(img, 0)": "levels must be from 1",
            "Psnr(img, Turn(img))": "differ in size",
            "Ssim(Crop(img, 0, 0, 7, 9), Crop(img, 0, 0, 7, 9))": "at least 8 x 8",
            "Corners(img, quality = 2)": "quality must be from 0 to 1",
            "{img, img} > Match(3) > {x, y, cost}": "SQUARES or ABSOLUTE",
            "(array)a[2, 2, 2]; Fft(a)": "one or two dimensions",
            "(array)a[img.width / 9999, 3]; InverseFft(Fft(a))": "is empty",
            "Blur(Histogram(img))": "(image)",
        }.items():
            with self.subTest(call):
                _, err = self.vpi(self.script(f"img > main {{ {call}; }}"), "in.png", status=1)
                self.assertRegex(err, rf"(?m)^script\.vp:2:\d+: error: .*{re.escape(words)}")

    def test_every_block_is_parallel(self):
        for text in EVERYTHING, ANALYSIS:
            out, _ = self.vpi("--explain", self.script(text))
            self.assertGreater(out.count("block: parallel"), 50)
            self.assertNotIn("sequential, because", out)

    def test_bounds_are_checked_in_the_script_alone(self):
        self.save("in.png", scene(0, 42, 30))
        script = self.script("img > main { a = Distance(Canny(Median(img, 9))); print(a[42, 0]); }")
        _, err = self.vpi("--bounds", script, "in.png", status=1)
        self.assertRegex(err, r"^script\.vp:2:\d+: error: index \[42, 0\] is outside 'a'")

    def test_blocks_are_parallel_at_every_radius(self):
        for name in "Blur", "BoxBlur", "Median", "Erode", "Dilate", "Bilateral", "Guided":
            for radius in 3, 8, 15, 25, 50:
                with self.subTest(name=name, radius=radius):
                    inputs = "{img, img}" if name == "Guided" else "img"
                    script = self.script(f"img > main > img {{ {inputs} > {name}({radius}) > img; }}")
                    out, _ = self.vpi("--explain", script)
                    self.assertIn("block: parallel", out)
                    self.assertNotIn("sequential, because", out)

    def test_back_ends_agree(self):
        for k in range(2):
            self.save(f"in{k}.png", scene(k, 41, 29))
        self.write("t.cube", "LUT_3D_SIZE 2\n" + "".join(f"{k / 7} {k % 3 / 2} {k % 2}\n" for k in range(8)))
        files = [self.script(EVERYTHING), "in%d.png", "t.cube", "out%d.png"]

        def result(*command):
            printed = subprocess.check_output([*command, *files], cwd=self.folder, timeout=TIMEOUT)
            self.assertEqual(printed, b"7 5 0\n" * 2)
            return self.load("out2.png")

        reference = result(VPI, "--jit", "off")
        self.assert_close(result(VPI, "--jit", "tcc", "--device", "cpu", "--threads", "3"), reference)
        self.assert_close(result(TEST_DEVICE, "--jit", "tcc", "--device", "gpu"), reference)
        self.assert_close(result(VPI, "--jit", "cc", "--device", "cpu"), reference)

    def test_back_ends_agree_on_analysis_and_restoration(self):
        for k in range(3):
            self.save(f"in{k}.png", scene(1, 48, 34)[k:, 2 * k :][:32, :44])
        for text, output in (ANALYSIS, "out%d.png"), (RESTORATION, "out.y4m"):
            results = []
            for command in (
                [VPI, "--jit", "off"],
                [VPI, "--jit", "tcc", "--device", "cpu", "--threads", "3"],
                [TEST_DEVICE, "--jit", "tcc", "--device", "gpu"],
            ):
                files = [self.script(text), "in%d.png", output]
                printed = subprocess.check_output([*command, *files], cwd=self.folder, timeout=TIMEOUT)
                results.append((printed, (self.folder / output.replace("%d", "2")).read_bytes()))
            self.assertEqual(results[1:], results[:1] * 2)
