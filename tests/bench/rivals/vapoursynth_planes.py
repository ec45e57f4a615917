"""Times akarin's Expr on the luma of a YUV4MPEG2 clip. Prints milliseconds a frame, and saves the first."""
# mypy: disable-error-code="import-not-found"

import sys
from pathlib import Path

import numpy as np
import vapoursynth as vs

from tests.bench import inputs
from tests.bench.harness import cores, median_ms
from tests.bench.rivals.in_vapoursynth import Clip, form_of

EXPRESSIONS = {
    # Expr's pow gives a wrong result for 0.
    "curve": f"x {1 / 255} * 0.00001 max 0.8 pow 255 *",
    "blur": "x[-1,-1] x[1,-1] + x[-1,1] + x[1,1] + "
    "x[0,-1] x[-1,0] + x[1,0] + x[0,1] + 2 * + x 4 * + 0.0625 *",
}


def in_memory(path: Path) -> Clip:
    frames = inputs.planes(path)
    height, width = frames[0][0].shape
    blank = vs.core.std.BlankClip(None, width, height, vs.YUV420P8, length=len(frames))
    made = [blank.get_frame(0).copy() for _ in frames]
    for frame, planes in zip(made, frames, strict=True):
        for index, plane in enumerate(planes):
            np.asarray(frame[index])[...] = plane
    clip = blank.std.ModifyFrame(blank, lambda n, f: made[n])
    clip.std.SetVideoCache(mode=1, fixedsize=1, maxsize=len(frames))
    return clip


def main(name: str, path: str, result: str, seconds: str) -> None:
    vs.core.num_threads = cores()
    source, taken = in_memory(Path(path)), []
    for integers in (0, 1):
        clip = vs.core.akarin.Expr(source, [EXPRESSIONS[name], "", ""], opt=integers)
        clip.std.SetVideoCache(mode=0)
        form = form_of(clip)
        form.run()
        taken.append(median_ms(form.run, float(seconds)) / len(clip))
    np.save(result, np.asarray(clip.get_frame(0)[0]))
    print(min(taken))


if __name__ == "__main__":
    main(*sys.argv[1:])
