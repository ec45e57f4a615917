"""Runs the vpi command in a folder of its own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

VPI = os.environ["VPI"]
TIMEOUT = 120


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def start(self, *arguments: str, **settings: Any) -> "subprocess.Popen[str]":
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([VPI, *arguments], cwd=self.folder, text=True, **{**streams, **settings})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int) -> tuple[str, str]:
        """Checks the exit status, and returns standard output and standard error."""
        out, err = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def vpi(self, *arguments: str, status: int = 0, **settings: Any) -> tuple[str, str]:
        return self.finish(self.start(*arguments, **settings), status)

    def on_test_device(
        self, *arguments: str, faults: str = "", status: int = 0, piped: str | None = None
    ) -> tuple[tuple[bytes, bytes | None], str]:
        """Returns what was printed with what was written to out.y4m, and standard error."""
        output = self.folder / "out.y4m"
        output.unlink(missing_ok=True)
        done = subprocess.run(
            [os.environ["VPI_TEST_DEVICE"], "--threads=3", "--jit=tcc", *arguments],
            cwd=self.folder,
            env={**os.environ, "VPI_TEST_DEVICE_FAULTS": faults},
            input=(self.folder / piped).read_bytes() if piped else b"",
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stdout, output.read_bytes() if output.exists() else None), done.stderr.decode()
