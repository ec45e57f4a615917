"""Random bodies of pixel blocks, of the kinds that real filters have."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from tests.random.expressions import COMPARISONS, choose

# The sums of weights, and the values, at which 8 and 16 bits are just enough or just too few.
TOTALS = [1, 2, 4, 16, 16, 64, 127, 128, 129, 255, 256, 257, 258]
HIGHS = [127, 128, 255, 256, 32767, 32768, 65535, 65536]
LOWS = [0, -1, -128, -129, -32768, -32769]
EXPONENTS = ["0.1", "0.5", "1", "2", "3", "2.2", "2.4", "(1 / 2.2)", "(1 / 2.4)", "12", "0", "(-1)", "(-2.2)"]

Tap = tuple[int, int]


@dataclass(frozen=True)
class Stage:
    """A body may read `k`, a small integer, and `gain`, a float, which may not be constants."""

    rng: Random
    source: str = "p"
    target: str = "p"
    others: tuple[str, ...] = ()  # further pixels, as expressions
    image: str = ""  # where the source is from, to be read by index in place of <dx,dy>

    def pick(self, *options: object) -> str:
        return str(self.rng.choice(options))

    def channel(self) -> str:
        return "." + self.pick(*"RGBRGBRGBGAV")

    def at(self, tap: Tap) -> str:
        p = self.source
        if self.image:
            return f"{self.image}[{p}.x + {tap[0]}, {p}.y + {tap[1]}]"
        return p if tap == (0, 0) and self.rng.random() < 0.9 else f"<{tap[0]},{tap[1]}>{p}"

    def store(self, value: Callable[[str], str], whole: float = 1) -> str:
        """`value` takes a channel's suffix, or none for a whole colour."""
        t, rng = self.target, self.rng
        order = rng.choice(["RGB", "RGB", "BGR", "GBR", "RRB"])
        return choose(
            rng,
            (6 * whole, lambda: f"{t} = {value('')};"),
            (2, lambda: f"{t} = {value(self.channel())};"),
            (1.5, lambda: f"{t}.{self.pick(*'RGBRGBA')} = {value(self.channel())};"),
            (2, lambda: f"{t}.{{R, G, B}} = {{{', '.join(value('.' + c) for c in order)}}};"),
            (
                0.7,
                lambda: " ".join(f"{t}.{to} = {value('.' + c)};" for to, c in zip("RGB", order, strict=True)),
            ),
        )

    def taps(self) -> list[Tap]:
        rng = self.rng
        reach = rng.choice([1, 1, 1, 2, 2, 3, 4])
        line = range(-reach, reach + 1) if rng.random() < 0.8 else range(rng.randint(-reach, 0), reach)
        spacing = rng.choice([1, 1, 1, 1, 1, 2, 20 // reach])
        far = rng.choice([2, 5, 20])
        return rng.choice(
            [
                *[[(i * spacing, 0) for i in line]] * 3,
                *[[(0, i * spacing) for i in line]] * 3,
                *[[(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]] * 2,
                [(0, -spacing), (-spacing, 0), (0, 0), (spacing, 0), (0, spacing)],
                [(rng.randint(-far, far), rng.randint(-far, far)) for _ in range(rng.randint(1, 4))],
            ]
        )

    def weights(self, count: int) -> list[int]:
        rng = self.rng
        total = rng.choice([each for each in TOTALS if each >= count])
        cuts = [0, *sorted(rng.sample(range(1, total), count - 1)), total]
        parts = [after - before for before, after in zip(cuts, cuts[1:], strict=False)]
        half = [rng.randint(1, 9) for _ in range(count)]
        weights = rng.choice([parts, parts, [1] * count, [half[min(i, count - 1 - i)] for i in range(count)]])
        return [rng.choice([w, w, -w]) for w in weights] if rng.random() < 0.35 else weights

    def scaling(self, low: int, high: int) -> str:
        """A pattern that brings a value from this range to about a channel's."""
        rng = self.rng
        exact = max(1, (high - low) // 255)
        divisor = rng.choice([exact, exact, 1 << (exact - 1).bit_length(), exact + rng.randint(1, 3)])
        near = [limit - high for limit in HIGHS if abs(limit - high) <= max(130, (high - low) // 2)]
        near += [limit - low for limit in LOWS if abs(limit - low) <= max(130, (high - low) // 2)]
        bias = rng.choice([0, divisor // 2, divisor // 2 - low, rng.choice(near or [0])])
        total = f"({{0}} + {bias})" if bias else "({0})"
        return choose(
            rng,
            (8, lambda: f"{total} / {divisor}"),
            (3, lambda: f"({total} >> {(divisor - 1).bit_length()})"),
            (1, lambda: f"{total} / {divisor}.0"),
            (0.7, lambda: f"{total} / ({divisor} + k)"),
            (0.5, lambda: f"{total} % {self.pick(256, 255, 200)}"),
            (0.5, lambda: f"({total} & 255)"),
            (4 * (low < 0), lambda: f"abs{total} / {max(1, divisor // 2)}"),
            (3 * (low < 0), lambda: f"{total} / {divisor} + 128"),
        )

    def weighted(self, pixels: list[str]) -> str:
        weights = self.weights(len(pixels))
        scaling = self.scaling(*(255 * sum(bound(w, 0) for w in weights) for bound in (min, max)))
        finish = self.finish()

        def value(c: str) -> str:
            terms = [
                f"{'-' if w < 0 else '+'} {f'{abs(w)} * ' if abs(w) > 1 else ''}{pixel}{c}"
                for w, pixel in zip(weights, pixels, strict=True)
            ]
            return finish.format(scaling.format(" ".join(terms).removeprefix("+ ")))

        return self.store(value)

    def finish(self) -> str:
        level = self.rng.randint(60, 200)
        return self.pick(
            *["{0}"] * 10,
            f"min({{0}}, {level + 50})",
            f"max({{0}}, {level - 50})",
            f"clamp({{0}}, {self.pick(-1, 0, 16)}, {self.pick(235, 255, 256)})",
            f"abs({{0}} - {level})",
            "255 - ({0})",
            "{0} + k",
            f"({{0}} + ({self.source}.x {self.pick('+', '-', '^', '*')} {self.source}.y) % 64)",
        )

    def extreme(self, pixels: list[str]) -> str:
        name = self.pick("min", "max")

        def value(c: str) -> str:
            text = pixels[0] + c
            for pixel in pixels[1:]:
                text = f"{name}({text}, {pixel}{c})"
            return text

        return self.store(value)

    def select(self, pixels: list[str]) -> str:
        one, two, c = self.pick(*pixels), self.pick(*pixels), self.channel()
        left = self.pick(one + c, f"abs({one}{c} - {self.source}.B)", f"{one}{c} + {two}.R - 128")
        right = self.pick(self.rng.randint(60, 190), f"{two}.G", "100 + k", f"{self.source}.x % 256")
        test = f"{left} {self.pick(*COMPARISONS[:4] * 4, *COMPARISONS)} {right}"
        return choose(
            self.rng,
            (3, lambda: self.store(lambda c: f"{test} ? {one}{c} : 255 - {two}{c}")),
            (1, lambda: f"{self.target} = {test} ? {self.pick('#black', '#tomato')} : #white;"),
            (1, lambda: f"if ({test}) {{ {self.weighted(pixels)} }}"),
            (1, lambda: f"if ({test}) continue; {self.weighted(pixels)}"),
        )

    def over(self, pixels: list[str]) -> str:
        pixels = [*pixels, *self.others]
        return choose(
            self.rng,
            (7, lambda: self.weighted(pixels)),
            (1, lambda: self.extreme(pixels)),
            (2, lambda: self.select(pixels)),
        )

    def stencil(self) -> str:
        return self.over([self.at(tap) for tap in self.taps()])

    def pointwise(self) -> str:
        p, t = self.at((0, 0)), self.target
        grey = f"({p}.R + {p}.G + {p}.B) / 3", f"(77 * {p}.R + 150 * {p}.G + 29 * {p}.B + 128) >> 8", f"{p}.Y"
        return choose(
            self.rng,
            (6, lambda: self.over([p])),
            (1, lambda: f"{t} = {self.pick(*grey)};"),
            (1, lambda: f"{t}.{{R, G, B}} = {p}.{{{self.pick('B, G, R', 'G, B, R', 'A, R, R')}}};"),
            (1, lambda: self.store(lambda c: f"{p}{c} * {p}.G / {self.pick(255, 256, 127)}")),
        )

    def power(self) -> str:
        rng, p = self.rng, self.source
        other = f"{self.at((rng.randint(-2, 2), rng.randint(-1, 1)))}{self.channel()}"
        plain = self.pick(
            f"({p}.R + {p}.G + {p}.B) / 765.0",
            f"(0.2126 * {p}.R + 0.7152 * {p}.G + 0.0722 * {p}.B) / 255",
            " + ".join(f"{w} * pow({p}.{c} / 255.0, 2.2)" for w, c in [(0.2, "R"), (0.7, "G"), (0.1, "B")]),
            f"{p}.R * {other} / 65025.0",
            f"{p}{self.channel()} / 255.0",
        )
        base = self.pick(
            *[plain] * 8,
            f"({p}.R - {other}) / 255.0",
            f"float({p}.R) / {other}",
            f"sqrt({p}.G - {other}) / 16",
            f"({plain}) * {self.pick('1e-38', '1e-20', '255', '1e19', '3e38', '-1', 'gain')}",
        )
        varying = self.pick("gain", "k", f"{p}.B / 64.0", f"({other} - 100) / 50.0")
        exponent = self.pick(
            self.pick(*EXPONENTS), self.pick(*EXPONENTS), f"{rng.uniform(0.1, 12):.3f}", varying
        )
        value = self.pick("light", "light", "light", "(1 - light)", "(light * -1 + 1)")
        for _ in range(rng.choice([0, 0, 1, 1, 2, 4])):
            value = self.link(value, f"{other} / 255.0")
        value = self.pick(
            *["255 * {0}"] * 4, "{0} * 255.0 + 0.5", "255 - {0} * 255", "{0} * 4000 - 900"
        ).format(value)
        elsewhere = self.pick(
            *[""] * 6,
            f" {self.target}.B = int(light * 1e7) % 256;",
            f" if (light > 0.5) {self.target}.R = 9;",
            f" {self.target}.G = 100 * light;",
        )
        if rng.random() < 0.15:
            return f"{self.target} = 255 * pow({p} / 255.0, {exponent});"
        return f"light = pow({base}, {exponent}); {self.store(lambda _: value)}{elsewhere}"

    def link(self, value: str, pixel: str) -> str:
        operand = self.pick(f"{self.rng.uniform(0.3, 1.3):.3f}", "1.055", "0.5", f"({pixel})", "gain")
        return self.pick(
            *("({0} * {1})", "({0} / {1})", "({1} - {0})", "({0} + {1} / 4)", "({0} - {1} / 4)"),
            *("min({0}, {1})", "min({1}, {0})", "max({0}, {1} / 2)", "max({1} / 2, {0})"),
            *(
                "(1 + {0} * -{1})",
                "(1 + {0} / -{1})",
                "({1} / (1 + {0}))",
                "(0.1 / ({0} - {1}))",
                "({0} * {0})",
            ),
        ).format(value, operand)

    def costly(self) -> str:
        """A function of one byte, which a table can stand for, or nearly one."""
        argument = self.pick("2.2", "0.45", "gain", "gain", "(k + 1)", f"({self.source}.y % 3 + 1)")
        pixel = self.at(self.rng.choice([(0, 0), (0, 0), (1, -1)]))
        byte = self.pick(
            *["{0}"] * 6, "(255 - {0})", "({0} + 1)", "({0} - 1)", "(({0} + {1}.B) / 2)", "({0} + {1}.B)"
        )
        function = self.pick(
            "255 * pow({0} / 255.0, {1})",
            "128 + 127 * sin({0} * {1} / 20)",
            "255 / (1 + exp((128 - {0}) * {1} / 32.0))",
            "46 * log({0} * {1})",
            "160 * atan2({0}, 64 * {1})",
            "int(1e4 * cos({0} * {1})) % 256",
            "255 * pow({0} / 255.0, {1}) - 20 * sqrt({0} / 9.0)",
        )
        return self.store(lambda c: function.format(byte.format(pixel + c, pixel), argument), whole=0.3)

    def long(self) -> str:
        rng = self.rng
        names = [f"{self.source}.{c}" for c in "RGB"]
        steps = rng.choice(
            [
                [
                    "({0} * {2} + {1}) % 251",
                    "({0} + {1} + {2}) / 2",
                    "abs({0} - {1}) + {2}",
                    "({0} ^ {1} * {2}) & 255",
                ],
                [
                    "({0} * {2} + {1} + 1) / ({2} + 1)",
                    "{0} > {1} ? {0} - {1} : 255 - {0}",
                    "max({0}, {1}) - {2}",
                ],
                ["{0} * 0.9{2} + {1} * 0.05", "abs({0} - {1} / {2}.5)", "min({0} + {2}, 300 - {1} / 4.0)"],
            ]
        )
        lines = []
        for number in range(rng.randint(60, 150)):
            earlier = rng.choice(rng.choice([names[:3], names[-8:-1], names]))
            lines.append(f"n{number} = {rng.choice(steps).format(names[-1], earlier, rng.randint(1, 9))};")
            names.append(f"n{number}")
        return "\n".join([*lines, f"{self.target}.{{R, G, B}} = {{{', '.join(names[-3:])}}};"])
