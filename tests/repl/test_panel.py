"""The live loop in a window: the panel, the pointer, state, live sources and sound.

A picture of 64 by 36 fills 800 by 450, so a pixel is 12.5 wide. The panel is to its right.
"""

import os

import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

from tests.cli.harness import ROOT
from tests.repl import test_live
from tests.repl.harness import Display, counting_clip, counting_compiler, eventually

SLIDER_LEFT, SLIDER_MIDDLE, SLIDER_RIGHT, TIMELINE = 805, 910, 1014, 464
AMBER = 230, 170, 30

# Red counts the frames since the state was fresh, in steps of `step`. Green is what the pointer has painted.
SIMULATION = """main(step = 1 in [0, 10], side = 64 in [64, 90]) > s {
    (stream)s[64, 36, endless, 25];
    (array)paint[side, 36];
    count = 0;
    f@s {
        count += step;
        if (MOUSE.z || MOUSE.w) paint[MOUSE.x, MOUSE.y] = MOUSE.z ? 200 : 100;
        p@f { p = rgb(count, paint[p.x, p.y], 0); }
    }
}
"""


def row(number):
    """The height of a parameter's control. Its name is 20 above."""
    return 30 + 40 * number


class PanelTest(test_live.WindowTest):
    def show(self, script, *arguments, **settings):
        process = self.open(self.write("a.vp", script), *arguments, "--preview", **settings)
        self.window = self.display.window("vpi: ")
        self.title(r"(frame|live) \d|\dx\d")
        return process

    def click(self, x, y):
        self.display.xdotool("mousemove", x, y, "click", 1)

    def drag(self, start, end):
        self.display.xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    def leave(self, process):
        self.press("q")
        return self.finish(process, 0)[1]


class Controls(PanelTest):
    def test_each_kind_of_parameter_and_nothing_is_compiled(self):
        script = """main(red = 10 in [-100, 300], on = false, ink = #000040, at = vec2(0, 0) in [0, 64],
                         word = "") > img {
            (image)img[64, 36];
            green = 50 * on + (word == "quiz");
            p@img { p = p.x < at.x ? ink : rgb(red, green, 0); }
        }"""
        compiler, calls = counting_compiler(self.folder)
        variables = {"CC": str(compiler), "XDG_CACHE_HOME": str(self.folder)}
        process = self.show(script, "--jit=cc", variables=variables)
        self.see((10, 0, 0))
        before = calls()
        self.drag((SLIDER_MIDDLE, row(0)), (SLIDER_RIGHT, row(0)))
        self.see((255, 0, 0))
        self.click(SLIDER_LEFT, row(0))
        self.title(r"\[red=-100\]")
        self.click(SLIDER_MIDDLE, row(0) - 20)
        self.click(812, row(1))
        self.see((10, 50, 0))
        self.click(857, row(3))
        self.see((0, 0, 64), x=300)
        self.assertEqual(self.colour(), (10, 50, 0))
        # The swatch opens a picker, whose top left corner is white.
        self.click(1006, row(2))
        self.see((0, 0, 64), x=985, y=row(2) + 50)
        self.drag((800, 200), (300, 20))
        self.see((255, 255, 255), x=300)
        self.click(300, 300)
        self.click(SLIDER_MIDDLE, row(4))
        self.display.xdotool("type", "quizz")
        self.press("BackSpace", "Return")
        self.see((10, 51, 0))
        self.assertEqual((before > 0, calls()), (True, before))
        self.assertRegex(self.leave(process), r"on=1\n.*ink=#ffffff\n.*at=vec2\(3\d.*\n.*word=quiz\n")

    def test_a_slider_that_chooses_between_blocks_compiles_nothing(self):
        script = """import std;
        main(n = 1 in [0, 20]) > img {
            (image)img[64, 36];
            p@img { p.B = 90; }
            if (n > 10) p@img { p.R = 200; } else p@img { p.G = 100; }
            img > BoxBlur(n) | Dilate(n) > img;
        }"""
        compiler, calls = counting_compiler(self.folder)
        variables = {"CC": str(compiler), "XDG_CACHE_HOME": str(self.folder)}
        process = self.show(script, "--jit=cc", variables=variables)
        self.see((0, 100, 90))
        before = calls()
        self.drag((SLIDER_MIDDLE, row(0)), (SLIDER_RIGHT, row(0)))
        self.see((200, 0, 90))
        self.assertEqual((before > 0, calls()), (True, before))
        self.leave(process)

    def test_timeline_zoom_and_pan(self):
        counting_clip(self.folder / "clip.mkv")
        process = self.show("img > main(n = 0) > img { p@img { p.G = p.y; } }", "clip.mkv")
        self.drag((600, TIMELINE), (SLIDER_RIGHT, TIMELINE))
        self.see((195, 32, 96), x=606, y=406)
        self.title("paused 39/40")
        self.click(231, TIMELINE)
        self.see((0, 32, 96), x=606, y=406)
        self.display.xdotool("mousemove", 0, 0, "click", "--repeat", 6, "--delay", 1, 4)
        self.title("zoom 8")
        self.see((0, 4, 14), x=750, y=440)
        levels, widths = np.unique(self.display.screenshot()[50, :800, 2], return_counts=True)
        self.assertEqual((list(levels), list(widths[1:-1])), (list(range(0, 18, 2)), [100] * 7))
        self.drag((700, 400), (200, 100))
        self.see((0, 3, 10), x=50, y=50)
        self.press("shift+Right")
        self.see((0, 3, 12), x=50, y=50)
        self.press("f")
        self.see((0, 32, 96), x=606, y=406)
        self.leave(process)

    def test_saving_and_recording(self):
        pixels = counting_clip(self.folder / "clip.mkv")
        pixels[..., 1] = 7
        self.write("a-001.png", "kept")
        process = self.show("img > main > img { p@img { p.G = 7; } }", "clip.mkv", "--lossless")
        self.press("space", "5")
        self.title("paused 20/")
        self.press("w", "z", "s")
        self.title("saved a-002.png")
        self.press("v")
        for frame in 21, 22:
            self.press("Right")
            self.title(f"recording  paused {frame}/")
        self.assertIn("recorded a-001.mkv", self.leave(process))
        self.assertEqual((self.folder / "a-001.png").read_text(), "kept")
        assert_array_equal(Image.open(self.folder / "a-002.png"), pixels[20])
        assert_array_equal(self.load_video("a-001.mkv", 64, 36), pixels[20:23])


