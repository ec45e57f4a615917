"""The filters of std on the GPU against all cores."""

from statistics import geometric_mean

from tests.bench.figures import MEAN, figure, show_note, show_row, times
from tests.bench.harness import Bench, BenchError, cores
from tests.bench.library import Race


def run(bench: Bench) -> None:
    bench.require_gpu()
    race = Race(bench)
    race.compile("--device=cpu")
    race.compile("--device=gpu")
    show_row("filter".ljust(22), "CPU ms", "GPU ms", "lead")
    leads = []
    for case in race.cases:
        try:
            cpu, gpu = (race.vpi(case, f"--device={device}") for device in ("cpu", "gpu"))
        except BenchError as error:
            bench.lose(case.name, error)
            continue
        leads.append(cpu / gpu)
        verdict = bench.judge(f"{case.name} on the GPU", cpu / gpu, 1)
        show_row(case.name, figure(cpu), figure(gpu), times(cpu / gpu), verdict=verdict)
    show_row(MEAN, "", "", times(geometric_mean(leads) if leads else None))
    show_note(f"Milliseconds for a frame of 1080p, with {cores()} cores.")
