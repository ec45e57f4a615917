"""What `meson install` puts in place works by itself."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.cli.harness import ROOT, TIMEOUT, VPI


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

    def test_the_c_example_builds_with_pkg_config(self):
        (package,) = self.folder.glob("**/vplang.pc")
        settings = os.environ | {
            "PKG_CONFIG_LIBDIR": str(package.parent),
            "PKG_CONFIG_SYSROOT_DIR": str(self.folder),
        }
        settings |= {"PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1", "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1"}
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", "vplang"], env=settings, text=True
        ).split()
        library = package.parents[1] / "libvplang.so"
        if "__asan_init" in self.output("nm", "-D", library):
            flags.append("-fsanitize=address,undefined")
        example = self.share / "doc/vpi/samples/embed.c"
        self.output(
            "cc",
            "-std=c99",
            "-Wall",
            "-Werror",
            example,
            *flags,
            f"-Wl,-rpath,{library.parent}",
            "-o",
            "embed",
        )
        self.assertEqual(self.output("./embed"), "60 80 100\n")

    def test_the_library_exports_its_header_and_leaves_the_host_alone(self):
        (library,) = self.folder.glob("**/libvplang.so")
        (header,) = self.folder.glob("**/vplang.h")
        symbols = [line.split()[-2:] for line in self.output("nm", "-D", library).splitlines()]
        exported = {name for kind, name in symbols if kind not in "Uw"}
        declared = re.findall(r"^(?!typedef)[a-z].*?\b(vplang_\w+)\(", header.read_text(), re.M)
        self.assertEqual(exported, set(declared))
        imported = {name.split("@")[0] for kind, name in symbols if kind == "U"}
        self.assertIn("pthread_create", imported)
        self.assertEqual(imported & {"signal", "atexit", "on_exit", "_exit", "setlocale", "stdin"}, set())
        needed = re.findall(r"NEEDED +lib([a-z]+)", self.output("objdump", "-p", library))
        self.assertLessEqual(set(needed), {"c", "m", "dl", "pthread", "tcc", "asan", "ubsan"})

    def test_the_plugins_find_the_library(self):
        script = self.share / "doc/vpi/samples/edges.vp"
        self.output(self.vpi, "--plugin", "frei0r", script, "own.so")
        (library,) = self.folder.glob("**/libvplang.so")
        plugins = [self.folder / "own.so", *self.folder.glob("**/vplang.so")]
        self.assertEqual({path.parent.name for path in plugins[1:]}, {"frei0r-1", "vapoursynth"})
        for plugin in plugins:
            found = re.search(r"libvplang\.so\.0 => (\S+)", self.output("ldd", plugin))
            self.assertTrue(library.samefile(found[1]), plugin)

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
        self.assertEqual(self.complete("--emit", "="), ["c", "cuda", "ir", "loops", "passes"])
        self.assertEqual(self.complete("--trace", "-"), [])
        self.assertEqual(self.complete("scr"), [])


class OldSystems(unittest.TestCase):
    def test_dev_names_the_oldest_that_works(self):
        for name, version in ("debian", "11"), ("debian", "9"), ("ubuntu", "22.04"):
            with tempfile.NamedTemporaryFile("w") as release:
                print(f'ID={name}\nVERSION_ID="{version}"', file=release, flush=True)
                settings = os.environ | {"VPI_OS_RELEASE": release.name}
                dev = ROOT / "dev"
                done = subprocess.run(
                    [dev, "build"], env=settings, capture_output=True, text=True, timeout=TIMEOUT
                )
                self.assertEqual(done.returncode, 1)
                self.assertIn(f"Ubuntu 24.04 or later, and this is {name.title()} {version}", done.stderr)
