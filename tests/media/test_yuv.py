"""Scripts on a video's own planes, and RGB scripts that leave its samples alone."""

from itertools import cycle

import numpy as np

from tests.cli.harness import TEST_DEVICE
from tests.media.harness import MediaTest

EMPTY = "(yuv)img > main > img {}"
SUBSAMPLING = {"420": (1, 1), "422": (1, 0), "444": (0, 0)}


def format_name(chroma, bits, alpha=False):
    return f"yuv{'a' if alpha else ''}{chroma}p" + (f"{bits}le" if bits > 8 else "")


class YuvTest(MediaTest):
    def clip(self, chroma="420", bits=8, size=(64, 48), options="", alpha=False, frames=2):
        """Noise over every code that there is, as [frame][plane]."""
        (width, height), (x, y) = size, SUBSAMPLING[chroma]
        half = (height + y) >> y, (width + x) >> x
        shapes = [(height, width), half, half] + [(height, width)] * alpha
        random = np.random.default_rng(bits)
        planes = [[random.integers(0, 1 << bits, shape) for shape in shapes] for _ in range(frames)]
        data = b"".join(p.astype("<u2" if bits > 8 else "u1").tobytes() for f in planes for p in f)
        raw = f"-f rawvideo -pix_fmt {format_name(chroma, bits, alpha)} -s {width}x{height} -r 10"
        self.ffmpeg(f"{raw} -i - -c:v ffv1 {options} in.mkv", data)
        return planes

    def planes(self, name):
        video = self.video(name)
        layout, width, height = video["pix_fmt"].replace("yuvj", "yuv"), video["width"], video["height"]
        x, y = next(shifts for chroma, shifts in SUBSAMPLING.items() if chroma in layout)
        half = (height + y) >> y, (width + x) >> x
        shapes = [(height, width), half, half] + [(height, width)] * ("yuva" in layout)
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        data = self.ffmpeg(f"-i {name} -pix_fmt + -f rawvideo -")
        samples = np.frombuffer(data, "<u2" if layout.endswith("le") else "u1").astype(np.int64)
        return [
            [part.reshape(shape) for part, shape in zip(np.split(frame, ends[:-1]), shapes, strict=True)]
            for frame in samples.reshape(-1, ends[-1])
        ]

    def run_text(self, text, *arguments, status=0):
        (self.folder / "s.vp").write_text(f"import std; {text}")
        return self.vpi("--jit", "tcc", "s.vp", *arguments, status=status)

    def result(self, text, *options, source="in.mkv"):
        self.run_text(text, *options, source, "out.y4m")
        return self.planes("out.y4m")

    def assert_planes(self, got, expected):
        for got_frame, frame in zip(got, expected, strict=True):
            for got_plane, plane in zip(got_frame, frame, strict=True):
                self.assert_near(got_plane, plane)


