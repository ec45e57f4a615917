"""Halide on planes, compiled for the exact size, with hand schedules and with autoschedulers."""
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
from tests.bench.jobs import PIPELINES
from tests.bench.rivals import halide_pipelines
from tests.bench.rivals import halide_programs as programs
from tests.bench.rivals.form import Form, aligned, copied_bytes, interleaved, planar

Autoscheduler = tuple[str, dict[str, str]]  # its name and settings
ADAMS: Autoscheduler = "Adams2019", {}
GREEDY_ADAMS: Autoscheduler = "Adams2019", {"beam_size": "1"}
MULLAPUDI: Autoscheduler = "Mullapudi2016", {}
# Adams2019's schedule for `match` takes seconds a run, and its full search of a long pipeline takes minutes.
AUTOSCHEDULERS = {
    "match": [MULLAPUDI],
    "interpolate": [GREEDY_ADAMS, MULLAPUDI],
    "stencil_chain": [GREEDY_ADAMS, MULLAPUDI],
}
# Spare columns, so that the last vector of windows needs no special case.
MATCH_MARGIN = 256
Builder = Callable[..., programs.Program]


def version() -> str:
    return f"Halide {metadata.version('halide')}"


def fix_layout(parameter: Any, array: NDArray[Any]) -> None:
    parameter.set_host_alignment(64)
    for axis, (length, stride) in enumerate(zip(array.shape[::-1], array.strides[::-1], strict=True)):
        parameter.dim(axis).set_bounds(0, length).set_stride(stride // array.itemsize).set_estimate(0, length)


def parameters_for(arrays: list[NDArray[Any]]) -> list[Any]:
    return [hl.ImageParam(hl.Buffer(array).type(), array.ndim) for array in arrays]


def build(
    column: str, builder: Builder, arrays: list[NDArray[Any]], blank: NDArray[Any], how: int | Autoscheduler
) -> Form:
    """`how` is the index of a hand schedule or an autoscheduler."""
    parameters, output = parameters_for(arrays), aligned(blank)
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
        name, settings = how
        pipeline.apply_autoscheduler(
            target, hl.AutoschedulerParams(name, {"parallelism": str(cores()), **settings})
        )
    buffers = [hl.Buffer(array) for array in (*arrays, output)]
    run = partial(pipeline.compile_to_callable(parameters, target), *buffers)
    return Form(column, run, None if column == "copy" else lambda: interleaved(output))


def scheduled(
    builders: list[Builder], arrays: list[NDArray[Any]], blank: NDArray[Any], program: str
) -> Iterator[Form]:
    for builder in builders:
        _, schedules = builder(*parameters_for(arrays))
        for index in range(len(schedules)):
            yield build("Halide", builder, arrays, blank, index)
    for name, settings in AUTOSCHEDULERS.get(program, [ADAMS, MULLAPUDI]):
        hl.load_plugin(str(next(Path(hl.install_dir()).glob(f"lib*/libautoschedule_{name.lower()}.so"))))
        yield build("Halide auto", builders[0], arrays, blank, (name, settings))


def pipeline_forms(name: str, samples: NDArray[Any]) -> Iterator[Form]:
    source = planar(samples) if samples.ndim == 3 else aligned(samples)
    shape = (3, *samples.shape[:2]) if name in ("iir_blur", "interpolate") else samples.shape[:2]
    builder = partial(getattr(halide_pipelines, name), size=samples.shape[1::-1])
    return scheduled([builder], [source], np.zeros(shape, samples.dtype), name)


def workload_forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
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
        rows = np.resize(arrays[0], copied_bytes(workload, pictures[0])).reshape(-1, pictures[0].shape[1])
        yield build("copy", programs.copy, [aligned(rows)], rows, 0)
    yield from scheduled(builders, arrays, blank, workload)


def forms(workload: str, pictures: list[NDArray[Any]]) -> Iterator[Form]:
    os.environ["HL_NUM_THREADS"] = str(cores())
    return (
        pipeline_forms(workload, *pictures) if workload in PIPELINES else workload_forms(workload, pictures)
    )
