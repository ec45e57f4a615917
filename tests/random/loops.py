"""A random chain of blocks over images and arrays, of the shapes that a loop optimiser transforms."""

from pathlib import Path
from random import Random

import numpy as np

from tests.random.chain import Chain
from tests.random.grids import Grid
from tests.random.links import LINKS, history
from tests.random.pictures import Picture
from tests.random.statements import group

# The types of an input array, and the ranges of its values.
CELLS = [
    *[("u1", 0, 255), ("f4", 0, 255)] * 5,
    *[("u2", 0, 65535), ("i2", -300, 300), ("i4", -(2**31), 2**31 - 1), ("f4", -1, 1)],
]


def extent(rng: Random) -> int:
    """Mostly with room for a left edge, whole vectors of up to 64 lanes, a tail and a right edge."""
    around_vectors = rng.choice([8, 16, 32, 64, 128]) + rng.randint(-1, 2)
    return rng.choice([rng.randint(1, 9), around_vectors, rng.randint(1, 150), rng.randint(66, 150)])


def plane(rng: Random) -> tuple[int, int]:
    wide = extent(rng), rng.choice([1, 2, 3, rng.randint(4, 12), rng.randint(4, 20)])
    tall = rng.randint(1, 40), extent(rng)  # for vectors across rows
    long = rng.randint(250, 2200), rng.randint(1, 5)  # for several strips to a row
    large = rng.randint(130, 300), rng.randint(65, 100)  # for several tiles each way
    return rng.choices([wide, tall, long, large], [78, 16, 4, 2])[0]


class LoopProgram:
    def __init__(self, seed: int) -> None:
        self.rng = rng = Random(seed)
        self.frames = rng.choice([2, 3, 5, 9, 21, 35, 70]) if rng.random() < 0.08 else 1
        width, height = (
            plane(rng) if self.frames == 1 else (extent(rng), rng.randint(1, 1 + 20 // self.frames))
        )
        self.picture = Picture(width, height, rng.random() < 0.15, rng.random() < 0.2)
        rank = rng.choice([1, 2, 2, 2, 3, 3, 4])
        layers = (rng.randint(1, 4), rng.randint(1, 2)) if width * height < 3000 else (1, 1)
        self.array = Grid("m", (width, height, *layers)[:rank])
        inputs = rng.sample([Grid("a", (width, height), image=True), self.array], 2)
        chain = Chain(rng, inputs, self.frames)
        links = rng.choices(list(LINKS), list(LINKS.values()), k=rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 6]))
        if self.frames > 1:
            links = rng.sample([history, *links[:2]], len(links[:2]) + 1)
        for link in links:
            chain.add(f"// {link.__name__}")
            link(chain)
        # An output has to reach memory, so most grids are left free to be fused away.
        seen = [grid for grid in chain.grids[2:] if rng.random() < 0.12]
        self.outputs = list(dict.fromkeys([*seen, *chain.outputs, chain.last]))
        k = chain.pick(rng.randint(0, 7), "int(a[0, 0].G) % 8", "(a.width + FRAME) % 8")
        gain = chain.pick("1.8", "0.45", "0.4 + a[0, 0].R / 128.0")
        body = group([f"k = {k};", f"gain = {gain};", *chain.lines])
        names = ", ".join(grid.name for grid in self.outputs)
        self.text = f"// seed {seed}\n\n{{(image)a, (array)m}} > main > {{{names}}} {body}\n"

    def write_array(self, path: Path) -> None:
        kind, low, high = self.rng.choice(CELLS)
        generator = np.random.default_rng(self.rng.getrandbits(32))
        cells = generator.uniform(low, high, self.array.sizes[::-1]).astype(kind)
        if self.rng.random() < 0.25:
            odd = [np.nan, np.inf, -np.inf, -0.0, 1e-40, 3e38] if kind == "f4" else [low, high]
            chosen = generator.random(cells.shape) < (0.02 if kind == "f4" else 0.7)
            cells[chosen] = generator.choice(odd, int(chosen.sum()))
        np.save(path, cells)

    def write(self, folder: Path) -> list[str]:
        """Writes the script and its inputs, and returns vpi's arguments for a run in a subfolder."""
        (folder / "program.vp").write_text(self.text)
        self.write_array(folder / "m.npy")
        for frame in range(self.frames):
            (folder / f"a{frame + 1}.png").write_bytes(self.picture.png(self.picture.patches(self.rng)))
        number = "%d" if self.frames > 1 else "1"
        outputs = [f"{g.name}-{number}.png" if g.image else f"{g.name}.npy" for g in self.outputs]
        return ["../program.vp", f"../a{number}.png", "../m.npy", *outputs]
