"""What `meson install` puts in place works by itself."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.cli.harness import TIMEOUT, VPI


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.output("meson", "install", "-C", Path(VPI).parent, "--no-rebuild", "--destdir", cls.folder)
        (cls.vpi,) = cls.folder.glob("**/bin/vpi")
        cls.share = cls.vpi.parents[1] / "share"

    @classmethod
    def output(cls, *command):
        return subprocess.check_output(command, cwd=cls.folder, text=True, timeout=TIMEOUT)

    def test_the_library_and_the_samples(self):
        clip = self.share / "doc/vpi/samples/clip.vp"
        self.output(self.vpi, clip, "--set", "height=36", "--set", "frames=2", "clip.mp4")
        (self.folder / "s.vp").write_text("import std; img > main { print(Resize(img, 32).height); }")
        self.assertEqual(self.output(self.vpi, "s.vp", "clip.mp4"), "18\n18\n")

    def test_only_what_the_licence_covers(self):
        self.assertEqual(list(self.share.glob("**/model.npy")), [])

    def test_the_manual_page_has_every_option(self):
        page = (self.share / "man/man1/vpi.1").read_text().replace("\\&", "").replace("\\-", "-")
        options = re.findall(r"^  (-\S+)", self.output(self.vpi, "--help"), re.M)
        self.assertIn("--threads", options)
        self.assertEqual(re.findall(r"^\.TP\n\\fB(\S+)\\fP", page, re.M), options)
        self.assertNotRegex(page, "@[A-Z]+@")

    def complete(self, *words):
        script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _vpi "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        file = self.share / "bash-completion/completions/vpi"
        return self.output("bash", "-c", script, "bash", file, self.vpi, *words).split()

    def test_completion(self):
        self.assertEqual(self.complete("--thr"), ["--threads"])
        self.assertEqual(self.complete("--check", "--loss"), ["--lossless"])
        self.assertEqual(self.complete("--device", ""), ["auto", "cpu", "gpu"])
        self.assertEqual(self.complete("--jit", "=", "t"), ["tcc"])
        self.assertEqual(self.complete("--emit", "="), ["c", "cuda"])
        self.assertEqual(self.complete("--trace", "-"), [])
        self.assertEqual(self.complete("scr"), [])
