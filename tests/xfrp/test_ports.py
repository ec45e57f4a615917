"""Ports served by lines, array files, images and video."""

import re
import select
import signal
import subprocess

import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

from tests.cli.harness import TIMEOUT, VPI
from tests.repl.harness import Terminal, environment
from tests.xfrp.harness import EVERYWHERE, ON_DEVICE, ModuleTest, noise, packed

SUM = "module Sum in k: Int, a@2: Float, on: Bool out sum: Float node sum = sum@last + k + a[0] + a[1] + on"
COUNT = "module Count in out n: Int node n = n@last + 1"
COPY = "module Copy in a@12: Int out a@12: Int const UNUSED = 0"
TRAIL = """module Trail in a@12: Int out mixed@12: Int, first: Int
    gnode mixed@12 = a[self + 1] ^ mixed[self]@last    node first = mixed[0]"""


def trail(frames):
    rows = packed(frames).reshape(len(frames), -1)
    return np.bitwise_xor.accumulate(np.pad(rows[:, 1:], ((0, 0), (0, 1))))


class Lines(ModuleTest):
    def test_each_line_is_answered_before_the_next_is_read(self):
        process = self.start(self.write("m.gxfrp", SUM), stdin=subprocess.PIPE)
        for expected in "4.5\n", "9\n", "13.5\n":
            process.stdin.write("1 2 0.5 1\n")
            process.stdin.flush()
            self.assertTrue(select.select([process.stdout], [], [], TIMEOUT)[0])
            self.assertEqual(process.stdout.readline(), expected)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 130)

    def test_spacing_is_free(self):
        self.assertEqual(self.output(SUM, lines="\n 1\t2  .5 1 \r\n\n+1 -1e1 0 0"), "4.5\n-4.5\n")
        self.assertEqual(self.output(SUM), "")
        self.assertEqual(self.output(SUM, "--ticks=1", lines="1 1 1 1\nnever read"), "4\n")

    def test_input_as_windows_saves_it(self):
        self.write("m.xfrp", SUM)
        for codec in "utf-8-sig", "utf-16", "utf-16-be", "cp1252":
            for end in "\r\n", "\r":
                with self.subTest(codec), (self.folder / "ticks").open("w+b") as ticks:
                    ticks.write(f"1\t2\t.5\t1{end}1\t\u201310\t0\t0{end}1 2 ½ 1".encode(codec))
                    ticks.seek(0)
                    out, err = self.vpi("m.xfrp", stdin=ticks, status=1)
                    self.assertEqual(out, "4.5\n-4.5\n")
                    self.assertIn("line 3: 'a[1]' takes a Float, not '½'", err)

    def test_a_long_line(self):
        line = " ".join(map(str, range(50000))) + "\n"
        self.assertEqual(self.output(COPY.replace("12", "50000"), lines=2 * line), 2 * line)

    def test_a_malformed_line_is_named_after_the_good_ones(self):
        for line, message in {
            "1 2": "too few values: there is none for 'a[1]'",
            "1 2 3 1 5": "too many values: '5' follows the last, 'on'",
            "1.5 2 3 1": "'k' takes an Int (a whole number within 32 bits), not '1.5'",
            "2147483648 2 3 1": "'k' takes an Int",
            "1 2,5 3 1": "'a[0]' takes a Float, not '2,5'",
            "1 2 1e99 1": "'a[1]' takes a Float, not '1e99'",
            "1 2\0 3 1": "'a[0]' takes a Float, not '2?'",
            "1 2 0." + "1" * 500: "'a[1]' takes a Float",
            "1 2 3 2": "'on' takes a Bool (0 or 1), not '2'",
        }.items():
            with self.subTest(line):
                done = self.run_file(
                    self.write("m.xfrp", SUM), lines=f"1 1 1 1\n\n{line}\n1 1 1 1\n", status=1
                )
                self.assertEqual(done.stdout, "4\n")
                self.assertIn(f"error: standard input, line 3: {message}", done.stderr)

    def test_standard_input_is_not_read_twice(self):
        self.assertIn("can be read only once", self.refusal(SUM, "--repeat=2", lines="1 1 1 1\n"))

    def test_without_input_it_runs_until_stopped(self):
        self.assertEqual(self.output(COUNT, "--ticks=3"), "1\n2\n3\n")
        process = self.start("m.xfrp")
        self.assertEqual([process.stdout.readline() for _ in range(3)], ["1\n", "2\n", "3\n"])
        process.stdout.close()
        self.assertEqual(process.wait(TIMEOUT), 1)


