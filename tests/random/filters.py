"""A small random program of a shape that the optimiser looks for, or that only just misses one."""

from dataclasses import replace
from pathlib import Path
from random import Random

from tests.random.expressions import choose
from tests.random.pictures import Picture
from tests.random.programs import BORDERS, WIDTHS
from tests.random.reshaped import interleaved, tile_stages, wholes
from tests.random.stages import Stage
from tests.random.statements import Shared, group

# Limits on the evaluator's work.
MOST_PIXELS, MOST_PAIRS = 50_000, 400_000


class FilterProgram:
    def __init__(self, seed: int) -> None:
        self.rng = rng = Random(seed)
        self.frames = 3 if rng.random() < 0.1 else 1
        widths = [rng.choice(WIDTHS), rng.randint(1, 700), rng.randint(2101, 2300), rng.randint(4201, 4400)]
        width = rng.choices(widths, [5, 12, 1.5, 1.5])[0]
        height = rng.randint(1, min(40, MOST_PIXELS // width) if rng.random() < 0.9 else 40)
        self.a = self.first_picture(width, height)
        self.template: Picture | None = None
        self.shared = Shared()
        self.functions: list[str] = []
        self.images = ["a"]  # all of one size; the last is the result so far
        self.arrays: list[str] = []
        shapes = [self.pipe, self.curve, self.look_up, self.tiles, self.match, self.long, self.reshaped]
        lines = rng.choices(shapes, [40, 20, 12, 10, 16, 2, 24])[0]()
        self.outputs = self.kept_images()
        self.text = "\n\n".join([f"// seed {seed}", *self.functions, self.main(lines)]) + "\n"

    def first_picture(self, width: int, height: int) -> Picture:
        return Picture(width, height, self.rng.random() < 0.15, self.rng.random() < 0.08)

    def kept_images(self) -> list[str]:
        return [image for image in self.images[:-1] if self.rng.random() < 0.15] + self.images[-1:]

    def pick(self, *options: object) -> str:
        return str(self.rng.choice(options))

    def maybe(self, chance: float, line: str) -> list[str]:
        return [line] if self.rng.random() < chance else []

    def border(self, chance: float, image: str) -> list[str]:
        return self.maybe(chance, f"{image}.border = {self.pick(*BORDERS)};")

    def region(self, image: str) -> str:
        x, y = self.rng.randint(-2, self.a.width // 3), self.rng.randint(-2, self.a.height // 3)
        width, height = (self.rng.randint(size // 2 + 1, size + 4) for size in (self.a.width, self.a.height))
        return f"{image}.box({x}, {y}, {width}, {height})"

    def new_image(self) -> str:
        self.images.append(self.shared.name("t"))
        return self.images[-1]

    def main(self, lines: list[str]) -> str:
        # A value that comes from a pixel is not known until the program runs.
        k = self.pick(self.rng.randint(0, 9), "int(a[0, 0].G) % 8", "a.width % 5 + FRAME")
        gain = self.pick("1.8", "0.45", "0.4 + a[0, 0].R / 128.0", "1.5 + FRAME")
        body = [f"k = {k};", f"gain = {gain};", *self.shared.before, *lines, *self.shared.after]
        inputs = "{a, b}" if self.template else "a"
        return f"{inputs} > main > {{{', '.join(self.outputs + self.arrays)}}} {group(body)}"

    def pipe(self) -> list[str]:
        count = self.rng.choice([2, 2, 2, 3, 3, 4])
        if self.rng.random() < 0.35:
            return self.called_pipe(count)
        return [line for _ in range(count) for line in [*self.interlude(), *self.stage()]]

    def called_pipe(self, count: int) -> list[str]:
        lines, calls = self.border(0.2, "a"), []
        for left in reversed(range(count)):
            name, fresh = self.shared.name("Stage"), self.rng.random() < 0.3
            body = group([self.body(Stage(self.rng, target="q" if fresh else "p"))])
            block = ["(image)made[img];", f"(p, q)@(img, made) {body}"] if fresh else [f"p@img {body}"]
            head = f"img > {name}(k = 1, gain = 1.5) > {'made' if fresh else 'img'}"
            self.functions.append(f"{head} {group([*self.border(0.25, 'img'), *block])}")
            calls.append(name + self.pick("", "(k, gain)"))
            if not left or self.rng.random() < 0.15:
                lines.append(f"{self.images[-1]} > {' | '.join(calls)} > {self.new_image()};")
                calls = []
        return lines

    def body(self, stage: Stage) -> str:
        return choose(
            self.rng, (12, stage.stencil), (6, stage.pointwise), (1, stage.costly), (1, stage.power)
        )

    def interlude(self) -> list[str]:
        """What may come between two stages."""
        image, place = self.pick(*self.images[-2:]), f"{self.a.width // 2}, {self.a.height // 2}"
        return [
            *self.border(0.3, self.images[-1]),
            *self.border(0.05, image),
            *self.maybe(0.12, self.pick("k += 3;", "gain *= 1.25;", f"k = int({image}[{place}].R) % 8;")),
            *self.maybe(0.06, f"{image}[{place}] = #08F;"),
            *self.maybe(0.03, f"print({image}[{place}].G);"),
        ]

    def earlier_pixel(self) -> str:
        image = self.pick(*self.images)
        return self.pick(
            f"{image}[p.x, p.y]",
            f"{image}[p.x + {self.rng.randint(-3, 3)}, p.y + {self.rng.randint(-3, 3)}]",
            f"{image}[a.width - 1 - p.x, {self.pick('p.y', 'p.y / 2', 0)}]",
            f"{image}[p.x + k, p.y - k]",
            f"sample({image}, p.x * 0.75, p.y + 0.5)",
            *["<0,0,-1>p", f"{image}@last[p.x, p.y]"] * (self.frames - 1),
        )

    def side_effect(self) -> str:
        return choose(
            self.rng,
            (2, lambda: f"{self.shared.scalar('0')} += int(p.G);"),
            (1, lambda: "{0} = max({0}, p.R - p.B);".format(self.shared.scalar("-300"))),
            (1, lambda: f"{self.shared.array(4)}[p.B / 64] += 1;"),
            (1, lambda: "if (p.x % 97 == 0 && p.y % 7 == 0) print(p.x, p.y, p.R);"),
        )

    def stage(self) -> list[str]:
        rng, source = self.rng, self.images[-1]
        stage = Stage(rng, others=(self.earlier_pixel(),) if rng.random() < 0.15 else ())
        lines, units, ranges = [], ["p"], [source]
        if len(self.images) > 1 and rng.random() < 0.3:
            units.append("o")
            ranges.append(self.pick(*self.images[:-1]))
            stage = replace(stage, others=(*stage.others, self.pick("o", "o", "<1,-1>o")))
        if rng.random() < 0.4:
            target = self.new_image()
            lines.append(self.pick(*[f"(image){target}[a];"] * 3, f"{target} = {source};"))
            if rng.random() < 0.25:
                ranges[0], stage = target, replace(stage, image=source)
            else:
                units.append("q")
                ranges.append(target)
                stage = replace(stage, target="q")
        if len(units) > 1:
            head = f"({', '.join(units)})@({', '.join(ranges)})"
        else:
            head = f"p@{self.region(ranges[0]) if rng.random() < 0.12 and self.frames == 1 else ranges[0]}"
        body = [self.body(stage)]
        if rng.random() < 0.12:
            body.insert(rng.randint(0, 1), self.side_effect())
        if stage.target == "q":
            body += self.maybe(0.08, "p = 255 - p;")
        return [*lines, f"{head} {group(body)}"]

    def curve(self) -> list[str]:
        stage = Stage(self.rng)
        body = [choose(self.rng, (7, stage.power), (3, stage.costly))]
        if "light" in body[0] and self.rng.random() < 0.15:
            self.arrays.append("lights")
            self.shared.before.append("(array)lights[a];")
            body.append("lights[p.x, p.y] = light;")
        return [f"p@a {group(body)}", *(self.stage() if self.rng.random() < 0.15 else [])]

    def long(self) -> list[str]:
        self.a = replace(self.a, height=min(self.a.height, 1 + 5000 // self.a.width))
        return [f"p@a {group([Stage(self.rng).long()])}"]

    def index(self, c: str = ".G") -> str:
        near = ["255 - {0}", "{0} + 1", "{0} - 1", "{0} / 2", "{0} + k", "{0} + p.B", "{0} - p.R", "<1,0>{0}"]
        return self.pick(*["{0}"] * 10, *near).format(f"p{c}")

    def array(self, name: str, rows: str = "") -> list[str]:
        size = self.pick(*[256] * 6, 255, 257, 128, 200, 300, 512, "252 + k")
        if name == "count":
            # It is an output, which must have one size in every frame.
            size = str(size).replace("k", "a.width % 5")
        return [
            f"(array){name}[{size}{rows}];",
            *self.maybe(0.3, f"{name}.border = {self.pick(*BORDERS[:3])};"),
        ]

    def look_up(self) -> list[str]:
        stage = Stage(self.rng)
        lines, row = self.histogram() if self.rng.random() < 0.6 else ([], "")
        entry = self.pick(
            *("255 - i", "i * 37 % 256", "i * i / 255", "i * 3 - 200", "i * 91 % 257", "i % 9 * 32 - 1"),
            *("i * 0.75 + 0.5", "255 * pow(i / 255.0, gain)", "i % 3 ? i : 65536 + i", "i % 5 ? i : 0.0 / 0"),
        )
        if lines and self.rng.random() < 0.4:
            table = f"count[{{0}}{row}] {self.pick('* 37 % 256', '* 9', '+ 0')}"
        else:
            fill = f"table[i] = {entry};"
            if lines:
                fill = f"below += count[i{row and ', 0'}]; table[i] = 255 * below / (a.width * a.height);"
            lines += [*self.array("table"), f"for (i = 0; i < table.size(0); i++) {{ {fill} }}"]
            table = self.pick(*["table[{0}]"] * 5, "table[{0}] / 2 + p.R / 2", "table[table[{0}]]")
        store = stage.store(lambda c: table.format(self.index(c)), whole=0)
        return [
            *lines,
            f"p@a {group([store, *self.maybe(0.05, 'table[p.R] = p.B;' if 'table' in table else ';')])}",
        ]

    def histogram(self) -> tuple[list[str], str]:
        """Also returns what follows the first index."""
        rng = self.rng
        rows, row = rng.choice(
            [*[("", "")] * 4, (", 4", ", p.R / 64"), (", 3", ", p.y % 4"), (", 256", ", p.B")]
        )
        amount = self.pick(*["+= 1"] * 6, "++", "+= 3", "-= 1", "+= k", "+= int(p.R)", "+= 70000", "+= 0.5")
        guard = self.pick(*[""] * 5, "if (p.R > 100) ", "if (p.x % 2) ", "if (p.B < 9) continue; ")
        body = [
            f"{guard}count[{self.index(Stage(rng).channel())}{row}] {amount};",
            *self.maybe(0.15, f"count[{self.index('.B')}{row}] += 1;"),
            *self.maybe(0.1, "p = 255 - p;"),
        ]
        self.arrays.append("count")
        head = f"p@{self.region('a') if rng.random() < 0.15 else 'a'}"
        return [*self.array("count", rows), f"{head} {group(body)}"], row

    def tiles(self) -> list[str]:
        rng = self.rng
        width = rng.choice([2, 4, 8, 16, rng.randint(1, 16), rng.randint(1, 16)])
        height = rng.choice([width, width, rng.randint(1, 16)])
        self.a = replace(self.a, height=max(self.a.height, rng.choice([1, height, 2 * height + 1])))
        across, down = (
            max(1, size + rng.choice([0] * 7 + [-1, -size // 2, 1, 3])) for size in (width, height)
        )
        size = self.pick(*[f"{width}, {height}"] * 4, f"{width} + k % 2, {height}")
        step = size if (across, down) == (width, height) else f"{across}, {down}"
        area = self.pick(width * height, "(tile.width * tile.height)")
        start, gather, result = rng.choice(
            [
                *[("#black", "total += p;", f"total / {area}")] * 4,
                ("#black", "total += p;", f"(total + {area} / 2) / {area}"),
                ("0", "total += p.G;", f"total / {area}"),
                ("0", "total += p.R * p.B;", f"total / {area} / 128"),
                ("#black", "total += <1,-1>p;", f"total / {area}"),
                ("#black", "total = max(total, p);", "total - tile.x % 64"),
                ("0", "if (p.R > 99) total += 255;", f"total / {area}"),
                ("#black", "total += p; p = 255 - p;", f"total / {area}"),
            ]
        )
        lines = self.border(0.2, "a")
        use = self.pick(
            *["p@tile {{ p = {0}; }}"] * 4,
            "p@tile {{ p = (p + {0}) / 2; }}",
            "p@tile {{ if (p.x > tile.x) p = {0}; }}",
            "p@tile {{ p = {0} + p.y - tile.y - <-1,0>p / 4; }}",
            "a[tile.x, tile.y] = {0};",
        ).format(result)
        if rng.random() < 0.3:
            lines.append(f"(image)small[a.width / {across} + 1, a.height / {down} + 1];")
            self.images.append("small")
            use = f"small[tile.x / {across}, tile.y / {down}] = {result};"
        body = group([f"total = {start};", f"p@tile {{ {gather} }}", use])
        return [
            *lines,
            f"(box)[{size}]tile@{self.region('a') if rng.random() < 0.1 else 'a'} step [{step}] {body}",
        ]

    def reshaped(self) -> list[str]:
        self.images.append("b")
        self.arrays.append("out")
        ground = self.region("a") if self.rng.random() < 0.2 else "a"
        lines = self.rng.choices(
            [tile_stages(self.rng, ground), interleaved(self.rng), wholes(self.rng)], [3, 1, 3]
        )[0]
        return [*self.border(0.2, "a"), "b = a;", *lines, "(p, q)@(a, b) { q = (q + 3 * p) % 256; }"]

    def match(self) -> list[str]:
        rng = self.rng
        width = rng.choice([rng.randint(1, 8), rng.randint(1, 40), rng.choice([4, 8, 16, 32, 33])])
        height = rng.randint(1, 9)
        self.template = replace(self.a, width=width, height=height)
        windows = MOST_PAIRS // (width * height * self.frames)
        across = min(self.a.width, windows)
        down = min(self.a.height, 41 - height, windows // across)
        if rng.random() < 0.95:  # else the template may not fit
            across, down = across + width - 1, down + height - 1
        self.a = replace(self.a, width=across, height=down)
        term = self.pick(
            *["abs(p.{0} - q.{0})"] * 12, "abs(q.{0} - p.{0})", "abs(p.{0} - q.G)", "abs(p.{0} + q.{0})"
        )
        terms = [term.format(c) for c in rng.sample("RGB", rng.choice([1, 2, 3, 3]))]
        terms += self.maybe(0.08, self.pick("1", "p.R - q.B", "abs(p.A - q.A)", "abs(<1,0>p.R - q.R)"))
        add = self.pick(
            *[f"cost += {' + '.join(terms)};"] * 3, " ".join(f"cost += {each};" for each in terms)
        )
        body = [
            f"cost = {self.pick(*[0] * 8, 7, -5000, 'k', 'w.x % 3', 2147483000)};",
            f"(p, q)@(w, b) {{ {self.pick(*[''] * 15, 'if (q.R > 50) ')}{add} }}",
            *self.maybe(0.08, self.pick("cost += w.y;", "cost /= 64;", "cost = -cost;")),
        ]
        for _ in range(rng.choice([1] * 7 + [2])):
            body.append(self.best_window())
        if rng.random() < 0.2:
            body.insert(rng.randint(2, len(body)), self.other_use())
        step = self.pick(*[""] * 8, " step [2, 1]", " step [3, 2]")
        return [f"(box)[b]w@{self.region('a') if rng.random() < 0.15 else 'a'}{step} {group(body)}"]

    def best_window(self) -> str:
        test = self.pick(*["<"] * 5, "<=", "<=", ">", ">=")
        starts = ["INT_MAX"] * 5 + ["0", "300", "20000", "1e9"] if "<" in test else ["-1", "0", "20000"]
        best = self.shared.scalar(self.pick(*starts))
        values = self.rng.choice(
            [["w.x", "w.y"]] * 4 + [[], ["w.x + 1000 * w.y", "cost + k", "a[w.x, w.y].G"]]
        )
        stores = [f"{best} = cost;", *(f"{self.shared.scalar('-1')} = {value};" for value in values)]
        extra = self.pick(
            *[""] * 8, " && w.x % 3 != 1", " && cost > 0", " && a[w.x, w.y].R > 60", " || w.x == 5"
        )
        return f"if (cost {test} {best}{extra}) {group(stores)}"

    def other_use(self) -> str:
        if self.rng.random() < 0.5:
            return f"{self.shared.scalar('0')} += {self.pick('int(cost)', 'cost < 2000')};"
        self.arrays.append("costs")
        self.shared.before.append("(array)costs[a];")
        return "costs[w.x, w.y] = cost;"

    def write(self, folder: Path) -> list[str]:
        """Writes the script and its inputs, and returns vpi's arguments for a run in a subfolder."""
        rng = self.rng
        (folder / "program.vp").write_text(self.text)
        number = "%d" if self.frames > 1 else "1"
        inputs = ["../program.vp", f"../a{number}.png"]
        for frame in range(self.frames):
            scene = self.a.patches(rng)
            (folder / f"a{frame + 1}.png").write_bytes(self.a.png(scene))
        if b := self.template:
            samples = b.patches(rng)
            if rng.random() < 0.6 and b.width <= self.a.width and b.height <= self.a.height:
                x, y = rng.randint(0, self.a.width - b.width), rng.randint(0, self.a.height - b.height)
                samples = scene[y : y + b.height, x : x + b.width]
            (folder / "b.png").write_bytes(b.png(samples))
            inputs.append("../b.png")
        return [
            *inputs,
            *(f"{name}-{number}.png" for name in self.outputs),
            *(f"{n}.npy" for n in self.arrays),
        ]
