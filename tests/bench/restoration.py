"""The quality of std's restoration on real footage that is damaged here, against FFmpeg's and OpenCV's."""

import os
import re
from pathlib import Path

import numpy as np

from tests.bench import inputs
from tests.bench.figures import show_note, show_row
from tests.bench.harness import Bench, Unavailable, run_program
from tests.bench.library import ffmpeg_filters
from tests.std import footage
from tests.std.footage import Frame

FOOTAGE = Path(os.environ.get("VPI_FOOTAGE", "/usr/share/doc/opencv-doc/examples/data"))
# The first frame of each part. That of Megamind.avi has no cut, which the measure of shake could not follow.
CLIPS = {"vtest.avi": 100, "Megamind.avi": 10}
FRAMES, SIGMA, MARGIN = 48, 8, 32
HQDN3D = [f"hqdn3d={s}:{s}:{t}:{t}" for s in (4, 8, 12, 18, 26) for t in (8, 14, 20, 28, 40)]
ATADENOISE = [
    "atadenoise=" + "".join(f"{k}a={a}:{k}b={a * b}:" for k in range(3)) + f"s={size}:a={way}"
    for a in (0.06, 0.1, 0.14, 0.2)
    for b in (2, 5, 15)
    for size in (5, 9, 33)
    for way in "ps"
]


