"""Peak memory of a video job: 10,000 frames against 1,000, and one 8K frame."""

import os
import subprocess
from pathlib import Path

from tests.bench.harness import Bench, BenchError, show_row

MOST_GROWTH = 1.1


def make_clip(path: Path, size: str, frames: int) -> Path:
    sources = ["-f", "lavfi", "-i", f"testsrc2=s={size}:r=25", "-f", "lavfi", "-i", "sine"]
    encoding = ["-t", str(frames / 25), "-preset", "ultrafast", "-pix_fmt", "yuv420p"]
    if subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", *sources, *encoding, path], check=False
    ).returncode:
        raise BenchError(f"ffmpeg could not make {path.name}")
    return path


def peak_megabytes(bench: Bench, size: str, frames: int) -> float:
    clip = make_clip(bench.folder / f"memory-{size}-{frames}.mp4", size, frames)
    output = bench.folder / "memory.mp4"
    command = [str(bench.vpi), "--device", "cpu", "-e", "p = 255 - p", str(clip), str(output)]
    environment = {**os.environ, "XDG_CACHE_HOME": str(bench.folder / "cache")}
    _, status, usage = os.wait4(os.posix_spawn(bench.vpi, command, environment), 0)
    count = ["-select_streams", "v", "-show_entries", "stream=nb_frames", "-of", "csv=p=0"]
    found = subprocess.run(["ffprobe", "-v", "error", *count, output], capture_output=True, check=False)
    if status != 0 or found.stdout.strip() != str(frames).encode():
        raise BenchError(f"vpi did not write the {frames} frames of {clip.name}")
    return usage.ru_maxrss / 1024


def run(bench: Bench) -> None:
    # The peak counts child processes, so the first run puts the compiled script in the cache.
    peak_megabytes(bench, "640x360", 250)
    short, long = (peak_megabytes(bench, "640x360", frames) for frames in (1000, 10000))
    missed = long > short * MOST_GROWTH
    if missed:
        bench.missed.append(f"memory: {long / short:.2f}x for ten times the frames, above {MOST_GROWTH}x")
    show_row("size", "frames", "peak MB", "ratio")
    show_row("640x360", "1000", f"{short:.1f}")
    verdict = f"at most {MOST_GROWTH}x: {'MISSED' if missed else 'met'}"
    show_row("640x360", "10000", f"{long:.1f}", f"{long / short:.2f}x", verdict=verdict)
    show_row("7680x4320", "1", f"{peak_megabytes(bench, '7680x4320', 1):.1f}")