class State(PanelTest):
    def advance(self, frame, colour):
        self.press("Right")
        self.title(f"paused {frame} ")
        self.see(colour)

    def test_sliders_and_reloads_keep_it_and_a_key_resets_it(self):
        process = self.show(SIMULATION, "--watch")
        self.click(131, 31)
        eventually(lambda: self.colour(131, 31)[1] == 200, "a click while it plays")
        self.press("space", "BackSpace")
        self.title("paused 0 ")
        self.see((1, 0, 0), x=131, y=31)
        self.display.xdotool("mousemove", 256, 106, "mousedown", 3)
        self.see((1, 100, 0), x=256, y=106)
        self.advance(1, (2, 0, 0))
        self.display.xdotool("mouseup", 3)
        self.advance(2, (3, 0, 0))
        # Only this frame is computed with the new step, where a run from the start would give 30.
        self.click(SLIDER_RIGHT, row(0))
        self.see((12, 100, 0), x=256, y=106)
        self.advance(3, (22, 0, 0))
        changed = SIMULATION.replace("count = 0;", "count = more = 0;").replace("step;", "step; more += 9;")
        self.save_by_rename("a.vp", changed.replace("p.y], 0", "p.y], more"))
        self.see((22, 100, 9), x=256, y=106)
        self.advance(4, (32, 0, 18))
        # Another size, and then another type, no longer fit.
        self.click(SLIDER_RIGHT, row(1))
        self.see((10, 0, 9), x=256, y=106)
        self.advance(1, (20, 0, 18))
        self.save_by_rename("a.vp", SIMULATION.replace("count = 0", "count = 1.0"))
        self.see((11, 0, 0))
        self.leave(process)

    def test_a_value_that_fails_keeps_it_and_one_that_it_cannot_serve_resets_it(self):
        script = """main(n = 0 in [-1, 1]) > s {
            (stream)s[64, 36, endless, 25];
            f@s {
                if (n < 0) fail("negative");
                (array)a[1 + n];
                (c, before)@(a, a@last) { c = before + 1; }
                p@f { p = a[0]; }
            }
        }"""
        process = self.show(script)
        self.press("space", "BackSpace")
        self.title("paused 0 ")
        self.advance(1, (2, 2, 2))
        self.press("Down")
        self.see((72, 16, 16), x=1, y=1)
        self.press("Up")
        self.see((2, 2, 2), x=1, y=1)
        self.advance(2, (3, 3, 3))
        self.press("Up")
        self.see((1, 1, 1), x=1, y=1)
        self.leave(process)

    def test_the_manual_paints(self):
        manual = (ROOT / "docs/repl.md").read_text(encoding="utf-8")
        process = self.show(manual.split("```vp\n")[1].split("```")[0])
        self.display.xdotool("mousemove", 600, 400, "mousedown", 1)
        self.addCleanup(self.display.xdotool, "mouseup", 1)
        self.see((255, 136, 0))
        self.assertEqual(self.colour(100, 100), (0, 0, 0))
        self.leave(process)

    def test_a_save_shows_that_it_is_compiling(self):
        gate = self.folder / "gate"
        self.write("cc", f'#!/bin/sh\nwhile [ -e "{gate}" ]; do sleep 0.02; done\nexec cc "$@"\n')
        (self.folder / "cc").chmod(0o755)
        script = "main(n = 60) > img { (image)img[64, 36]; p@img { p = %s + p.x / n; } }"
        variables = {"CC": str(self.folder / "cc"), "XDG_CACHE_HOME": str(self.folder)}
        # The first version fails, so the window is there before its picture and its panel are.
        process = self.open(
            self.write("a.vp", script % "("), "--preview", "--watch", "--jit=cc", variables=variables
        )
        self.window = self.display.window("vpi: ")
        self.save_by_rename("a.vp", script % 1)
        self.see((2, 2, 2), x=798, y=449)
        self.save_by_rename("a.vp", script % "oops")
        self.see((72, 16, 16), x=1, y=1)
        gate.touch()
        self.save_by_rename("a.vp", script % 2)
        self.see(AMBER, x=798, y=1)
        self.see((1, 1, 1), x=1, y=1)
        self.title("compiling")
        gate.unlink()
        self.see((3, 3, 3), x=798, y=1)
        self.leave(process)


