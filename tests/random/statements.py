"""Random statements for the body of a block."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from tests.random.expressions import Expressions, Rule, Scope, choose

KINDS = ["int", "int", "float", "colour"]
CHANNEL_GROUPS = ["R, G, B", "B, R, A", "H, S, V", "Y, Cb, Cr"]


def group(lines: list[str]) -> str:
    return "{\n" + "".join(f"    {line}\n" for text in lines for line in text.split("\n")) + "}"


@dataclass
class Shared:
    """Names that outlive a block: how `main` sets them up, and what it prints after the block."""

    numbers: Iterator[int] = field(default_factory=count)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def scalar(self, start: str) -> str:
        name = self.name("v")
        self.before.append(f"{name} = {start};")
        self.after.append(f'print("{name}", {name});')
        return name

    def array(self, size: int, cells: str = "") -> str:
        name = self.name("k")
        self.before.append(f"({f'{cells} array'.strip()}){name}[{size}];")
        self.after.append(f'print("{name}", {", ".join(f"{name}[{i}]" for i in range(size))});')
        return name

    def around(self, block: str) -> list[str]:
        lines = [*self.before, block, *self.after]
        self.before, self.after = [], []
        return lines


@dataclass(frozen=True)
class Statements:
    rng: Random
    scope: Scope
    shared: Shared
    place: tuple[str, str] | None = None  # the iteration's own cell; None in a function
    jumps: tuple[str, ...] = ()
    nesting: int = 0

    @property
    def e(self) -> Expressions:
        return Expressions(self.rng, self.scope)

    def depth(self) -> int:
        return self.rng.choice([0, 1, 2, 2, 3])

    def value(self, kind: str) -> str:
        return self.e.of(kind, self.depth())

    def inside(self, jumps: tuple[str, ...], **names: tuple[str, ...]) -> "Statements":
        return replace(self, scope=self.scope.plus(**names), jumps=jumps, nesting=self.nesting + 1)

    def body(self, length: int) -> list[str]:
        """Private variables are set first, so that no float is summed across iterations."""
        lines = []
        for _ in range(self.rng.randint(0, 2)):
            kind = self.rng.choice(KINDS)
            name = self.shared.name(kind[0])
            lines.append(f"{name} = {self.value(kind)};")
            self = replace(self, scope=self.scope.plus(**{f"own_{kind}s": (name,)}))
        lines += [self.statement() for _ in range(length)]
        return [*lines, self.result()] if self.place else lines

    def statement(self) -> str:
        s, nests = self.scope, self.nesting < 2
        local: list[Rule] = [
            (0.01, lambda: ";"),
            (3 * bool(s.own_ints), self.update_integer),
            (2 * bool(s.own_floats), lambda: self.update(s.own_floats, "+-*/", "float")),
            (bool(s.own_colours), lambda: self.update(s.own_colours, "+-", "colour")),
            (
                0.5 * bool(s.own_colours),
                lambda: self.store_channels(self.rng.choice(s.own_colours), "RGBHSVY"),
            ),
            (2.5 * nests, self.branch),
            (1.2 * nests, self.loop),
            (0.7 * bool(self.jumps), lambda: f"if {self.e.condition(2)} {self.rng.choice(self.jumps)};"),
        ]
        effects: list[Rule] = [
            (2, self.result),
            (0.7 * nests, self.inner_block),
            (0.5 * nests, self.private_array),
            (1.5, self.reduction),
            (0.8, self.best),
            (0.6, self.last_value),
            (0.8, self.scatter),
            (0.5, self.append),
            (0.4, self.dependence),
            (0.4, lambda: self.rarely(f'print("at", {self.value(self.rng.choice(KINDS))});')),
            (0.3, self.drawing),
            (0.4, lambda: f"out[{self.e.position()}, {self.e.position()}] = {self.value('colour')};"),
        ]
        return choose(self.rng, *local, *(effects if self.place else []))

    def update(self, names: tuple[str, ...], operators: str, kind: str) -> str:
        return f"{self.rng.choice(names)} {self.rng.choice(['', *operators])}= {self.value(kind)};"

    def update_integer(self) -> str:
        names = self.scope.own_ints
        if len(names) > 1 and self.rng.random() < 0.2:
            a, b = self.rng.sample(names, 2)
            return f"{{{a}, {b}}} = {{{b}, {a} + {self.value('int')}}};"
        return self.update(names, "++-*/%&|^", "int")

    def store_channels(self, target: str, channels: str) -> str:
        if self.rng.random() < 0.6:
            operator = self.rng.choice(["=", "=", "+="])
            return f"{target}.{self.rng.choice(channels)} {operator} {self.e.number(self.depth())};"
        names = self.rng.choice([names for names in CHANNEL_GROUPS if "A" in channels or "A" not in names])
        return f"{target}.{{{names}}} = {{{', '.join(self.e.number(1) for _ in range(3))}}};"

    def result(self) -> str:
        """A store. The arrays show the bits that a pixel would clamp away."""
        assert self.place
        x, y = self.place
        pixels = self.scope.pixels
        return choose(
            self.rng,
            (4 * bool(pixels), lambda: f"{self.rng.choice(pixels)} = {self.value(self.rng.choice(KINDS))};"),
            (2 * bool(pixels), lambda: self.store_channels(self.rng.choice(pixels), "RGBAHSVY")),
            (2, lambda: f"ints[{x}, {y}] = {self.value('int')}{self.rng.choice(['', '', ' >> 32'])};"),
            (2, lambda: f"reals[{x}, {y}] = {self.value('float')};"),
        )

    def branch(self) -> str:
        text = f"if {self.e.condition(2)} {group(self.inside(self.jumps).body(1))}"
        return text + (f" else {group(self.inside(self.jumps).body(0))}" if self.rng.random() < 0.4 else "")

    def loop(self) -> str:
        n = self.shared.name("n")
        end = self.rng.choice(["2", "3", f"({self.e.integer(1)} & 3)"])
        body = group(self.inside(("break", "continue"), positions=(n,)).body(1))
        if self.rng.random() < 0.7:
            return f"for ({n} = {self.rng.choice([0, -1])}; {n} < {end}; {n}++) {body}"
        return f"{n} = 0;\nwhile ({n}++ < {end}) {body}"

    def inner_block(self) -> str:
        u = self.shared.name("u")
        if self.rng.random() < 0.5:
            inner = self.inside(("continue",), positions=(u,))
            return f"{u}@range({self.rng.randint(0, 3)}) {group(inner.body(1))}"
        inner = self.inside(("continue",), pixels=(u,), positions=(f"{u}.x", f"{u}.y"))
        region = (
            f"{self.e.position()}, {self.e.position()}, {self.rng.randint(1, 3)}, {self.rng.randint(1, 2)}"
        )
        return f"{u}@{self.rng.choice(['a', 'b'])}.box({region}) {group(inner.body(1))}"

    def private_array(self) -> str:
        t = self.shared.name("t")
        stores = [
            f"{t}[{self.e.integer(1)} & 3] {self.rng.choice(['=', '+='])} {self.value('int')};"
            for _ in range(2)
        ]
        use = self.inside(self.jumps, ints=(f"{t}[0]", f"{t}[2]") * 3, tables=(t,))
        return "\n".join([f"(array){t}[{self.rng.randint(1, 5)}];", *stores, use.result()])

    def reduction(self) -> str:
        if self.rng.random() < 0.6:
            name = self.shared.scalar(self.rng.choice(["0", "(-1)", "5"]))
            return f"{name} {self.rng.choice('++-|&')}= {self.value('int')};"
        kind = self.rng.choice(["int", "float"])
        name = self.shared.scalar(Expressions(self.rng, Scope()).of(kind, 0))
        operands = self.rng.sample([name, self.value(kind)], 2)
        return f"{name} = {self.rng.choice(['min', 'max'])}({', '.join(operands)});"

    def best(self) -> str:
        assert self.place
        operator = self.rng.choice(["<", "<=", ">", ">="])
        best = self.shared.scalar("INT_MAX" if "<" in operator else "INT_MIN")
        key = self.shared.name("key")
        tied = self.rng.choice([f"{self.value('int')} & 3", self.value("int"), self.value("float")])
        companions = [f"{self.shared.scalar('(-1)')} = {value};" for value in (*self.place, self.e.number(0))]
        return f"{key} = {tied};\nif ({key} {operator} {best}) {group([f'{best} = {key};', *companions])}"

    def last_value(self) -> str:
        return f"if {self.e.condition(2)} {self.shared.scalar('0')} = {self.value(self.rng.choice(KINDS))};"

    def scatter(self) -> str:
        index = self.e.integer(1) + self.rng.choice([" & 7", " % 5", ""])
        operator = self.rng.choice(["+=", "+=", "+=", "-=", "="])
        return f"{self.shared.array(6)}[{index}] {operator} {self.value('int')};"

    def append(self) -> str:
        target = f"{self.shared.array(self.rng.choice([3, 24]))}[{self.shared.scalar('0')}++]"
        return f"if {self.e.condition(2)} {target} = {self.value('int')};"

    def dependence(self) -> str:
        if self.rng.random() < 0.6:
            name = self.shared.scalar("1")
            return f"{name} = {name} * 31 + {self.value('int')};"
        name = self.shared.array(4)
        return f"{name}[{self.e.integer(1)} & 3] = {name}[{self.e.integer(0)} & 3] * 3 + {self.value('int')};"

    def rarely(self, statement: str) -> str:
        assert self.place
        x, y = self.place
        return f"if (({x} * 7 + {y} * 3) % {self.rng.choice([5, 23, 61])} == 0) {statement}"

    def drawing(self) -> str:
        colour, at = self.e.colour(1), f"<({self.e.position()}), ({self.e.position()})>"
        stage = choose(
            self.rng,
            (2, lambda: f"drawBox({colour}, {at}, [{self.rng.randint(1, 6)}, {self.rng.randint(1, 4)}])"),
            (2, lambda: f"drawLine({colour}, {self.e.position()}, {self.e.real(1)})"),
            (1, lambda: f"drawText({colour}, {at}, {self.e.number(0)})"),
        )
        return self.rarely(f"out > {stage} > out;")
