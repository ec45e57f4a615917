"""The whole command on a tiny file, which is mostly the loading of libraries, against --baseline."""

from statistics import median

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import Bench, Unavailable, run_program

FORMATS = ("png", "jpg", "bmp")
RUNS = 31
# For PNG, against the first release, which loads FFmpeg's codecs for every job.
MOST = 0.5


def run(bench: Bench) -> None:
    if not bench.baseline:
        raise Unavailable("no --baseline was given")
    show_row("format", "baseline ms", "vpi ms", "over baseline")
    for ending in FORMATS:
        files = (
            inputs.save(inputs.scene(64, 48), bench.folder / f"in.{ending}"),
            bench.folder / f"out.{ending}",
        )
        taken: tuple[list[float], list[float]] = [], []
        for _ in range(1 if bench.trial else RUNS):
            for side, vpi in zip(taken, (bench.baseline, bench.vpi), strict=True):
                command = vpi, "--jit=tcc", "-e", "p = 255 - p", *files
                side.append(run_program(command, ending, bench.environment()).wall_ms)
        before, after = map(median, taken)
        verdict = bench.judge_most(f"{ending}, start-up", after / before, MOST if ending == "png" else None)
        show_row(ending, figure(before), figure(after), times(after / before), verdict=verdict)
