"""The detector's features and classifier in NumPy, in double precision, from docs/people.md."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def blocks(grey: Floats) -> Floats:
    """Normalised values by [y, x, direction, row, column], for a picture with a margin of one pixel."""
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    rows, columns = across.shape[0] // 3, across.shape[1] // 3
    y, x = np.mgrid[: 3 * rows, : 3 * columns]
    strength = np.hypot(across, down)[y, x]
    lower, share = np.divmod(np.degrees(np.arctan2(down, across))[y, x] % 180 / 20, 1)
    cells = np.zeros((rows, columns, 9))
    np.add.at(cells, (y // 3, x // 3, lower.astype(int) % 9), strength * (1 - share))
    np.add.at(cells, (y // 3, x // 3, (lower.astype(int) + 1) % 9), strength * share)
    grouped = sliding_window_view(sliding_window_view(cells, 2, axis=0), 2, axis=1)
    return np.asarray(np.sqrt(grouped / (grouped.sum(axis=(2, 3, 4), keepdims=True) + 600)))


def levels(values: Floats) -> Integers:
    return np.asarray(np.minimum(20 * values, 7), dtype=np.int64)


def windows(grey: Floats) -> Integers:
    """The 1,980 feature levels of each window, by [y, x, feature]."""
    views = sliding_window_view(sliding_window_view(levels(blocks(grey)), 11, axis=0), 5, axis=1)
    return np.asarray(views.transpose(0, 1, 5, 6, 2, 3, 4).reshape(*views.shape[:2], 1980))


def running_sums(model: Floats, features: Integers) -> Floats:
    """The sum after each classifier, along the last axis."""
    own = features[..., model[:, 64].astype(int)]
    previous = np.concatenate([np.zeros_like(own[..., :1]), own[..., :-1]], axis=-1)
    return np.asarray(model[np.arange(len(model)), 8 * previous + own].cumsum(axis=-1))
