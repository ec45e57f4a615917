"""The REPL and the preview on a pseudo-terminal."""

import base64
import re
import signal
import termios

import numpy as np

from tests.cli.harness import ROOT, VPI, CommandTest
from tests.repl import tutorial
from tests.repl.harness import ESCAPES, PROMPT, Terminal, counting_clip, environment

UP, RIGHT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[C", "\x03", "\x04"


class TerminalTest(CommandTest):
    def terminal(self, *arguments, **more):
        terminal = Terminal(
            [VPI, *arguments], self.folder, environment(self.folder, COLORTERM="truecolor", **more)
        )
        self.addCleanup(terminal.close)
        terminal.expect(PROMPT)
        return terminal

    def leave(self, terminal, keys=CTRL_D):
        terminal.send(keys)
        self.assertEqual(terminal.status(), 0, terminal.unread[-3000:].decode(errors="replace"))


class Prompt(TerminalTest):
    def test_history_keeps_whole_entries_between_sessions(self):
        first = self.terminal()
        for line in "x > Twice > y {", "\ty = 2 * x;", "}":
            first.enter(line)
        self.assertEqual(first.answer("Twice(21)"), "42\n")
        self.leave(first)
        second = self.terminal()
        self.assertEqual(second.answer(UP + UP), "")
        self.assertEqual(second.answer(UP + UP), "42\n")
        self.leave(second, ":quit\r")

    def test_a_paste_may_hold_tabs_commands_and_several_entries(self):
        terminal = self.terminal()
        pasted = "n = 0\rif (n) {\r\tn = 1;\r}\relse {\r\tn = 2;\r}\r:vars\rn * 4"
        self.assertEqual(terminal.answer(f"\x1b[200~{pasted}\x1b[201~"), "n: integer 2\n8\n")

    def test_completion(self):
        self.write("some script.vp", "loaded = 5;")
        terminal = self.terminal()
        terminal.enter("import std; (image)picture[3, 2]; brightness = 7")
        for keys, answer in (
            ("brig\t + 1", "8\n"),
            ("hyp\t(3, 4)", "5\n"),
            ("doub\t(1) / 4", "0.25\n"),
            ("pic\t.prim\t", "bt709\n"),
            ("#toma\t", "255 99 71\n"),
            ("pic\t.wid\t", "3\n"),
            ("pic\t.byt\t", "1\n"),
            ("BoxB\t(picture)[0, 0].Cb", "128\n"),
            (":fr\t", "0\n"),
            (":lo\tso\t", ""),
            ("load\t", "5\n"),
        ):
            self.assertEqual(terminal.answer(keys), answer, keys)
        terminal.send("#red.C\t\t")
        terminal.expect(r"Cb +Cr")

    def test_ctrl_c_keeps_the_session(self):
        terminal = self.terminal()
        terminal.enter("n = 1; (image)img[64, 64]")
        for jit in "auto", "off":
            terminal.enter(f":set jit {jit}")
            for endless in "while (n > 0) n |= 1;", "p@img { p = 9; for (k = 1; k != 0; k |= 1) p.R += 1; }":
                terminal.send(f'n = 2; print("under", "way"); {endless}\r')
                terminal.expect("under way")
                terminal.send(CTRL_C)
                terminal.expect("interrupted.*" + PROMPT)
                self.assertEqual(terminal.answer("print(n, img[0, 0])"), "1 0 0 0\n")
        terminal.enter("if (n) {")
        terminal.send("half typed")
        terminal.expect("half typed")
        terminal.send(CTRL_C)
        terminal.expect(PROMPT)
        self.assertEqual(terminal.answer("n"), "1\n")
        self.leave(terminal)

    def test_termination_restores_the_terminal(self):
        terminal = self.terminal()
        self.assertFalse(termios.tcgetattr(terminal.master)[3] & termios.ECHO)
        terminal.process.send_signal(signal.SIGTERM)
        self.assertEqual(terminal.status(), 130)
        self.assertTrue(termios.tcgetattr(terminal.master)[3] & termios.ECHO)


class Pictures(TerminalTest):
    def test_each_kind_of_terminal(self):
        terminal = self.terminal()
        terminal.enter("(image)a[40, 30]; b = a; p@a { p = #C86432; }; (array)k = {{0, 0}, {1, 1}}")
        terminal.enter("im > Blue > im { p@im { p = #blue; } }")
        self.assertIn("2;200;100;50", terminal.enter("a"))
        self.assertIn("2;0;0;255", terminal.enter("a > Blue;"))
        self.assertRegex(terminal.enter(":show a _"), "2;200;100;50.*2;0;0;255")
        self.assertRegex(terminal.enter("k"), "(?s)2;0;0;0.*2;255;255;190")
        for mode, start in ("sixel", "\x1bP"), ("iterm", "\x1b]1337;File="), ("off", "a: image 40x30\r\n"):
            terminal.enter(f":set pictures {mode}")
            self.assertIn(start, terminal.enter("a"))
        self.leave(terminal)

    def test_kitty_is_detected_and_gets_the_pixels(self):
        terminal = self.terminal(TERM="xterm-kitty")
        terminal.send("(image)a[401, 200]; p@a { p = p.x < 200 ? #C86432 : #blue; }; a\r")
        drawing = terminal.expect(r"\x1b_Gm=0")
        chunks, width = re.findall(r"\x1b_Gm=1;([^\x1b]*)", drawing), int(re.search(r",s=(\d+)", drawing)[1])
        pixels = np.frombuffer(b"".join(map(base64.b64decode, chunks)), np.uint8).reshape(-1, width, 4)
        for column, colour in (width // 4, [200, 100, 50]), (3 * width // 4, [0, 0, 255]):
            self.assertEqual(np.unique(pixels[:, column, :3], axis=0).tolist(), [colour])

    def test_playing_without_a_display(self):
        counting_clip(self.folder / "clip.mkv")
        terminal = self.terminal("clip.mkv")
        terminal.enter("green = 10")
        terminal.enter("p@clip { p.{G, B} = {green, 0}; }")
        terminal.send(":play\r")
        terminal.expect(r"\x1b\[\?1049h.*frame 3/40")
        terminal.send(" 5")
        terminal.expect(r"2;100;10;0.*paused 20/40  \[green=10\]")
        terminal.send(RIGHT + UP)
        terminal.expect(r"2;105;11;0.*paused 21/40  \[green=11\]")
        terminal.send("\x1b[<35;1;1M")
        terminal.expect(r"\(0, 0\) 105 11 0")
        terminal.send("q")
        terminal.expect(r"\x1b\[\?1049l.*green=11.*" + PROMPT)
        self.assertEqual(terminal.answer("clip[0, 0]"), "0 10 0\n")
        self.leave(terminal)

    def test_a_pipe_with_zoom_and_the_mouse(self):
        counting_clip(self.folder / "clip.mkv", frames=3)
        body = "p.{G, B} = {MOUSE.x, 7 * MOUSE.w}"
        command = ["sh", "-c", 'cat clip.mkv | "$0" -e "$1" - --preview', VPI, body]
        terminal = Terminal(command, self.folder, environment(self.folder, COLORTERM="truecolor"))
        self.addCleanup(terminal.close)
        terminal.expect(r"ended \d")
        terminal.send("zz\x1b[<2;1;1M")
        terminal.expect(r"2;10;24;7.*zoom 4  \(24, 13\) 10 24 7")
        terminal.send("\x1b[<2;1;1m\x1b[1;2C\x1b[<35;1;1M")
        terminal.expect(r"\(26, 13\) 10 26 0")
        self.leave(terminal, "q")


class Tutorial(TerminalTest):
    def test_the_session_goes_as_printed(self):
        self.vpi(str(ROOT / "samples/clip.vp"), "clip.mkv", "--lossless")
        terminal = self.terminal("clip.mkv", VPI_PICTURES="off")
        self.assertGreater(len(tutorial.exchanges()), 15)
        for typed, answer in tutorial.exchanges():
            if typed.startswith(":play"):
                terminal.enter(":set pictures cells")
                terminal.send(typed + "\r")
                terminal.expect(r"frame \d+/")
                terminal.send("q")
                terminal.expect(PROMPT)
                terminal.enter(":set pictures off")
                continue
            shown = ESCAPES.sub("", re.sub(r"\r[^\r\n]* fps[^\r\n]*", "", terminal.enter(typed)))
            self.assertEqual(shown.splitlines(), answer, typed)
        self.leave(terminal)
        self.assertEqual((self.folder / "sketch.vp").read_text(), tutorial.exported())
        self.vpi("sketch.vp", "clip.mkv", "again.mp4")
        self.assertEqual((self.folder / "again.mp4").read_bytes(), (self.folder / "sketch.mp4").read_bytes())
        self.vpi(self.write("tuned.vp", tutorial.tuned()), "clip.mkv", "--check")
