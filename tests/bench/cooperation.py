"""CPU and GPU together on XGA video, transfers included: splits of rows, boundaries of stages, and AUTO."""

import subprocess
import tempfile
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.bench import inputs
from tests.bench.figures import figure, quotient, show_row, start_table, times
from tests.bench.harness import WORKLOADS, XGA, Bench, BenchError, Run, cores, on_cores

SPATIAL = ("gray", "edge", "hough", "match")
SPLITS = (0, 20, 40, 60, 80, 100)
CORE_COUNTS = (16, 4)
# The GPU's pace is a guess at first, and with transfers it can be far slower than the CPU's.
SPATIAL_FRAMES, MOST_PASSES = 60, 15
# 1,800 timed frames, without the 2 GB that one clip of them would take.
LINES_FRAMES, LINES_PASSES = 180, 10
# AUTO needs a second or so to start the driver and try its plans, and the median must fall after that.
FIXED_SECONDS, AUTO_SECONDS, LIMIT_SECONDS = 0.2, 2.5, 25
AUTO_OVER_BEST, NO_OVERLAP_OVER_AUTO = 1.1, 1.45
CPU_ONLY, NO_OVERLAP, GPU_ONLY, AUTO = "CPU only", "GPU only, no overlap", "GPU only", "AUTO"


@dataclass
class Job:
    """A workload on a clip. Every setting must give the result of the first."""

    bench: Bench
    name: str
    files: list[str | Path]
    frames: int
    result: tuple[int, list[str]] | None = None

    def time(self, *options: str, passes: int, script: Path | None = None) -> float:
        """Milliseconds a frame. The video goes down a pipe to be summed, so that no disk is waited for."""
        command = [self.bench.vpi, script or WORKLOADS / f"{self.name}.vp", *self.files, *options]
        command += ["--jit=cc", f"--frames=0:{self.frames}", f"--repeat={passes}"]
        environment, checksum = self.bench.environment(), 0
        with tempfile.TemporaryFile("w+") as errors:
            with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors) as vpi:
                watchdog = threading.Timer(LIMIT_SECONDS, vpi.kill)
                watchdog.start()
                while vpi.stdout and (block := vpi.stdout.read(1 << 20)):
                    checksum = zlib.crc32(block, checksum)
            late = watchdog.finished.is_set()
            watchdog.cancel()
            errors.seek(0)
            said = errors.read()
        if late:
            raise BenchError(f"vpi was stopped after {LIMIT_SECONDS} s")
        # A note about the GPU means that the work did not run where it was put.
        if vpi.returncode or "GPU" in said:
            raise BenchError(f"vpi exited with {vpi.returncode}: {said.strip()[-300:]}")
        result = checksum, said.splitlines()[:-1]
        self.result = self.result or result
        if result != self.result:
            raise BenchError("the result differs from that of the first setting")
        return Run(0, "", said).median_ms / self.frames

    def attempt(self, setting: str, *options: str, passes: int, script: Path | None = None) -> float | None:
        try:
            return self.time(*options, passes=passes, script=script)
        except BenchError as error:
            self.bench.lose(f"{self.name}, {setting}, {cores()} cores", error)
            return None

    def passes(self, seconds: float, frame_ms: float) -> int:
        return self.bench.repeats(seconds, frame_ms * self.frames)


def make_jobs(bench: Bench) -> dict[str, Job]:
    size, frames = bench.size(XGA), 4 if bench.trial else LINES_FRAMES
    clip = inputs.clip(size, frames, bench.folder)
    files: dict[str, list[str | Path]] = {name: [clip, "-"] for name in (*SPATIAL, "lines")}
    files["hough"] = [clip]
    files["match"] = [clip, inputs.stills("match", size, bench.folder)[1], "-"]
    return {
        name: Job(bench, name, files[name], frames if name == "lines" else min(frames, SPATIAL_FRAMES))
        for name in bench.selected(list(files))
    }


def compile_both_sides(job: Job) -> None:
    Job(job.bench, job.name, job.files, 1).attempt("first run", "--split=90", passes=1)


