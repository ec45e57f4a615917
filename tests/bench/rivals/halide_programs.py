"""The workloads in Halide. Each gives its output, and the hand schedules to try on it."""
# mypy: disable-error-code="import-not-found, import-untyped"

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import halide as hl

Func = Any
Program = tuple[Func, list[Callable[[], object]]]
x, y, c, xi, yi, strip = (hl.Var(name) for name in ("x", "y", "c", "xi", "yi", "strip"))
BYTES = hl.get_host_target().natural_vector_size(hl.UInt(8))


def define(value: Any, *variables: Any) -> Func:
    func = hl.Func()
    func[variables or (x, y)] = value
    return func


def in_strips(out: Func, rows: int, lanes: int = BYTES) -> Func:
    return out.split(y, strip, y, rows).parallel(strip).vectorize(x, lanes)


def clamped(image: Any) -> Func:
    return hl.BoundaryConditions.repeat_edge(image, [(0, image.width()), (0, image.height())])


def copy(image: Any) -> Program:
    out = define(image[x, y])
    return out, [lambda: in_strips(out, 60)]


def gray(image: Any) -> Program:
    out = define(hl.u8((hl.u16(image[x, y, 0]) + image[x, y, 1] + image[x, y, 2]) / 3))
    return out, [lambda: in_strips(out, 30), lambda: in_strips(out, 120)]


