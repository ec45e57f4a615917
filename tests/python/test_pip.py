"""`pip install` gives a package that works without its source."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.cli.harness import ROOT

SOURCES = [
    "pyproject.toml",
    "meson.build",
    "meson_options.txt",
    "LICENSE",
    "docs/python.md",
    "lang",
    "rt",
    "src",
]
USE = """
import importlib.resources, numpy, vplang
typed = (importlib.resources.files(vplang) / "py.typed").is_file()
print(vplang.std.Invert(numpy.full((1, 1), 5, numpy.uint8)), typed)
print(vplang.__file__)
"""


class Pip(unittest.TestCase):
    def test_a_checkout(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source, python = folder / "source", folder / "venv/bin/python"
        (source / "docs").mkdir(parents=True)
        for name in SOURCES:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        # The system's pip, NumPy and meson-python spare it the network, and no optimising spares it a minute.
        subprocess.run(
            [sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv"],
            check=True,
        )
        options = ["--no-index", "--no-build-isolation", "--config-settings=setup-args=-Doptimization=0"]
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *options, source], env=settings, check=True
        )
        shutil.rmtree(source)
        result, place = subprocess.check_output(
            [python, "-c", USE], cwd=folder, env=settings, text=True
        ).splitlines()
        self.assertEqual(result, "[[250]] True")
        self.assertTrue(Path(place).is_relative_to(folder / "venv"))