def best_of(figures: list[float | None]) -> float | None:
    return min((value for value in figures if value), default=None)


def time_splits(whole: Job) -> None:
    pace = Job(whole.bench, whole.name, whole.files, 1).attempt("pace", "--split=0", passes=1)
    if pace is None:
        return
    # Slow work gets fewer frames; beside it, transfers and their overlap hardly count.
    frames = min(whole.frames, max(2, round(1000 * FIXED_SECONDS / pace)))
    job = Job(whole.bench, whole.name, whole.files, frames)
    taken: dict[int, float | None] = {}
    for split in (0, 100, *SPLITS[1:-1]):
        expected = max((taken.get(0) or pace) * (1 - split / 100), taken.get(100) or pace / 8)
        passes = min(job.passes(FIXED_SECONDS, expected), MOST_PASSES)
        taken[split] = job.attempt(f"split {split}", f"--split={split}", passes=passes)
    best = best_of(list(taken.values()))
    automatic = job.attempt(AUTO, passes=job.passes(AUTO_SECONDS, best or pace))
    ratio = quotient(automatic, best)
    verdict = job.bench.judge_most(f"{job.name}, AUTO over the best, {cores()} cores", ratio, AUTO_OVER_BEST)
    cells = [figure(taken[split]) for split in SPLITS]
    gain = quotient(best_of([taken[0], taken[100]]), best_of([taken[split] for split in SPLITS[1:-1]]))
    show_row(job.name, str(cores()), *cells, times(gain), figure(automatic), times(ratio), verdict=verdict)


def time_boundaries(job: Job) -> None:
    bench, passes = job.bench, 1 if job.bench.trial else LINES_PASSES
    taken = {
        CPU_ONLY: job.attempt(CPU_ONLY, "--device=cpu", passes=passes),
        NO_OVERLAP: job.attempt(NO_OVERLAP, "--device=gpu", "--threads=1", passes=passes),
        GPU_ONLY: job.attempt(GPU_ONLY, "--device=gpu", passes=passes),
    }
    before, after = (WORKLOADS / "lines.vp").read_text().split("[AUTO]")
    for boundary in range(5):
        setting, script = f"boundary {boundary}", bench.folder / f"lines-{boundary}.vp"
        script.write_text(f"{before}[{boundary}]{after}")
        taken[setting] = job.attempt(setting, passes=passes, script=script)
    best = best_of(list(taken.values()))
    if best is None:
        return
    automatic = job.attempt(AUTO, passes=max(passes, job.passes(AUTO_SECONDS, best)))
    what = f"lines, AUTO, {cores()} cores"
    verdicts = {
        NO_OVERLAP: bench.judge(what, quotient(taken[NO_OVERLAP], automatic), NO_OVERLAP_OVER_AUTO),
        AUTO: bench.judge_most(f"{what}, over the best", quotient(automatic, best), AUTO_OVER_BEST),
    }
    for setting, frame_ms in {**taken, AUTO: automatic}.items():
        ratios = times(quotient(frame_ms, best)), times(quotient(frame_ms, automatic))
        show_row(setting, str(cores()), figure(frame_ms), *ratios, verdict=verdicts.get(setting, ""))


def run(bench: Bench) -> None:
    bench.require_gpu()
    jobs = make_jobs(bench)
    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_both_sides, jobs.values()))
    counts = sorted({min(count, cores()) for count in CORE_COUNTS}, reverse=True)
    if lines := jobs.pop("lines", None):
        start_table("boundaries", "Line detection, by where its four stages run")
        show_row("setting".ljust(len(NO_OVERLAP)), "cores", "ms a frame", "over the best", "over AUTO")
        for count in counts:
            with on_cores(count):
                time_boundaries(lines)
    if jobs:
        start_table("splits", "Milliseconds a frame, by the GPU's share of the rows")
        show_row("workload", "cores", *(f"{split}%" for split in SPLITS), "gain", AUTO, "AUTO over the best")
        for count in counts:
            with on_cores(count):
                for job in jobs.values():
                    time_splits(job)
