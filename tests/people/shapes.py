"""Generated figures, clutter and scenes for the person detector to learn from and to search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Grey = NDArray[np.uint8]
Box = tuple[int, int, int, int]

WIDTH, HEIGHT, BODY, WAIST = 18, 36, 32, 19
FINE = 3  # samples are drawn this many times too large, and shrunk


def clutter(random: np.random.Generator, width: int, height: int, count: int, side: int) -> Image.Image:
    """Light patches and darker strokes on a light ground."""
    picture = Image.new("L", (width, height), int(random.integers(140, 220)))
    pen = ImageDraw.Draw(picture)
    for index in range(count):
        x, y = (int(at) for at in random.integers((width, height)) - side // 4)
        across, down = (int(length) for length in random.integers(2, side, 2))
        if index % 3 == 2:
            slant = across - side // 2
            pen.line((x, y, x + slant, y + down), fill=int(random.integers(20, 160)), width=side // 12)
        else:
            shape = pen.ellipse if index % 3 else pen.rectangle
            shape((x, y, x + across, y + down), fill=int(random.integers(110, 240)))
    return picture


def draw_figure(random: np.random.Generator, picture: Image.Image, x: float, y: float, height: float) -> None:
    """A dark walking figure with its middle at x, y."""
    pen, shade, top = ImageDraw.Draw(picture), int(random.integers(0, 70)), y - height / 2
    pen.ellipse((x - 0.07 * height, top, x + 0.07 * height, top + 0.17 * height), fill=shade)
    pen.rectangle(
        (x - 0.15 * height, top + 0.17 * height, x + 0.15 * height, top + 0.55 * height), fill=shade
    )
    for side in (-1, 1):
        foot = x + side * random.uniform(0.08, 0.17) * height
        pen.line((x + side * 0.07 * height, y, foot, top + height), fill=shade, width=round(0.1 * height))


def grainy(random: np.random.Generator, picture: Image.Image) -> Grey:
    noisy = np.asarray(picture) + random.normal(0, 2, (picture.height, picture.width))
    return np.asarray(noisy.clip(0, 255), dtype=np.uint8)


def samples(seed: int, count: int, people: bool) -> Grey:
    random, made = np.random.default_rng(seed), []
    for _ in range(count):
        picture = clutter(random, FINE * WIDTH, FINE * HEIGHT, 3 if people else 9, 20 * FINE)
        if people:
            x, y = FINE * (np.array([WIDTH / 2, WAIST]) + random.uniform(-1.5, 1.5, 2))
            draw_figure(random, picture, x, y, FINE * BODY * random.uniform(0.95, 1.05))
        made.append(grainy(random, picture.reduce(FINE)))
    return np.stack(made)


def save_sheet(tiles: Grey, path: Path, across: int = 20) -> Path:
    """Black tiles fill the last row."""
    whole = np.pad(tiles, ((0, -len(tiles) % across), (0, 0), (0, 0)))
    rows = whole.reshape(-1, across, HEIGHT, WIDTH).transpose(0, 2, 1, 3)
    Image.fromarray(rows.reshape(-1, across * WIDTH)).save(path)
    return path


def scene(seed: int, width: int, height: int, people: Sequence[Box] = ()) -> Grey:
    """Clutter, with a figure standing in each box of x, y, width and height."""
    random = np.random.default_rng(seed)
    picture = clutter(random, width, height, width * height // 1200, 48)
    for x, y, across, down in people:
        draw_figure(random, picture, x + across / 2, y + down / 2, down)
    return grainy(random, picture)
