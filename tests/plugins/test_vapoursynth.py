"""core.vp.Run in the real VapourSynth, against the command on the same frames."""

import random

import numpy as np
import vapoursynth as vs
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.cli.harness import TIMEOUT, CommandTest
from tests.plugins.hosts import BUILD

core = vs.core
core.num_threads = 4
core.std.LoadPlugin(str(BUILD / "src/vapoursynth/vplang.so"))

Y4M = {vs.YUV420P8: "420mpeg2", vs.YUV422P10: "422p10", vs.YUV444P16: "444p16", vs.GRAY8: "mono"}
LUMA = "(yuv)img > main(gain = 0.5) > img { y@img.Y { y = gain * (<-1,0>y + <1,1>y) + FRAME + 25 * TIME; } }"
PATCH = "img > main > img { p@img { if (p.x < 9) p = 255 - <1,0>p; } }"
INVERT = "img > main > img { p@img { p = 255 - p; } }"
AROUND = """(any image)img > Mix > img { p@img { p = (<0,0,-2>p + 2 * p + <1,0,1>p) / 4; } }
(yuv)img > main > img { img > Mix > img; }"""
TWO = "{(yuv)a, (yuv)b} > main > a { y@a.Y { y = (y + b.Y[y.x, y.y]) / 2; } }"
TWO_WITH_HISTORY = "{a, b} > main > a { p@a { p = (<0,0,-1>p + b[p.x, p.y]) / 2; } }"
RECURRENCE = "(yuv)img > main > img { n = (n@last * 3 + img.Y[1, 1]) % 251; y@img.Y { y = (y + n) % 256; } }"
TWO_PASSES = """(yuv stream)video > main > video {
    total = 0;
    f@video { total += f.Y[0, 0]; }
    f@video { y@f.Y { y = (y + total) % 256; } }
}"""


def noise(format, frames=3, width=128, height=16, seed=1):
    blank = core.std.BlankClip(None, width, height, format, length=frames, fpsnum=25)
    generator, made = np.random.default_rng(seed), [blank.get_frame(0).copy() for _ in range(frames)]
    for frame in made:
        for index, plane in enumerate(map(np.asarray, frame)):
            if plane.dtype.kind == "f":
                plane[...] = generator.random(plane.shape) - 0.5 * (index > 0 and format == vs.YUV444PS)
            else:
                plane[...] = generator.integers(0, 1 << frame.format.bits_per_sample, plane.shape)
    return blank.std.ModifyFrame(blank, lambda n, f: made[n])


def samples(frame):
    return np.concatenate([np.asarray(plane).ravel() for plane in frame])


def all_samples(clip):
    return np.stack([samples(frame) for frame in clip.frames()])


def watched(clip, asked):
    def note(n, f):
        asked.append(n)
        return f

    return clip.std.ModifyFrame(clip, note)


class VapourSynthTest(CommandTest):
    def log(self):
        lines = []
        self.addCleanup(core.remove_log_handler, core.add_log_handler(lambda level, text: lines.append(text)))
        lines.clear()
        return lines

    def command(self, text, clips):
        """The samples of each frame."""
        names = [f"in{k}.y4m" for k in range(len(clips))]
        for name, clip in zip(names, clips, strict=True):
            header = f"YUV4MPEG2 W{clip.width} H{clip.height} F25:1 Ip C{Y4M[clip.format.id]}\n".encode()
            frames = [b"FRAME\n" + frame.tobytes() for frame in all_samples(clip)]
            (self.folder / name).write_bytes(header + b"".join(frames))
        self.vpi(
            self.write("s.vp", text),
            *names,
            "out.y4m",
            *["--pix-fmt=gray"] * (clips[0].format.id == vs.GRAY8),
        )
        header, *frames = (self.folder / "out.y4m").read_bytes().split(b"FRAME\n")
        return np.stack(
            [np.frombuffer(frame, np.uint16 if b"p1" in header else np.uint8) for frame in frames]
        )


