"""The REPL's doubles, typed arrays, YUV images, lists and tables, and files that are opened with a type."""

import json
import subprocess

import numpy as np
from numpy.testing import assert_array_equal

from tests.repl import test_session
from tests.repl.harness import counting_clip, environment


class ValueTest(test_session.SessionTest):
    def lines_of(self, name):
        return (self.folder / name).read_text().splitlines()


class Cells(ValueTest):
    def test_a_double_keeps_its_digits(self):
        lines = self.session('d = double(1) / 3\nd * 2\ns = format("%.12f", d)\n:vars\n')
        self.assertEqual(lines[:2], [str(2 / 3), f"d: double {1 / 3}"])
        self.assertEqual(lines[-1], "s: string 0.333333333333")

    def test_wide_cells_show_exactly(self):
        text = "(int64 array)e = {(1 << 62) + 1, 1 << 62, -5}\ne\n(double array)g = {0.1, 2}\ng\n:hist g\n"
        self.assertEqual(
            self.session(text)[:5],
            [
                f"e: array 3, int64 from -5 to {2**62 + 1}",
                f"{2**62 + 1} {2**62} -5",
                "g: array 2, doubles from 0.1 to 2",
                "0.1 2",
                "g: min 0.1, mean 1.05, max 2",
            ],
        )

    def test_the_usage_line_counts_only_files(self):
        lines = self.session("n = 1\n(array)a = {1}\n(array)b = {2}\n:export a.vp n a b\n")
        self.assertEqual(lines[-1], "run it as: vpi a.vp result.npy result2.npy")

    def test_an_array_keeps_its_type_until_it_is_replaced(self):
        text = """
            k = 7
            (int16 array)a = {300, -1}
            a = a * k * 100
            :save a first.npy
            :set k 8
            :save a second.npy
            :export a.vp a
            (uint8 array)a = a
            :save a bytes.npy
        """
        self.session(text)
        self.vpi("a.vp", "exported.npy")
        for name, k, dtype in (
            ("first", 7, "i2"),
            ("second", 8, "i2"),
            ("exported", 8, "i2"),
            ("bytes", 8, "u1"),
        ):
            wanted = (np.array([300, -1]) * k * 100).astype(dtype)
            assert_array_equal(np.load(self.folder / f"{name}.npy"), wanted, name, strict=True)


class Opening(ValueTest):
    def test_a_type_decides_what_is_kept(self):
        np.save(self.folder / "a.npy", [0.1])
        (self.folder / "hdr.pfm").write_bytes(b"PF\n1 1\n-1.0\n" + np.full(3, -2, "<f4").tobytes())
        text = """
            :open (double array)wide a.npy
            :open narrow a.npy
            :open (float image) hdr.pfm
            print(wide[0] == double(0.1), narrow[0] == double(0.1), hdr[0, 0].R)
            :export a.vp wide hdr
        """
        self.assertIn("1 0 -510", self.session(text))
        self.assertIn("{(double array)wide, (float image)hdr} > main > {wide, hdr} {", self.lines_of("a.vp"))

    def test_a_video_of_floats(self):
        counting_clip(self.folder / "v.mkv", 4)
        text = (
            ":open (float image)v v.mkv\np@v { p -= 100; }\n:frame 2\nv[0, 0].R\nf@v { n += f[0, 0].R; }\nn\n"
        )
        self.assertEqual(self.session(text)[-2:], ["-90", "-370"])

    def test_a_stream_of_float_yuv_is_exported(self):
        counting_clip(self.folder / "v.mkv", 8)
        text = """
            :open (float yuv)f v.mkv
            import std
            f > Trim(0, 0.2) > r
            r.Y = -0.25
            n = r.Y[0, 0]
            :export f.vp r n
        """
        self.session(text)
        self.assertIn("(float yuv stream)f", (self.folder / "f.vp").read_text())
        self.assertEqual(self.vpi("f.vp", "v.mkv", "r.mkv")[0], "-0.25\n")

    def test_wrong_types(self):
        self.picture()
        for tag in "(list)", "(flot image)", "()", "(1)":
            self.session(f":open {tag}a in.png\n", status=1)
            self.assertIn(f"not as {tag}", self.err)
        self.picture("(old)1.png")
        self.assertIn("9x6", self.session(":open (old)%d.png\n")[0])
        self.assertRegex(self.session(":open (array)a in.png\n")[0], "^a: array 9x6, integers")


