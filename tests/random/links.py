"""The kinds of link in a chain. Each adds blocks that read the result so far and leave the next."""

from collections.abc import Callable
from dataclasses import replace

from tests.random.chain import Chain
from tests.random.expressions import choose
from tests.random.grids import AXES, Grid, Walk, mapping, moved, plus
from tests.random.statements import group

# On both sides of vector widths and of budgets for unrolling.
COUNTS = [1, 2, 3, 3, 4, 5, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 70, 129, 257, 300]


def loop(ch: Chain, i: str, first: int, count: int) -> str:
    last = first + count - 1
    return ch.pick(
        *[f"for ({i} = {first}; {i} <= {last}; {i}++)"] * 5,
        f"for ({i} = {last}; {i} >= {first}; {i}--)",
        f"for ({i} = {first}; {i} <= {last}; {i} += 2)",
        f"for ({i} = {first}; {i} < {last} + k % 3; {i}++)",
        f"{i}@range({first}, {last + 1})",
    )


def pointwise(ch: Chain) -> None:
    w = ch.walk()
    e = ch.expressions(w, w.near(), w.near(), ch.other(w.place))
    value = choose(
        ch.rng,
        (3, lambda: ch.blend([w.near(), ch.other(w.place)])),
        (2, lambda: f"{w.near()} + {e.integer(2)} % 64"),
        (1, lambda: f"({w.near()} + {ch.other(w.place)} + 1) {ch.pick('/ 2', '>> 1')}"),
        (1, lambda: f"{e.condition(2)} ? {w.near()} : {ch.other(w.place)}"),
        (2, lambda: e.number(3)),
    )
    ch.block(w, ch.store(w, value))


