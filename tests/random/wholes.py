"""Random expressions over whole images, planes and arrays of one size."""

from dataclasses import dataclass

from tests.random.expressions import COMPARISONS, Expressions, choose


@dataclass(frozen=True)
class Wholes:
    """As with numbers, an `integers` array is never one of floats, so its sum is exact."""

    e: Expressions  # for the operands that are single values
    images: tuple[str, ...]
    int_arrays: tuple[str, ...]
    float_arrays: tuple[str, ...]
    vector_arrays: tuple[str, ...]  # of vec2

    def plane(self) -> str:
        return f"{self.e.pick(self.images)}.{self.e.pick('RGBRGBA')}"

    def integers(self, depth: int) -> str:
        e, d, w = self.e, depth - 1, self.integers
        if depth <= 0:
            return e.pick([e.pick(self.int_arrays), f"int({self.plane()})"])
        return choose(
            e.rng,
            (4, lambda: f"({w(d)} {e.pick('++-*/%&|^')} {e.pick([w(d), e.integer(0)])})"),
            (1, lambda: f"({self.numbers(d)} {e.pick(COMPARISONS)} {e.number(0)})"),
            (1, lambda: f"({w(d)} {e.pick(['&&', '||'])} {e.pick([self.numbers(d), e.number(0)])})"),
            (1, lambda: f"{e.pick(['min', 'max'])}({w(d)}, {w(d)})"),
            (1, lambda: f"{e.pick(['floor', 'round', 'int'])}({self.numbers(d)})"),
        )

    def numbers(self, depth: int) -> str:
        e, d, w = self.e, depth - 1, self.numbers
        if depth <= 0:
            return e.pick([e.pick(self.float_arrays), self.plane(), self.integers(0)])
        return choose(
            e.rng,
            (4, lambda: f"({w(d)} {e.pick('+-*/')} {e.pick([w(d), e.real(1)])})"),
            (2, lambda: f"{e.pick(['sqrt', 'abs', 'sin', 'log', 'fract', 'double', 'float'])}({w(d)})"),
            (1, lambda: f"{e.pick(['mix', 'clamp'])}({w(d)}, {e.real(0)}, {w(d)})"),
            (1, lambda: f"({self.integers(d)} ? {w(d)} : {e.pick([w(d), e.number(0)])})"),
            (1, lambda: f"{self.picture(d)}.{e.pick('YVHG')}"),
            (1, lambda: e.pick([f"length({self.vectors(d)})", f"dot({self.vectors(d)}, {e.vector(2, 0)})"])),
            (1, lambda: self.integers(depth)),
        )

    def vectors(self, depth: int) -> str:
        e, d, w = self.e, depth - 1, self.vectors
        if depth <= 0:
            return e.pick(self.vector_arrays)
        return choose(
            e.rng,
            (2, lambda: f"vec2({self.numbers(d)}, {e.pick([self.numbers(d), e.number(0)])})"),
            (2, lambda: f"({w(d)} {e.pick('+-*')} {e.pick([w(d), self.numbers(d), e.vector(2, 0)])})"),
            (1, lambda: e.pick([f"{w(d)}.yx", f"normalize({w(d)})", f"({e.matrix(2, 0)} * {w(d)})"])),
        )

    def picture(self, depth: int) -> str:
        e, d, w = self.e, depth - 1, self.picture
        if depth <= 0:
            return e.pick(self.images)
        operand = e.pick([w(d), w(d), self.numbers(d), e.number(0), e.colour(0)])
        return choose(
            e.rng,
            (5, lambda: f"({w(d)} {e.pick('++--*/')} {operand})"),
            (1, lambda: f"{e.pick(['min', 'max'])}({w(d)}, {operand})"),
            (1, lambda: f"{e.pick(['abs', 'sqrt', 'floor', '-'])}({w(d)})"),
            (1, lambda: f"mix({w(d)}, {operand}, {e.real(0)})"),
            (1, lambda: f"Shifted({w(d)})"),
        )

    def reduction(self, depth: int) -> str:
        """Float sums are left out: their order is free."""
        e = self.e
        anything = e.pick([self.numbers, self.picture, self.vectors])
        return choose(
            e.rng,
            (1, lambda: f"{e.pick(['sum', 'mean'])}({self.integers(depth)})"),
            (1, lambda: f"{e.pick(['min', 'max'])}({anything(depth)})"),
        )
