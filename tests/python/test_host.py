"""The Python package as a guest in a process: threads, forks, signals, the locale and the exit."""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import vplang
from tests.cli.harness import TIMEOUT
from tests.repl.harness import counting_compiler

TSAN = "libtsan" in os.environ.get("LD_PRELOAD", "")
ASAN = "libasan" in os.environ.get("LD_PRELOAD", "")
needs_safe_forks = unittest.skipIf(ASAN, "a fork can leave AddressSanitizer's allocator locked")
needs_a_shell = unittest.skipIf(TSAN, "a preloaded ThreadSanitizer crashes sh")
needs_prompt_signals = unittest.skipIf(TSAN, "ThreadSanitizer holds signals back from generated code")
START = """
import os, signal, sys, threading, time
import numpy as np, vplang
image = np.full((300, 400, 3), 10, np.uint8)
gain = vplang.compile("a > main(by = 1.5) > a { p@a { p *= by; } }")
endless = vplang.compile('a > main > n { print("running"); p@a { while (p.R) n += 1; } }')
"""


class Host(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, code, **settings):
        process = subprocess.Popen(
            [sys.executable, "-u", "-c", START + textwrap.dedent(code)],
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        printed, _ = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, 0)
        return printed.split()

    def test_threads_share_a_function(self):
        add = vplang.compile("a > main(n = 0) > a { p@a { p += n; } }")
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(lambda n: add(np.full((200, 300), 5, np.uint8), n), range(200))
            self.assertEqual([set(np.unique(result)) for result in results], [{5 + n} for n in range(200)])

    @needs_prompt_signals
    def test_ctrl_c_stops_a_call_and_a_stream_while_other_threads_run(self):
        process = self.start("""
            def interrupt():
                os.kill(os.getpid(), signal.SIGINT)
            class Starts:
                def write(self, text):
                    sys.stdout = sys.__stdout__
                    threading.Timer(0.2, interrupt).start()
            for work in lambda: endless(image), lambda: next(endless.stream([image])):
                sys.stdout = Starts()
                try:
                    work()
                except KeyboardInterrupt:
                    print("stopped", endless(0 * image))
            """)
        self.assertEqual([word for word in self.finish(process) if word != "running"], ["stopped", "0"] * 2)

    def test_a_handler_that_does_not_raise_lets_the_call_go_on(self):
        process = self.start("""
            class SignalsOnce:
                def write(self, text):
                    sys.stdout = sys.__stdout__
                    signal.raise_signal(signal.SIGINT)
            signal.signal(signal.SIGINT, lambda *_: print("noted"))
            sys.stdout = SignalsOnce()
            print(endless(0 * image))
            """)
        self.assertEqual(self.finish(process), ["noted", "running", "0"])

    @needs_safe_forks
    def test_forks_while_another_thread_compiles(self):
        process = self.start("""
            import multiprocessing
            def churn():
                for n in range(10**6):
                    vplang.compile(f"a > main > a {{ p@a {{ p += {n}; }} }}")(image[:2, :2])
            def work(by):
                return gain(image, by).max()
            stream = gain.stream([image] * 3)
            next(stream), gain(image)
            threading.Thread(target=churn, daemon=True).start()
            for _ in range(4):
                with multiprocessing.get_context("fork").Pool(2) as pool:
                    print(*pool.map(work, [2.0, 3.0]))
            if not (child := os.fork()):
                try:
                    next(stream)
                except ValueError as error:
                    print("before a fork" in str(error))
                sys.exit()
            print(os.waitpid(child, 0)[1], next(stream).max())
            """)
        self.assertEqual(self.finish(process), ["20", "30"] * 4 + ["True", "0", "15"])

    @needs_prompt_signals
    @needs_safe_forks
    def test_ctrl_c_in_a_child_that_was_forked_during_a_call(self):
        process = self.start("""
            def run(then):
                class Starts:
                    def write(self, text):
                        sys.stdout = sys.__stdout__
                        threading.Thread(target=then).start()
                sys.stdout = Starts()
                try:
                    endless(image)
                except KeyboardInterrupt:
                    print("stopped")
            def interrupt():
                os.kill(os.getpid(), signal.SIGINT)
            def fork():
                if not os.fork():
                    signal.alarm(60)
                    run(interrupt)
                    os._exit(0)
                print(os.wait()[1])
                interrupt()
            vplang.configure(jit="tcc")
            run(fork)
            """)
        self.assertEqual(self.finish(process), ["stopped", "0", "stopped"])

    @needs_a_shell
    def test_a_compiler_whose_output_stays_open(self):
        compiler = self.folder / "cc"
        # `tail` holds the pipe for as long as Python lives, as a forked child might.
        compiler.write_text('#!/bin/sh\ntail -f --pid=$PPID /dev/null &\nexec cc "$@"\n')
        compiler.chmod(0o755)
        code = 'vplang.configure(jit="cc"); print(gain(image).max())'
        process = self.start(code, CC=str(compiler), XDG_CACHE_HOME="/dev/null")
        self.assertEqual(self.finish(process), ["15"])

    @needs_a_shell
    def test_a_new_parameter_compiles_nothing(self):
        compiler, _ = counting_compiler(self.folder)
        process = self.start(
            """
            vplang.configure(jit="cc")
            gain(image)
            calls = os.path.getsize(os.environ["CC"] + ".log")
            print(calls > 0, *(gain(image, by).max() for by in (2.0, 0.5, 3, -1.0, 1e4, 1e30)))
            print(os.path.getsize(os.environ["CC"] + ".log") - calls)
            """,
            CC=str(compiler),
            XDG_CACHE_HOME=str(self.folder),
        )
        self.assertEqual(self.finish(process), "True 20 5 30 0 255 255 0".split())

    def test_the_environment_changes_while_the_compiler_starts(self):
        process = self.start(
            """
            for n in range(3000):
                os.environ[f"GROWS_{n}"] = "1"
                if n % 10 == 0:
                    result = gain(image)
            print(result.max())
            """,
            XDG_CACHE_HOME="/dev/null",
        )
        self.assertEqual(self.finish(process), ["15"])

    def test_the_exit_leaves_nothing_behind(self):
        process = self.start(
            """
            stream = gain.stream([image] * 2)
            next(stream)
            while not os.listdir(os.environ["TMPDIR"]):
                gain(image)
            threading.Thread(target=endless, args=[image], daemon=True).start()
            time.sleep(0.02)
            """,
            TMPDIR=str(self.folder),
            XDG_CACHE_HOME="/dev/null",
        )
        self.finish(process)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_locale_with_a_decimal_comma(self):
        Path(self.folder, "comma.def").write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
        )
        subprocess.run(
            ["localedef", "-c", "-i", "./comma.def", "./comma"], cwd=self.folder, capture_output=True
        )
        process = self.start(
            """
            import locale
            locale.setlocale(locale.LC_NUMERIC, "comma")
            half = vplang.compile("a > main > a { print(0.25); p@a { p = p * 0.5 + 1.5; } }")
            print(half(image).max(), next(half.stream([image])).max(), locale.str(0.5))
            """,
            LOCPATH=str(self.folder),
        )
        self.assertEqual(self.finish(process), ["0.25", "0.25", "7", "7", "0,5"])
