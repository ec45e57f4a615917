"""Ports, and the checking and converting of what is given to them."""

import enum
import numbers
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._yuv import Yuv, encode_tags

_CUDA = (2, 13)  # DLPack's numbers for device memory and managed memory
_LEGACY_STREAM = 1
_IMAGE_TYPES = ("uint8", "uint16", "float32")
_ARRAY_TYPES = (
    "bool",
    "float32",
    "float64",
    *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)),
)


class Kind(enum.IntEnum):
    """What a port takes or gives. UNKNOWN depends on the call."""

    UNKNOWN = 0
    NUMBER = 1
    COLOUR = 2
    VECTOR = 3
    STRING = 4
    TABLE = 5
    IMAGE = 6
    ARRAY = 7
    LIST = 8
    STREAM = 9


@dataclass(frozen=True)
class Port:
    """An input, a parameter or an output. `default` is None where the script computes it, or has none.

    A `typed` one is declared a float image, or an array with a type of cell, or has a double as its default.
    """

    name: str
    kind: Kind
    optional: bool = False
    default: Any = None
    typed: bool = False


_VECTOR_SHAPES = [(size,) * rank for size in (2, 3, 4) for rank in (1, 2)]
_WANTED = {
    Kind.UNKNOWN: "an image, an array, a number, a colour (r, g, b) or a string",
    Kind.NUMBER: "a number",
    Kind.COLOUR: "a colour (r, g, b)",
    Kind.VECTOR: "a vector of 2 to 4 numbers, or a square matrix of as many rows",
    Kind.STRING: "a string",
    Kind.IMAGE: (
        "an image: (height, width) or (height, width, 3 or 4), in uint8, uint16, or float32 from 0 to 1"
    ),
    Kind.ARRAY: "an array of 1 to 4 dimensions, of integers or floats",
    Kind.LIST: "a list of images or of arrays",
    Kind.TABLE: "a table to add rows to, which is given as []",
}


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing a package that the program does not use."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _capsule(tensor: Any) -> object:
    """On a GPU, its owner makes the stream that the library waits for wait for the current one."""
    if _is_instance(tensor, "torch", "Tensor"):
        if not tensor.is_cuda:
            return tensor.__dlpack__()
        with sys.modules["torch"].cuda.device(tensor.device):
            return tensor.__dlpack__(stream=_LEGACY_STREAM)
    with tensor.device:
        return tensor.__dlpack__(stream=_LEGACY_STREAM)


def _allocator(like: Any) -> Callable[..., Any]:
    """Outputs are in the memory of the caller's package, which knows when its streams are done with it."""

    def allocate(shape: tuple[int, ...], dtype: "np.dtype[Any]") -> tuple[Any, object]:
        if torch:
            made = torch.empty(shape, dtype=getattr(torch, dtype.name), device=device)
        else:
            with device:
                made = sys.modules["cupy"].empty(shape, dtype)
        return made, _capsule(made)

    torch: Any = sys.modules["torch"] if _is_instance(like, "torch", "Tensor") else None
    device = like.device
    return allocate


def has_image_shape(shape: Sequence[int]) -> bool:
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in (3, 4))


