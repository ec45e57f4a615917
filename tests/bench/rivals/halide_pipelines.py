"""Five of the pipelines in Halide, with the same sums and borders as their vp scripts.

Deep pictures are planes of floats from 0 to 255, as vpi holds them.
"""
# mypy: disable-error-code="import-not-found, import-untyped"

from functools import partial
from typing import Any

import halide as hl

from tests.bench.rivals.halide_programs import BYTES, Func, Program, c, define, in_strips, strip, x, xi, y, yi

Size = tuple[int, int]
FLOATS = BYTES // 4
z = hl.Var("z")


def bounds(size: Size) -> list[tuple[int, int]]:
    return [(0, length) for length in size]


def harris(image: Any, size: Size) -> Program:
    def plane(value: Any) -> Func:
        return hl.BoundaryConditions.constant_exterior(define(value), hl.f32(0), bounds(size))

    weights = enumerate((0.299, 0.587, 0.114))
    # The border is the input's, because an autoscheduler may compute a stage past its edge.
    source = hl.BoundaryConditions.constant_exterior(image, hl.f32(0), bounds(size))
    luma = define(sum(hl.f32(weight / 255) * source[x, y, k] for k, weight in weights))
    taps = (-1, 1), (0, 2), (1, 1)
    gx = plane(sum(weight * (luma[x + 1, y + by] - luma[x - 1, y + by]) for by, weight in taps) / 12)
    gy = plane(sum(weight * (luma[x + by, y + 1] - luma[x + by, y - 1]) for by, weight in taps) / 12)
    products = [define(a[x, y] * b[x, y]) for a, b in ((gx, gx), (gy, gy), (gx, gy))]
    xx, yy, xy = (sum(each[x + i, y + j] for j in (-1, 0, 1) for i in (-1, 0, 1)) for each in products)
    out = define(xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy))

    def schedule(rows: int, slide: bool) -> None:
        in_strips(out, rows, FLOATS)
        for stage in luma, gx, gy:
            stage.compute_at(out, y if slide else strip).vectorize(x, FLOATS).align_storage(x, FLOATS)
            if slide:
                stage.store_at(out, strip).fold_storage(y, 8)
        gx.compute_with(gy, x)

    return out, [partial(schedule, *how) for how in ((30, True), (16, False), (30, False))]


def bilateral_grid(image: Any, size: Size) -> Program:
    scale, cell = hl.f32(1 / 25.5), hl.RDom([(0, 8), (0, 8)])
    across, down = 8 * x + cell.x - 4, 8 * y + cell.y - 4
    level = image[hl.clamp(across, 0, size[0] - 1), hl.clamp(down, 0, size[1] - 1), 0]
    cell.where((across >= 0) & (across < size[0]) & (down >= 0) & (down < size[1]))
    grid = define(hl.f32(0), x, y, z, c)
    grid[x, y, hl.clamp(hl.i32(level * scale + 0.5), 0, 10), c] += hl.mux(c, [level, hl.f32(1)])

    def smooth(source: Func, dx: int, dy: int, dz: int) -> Func:
        a, b, centre, d, e = (source[x + k * dx, y + k * dy, z + k * dz, c] for k in range(-2, 3))
        return define(6 * centre + 4 * (b + d) + a + e, x, y, z, c)

    deep = smooth(grid, 0, 0, 1)
    wide = smooth(deep, 1, 0, 0)
    tall = smooth(wide, 0, 1, 0)
    height = image[x, y, 0] * scale
    layer = hl.clamp(hl.i32(height), 0, 10)

    def flat(at: Any, part: int) -> Any:
        rows = (hl.lerp(*(tall[x / 8 + i, y / 8 + j, at, part] for i in (0, 1)), x % 8 / 8.0) for j in (0, 1))
        return hl.lerp(*rows, y % 8 / 8.0)

    total, weight = (hl.lerp(flat(layer, part), flat(layer + 1, part), height - layer) for part in (0, 1))
    out = define(hl.clamp(total / weight, 0, 255))

    def schedule(lanes: int, layers_first: bool) -> None:
        in_strips(out, 8, lanes)
        for stage in deep, wide, tall:
            stage.compute_root().reorder(c, x, z, y).unroll(c).vectorize(x, FLOATS).parallel(y)
        grid.compute_at(deep, y).vectorize(x, FLOATS).update().reorder(c, cell.x, cell.y, x, y).unroll(c)
        if layers_first:
            tall.reorder_storage(x, z, c, y)

    return out, [partial(schedule, *how) for how in ((8, False), (FLOATS, False), (FLOATS, True))]


