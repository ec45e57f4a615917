"""The scripts of this folder on a split between CPU and GPU, and through the real CUDA compiler."""

import os
import re
import subprocess
from pathlib import Path
from unittest import mock

from tests.cli.harness import ROOT, TEST_DEVICE, VPI
from tests.lang.script import Script
from tests.lang.test_scripts import ScriptCase

NVRTC_CHECK = os.environ.get("VPI_NVRTC_CHECK", ROOT / "build/tests/nvrtc_check")
NO_NVRTC = 77
WORKLOADS = ROOT / "tests/bench/workloads"
FOLDER = Path(__file__).resolve().parent
SCRIPTS = [Script(path) for path in sorted(FOLDER.glob("[!_]*.vp"))]


def listing(path: Path, *options: str) -> str:
    command = [VPI, *options, "--device=gpu", path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Tiles(ScriptCase):
    def test_a_split_inside_a_tile(self) -> None:
        self.assertTrue(SCRIPTS)
        self.run_all(SCRIPTS, TEST_DEVICE, "--jit", "tcc", "--split", "61")

    def test_the_schedules_that_the_model_ranks_lower(self) -> None:
        scripts = [script for script in SCRIPTS if script.path.stem in ("borders", "halos", "scans")]
        for choice in "1", "3":
            with self.subTest(choice), mock.patch.dict(os.environ, VPI_GPU_SCHEDULE=choice):
                self.run_all(scripts, TEST_DEVICE, "--jit", "tcc", "--device", "gpu")

    def test_a_filter_takes_rows_planes_and_pairs(self) -> None:
        loops = listing(WORKLOADS / "blur.vp", "--emit", "loops")
        self.assertRegex(loops, r"a thread runs 16x\d pixels as words, in 3 parts")
        self.assertIn(" = add.u32 v", loops)

    def test_the_scripts_reach_their_schedules(self) -> None:
        for name, words in (
            ("halos", "tile in shared memory"),
            ("halos", "barrier"),
            ("scans", "4 threads share each scan"),
            ("scans", "8 threads share each scan"),
            ("scans", "share each scan, in 2 parts"),
            ("warps", "run_ends"),
            ("warps", "array shared"),
            ("pairs", "store_streaming"),
            ("../../bench/workloads/gamma", "array shared"),
            ("../../bench/workloads/gamma", "next_pixel"),
            ("../windows/least", "8 windows at once"),
        ):
            with self.subTest(name, words=words):
                self.assertTrue(words in listing(FOLDER / f"{name}.vp", "--emit", "loops"))

    def test_results_that_only_feed_blocks_are_kept_on_the_gpu(self) -> None:
        kept = re.findall(r"keep (\w+)", listing(FOLDER / "resident.vp", "--emit", "ir"))
        self.assertEqual(sorted(kept), ["column", "energy", "late", "least", "most", "total"])

    def test_a_trial_changes_no_result_and_is_remembered(self) -> None:
        script = self.folder / "trial.vp"
        script.write_text("""main() {
            (array)a[512, 256]; (array)b[a]; (array)counts[7];
            c@a { c = c.x * c.y % 13; }
            total = 0;
            for (k = 0; k < 4 + a[0, 0]; k++)
                (c, d)@(a, b) { d += (<1,0>c + <0,1>c + <-1,-1>c) * 3 % 11; counts[c % 7] += 1; }
            d@b { total += d; }
            print(total, counts[3]);
        }""")
        cache = {**os.environ, "XDG_CACHE_HOME": str(self.folder)}
        runs = [
            subprocess.run([vpi, *options.split(), script], capture_output=True, text=True, env=cache)
            for vpi, options in (
                (VPI, "--jit tcc --device cpu"),
                (TEST_DEVICE, "--jit tcc --device gpu --stats"),
                (TEST_DEVICE, "--jit cc --device gpu --stats"),
                (TEST_DEVICE, "--jit tcc --device gpu --stats"),
            )
        ]
        self.assertEqual([run.stdout for run in runs[1:]], [runs[0].stdout] * 3)
        self.assertRegex(runs[0].stdout, r"^\d+ \d+\n$")
        self.assertEqual([run.stderr.count("; timed") for run in runs[1:]], [0, 1, 1])

    def test_a_trial_that_has_no_room_is_left_out(self) -> None:
        script = self.folder / "full.vp"
        script.write_text("""main() {
            (array)a[1000, 500];
            for (k = 0; k < a[0, 0] + 4; k++) c@a { c += c.x * c.y % 7; }
            print(a[5, 6]);
        }""")
        tight = {**os.environ, "XDG_CACHE_HOME": str(self.folder), "VPI_TEST_DEVICE_FAULTS": "memory=5000000"}
        command = [TEST_DEVICE, "--jit=cc", "--device=gpu", script]
        done = subprocess.run(command, capture_output=True, text=True, env=tight)
        self.assertEqual((done.stdout, done.stderr), ("8\n", ""))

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
            text = listing(path, "--emit", "cuda")
            done = subprocess.run([NVRTC_CHECK], input=text, capture_output=True, text=True)
            if done.returncode == NO_NVRTC:
                self.skipTest(done.stderr)
            self.assertEqual(done.returncode, 0, done.stderr)
