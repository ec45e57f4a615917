"""A newly typed 3x3 filter's 1080p result in the REPL, against the first result of Halide's JIT."""

import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import FULL_HD, ROOT, Bench, BenchError, cores, run_program
from tests.bench.packages import python_with

TARGET = 10
RUNS = 5
# The weights, row by row, and their divisor.
FILTERS = {
    "blur": ((1, 2, 1, 2, 4, 2, 1, 2, 1), 16),
    "sharpen": ((0, -1, 0, -1, 5, -1, 0, -1, 0), 1),
}


def entry(weights: tuple[int, ...], divisor: int) -> str:
    taps = [f"{weight} * <{k % 3 - 1},{k // 3 - 1}>p" for k, weight in enumerate(weights) if weight]
    return f"out = img; p@out {{ p = ({' + '.join(taps)}) / {divisor}; }}"


def time_vpi(bench: Bench, picture: Path, code: str, result: Path, cache: str) -> float:
    """From sending the line until the session answers the next, in a new session with an empty cache."""
    with subprocess.Popen(
        [bench.vpi], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=bench.environment(cache)
    ) as session:

        def ask(line: str) -> None:
            assert session.stdin and session.stdout
            print(line, file=session.stdin, flush=True)
            session.stdout.readline()

        ask(f":open img {picture}")
        start = time.perf_counter()
        ask(f"{code}\n:frame")
        taken = time.perf_counter() - start
        session.communicate(f":save out {result}\n")
    if session.returncode:
        raise BenchError(f"the session exited with {session.returncode}")
    return 1000 * taken


def time_halide(picture: Path, numbers: tuple[int, ...], result: Path, schedule: str) -> float:
    command: list[str | Path] = [python_with("halide"), "-B", "-m", "tests.bench.rivals.halide_first"]
    environment = {"PYTHONPATH": str(ROOT), "HL_NUM_THREADS": str(cores())}
    command += [picture, result, schedule, *map(str, numbers)]
    return float(run_program(command, "Halide", environment).stdout)


def run(bench: Bench) -> None:
    picture = inputs.save(inputs.scene(*bench.size(FULL_HD)), bench.folder / "typed.png")
    ours, theirs = bench.folder / "ours.png", bench.folder / "theirs.png"
    show_row("filter", "vpi ms", "Halide ms", "ratio", "unscheduled ms", "ratio")
    for name, (weights, divisor) in FILTERS.items():
        taken: dict[str, list[float]] = {"vpi": [], "scheduled": [], "plain": []}
        for attempt in range(1 if bench.trial else RUNS):
            code = entry(weights, divisor)
            taken["vpi"].append(time_vpi(bench, picture, code, ours, f"typed-{name}-{attempt}"))
            for schedule in "scheduled", "plain":
                taken[schedule].append(time_halide(picture, (*weights, divisor), theirs, schedule))
                if not np.array_equal(inputs.load(ours), inputs.load(theirs)):
                    raise BenchError(f"{name}: vpi and Halide give different pictures")
        vpi, scheduled, plain = (median(runs) for runs in taken.values())
        cells = figure(vpi), figure(scheduled), times(scheduled / vpi), figure(plain), times(plain / vpi)
        show_row(name, *cells, verdict=bench.judge(f"{name}, newly typed", scheduled / vpi, TARGET))