class Converter:
    """Converts the arguments of one call or stream, and notes where its outputs belong."""

    def __init__(self) -> None:
        self.gpu: int | None = None
        self.allocate: Callable[..., Any] | None = None

    def convert(self, port: Port, value: Any, is_input: bool) -> object:
        """The value in the form that the extension takes."""
        kind = Kind.IMAGE if port.kind == Kind.STREAM else port.kind
        wanted = f"'{port.name}' takes {_WANTED[kind]}"
        if value is None and port.optional:
            return None
        if isinstance(value, str) and kind in (Kind.UNKNOWN, Kind.STRING):
            if b"\0" in value.encode():
                raise ValueError(f"{wanted} with no NUL in it")
            return value
        if value is None:
            raise TypeError(f"{wanted}, but it is missing or None")
        if isinstance(value, str | bytes):
            raise TypeError(f"{wanted}, not {type(value).__name__}")
        if isinstance(value, Yuv) and kind in (Kind.UNKNOWN, Kind.IMAGE):
            return Kind.IMAGE, self._planes(port, value), encode_tags(value, port.name)
        if kind == Kind.LIST:
            return kind, self._list(port, value, wanted)
        if kind == Kind.TABLE:
            if not isinstance(value, list) or value:
                raise TypeError(
                    f"{wanted}, not {'rows' if isinstance(value, list) else type(value).__name__}"
                )
            return kind, None
        if isinstance(value, numbers.Real) and kind < Kind.IMAGE:
            return self._number(value, wanted)
        if isinstance(value, tuple) and kind == Kind.UNKNOWN and np.shape(value) == (3,):
            kind = Kind.COLOUR
        array, dtype = self._array(value, wanted)
        shape = tuple(array.shape)
        given = f"{dtype} of shape {shape}" if shape and dtype != "object" else type(value).__name__
        if dtype in _ARRAY_TYPES and kind < Kind.IMAGE and not shape:
            return self._number(array.item(), wanted)
        if dtype in _ARRAY_TYPES and kind in (Kind.NUMBER, Kind.COLOUR) and shape == (3,):
            return Kind.COLOUR, tuple(map(float, array.tolist()))
        if dtype in _ARRAY_TYPES and kind == Kind.VECTOR and shape in _VECTOR_SHAPES:
            return kind, (shape[0], *np.array(array.tolist(), float).T.ravel().tolist())
        if kind == Kind.UNKNOWN:
            kind = Kind.IMAGE if is_input and dtype in _IMAGE_TYPES and has_image_shape(shape) else Kind.ARRAY
        if (
            kind < Kind.IMAGE
            or not shape
            or dtype not in (_IMAGE_TYPES if kind == Kind.IMAGE else _ARRAY_TYPES)
        ):
            raise TypeError(f"{wanted}, not {given}")
        if len(shape) > 4 or (kind == Kind.IMAGE and not has_image_shape(shape)):
            raise ValueError(f"{wanted}, not {given}")
        return kind, array if isinstance(array, np.ndarray) else self._tensor(port, array)

    def _planes(self, port: Port, image: Yuv) -> tuple[object, ...]:
        planes = []
        for name in "yuv" if image.a is None else "yuva":
            wanted = f"'{port.name}.{name}' takes a plane: (height, width), in uint8 or uint16"
            plane, dtype = self._array(getattr(image, name), wanted)
            if dtype not in ("uint8", "uint16") or plane.ndim != 2:
                raise TypeError(f"{wanted}, not {dtype} of shape {tuple(plane.shape)}")
            planes.append(self.convert(Port(f"{port.name}.{name}", Kind.IMAGE), plane, True))
        return tuple(planes)

    def _list(self, port: Port, value: Any, wanted: str) -> tuple[object, ...]:
        """A 2-D element is an array, which scripts can use as a picture and which is not rescaled."""
        if not isinstance(value, list | tuple):
            raise TypeError(f"{wanted}, not {type(value).__name__}")
        names = [f"{port.name}[{index}]" for index in range(len(value))]
        arrays = [
            self._array(each, f"'{name}' takes an image or an array")
            for name, each in zip(names, value, strict=True)
        ]
        images = all(
            dtype in _IMAGE_TYPES and each.ndim == 3 and has_image_shape(each.shape) for each, dtype in arrays
        )
        kind = Kind.IMAGE if images else Kind.ARRAY
        return tuple(
            self.convert(Port(name, kind), each, True) for name, (each, _) in zip(names, arrays, strict=True)
        )

    @staticmethod
    def _number(value: Any, wanted: str) -> int | float:
        if not isinstance(value, numbers.Integral):
            return float(value)
        if not -(2**63) <= int(value) < 2**63:
            raise OverflowError(f"{wanted} that fits in 64 bits")
        return int(value)

    @staticmethod
    def _array(value: Any, wanted: str) -> tuple[Any, str]:
        """A tensor, or else a NumPy array that the extension can read; and the name of its type."""
        if _is_instance(value, "torch", "Tensor"):
            if value.device.type not in ("cpu", "cuda") or value.is_sparse:
                raise TypeError(f"{wanted}, as a dense tensor on the CPU or on a CUDA device")
            return value.detach().resolve_neg(), str(value.dtype).removeprefix("torch.")
        if _is_instance(value, "cupy", "ndarray"):
            return value, value.dtype.name
        if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _CUDA:
            raise TypeError(f"{wanted}; on a GPU it must be PyTorch's or CuPy's, as from_dlpack makes it")
        try:
            only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
            array = np.from_dlpack(value) if only_dlpack else np.asarray(value)
        except (ValueError, BufferError) as problem:
            raise TypeError(f"{wanted}, not this {type(value).__name__}: {problem}") from None
        if not (array.dtype.isnative and array.flags.aligned):
            array = array.astype(array.dtype.newbyteorder("="))
        return array, array.dtype.name

    def _tensor(self, port: Port, tensor: Any) -> object:
        device, number = tensor.__dlpack_device__()
        on_gpu = device in _CUDA
        if on_gpu and self.gpu not in (None, number):
            raise ValueError(f"'{port.name}' is on GPU {number}, but this call runs on GPU {self.gpu}")
        if self.allocate is None or (on_gpu and self.gpu is None):
            self.allocate = _allocator(tensor)
        if on_gpu:
            self.gpu = number
        return _capsule(tensor)
