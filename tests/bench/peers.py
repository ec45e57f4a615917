"""The CPU against Halide, OpenCV, VapourSynth, FFmpeg's geq and a plain copy."""

import shutil
import sys
import time
from pathlib import Path
from statistics import geometric_mean

from tests.bench import inputs
from tests.bench.figures import MEAN, NO_FIGURE, figure, quotient, show_note, show_row, start_table, times
from tests.bench.harness import FULL_HD, XGA, Bench, Run, Unavailable
from tests.bench.packages import python_with
from tests.bench.rivals.launcher import Worker, save_wanted

FILTERS = ("gray", "edge", "blur", "gamma")
STILLS = (*FILTERS, "equalize", "match", "swirl", "mosaic")
CLIPS = {"trails": FULL_HD, "lines": XGA}
# Each peer's module, the package that it needs, and the workloads that it can express.
PEERS = {
    "in_halide": ("halide", STILLS),
    "in_opencv": ("cv2", (*FILTERS, "equalize")),
    "in_vapoursynth": ("vapoursynth", FILTERS),
    "in_geq": ("ffmpeg", FILTERS),
}
RIVALS = ("Halide", "Halide auto", "OpenCV", "VapourSynth", "geq")
COLUMNS = ("copy", *RIVALS)
LEAST_MEAN, LEAST_EACH = 1.5, dict.fromkeys(STILLS, 0.95) | {"swirl": 1, "mosaic": 1}
SECONDS, LIMIT_SECONDS, CLIP_FRAMES, FURTHER_TRIES = 0.4, 240, 30, 2
UNPRUNED = "match_all"


def find_peers(workloads: list[str]) -> dict[str, Path]:
    pythons = {}
    for module, (package, expressible) in PEERS.items():
        if not set(workloads) & set(expressible):
            continue
        try:
            if package == "ffmpeg" and not shutil.which(package):
                raise Unavailable("it is not on the PATH")
            pythons[module] = Path(sys.executable) if package == "ffmpeg" else python_with(package)
        except Unavailable as reason:
            show_note(f"The peer {package} is missing: {reason}.")
    return pythons


def time_still(bench: Bench, workload: str, pythons: dict[str, Path], versions: set[str]) -> dict[str, float]:
    # The Halide programs take whole vectors, tiles and strips.
    size = bench.size(XGA) if workload == "match" else (256, 120) if bench.trial else FULL_HD
    files, output = inputs.stills(workload, size, bench.folder), bench.folder / "peers.png"

    def run_own(script: str) -> Run:
        return bench.steady(script, *files, output, "--device=cpu", seconds=SECONDS)

    done = run_own(workload)
    wanted, taken = save_wanted(workload, done, output), {"vpi": done.median_ms}
    for module, python in pythons.items():
        if workload in PEERS[module][1]:
            with Worker(bench, python, module, workload, files, SECONDS) as worker:
                worker.line(time.monotonic() + LIMIT_SECONDS)
                taken |= worker.measure(wanted, LIMIT_SECONDS)
                versions.add(worker.version)
    # A peer's time is the least of its forms', so vpi too gets more than one try at a quiet machine.
    for _ in range(FURTHER_TRIES):
        taken["vpi"] = min(taken["vpi"], run_own(workload).median_ms)
    if workload == "match":
        whole = [run_own(UNPRUNED) for _ in range(1 + FURTHER_TRIES)]
        if whole[0].stdout.split()[:3] != done.stdout.split():
            bench.lose(UNPRUNED, "it finds another window than match")
        taken[UNPRUNED] = min(each.median_ms for each in whole)
    return taken


def time_clip(bench: Bench, workload: str) -> dict[str, float]:
    files = inputs.clip(bench.size(CLIPS[workload]), CLIP_FRAMES, bench.folder), bench.folder / "peers.y4m"
    return {"vpi": bench.steady(workload, *files, "--device=cpu", seconds=SECONDS).median_ms / CLIP_FRAMES}


def show_workload(bench: Bench, name: str, taken: dict[str, float], least: float | None) -> float | None:
    """Returns vpi's lead."""
    lead = quotient(min((taken[rival] for rival in RIVALS if rival in taken), default=None), taken["vpi"])
    verdict = bench.judge(f"{name}, against the fastest peer", lead, least)
    show_row(name, *(figure(taken.get(column)) for column in ("vpi", *COLUMNS)), times(lead), verdict=verdict)
    return lead


def run(bench: Bench) -> None:
    workloads = bench.selected((*STILLS, *CLIPS))
    pythons = find_peers(workloads)
    if not pythons and not set(workloads) <= set(CLIPS):
        raise Unavailable("there is no peer to compare with")
    versions: set[str] = set()
    leads, pruned = [], None
    show_row("workload", "vpi", *COLUMNS, "vpi's lead")
    for name in workloads:
        taken = time_clip(bench, name) if name in CLIPS else time_still(bench, name, pythons, versions)
        # The peers sum every window in full, so the row that counts is the one where vpi does too.
        if UNPRUNED in taken:
            pruned, taken = taken, taken | {"vpi": taken[UNPRUNED]}
        if lead := show_workload(bench, UNPRUNED if UNPRUNED in taken else name, taken, LEAST_EACH.get(name)):
            leads.append(lead)
    if len(leads) == len(STILLS):
        mean = geometric_mean(leads)
        verdict = bench.judge("the geometric mean against the fastest peers", mean, LEAST_MEAN)
        show_row(MEAN, *[NO_FIGURE] * (1 + len(COLUMNS)), times(mean), verdict=verdict)
    show_note(f"Milliseconds a frame. Peers: {', '.join(sorted(versions - {''})) or 'none'}.")
    if pruned:
        start_table("peers-pruned", "Matching that gives up on windows which cannot win")
        show_row("workload", "pruned ms", "in full ms", "gain")
        show_row(
            "match", figure(pruned["vpi"]), figure(pruned[UNPRUNED]), times(pruned[UNPRUNED] / pruned["vpi"])
        )
