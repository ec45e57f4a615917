"""The system compiler's time on every workload and pipeline, beside that of --baseline if it is given."""

import resource
from dataclasses import replace

from tests.bench import jobs
from tests.bench.figures import figure, quotient, show_note, show_row, start_table, times
from tests.bench.harness import Bench

MOST = 1


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_seconds(bench: Bench, job: jobs.Job, cache: str) -> float:
    """The CPU time that a full cache saves, which counts every compiler process however many run at once."""
    marks = [children_seconds()]
    for _ in range(2):
        bench.run(job.script, *job.arguments, "--jit=cc", "--threads=1", cache=cache)
        marks.append(children_seconds())
    return (marks[1] - marks[0]) - (marks[2] - marks[1])


def show_group(bench: Bench, what: str, names: list[str]) -> None:
    sides = [bench, *([replace(bench, vpi=bench.baseline)] if bench.baseline else [])]
    totals = [0.0] * len(sides)

    def show(name: str, taken: list[float], most: float | None = None) -> None:
        ratio = quotient(taken[0], taken[-1])
        verdict = bench.judge_most(f"compiling the {what}", ratio, most)
        show_row(name, *map(figure, taken), *[times(ratio)] * (len(sides) - 1), verdict=verdict)

    show_row("program".ljust(16), "vpi s", *(["baseline s", "over baseline"] if bench.baseline else []))
    for name in names:
        job = jobs.job(bench, name)
        taken = [compile_seconds(side, job, f"compiling-{name}-{index}") for index, side in enumerate(sides)]
        totals = [total + each for total, each in zip(totals, taken, strict=True)]
        show(name, taken)
    show("total", totals, MOST if bench.baseline else None)
    show_note("Seconds of CPU time.")


def run(bench: Bench) -> None:
    if names := bench.selected(jobs.WORKLOAD_NAMES):
        show_group(bench, "workloads", names)
    if names := bench.selected(list(jobs.PIPELINES)):
        start_table("compiling-pipelines", "The pipelines")
        show_group(bench, "pipelines", names)