class Formats(VapourSynthTest):
    def test_yuv_has_the_samples_of_the_command(self):
        floats = "(float image)img > main > img { p@img { if (p.x < 9) p = 1.3 * p - 20; } }"
        deeper = "(yuv)img > main > img { img.depth = 10; y@img.Y { y *= 0.7; } }"
        swap = "(yuv)img > main > img { {img.U, img.V} = {img.V, img.U}; }"
        smaller = "import std; (yuv)img > main > img { img > Resize(32, 8) > img; }"
        for format, width, texts in (
            (vs.YUV420P8, 128, [LUMA, PATCH, floats, deeper, smaller]),
            (vs.YUV420P8, 22, [LUMA]),
            (vs.YUV422P10, 22, [LUMA, PATCH, deeper.replace("10", "12"), swap]),
            (vs.YUV422P10, 700, [LUMA, swap]),
            (vs.GRAY8, 22, [LUMA, PATCH]),
            (vs.YUV444P16, 22, [PATCH]),
        ):
            clip = noise(format, width=width)
            for text in texts:
                with self.subTest(text, format=format.name):
                    assert_array_equal(all_samples(core.vp.Run(clip, text)), self.command(text, [clip]))

    def test_rgb_has_the_pixels_of_the_command(self):
        text = "import std; img > main > img { img > Blur(2) | Sharpen > img; }"
        clip = noise(vs.RGB24, 1, 23, 9)
        Image.fromarray(np.dstack(clip.get_frame(0))).save(self.folder / "in.png")
        self.vpi(self.write("s.vp", text), "in.png", "out.png")
        made = core.vp.Run(clip, str(self.folder / "s.vp")).get_frame(0)
        assert_array_equal(np.dstack(made), Image.open(self.folder / "out.png"))

    def test_rgb_and_grey_keep_their_formats(self):
        for format in vs.GRAY8, vs.GRAY10, vs.GRAY16, vs.GRAYS, vs.RGB30, vs.RGB48, vs.RGBS:
            with self.subTest(format.name):
                clip = noise(format, 2, 23, 9)
                made, given = core.vp.Run(clip, INVERT), all_samples(clip)
                self.assertEqual(made.format.id, format)
                white = 1 if given.dtype.kind == "f" else (1 << clip.format.bits_per_sample) - 1
                assert_allclose(all_samples(made), white - given, rtol=0, atol=1e-6)

    def test_float_yuv_goes_by_way_of_16_bits(self):
        clip = noise(vs.YUV444PS, 1)
        made = core.vp.Run(clip, "(yuv)img > main > img { u@img.U { u = 256 - u; } }").get_frame(0)
        y, u, v = map(np.asarray, clip.get_frame(0))
        assert_array_equal([made[0], made[2]], [y, v])
        assert_allclose(made[1], -u, rtol=0, atol=2e-5)

    def test_properties_go_in_and_out(self):
        clip = noise(vs.YUV420P8).std.SetFrameProps(_Matrix=9, _FieldBased=2, _Range=1, Own=7)
        text = """(yuv)img > main > {img, level, said, half} {
            level = img.Y[0, 0];
            said = format("%s %s %s", img.matrix, img.fields, img.range);
            half = FRAME / 2.0;
            img.matrix = bt709; img.range = limited; img.fields = bottom_first;
        }"""
        made = core.vp.Run(clip, text).get_frame(1).props
        wanted = {"level": clip.get_frame(1)[0][0, 0], "said": "bt2020 top_first full", "half": 0.5}
        wanted |= {"_Matrix": 1, "_Range": 0, "_FieldBased": 1, "Own": 7}
        self.assertEqual({name: made[name] for name in wanted}, wanted)

    def test_parameters_and_prints(self):
        text = """img > Show(n = 1, x = 0.5, c = #red, v = vec3(0), m = mat2(1), s = "",
                             d = double(0)) > img {
            print(n, x, c, v, m[1], s, d);
        }"""
        given = {
            "n": 3,
            "x": 1.5,
            "c": [1, 2, 3],
            "v": [0.5, 2.0, 4.0],
            "m": [1, 2, 3, 4],
            "s": "hi",
            "d": 0.1 + 0.2,
        }
        lines = self.log()
        core.vp.Run(noise(vs.GRAY8), text.replace("Show", "main"), **given)
        core.vp.Run(noise(vs.GRAY8), text, function="Show", n=4)
        self.assertEqual(
            lines, ["3 1.5 1 2 3 0.5 2 4 3 4 hi 0.30000000000000004", "4 0.5 255 0 0 0 0 0 0 1  0"]
        )