def edge(image: Any) -> Program:
    green = define(hl.i16(clamped(image)[x, y, 1]))
    across = define(green[x - 1, y] + green[x, y] + green[x + 1, y])
    excess = across[x, y - 1] + across[x, y] + across[x, y + 1] - 9 * green[x, y]
    out = define(hl.select(excess > 40, hl.u8(0), hl.u8(255)))

    def sliding() -> None:
        in_strips(out, 60)
        across.store_at(out, strip).compute_at(out, y).vectorize(x, BYTES // 2)

    return out, [lambda: in_strips(out, 60), sliding, lambda: padded(green, out, 60)]


def padded(source: Func, out: Func, rows: int) -> None:
    """Copies rows with their borders, so that the stencil's own loop has none."""
    in_strips(out, rows)
    source.store_at(out, strip).compute_at(out, y).vectorize(x, BYTES)


def blur(image: Any) -> Program:
    def binomial(tap: Callable[[int], Any]) -> Any:
        a, b, centre, d, e = (hl.u16(tap(by)) for by in range(-2, 3))
        return hl.u8((a + e + 4 * (b + d) + 6 * centre + 8) >> 4)

    source = define(clamped(image)[x, y, c], x, y, c)
    across = define(binomial(lambda by: source[x + by, y, c]), x, y, c)
    out = define(binomial(lambda by: across[x, y + by, c]), x, y, c)

    def schedule(slide: bool, pad: bool) -> None:
        in_strips(out, 60).reorder(x, y, c, strip)
        across.store_at(out, c).compute_at(out, y if slide else c).vectorize(x, BYTES)
        if pad:
            source.compute_at(across, y).vectorize(x, BYTES)

    return out, [partial(schedule, slide, pad) for slide in (True, False) for pad in (True, False)]


def gamma(image: Any) -> Program:
    linear = define(hl.fast_pow(x / 255.0, hl.f32(2.2)), x)
    weights = enumerate((0.2126, 0.7152, 0.0722))
    red, green, blue = (hl.f32(weight) * linear[hl.i32(image[x, y, k])] for k, weight in weights)
    out = define(hl.u8(255 * hl.fast_pow(red + green + blue, hl.f32(1 / 2.2)) + 0.5))

    def tabled(lanes: int) -> None:
        in_strips(out, 30, lanes)
        linear.compute_root().vectorize(x, BYTES // 4)

    return out, [lambda: tabled(BYTES // 4), lambda: tabled(BYTES), lambda: in_strips(out, 30, BYTES // 2)]


def equalize(image: Any) -> Program:
    part, rows = hl.RDom([(0, image.width()), (0, 15)]), hl.RDom([(0, image.height() / 15)])
    partial_count = define(hl.i32(0))
    partial_count[hl.i32(image[part.x, 15 * y + part.y, 1]), y] += 1
    count, below, levels = define(hl.i32(0), x), define(hl.i32(0), x), hl.RDom([(0, 256)])
    count[x] += partial_count[x, rows.x]
    below[levels.x] = below[levels.x - 1] + count[levels.x]
    level = define(hl.u8(255 * below[x] / (image.width() * image.height())), x)
    out = define(level[hl.i32(image[x, y, 1])])

    def schedule(lanes: int) -> None:
        in_strips(out, 30, lanes)
        level.compute_root(), below.compute_root()
        count.compute_root().vectorize(x, 16).update().reorder(x, rows.x).vectorize(x, 16)
        partial_count.compute_root().vectorize(x, 16).update().parallel(y).unroll(part.x, 4)

    return out, [lambda: schedule(BYTES), lambda: schedule(8)]


def swirl(image: Any) -> Program:
    cx, cy = image.width() / 2.0, image.height() / 2.0
    dx, dy = x - cx, y - cy
    angle = hl.f32(math.pi / 2) * hl.max(0, 1 - hl.sqrt(dx * dx + dy * dy) / cy)
    sine, cosine = hl.fast_sin(angle), hl.fast_cos(angle)
    place = define((cx + dx * cosine - dy * sine, cy + dx * sine + dy * cosine))
    u, v = place[x, y][0], place[x, y][1]
    left, top = hl.i32(hl.floor(u)), hl.i32(hl.floor(v))
    columns = [hl.clamp(left + k, 0, image.width() - 1) for k in (0, 1)]
    rows = [hl.clamp(top + k, 0, image.height() - 1) for k in (0, 1)]
    upper, lower = (hl.lerp(*(hl.f32(image[at, row, c]) for at in columns), u - left) for row in rows)
    out = define(hl.u8(hl.lerp(upper, lower, v - top) + 0.5), x, y, c)

    def schedule() -> None:
        in_strips(out.reorder(c, x, y).unroll(c), 15, BYTES // 4)
        place.compute_at(out, y).vectorize(x, BYTES // 4)

    return out, [schedule]


def mosaic(image: Any) -> Program:
    down, along = hl.RDom([(0, 8)]), hl.RDom([(0, 8)])
    column, total = define(hl.u16(0), x, y, c), define(hl.u16(0), x, y, c)
    column[x, y, c] += hl.u16(image[x, 8 * y + down.x, c])
    total[x, y, c] += column[8 * x + along.x, y, c]
    row = define(hl.u8(total[x / 8, y, c] >> 6), x, y, c)
    out = define(row[x, y / 8, c], x, y, c)

    def schedule() -> None:
        in_strips(out, 8).reorder(x, y, c, strip)
        row.compute_at(out, c).align_bounds(x, 8).vectorize(x, BYTES)
        total.compute_at(out, c).vectorize(x, 8).update().vectorize(x, 8).unroll(along.x)
        column.compute_at(out, c).vectorize(x, BYTES).update().vectorize(x, BYTES).unroll(down.x)

    return out, [schedule]


def least_of(cost: Callable[[Any], Any], columns: int, rows: int) -> tuple[Func, Func]:
    """The least cost in each row, and then x, y and cost of the best window."""
    along, down = hl.RDom([(0, columns)]), hl.RDom([(0, rows)])
    in_row, best = define(hl.Int(64).max(), y), define(hl.Int(64).max(), x)
    in_row[y] = hl.min(in_row[y], hl.i64(cost(along.x)) << 32 | hl.i64(y << 16 | along.x))
    best[x] = hl.min(best[x], in_row[down.x])
    return in_row, define(hl.mux(x, [best[0] & 0xFFFF, best[0] >> 16 & 0xFFFF, best[0] >> 32]), x)


def match(scene: Any, wanted: Any, size: tuple[int, int], side: int) -> Program:
    """A lane for each window. A row of the template is summed in 16 bits."""
    along, lines = hl.RDom([(0, side)]), hl.RDom([(0, side), (0, 3)])
    line, cost = define(hl.u16(0), x, y, yi, c), define(hl.u32(0))
    line[x, y, yi, c] += hl.u16(hl.absd(scene[x + along.x, y + yi, c], wanted[along.x, yi, c]))
    cost[x, y] += hl.u32(line[x, y, lines.x, lines.y])
    in_row, out = least_of(lambda at: cost[at, y], size[0] - side + 1, size[1] - side + 1)

    def schedule(lanes: int) -> None:
        in_row.compute_root().update().parallel(y)
        cost.compute_at(in_row, y).vectorize(x, BYTES)
        cost.update().split(x, x, xi, lanes).reorder(xi, lines.x, lines.y, x).vectorize(xi)
        line.compute_at(cost, lines.x).vectorize(x).update().vectorize(x).unroll(along.x, 4)

    return out, [lambda: schedule(BYTES), lambda: schedule(2 * BYTES)]


def match_packed(scene: Any, wanted: Any, size: tuple[int, int], side: int) -> Program:
    """Lanes hold windows 8 pixels apart, which lets Halide use x86's sums of 8 absolute differences."""
    r = hl.RDom([(0, 8), (0, side // 8), (0, side), (0, 3)])
    cost, at = define(hl.u64(0), x, c, y), 8 * r.y + r.x
    cost[x, c, y] += hl.u64(hl.absd(scene[8 * x + c + at, y + r.z, r.w], wanted[at, r.z, r.w]))
    in_row, out = least_of(lambda at: cost[at / 8, at % 8, y], size[0] - side + 1, size[1] - side + 1)

    def schedule(lanes: int) -> None:
        in_row.compute_root().update().parallel(y)
        cost.compute_at(in_row, y).bound(c, 0, 8).vectorize(x, lanes)
        update = cost.update().split(x, x, xi, lanes).reorder(r.x, xi, c, r.y, r.z, r.w, x)
        update.atomic().vectorize(r.x).vectorize(xi).unroll(c)

    return out, [lambda: schedule(4), lambda: schedule(8)]
