"""torch.compile on planar bytes, called directly and replayed as a CUDA graph."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, interleaved, planar, rotations

Tensor = Any


def version() -> str:
    return f"PyTorch {torch.__version__}"


def shifted(planes: Tensor, axis: int, by: int) -> Tensor:
    length = planes.shape[axis]
    return planes.index_select(axis, (torch.arange(length, device=planes.device) + by).clamp(0, length - 1))


def gray(planes: Tensor) -> Tensor:
    wide = planes.int()
    return ((wide[0] + wide[1] + wide[2]) // 3).to(torch.uint8)


def edge(planes: Tensor) -> Tensor:
    green = planes[1].int()
    excess = -9 * green
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            excess = excess + shifted(shifted(green, 0, dy), 1, dx)
    return torch.where(excess > 40, 0, 255).to(torch.uint8)


def binomial(planes: Tensor, axis: int) -> Tensor:
    a, b, d, e = (shifted(planes, axis, by).int() for by in (-2, -1, 1, 2))
    return ((a + 4 * b + 6 * planes.int() + 4 * d + e + 8) >> 4).to(torch.uint8)


def blur(planes: Tensor) -> Tensor:
    return binomial(binomial(planes, 2), 1)


def gamma(planes: Tensor) -> Tensor:
    linear = (planes.float() / 255) ** 2.2
    light = 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    return (255 * light ** (1 / 2.2) + 0.5).to(torch.uint8)


def match(scene: Tensor, wanted: Tensor) -> Tensor:
    windows = scene.unfold(1, wanted.shape[1], 1).unfold(2, wanted.shape[2], 1)
    costs = (windows.int() - wanted.int()[:, None, None]).abs().sum((0, 3, 4), dtype=torch.int32)
    cost, corner = costs.flatten().min(0)
    return torch.stack([corner % costs.shape[1], corner // costs.shape[1], cost.long()])


PROGRAMS: dict[str, Callable[..., Tensor]] = {
    "gray": gray,
    "edge": edge,
    "blur": blur,
    "gamma": gamma,
    "match": match,
}


def fetch(tensor: Tensor) -> NDArray[Any]:
    return interleaved(np.asarray(tensor.cpu().numpy()))


def called(column: str, program: Callable[..., Tensor], sets: list[list[Tensor]]) -> Form:
    # Holding each set's result makes the allocator rotate the outputs too.
    outputs: list[Tensor] = [None] * len(sets)
    turns, stream = cycle(range(len(sets))), torch.cuda.current_stream()

    def run() -> None:
        turn = next(turns)
        outputs[turn] = None
        outputs[turn] = program(*sets[turn])
        stream.synchronize()

    return Form(column, run, lambda: fetch(outputs[0]))


def replayed(column: str, program: Callable[..., Tensor], sets: list[list[Tensor]]) -> Form:
    # A graph does not keep its tensors alive, so they travel with it.
    captures = []
    for tensors in sets:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            output = program(*tensors)
        captures.append((graph, tensors, output))
    turns, stream = cycle(captures), torch.cuda.current_stream()

    def run() -> None:
        next(turns)[0].replay()
        stream.synchronize()

    return Form(column, run, lambda: fetch(captures[0][2]))


def forms(workload: str, pictures: list[Pixels]) -> Iterator[Form]:
    # The workloads compile side by side already, and a pool of compilers is slow to start.
    program = torch.compile(PROGRAMS[workload], dynamic=False, fullgraph=True, options={"compile_threads": 1})
    tensors = [torch.from_numpy(planar(pixels)).cuda() for pixels in pictures]
    for way in (called, replayed):
        for suffix, count in rotations(workload).items():
            sets = [[tensor.clone() for tensor in tensors] for _ in range(count)]
            yield way(f"torch.compile{suffix}", program, sets)
