"""An XFRP module of nine nodes, fused and unfused, against the same filter in vp."""

import re
from pathlib import Path

import numpy as np

from tests.bench import inputs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import Bench, BenchError

SIZES = ((1280, 960), (1280, 480), (640, 480))
MOST_OVER_VP = 1.5
REPEATS = {"cpu": 40, "gpu": 500}
VIDEO_FRAMES, VIDEO_REPEATS = 12, 7


def write_module(size: tuple[int, int], folder: Path) -> Path:
    """The workload `gamma`, with one small step in each node."""
    length = size[0] * size[1]
    lines = [f"module Gamma in rgb@{length}: Int out result@{length}: Float"]
    for channel, shift in ("r", 16), ("g", 8), ("b", 0):
        lines.append(f"gnode {channel}@{length}: Int = rgb[self] >> {shift} & 255")
        lines.append(f"gnode {channel}2@{length}: Float = pow({channel}[self] / 255.0, 2.2)")
    lines.append(f"gnode light@{length}: Float = 0.2126 * r2[self] + 0.7152 * g2[self] + 0.0722 * b2[self]")
    lines.append(f"gnode level@{length}: Float = pow(light[self], 1 / 2.2)")
    lines.append(f"node result@{length}: Float = level[self]")
    path = folder / "gamma.xfrp"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def check_picture(result: Path, source: Path) -> None:
    light = (inputs.load(source) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    if np.abs(inputs.load(result) - np.round(255 * light[..., None] ** (1 / 2.2))).max() > 1:
        raise BenchError(f"{result.name} is more than one level from NumPy's result")


def compare(bench: Bench, device: str, size: tuple[int, int], video: bool) -> None:
    module = write_module(size, bench.folder)
    source = (
        inputs.clip(size, VIDEO_FRAMES, bench.folder) if video else inputs.stills("", size, bench.folder)[0]
    )
    repeats = 1 if bench.trial else VIDEO_REPEATS if video else REPEATS[device]
    forms: dict[str, tuple[str | Path, list[str]]] = {
        "vp": ("gamma", []),
        "fused": (module, []),
        "unfused": (module, ["--unfused"]),
    }
    taken, results = {}, set()
    for form, (script, options) in forms.items():
        result = bench.folder / f"{form}{source.suffix}"
        timed = bench.run(
            script, source, result, f"--device={device}", "--jit=cc", f"--repeat={repeats}", *options
        )
        taken[form] = timed.median_ms / (VIDEO_FRAMES if video else 1)
        results.add(result.read_bytes())
    if len(results) != 1:
        raise BenchError(f"the module and the script give different files on the {device}")
    if not video:
        check_picture(result, source)
    name = f"{device} {'video' if video else 'image'} {size[0]}x{size[1]}"
    ratio = taken["fused"] / taken["vp"]
    verdict = bench.judge_most(f"{name}, module over vp", ratio, MOST_OVER_VP if size == SIZES[0] else None)
    gain = times(taken["unfused"] / taken["fused"])
    show_row(name, *(figure(ms) for ms in taken.values()), times(ratio), gain, verdict=verdict)


def count_kernels(bench: Bench) -> None:
    size = bench.size(SIZES[0])
    module, source = write_module(size, bench.folder), inputs.stills("", size, bench.folder)[0]
    stats = bench.run(module, source, bench.folder / "fused.png", "--device=gpu", "--stats").stderr
    launches = sum(int(count) for count in re.findall(r"(\d+) +[\d.]+ +GPU +\S*gamma\.xfrp:", stats))
    show_note(f"Kernels launched on the GPU for one picture: {launches}")
    if launches != 1:
        raise BenchError("the module is not one kernel on the GPU")


def run(bench: Bench) -> None:
    show_row("ms a picture".ljust(20), "vp", "fused", "unfused", "fused/vp", "unfused/fused")
    for device in "cpu", "gpu":
        if device == "gpu":
            bench.require_gpu()
            count_kernels(bench)
        for size in SIZES:
            compare(bench, device, bench.size(size), video=False)
        compare(bench, device, bench.size(SIZES[0]), video=True)
