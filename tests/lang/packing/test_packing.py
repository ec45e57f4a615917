"""The scripts of this folder on a split between CPU and GPU, and through the real CUDA compiler."""

import os
import subprocess
from pathlib import Path

from tests.lang.script import Script
from tests.lang.test_scripts import ROOT, TEST_DEVICE, VPI, ScriptCase

NVRTC_CHECK = os.environ.get("VPI_NVRTC_CHECK", ROOT / "build/tests/nvrtc_check")
NO_NVRTC = 77
WORKLOADS = ROOT / "tests/bench/workloads"
FOLDER = Path(__file__).resolve().parent
SCRIPTS = [Script(path) for path in sorted(FOLDER.glob("[!_]*.vp"))]


def cuda_text(path: Path) -> str:
    command = [VPI, "--emit", "cuda", "--device=gpu", path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Tiles(ScriptCase):
    def test_a_split_inside_a_tile(self) -> None:
        self.assertTrue(SCRIPTS)
        self.run_all(SCRIPTS, TEST_DEVICE, "--jit", "tcc", "--split", "61")

    def test_a_filter_takes_rows_planes_and_pairs(self) -> None:
        text = cuda_text(WORKLOADS / "blur.vp")
        for words in "down < 8;", "part == 2", "[pair / 2] |=":
            self.assertIn(words, text)

    def test_the_scripts_reach_their_paths(self) -> None:
        for name, words in (
            ("halos", "__shared__ int tile"),
            ("halos", "__shared__ float tile"),
            ("scans", "if (group % 2 == 1)"),
            ("scans", "member + turn * 8"),
            ("scans", "member * 8 + turn"),
            ("warps", "vp_run(cell"),
        ):
            with self.subTest(name, words=words):
                self.assertTrue(words in cuda_text(FOLDER / f"{name}.vp"))

    def test_a_gpu_computes_a_producer_at_each_read(self) -> None:
        for side, count in ("cpu", 0), ("gpu", 2):
            command = [VPI, "--explain", f"--device={side}", FOLDER / "each_read.vp"]
            said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            self.assertEqual(said.count("fused into the block that reads it"), count)

    def test_nvrtc_accepts_the_support_code(self) -> None:
        script = self.write("mixed", "img.border = mirror; p@img { p.R = max(<1,1>p.R, <-1,0>p.G) / 3; }")
        # The workloads add shared tables, an estimated power and sums over windows.
        shared = (FOLDER / f"{name}.vp" for name in ("halos", "scans", "warps"))
        for path in script.path, WORKLOADS / "gamma.vp", WORKLOADS / "match.vp", *shared:
            done = subprocess.run([NVRTC_CHECK], input=cuda_text(path), capture_output=True, text=True)
            if done.returncode == NO_NVRTC:
                self.skipTest(done.stderr)
            self.assertEqual(done.returncode, 0, done.stderr)
