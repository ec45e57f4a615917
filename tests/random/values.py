"""Random programs with doubles, typed arrays, vectors, float images, planes, lists, strings and a table."""

from dataclasses import replace
from pathlib import Path

from tests.random.expressions import Expressions, choose
from tests.random.programs import BORDERS, Program
from tests.random.statements import Statements, group
from tests.random.wholes import Wholes
from tests.random.wide import WideChain

INT_ARRAYS = {"bytes": "uint8", "shorts": "int16", "levels": "uint16", "words": "int", "longs": "int64"}
FLOAT_ARRAYS = {"singles": "float", "doubles": "double"}
ARRAYS = {**INT_ARRAYS, **FLOAT_ARRAYS}
OUTPUTS = [*ARRAYS, "ints", "grid", "reals", "flow", "shown", "chained"]
CONVERSIONS = ["%d", "%+05d", "%#x", "%.3f", "%-9.2e", "%g", "%.17g", "%s", "%6.4s"]
SHIFTED = "img > Shifted > out { (image)out[img]; (p, q)@(img, out) { q = <1,0>p - <0,-1>p / 2; } }"


class ValueStatements(Statements):
    def statement(self) -> str:
        return choose(
            self.rng,
            (8, super().statement),
            (1, self.vector_variable),
            (0.7, self.text),
            (0.7, self.typed_scatter),
            (0.5, self.typed_private_array),
            (0.3, self.double_sum),
        )

    def result(self) -> str:
        assert self.place
        at, pick = ", ".join(self.place), self.rng.choice
        return choose(
            self.rng,
            (3, super().result),
            (2, lambda: f"{pick([*INT_ARRAYS])}[{at}] {pick(['=', '=', '+=', '*='])} {self.e.number(2)};"),
            (2, lambda: f"{pick([*FLOAT_ARRAYS])}[{at}] {pick(['=', '=', '*='])} {self.value('float')};"),
            (0.7, lambda: f"flow[{at}]{pick(['', '.yx'])} = {self.e.vector(2, 2)};"),
            (0.5, lambda: f"{pick(['out', 'f'])}.{pick('RGBA')}[{at}] = {self.e.number(2)};"),
        )

    def component(self) -> str:
        """Now and then outside, which is an error only for a constant."""
        assert self.place
        return self.rng.choice(["0", "1", f"({self.place[0]} + {self.e.integer(0)}) % 5"])

    def vector_variable(self) -> str:
        v, m, size, e = self.shared.name("vec"), self.shared.name("mat"), self.rng.randint(2, 4), self.e
        changes = [
            f"{v}.{''.join(self.rng.sample('xyzw'[:size], 2))} {e.pick(['=', '*=', '-='])} {e.vector(2, 1)};",
            f"{v}[{self.component()}] = {e.number(1)};",
            f"{m}[{self.component()}] = {v};",
            f"{m}[{self.component()}][{self.component()}] = {e.number(1)};",
            f"if {e.condition(1)} {v} = {e.pick([f'{m} * {v}', f'{v} * {m}', f'({m} * {m})[1]'])};",
        ]
        use = self.inside(self.jumps, floats=(f"{v}.x", f"{v}[1]", f"length({m} * {v})") * 3)
        starts = [f"{v} = {e.vector(size, 1)};", f"{m} = {e.matrix(size, 0)};"]
        return "\n".join([*starts, *self.rng.sample(changes, 3), use.result()])

    def string(self) -> str:
        values = [self.e.number(1) for _ in range(self.rng.randint(1, 3))]
        return f'format("{":".join(self.rng.choices(CONVERSIONS, k=len(values)))}", {", ".join(values)})'

    def text(self) -> str:
        return choose(
            self.rng,
            (2, lambda: self.rarely(f"print({self.string()});")),
            (2, lambda: self.rarely(f"emit(rows, n = {self.e.number(1)}, {self.field()});")),
            (1, lambda: self.rarely(f"{self.shared.scalar(self.string_literal())} = {self.string()};")),
            (1, lambda: f'if (format("%d", {self.e.integer(1)} & 1) == "1") {self.result()}'),
        )

    def string_literal(self) -> str:
        return self.rng.choice(['""', '"none"'])

    def field(self) -> str:
        values = {"s": self.string(), "c": self.e.colour(1), "v": self.e.vector(2, 0)}
        return " = ".join(self.rng.choice([*values.items()]))

    def typed_scatter(self) -> str:
        name = self.shared.array(6, self.rng.choice([*INT_ARRAYS.values()]))
        cell, value = f"{name}[{self.e.integer(1)} & 7]", self.value("int")
        folds = [f"{cell} {operator}= {value};" for operator in ("+", "+", "-", "|", "")]
        return self.rng.choice([*folds, f"{name}[1] = max({name}[1], {value});"])

    def typed_private_array(self) -> str:
        t, kind = self.shared.name("t"), self.rng.choice([*ARRAYS])
        stores = [f"{t}[{self.e.integer(1)} & 3] {operator} {self.e.number(2)};" for operator in ("=", "+=")]
        reads = {"ints" if kind in INT_ARRAYS else "floats": (f"{t}[0]", f"{t}[2]") * 3}
        return "\n".join([f"({ARRAYS[kind]} array){t}[3];", *stores, self.inside((), **reads).result()])

    def double_sum(self) -> str:
        return f"{self.shared.scalar('double(0)')} += {self.value('float')};"


