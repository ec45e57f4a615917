"""Pictures for the benchmarks, the same on every run."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Pixels = NDArray[np.uint8]


@cache
def scene(width: int, height: int) -> Pixels:
    """Soft colour, hard-edged shapes, dark lines and grain, so that no branch is always taken."""
    random = np.random.default_rng(1)
    coarse = random.integers(60, 256, (9, 16, 3), dtype=np.uint8)
    picture = Image.fromarray(coarse).resize((width, height), Image.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for index in range(120):
        x, y = (int(at) for at in random.integers((width, height)))
        across, down = (int(side) for side in random.integers((width // 8, height // 8)))
        shape = pen.ellipse if index % 2 else pen.rectangle
        shape((x, y, x + across, y + down), fill=tuple(int(level) for level in random.integers(256, size=3)))
    for _ in range(8):
        left, right = (int(y) for y in random.integers(height, size=2))
        pen.line((0, left, width, right), fill=(20, 20, 20), width=3)
    grainy = np.asarray(picture) + random.normal(0, 4, (height, width, 3))
    return np.asarray(grainy.clip(0, 255), dtype=np.uint8)


def save(pixels: Pixels, path: Path) -> Path:
    Image.fromarray(pixels).save(path, compress_level=1)
    return path


def load(path: Path) -> Pixels:
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGB"), dtype=np.uint8)
