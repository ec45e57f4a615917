"""Frames that stay on the GPU, against a device copy, torch.compile and hand-written CUDA."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.bench import harness, inputs, machine
from tests.bench.figures import figure, quotient, show_note, show_row, start_table, times
from tests.bench.harness import UHD, XGA, Bench, BenchError, Unavailable
from tests.bench.packages import python_with
from tests.bench.rivals.form import ROTATED, ROTATION, SAME
from tests.bench.rivals.launcher import Worker, save_wanted

WORKLOADS = ("gray", "edge", "blur", "gamma", "match")
PEERS = {"in_cupy": "cupy", "in_torch": "torch"}
COLUMNS = COPY, TORCH, CUDA = "copy", "torch.compile", "CUDA"
MOST_OVER_COPY = {"gray": 1.3, "edge": 1.3, "blur": 1.3, "gamma": 2.0}
MOST_MATCH_MS_ON_H100 = 1.0
SECONDS, COMPILE_SECONDS, LIMIT_SECONDS = 0.2, 120, 20


def find_peers() -> dict[str, Path]:
    pythons = {}
    for module, package in PEERS.items():
        try:
            pythons[module] = python_with(package)
        except Unavailable as reason:
            show_note(f"A peer is missing: {reason}.")
    return pythons


def first_run(bench: Bench, workload: str, files: list[Path]) -> tuple[float, Path] | None:
    """Compiles the workload, and gives its pace and its result."""
    output = bench.folder / f"gpu-{workload}.png"
    try:
        done = bench.run(workload, *files, output, "--device=gpu", "--jit=cc", "--repeat=3")
    except BenchError as error:
        bench.lose(f"{workload} on the GPU", error)
        return None
    return done.median_ms, save_wanted(workload, done, output)


def rotating(workload: str) -> str:
    """A script that gives each of ROTATION pictures to the workload in turn, and keeps every result."""
    text = re.sub(r"> main\b", "> Workload", (harness.WORKLOADS / f"{workload}.vp").read_text())
    sources, results = (", ".join(f"(image){name}{k}" for k in range(ROTATION)) for name in ("in", "out"))
    starts = " ".join(f"out{k} = in{k};" for k in range(ROTATION))
    calls = "".join(f"    if (FRAME == {k}) in{k} > Workload > out{k};\n" for k in range(ROTATION))
    turns = f"(stream)turns[1, 1, {ROTATION}, 25];\nf@turns {{\n{calls}}}"
    return f"{text}\n{{{sources}}} > main > {{{results}}} {{\n{starts}\n{turns}\n}}\n"


def rotated_ms(bench: Bench, workload: str, picture: Path, pace: float, wanted: Path) -> float:
    """Each input has buffers of its own, and a frame of its own, so vpi waits after it as the peers do."""
    script = bench.folder / f"rotating-{workload}.vp"
    script.write_text(rotating(workload))
    outputs = [bench.folder / f"rotated-{k}.ppm" for k in range(ROTATION)]
    repeat = f"--repeat={bench.repeats(SECONDS, ROTATION * pace, least=20)}"
    options = "--device=gpu", "--jit=cc", "--threads=1", repeat
    done = bench.run(script, *[picture] * ROTATION, *outputs, *options)
    expected = np.load(wanted)
    if not all(np.array_equal(inputs.load(output), expected) for output in outputs):
        raise BenchError(f"{workload} gives another result on rotating buffers")
    return done.median_ms / ROTATION


def show_headings() -> None:
    show_row("workload", "vpi ms", *(f"{name} ms" for name in COLUMNS), *(f"over {c}" for c in COLUMNS))


def show_workload(
    bench: Bench, workload: str, own: float, taken: dict[str, float], suffix: str = SAME
) -> None:
    what = f"{workload} on the GPU{suffix}"
    peers = {column: taken.get(column + suffix) for column in COLUMNS}
    ratios = {column: quotient(own, peers[column]) for column in COLUMNS}
    verdicts = []
    if workload in MOST_OVER_COPY:
        most = MOST_OVER_COPY[workload]
        verdicts.append(bench.judge_most(what, ratios[COPY], most, "x the copy"))
    elif "H100" in (machine.gpu_name() or ""):
        verdicts.append(bench.judge_most(what, own, MOST_MATCH_MS_ON_H100, " ms"))
    verdicts.append(bench.judge_most(what, ratios[TORCH], 1, f"x {TORCH}"))
    cells = [figure(peers[column]) for column in COLUMNS] + [times(ratio) for ratio in ratios.values()]
    show_row(workload, figure(own), *cells, verdict="; ".join(verdicts))


def run(bench: Bench) -> None:
    bench.require_gpu()
    pythons, deadline = find_peers(), time.monotonic() + COMPILE_SECONDS
    files = {
        name: inputs.stills(name, bench.size(XGA if name == "match" else UHD), bench.folder)
        for name in bench.selected(WORKLOADS)
    }
    taken: dict[str, dict[str, float]] = {}
    with ExitStack() as stack:
        workers = {
            (name, module): stack.enter_context(Worker(bench, python, module, name, files[name], SECONDS))
            for name in files
            for module, python in pythons.items()
        }
        with ThreadPoolExecutor() as pool:
            firsts = list(pool.map(lambda name: first_run(bench, name, files[name]), files))
        # Nothing is timed until everything has been compiled.
        for worker in workers.values():
            worker.line(deadline)
        show_headings()
        for name, first in zip(files, firsts, strict=True):
            if first is None:
                continue
            pace, wanted = first
            options = "--device=gpu", "--jit=cc", f"--repeat={bench.repeats(SECONDS, pace, least=100)}"
            own = bench.run(name, *files[name], bench.folder / "timed.png", *options).median_ms
            taken[name] = {}
            for module in pythons:
                taken[name] |= workers[name, module].measure(wanted, LIMIT_SECONDS)
            show_workload(bench, name, own, taken[name])
    if versions := sorted({worker.version for worker in workers.values()} - {""}):
        show_note(f"Peers: {', '.join(versions)}.")
    start_table("gpu-rotated", "The same, on buffers that rotate beyond the L2 cache")
    show_headings()
    for name, first in zip(files, firsts, strict=True):
        if first is None or name not in MOST_OVER_COPY:
            continue
        try:
            show_workload(bench, name, rotated_ms(bench, name, files[name][0], *first), taken[name], ROTATED)
        except BenchError as error:
            bench.lose(f"{name} on the GPU{ROTATED}", error)
