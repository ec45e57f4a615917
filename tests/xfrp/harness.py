"""Runs modules on every back end."""

import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tests.cli.harness import ROOT, TEST_DEVICE, TIMEOUT, VPI, CommandTest

SAMPLES = ROOT / "samples/xfrp"
QUICK = (VPI, "--device=cpu", "--jit=tcc")
OPTIMISED = (VPI, "--device=cpu", "--jit=cc")
ON_DEVICE = (TEST_DEVICE, "--device=gpu", "--jit=tcc")
INTERPRETED = ((VPI, "--jit=off"), QUICK, (*QUICK, "--unfused"))
EVERYWHERE = (*INTERPRETED, OPTIMISED, ON_DEVICE, (TEST_DEVICE, "--split=40", "--jit=tcc"))

Pixels = NDArray[np.uint8]


class ModuleTest(CommandTest):
    def run_file(
        self, *arguments: str | Path, lines: str = "", on: tuple[str, ...] = QUICK, status: int = 0
    ) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            [*on, *arguments],
            cwd=self.folder,
            input=lines,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def output(self, module: str, *arguments: str, lines: str = "", on: tuple[str, ...] = QUICK) -> str:
        done = self.run_file(self.write("m.xfrp", module), *arguments, lines=lines, on=on)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def refusal(self, module: str, *arguments: str, lines: str = "", status: int = 1) -> str:
        return self.run_file(self.write("m.xfrp", module), *arguments, lines=lines, status=status).stderr

    def save(self, name: str, pixels: Pixels) -> str:
        Image.fromarray(pixels).save(self.folder / name, compress_level=1)
        return name

    def load(self, name: str) -> Pixels:
        with Image.open(self.folder / name) as picture:
            return np.asarray(picture.convert("RGB"))

    def save_video(self, name: str, frames: Pixels) -> str:
        size = f"{frames.shape[2]}x{frames.shape[1]}"
        self.ffmpeg(f"-f rawvideo -pix_fmt rgb24 -s {size} -i - -c:v ffv1 {name}", frames.tobytes())
        return name


def noise(*shape: int) -> Pixels:
    return np.random.default_rng(shape).integers(0, 256, (*shape, 3), dtype=np.uint8)


def packed(pixels: Pixels) -> NDArray[np.int64]:
    return np.asarray(pixels @ np.array([1 << 16, 1 << 8, 1]), dtype=np.int64)
