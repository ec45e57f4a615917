"""Signals, standard streams and the terminal."""

import contextlib
import os
import pty
import re
import resource
import select
import signal
import subprocess
import time

from tests.cli.harness import TIMEOUT, CommandTest

ENDLESS = "main > (stream)s { (stream)s[16, 16, 1000000000, 25]; f@s { print(FRAME); } }"
NOISE = "main > (image)img { (image)img[256, 256]; p@img { p = 255 * random(p.x, p.y); } print(1); }"
HEADER = "YUV4MPEG2 W16 H16 F25:1 Ip A1:1 C420jpeg\n"
FRAME = "FRAME\n" + "x" * (16 * 16 * 3 // 2)


def doubling(depth):
    calls = "".join(f"a > F{k + 1} > b {{ b = F{k}(F{k}(a)); }}\n" for k in range(depth))
    return f"a > F0 > b {{ b = a * 3 + 1; }}\n{calls}print(F{depth}(1));"


class Proportion(CommandTest):
    """Work that grew with the square of these scripts would take many minutes."""

    def test_many_unknown_names(self):
        for line in "value_{0} = missing_{0};", "a > Function_{0} > b {{ b = Missing_{0}(a); }}":
            script = self.write("a.vp", "\n".join(map(line.format, range(20000))) + "\nprint(1);")
            self.assertIn("too many errors; 20 are shown", self.vpi("--check", script, status=1)[1])

    def test_one_unknown_name_that_many_calls_reach(self):
        others = "".join(f"const CONSTANT_{k} = {k};\n" for k in range(20000))
        script = others + doubling(15).replace("a * 3", "CONSTANT_X") + "total = 1; print(totl);"
        said = self.vpi("--check", self.write("a.vp", script), status=1)[1]
        self.assertRegex(said, r"(?s)'CONSTANT_X' is read.*did you mean 'CONSTANT_.'.*did you mean 'total'")


class Signals(CommandTest):
    def start_endless(self, **settings):
        process = self.start(self.write("a.vp", ENDLESS), "out.mkv", **settings)
        self.assertEqual(process.stdout.readline(), "0\n")
        return process

    def test_a_signal_interrupts_and_spares_the_old_output(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(number.name):
                self.write("out.mkv", "old")
                process = self.start_endless(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
                process.send_signal(number)
                self.finish(process, 130)
                self.assertEqual((self.folder / "out.mkv").read_bytes(), b"old")

    def test_a_loop_that_does_nothing_runs_until_it_is_interrupted(self):
        script = self.write("a.vp", "print(1); n = 2; while (1) n++; print(n);")
        for tier in "off", "tcc", "cc":
            with self.subTest(tier):
                process = self.start(script, f"--jit={tier}")
                self.assertEqual(process.stdout.readline(), "1\n")
                self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.7)
                process.send_signal(signal.SIGINT)
                self.assertEqual(self.finish(process, 130)[0], "")

    def test_the_first_signal_ends_a_wait_for_the_compiler(self):
        compiler = self.folder / self.write("cc", "#!/bin/sh\necho >started\nexec sleep 1000\n")
        compiler.chmod(0o755)
        os.mkfifo(self.folder / "started")
        process = self.start(
            *(self.write("a.vp", NOISE), "out.png", "--jit=cc", "--device=cpu"),
            env={**os.environ, "CC": str(compiler)},
        )
        (self.folder / "started").read_text()
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, 130), ("", ""))

    def test_the_first_signal_ends_the_check_of_a_script(self):
        """Left alone, the check would end with the limit's message."""
        os.mkfifo(self.folder / "a.vp")
        process = self.start("--check", "a.vp")
        self.write("a.vp", doubling(90))
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, 130), ("", ""))

    def test_the_first_signal_ends_an_array_that_waits_for_its_reader(self):
        os.mkfifo(self.folder / "out.csv")
        process = self.start(self.write("a.vp", "main > a { (array)a[1000, 1000]; }"), "out.csv")
        with open(self.folder / "out.csv", "rb", buffering=0) as stalled:
            self.assertEqual(stalled.read(1), b"0")
            process.send_signal(signal.SIGINT)
            self.finish(process, 130)

    def test_nohup_is_respected(self):
        process = self.start_endless(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        with open(f"/proc/{process.pid}/status") as status:
            ignored = int(re.search(r"SigIgn:\s*(\w+)", status.read())[1], 16)
        self.assertTrue(ignored >> (signal.SIGHUP - 1) & 1)

    def test_another_signal_ends_a_job_that_is_stuck(self):
        script = self.write("a.vp", f'while (1) print("{"x" * 200}");')
        process = self.start(script)
        process.stdout.readline()
        # Nobody reads any further, so the job blocks in a write.
        for _ in range(5 * TIMEOUT):
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            if process.poll() is not None:
                break
        self.assertEqual(process.poll(), 130)

    def test_a_reader_that_leaves_is_a_fault(self):
        process = self.start_endless()
        process.stdout.close()
        self.assertEqual(process.wait(TIMEOUT), 1)
        self.assertIn("Broken pipe", process.stderr.read())
        self.assertEqual(os.listdir(self.folder), ["a.vp"])

    def test_a_closed_standard_output_is_a_fault(self):
        _, err = self.vpi(self.write("a.vp", NOISE), "out.png", preexec_fn=lambda: os.close(1), status=1)
        self.assertIn("standard output", err)
        self.assertEqual(os.listdir(self.folder), ["a.vp"])

    def test_a_file_size_limit_is_a_fault(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        _, err = self.vpi(self.write("a.vp", NOISE), "out.png", preexec_fn=limit, status=1)
        self.assertIn("File too large", err)
        self.assertEqual(os.listdir(self.folder), ["a.vp"])

    def test_the_compiler_works_when_sigchld_was_ignored(self):
        out, _ = self.vpi(
            *(self.write("a.vp", NOISE), "out.png", "--jit=cc", "--device=cpu"),
            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder)},
        )
        self.assertEqual(out, "1\n")


