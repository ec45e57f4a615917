"""Time for each unit of work as a radius, a trip count or a history depth doubles."""

from dataclasses import replace
from pathlib import Path

from tests.bench import inputs
from tests.bench.figures import figure, show_note, show_row, times
from tests.bench.harness import Bench, BenchError

# Each script takes the size `n` and prints how much work it did. Those named past_* read a clip.
SCRIPTS = {path.stem: path for path in sorted(Path(__file__).with_name("cliff_scripts").glob("*.vp"))}
# The second ladder finds cliffs that powers of two step over.
LADDERS = [[1, 2, 4, 8, 16, 32, 64, 128, 256], [3, 6, 12, 24, 48, 96, 192]]
STILL_SIZE, CLIP_SIZE, CLIP_FRAMES = (1280, 720), (256, 32), 300
MOST, SECONDS, LIMIT_SECONDS, FURTHER_TRIES = 3, 0.1, 60, 2


def unit_ns(bench: Bench, name: str, n: int) -> float:
    if name.startswith("past_"):
        source = inputs.clip(CLIP_SIZE, 8 if bench.trial else CLIP_FRAMES, bench.folder)
    else:
        source = inputs.stills(name, bench.size(STILL_SIZE), bench.folder)[0]
    options = f"--set=n={n}", "--device=cpu", "--threads=1"
    try:
        done = bench.steady(SCRIPTS[name], source, bench.folder / "cliff.y4m", *options, seconds=SECONDS)
    except BenchError as error:
        raise BenchError(f"at n = {n}, {error}") from error
    work = sum(map(int, done.stdout.split()))
    if work <= 0:
        raise BenchError(f"{name} reported no work at n = {n}")
    return 1e6 * done.median_ms / work


def steepest(taken: dict[int, float]) -> tuple[float, int]:
    """The largest growth over one doubling, and the size where it starts."""
    return max((taken[2 * n] / taken[n], n) for n in taken if 2 * n in taken)


def climb(bench: Bench, name: str, ladders: list[list[int]]) -> None:
    taken = {n: unit_ns(bench, name, n) for ladder in ladders for n in ladder}
    # A busy moment can look like a cliff, so both ends of the worst step are timed again.
    for _ in range(0 if bench.trial else FURTHER_TRIES):
        _, start = steepest(taken)
        taken |= {n: min(taken[n], unit_ns(bench, name, n)) for n in (start, 2 * start)}
    growth, start = steepest(taken)
    step = f"{start} to {2 * start}"
    verdict = bench.judge_most(f"{name}, from {step}", growth, MOST)
    show_row(name, *(figure(taken[n]) for n in ladders[0]), step, times(growth), verdict=verdict)


def run(bench: Bench) -> None:
    ladders = [ladder[:2] for ladder in LADDERS] if bench.trial else LADDERS
    show_row("program".ljust(12), *(f"n = {n}" for n in ladders[0]), "worst step", "its growth")
    for name in bench.selected(list(SCRIPTS)):
        try:
            climb(replace(bench, limit=LIMIT_SECONDS), name, ladders)
        except BenchError as error:
            bench.lose(name, error)
    show_note("Nanoseconds for each unit of work, on one thread.")
