"""Pictures for the tests of the Python package."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

RANDOM = np.random.default_rng(1)
WHITE = {"uint8": 255, "uint16": 65535, "float32": 1.0}


def picture(*shape: int, dtype: str = "uint8") -> NDArray[Any]:
    return (RANDOM.random(shape) * WHITE[dtype]).astype(dtype)


def dots(levels: Iterable[int], shape: tuple[int, ...] = (2, 5)) -> Iterator[NDArray[np.uint8]]:
    """A flat picture for each level, made only when it is asked for."""
    return (np.full(shape, level, np.uint8) for level in levels)