def screen_of(output):
    """The lines that a terminal ends up showing."""
    lines = []
    for written in output.split("\n"):
        line = ""
        for part in written.split("\r"):
            text = part.replace("\033[K", "")
            line = text if "\033[K" in part else text + line[len(text) :]
        lines.append(line)
    return lines


class Terminal(CommandTest):
    def feed_slowly(self, terminal, enough):
        """Gives vpi a frame at a time until `enough(output, frames)`; returns its output and the count."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start(
            *(self.write("a.vp", "img > main > img { print(FRAME); }"), "-", "out.y4m"),
            stdin=subprocess.PIPE,
            stdout=theirs,
            stderr=theirs,
            env={**os.environ, "TERM": terminal},
        )
        os.close(theirs)
        output, frames = "", 0
        process.stdin.write(HEADER)
        while not enough(output, frames):
            self.assertLess(frames, 50 * TIMEOUT, output)
            process.stdin.write(FRAME)
            process.stdin.flush()
            frames += 1
            time.sleep(0.02)
            if select.select([ours], [], [], 0)[0]:
                output += os.read(ours, 65536).decode()
        self.finish(process, 0)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 65536):
                output += more.decode()
        return output, frames

    def test_the_bar_leaves_only_the_prints_behind(self):
        output, frames = self.feed_slowly("xterm", lambda output, _: output.count(" fps") >= 3)
        self.assertEqual(screen_of(output), [*map(str, range(frames)), ""])

    def test_a_dumb_terminal_gets_no_bar(self):
        output, frames = self.feed_slowly("dumb", lambda output, _: output.count("\n") >= 25)
        self.assertEqual(output, "".join(f"{frame}\r\n" for frame in range(frames)))
