"""Nothing that a job or a session reads is replaced by what it writes."""

import os

from tests.media.harness import H264, VIDEO, MediaTest, noise

BLEND = "{a, b} > main > a { (p, q)@(a, b) { p = (p + q) / 2; } }"
TWO = "a > main > {a, b} { b = a; }"


class Account(MediaTest):
    def frames(self, pattern, numbers=(1, 2, 3)):
        (self.folder / pattern).parent.mkdir(exist_ok=True)
        for k in numbers:
            self.save(pattern % k, noise(4, 6) // k)

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def loses_nothing(self, *arguments, saying, **settings):
        before = self.contents()
        self.assertIn(saying, self.vpi(*arguments, status=1, **settings)[1])
        self.assertEqual(self.contents(), before)

    def test_an_output_that_covers_a_second_input(self):
        self.write("blend.vp", BLEND)
        self.frames("A/%d.png")
        self.frames("B/%d.png")
        self.frames("links/%d.png", ())
        self.frames("hard/%d.png", ())
        (self.folder / "alias").symlink_to("B")
        (self.folder / "links/2.png").symlink_to("../B/3.png")
        os.link(self.folder / "B/1.png", self.folder / "hard/1.png")
        for second in "B/%d.png", "B/*.png", "B", "alias/":
            for output in "B/%d.png", "alias/%01d.png", "B", "A/../B/", "links/%d.png", "hard", "B/2.png":
                with self.subTest(second=second, output=output):
                    self.loses_nothing("blend.vp", "A", second, output, saying="would replace the input")
        self.loses_nothing("blend.vp", "A", "B/2.png", "B/%d.png", saying="the input B/2.png")
        self.loses_nothing("blend.vp", "A", "B/2.png", "B/", saying="the input B/2.png")

    def test_neighbours_are_not_in_danger(self):
        self.write("blend.vp", BLEND)
        self.frames("A/%d.png")
        self.save("logo.png", noise(4, 6))
        self.vpi("blend.vp", "A", "logo.png", ".")
        self.vpi("blend.vp", "A", "logo.png", "A/new%d.png")
        self.copy(self.save("f0.png", noise(4, 6)), "f%d.png")
        self.assertEqual(
            self.listing(), ["1.png", "2.png", "3.png", "A", "blend.vp", "f0.png", "f1.png", "logo.png"]
        )

    def test_the_trace(self):
        self.write("lib.vp", "const K = 1;")
        self.write("a.vp", 'import "lib.vp"; a > main > a { p@a { p = K; } }')
        self.frames("in%d.png")
        self.put("out1.png", b"old")
        for trace, saying in {
            "in2.png": "the input in2.png",
            "a.vp": "the script",
            "./lib.vp": "the import lib.vp",
            "out1.png": "two outputs",
            "out2.png": "two outputs",
        }.items():
            self.loses_nothing("a.vp", "--trace", trace, "in%d.png", "out%d.png", saying=saying)

    def test_two_outputs_for_one_new_file(self):
        self.write("two.vp", TWO)
        self.save("in.png", noise(4, 6))
        (self.folder / "here").symlink_to(".")
        (self.folder / "dangling.png").symlink_to("x.png")
        for outputs in [
            ("x.png", "./x.png"),
            ("x.png", "here/x.png"),
            ("x.png", "dangling.png"),
            ("x%d.png", "x1.png"),
            ("x%d.png", "here/x%03d.png"),
            ("new/", "./new/in.png"),
            ("-", "-"),
        ]:
            with self.subTest(outputs):
                self.loses_nothing("two.vp", "in.png", *outputs, saying="two outputs")
        self.vpi("two.vp", "in.png", "x1-%d.png", "x2-%d.png")
        self.loses_nothing("two.vp", "in.png", "/missing/x.png", "missing/x.png", saying=": /missing/x.png")

    def test_redirected_streams(self):
        self.ffmpeg(f"{VIDEO} -pix_fmt yuv420p in.y4m")
        with open(self.folder / "in.y4m", "rb") as source:
            self.loses_nothing("-e", "p = p", "-", "in.y4m", saying="standard input", stdin=source)
        with open(self.folder / "in.y4m", "ab") as sink:
            self.loses_nothing("-e", "p = p", "in.y4m", "-", saying="the input in.y4m", stdout=sink)

    def test_equal_names_from_two_folders(self):
        self.frames("A/%d.png")
        self.frames("B/%d.png", (3,))
        self.loses_nothing("-e", "print(1)", "*/*.png", "out/", saying="both A/3.png and B/3.png")

    def test_a_session(self):
        self.write("inner.vp", "const K = 1;")
        self.write("lib.vp", 'import "inner.vp";')
        self.frames("A/%d.png")
        self.frames("B/%d.png")
        for entry in (
            ":save a B/%d.png",
            ":save a B/2.png",
            ":export lib.vp",
            ":export inner.vp",
            ":export B/1.png",
        ):
            with self.subTest(entry), open(self.folder / "entries", "w+") as entries:
                entries.write(f'import "lib.vp";\n:open a A\n:open b B/*.png\n{entry}\n')
                entries.seek(0)
                self.loses_nothing(saying="the session reads this file", stdin=entries)

    def test_a_short_input_leaves_an_older_output(self):
        self.ffmpeg(f"{VIDEO} {H264} -g 1 in.mkv")
        self.copy("in.mkv", "out.mp4")
        self.copy("in.mkv", "%d.png")
        data = self.read("in.mkv")
        self.put("in.mkv", data[: len(data) * 3 // 4])
        before = self.contents()
        self.assertIn("out.partial.mp4", self.copy("in.mkv", "out.mp4", status=1))
        self.assertIn("frames.partial/", self.copy("in.mkv", "%d.png", status=1))
        self.assertLessEqual(before.items(), self.contents().items())
        self.assertIn(int(self.video("out.partial.mp4")["nb_read_frames"]), range(2, 10))
        self.assert_near(self.load("frames.partial/2.png"), self.load("2.png"))
        self.assertNotIn("partial", self.copy("in.mkv", "new%d.png", status=1))
        self.assert_near(self.load("new2.png"), self.load("2.png"))

    def test_replaced_frames_keep_their_mode_and_leftovers_are_named(self):
        self.frames("in%d.png")
        self.frames("out%d.png", range(1, 7))
        (self.folder / "out2.png").chmod(0o600)
        self.assertIn(
            "3 older files are left beside the new frames: out4.png to out6.png",
            self.copy("in%d.png", "out%d.png"),
        )
        self.assertEqual((self.folder / "out2.png").stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.copy("in%d.png", "new%d.png"), "")
