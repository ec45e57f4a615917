"""The REPL with piped input: what entries and commands mean."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from tests.cli.harness import ROOT, CommandTest
from tests.repl.harness import counting_clip, environment


class SessionTest(CommandTest):
    def session(self, text, *arguments, status=0, **more):
        process = self.start(*arguments, stdin=subprocess.PIPE, env=environment(self.folder, **more))
        out, self.err = process.communicate(text, timeout=120)
        self.assertEqual(process.returncode, status, self.err)
        self.assertNotIn("\x1b", out + self.err)
        return out.splitlines()

    def picture(self, name="in.png", channels=3):
        pixels = np.random.default_rng(1).integers(256, size=(6, 9, channels), dtype=np.uint8)
        Image.fromarray(pixels).save(self.folder / name)
        return pixels

    def load(self, name):
        with Image.open(self.folder / name) as picture:
            return np.asarray(picture)


class Entries(SessionTest):
    def test_a_float_image_lasts_between_entries_and_is_clamped_when_saved(self):
        pixels = self.picture().astype(int)
        lines = self.session(":open in.png\nd = in * 2 - 300;\nmin(d.G)\n:hist d\n:save d out.png\n")
        self.assertIn(str(2 * pixels[..., 1].min() - 300), lines)
        np.testing.assert_array_equal(self.load("out.png"), np.clip(2 * pixels - 300, 0, 255))

    def test_vectors_and_arrays_of_them_last_between_entries(self):
        text = """
            v = vec3(1, 2, 3); m = mat4(2);
            v.x += 0.5;
            m * vec4(v, 1)
            (array)flow[3, 2]; (array)tints[2];
            c@flow { c = c.yx; } tints[1] = #tomato;
            flow[2, 1].y += 1;
            print(flow[2, 1], tints[1] / 2, v.zx);
            :vars
        """
        lines = self.session(text)
        self.assertEqual(lines[:2], ["3 4 6 2", "1 3 127 49 35 3 1.5"])
        self.assertIn("v: vec3 1.5 2 3", lines)

    def test_values_keep_their_bits_between_entries(self):
        text = """
            big = (1 << 62) + 1; tiny = 1e-42; bad = -1 / 0.0; c = #tomato / 2.0; s = " a\\nb "
            big
            tiny == 1e-42
            bad
            c
            print(s, 1)
            _ + 1
            big = 7 / 2.0
            big
            big = 7
            big / 2
        """
        expected = [
            str(2**62 + 1),
            "1",
            "-inf",
            "127.5 49.5 35.5",
            " a",
            "b  1",
            "128.5 50.5 36.5",
            "3.5",
            "3",
        ]
        for jit in "auto", "off":
            self.assertEqual(self.session(text, "--jit", jit), expected)

    def test_an_entry_finds_its_own_among_many_definitions(self):
        many = "".join(f"const LIMIT{k} = {k}; a > Add{k} > b {{ b = a + LIMIT{k}; }}\n" for k in range(500))
        entries = "a > Both > b { a > Add3 | Add400 > b; }\nBoth(1)\nLIMIT77x\nAdd499x(1)\n"
        self.assertEqual(self.session(many + entries, status=1), ["404"])
        self.assertRegex(self.err, r"(?s)did you mean 'LIMIT77.?'.*did you mean 'Add499'")

    def test_entries_as_windows_saves_them(self):
        self.write("twice.vp", "a > Twice > b { b = 2 * a; }")
        for codec in "utf-8-sig", "utf-16", "cp1252":
            for end in "\r\n", "\r":
                with self.subTest(codec), (self.folder / "entries").open("w+b") as entries:
                    entries.write(end.join([":load twice.vp", "x = 3", 'print("é", Twice(x))']).encode(codec))
                    entries.seek(0)
                    out = self.vpi(stdin=entries, env=environment(self.folder))[0]
                    self.assertEqual(out.splitlines()[-1], "é 6")
        self.picture()
        with (self.folder / "in.png").open("rb") as picture:
            self.assertIn("not text", self.vpi(stdin=picture, env=environment(self.folder), status=1)[1])

    def test_assigning_to_a_constant_is_one_error(self):
        for entry in "K = 3", "K += 1", "{K, n} = {1, 2}":
            self.assertEqual(self.session(f"const K = 2\n{entry}\nK\n", status=1), ["2"])
            self.assertIn("'K' is a constant, and cannot be assigned", self.err)
            self.assertEqual(self.err.count("error:"), 1)

    def test_a_redefinition_reaches_callers(self):
        text = """
            const K = 2
            x > F > y { y = x * K; }
            x > G > y { y = F(x) + 1; }
            G(5)
            x > F > y { y = x * x * K; }
            G(5)
            const K = 3
            5 > G
            :undo
            :undo
            G(5)
            {a, b} > F > {c, d} { c = b; d = a; }
            {1, 2} > F
            G(5) > 3
        """
        self.assertEqual(self.session(text, status=1), ["11", "51", "76", "11", "2", "1"])
        self.assertIn("'F' takes 2 inputs, but is given 1", self.err)

    def test_entries_of_several_lines(self):
        text = """
            // Adds one.
            x > Next > y
            {
                y = x +
                    1;
            }
            if (Next(1) == 3) { print("no"); }
            else { print("yes"); }
            /* a comment
               of two lines */
            1 > Next
              | Next
            :help Next
            1 +"""
        self.assertEqual(self.session(text, status=1), ["yes", "3", "x > Next > y", "    Adds one."])
        self.assertIn("expected an expression before the end", self.err)

    def test_a_failed_entry_changes_nothing(self):
        text = """
            n = 1; (array)a = {1, 2}
            x > F > y { y = 1; }
            n = 2; a[0] = 5; fail("stop at", n)
            x > F > y { y = oops; }
            x > F > y {
                y = = 3;
                n = 4;
            }
            :set bounds on
            a[1] = 7; a[2] = 1
            :nonsense
            print(n, a[0], a[1], F(0))
        """
        self.assertEqual(self.session(text, status=1), ["1 1 2 1"])
        for message in r"<3>:1:\d+: error: stop at 2", "'oops' is read", "outside", "no command ':nonsense'":
            self.assertRegex(self.err, message)

    def test_images_keep_alpha_borders_and_changes_through_a_box(self):
        pixels = self.picture("my photo.png", 4)
        text = """
            my_photo.border = #red
            my_photo[-1, 0]
            copy = my_photo
            b = copy.box(0, 0, 2, 1); p@b { p = 0; }
            :save copy out put.png
            :save my_photo same.png
        """
        self.assertEqual(self.session(text, "my photo.png"), ["my_photo: image 9x6, with alpha", "255 0 0"])
        np.testing.assert_array_equal(self.load("same.png"), pixels)
        pixels[0, :2, :3] = 0
        np.testing.assert_array_equal(self.load("out put.png"), pixels)

    def test_arrays(self):
        np.save(self.folder / "a.npy", np.array([[1.5, 2], [3, 4]], np.float32))
        out = self.session(":open k a.npy\nc@k { c *= 2; }\nk\n:save k b.npy\n:hist k")
        self.assertEqual(
            out[1:5], ["k: array 2x2, floats from 3 to 8", "3 4", "6 8", "k: min 3, mean 5.25, max 8"]
        )
        self.assertEqual(np.load(self.folder / "b.npy").tolist(), [[3, 4], [6, 8]])


class Commands(SessionTest):
    def test_every_built_in_of_the_manual_has_help(self):
        manual = (ROOT / "docs/language.md").read_text(encoding="utf-8")
        table = manual.split("## Built-ins")[1].split("\n\n")[1]
        cells = " ".join(re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE))
        names = re.findall(r"\w+", re.sub(r"\(.*?\)", "", cells))
        names += ["rgb", "sample", "argsort", "drawBox", "drawLine", "drawText", "FRAME", "TIME", "Blur"]
        self.assertIn("hypot", names)
        out = "\n".join(self.session("".join(f":help {name}\n" for name in names)))
        for name in names:
            self.assertRegex(out, rf"\b{name}\b.*\n    \w")

    def test_the_manual_lists_the_commands(self):
        manual = (ROOT / "docs/repl.md").read_text(encoding="utf-8")
        listed = [line.split()[0] for line in self.session(":help") if re.match(r":\w+ +[A-Z[ ]", line)]
        self.assertEqual(listed, re.findall(r"^\| `(:\w+)", manual, re.MULTILINE))

    def test_looking_inside(self):
        text = """
            i@range(9) { digits = 10 * digits + i; }
            :explain
            :emit cuda (image)m[4, 4]; p@m { p = 1; }
            :time digits = 5
            :vars
        """
        out = self.session(text)
        self.assertRegex("\n".join(out), r"(?s)sequential.*'digits'.*blockIdx.*first result in [\d.]+ ms")
        self.assertEqual(out[-1], "digits: integer 5")

    def test_load_and_edit(self):
        (self.folder / "lib").mkdir()
        self.write("lib/one.vp", "const ONE = 1;")
        self.write("lib/f.vp", 'import "one.vp";\n\nx > F > y {\n    y = x + ONE;\n}\nn = F(1);\n')
        self.write("bad.vp", "x > G > y { y = 1; }\n\nx > H > y { y = oops; }")
        out = self.session(
            "n\n:edit F\nF(1)\n:load bad.vp\nG(1)", "-i", "lib/f.vp", status=1, EDITOR="sed -i s/+/-/"
        )
        self.assertEqual(out, ["2", "0"])
        self.assertRegex(self.err, r"(?s)bad.vp:3:17: error.*no function 'G'")

    def test_mistakes_are_named_and_lose_nothing(self):
        pixels = self.picture()
        mistakes = {
            ":open x missing.png": "missing.png",
            ":open 1x in.png": "cannot be a variable's name",
            ":save img in.png": "the session reads this file",
            ":export in.png": "the session reads this file",
            ":export .": "not a plain file",
            ':export ""': "usage: :export",
            ":save img x.csv": "not an array",
            ":save imgg x.png": "did you mean 'img'",
            ":save img no/folder.png": "no/folder.png",
            ":save img": "usage: :save NAME FILE",
            ":frame 3": "no video is open",
            ":frame three": "usage: :frame",
            ":set threads 0": "from 1 to 1024",
            ":set img 3": "plain number",
            ":play img": "needs a display or a terminal",
            ":shw": "did you mean ':show'",
        }
        self.session(":open img in.png\n" + "\n".join(mistakes), status=1)
        self.assertEqual(len(self.err.splitlines()), len(mistakes), self.err)
        for line, message in zip(self.err.splitlines(), mistakes.values(), strict=True):
            self.assertIn(message, line)
        np.testing.assert_array_equal(self.load("in.png"), pixels)

    def test_an_export_gives_what_the_session_did(self):
        pixels = self.picture()
        text = """
            :open img in.png
            n = 7
            a > F(by) > a { p@a { p = p / by; } }
            const n_ = 2
            a > G > a { a > F(by = n_) > a; }
            img > G > half
            k = n / 2
            n = n * 0.5
            a > F(by) > a { p@a { p = p + by; } }
            p@half { t = k + n; p.R = t; }
            half > G
            half
            :save _ session.png
            :export e.vp
        """
        self.assertEqual(self.session(text)[-1], "run it as: vpi e.vp in.png result.png")
        self.vpi("e.vp", "in.png", "result.png")
        expected = pixels // 2 + 2
        expected[..., 0] = 9
        np.testing.assert_array_equal(self.load("session.png"), expected)
        np.testing.assert_array_equal(self.load("result.png"), expected)


class Video(SessionTest):
    def setUp(self):
        super().setUp()
        self.clip = counting_clip(self.folder / "clip.mkv")

    def test_seeking_and_setting_compute_again(self):
        text = """
            gain = 2
            out = clip; p@out { p.G = gain * FRAME; }; red = out[0, 0].R; print("once")
            :frame 7
            print(out[3, 0], red, FRAME, TIME)
            :frame +2
            :set gain 3
            out[3, 0]
            :frame 40
            :undo
            print(out[3, 0], FRAME)
        """
        out = self.session(text, "clip.mkv", status=1)
        self.assertEqual(out[:3], ["clip: video 64x36, at frame 0", "40 frames at 25 a second", "once"])
        self.assertEqual(
            out[3:], ["35 14 6 35 7 0.28", "out: video 64x36, at frame 9", "45 27 6", "45 18 6 9"]
        )
        self.assertIn("has no frame 40", self.err)

    def test_a_float_stays_one_when_it_is_set(self):
        for value, half in ("3", "1.5"), ("0x11", "8.5"), ("-1", "-0.5"):
            self.assertEqual(self.session(f"r = 0.5\n:set r {value}\nprint(r / 2)")[-1], half)

    def test_a_recurrence_steps_from_its_checkpoints(self):
        text = """
            gain = 2
            out = clip; sum = sum@last + gain * FRAME; p@out { p = rgb(sum / 256, sum % 256, 0); }
            :frame 35
            :frame +1
            out[0, 0]
            :frame 17
            out[0, 0]
            :frame -1
            out[0, 0]
            :set gain 4
            :frame +1
            out[0, 0]
        """
        sums = [36 * 37, 17 * 18, 16 * 17, 2 * 17 * 18]
        printed = [line for line in self.session(text, "clip.mkv") if line[0].isdigit()][1:]
        self.assertEqual(printed, [f"{n // 256} {n % 256} 0" for n in sums])

    def test_a_short_video_does_not_hold_back_a_long_one(self):
        counting_clip(self.folder / "short.mkv", frames=5)
        text = ":frame 3\nprint(short[0, 0].R, clip[0, 0].R)\n:frame 30\nprint(short[0, 0].R, clip[0, 0].R)"
        self.assertEqual(self.session(text, "short.mkv", "clip.mkv")[4:], ["15 15", "20 150"])

    def test_a_video_opens_after_the_last_one_has_gone(self):
        text = ":frame 3\nclip = 1\n:open again clip.mkv\n:frame\nprint(again[0, 0].R)"
        self.assertEqual(self.session(text, "clip.mkv")[-2:], ["0", "0"])

    def test_an_export_of_a_still_beside_a_clip_runs_as_it_says(self):
        self.picture()
        said = self.session(":open still in.png\na = still * 2\nb = clip * 2\n:export e.vp b a", "clip.mkv")
        self.vpi(*said[-1].removeprefix("run it as: vpi ").split())
        self.assertTrue((self.folder / "result2.mp4").exists())

    def test_an_export_keeps_the_script_that_it_replaces(self):
        self.write("mine.vp", "// edited")
        self.session("x = 1\n:export mine.vp")
        self.assertEqual((self.folder / "mine.vp~").read_text(), "// edited")
        self.assertIn("the older script is now mine.vp~", self.err)

    def test_the_words_of_other_prompts(self):
        self.assertEqual(self.session("exit\nhelp\nhelp = 2\nhelp", status=1), ["2"])
        self.assertRegex(self.err, r"(?s)write :quit.*write :help")

    def test_history_streams_and_saving(self):
        text = """
            :frame 10
            old = clip; p@old { p = <0,0,-2>p; }; print(old[0, 0].R)
            sum = sum@last + clip[0, 0].R; print(sum)
            (stream)v > Lift > {v, top} {
                f@v { top = max(top, f[0, 0].R); }
                f@v { p@f { p.G = top; } }
            }
            old > Lift > {lifted, top}
            p@lifted { p.B = top - p.R; }
            print(top, lifted[0, 0])
            (image)f@clip { if (FRAME > 37) print(FRAME); }
            :set lossless on
            :save lifted out.mkv
            :save lifted one.png
            :export e.vp lifted
        """
        self.assertEqual(self.session(text, "clip.mkv")[2:-1], ["40", "275", "185 40 185 145", "38", "39"])
        expected = self.clip[np.maximum(np.arange(40) - 2, 0)]
        expected[..., 1], expected[..., 2] = 185, 185 - expected[..., 0]
        self.vpi("e.vp", "clip.mkv", "exported.mkv", "--lossless")
        for name in "out.mkv", "exported.mkv":
            np.testing.assert_array_equal(
                self.load_video(name, expected.shape[-2], expected.shape[-3]), expected
            )
        np.testing.assert_array_equal(self.load("one.png"), expected[10])


class Resources(SessionTest):
    def growth(self, *options):
        """KiB, threads and open files gained over 1,000 redefinitions, each of which is run."""
        self.picture()
        # The sanitizer would otherwise hold freed memory back.
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
        settings = environment(self.folder, ASAN_OPTIONS=sanitizer)
        process = self.start("in.png", *options, stdin=subprocess.PIPE, env=settings)
        process.stdout.readline()

        def redefine(numbers):
            for n in numbers:
                process.stdin.write(f"a > F > a {{ (image)a[64, 64]; p@a {{ p = (p.x + {n}) % 251; }} }}\n")
                process.stdin.write("in > F > out; out[1, 0].R\n")
                process.stdin.flush()
                self.assertEqual(process.stdout.readline(), f"{(n + 1) % 251}\n")
            status = Path(f"/proc/{process.pid}/status").read_text()
            figures = [int(re.search(rf"{name}:\s+(\d+)", status)[1]) for name in ("RssAnon", "Threads")]
            return np.array([*figures, len(os.listdir(f"/proc/{process.pid}/fd"))])

        before, after = redefine(range(200)), redefine(range(200, 1200))
        self.finish(process, 0)
        return after - before

    def test_redefinitions_leave_nothing_behind(self):
        memory, threads, files = self.growth("--jit=tcc", "--threads=1")
        self.assertLess(memory, 512)
        self.assertEqual((threads, files), (0, 0))

    def test_the_system_compiler_adds_only_its_own_threads(self):
        # Up to four start when they are first needed, each with a heap and a few files.
        memory, threads, files = self.growth("--threads=1")
        self.assertLess(memory, 4096)
        self.assertLessEqual(threads, 4)
        self.assertLessEqual(files, 16)
