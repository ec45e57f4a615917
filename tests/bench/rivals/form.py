"""What a peer offers: a module with `forms(workload, pictures) -> Iterator[Form]` and `version() -> str`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.bench.inputs import Pixels

SAME, ROTATED = "", ", rotated"
# Enough 4K frames to pass through a GPU's L2 cache several times over.
ROTATION = 12
# The planes that a workload must read and write. A copy of half as many moves the same number of bytes.
PLANES_MOVED = {"gray": 4, "edge": 2, "blur": 6, "gamma": 4, "equalize": 3, "swirl": 6, "mosaic": 6}


@dataclass(frozen=True)
class Form:
    """One way to compute a workload. Of the forms in one column, the fastest counts."""

    column: str
    run: Callable[[], object]
    # The last run's picture, as rows of RGB pixels or of grey levels; for `match`, its x, y and cost.
    result: Callable[[], NDArray[Any]] | None
    frames: int = 1  # computed by each run


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy that starts on a cache line, as vpi's buffers do."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def planar(pixels: Pixels) -> Pixels:
    return aligned(np.moveaxis(pixels, 2, 0))


def copied_bytes(workload: str, pixels: Pixels) -> int:
    return PLANES_MOVED[workload] * pixels[..., 0].size // 2


def interleaved(planes: NDArray[Any]) -> NDArray[Any]:
    return np.moveaxis(planes, 0, 2) if planes.ndim == 3 else planes


def rotations(workload: str) -> dict[str, int]:
    """Sets of buffers by the suffix of their column. `match` is bound by arithmetic, so it needs one."""
    return {SAME: 1} if workload == "match" else {SAME: 1, ROTATED: ROTATION}
