"""Random vp expressions of a wanted type."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

SMALL = ["0", "1", "1", "2", "3", "4", "7", "8", "16", "100", "127", "128", "255", "256", "(-1)", "(-3)"]
EXTREME = [
    *(
        "31",
        "32",
        "63",
        "64",
        "32767",
        "32768",
        "65535",
        "65536",
        "(-32768)",
        "16777217",
        "INT_MAX",
        "INT_MIN",
    ),
    *("2147483648", "4294967295", "4294967296", "9223372036854775807", "(-9223372036854775807 - 1)"),
]
REALS = ["0.0", "0.5", "1.0", "2.0", "0.1", "0.299", "2.2", "255.0", "254.5", "(-0.5)", "(-1.5)", "PI"]
EXTREME_REALS = [
    *("(-0.0)", "0.49999997", "1e-45", "1e-38", "1e-9", "8388608.0", "2147483648.0", "(-3e9)", "9.223372e18"),
    *("3e38", "(1.0 / 0)", "(-1.0 / 0)", "(0.0 / 0)"),
]
WIDE_REALS = ["0.1", "PI", "-0.0", "16777217.5", "-2.5", "1e-40", "3e38", "4503599627370497.0", "9.3e18"]
COLOURS = ["#black", "#white", "#tomato", "#08F", "#123456"]
FORMULAS = [
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "exp2",
    "log2",
    "log10",
    "fract",
    "sign",
    "radians",
]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]

Rule = tuple[float, Callable[[], str]]


@dataclass(frozen=True)
class Scope:
    """What an expression may read. The `own_` variables may be assigned too."""

    ints: tuple[str, ...] = ()
    floats: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    own_ints: tuple[str, ...] = ()
    own_floats: tuple[str, ...] = ()
    own_colours: tuple[str, ...] = ()
    positions: tuple[str, ...] = ()  # integers near an image's coordinates
    pixels: tuple[str, ...] = ()
    remembered: tuple[str, ...] = ()  # pixels whose earlier frames may be read
    images: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # integer arrays of one dimension
    int_grids: tuple[str, ...] = ()  # arrays of two dimensions
    float_grids: tuple[str, ...] = ()
    functions: dict[str, str] = field(default_factory=dict)  # name: "int", "float" or "colour"
    deep: bool = False
    doubles: bool = False  # whether a float may be one

    def plus(self, **names: tuple[str, ...]) -> "Scope":
        return replace(self, **{kind: getattr(self, kind) + more for kind, more in names.items()})


def choose(rng: Random, *rules: Rule) -> str:
    return rng.choices([rule for _, rule in rules], [weight for weight, _ in rules])[0]()


class Expressions:
    """An `integer` is never a float, so that sums of them are exact in any order."""

    def __init__(self, rng: Random, scope: Scope) -> None:
        self.rng = rng
        self.scope = scope
        self.pick = rng.choice

    def of(self, kind: str, depth: int) -> str:
        return {"int": self.integer, "float": self.real, "colour": self.colour}[kind](depth)

    def one_of(self, weight: float, names: tuple[str, ...]) -> Rule:
        return weight * bool(names), lambda: self.pick(names)

    def call(self, kind: str, depth: int) -> Rule:
        names = [name for name, result in self.scope.functions.items() if result == kind]
        return bool(names), lambda: f"{self.pick(names)}({self.of(kind, depth)}, {self.integer(depth)})"

    def position(self) -> str:
        base = self.pick(self.scope.positions or ("0",))
        return choose(
            self.rng,
            (4, lambda: base),
            (3, lambda: f"{base} + {self.rng.randint(-3, 3)}"),
            (2, lambda: self.pick([f"{base} / 2", f"2 * {base}", f"9 - {base}", f"{base} % 3"])),
            (1, lambda: self.integer(1)),
            (0.5, lambda: self.pick([f"int({base} * 0.5 - 1.25)", f"floor((3 - {base}) / 4.0)"])),
        )

    def cell(self, weight: float, grids: tuple[str, ...]) -> Rule:
        return weight * bool(grids), lambda: f"{self.pick(grids)}[{self.position()}, {self.position()}]"

    def shift(self) -> str:
        return choose(
            self.rng,
            (12, lambda: str(self.rng.randint(-2, 2))),
            (1, lambda: str(self.rng.randint(-80, 80))),
            (1, lambda: f"({self.integer(1)})"),
        )

    def pixel(self) -> str:
        s = self.scope
        return choose(
            self.rng,
            self.one_of(6, s.pixels),
            (4 * bool(s.pixels), lambda: f"<{self.shift()}, {self.shift()}>{self.pick(s.pixels)}"),
            (
                2 * bool(s.remembered),
                lambda: f"<{self.shift()}, 0, -{self.rng.randint(1, 2)}>{self.pick(s.remembered)}",
            ),
            (1.5, lambda: f"{self.pick(s.images)}[{self.position()}, {self.position()}]"),
        )

    def channel(self) -> str:
        text = f"{self.pixel()}.{self.pick('RRGGBBAV')}"
        return f"int({text})" if self.scope.deep else text

    def condition(self, depth: int) -> str:
        d = depth - 1
        return choose(
            self.rng,
            (4, lambda: f"({self.number(d)} {self.pick(COMPARISONS)} {self.number(d)})"),
            (3, lambda: f"(({self.integer(d)} & {self.pick('137')}) == 0)"),
            (2 * (d > 0), lambda: f"({self.condition(d)} {self.pick(['&&', '||'])} {self.condition(d)})"),
            (1, lambda: f"(!{self.number(d)})"),
            (0.5, lambda: f"({self.colour(d)} {self.pick(['==', '!='])} {self.colour(d)})"),
        )

    def number(self, depth: int) -> str:
        return self.integer(depth) if self.rng.random() < 0.6 else self.real(depth)

    def integer(self, depth: int) -> str:
        s, d, e = self.scope, depth - 1, self.integer
        if depth <= 0 or self.rng.random() < 0.15:
            return choose(
                self.rng,
                (3, lambda: self.pick(SMALL)),
                (1, lambda: self.pick(EXTREME)),
                self.one_of(4, s.ints + s.own_ints),
                self.one_of(2, s.positions),
                (6 * bool(s.images), self.channel),
                self.cell(3, s.int_grids),
            )
        return choose(
            self.rng,
            (9, lambda: f"({e(d)} {self.pick('++--**/%&|^')} {e(d)})"),
            (2, lambda: f"({e(d)} {self.pick(['/', '%', '<<', '>>', '*'])} {self.pick(SMALL)})"),
            (1, lambda: f"({self.number(d)} {self.pick(['<<', '>>', '&', '^'])} {self.number(d)})"),
            (1, lambda: f"({self.pick('-~')}{e(d)})"),
            (1, lambda: self.condition(depth)),
            (1.5, lambda: f"({self.condition(d)} ? {e(d)} : {e(d)})"),
            (1.5, lambda: f"{self.pick(['min', 'max'])}({e(d)}, {e(d)})"),
            (1, lambda: f"abs({e(d)} - {e(d)})"),
            (0.5, lambda: f"clamp({e(d)}, {e(0)}, {e(0)})"),
            (2, lambda: f"{self.pick(['int', 'floor', 'ceil', 'round'])}({self.real(d)})"),
            (bool(s.tables), lambda: f"{self.pick(s.tables)}[{e(d)}{self.pick(['', ' & 7', ' % 9'])}]"),
            (0.3 * bool(s.own_ints), lambda: f"({self.pick(s.own_ints)}{self.pick(['++', '--', ' ^= 5'])})"),
            (0.3, lambda: f"mod({e(d)}, sign({e(0)}) * {e(d)})"),
            self.call("int", d),
        )

    def real(self, depth: int) -> str:
        s, d, e = self.scope, depth - 1, self.real
        if depth <= 0 or self.rng.random() < 0.15:
            return choose(
                self.rng,
                (3, lambda: self.pick(REALS)),
                (0.7, lambda: self.pick(EXTREME_REALS)),
                self.one_of(4, s.floats + s.own_floats),
                (4, lambda: f"({self.integer(0)} * {self.pick(['0.01', '0.25', '1.0', '(-0.37)'])})"),
                (bool(s.images), lambda: f"{self.pixel()}.{self.pick(['H', 'S', 'Y', 'Cb', 'Cr'])}"),
                self.cell(3, s.float_grids),
                (2 * s.doubles, lambda: f"double({self.pick([self.pick(WIDE_REALS), self.integer(0)])})"),
            )
        unary = ["sqrt", "exp", "log", "sin", "cos", "tan", "abs"]
        binary = ["pow", "atan2", "hypot", "min", "max"]
        return choose(
            self.rng,
            (5, lambda: f"({e(d)} {self.pick('++--**/%')} {self.number(d)})"),
            (2, lambda: f"({self.integer(d)} {self.pick('+-*/')} {e(d)})"),
            (3, lambda: f"{self.pick(unary)}({e(d)})"),
            (2, lambda: f"{self.pick(binary)}({e(d)}, {self.number(d)})"),
            (1, lambda: f"{self.pick(['clamp', 'mix'])}({e(d)}, {self.number(d)}, {e(d)})"),
            (1, lambda: f"({self.condition(d)} ? {e(d)} : {self.number(d)})"),
            (0.5, lambda: f"(-{e(d)})"),
            (1, lambda: f"float({self.integer(d)})"),
            (0.5, lambda: f"random({self.number(d)}, {self.integer(0)})"),
            (1, lambda: f"float(({self.colour(d)}).{self.pick(['R', 'G', 'B', 'H', 'S', 'V', 'Y', 'Cr'])})"),
            (0.7, lambda: f"{self.pick(FORMULAS)}({e(d)})"),
            (0.4, lambda: f"{self.pick(['mod', 'step', 'atan'])}({e(d)}, {self.number(d)})"),
            (0.7, lambda: self.measure(d)),
            self.call("float", d),
            (2 * s.doubles, lambda: f"{self.pick(['double', 'double', 'float'])}({self.number(d)})"),
        )

    def measure(self, depth: int) -> str:
        size = self.rng.randint(2, 4)
        return choose(
            self.rng,
            (1, lambda: f"length({self.vector(size, depth)})"),
            (1, lambda: f"dot({self.vector(size, depth)}, {self.vector(size, depth)})"),
            (1, lambda: f"{self.vector(size, depth)}[{self.pick([*self.scope.positions, '0', '1'])} % 5]"),
            (0.3, lambda: f"determinant({self.matrix(size, depth)})"),
        )

    def matrix(self, size: int, depth: int) -> str:
        columns = ", ".join(self.vector(size, depth - 1) for _ in range(size))
        return f"{self.pick(['', '', 'transpose', 'inverse'])}(mat{size}({columns}))"

    def vector(self, size: int, depth: int) -> str:
        def e() -> str:
            return self.vector(size, depth - 1)

        def swizzle(letters: str) -> str:
            return "".join(self.rng.choices(letters, k=size))

        if depth <= 0:
            return choose(
                self.rng,
                (2, lambda: f"vec{size}({', '.join(self.number(0) for _ in range(size))})"),
                (1, lambda: f"vec{size}({self.colour(0)})"),
                (bool(self.scope.pixels), lambda: f"{self.pick(self.scope.pixels)}.{swizzle('xy')}"),
            )
        return choose(
            self.rng,
            (3, lambda: f"({e()} {self.pick('+-*/')} {self.pick([e(), self.number(depth - 1)])})"),
            (1, lambda: f"{self.vector(4, depth - 1)}.{swizzle('xyzw')}"),
            (1, lambda: f"{self.pick(['normalize', 'floor', 'abs', 'fract', 'sign', 'round'])}({e()})"),
            (1, lambda: f"{self.pick(['reflect', 'min', 'mod', *['cross'] * (size == 3)])}({e()}, {e()})"),
            (0.5, lambda: f"{self.pick(['refract', 'smoothstep'])}({e()}, {e()}, {self.real(0)})"),
            (0.5, lambda: f"({self.matrix(size, depth - 1)} * {e()})"),
            (0.5, lambda: f"({self.condition(depth - 1)} ? {e()} : {e()})"),
        )

    def sample(self) -> str:
        x, y = (f"{self.position()} + {self.real(1)}" for _ in range(2))
        return f"sample({self.pick(self.scope.images)}, {x}, {y})"

    def colour(self, depth: int) -> str:
        s, d, e = self.scope, depth - 1, self.colour
        if depth <= 0 or self.rng.random() < 0.15:
            return choose(
                self.rng,
                (1, lambda: self.pick(COLOURS)),
                self.one_of(2, s.colours + s.own_colours),
                (6 * bool(s.images), self.pixel),
                (0.7 * bool(s.images), self.sample),
            )
        return choose(
            self.rng,
            (3, lambda: f"({e(d)} {self.pick('++--*/')} {e(d)})"),
            (3, lambda: f"({e(d)} {self.pick('+-*/')} {self.number(d)})"),
            (1, lambda: f"({self.number(d)} - {e(d)})"),
            (2, lambda: f"rgb({self.number(d)}, {self.number(d)}, {self.number(d)})"),
            (1, lambda: f"{self.pick(['abs', 'sqrt', 'round'])}({e(d)})"),
            (1, lambda: f"{self.pick(['min', 'max'])}({e(d)}, {e(d)})"),
            (0.7, lambda: f"mix({e(d)}, {e(d)}, {self.real(d)})"),
            (1, lambda: f"({self.condition(d)} ? {e(d)} : {e(d)})"),
            self.call("colour", d),
        )
