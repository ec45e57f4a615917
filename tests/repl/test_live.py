"""--watch, and --preview in a window, judged by the pixels of the screen."""

import os
import re
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from PIL import Image

from tests.cli.harness import ROOT, TIMEOUT, VPI, CommandTest
from tests.repl.harness import Display, counting_clip, environment, eventually

SCRIPT = """import "tint.vp";
img > main(blue = 50, depth = 1) > img { p@img { p = rgb(<0,0,-depth>p.R, GREEN, blue); } }
"""


class LiveTest(CommandTest):
    def save_by_rename(self, name, text):
        os.replace(self.folder / self.write("draft", text), self.folder / name)

    def hear(self, process, words):
        heard = ""
        while words not in heard:
            self.assertTrue(select.select([process.stderr], [], [], TIMEOUT)[0], heard)
            more = os.read(process.stderr.fileno(), 4096).decode()
            self.assertTrue(more, heard)
            heard += more
        return heard


class Watch(LiveTest):
    def test_each_save_runs_the_job_again(self):
        def colour():
            with Image.open(self.folder / "out.png") as picture:
                return picture.convert("RGB").getpixel((0, 0))

        script = 'import "tint.vp"; main > out { (image)out[2, 2]; p@out { p = rgb(%s, GREEN, 0); } }'
        process = self.start(self.write("a.vp", script % 1), "out.png", "--watch")
        self.assertIn("cannot import 'tint.vp'", self.hear(process, "failed; waiting"))
        for name, text, outcome, expected in (
            ("tint.vp", "const GREEN = 2;", "done", (1, 2, 0)),
            ("a.vp", script % 3, "done", (3, 2, 0)),
            ("a.vp", script % "(", "failed", (3, 2, 0)),
            ("a.vp", script % 4, "done", (4, 2, 0)),
            ("tint.vp", "const GREEN = 5;", "done", (4, 5, 0)),
        ):
            self.save_by_rename(name, text)
            self.hear(process, f"{outcome}; waiting")
            self.assertEqual(colour(), expected)
        process.send_signal(signal.SIGINT)
        self.finish(process, 130)


class WindowTest(LiveTest):
    """The clip of 64 by 36 is shown at 800 by 450."""

    @classmethod
    def setUpClass(cls):
        if b"libSDL2" not in Path(VPI).read_bytes():
            raise unittest.SkipTest("vpi was built without SDL2")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.display = Display(Path(folder.name))
        cls.addClassCleanup(cls.display.close)

    def preview(self, *arguments, **settings):
        counting_clip(self.folder / "clip.mkv")
        self.write("tint.vp", "const GREEN = 10;")
        self.write("a.vp", SCRIPT)
        process = self.open(*arguments, **settings)
        if process.stdin:
            print("p@clip { p.{G, B} = {1, 2}; }\n:play\n6 * 7", file=process.stdin, flush=True)
        self.window = self.display.window("vpi: ")
        return process

    def open(self, *arguments, variables=None, **settings):
        self.display.xdotool("mousemove", 1000, 700)
        # Xlib and D-Bus keep memory until the process ends.
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        variables = {"ASAN_OPTIONS": sanitizer, **self.display.variables, **(variables or {})}
        return self.start(*arguments, env=environment(self.folder, **variables), **settings)

    def colour(self, x=600, y=400):
        return tuple(self.display.screenshot()[y, x])

    def see(self, colour, x=600, y=400):
        eventually(lambda: self.colour(x, y) == colour, lambda: f"{colour}, rather than {self.colour(x, y)},")

    def title(self, pattern):
        def name():
            return self.display.xdotool("getwindowname", self.window)

        return eventually(lambda: re.search(pattern, name()), lambda: f"{pattern}, rather than {name()},")

    def press(self, *keys):
        self.display.xdotool("key", *keys)


