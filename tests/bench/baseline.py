"""Every workload and pipeline against another build of vpi, given by --baseline."""

from dataclasses import replace
from statistics import geometric_mean

from tests.bench import jobs
from tests.bench.figures import MEAN, NO_FIGURE, figure, show_note, show_row, times
from tests.bench.harness import Bench, Unavailable, cores

MOST, ROUNDS, SECONDS = 1.1, 5, 0.15


def compare(bench: Bench, other: Bench, name: str) -> list[float]:
    """The least median of each build. They take turns, so that a busy spell falls on both."""
    job, least, results = jobs.job(bench, name), [], []
    for side in other, bench:
        done = side.run(job.script, *job.arguments, "--jit=cc", "--repeat=1")
        least.append(done.median_ms)
        results.append((done.stdout, job.written()))
    if results[0] != results[1]:
        bench.lose(name, "the two builds give different results")
    for _ in range(0 if bench.trial else ROUNDS):
        for index, side in enumerate((other, bench)):
            repeat = f"--repeat={bench.repeats(SECONDS, least[index], least=1)}"
            least[index] = min(
                least[index], side.run(job.script, *job.arguments, "--jit=cc", repeat).median_ms
            )
    return least


def run(bench: Bench) -> None:
    if not bench.baseline:
        raise Unavailable("no --baseline was given")
    other, ratios = replace(bench, vpi=bench.baseline), []
    show_row("program".ljust(16), "baseline ms", "vpi ms", "over baseline")
    for name in bench.selected([*jobs.WORKLOAD_NAMES, *jobs.PIPELINES]):
        before, after = compare(bench, other, name)
        ratios.append(after / before)
        verdict = bench.judge_most(f"{name}, against the baseline", ratios[-1], MOST)
        show_row(name, figure(before), figure(after), times(ratios[-1]), verdict=verdict)
    if ratios:
        show_row(MEAN, NO_FIGURE, NO_FIGURE, times(geometric_mean(ratios)))
    show_note(f"Threads: {cores()}.")
