"""Clips with a known truth: clean frames, the damage done to them, and measures of what is left."""

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]
Frame = list[Plane]  # Y, U and V in 4:2:0


def write(path: Path, frames: list[Frame], rate: str = "24:1", order: str = "p") -> Path:
    height, width = frames[0][0].shape
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F{rate} I{order} A1:1 C420jpeg\n".encode())
        for frame in frames:
            file.write(b"FRAME\n" + b"".join(plane.tobytes() for plane in frame))
    return path


def read(path: Path) -> list[Frame]:
    header, _, data = path.read_bytes().partition(b"\n")
    width, height = map(int, re.findall(rb" [WH](\d+)", header))
    rows = np.frombuffer(data, np.uint8).reshape(-1, len(b"FRAME\n") + width * height * 3 // 2)[:, 6:]
    size = width * height
    return [[row[:size].reshape(height, width), *row[size:].reshape(2, height // 2, -1)] for row in rows]


def woven(top: Frame, bottom: Frame) -> Frame:
    planes = [plane.copy() for plane in top]
    for plane, other in zip(planes, bottom, strict=True):
        plane[1::2] = other[1::2]
    return planes


def interlaced(frames: list[Frame], order: str = "t") -> list[Frame]:
    pairs = zip(frames[::2], frames[1::2], strict=True)
    return [woven(a, b) if order == "t" else woven(b, a) for a, b in pairs]


def telecined(frames: list[Frame], phase: int = 0, order: str = "t") -> list[Frame]:
    """Frames are shown for two fields and three in turn, from that place in the cycle of four."""
    fields = [frame for k, frame in enumerate(frames) for _ in range(2 + (k + phase) % 2)]
    return interlaced(fields[: len(fields) // 2 * 2], order)


def noisy(frames: list[Frame], sigma: float) -> list[Frame]:
    random = np.random.default_rng(1)
    return [
        [(plane + random.normal(0.5, sigma, plane.shape)).clip(0, 255).astype(np.uint8) for plane in frame]
        for frame in frames
    ]


def moved(frame: Frame, dx: float, dy: float, degrees: float, margin: int = 0) -> Frame:
    """Turned about the centre and shifted, less an even margin all round."""
    planes = []
    for plane, step in zip(frame, (1, 2, 2), strict=True):
        height, width = plane.shape
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
        matrix[:, 2] += (dx - margin) / step, (dy - margin) / step
        size = width - 2 * margin // step, height - 2 * margin // step
        planes.append(cv2.warpAffine(plane, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT))
    return planes


def shaken(frames: list[Frame], pixels: float, margin: int) -> list[Frame]:
    random = np.random.default_rng(2)
    jolts = random.normal(0, (pixels, pixels, 0.4), (len(frames), 3))
    return [moved(frame, dx, dy, turn, margin) for frame, (dx, dy, turn) in zip(frames, jolts, strict=True)]


def shake(frames: list[Frame], truth: list[Frame]) -> float:
    """How far the picture jumps between frames against the truth, in pixels, by OpenCV's tracker."""
    height, width = frames[0][0].shape
    probes = np.array([[x * width, y * height, 1] for x in (0.25, 0.75) for y in (0.25, 0.75)])
    places = []
    for (luma, *_), (clean, *_) in zip(frames, truth, strict=True):
        points = cv2.goodFeaturesToTrack(clean, 300, 0.005, 5)
        found = cv2.calcOpticalFlowPyrLK(clean, luma, points, points.copy())[0]
        places.append(probes @ cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=0.5)[0].T)
    return float(np.sqrt((np.diff(places, axis=0) ** 2).sum(axis=2).mean()))


def psnr(frames: list[Frame], truth: list[Frame]) -> float:
    pairs = [pair for a, b in zip(frames, truth, strict=True) for pair in zip(a, b, strict=True)]
    error = sum(cv2.norm(a, b, cv2.NORM_L2SQR) for a, b in pairs) / sum(a.size for a, _ in pairs)
    return float(10 * np.log10(255**2 / error)) if error else np.inf


def flowing(luma: Plane, pixels: float) -> tuple[Plane, Plane]:
    """A picture, and the flow that takes it to `luma`: a swell, with a disc that goes its own way."""
    height, width = luma.shape
    y, x = np.mgrid[:height, :width].astype(np.float32)
    flow = pixels * np.dstack([0.5 + 0.5 * np.sin(5 * y / height), 0.6 * np.cos(4 * x / width)])
    flow[np.hypot(x - width / 2, y - height / 2) < height / 5] = -0.3 * pixels, 0.5 * pixels
    flow = flow.astype(np.float32)
    return cv2.remap(
        luma, x + flow[..., 0], y + flow[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
    ), flow


def farneback(first: Plane, second: Plane) -> Plane:
    """With the settings of OpenCV's tutorial."""
    return np.asarray(cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 3, 15, 3, 5, 1.2, 0))


def flow_error(flow: Plane, truth: Plane) -> float:
    return float(np.linalg.norm(flow - truth, axis=2).mean())