class Untouched(YuvTest):
    def test_every_format_comes_back_exactly(self):
        for chroma in SUBSAMPLING:
            for bits, size in ((8, (1030, 6)), (10, (33, 17)), (12, (64, 48))):
                with self.subTest(chroma=chroma, bits=bits):
                    planes = self.clip(chroma, bits, size)
                    self.copy("in.mkv", "--codec", "ffv1", "rgb.mkv")
                    self.run_text(EMPTY, "in.mkv", "--lossless", "yuv.mkv")
                    self.assert_planes(self.planes("rgb.mkv"), planes)
                    self.assert_planes(self.planes("yuv.mkv"), planes)

    def test_thin_and_odd_pictures_come_back_exactly(self):
        sizes = (256, 1), (256, 2), (256, 3), (2, 64), (3, 64), (33, 16), (35, 19)
        for size, chroma, bits in zip(sizes, cycle(SUBSAMPLING), cycle((10, 8))):
            with self.subTest(size=size):
                planes = self.clip(chroma, bits, size)
                self.run_text(EMPTY, "in.mkv", "--lossless", "out.mkv")
                self.assert_planes(self.planes("out.mkv"), planes)
                self.assert_planes(self.result(EMPTY), planes)

    def test_lossless_planes_stay_where_the_fields_or_the_subsampling_cannot(self):
        planes = self.clip(size=(32, 18), options="-vf setfield=tff -field_order tt")
        for name in "out.nut", "out.mkv":
            self.assertIn("interlacing is dropped", self.run_text(EMPTY, "in.mkv", "--lossless", name)[1])
            self.assert_planes(self.planes(name), planes)
        planes = self.clip("422")
        self.run_text("(yuv)a > main > b { a > Turn > b; }", "in.mkv", "--lossless", "turned.mkv")
        self.run_text("(yuv)a > main > b { a > Turn(3) > b; }", "turned.mkv", "--lossless", "back.mkv")
        self.assert_planes(self.planes("back.mkv"), planes)
        self.assertIn("exact YUV", self.run_text(EMPTY, "turned.mkv", "--lossless", "out.y4m", status=1)[1])

    def test_lossless_does_not_trade_alpha_for_exact_planes(self):
        self.clip("444", 10, alpha=True)
        self.assertIn("with alpha", self.run_text(EMPTY, "in.mkv", "--lossless", "out.mov", status=1)[1])

    def test_other_ways_through(self):
        planes = self.clip()
        for text, *options in (
            ("img > main > img { p@img { p = p; } }", "--float"),
            ("img > main > img { p@img { p = p; } }", "--float", "--dither"),
            ("img > main > out { out = img * 1; }",),
            ("(stream)s > main > s { f@s { p@f { p = 255 - (255 - p); } } }",),
            ("(yuv)img > main > img { p@img { p = p; } }",),
            ("(yuv)img > main > img { img > Invert | Invert > img; }",),
            ("(yuv stream)s > main > s {}",),
            ("in > Reverse | Loop(1) | Reverse > out;",),
            (EMPTY, "--float", "--dither"),
        ):
            with self.subTest(text=text, options=options):
                self.assert_planes(self.result(text, *options), planes)

    def test_lossless_keeps_the_pixel_format_in_each_container(self):
        planes = self.clip("422", 10)
        for name in ("a.mp4", "a.mov", "a.webm", "a.nut", "a.y4m", "a.avi"):
            with self.subTest(name):
                self.run_text(EMPTY, "in.mkv", "--lossless", name)
                self.assert_planes(self.planes(name), planes)
        self.run_text(EMPTY, "in.mkv", "lossy.mp4")
        self.assertEqual(self.video("lossy.mp4")["pix_fmt"], "yuv422p10le")
        self.clip("444", 12)
        said = self.run_text(EMPTY, "in.mkv", "--lossless", "b.mp4", status=1)[1]
        self.assertIn("cannot keep exact YUV", said)

    def test_alpha_and_packed_layouts(self):
        planes = self.clip("444", 10, alpha=True)
        self.run_text(EMPTY, "in.mkv", "out.mkv")
        self.assert_planes(self.planes("out.mkv"), planes)
        planes = self.clip()
        self.ffmpeg("-i in.mkv -pix_fmt nv12 -c:v rawvideo nv12.nut")
        self.assert_planes(self.result(EMPTY, source="nv12.nut"), planes)

    def test_a_box_changes_only_its_chroma_blocks(self):
        blur = "soft = Blur(img, 3); p@img.box(11, 9, 20, 13) { p = soft[p.x, p.y]; }"
        for tag, options, rows in (
            ("image", "", np.arange(8, 22)),
            ("yuv", "", np.arange(8, 22)),
            ("image", "-vf setfield=tff -field_order tt", np.arange(8, 24)),
        ):
            with self.subTest(tag=tag, options=options):
                planes = self.clip(options=options)
                got = self.result(f"({tag})img > main > img {{ {blur} }}")
                for k, step in enumerate((1, 2, 2)):
                    down, across = np.nonzero(got[0][k] != planes[0][k])
                    self.assertEqual(set(down), set(rows // step))
                    self.assertEqual(set(across), set(np.arange(10, 32) // step))


class Planes(YuvTest):
    def test_a_luma_curve_rounds_to_codes_and_leaves_chroma(self):
        for bits in (8, 10):
            planes = self.clip(bits=bits)
            got = self.result("(yuv)img > main > img { y@img.Y { y *= 1.25; } }")
            most = (1 << bits) - 1
            self.assert_planes(got, [[np.minimum((y * 5 + 2) // 4, most), u, v] for y, u, v in planes])

    def test_values_and_sizes(self):
        y, u, _ = self.clip("420", 10, (33, 17), frames=1)[0]
        text = "(yuv)img > main > {} { print(img.Y[2, 1], img.U[16, 8], img.V.size, img.depth);"
        text += "img.Y[0, 0] = 7.3; img.Y[1, 0] = 300; print(img.Y[0, 0], img.Y[1, 0]); }"
        words = self.run_text(text, "in.mkv")[0].split()
        self.assertEqual([float(w) for w in words], [y[1, 2] / 4, u[8, 16] / 4, 17, 9, 10, 7.25, 255.75])

    def test_plane_option(self):
        planes = self.clip()
        self.vpi("--plane", "UV", "-e", "n += 1; p = n <= 768 ? 255 - p : 0", "in.mkv", "out.y4m")
        self.assert_planes(self.planes("out.y4m"), [[y, 255 - u, 255 - v] for y, u, v in planes])
        self.assertIn("letters Y, U", self.vpi("--plane", "R", "-e", "p = 0", "a", "b", status=2)[1])
        self.assertIn("is for -e", self.vpi("--plane", "Y", "s.vp", status=2)[1])

    def test_it_converts_as_a_file_does(self):
        interlaced = "-vf setfield=bff -field_order bb"
        for bits, options in ((8, ""), (10, "-colorspace bt709 -color_range pc"), (8, interlaced)):
            self.clip(bits=bits, options=options, frames=1)
            self.copy("in.mkv", "plain.png")
            for text in (EMPTY, "(yuv stream)s > main > (stream)s {}"):
                self.run_text(text, "in.mkv", "own.png")
                self.assertEqual(
                    self.ffmpeg("-i own.png -f rawvideo -"), self.ffmpeg("-i plain.png -f rawvideo -")
                )

    def test_grey_keeps_its_levels(self):
        self.ffmpeg("-f rawvideo -pix_fmt gray -s 16x16 -i - -c:v ffv1 grey.mkv", bytes(range(256)))
        self.assertEqual(list(self.result(EMPTY, source="grey.mkv")[0][0].flat), list(range(256)))

    def test_grey_video_is_luma_in_its_own_range(self):
        for bits, name, span in (8, "gray", "tv"), (10, "gray10le", "tv"), (12, "gray12le", "pc"):
            with self.subTest(name):
                codes = np.random.default_rng(bits).integers(0, 1 << bits, (17, 33))
                data = codes.astype("<u2" if bits > 8 else "u1").tobytes()
                tags = f"-color_range {span} -colorspace bt709"
                self.ffmpeg(f"-f rawvideo -pix_fmt {name} -s 33x17 {tags} -i - -c:v ffv1 grey.mkv", data)
                self.run_text(EMPTY, "grey.mkv", "--lossless", "yuv.mkv")
                neutral = np.full_like(codes, 1 << (bits - 1))
                self.assert_planes(self.planes("yuv.mkv"), [[codes, neutral, neutral]])
                self.run_text(EMPTY, "grey.mkv", "--codec=ffv1", f"--pix-fmt={name}", "out.mkv")
                self.assertEqual(self.ffmpeg("-i out.mkv -pix_fmt + -f rawvideo -"), data)
                for video in self.video("yuv.mkv"), self.video("out.mkv"):
                    self.assertEqual((video["color_range"], video["color_space"]), (span, "bt709"))

    def test_grey_that_is_made_of_luma_has_full_range(self):
        for source, codes in ("gray", [0, 255] * 8), ("yuv444p", [16, 235] * 8 + [128] * 32):
            self.ffmpeg(f"-f rawvideo -pix_fmt {source} -s 4x4 -i - -c:v ffv1 in.mkv", bytes(codes))
            for name, codec in ("out.avi", "ffv1"), ("out.mov", "png"):
                self.run_text(EMPTY, "in.mkv", f"--codec={codec}", "--pix-fmt=gray", name)
                self.assertEqual(list(self.ffmpeg(f"-i {name} -pix_fmt + -f rawvideo -")), [0, 255] * 8)

    def test_a_dissolve_between_matrices_keeps_its_colour(self):
        for name, matrix in (("a.mkv", "smpte170m"), ("b.mkv", "bt709")):
            tags = f"-vf scale=out_color_matrix={matrix} -colorspace {matrix} -pix_fmt yuv420p"
            self.ffmpeg(f"-f lavfi -i color=0x30c030:s=16x16:d=0.4,format=rgb24 {tags} -c:v ffv1 {name}")
        text = "{(yuv stream)a, (yuv stream)b} > main > {} "
        text += "{ {a, b} > Crossfade(0.2) > o; f@o { print(f[0, 0]); } }"
        colours = np.loadtxt(self.run_text(text, "a.mkv", "b.mkv")[0].splitlines())
        self.assert_near(colours, np.tile([48, 192, 48], (15, 1)), 3)

    def test_an_image_file_is_an_array_both_ways(self):
        levels = np.arange(24).reshape(4, 6) * 10
        self.save("in.png", levels)
        self.run_text("(array)a > main > b { print(a[1, 1]); b = FlipX(a) - 5; }", "in.png", "out.png")
        self.assert_near(self.load("out.png", "L"), np.maximum(levels[:, ::-1] - 5, 0))
        said = self.run_text("main > a { (array)a[2, 2, 2]; }", "no.png", status=1)[1]
        self.assertIn("takes a .npy or a .csv file, unless it has 2 dimensions", said)

    def test_rgb_input_is_444(self):
        self.save("in.png", np.full((4, 6, 3), (255, 0, 0)))
        said = self.run_text(
            "(yuv)img > main > img { print(img.U.size, img.Y[0, 0], img.V[0, 0]); }", "in.png", "o.y4m"
        )
        self.assertEqual(said[0].split(), ["6", "4", "81", "240"])
        self.assertEqual(self.video("o.y4m")["pix_fmt"], "yuv444p")
        self.run_text(EMPTY, "in.png", "o.mp4")
        self.assertEqual(self.video("o.mp4")["pix_fmt"], "yuv420p")

    def test_filters_work_on_each_plane(self):
        for chroma, bits in (("420", 8), ("422", 10)):
            planes = self.clip(chroma, bits)
            x, y = SUBSAMPLING[chroma]
            windows = np.lib.stride_tricks.sliding_window_view
            for stage, reference in (
                ("FlipX", lambda p, _: p[:, ::-1]),
                (
                    "Crop(4, 2, 20, 10)",
                    lambda p, c, x=x, y=y: p[2 >> (c & y) : 12 >> (c & y), 4 >> (c & x) : 24 >> (c & x)],
                ),
                ("Median(1)", lambda p, _, w=windows: np.median(w(np.pad(p, 1, "edge"), (3, 3)), (2, 3))),
                ("Median(3)", lambda p, _, w=windows: np.median(w(np.pad(p, 3, "edge"), (7, 7)), (2, 3))),
                ("Dilate(1)", lambda p, _, w=windows: np.max(w(np.pad(p, 1, "edge"), (3, 3)), (2, 3))),
            ):
                with self.subTest(stage=stage, chroma=chroma):
                    got = self.result(f"(yuv)img > main > out {{ img > {stage} > out; }}")
                    self.assert_planes(got, [[reference(p, k > 0) for k, p in enumerate(f)] for f in planes])

    def test_geometry_agrees_with_rgb(self):
        self.ffmpeg(
            "-f lavfi -i gradients=s=96x64:seed=1:c0=0x604080:c1=0x90b070 -frames 1 -pix_fmt yuv422p in.y4m"
        )
        for stage in ("Resize(41)", "Cover(30, 50)", "Turn(1)", "Rotate(30, #707090)", "Blur(1) | Sharpen"):
            with self.subTest(stage):
                got = [
                    self.result(f"({tag})img > main > out {{ img > {stage} > out; }}", source="in.y4m")
                    for tag in ("yuv", "image")
                ]
                for own, converted in zip(got[0][0], got[1][0], strict=True):
                    self.assertLess(np.abs(own - converted).mean(), 1)

    def test_the_back_ends_agree(self):
        self.clip("420", 10, (67, 45))
        text = """(yuv)img > main > out {
            y@img.Y { y = 0.5 * (y + img.Y[y.x + 1, y.y]); }
            p@img.box(3, 3, 30, 20) { p.R += 20; }
            img.U > Blur(2) > img.U;
            (image)out = img;
            p@out.box(41, 7, 9, 9) { p = p.bgr; } }"""
        (self.folder / "s.vp").write_text(f"import std; {text}")
        made = set()
        for options in ("--jit off", "--jit tcc", "--jit cc", "--device gpu", "--split 40"):
            self.vpi(*options.split(), "s.vp", "in.mkv", "out.nut", executable=TEST_DEVICE)
            made.add(self.read("out.nut"))
        self.assertEqual(len(made), 1)


class Grading(YuvTest):
    def ramp(self):
        luma = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
        data = luma.tobytes() + bytes([128]) * (2 * 8 * 128)
        self.ffmpeg("-f rawvideo -pix_fmt yuv420p -s 256x16 -i - in.y4m", data)
        return luma

    def test_a_grade_that_cancels_loses_no_level_in_floats(self):
        luma = self.ramp()
        grade = "img > Gamma(0.4) | Levels(high = 60) | Levels(white = 60) | Gamma(2.5) > img;"
        got = self.result(f"img > main > img {{ {grade} }}", "--float", source="in.y4m")[0][0]
        self.assert_near(got[:, 16:236], luma[:, 16:236])
        got = self.result(f"img > main > img {{ {grade} }}", source="in.y4m")[0][0]
        self.assertLess(len(set(got.flat)), 100)
        got = self.result(
            "img > main > img { img = img / 3 + 0.4; img = (img - 0.4) * 3.0001; }",
            "--float",
            source="in.y4m",
        )
        self.assert_near(got[0][0], luma)

    def test_gamma_keeps_what_is_past_white(self):
        text = "main { (float image)a[1, 1]; a[0, 0] = rgb(1020, -9, 0); print(round(Gamma(a, 2)[0, 0])); }"
        self.assertEqual(self.run_text(text)[0], "510 -9 0\n")

    def test_dither_keeps_the_mean_and_repeats(self):
        self.save("in.png", np.full((64, 64, 3), 100))
        text = "img > main > img { p@img { p += 0.3; } }"
        self.run_text(text, "--float", "in.png", "plain.png")
        self.assertEqual(self.load("plain.png").mean(), 100)
        for name in ("a.png", "b.png"):
            self.run_text(text, "--float", "--dither", "in.png", name)
        self.assertAlmostEqual(self.load("a.png").mean(), 100.3, delta=0.02)
        self.assertEqual(self.read("a.png"), self.read("b.png"))
        luma, _, _ = self.result(text, "--float", "--dither", source="in.png")[0]
        self.assertAlmostEqual(luma.mean(), 16 + 100.3 * 219 / 255, delta=0.02)
        self.ramp()
        _, u, _ = self.result(
            "(yuv)img > main > img { img.U += 0.25; }", "--float", "--dither", source="in.y4m"
        )[0]
        self.assertAlmostEqual(u.mean(), 128.25, delta=0.02)


class Properties(YuvTest):
    def test_reading(self):
        tags = "-colorspace bt2020nc -color_trc smpte2084 -color_primaries bt2020 -color_range pc"
        filters = "setsar=16/15,setfield=bff,setparams=color_primaries=bt2020:color_trc=smpte2084"
        self.clip("422", 10, options=f"{tags} -vf {filters} -field_order bb", frames=3)
        words = "x.depth, x.matrix, x.range, x.transfer, x.primaries, x.fields, "
        words += "round(15 * x.aspect), x.fps, x.frames, x.duration, x.transfer == pq"
        for head in ("x", "(yuv)x", "(stream)x"):
            said = self.run_text(f"{head} > main > {{}} {{ print({words}); }}", "in.mkv")[0]
            self.assertEqual(said.splitlines()[0], "10 bt2020 full pq bt2020 bottom_first 16 10 3 0.3 1")
        self.save("in.png", np.zeros((4, 4, 3)))
        said = self.run_text(f"x > main > {{}} {{ print({words}); }}", "in.png")[0]
        self.assertEqual(said, "8 bt601 limited srgb bt709 progressive 15 25 1 0.04 0\n")

    def test_hdr10_goes_to_sdr(self):
        master = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)"
        master += "WP(15635,16450)L(10000000,1):max-cll=1000,400"
        tags = "-colorspace bt2020nc -color_trc smpte2084 -color_primaries bt2020"
        self.ffmpeg(
            f"-f lavfi -i testsrc=s=64x64:d=0.1 -pix_fmt yuv420p10le -c:v libx265 {tags} "
            f"-x265-params 'log-level=none:{master}' in.mkv"
        )
        self.copy("in.mkv", "kept.mkv")
        self.assertIn("Mastering", str(self.probe("kept.mkv", "-show_frames")))
        labels = "x.transfer = bt709; x.primaries = bt709; x.matrix = bt709; x.depth = 8;"
        for text in (
            f"x > main > y {{ {labels} y = Blur(FlipX(x)); }}",
            f"(stream)x > main > x {{ {labels} }}",
        ):
            for name in ("out.mkv", "out.mp4"):
                self.assertEqual(self.run_text(text, "in.mkv", name)[1], "")
                self.assert_fields(
                    self.video(name),
                    pix_fmt="yuv420p",
                    color_space="bt709",
                    color_transfer="bt709",
                    color_primaries="bt709",
                )
                self.assertNotRegex(str(self.probe(name, "-show_frames")), "Mastering|Content light")

    def test_matrix_and_range_convert_rgb_and_relabel_yuv(self):
        self.ffmpeg("-f lavfi -i color=c=0xc04020:s=16x16:d=0.04 -pix_fmt yuv444p -c:v ffv1 in.mkv")
        body = "img > main > img { img.matrix = bt709; img.range = full; }"
        for tag, expected in (("image", (89, 97, 194)), ("yuv", [p[0, 0] for p in self.planes("in.mkv")[0]])):
            self.run_text(f"({tag}){body}", "in.mkv", "--codec", "ffv1", "out.mkv")
            self.assert_fields(self.video("out.mkv"), color_space="bt709", color_range="pc")
            self.assert_near([p[0, 0] for p in self.planes("out.mkv")[0]], expected, 1)

    def test_a_made_stream_and_a_still_get_tags(self):
        text = "{} > main > s { (stream)s[64, 48, 2, 25]; "
        text += "f@s { f.depth = 10; f.fields = top_first; f.aspect = 64.0 / 45; f.transfer = hlg; } }"
        self.run_text(text, "out.mp4")
        self.assert_fields(
            self.video("out.mp4"),
            pix_fmt="yuv420p10le",
            field_order="tt",
            sample_aspect_ratio="64:45",
            color_transfer="arib-std-b67",
        )
        self.save("in.png", np.zeros((4, 4, 3)))
        self.run_text("x > main > x { x.depth = 16; x.transfer = pq; }", "in.png", "out.png")
        self.assertEqual(
            self.run_text("x > main > {} { print(x.depth, x.transfer); }", "out.png")[0], "16 pq\n"
        )

    def test_a_stream_gives_its_depth_to_one_still(self):
        self.ffmpeg("-f lavfi -i testsrc=size=32x16:d=0.2 -pix_fmt yuv420p short.y4m")
        self.run_text("(yuv stream)v > main > v { v.depth = 10; }", "short.y4m", "out.png", "--frames=0:1")
        self.assertEqual(self.run_text("x > main > {} { print(x.depth); }", "out.png")[0], "16\n")

    def test_deeper_planes_keep_fractions(self):
        planes = self.clip()
        got = self.result("(yuv)img > main > img { img.depth = 10; img.Y *= 0.25; }")
        self.assert_planes(got, [[y, 4 * u, 4 * v] for y, u, v in planes])
