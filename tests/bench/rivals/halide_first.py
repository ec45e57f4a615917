"""Prints the milliseconds from defining a 3x3 filter in Halide to its first result.

Arguments: the picture, a file for the result, `scheduled` or `plain`, nine weights and a divisor. Importing
Halide and reading the picture are not timed.
"""
# mypy: disable-error-code="import-not-found, import-untyped"

import sys
import time
from pathlib import Path

import halide as hl
import numpy as np

from tests.bench import inputs


def main() -> None:
    *weights, divisor = map(int, sys.argv[4:])
    planes = np.ascontiguousarray(inputs.load(Path(sys.argv[1])).transpose(2, 0, 1))
    result = np.zeros_like(planes)
    start = time.perf_counter()
    x, y, c, out = hl.Var("x"), hl.Var("y"), hl.Var("c"), hl.Func("out")
    source = hl.BoundaryConditions.repeat_edge(hl.Buffer(planes))
    total = hl.i16(0)
    for k, weight in enumerate(weights):
        if weight:
            total += weight * hl.i16(source[x + k % 3 - 1, y + k // 3 - 1, c])
    out[x, y, c] = hl.u8_sat(total / divisor)
    if sys.argv[3] == "scheduled":
        out.vectorize(x, hl.get_host_target().natural_vector_size(hl.UInt(8))).parallel(y, 16)
    out.realize(hl.Buffer(result))
    print(1000 * (time.perf_counter() - start))
    inputs.save(result.transpose(1, 2, 0), Path(sys.argv[2]))


if __name__ == "__main__":
    main()
