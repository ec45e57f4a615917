"""Hand-written CUDA, and a device copy of as many bytes as the limit."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, copied_bytes, interleaved, planar, rotations

BLOCK, STRIP = 256, 8


def version() -> str:
    return f"CuPy {cupy.__version__}"


def compile_kernel(name: str, scene: Pixels, side: int = 4) -> Any:
    height, width = scene.shape[:2]
    if width % 16 or side % 4:
        raise ValueError("the kernels need a width divisible by 16, and a template's side by 4")
    sizes = f"#define WIDTH {width}\n#define HEIGHT {height}\n#define SIDE {side}\n"
    return cupy.RawKernel(sizes + Path(__file__).with_name("kernels.cu").read_text(), name)


def blocks(threads: int, block: int = BLOCK) -> int:
    return -(-threads // block)


def match(scene: Pixels, wanted: Pixels) -> Form:
    (height, width), side, block = scene.shape[:2], len(wanted), 64
    kernel, stream = compile_kernel("match", scene, side), cupy.cuda.get_current_stream()
    best = cupy.empty(1, np.uint64)
    words = [np.pad(pixels, ((0, 1), (0, 0), (0, 1))) for pixels in (scene, wanted)]
    arguments = (*(cupy.asarray(np.ascontiguousarray(array)) for array in words), best)
    grid = (blocks(blocks(width - side + 1, 8) * (height - side + 1), block),)

    def run() -> None:
        best.data.memset_async(0xFF, best.nbytes)
        kernel(grid, (block,), arguments)
        stream.synchronize()

    def result() -> NDArray[Any]:
        cost, corner = divmod(int(best.get()[0]), 1 << 32)
        return np.array([corner % width, corner // width, cost])

    return Form("CUDA", run, result)


def filter_forms(workload: str, scene: Pixels, suffix: str, count: int) -> Iterator[Form]:
    height, width = scene.shape[:2]
    planes, stream = cupy.asarray(planar(scene)), cupy.cuda.get_current_stream()
    buffers = [(planes.copy(), cupy.zeros_like(planes)) for _ in range(count)]
    copies = cycle([(source.data, cupy.empty_like(planes).data) for source, _ in buffers])
    size = copied_bytes(workload, scene)

    def copy() -> None:
        source, target = next(copies)
        target.copy_from_device_async(source, size)
        stream.synchronize()

    yield Form(f"copy{suffix}", copy, None)
    # CUDA's maths library has a `gamma` of its own.
    kernel, turns = compile_kernel(workload.replace("gamma", "gamma_gray"), scene), cycle(buffers)
    rows = blocks(height, STRIP) if workload in ("edge", "blur") else height
    grid = blocks(width // 16 * rows), 3 if workload == "blur" else 1

    def run() -> None:
        kernel(grid, (BLOCK,), next(turns))
        stream.synchronize()

    output = buffers[0][1] if workload == "blur" else buffers[0][1][0]
    yield Form(f"CUDA{suffix}", run, lambda: interleaved(output.get()))


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    if workload == "match":
        yield match(*pictures)
        return
    for suffix, count in rotations(workload).items():
        yield from filter_forms(workload, pictures[0], suffix, count)
