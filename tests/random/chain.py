"""A chain of blocks under construction: its grids, and the pieces that every kind of link shares."""

from math import prod
from random import Random

from tests.random.expressions import Expressions, Scope
from tests.random.grids import AXES, Grid, Walk
from tests.random.programs import BORDERS
from tests.random.statements import Shared, group

# Limits on the evaluator's work, for each link.
MOST_CELLS, MOST_READS = 30_000, 100_000


class Chain:
    """A link may read `k`, an integer from 0 to 7, and `gain`, a float, which may not be constants.

    Most links keep values about as large as a byte, so that a long chain neither saturates nor dies out.
    """

    def __init__(self, rng: Random, inputs: list[Grid], frames: int) -> None:
        self.rng = rng
        self.frames = frames
        self.shared = Shared()
        self.grids = list(inputs)  # the last is the result so far
        self.outputs: list[Grid] = []  # besides the last
        self.lines: list[str] = []

    @property
    def last(self) -> Grid:
        return self.grids[-1]

    def pick(self, *options: object) -> str:
        return str(self.rng.choice(options))

    def chance(self, chance: float) -> bool:
        return self.rng.random() < chance

    def names(self, *prefixes: str) -> list[str]:
        return [self.shared.name(prefix) for prefix in prefixes]

    def channel(self) -> str:
        return "." + self.pick(*"RGB" * 8, *"AVVYY")

    def trips(self, cells: int, *counts: int) -> int:
        """One of the counts, or fewer if so many reads for each cell would take long."""
        return max(1, min(self.rng.choice(counts), MOST_READS // (cells * self.frames)))

    def add(self, *lines: str) -> None:
        self.lines += [*self.shared.before, *lines, *self.shared.after]
        self.shared.before, self.shared.after = [], []

    def block(self, walk: Walk, *lines: str) -> None:
        self.add(f"{walk.head} {group([line for line in lines if line])}")

    def border(self, grid: Grid, chance: float = 0.6) -> None:
        if self.chance(chance):
            self.add(f"{grid.name}.border = {self.pick(*BORDERS[:3], BORDERS[3] if grid.image else 7)};")

    def declare(self, sizes: tuple[int, ...], image: bool = False) -> Grid:
        """A new grid. Its sizes are written as constants, or so that only the run can tell them."""
        like = self.last
        cut = list(sizes)
        while prod(cut) * self.frames > MOST_CELLS and prod(cut) > like.cells:
            cut[cut.index(max(cut))] = max(cut) * 2 // 3
        texts = [str(size) for size in cut]
        if self.chance(0.85):
            for axis, (size, known) in enumerate(zip(cut, like.sizes, strict=False)):
                forms = {known * 2: "{} * 2", (known + 1) // 2: "({} + 1) / 2", known: "{}"}
                texts[axis] = forms.get(size, f"{{}} + {size - known}").format(like.size(axis))
        grid = Grid(self.shared.name("g"), tuple(cut), image)
        self.add(f"({'image' if image else 'array'}){grid.name}[{', '.join(texts)}];")
        return grid

    def fresh(self, sizes: tuple[int, ...] = ()) -> Grid:
        """The next result."""
        sizes = sizes or self.last.sizes
        image = len(sizes) == 2 and self.chance(0.5 if self.last.image else 0.12)
        self.grids.append(self.declare(sizes, image))
        return self.last

    def walk(self, sizes: tuple[int, ...] = (), colour: bool = False) -> Walk:
        """Over the next result, which may replace the last one if no sizes are given."""
        source = self.last
        self.border(source)
        in_place = not sizes and self.chance(0.3)
        target = source if in_place else self.fresh(sizes)
        c, s = self.names("c", "s")
        whole = colour and source.image and target.image and self.chance(0.7)
        channel = "" if whole else self.channel()
        cell = c + (self.pick("", "", ".G", ".B") if target.image and not whole else "")
        place = [f"{c}.{axis}" for axis in AXES[: len(target.sizes)]]
        if in_place:
            return Walk(f"{c}@{target.name}", target, source, place, cell, self.pick(c, c, ""), channel)
        if source.sizes == target.sizes and self.chance(0.6):
            units, ranges = zip(*self.rng.sample([(c, target.name), (s, source.name)], 2), strict=True)
            return Walk(
                f"({', '.join(units)})@({', '.join(ranges)})", target, source, place, cell, s, channel
            )
        if self.chance(0.12):
            place = self.names(*AXES[: len(target.sizes)])
            loops = [f"{index}@range({target.size(axis)})" for axis, index in enumerate(place)]
            head = " ".join(reversed(loops) if self.chance(0.7) else loops)
            return Walk(head, target, source, place, target.at(place), "", channel)
        return Walk(f"{c}@{target.name}", target, source, place, cell, "", channel)

    def other(self, place: list[str]) -> str:
        """A cell of any grid so far, which gives that grid a second reader."""
        return self.rng.choice(self.grids[:-1] or self.grids).at(place, self.channel())

    def weight(self, real: bool) -> str:
        return (
            self.pick(0.25, 0.7, 1.5, 2.1, -0.3, "gain")
            if real
            else self.pick(*[1] * 5, 2, 2, 3, 4, 6, -1, 37)
        )

    def mean(self, total: str, count: int) -> str:
        return self.pick(
            *[f"({total}) / {count}"] * 3,
            *[f"({total}) / {count}.0"] * 2,
            f"({total} + {count // 2}) / {count}",
            f"(({total}) >> {(count - 1).bit_length()})",
            f"({total}) * {1 / count:.5f}",
            f"(({total}) & {self.pick(255, '0xFFFF', '0xFFFF', '0xFFFFFFFF')})",
            f"({total}) % 251",
            f"(({total}) * 0x9E3779B1 >> {self.pick(16, 24, 25)} & 255)",
            f"({total})",
        )

    def blend(self, reads: list[str]) -> str:
        if len(reads) > 1 and self.chance(0.15):
            return f"{self.pick('min', 'max')}({', '.join(reads)})"
        real = self.chance(0.25)
        terms = [f"{self.weight(real)} * {read}".removeprefix("1 * ") for read in reads]
        return self.mean(" + ".join(terms), self.rng.choice([1, 2]) * len(reads))

    def expressions(self, walk: Walk, *reads: str) -> Expressions:
        """Over these values, which must not be colours."""
        ints, floats = (tuple(f"{kind}({read})" for read in reads) for kind in ("int", "float"))
        scope = Scope(ints=(*ints, *ints, "k"), floats=(*floats, "gain"), positions=tuple(walk.place))
        return Expressions(self.rng, scope)

    def store(self, walk: Walk, value: str) -> str:
        """Now and then of only some cells, or on top of what is there."""
        x, y = walk.place[0], walk.place[-1]
        test = self.pick(f"{x} % 3", f"({x} + {y}) & 1", f"{x} > 1", f"{y} != 2", f"{x} < 40 + k", "k > 0")
        if walk.channel and self.chance(0.5):
            test = f"{walk.near()} > {self.pick(0, 60, 128)}"
        return self.pick(
            *[f"{walk.cell} = {value};"] * 14,
            f"{walk.cell} += {value};" if "[" not in walk.cell else f"{walk.cell} = -({value});",
            f"if ({test}) {walk.cell} = {value};",
            f"if ({test}) {walk.cell} = {value}; else {walk.cell} = {x};",
            f"if (!({test})) continue;\n{walk.cell} = {value};",
        )
