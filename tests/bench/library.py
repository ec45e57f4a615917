"""The filters of std against the faster of OpenCV and FFmpeg, on one thread and on all."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING

import numpy as np

from tests.bench import inputs
from tests.bench.figures import MEAN, figure, quotient, show_note, show_row, times
from tests.bench.harness import FULL_HD, ROOT, Bench, BenchError, Unavailable, cores, median_ms, run_program

if TYPE_CHECKING:
    from tests.bench.rivals.filters import Case

LEAST_MEAN, LEAST_EACH = 1.5, 0.8
SECONDS, FRAMES, CUBE = 0.2, 20, 33
# Beside a picture that takes FFmpeg this long, its start-up is nothing.
SLOW_MS = 2000
# What the statements of a case give, if not a picture or a stream.
ARRAYS = {"Histogram", "Integral", "Fft", "Flow", "Corners", "Components", "Distance", "HoughLines"}
NUMBERS = {"Match", "Psnr", "Ssim", "SceneCut"}


@cache
def ffmpeg_filters() -> set[str]:
    if not shutil.which("ffmpeg"):
        return set()
    return set(re.findall(r"^ \S+ +(\w+) +\S+->", run_program(["ffmpeg", "-filters"], "ffmpeg").stdout, re.M))


def filter_names() -> list[str]:
    text = "".join(path.read_text("utf-8") for path in sorted((ROOT / "lang/std").glob("*.vp")))
    return re.findall(r"^[^/\s][^>\n]*> ([A-Z]\w*)", text, re.M)


class Race:
    """The inputs, and the time that each side takes for one frame."""

    def __init__(self, bench: Bench) -> None:
        try:
            import cv2  # noqa: PLC0415

            from tests.bench.rivals import filters  # noqa: PLC0415
        except ImportError as error:
            raise Unavailable(f"it needs OpenCV: {error}") from error
        self.bench, self.set_threads = bench, cv2.setNumThreads
        self.cases = [case for case in filters.CASES if bench.selected([case.filter])]
        size = bench.size(FULL_HD)
        a = inputs.scene(*size)
        soft = cv2.GaussianBlur(filters.luma(a), (0, 0), 1)
        edges = cv2.Canny(soft, 50, 150)
        pictures = {
            "a": a,
            "b": np.roll(a, (2, 3), (0, 1)),
            "mask": np.dstack([(soft > 150).astype(np.uint8) * 255] * 3),
            "part": inputs.template(a, 32),
        }
        y, x = np.mgrid[: size[1], : size[0]].astype(np.float32)
        flow = np.dstack([x + y / 99, y + x / 99])
        self.pictures = filters.Pictures(**pictures, out=a.copy(), grey=edges, flow=flow)
        self.files = {
            name: inputs.save(pixels, bench.folder / f"{name}.ppm")
            for name, pixels in {**pictures, "edges": np.dstack([edges] * 3)}.items()
        }
        self.files["video"] = inputs.clip(size, FRAMES, bench.folder)
        self.files["cube"] = bench.folder / "look.cube"
        entries = (np.indices((CUBE,) * 3).reshape(3, -1).T[:, ::-1] / (CUBE - 1)) ** 0.8
        np.savetxt(self.files["cube"], entries, "%.5f", header=f"LUT_3D_SIZE {CUBE}", comments="")

    def arguments(self, case: "Case") -> list[Path]:
        names = re.findall(r"(\w+)(?:,|$)", case.inputs)
        body = case.call if case.call[-1] in ";}" else f"{names[0]} > {case.call} > out;"
        stem = self.bench.folder / re.sub(r"\W+", "_", case.name)
        head = case.inputs.replace("video", "(yuv stream)video")
        stem.with_suffix(".vp").write_text(f"import std;\n{{{head}}} > main > out {{ {body} }}\n")
        suffix = ".npy" if case.filter in ARRAYS else ".y4m" if names == ["video"] else ".ppm"
        outputs = [] if case.filter in NUMBERS else [stem.with_suffix(suffix)]
        return [stem.with_suffix(".vp"), *(self.files[name] for name in names), *outputs]

    def vpi(self, case: "Case", *options: str, seconds: float = SECONDS) -> float:
        script, *files = self.arguments(case)
        taken = self.bench.steady(script, *files, *options, seconds=seconds).median_ms
        if case.filter not in NUMBERS:
            files[-1].unlink()
        return taken / (FRAMES if case.inputs == "video" else 1)

    def compile(self, *options: str) -> None:
        """Fills the cache on all cores, with rival schedules too. Errors show again when cases are timed."""
        with ThreadPoolExecutor(cores()) as pool:
            for case in self.cases:
                pool.submit(self.bench.run, *self.arguments(case), *options, "--jit=cc", "--repeat=3")

    def opencv(self, case: "Case", threads: int) -> float | None:
        call = case.opencv
        self.set_threads(threads)
        try:
            return (
                median_ms(lambda: call(self.pictures), 0 if self.bench.trial else SECONDS) if call else None
            )
        except AttributeError as error:
            show_note(f"This OpenCV cannot do {case.name}: {error}.")
            return None

    def ffmpeg(self, case: "Case", threads: int) -> float | None:
        """From the difference that more turns round the frames in memory make."""
        if not case.ffmpeg:
            return None
        graph = case.ffmpeg.replace("{cube}", str(self.files["cube"]))
        if missing := set(re.findall(r"(?:^|,)([a-z]\w*)", graph)) - ffmpeg_filters():
            show_note(f"This ffmpeg cannot do {case.name}: it lacks {', '.join(sorted(missing))}.")
            return None
        moves = case.inputs == "video"
        frames, form = (FRAMES, "yuv420p") if moves else (1, "gbrp")
        command: list[str | Path] = ["ffmpeg", "-benchmark", "-filter_threads", str(threads)]
        command += ["-i", self.files["video" if moves else "a"]]

        def taken(loops: int) -> float:
            looped = f"format={form},loop={loops}:{frames},setpts=N,{graph}"
            log = run_program([*command, "-vf", looped, "-f", "null", os.devnull], "ffmpeg", limit=90).stderr
            return 1000 * float(re.findall(r"rtime=([0-9.]+)s", log)[-1])

        once, loops = taken(0), 1 if moves else 2
        if once > SLOW_MS and not moves:
            return once
        while (more := taken(loops) - once) < 1000 * SECONDS and not self.bench.trial and loops < 5000:
            loops = min(8 * loops, max(2 * loops, int(1500 * SECONDS * loops / max(more, 1))))
        return max(more, 1) / (loops * frames)


def run(bench: Bench) -> None:
    race = Race(bench)
    race.cases = [case for case in race.cases if case.opencv or case.ffmpeg]
    race.compile("--device=cpu")
    show_row("filter".ljust(22), "cores", "vpi ms", "OpenCV ms", "FFmpeg ms", "lead")
    for threads in sorted({1, cores()}):
        leads = []
        for case in race.cases:
            try:
                ours = race.vpi(case, "--device=cpu", f"--threads={threads}")
                peers = race.opencv(case, threads), race.ffmpeg(case, threads)
            except BenchError as error:
                bench.lose(case.name, error)
                continue
            lead = quotient(min(filter(None, peers), default=None), ours)
            leads += [lead] if lead else []
            verdict = bench.judge(f"{case.name} on {threads} cores", lead, LEAST_EACH)
            show_row(case.name, str(threads), *map(figure, (ours, *peers)), times(lead), verdict=verdict)
        mean = geometric_mean(leads) if leads else None
        verdict = bench.judge(f"std's mean lead on {threads} cores", mean, LEAST_MEAN)
        show_row(MEAN, str(threads), "", "", "", times(mean), verdict=verdict)
    show_note("Milliseconds for a frame of 1080p. The lead is over the faster peer.")
