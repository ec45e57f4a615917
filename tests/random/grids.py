"""The images and arrays that a chain of blocks passes along, and random ways to index and walk them."""

from dataclasses import dataclass
from math import prod
from random import Random

AXES = "xyzw"


@dataclass(frozen=True)
class Grid:
    name: str
    sizes: tuple[int, ...]
    image: bool = False

    @property
    def cells(self) -> int:
        return prod(self.sizes)

    def size(self, axis: int) -> str:
        if axis >= len(self.sizes):
            return "1"
        return f"{self.name}.{['width', 'height'][axis]}" if self.image else f"{self.name}.size({axis})"

    def at(self, indexes: list[str], channel: str = "") -> str:
        """Spare indexes are left out, and missing ones are 0."""
        return f"{self.name}[{', '.join([*indexes, *'000'][: len(self.sizes)])}]{channel * self.image}"


@dataclass(frozen=True)
class Walk:
    """A block that stores to every cell of `target`, and how its body names things."""

    head: str
    target: Grid
    source: Grid
    place: list[str]  # the iteration's own indexes
    cell: str  # the target's cell
    unit: str = ""  # the source's cell, if the block walks the source too
    channel: str = ""  # of a source that is an image; none for a whole colour

    def near(self, dx: int | str = 0, dy: int | str = 0) -> str:
        if len(self.source.sizes) == 1:
            dx, dy = dx or dy, 0
        if not self.unit:
            return self.source.at(moved(self.place, dx, dy), self.channel)
        offset = "" if (dx, dy) == (0, 0) else f"<{dx},{dy}>"
        return f"{offset}{self.unit}{self.channel * self.source.image}"

    def read(self, indexes: list[str]) -> str:
        return self.source.at(indexes, self.channel)


def plus(index: str, offset: int | str) -> str:
    if isinstance(offset, int):
        return f"{index} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else index
    return f"{index} + {offset}"


def moved(place: list[str], *offsets: int | str) -> list[str]:
    return [plus(index, offset) for index, offset in zip(place, [*offsets, 0, 0, 0, 0], strict=False)]


def mapping(rng: Random, size: int) -> tuple[str, int]:
    """An index into an axis of this size, and about how many values of {i} cover the axis.

    {n} stands for the size, and {j} for another axis's index. Division rounds toward zero, so the forms
    whose dividend can be negative are not those of a floor.
    """
    by, offset = rng.choice([2, 2, 2, 3, 4, 8]), rng.choice([0, 0, 1, 1, -1, -2, 3, -9])
    shifted = f"({plus('{i}', offset)})"
    return rng.choice(
        [
            *[(plus(f"{by} * {{i}}", offset), (size + by - 1) // by)] * 5,
            *[(f"{shifted} / {by}", size * by)] * 4,
            *[(plus("{n} - 1 - {i}", offset), size)] * 2,
            *[(f"{shifted} % {rng.choice([2, 3, 8, 8, 16, 100])}", size)] * 2,
            (f"({shifted} >> {by // 2})", size * 2),
            (f"({shifted} & {rng.choice(['7', '~1', '~7', '63'])})", size),
            (f"{{i}} / {by} * {by}", size),
            (f"({{i}} ^ {by - 1})", size),
            (f"({{n}} - {{i}}) / {by}", size * by),
            (f"{{n}} - {by} * {{i}}", size // by + 2),
            (f"{shifted} * 3 / 2", size * 2 // 3 + 1),
            (f"{shifted} * 2 / 3", size * 3 // 2),
            (f"{shifted} / -2 + {{n}}", size * 2),
            (f"{shifted} % {{n}}", size + 9),
            (rng.choice(["{i} + k", "{i} * k", "{i} / k", "{i} % k", "{i} - 9 * k"]), size),
            (rng.choice(["{i} + {j}", "{i} - {j} / 2", "2 * {i} + {j} % 2", "{i} + ({j} & 1)"]), size),
            (rng.choice(["min({i} + 2, {n} - 1)", "max({i} - 3, 0)", "clamp({i} - 2, 1, {n} - 2)"]), size),
            (rng.choice(["abs({i} - 5)", "{i} * {i} / 16", "{i} * 0.75", "{i} < 9 ? {i} : {i} - 9"]), size),
            (rng.choice(["0", "{n} - 1", "{n}", "k", "{i} + 4294967296", "{i} * 1073741824"]), size),
        ]
    )
