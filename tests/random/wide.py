"""Chains of int64 and double arrays, each read only by the next, so that their blocks are merged or fused.

The values need all of their bits: a pass that wraps one to 32, or rounds one to a float, changes the last.
"""

from random import Random

KINDS = ["int64", "int64", "double", "double", "double", "int", "float"]
INTEGERS = ("int64", "int")


class WideChain:
    """One of a single dimension suits lang/pass/merge.c, and one of two suits lang/pass/fuse.c."""

    def __init__(self, rng: Random, name: str) -> None:
        self.rng, self.name = rng, name
        self.size = rng.choice([[100], [259], [70, 9], [33, 37], [64, 16]])
        self.at = ["i"] if len(self.size) == 1 else ["c.x", "c.y"]

    def start(self, kind: str) -> str:
        level = (
            f"(int(a[{self.at[0]}, {self.at[1] if len(self.at) > 1 else 0}].G) + {' + 3 * '.join(self.at)})"
        )
        if kind in INTEGERS:
            return f"({level} - 99) * {self.rng.getrandbits(self.rng.choice([31, 40, 52])) | 1}"
        return f"{level} / double({self.rng.choice([3, 7, -11])}) + {self.rng.choice([0, 2**25 + 1])}"

    def read(self, array: str, halves: bool) -> str:
        """At its own place, or beside it, where it may fall outside the array."""
        near = self.rng.random() < (0.2 if len(self.at) == 1 else 0.5)
        offsets = self.rng.choices([" - 1", "", " + 1"] if near else [""], k=len(self.at))
        scale = "2 * " if halves else ""
        return (
            f"{array}[{', '.join(scale + at + offset for at, offset in zip(self.at, offsets, strict=True))}]"
        )

    def value(self, array: str, given: str, kind: str, halves: bool) -> str:
        first, second, place = self.read(array, halves), self.read(array, halves), self.at[0]
        forms = [first, f"{first} + {second}", f"{place} % 3 ? {first} : -{second}"]
        if given in INTEGERS:
            forms += [f"{first} ^ ({second} >> 29)", f"{first} * 3 + ({place} << 33)"]
        else:
            forms += [f"{first} / 7 - {second}", f"{first} * {place}"]
        value = self.rng.choice(forms)
        if given in INTEGERS and kind not in INTEGERS:
            return f"double({value}) / 3145728"
        return f"int(({value}) * 1048576)" if kind in INTEGERS and given not in INTEGERS else value

    def stage(self, array: str, kind: str, value: str) -> list[str]:
        declaration = f"({kind} array){array}[{', '.join(map(str, self.size))}];"
        if len(self.size) == 1:
            return [declaration, f"i@range({self.size[0]}) {{ {array}[i] = {value}; }}"]
        return [declaration, f"c@{array} {{ c = {value}; }}"]

    def lines(self) -> list[str]:
        """They read the image `a`, and end in the array that has the chain's name."""
        kinds = [*self.rng.choices(KINDS, k=self.rng.randint(1, 3)), self.rng.choice(["int64", "double"])]
        arrays = [*(f"{self.name}{k}" for k in range(len(kinds) - 1)), self.name]
        lines = self.stage(arrays[0], kinds[0], self.start(kinds[0]))
        for k in range(1, len(kinds)):
            halves = len(self.size) > 1 and self.rng.random() < 0.25
            if halves:
                self.size = [side // 2 + 1 for side in self.size]
            lines += self.stage(
                arrays[k], kinds[k], self.value(arrays[k - 1], kinds[k - 1], kinds[k], halves)
            )
        if self.rng.random() < 0.2:
            lines.append(f"print({self.rng.choice(arrays)}[{', '.join('1' for _ in self.size)}]);")
        return lines