class ValueProgram(Program):
    statements = ValueStatements

    def wholes(self) -> Wholes:
        images = ("a", "out", "f", "pictures[0]")
        return Wholes(Expressions(self.rng, self.scope), images, (*INT_ARRAYS,), (*FLOAT_ARRAYS,), ("flow",))

    def whole_statement(self) -> str:
        w, pick, depth = self.wholes(), self.rng.choice, self.rng.randint(1, 3)
        assign = pick(["=", "=", "+=", "*="])
        return choose(
            self.rng,
            (3, lambda: f"{pick(['f', 'f', 'f', 'out', 'pictures[0]'])} {assign} {w.picture(depth)};"),
            (3, lambda: f"{pick([*ARRAYS])} {assign} {w.numbers(depth)};"),
            (2, lambda: f"{w.plane()} {assign} {w.numbers(depth)};"),
            (1, lambda: f"flow {assign} {w.vectors(depth)};"),
            (2, lambda: f"print({w.reduction(depth - 1)});"),
            (1, lambda: f"pictures[pictures.size(0)] = {w.picture(depth - 1)};"),
            (1, lambda: f"layers[{pick(['1', 'layers.size(0)'])}] = {w.integers(depth)};"),
        )

    def walk(self, walked: str, kind: str) -> str:
        u = self.shared.name("u")
        near = (u, f"(<-1, 0>{u})", f"(<1, 1>{u})") * 2
        names: dict[str, tuple[str, ...]] = {"pixels": (u,)} if kind == "colour" else {f"{kind}s": near}
        statements = self.body((f"{u}.x", f"{u}.y"), **names)
        store = f"{u} {self.rng.choice(['=', '+='])} {statements.value(kind)};"
        if self.rng.random() < 0.4:
            pick = self.rng.choice
            at = f"{u}.xy {pick(['/ 2', '* 2', '* 0.75', ''])} - {pick(['0', '1', '2.5'])}"
            store += f" {u} += int({pick([f'singles[{at}]', f'sample(singles, {at})', f'bytes[{at}]'])});"
        return f"{u}@{walked} {group([store, *self.lines(statements)])}"

    def list_loop(self) -> str:
        k = self.shared.name("level")
        name, kind = self.rng.choice([("pictures", "colour"), ("layers", "int")])
        outer, before = self.scope, (f"{name}[max({k} - 1, 0)]",) * 3
        self.scope = outer.plus(ints=(k,), **{"images" if kind == "colour" else "int_grids": before})
        walk = self.walk(f"{name}[{k}]", kind)
        self.scope = outer
        return f"for ({k} = 0; {k} < {name}.size(0); {k}++) {walk}"

    def fold_loop(self) -> str:
        """A few trips of a block that is plain enough for them to become one."""
        pick, k = self.rng.choice, self.shared.name("level")
        u, v = self.shared.name("u"), self.shared.name("u")
        name = pick(["a", "f", f"a.{pick('RGB')}", *INT_ARRAYS, *FLOAT_ARRAYS])
        layer = f"{k}s[{k} % 2]" + ("" if name in ("a", "f") else f".{pick('RGB')}")
        value = pick(
            [f"max({u}, {v})", f"{u} / 2 + {v} * {k}", f"{u} * 0.75 + (<{k},1>{v})", f"{u} * 3 + {k}"]
        )
        after = pick(["", "", f"print({k});", f"if ({k} == chosen) break;", f"chosen = {k} % 2;"])
        block = f"({u}, {v})@({name}, {layer}) {{ {u} = {value}; }}"
        loop = f"for ({k} = 0; {k} < {self.rng.randint(2, 7)}; {k}++) {{ {block} {after} }}"
        return f"{{ (list){k}s = {{a, {pick('af')}}}; {loop} }}"

    def cell_block(self) -> str:
        pick = self.rng.choice
        return choose(
            self.rng,
            (1, lambda: self.walk(pick([*INT_ARRAYS]), "int")),
            (1, lambda: self.walk(pick([*FLOAT_ARRAYS]), "float")),
            (1, lambda: self.walk(f"{pick(['a', 'f'])}.{pick('RGB')}", "float")),
            (1, lambda: self.walk("f", "colour")),
            (2, self.list_loop),
            (2, self.fold_loop),
        )

    def step(self) -> list[str]:
        blocks = [self.pixel_block, self.window_block, *[self.cell_block] * 3, *[self.whole_statement] * 4]
        return self.shared.around(self.rng.choice(blocks)())

    def main(self) -> str:
        rng = self.rng
        lines = [
            *self.declarations(),
            *(f"({kind} array){name}[a];" for name, kind in ARRAYS.items()),
            "(array)flow[a];",
            "(float image)f[a];",
            "(p, q)@(a, f) { q = p * 1.5 - 60.25; flow[p.x, p.y] = q.rb / 50; }",
            *(
                f"{name} = a.{rng.choice('RGB')} * {rng.choice(['3', '-301', '0.37', '123456789'])};"
                for name in ARRAYS
            ),
            "(list)pictures = {a, b};",
            "(list)layers = {int(a.G), {{1, -2, 3}, {40, 50, 60}}};",
            "chosen = a.width % 2;",
        ]
        lines += [
            f"{name}.border = {rng.choice(BORDERS[:3])};"
            for name in (*ARRAYS, "f", "flow", "pictures[1]", "layers[0]")
            if rng.random() < 0.2
        ]
        self.scope = replace(self.scope, deep=True, doubles=rng.random() < 0.7).plus(
            images=("f", "pictures[chosen]"),
            int_grids=(*INT_ARRAYS, "layers[chosen]"),
            float_grids=(*FLOAT_ARRAYS, "f.G", "a.R"),
        )
        for _ in range(rng.randint(1, 4)):
            lines += self.step()
        lines += [
            *WideChain(rng, "chained").lines(),
            "shown = vec4(f);",
            "for (k = 0; k < pictures.size(0); k++) print(sum(int(pictures[k].Y * 64)), pictures[k][1, 0]);",
            "for (k = 0; k < layers.size(0); k++) print(sum(layers[k]), layers[k][1, 0]);",
        ]
        outputs = ", ".join(["a", "out", *OUTPUTS, "(table)rows"])
        return f"{SHIFTED}\n\n{{a, b}} > main({self.parameters()}) > {{{outputs}}} {group(lines)}"

    def write(self, folder: Path) -> list[str]:
        pictures = [name for name in super().write(folder) if not name.endswith(".npy")]
        return [*pictures, *(f"{name}.npy" for name in OUTPUTS), self.rng.choice(["rows.csv", "rows.jsonl"])]
