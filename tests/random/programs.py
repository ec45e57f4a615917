"""A random valid vp program, and its input files, from a seed."""

from dataclasses import replace
from pathlib import Path
from random import Random

from tests.random.expressions import Expressions, Scope, choose
from tests.random.pictures import Picture
from tests.random.statements import KINDS, Shared, Statements, group

# Around vector widths and warp sizes.
WIDTHS = [1, 1, 2, 3, 5, 7, 8, 15, 16, 17, 31, 33, 63, 64, 65, 97, 131, 259]
HEIGHTS = [1, 1, 2, 3, 4, 5, 7, 9, 17, 37]
BORDERS = ["clamp", "mirror", "wrap", "#tomato"]


class Program:
    statements = Statements

    def __init__(self, seed: int) -> None:
        self.rng = rng = Random(seed)
        self.frames = 3 if rng.random() < 0.15 else 1
        self.a = Picture(rng.choice(WIDTHS), rng.choice(HEIGHTS), rng.random() < 0.25, rng.random() < 0.15)
        self.b = Picture(rng.choice([1, 2, 3, 8]), rng.randint(1, 3), rng.random() < 0.25, self.a.deep)
        self.shared = Shared()
        self.scope = Scope(
            ints=("count", "a.width", "b.height"),
            floats=("gain",),
            images=("a", "a", "b", "out"),
            tables=("table",),
            deep=self.a.deep,
        )
        if self.frames > 1:
            self.scope = self.scope.plus(ints=("FRAME", "tick@last"), floats=("TIME",), images=("out@last",))
        functions = [self.function() for _ in range(rng.choice([0, 0, 1, 2]))]
        self.text = "\n\n".join([f"// seed {seed}", *functions, self.main()]) + "\n"

    def function(self) -> str:
        kind, name = self.rng.choice(KINDS), self.shared.name("F")
        scope = Scope(own_ints=("n",), functions=self.scope.functions).plus(**{f"own_{kind}s": ("x",)})
        e = Expressions(self.rng, scope)
        statements = Statements(self.rng, scope, self.shared, jumps=("return",), nesting=1)
        lines = [f"y = {e.of(kind, 1)};", *statements.body(2), f"y = {e.of(kind, 2)};"]
        self.scope = replace(self.scope, functions={**self.scope.functions, name: kind})
        return f"{{x, n}} > {name} > y {group(lines)}"

    def body(self, place: tuple[str, str], **names: tuple[str, ...]) -> Statements:
        scope = self.scope.plus(positions=place, **names)
        return self.statements(self.rng, scope, self.shared, place, ("continue",))

    def lines(self, statements: Statements) -> list[str]:
        return statements.body(self.rng.choice([0, 0, 1, 1, 2, 3, 4]))

    def pixel_block(self) -> str:
        p, q = self.shared.name("p"), self.shared.name("q")
        region = ", ".join(str(self.rng.randint(*ends)) for ends in [(-2, 5), (-2, 2), (1, 70), (1, 20)])
        forms = [f"{p}@a", f"{p}@a", f"(pixel){p}@out", f"({p}, {q})@(a, out)", f"{p}@a.box({region})"]
        head = self.rng.choice(forms)
        units = (p, q) if q in head else (p,)
        remembered = (p,) if self.frames > 1 and "box" not in head else ()
        statements = self.body((f"{p}.x", f"{p}.y"), pixels=units, remembered=remembered)
        return f"{head} {group(self.lines(statements))}"

    def window_block(self) -> str:
        w, p, q, cost = (self.shared.name(prefix) for prefix in ("w", "p", "q", "cost"))
        size = f"{self.rng.randint(1, 4)}, {self.rng.randint(1, 3)}"
        step = self.rng.choice(["", f" step [{size}]", f" step [{self.rng.randint(1, 5)}, 2]"])
        outer = self.body((f"{w}.x", f"{w}.y"), own_ints=(cost,))
        zipped = self.rng.random() < 0.5
        inner = outer.inside(("continue",), pixels=(p, q) if zipped else (p,), positions=(f"{p}.x", f"{p}.y"))
        term = inner.value("int")
        if zipped and not self.a.deep and self.rng.random() < 0.5:
            term = " + ".join(f"abs({p}.{c} - {q}.{c})" for c in "RGB"[: self.rng.randint(1, 3)])
        walk = [f"{cost} += {term};", *(inner.body(0) if self.rng.random() < 0.4 else [])]
        head = f"({p}, {q})@({w}, b)" if zipped else f"{p}@{w}"
        use = self.rng.choice([f"ints[{w}.x, {w}.y] = {cost};", f"{self.shared.scalar('0')} += {cost};"])
        lines = [f"{cost} = 0;", f"{head} {group(walk)}", use, *self.lines(outer)]
        return f"(box)[{'b' if zipped else size}]{w}@a{step} {group(lines)}"

    def cell_block(self) -> str:
        c = self.shared.name("cell")
        statements = self.body((f"{c}.x", f"{c}.y"), ints=(c, f"(<-1, 0>{c})", f"(<1, 1>{c})") * 2)
        return f"{c}@grid {group([f'{c} += ' + statements.value('int') + ';', *self.lines(statements)])}"

    def range_block(self) -> str:
        i = self.shared.name("r")
        statements = self.body((i, "0"))
        return f"{i}@range({self.rng.choice(['a.width', '0', '1', '300'])}) {group(self.lines(statements))}"

    def block(self) -> list[str]:
        text = choose(
            self.rng,
            (6, self.pixel_block),
            (2, self.window_block),
            (1, self.cell_block),
            (1, self.range_block),
        )
        return self.shared.around(text)

    def declarations(self) -> list[str]:
        rng = self.rng
        lines = [
            rng.choice(["(image)out[a];", "out = a;"]),
            "(array)ints[a];",
            "(array)grid[a];",
            "(array)reals[a];",
            "reals[0, 0] = 0.5;",
            "grid[0, 0] = 7;",
            "tick = 3 * FRAME + 1;" if self.frames > 1 else ";",
            f"(array)table = {{{', '.join(str(rng.randint(-300, 300)) for _ in range(8))}}};",
        ]
        lines += [f"{name}.border = {rng.choice(BORDERS)};" for name in ("a", "b") if rng.random() < 0.4]
        lines += [
            f"{name}.border = {rng.choice(BORDERS[:3])};" for name in ("table", "grid") if rng.random() < 0.2
        ]
        return lines

    def parameters(self) -> str:
        constants = Expressions(self.rng, Scope())
        return f"count = {constants.integer(0)}, gain = {constants.real(0)}"

    def main(self) -> str:
        lines = self.declarations()
        for _ in range(self.rng.choice([1, 1, 2, 2, 3])):
            lines += self.block()
        return f"{{a, b}} > main({self.parameters()}) > {{a, out, ints, grid, reals}} {group(lines)}"

    def write(self, folder: Path) -> list[str]:
        """Writes the script and its inputs, and returns vpi's arguments for a run in a subfolder."""
        (folder / "program.vp").write_text(self.text)
        (folder / "b.png").write_bytes(self.b.png(self.b.noise(self.rng)))
        number = "%d" if self.frames > 1 else "1"
        for frame in range(self.frames):
            (folder / f"a{frame + 1}.png").write_bytes(self.a.png(self.a.noise(self.rng)))
        inputs = ["../program.vp", f"../a{number}.png", "../b.png"]
        return [*inputs, f"a{number}.png", f"out{number}.png", "ints.npy", "grid.npy", "reals.npy"]