class Window(WindowTest):
    def test_keys_and_pointer(self):
        process = self.preview("a.vp", "clip.mkv", "--preview")
        self.press("space", "5")
        self.see((95, 10, 50))
        self.title(r"paused 20/40  \[blue=50\]  \?")
        self.press("Right", "Right")
        self.see((105, 10, 50))
        self.press("Left")
        self.see((100, 10, 50))
        self.press("Up", "Up", "Up", "Down")
        self.see((100, 10, 52))
        self.display.xdotool("mousemove", 131, 31)
        self.title(r"\(10, 2\) 100 10 52")
        self.press("w")
        self.see((105, 100, 20), x=131)
        self.see((100, 10, 52))
        self.display.xdotool("mousemove", 700, 31, "click", 1)
        self.see((105, 100, 96), x=606)
        self.press("w", "9", *["Right"] * 8)
        self.see((190, 10, 52))
        self.press("q")
        self.assertIn("ended with blue=52", self.finish(process, 0)[1])

    def test_a_float_that_is_nearly_whole_is_reported_as_a_float(self):
        script = self.write("gain.vp", "img > main(gain = 2.3) > img { p@img { p *= gain; } }")
        process = self.preview(script, "clip.mkv", "--preview")
        self.press("space", "0")
        self.title("paused 0/40")
        self.press(*["Down"] * 13)
        self.title(r"gain=1.0\]")
        self.press("q")
        self.assertIn("ended with gain=1.0", self.finish(process, 0)[1])

    def test_yuv_is_shown_as_rgb_beside_a_table(self):
        script = """(yuv)img > main(y = double(235)) > {(table)t, img} {
            emit(t, y); img.Y = y; img.U = 128; img.V = 128;
        }"""
        process = self.preview(self.write("yuv.vp", script), "clip.mkv", "--preview")
        self.press("space", "0")
        self.see((255, 255, 255))
        self.title(r"paused 0/40  \[y=double\(235.0\)\]")
        self.press("w")
        eventually(lambda: max(map(abs, self.display.screenshot()[400, 6] - [0, 100, 0])) <= 2, "the input")
        self.press("q")
        self.finish(process, 0)

    def test_a_reload_keeps_the_position_and_an_error_keeps_the_picture(self):
        process = self.preview("a.vp", "clip.mkv", "--preview", "--watch")
        self.press("space", "5", "Up")
        self.see((95, 10, 51))
        self.save_by_rename("a.vp", SCRIPT.replace("GREEN", "2 * GREEN"))
        self.see((95, 20, 51))
        self.write("tint.vp", "const GREEN = 30;")
        self.see((95, 60, 51))
        banner = 72, 16, 16
        for broken, message in (
            (SCRIPT.replace("GREEN", "GRENE"), "GRENE"),
            (SCRIPT.replace("p@", 'fail("no" ,1); p@'), "no 1"),
        ):
            self.save_by_rename("a.vp", broken)
            self.hear(process, message)
            self.see(banner, x=1, y=1)
            self.assertEqual(self.colour(), (95, 60, 51))
        self.press("space")
        eventually(lambda: self.colour()[0] != 95 and self.colour()[1:] == (60, 51), "playing on")
        self.press("space", "2")
        self.save_by_rename("a.vp", SCRIPT)
        self.see((35, 30, 51), x=1, y=1)
        process.send_signal(signal.SIGINT)
        self.finish(process, 130)

    def test_a_module(self):
        module = self.write("m.xfrp", (ROOT / "samples/xfrp/life.xfrp").read_text())
        process = self.preview(module, "--preview", "--size", "640x360")
        self.title(r"frame [1-9]")
        self.press("q")
        self.finish(process, 0)

    def test_play_returns_to_the_session(self):
        process = self.preview("clip.mkv", stdin=subprocess.PIPE)
        self.press("space", "5")
        self.see((100, 1, 2))
        self.press("Escape")
        self.assertEqual(self.finish(process, 0)[0].splitlines()[-1], "42")
