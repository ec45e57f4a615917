"""Halide on planar bytes, compiled for the exact size, with hand schedules and with autoschedulers."""
# mypy: disable-error-code="import-not-found, import-untyped"

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np
from numpy.typing import NDArray

from tests.bench.harness import cores
from tests.bench.inputs import Pixels
from tests.bench.rivals import halide_programs as programs
from tests.bench.rivals.form import Form, aligned, interleaved, planar

AUTOSCHEDULERS = ("Adams2019", "Mullapudi2016")
# Spare columns, so that the last vector of windows needs no special case.
MATCH_MARGIN = 256
Builder = Callable[..., programs.Program]


def version() -> str:
    return f"Halide {metadata.version('halide')}"


def fix_layout(parameter: Any, array: NDArray[Any]) -> None:
    parameter.set_host_alignment(64)
    for axis, (length, stride) in enumerate(zip(array.shape[::-1], array.strides[::-1], strict=True)):
        parameter.dim(axis).set_bounds(0, length).set_stride(stride // array.itemsize).set_estimate(0, length)


def build(column: str, builder: Builder, arrays: list[Pixels], blank: NDArray[Any], how: int | str) -> Form:
    """`how` is the index of a hand schedule or the name of an autoscheduler."""
    parameters, output = [hl.ImageParam(hl.UInt(8), 3) for _ in arrays], aligned(blank)
    out, schedules = builder(*parameters)
    for parameter, array in zip([*parameters, out.output_buffer()], [*arrays, output], strict=True):
        fix_layout(parameter, array)
    for variable, length in zip(out.args(), output.shape[::-1], strict=True):
        out.set_estimate(variable, 0, length)
        if isinstance(how, int):
            out.bound(variable, 0, length)
    pipeline, target = hl.Pipeline(out), hl.get_host_target()
    if isinstance(how, int):
        schedules[how]()
    else:
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(how, {"parallelism": str(cores())}))
    buffers = [hl.Buffer(array) for array in (*arrays, output)]
    run = partial(pipeline.compile_to_callable(parameters, target), *buffers)
    return Form(column, run, None if column == "copy" else lambda: interleaved(output))


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    os.environ["HL_NUM_THREADS"] = str(cores())
    arrays = [planar(pixels) for pixels in pictures]
    builders: list[Builder] = [getattr(programs, workload)]
    blank: NDArray[Any] = np.zeros_like(
        arrays[0] if workload in ("blur", "swirl", "mosaic") else arrays[0][0]
    )
    if workload == "match":
        (height, width), side = pictures[0].shape[:2], len(pictures[1])
        builders = [
            partial(builder, size=(width, height), side=side)
            for builder in (programs.match, programs.match_packed)
        ]
        arrays[0], blank = (
            aligned(np.pad(arrays[0], ((0, 0), (0, 0), (0, MATCH_MARGIN)))),
            np.zeros(3, np.int64),
        )
    else:
        yield build("copy", programs.copy, arrays, arrays[0], 0)
    for builder in builders:
        _, schedules = builder(*(hl.ImageParam(hl.UInt(8), 3) for _ in arrays))
        for index in range(len(schedules)):
            yield build("Halide", builder, arrays, blank, index)
    # Adams2019's schedule for `match` takes many seconds a run, far more than the other's.
    for name in AUTOSCHEDULERS[workload == "match" :]:
        hl.load_plugin(str(next(Path(hl.install_dir()).glob(f"lib*/libautoschedule_{name.lower()}.so"))))
        yield build("Halide auto", builders[0], arrays, blank, name)
