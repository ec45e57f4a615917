"""Runs every script under tests/lang, and the examples of docs/language.md, on each back end.

script.py describes the expectations. Files named _*.vp are only imported.
VPI_ONLY=WORD picks the scripts whose paths hold WORD. The system compiler takes a share of the scripts,
or all with VPI_ALL_TIERS=1.
"""

import os
import re
import resource
import subprocess
import tempfile
import unittest
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cli.harness import ROOT, TEST_DEVICE, VPI
from tests.lang.script import MESSAGE, Script

HERE = Path(__file__).resolve().parent
SCRIPTS = [
    Script(path)
    for path in sorted(HERE.rglob("[!_]*.vp"))
    if os.environ.get("VPI_ONLY", "") in str(path.relative_to(HERE))
]
# Folders about code that only the system compiler makes.
VECTORS = ("windows", "optimiser")


class ScriptCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def check_all(self, scripts, check):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for script, faults in zip(scripts, pool.map(check, scripts), strict=True):
                with self.subTest(f"{script.path.parent.name}/{script.path.name}"):
                    if faults:
                        self.fail("\n".join(faults))

    def run_all(self, scripts, *command):
        self.check_all(scripts, lambda script: script.check_run(command))

    def write(self, name, text, data=None):
        path = self.folder / f"{name}.vp"
        path.write_bytes(text.encode() if data is None else data)
        return Script(path, text)


class Scripts(ScriptCase):
    def test_evaluator(self):
        self.assertTrue(SCRIPTS)
        self.run_all(SCRIPTS, VPI, "--jit", "off")

    def test_libtcc(self):
        self.run_all(SCRIPTS, VPI, "--jit", "tcc", "--device", "cpu", "--threads", "3")

    def test_system_compiler(self):
        share = 1 if os.environ.get("VPI_ALL_TIERS") else 4
        chosen = [
            script
            for script in SCRIPTS
            if zlib.crc32(script.path.name.encode()) % share == 0 or script.path.parent.name in VECTORS
        ]
        self.run_all(chosen, VPI, "--jit", "cc", "--device", "cpu")

    def test_clang_takes_the_code_for_this_processor(self):
        """Code that it takes only without -march=native would get a note."""
        share = 1 if os.environ.get("VPI_ALL_TIERS") else 4
        chosen = [script for script in SCRIPTS if script.path.parent.name in VECTORS][::share]
        self.run_all(chosen, "env", "CC=clang", VPI, "--jit", "cc", "--device", "cpu")

    def test_clang_names_only_low_registers_at_another_width(self):
        """Whether clang 19 misnames one depends on its choice of registers, so the constraints are read."""
        prelude = ROOT / "lang" / "prelude"
        headers = (prelude / "vectors.h").read_text() + (prelude / "vector_memory.h").read_text()
        for machine in "x86-64-v3", "icelake-server", "sapphirerapids":
            command = ["clang", "--target=x86_64-linux", f"-march={machine}", "-E", "-P", "-xc", "-"]
            code = subprocess.run(command, input=headers, capture_output=True, text=True, check=True).stdout
            statements = re.findall(r'__asm__\("([^"]*%[xt]\d[^"]*)"([^;]*);', re.sub(r'"\s+"', "", code))
            self.assertTrue(statements)
            for text, operands in statements:
                constraints = re.findall(r'"([^"]*)"', operands)
                for number in re.findall(r"%[xt](\d)", text):
                    self.assertNotIn("v", constraints[int(number)], text)

    def test_small_rings(self):
        chosen = [script for script in SCRIPTS if script.path.parent.name == "optimiser"]
        for rows, threads in (1, 1), (1, 3), (3, 7):
            forced = ("env", f"VPI_FUSE_ROWS={rows}", VPI, "--device", "cpu")
            self.run_all(chosen, *forced, "--jit", "tcc", "--threads", str(threads))
        sliding = [script for script in chosen if "sliding" in script.path.name]
        self.run_all(sliding, *forced, "--jit", "cc", "--threads", "2")

    def test_device(self):
        self.run_all(SCRIPTS, TEST_DEVICE, "--jit", "tcc", "--device", "gpu")

    def test_explain(self):
        self.check_all([s for s in SCRIPTS if s.explanations], lambda script: script.check_explain(VPI))


