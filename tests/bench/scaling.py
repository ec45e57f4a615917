"""Speed on the CPU by the number of threads."""

from concurrent.futures import ThreadPoolExecutor

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import FULL_HD, XGA, Bench, BenchError, Run, Unavailable, cores

WORKLOADS = ("gray", "edge", "blur", "gamma", "equalize", "match", "swirl", "mosaic", "trails", "lines")
THREADS = (1, 2, 4, 8, 16)
SECONDS = 0.15
CLIP_FRAMES = 16


def run(bench: Bench) -> None:
    counts = [count for count in THREADS if count <= cores()]
    if len(counts) < 2:
        raise Unavailable("there is only one core")
    names = bench.selected(WORKLOADS)
    frames = {name: CLIP_FRAMES if name in ("trails", "lines") else 1 for name in names}
    sizes = {name: bench.size(XGA if name in ("match", "lines") else FULL_HD) for name in names}
    files = {
        name: inputs.stills(name, sizes[name], bench.folder)
        if frames[name] == 1
        else [inputs.clip(sizes[name], frames[name], bench.folder)]
        for name in names
    }

    def time(name: str, threads: int, repeats: int) -> tuple[Run, bytes]:
        # YUV4MPEG2 is far quicker to write than PNG.
        output = bench.folder / f"scaling-{name}.y4m"
        options = "--device=cpu", "--jit=cc", f"--threads={threads}", f"--repeat={repeats}"
        return bench.run(name, *files[name], output, *options), output.read_bytes()

    with ThreadPoolExecutor(cores() // 2) as pool:
        firsts = list(pool.map(lambda name: time(name, counts[-1], 1), names))
    show_row("workload", "1 thread, ms", *(f"{count} threads" for count in counts[1:]))
    for name, (first, wanted) in zip(names, firsts, strict=True):
        taken, pace = [], first.median_ms
        for count in reversed(counts):
            done, written = time(name, count, bench.repeats(SECONDS, pace, least=1 if pace > 200 else 3))
            if (done.stdout, written) != (first.stdout, wanted):
                raise BenchError(f"{name} gives different results on {count} and {counts[-1]} threads")
            taken.append(done.median_ms / frames[name])
            pace = 2 * done.median_ms
        alone, *others = reversed(taken)
        show_row(name, figure(alone), *(times(alone / each) for each in others))
