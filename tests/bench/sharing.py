"""Whole commands on H.264 video: automatic placement against each side alone, and against a baseline."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.bench import inputs
from tests.bench.figures import SHOWN, figure, show_row, start_table, times
from tests.bench.harness import (
    FULL_HD,
    ROOT,
    UHD,
    Bench,
    BenchError,
    Run,
    Unavailable,
    cores,
    on_cores,
    run_program,
)
from tests.bench.people import FOOTAGE, PEOPLE
from tests.bench.transcode import ffmpeg

SCRIPTS, PIPELINES = ROOT / "tests/bench/video_scripts", ROOT / "tests/bench/programs"
GROUP = 50
SIDES = {"CPU": ("--device=cpu",), "GPU": ("--device=gpu", "--decode=gpu")}
CLOSE, LEAST_GAIN, LEAST_ANYWHERE = 3, 1.3, 0.95
TIMELINE_MS = 50


@dataclass(frozen=True)
class Job:
    name: str
    script: Path
    size: tuple[int, int]
    frames: int
    cores: int = 16
    arguments: str = ""


# An H100 is far faster than 16 cores at most work. Few, long iterations bring the two close.
JOBS = (
    Job("clahe", PIPELINES / "clahe.vp", FULL_HD, 4500, arguments="tile = 20"),
    Job("dither_rows", SCRIPTS / "dither_rows.vp", (1280, 720), 20000),
    Job("tile_median 360", SCRIPTS / "tile_median.vp", FULL_HD, 6500, arguments="tile = 360"),
    Job("tile_median 540", SCRIPTS / "tile_median.vp", FULL_HD, 3200, arguments="tile = 540"),
    Job("tile_median 540", SCRIPTS / "tile_median.vp", FULL_HD, 2800, cores=4, arguments="tile = 540"),
    Job("tile_median 1080", SCRIPTS / "tile_median.vp", FULL_HD, 1100, cores=4, arguments="tile = 1080"),
)


def encoded(bench: Bench, source: Path, size: tuple[int, int], frames: int) -> Path:
    """The source's first group of pictures, over and over."""
    group, clip = (bench.folder / f"{source.stem}-{size[1]}-{count}.mp4" for count in ("group", frames))
    if not group.exists():
        encoding = "-c:v", "libx264", "-preset", "veryfast", "-sc_threshold", "0", "-pix_fmt", "yuv420p"
        ffmpeg("-i", source, "-frames:v", str(GROUP), "-vf", f"scale={size[0]}:{size[1]}", *encoding, group)
    ffmpeg("-stream_loop", str(frames // GROUP - 1), "-i", group, "-c", "copy", clip)
    return clip


def generated(bench: Bench, size: tuple[int, int], frames: int) -> Path:
    size = bench.size(size)
    return encoded(bench, inputs.clip(size, GROUP, bench.folder), size, 2 * GROUP if bench.trial else frames)


def with_digest(bench: Bench, job: Job) -> Path:
    """The script, followed by a print of a sum over its picture, in which each pixel's place counts."""
    text = job.script.read_text(encoding="utf-8").replace("> main", "> Filter")
    digest = "p@img { sum += (p.R + 2 * p.G + 3 * p.B) * (1 + (p.x ^ p.y) % 7); } print(sum);"
    path = bench.folder / job.script.name
    call = f"img > Filter({'' if bench.trial else job.arguments}) > img;"
    path.write_text(f"{text}\n(image)img > main {{ {call} {digest} }}\n", encoding="utf-8")
    return path


def time_job(bench: Bench, job: Job) -> None:
    """A first run of each setting fills the cache, which for the automatic one is with its plan too."""
    arguments = with_digest(bench, job), generated(bench, job.size, job.frames)
    runs: dict[str, Run] = {}
    with on_cores(min(job.cores, cores())):
        for side, options in SIDES.items():
            bench.run(*arguments, *options, "--jit=cc", "--frames=0:8")
            runs[side] = bench.run(*arguments, *options)
        bench.run(*arguments)
        automatic = bench.run(*arguments)
        count = cores()
    if any(run.stdout != automatic.stdout or run.stderr for run in (*runs.values(), automatic)):
        raise BenchError(f"{job.name}: the settings print different things")
    better, worse = sorted(run.wall_ms for run in runs.values())
    gain = better / automatic.wall_ms
    least = LEAST_GAIN if worse <= CLOSE * better else LEAST_ANYWHERE
    verdict = bench.judge(f"{job.name} on {count} cores, over the better side", gain, least)
    seconds = (figure(run.wall_ms / 1000) for run in (*runs.values(), automatic))
    show_row(job.name, str(count), str(job.frames), *seconds, times(gain), verdict=verdict)


def record_timeline(bench: Bench, job: Job) -> None:
    """The events of a short while in the middle of an automatic run, for a plot."""
    trace, clip = bench.folder / "trace.json", generated(bench, job.size, job.frames)
    bench.run(with_digest(bench, job), clip, f"--trace={trace}", f"--frames=0:{job.frames // 2}")
    events = [event for event in json.loads(trace.read_text("utf-8"))["traceEvents"] if event["ph"] == "X"]
    middle = events[len(events) // 2]["ts"]
    start_table("timeline")
    rows = SHOWN.current().rows
    rows.append(["thread", "where", "start", "length", ""])
    for event in events:
        start, length = (event["ts"] - middle) / 1000, event["dur"] / 1000
        if start + length > 0 and start < TIMELINE_MS:
            start, end = max(start, 0), min(start + length, TIMELINE_MS)
            rows.append([str(event["tid"]), event["cat"], f"{start:.3f}", f"{end - start:.3f}", ""])
    SHOWN.save()


def time_against(bench: Bench, baseline: Path, name: str, least: float, *arguments: str | Path) -> None:
    """The baseline's first run is short, as it has no more than its code to cache."""
    old = [baseline, *arguments]
    run_program([*old, "--frames=0:100"], name, bench.environment("baseline"))
    before = run_program(old, name, bench.environment("baseline"))
    bench.run(Path(arguments[0]), *arguments[1:])
    after = bench.run(Path(arguments[0]), *arguments[1:])
    if before.stdout != after.stdout or not after.stdout:
        raise BenchError(f"{name}: the two builds print different things")
    ratio = before.wall_ms / after.wall_ms
    verdict = bench.judge(f"{name}, over the baseline", ratio, least)
    show_row(name, figure(after.wall_ms / 1000), figure(before.wall_ms / 1000), times(ratio), verdict=verdict)


def time_analyses(bench: Bench, baseline: Path) -> None:
    start_table("sharing-baseline", "Jobs that write no video, against the baseline")
    show_row("job", "vpi s", "baseline s", "speed")
    time_against(bench, baseline, "mean of 4K", 4, SCRIPTS / "mean.vp", generated(bench, UHD, 3000))
    if not FOOTAGE.exists():
        raise Unavailable(f"there is no {FOOTAGE}; VPI_BENCH_FOOTAGE names a video of people")
    clip = encoded(bench, FOOTAGE, bench.size(FULL_HD), 2 * GROUP if bench.trial else 1200)
    time_against(
        bench, baseline, "people in 1080p", 5, PEOPLE / "detect.vp", PEOPLE / "model.npy", clip, os.devnull
    )


def run(bench: Bench) -> None:
    if not shutil.which("ffmpeg"):
        raise Unavailable("ffmpeg is not on the PATH")
    bench.require_gpu()
    show_row("job".ljust(16), "cores", "frames", "CPU s", "GPU s", "AUTO s", "over the better")
    for job in JOBS:
        time_job(bench, job)
    record_timeline(bench, JOBS[2])
    if bench.baseline:
        time_analyses(bench, bench.baseline)