class OtherFrames(VapourSynthTest):
    def check(self, text, *clips):
        """In order, backwards, and from several threads in no order."""
        wanted = self.command(text, clips)
        made = core.vp.Run(clips, text)
        made.std.SetVideoCache(mode=0)
        assert_array_equal(all_samples(made), wanted)
        assert_array_equal(all_samples(made[::-1]), wanted[::-1])
        order = random.Random(1).choices(range(len(wanted)), k=60)
        futures = [made.get_frame_async(n) for n in order]
        assert_array_equal([samples(future.result(TIMEOUT)) for future in futures], wanted[order])
        return made

    def test_scripts_of_frames(self):
        clip = noise(vs.YUV420P8, 90)
        fade = "(yuv)img > main > img { y@img.Y { y = y * FRAME / img.frames + img.fps; } }"
        for text in AROUND, AROUND.replace("(yuv)", ""), RECURRENCE, fade:
            with self.subTest(text):
                self.check(text, clip)

    def test_two_clips_of_two_lengths(self):
        for each in TWO, TWO_WITH_HISTORY:
            self.check(each, noise(vs.YUV420P8, 30), noise(vs.YUV420P8, 20, seed=2))

    def test_scripts_of_streams(self):
        clip = noise(vs.YUV420P8, 90)
        self.check(TWO_PASSES, clip)
        self.check("(yuv stream)v > main > v { u = v; f@v { f.U = u[FRAME * 7 % 90].V; } }", clip)
        edit = (
            "import std; (yuv stream)v > main > v { v > Trim(0.4, 3.2) | Denoise | Reverse | Fps(30) > v; }"
        )
        made = self.check(edit, clip)
        self.assertEqual((len(made), made.fps, made.get_frame(3).props["_DurationDen"]), (84, 30, 30))

    def test_rates_are_exact(self):
        clip = noise(vs.YUV420P8, 9).std.AssumeFPS(fpsnum=30000, fpsden=1001)
        self.assertEqual(str(core.vp.Run(clip, "import std;", function="Fields").fps), "60000/1001")
        for rate, wanted in (24000 / 1001, "24000/1001"), (12.5, "25/2"), (29.97, "2997/100"), (50, "50"):
            self.assertEqual(str(core.vp.Run(clip, "import std;", function="Fps", rate=rate).fps), wanted)

    def test_only_the_frames_that_are_needed_are_asked_for(self):
        backwards = "import std; (yuv stream)v > main > v { v > Reverse > v; }"
        for text, count, wanted in (
            (LUMA, 1, {500}),
            (AROUND.replace("(yuv)", ""), 1, {498, 499, 500, 501}),
            (TWO_WITH_HISTORY, 2, {499, 500}),
            (backwards, 1, {499}),
        ):
            asked = []
            made = core.vp.Run([watched(noise(vs.YUV420P8, 2) * 500, asked) for _ in range(count)], text)
            asked.clear()
            made.get_frame(500)
            self.assertEqual(set(asked), wanted, text)

    def test_history_is_computed_once_going_forwards(self):
        lines = self.log()
        made = core.vp.Run(noise(vs.GRAY8, 40), "img > main > img { n = n@last + 1; print(n); }")
        for _ in made.frames(prefetch=4):
            pass
        self.assertEqual(lines, [str(n) for n in range(1, 41)])


class Errors(VapourSynthTest):
    def test_when_the_filter_is_made(self):
        clip = noise(vs.YUV420P8)
        for clips, text, settings, said in (
            (clip, "img > main > img { p@img { p = gian; } }", {}, "<script>:1:32: error: 'gian'"),
            (clip, "none.vp", {}, "none.vp: No such file"),
            (clip, LUMA, {"gian": 1}, "no parameter 'gian'"),
            (clip, LUMA, {"gain": clip}, "'gain' takes a number"),
            (clip, LUMA.replace("0.5", "0.5 in [0, 1]"), {"gain": 2}, "outside its range"),
            ([clip, clip], LUMA, {}, "takes 1 clip, not 2"),
            (clip, "img > F > img { }", {}, "no 'main'"),
            (clip, "img > main > n { n = 1; }", {}, "must be an image"),
            (clip, "img > main > {img, b} { b = img; }", {}, "would be a frame property"),
            (
                clip,
                "(stream)v > main > last { (image)last[1, 1]; f@v { last = f; } }",
                {},
                "gives no frame 0",
            ),
            (clip, "import std; (yuv)i > main > i { i > Resize(7, 7) > i; }", {}, "is 7x7"),
            (core.std.BlankClip(format=vs.RGBH), INVERT, {}, "clip 1 is RGBH"),
            (core.std.BlankClip(format=vs.YUV411P8), INVERT, {}, "clip 1 is YUV411P8"),
            (core.std.BlankClip(varsize=True), INVERT, {}, "one format and one size"),
        ):
            with self.subTest(said), self.assertRaisesRegex(vs.Error, said):
                core.vp.Run(clips, text, **settings)

    def test_a_frame_that_fails_spares_the_others(self):
        clip = noise(vs.YUV420P8, 12)
        for start in "", "p@img { p = max(p, <0,0,-1>p - 255); }":
            for fault, said in (
                ('if (FRAME == 5) fail("not five");', "not five"),
                ("if (FRAME == 5) drop();", "gives no frame 5"),
                ("if (FRAME == 5) img > Resize(8, 8) > img;", "this frame is 8x8"),
            ):
                made = core.vp.Run(clip, f"import std; (yuv)img > main > img {{ {start} {fault} }}")
                futures = [made.get_frame_async(n) for n in (4, 5, 7, 8)]
                self.assertIn(said, str(futures.pop(1).exception(TIMEOUT)))
                assert_array_equal(
                    [samples(future.result(TIMEOUT)) for future in futures], all_samples(clip)[[4, 7, 8]]
                )

    def test_an_error_before_the_filter_comes_through(self):
        def spoil(n, f):
            if n == 5:
                raise ValueError("no five")
            return f

        clip = noise(vs.YUV420P8, 40)
        made = core.vp.Run(clip.std.ModifyFrame(clip, spoil), AROUND)
        futures = [made.get_frame_async(n) for n in range(20)]
        errors = [future.exception(TIMEOUT) for future in futures]
        self.assertTrue(all("no five" in str(error) for error in errors[4:8]), errors)
        assert_array_equal(samples(made.get_frame(39)), self.command(AROUND, [clip])[39])
