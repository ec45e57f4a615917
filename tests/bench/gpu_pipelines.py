"""Whole applications on the GPU, and against another build if one is given."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tests.bench import jobs
from tests.bench.figures import figure, quotient, show_note, show_row, times
from tests.bench.harness import Bench, BenchError, cores

SECONDS, MOST_REPEATS = 0.2, 100


def run_job(bench: Bench, job: jobs.Job, repeats: int, *options: str) -> tuple[float, list[bytes]]:
    done = bench.run(job.script, *job.inputs, *job.outputs, *job.options, *options, f"--repeat={repeats}")
    return done.median_ms, job.written()


def own_job(bench: Bench, name: str) -> jobs.Job:
    """Its outputs have names of their own, so that jobs can run side by side."""
    job = jobs.pipeline(bench, name)
    return replace(job, outputs=[Path(path.parent, f"{name}-{path.name}") for path in job.outputs])


def first_runs(builds: list[Bench], job: jobs.Job) -> list[float]:
    """Compiles the job and checks it against the CPU. Gives each build's pace."""
    wanted = run_job(builds[0], job, 1, "--device=cpu", "--jit=tcc")[1]
    runs = [run_job(build, job, 1, "--device=gpu", "--jit=cc") for build in builds]
    if any(written != wanted for _, written in runs):
        raise BenchError(f"{job.script.name} gives another result on the GPU")
    return [pace for pace, _ in runs]


def run(bench: Bench) -> None:
    bench.require_gpu()
    builds = [bench, *([replace(bench, vpi=bench.baseline)] if bench.baseline else [])]
    chosen = {name: own_job(bench, name) for name in bench.selected(list(jobs.PIPELINES))}
    with ThreadPoolExecutor(cores()) as pool:
        paces = list(pool.map(lambda job: first_runs(builds, job), chosen.values()))
    show_row("pipeline".ljust(16), "vpi ms", *(("baseline ms", "speed") if bench.baseline else ()))
    for (name, job), firsts in zip(chosen.items(), paces, strict=True):
        taken = []
        for build, pace in zip(builds, firsts, strict=True):
            repeats = min(bench.repeats(SECONDS, pace, least=20), MOST_REPEATS)
            taken.append(run_job(build, job, repeats, "--device=gpu", "--jit=cc")[0])
        show_row(name, *map(figure, taken), *(times(quotient(other, taken[0])) for other in taken[1:]))
    show_note("Each wrote the same bytes as the CPU.")
