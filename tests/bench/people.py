"""The person detector against OpenCV's HOGDescriptor, and its kernels on the GPU."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tests.bench import inputs, machine
from tests.bench.figures import figure, show_note, show_row, start_table, times
from tests.bench.harness import ROOT, Bench, BenchError, Run, Unavailable, cores, median_ms
from tests.people import shapes

PEOPLE = ROOT / "samples" / "people"
FOOTAGE = Path(os.environ.get("VPI_BENCH_FOOTAGE", "/usr/share/doc/opencv-doc/examples/data/vtest.avi"))
SMALLEST, GROWTH = 48, 1.09
# OpenCV's window, and the height of the person in it.
RIVALS = {"Default": ((64, 128), 96), "Daimler": ((48, 96), 72)}
LEAST_RATIO, MOST_KERNEL_MS_ON_H100 = 5, 0.15
PAPER_SIZE, FRAMES, SECONDS = (576, 432), 20, 1.0
ONE_SCALE = ("--set=smallest=32", "--set=largest=32")
FORMS = {"separate": "--set=fused=0", "fused": "--set=fused=1"}


def make_frames(bench: Bench) -> list[Path]:
    folder, count = bench.folder / "people", 2 if bench.trial else FRAMES
    folder.mkdir(exist_ok=True)
    if FOOTAGE.exists():
        show_note(f"The input is {FOOTAGE.name}, from its start.")
        copy = bench.folder / "copy.vp"
        copy.write_text("img > main > img {}\n")
        bench.run(copy, FOOTAGE, folder / "%03d.png", f"--frames=0:{count}")
    else:
        show_note(f"The input is generated, as there is no {FOOTAGE}; VPI_BENCH_FOOTAGE names a video.")
        figures = [(60 + 110 * k, 40 + 60 * k, 25 + 6 * k, 60 + 15 * k) for k in range(6)]
        for seed in range(count):
            inputs.save(shapes.scene(seed, 768, 576, figures), folder / f"{seed:03d}.png")
    return sorted(folder.iterdir())


def detect(bench: Bench, source: Path, *options: str) -> Run:
    output = bench.folder / "people.y4m"
    return bench.run(PEOPLE / "detect.vp", PEOPLE / "model.npy", source, output, "--jit=cc", *options)


def rival(name: str, frame: Path, threads: int) -> Callable[[], object]:
    """OpenCV's windows are larger, so it must enlarge the frame to find the same people."""
    try:
        import cv2
    except ImportError as error:
        raise Unavailable("this Python has no OpenCV") from error
    if not hasattr(cv2, "HOGDescriptor"):
        raise Unavailable(f"OpenCV {cv2.__version__} has no HOGDescriptor; version 4 does")
    window, body = RIVALS[name]
    cv2.setNumThreads(threads)
    hog = cv2.HOGDescriptor(window, (16, 16), (8, 8), (8, 8), 9)
    hog.setSVMDetector(getattr(cv2, f"HOGDescriptor_get{name}PeopleDetector")())
    zoom = body / SMALLEST
    # It is given grey, and the enlarging is not timed: both favour it.
    grey = cv2.resize(cv2.imread(str(frame), cv2.IMREAD_GRAYSCALE), None, fx=zoom, fy=zoom)
    return lambda: hog.detectMultiScale(grey, winStride=(8, 8), scale=GROWTH)


def time_cpu(bench: Bench, frame: Path) -> None:
    show_row(
        "threads", "vpi ms", "fused ms", *(f"{name} {unit}" for name in RIVALS for unit in ("ms", "ratio"))
    )
    for threads in sorted({1, cores()}):
        options = (
            "--device=cpu",
            f"--threads={threads}",
            f"--set=smallest={SMALLEST}",
            f"--set=growth={GROWTH}",
        )
        peers = [median_ms(rival(name, frame, threads), 0 if bench.trial else SECONDS) for name in RIVALS]
        repeat = f"--repeat={bench.repeats(SECONDS, 50)}"
        own, fused = (detect(bench, frame, *options, repeat, form).median_ms for form in FORMS.values())
        verdict = bench.judge(f"people on {threads} threads, over OpenCV", min(peers) / own, LEAST_RATIO)
        cells = (cell for peer in peers for cell in (figure(peer), times(peer / own)))
        show_row(str(threads), figure(own), figure(fused), *cells, verdict=verdict)


def kernel_rows(done: Run) -> dict[str, float]:
    """The time of one launch of each GPU kernel, by its place in the scripts."""
    rows = re.findall(r"^ *([0-9.]+) +(\d+) +[0-9.]+ +GPU +(\S+\.vp:\d+):\d+$", done.stderr, re.MULTILINE)
    if not rows:
        raise BenchError(f"--stats showed no GPU kernel: {done.stderr!r}")
    return {place: float(total) / int(count) for total, count, place in rows}


def lines_of(function: str) -> set[str]:
    """The places that belong to a function of hog.vp."""
    lines = (PEOPLE / "hog.vp").read_text(encoding="utf-8").splitlines()
    first = next(number for number, line in enumerate(lines) if re.match(rf"\S.* > {function}\b", line))
    return {f"hog.vp:{number + 1}" for number in range(first, lines.index("}", first))}


def time_gpu(bench: Bench, frames: list[Path]) -> None:
    width, height = PAPER_SIZE
    corner = np.ascontiguousarray(inputs.load(frames[0])[:height, -width:])
    small = inputs.save(corner, bench.folder / "people-small.png")
    features, classifier = lines_of("Histograms"), lines_of("Scores")
    show_row("kernels", "features ms", "classifier ms", "both ms", "whole script ms", "pyramid ms")
    notes = []
    for form, setting in FORMS.items():
        repeat = f"--repeat={bench.repeats(SECONDS, 2)}"
        done = detect(bench, small, "--device=gpu", setting, *ONE_SCALE, repeat, "--stats")
        rows = kernel_rows(done)
        parts = [sum(ms for place, ms in rows.items() if place in part) for part in (features, classifier)]
        whole = detect(bench, frames[0], "--device=gpu", setting, f"--repeat={bench.repeats(SECONDS, 30)}")
        most = MOST_KERNEL_MS_ON_H100 if form == "separate" and "H100" in (machine.gpu_name() or "") else None
        verdict = bench.judge_most("people, one scale on the GPU", sum(parts), most, " ms")
        show_row(form, *map(figure, (*parts, sum(parts), done.median_ms, whole.median_ms)), verdict=verdict)
        notes.append(f"{form}, ms a launch: " + ", ".join(f"{place} {ms:.3f}" for place, ms in rows.items()))
    print(*notes, sep="\n")


def compare_devices(bench: Bench, folder: Path) -> None:
    wanted = detect(bench, folder, "--device=cpu", "--set=threshold=0").stdout
    if not wanted:
        raise BenchError("there are no detections to compare")
    for form, setting in FORMS.items():
        if detect(bench, folder, "--device=gpu", "--set=threshold=0", setting).stdout != wanted:
            raise BenchError(f"the GPU's {form} kernels and the CPU print different detections")
    show_note(f"The CPU and both forms on the GPU print the same {len(wanted.splitlines())} detections.")


def run(bench: Bench) -> None:
    frames = make_frames(bench)
    try:
        time_cpu(bench, frames[0])
    except Unavailable as reason:
        show_note(f"The peer is missing: {reason}.")
    start_table("people-gpu", "One scale of 576x432, and the whole pyramid of the frame, on the GPU")
    bench.require_gpu()
    time_gpu(bench, frames)
    compare_devices(bench, frames[0].parent)
