"""OpenCV's own operations, into arrays that are allocated once."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from tests.bench.harness import cores
from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, aligned, interleaved, planar

Ways = list[Callable[[], object]]


def version() -> str:
    return f"OpenCV {cv2.__version__}"


def gray(pixels: Pixels, out: Pixels) -> Ways:
    # OpenCV rounds to the nearest, so a third is taken off to round down.
    planes, total = planar(pixels), np.zeros(out.shape, np.uint16)
    weights = np.array([[1, 1, 1, -1]], np.float32) / 3

    def by_planes() -> None:
        cv2.add(planes[0], planes[1], total, dtype=cv2.CV_16U)
        cv2.add(total, planes[2], total, dtype=cv2.CV_16U)
        cv2.convertScaleAbs(total, out, 1 / 3, -1 / 3)

    return [by_planes, partial(cv2.transform, pixels, weights, out)]


def edge(pixels: Pixels, out: Pixels) -> Ways:
    green, weights = planar(pixels)[1], np.array([[1, 1, 1], [1, -8, 1], [1, 1, 1]], np.float32)

    def run() -> None:
        cv2.filter2D(green, -1, weights, out, borderType=cv2.BORDER_REPLICATE)
        cv2.threshold(out, 40, 255, cv2.THRESH_BINARY_INV, out)

    return [run]


def blur(pixels: Pixels, out: Pixels) -> Ways:
    planes, across = planar(pixels), aligned(out[0])

    # Two calls, because the workload rounds between its passes.
    def run() -> None:
        for plane, target in zip(planes, out, strict=True):
            cv2.GaussianBlur(plane, (5, 1), 0, across, borderType=cv2.BORDER_REPLICATE)
            cv2.GaussianBlur(across, (1, 5), 0, target, borderType=cv2.BORDER_REPLICATE)

    return [run]


def gamma(pixels: Pixels, out: Pixels) -> Ways:
    planes, (light, part) = planar(pixels), np.zeros((2, *out.shape), np.float32)
    tables = np.outer((0.2126, 0.7152, 0.0722), (np.arange(256) / 255) ** 2.2).astype(np.float32)

    def run() -> None:
        cv2.LUT(planes[0], tables[0], light)
        for plane, table in zip(planes[1:], tables[1:], strict=True):
            cv2.add(light, cv2.LUT(plane, table, part), light)
        cv2.convertScaleAbs(cv2.pow(light, 1 / 2.2, part), out, 255)

    return [run]


def equalize(pixels: Pixels, out: Pixels) -> Ways:
    green = planar(pixels)[1]

    # equalizeHist maps the darkest level to 0, which is another result.
    def run() -> None:
        below = cv2.calcHist([green], [0], None, [256], [0, 256]).astype(np.int64).cumsum()
        cv2.LUT(green, (255 * below // green.size).astype(np.uint8), out)

    return [run]


PROGRAMS = {"gray": gray, "edge": edge, "blur": blur, "gamma": gamma, "equalize": equalize}


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    cv2.setNumThreads(cores())
    planes = planar(np.zeros_like(pictures[0]))
    out = planes if workload == "blur" else planes[0]
    for way in PROGRAMS[workload](pictures[0], out):
        yield Form("OpenCV", way, lambda: interleaved(out))
