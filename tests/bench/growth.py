"""Time at ten times the pixels, ten times the frames and ten times the script."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from tests.bench import inputs
from tests.bench.figures import figure, show_row, times
from tests.bench.harness import FULL_HD, Bench, BenchError, median_ms

STILLS = ("gray", "edge", "blur", "gamma", "equalize", "swirl", "mosaic")
CLIPS = ("trails", "lines")
CLIP_SIZE, FRAMES, SCRIPT_LINES = (640, 360), 100, 50
# Over the tenfold that is in proportion. Growth with the square would be a hundredfold.
SLACK = 1.3
SECONDS = 0.3


def show(bench: Bench, what: str, usual: float, tenfold: float, most: float | None = 10 * SLACK) -> None:
    verdict = bench.judge_most(f"growth with {what}", tenfold / usual, most)
    show_row(what, figure(usual), figure(tenfold), times(tenfold / usual), verdict=verdict)


def grow_pixels(bench: Bench) -> None:
    scene = inputs.scene(*bench.size(FULL_HD))
    files, copies = [bench.folder / "usual.ppm", bench.folder / "tenfold.ppm"], []
    for pixels, file in zip((scene, np.tile(scene, (5, 2, 1))), files, strict=True):
        Image.fromarray(pixels).save(file)
        copies.append(median_ms(partial(np.copyto, pixels.copy(), pixels), SECONDS))
    # The larger picture leaves the processor's cache, and the copy shows what that costs.
    show(bench, "pixels: a plain copy", copies[0], copies[1], None)
    for name in bench.selected(STILLS):
        usual, tenfold = (
            bench.steady(name, file, bench.folder / "grown.ppm", "--device=cpu", seconds=SECONDS).median_ms
            for file in files
        )
        show(bench, f"pixels: {name}", usual, tenfold)


def grow_frames(bench: Bench) -> None:
    for name in bench.selected(CLIPS):
        clips = (inputs.clip(bench.size(CLIP_SIZE), count, bench.folder) for count in (FRAMES, 10 * FRAMES))
        usual, tenfold = (
            bench.steady(name, clip, bench.folder / "grown.y4m", "--device=cpu", seconds=SECONDS).median_ms
            for clip in clips
        )
        show(bench, f"frames: {name}", usual, tenfold)


def one_block(lines: int) -> str:
    """Every length has the same range of constants, and so the same mix of 16-bit and 32-bit work."""
    numbers = (500 * line // lines for line in range(lines))
    steps = (f"v = (v * {3 + 2 * k} + p.{'RGB'[k % 3]}) % {251 + k};\n" for k in numbers)
    return f"img > main > img {{ p@img {{\nv = p.G;\n{''.join(steps)}p = v; }} }}\n"


def many_stages(lines: int) -> str:
    """Each stage stands for a function of five lines."""
    names = [f"Stage{k}" for k in range(lines // 5)]
    stages = (
        f"img > {name} > img {{ p@img {{ p = ({k + 1} * p + <1,0>p + <0,1>p) / {k + 3}; }} }}\n"
        for k, name in enumerate(names)
    )
    return f"{''.join(stages)}in > main > out {{ in > {' | '.join(names)} > out; }}\n"


def compile_ms(bench: Bench, write: Callable[[int], str], lines: int, tier: str) -> float:
    script = bench.folder / "grown.vp"
    script.write_text(write(lines))
    files = *inputs.stills("gray", (320, 240), bench.folder), bench.folder / "grown.ppm"
    taken = []
    for attempt in range(5 if tier == "tcc" else 1):
        cache = f"empty-{write.__name__}-{lines}-{tier}-{attempt}"
        stats = bench.run(script, *files, "--device=cpu", f"--jit={tier}", "--stats", cache=cache).stderr
        parts = re.findall(r"^ *([0-9.]+) +\d+ +[0-9.]+ +compile ", stats, re.MULTILINE)
        if not parts:
            raise BenchError(f"vpi reported no time for compiling: {stats!r}")
        taken.append(sum(map(float, parts)))
    return min(taken)


def grow_script(bench: Bench) -> None:
    lines = 5 if bench.trial else SCRIPT_LINES
    for shape, write in (("one block", one_block), ("stages", many_stages)):
        for tier in ("tcc", "cc"):
            usual, tenfold = (compile_ms(bench, write, count, tier) for count in (lines, 10 * lines))
            show(bench, f"script: {shape}, {tier}", usual, tenfold)


def run(bench: Bench) -> None:
    show_row("ten times the".ljust(22), "usual ms", "tenfold ms", "growth")
    grow_pixels(bench)
    grow_frames(bench)
    if not bench.only:
        grow_script(bench)
