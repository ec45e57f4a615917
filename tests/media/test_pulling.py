"""Later frames, frames by number, dropped frames and edited timelines, on a clip of numbered frames."""

import numpy as np

from tests.media.harness import MediaTest

COUNT = 90


class Pulling(MediaTest):
    def setUp(self):
        super().setUp()
        frames = np.repeat(2 * np.arange(COUNT, dtype=np.uint8), 16 * 16 * 3).tobytes()
        self.ffmpeg(
            "-f rawvideo -pix_fmt rgb24 -s 16x16 -r 10 -i - -c:v libx264rgb -qp 0 -g 20 in.mkv", frames
        )

    def numbers(self, text, *options, source="in.mkv", **settings):
        (self.folder / "s.vp").write_text(f"import std; {text}")
        self.vpi("--jit", "tcc", "s.vp", source, "out.nut", "--lossless", *options, **settings)
        return list(self.decode("out.nut")[:: 16 * 16 * 3] // 2)

    def failure(self, text, source="in.mkv", *options, **settings):
        (self.folder / "s.vp").write_text(f"import std; {text}")
        return self.vpi("s.vp", source, "out.nut", *options, status=1, **settings)[1]

    def piped(self):
        self.ffmpeg("-i in.mkv -c:v rawvideo -pix_fmt rgb24 piped.nut")
        return self.enterContext((self.folder / "piped.nut").open("rb"))

    def test_later_frames(self):
        last = COUNT - 1
        for body, wanted in (
            ("p@f { p = <0,0,3>p; }", lambda n: min(n + 3, last)),
            (
                "p@f { p = <0,0,2>p; } p@f { p = <0,0,-1>p; } p@f { p = <1,0,1>p; }",
                lambda n: min(min(n + 1, last) + 1, last),
            ),
            (
                "p@f { p = 178 - p; } "
                "p@f { s = 0; for (k = -2; k <= 1; k++) s = max(s, <0,0,k>p.R); p = s; }",
                lambda n: last - max(n - 2, 0),
            ),
        ):
            with self.subTest(body):
                expected = [wanted(n) for n in range(COUNT)]
                text = f"f > main > f {{ {body} }}"
                self.assertEqual(self.numbers(text, "--threads", "4"), expected)
                self.assertEqual(self.numbers(text, "--frames", "40:45"), expected[40:45])
                self.assertEqual(self.numbers(text, source="-", stdin=self.piped()), expected)

    def test_a_recurrence_may_come_before_but_not_around(self):
        count = "f > Count > f { n = n@last + 2; p@f { p = n; } }"
        got = self.numbers(f"{count} f > main > f {{ f > Count > f; p@f {{ p = <0,0,1>p; }} }}")
        self.assertEqual(got, [min(n + 2, COUNT) for n in range(COUNT)])
        said = self.failure("f > main > f { p@f { p += n@last; } p@f { p = <0,0,1>p; } n = f[0, 0].R; }")
        self.assertRegex(said, r"s.vp:1:\d+: error: this block reads a later frame, but")
        said = self.failure("f > main > f { if (FRAME % 2) p@f { p = <0,0,1>p; } }")
        self.assertRegex(said, r"s.vp:1:\d+: error: .* must run on every frame, but frame 2 skips")

    def test_a_range_of_frames_has_the_variables_of_the_whole_run(self):
        text = "(stream)s > main > s { n = 0; f@s { n += 2; p@f { p = n; } } }"
        self.assertEqual(self.numbers(text, "--frames", "50:52"), [51, 52])

    def test_frames_by_number(self):
        head = (
            "(stream)video > main > out { %s (stream)out[video, video.frames, video.fps]; "
            "f@out { f = video[%s]; } }"
        )
        for before, shift in (
            ("", 0),
            ("f@video { p@f { p += 2; } }", 1),
            ("n = 0; f@video { n += 2; p@f { p = n; } }", 1),
        ):
            for index in ("89 - FRAME", "FRAME * 37 % 90", "3 * FRAME - 100"):
                with self.subTest(before=before, index=index):
                    expected = [
                        int(np.clip(eval(index, {"FRAME": n}), 0, COUNT - 1)) + shift for n in range(COUNT)
                    ]
                    self.assertEqual(self.numbers(head % (before, index), "--threads", "4"), expected)
                    self.assertEqual(
                        self.numbers(head % (before, index), "--frames", "30:33"), expected[30:33]
                    )

    def test_a_small_cache_gives_the_same_frames(self):
        self.ffmpeg(
            "-i in.mkv -vf scale=512:512:flags=neighbor "
            "-c:v libx264rgb -preset ultrafast -qp 0 -g 50 large.mkv"
        )
        got = self.numbers(
            "(stream)in > Reverse | Resize(16, 16, AREA) > out;", "--cache", "1", source="large.mkv"
        )
        self.assertEqual(got, list(range(COUNT))[::-1])
        text = "(stream)v > main > v { u = v; f@v { f = u[FRAME < 80 ? FRAME : 1]; } }"
        self.ffmpeg("-i large.mkv -c copy large.nut")
        with (self.folder / "large.nut").open("rb") as pipe:
            self.assertRegex(
                self.failure(text, "-", "--cache", "1", stdin=pipe), r"s.vp:1:\d+: error: frame 1 is gone"
            )

    def test_a_pipe_has_no_length(self):
        self.assertIn(
            "length of a pipe is unknown", self.failure("in > Reverse > out;", "-", stdin=self.piped())
        )
        self.assertEqual(
            self.numbers("in > Trim(1, 1.3) > out;", source="-", stdin=self.piped()), [10, 11, 12]
        )

    def test_dropped_frames_leave_gaps(self):
        for text in (
            "f > main > f { if (FRAME % 30) drop(); }",
            "(stream)s > main > s { f@s { if (FRAME % 30) drop(); } s > Blur > s; }",
        ):
            self.assertEqual(self.numbers(text), [0, 30, 60])
            self.assertEqual(self.times("out.nut"), [0, 3, 6])

    def test_a_constant_rate_fills_the_gaps(self):
        text = "(stream)s > main > s { f@s { if (FRAME % 3) drop(); } s > Fps(10) > s; }"
        self.assertEqual(self.numbers(text), [n // 3 * 3 for n in range(COUNT)])

    def test_an_edit_reports_an_input_that_is_cut_short(self):
        self.ffmpeg("-i in.mkv -c copy -movflags faststart whole.mp4")
        self.ffmpeg("-i in.mkv -pix_fmt yuv420p whole.y4m")
        for name in ("whole.mp4", "in.mkv", "whole.y4m"):
            data = self.read(name)
            cut = self.put(f"cut{name[-4:]}", data[: len(data) * 7 // 8])
            self.assertRegex(self.failure("in > Reverse > out;", cut), "cut short|damaged")

    def test_faults_in_filters_are_placed_at_the_call(self):
        said = self.failure("(stream)s > main > s { {s, s} > Crossfade(20) > s; }")
        self.assertRegex(said, r"^s.vp:1:\d+: error: .*cannot overlap by 20 s")

    def test_arguments_are_computed_for_each_frame(self):
        text = "(image)f > Fill(level) > f { p@f { p = level; } } in > Fill(4 * FRAME) | Trim(0, 0.3) > out;"
        self.assertEqual(self.numbers(text), [0, 2, 4])

    def test_functions_of_images_take_streams(self):
        text = (
            "img > Lift > img { p@img { p = <1,0>p + 2; } } "
            "in > Lift | Trim(to = 0.3) | Reverse | Lift | drawBox(#red, <5, 5>, [2, 2]) > out;"
        )
        self.assertEqual(self.numbers(text), [4, 3, 2])
        said = self.failure("v > Twice > v { f@v { p@f { p = typo; } } } (stream)in > Twice > out;")
        self.assertEqual(said.count("error"), 1)
        self.assertIn("no stream can hold", self.failure("(stream)v > main > v { print(Otsu(v)); }"))

    def test_shards_and_times_count_the_output(self):
        text = "in > Loop(2) | Reverse > out;"
        parts = [self.numbers(text, "--shard", f"{k}/3") for k in (1, 2, 3)]
        self.assertEqual([n for part in parts for n in part], 2 * list(range(COUNT))[::-1])
        self.assertEqual(self.numbers(text, "--from", "9", "--to", "9.2"), [89, 88])
        for source, settings in (("in.mkv", {}), ("-", {"stdin": self.piped()})):
            got = self.numbers(
                "f > main > f { p@f { p = <0,0,-1>p; } }",
                "--from",
                "2",
                "--to",
                "0:02.3",
                source=source,
                **settings,
            )
            self.assertEqual(got, [19, 20, 21])
