"""torch.compile on planar bytes, called directly and replayed as a CUDA graph."""
# mypy: disable-error-code="import-not-found"

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tests.bench.inputs import Pixels
from tests.bench.rivals.form import Form, interleaved, planar, rotations

Tensor = Any
Shifts = Callable[[Tensor, int, int], list[Tensor]]


def version() -> str:
    return f"PyTorch {torch.__version__}"


def gathered(planes: Tensor, axis: int, reach: int) -> list[Tensor]:
    """Each shift from -reach to reach, by a clamped index, which makes every load a gather."""
    length = planes.shape[axis]
    places = torch.arange(length, device=planes.device)
    shifts = range(-reach, reach + 1)
    return [planes.index_select(axis, (places + by).clamp(0, length - 1)) if by else planes for by in shifts]


def joined(planes: Tensor, axis: int, reach: int) -> list[Tensor]:
    """The same as slices of the planes joined to their edges, so that loads are contiguous."""
    length = planes.shape[axis]
    first, last = planes.narrow(axis, 0, 1), planes.narrow(axis, length - 1, 1)
    whole = torch.cat([*[first] * reach, planes, *[last] * reach], axis)
    return [whole.narrow(axis, start, length) for start in range(2 * reach + 1)]


def padded(planes: Tensor, axis: int, reach: int) -> list[Tensor]:
    """The same through PyTorch's own padding."""
    sides = (reach, reach, 0, 0) if axis == 2 else (0, 0, reach, reach)
    whole = torch.nn.functional.pad(planes, sides, mode="replicate")
    return [whole.narrow(axis, start, planes.shape[axis]) for start in range(2 * reach + 1)]


def gray(planes: Tensor) -> Tensor:
    wide = planes.int()
    return ((wide[0] + wide[1] + wide[2]) // 3).to(torch.uint8)


def edge(planes: Tensor, shifts: Shifts) -> Tensor:
    """Rows and then columns, as in `blur`, because nine taps would each clamp both of their indexes."""
    green = planes[1:2]
    left, centre, right = (each.short() for each in shifts(green, 2, 1))
    above, level, below = shifts(left + centre + right, 1, 1)
    return (above + level + below - 9 * centre <= 40)[0].to(torch.uint8) * 255


def blur(planes: Tensor, shifts: Shifts) -> Tensor:
    for axis in 2, 1:
        a, b, centre, d, e = (each.int() for each in shifts(planes, axis, 2))
        planes = ((a + 4 * b + 6 * centre + 4 * d + e + 8) >> 4).to(torch.uint8)
    return planes


def gamma(planes: Tensor) -> Tensor:
    linear = (planes.float() / 255) ** 2.2
    light = 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    return (255 * light ** (1 / 2.2) + 0.5).to(torch.uint8)


def match(scene: Tensor, wanted: Tensor) -> Tensor:
    windows = scene.unfold(1, wanted.shape[1], 1).unfold(2, wanted.shape[2], 1)
    costs = (windows.int() - wanted.int()[:, None, None]).abs().sum((0, 3, 4), dtype=torch.int32)
    cost, corner = costs.flatten().min(0)
    return torch.stack([corner % costs.shape[1], corner // costs.shape[1], cost.long()])


PROGRAMS: dict[str, list[Callable[..., Tensor]]] = {
    "gray": [gray],
    "edge": [partial(edge, shifts=shifts) for shifts in (gathered, joined, padded)],
    "blur": [partial(blur, shifts=shifts) for shifts in (gathered, joined, padded)],
    "gamma": [gamma],
    "match": [match],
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
    tensors = [torch.from_numpy(planar(pixels)).cuda() for pixels in pictures]
    for source in PROGRAMS[workload]:
        # The workloads compile side by side already, and a pool of compilers is slow to start.
        program = torch.compile(source, dynamic=False, fullgraph=True, options={"compile_threads": 1})
        for way in (called, replayed):
            for suffix, count in rotations(workload).items():
                sets = [[tensor.clone() for tensor in tensors] for _ in range(count)]
                yield way(f"torch.compile{suffix}", program, sets)
