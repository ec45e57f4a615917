"""A preview at 1080p: from a save to the new picture, against --baseline, and what a slider compiles."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from tests.bench import inputs
from tests.bench.figures import figure, quotient, show_note, show_row, start_table, times
from tests.bench.harness import FULL_HD, Bench, BenchError, run_program
from tests.repl import tutorial
from tests.repl.harness import Display, Pixels, counting_compiler

MOST, RUNS, FRAMES, TIMEOUT = 0.2, 5, 100, 120
# Shown before the save. It shares no kernel with the scripts.
PLAIN = "img > main > img { p@img { p = #0000ff; } }"
SCRIPTS = {
    "sketch": tutorial.exported(),
    "Bilateral(5)": "import std; img > main > img { img > Bilateral(5) > img; }",
}
# With the slider's place in the panel.
TUNED = {
    "sketch, ink": (tutorial.tuned(), 0),
    "sketch, soft": (tutorial.tuned(), 1),
    "Bilateral": ("import std; img > main(by = 30 in [1, 400]) > img { img > Bilateral(2, by) > img; }", 0),
    "brightness": ("img > main(add = 10 in [-300, 300]) > img { p@img { p += add; } }", 0),
}
PANEL_WIDTH, FIRST_SLIDER, SLIDER_PITCH = 220, 30, 40


def timed(check: Callable[[], bool], start: float) -> float:
    while not check():
        if time.perf_counter() > start + TIMEOUT:
            raise BenchError("the preview did not change")
        time.sleep(0.001)
    return 1000 * (time.perf_counter() - start)


def patch(display: Display) -> Pixels:
    """A few rows that are inside the picture at any size."""
    return display.screenshot()[300:304, 200:700].copy()


def is_plain(display: Display) -> bool:
    return bool((patch(display) == (0, 0, 255)).all())


@contextmanager
def preview(display: Display, command: list[str | Path], settings: dict[str, str]) -> Iterator[str]:
    """Paused in the middle of the clip, if there is one."""
    settings = {**settings, **display.variables}
    with subprocess.Popen([*command, "--preview"], env=settings, stderr=subprocess.DEVNULL) as process:
        try:
            window = display.window("vpi: ")
            timed(lambda: "no picture" not in display.xdotool("getwindowname", window), time.perf_counter())
            if "frame" in display.xdotool("getwindowname", window):
                display.xdotool("key", "space", "5")
                middle = f"paused {FRAMES // 2}/"
                timed(lambda: middle in display.xdotool("getwindowname", window), time.perf_counter())
            yield window
        finally:
            process.terminate()


def time_save(bench: Bench, display: Display, vpi: Path, source: Path, text: str, cache: str) -> float:
    script, draft = bench.folder / "saved.vp", bench.folder / "draft"
    script.write_text(PLAIN)
    draft.write_text(text)
    with preview(display, [vpi, script, source, "--watch"], bench.environment(cache)):
        timed(lambda: is_plain(display), time.perf_counter())
        time.sleep(1.5)  # for the first script's compiler to end
        start = time.perf_counter()
        os.replace(draft, script)
        return timed(lambda: not is_plain(display), start)


def time_saves(bench: Bench, display: Display, sources: dict[str, Path]) -> None:
    show_row("script and input".ljust(24), "vpi ms", "baseline ms", "over baseline")
    for name, text in SCRIPTS.items():
        for kind, source in sources.items():
            taken: list[list[float]] = [[], []]
            for attempt in range(1 if bench.trial else RUNS):
                for side, vpi in enumerate(filter(None, (bench.vpi, bench.baseline))):
                    cache = f"save-{name}-{kind}-{attempt}-{side}"
                    taken[side].append(time_save(bench, display, vpi, source, text, cache))
            ours, theirs = (median(runs) if runs else None for runs in taken)
            ratio = quotient(ours, theirs)
            verdict = bench.judge_most(f"a save of {name} on a {kind}", ratio, MOST)
            show_row(f"{name}, {kind}", figure(ours), figure(theirs), times(ratio), verdict=verdict)


def differs(display: Display, before: Pixels) -> bool:
    return not np.array_equal(patch(display), before)


def time_sliders(bench: Bench, display: Display, clip: Path) -> None:
    """With --jit cc, every kernel goes through $CC, which counts its calls."""
    start_table("sliders", "Clicks along the whole of a slider, on a paused 1080p clip.")
    show_row("script".ljust(16), "ms to the picture", "compilations")
    script, (compiler, calls) = bench.folder / "tuned.vp", counting_compiler(bench.folder)
    for name, (text, row) in TUNED.items():
        script.write_text(text)
        settings = {**bench.environment(f"slider-{name}"), "CC": str(compiler)}
        with preview(display, [bench.vpi, script, clip, "--jit=cc"], settings) as window:
            left, before, taken = display.size(window)[0] - PANEL_WIDTH, calls(), []
            for place in 210, 10, 180, 40, 150, 70, 120:
                display.xdotool("mousemove", left + place, FIRST_SLIDER + row * SLIDER_PITCH, "sleep", 0.3)
                changed, start = partial(differs, display, patch(display)), time.perf_counter()
                with subprocess.Popen(["xdotool", "click", "1"], env={**os.environ, **display.variables}):
                    taken.append(timed(changed, start))
            count = calls() - before
        verdict = bench.judge_most(f"compilations for the slider of {name}", count, 0, unit="")
        show_row(name, figure(median(taken)), str(count), verdict=verdict)


def run(bench: Bench) -> None:
    size, clip = bench.size(FULL_HD), bench.folder / "live.mp4"
    raw = inputs.clip(size, FRAMES, bench.folder)
    run_program(["ffmpeg", "-v", "error", "-y", "-i", raw, "-preset", "veryfast", clip], "ffmpeg")
    sources = {"clip": clip, "still": inputs.save(inputs.scene(*size), bench.folder / "live.png")}
    display = Display(bench.folder, "1920x1080")
    try:
        time_saves(bench, display, sources)
        show_note("The window is drawn without a GPU.")
        time_sliders(bench, display, clip)
    finally:
        display.close()
