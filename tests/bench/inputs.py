"""Pictures for the benchmarks, the same on every run."""

import math
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Pixels = NDArray[np.uint8]


@cache
def scene(width: int, height: int) -> Pixels:
    """Soft colour, hard-edged shapes, dark lines and grain, so that no branch is always taken."""
    random = np.random.default_rng(1)
    coarse = random.integers(60, 256, (9, 16, 3), dtype=np.uint8)
    picture = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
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


def template(pixels: Pixels, side: int) -> Pixels:
    """A part of the picture with grain of its own, so that no window matches exactly."""
    top, left = (2 * length // 5 for length in pixels.shape[:2])
    part = pixels[top : top + side, left : left + side]
    return np.asarray((part + np.random.default_rng(2).normal(0, 4, part.shape)).clip(0, 255), dtype=np.uint8)


def stills(workload: str, size: tuple[int, int], folder: Path) -> list[Path]:
    """A workload's input files. The template of `match` is 120 pixels square in XGA."""
    pictures = [scene(*size)]
    if workload == "match":
        pictures.append(template(pictures[0], 15 * size[0] // 1024 * 8))
    paths = [folder / f"still-{size[0]}x{size[1]}-{index}.png" for index in range(len(pictures))]
    return [path if path.exists() else save(made, path) for made, path in zip(pictures, paths, strict=True)]


def clip(size: tuple[int, int], frames: int, folder: Path) -> Path:
    """YUV4MPEG2 in 4:2:0 of a camera that circles over the scene."""
    (width, height), reach = size, 32
    path = folder / f"clip-{width}x{height}-{frames}.y4m"
    if path.exists():
        return path
    full = Image.fromarray(scene(width + 4 * reach, height + 4 * reach)).convert("YCbCr")
    luma = (16.5 + np.asarray(full)[..., 0] * (219 / 255)).astype(np.uint8)
    chroma = (128.5 + (np.asarray(full.reduce(2))[..., 1:] - 128.0) * (224 / 255)).astype(np.uint8)
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C420jpeg\n".encode())
        for frame in range(frames):
            x, y = (round(reach * (1 + float(wave(frame / 20)))) for wave in (np.cos, np.sin))
            file.write(b"FRAME\n" + luma[2 * y : 2 * y + height, 2 * x : 2 * x + width].tobytes())
            for plane in range(2):
                file.write(chroma[y : y + height // 2, x : x + width // 2, plane].tobytes())
    return path


def named(name: str, size: tuple[int, int], folder: Path) -> Path:
    """An input of the pipelines. At 1080p, left and right are a 640x480 stereo pair and square is 512x512."""
    path = folder / name
    if path.exists():
        return path
    # Black would divide by zero in the pipelines that scale a colour by its luma.
    (width, height), rgb = size, np.maximum(scene(*size), 1)
    pair, side, shift = rgb[height * 5 // 18 :][: height * 4 // 9, width * 5 // 16 :], height * 64 // 135, 7
    parts = {
        "rgb8.ppm": rgb,
        "left.ppm": pair[:, : width // 3],
        "right.ppm": pair[:, shift : shift + width // 3],
        "square.ppm": rgb[:side, :side],
        "part.ppm": pair[40:72, 40:72],
    }
    deep = rgb.astype(np.uint16) * 257
    y, x = np.mgrid[:height, :width]
    holes = np.dstack([deep, ((x // 40 + y // 40) % 3 != 0) * 65535])
    pam = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH 4\nMAXVAL 65535\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    # Pillow writes no 16-bit colour.
    deep_parts = {
        "rgb16.ppm": (f"P6\n{width} {height}\n65535\n", deep),
        "grey16.pgm": (f"P5\n{width} {height}\n65535\n", deep[..., 1]),
        "rgba16.pam": (pam, holes),
    }
    if name == "grey16.npy":
        np.save(path, deep[..., 1])
    elif name in deep_parts:
        header, samples = deep_parts[name]
        path.write_bytes(header.encode() + samples.astype(">u2").tobytes())
    else:
        Image.fromarray(parts[name]).save(path)
    return path


def samples(path: Path) -> NDArray[Any]:
    """An array, or a 16-bit Netpbm picture by row, column and channel, on vpi's scale of 0 to 255."""
    if path.suffix == ".npy":
        return np.asarray(np.load(path))
    data = path.read_bytes()
    width, height = map(int, re.findall(rb"\s(\d+)", data[:64])[:2])
    shape = height, width, {b"P5": 1, b"P6": 3, b"P7": 4}[data[:2]]
    cells = np.frombuffer(data[-2 * math.prod(shape) :], ">u2").reshape(shape)
    return np.asarray(cells / 257, dtype=np.float32)


def planes(path: Path) -> list[list[Pixels]]:
    """Y, U and V of each frame of 8-bit YUV4MPEG2 in 4:2:0, with even sizes."""
    header, _, data = path.read_bytes().partition(b"\n")
    width, height = map(int, re.findall(rb" [WH](\d+)", header))
    frames = np.frombuffer(data, np.uint8).reshape(-1, len(b"FRAME\n") + width * height * 3 // 2)[:, 6:]
    return [
        [frame[: width * height].reshape(height, width), *frame[width * height :].reshape(2, height // 2, -1)]
        for frame in frames
    ]