class Yuv(ValueTest):
    def setUp(self):
        super().setUp()
        self.codes = np.random.default_rng(1).integers(1024, size=(3, 16 * 8 * 3 // 2), dtype="<u2")
        raw = "-f rawvideo -pix_fmt yuv420p10le -s 16x8 -r 10 -i -"
        tags = "-colorspace bt2020nc -color_trc smpte2084 -c:v ffv1"
        tags += " -vf setparams=colorspace=bt2020nc:color_trc=smpte2084"
        self.ffmpeg(f"{raw} {tags} v.mkv", self.codes.tobytes())

    def test_planes_and_tags_last_between_entries(self):
        text = """
            :open (yuv)v v.mkv
            y@v.Y { y = 100; }
            v.transfer = hlg
            :frame 2
            print(v.U[0, 0] * 4, v.depth, v.matrix, v.transfer)
            :hist v
            :set lossless on
            :save v all.mkv
            :export v.vp v
        """
        lines = self.session(text)
        self.assertEqual(lines[0], "v: video 16x8, YUV 4:2:0, 10 bits, at frame 0")
        self.assertEqual(
            lines[2:4], [f"{self.codes[2, 128]} 10 bt2020 hlg", "Y: min 100, mean 100.00, max 100"]
        )
        self.vpi("v.vp", "v.mkv", "exported.mkv", "--lossless")
        self.codes[:, :128] = 400
        for name in "all", "exported":
            self.assertEqual(self.ffmpeg(f"-i {name}.mkv -f rawvideo -"), self.codes.tobytes())

    def test_a_frame_block_has_its_planes(self):
        text = """
            :open (yuv)v v.mkv
            k = 0
            g@v { k += g.U[0, 0] * 4; g.Y = 100; }
            print(k, v.yuv, v.Y[1, 1])
            :export v.vp v
        """
        self.assertIn(f"{self.codes[:, 128].sum()} 1 100", self.session(text))
        self.vpi("v.vp", "v.mkv", "exported.mkv", "--lossless")
        self.codes[:, :128] = 400
        self.assertEqual(self.ffmpeg("-i exported.mkv -f rawvideo -"), self.codes.tobytes())

    def test_it_is_drawn_and_saved_as_its_rgb(self):
        def drawn(tag):
            text = f":open {tag}v v.mkv\n:save v {len(tag)}.png\n:set pictures cells\nv\n"
            process = self.start(stdin=subprocess.PIPE, env=environment(self.folder))
            return process.communicate(text, timeout=120)[0].partition("\x1b")[2]

        self.assertTrue(rgb := drawn(""))
        self.assertEqual(drawn("(yuv)"), rgb)
        assert_array_equal(self.load("5.png"), self.load("0.png"))

    def test_an_rgb_video_knows_its_file(self):
        text = "half = v * 0.5\nprint(half.transfer, v.fps, half.frames)\n(list)l = {v}\nl[0].matrix\n"
        self.assertEqual(self.session(text, "v.mkv")[-2:], ["pq 10 3", "bt2020"])


class Lists(ValueTest):
    def test_a_list_grows_between_entries(self):
        text = """
            (list)l
            l
            l[0] = {1, 2}
            l[0].border = wrap
            l[1] = {0.5}
            c@l[0] { c *= 2; }
            l
            l[0][3]
        """
        self.assertEqual(
            self.session(text),
            [
                "l: list of 0 elements",
                "l: list of 2 arrays",
                "[0] array 2, floats from 2 to 4",
                "[1] array 1, floats from 0.5 to 0.5",
                "4",
            ],
        )

    def test_a_list_follows_the_frame(self):
        counting_clip(self.folder / "v.mkv", 4)
        lines = self.session("(list)l = {v, v}\n:frame 3\nl[1][0, 0].R\n:vars\n", "v.mkv")
        self.assertIn("15", lines)
        self.assertIn("l: list of 2 images, at frame 3", lines)

    def test_no_file_holds_one(self):
        self.session("(list)l = {{1}}\n:save l a.npy\n:export a.vp l\n:hist l\n:play l\n", status=1)
        self.assertEqual(self.err.count("no file can hold the list 'l'"), 2)
        self.assertEqual(self.err.count("'l' is neither"), 2)


class Tables(ValueTest):
    def test_rows_are_kept_undone_and_saved(self):
        text = """
            (table)t
            emit(t, x = 1, s = "a,b")
            emit(t, x = 9)
            :undo
            n > Note > {} { emit(t, n); }
            Note(2.5); t
            :save t t.csv
            :save t t.jsonl
            :export t.vp t
        """
        rows = ["x,s,n", '1,"a,b",', ",,2.5"]
        self.assertEqual(self.session(text)[:4], ["t: table of 2 rows", *rows])
        self.vpi("t.vp", "exported.csv")
        self.assertEqual((self.lines_of("t.csv"), self.lines_of("exported.csv")), (rows, rows))
        self.assertEqual(list(map(json.loads, self.lines_of("t.jsonl"))), [{"x": 1, "s": "a,b"}, {"n": 2.5}])

    def test_a_long_table_is_cut_short_and_timing_adds_its_rows_once(self):
        lines = self.session("(table)t\n:time k@range(20) { emit(t, k); }\nt\n")
        self.assertEqual(lines[1:], ["t: table of 20 rows", "k", *map(str, range(12)), "and 8 more"])

    def test_a_table_has_one_name(self):
        text = "n > Rows > (table)r { emit(r, n); }\nRows(1)\nt = _\n:vars\nu = t; emit(u, n = 2)\n"
        self.assertEqual(self.session(text, status=1)[3:], ["Rows: function", "t: table of 1 row"])
        self.assertIn("is the same table", self.err)

    def test_rows_of_a_video(self):
        counting_clip(self.folder / "v.mkv", 3)
        text = """
            (table)t; (table)all
            :frame 1
            p@v { if (p.x + p.y == 0) emit(t, r = p.R, before = <0,0,-1>p.R); }
            t
            :frame 2
            t
            :save t t.csv
            (image)f@v { emit(all, n = FRAME); }
            :save all all.csv
        """
        lines = self.session(text, "v.mkv")
        self.assertEqual(
            lines[-6:],
            [
                "t: table of 1 row, at frame 1",
                "r,before",
                "5,0",
                "t: table of 1 row, at frame 2",
                "r,before",
                "10,5",
            ],
        )
        self.assertEqual(self.lines_of("t.csv"), ["r,before", "0,0", "5,0", "10,5"])
        self.assertEqual(self.lines_of("all.csv"), ["n", "0", "1", "2"])

    def test_help_knows_the_new_words(self):
        text = "\n".join(self.session(":help emit\n:help format\n:help double\n:help table\n:help list\n"))
        for words in "Adds a row", "printf", "64-bit", "(table)t", "(list)l":
            self.assertIn(words, text)


class Plots(ValueTest):
    def dots(self, lines):
        """The Braille patterns of a chart's 12 rows, as a picture."""
        bits = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
        rows = [line[14:].ljust(65) for line in lines]
        return (
            np.block([[(ord(c) - 0x2800) & bits if c != " " else 0 * bits for c in row] for row in rows]) > 0
        )

    def test_an_array_is_a_line(self):
        lines = self.session("(array)a = {0, 47, 0}\n:plot a\n")
        self.assertEqual(lines[0], "a: min 0, mean 15.6667, max 47")
        self.assertEqual([lines[1].split()[0], lines[12].split()[0]], ["47", "0"])
        self.assertEqual(lines[14].split(), ["0", "index", "2"])
        down, across = np.nonzero(self.dots(lines[1:13]))
        self.assertEqual(sorted(set(across)), list(range(130)))
        self.assertLess(np.abs(down - np.abs(across - 64.5) * 47 / 64.5).max(), 1)

    def test_a_number_and_a_table_have_every_frame(self):
        counting_clip(self.folder / "clip.mkv")
        text = """
            :open clip.mkv
            :frame 7
            :plot mean(clip.R)
            (table)t; emit(t, frame = FRAME, name = "x", twice = 2 * clip[0, 0].R, odd = FRAME % 2)
            :plot t
            :plot t odd twice
            :frame
        """
        lines = self.session(text)
        self.assertEqual(
            [line for line in lines if ": min" in line],
            [
                "_: min 0, mean 97.5, max 195",
                "twice: min 0, mean 195, max 390",
                "odd: min 0, mean 0.5, max 1",
                "twice: min 0, mean 195, max 390",
            ],
        )
        axes = [after.split() for line, after in zip(lines, lines[1:], strict=False) if "└" in line]
        self.assertEqual(axes, [["0", "frame", "39"]] * 3 + [["0", "odd", "1"]])
        self.assertIn("7", lines[-1])

    def test_what_cannot_be_plotted(self):
        setup = '(array)wide[7, 7]; (image)img[2, 2]; (table)t; emit(t, name = "x"); (array)bad = {0.0 / 0}\n'
        refused = {
            "wide": "heat map",
            "img": "try its mean()",
            "t name": "no column 'name' of numbers",
            "bad": "no finite number",
            "3": "one value",
            "": "usage",
        }
        process = self.start(stdin=subprocess.PIPE, env=environment(self.folder))
        errors = process.communicate(setup + "".join(f":plot {text}\n" for text in refused))[1]
        for line, words in zip(errors.splitlines(), refused.values(), strict=True):
            self.assertIn(words, line)

    def test_an_endless_stream_stops_at_the_current_frame(self):
        text = """
            n = 0; (stream)s[2, 2, endless, 25]; f@s { n += 1; f[0, 0] = n; }
            :frame 4
            s[0, 0]
        """
        self.assertEqual(self.session(text)[-1], "5 5 5")

    def test_an_array_says_what_it_holds(self):
        lines = self.session("(array)v = {vec2(1, 2)}; (array)c = {#010203}\n:vars\n")
        self.assertEqual(
            sorted(lines),
            [
                "c: array 3x1 (colours along x), integers from 1 to 3",
                "v: array 2x1 (vec2 along x), floats from 1 to 2",
            ],
        )
