"""A centred median against FFmpeg's, and a clip backwards against forwards."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import FULL_HD, Bench, BenchError, Unavailable
from tests.bench.yuv import PLANE_SCRIPTS, ffmpeg_ms

FRAMES, GROUP, ROUNDS = 60, 250, 3


def time_median(bench: Bench, clip: Path) -> None:
    script, own, other = PLANE_SCRIPTS / "median.vp", bench.folder / "own.y4m", bench.folder / "other.y4m"
    bench.run(script, clip, own, "--device=cpu", "--jit=cc")
    ffmpeg_ms("-i", clip, "-vf", "tmedian=radius=2", "-frames:v", "1", other)
    # FFmpeg starts with the first frame that has two before it.
    if not all(map(np.array_equal, inputs.planes(own)[2], inputs.planes(other)[0])):
        raise BenchError("tmedian gives other samples than vpi")
    taken = [
        (
            bench.run(script, clip, os.devnull, "--device=cpu").wall_ms,
            ffmpeg_ms("-i", clip, "-vf", "tmedian=radius=2", "-f", "yuv4mpegpipe", os.devnull),
        )
        for _ in range(ROUNDS)
    ]
    mine, theirs = (median(side) / 1000 for side in zip(*taken, strict=True))
    verdict = bench.judge("a centred median against tmedian", theirs / mine, 5)
    show_row("median, s", figure(mine), figure(theirs), times(theirs / mine), verdict=verdict)


def seconds_and_peak(bench: Bench, *arguments: str | Path) -> tuple[float, float]:
    command = [bench.vpi, *arguments, bench.folder / "out.mp4", "--device=cpu", "--preset=ultrafast"]
    start = time.perf_counter()
    with subprocess.Popen(command, env=bench.environment(), stdin=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise BenchError(f"vpi exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def time_reverse(bench: Bench, clip: Path) -> None:
    group, short, long = (bench.folder / f"{name}.mp4" for name in ("group", "short", "long"))
    encoding = "-c:v", "libx264", "-preset", "veryfast", "-sc_threshold", "0"
    ffmpeg_ms("-stream_loop", "-1", "-i", clip, "-frames:v", str(GROUP), *encoding, group)
    for path, frames in ((short, 1000), (long, 3000)):
        ffmpeg_ms("-stream_loop", str(frames // GROUP - 1), "-i", group, "-c", "copy", path)
    forward, _ = seconds_and_peak(bench, "--plane=Y", "-e", "p = p", long)
    backward, peak = seconds_and_peak(bench, PLANE_SCRIPTS / "reverse.vp", long)
    _, short_peak = seconds_and_peak(bench, PLANE_SCRIPTS / "reverse.vp", short)
    verdict = bench.judge_most("reversing against the forward run", backward / forward, 2.5)
    show_row("reverse, s", figure(backward), figure(forward), times(backward / forward), verdict=verdict)
    verdict = bench.judge_most("memory for 3,000 frames against 1,000", peak / short_peak, 1.1)
    show_row("memory, MiB", figure(peak), figure(short_peak), times(peak / short_peak), verdict=verdict)


def run(bench: Bench) -> None:
    if not shutil.which("ffmpeg"):
        raise Unavailable("ffmpeg is not on the PATH")
    clip = inputs.clip(bench.size(FULL_HD), FRAMES, bench.folder)
    show_row("job", "vpi", "against", "ratio")
    time_median(bench, clip)
    time_reverse(bench, clip)