class Sources(PanelTest):
    def test_a_pipe_shows_its_newest_frame(self):
        def send(*levels):
            for level in levels:
                pipe.write(b"FRAME\n" + bytes([level]) * (64 * 36))

        reading, writing = os.pipe()
        pipe = self.enterContext(open(writing, "wb", buffering=0))  # noqa: SIM115
        pipe.write(b"YUV4MPEG2 W64 H36 F100:1 Ip Cmono XCOLORRANGE=FULL\n")
        send(1)
        script = "img > main(blue = 0) > img { p@img { p.{G, B} = {FRAME, blue}; } }"
        process = self.show(script, "-", "--watch", stdin=reading)
        os.close(reading)
        for level in 2, 3:
            send(level)
            self.see((level, level - 1, 0))
        # With no new frame, a change and a reload show on the last.
        self.press("Up")
        self.see((3, 2, 1))
        self.save_by_rename("a.vp", script.replace("blue}", "9 * blue}"))
        self.see((3, 2, 9))
        self.press("space")
        self.title("paused 2")
        # More than a pipe holds, so at least 60 have been read when this returns.
        send(*range(4, 124))
        self.press("space")
        eventually(lambda: self.colour()[0] == 123, "the newest frame")
        self.assertLess(self.colour()[1], 64)
        pipe.close()
        self.title("ended")
        self.leave(process)

    def test_a_screen(self):
        other = Display(self.folder, "1024x500")
        self.addCleanup(other.close)
        name = other.variables["DISPLAY"]
        script = self.write(
            "flat.vp", "main(n = 9) > img { (image)img[64, 36]; p@img { p = rgb(n, 20, 30); } }"
        )
        flat = self.open(script, "--preview", variables=other.variables)
        other.window("vpi: flat.vp  64x36")
        capture = "--capture=x11grab", "--size=64x36", "--fps=20", name
        process = self.show("img > main > img { p@img { p = 255 - p; } }", *capture)
        self.see((246, 235, 225))
        other.xdotool("key", "Up")
        self.see((245, 235, 225))
        self.leave(process)
        self.vpi("-e", "p.B = FRAME", *capture, "out.mkv", "--lossless", "--frames=:2")
        frames = self.load_video("out.mkv", 64, 36)
        assert_array_equal(frames[:, 5, 5], [(10, 20, 0), (10, 20, 1)])
        other.xdotool("key", "q")
        self.finish(flat, 0)
        missing = self.vpi("-e", "p = p", "--capture=v4l2", "no-camera", "x.mkv", status=1)[1]
        self.assertIn("no-camera: cannot capture", missing)

    def test_sound_follows_the_picture_through_an_edit(self):
        """A sample's value is a hundredth of its time in the file, which is 10 s ahead of the edit."""
        sources = "-f lavfi -i color=s=64x36:d=50:r=5 -f lavfi -i aevalsrc=t/100|t/100:d=50:s=8000"
        self.ffmpeg(f"{sources} -c:v ffv1 -c:a pcm_f32le clip.mkv")
        speaker = self.folder / "speaker"

        def heard():
            times = 100 * np.fromfile(speaker, np.float32)[::2] if speaker.exists() else np.zeros(0)
            return times[times > 0]

        script = "import std; (stream)v > main > v { v > Trim(10, 50) > v; }"
        variables = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(speaker)}
        process = self.show(script, "clip.mkv", variables=variables)
        eventually(lambda: len(heard()) > 4800, "sound")
        self.press("space", "5")
        self.title("paused 100/200")
        self.press("space")
        eventually(lambda: (heard() > 30).sum() > 24000, "sound after the seek")
        self.press("space")
        shown = 10 + int(self.title(r"paused (\d+)/")[1]) / 5
        self.leave(process)
        times = heard()
        self.assertGreater(np.percentile(times, 1), 9.9)
        self.assertLess(np.mean((times > 25) & (times < 29.9)), 0.01)
        self.assertAlmostEqual(np.median(times[-2400:]), shown + 0.1, delta=0.5)
