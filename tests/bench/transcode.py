"""The whole command from 1080p H.264 to H.264, against a plain ffmpeg transcode."""

import re
import shutil
from pathlib import Path
from statistics import median

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import (
    FULL_HD,
    WORKLOADS,
    Bench,
    BenchError,
    Run,
    Unavailable,
    cores,
    on_cores,
    run_program,
)
from tests.bench.yuv import LUMA_BLUR, PLANE_SCRIPTS

# Each script, and a filter of FFmpeg's that comes close to it.
PROGRAMS = {
    "luma negative": (["--plane", "Y", "-e", "p = 255 - p"], "lutyuv=y=255-val"),
    "luma blur": ([str(PLANE_SCRIPTS / "blur.vp")], LUMA_BLUR),
    "negative": (["-e", "p = 255 - p"], "negate"),
    "blur": ([str(WORKLOADS / "blur.vp")], "gblur=sigma=1:steps=4"),
}
ENCODING = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "20")
CORE_COUNTS = (16, 2)
CLIP_FRAMES, LOOPS, ROUNDS = 60, 5, 3
MOST_FOR_YUV, MOST_FOR_RGB = 1.05, 1.10


def ffmpeg(*arguments: str | Path) -> Run:
    return run_program(["ffmpeg", "-hide_banner", "-nostats", "-y", *arguments], "ffmpeg")


def likeness(output: Path, source: Path, filters: str) -> float:
    graph = f"[1]{filters}[wanted];[0][wanted]psnr"
    said = ffmpeg("-i", output, "-i", source, "-lavfi", graph, "-frames:v", "10", "-f", "null", "-").stderr
    found = re.search(r"PSNR .*average:(\S+)", said)
    if not found:
        raise BenchError(f"ffmpeg could not compare {output.name}")
    return float(found[1])


def check(output: Path, source: Path, filters: str) -> None:
    packets = ffmpeg("-i", output, "-c", "copy", "-f", "framecrc", "-").stdout.splitlines()
    if sum(not line.startswith("#") for line in packets) != CLIP_FRAMES * LOOPS:
        raise BenchError(f"{output.name} does not have all its frames")
    if likeness(output, source, filters) < max(30, likeness(output, source, "null")):
        raise BenchError(f"{output.name} does not look like its source through {filters}")


def run(bench: Bench) -> None:
    if not shutil.which("ffmpeg"):
        raise Unavailable("ffmpeg is not on the PATH")
    source, clip = bench.folder / "source.mp4", inputs.clip(bench.size(FULL_HD), CLIP_FRAMES, bench.folder)
    ffmpeg("-stream_loop", str(LOOPS - 1), "-i", clip, *ENCODING, source)

    def vpi(name: str, *options: str) -> Run:
        files = source, bench.folder / f"{name}.mp4"
        settings = "--device=cpu", "--preset=veryfast", "--crf=20", *options
        return run_program([bench.vpi, *PROGRAMS[name][0], *files, *settings], name, bench.environment())

    for name in PROGRAMS:
        vpi(name, "--jit=cc", "--frames=0:2")
    show_row("script", "cores", "ffmpeg s", "vpi s", "over ffmpeg")
    for count in sorted({min(count, cores()) for count in CORE_COUNTS}, reverse=True):
        taken: dict[str, list[float]] = {name: [] for name in ("plain", *PROGRAMS)}
        with on_cores(count):
            for _ in range(1 if bench.trial else ROUNDS):
                taken["plain"].append(ffmpeg("-i", source, *ENCODING, bench.folder / "plain.mp4").wall_ms)
                for name in PROGRAMS:
                    taken[name].append(vpi(name).wall_ms)
        for name, (_, filters) in PROGRAMS.items():
            check(bench.folder / f"{name}.mp4", source, filters)
            plain, own = median(taken["plain"]) / 1000, median(taken[name]) / 1000
            most = MOST_FOR_YUV if name.startswith("luma") else MOST_FOR_RGB
            verdict = bench.judge_most(f"{name}, transcoding on {count} cores", own / plain, most)
            show_row(name, str(count), figure(plain), figure(own), times(own / plain), verdict=verdict)