def iir_blur(image: Any, size: Size) -> Program:
    """Both halves scan columns, and then exchange them with rows."""

    def half(source: Any, height: int) -> Func:
        scan, rows = define(hl.undef(hl.Float(32)), x, y, c), hl.RDom([(1, height - 1)])
        scan[x, 0, c] = source[x, 0, c]
        scan[x, rows.x, c] = hl.lerp(scan[x, rows.x - 1, c], source[x, rows.x, c], hl.f32(0.5))
        up = height - 1 - rows.x
        scan[x, up, c] = hl.lerp(scan[x, up + 1, c], scan[x, up, c], hl.f32(0.5))
        halves.append((scan, rows))
        return define(scan[y, x, c], x, y, c)

    halves: list[tuple[Func, Any]] = []
    turned = half(image, size[1])
    out = half(turned, size[0])

    def schedule(columns: int, side: int) -> None:
        for (scan, rows), result in zip(halves, (turned, out), strict=True):
            result.compute_root().split(y, strip, y, columns).tile(x, y, xi, yi, side, side)
            result.reorder(xi, yi, y, x, strip, c).vectorize(xi).unroll(yi).parallel(strip)
            block = scan.in_(result).compute_at(result, y).vectorize(x).unroll(y)
            block.in_(result).compute_at(result, y).reorder_storage(y, x, c).vectorize(y).unroll(x)
            scan.compute_at(result, strip)
            scan.update(0).vectorize(x)
            for update in 1, 2:
                scan.update(update).reorder(x, rows.x).vectorize(x)

    return out, [partial(schedule, *how) for how in ((32, 8), (64, 8), (32, FLOATS), (64, FLOATS))]


def interpolate(image: Any, size: Size) -> Program:
    alpha = image[x, y, 3] / 255
    down = [define(hl.select(c == 3, alpha, alpha * image[x, y, c]), x, y, c)]
    thins = []
    for _ in range(9):
        source = hl.BoundaryConditions.repeat_edge(down[-1], bounds(size))
        thin = define(
            (source[2 * x - 1, y, c] + 2 * source[2 * x, y, c] + source[2 * x + 1, y, c]) / 4, x, y, c
        )
        down.append(
            define((thin[x, 2 * y - 1, c] + 2 * thin[x, 2 * y, c] + thin[x, 2 * y + 1, c]) / 4, x, y, c)
        )
        thins.append(thin)
        size = size[0] // 2 + 1, size[1] // 2 + 1
    up = [down[-1]]
    for fine in reversed(down[:-1]):
        under = sum(up[-1][(x + i) / 2, (y + j) / 2, c] for j in (0, 1) for i in (0, 1)) / 4
        up.append(define(fine[x, y, c] + (1 - fine[x, y, 3]) * under, x, y, c))
    out = define(hl.clamp(up[-1][x, y, c] / up[-1][x, y, 3], 0, 255), x, y, c)

    def schedule(lanes: int, fused: bool) -> None:
        guard = hl.TailStrategy.GuardWithIf
        in_strips(out.reorder(c, x, y).unroll(c), 30, lanes)
        for level, (thin, stage) in enumerate(zip(thins, down[1:], strict=True)):
            stage.compute_root().split(y, strip, y, 16, guard).reorder(x, c, y, strip).vectorize(x, FLOATS)
            thin.store_at(stage, strip).compute_at(stage, y).reorder(x, c, y).vectorize(x, FLOATS)
            if level < 3:
                stage.parallel(strip)
        for level, stage in enumerate(reversed(up[1:-1])):
            stage.align_bounds(x, 2).reorder(c, x, y).unroll(c).vectorize(x, lanes)
            if level == 0 and fused:
                stage.store_at(out, strip).compute_at(out, y)
            elif level < 3:
                stage.compute_root().parallel(y, 8, guard)
            else:
                stage.compute_root()

    return out, [
        partial(schedule, *how) for how in ((FLOATS, False), (2 * FLOATS, False), (2 * FLOATS, True))
    ]


def stencil_chain(cells: Any, size: Size) -> Program:
    stages, padded = [cells], []
    for _ in range(32):
        padded.append(define(hl.BoundaryConditions.repeat_edge(stages[-1], bounds(size))[x, y]))
        taps = ((i + 3) * (j + 3) * padded[-1][x + i, y + j] for j in range(-2, 3) for i in range(-2, 3))
        stages.append(define(sum(taps)))

    def schedule(group: int, lanes: int) -> None:
        """A strip goes through a group of passes at a time. Rows are stored with their borders."""
        for first in range(0, 32, group):
            last = in_strips(stages[first + group].compute_root(), 68, lanes)
            for index in range(first, first + group):
                stage = stages[index + 1]
                if stage is not last:
                    stage.compute_at(last, strip).vectorize(x, lanes)
                row = padded[index].store_at(last, strip).compute_at(stage, y).fold_storage(y, 8)
                row.vectorize(x, BYTES // 2).align_storage(x, BYTES // 2)

    return stages[-1], [partial(schedule, *how) for how in ((1, BYTES), (1, BYTES // 2), (4, BYTES // 2))]
