"""Filters on the luma of raw frames, against FFmpeg's and VapourSynth's."""

import os
import shutil
from pathlib import Path
from statistics import median

import numpy as np

from tests.bench import inputs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import FULL_HD, ROOT, Bench, BenchError, Unavailable, run_program
from tests.bench.inputs import Pixels
from tests.bench.packages import python_with

PLANE_SCRIPTS = Path(__file__).parent / "plane_scripts"
LUMA_BLUR = "convolution=0m='1 2 1 2 4 2 1 2 1':0rdiv=1/16"
FILTERS = {"curve": "lutyuv=y='255*pow(val/255,0.8)+0.5'", "blur": LUMA_BLUR}
FRAMES, LOOPS, LONG_LOOPS, ROUNDS = 60, 20, 5, 5


def ffmpeg_ms(*arguments: str | Path) -> float:
    return run_program(["ffmpeg", "-v", "error", "-y", *arguments], "ffmpeg").wall_ms


def check(peer: str, luma: Pixels, wanted: Pixels) -> None:
    """FFmpeg mirrors at the edges, where the others repeat."""
    if np.abs(luma.astype(int) - wanted)[1:-1, 1:-1].max() > 1:
        raise BenchError(f"{peer} gives other samples than vpi")


def time_filter(bench: Bench, name: str, clip: Path, long: Path) -> None:
    script, graph = PLANE_SCRIPTS / f"{name}.vp", FILTERS[name]
    own, other, rounds = bench.folder / "own.y4m", bench.folder / "other.y4m", 1 if bench.trial else ROUNDS

    def show(peer: str, mine: float, theirs: float, least: float) -> None:
        verdict = bench.judge(f"{name} on luma, against {peer}", theirs / mine, least)
        show_row(name, peer, figure(mine), figure(theirs), times(theirs / mine), verdict=verdict)

    def in_memory() -> float:
        return bench.steady(script, clip, own, "--device=cpu", seconds=0.5).median_ms / FRAMES

    def looped(loops: int) -> float:
        return ffmpeg_ms("-i", clip, "-vf", f"loop={loops}:{FRAMES},{graph}", "-f", "null", "-")

    taken = [(in_memory(), (looped(LOOPS) - looped(0)) / (LOOPS * FRAMES)) for _ in range(rounds)]
    wanted = inputs.planes(own)[0][0]
    ffmpeg_ms("-i", clip, "-vf", graph, "-frames:v", "1", other)
    check("FFmpeg", inputs.planes(other)[0][0], wanted)
    mine, theirs = (median(side) for side in zip(*taken, strict=True))
    show("FFmpeg", mine, theirs, 1)

    try:
        rival: list[str | Path] = [
            python_with("vapoursynth"),
            "-B",
            "-m",
            "tests.bench.rivals.vapoursynth_planes",
        ]
        saved, seconds = bench.folder / "luma.npy", "0" if bench.trial else "1"
        said = run_program(
            [*rival, name, clip, saved, seconds], "VapourSynth", {**os.environ, "PYTHONPATH": str(ROOT)}
        )
        check("VapourSynth", np.load(saved), wanted)
        show("VapourSynth", mine, float(said.stdout), 2)
    except Unavailable as reason:
        show_note(f"No VapourSynth: {reason}")

    taken = [
        (
            bench.run(script, long, os.devnull, "--device=cpu").wall_ms,
            ffmpeg_ms("-i", long, "-vf", graph, "-f", "yuv4mpegpipe", os.devnull),
        )
        for _ in range(rounds)
    ]
    mine, theirs = (median(side) / (LONG_LOOPS * FRAMES) for side in zip(*taken, strict=True))
    show("FFmpeg, whole", mine, theirs, 1)


def run(bench: Bench) -> None:
    if not shutil.which("ffmpeg"):
        raise Unavailable("ffmpeg is not on the PATH")
    clip, long = inputs.clip(bench.size(FULL_HD), FRAMES, bench.folder), bench.folder / "long.y4m"
    ffmpeg_ms("-stream_loop", str(LONG_LOOPS - 1), "-i", clip, long)
    show_row("filter", "peer", "vpi ms", "peer ms", "lead")
    for name in FILTERS:
        time_filter(bench, name, clip, long)
    long.unlink()
    show_note("Milliseconds a frame.")
