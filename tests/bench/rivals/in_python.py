"""Times vplang and its peers in one interpreter, and prints JSON: in_python PICTURE SECONDS.

Each side takes an interleaved uint8 array, makes a new one, and uses every core. All give the same bytes.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cv2
import numba
import numpy as np
from PIL import Image

import vplang

Filter = Callable[[Any], Any]
# The weights, row by row, and their divisor.
FILTERS = {
    "blur": ((1, 2, 1, 2, 4, 2, 1, 2, 1), 16),
    "sharpen": ((0, -1, 0, -1, 5, -1, 0, -1, 0), 1),
}
ROUNDS, NEW_FILTERS, SMALL_BATCH = 10, 5, 200

# Numba vectorises a row whose channels lie flat, with the borders apart; by pixel and channel it is slower.
NUMBA_TEXT = """
def run(image):
    height, width, channels = image.shape
    out = np.empty_like(image)
    flat, result, end = image.reshape(height, -1), out.reshape(height, -1), width * 3
    for y in numba.prange(height):
        rows = flat[max(y - 1, 0)], flat[y], flat[min(y + 1, height - 1)]
        row = result[y]
        for x in range(end - 6):
            row[x + 3] = min(max(({inner}) // {divisor}, 0), 255)
        for k in range(6):
            x = k if k < 3 else end - 6 + k
            at = x - 3 if x >= 3 else x, x, x + 3 if x + 3 < end else x
            row[x] = min(max(({edge}) // {divisor}, 0), 255)
    return out
"""
NUMBA_PLAIN_TEXT = """
def run(image):
    height, width, channels = image.shape
    out = np.empty_like(image)
    for y in numba.prange(height):
        rows = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for x in range(width):
            at = max(x - 1, 0), x, min(x + 1, width - 1)
            for c in range(3):
                out[y, x, c] = min(max(({pixel}) // {divisor}, 0), 255)
    return out
"""


def in_vplang(weights: tuple[int, ...], divisor: int) -> Filter:
    taps = " + ".join(f"{weight} * <{k % 3 - 1},{k // 3 - 1}>p" for k, weight in enumerate(weights) if weight)
    return vplang.compile(f"img > main > img {{ p@img {{ p = ({taps} + {divisor // 2}) / {divisor}; }} }}")


def in_numba(weights: tuple[int, ...], divisor: int, text: str = NUMBA_TEXT) -> Filter:
    def total(place: Callable[[int], str]) -> str:
        taps = [
            f"{weight} * np.int32(rows[{k // 3}][{place(k % 3)}])"
            for k, weight in enumerate(weights)
            if weight
        ]
        return f"np.int32({' + '.join(taps)} + {divisor // 2})"

    names: dict[str, Any] = {"np": np, "numba": numba}
    inner, edge, pixel = total(lambda k: f"x + {3 * k}"), total("at[{}]".format), total("at[{}], c".format)
    exec(text.format(inner=inner, edge=edge, pixel=pixel, divisor=divisor), names)
    compiled: Filter = numba.njit(parallel=True)(names["run"])
    return compiled


def in_opencv(weights: tuple[int, ...], divisor: int) -> Filter:
    """OpenCV rounds halves to even; the nudge takes them up, as the others do."""
    kernel = np.array(weights, np.float32).reshape(3, 3) / divisor
    return partial(cv2.filter2D, ddepth=-1, kernel=kernel, delta=1 / 256, borderType=cv2.BORDER_REPLICATE)


def same(*results: Any) -> None:
    if not all(np.array_equal(results[0], result) for result in results):
        sys.exit("the pictures differ")


def steady(filters: list[Filter], image: Any, seconds: float, batch: int = 1) -> list[float]:
    """Median milliseconds a call. The sides take turns, after an equal warm-up for optimised code."""
    taken: list[list[float]] = [[] for _ in filters]
    for turn in range(2 * ROUNDS):
        for run, kept in zip(filters, taken, strict=True):
            end = time.perf_counter() + seconds / ROUNDS
            while (start := time.perf_counter()) < end:
                for _ in range(batch):
                    run(image)
                if turn >= ROUNDS:
                    kept.append(1000 * (time.perf_counter() - start) / batch)
    same(*(run(image) for run in filters))
    return [median(each) for each in taken]


def first_results(image: Any) -> list[float]:
    """From the text to the picture, for filters that neither side has seen. Both have compiled others."""
    taken: list[list[float]] = [[], []]
    makers: list[Callable[[tuple[int, ...], int], Filter]] = [in_vplang, in_numba]
    for centre in range(5, 5 + NEW_FILTERS):
        results = []
        for make, kept in zip(makers, taken, strict=True):
            start = time.perf_counter()
            results.append(make((1, 2, 1, 2, centre, 2, 1, 2, 1), 12 + centre)(image))
            kept.append(1000 * (time.perf_counter() - start))
        same(*results)
    return [median(each) for each in taken]


def main(picture: str, seconds: float) -> None:
    image = np.array(Image.open(picture).convert("RGB"))
    rows: list[tuple[str, str, float, float]] = []
    for name, numbers in FILTERS.items():
        peers = {
            "OpenCV": in_opencv(*numbers),
            "Numba": in_numba(*numbers),
            "plain Numba": in_numba(*numbers, NUMBA_PLAIN_TEXT),
        }
        ours, *others = steady([in_vplang(*numbers), *peers.values()], image, seconds)
        rows += [(f"3x3 {name}", peer, ours, theirs) for peer, theirs in zip(peers, others, strict=True)]
    invert = vplang.compile("img > main > img { p@img { p = 255 - p; } }")
    for name, small in ("RGB", image[:64, :64].copy()), ("grey", image[:64, :64, 0].copy()):
        ours, theirs = steady([lambda a: invert(a), lambda a: 255 - a], small, seconds, SMALL_BATCH)
        rows.append((f"64x64 {name}", "NumPy", ours, theirs))
    ours, theirs = first_results(image)
    rows.append(("first result", "Numba, new code", ours, theirs))
    versions = f"OpenCV {cv2.__version__}, Numba {numba.__version__}, NumPy {np.__version__}."
    print(json.dumps({"rows": rows, "versions": versions}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
