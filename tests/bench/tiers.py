"""The optimised tier against libtcc, on 1080p images."""

from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tests.bench import inputs
from tests.bench.figures import MEAN, NO_FIGURE
from tests.bench.harness import Bench, BenchError, show_row

IMAGE_WORKLOADS = (
    "gray",
    "edge",
    "blur",
    "gamma",
    "equalize",
    "swirl",
    "mosaic",
    "dither",
    "trails",
    "match",
)
MOST_MEAN = 6
REPEATS = {"tcc": 5, "cc": 31}
# Small, because libtcc takes minutes over a template of the usual size.
TEMPLATE_SIDE = 8


def make_inputs(bench: Bench, workload: str) -> list[Path]:
    scene = inputs.scene(1920, 1080)
    files = [inputs.save(scene, bench.folder / "scene.png")]
    if workload == "match":
        files.append(
            inputs.save(scene[500:, 700:][:TEMPLATE_SIDE, :TEMPLATE_SIDE], bench.folder / "part.png")
        )
    return files


def run(bench: Bench) -> None:
    show_row("workload", "tcc ms", "cc ms", "ratio")
    ratios = []
    for workload in bench.selected(IMAGE_WORKLOADS):
        files = make_inputs(bench, workload)
        outputs = {tier: bench.folder / f"{tier}.png" for tier in REPEATS}
        slow, fast = (
            bench.run(workload, *files, outputs[tier], "--device=cpu", f"--jit={tier}", f"--repeat={repeats}")
            for tier, repeats in REPEATS.items()
        )
        same_pixels = np.array_equal(inputs.load(outputs["tcc"]), inputs.load(outputs["cc"]))
        if slow.stdout != fast.stdout or not same_pixels:
            raise BenchError(f"{workload} gives different results on the two tiers")
        ratios.append(slow.median_ms / fast.median_ms)
        show_row(workload, f"{slow.median_ms:.2f}", f"{fast.median_ms:.2f}", f"{ratios[-1]:.1f}x")
    if len(ratios) == len(IMAGE_WORKLOADS):
        mean = geometric_mean(ratios)
        verdict = bench.judge_most("the geometric mean of libtcc over cc", mean, MOST_MEAN)
        show_row(MEAN, NO_FIGURE, NO_FIGURE, f"{mean:.1f}x", verdict=verdict)
