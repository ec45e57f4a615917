"""Runs the vpi command in a folder of its own."""

import os
import shlex
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
VPI = os.path.abspath(os.environ.get("VPI", ROOT / "build/vpi"))
TEST_DEVICE = os.path.abspath(os.environ.get("VPI_TEST_DEVICE", ROOT / "build/vpi-test-device"))
TIMEOUT = 120
# The chroma's shifts across and down, and the bits.
LAYOUTS = {
    "420jpeg": (1, 1, 8),
    "422": (1, 0, 8),
    "444": (0, 0, 8),
    "420p10": (1, 1, 10),
    "444p12": (0, 0, 12),
}


def noise_clip(
    size: tuple[int, int],
    frames: int,
    layout: str = "420jpeg",
    scan: str = "p",
    levels: tuple[int, int] | None = None,
    seed: int = 1,
) -> bytes:
    """A Y4M file of noise, over the half-open range of `levels` or over every code."""
    across, down, bits = LAYOUTS[layout]
    width, height = size
    count = width * height + 2 * ((width + across) >> across) * ((height + down) >> down)
    low, high = levels or (0, 1 << bits)
    noise = np.random.default_rng(seed)
    data = f"YUV4MPEG2 W{width} H{height} F25:1 I{scan} C{layout}\n".encode()
    for _ in range(frames):
        data += b"FRAME\n" + noise.integers(low, high, count, np.uint8 if bits == 8 else np.uint16).tobytes()
    return data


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

    def tool(self, *command: str, data: bytes = b"") -> bytes:
        done = subprocess.run(command, cwd=self.folder, input=data, capture_output=True, timeout=TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout

    def ffmpeg(self, arguments: str, data: bytes = b"") -> bytes:
        return self.tool("ffmpeg", "-v", "error", "-y", *shlex.split(arguments), data=data)

    def load_video(self, name: str, width: int, height: int) -> NDArray[np.uint8]:
        raw = self.ffmpeg(f"-i {name} -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -")
        return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3)

    def on_test_device(
        self,
        *arguments: str,
        faults: str = "",
        status: int = 0,
        piped: str | None = None,
        jit: str | None = "tcc",
        env: Mapping[str, str] | None = None,
    ) -> tuple[tuple[bytes, bytes | None], str]:
        """Returns what was printed with what was written to out.y4m, and standard error."""
        output = self.folder / "out.y4m"
        output.unlink(missing_ok=True)
        done = subprocess.run(
            [TEST_DEVICE, "--threads=3", *([f"--jit={jit}"] if jit else []), *arguments],
            cwd=self.folder,
            env={**os.environ, "VPI_TEST_DEVICE_FAULTS": faults, **(env or {})},
            input=(self.folder / piped).read_bytes() if piped else b"",
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stdout, output.read_bytes() if output.exists() else None), done.stderr.decode()