def stencil(ch: Chain) -> None:
    rng, w = ch.rng, ch.walk(colour=True)
    reach = rng.choice([1, 1, 1, 2, 2, 3, 9, 70])
    line = sorted({-reach, *range(-min(reach, 2), min(reach, 2) + 1), reach})[rng.choice([0, 0, 0, 1]) :]
    across, down = [w.near(d, 0) for d in line], [w.near(0, d) for d in line]
    anywhere = [w.read(moved(w.place, *(rng.randint(-reach, reach) for _ in AXES))) for _ in range(3)]
    square = [w.near(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    deeper = [w.read(moved(w.place, 0, 0, d)) for d in line] if len(w.place) > 2 else down
    reads = rng.choice([across, across, down, deeper, square, anywhere, [w.near("k", 0), w.near(1, "-k")]])
    ch.block(w, ch.store(w, ch.blend(reads + [ch.other(moved(w.place, 1, -1))] * ch.chance(0.2))))


def looped_stencil(ch: Chain) -> None:
    """Box sums, extremes and dot products, over a line or a rectangle of any size."""
    table = filled(ch, (ch.rng.choice([3, 9, 70]), 5)) if ch.chance(0.3) else None
    w = ch.walk(colour=True)
    i, j, total = ch.names("i", "j", "sum")
    count = ch.trips(w.target.cells, *COUNTS)
    rows = ch.trips(w.target.cells * count, 1, 1, 2, 3, 5)
    first = ch.rng.choice([-(count // 2), -(count // 2), 0, 1 - count])
    dx, dy = ch.rng.choice([(i, j), (i, j), (j, i), (f"2 * {i}", j), (f"-{i}", f"{i} / 4 + {j}")])
    read = w.near(dx, dy)
    weight = ch.pick(f"({i} + 3) * ({j} + 2)", f"exp(-{i} * {i} / 18.0)", f"({i} & 3)", read, w.near(0, 1))
    if table:
        weight = table.at([plus(i, -first), f"{j} + 2"])
    step = ch.pick(
        *[f"{total} += {read};"] * 3,
        *[f"{total} += {weight} * {read};"] * (9 if table else 3),
        f"{total} = {ch.pick('min', 'max')}({total}, {read});",
        f"if ({i} * {i} + {j} * {j} <= {count}) {total} += {read};",
        f"{total} = {total} / 2 + {read};",
    )
    start = ch.pick(0, 0, "0.0", w.near()) if w.channel else ch.pick("#black", w.near())
    loops = f"{loop(ch, j, -(rows // 2), rows)} {loop(ch, i, first, count)}"
    result = ch.mean(total, count * rows) if "+=" in step else total
    ch.block(w, f"{total} = {start};", f"{loops} {step}", ch.store(w, result))


def resample(ch: Chain) -> None:
    """Strided, divided, reversed and exchanged indexes."""
    rng, source = ch.rng, ch.last
    rank = len(source.sizes)
    maps = [mapping(rng, size) if ch.chance(0.5) else ("{i}", size) for size in source.sizes]
    if all(form == "{i}" for form, _ in maps):
        maps[0] = mapping(rng, source.sizes[0])
    order = rng.sample(range(rank), rank) if ch.chance(0.15) else list(range(rank))
    sizes = tuple(maps[axis][1] + rng.choice([0, 0, 0, 1, 5]) for axis in order)
    w = ch.walk(sizes, colour=True)
    own = [w.place[order.index(axis)] for axis in range(rank)]

    def read(axis: int, before: int, after: int) -> str:
        indexes = []
        for at, (form, _) in enumerate(maps):
            i = f"({plus(own[at], before)})" if at == axis and before else own[at]
            index = form.format(i=i, j=own[at - 1], n=source.size(at))
            indexes.append(plus(f"({index})", after) if at == axis and after else index)
        return w.read(indexes)

    axis = rng.choice([0, rng.randrange(rank)])
    taps: list[tuple[int, int]] = rng.choice(
        [[(0, 0)], [(0, 0), (1, 0)], [(0, 0), (0, 1)], [(0, -1), (0, 0), (0, 1)]]
    )
    ch.block(w, ch.store(w, ch.blend([read(axis, *tap) for tap in taps])))


def pyramid(ch: Chain) -> None:
    levels = [ch.last]
    for _ in range(ch.rng.randint(1, 3)):
        for axes in ch.rng.choice([[{0}, {1}], [{1}, {0}], [{0, 1}]]):
            w = ch.walk(tuple((n + 1) // 2 if at in axes else n for at, n in enumerate(ch.last.sizes)), True)
            doubled = [f"2 * {index}" if at in axes else index for at, index in enumerate(w.place)]
            offsets = ch.rng.choice([(0, 1), (-1, 0, 1), (-1, 0, 1, 2), (-2, -1, 0, 1, 2)])
            reads = [w.read(moved(doubled, d * (0 in axes), d * (1 in axes))) for d in offsets]
            ch.block(w, f"{w.cell} = {ch.blend(reads)};")
        levels.append(ch.last)
    for fine in reversed(levels[:-1]):
        w = ch.walk(fine.sizes, colour=True)
        forms = ["{0} / 2", ch.pick("({0} + 1) / 2", "({0} - 1) / 2", "{0} / 2 - 1 + 2 * ({0} % 2)")]
        reads = [
            w.read([form.format(index) for form, index in zip((x, y), w.place, strict=False)] + w.place[2:])
            for y in forms
            for x in forms
        ]
        ch.block(w, f"{w.cell} = {fine.at(w.place, ch.channel())} {ch.pick('+', '-')} {ch.blend(reads)} / 2;")


def layers(ch: Chain) -> None:
    """Adds an axis, or folds one away."""
    source = ch.last
    rank = len(source.sizes)
    if rank == 1 or (rank < 4 and ch.chance(0.6)):
        axis, count = ch.rng.choice([0, rank, rank]), ch.rng.choice([1, 2, 3, 4, 8])
        sizes = (*source.sizes[:axis], count, *source.sizes[axis:])
        if ch.chance(0.5):
            w = ch.walk(sizes)
            layer, rest = w.place[axis], w.place[:axis] + w.place[axis + 1 :]
            value = ch.pick(f"{w.read(rest)} - 9 * {layer}", f"{layer} ? {w.read(rest)} : {ch.other(rest)}")
            ch.block(w, ch.store(w, value))
            return
        target, (c, place, value) = ch.fresh(sizes), unit_of(ch, source)
        cells = [target.at([*place[:axis], str(n), *place[axis:]]) for n in range(count)]
        ch.add(f"{c}@{source.name} {group([f'{cell} = {ch.blend([value, place[0]])};' for cell in cells])}")
        return
    axis = ch.rng.choice([0, rank - 1, rank - 1, ch.rng.randrange(rank)])
    w = ch.walk(source.sizes[:axis] + source.sizes[axis + 1 :])
    i, total, where = ch.names("i", "sum", "where")
    read = w.read([*w.place[:axis], i, *w.place[axis:]])
    step = ch.pick(f"{total} += {read};", f"if ({read} > {total}) {{ {total} = {read}; {where} = {i}; }}")
    walk = f"for ({i} = 0; {i} < {ch.pick(source.size(axis), source.sizes[axis])}; {i}++) {step}"
    result = ch.mean(total, source.sizes[axis]) if "+=" in step else f"{total} + {where}"
    ch.block(w, f"{{{total}, {where}}} = {{0, 0}};", walk, ch.store(w, result))


def unit_of(ch: Chain, grid: Grid) -> tuple[str, list[str], str]:
    """For a block over this grid: its unit, the unit's indexes, and its value."""
    c = ch.shared.name("c")
    return c, [f"{c}.{axis}" for axis in AXES[: len(grid.sizes)]], c + ch.channel() * grid.image


def repeated(ch: Chain) -> None:
    """One or two grids that a loop updates again and again, as a simulation does."""
    first = ch.last
    stencil(ch)
    pair = [ch.last] if first == ch.last or ch.chance(0.4) else [first, ch.last]
    ch.border(ch.last)
    n, *units = ch.names("n", *"uv"[: len(pair)])
    walks = [Walk("", grid, grid, [], u, u, ".G") for grid, u in zip(pair, units, strict=True)]
    body = []
    for w in walks:
        around = [w.near(*d) for d in ch.rng.sample([(1, 0), (-1, 0), (0, 1), (0, -1), (2, 2)], 3)]
        body.append(f"{w.cell} = {ch.blend([*around, walks[0].near(), n])};")
    head = f"({', '.join(units)})@({', '.join(grid.name for grid in pair)})"
    trips = ch.trips(first.cells * 5, 1, 2, 3, 4, 9)
    halving = f"for ({n} = {1 << trips - 1}; {n}; {n} >>= 1)"
    ch.add(f"{halving if ch.chance(0.3) else loop(ch, n, 0, trips)} {head} {group(body)}")


def gather(ch: Chain) -> None:
    w = ch.walk()
    x, y, u, v = w.place[0], w.place[:2][-1], *ch.names("u", "v")
    across = ch.pick(f"{x} + {w.near()} / 16 - 8", f"{x} * gain - 3", f"{x} + 9 * sin({y} * 0.7)", w.near())
    down = ch.pick(y, f"{y} + {ch.other(w.place)} / 64 - 2", f"{y} * 0.8 + {x} * 0.1")
    reads = [w.read([plus(f"floor({u})", d), f"floor({v})", *w.place[2:]]) for d in (0, 1)]
    value = ch.pick(
        w.read([u, v, *w.place[2:]]),
        w.read([x, v, f"{u} % 3"]),
        w.near(f"int({u}) % 5", f"int({v}) % 2"),
        f"mix({reads[0]}, {reads[1]}, {u} - floor({u}))",
        *[f"sample({w.source.name}, {u}, {v}){w.channel}"] * (2 * w.source.image),
    )
    ch.block(w, f"{u} = {across};", f"{v} = {down};", ch.store(w, value))


def divergent(ch: Chain) -> None:
    """Loops that neighbouring cells leave at different times."""
    w = ch.walk()
    n, m, z, total = ch.names("n", "m", "z", "sum")
    most = ch.trips(w.target.cells * 3, 2, 5, 9, 20, 70)
    e = ch.expressions(w, z, z, n, total, w.near())

    def test() -> str:
        return choose(
            ch.rng,
            (3, lambda: f"{z} {ch.pick('>', '<')} {ch.pick(2, 30, 128, 200)}"),
            (2, lambda: f"int({z} + {n}) % {ch.pick(2, 3, 7, 31)} == 0"),
            (2, lambda: f"{w.near(n, 0)} > {ch.pick(z, 200)}"),
            (1, lambda: ch.pick(f"{n} == k", f"{n} > {w.place[0]} % 9", f"{n} > {w.place[-1]}")),
            (1, lambda: e.condition(2)),
        )

    advance = ch.pick(
        f"{z} = {z} % 2 ? 3 * {z} + 1 : {z} / 2;",
        f"{z} = {z} * {z} / 128.0 + {w.place[0]} * 0.3 - 9;",
        f"{z} = ({z} * 5 + {n} + 1) & 255;",
        f"{z} = {w.read([z, *w.place[1:]])};",
        f"{z} += {w.near(n, f'-{n}')} / 8;",
    )
    inner = f"for ({m} = 0; {m} < (int({z}) & 3); {m}++)"
    steps = [
        f"if ({test()}) break;",
        f"if ({test()}) continue;",
        f"if ({test()}) {{ {total} -= {n}; {ch.pick('break', 'continue')}; }} else {total} += 2;",
        f"if ({test()}) {{ if ({test()}) break; {z} += 1; }}",
        f"{inner} {{ if ({test()}) {ch.pick('break', 'continue')}; {total} += {m} + 1; }}",
        f"if ({test()}) {w.cell} = {n};",
        f"{total} += {e.integer(2)} % 16;",
    ]
    body = [advance, f"{total} += {ch.pick(1, z, n)};", *ch.rng.sample(steps, ch.rng.randint(1, 3))]
    ch.rng.shuffle(body)
    head = ch.pick(
        *[f"for ({n} = 0; {n} < {most}; {n}++)"] * 3,
        f"for ({n} = 0; {n} < {most} && !({test()}); {n}++)",
        f"for ({n} = {w.place[0]} % 4; {n} < int({w.near()}) % {most + 1}; {n} += 1 + (int({z}) & 1))",
        f"{n} = 0;\nwhile ({n}++ < {most})",
    )
    result = ch.pick(f"{total} + {n} + {z}", f"{total} - {n} + {w.near()}", f"{n} < {most} ? {z} : {total}")
    store = ch.store(w, result) if steps[5] not in body else f"if ({test()}) {w.cell} = {result};"
    ch.block(w, f"{{{z}, {total}}} = {{{w.near()}, 0}};", f"{head} {group(body)}", store)


def scan(ch: Chain) -> None:
    """Recurrences along one axis, in either direction, carried by a variable or by the array itself."""
    rng, source = ch.rng, ch.last
    ch.border(source, 0.3)
    target = source if not source.image and ch.chance(0.3) else ch.fresh()
    rank = len(source.sizes)
    axis, place = rng.choice([0, min(1, rank - 1), rng.randrange(rank)]), ch.names(*AXES[:rank])
    i, size, channel = place[axis], target.size(axis), ch.channel()
    if source.image and target.image and ch.chance(0.5):
        channel = ""
    passes = []
    for by in rng.choice([[1], [-1], [1, -1], [-1, 1]]):
        carry, n = ch.names("carry", "n")
        here, cell = source.at(place, channel), target.at(place)
        before = target.at(moved(place, *[0] * axis, -by * rng.choice([1, 1, 1, 2])))
        if ch.chance(0.1):  # this reads the line beside it, so lines are no longer independent
            before = target.at(
                moved(place, *(-by if at == axis else rng.choice([-1, 1]) for at in range(rank)))
            )
        leaving = source.at(moved(place, *[0] * axis, -5 * by), channel)
        step = ch.pick(
            *("{0} + {1}", "mix({0}, {1}, 0.3)", "({0} * 3 + {1}) / 4", "min({0} + 9, {1})"),
            *("max({0} - gain, {1})", "({0} * 31 + {1}) % 256", f"{{0}} + {{1}} - {leaving}"),
            *["{1} > 100 ? {0} + 1 : 0"] * bool(channel),
        )
        if target.image or ch.chance(0.6):
            body = [f"{carry} = {step.format(carry, here)};", f"{cell} = {carry};"][
                :: rng.choice([1, 1, 1, -1])
            ]
        else:
            body = [f"{cell} = {step.format(before, here)};"]
        if channel and ch.chance(0.15):
            body.insert(rng.randint(0, 2), f"if ({here} > 235) {ch.pick('break', 'continue')};")
        skip = rng.choice([0, 0, 0, 1, 3])
        head = f"for ({i} = {skip}; {i} < {size}; {i}++)"
        if by < 0:
            head = f"for ({i} = {size} - {1 + skip}; {i} >= 0; {i}--)"
        if ch.chance(0.25):
            head = f"for ({n} = 0; {n} < {size}; {n}++)"
            body.insert(0, f"{i} = {n if by > 0 else f'{size} - 1 - {n}'};")
        edge = source.at([*place[:axis], "0" if by > 0 else f"{size} - 1", *place[axis + 1 :]], channel)
        passes.append([f"{carry} = {ch.pick(edge, 0 if channel else '#black')};", f"{head} {group(body)}"])
        if not target.image:
            source = target
    across = "".join(f"{place[at]}@range({target.size(at)}) " for at in reversed(range(rank)) if at != axis)
    if target.image:  # a block would not see its own stores
        passes = passes[-1:]
    for lines in [sum(passes, [])] if ch.chance(0.5) else passes:
        ch.add(across + group(lines))


def sweeps(ch: Chain) -> None:
    """Scans in blocks of their own, each of which reads the lines that the one before left."""
    rank = len(ch.last.sizes)
    axis, first = ch.rng.randrange(min(rank, 2)), ch.last
    for _ in range(ch.rng.choice([2, 2, 3])):
        source = ch.last
        ch.border(source, 0.3)
        target, (line, i, carry) = ch.fresh(), ch.names("line", "i", "carry")
        channel = "" if source.image and target.image and ch.chance(0.5) else ch.channel()
        size, lines = first.size(axis), first.size(1 - axis)
        along = ch.pick(i, i, f"{size} - 1 - {i}", f"{i} + 1")
        seen = ch.pick(*[along] * 5, f"{i} - 2", f"{i} / 2", f"{i} + {line} % 3")
        beside = ch.pick(*[line] * 9, f"{line} + 1")
        here = source.at([beside, seen] if axis else [seen, beside], channel)
        step = ch.pick(
            f"mix({carry}, {here}, 0.3)", f"({carry} * 3 + {here}) / 4", f"max({carry} - 9, {here})"
        )
        test = ch.pick(*[""] * 5, f"if ({i} % 5) ", f"if ({line} & 2) ")
        store = f"{test}{target.at([line, along] if axis else [along, line])} = {carry};"
        walk = f"for ({i} = 0; {i} < {size}; {i}++) {{ {carry} = {step}; {store} }}"
        ch.add(f"{line}@range({lines}) {{ {carry} = {0 if channel else '#black'}; {walk} }}")
        axis = axis if rank == 1 or ch.chance(0.85) else 1 - axis


def own_array(ch: Chain) -> None:
    """An array for each iteration, filled from its neighbours and then sorted, counted or searched."""
    w = ch.walk()
    own, i, j, held = ch.names("own", "i", "j", "held")
    count = ch.trips(8 * w.target.cells, 3, 5, 9, 9, 70)
    sizes = ch.pick(count, count, f"{count} + k", f"{count}, 2")
    cell = own + ("[{}, 1]" if "," in sizes else "[{}]")
    at, before = cell.format(j), cell.format(f"{j} - 1")
    work = ch.pick(
        f"{cell.format(i)} = {w.near(i)};",
        f"if ({w.near(i)} > 99) {cell.format(f'{i} + 1')} = {w.near(0, i)};",
        f"{cell.format(f'int({w.near(i)}) % {count}')} += {ch.pick(1, i, w.near())};",
        f"{{ {held} = {w.near(i)}; for ({j} = {i}; {j} > 0 && {before} > {held}; {j}--) {at} = {before};"
        f" {at} = {held}; }}",
    )
    again = ch.pick("", "", f"if ({w.near(1)} < 50) {{ (array){own}[{sizes}]; }}")
    reads = [cell.format(ch.pick(0, count // 2, count, "k", f"int({w.near()}) % {count + 1}")) for _ in "ab"]
    lines = f"(array){own}[{sizes}];", f"for ({i} = 0; {i} < {count}; {i}++) {work}", again
    ch.block(w, *lines, ch.store(w, ch.blend(reads)))


def place_cells(ch: Chain) -> None:
    """Stores at computed places, which are distinct or only nearly so."""
    source = ch.last
    c, place, value = unit_of(ch, source)
    x, y = place[0], place[1] if place[1:] else "0"
    width, height = (*source.sizes, 1)[:2]
    sizes, targets = ch.rng.choice(
        [
            ((2 * width, height), [[f"2 * {x}", y], [f"2 * {x} + {ch.pick(1, 1, 1, 2, -1, 'k')}", y]]),
            ((2 * width, 2 * height), [[f"2 * {x} + {i}", f"2 * {y} + {j}"] for i in "01" for j in "01"]),
            ((width, 2 * height), [[x, f"2 * {y}"], [x, f"2 * {y} + {ch.pick(1, 1, 1, 2)}"]]),
            ((height, 8, width // 8 + 1), [[y, f"{x} % 8", f"{x} / {ch.pick(8, 8, 8, 9, 4)}"]]),
            ((8, width // 8 + 1, height), [[f"({x} - 3) % {ch.pick(8, 8, 7)}", f"({x} - 3) / 8", y]]),
            ((width * height,), [[f"{y} * {ch.pick(source.size(0), width, width - 1)} + {x}"]]),
            ((height, width), [[y, x]]),
            ((width, height), [[f"{source.size(0)} - 1 - {x}", y]]),
            ((width, height), [[ch.pick(f"{x} + {y}", f"{x} - k", f"{x} / 2", f"{x} * k", f"{x} ^ 1"), y]]),
            ((width, height), [[f"{x} + int({value}) % 4", y]]),
        ]
    )
    target = ch.fresh(sizes + source.sizes[2:][: 4 - len(sizes)])
    ch.border(target, 0.2)
    guard = ch.pick("", "", "", f"if ({value} > 90) ")
    stores = [f"{guard}{target.at(at + place[2:])} = {ch.blend([value, x])};" for at in targets]
    ch.add(f"{c}@{source.name} {group(stores)}")


def two_layers(ch: Chain) -> None:
    """Rounds that read one layer of an array and store to another, or now and then to the same."""
    source = ch.last
    target = ch.fresh((*(*source.sizes, 1)[:2], 3))
    c, x, y, i = ch.names("c", "x", "y", "i")
    ch.add(f"{c}@{target.name} {{ {c} = {source.at([f'{c}.x', f'{c}.y'], ch.channel())} + {c}.z; }}")
    ch.border(target)
    old, now = ch.rng.choice([(f"{i} % 2", f"1 - {i} % 2"), (i, f"{i} + 1"), ("k % 3", i), (f"{i} - 1", i)])
    reads = [target.at([*moved([x, y], *(ch.rng.randint(-1, 1) for _ in "xy")), old]) for _ in range(3)]
    walk = ch.pick(f"{y}@range({target.size(1)})", f"for ({y} = 0; {y} < {target.size(1)}; {y}++)")
    store = f"{target.at([x, y, now])} {ch.pick('=', '=', '+=')} {ch.blend(reads)};"
    ch.add(f"for ({i} = 0; {i} < 2 + k % 2; {i}++) {walk} {x}@range({target.size(0)}) {{ {store} }}")


def nested_loops(ch: Chain) -> None:
    """A picture walked by plain loops, in any order, whose iterations are independent or only nearly so."""
    source = ch.last
    ch.border(source, 0.4)
    rank = len(source.sizes)
    place = ch.names(*AXES[:rank])
    turned = rank == 2 and ch.chance(0.3)
    target = ch.fresh(source.sizes[::-1] if turned else ())
    ch.border(target, 0.2)
    total, t = ch.names("total", "t")
    read, at = list(place), list(place)
    if turned:
        read.reverse()
    for indexes, grid in (read, source), (at, target):
        axis = ch.rng.randrange(rank)
        forms = ["{0}"] * 6 + ["{1} - 1 - {0}"] * 2 + ["2 * {0}", "{0} + k", "{0} - 1", "{0} / 2", "{0} * k"]
        indexes[axis] = ch.pick(*forms).format(indexes[axis], grid.size(axis))
    value = ch.blend([source.at(read, ch.channel()), source.at(moved(read, 1), ch.channel()), place[0]])
    cell = target.at(at, ".G")
    half = f"{target.size(0)} / 2 - {ch.pick(0, 0, 0, 1, 'k')}"
    counts = [target.size(axis) for axis in range(rank)]
    body = ch.rng.choice(
        [
            *[[f"{cell} = {value};"]] * 5,
            [f"{t} = {value};", f"if ({t} > 70) {cell} = {t}; else continue;", f"{total} += int({t}) % 9;"],
            [f"{cell} += {value};"],
            [f"{cell} = {value} + {target.at(moved(at, *ch.rng.choice([[-1], [0, -1], [-20]])), '.G')} / 2;"],
            [f"{cell} = {value};", f"{target.at(moved(at, half), '.G')} = {place[0]};"],
            [f"{total} = ({total} + int({value})) / 2;", f"{cell} = {total};"],
        ]
    )
    if half in body[-1]:
        counts[0] += " / 2"
    axes = list(range(rank))[::-1] if ch.chance(0.7) else ch.rng.sample(range(rank), rank)
    ranges = 0 if target.image and "+" in body[0] else ch.rng.choice([0, 0, 1, 1, rank])
    heads = [
        f"{place[d]}@range({counts[d]})"
        if depth < ranges
        else f"for ({place[d]} = 0; {place[d]} < {counts[d]}; {place[d]}++)"
        for depth, d in enumerate(axes)
    ]
    ch.add(f"{total} = 0;", f"{' '.join(heads)} {group(body)}", f"print({total});")


def guarded_cells(ch: Chain) -> None:
    """A loop that runs past its iteration's own cells, with tests that keep it to them or nearly so."""
    source = ch.last
    c, place, value = unit_of(ch, source)
    count = ch.rng.choice([1, 2, 3, 4])
    target = ch.fresh((count * source.sizes[0], *source.sizes[1:]))
    low, high = ch.pick(0, 0, 0, 1, -1), ch.pick(count, count, count, count + 1)
    cell = target.at([f"{count} * {place[0]} + at", *place[1:]])
    store = f"{cell} = {ch.blend([value, 'at'])};"
    body = ch.pick(
        f"if (at >= {low} && at < {high}) {store}",
        f"{{ if (at < {low}) continue; if (at >= {high}) break; {store} }}",
        f"{{ if (at < {low} || at >= {high}) continue; {store} }}",
        f"{{ if (at < {low}) continue; {store} if (at >= {high} - 1) break; }}",
        f"if (!(at >= {high})) {{ if (at < {low}) {{}} else {store} }}",
    )
    head = f"for (at = {ch.pick(-2, -9, '-k')}; at < {ch.pick(5, 20, 'k + 2')}; at++)"
    ch.add(f"{c}@{source.name} {{ {head} {body} }}")


def fixed_point(ch: Chain) -> None:
    """Upper halves of products, whose factors fit in 16 bits or nearly so."""
    w = ch.walk()
    factors = [
        f"(int({w.near()}) * {ch.pick(1, 128, 257)} & {ch.pick(65535, 65535, 32767, 131071)})" for _ in "ab"
    ]
    other = ch.pick(factors[1], 65535, 26152, "9000 * k", 65536)
    ch.block(
        w,
        ch.store(
            w, f"({factors[0]} * {other} {ch.pick('>> 16', '/ 65536')}) {ch.pick('>> 7', '& 255', '- 9')}"
        ),
    )


def scatter(ch: Chain) -> None:
    """Tallies of several kinds in the parts of one array, which the next result then reads."""
    source, rng = ch.last, ch.rng
    c, place, value = unit_of(ch, source)
    count, first, real = rng.choice([2, 8, 37, 256]), ch.chance(0.5), ch.chance(0.3)
    coarse = rng.choice([[], [], [f"{{}} / {ch.pick(4, 8)}"], ["{} % 3"]])
    sizes = (*((3, count) if first else (count, 3)), *[5] * len(coarse))
    tallies = ch.declare(sizes)
    ch.outputs.append(tallies)
    ch.border(tallies, 0.2)

    def cell(part: object, level: str, x: str) -> str:
        pair = [str(part), f"int({level}) {ch.pick(f'% {count}', f'* {count} / 256', f'& {count - 1}')}"]
        return tallies.at([*(pair if first else pair[::-1]), *(form.format(x) for form in coarse)])

    # Quarters of small integers add up to the same float in any order.
    amount = f"(int({value}) & 255) * 0.25" if real else f"int({value})"
    forms = ["{0} += 1;", "{0} += {1};", "{0} -= {1};", "{0} = max({0}, {1});", "{0} = min({0}, {1} - 99);"]
    forms += ["{0} = {1};", *["{0} |= {1};"] * (not real)]
    parts: list[int | str] = rng.choice(
        [[0], [0, 1], [0, 1], [0, 1, 2], [0, 0], [0, "k % 3"], [1, f"{place[0]} % 3"]]
    )
    spots = [(value, place[0])] * 3 + [("k", "2")]
    body = [ch.pick(*forms).format(cell(part, *rng.choice(spots)), amount) for part in parts]
    ch.add(f"{c}@{source.name} {group(body)}")
    w = ch.walk()
    ch.block(w, ch.store(w, ch.blend([w.near(), *(cell(n, w.near(), w.place[0]) for n in (0, 1))])))


def reduction(ch: Chain) -> None:
    """Totals and extremes of a whole grid, taken while it is made or afterwards, which the next one uses."""
    w = ch.walk()
    value, total, best, where = ch.shared.name("u"), *(ch.shared.scalar(start) for start in ("0", "99", "-1"))
    x, y = w.place[0], w.place[-1]
    fold = ch.pick(f"+= int({value})", f"+= int({value}) * int({value})", f"+= {value} > 99", f"|= {value}")
    extreme = ch.pick(
        f"{best} = {ch.pick('min', 'max')}({best}, {value});",
        f"if ({value} {ch.pick('<', '<=', '>', '>=')} {best}) {{ {best} = {value}; {where} = {x}; }}",
        f"if ({value} > 200) {where} = {x} + 1000 * {y};",
        f"if ({value} > 250) {where} = {ch.pick(1, 'k', 'gain')};",
    )
    made = f"{value} = {ch.blend([w.near(), w.near(1, 0)])};"
    ch.block(w, made, f"{total} {fold};", extreme, ch.store(w, value))
    w = ch.walk()
    ch.block(w, ch.store(w, f"{w.near()} - {best} / 4 + {total} % 16"))


def difference(ch: Chain, a: str, b: str) -> str:
    return ch.pick(
        *[f"abs({a} - {b})", f"({a} - {b}) * ({a} - {b})", f"{a} * {b}"] * 3,
        *(f"({a} - 128) * {b}", f"min(abs({a} - {b}), 40)", f"max({a} - {b}, 0)", f"({a} != {b})"),
    )


def disparity(ch: Chain) -> None:
    """The least sum of differences between a patch and its displaced copies."""
    second = ch.rng.choice([grid for grid in ch.grids if grid.sizes == ch.last.sizes])
    w = ch.walk()
    d, i, j, cost, best, where = ch.names("d", "i", "j", "cost", "best", "where")
    across = ch.trips(w.target.cells * 4, 1, 3, 4, 5, 9, 16)
    down = ch.trips(w.target.cells * 4 * across, 1, 2, 3)
    shifts = ch.trips(w.target.cells * 2 * across * down, 1, 2, 4, 8, 17, 70)
    shifted = second.at(moved(w.place, f"{i} - {d}", j), w.channel)
    patch = f"{loop(ch, j, -(down // 2), down)} {loop(ch, i, -(across // 2), across)}"
    body = [
        f"{cost} = 0;",
        f"{patch} {cost} += {difference(ch, w.near(i, j), shifted)};",
        f"if ({cost} {ch.pick('<', '<', '<=')} {best}) {{ {best} = {cost}; {where} = {d}; }}",
    ]
    search = f"{loop(ch, d, 1, shifts)} {group(body)}"
    result = ch.pick(f"9 * {where}", f"{where} + {best} % 199", best)
    ch.block(w, f"{{{best}, {where}}} = {{INT_MAX, 0}};", search, ch.store(w, result))


def product(ch: Chain) -> None:
    """Each row or layer of the result is another mixture of the source's, as in a matrix product."""
    source, outputs = ch.last, ch.rng.choice([2, 3, 4, 5, 8, 11])
    axis = ch.rng.randrange(1, max(len(source.sizes), 2))
    count = ch.trips(source.cells * outputs, 12, 17, 33, 70)
    table = filled(ch, (count, outputs))
    w = ch.walk((*source.sizes[:axis], outputs, *source.sizes[axis + 1 :]))
    i, total = ch.names("i", "sum")
    read = w.read(
        [plus(w.place[0], ch.pick(0, 0, -1, i)), *w.place[1:axis], f"{i} % 7", *w.place[axis + 1 :]]
    )
    weight = table.at([i, w.place[axis]])
    step = ch.pick(
        *[f"{total} += {weight} * {read};"] * 4,
        f"{total} = max({total}, ({read} * 3 + 1) / 5 - {weight});",
        f"if ({i} != k) {total} += {weight} * {read};",
        f"if ({weight} > 90) {total} += {read};",
        f"{total} += sqrt(abs({read})) * {weight}; if ({total} > 9000) {total} /= 2;",
    )
    walk = f"{loop(ch, i, 0, count)} {{ {step} }}"
    ch.block(
        w, f"{total} = {ch.pick(0, '0.0', w.place[axis])};", walk, ch.store(w, ch.mean(total, 128 * count))
    )


def unset_result(ch: Chain) -> None:
    """A search or a chain of cases whose result has no first value, so it may come from the last cell."""
    w = ch.walk()
    i, best, where = ch.names("i", "best", "where")
    found = ch.pick(i, f"{i} * 2.5", w.near(i, 1))
    closer = f"if ({w.near(i, 0)} < {best}) {{ {best} = {w.near(i, 0)}; {where} = {found}; }}"
    last = ch.pick("1e30", 255, 128)
    cases = [(40, w.near(1, 0)), (90, w.place[0]), (last, 7)]
    sets = ch.pick(
        f"{best} = {last}; {loop(ch, i, -2, ch.trips(w.target.cells, 2, 5, 70))} {closer}",
        " else ".join(f"if ({w.near()} < {limit}) {where} = {value};" for limit, value in cases),
    )
    ch.block(w, sets, ch.pick("", "", f"{where} += 3;"), ch.store(w, where))
    if ch.chance(0.4):
        ch.add(f"print({where});")


def windows(ch: Chain) -> None:
    """A sum over each window of an image and a template."""
    if not ch.last.image:
        source, sizes = ch.last, (*ch.last.sizes, 3)[:2]
        ch.grids.append(ch.declare(sizes, image=True))
        p, place, _ = unit_of(ch, ch.last)
        ch.add(
            f"{p}@{ch.last.name} {{ {p} = rgb({source.at(place)}, {source.at(moved(place, 1))}, {p}.x); }}"
        )
    image = ch.last
    width = min(image.sizes[0], ch.trips(image.cells, 1, 2, 3, 4, 7, 8, 16, 17, 32, 33))
    height = min(image.sizes[1], ch.trips(image.cells * width, 1, 2, 3, 5))
    template = filled(ch, (width, height), image=True)
    costs = ch.fresh((image.sizes[0] - width + 1, image.sizes[1] - height + 1))
    w, p, q, cost = ch.names("w", "p", "q", "cost")
    form = difference(ch, "{0}", "{1}")
    terms = [form.format(f"{p}.{c}", f"{q}.{c}") for c in ch.pick("G", "R", "RG", "RGB")]
    body = [
        f"{cost} = 0;",
        f"({p}, {q})@({w}, {template.name}) {{ {cost} += {' + '.join(terms)}; }}",
        f"{costs.at([f'{w}.x', f'{w}.y'])} = {cost}{' % 256' * costs.image};",
    ]
    ch.add(f"(box)[{template.name}]{w}@{image.name}{ch.pick('', '', '', ' step [2, 1]')} {group(body)}")


def filled(ch: Chain, sizes: tuple[int, ...], image: bool = False) -> Grid:
    """A table or template, beside the chain."""
    table = ch.declare(sizes, image)
    c, place, _ = unit_of(ch, table)
    i = f"({c}.x + 11 * {place[-1]})"
    value = ch.pick(
        *(f"{i} * 37 % 256", f"{i} * 91 % 256 - 128", f"{i} * 91 % 257", f"({i} * 77 + k) & 255"),
        *(f"{i} * 259", f"sqrt({i} * gain)", ch.other(place)),
    )
    ch.add(f"{c}@{table.name} {{ {c} = {value}; }}")
    ch.border(table, 0.3)
    return table


def look_up(ch: Chain) -> None:
    size = ch.rng.choice([2, 16, 16, 17, 32, 64, 128, 255, 256, 256, 256, 1024])
    table = filled(ch, (size, *ch.rng.choice([(), (), (3,)])))
    w = ch.walk()
    v = w.near()
    index = ch.pick(
        v, *[f"{v} & {size - 1}"] * 2, f"{v} >> 4", f"{v} * {size} / 256", f"{v} - {w.near(1, 0)}"
    )
    entry = table.at([index, ch.pick(1, "k % 3", f"{w.place[-1]} % 3", f"{w.place[0]} % 3")])
    value = ch.pick(entry, entry, table.at([entry]), ch.blend([entry, table.at([w.near(0, 1)])]))
    ch.block(w, ch.store(w, value))


def history(ch: Chain) -> None:
    """Earlier frames, to a depth on either side of the clip's length."""
    image = ch.rng.choice([grid for grid in ch.grids if grid.image])
    ch.border(image, 0.3)
    p, place, _ = unit_of(ch, image)
    w = Walk(f"{p}@{image.name}", image, image, place, p, p, ch.pick("", ".G"))
    if ch.chance(0.5):
        target = ch.fresh(image.sizes)
        w = replace(w, target=target, cell=target.at(place), channel=w.channel if target.image else ".G")
    else:
        ch.outputs.append(image)
    t, total = ch.names("t", "sum")
    depth = max(1, ch.rng.choice([2, ch.frames // 2, ch.frames - 1, ch.frames, ch.frames + 3]))
    ago = ch.pick(t, t, t, f"2 * {t}", f"clamp({ch.pick('k', f'{p}.x % 9', f'{p}.y')} + {t}, 0, {depth})")
    old = f"<{ch.pick('0,0', '0,0', '1,-1', f'{t},0')},-({ago})>{p}{w.channel}"
    step = ch.pick(
        *[f"{total} += {old};"] * 2,
        f"{total} = max({total}, {old} - {t});",
        *[f"if (abs({old} - {p}.G) < 90) {total} += {old};", f"{{ if ({old} > 230) break; {total} += 9; }}"]
        * bool(w.channel),
    )
    frames = f"for ({t} = {ch.pick(0, 1)}; {t} <= {depth}; {t}++) {step}"
    result = (
        f"{ch.mean(total, depth + 1)} + {w.target.name}@last[{p}.x, {p}.y]{w.channel * w.target.image} / 4"
    )
    ch.block(w, f"{total} = {w.near()};", frames, f"{w.cell} = {ch.pick(result, ch.mean(total, depth + 1))};")


LINKS: dict[Callable[[Chain], None], float] = {
    pointwise: 3,
    stencil: 5,
    looped_stencil: 3,
    resample: 5,
    pyramid: 0.7,
    layers: 2,
    repeated: 0.7,
    gather: 1.5,
    divergent: 3,
    scan: 3,
    sweeps: 1.5,
    own_array: 1.5,
    place_cells: 1.5,
    nested_loops: 3,
    guarded_cells: 0.7,
    fixed_point: 0.5,
    scatter: 1,
    reduction: 0.7,
    disparity: 1,
    product: 1.5,
    two_layers: 1,
    unset_result: 1.5,
    windows: 1,
    look_up: 1.2,
}