class Reference(ScriptCase):
    def test_examples(self):
        examples = re.findall(
            r"^```vp\n(.*?)^```", (ROOT / "docs/language.md").read_text("utf-8"), re.M | re.S
        )
        self.assertGreater(len(examples), 10)
        scripts = [self.write(f"example{number}", text) for number, text in enumerate(examples, 1)]
        for script in scripts:
            # An example that shows no result needs files, and is only checked.
            if not script.output and not script.messages:
                script.text = "// args: --check\n" + script.text
        self.run_all(scripts, VPI, "--jit", "off")
        self.run_all(scripts, VPI, "--jit", "tcc")
        self.check_all([s for s in scripts if s.explanations], lambda script: script.check_explain(VPI))


class AsPeopleSaveThem(ScriptCase):
    GOOD = '// NOTE\nx = 7 - 2 * 3; /* NOTE */\nprint("x", x, -1e-1); //> x 1 -0.1\n'
    BAD = "// NOTE\nx = 1;\n  y = x +; // error 10: expression\n"

    def variants(self, text):
        japanese = text.replace("NOTE", "画像の表示能 こ")
        yield "crlf", text.replace("\n", "\r\n").encode()
        yield "cr", text.replace("\n", "\r").encode()
        yield "no_last_newline", text.rstrip().encode()
        yield "shebang", text.replace("// NOTE", "#!/usr/bin/env vpi").encode()
        yield "typographic", text.replace("-", "\u2212").replace("*", "\u2217").encode()
        yield "no_break", text.replace(" ", "\u00a0").encode()
        yield "full_width", text.replace(" ", "\u3000").encode()
        yield "full_width_shift_jis", japanese.replace(" ", "\u3000").encode("shift_jis")
        yield "windows", text.replace("NOTE", "café “à”").replace(" ", "\u00a0").encode("cp1252")
        yield "utf-16-be-bom", ("\ufeff" + japanese).encode("utf-16-be")
        for codec in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "shift_jis", "euc_jp", "iso2022_jp"):
            yield codec, japanese.replace("\n", "\r\n").encode(codec)

    def test_same_result(self):
        self.run_all([self.write(name, self.GOOD, data) for name, data in self.variants(self.GOOD)], VPI)

    def test_same_error_position(self):
        self.run_all([self.write(name, self.BAD, data) for name, data in self.variants(self.BAD)], VPI)


def call_chain(depth, body):
    functions = "".join(f"x > F{i} > y {{ y = {body.format(f'F{i + 1}')}; }}\n" for i in range(1, depth))
    return f"{functions}x > F{depth} > y {{ y = x + 1; }}\nmain {{ i@range(1) {{ print(F1(i)); }} }}\n"


class Limits(ScriptCase):
    """Those that take a generated script; the others are in limits/."""

    def refused(self, text, words, placed=True):
        result = self.write("past", text).start([VPI], None)
        self.assertEqual(result.returncode, 1, result.stderr[:1000])
        self.assertIn(words, result.stderr)
        self.assertEqual(bool(MESSAGE.search(result.stderr)), placed)

    def accepted(self, text, output):
        for jit in ("off", "tcc"):
            self.run_all([self.write("within", f"//> {output}\n{text}")], VPI, "--jit", jit)

    def test_source_size(self):
        self.accepted("print(1);".ljust((4 << 20) - len("//> 1\n")), 1)
        self.refused("print(1);".ljust((4 << 20) + 1), "4 MiB", placed=False)

    def test_nesting(self):
        self.accepted("i@range(1) { print(i" + " + 1" * 990 + "); }", 990)
        self.accepted("i@range(1) {" + "if (i < 1) " * 990 + "print(1); }", 1)
        self.refused("print(1" + " + 1" * 1000 + ");", "1000")
        self.refused("x = " + "(" * 1000000, "1000")

    def test_call_depth(self):
        self.accepted(call_chain(98, "{}(x) + 1"), 98)
        self.refused(call_chain(102, "{}(x) + 1"), "100")

    def test_program_size(self):
        self.accepted(call_chain(11, "{0}({0}(x))"), 1024)
        self.refused(call_chain(60, "{0}({0}(x))"), "large")

    def test_refusals_fit_in_four_gigabytes(self):
        def capped(*arguments):
            def cap():
                resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

            return subprocess.run(
                [VPI, *arguments], preexec_fn=cap, capture_output=True, text=True, timeout=120
            )

        if "Sanitizer" in capped("--help").stderr:
            self.skipTest("a sanitizer needs more address space")
        for path in [*HERE.glob("limits/*_past.vp"), self.write("large", call_chain(60, "{0}({0}(x))")).path]:
            with self.subTest(path.name):
                result = capped(str(path))
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertRegex(result.stderr, MESSAGE)