class Trial:
    def __init__(self, bench: Bench, name: str) -> None:
        self.bench, self.name = bench, name
        self.given, self.made = bench.folder / "given.y4m", bench.folder / "made.y4m"
        part = f"trim=start_frame={CLIPS[name]}:end_frame={CLIPS[name] + (12 if bench.trial else FRAMES)}"
        self.clean = self.ffmpeg(f"{part},setpts=N/FRAME_RATE/TB,format=yuv420p", FOOTAGE / name)

    def ffmpeg(self, graph: str, source: Path | None = None) -> list[Frame]:
        command: list[str | Path] = ["ffmpeg", "-v", "error", "-y", "-i", source or self.given]
        run_program([*command, "-vf", graph, self.made], "ffmpeg", limit=60)
        return footage.read(self.made)

    def script(self, text: str, *files: Path) -> str:
        script = self.bench.folder / "restore.vp"
        script.write_text(f"import std;\n{text}\n")
        return self.bench.run(script, *files).stdout

    def vpi(self, pipe: str) -> list[Frame]:
        self.script(f"(yuv stream)video > main > out {{ video > {pipe} > out; }}", self.given, self.made)
        return footage.read(self.made)

    def show(self, what: str, peer: str, ours: float, theirs: float, excess: float, unit: str) -> None:
        """`excess` is by how much the target is missed."""
        verdict = "met" if excess <= 0 else "MISSED"
        if excess > 0 and not self.bench.trial:
            self.bench.missed.append(f"{what} on {self.name}: {ours:.3f} against {theirs:.3f}")
        digits = {"index": 4, "frames": 0}.get(unit, 2)
        cells = f"{ours:.{digits}f}", f"{theirs:.{digits}f}"
        show_row(f"{what}, {self.name}", peer, unit, *cells, verdict=verdict)

    def deinterlace(self) -> None:
        footage.write(self.given, footage.interlaced(self.clean), order="t")
        ours = footage.psnr(self.vpi("Deinterlace(double = 1)"), self.clean)
        theirs = footage.psnr(self.ffmpeg("bwdif=send_field"), self.clean)
        self.show("Deinterlace", "bwdif", ours, theirs, theirs - 0.2 - ours, "dB")

    def telecine(self) -> None:
        exact = 0
        for order in "tb":
            footage.write(self.given, footage.telecined(self.clean, 0, order), "30:1", order)
            for ours, clean in zip(self.vpi("InverseTelecine"), self.clean, strict=True):
                exact += all(map(np.array_equal, ours, clean))
        whole = 2 * len(self.clean)
        self.show("InverseTelecine", "the film", exact, whole, whole - exact, "frames")

    def denoise(self) -> None:
        footage.write(self.given, footage.noisy(self.clean, SIGMA))
        ours = footage.psnr(self.vpi(f"MotionDenoise({SIGMA})"), self.clean)
        for graphs in HQDN3D, ATADENOISE:
            # FFmpeg 5.1's atadenoise hangs on a clip that is much shorter than its window.
            tried = graphs[:1] if self.bench.trial else graphs
            theirs = max(footage.psnr(self.ffmpeg(graph), self.clean) for graph in tried)
            self.show("MotionDenoise", graphs[0].split("=")[0], ours, theirs, theirs + 1 - ours, "dB")

    def stabilize(self) -> None:
        truth = [footage.moved(frame, 0, 0, 0, MARGIN) for frame in self.clean]
        footage.write(self.given, footage.shaken(self.clean, 4, MARGIN))
        ours, moves = footage.shake(self.vpi("Stabilize"), truth), self.bench.folder / "moves.trf"
        self.ffmpeg(f"vidstabdetect=result={moves}")
        theirs = footage.shake(self.ffmpeg(f"vidstabtransform=input={moves}:optzoom=0:smoothing=15"), truth)
        self.show("Stabilize", "vid.stab", ours, theirs, ours - theirs, "pixels")

    def flow(self) -> None:
        files = [self.bench.folder / name for name in ("one.png", "two.png", "flow.npy")]
        errors = []
        for (luma, *_), pixels in zip(self.clean[::4], (2, 6, 12), strict=False):
            first, truth = footage.flowing(luma, pixels)
            (first,), (second,) = footage.noisy([[first], [luma]], 2)
            inputs.save(first, files[0])
            inputs.save(second, files[1])
            self.script("{a, b} > main > flow { flow = Flow(a, b); }", *files)
            flows = np.load(files[2]), footage.farneback(first, second)
            errors.append([footage.flow_error(flow, truth) for flow in flows])
        ours, theirs = np.mean(errors, axis=0)
        self.show("Flow", "Farnebäck", ours, theirs, ours - theirs, "pixels")

    def measures(self) -> None:
        footage.write(self.given, self.clean[:1])
        footage.write(self.made, footage.noisy(self.clean[:1], SIGMA))
        text = "{(yuv)a, (yuv)b} > main { print(Psnr(a, b), Ssim(a, b)); }"
        said = map(float, self.script(text, self.given, self.made).split())
        for ours, name, unit, within in zip(
            said, ("Psnr", "Ssim"), ("dB", "index"), (1e-3, 1e-4), strict=True
        ):
            # FFmpeg 5.1's SIMD form of ssim disagrees with its own C at some widths.
            command: list[str | Path] = ["ffmpeg", "-cpuflags", "0", "-i", self.given, "-i", self.made]
            log = run_program([*command, "-lavfi", name.lower(), "-f", "null", "-"], "ffmpeg").stderr
            theirs = float(re.findall(r"(?:average|All):([0-9.]+)", log)[0])
            self.show(name, name.lower(), ours, theirs, abs(ours - theirs) - within, unit)


PARTS = {
    "Deinterlace": (Trial.deinterlace, {"bwdif"}),
    "InverseTelecine": (Trial.telecine, set()),
    "MotionDenoise": (Trial.denoise, {"hqdn3d", "atadenoise"}),
    "Stabilize": (Trial.stabilize, {"vidstabdetect"}),
    "Flow": (Trial.flow, set()),
    "Psnr": (Trial.measures, {"psnr", "ssim"}),
}


def run(bench: Bench) -> None:
    clips = [name for name in CLIPS if (FOOTAGE / name).exists()]
    if not clips or not ffmpeg_filters():
        raise Unavailable("it needs ffmpeg, and Debian's opencv-doc or its clips in the folder $VPI_FOOTAGE")
    show_row("filter and clip".ljust(30), "peer", "measure in", "vpi", "its result")
    for name in clips:
        trial = Trial(bench, name)
        for part in bench.selected(list(PARTS)):
            measure, needs = PARTS[part]
            if needs <= ffmpeg_filters():
                measure(trial)
            else:
                show_note(f"This ffmpeg lacks {' or '.join(sorted(needs))}, so {part} is left out.")
