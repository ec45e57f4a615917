"""FFmpeg's geq filter on raw planes. The command's start counts too, but is small beside the filter."""

import subprocess
from collections.abc import Iterator

import numpy as np

from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, interleaved, planar

FRAMES = 4
AROUND = "+".join(f"p(X+{dx},Y+{dy})" for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy)
LIGHT = "0.2126*pow(r(X,Y)/255,2.2)+0.7152*pow(g(X,Y)/255,2.2)+0.0722*pow(b(X,Y)/255,2.2)"


def version() -> str:
    banner = subprocess.run(["ffmpeg", "-version"], capture_output=True, text=True, check=True).stdout
    return f"FFmpeg {banner.split()[2].split('-')[0]}"


def binomial(tap: str) -> str:
    total = "+".join(f"{weight}*{tap.format(by)}" for by, weight in enumerate((1, 4, 6, 4, 1), -2))
    return "geq=i=n" + "".join(f":{channel}='({total}+8)/16'" for channel in "rgb")


FILTERS = {
    "gray": "geq=i=n:r='(r(X,Y)+g(X,Y)+b(X,Y))/3':g=0:b=0,extractplanes=r",
    "edge": f"extractplanes=g,geq=i=n:lum='255*lte({AROUND}-8*p(X,Y),40)'",
    "blur": f"{binomial('p(X+{},Y)')},{binomial('p(X,Y+{})')}",
    "gamma": f"geq=i=n:r='255*pow({LIGHT},1/2.2)+0.5':g=0:b=0,extractplanes=r",
}


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    height, width = pictures[0].shape[:2]
    given, written = planar(pictures[0][..., [1, 2, 0]]).tobytes() * FRAMES, b""

    def run() -> None:
        nonlocal written
        reading = ["-f", "rawvideo", "-pix_fmt", "gbrp", "-s", f"{width}x{height}", "-i", "-"]
        command = ["ffmpeg", "-v", "error", *reading, "-vf", FILTERS[workload], "-f", "rawvideo", "-"]
        written = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout

    def result() -> Pixels:
        planes = np.frombuffer(written, np.uint8).reshape(FRAMES, -1, height, width)[-1]
        return interleaved(planes[[2, 0, 1]] if len(planes) == 3 else planes[0])

    yield Form("geq", run, result, frames=FRAMES)
