"""Times core.vp.Run and akarin's Expr by turns. Prints milliseconds a frame for each."""
# mypy: disable-error-code="import-not-found"

import os
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import vapoursynth as vs

from tests.bench.harness import cores, median_ms
from tests.bench.rivals.in_vapoursynth import Clip, form_of
from tests.bench.rivals.vapoursynth_planes import EXPRESSIONS, in_memory

ROUNDS = 5
COMPILER_SECONDS = 3
ALL_CHILDREN = 0x40000000  # __WALL


def expressions(name: str, bits: int) -> list[str]:
    level = 1 << (bits - 8)
    if name == "limit":
        return [f"x y {8 * level} - y {8 * level} + clamp"]
    if name == "levels":
        return [f"x {16 * level} - 255 * 219 /", "", ""]
    if name == "mix":
        return ["x 0.3 * y 0.7 * +", "", ""]
    if name == "edges":
        dx = "x[1,-1] x[1,1] + x[-1,-1] - x[-1,1] - x[1,0] x[-1,0] - 2 * +"
        dy = "x[-1,1] x[1,1] + x[-1,-1] - x[1,-1] - x[0,1] x[0,-1] - 2 * +"
        return [f"{dx} dup * {dy} dup * + sqrt", "", ""]
    curve = f"x {1 / (255 * level)} * 0.00001 max 0.8 pow {255 * level} *"
    return [curve if name == "curve" else EXPRESSIONS[name], "", ""]


def kept(clip: Clip) -> Clip:
    clip.std.SetVideoCache(mode=1, fixedsize=1, maxsize=len(clip))
    return clip


def check(mine: Clip, theirs: Clip, bits: int) -> None:
    """The scripts round as suits 8 bits."""
    for own, other in zip(mine.get_frame(1), theirs.get_frame(1), strict=True):
        if np.abs(np.asarray(own).astype(int) - np.asarray(other)).max() > 1 << (bits - 8):
            sys.exit("Expr gives other samples than vp.Run")


def is_compiling() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT | ALL_CHILDREN)
    except ChildProcessError:
        return False
    return True


def main(plugin: str, script: str, path: str, depth: str, seconds: str) -> None:
    name, bits, each = Path(script).stem, int(depth), float(seconds) / ROUNDS
    vs.core.num_threads = cores()
    vs.core.std.LoadPlugin(plugin)
    source = in_memory(Path(path))
    if bits > 8:
        source = kept(source.resize.Point(format=source.format.replace(bits_per_sample=bits)))
    clips = [kept(source[::-1]), source] if name in ("limit", "mix") else [source]
    sides = [vs.core.vp.Run(clips, script)]
    sides += [vs.core.akarin.Expr(clips, expressions(name, bits), opt=integers) for integers in (0, 1)]
    for side in sides:
        side.std.SetVideoCache(mode=0)
    check(sides[0], sides[1], bits)
    runs = [form_of(side).run for side in sides]
    # Until the system compiler's code has taken over from libtcc's.
    end = time.perf_counter() + COMPILER_SECONDS * (each > 0)
    while time.perf_counter() < end or is_compiling():
        runs[0]()
    taken = [[median_ms(run, each) / len(source) for run in runs] for _ in range(ROUNDS if each else 1)]
    mine, *theirs = map(median, zip(*taken, strict=True))
    print(mine, min(theirs))


if __name__ == "__main__":
    main(*sys.argv[1:])
