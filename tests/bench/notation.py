"""Vectors, whole-picture expressions and lists against the same programs in scalars and blocks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.bench import jobs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import ROOT, Bench, BenchError

PAIRS = {path.stem: path for path in sorted(Path(__file__).with_name("pair_scripts").glob("[!_]*.vp"))}
SAMPLES = ("flow", "interpolate", "raymarch")
MOST, SECONDS, ROUNDS = 1.1, 0.3, 3
# The samples round differently from their originals. This is in levels, or in pixels of flow.
MOST_MEAN_ERROR = 0.01


def both_forms(bench: Bench, name: str) -> tuple[jobs.Job, jobs.Job]:
    if name in SAMPLES:
        plain = jobs.pipeline(bench, name)
        arrays = [path.with_name("picture.npy") if path.suffix == ".ppm" else path for path in plain.outputs]
        plain = replace(plain, outputs=arrays)
        return replace(plain, script=ROOT / f"samples/{name}.vp"), plain
    short = jobs.command(bench, PAIRS[name])
    return short, replace(short, script=short.script.parent / "written_out" / short.script.name)


def numbers(path: Path) -> NDArray[np.float64]:
    cells = np.load(path) if path.suffix == ".npy" else np.fromfile(path, np.uint8)
    return np.asarray(cells / (257 if cells.dtype == np.uint16 else 1), np.float64)


def check_results(bench: Bench, forms: tuple[jobs.Job, jobs.Job], allowed: float) -> None:
    results = []
    for job in forms:
        bench.run(job.script, *job.arguments)
        results.append([numbers(path) for path in job.outputs])
    for short, plain in zip(*results, strict=True):
        if short.shape != plain.shape or not abs(short - plain).mean() <= allowed:
            raise BenchError("its two forms give different results")


def race(bench: Bench, name: str) -> None:
    forms = both_forms(bench, name)
    check_results(bench, forms, MOST_MEAN_ERROR if name in SAMPLES else 0)
    rounds = [
        [bench.steady(job.script, *job.arguments, "--threads=1", seconds=SECONDS).median_ms for job in forms]
        for _ in range(1 if bench.trial else ROUNDS)
    ]
    short, plain = map(min, zip(*rounds, strict=True))
    verdict = bench.judge_most(f"{name}, against its written-out form", short / plain, MOST)
    show_row(name, figure(short), figure(plain), times(short / plain), verdict=verdict)


def run(bench: Bench) -> None:
    show_row("program".ljust(16), "short form", "written out", "ratio")
    for name in bench.selected([*PAIRS, *SAMPLES]):
        try:
            race(bench, name)
        except BenchError as error:
            bench.lose(name, error)
    show_note("Milliseconds, on one thread.")
