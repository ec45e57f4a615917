"""A new script's first result: the whole command on a 320x240 image, with an empty cache."""

from statistics import median

from tests.bench import inputs
from tests.bench.harness import Bench, show_row

WORKLOADS = ("gray", "edge", "blur", "gamma")
RUNS = 7
# Waiting for the system compiler would make this ratio 1.
TARGET = 1.5


def run(bench: Bench) -> None:
    files = inputs.save(inputs.scene(320, 240), bench.folder / "small.png"), bench.folder / "first.png"
    show_row("workload", "cc ms", "auto ms", "ratio")
    for workload in bench.selected(WORKLOADS):
        times: dict[str, list[float]] = {"cc": [], "auto": []}
        for attempt in range(RUNS):
            for mode, taken in times.items():
                cache = f"empty-{workload}-{mode}-{attempt}"
                taken.append(bench.run(workload, *files, f"--jit={mode}", cache=cache).wall_ms)
        waiting, automatic = median(times["cc"]), median(times["auto"])
        ratio = waiting / automatic
        verdict = bench.judge(f"{workload}, first result", ratio, TARGET)
        show_row(workload, f"{waiting:.1f}", f"{automatic:.1f}", f"{ratio:.1f}x", verdict=verdict)