class Files(ModuleTest):
    def array(self, name, values):
        np.save(self.folder / name, values)
        return name

    def test_rows_are_ticks(self):
        k, a, on = np.arange(5), np.arange(10, dtype=np.float32).reshape(5, 2) / 4, np.arange(5)[:, None] > 2
        files = self.array("k.npy", k), self.array("a.npy", a), self.array("on.npy", on)
        expected = np.cumsum(k + a.sum(1) + on[:, 0])
        assert_array_equal(np.array(self.output(SUM, *files).split(), float), expected)
        self.output(SUM, *files, "sum.npy", "--ticks=4")
        assert_array_equal(np.load(self.folder / "sum.npy"), expected[:4, None])

    def test_a_flat_file_is_one_tick_of_an_array(self):
        self.output(COPY, self.array("a.npy", np.arange(12)), "out.npy")
        assert_array_equal(np.load(self.folder / "out.npy"), [np.arange(12)])

    def test_video_in_and_out(self):
        frames = noise(7, 3, 4)
        expected, video = trail(frames), self.save_video("in.mkv", frames)
        for way in EVERYWHERE:
            with self.subTest(way):
                printed = self.output(TRAIL, video, "out.mkv", "--lossless", on=way)
                assert_array_equal(packed(self.load_video("out.mkv", 4, 3)).reshape(7, 12), expected)
                assert_array_equal(np.array(printed.split(), int), expected[:, 0])

    def test_some_frames_are_those_of_the_whole_run(self):
        frames = noise(7, 3, 4)
        self.output(TRAIL, self.save_video("in.mkv", frames), "out.npy", "--frames=3:", "--ticks=6")
        assert_array_equal(np.load(self.folder / "out.npy"), trail(frames)[3:6])

    def test_pictures_and_rows_as_outputs_together(self):
        frames = noise(3, 3, 4)
        module = "module M in a@12: Int out b@2: Int, a@12: Int, c@12: Float node b@2 = a[self] node c@12 = 1"
        self.output(module, self.save_video("in.mkv", frames), "b.npy", "a.mkv", "c.mkv", "--lossless")
        assert_array_equal(np.load(self.folder / "b.npy"), packed(frames)[:, 0, :2])
        assert_array_equal(self.load_video("a.mkv", 4, 3), frames)
        assert_array_equal(self.load_video("c.mkv", 4, 3), np.full_like(frames, 255))

    def test_a_still_image_is_one_tick_or_is_held(self):
        picture = noise(3, 4)
        for options, ticks in ((), 1), (("--ticks=3",), 3):
            self.output(TRAIL, self.save("in.png", picture), "out.npy", *options)
            assert_array_equal(np.load(self.folder / "out.npy"), trail(np.stack([picture] * ticks)))

    def test_rows_become_frames(self):
        frames = noise(5, 3, 4)
        rows = self.array("a.npy", packed(frames).reshape(5, 12))
        self.output(COPY, rows, "out.mkv", "--size=4x3", "--lossless", "--fps=20/3")
        assert_array_equal(self.load_video("out.mkv", 4, 3), frames)

    def test_only_the_number_of_pixels_must_match(self):
        a, b = noise(3, 4), noise(6, 2)
        module = "module M in a@12: Int, b@12: Int out c@12: Int gnode c@12 = a[self] ^ b[self]"
        for options, shape in ((), (3, 4, 3)), (("--size=12x1",), (1, 12, 3)):
            self.output(module, self.save("a.png", a), self.save("b.png", b), "c.png", *options)
            assert_array_equal(self.load("c.png"), a.reshape(shape) ^ b.reshape(shape))

    def test_nodes_between_pictures_are_one_block(self):
        a, b = noise(3, 4), noise(6, 2)
        module = """module M in a@12: Int, b@12: Int out c@12: Int, d@12: Int
            node index@12 = self    node same@12 = a[self]    node d@12 = index[self]
            gnode c@12 = if index[self] % 3 then same[self] else b[self]"""
        files = self.save("a.png", a), self.save("b.png", b), "c.png", "d.png"
        index = np.arange(12).reshape(3, 4)
        for way in EVERYWHERE:
            with self.subTest(way):
                self.output(module, *files, on=way)
                assert_array_equal(self.load("c.png"), np.where(index[..., None] % 3, a, b.reshape(a.shape)))
                assert_array_equal(packed(self.load("d.png")), index)
        explained = self.output(module, *files, "--explain")
        # The other one gives the second picture the rows of the first.
        self.assertEqual(explained.count("block: parallel"), 2)
        self.assertNotIn("[]", explained)

    def test_levels_of_each_type(self):
        for kind, value, levels in (
            ("Float", "self * 0.75 - 0.5", [0, 64, 255, 255]),
            ("Bool", "self & 2", [0, 0, 255, 255]),
            ("Char", "self * 100", [0, 100, 200, 44]),
            ("Int", "-self * 0x1010101 - 1", [255, 254, 253, 252]),
        ):
            with self.subTest(kind):
                module = f"module M in out y@4: {kind} node y@4 = {value}"
                self.output(module, "y.png", "--size=4x1", "--ticks=1")
                assert_array_equal(self.load("y.png"), np.dstack([levels] * 3))

    def test_deep_pixels_are_rounded(self):
        deep = np.arange(12, dtype=np.uint16).reshape(3, 4) * 5900
        Image.fromarray(deep).save(self.folder / "in.png")
        self.output(COPY, "in.png", "out.npy")
        assert_array_equal(np.load(self.folder / "out.npy"), np.round(deep.reshape(1, 12) / 257) * 0x010101)

    def test_deep_pictures_give_deep_ones(self):
        Image.fromarray(np.zeros((3, 4), np.uint16)).save(self.folder / "in.png")
        self.output("module M in a@12: Int out y@12: Float node y@12 = self / 2570.0", "in.png", "y.png")
        self.write("s.vp", "a > main { print(round(10 * a[3, 0].G)); }")
        self.assertEqual(self.run_file("s.vp", "y.png").stdout, "3\n")

    def test_faults(self):
        picture, video = self.save("in.png", noise(3, 4)), self.save_video("in.mkv", noise(3, 3, 4))
        self.save("f0.png", noise(3, 4)), self.save("f1.png", noise(5, 4))
        two, three = (self.array(f"{rows}.npy", np.zeros((rows, 12), int)) for rows in (2, 3))
        pair = "module M in a@12: Int, b@12: Int out a@12: Int const C = 0"
        for module, files, message in (
            (COPY, ["f1.png"], "1:16: error: 'a' has 12 elements, but frame 0 of f1.png has 20 pixels (4x5)"),
            (COPY, ["f%d.png"], "frame 1 of f%d.png has 20 pixels"),
            (COPY, [two], "out.mkv needs a width and a height for the 12 elements of 'a'"),
            (COPY, [picture, "--size=5x5"], "--size 5x5 has 25 pixels, but 'a' has 12 elements"),
            (COPY.replace("Int", "Float"), [picture], "the pixels of in.png come as Int"),
            (COPY, [self.array("f.npy", np.zeros((2, 12))), "--size=4x3"], "f.npy holds floats"),
            (COPY, [self.array("n.npy", np.zeros((12, 2), int)), "--size=4x3"], "n.npy have 2 values"),
            (COPY, [self.array("d.npy", np.zeros((2, 1, 12), int)), "--size=4x3"], "d.npy has 3 dimensions"),
            (pair, [two, three, "--size=4x3"], "3.npy has 3 rows, but 2.npy has 2"),
            (pair, [video, two], "the video outlasts the rows of 2.npy"),
            (COUNT, ["--ticks=1"], "'n' is a single value, so it takes a .npy or a .csv file"),
            ("module M in out y@4: Int node y@4 = 0", ["--size=2x2"], "give --ticks N"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.refusal(module, *files, "out.mkv"))
                self.assertFalse((self.folder / "out.mkv").exists())

    def test_a_preview_needs_no_output_files(self):
        endless = self.write("endless.xfrp", "module M in out y@12: Int node y@12 = y[self]@last + 9")
        video = self.save_video("in.mkv", noise(7, 3, 4))
        for arguments, shown in (
            ([endless, "--size=4x3"], r"frame \d\d"),
            ([self.write("copy.xfrp", COPY), video], r"frame \d/7"),
        ):
            terminal = Terminal([VPI, *arguments, "--preview"], self.folder, environment(self.folder))
            self.addCleanup(terminal.close)
            terminal.expect(shown)
            terminal.send("q")
            self.assertEqual(terminal.status(), 0)

    def test_usage(self):
        for arguments, message in (
            (["a.png"], "1 input file (a) and 1 output file (a), but 1 file is given"),
            (["--size=4"], "--size takes a size such as 640x480"),
            (["--ticks=0"], "--ticks takes a whole number from 1"),
            (["--frames=2:"], "--frames is for a module with files"),
            (["--set=a=1"], "a module has none"),
        ):
            with self.subTest(arguments):
                self.assertIn(message, self.refusal(COPY, *arguments, status=2))
        self.assertIn("only for XFRP modules", self.vpi("a.vp", "--ticks=3", status=2)[1])


class Placement(ModuleTest):
    def test_state_stays_on_the_device(self):
        module = """module M in out y@4: Int
            gnode state@250000 = state[self - 1]@last + self    gnode y@4 = state[self + 9]"""
        done = self.run_file(self.write("m.xfrp", module), "--ticks=3", "--stats", on=ON_DEVICE)
        self.assertEqual(done.stdout, "9 10 11 12\n17 19 21 23\n24 27 30 33\n")
        self.assertEqual(re.findall(r"(\w+load) \(([\d.]+) MB", done.stderr), [("download", "0.0")])
