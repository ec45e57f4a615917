"""Whole applications, written as a user would, on one core and on all; five of them against Halide."""

import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tests.bench import inputs, jobs
from tests.bench.figures import MEAN, NO_FIGURE, figure, quotient, show_note, show_row, start_table, times
from tests.bench.harness import Bench, Unavailable, cores, on_cores
from tests.bench.packages import python_with
from tests.bench.rivals.launcher import Worker

IN_HALIDE = ("harris", "bilateral_grid", "iir_blur", "interpolate", "stencil_chain")
COLUMNS = ("Halide", "Halide auto")
LEAST_MEAN, LEAST_EACH = 1.2, 0.8
SECONDS, LIMIT_SECONDS, TRIES = 0.4, 900, 3


def own_ms(bench: Bench, job: jobs.Job) -> float:
    return bench.steady(job.script, *job.arguments, seconds=SECONDS).median_ms


def race(bench: Bench, name: str, python: Path, versions: set[str]) -> dict[str, float]:
    job, wanted = jobs.pipeline(bench, name), bench.folder / "wanted.npy"
    with Worker(bench, python, "in_halide", name, job.inputs, SECONDS) as worker:
        worker.line(time.monotonic() + LIMIT_SECONDS)
        before = own_ms(bench, job)
        np.save(wanted, inputs.samples(job.outputs[0]))
        taken = worker.measure(wanted, LIMIT_SECONDS)
        versions.add(worker.version)
    # Halide's time is the least of its schedules', so vpi too gets more than one try at a quiet machine.
    return taken | {"vpi": min(before, *(own_ms(bench, job) for _ in range(TRIES - 1)))}


def against_halide(bench: Bench, names: list[str], counts: list[int]) -> None:
    python = python_with("halide")
    versions: set[str] = set()
    show_row("pipeline".ljust(16), "cores", "vpi", *COLUMNS, "vpi's lead")
    for count in counts:
        leads = []
        for name in names:
            with on_cores(count):
                taken = race(bench, name, python, versions)
            lead = quotient(
                min((taken[each] for each in COLUMNS if each in taken), default=None), taken["vpi"]
            )
            leads += [lead] if lead else []
            verdict = bench.judge(f"{name} on {count} cores, against Halide", lead, LEAST_EACH)
            cells = (figure(taken.get(column)) for column in ("vpi", *COLUMNS))
            show_row(name, str(count), *cells, times(lead), verdict=verdict)
        if len(leads) == len(IN_HALIDE):
            mean = geometric_mean(leads)
            verdict = bench.judge(f"the geometric mean on {count} cores, against Halide", mean, LEAST_MEAN)
            show_row(MEAN, str(count), *[NO_FIGURE] * (1 + len(COLUMNS)), times(mean), verdict=verdict)
    show_note(f"Milliseconds. Peer: {', '.join(sorted(versions - {''})) or 'none'}.")


def alone(bench: Bench, names: list[str], counts: list[int]) -> None:
    show_row("pipeline".ljust(16), *(f"{count} core{'s' * (count > 1)}, ms" for count in counts))
    for name in names:
        taken = []
        for count in counts:
            with on_cores(count):
                taken.append(own_ms(bench, jobs.pipeline(bench, name)))
        show_row(name, *map(figure, taken))


def run(bench: Bench) -> None:
    counts = sorted({1, cores()})
    if names := bench.selected(IN_HALIDE):
        try:
            against_halide(bench, names, counts)
        except Unavailable as reason:
            show_note(f"The peer halide is missing: {reason}.")
    if names := bench.selected([name for name in jobs.PIPELINES if name not in IN_HALIDE]):
        start_table("pipelines-alone", "The pipelines that have no peer")
        alone(bench, names, counts)
