"""VapourSynth with akarin's Expr. Its threads take whole frames, so a run is a short clip."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Iterator
from typing import Any

import numpy as np
import vapoursynth as vs

from tests.bench.harness import cores
from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, interleaved, planar

Clip = Any
FRAMES_A_CORE = 16
AROUND = "x[-1,-1] x[0,-1] + x[1,-1] + x[-1,0] + x[1,0] + x[-1,1] + x[0,1] + x[1,1] +"


def version() -> str:
    return f"VapourSynth {vs.__version__} with akarin {vs.core.akarin.Version()['version'].split('-')[0]}"


def source(planes: Pixels) -> Clip:
    """One frame, made once and repeated."""
    count, height, width = planes.shape
    blank = vs.core.std.BlankClip(None, width, height, vs.RGB24 if count == 3 else vs.GRAY8, length=1)
    frame = blank.get_frame(0).copy()
    for index, plane in enumerate(planes):
        np.asarray(frame[index])[...] = plane
    still = blank.std.ModifyFrame(blank, lambda n, f: frame)
    still.std.SetVideoCache(mode=1)
    return still * (FRAMES_A_CORE * cores())


def program(workload: str, planes: Pixels, integers: int) -> Clip:
    def expr(clips: Clip, text: str) -> Clip:
        clip = vs.core.akarin.Expr(clips, text, opt=integers)
        clip.std.SetVideoCache(mode=0)
        return clip

    if workload == "blur":
        clip = source(planes)
        for tap in ("x[{},0]", "x[0,{}]"):
            a, b, d, e = (tap.format(by) for by in (-2, -1, 1, 2))
            clip = expr(clip, f"{a} {e} + {b} {d} + 4 * + x 6 * + 8 + 0.0625 * floor")
        return clip
    channels = [source(plane[None]) for plane in planes]
    if workload == "edge":
        return expr(channels[1], f"{AROUND} x 8 * - 40 > 0 255 ?")
    if workload == "gray":
        return expr(channels, "x y + z + 1 - 0.33333333 *")
    # Expr's pow gives a wrong result for 0.
    terms = zip("xyz", (0.2126, 0.7152, 0.0722), strict=True)
    light = " ".join(f"{name} {1 / 255} * 0.00001 max 2.2 pow {weight} *" for name, weight in terms)
    return expr(channels, f"{light} + + {1 / 2.2} pow 255 *")


def form_of(clip: Clip) -> Form:
    def run() -> None:
        for _ in clip.frames(close=True):
            pass

    def result() -> Pixels:
        planes = np.array([np.asarray(plane) for plane in clip.get_frame(len(clip) - 1)])
        return interleaved(planes if len(planes) == 3 else planes[0])

    return Form("VapourSynth", run, result, frames=len(clip))


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    vs.core.num_threads = cores()
    for integers in (0, 1):
        yield form_of(program(workload, planar(pictures[0]), integers))
