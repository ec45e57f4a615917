"""The scripts of this folder on a split between CPU and GPU, and through the real CUDA compiler."""

import os
import subprocess
from pathlib import Path

from tests.lang.script import Script
from tests.lang.test_scripts import ROOT, TEST_DEVICE, VPI, ScriptCase

NVRTC_CHECK = os.environ.get("VPI_NVRTC_CHECK", ROOT / "build/tests/nvrtc_check")
NO_NVRTC = 77
WORKLOADS = ROOT / "tests/bench/workloads"
SCRIPTS = [Script(path) for path in sorted(Path(__file__).resolve().parent.glob("[!_]*.vp"))]


def cuda_text(path: Path) -> str:
    return subprocess.run([VPI, "--emit", "cuda", path], capture_output=True, text=True, check=True).stdout


class Tiles(ScriptCase):
    def test_a_split_inside_a_tile(self) -> None:
        self.assertTrue(SCRIPTS)
        self.run_all(SCRIPTS, TEST_DEVICE, "--jit", "tcc", "--split", "61")

    def test_a_filter_takes_rows_planes_and_pairs(self) -> None:
        text = cuda_text(WORKLOADS / "blur.vp")
        for words in "down < 8;", "part == 2", "[pair / 2] |=":
            self.assertIn(words, text)

    def test_nvrtc_accepts_the_support_code(self) -> None:
        script = self.write("mixed", "img.border = mirror; p@img { p.R = max(<1,1>p.R, <-1,0>p.G) / 3; }")
        # The workloads add shared tables, an estimated power and sums over windows.
        for path in script.path, WORKLOADS / "gamma.vp", WORKLOADS / "match.vp":
            done = subprocess.run([NVRTC_CHECK], input=cuda_text(path), capture_output=True, text=True)
            if done.returncode == NO_NVRTC:
                self.skipTest(done.stderr)
            self.assertEqual(done.returncode, 0, done.stderr)
